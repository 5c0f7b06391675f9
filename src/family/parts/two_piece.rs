//! Families that put one distribution of a distance on each side of a point, with scales in the ratio of a square.

use crate::family::{Family, Moments, Placement, Source, rescue};
use crate::math::{Level, Real, Tails, exp, is_normal, ln, ln_1p, min, recip, select, square, weighted};

/// The distribution of the distance. A distance comes with its logarithm, which holds where it overflows or underflows.
pub(crate) trait Half<R: Real>: Copy {
    const ITERATIVE: bool = true;

    /// The log-density at 0.
    fn ln_peak(self) -> R;
    /// How far the log-density has fallen from there.
    fn fall(self, z: R, ln_z: R) -> R;
    fn tails(self, z: R, ln_z: R) -> Tails<R>;
    /// The distance whose upper tail has this logarithm.
    fn quantile(self, log_sf: R) -> (R, R);
    fn draw(self, source: &mut impl Source<R>) -> (R, R);
    fn entropy(self) -> R;
    /// The mean of a power of the distance, or ∞.
    fn moment(self, order: f64) -> R;

    /// The tails if the density is level from 0 to `z`. A formula in a power of z would lose its slope at 0.
    fn level_tails(self, z: R, ln_z: R) -> Tails<R> {
        Tails::from_smaller(false, z * exp(self.ln_peak()), ln_z + self.ln_peak())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct TwoPiece<R, H> {
    pub placement: Placement<R>,
    /// The scale's factor above the point, and its divisor below.
    pub skew: R,
    pub half: H,
}

impl<R: Real, H: Half<R>> TwoPiece<R, H> {
    /// The factor of the scale on one side, that side's mass, and the other side's.
    #[inline(always)]
    fn side(self, upper: bool) -> (R, R, R) {
        let factor = select(upper, self.skew, recip(self.skew));
        let other = recip(square(factor) + 1.0);
        (factor, square(factor) * other, other)
    }

    /// The side of `x`, and its distance there.
    #[inline(always)]
    fn distance(self, x: R) -> (bool, R, R) {
        let (upper, z) = (x >= self.placement.loc, self.placement.standardize(x));
        let factor = self.side(upper).0;
        let z = select(upper, z, -z) / factor;
        (upper, z, if R::LANE || is_normal(z) { ln(z) } else { self.placement.ln_distance(x) - ln(factor) })
    }

    #[inline(always)]
    fn place(self, upper: bool, (z, ln_z): (R, R)) -> R {
        let factor = self.side(upper).0;
        rescue(self.placement.place(select(upper, z, -z) * factor), || {
            self.placement.place_exp(upper, ln_z + ln(factor))
        })
    }

    /// The mean of a power of the standardised value.
    fn moment(self, order: u8) -> R {
        let reach = |upper: bool| (0..order).fold(self.side(upper).1, |product, _| product * self.side(upper).0);
        weighted(
            if order.is_multiple_of(2) { reach(true) + reach(false) } else { reach(true) - reach(false) },
            self.half.moment(order.into()),
        )
    }
}

impl<H: Half<f64>> TwoPiece<f64, H> {
    /// The moments, of which those from order `limit` on diverge.
    pub fn moments_below(self, limit: f64) -> Moments {
        Moments::from_raw([1, 2, 3, 4].map(|order| self.moment(order)))
            .affine(self.placement.loc, self.placement.scale)
            .two_sided_below(limit)
    }
}

impl<R: Real, H: Half<R>> Family<R> for TwoPiece<R, H> {
    const ITERATIVE: bool = H::ITERATIVE;
    const NORMALIZER_USES: &[&str] = &["scale", "asymmetry", "skewness", "df", "power"];

    #[inline(always)]
    fn log_normalizer(self) -> R {
        self.half.ln_peak() - ln(self.placement.scale) - ln(self.skew + recip(self.skew))
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let (_, z, ln_z) = self.distance(x);
        -self.half.fall(z, ln_z)
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let (upper, z, ln_z) = self.distance(x);
        let ((_, own, other), half) = (self.side(upper), self.half.tails(z, ln_z));
        let (outer, inner) = (own * half.sf, other + own * half.cdf);
        let is_outer = outer < inner;
        let log = ln(select(is_outer, own, inner)) + select(is_outer, half.log_sf, R::of(0.0));
        Tails::from_smaller(upper == is_outer, select(is_outer, outer, inner), log)
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        let (_, above, below) = self.side(true);
        let upper = if level.is_upper() { level.sf() < above } else { level.cdf() > below };
        let (own, other) = (select(upper, above, below), select(upper, below, above));
        // The level is the smaller tail, which lies either beyond the point on this side, or across the join.
        let is_outer = upper == level.is_upper();
        let log_sf = if is_outer { level.ln_smaller() - ln(own) } else { ln_1p((other - level.smaller()) / own) };
        self.place(upper, self.half.quantile(min(log_sf, R::of(0.0))))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let upper = source.uniform() < self.side(true).1;
        self.place(upper, self.half.draw(source))
    }

    #[inline(always)]
    fn entropy(self) -> R {
        self.half.entropy() + ln(self.placement.scale) + ln(self.skew + recip(self.skew))
    }

    fn mean(self) -> R {
        self.placement.place(self.moment(1))
    }
}
