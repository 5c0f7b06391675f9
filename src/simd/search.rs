//! Finding the elements of a tile that pass a test, or the greatest.

use super::flags::Flags;
use super::{TILE, dispatch, dispatch_knowing};
use crate::Float;

/// Whether every element passes `test`, as a vector kernel. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn all<A: Copy>(values: &[A], test: impl Fn(A) -> bool) -> bool {
    dispatch_knowing(
        &mut (),
        #[inline(always)]
        move |(), running| {
            let mut failures = Flags::of::<A>(running);
            for &value in values {
                failures.note(!test(value));
            }
            !failures.any()
        },
    )
}

/// Whether no element is NaN or infinite.
pub fn all_finite<T: Float>(values: &[T]) -> bool {
    all(
        values,
        #[inline(always)]
        |value| value.abs() < T::infinity(),
    )
}

/// The positions in a tile whose elements pass `test`, in order. It is quickest when they are few.
#[inline(always)]
pub fn positions<'p, A: Copy>(values: &[A], room: &'p mut [u16; TILE], test: impl Fn(A) -> bool) -> &'p mut [u16] {
    let count = dispatch(
        room,
        #[inline(always)]
        move |room| {
            let (mut count, (chunks, rest)) = (0, values.as_chunks::<64>());
            for (first, chunk) in (0..).step_by(64).zip(chunks) {
                let mut mask = 0u64;
                for (bit, &value) in chunk.iter().enumerate() {
                    mask |= if test(value) { 1 << bit } else { 0 };
                }
                // A few idle steps cost less than a wrong guess at where the loop ends.
                loop {
                    for _ in 0..8 {
                        room[count] = first + mask.trailing_zeros() as u16;
                        (count, mask) = (count + usize::from(mask != 0), mask & mask.wrapping_sub(1));
                    }
                    if mask == 0 {
                        break;
                    }
                }
            }
            for (place, &value) in (64 * chunks.len() as u16..).zip(rest) {
                room[count] = place;
                count += usize::from(test(value));
            }
            count
        },
    );
    &mut room[..count]
}

/// The greatest of numbers that are not NaN.
#[inline(always)]
pub(crate) fn greatest(row: &[f64]) -> f64 {
    let greater = |a: f64, b: f64| if b > a { b } else { a };
    let (chunks, rest) = row.as_chunks::<8>();
    if chunks.is_empty() {
        return rest.iter().copied().fold(f64::NEG_INFINITY, greater);
    }
    let mut lanes = [f64::NEG_INFINITY; 8];
    for chunk in chunks {
        for lane in 0..8 {
            lanes[lane] = greater(lanes[lane], chunk[lane]);
        }
    }
    let [a, b, c, d, e, f, g, h] = lanes;
    let halves = [greater(greater(a, e), greater(c, g)), greater(greater(b, f), greater(d, h))];
    rest.iter().copied().fold(greater(halves[0], halves[1]), greater)
}
