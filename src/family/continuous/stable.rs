//! The stable distribution.

use crate::family::parts::gamma_steps::ln_gamma_ratio;
use crate::family::parts::integrals::{costly_entropy_over, entropy_over, is_within};
use crate::family::parts::stable::StandardStable;
use crate::family::{Family, Moments, Placement, Source, Summary};
use crate::math::{
    Level, Real, Tails, abs, asinh, exp, is_finite, ln, ln_cosh, ln_gamma, max, min, normal_quantile, one_minus,
    select, sin_cos_pi, sinh,
};
use crate::numeric::{Around, summit};
use std::f64::consts::{LN_2, PI, SQRT_2, TAU};

crate::family! {
    /// The stable distribution, in Nolan's S₀ form, which is continuous in all its parameters.
    ///
    /// It matches `scipy.stats.levy_stable(stability, skewness, loc, scale)` with `parameterization = "S0"`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Stable::new(1.5, 0.5, 1.0, 2.0)?.cdf(2.0)?.item()?;
    /// assert!((below - 0.59838908).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Stable;

    /// From the tail index α, the skewness β, a location and a scale.
    fn new(stability: Positive, skewness: Finite, loc: Finite, scale: Positive) -> StableAt
    where
        stability: "from 0.1 to 2" if is_within(stability, 0.1, 2.0);
        skewness: "from -1 to 1" if abs(skewness) <= 1.0;
    {
        StableAt { standard: StandardStable { alpha: stability, beta: skewness }, placement: Placement { loc, scale } }
    }
}

#[derive(Clone, Copy)]
struct StableAt<R> {
    standard: StandardStable<R>,
    placement: Placement<R>,
}

impl<R: Real> StableAt<R> {
    /// The standardised value, and the logarithm of its size.
    fn standardize(self, x: R) -> (R, R) {
        (self.placement.standardize(x), self.placement.ln_distance(x))
    }

    /// The origin and the unit of z = origin + unit · sinh t, and where the density of t lies. A small α has a spike.
    fn chart(self) -> (f64, f64, Around) {
        let alpha = self.standard.alpha.get();
        let (origin, unit) = if alpha < 0.8 {
            (self.standard.origin().get(), exp(-ln_gamma_ratio(1.0 / alpha, 1.0 / alpha)))
        } else {
            (0.0, 1.0)
        };
        (origin, unit, Around::new(asinh(-origin / unit), 1.0))
    }

    /// The log-density of z at a t of that chart.
    fn on_chart(self, t: f64) -> R {
        let (origin, unit, _) = self.chart();
        self.standard.log_density(R::of(origin + unit * sinh(t)), R::of(ln(unit) + t.abs() - LN_2))
    }
}

/// About the standard value that a variable with β = 1 is below with probability exp(−`depth`), by a saddle point.
fn light_quantile(alpha: f64, depth: f64) -> f64 {
    let alpha = if (alpha - 1.0).abs() < 1e-4 { 1.0001 } else { alpha };
    let ((sin, cos), gap) = (sin_cos_pi(alpha * 0.5), alpha - 1.0);
    let distance = alpha * exp((gap * ln((depth - 0.5 * ln(TAU * alpha * depth)) / gap.abs()) - ln(cos.abs())) / alpha);
    -sin / cos - distance.copysign(gap)
}

impl<R: Real> Family<R> for StableAt<R> {
    const ITERATIVE: bool = true;

    #[inline(always)]
    fn support(self) -> (R, R) {
        let (StandardStable { alpha, beta }, edge) = (self.standard, self.placement.place(self.standard.origin()));
        let end =
            |sign: f64| select((alpha < 1.0) & (beta == sign) & is_finite(edge), edge, R::of(-sign * f64::INFINITY));
        (end(1.0), end(-1.0))
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        if const { R::LANE } { R::of(f64::NAN) } else { self.careful_log_prob(x) }
    }

    fn careful_log_prob(self, x: R) -> R {
        let (z, ln_z) = self.standardize(x);
        self.standard.log_density(z, ln_z) - ln(self.placement.scale)
    }

    fn tails(self, x: R) -> Tails<R> {
        let (z, ln_z) = self.standardize(x);
        Tails::from_logit(self.standard.logit(z, ln_z))
    }

    fn quantile(self, level: Level<R>) -> R {
        let StandardStable { alpha, beta } = self.standard;
        if level.signed(beta) == -1.0 && level.smaller() < 0.05 {
            let z = light_quantile(alpha.get(), -level.ln_smaller().get());
            return self.search_quantile(level, self.placement.place(beta * z).get());
        }
        // The greater of the normal limit and the power tail.
        let weight = (level.signed(beta) + 1.0) * sin_cos_pi(alpha * 0.5).0 * exp(ln_gamma(alpha)) / PI;
        let far = exp((ln(weight) - level.ln_smaller()) / alpha) * one_minus(level.smaller() * 2.0);
        let z = max(abs(normal_quantile(level)) * min(alpha, R::of(SQRT_2)), far);
        self.search_quantile(level, self.placement.place(level.signed(z)).get())
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.placement.place(self.standard.draw(source.level(), source.exponential()))
    }

    fn entropy(self) -> R {
        let (_, unit, around) = self.chart();
        let at = |t: f64| (self.on_chart(t) + (ln_cosh(t) + ln(unit)), R::of(ln_cosh(t) + ln(unit)));
        let rule = if self.standard.is_interpolated() { costly_entropy_over } else { entropy_over };
        rule(&at, around) + ln(self.placement.scale)
    }

    fn mean(self) -> R {
        self.placement.place(self.standard.origin())
    }
}

impl Summary for StableAt<f64> {
    fn moments(self) -> Moments {
        let (StandardStable { alpha, beta }, moments) =
            (self.standard, self.placement.moments(self.standard.origin(), 2.0, 0.0, 0.0));
        match alpha {
            2.0 => moments,
            ..=1.0 if beta.abs() == 1.0 => Moments { mean: beta * f64::INFINITY, ..moments.finite_below(alpha) },
            _ => moments.two_sided_below(alpha),
        }
    }

    fn mode(self) -> f64 {
        let (origin, unit, around) = self.chart();
        self.placement.place(origin + unit * sinh(summit(&|t| self.on_chart(t), around)))
    }
}
