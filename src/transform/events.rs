//! Transforms of whole vectors and matrices.

use super::arrays::{Sinks, with_unit_axes, zip};
use super::tape::{Taped, differentiate, sum};
use super::{Constraint, Step, Transform, Way};
use crate::engine::events::{Job, Rows};
use crate::engine::{IntoOperand, Operand, collect, filled};
use crate::error::{ensure, error};
use crate::math::Real;
use crate::shape::Shape;
use crate::{Float, Result};
use ndarray::ArrayD;
use std::mem::discriminant;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum EventMap {
    CumulativeSum,
    Ordered,
    PositiveOrdered,
    Softmax,
    StickBreaking,
    LowerCholesky,
    CorrelationCholesky,
    PositiveDefinite,
}

impl<T: Float> Transform<'_, T> {
    /// The running sums of a vector.
    pub fn cumulative_sum() -> Self {
        Self::of(EventMap::CumulativeSum)
    }

    /// Onto increasing vectors: the first element is kept, and each later one is the logarithm of a gap.
    pub fn ordered() -> Self {
        Self::of(EventMap::Ordered)
    }

    /// `e^x / Σ e^x`. It is not a bijection: `inverse` gives the logarithms.
    pub fn softmax() -> Self {
        Self::of(EventMap::Softmax)
    }

    /// From k − 1 numbers onto the simplex of k. Zeros go to its centre.
    pub fn stick_breaking() -> Self {
        Self::of(EventMap::StickBreaking)
    }

    /// From d (d + 1) / 2 numbers, row by row, onto lower-triangular d × d matrices. The diagonal is exponentiated.
    pub fn lower_cholesky() -> Self {
        Self::of(EventMap::LowerCholesky)
    }

    /// From d (d − 1) / 2 numbers, row by row, onto the Cholesky factors of correlation matrices. The hyperbolic tangent
    /// of each is a partial correlation.
    pub fn correlation_cholesky() -> Self {
        Self::of(EventMap::CorrelationCholesky)
    }

    /// From d (d + 1) / 2 numbers onto positive definite matrices: L Lᵀ, for L from
    /// [`lower_cholesky`](Self::lower_cholesky).
    pub fn positive_definite() -> Self {
        Self::of(EventMap::PositiveDefinite)
    }
}

/// The shapes of one call.
struct Layout {
    batch: Shape,
    dim: usize,
    input: Shape,
    output: Shape,
}

type Kernel<'k> = dyn Fn([&[f64]; 2], &mut [f64]) + Sync + 'k;

impl Layout {
    /// Runs `kernel` on each event of the inputs, whose shapes are given. Any of the events may be empty.
    fn run<T: Float>(
        &self,
        inputs: [(&Operand<'_, T>, &[usize]); 2],
        result: &[usize],
        kernel: &Kernel<'_>,
    ) -> Result<ArrayD<T>> {
        if result.contains(&0) {
            return filled(&Shape::joined(&[&self.batch, result]), T::zero());
        }
        let (widths, filler) = (inputs.map(|(_, event)| event.iter().product::<usize>()), Operand::scalar(T::zero()));
        let rows = |i: usize| if widths[i] == 0 { Rows::of(&filler, &[]) } else { Rows::of(inputs[i].0, inputs[i].1) };
        let job = Job::new(&self.batch, [rows(0)?, rows(1)?], widths[0].saturating_mul(40))?;
        collect(|target| job.fill(result, target, |[a, b], _, out| kernel([&a[..widths[0]], &b[..widths[1]]], out)))
    }
}

impl EventMap {
    fn codomain<T: Float>(self) -> Constraint<'static, T> {
        match self {
            Self::CumulativeSum => Constraint::real(),
            Self::Ordered => Constraint::ordered(),
            Self::PositiveOrdered => Constraint::positive_ordered(),
            Self::Softmax | Self::StickBreaking => Constraint::simplex(),
            Self::LowerCholesky => Constraint::lower_cholesky(),
            Self::CorrelationCholesky => Constraint::correlation_cholesky(),
            Self::PositiveDefinite => Constraint::positive_definite(),
        }
    }

    fn rank(self) -> usize {
        self.codomain::<f64>().event_rank().max(1)
    }

    /// How many unconstrained numbers a vector or matrix of size `dim` takes.
    fn freedom(self, dim: usize) -> Option<usize> {
        match self {
            Self::StickBreaking => dim.checked_sub(1),
            Self::LowerCholesky | Self::PositiveDefinite => Some(dim.checked_mul(dim + 1)? / 2),
            Self::CorrelationCholesky => Some(dim.checked_mul(dim.checked_sub(1)?)? / 2),
            _ => Some(dim),
        }
    }

    #[inline]
    fn layout(self, way: Way, shape: &[usize]) -> Result<Layout> {
        let (batch, event) = shape.split_at(shape.len() - way.order([1, self.rank()])[0]);
        let (len, root) = (event[0], event[0].saturating_mul(2).isqrt());
        let candidates = if way == Way::Back { [len; 4] } else { [len, len.saturating_add(1), root, root + 1] };
        let fits = candidates.into_iter().filter_map(|dim| {
            let [input, output] = way.order([Shape::new(&[self.freedom(dim)?]), Shape::new(&[dim; 2][..self.rank()])]);
            (*input == *event).then(|| Layout { batch: batch.into(), dim, input, output })
        });
        fits.min_by_key(|layout| layout.dim).ok_or_else(|| error!(Shape, "no event has the shape {event:?}"))
    }

    fn apply<R: Real>(self, way: Way, input: &[R], dim: usize, output: &mut [R]) {
        if way == Way::Forward { self.forward(input, dim, output) } else { self.inverse(input, dim, output) }
    }
}

impl<'a, T: Float> Step<'a, T> for EventMap {
    fn describe(&self) -> String {
        format!("{self:?}")
    }

