//! The minimax tilt of Botev (2017), for the normal probability of a box.
//!
//! The box is `limits` on B z, where z is standard normal and B is lower triangular with a unit diagonal. Each z is drawn
//! in turn from a normal of mean μ, cut to what the box still allows. The tilt μ is the one whose greatest importance
//! weight is least, which is a saddle point of the weight's logarithm.
//!
//! The unknowns here are the *shifts* s: the means that each coordinate of B z has at the saddle, before it is cut. If
//! cutting moves those means by the *pulls* λ(s), then the saddle is at z = Bᵀ λ and μ = z − λ, where s + λ = B Bᵀ λ.
//! Unlike z, the shifts may take any values, so Newton's method need not stay inside the box.

use super::gathered;
use super::interval::Interval;
use super::separated::reorder;
use crate::Result;
use crate::engine::filled_vec;
use crate::error::ensure;
use crate::linalg::{cholesky, dot, gram, multiply_transposed, solve, solve_transposed};
use crate::math::square;

/// A box, with its variables in the order that they are drawn.
pub(super) struct Problem {
    /// B.
    pub factor: Vec<f64>,
    pub limits: Vec<[f64; 2]>,
    widths: Vec<f64>,
    /// Each variable's place in the caller's order, and what its row of the factor was divided by.
    pub order: Vec<usize>,
    pub scales: Vec<f64>,
    /// B Bᵀ.
    covariance: Vec<f64>,
}

/// A candidate for the saddle of the box whose limits are multiplied by `stretch`.
pub(super) struct Saddle {
    pub stretch: f64,
    pub shifts: Vec<f64>,
    pub pulls: Vec<f64>,
    /// The variance that each cut leaves.
    pub variances: Vec<f64>,
    /// z.
    pub point: Vec<f64>,
    /// s + λ − B z.
    residuals: Vec<f64>,
    /// How far the cut variables' means are from z, in standard deviations.
    misfit: f64,
}

impl Problem {
    /// The box is not empty. Its variables are ordered as if its limits were multiplied by `stretch`.
    #[inline]
    pub fn new(mean: &[f64], factor: &[f64], [lower, upper]: [&[f64]; 2], stretch: f64) -> Result<Self> {
        let (dim, mut factor) = (mean.len(), gathered(factor.iter().copied())?);
        let centred = |i: usize| [lower[i] - mean[i], upper[i] - mean[i]];
        let mut stretched = gathered((0..dim).map(|i| centred(i).map(|limit| limit * stretch)))?;
        let order = reorder(&mut factor, &mut stretched, |ends @ [low, high]| {
            let interval = Interval::new(ends, (high - low).max(f64::MIN_POSITIVE));
            (interval.log_mass(), interval.moments()[0])
        })?;
        // No rotation has made the last pivot positive.
        factor[dim * dim - 1] = factor[dim * dim - 1].abs();
        let scales = gathered((0..dim).map(|i| factor[i * (dim + 1)]))?;
        ensure!(scales.iter().all(|&scale| scale > 0.0), InvalidParameter, "the covariance is too close to singular");
        for (row, scale) in factor.chunks_exact_mut(dim).zip(&scales) {
            row.iter_mut().for_each(|entry| *entry /= scale);
        }
        let mut covariance = filled_vec(dim * dim, 0.0)?;
        gram(&factor, dim, &mut covariance);
        let each = || order.iter().zip(&scales);
        let limits = gathered(each().map(|(&i, scale)| centred(i).map(|limit| limit / scale)))?;
        let widths = gathered(each().map(|(&i, scale)| (upper[i] - lower[i]) / scale))?;
        Ok(Self { factor, limits, widths, order, scales, covariance })
    }

    pub fn dim(&self) -> usize {
        self.limits.len()
    }

    /// What the stretched box allows variable `k`, measured from `shift`.
    #[inline]
    pub fn interval(&self, k: usize, stretch: f64, shift: f64) -> Interval {
        Interval::new(self.limits[k].map(|limit| limit * stretch - shift), self.widths[k] * stretch)
    }

