//! Log-densities of the form c₀ + c₁ s₁(x) + c₂ s₂(x).
//!
//! With a table of the coefficients and one of the statistics, every pairing of a parameter with a value costs two
//! multiply-adds. The form cancels at large parameters, so it checks itself.

use super::hoist::Hoisted;
use super::{Batch, Form, Rough, Row, columns, lanes};
use crate::engine::Operand;
use crate::family::Family;
use crate::math::{Lane, Real, abs, nan_unless};
use crate::shape::Shape;
use crate::simd::{Blank, Buffers};
use crate::{Float, Result};

/// The sum, or NaN where too many of its digits have cancelled.
#[inline(always)]
fn combine<R: Real>([constant, first, second]: [R; 3], [s, t]: [R; 2]) -> R {
    // If two of the terms are not much larger than the sum, neither is the third.
    let second = second * t;
    let sum = first.times_plus(s, constant + second);
    let limit = abs(sum).times_plus(R::of(128.0), R::of(128.0));
    nan_unless(abs(constant) + abs(second) < limit, sum)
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

pub(super) fn combine_tables<'t, T: Float>(tables: [&[T]; 5], out: Blank<'t, T>) -> Rough<'t, T> {
    out.compute_checked(
        tables,
        #[inline(always)]
        |tables| {
            let [coefficients @ .., s, t] = lanes(tables);
            combine(coefficients, [s, t]).0
        },
    )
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
    ) -> Result<Option<[Hoisted<T>; 2]>> {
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
        Ok(coefficients.map(|coefficients| [coefficients, statistics]))
    }
}
