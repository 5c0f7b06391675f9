//! The distribution of the two-sided Kolmogorov–Smirnov statistic.

use libm::{exp, lgamma, log};
use std::f64::consts::PI;

/// The largest sample for which the matrix method is quick.
const EXACT_LIMIT: usize = 2500;

/// The chance that the statistic of `count` draws is at least `distance`.
#[inline]
pub(super) fn survival(count: usize, distance: f64) -> f64 {
    let n = count as f64;
    let chance = if n * distance <= 0.5 {
        1.0
    } else if distance >= 0.5 || n * distance * distance >= 4.0 {
        // Crossing both bounds is impossible from ½, and otherwise less likely by about exp(−6 n d²).
        2.0 * one_sided(count, distance)
    } else if count <= EXACT_LIMIT {
        1.0 - durbin(count, distance)
    } else {
        // Vrbik's (2018) correction of the limit for the sample's size.
        let z = n.sqrt() * distance;
        limit(z + 1.0 / (6.0 * n.sqrt()) + (z - 1.0) / (4.0 * n))
    };
    chance.clamp(0.0, 1.0)
}

/// The sum of Birnbaum and Tingey (1951).
fn one_sided(count: usize, distance: f64) -> f64 {
    let n = count as f64;
    let (log_factorial, mut sum) = (lgamma(n + 1.0), 0.0);
    for j in (0..count).map(|j| j as f64).take_while(|j| distance + j / n < 1.0) {
        let (p, log_ways) = (distance + j / n, log_factorial - lgamma(j + 1.0) - lgamma(n - j + 1.0));
        sum += exp(log_ways + (n - j) * libm::log1p(-p) + (j - 1.0) * log(p));
    }
    distance * sum
}

/// The cdf by Durbin's (1973) matrix, as Marsaglia, Tsang and Wang (2003) state it. Dividing it by e makes its entries
/// Poisson probabilities, so powers stay in range and distant diagonals are negligible.
#[inline]
fn durbin(count: usize, distance: f64) -> f64 {
    const BAND: usize = 20;
    let n = count as f64;
    let k = (n * distance).ceil() as usize;
    let (size, h) = (2 * k - 1, k as f64 - n * distance);
    let entry = |i: usize, j: usize| {
        let jumps = (i + 1 - j) as f64;
        let share = match (j == 0, i == size - 1) {
            (true, true) => 1.0 - 2.0 * libm::pow(h, jumps) + libm::pow((2.0 * h - 1.0).max(0.0), jumps),
            (false, false) => 1.0,
            _ => 1.0 - libm::pow(h, jumps),
        };
        share * exp(-1.0 - lgamma(jumps + 1.0))
    };
    let first = |i: usize| i.saturating_sub(BAND);
    let rows: Vec<Vec<f64>> = (0..size).map(|i| (first(i)..size.min(i + 2)).map(|j| entry(i, j)).collect()).collect();
    let mut state = vec![0.0; size];
    state[k - 1] = 1.0;
    for _ in 0..count {
        state = rows.iter().enumerate().map(|(i, row)| crate::linalg::dot_in_order(row, &state[first(i)..])).collect();
    }
    state[k - 1] * exp(lgamma(n + 1.0) + n - n * log(n))
}

/// Kolmogorov's limit for the chance that √n D exceeds `z`, in the form that converges quickly below 2.
fn limit(z: f64) -> f64 {
    let terms = (0..12).map(|k| f64::from(2 * k + 1) * PI / z).map(|x| exp(-x * x / 8.0));
    1.0 - (2.0 * PI).sqrt() / z * terms.sum::<f64>()
}
