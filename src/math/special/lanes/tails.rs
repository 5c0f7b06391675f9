//! The tails, by the series, fractions and expansion that scalar code uses at ordinary shapes.

use super::iterate::{continued_fraction, rising_series};
use super::rows::Rowed;
use super::{Lanes, NAN, Standard, Variables, any};
use crate::math::special::incomplete_gamma::{LARGE, UNIFORM_SERIES, UNIFORM_TERMS};
use crate::math::special::ln_minus_digamma;
use crate::math::special::uniform::uniform_tails;
use crate::math::{
    Lane, Repr, Side, abs, deviance, exp_of_negative, indicator, is_normal, ln_1p_or_redo, ln_or_redo, min, nan_unless,
    one_minus, select, share_deviance, sqrt, square,
};
use crate::simd::dispatch;

/// The greatest tail whose complement keeps enough digits.
pub(super) const GREATEST: f64 = 0.985;

/// One tail of each element, which is `factor · exp(exponent)`. The density of the logarithm or the logit is
/// `peak · exp(exponent)`.
pub(super) struct Outer<const W: usize, R: Rowed = Lane<f64>> {
    /// 1 for the upper tail, and 0 for the lower.
    pub is_upper: Lanes<W>,
    pub factor: R::Rows<W>,
    pub exponent: R::Rows<W>,
}

impl<const W: usize, R: Rowed> Outer<W, R> {
    #[inline(always)]
    pub fn blank() -> Self {
        Self { is_upper: [NAN; W], factor: R::blank(), exponent: R::blank() }
    }
}

impl<const W: usize> Variables<W> {
    /// One form of the family's tails.
    #[inline(never)]
    pub fn tails(&mut self, side: Side) -> Lanes<W> {
        self.find_peaks();
        self.tails_from(&self.outer_tails(), side)
    }

