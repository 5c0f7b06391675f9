//! Sums of one tile, in a fixed order.

use super::dispatch;
use crate::Float;

/// The sum in `f64`, in an order that depends on the length alone.
#[inline(always)]
pub fn sum<T: Float>(values: &[T]) -> f64 {
    let (chunks, rest) = values.as_chunks::<CHAINS>();
    let rest = short_sum(rest, |value| value);
    if chunks.is_empty() { rest } else { sum_chunks(chunks) + rest }
}

/// The sum of `term` of each value. Mark the closure `#[inline(always)]`. For fewer than [`CHAINS`] values it has the
/// same bits as [`sum`] of the terms.
#[inline(always)]
pub(crate) fn short_sum<T: Float>(values: &[T], term: impl Fn(T) -> T) -> f64 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut total = 0.0;
    if !chunks.is_empty() {
        let mut lanes = [0.0; 8];
        for chunk in chunks {
            for k in 0..8 {
                lanes[k] += term(chunk[k]).widen();
            }
        }
        total = Folded(lanes).total();
    }
    for &value in rest {
        total += term(value).widen();
    }
    total
}

/// How many partial sums run side by side.
pub(crate) const CHAINS: usize = 32;

fn sum_chunks<T: Float>(chunks: &[[T; CHAINS]]) -> f64 {
    dispatch(
        &mut (),
        #[inline(always)]
        move |()| {
            let mut chains = [0.0; CHAINS];
            for chunk in chunks {
                for k in 0..CHAINS {
                    chains[k] += chunk[k].widen();
                }
            }
            fold(chains)
        },
    )
    .total()
}

/// Eight partial sums, which a kernel stores as one vector.
#[derive(Clone, Copy)]
pub(crate) struct Folded(pub [f64; 8]);

#[inline(always)]
fn fold(chains: [f64; CHAINS]) -> Folded {
    let mut lanes = [0.0; 8];
    for k in 0..8 {
        lanes[k] = (chains[k] + chains[k + 16]) + (chains[k + 8] + chains[k + 24]);
    }
    Folded(lanes)
}

impl Folded {
    #[inline(always)]
    pub fn total(self) -> f64 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}
