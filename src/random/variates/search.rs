//! Inverting a distribution of counts by sequential search, on vectors.

use super::noise::{FromWords, Uniform};
use super::rarely;
use crate::simd::{Blank, Filled, dispatch_knowing};
use rand::Rng;

/// No mean that is searched has a probability of 1e-25 beyond this count.
const LAST: usize = 128;

/// Each count k, with 1 / (k + 1).
static STEPS: [[f64; 2]; LAST] = {
    let (mut steps, mut k) = ([[0.0; 2]; LAST], 0);
    while k < LAST {
        steps[k] = [k as f64, 1.0 / (k + 1) as f64];
        k += 1;
    }
    steps
};

/// The first `GROUP` values, with zeros for any that are missing.
#[inline(always)]
fn group<const GROUP: usize>(values: &[f64]) -> [f64; GROUP] {
    values.first_chunk().copied().unwrap_or_else(|| rarely(|| std::array::from_fn(|i| *values.get(i).unwrap_or(&0.0))))
}

/// The count at each level, given P(0) and `ratio(parameters, k)` = (k + 1) P(k + 1) / P(k).
///
/// It is 0 where P(0) is, and NaN where rounding leaves a sliver of the level after the mass has run out.
#[inline(always)]
pub(super) fn search<'t, const N: usize>(
    levels_and_masses: [&[f64]; 2],
    parameters: [&[f64]; N],
    out: Blank<'t, f64>,
    ratio: impl Fn([f64; N], f64) -> f64,
) -> Filled<'t, f64> {
    let mut counts = out.splat(0.0);
    dispatch_knowing(
        &mut *counts,
        #[inline(always)]
        move |counts, running| match running.is_avx2() {
            true => in_groups::<16, N>(levels_and_masses, parameters, counts, ratio),
            false => in_groups::<32, N>(levels_and_masses, parameters, counts, ratio),
        },
    );
    counts
}

/// `GROUP` elements step together. They should fit the registers.
#[inline(always)]
fn in_groups<const GROUP: usize, const N: usize>(
    [levels, masses]: [&[f64]; 2],
    parameters: [&[f64]; N],
    counts: &mut [f64],
    ratio: impl Fn([f64; N], f64) -> f64,
) {
    for (number, counts) in counts.chunks_mut(GROUP).enumerate() {
        let (places, mut own, mut count) =
            (number * GROUP..number * GROUP + counts.len(), [[0.0; GROUP]; N], [0u64; GROUP]);
        let (mut left, mut mass) = (group::<GROUP>(&levels[places.clone()]), group::<GROUP>(&masses[places.clone()]));
        for j in 0..N {
            own[j] = group(&parameters[j][places.clone()]);
        }
        for i in 0..GROUP {
            left[i] = std::hint::select_unpredictable(mass[i] > 0.0, left[i], 0.0);
        }
        for &[k, inverse] in &STEPS {
            let mut searching = false;
            for i in 0..GROUP {
                let mut row = [0.0; N];
                for j in 0..N {
                    row[j] = own[j][i];
                }
                left[i] -= mass[i];
                let (further, following) = (left[i] > 0.0, mass[i] * (ratio(row, k) * inverse));
                mass[i] = if further { following } else { 0.0 };
                count[i] += u64::from(further);
                searching |= further;
            }
            if !searching {
                break;
            }
        }
        for (slot, &count) in counts.iter_mut().zip(&count) {
            *slot = if count < LAST as u64 { f64::from(count as i32) } else { f64::NAN };
        }
    }
}

/// One count by the same search, from the probability of 0.
#[inline(always)]
pub(super) fn search_one<G: Rng + ?Sized>(first_mass: f64, ratio: impl Fn(f64) -> f64, rng: &mut G) -> f64 {
    loop {
        let (mut left, mut mass) = (Uniform::from_rng(rng), first_mass);
        for &[k, inverse] in &STEPS {
            (left, mass) = (left - mass, mass * (ratio(k) * inverse));
            if left <= 0.0 {
                return k;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With P(k) = 2^−(k + 1), the level 1 − 1.5 · 2^−(k + 1) has the count k.
    fn halving<const GROUP: usize>() {
        let mut levels: Vec<f64> = (0..40).map(|k| 1.0 - 1.5 * 0.5f64.powi(k + 1)).collect();
        let mut masses = vec![0.5; levels.len()];
        // One element has no mass at all, and the mass of another runs out below its level.
        levels.extend([0.9, 0.9]);
        masses.extend([0.0, 0.25]);
        let mut counts = vec![0.0; levels.len()];
        in_groups::<GROUP, 0>([&levels, &masses], [], &mut counts, |[], k| (k + 1.0) / 2.0);
        assert!(counts[..40].iter().copied().eq((0..40).map(f64::from)), "{counts:?}");
        assert!(counts[40] == 0.0 && counts[41].is_nan(), "{counts:?}");
    }

    #[test]
    fn both_sizes_of_group_invert_a_geometric_distribution() {
        halving::<16>();
        halving::<32>();
    }
}
