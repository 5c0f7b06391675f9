//! The Dirichlet distribution.

use super::edges::{is_on_simplex, keep_finite, keep_inside_unit};
use super::given::Given;
use super::shares::{share_covariance, share_shape};
use super::weights::Weights;
use crate::distribution::blocks::Blockwise;
use crate::distribution::draw_shape;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::Statistic::{self, *};
use crate::distribution::raw::{Raw, Request};
use crate::engine::events::{Block, Job, Rows, add_each, tabulate};
use crate::engine::{IntoOperand, Operand, Target, collect};
use crate::family::Domain;
use crate::linalg::dot;
use crate::math::special::{gamma_tails, ln_minus_digamma};
use crate::math::{Dual, deviance, gamma_peak, ln, ln_ratio, nan_unless, weighted};
use crate::random::variates::GammaDraw;
use crate::simd;
use crate::transform::Constraint;
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;
use rand::Rng;

/// The Dirichlet distribution, with density Γ(Σ a) Π x_j^(a_j − 1) / Γ(a_j) on the simplex, where a is `concentration`.
///
/// It matches `scipy.stats.dirichlet(concentration)`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let d = Dirichlet::new([1.0, 1.0, 2.0])?;
/// assert_eq!(d.mean()?.as_slice(), Some(&[0.25, 0.25, 0.5][..]));
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dirichlet<'a, T: Float = f64>(Batch<'a, T>);

impl<'a, T: Float> Dirichlet<'a, T> {
    /// From the concentrations, which lie along the last axis.
    pub fn new(concentration: impl IntoOperand<'a, T>) -> Result<Self> {
        let given = concentrations("Dirichlet", concentration.into_operand()?)?;
        Batch::new("Dirichlet", &given.event.clone(), vec![given]).map(Self)
    }

    /// The logarithms of what `sample` draws. They stay accurate at tiny concentrations, where draws underflow.
    pub fn sample_log(&self, shape: &[usize], rng: &mut (impl Rng + ?Sized)) -> Result<ArrayD<T>> {
        self.sample_log_keyed(shape, Key::from_rng(rng))
    }

    /// [`sample_log`](Self::sample_log) from a key.
    pub fn sample_log_keyed(&self, shape: &[usize], key: Key) -> Result<ArrayD<T>> {
        let shape = draw_shape(shape, &self.0.shape, key)?;
        collect(|target| {
            self.draws(&shape, key)?.fill(&self.0.event, target, |[gammas], logs, out| {
                logs.iter_mut().zip(gammas).for_each(|(log, &gamma)| *log = GammaDraw(gamma).ln());
                Weights::Logits.log_normalize(logs, out);
                keep_finite::<T>(out);
            })
        })
    }

    fn gammas(&self, key: Key) -> Result<Rows<'a, T>> {
        Ok(self.0.rows(0)?.gamma(key.stream(0)))
    }

    fn cost(&self) -> usize {
        self.0.event[0].saturating_mul(30)
    }

    fn draws<'j>(&'j self, shape: &'j [usize], key: Key) -> Result<Job<'j, T, 1>> {
        Ok(Job::new(shape, [self.gammas(key)?], self.cost())?.with_room(self.0.event[0]))
    }

    fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        // The total, the log-normaliser and, for gradients, each ln a − ψ(a) less that of the total.
        let width = 2 + if matches!(ask, Ask::Gradient(_)) { self.0.event[0] } else { 0 };
        let (count, sizes) = (self.0.event[0], [width, 0, self.cost()]);
        let inputs = [Rows::derived(count.saturating_add(1), peaks), self.0.rows(0)?];
        let table = tabulate((self.0.name, "concentration"), inputs, sizes, |[peaks, a], _, out| {
            (out[0], out[1]) = (a.iter().sum(), simd::sum(&peaks[..count]) - peaks[count]);
            if let [total, _, slopes @ ..] = out
                && !slopes.is_empty()
            {
                let of_total = ln_minus_digamma(*total);
                slopes.iter_mut().zip(a).for_each(|(slot, &a)| *slot = ln_minus_digamma(a) - of_total);
            }
            Ok(())
        })?;
        let inputs = [Rows::derived(count, kernel_terms), table.rows(), self.0.rows(0)?, self.0.value(&ask)?];
        self.0.answer(ask, inputs, [0, self.cost()], |[terms, table, a, x], _, weight, [by_a, by_x]| {
            let log_prob = match simd::sum(terms) {
                _ if !is_on_simplex::<T>(x) => f64::NEG_INFINITY,
                sum if sum.is_finite() => table[1] + sum,
                _ => table[1] + log_kernel_near_edges(a, table[0], x),
            };
            if log_prob.is_finite() {
                add_each(by_a, |j| weight * (table[2 + j] + ln_ratio(x[j], a[j] / table[0])));
                add_each(by_x, |j| weight * weighted(a[j] - 1.0, 1.0 / x[j]));
            }
            log_prob
        })
    }
}

