//! One type for any distribution.

use super::raw::{Parameter, Parts, Raw, Request, Statistic};
use super::{Distribution, Rebatch};
use crate::engine::{Fresh, Operand, Sink, Target};
use crate::math::Side;
use crate::transform::Constraint;
use crate::{Float, Key, Result};
use ndarray::ArrayD;
use std::fmt;
use std::sync::Arc;

/// Any distribution behind a pointer, so that different families fit in one `Vec`. Cloning is cheap.
///
/// ```
/// use ndprob::prelude::*;
///
/// let margins = vec![Normal::new(0.0, 1.0)?.into_dyn(), Exponential::new(0.5)?.into_dyn()];
/// assert_eq!(margins[1].mean()?.item()?, 2.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct DynDistribution<'a, T: Float = f64>(Arc<dyn Erased<'a, T> + 'a>);

trait Erased<'a, T: Float>: Raw<T> {
    fn rebatch(&self, change: &Rebatch) -> Result<DynDistribution<'a, T>>;
}

impl<'a, T: Float, D: Distribution<T> + 'a> Erased<'a, T> for D {
    fn rebatch(&self, change: &Rebatch) -> Result<DynDistribution<'a, T>> {
        self.raw_rebatch(change).map(DynDistribution::new)
    }
}

impl<'a, T: Float> DynDistribution<'a, T> {
    /// Erases a distribution's type.
    pub fn new(distribution: impl Distribution<T> + 'a) -> Self {
        Self(Arc::new(distribution))
    }
}

impl<T: Float> fmt::Debug for DynDistribution<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Float> Distribution<T> for DynDistribution<'_, T> {}

macro_rules! forward {
    ($($method:ident($($argument:ident: $type:ty),*) -> $result:ty;)+) => {$(
        fn $method(&self, $($argument: $type),*) -> $result {
            self.0.$method($($argument),*)
        }
    )+};
}

impl<T: Float> Raw<T> for DynDistribution<'_, T> {
    fn raw_rebatch(&self, change: &Rebatch) -> Result<Self> {
        self.0.rebatch(change)
    }

    forward! {
        raw_name() -> &'static str;
        raw_batch() -> &[usize];
        raw_event() -> &[usize];
        raw_parameter(index: usize) -> Option<Parameter<'_, T>>;
        raw_support() -> Result<Constraint<'_, T>>;
        raw_draw(shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()>;
        raw_score(value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()>;
        raw_score_sum(value: &Operand<'_, T>, weights: Option<&Operand<'_, T>>, sink: Sink<'_, T>) -> Result<()>;
        raw_score_row(values: &[T]) -> Option<Result<T>>;
        raw_statistic(statistic: Statistic) -> Result<ArrayD<T>>;
        raw_tail(side: Side, value: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()>;
        raw_quantile(side: Side, level: &Operand<'_, T>, target: &mut Target<'_, T>) -> Result<()>;
        raw_score_grad(request: Request<'_, '_, T>) -> Result<T>;
        raw_score_grad_fresh(
            operands: (&Operand<'_, T>, Option<&Operand<'_, T>>),
            fresh: Vec<Option<Fresh<'_, T>>>
        ) -> Result<T>;
        raw_tail_grad(upper: bool, request: Request<'_, '_, T>) -> Result<T>;
        raw_entropy_grad(request: Request<'_, '_, T>) -> Result<T>;
        raw_draw_grad(key: Key, request: Request<'_, '_, T>) -> Result<()>;
        raw_has_draw_grad() -> bool;
        raw_has_atoms() -> bool;
        raw_parts() -> Parts<'_, T>;
    }
}