    /// Newton's method, from no tilt. It is an error if that finds no saddle.
    #[inline]
    pub fn saddle(&self, stretch: f64) -> Result<Saddle> {
        let (dim, mut shifts) = (self.dim(), filled_vec(self.dim(), 0.0)?);
        let mut means = shifts.clone();
        for k in 0..dim {
            shifts[k] = dot(&self.factor[k * dim..][..k], &means);
            means[k] = self.interval(k, stretch, shifts[k]).moments()[0];
        }
        let (mut best, mut room) = (self.candidate(stretch, shifts), filled_vec(dim * dim, 0.0)?);
        for _ in 0..500 {
            if best.is_within(1e-13) {
                break;
            }
            let Some(step) = self.newton_step(&best, &mut room) else { break };
            let shortened = |halvings: i32| {
                let share = 0.5_f64.powi(halvings);
                let shifts = best.shifts.iter().zip(&step).map(|(own, step)| own + share * step);
                Some(self.candidate(stretch, shifts.collect()))
                    .filter(|own| own.misfit < (1.0 - 1e-4 * share) * best.misfit)
            };
            let Some(better) = (0..40).find_map(shortened) else { break };
            best = better;
        }
        ensure!(
            best.is_within(1e-7),
            InvalidValue,
            "no tilt was found: the box is too far out, or the covariance too close to singular"
        );
        Ok(best)
    }

    #[inline]
    fn candidate(&self, stretch: f64, shifts: Vec<f64>) -> Saddle {
        let dim = self.dim();
        let moments = (0..dim).map(|k| self.interval(k, stretch, shifts[k]).moments().into());
        let (pulls, variances): (Vec<f64>, Vec<f64>) = moments.unzip();
        let mut point = pulls.clone();
        multiply_transposed(&self.factor, &mut point);
        let residuals: Vec<_> =
            (0..dim).map(|k| shifts[k] + pulls[k] - dot(&self.factor[k * dim..][..=k], &point)).collect();
        let mut gaps = residuals.clone();
        solve(&self.factor, &mut gaps);
        Saddle { stretch, shifts, pulls, variances, point, residuals, misfit: dot(&gaps, &gaps).sqrt() }
    }

    /// The Jacobian is V + G D, where G = B Bᵀ, V holds the variances and D = 1 − V. Scaling by √D makes it symmetric.
    #[inline]
    fn newton_step(&self, at: &Saddle, matrix: &mut [f64]) -> Option<Vec<f64>> {
        let (dim, roots): (_, Vec<_>) = (self.dim(), at.variances.iter().map(|own| (1.0 - own).sqrt()).collect());
        for (i, (row, own)) in matrix.chunks_exact_mut(dim).zip(self.covariance.chunks_exact(dim)).enumerate() {
            (0..dim).for_each(|j| row[j] = roots[i] * own[j] * roots[j]);
            row[i] += at.variances[i];
        }
        cholesky(matrix, dim).then_some(())?;
        let mut change: Vec<_> = at.residuals.iter().zip(&roots).map(|(residual, root)| residual * root).collect();
        solve(matrix, &mut change);
        solve_transposed(matrix, &mut change);
        // This is now the change in the pulls.
        change.iter_mut().zip(&roots).for_each(|(own, root)| *own *= root);
        let step = |k: usize| match roots[k] {
            root if root > 0.1 => -change[k] / square(root),
            _ => dot(&self.covariance[k * dim..][..dim], &change) - change[k] - at.residuals[k],
        };
        Some((0..dim).map(step).collect())
    }

    /// The logarithm of the weight at the saddle, which no other weight exceeds.
    #[inline]
    pub fn log_peak(&self, at: &Saddle) -> f64 {
        let term = |k: usize| {
            let tilt = at.tilt(k);
            self.interval(k, at.stretch, at.shifts[k]).log_mass() + tilt * (0.5 * tilt - at.point[k])
        };
        (0..self.dim()).map(term).sum()
    }
}

impl Saddle {
    /// μ for variable `k`.
    pub fn tilt(&self, k: usize) -> f64 {
        self.point[k] - self.pulls[k]
    }

    fn is_within(&self, tolerance: f64) -> bool {
        self.misfit.is_finite() && self.misfit <= tolerance * (1.0 + dot(&self.point, &self.point).sqrt())
    }
}