    fn ranks(&self) -> [usize; 2] {
        [1, self.rank()]
    }

    fn shape(&self, way: Way, input: &[usize]) -> Result<Shape> {
        self.layout(way, input).map(|layout| Shape::joined(&[&layout.batch, &layout.output]))
    }

    fn map(&self, way: Way, input: &Operand<'_, T>) -> Result<ArrayD<T>> {
        let layout = self.layout(way, input.shape())?;
        let results = layout.run([(input, &layout.input), (input, &[0])], &layout.output, &|[input, _], out| {
            self.apply(way, input, layout.dim, out);
        })?;
        if way == Way::Forward || *self == Self::CumulativeSum {
            return Ok(results);
        }
        let inside = self.codomain().check(input.clone())?.into_operand()?;
        zip([&results, &with_unit_axes(&inside, 1)], &|[x, inside]| if inside == 1.0 { x } else { f64::NAN })
    }

    fn log_jacobian(&self, x: &Operand<'_, T>) -> Result<ArrayD<T>> {
        let layout = self.layout(Way::Forward, x.shape())?;
        layout.run([(x, &layout.input), (x, &[0])], &[], &|[x, _], out| {
            out[0] = if x.iter().any(|x| x.is_nan()) { f64::NAN } else { self.log_determinant(x, layout.dim) };
        })
    }

    fn pull(
        &self,
        way: Way,
        input: &Operand<'_, T>,
        upstream: &Operand<'_, T>,
        _: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        let layout = self.layout(way, input.shape())?;
        layout.run([(input, &layout.input), (upstream, &layout.output)], &layout.input, &|[input, upstream], out| {
            let (_, gradient) = differentiate(input, |input| {
                let mut output = vec![Taped::of(0.0); upstream.len()];
                self.apply(way, input, layout.dim, &mut output);
                sum(output.into_iter().zip(upstream).map(|(one, &weight)| one * weight))
            });
            out.copy_from_slice(&gradient);
        })
    }

    fn pull_jacobian(&self, x: &Operand<'_, T>, weights: &Operand<'_, T>, _: Sinks<'_, '_, T>) -> Result<ArrayD<T>> {
        let layout = self.layout(Way::Forward, x.shape())?;
        layout.run([(x, &layout.input), (weights, &[])], &layout.input, &|[x, weight], out| {
            out.copy_from_slice(&differentiate(x, |x| self.log_determinant(x, layout.dim) * weight[0]).1);
        })
    }

    fn image(&self, way: Way, set: &Constraint<'_, T>) -> Result<Constraint<'static, T>> {
        let codomain = self.codomain();
        let fits = *self == Self::CumulativeSum || discriminant(&set.region) == discriminant(&codomain.region);
        ensure!(way == Way::Forward || fits, InvalidParameter, "the base's support is not the codomain of {self:?}");
        Ok(if way == Way::Forward { codomain } else { Constraint::real() })
    }

    fn is_bijective(&self) -> bool {
        *self != Self::Softmax
    }
}
