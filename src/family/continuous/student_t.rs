//! Student's t distribution.

use super::gamma::half_of;
use crate::family::{Family, Moments, Placement, Source, Summary, rescue};
use crate::math::special::{Standard, Standardized, beta_quantile, beta_tails, ln_minus_digamma};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Side, Tails, exp, half_step_excess, is_finite, is_normal, ln, ln_1p_or_redo, ln_1p_ratio,
    ln_half_step, ln_or_redo, nan_unless, one_minus, recip, select, softplus, sqrt, square,
};
use std::f64::consts::LN_2;

crate::family! {
    /// Student's t distribution, with density proportional to (1 + z²/df)^(−(df+1)/2), where z = (x − loc) / scale.
    ///
    /// It matches `scipy.stats.t(df, loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(StudentT::new(4.0, 1.0, 3.0)?.variance()?.item()?, 18.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct StudentT;

    /// From the degrees of freedom, the centre and the scale.
    fn new(df: Positive, loc: Finite, scale: Positive) -> StudentTAt { StudentTAt { df, placement: Placement { loc, scale } } }
}

#[derive(Clone, Copy)]
struct StudentTAt<R> {
    df: R,
    placement: Placement<R>,
}

/// The distribution with centre 0 and scale 1.
#[inline(always)]
pub(crate) fn standard_t<R: Real>(df: R) -> impl Family<R> {
    StudentTAt { df, placement: Placement { loc: R::of(0.0), scale: R::of(1.0) } }
}

impl<R: Real> StudentTAt<R> {
    /// The logarithm of the density of z at 0.
    fn ln_peak(self) -> R {
        ln_half_step(half_of(self.df)) - LN_SQRT_2PI
    }

    /// ln(z² / df), where that quotient may overflow.
    fn ln_odds(self, x: R) -> R {
        self.placement.ln_distance(x) * 2.0 - ln(self.df)
    }
}

impl<R: Real> Family<R> for StudentTAt<R> {
    const ITERATIVE: bool = true;
    const STANDARD: Option<Standard> = Some(Standard::FoldedBeta);
    const NORMALIZER_USES: &[&str] = &["df", "scale"];

    // A lane's density is not finite at any other value, which has that redone.
    #[inline(always)]
    fn contains(self, x: R) -> bool {
        R::LANE || is_finite(x)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        let scale = self.placement.scale;
        if R::LANE {
            // One logarithm serves both parameters, while the square is a normal number.
            let spread = nan_unless(square(scale) >= R::TINY, square(scale));
            ln_or_redo((half_step_excess(self.df * 0.5) + 1.0) * spread) * -0.5 - LN_SQRT_2PI
        } else {
            self.ln_peak() - ln(scale)
        }
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let odds = square(self.placement.standardize_or_redo(x)) * recip(self.df);
        (self.df + 1.0) * -0.5 * rescue(ln_1p_or_redo(odds), || softplus(self.ln_odds(x)))
    }

    fn tails(self, x: R) -> Tails<R> {
        let z = self.placement.standardize(x);
        let odds = z * z / self.df;
        if odds < 1e-17 && z * z < 1e-17 {
            // The density is flat here, and the square would lose the derivative at 0.
            let cdf = z * exp(self.ln_peak()) + 0.5;
            return Tails::new(cdf, one_minus(cdf));
        }
        let share = match is_normal(odds) {
            true => Tails::new(recip(odds + 1.0), odds / (odds + 1.0)),
            false => Tails::from_logit(-self.ln_odds(x)),
        };
        let beyond = beta_tails(half_of(self.df), R::of(0.5), share);
        Tails::from_smaller(z > 0.0, beyond.cdf * 0.5, beyond.log_cdf - LN_2)
    }

    fn quantile(self, level: Level<R>) -> R {
        let df = self.df.get();
        let both_tails = match level.side.log {
            true => Level::new(level.ln_twice_smaller().get(), Side::LOG_CDF),
            false => Level::new(level.smaller().get() * 2.0, Side::CDF),
        };
        let share = beta_quantile(half_of(df), 0.5, both_tails);
        if is_normal(share.cdf) && is_normal(share.sf) {
            return self.placement.place(level.signed(R::of(sqrt(df) * sqrt(share.sf / share.cdf))));
        }
        let Placement { loc, scale } = self.placement;
        loc + level.signed(exp(ln(scale) + (ln(df) + share.log_sf - share.log_cdf) * 0.5))
    }

    #[inline(always)]
    fn to_standard(self, x: R) -> Standardized<R> {
        let z = self.placement.standardize(x);
        let inverse = recip(z * z + self.df);
        Standardized::beta([self.df * 0.5, R::of(0.5)], [self.df * inverse, z * z * inverse])
            .decreasing_if(z > 0.0)
            .only_if(is_normal(z * z) & is_normal(inverse))
    }

    #[inline(always)]
    fn at_standard(self, [x, y]: [R; 2], is_upper: bool) -> R {
        let size = sqrt(self.df * (y / x));
        self.placement.place(select(is_upper, size, -size))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let (normal, half_df) = (source.normal(), half_of(self.df));
        let gamma = source.gamma_draw(half_df);
        self.placement
            .place(normal * rescue(sqrt(half_df / gamma.value_or_nan()), || exp((ln(half_df) - gamma.ln()) * 0.5)))
    }

    #[inline(always)]
    fn entropy(self) -> R {
        let half = half_of(self.df);
        let digamma_step = ln_1p_ratio(R::of(1.0), self.df) + ln_minus_digamma(half) - ln_minus_digamma(half + 0.5);
        (half + 0.5) * digamma_step - self.log_normalizer()
    }

    fn mean(self) -> R {
        self.placement.loc
    }
}

impl Summary for StudentTAt<f64> {
    fn moments(self) -> Moments {
        let df = self.df;
        self.placement.moments(0.0, df / (df - 2.0), 0.0, 6.0 / (df - 4.0)).two_sided_below(df)
    }

    fn mode(self) -> f64 {
        self.placement.loc
    }
}
