//! The chance that one beta variable is below another, which is the tail of a beta-binomial or hypergeometric count.
//!
//! For independent gamma variables whose shapes are the table `[[a, b], [c, d]]`, it is P(A D < B C). The rows are the
//! two beta variables, and so are the columns (Altham, 1969).

use super::incomplete_beta::tail;
use crate::math::{
    Real, Tails, beta_peak, deviance_given, exp, exp_m1, is_finite, ln, ln_1p, ln_1p_shortfall, min, normal_tails,
    recip, sqrt, table_deviance,
};
use std::f64::consts::SQRT_2;

/// The least total that both rows, or both columns, must have.
pub(crate) const LEAST_MARGIN: f64 = 32.0;

type Table<R> = [[R; 2]; 2];

/// P(A D < B C) and its complement, as the mean of one beta variable's tail over the other, narrower one.
///
/// It takes at most 81 incomplete beta functions, and is as accurate as they are.
pub(crate) fn cross_ratio_tails<R: Real>(table: Table<R>) -> Tails<R> {
    let [[a, b], [c, d]] = table;
    let table @ [[a, b], [c, d]] = match is_finite((a + b + c + d) * (1.0 + 4.0 * f64::EPSILON)) {
        true => table,
        false => table.map(|row| row.map(|cell| if cell > 1e290 { cell * (1.0 - 8.0 * f64::EPSILON) } else { cell })),
    };
    // The symmetries of the table make the columns large, the second row the narrower and the first column the lesser.
    let [top, bottom] = if min(a + b, c + d) > min(a + c, b + d) { [[a, c], [b, d]] } else { table };
    let flipped = top[0] + top[1] > bottom[0] + bottom[1];
    let [[a, b], [c, d]] = if flipped { [bottom, top] } else { [top, bottom] };
    let mirrored = a + c > b + d;
    oriented(if mirrored { [[b, a], [d, c]] } else { [[a, b], [c, d]] }).swapped_if(flipped != mirrored)
}

fn oriented<R: Real>(table @ [[a, b], [c, d]]: Table<R>) -> Tails<R> {
    let total = (a + c) + (b + d);
    // How far `c` is above its expectation, and the spread of the logit where the two densities overlap most.
    let excess = c * (b / total) - a * (d / total);
    let spread = sqrt(recip(a + c) + recip(b + d)).get();
    if spread * (excess.get().abs() + sqrt(min(a, b).get()) + 1.0) < 1e-4 {
        return by_two_points(table);
    }
    if excess.get().abs() > 1e8 || min(a, b) > 1e18 {
        let deviance = table_deviance(table);
        // Floats no longer resolve the spread, but nor do they show a departure from the normal limit.
        if deviance > 1e17 || min(min(a, b), min(c, d)) > 1e18 {
            return normal_tails(-sqrt(deviance) * SQRT_2).swapped_if(excess > 0.0);
        }
    }
    by_trapezoids(table, total, excess, spread)
}

/// The two-point Gaussian rule of the second row, for a first row whose tail is as good as cubic across it.
fn by_two_points<R: Real>([[a, b], [c, d]]: Table<R>) -> Tails<R> {
    let (p, q) = (c / (c + d), d / (c + d));
    // The standard deviation over p q.
    let spread = sqrt(recip(c) + recip(d));
    let (lean, spread) = ((q - p) * spread, spread / sqrt(recip(c + d) + 1.0));
    let reach = sqrt(lean * lean + 1.0);
    let [first, second] = [lean - reach, lean + reach].map(|z| {
        let shift = p * q * (spread * z);
        tail(a, b, Tails::new(p + shift, q - shift), None)
    });
    let upper = first.is_upper_smaller();
    let (first, second) = (first.log(upper), second.log(upper));
    let log = first + ln_1p(exp_m1(second - first) * ((reach - lean) / reach * 0.5));
    let log = if is_finite(log) { log } else { first };
    Tails::from_smaller(upper, exp(log), log)
}

/// The trapezoid rule over the second row's logit, outward from the pooled share. The integrand is a log-concave bell.
fn by_trapezoids<R: Real>([[a, b], [c, d]]: Table<R>, total: R, excess: R, spread: f64) -> Tails<R> {
    let (p, q, row) = ((a + c) / total, (b + d) / total, c + d);
    let centre = tail(a, b, Tails::new(p, q), None);
    let upper = centre.is_upper_smaller();
    let (mut peak, mut sum) = (centre.log(upper), R::of(1.0));
    // The errors of the rule and of its ends are about exp(−depth). A tail far past underflow has fewer digits to keep.
    let depth = (36.0 - ln((peak.get() / -1000.0).max(1.0))).max(4.0);
    let step = 4.2 / sqrt(depth) * spread / (1.0 + spread);
    for direction in [-step, step] {
        for offset in (1..=40).map(|i| f64::from(i) * direction) {
            let growth = exp_m1(offset);
            // The second row's log-density, less that at the centre. It comes from the offset, which is not rounded.
            let density = excess * offset - (row * p * ln_1p_shortfall(growth) - row * ln_1p_shortfall(p * growth));
            let scale = recip(p * growth + 1.0);
            let log = density + tail(a, b, Tails::new((p + p * growth) * scale, q * scale), None).log(upper);
            if log > peak {
                (peak, sum) = (log, sum * exp(peak - log) + 1.0);
            } else if log > peak - depth {
                sum = sum + exp(log - peak);
            } else {
                break;
            }
        }
    }
    let deviance = deviance_given(c, row * p, -excess.plain()) + deviance_given(d, row * q, excess.plain());
    let log = peak + (beta_peak(c, d) + ln(sum * step)) - deviance;
    Tails::from_smaller(upper, exp(log), log)
}
