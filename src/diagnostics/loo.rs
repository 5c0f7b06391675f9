//! Leave-one-out cross-validation by Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry, 2017).

use super::chains::spread;
use super::each_quantity;
use super::smoothing::{log_sum_exp, smooth_log_weights};
use crate::error::ensure;
use crate::{Float, Result};
use ndarray::{ArrayD, ArrayRef, Axis, Dimension};
use std::fmt;

/// How well a model would predict each observation from all the others.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loo {
    /// The expected log predictive density, summed over the observations. Higher is better.
    pub elpd: f64,
    /// Its standard error, which is NaN for one observation.
    pub standard_error: f64,
    /// The effective number of parameters.
    pub p_loo: f64,
    /// Each observation's part of `elpd`.
    pub pointwise: ArrayD<f64>,
    /// The tail shape of each observation's weights. It is −∞ if its log-likelihood is the same in every draw.
    pub pareto_k: ArrayD<f64>,
    /// The greatest shape at which this many draws give a reliable result: 0.7, or less for under 2,200 draws.
    pub k_limit: f64,
}

impl Loo {
    /// How many observations have a Pareto k above the limit.
    #[inline]
    pub fn unreliable(&self) -> usize {
        self.pareto_k.iter().filter(|&&k| k > self.k_limit).count()
    }
}

/// From each observation's log-likelihood at each draw, with the axes `[chain, draw, …]`. There must be 25 draws or more.
///
/// `efficiency` is the effective number of draws as a share of all, which is 1 for independent draws.
pub fn psis_loo<T: Float, D: Dimension>(log_likelihood: &ArrayRef<T, D>, efficiency: f64) -> Result<Loo> {
    let (shape, count) = (log_likelihood.shape(), log_likelihood.shape().iter().take(2).product::<usize>() as f64);
    ensure!(
        efficiency > 0.0 && efficiency.is_finite(),
        InvalidValue,
        "efficiency is {efficiency}, but must be positive"
    );
    let is_enough = count >= 25.0 && !log_likelihood.is_empty();
    ensure!(
        is_enough,
        Shape,
        "the log-likelihood has shape {shape:?}, but must have 25 draws or more, and an observation"
    );
    let all = each_quantity(log_likelihood.view().into_dyn(), &[3], &|chains, out| {
        let (logs, mut weights) = (&chains.numbers, chains.numbers.iter().map(|log| -log).collect::<Vec<_>>());
        let k = smooth_log_weights(&mut weights, efficiency);
        let elpd = log_sum_exp(logs.iter().zip(&weights).map(|(log, weight)| log + weight));
        out.copy_from_slice(&[elpd, k, log_sum_exp(logs.iter().copied()) - count.ln() - elpd]);
    })?;
    let [pointwise, pareto_k, excess] =
        [0, 1, 2].map(|k| all.index_axis(Axis(all.ndim() - 1), k).as_standard_layout().into_owned());
    let len = pointwise.len() as f64;
    let standard_error = (spread(pointwise.as_slice().expect("it is row-major")) * len / (len - 1.0)).sqrt();
    Ok(Loo {
        elpd: pointwise.sum(),
        standard_error,
        p_loo: excess.sum(),
        pointwise,
        pareto_k,
        k_limit: (1.0 - 1.0 / count.log10()).min(0.7),
    })
}

impl fmt::Display for Loo {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { elpd, standard_error, p_loo, k_limit, .. } = self;
        write!(f, "elpd {elpd:.1} ± {standard_error:.1}, with {p_loo:.1} effective parameters")?;
        match self.unreliable() {
            0 => Ok(()),
            count => write!(
                f,
                "\nWarning: {count} of {} observations have a Pareto k above {k_limit:.2}, so this is too hopeful. \
                 Look at them, or try a likelihood with heavier tails.",
                self.pareto_k.len()
            ),
        }
    }
}
