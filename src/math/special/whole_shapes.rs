//! The incomplete gamma and beta functions at small whole shapes, where they are short sums of products.

use crate::math::exp;

/// The greatest gamma shape, and the most trials, that the tables reach.
const MOST: usize = 64;

const INVERSE_FACTORIALS: [f64; MOST] = {
    let (mut table, mut factorial, mut n) = ([1.0; MOST], 1.0, 1);
    while n < MOST {
        factorial *= n as f64;
        (table[n], n) = (1.0 / factorial, n + 1);
    }
    table
};

/// Pascal's triangle, row after row.
static BINOMIALS: [f64; row_start(MOST + 1)] = {
    let (mut table, mut n) = ([1.0; row_start(MOST + 1)], 2);
    while n <= MOST {
        let (row, above, mut k) = (row_start(n), row_start(n - 1), 1);
        while k < n {
            (table[row + k], k) = (table[above + k - 1] + table[above + k], k + 1);
        }
        n += 1;
    }
    table
};

const fn row_start(n: usize) -> usize {
    n * (n + 1) / 2
}

#[inline(always)]
fn whole(shape: f64) -> Option<usize> {
    let count = shape as u8;
    (f64::from(count) == shape && count > 0).then_some(count.into())
}

/// The gamma distribution's upper tail `e⁻ˣ Σ xⁿ / n!`, over n < a, unless its complement would have too few digits.
#[inline(always)]
pub(super) fn gamma_upper_tail(a: f64, x: f64) -> Option<f64> {
    let coefficients = INVERSE_FACTORIALS.get(..whole(a)?)?;
    if !(x < 600.0 && (x > a || (a - x) * (a - x) < 4.0 * a)) {
        return None;
    }
    // The even and the odd terms are two chains, which overlap in the pipeline.
    let (pairs, last) = coefficients.as_chunks();
    let start = (last.first().copied().unwrap_or(0.0), 0.0);
    let (even, odd) = pairs.iter().rfold(start, |(even, odd), [a, b]| (even * (x * x) + a, odd * (x * x) + b));
    Some((even + odd * x) * exp(-x)).filter(|&tail| tail < 0.98)
}

/// Whether the beta distribution's upper tail at `x` = 1 − `y` is the one away from the mean, and that tail.
///
/// It is a sum of binomial probabilities, by products alone, so it is exact at ½ for up to 53 trials.
#[inline(always)]
pub(super) fn beta_outer_tail(a: f64, b: f64, x: f64, y: f64) -> Option<(bool, f64)> {
    let counts = (whole(a)?, whole(b)?);
    let trials = counts.0 + counts.1 - 1;
    // Within these bounds no power underflows.
    if !(trials <= MOST && x > 2e-5 && y > 2e-5) {
        return None;
    }
    let upper = (a - 0.5) * y < (b - 0.5) * x;
    let ((terms, rest), p, q) = if upper { (counts, x, y) } else { ((counts.1, counts.0), y, x) };
    let (mut power, mut sum) = (1.0, 0.0);
    for ways in &BINOMIALS[row_start(trials)..][..terms] {
        (sum, power) = (sum * q + power * ways, power * p);
    }
    let (mut square, mut scale) = (q, 1.0);
    for bit in 0..=MOST.ilog2() {
        scale *= [1.0, square][rest >> bit & 1];
        square *= square;
    }
    Some((upper, sum * scale))
}
