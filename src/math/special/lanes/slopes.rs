//! The slopes of the tails, from their own series and fractions on dual numbers.

use super::rows::Rowed;
use super::tails::{GREATEST, Outer};
use super::{Lanes, NAN, Standard, Standardized, Variables, any};
use crate::math::{Dual, Lane, Real, Repr, Side, exp_of_negative, nan_unless, recip, select};
use crate::simd::dispatch;

/// The least point that has slopes here. A family's slopes of a smaller one could underflow unnoticed.
const LEAST_POINT: f64 = 1e-50;

/// Numbers with their slopes in the two shapes, and in the variable's logarithm or logit.
pub(crate) struct Sloped<const W: usize> {
    pub values: Lanes<W>,
    pub slopes: [Lanes<W>; 3],
}

impl<const W: usize> Variables<W> {
    /// One form of the family's tails. Without a `side` it is the logarithm of whichever tail is at hand, which serves as a
    /// pivot, and of which only the slopes are kept.
    #[inline(never)]
    pub fn sloped_tails(&mut self, side: Option<Side>) -> Sloped<W> {
        // An interval with an infinite end asks about that point again and again.
        if !any::<W>(|i| self.points[0][i] >= LEAST_POINT) {
            return Sloped { values: [NAN; W], slopes: [[NAN; W]; 3] };
        }
        self.find_peaks();
        let (mut outer, mut slopes) = (Outer::blank(), [[Lane(0.0); W]; 3]);
        if self.standard == Standard::Gamma {
            self.log_slopes(&self.gamma_tails::<Dual<_, 1>>(), &mut outer, &mut slopes);
        } else {
            self.log_slopes(&self.beta_tails::<Dual<_, 2>>(), &mut outer, &mut slopes);
        }
        let mut sloped = Sloped { values: side.map_or([Lane(0.0); W], |side| self.tails_from(&outer, side)), slopes };
        dispatch(
            &mut sloped,
            #[inline(always)]
            |Sloped { values, slopes }| {
                let Side { upper, log } = side.unwrap_or(Side::LOG_CDF);
                for i in 0..W {
                    let tail = outer.factor[i] * exp_of_negative(outer.exponent[i]);
                    let (weight, rest) = self.blend(upper, outer.is_upper[i], i);
                    let share = select(rest == 0.0, Lane(1.0), weight * tail / weight.times_plus(tail, rest));
                    let rate = select(side.is_none(), Lane(1.0), select(log, share, weight * tail));
                    let is_clear = (self.points[0][i] >= LEAST_POINT) & (self.points[1][i] >= LEAST_POINT);
                    values[i] = nan_unless(is_clear & (tail < GREATEST), values[i]);
                    [slopes[0][i], slopes[1][i], slopes[2][i]] =
                        [slopes[0][i] * rate, slopes[1][i] * rate, slopes[2][i] * rate];
                }
            },
        );
        sloped
    }

    /// Parts an outer tail into its value and the slopes of its logarithm.
    #[inline(always)]
    fn log_slopes<const K: usize>(
        &self,
        sloped: &Outer<W, Dual<Lane<f64>, K>>,
        outer: &mut Outer<W>,
        slopes: &mut [Lanes<W>; 3],
    ) {
        *outer = Outer { is_upper: sloped.is_upper, factor: sloped.factor.0, exponent: sloped.exponent.0 };
        dispatch(
            slopes,
            #[inline(always)]
            |[by_first, by_second, by_log]| {
                for i in 0..W {
                    let (factor, is_upper) = (Dual::read(&sloped.factor, i), sloped.is_upper[i] == 1.0);
                    let inverse = recip(factor.value);
                    let log = factor.chain(NAN, inverse) + Dual::read(&sloped.exponent, i);
                    // A beta variable's upper tail is the lower one of its mirror image.
                    by_first[i] = select(is_upper, log.slopes[K - 1], log.slopes[0]);
                    if K == 2 {
                        by_second[i] = select(is_upper, log.slopes[0], log.slopes[K - 1]);
                    }
                    by_log[i] = select(is_upper, -inverse, inverse) * self.peak[i];
                }
            },
        );
    }
}

impl<const W: usize> Sloped<W> {
    /// Element `i`, with the slopes that it has through `variable`.
    #[inline(always)]
    pub fn through<R: Real<Plain = Lane<f64>>>(&self, i: usize, standard: Standard, variable: Standardized<R>) -> R {
        let (Standardized { shapes: [a, b], point: [x, y], .. }, value) = (variable, self.values[i]);
        let [by_a, by_b, by_log] = [self.slopes[0][i], self.slopes[1][i], self.slopes[2][i]];
        let first = a.chain2(x, value, [by_a, by_log / x.plain()]);
        if standard == Standard::Gamma { first } else { first + b.chain2(y, Lane(0.0), [by_b, -by_log / y.plain()]) }
    }
}
