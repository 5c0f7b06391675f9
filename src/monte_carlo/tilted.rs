//! Importance sampling of a box with the tilt of its saddle, for the normal and the t distributions.
//!
//! A t vector is a normal one over ρ = √(χ²/df), so its box is the normal's with limits multiplied by ρ. Botev and
//! L'Ecuyer (2015) draw ρ from a tilted normal. Here it comes from a gamma distribution of shape df, which matches the
//! power of ρ at 0 and so keeps the weights bounded for any df.

use super::Sobol;
use super::normal::SCRAMBLES;
use super::saddle::{Problem, Saddle};
use crate::engine::{filled, filled_vec};
use crate::error::{ensure, error};
use crate::linalg::dot;
use crate::math::special::gamma_quantile;
use crate::math::{Level, Side, exp, gamma_peak, ln, square};
use crate::{Generator, Key, Result};
use ndarray::{Array1, Array2};
use rand::Rng;
use std::f64::consts::LN_2;

/// The least share of proposals that exact draws may accept, and the proposals that measure it.
const LEAST_ACCEPTED: f64 = 1e-4;
const TRIALS: usize = 256;

pub(super) struct Tilted {
    problem: Problem,
    saddle: Saddle,
    /// The degrees of freedom, unless the distribution is normal.
    df: Option<f64>,
    /// The logarithm of the greatest weight.
    log_peak: f64,
}

impl Tilted {
    /// For a box that is not empty.
    #[inline]
    pub fn new(mean: &[f64], factor: &[f64], corners: [&[f64]; 2], df: Option<f64>) -> Result<Self> {
        let start = df.map_or(1.0, |df| rough_stretch(mean, factor, corners, df));
        let problem = Problem::new(mean, factor, corners, start)?;
        let saddle = df.map_or_else(|| problem.saddle(1.0), |df| best_stretch(&problem, df, start))?;
        let log_peak = problem.log_peak(&saddle) + df.map_or(0.0, |df| log_stretch_weight(df, saddle.stretch, 0.0));
        ensure!(log_peak.is_finite(), InvalidValue, "the box is too narrow or too far out for floats");
        Ok(Self { problem, saddle, df, log_peak })
    }

    /// Draws into `z` from the uniform variates that `level` gives for each variable, and gives the logarithm of the
    /// weight. The last variable does not affect that, and is drawn only if `z` has room.
    #[inline]
    fn propose(&self, stretch: f64, level: &mut dyn FnMut(usize) -> f64, z: &mut [f64]) -> f64 {
        let (dim, mut log_weight) = (self.problem.dim(), 0.0);
        for k in 0..dim {
            let tilt = self.saddle.tilt(k);
            let interval = self.problem.interval(k, stretch, dot(&self.problem.factor[k * dim..][..k], z) + tilt);
            let log_mass = interval.log_mass();
            log_weight += log_mass;
            if log_mass == f64::NEG_INFINITY {
                break;
            }
            if let Some(own) = z.get_mut(k) {
                *own = tilt + interval.quantile(level(k), log_mass);
                log_weight += tilt * (0.5 * tilt - *own);
            }
        }
        log_weight
    }

    /// The weight of each point over the greatest. For a t distribution, the first coordinate gives ρ.
    #[inline]
    fn weights(&self, points: &Array2<f64>) -> Result<Array1<f64>> {
        let (mut z, first) = (filled_vec(self.problem.dim() - 1, 0.0)?, usize::from(self.df.is_some()));
        let weights = points.rows().into_iter().map(|point| {
            let (stretch, log_weight) = self.df.map_or((1.0, 0.0), |df| {
                let (gamma, centre) = (gamma_quantile(df, Level::new(point[0], Side::CDF)).0, self.saddle.stretch);
                ((centre * (gamma / df)).max(f64::MIN_POSITIVE), log_stretch_weight(df, centre, (gamma - df) / df))
            });
            exp(log_weight + self.propose(stretch, &mut |k| point[first + k], &mut z) - self.log_peak)
        });
        Ok(weights.collect())
    }

    /// The logarithm of the box's probability, and its standard error.
    #[inline]
    pub fn integrate(&self, points: usize, key: Key) -> Result<(f64, f64)> {
        let sobol = Sobol::narrow((self.problem.dim() - usize::from(self.df.is_none())).max(1))?;
        // Far enough out, the logarithm has no digits left for what the weights would add.
        let rounding = 4.0 * f64::EPSILON * (self.problem.dim() as f64 + self.log_peak.abs());
        if rounding > 100.0 {
            return Ok((self.log_peak, rounding));
        }
        let estimate = sobol.integrate(points, SCRAMBLES, key, |points| self.weights(points))?;
        let (mean, spread) = (estimate.mean().sum(), estimate.standard_error().sum());
        ensure!(mean > 0.0, InvalidValue, "every point has the weight 0: use more of them");
        let error = libm::hypot(spread / mean, self.face_error(sobol.dim(), SCRAMBLES * points)?);
        // If a few points hold all the weight, their spread says little. The greatest weight still bounds the answer.
        let error = if error > 0.25 { error.max(-ln(mean)) } else { error };
        Ok(((self.log_peak + ln(mean)).min(0.0), libm::hypot(error, rounding)))
    }

