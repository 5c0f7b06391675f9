//! Variational inference: the normal distribution of positions that is nearest to the posterior.
//!
//! Each step is along the natural gradient, in units of the approximation's own spread, so no rate needs tuning to the
//! scale of a model. The estimate of the gradient is that of Roeder, Wu and Duvenaud (2017), which has no noise if the
//! approximation is exact.

use super::climb::climb;
use super::start::{Starts, height};
use super::{Model, Posterior};
use crate::diagnostics::smooth_log_weights;
use crate::engine::{filled_vec, reserve};
use crate::error::ensure;
use crate::graph::{Subsample, Workspace};
use crate::linalg::{self, add_scaled, dot};
use crate::math::{LN_SQRT_2PI, exp, ln};
use crate::{Distribution, Key, Normal, Result};

/// The rate of the first half of the steps. It then falls as 1/t, which averages the noise away.
const RATE: f64 = 0.1;
/// How many draws the Pareto k is found from.
const CHECKS: usize = 2000;

/// The settings of [`Model::variational`].
#[derive(Clone, Debug)]
#[must_use]
pub struct VariationalOptions {
    is_full_rank: bool,
    steps: usize,
    minibatch: Option<usize>,
}

impl VariationalOptions {
    /// A mean-field approximation, from 4,000 steps on all the data.
    #[inline]
    pub fn new() -> Self {
        Self { is_full_rank: false, steps: 4000, minibatch: None }
    }

    /// Whether the numbers of a position may be correlated. If not, correlated ones get too little spread. A full-rank step
    /// takes time of the order of `dim`².
    #[inline]
    pub fn full_rank(self, is_full_rank: bool) -> Self {
        Self { is_full_rank, ..self }
    }

    /// The number of steps. Each takes two gradients.
    #[inline]
    pub fn steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// Has each step read about this many random rows of each long set of observations. All the rows are read once in as many
    /// steps as would cover them, which removes most of the noise, and to find the start and the Pareto k.
    #[inline]
    pub fn minibatch(self, rows: usize) -> Self {
        Self { minibatch: Some(rows), ..self }
    }
}

impl Default for VariationalOptions {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

/// What [`Model::variational`] found.
#[derive(Clone, Debug)]
pub struct Approximation {
    model: Model<'static>,
    mean: Vec<f64>,
    /// The Cholesky factor of the covariance, or only its diagonal.
    factor: Vec<f64>,
    elbo: Vec<f64>,
    pareto_k: f64,
}

impl Approximation {
    /// An estimate of the evidence lower bound at each step. If it is still rising at the end, take more steps. It is −∞
    /// for a step that drew an invalid position.
    #[inline]
    pub fn elbo(&self) -> &[f64] {
        &self.elbo
    }

    /// The tail shape of the ratios of the posterior to the approximation (Yao, Vehtari, Simpson and Gelman, 2018). Under 0.5
    /// the approximation is close. Above 0.7 it misses a part of the posterior and should not be trusted. It is −∞ if no
    /// ratio is even half as large again as their median.
    #[inline]
    pub fn pareto_k(&self) -> f64 {
        self.pareto_k
    }

    /// Independent draws, mapped onto the constraints. They are one chain.
    #[inline]
    pub fn sample(&self, draws: usize, key: Key) -> Result<Posterior> {
        let mut next = noises(self.mean.len(), key)?;
        self.model.posterior_at(draws, |position| {
            self.place(&next(), position);
            Ok(())
        })
    }

    #[inline]
    fn is_diagonal(&self) -> bool {
        self.factor.len() == self.mean.len()
    }

    /// Writes the position that standard normal `noise` stands for, and gives the approximation's log-density there.
    #[inline]
    fn place(&self, noise: &[f64], position: &mut [f64]) -> f64 {
        position.copy_from_slice(noise);
        match self.is_diagonal() {
            true => position.iter_mut().zip(&self.factor).for_each(|(x, scale)| *x *= scale),
            false => linalg::multiply(&self.factor, position),
        }
        add_scaled(position, 1.0, &self.mean);
        let scales = self.factor.iter().step_by(if self.is_diagonal() { 1 } else { noise.len() + 1 });
        -dot(noise, noise) / 2.0 - scales.map(|&scale| ln(scale) + LN_SQRT_2PI).sum::<f64>()
    }

    /// One step, from the gradients at `noise` and at its opposite. No number moves by more than its own spread.
    #[inline]
    fn step(&mut self, noise: &[f64], mut gradients: [Vec<f64>; 2], rate: f64) {
        for gradient in &mut gradients {
            match self.is_diagonal() {
                true => gradient.iter_mut().zip(&self.factor).for_each(|(slope, scale)| *slope *= scale),
                false => linalg::multiply_transposed(&self.factor, gradient),
            }
        }
        let ([ahead, behind], dim) = (&gradients, noise.len());
        let shift: Vec<_> = (0..dim).map(|i| (rate * f64::midpoint(ahead[i], behind[i])).clamp(-1.0, 1.0)).collect();
        // How far the fall of the gradient over the noise is from that of a standard normal density.
        let excess: Vec<_> = (0..dim).map(|i| (ahead[i] - behind[i]) / 2.0 + noise[i]).collect();
        let growth: Vec<_> = (0..dim).map(|i| exp((rate * excess[i] * noise[i] / 2.0).clamp(-0.5, 0.5))).collect();
        let mut mean = vec![0.0; dim];
        self.place(&shift, &mut mean);
        self.mean = mean;
        if self.is_diagonal() {
            return self.factor.iter_mut().zip(growth).for_each(|(scale, growth)| *scale *= growth);
        }
        // The factor is multiplied by I plus the lower triangle of excess · noiseᵀ, which is kept small.
        let rate = rate.min(2.0 / dim as f64).min(0.5 / (dot(&excess, &excess) * dot(noise, noise)).sqrt());
        for (i, row) in self.factor.chunks_exact_mut(dim).enumerate() {
            let mut later = 0.0;
            for j in (0..=i).rev() {
                (row[j], later) = (row[j] * growth[j] + rate * noise[j] * later, later + row[j] * excess[j]);
            }
        }
    }
}

/// Gives one standard normal vector after another.
#[inline]
fn noises(dim: usize, key: Key) -> Result<impl FnMut() -> Vec<f64>> {
    let (normal, mut rng) = (Normal::new(0.0, 1.0)?.single()?, key.rng());
    Ok(move || (0..dim).map(|_| normal.sample(&mut rng)).collect())
}

/// A model's log-density and gradient, from all the data or from a subsample.
struct Estimator<'m> {
    model: &'m Model<'m>,
    workspace: Workspace,
    /// The number of rows of each set of observations.
    lengths: Vec<usize>,
}

