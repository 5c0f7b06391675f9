//! The tails, by the series, fractions and expansion that scalar code uses at ordinary shapes.

use super::iterate::{continued_fraction, rising_series};
use super::{Lanes, NAN, Standard, Variables, any};
use crate::math::special::incomplete_gamma::{LARGE, UNIFORM_SERIES};
use crate::math::special::uniform::uniform_tails;
use crate::math::{
    Lane, Real, Repr, Side, abs, deviance, exp_of_negative, indicator, is_normal, ln_1p_or_redo, ln_or_redo, min,
    nan_unless, one_minus, select, share_deviance, sqrt, square,
};
use crate::simd::dispatch;

/// The greatest tail whose complement keeps enough digits.
pub(super) const GREATEST: f64 = 0.985;

/// One tail of each element, which is `factor · exp(exponent)`. The density of the logarithm or the logit is
/// `peak · exp(exponent)`.
pub(super) struct Outer<const W: usize> {
    /// 1 for the upper tail, and 0 for the lower.
    pub is_upper: Lanes<W>,
    pub factor: Lanes<W>,
    pub exponent: Lanes<W>,
}

impl<const W: usize> Variables<W> {
    /// One form of the family's tails.
    #[inline(never)]
    pub fn tails(&mut self, side: Side) -> Lanes<W> {
        self.find_peaks();
        let (Outer { is_upper, factor, exponent }, mut tails) = (&self.outer_tails(), [NAN; W]);
        let (is_folded, is_decreasing) = (self.standard == Standard::FoldedBeta, &self.is_decreasing);
        dispatch(
            &mut tails,
            #[inline(always)]
            |tails| {
                // The tail that is wanted is `rest + weight · outer`.
                let (mass, mut weights, mut rests) = (Lane(if is_folded { 0.5 } else { 1.0 }), [NAN; W], [NAN; W]);
                for i in 0..W {
                    let outer = factor[i] * exp_of_negative(exponent[i]);
                    let wants_upper = (is_decreasing[i] == 1.0) != side.upper;
                    let is_outer = wants_upper == (is_upper[i] == 1.0);
                    weights[i] = select(is_outer, mass, -mass);
                    rests[i] = select(is_outer, Lane(0.0), mass) + select(wants_upper, one_minus(mass), Lane(0.0));
                    tails[i] = nan_unless(outer < GREATEST, outer);
                }
                if !side.log {
                    for i in 0..W {
                        tails[i] = weights[i].times_plus(tails[i], rests[i]);
                    }
                    return;
                }
                for i in 0..W {
                    let (weight, rest, outer) = (weights[i], rests[i], tails[i]);
                    let alone = exponent[i] + ln_or_redo(weight * factor[i]);
                    let with_rest = ln_1p_or_redo(weight.times_plus(outer, rest - 1.0));
                    tails[i] = select(rest == 0.0, nan_unless(outer >= 0.0, alone), with_rest);
                }
            },
        );
        tails
    }

    /// The peaks must be up to date.
    #[inline(always)]
    pub(super) fn outer_tails(&self) -> Outer<W> {
        let mut outer = Outer { is_upper: [NAN; W], factor: [NAN; W], exponent: [NAN; W] };
        if self.standard == Standard::Gamma {
            self.gamma_tails(&mut outer)
        } else {
            self.beta_tails(&mut outer)
        }
        outer
    }

    #[inline(never)]
    fn gamma_tails(&self, outer: &mut Outer<W>) {
        let Self { shapes: [a, _], points: [x, _], peak, .. } = self;
        dispatch(
            outer,
            #[inline(always)]
            |Outer { is_upper, factor, exponent }| {
                // Each method's argument is NaN in the lanes that do not use it.
                let [mut for_series, mut for_fraction, mut for_expansion] = [[NAN; W]; 3];
                for i in 0..W {
                    let (a, x) = (a[i], nan_unless(is_normal(x[i]) & (x[i] < 1e16) & (peak[i] > 0.0), x[i]));
                    let is_central = (a >= LARGE) & (abs(x - a) < a * 0.5);
                    // The series is the cheaper, and is kept until its complement would lose two digits.
                    let reach = select(a < 1.0, square(one_minus(a)), a * 4.0);
                    let is_far = (x > a + 1.0) & (square(x - a - 1.0) > reach);
                    for_series[i] = nan_unless(!is_central & !is_far, x);
                    for_fraction[i] = nan_unless(!is_central & is_far, x - a + 1.0);
                    for_expansion[i] = nan_unless(is_central, x);
                    is_upper[i] = indicator(is_far | (is_central & (x > a)));
                    exponent[i] = -deviance(a, x);
                }
                let lower = rising_series(a, &for_series);
                let upper = continued_fraction(
                    &for_fraction,
                    #[inline(always)]
                    |i, n| [(a[i] - n) * n, for_fraction[i] + n * 2.0],
                );
                for i in 0..W {
                    factor[i] = peak[i] * select(for_series[i] > 0.0, lower[i], upper[i]);
                }
                if any::<W>(|i| for_expansion[i] > 0.0) {
                    let series = UNIFORM_SERIES.map(Lane::of);
                    for i in 0..W {
                        let size = sqrt(exponent[i] * -2.0 / a[i]);
                        let tail = uniform_tails(&series, a[i], select(is_upper[i] == 1.0, size, -size));
                        factor[i] = select(for_expansion[i] > 0.0, tail.factor(), factor[i]);
                    }
                }
            },
        );
    }

    #[inline(never)]
    fn beta_tails(&self, outer: &mut Outer<W>) {
        let Self { shapes, points, peak, .. } = self;
        dispatch(
            outer,
            #[inline(always)]
            |Outer { is_upper, factor, exponent }| {
                // These are mirrored where the tail is the upper one.
                let [mut a, mut b, mut x, mut y, mut base, mut first] = [[NAN; W]; 6];
                for i in 0..W {
                    let ([p, q], [u, v]) = ([shapes[0][i], shapes[1][i]], [points[0][i], points[1][i]]);
                    let shortfall = p * v - q * u;
                    let upper = shortfall < u - v;
                    (a[i], b[i]) = (select(upper, q, p), select(upper, p, q));
                    (x[i], y[i]) = (select(upper, v, u), select(upper, u, v));
                    base[i] = select(upper, -shortfall, shortfall) + 1.0;
                    (is_upper[i], exponent[i]) = (indicator(upper), -share_deviance([p, q], [u, v]));
                    // The fraction is slow near the mean of large shapes, and would miss the exact half of equal ones.
                    let is_unsuited = ((min(p, q) > 2000.0) & (exponent[i] > -1.0)) | ((p == q) & (u == v));
                    first[i] = nan_unless(is_normal(u) & is_normal(v) & (peak[i] > 0.0) & !is_unsuited, a[i] * base[i]);
                }
                // The fraction of DiDonato and Morris (1992), with denominator n multiplied by a + 2n + 1.
                let fractions = continued_fraction(
                    &first,
                    #[inline(always)]
                    |i, n| {
                        let (a, b, x) = (a[i], b[i], x[i]);
                        let (growth, before) = ((a + (n * 2.0 + 1.0)) * n, a + (n - 1.0));
                        let shared = (b - n) * x * (growth / (a + (n * 2.0 - 1.0)));
                        let rest = (a + n).times_plus((y[i] + 1.0).times_plus(n, base[i]), growth);
                        [before * ((before + b) * x) * shared, shared + rest]
                    },
                );
                for i in 0..W {
                    factor[i] = peak[i] * (a[i] + 1.0) * fractions[i];
                }
            },
        );
    }
}
