//! Whether two samples come from one distribution.

use super::{GoodnessOfFit, check_each, flattened, kolmogorov};
use crate::engine::filled_vec;
use crate::error::ensure;
use crate::{Float, IntoOperand, Result};

/// The most points of the lattice that an exact p-value may visit.
const POINTS: f64 = 2e7;

/// The two-sided Kolmogorov–Smirnov test of whether two samples come from one continuous distribution.
///
/// The p-value is exact unless that would take over about a tenth of a second, which needs ten thousand data or more. It
/// is then that of one sample of n m / (n + m) data. Ties make it too large.
pub fn two_sample_ks_test<'x, T: Float>(
    first: impl IntoOperand<'x, T>,
    second: impl IntoOperand<'x, T>,
) -> Result<GoodnessOfFit> {
    let [first, second] = [("first", first.into_operand()?), ("second", second.into_operand()?)].map(|(name, data)| {
        let data = data.plain()?;
        check_each(("two_sample_ks_test", name), &data, "a number", |x| !x.is_nan())?;
        let mut sorted = flattened(&data, data.shape())?;
        ensure!(!sorted.is_empty(), InvalidValue, "two_sample_ks_test: the {name} sample has no data");
        sorted.sort_unstable_by(f64::total_cmp);
        Ok(sorted)
    });
    compare(&first?, &second?)
}

#[inline]
fn compare(first: &[f64], second: &[f64]) -> Result<GoodnessOfFit> {
    let (n, m) = (first.len(), second.len());
    // The gap between the two empirical distributions, times n m, is a whole number.
    let gap = |i: usize, j: usize| (i as u128 * m as u128).abs_diff(j as u128 * n as u128);
    let (mut i, mut j, mut widest) = (0, 0, 0);
    while i < n && j < m {
        let x = first[i].min(second[j]);
        i += first[i..].iter().take_while(|&&own| own <= x).count();
        j += second[j..].iter().take_while(|&&own| own <= x).count();
        widest = widest.max(gap(i, j));
    }
    let (statistic, [rows, columns]) = (widest as f64 / (n as f64 * m as f64), [n as f64, m as f64]);
    if (2.0 * statistic).min(1.0) * rows * columns > POINTS {
        let p_value = kolmogorov::survival((rows * columns / (rows + columns)).round() as usize, statistic);
        return Ok(GoodnessOfFit { statistic, p_value });
    }
    // A random order of all the data is a path on a lattice. Each row holds the chances of reaching its points with no gap so wide.
    let (mut chances, mut p_value, mut start) = (filled_vec(m + 1, 0.0)?, 0.0, 0);
    chances[0] = 1.0;
    for i in 0..=n {
        let mut from_left = 0.0;
        let first = start;
        for (j, from_above) in (first..).zip(&mut chances[first..]) {
            let chance = std::mem::take(from_above) + std::mem::take(&mut from_left);
            if gap(i, j) < widest {
                let left = ((n - i) + (m - j)).max(1) as f64;
                (*from_above, from_left) = (chance * ((n - i) as f64 / left), chance * ((m - j) as f64 / left));
                continue;
            }
            p_value += chance;
            if j as u128 * n as u128 >= i as u128 * m as u128 {
                break;
            }
            start = j + 1;
        }
    }
    Ok(GoodnessOfFit { statistic, p_value: p_value.min(1.0) })
}
