//! Uniform whole numbers.

use super::noise::words;
use super::{ARGUMENTS, Variate};
use crate::Float;
use crate::random::Key;
use crate::simd::{Blank, Buffers, Filled};

/// Uniform on the whole numbers from the first argument to the second.
///
/// It scales a 128-bit fraction, so no value is favoured by more than one part in 2^65.
pub(crate) struct Between;

impl Variate for Between {
    const ARITY: usize = 2;

    fn fill<'t, T: Float>(key: Key, [low, high, _]: [&[T]; ARGUMENTS], out: Blank<'t, T>) -> Filled<'t, T> {
        let Buffers([first, second]) = &mut Buffers::new();
        let (first, second) =
            (words(key.stream(0), first.blank(out.len())), words(key.stream(1), second.blank(out.len())));
        out.fill_with(|i| {
            let (low, high) = (low[i].widen(), high[i].widen());
            T::narrow(if high - low < 9e18 {
                let count = u128::from((high - low) as i64 as u64 + 1);
                low + ((u128::from(first[i]) * count + ((u128::from(second[i]) * count) >> 64)) >> 64) as i64 as f64
            } else {
                let share = first[i] as f64 / u64::MAX as f64;
                low * (1.0 - share) + high * share
            })
        })
    }
}
