//! Tails and quantiles.

use super::{Batch, Form, Pick, Rough, Row, columns, finished, lanes, row};
use crate::engine::{Operand, Target, map_tiles};
use crate::family::Family;
use crate::family::scalar::{quantile_anywhere, tails_anywhere};
use crate::math::{Lane, Level, Real, Side, is_finite, is_nan, max, min};
use crate::simd::Blank;
use crate::{Float, Result};

type Vector<T> = for<'t> fn(&Row<&[T]>, &[T], bool, Blank<'t, T>) -> Rough<'t, T>;

pub(super) struct Kernels<T> {
    /// For probabilities and for their logarithms, unless the family is iterative. The flag picks the upper tail.
    vector: Option<[Vector<T>; 2]>,
    scalar: fn(Row<f64>, f64, Side) -> f64,
}

pub(super) struct Forward<T>(pub Kernels<T>);
pub(super) struct Inverse<T>(pub Kernels<T>);

const fn is_iterative<F: Form>() -> bool {
    <F::At<f64> as Family<f64>>::ITERATIVE
}

impl<T: Float> Pick for Forward<T> {
    fn of<F: Form>() -> Self {
        let vector = if const { is_iterative::<F>() } {
            None
        } else {
            Some([tails::<F, T, false> as Vector<T>, tails::<F, T, true>])
        };
        // A literal flag lets the compiler drop the logarithms that a plain probability does not need.
        let scalar = |parameters, x, Side { upper, log }| match log {
            false => tail(F::at(parameters), x, Side { upper, log: false }),
            true => tail(F::at(parameters), x, Side { upper, log: true }),
        };
        Self(Kernels { vector, scalar })
    }
}

impl<T: Float> Pick for Inverse<T> {
    fn of<F: Form>() -> Self {
        let vector = if const { is_iterative::<F>() } {
            None
        } else {
            Some([quantiles::<F, T, false> as Vector<T>, quantiles::<F, T, true>])
        };
        let scalar =
            |parameters, given, side| quantile_anywhere(F::at(parameters), Level { given, side, single: T::SINGLE });
        Self(Kernels { vector, scalar })
    }
}

#[inline(always)]
fn tail<R: Real>(at: impl Family<R>, x: R, side: Side) -> R {
    // Rounding must not carry a probability past 1.
    min(tails_anywhere(at, x).pick(side), R::of(if side.log { 0.0 } else { 1.0 }))
}

fn tails<'t, F: Form, T: Float, const LOG: bool>(
    tiles: &Row<&[T]>,
    x: &[T],
    upper: bool,
    out: Blank<'t, T>,
) -> Rough<'t, T> {
    let [a, b, c, d, e] = columns::<F, T>(tiles, x);
    out.compute_checked(
        [a, b, c, d, e, x],
        #[inline(always)]
        move |[parameters @ .., x]| {
            let (at, x) = (F::at(lanes(parameters)), Lane(x));
            let (low, high) = at.support();
            // A bound may itself be rounded, so scalar code judges all that is not clearly inside.
            let inside = if F::At::<Lane<T>>::DISCRETE { !is_nan(x) } else { (x > low) & (x < high) };
            let tail = tail(at, x, Side { upper, log: LOG });
            if inside { tail.0 } else { T::nan() }
        },
    )
}

/// The quantile in a lane, or NaN for the scalar code to settle.
#[inline(always)]
fn quantile<R: Real, A: Family<R>>(at: A, level: Level<R>) -> R {
    let (low, high) = at.support();
    let (least, greatest) = if level.side.log { (f64::NEG_INFINITY, 0.0) } else { (0.0, 1.0) };
    let rough = at.quantile(level);
    let mut x = min(max(rough, low), high);
    if A::DISCRETE {
        let (reached_before, reached) =
            (level.is_reached_by(tails_anywhere(at, x - 1.0)), level.is_reached_by(tails_anywhere(at, x)));
        x = if reached_before {
            x - 1.0
        } else if reached {
            x
        } else {
            x + 1.0
        };
    }
    if (level.given > least) & (level.given < greatest) & is_finite(rough) { x } else { R::of(f64::NAN) }
}

fn quantiles<'t, F: Form, T: Float, const LOG: bool>(
    tiles: &Row<&[T]>,
    levels: &[T],
    upper: bool,
    out: Blank<'t, T>,
) -> Rough<'t, T> {
    let [a, b, c, d, e] = columns::<F, T>(tiles, levels);
    out.compute_checked(
        [a, b, c, d, e, levels],
        #[inline(always)]
        move |[parameters @ .., level]| {
            quantile(F::at(lanes(parameters)), Level::new(Lane(level), Side { upper, log: LOG })).0
        },
    )
}

impl<T: Float> Kernels<T> {
    pub fn run(
        &self,
        batch: &Batch<[Operand<'_, T>]>,
        side: Side,
        argument: &Operand<'_, T>,
        target: &mut Target<'_, T>,
    ) -> Result<()> {
        let (job, [a, b, c, d, e]) = (batch.axes().job(argument, None)?, batch.inputs());
        let cost = if self.vector.is_some() { 4 } else { 200 };
        map_tiles([a, b, c, d, e, Some(argument.input())], &job, cost, target, &|[tiles @ .., x], out| {
            let scalar = |i: usize| {
                if x[i].is_nan() { x[i] } else { T::narrow((self.scalar)(row(&tiles, i), x[i].widen(), side)) }
            };
            let Some(vector) = self.vector else { return out.fill_with(scalar) };
            finished(vector[usize::from(side.log)](&tiles, x, side.upper, out), &scalar)
        })
    }
}
