//! The folded normal distribution.

use super::half_normal::HalfNormalAt;
use crate::family::parts::counts::tails_from_log;
use crate::family::parts::integrals::{entropy_over, moments_over};
use crate::family::{Family, Moments, Placement, Source, Summary};
use crate::math::special::{first_float, ln_normal_mass};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Tails, abs, erf, exp, ln, ln_1p, ln_add_exp, ln_ratio, max, min, nan_unless,
    normal_quantile, normal_tails, sqrt, tanh,
};
use crate::numeric::Around;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2};

crate::family! {
    /// The folded normal distribution: that of the size of a normal variable.
    ///
    /// It matches `scipy.stats.foldnorm(abs(loc) / scale, scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = FoldedNormal::new(1.0, 2.0)?.cdf(1.5)?.item()?;
    /// assert!((below - 0.49305655).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct FoldedNormal;

    /// From that variable's mean and standard deviation.
    fn new(loc: Finite, scale: Positive) -> FoldedNormalAt {
        FoldedNormalAt { placement: Placement { loc: abs(loc), scale } }
    }
}

#[derive(Clone, Copy)]
struct FoldedNormalAt<R> {
    placement: Placement<R>,
}

/// Beyond this many standard deviations from 0, the fold changes nothing.
const UNFOLDED: f64 = 40.0;

impl<R: Real> FoldedNormalAt<R> {
    /// The distribution of the same shape with a scale of 1, and where its density lies.
    fn standard(self) -> (Self, Around) {
        let loc = min(self.placement.loc / self.placement.scale, R::of(UNFOLDED));
        (
            Self { placement: Placement { loc, scale: R::of(1.0) } },
            Around::new(loc.get(), 1.0).within(0.0, f64::INFINITY),
        )
    }

    fn tails_by_logs(self, x: R) -> Tails<R> {
        let (Placement { loc, scale }, z) = (self.placement, self.placement.standardize(x));
        if z > 0.7 {
            tails_from_log(true, ln_add_exp(normal_tails(z).log_sf, normal_tails(x / scale + loc / scale).log_sf))
        } else {
            tails_from_log(false, ln_normal_mass(-z, x / scale * 2.0, ln_ratio(x, scale) + LN_2))
        }
    }
}

impl<R: Real> Family<R> for FoldedNormalAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(self.placement.scale) - LN_SQRT_2PI
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let (Placement { loc, scale }, z) = (self.placement, self.placement.standardize(x));
        let pull =
            if R::LANE || (loc / scale > 0.0 && x / scale > 0.0) { loc / scale * (x / scale) } else { R::of(0.0) };
        ln_1p(exp(pull * -2.0)) - z * (z * 0.5)
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let (Placement { loc, scale }, z) = (self.placement, self.placement.standardize(x));
        if const { !R::LANE } {
            return self.tails_by_logs(x);
        }
        // Near 0 the complement of this sum would lose its digits.
        let sf = normal_tails(z).sf + normal_tails(x / scale + loc / scale).sf;
        let is_sound = (sf > R::TINY * 1e8) & (sf < if R::SINGLE { 0.9 } else { 0.99 });
        let sf = nan_unless(is_sound, sf);
        Tails::from_smaller(true, sf, ln(sf))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        if const { R::LANE } {
            return R::of(f64::NAN);
        }
        let centred = HalfNormalAt { scale: self.placement.scale }.quantile(level);
        self.search_quantile(level, max(self.placement.place(normal_quantile(level)), centred).get())
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        abs(self.placement.place(source.normal()))
    }

    #[inline(always)]
    fn entropy(self) -> R {
        if const { R::LANE } {
            return R::of(f64::NAN);
        }
        let (standard, around) = self.standard();
        entropy_over(&|z| (standard.careful_log_prob(R::of(z)), R::of(0.0)), around) + ln(self.placement.scale)
    }

    fn mean(self) -> R {
        let (Placement { loc, scale }, z) = (self.placement, self.standard().0.placement.loc);
        scale * (exp(z * z * -0.5) * sqrt(FRAC_2_PI)) + loc * erf(z * FRAC_1_SQRT_2)
    }
}

impl Summary for FoldedNormalAt<f64> {
    fn moments(self) -> Moments {
        let (standard, around) = self.standard();
        Moments {
            mean: self.mean(),
            ..moments_over(&|z| standard.careful_log_prob(z), &|z| z, around).affine(0.0, self.placement.scale)
        }
    }

    fn mode(self) -> f64 {
        let z = self.standard().0.placement.loc;
        if z > 1.0 {
            self.placement.loc * first_float(0.0, 1.0, &|share| share >= tanh(z * z * share) && share > 1e-8)
        } else {
            0.0
        }
    }
}