    /// The share by which one of `count` points moves their mean, if it falls very near a face of the cube.
    ///
    /// With a good tilt the weights are nearly constant, and such points cause most of the error. All the scrambles may
    /// miss them, and would then agree with each other more closely than with the truth.
    #[inline]
    fn face_error(&self, dim: usize, count: usize) -> Result<f64> {
        let (near, mut points) = (1.0 / (64.0 * count as f64), filled(&[2 * dim, dim], 0.5)?);
        (0..dim).for_each(|k| (points[[2 * k, k]], points[[2 * k + 1, k]]) = (near, 1.0 - near));
        let weights = self.weights(&points.into_dimensionality().expect("there are two axes"))?;
        let centre = self.weights(&Array2::from_elem((1, dim), 0.5))?[0];
        // A point in the middle of the cube may weigh far more than a typical one, so the changes are relative to it.
        Ok(weights.fold(0.0, |most: f64, own| most.max((own - centre).abs() / own.max(centre))) / count as f64)
    }

    /// Checks that rejection would be exact, and would end soon. The verdict does not depend on the caller's key.
    #[inline]
    pub fn check_acceptance(&self) -> Result<()> {
        ensure!(self.log_peak > -1e10, InvalidValue, "the box is too far out for floats to tell its points apart");
        let (mut rng, mut z) = (Key::new(0).rng(), filled_vec(self.problem.dim() - 1, 0.0)?);
        let weights = (0..TRIALS).map(|_| exp(self.propose(1.0, &mut |_| uniform(&mut rng), &mut z) - self.log_peak));
        let share = weights.sum::<f64>() / TRIALS as f64;
        ensure!(
            share >= LEAST_ACCEPTED,
            InvalidValue,
            "about {share:.0e} of the proposals would be accepted, but exact draws need {LEAST_ACCEPTED:e}"
        );
        Ok(())
    }

    /// Gives `put` each coordinate of an exact draw of the normal distribution in its box, measured from the mean. `z` is
    /// room for one.
    #[inline]
    pub fn draw(&self, mut rng: Generator, z: &mut [f64], put: &mut dyn FnMut(usize, f64)) -> Result<()> {
        let mut tries = 0..(1000.0 / LEAST_ACCEPTED) as usize;
        tries
            .find(|_| self.propose(1.0, &mut |_| uniform(&mut rng), z) - self.log_peak >= ln(uniform(&mut rng)))
            .ok_or_else(|| error!(InvalidValue, "too few proposals are accepted for exact draws"))?;
        let Problem { factor, order, scales, .. } = &self.problem;
        for (k, row) in factor.chunks_exact(z.len()).enumerate() {
            put(order[k], scales[k] * dot(&row[..=k], z));
        }
        Ok(())
    }
}

/// The midpoint of one of 2⁵² cells.
fn uniform(rng: &mut Generator) -> f64 {
    ((rng.next_u64() >> 12) as f64 + 0.5) * f64::EPSILON
}

/// The logarithm of ρ's density over that of the gamma proposal whose mean is `centre`, at ρ = centre · (1 + excess).
#[inline]
fn log_stretch_weight(df: f64, centre: f64, excess: f64) -> f64 {
    // In this form the terms are small where df is large, so that it does not magnify their rounding.
    let above_one = (centre - 1.0) + centre * excess;
    LN_2 + gamma_peak(0.5 * df) - gamma_peak(df) + df * (ln(centre) + excess - above_one * (1.0 + 0.5 * above_one))
}

/// The likeliest ρ, if only the furthest variable mattered.
#[inline]
fn rough_stretch(mean: &[f64], factor: &[f64], [lower, upper]: [&[f64]; 2], df: f64) -> f64 {
    let distances = factor
        .chunks_exact(mean.len())
        .enumerate()
        .map(|(i, row)| (lower[i] - mean[i]).max(mean[i] - upper[i]) / dot(row, row).sqrt());
    1.0 / libm::hypot(1.0, distances.fold(0.0, f64::max) / df.sqrt())
}

/// The saddle at the ρ where the weight is greatest, by bisection on the weight's slope.
#[inline]
fn best_stretch(problem: &Problem, df: f64, start: f64) -> Result<Saddle> {
    let (mut low, mut high, mut saddle) = (0.0, f64::INFINITY, problem.saddle(start)?);
    // This is a small part of the relative spread of ρ.
    let tolerance = 0.02 / (df + problem.dim() as f64).sqrt();
    for _ in 0..200 {
        let Saddle { stretch, variances, point, .. } = &saddle;
        let slope =
            df * (1.0 - square(*stretch)) + variances.iter().map(|own| 1.0 - own).sum::<f64>() - dot(point, point);
        *(if slope > 0.0 { &mut low } else { &mut high }) = *stretch;
        if high - low < tolerance * low {
            break;
        }
        saddle = problem.saddle((low.sqrt() * high.sqrt()).max(0.25 * stretch).min(4.0 * stretch))?;
    }
    Ok(saddle)
}
