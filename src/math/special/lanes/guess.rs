//! First guesses at quantiles, by the approximations of scalar code. One is computed only if some lane needs it.

use super::{Lanes, NAN, Variables, any};
use crate::math::special::inverse::{hazard_correction, normal_log_odds, wilson_hilferty};
use crate::math::{
    LN_SQRT_2PI, Lane, abs, exp, exp_m1, half_normal_quantile, indicator, ln_of_tail, ln_or_redo, max, min, nan_unless,
    one_minus, recip, select, square, stirling_remainder,
};
use crate::simd::dispatch;

/// The levels that are sought. A lane whose `smaller` is NaN is left to scalar code.
pub(super) struct Goals<const W: usize> {
    /// 1 where the smaller tail is the upper one, and otherwise 0.
    pub is_upper: Lanes<W>,
    pub smaller: Lanes<W>,
}

impl<const W: usize> Goals<W> {
    #[inline(always)]
    fn log_tail(&self, i: usize, upper: bool) -> Lane<f64> {
        let smaller = self.smaller[i];
        nan_unless(smaller > 0.0, ln_of_tail(upper != (self.is_upper[i] == 1.0), smaller))
    }

    #[inline(always)]
    fn signed(&self, i: usize, size: Lane<f64>) -> Lane<f64> {
        select(self.is_upper[i] == 1.0, size, -size)
    }
}

#[inline(never)]
pub(super) fn guess_gamma<const W: usize>(a: &Lanes<W>, goals: &Goals<W>) -> Lanes<W> {
    let mut guesses = [NAN; W];
    dispatch(
        &mut guesses,
        #[inline(always)]
        |guesses| {
            let mut depths = [NAN; W];
            for i in 0..W {
                // At shape ½ the variable is half the square of a normal one. Student's t comes this way.
                let (is_square, smaller) = (a[i] == 0.5, goals.smaller[i]);
                depths[i] = -select(is_square, goals.log_tail(i, true), ln_or_redo(smaller * 2.0));
            }
            for i in 0..W {
                let z = half_normal_quantile(depths[i]);
                guesses[i] = select(a[i] == 0.5, square(z) * 0.5, wilson_hilferty(a[i], goals.signed(i, z)));
            }
            let is_low =
                |i: usize| (a[i] != 0.5) & ((a[i] <= 1.0) | ((depths[i] + 0.7 > a[i]) & (goals.is_upper[i] == 0.0)));
            if any::<W>(is_low) {
                // The first terms of the power series.
                let mut logs = [NAN; W];
                for i in 0..W {
                    let next = a[i] + 1.0;
                    let ln_factorial = (a[i] + 0.5) * ln_or_redo(next) - next + LN_SQRT_2PI + stirling_remainder(next);
                    logs[i] = (goals.log_tail(i, false) + ln_factorial) / a[i];
                }
                for i in 0..W {
                    let (first, next) = (exp(logs[i]), a[i] + 1.0);
                    let ratio = first / (next - first);
                    let second = first * ((ratio * 0.5 + 1.0) * ratio + 1.0);
                    guesses[i] = select(is_low(i) & (first < next * 0.4), second, guesses[i]);
                }
            }
        },
    );
    guesses
}

/// A guess at the odds of a beta variable.
#[inline(never)]
pub(super) fn guess_odds<const W: usize>(variables: &Variables<W>, given: &Goals<W>) -> Lanes<W> {
    let (Variables { shapes, peak, .. }, mut guesses) = (variables, [NAN; W]);
    dispatch(
        &mut guesses,
        #[inline(always)]
        |guesses| {
            // The approximations are for a ≤ b, so the variable is mirrored elsewhere.
            let [mut a, mut b, mut depths] = [[NAN; W]; 3];
            let mut goals = Goals { is_upper: [NAN; W], smaller: given.smaller };
            for i in 0..W {
                (a[i], b[i]) = (min(shapes[0][i], shapes[1][i]), max(shapes[0][i], shapes[1][i]));
                goals.is_upper[i] = abs(given.is_upper[i] - indicator::<Lane<f64>>(shapes[0][i] > shapes[1][i]));
            }
            if any::<W>(|i| a[i] > 1.0) {
                for (depth, &smaller) in depths.iter_mut().zip(&goals.smaller) {
                    *depth = -ln_or_redo(smaller * 2.0);
                }
                for i in 0..W {
                    guesses[i] = normal_log_odds(a[i], b[i], goals.signed(i, half_normal_quantile(depths[i])));
                }
                for i in 0..W {
                    guesses[i] = a[i] / b[i] * exp(guesses[i]);
                }
            }
            let is_skewed = |i: usize| (b[i] >= 1.0) & ((a[i] <= 1.0) | (depths[i] + 0.7 > a[i] * 2.0));
            if any::<W>(is_skewed) {
                // −ln(1 − x) is nearly a gamma variable with this rate.
                let gammas = guess_gamma(&a, &goals);
                for i in 0..W {
                    let rate = b[i] + (a[i] - 1.0) * 0.5;
                    let (hazard, correction) = (gammas[i] / rate, hazard_correction(a[i], gammas[i], rate));
                    let odds = exp_m1(hazard * select(hazard < 4.0, correction, Lane(1.0)));
                    guesses[i] = select(is_skewed(i), odds, guesses[i]);
                }
            }
            if any::<W>(|i| b[i] < 1.0) {
                // Each tail is nearly a power of the distance to its end.
                for i in 0..W {
                    let (a, b) = (a[i], b[i]);
                    let ln_beta = a * ln_or_redo(a / (a + b)) + b * ln_or_redo(b / (a + b)) - ln_or_redo(peak[i]);
                    let log_x = (goals.log_tail(i, false) + ln_or_redo(a) + ln_beta) / a;
                    let log_y = (goals.log_tail(i, true) + ln_or_redo(b) + ln_beta) / b;
                    let share = min(exp(min(log_x, log_y)), Lane(0.5));
                    let odds = share / one_minus(share);
                    guesses[i] = select(b < 1.0, select(log_x < log_y, odds, recip(odds)), guesses[i]);
                }
            }
            for i in 0..W {
                guesses[i] = select(shapes[0][i] > shapes[1][i], recip(guesses[i]), guesses[i]);
            }
        },
    );
    guesses
}
