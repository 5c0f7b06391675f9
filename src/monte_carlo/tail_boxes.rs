//! The probabilities of boxes that may lie far in a tail, and draws from inside them.

use super::flattened;
use super::normal::Boxes;
use super::tilted::Tilted;
use crate::distribution::key_for_rows;
use crate::engine::{Operand, filled, filled_vec, reserve, try_chunks};
use crate::error::{ensure, error};
use crate::shape::{batch_axes, unravel};
use crate::{Distribution, Error, Float, IntoOperand, Key, MultivariateNormal, MultivariateStudentT, Result, Shape};
use ndarray::ArrayD;
use std::ops::Range;

const NORMAL: &str = "MultivariateNormal";
const STUDENT: &str = "MultivariateStudentT";

/// The logarithm of each box's probability, from [`MultivariateNormal::log_box_probability`] or
/// [`MultivariateStudentT::log_box_probability`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogBoxProbability {
    /// The estimate.
    pub log_probability: ArrayD<f64>,
    /// Its standard error, which is also the relative error of the probability. It adds to the spread of 16 independent
    /// scrambles what one extreme point could change, so it may be a few times too large. Above 0.25 it is only a bound.
    pub standard_error: ArrayD<f64>,
}

impl<T: Float> MultivariateNormal<'_, T> {
    /// ln P(`lower` < X ≤ `upper`), by Botev's (2017) minimax tilting on 16 scrambles of `points` Sobol points each.
    ///
    /// The weights are bounded, so the error bar holds however far out the box is. The limits may be infinite, and
    /// broadcast against batch + event. An empty box gives −∞.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = MultivariateNormal::new(0.0, [[1.0, 0.5], [0.5, 1.0]])?;
    /// let far = d.log_box_probability(40.0, f64::INFINITY, 256, Key::new(1))?;
    /// assert!((far.log_probability.item()? + 1074.93).abs() < 0.01);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub fn log_box_probability<'x>(
        &self,
        lower: impl IntoOperand<'x, T>,
        upper: impl IntoOperand<'x, T>,
        points: usize,
        key: Key,
    ) -> Result<LogBoxProbability> {
        Boxes::new(NORMAL, self, [lower.into_operand()?, upper.into_operand()?])?.log_probabilities(None, points, key)
    }

    /// Rows `rows` of the key's table of exact, independent draws, given that `lower` ≤ X ≤ `upper`.
    ///
    /// They come by rejection from Botev's tilted proposal. It is an error if a box is empty, or if that would accept
    /// fewer than 1 in 10,000, as it may in hundreds of dimensions.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = MultivariateNormal::new(0.0, [[1.0, -0.5], [-0.5, 1.0]])?;
    /// let draws = d.sample_rows_in_box(10.0, [11.0, f64::INFINITY], 0..100, Key::new(1))?;
    /// assert!(draws.shape() == [100, 2] && draws.iter().all(|&x| x >= 10.0));
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub fn sample_rows_in_box<'x>(
        &self,
        lower: impl IntoOperand<'x, T>,
        upper: impl IntoOperand<'x, T>,
        rows: Range<usize>,
        key: Key,
    ) -> Result<ArrayD<T>> {
        let boxes = Boxes::new(NORMAL, self, [lower.into_operand()?, upper.into_operand()?])?;
        Ok(boxes.draws(rows, key)?.mapv_into_any(T::narrow))
    }
}

impl<T: Float> MultivariateStudentT<'_, T> {
    /// ln P(`lower` < X ≤ `upper`), as [`MultivariateNormal::log_box_probability`] finds it. `df` may be up to 1e15.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = MultivariateStudentT::new(3.0, 0.0, [[1.0, 0.5], [0.5, 1.0]])?;
    /// let orthant = d.log_box_probability(0.0, f64::INFINITY, 1024, Key::new(1))?;
    /// assert!((orthant.log_probability.item()? + 3f64.ln()).abs() < 1e-3);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub fn log_box_probability<'x>(
        &self,
        lower: impl IntoOperand<'x, T>,
        upper: impl IntoOperand<'x, T>,
        points: usize,
        key: Key,
    ) -> Result<LogBoxProbability> {
        let own = |name: &str| Ok::<_, Error>(Operand::owned(self.param(name)?.into_owned()));
        let normal = match self.params().iter().any(|(name, _)| name == "scale_tril") {
            true => MultivariateNormal::from_cholesky(own("loc")?, own("scale_tril")?)?,
            false => MultivariateNormal::new(own("loc")?, own("scale")?)?,
        };
        let boxes =
            Boxes::new(STUDENT, &normal.expand(self.batch_shape())?, [lower.into_operand()?, upper.into_operand()?])?;
        let df = own("df")?;
        super::check_each((STUDENT, "df"), &df, "at most 1e15 for a box's probability", |df| df <= 1e15)?;
        boxes.log_probabilities(Some(&flattened(&df, boxes.batch())?), points, key)
    }
}

