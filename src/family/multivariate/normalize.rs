//! Turning rows of weights into probabilities. Each exponential and logarithm is one vector pass over all the rows.

use super::weights::Weights;
use crate::engine::events::Lines;
use crate::math::{Lane, exp_of_negative, ln, ln_1p};
use crate::simd::{self, Buffer, dispatch, greatest, map_in_place, short_sum};

/// Calls `body(number, row, results)` for each row. Rows that fill a vector run in a kernel, and the shortest unroll.
#[inline(always)]
fn for_rows(rows: Lines<'_>, out: &mut [f64], mut body: impl FnMut(usize, &[f64], &mut [f64])) {
    #[inline(always)]
    fn each(rows: Lines<'_>, len: usize, out: &mut [f64], body: &mut impl FnMut(usize, &[f64], &mut [f64])) {
        for (i, results) in out.chunks_exact_mut(len).enumerate() {
            body(i, &rows.row(i)[..len], results);
        }
    }
    match rows.width() {
        2 => each(rows, 2, out, &mut body),
        3 => each(rows, 3, out, &mut body),
        len @ ..8 => each(rows, len, out, &mut body),
        len => dispatch(
            out,
            #[inline(always)]
            |out| each(rows, len, out, &mut body),
        ),
    }
}

/// Redoes the logarithms of those weights whose ratio to the greatest has underflowed, or nearly.
#[inline]
fn mend_underflows(weights: &[f64], log_ratios: &mut [f64]) {
    let mut ln_peak = None;
    for (log, &weight) in log_ratios.iter_mut().zip(weights).filter(|(log, weight)| **log < -700.0 && **weight > 0.0) {
        *log = ln(weight) - *ln_peak.get_or_insert_with(|| ln(greatest(weights)));
    }
}

impl Weights {
    /// Fills `out` with weights in proportion to each row, with a finite sum.
    #[inline]
    pub fn scale_rows(self, rows: Lines<'_>, out: &mut [f64]) {
        for_rows(
            rows,
            out,
            #[inline(always)]
            |_, row, out| {
                let peak = greatest(row);
                // A power of two changes no digits.
                let (shift, factor) = match self {
                    Self::Logits => (peak, 1.0),
                    Self::Probs if peak > 1e200 => (0.0, 0.5f64.powi(128)),
                    Self::Probs if peak < 1e-200 => (0.0, 2f64.powi(128)),
                    Self::Probs => (0.0, 1.0),
                };
                for (slot, &weight) in out.iter_mut().zip(row) {
                    *slot = (weight - shift) * factor;
                }
            },
        );
        if self == Self::Logits {
            map_in_place(
                out,
                #[inline(always)]
                |log| exp_of_negative(Lane(log)).0,
            );
        }
    }

    /// The probabilities.
    #[inline]
    pub fn normalize_rows(self, rows: Lines<'_>, out: &mut [f64]) {
        self.scale_rows(rows, out);
        for_rows(
            rows,
            out,
            #[inline(always)]
            |_, _, out| {
                let total = simd::sum(out);
                for weight in out {
                    *weight /= total;
                }
            },
        );
    }

    /// The log-probabilities of at most [`TILE`](simd::TILE) rows. That of a nearly certain category keeps its digits.
    #[inline]
    pub fn log_normalize_rows(self, rows: Lines<'_>, out: &mut [f64]) {
        self.scale_rows(rows, out);
        let mut room = Buffer::new();
        let mut excess = room.blank(out.len() / rows.width()).fill_with(|_| 0.0);
        for_rows(
            rows,
            out,
            #[inline(always)]
            |i, row, out| {
                // All but one of the largest weights, over that one.
                let (peak, largest) = (greatest(row), if self == Self::Logits { 1.0 } else { greatest(out) });
                let lesser = short_sum(
                    out,
                    #[inline(always)]
                    |weight| if weight < largest { weight } else { 0.0 },
                );
                let ties = short_sum(
                    out,
                    #[inline(always)]
                    |weight| if weight < largest { 0.0 } else { 1.0 },
                );
                excess[i] = lesser / largest + (ties - 1.0);
                for (slot, &weight) in out.iter_mut().zip(row) {
                    *slot = if self == Self::Logits { weight - peak } else { weight / peak };
                }
            },
        );
        map_in_place(
            &mut excess,
            #[inline(always)]
            |excess| ln_1p(Lane(excess)).0,
        );
        if self == Self::Probs {
            map_in_place(
                out,
                #[inline(always)]
                |ratio| ln(Lane(ratio)).0,
            );
            out.chunks_exact_mut(rows.width()).enumerate().for_each(|(i, logs)| mend_underflows(rows.row(i), logs));
        }
        for_rows(
            rows,
            out,
            #[inline(always)]
            |i, _, out| {
                for log in out {
                    *log -= excess[i];
                }
            },
        );
    }

    /// [`normalize_rows`](Self::normalize_rows) for one row.
    #[inline]
    pub fn normalize(self, row: &[f64], out: &mut [f64]) {
        self.normalize_rows(Lines::single(row), out);
    }

    /// [`log_normalize_rows`](Self::log_normalize_rows) for one row.
    #[inline]
    pub fn log_normalize(self, row: &[f64], out: &mut [f64]) {
        self.log_normalize_rows(Lines::single(row), out);
    }
}
