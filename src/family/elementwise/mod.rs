//! Runs a [`Family`] on the engine.
//!
//! Each operation has a small struct of function pointers, built by [`Pick`] for one family and float type, and one
//! driver that every family shares. So a program compiles kernels only for the methods that it calls.

mod batch;
mod density;
mod draw;
mod gradient;
mod hoist;
mod separable;
mod statistics;
mod tails;

pub use batch::{Batch, Spec};
pub(crate) use draw::draw_log;
pub(crate) use draw::sample_log_methods;

use super::{Family, Summary};
use crate::distribution::Rebatch;
use crate::distribution::raw::{Parameter, Parts, Raw, Request, Statistic};
use crate::engine::{Destination, Fresh, Operand, Sink, Target};
use crate::math::{Dual, Lane, Plain, Real, Side};
use crate::simd::Filled;
use crate::transform::Constraint;
use crate::{Float, Key, Result};
use ndarray::ArrayD;
use std::fmt::Debug;

/// The most parameters that a family may have.
pub const MAX_PARAMETERS: usize = 5;

/// One element's parameters. Places past the family's own hold anything.
type Row<A> = [A; MAX_PARAMETERS];

/// One constructor of a family.
pub trait Form {
    const SPEC: &'static Spec;
    type At<R: Real>: Family<R>;
    /// `At<f64>`, named apart for its further bound.
    type Scalar: Summary;
    /// Has a slope for the value and then one for each parameter.
    type Dual<P: Plain>: Slopes<Plain = P>;

    fn at<R: Real>(parameters: Row<R>) -> Self::At<R>;

    fn scalar(parameters: Row<f64>) -> Self::Scalar;

    /// The first of the spec's rules that does not hold.
    fn broken_rule<R: Real>(parameters: Row<R>) -> Option<usize>;
}

/// A dual number of any width. Slopes past its width are zero, and setting one does nothing.
pub trait Slopes: Real {
    fn slope(self, index: usize) -> Self::Plain;

    fn seeded(self, index: usize, slope: Self::Plain) -> Self;
}

impl<P: Plain, const N: usize> Slopes for Dual<P, N> {
    #[inline(always)]
    fn slope(self, index: usize) -> P {
        if index < N { self.slopes[index] } else { P::of(0.0) }
    }

    #[inline(always)]
    fn seeded(self, index: usize, slope: P) -> Self {
        if index < N { self.with_slope(index, slope) } else { self }
    }
}

/// The kernels of one operation.
pub trait Pick {
    fn of<F: Form>() -> Self;
}

/// A type that [`family!`](crate::family!) declared.
pub trait Elementwise: Debug + Send + Sync + Sized {
    type Float: Float;

    fn batch(&self) -> &Batch<[Operand<'_, Self::Float>]>;

    fn rebatch(&self, change: &Rebatch) -> Self;

    /// The kernels for the constructor that made this value.
    fn pick<K: Pick>(&self) -> K;
}

/// A family's tiles as a kernel reads them: `filler` stands in for the places past its parameters.
#[inline(always)]
fn columns<'t, F: Form, T>(tiles: &Row<&'t [T]>, filler: &'t [T]) -> Row<&'t [T]> {
    let mut columns = [filler; MAX_PARAMETERS];
    let count = const { F::SPEC.parameters.len() };
    columns[..count].copy_from_slice(&tiles[..count]);
    columns
}

#[inline(always)]
fn lanes<T>([a, b, c, d, e]: Row<T>) -> Row<Lane<T>> {
    [Lane(a), Lane(b), Lane(c), Lane(d), Lane(e)]
}

/// Element `i` of each tile that is present, for scalar code.
#[inline]
fn row<T: Float, const N: usize>(tiles: &[&[T]; N], i: usize) -> [f64; N] {
    tiles.map(|tile| tile.get(i).map_or(f64::NAN, |value| value.widen()))
}

/// A kernel's results, and whether any is NaN or infinite.
type Rough<'t, T> = (Filled<'t, T>, bool);

/// Recomputes each element that is NaN or infinite.
fn finished<'t, T: Float>((mut tile, unfinished): Rough<'t, T>, redo: &dyn Fn(usize) -> T) -> Filled<'t, T> {
    if unfinished {
        tile.iter_mut().enumerate().filter(|(_, value)| !value.is_finite()).for_each(|(i, value)| *value = redo(i));
    }
    tile
}

impl<T: Float, D: Elementwise<Float = T>> Raw<T> for D {
    fn raw_name(&self) -> &'static str {
        self.batch().spec.family
    }

    fn raw_batch(&self) -> &[usize] {
        &self.batch().shape
    }

    fn raw_parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        let batch = self.batch();
        let &(name, domain) = batch.spec.parameters.get(index)?;
        Some(Parameter::new(name, &batch.operands[index], !domain.is_whole()))
    }

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        statistics::support(self.batch(), self.pick())
    }

    fn raw_rebatch(&self, change: &Rebatch) -> Result<Self> {
        Ok(self.rebatch(change))
    }

    fn raw_draw(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        self.pick::<draw::Kernels<T, false>>().draw(self.batch(), shape, key, target)
    }

    fn raw_score(&self, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        self.pick::<density::Kernels<T>>().score(self.batch(), value, target)
    }

    #[inline(always)]
    fn raw_score_row(&self, values: &[T]) -> Option<Result<T>> {
        self.pick::<density::RowSum<T>>().sum(self.batch(), values)
    }

    fn raw_score_sum(&self, value: &Operand<'_, T>, weights: Option<&Operand<'_, T>>, sink: Sink<'_, T>) -> Result<()> {
        self.pick::<density::Kernels<T>>().sum(self.batch(), value, weights, sink)
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        statistics::statistic(self.batch(), self.pick(), statistic)
    }

    fn raw_tail(&self, side: Side, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        self.pick::<tails::Forward<T>>().0.run(self.batch(), side, value, target)
    }

    fn raw_quantile(&self, side: Side, level: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()> {
        self.pick::<tails::Inverse<T>>().0.run(self.batch(), side, level, target)
    }

    fn raw_score_grad(&self, request: Request<'_, '_, T>) -> Result<T> {
        self.pick::<gradient::OfDensity<T>>().0.run(self.batch(), request)
    }

    fn raw_score_grad_fresh(
        &self,
        operands: (&Operand<'_, T>, Option<&Operand<'_, T>>),
        fresh: Vec<Option<Fresh<'_, T>>>,
    ) -> Result<T> {
        let destinations = &mut fresh.into_iter().map(|fresh| fresh.map(Destination::Fresh));
        self.pick::<gradient::OfDensity<T>>().0.run_into(self.batch(), operands, destinations)
    }

    fn raw_tail_grad(&self, upper: bool, request: Request<'_, '_, T>) -> Result<T> {
        self.pick::<gradient::OfTail>().kernels(upper).run(self.batch(), request)
    }

    fn raw_entropy_grad(&self, request: Request<'_, '_, T>) -> Result<T> {
        self.pick::<gradient::OfEntropy>().run(self.batch(), request)
    }

    fn raw_draw_grad(&self, _: Key, request: Request<'_, '_, T>) -> Result<()> {
        self.pick::<gradient::OfDraw>().kernels().run(self.batch(), request).map(drop)
    }

    fn raw_parts(&self) -> Parts<'_, T> {
        if self.batch().spec.module.starts_with("ndprob::") { Parts::None } else { Parts::Custom }
    }

    fn raw_has_draw_grad(&self) -> bool {
        !self.pick::<statistics::Bounds>().discrete
    }
}