/// Checks concentrations, whose sum must be finite too.
pub(super) fn concentrations<'a, T: Float>(family: &'static str, operand: Operand<'a, T>) -> Result<Given<'a, T>> {
    let given = Given::events((family, "concentration"), operand, 1, Domain::Positive)?;
    Domain::Positive.check((family, given.name), &given.operand)?;
    tabulate((family, given.name), [given.rows()?], [1, 0, given.event[0]], |[a], _, _| {
        (a.iter().sum::<f64>() < f64::MAX / 2.0).then_some(()).ok_or("has a sum that overflows")
    })?;
    Ok(given.checked())
}

/// The `gamma_peak` of each concentration, and then of their sum. Their difference is the log-density of the logarithms
/// of the shares, at the mean.
#[inline]
fn peaks(block: &Block<'_>, out: &mut [f64]) {
    block.across(
        out,
        |[a]| a.iter().map(|&a| [a]).chain([[a.iter().sum()]]),
        #[inline(always)]
        |[a]| gamma_peak(a),
    );
}

/// Each share's term of the rest of the log-density, or NaN near an edge.
#[inline]
fn kernel_terms(block: &Block<'_>, out: &mut [f64]) {
    block.across(
        out,
        |[table, a, x]| a.iter().zip(x).map(move |(&a, &x)| [a, x, table[0] * x]),
        #[inline(always)]
        |[a, x, mean]| nan_unless(mean >= f64::MIN_POSITIVE, -(deviance(a, mean) + ln(x))),
    );
}

fn log_kernel_near_edges(a: &[f64], total: f64, x: &[f64]) -> f64 {
    let term = |(&a, &x): (&f64, &f64)| match total * x {
        mean if mean.is_normal() => -deviance(a, mean) - ln(x),
        mean => weighted(a - 1.0, ln(x)) + a * ln_ratio(total, a) + a - mean,
    };
    // At a corner where one factor is 0 and another infinite, 0 wins.
    a.iter().zip(x).map(term).sum::<f64>().max(f64::NEG_INFINITY)
}

#[inline]
fn entropy(a: &[f64]) -> f64 {
    let total: f64 = a.iter().sum();
    let terms: f64 = a.iter().map(|&a| (a - 1.0) * ln_minus_digamma(a) + ln_ratio(a, total)).sum();
    let peak = a.iter().map(|&a| gamma_peak(a)).sum::<f64>() - gamma_peak(total);
    terms - (total - a.len() as f64) * ln_minus_digamma(total) - peak
}

/// The slope of `(a − count) (ln a − ψ(a)) + count · ln a − gamma_peak(a)`, of which the entropy is made.
fn entropy_slope(a: f64, count: f64) -> f64 {
    (a - count) * ln_minus_digamma(Dual::<f64, 1>::variable(a, 0)).slopes[0] + count / a
}