impl Boxes {
    fn batch(&self) -> &[usize] {
        batch_axes(&self.stack.shape, 1)
    }

    fn corners(&self, number: usize) -> [&[f64]; 2] {
        [&self.lower, &self.upper].map(|all| &all[number * self.stack.dim..][..self.stack.dim])
    }

    /// The first coordinate in which a box has no width.
    fn empty_side(&self, number: usize) -> Option<usize> {
        let [lower, upper] = self.corners(number);
        lower.iter().zip(upper).position(|(low, high)| low >= high)
    }

    fn blame(&self, family: &str, number: usize, error: Error) -> Error {
        match self.batch() {
            [] => error.within(family),
            batch => error.within(format_args!("{family}, at batch index {:?}", &*unravel(number, batch))),
        }
    }

    #[inline]
    fn log_probabilities(&self, df: Option<&[f64]>, points: usize, key: Key) -> Result<LogBoxProbability> {
        let family = if df.is_some() { STUDENT } else { NORMAL };
        ensure!(points > 0, InvalidValue, "{family}: there must be at least one point");
        let (mut logs, mut errors) = (filled(self.batch(), f64::NEG_INFINITY)?, filled(self.batch(), 0.0)?);
        for (number, ((mean, factor), (log, error))) in
            self.stack.members().zip(logs.iter_mut().zip(&mut errors)).enumerate()
        {
            if self.empty_side(number).is_none() {
                (*log, *error) = Tilted::new(mean, factor, self.corners(number), df.map(|all| all[number]))
                    .and_then(|tilted| tilted.integrate(points, key))
                    .map_err(|error| self.blame(family, number, error))?;
            }
        }
        Ok(LogBoxProbability { log_probability: logs, standard_error: errors })
    }

    #[inline]
    fn draws(&self, rows: Range<usize>, key: Key) -> Result<ArrayD<f64>> {
        let (key, dim) = (key_for_rows(&rows, self.batch(), key)?, self.stack.dim);
        let mut draws = filled(&Shape::joined(&[&[rows.len()], &self.stack.shape]), 0.0)?;
        key.check_room(draws.len() / dim)?;
        let mut samplers = reserve(self.lower.len() / dim)?;
        for (number, (mean, factor)) in self.stack.members().enumerate() {
            samplers
                .push((mean, self.sampler(number, mean, factor).map_err(|error| self.blame(NORMAL, number, error))?));
        }
        try_chunks(draws.as_slice_mut().expect("the array is new"), dim, 300, |first, run| {
            let mut z = filled_vec(dim, 0.0)?;
            for (index, out) in (first..).zip(run.chunks_exact_mut(dim)) {
                let number = index % samplers.len();
                let ((mean, sampler), [lower, upper]) = (&samplers[number], self.corners(number));
                let put = &mut |i: usize, offset: f64| out[i] = (mean[i] + offset).clamp(lower[i], upper[i]);
                sampler
                    .draw(key.skip(index as u64).rng(), &mut z, put)
                    .map_err(|error| self.blame(NORMAL, number, error))?;
            }
            Ok(())
        })?;
        Ok(draws)
    }

    #[inline]
    fn sampler(&self, number: usize, mean: &[f64], factor: &[f64]) -> Result<Tilted> {
        let corners @ [lower, upper] = self.corners(number);
        if let Some(i) = self.empty_side(number) {
            return Err(error!(
                InvalidValue,
                "the box is empty: coordinate {i} runs from {} to {}", lower[i], upper[i]
            ));
        }
        let tilted = Tilted::new(mean, factor, corners, None)?;
        tilted.check_acceptance().map(|()| tilted)
    }
}