impl Estimator<'_> {
    #[inline]
    fn at(&mut self, position: &[f64], subsample: Option<(usize, Key)>) -> Result<(f64, Vec<f64>)> {
        let (subsample, mut gradient) =
            (subsample.map(|(rows, key)| Subsample { lengths: &self.lengths, rows, key }), vec![0.0; position.len()]);
        let outcome = self.model.program.run_on(position, &mut self.workspace, true, subsample.as_ref());
        Ok((height(outcome, &self.workspace, &mut gradient)?, gradient))
    }
}

impl Model<'_> {
    /// Fits a normal distribution of positions to the posterior. It is quicker than sampling, and can be far off: check its
    /// [`pareto_k`](Approximation::pareto_k).
    #[inline]
    pub fn variational(&self, options: &VariationalOptions, key: Key) -> Result<Approximation> {
        let (&VariationalOptions { is_full_rank, steps, minibatch }, dim) = (options, self.dim());
        ensure!(
            steps > 0 && minibatch != Some(0),
            InvalidValue,
            "the numbers of steps and of rows in a minibatch must be positive"
        );
        let mut objective = self.objective(&self.program)?;
        let start = self.find_start(&mut objective, &Starts::default(), 0.1, key.child(0))?;
        let mean = climb(&mut objective, start, 0.1, 200)?.position;
        let mut factor = filled_vec(if is_full_rank { dim.saturating_mul(dim) } else { dim }, 0.0)?;
        factor.iter_mut().step_by(if is_full_rank { dim + 1 } else { 1 }).for_each(|scale| *scale = 0.01);
        let mut own = Approximation { model: self.shared(), mean, factor, elbo: reserve(steps)?, pareto_k: f64::NAN };
        let lengths: Vec<_> = self.likelihood().map(|(_, terms)| terms.len()).collect();
        let period = minibatch.map_or(1, |rows| lengths.iter().max().map_or(1, |len| len / rows).clamp(1, 100));
        let mut estimator = Estimator { model: self, workspace: self.program.workspace()?, lengths };
        let (mut next, mut position, mut anchor) = (noises(dim, key.child(1))?, vec![0.0; dim], None);
        for step in 0..steps {
            // A subsample's error at a nearby anchor, where the truth is known, is taken from its estimates (Johnson and
            // Zhang, 2013).
            let subsample = minibatch.map(|rows| (rows, key.child(2).child(step as u64)));
            if subsample.is_some() && step % period == 0 {
                anchor = Some((own.mean.clone(), estimator.at(&own.mean, None)?))
                    .filter(|(_, (height, _))| height.is_finite())
                    .or(anchor);
            }
            let (mut offset, mut offsets) = (0.0, vec![0.0; dim]);
            if let Some((position, (height, gradient))) = &anchor {
                let estimate = estimator.at(position, subsample)?;
                (offset, offsets) =
                    (height - estimate.0, gradient.iter().zip(estimate.1).map(|(exact, own)| exact - own).collect());
            }
            let (noise, mut elbo) = (next(), 0.0);
            let [ahead, behind] = [1.0, -1.0].map(|sign| {
                let log_density = own.place(&noise.iter().map(|x| sign * x).collect::<Vec<_>>(), &mut position);
                let (height, mut gradient) = estimator.at(&position, subsample)?;
                elbo += (height + offset - log_density) / 2.0;
                add_scaled(&mut gradient, 1.0, &offsets);
                Ok::<_, crate::Error>(gradient)
            });
            let (gradients, late) = ([ahead?, behind?], step.saturating_sub(steps / 2) as f64);
            own.elbo.push(elbo);
            match elbo.is_finite() {
                true => own.step(&noise, gradients, RATE / (1.0 + late * RATE / 2.0)),
                false => own.factor.iter_mut().for_each(|x| *x *= 0.8),
            }
        }
        let ratio = |_| {
            let log_density = own.place(&next(), &mut position);
            estimator.at(&position, None).map(|(height, _)| height - log_density)
        };
        let mut ratios = (0..CHECKS).map(ratio).collect::<Result<Vec<_>>>()?;
        // The shape ignores the ratios' scale, so it would read a tail into differences that are too small to matter.
        ratios.sort_by(f64::total_cmp);
        let is_level = ratios[CHECKS - 1] - ratios[CHECKS / 2] < ln(1.5);
        own.pareto_k = if is_level { f64::NEG_INFINITY } else { smooth_log_weights(&mut ratios, 1.0) };
        Ok(own)
    }
}