/// Gamma variates as shares of their sum.
pub(super) fn shares(gammas: &[f64], room: &mut [f64], out: &mut [f64]) {
    if gammas.iter().all(|&gamma| gamma > 0.0) {
        let total: f64 = gammas.iter().sum();
        return out.iter_mut().zip(gammas).for_each(|(share, gamma)| *share = gamma / total);
    }
    room.iter_mut().zip(gammas).for_each(|(log, &gamma)| *log = GammaDraw(gamma).ln());
    Weights::Logits.normalize(room, out);
}

/// The slope of the logarithm of a gamma draw in its concentration, at a fixed cdf (Figurnov et al., 2018).
#[inline]
fn implicit_slope(a: f64, gamma: f64) -> f64 {
    let (shape, log) = (Dual::<f64, 2>::variable(a, 0), Dual::variable(GammaDraw(gamma).ln(), 1));
    let tails = gamma_tails(shape, crate::math::Real::of(gamma.max(0.0)), log);
    let [by_shape, by_log] = if tails.cdf < 0.5 { tails.log_cdf.slopes } else { tails.log_sf.slopes };
    -by_shape / by_log
}

impl<T: Float> Distribution<T> for Dirichlet<'_, T> {}

impl<T: Float> Blockwise<T> for Dirichlet<'_, T> {
    block_methods!();

    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        self.draws(shape, key)?.fill(&self.0.event, target, |[gammas], room, out| {
            shares(gammas, room, out);
            if out.len() > 1 {
                keep_inside_unit::<T>(out);
            }
        })
    }
}

impl<T: Float> Raw<T> for Dirichlet<'_, T> {
    common_methods!();

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(Constraint::simplex())
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        let known = &[Mean, Variance, Covariance, Skewness, Kurtosis, Mode, Entropy];
        self.0.summarize((statistic, known), [self.0.rows(0)?], 0, |statistic, [a], _, out| {
            let (total, excess) = (a.iter().sum::<f64>(), a.iter().map(|a| (a - 1.0).max(0.0)).sum::<f64>());
            match statistic {
                Mean => out.iter_mut().zip(a).for_each(|(mean, a)| *mean = a / total),
                Mode if excess > 0.0 => out.iter_mut().zip(a).for_each(|(mode, a)| *mode = (a - 1.0).max(0.0) / excess),
                Mode => {
                    out.fill(0.0);
                    out[super::classes::likeliest(a)] = 1.0;
                }
                Skewness | Kurtosis => share_shape(statistic, a, [f64::INFINITY, total], out),
                Entropy => out[0] = entropy(a),
                _ => share_covariance(a, 1.0 / (total + 1.0), out),
            }
        })
    }

    fn raw_entropy_grad(&self, request: Request<'_, '_, T>) -> Result<T> {
        self.0.entropy_gradient(request, [self.0.rows(0)?], self.cost(), |[a], _, weight, [by_a]| {
            let of_total = entropy_slope(a.iter().sum(), a.len() as f64);
            add_each(by_a, |j| weight * (entropy_slope(a[j], 1.0) - of_total));
            entropy(a)
        })
    }

    fn raw_has_draw_grad(&self) -> bool {
        true
    }

    fn raw_draw_grad(&self, key: Key, request: Request<'_, '_, T>) -> Result<()> {
        let inputs = [self.0.rows(0)?, self.gammas(key)?, self.0.upstream(&request)?];
        let sizes = [2, 300].map(|each| self.0.event[0].saturating_mul(each));
        self.0.draw_gradient(request, inputs, sizes, |[a, gammas, upstream], room, [by_a]| {
            let (x, room) = room.split_at_mut(a.len());
            shares(gammas, room, x);
            let mean = dot(x, upstream);
            add_each(by_a, |j| weighted(x[j] * (upstream[j] - mean), implicit_slope(a[j], gammas[j])));
        })
    }
}