    #[inline]
    pub(super) fn tails_from(&self, Outer { is_upper, factor, exponent }: &Outer<W>, side: Side) -> Lanes<W> {
        let mut tails = [NAN; W];
        dispatch(
            &mut tails,
            #[inline(always)]
            |tails| {
                let (mut weights, mut rests) = ([NAN; W], [NAN; W]);
                for i in 0..W {
                    let outer = factor[i] * exp_of_negative(exponent[i]);
                    (weights[i], rests[i]) = self.blend(side.upper, is_upper[i], i);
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

    /// The weight and the rest with which the family's tail is `rest + weight · outer`.
    #[inline(always)]
    pub(super) fn blend(&self, upper: bool, is_outer_upper: Lane<f64>, i: usize) -> (Lane<f64>, Lane<f64>) {
        let mass = Lane(if self.standard == Standard::FoldedBeta { 0.5 } else { 1.0 });
        let wants_upper = (self.is_decreasing[i] == 1.0) != upper;
        let is_outer = wants_upper == (is_outer_upper == 1.0);
        let rest = select(is_outer, Lane(0.0), mass) + select(wants_upper, one_minus(mass), Lane(0.0));
        (select(is_outer, mass, -mass), rest)
    }

    /// The peaks must be up to date.
    #[inline(always)]
    pub(super) fn outer_tails(&self) -> Outer<W> {
        if self.standard == Standard::Gamma { self.gamma_tails() } else { self.beta_tails() }
    }

    #[inline(never)]
    pub(super) fn gamma_tails<R: Rowed>(&self) -> Outer<W, R> {
        let (Self { shapes: [a, _], points: [x, _], peak, .. }, mut outer) = (self, Outer::blank());
        dispatch(
            &mut outer,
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
                    (-deviance(R::shape(a, 0), R::constant(x))).write(exponent, i);
                }
                let lower = rising_series::<R, W>(a, &for_series);
                let upper = continued_fraction::<R, W>(
                    #[inline(always)]
                    |i| R::shape(a[i], 0).chain(for_fraction[i], Lane(-1.0)),
                    #[inline(always)]
                    |i, n| {
                        let a = R::shape(a[i], 0);
                        [(a - n) * n, a.chain(for_fraction[i], Lane(-1.0)) + n * 2.0]
                    },
                );
                for i in 0..W {
                    let peak = R::shape(a[i], 0).chain(peak[i], peak[i] * peak_slope::<R>(a[i]));
                    (peak * select(for_series[i] > 0.0, R::read(&lower, i), R::read(&upper, i))).write(factor, i);
                }
                if any::<W>(|i| for_expansion[i] > 0.0) {
                    let series = *UNIFORM_SERIES;
                    for i in 0..W {
                        let size = sqrt(R::read(exponent, i).plain() * -2.0 / a[i]);
                        let eta = select(is_upper[i] == 1.0, size, -size);
                        // With w = x / a − 1, the slope of η in a is −w / (η a), and w / η tends to 1.
                        let (shape, ratio) = (R::shape(a[i], 0), select(eta == 0.0, a[i], (x[i] - a[i]) / eta));
                        let tail = uniform_tails::<R, UNIFORM_TERMS>(
                            #[inline(always)]
                            |n| R::of(series[n]),
                            shape,
                            shape.chain(eta, -ratio / square(a[i])),
                        );
                        select(for_expansion[i] > 0.0, tail.factor(), R::read(factor, i)).write(factor, i);
                    }
                }
            },
        );
        outer
    }

    /// Where the tail is the upper one, the first slope is that in the second shape.
    #[inline(never)]
    pub(super) fn beta_tails<R: Rowed>(&self) -> Outer<W, R> {
        let (Self { shapes, points, peak, .. }, mut outer) = (self, Outer::blank());
        dispatch(
            &mut outer,
            #[inline(always)]
            |Outer { is_upper, factor, exponent }| {
                // These are mirrored where the tail is the upper one.
                let [mut a, mut b, mut x, mut y, mut base] = [[NAN; W]; 5];
                for i in 0..W {
                    let ([p, q], [u, v]) = ([shapes[0][i], shapes[1][i]], [points[0][i], points[1][i]]);
                    let shortfall = p * v - q * u;
                    let upper = shortfall < u - v;
                    (a[i], b[i]) = (select(upper, q, p), select(upper, p, q));
                    (x[i], y[i]) = (select(upper, v, u), select(upper, u, v));
                    let shares = [R::constant(x[i]), R::constant(y[i])];
                    let depth = share_deviance([R::shape(a[i], 0), R::shape(b[i], 1)], shares);
                    (-depth).write(exponent, i);
                    is_upper[i] = indicator(upper);
                    // The fraction is slow near the mean of large shapes, and would miss the exact half of equal ones.
                    let is_unsuited = ((min(p, q) > 2000.0) & (depth < 1.0)) | ((p == q) & (u == v));
                    let is_suited = is_normal(u) & is_normal(v) & (peak[i] > 0.0) & !is_unsuited;
                    base[i] = nan_unless(is_suited, select(upper, -shortfall, shortfall) + 1.0);
                }
                let sloped = std::convert::identity(
                    #[inline(always)]
                    |i: usize| {
                        let (a, b) = (R::shape(a[i], 0), R::shape(b[i], 1));
                        [a, b, a.chain2(b, base[i], [y[i], -x[i]])]
                    },
                );
                // The fraction of DiDonato and Morris (1992), with denominator n multiplied by a + 2n + 1.
                let fractions = continued_fraction::<R, W>(
                    #[inline(always)]
                    |i| sloped(i)[0] * sloped(i)[2],
                    #[inline(always)]
                    |i, n| {
                        let ([a, b, base], x) = (sloped(i), R::constant(x[i]));
                        let (growth, before) = ((a + (n * 2.0 + 1.0)) * n, a + (n - 1.0));
                        let shared = (b - n) * x * (growth / (a + (n * 2.0 - 1.0)));
                        let rest = (a + n).times_plus(R::constant(y[i] + 1.0).times_plus(n, base), growth);
                        [before * ((before + b) * x) * shared, shared + rest]
                    },
                );
                for i in 0..W {
                    let ([first, second, _], both) = (sloped(i), peak_slope::<R>(a[i] + b[i]));
                    let slopes = [(peak_slope::<R>(a[i]) - both) * peak[i], (peak_slope::<R>(b[i]) - both) * peak[i]];
                    (first.chain2(second, peak[i], slopes) * (first + 1.0) * R::read(&fractions, i)).write(factor, i);
                }
            },
        );
        outer
    }
}

/// The slope of [`gamma_peak`](crate::math::gamma_peak), if `R` has slopes.
#[inline(always)]
fn peak_slope<R: Rowed>(shape: Lane<f64>) -> Lane<f64> {
    if const { R::DUAL } { ln_minus_digamma(shape) } else { NAN }
}
