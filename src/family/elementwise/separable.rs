//! Log-densities of the form c₀ + c₁ s₁(x) + c₂ s₂(x).
//!
//! With a table of the coefficients and one of the statistics, every pairing of a parameter with a value costs two
//! multiply-adds. The form cancels at large parameters, so it checks itself.

use super::hoist::Hoisted;
use super::{Batch, Form, Rough, Row, columns, lanes};
use crate::engine::{Input, Operand};
use crate::family::Family;
use crate::math::{Lane, Real, abs, nan_unless};
use crate::shape::Shape;
use crate::simd::{Blank, Buffers};
use crate::{Float, Result};

/// How many times larger than the sum, or than 1, its terms may be.
const CANCELLATION: f64 = 128.0;

#[inline(always)]
fn sum<R: Real>([constant, first, second]: [R; 3], [s, t]: [R; 2]) -> R {
    first.times_plus(s, constant + second * t)
}

/// The sum, or NaN where too many of its digits have cancelled.
#[inline(always)]
fn combine<R: Real>(coefficients: [R; 3], statistics: [R; 2]) -> R {
    // If two of the terms are not much larger than the sum, neither is the third.
    let (sum, terms) = (sum(coefficients, statistics), abs(coefficients[0]) + abs(coefficients[2] * statistics[1]));
    nan_unless(terms < abs(sum).times_plus(R::of(CANCELLATION), R::of(CANCELLATION)), sum)
}

/// The log-density's normaliser. With `QUICK`, here and below, a separable family uses that form.
#[inline(always)]
pub(super) fn log_normalizer<R: Real, A: Family<R>, const QUICK: bool>(at: A) -> R {
    if const { QUICK && A::SEPARABLE } { at.separable_normalizer() } else { at.log_normalizer() }
}

/// The log-density in a lane, given its normaliser. It is NaN outside the support.
#[inline(always)]
pub(super) fn log_prob<R: Real, A: Family<R>, const QUICK: bool>(at: A, x: R, normalizer: R) -> R {
    if const { QUICK && A::SEPARABLE } {
        combine(at.coefficients(normalizer), A::statistics(x))
    } else {
        nan_unless(at.contains(x), at.log_kernel(x) + normalizer)
    }
}

/// The coefficients at the size of the parameters, and the statistics at the size of the value.
pub(super) struct Tables<T> {
    coefficients: Hoisted<T>,
    statistics: Hoisted<T>,
    /// Whether the greatest terms show that every pairing is finite and passes its check.
    always_sound: bool,
}

impl<T: Float> Tables<T> {
    fn new(coefficients: Hoisted<T>, statistics: Hoisted<T>) -> Self {
        let [constant, first, second] = [0, 1, 2].map(|number| coefficients.magnitude(number));
        let [s, t] = [0, 1].map(|number| statistics.magnitude(number));
        let always_sound = (constant + second * t).widen() < CANCELLATION && first * s < T::max_value().sqrt();
        Self { coefficients, statistics, always_sound }
    }

    pub fn inputs(&self) -> [Option<Input<'_, T>>; 5] {
        let Self { coefficients, statistics, .. } = self;
        [coefficients.input(0), coefficients.input(1), coefficients.input(2), statistics.input(0), statistics.input(1)]
    }

    /// The log-densities, given a tile of each of the [`inputs`](Self::inputs).
    pub fn combine<'t>(&self, tiles: [&[T]; 5], out: Blank<'t, T>) -> Rough<'t, T> {
        if self.always_sound {
            let sums = out.compute_short(
                tiles,
                #[inline(always)]
                |tables| {
                    let [coefficients @ .., s, t] = lanes(tables);
                    sum(coefficients, [s, t]).0
                },
            );
            return (sums, false);
        }
        out.compute_checked(
            tiles,
            #[inline(always)]
            |tables| {
                let [coefficients @ .., s, t] = lanes(tables);
                combine(coefficients, [s, t]).0
            },
        )
    }
}

type Stage<T> = for<'t> fn(&Row<&[T]>, usize, &'t mut Buffers<T, 3>) -> [&'t mut [T]; 3];

/// The kernels that fill the two tables.
pub(super) struct Tabulators<T>([Stage<T>; 2]);

impl<T: Float> Tabulators<T> {
    pub fn of<F: Form>() -> Self {
        let coefficients: Stage<T> = |tiles, len, room| {
            room.compute(
                len,
                || 3,
                columns::<F, T>(tiles, tiles[0]),
                #[inline(always)]
                |parameters| {
                    let at = F::at(lanes(parameters));
                    let [constant, first, second] = at.coefficients(at.separable_normalizer());
                    [constant.0, first.0, second.0]
                },
            )
        };
        let statistics: Stage<T> = |tiles, len, room| {
            room.compute(
                len,
                || 2,
                [tiles[0]],
                #[inline(always)]
                |[x]| {
                    let [s, t] = F::At::statistics(Lane(x));
                    [s.0, t.0, t.0]
                },
            )
        };
        Self([coefficients, statistics])
    }

    /// Both tables, if both are much smaller than the job.
    pub fn tabulate(
        &self,
        batch: &Batch<[Operand<'_, T>]>,
        value: &Operand<'_, T>,
        job_len: usize,
    ) -> Result<Option<Tables<T>>> {
        let run = |stage: usize, tiles: &Row<&[T]>, len: usize, take: &mut dyn FnMut(usize, &[T])| {
            self.0[stage](tiles, len, &mut Buffers::new())
                .iter()
                .take(3 - stage)
                .enumerate()
                .for_each(|(number, tile)| take(number, tile));
        };
        let mut shape = Shape::default();
        let values = value.input().distinct(&mut shape);
        let inputs = [Some(values), None, None, None, None];
        let Some(statistics) =
            Hoisted::new(inputs, values.shape().into(), 2, job_len, &|tiles, len, take| run(1, tiles, len, take))?
        else {
            return Ok(None);
        };
        let coefficients =
            Hoisted::of_parameters(batch, u8::MAX, 3, job_len, &|tiles, len, take| run(0, tiles, len, take))?;
        Ok(coefficients.map(|coefficients| Tables::new(coefficients, statistics)))
    }
}
