//! Inverting a distribution of counts by sequential search, on vectors.

use crate::simd::{Blank, Filled, dispatch};

/// This many elements step together, in registers.
const GROUP: usize = 32;

/// No mean that is searched has a probability of 1e-25 beyond this count.
const LAST: u8 = 128;

#[inline(always)]
fn copy_group(to: &mut [f64], from: &[f64]) {
    match (to.first_chunk_mut::<GROUP>(), from.first_chunk()) {
        (Some(to), Some(from)) => *to = *from,
        _ => to[..from.len()].copy_from_slice(from),
    }
}

/// The count at each level, given P(0) and `ratio(parameters, k)` = (k + 1) P(k + 1) / P(k).
///
/// It is 0 where P(0) is, and NaN where rounding leaves a sliver of the level after the mass has run out.
#[inline(always)]
pub(super) fn search<'t, const N: usize>(
    [levels, masses]: [&[f64]; 2],
    parameters: [&[f64]; N],
    out: Blank<'t, f64>,
    ratio: impl Fn([f64; N], f64) -> f64,
) -> Filled<'t, f64> {
    let mut counts = out.splat(0.0);
    dispatch(
        &mut *counts,
        #[inline(always)]
        move |counts| {
            for (number, counts) in counts.chunks_mut(GROUP).enumerate() {
                let ([mut left, mut mass, mut count], mut own) = ([[0.0; GROUP]; 3], [[0.0; GROUP]; N]);
                copy_group(&mut left, &levels[number * GROUP..][..counts.len()]);
                copy_group(&mut mass, &masses[number * GROUP..][..counts.len()]);
                for j in 0..N {
                    copy_group(&mut own[j], &parameters[j][number * GROUP..][..counts.len()]);
                }
                for i in 0..GROUP {
                    left[i] = if mass[i] > 0.0 { left[i] } else { 0.0 };
                }
                for k in (0..LAST).map(f64::from) {
                    let (inverse, mut searching) = (1.0 / (k + 1.0), false);
                    let next = if k + 1.0 < f64::from(LAST) { k + 1.0 } else { f64::NAN };
                    for i in 0..GROUP {
                        let mut row = [0.0; N];
                        for j in 0..N {
                            row[j] = own[j][i];
                        }
                        left[i] -= mass[i];
                        let (further, following) = (left[i] > 0.0, mass[i] * (ratio(row, k) * inverse));
                        mass[i] = if further { following } else { 0.0 };
                        count[i] = if further { next } else { count[i] };
                        searching |= further;
                    }
                    if !searching {
                        break;
                    }
                }
                copy_group(counts, &count[..counts.len()]);
            }
        },
    );
    counts
}
