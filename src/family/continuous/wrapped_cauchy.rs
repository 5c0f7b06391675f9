//! The wrapped Cauchy distribution.

use crate::family::parts::integrals::moments_over;
use crate::family::{Family, Moments, Summary};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Tails, abs, atan, is_finite, ln, max, one_minus, select, sin_cos_pi, square,
};
use crate::numeric::Around;
use std::f64::consts::{PI, TAU};

crate::family! {
    /// The wrapped Cauchy distribution of an angle, with density (1 − ρ²) / (2π (1 + ρ² − 2ρ cos(x − loc))), where ρ is
    /// the concentration. `log_prob` is periodic, and all else is of the angle taken between loc − π and loc + π.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = WrappedCauchy::new(1.0, 0.5)?.cdf(2.0)?.item()?;
    /// assert!((below - 0.82561123).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct WrappedCauchy;

    /// From the mean direction in radians and the concentration, which is 0 for a uniform angle.
    fn new(loc: Finite, concentration: Probability) -> WrappedCauchyAt
    where
        concentration: "below 1" if concentration < 1.0;
        loc: "at most 1e6 in size" if abs(loc) <= 1e6;
    {
        WrappedCauchyAt { loc, concentration }
    }
}

#[derive(Clone, Copy)]
struct WrappedCauchyAt<R> {
    loc: R,
    concentration: R,
}

impl<R: Real> WrappedCauchyAt<R> {
    /// The scale of the tangent of half the angle, which is a Cauchy variable.
    #[inline(always)]
    fn width(self) -> R {
        one_minus(self.concentration) / (self.concentration + 1.0)
    }

    #[inline(always)]
    fn half_angle(self, x: R) -> (R, R) {
        sin_cos_pi((x - self.loc) / TAU)
    }
}

impl<R: Real> Family<R> for WrappedCauchyAt<R> {
    const NORMALIZER_USES: &[&str] = &["concentration"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        // The nearest `f32` to π is above it.
        let reach = if R::SINGLE { f64::from((PI as f32).next_down()) } else { PI };
        (self.loc - reach, self.loc + reach)
    }

    #[inline(always)]
    fn contains(self, x: R) -> bool {
        is_finite(x)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln(one_minus(self.concentration) * (self.concentration + 1.0) / TAU)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -ln(square(one_minus(self.concentration)) + self.concentration * 4.0 * square(self.half_angle(x).0))
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let ((sin, cos), upper) = (self.half_angle(x), x > self.loc);
        let (across, along) = (self.width() * max(cos, R::of(0.0)), select(upper, sin, -sin));
        let angle = atan(select(across < along, across, along) / select(across < along, along, across)) / PI;
        let tail = select(across < along, angle, -angle + 0.5);
        Tails::from_smaller(upper, tail, ln(tail))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        let (sin, cos) = sin_cos_pi(level.smaller());
        self.loc + level.signed(atan(self.width() * cos / sin) * 2.0)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        self.log_normalizer() + 4.0 * LN_SQRT_2PI
    }

    fn mean(self) -> R {
        self.loc
    }
}

impl Summary for WrappedCauchyAt<f64> {
    fn moments(self) -> Moments {
        let centred = Self { loc: 0.0, ..self };
        let moments =
            moments_over(&|x| centred.careful_log_prob(x), &|x| x, Around::new(0.0, self.width()).within(-PI, PI));
        Moments { mean: self.loc, skewness: 0.0, ..moments }
    }

    fn mode(self) -> f64 {
        self.loc
    }
}
