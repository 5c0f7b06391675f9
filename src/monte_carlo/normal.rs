//! The multivariate normal distribution on points of the unit cube.

use super::separated::Separated;
use super::{Sobol, check_each, check_inside_cube, flattened, gathered};
use crate::engine::{Input, Operand, filled, map, to_owned};
use crate::error::ensure;
use crate::linalg::multiply;
use crate::math::{Lane, Level, Side, normal_quantile};
use crate::{Distribution, Float, IntoOperand, Key, MultivariateNormal, Result, Shape, broadcast_shapes};
use ndarray::ArrayD;

const NAME: &str = "MultivariateNormal";
pub(super) const SCRAMBLES: usize = 16;

/// The probability of each box, from [`MultivariateNormal::box_probability`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BoxProbability {
    /// The estimate.
    pub probability: ArrayD<f64>,
    /// Its standard error, from 16 independent scrambles. For a box far in the tail it can be several times too small,
    /// which that of [`MultivariateNormal::log_box_probability`] is not.
    pub standard_error: ArrayD<f64>,
}

impl<T: Float> MultivariateNormal<'_, T> {
    /// Turns points of the open unit cube, such as scrambled [`Sobol`] points, into draws: `loc + L Φ⁻¹(points)`.
    ///
    /// The last axis of `points` is the event, and the rest broadcast against the batch.
    pub fn transform_uniform<'x>(&self, points: impl IntoOperand<'x, f64>) -> Result<ArrayD<T>> {
        let (points, dim) = (points.into_operand()?.plain()?, self.event_shape()[0]);
        ensure!(
            points.shape().last() == Some(&dim),
            Shape,
            "{NAME}: the points have shape {:?}, but must end with {dim}",
            points.shape()
        );
        check_inside_cube(NAME, &points)?;
        let stack = Stack::new(NAME, self, &[points.shape()])?;
        Ok(stack.color(&points)?.mapv_into_any(T::narrow))
    }

    /// P(`lower` < X ≤ `upper`), by Genz's (1992) method on 16 scrambles of `points` Sobol points each.
    ///
    /// The limits may be infinite, and broadcast against batch + event. A `lower` of −∞ gives the cdf, and an empty box
    /// has probability 0.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = MultivariateNormal::new(0.0, [[1.0, 0.5], [0.5, 1.0]])?;
    /// let orthant = d.box_probability(f64::NEG_INFINITY, 0.0, 1024, Key::new(1))?;
    /// assert!((orthant.probability.item()? - 1.0 / 3.0).abs() < 1e-5);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub fn box_probability<'x>(
        &self,
        lower: impl IntoOperand<'x, T>,
        upper: impl IntoOperand<'x, T>,
        points: usize,
        key: Key,
    ) -> Result<BoxProbability> {
        let Boxes { stack, lower, upper } = Boxes::new(NAME, self, [lower.into_operand()?, upper.into_operand()?])?;
        stack.integrate(&lower, &upper, points, key)
    }
}

/// A batch of distributions and the corners of a box for each, in row-major order.
pub(super) struct Boxes {
    pub stack: Stack,
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
}

impl Boxes {
    pub fn new<T: Float>(
        family: &'static str,
        d: &MultivariateNormal<'_, T>,
        [lower, upper]: [Operand<'_, T>; 2],
    ) -> Result<Self> {
        let (lower, upper) = (lower.plain()?, upper.plain()?);
        check_each((family, "lower"), &lower, "a number", |x| !x.is_nan())?;
        check_each((family, "upper"), &upper, "a number", |x| !x.is_nan())?;
        let stack = Stack::new(family, d, &[lower.shape(), upper.shape()])?;
        Ok(Self { lower: flattened(&lower, &stack.shape)?, upper: flattened(&upper, &stack.shape)?, stack })
    }
}

/// A batch of means and factors, stretched against other arrays.
pub(super) struct Stack {
    /// Batch + event.
    pub shape: Shape,
    pub dim: usize,
    means: Vec<f64>,
    factors: Vec<f64>,
    /// Where each batch element's factor starts.
    starts: ArrayD<usize>,
}

impl Stack {
    fn new<T: Float>(family: &str, d: &MultivariateNormal<'_, T>, others: &[&[usize]]) -> Result<Self> {
        let (dim, own) = (d.event_shape()[0], Shape::joined(&[d.batch_shape(), d.event_shape()]));
        let shape = broadcast_shapes(&[&[&*own], others].concat()).map_err(|error| error.within(family))?;
        ensure!(shape.ends_with(&[dim]), Shape, "{family}: shape {:?} must end with the event's {dim}", &*shape);
        let factors = d.scale_tril()?;
        let mut starts = filled(&factors.shape()[..factors.ndim() - 2], 0)?;
        starts.iter_mut().enumerate().for_each(|(index, start)| *start = index * dim * dim);
        let starts = to_owned(Input::new(&starts.view()), &shape[..shape.len() - 1])?;
        let factors = gathered(factors.iter().map(|x| x.widen()))?;
        Ok(Self { means: flattened(&Operand::owned(d.mean()?), &shape)?, shape, dim, factors, starts })
    }

    /// The mean and the factor of each batch element.
    #[inline]
    pub fn members(&self) -> impl Iterator<Item = (&[f64], &[f64])> {
        let factors = self.starts.iter().map(|&start| &self.factors[start..][..self.dim * self.dim]);
        self.means.chunks_exact(self.dim).zip(factors)
    }

    #[inline]
    fn color(&self, points: &Operand<'_, f64>) -> Result<ArrayD<f64>> {
        let mut draws = map(
            [points.clone().stretched(&self.shape)?.input()],
            4,
            #[inline(always)]
            |[u]: [f64; 1]| normal_quantile(Level::new(Lane(u), Side::CDF)).0,
        )?;
        let rows = draws.as_slice_mut().expect("the array is new").chunks_exact_mut(self.dim);
        for (row, (mean, factor)) in rows.zip(self.members()) {
            multiply(factor, row);
            row.iter_mut().zip(mean).for_each(|(x, mean)| *x += mean);
        }
        Ok(draws)
    }

    #[inline]
    fn integrate(&self, lower: &[f64], upper: &[f64], points: usize, key: Key) -> Result<BoxProbability> {
        ensure!(points > 0, InvalidValue, "{NAME}: there must be at least one point");
        // The last variable is integrated exactly.
        let sobol = Sobol::narrow((self.dim - 1).max(1)).map_err(|error| error.within(NAME))?;
        let (mut probability, mut standard_error) =
            (filled(self.starts.shape(), 0.0)?, filled(self.starts.shape(), 0.0)?);
        let boxes = lower.chunks_exact(self.dim).zip(upper.chunks_exact(self.dim));
        let results = probability.iter_mut().zip(&mut standard_error);
        for (((mean, factor), (lower, upper)), (probability, error)) in self.members().zip(boxes).zip(results) {
            if lower.iter().zip(upper).all(|(low, high)| low < high) {
                let limits = gathered((0..self.dim).map(|i| [lower[i] - mean[i], upper[i] - mean[i]]))?;
                let integrand = Separated::new(factor, limits)?;
                let estimate = sobol.integrate(points, SCRAMBLES, key, |points| integrand.at(points))?;
                (*probability, *error) = (estimate.mean().sum(), estimate.standard_error().sum());
            }
        }
        Ok(BoxProbability { probability, standard_error })
    }
}
