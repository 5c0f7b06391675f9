//! Student's t distribution.

use crate::family::{Family, Moments, Placement, Source, Summary, rescue};
use crate::math::special::{beta_quantile, beta_tails, ln_minus_digamma};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Tails, exp, is_normal, ln, ln_1p, ln_half_step, recip, softplus, sqrt, square,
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

impl<R: Real> StudentTAt<R> {
    /// ln(z² / df), where that quotient may overflow.
    fn ln_odds(self, x: R) -> R {
        self.placement.ln_distance(x) * 2.0 - ln(self.df)
    }
}

impl<R: Real> Family<R> for StudentTAt<R> {
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["df"];

    #[inline(always)]

    fn log_normalizer(self) -> R {
        ln_half_step(self.df * 0.5) - LN_SQRT_2PI
    }

    #[inline(always)]

    fn log_kernel(self, x: R) -> R {
        let stretch = rescue(ln_1p(square(self.placement.standardize(x)) / self.df), || softplus(self.ln_odds(x)));
        (self.df + 1.0) * -0.5 * stretch - ln(self.placement.scale)
    }

    fn tails(self, x: R) -> Tails<R> {
        let z = self.placement.standardize(x);
        let odds = z * z / self.df;
        let share = match is_normal(odds) {
            true => Tails::new(recip(odds + 1.0), odds / (odds + 1.0)),
            false => Tails::from_logit(-self.ln_odds(x)),
        };
        let beyond = beta_tails(self.df * 0.5, R::of(0.5), share);
        Tails::from_smaller(z > 0.0, beyond.cdf * 0.5, beyond.log_cdf - LN_2)
    }

    fn quantile(self, level: Level<R>) -> R {
        let df = self.df.get();
        let share =
            beta_quantile(df * 0.5, 0.5, Level::new(level.ln_twice_smaller().get(), crate::math::Side::LOG_CDF));
        let size = if is_normal(share.cdf) {
            sqrt(df * share.sf) / sqrt(share.cdf)
        } else {
            exp((ln(df) - share.log_cdf) * 0.5)
        };
        self.placement.place(level.signed(R::of(size)))
    }

    #[inline(always)]

    fn draw(self, source: &mut impl Source<R>) -> R {
        let (normal, half_df) = (source.normal(), self.df * 0.5);
        let gamma = source.gamma_draw(half_df);
        self.placement
            .place(normal * rescue(sqrt(half_df / gamma.value_or_nan()), || exp((ln(half_df) - gamma.ln()) * 0.5)))
    }

    fn entropy(self) -> R {
        let half = self.df * 0.5;
        let digamma_step = ln_1p(recip(self.df)) + ln_minus_digamma(half) - ln_minus_digamma(half + 0.5);
        (half + 0.5) * digamma_step - self.log_normalizer() + ln(self.placement.scale)
    }
}

impl Summary for StudentTAt<f64> {
    fn moments(self) -> Moments {
        let df = self.df;
        let moments = self.placement.moments(0.0, df / (df - 2.0), 0.0, 6.0 / (df - 4.0)).finite_below(df);
        // Both tails are heavy, so an odd moment that diverges is undefined, and so is all that is centred on one.
        let defined = |order: f64, value: f64| if df > order { value } else { f64::NAN };
        let (mean, variance, stddev) =
            (defined(1.0, moments.mean), defined(1.0, moments.variance), defined(1.0, moments.stddev));
        Moments { mean, variance, stddev, skewness: defined(3.0, 0.0), ..moments }
    }

    fn mode(self) -> f64 {
        self.placement.loc
    }
}
