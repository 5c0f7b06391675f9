//! The generalised inverse Gaussian distribution.

use crate::family::parts::integrals::{entropy_over, from_smaller_side, moments_over};
use crate::family::parts::power::moments_from_cumulant;
use crate::family::parts::range::scaled_exp;
use crate::family::{Family, Moments, Source, Summary};
use crate::math::special::in_scalar_code;
use crate::math::{
    Level, Real, Tails, abs, asinh, exp, exp_excess, exp_m1, is_finite, ln, ln_1p, ln_ratio, normal_quantile, sqrt,
    square,
};
use crate::numeric::{Around, log_integral};
use crate::random::variates::BetweenWalls;

crate::family! {
    /// The generalised inverse Gaussian distribution, with density in proportion to z^(power − 1) exp(−concentration ·
    /// (z + 1 / z) / 2) for z = x / scale > 0.
    ///
    /// It matches `scipy.stats.geninvgauss(power, concentration, scale=scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = GeneralizedInverseGaussian::new(0.5, 2.0, 1.5)?.cdf(2.0)?.item()?;
    /// assert!((below - 0.54197666).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct GeneralizedInverseGaussian;

    /// From the power, the concentration and the scale.
    fn new(power: Finite, concentration: Moderate, scale: Positive) -> GeneralizedInverseGaussianAt
    where
        power: "at most 1e9 in size" if abs(power) <= 1e9;
        concentration: "at most 1e9" if concentration <= 1e9;
    {
        GeneralizedInverseGaussianAt { power, concentration, scale }
    }
}

#[derive(Clone, Copy)]
struct GeneralizedInverseGaussianAt<R> {
    power: R,
    concentration: R,
    scale: R,
}

/// The distribution of t, the distance of ln x from its mode. Its log-density falls by eᵗ − 1 − t times the first wall, and by
/// the mirror image of that times the second.
#[derive(Clone, Copy)]
struct Walls<R>([R; 2]);

impl<R: Real> Walls<R> {
    #[inline(always)]
    fn log(self, t: R) -> R {
        -self.0[0] * exp_excess(t) - self.0[1] * exp_excess(-t)
    }

    fn around(self) -> Around {
        Around::new(0.0, 1.0 / sqrt(1.0 + (self.0[0] + self.0[1]).get()))
    }
}

fn ln_area<R: Real>(walls: [R; 2]) -> R {
    log_integral(&|t| Walls(walls).log(R::of(t)), Walls(walls).around())
}

impl<R: Real> GeneralizedInverseGaussianAt<R> {
    /// The mode of ln(x / scale).
    #[inline(always)]
    fn centre(self) -> R {
        asinh(self.power / self.concentration)
    }

    #[inline(always)]
    fn walls(self) -> Walls<R> {
        let (growth, half) = (exp(self.centre()), self.concentration * 0.5);
        Walls([half * growth, half / growth])
    }

    /// ln E (X / scale)^order, less `order` times the centre.
    fn cumulant(self, order: f64) -> R {
        let (walls, tilted) = (self.walls(), Self { power: self.power + order, ..self });
        let around = Around { anchor: (tilted.centre() - self.centre()).get(), ..tilted.walls().around() };
        log_integral(&|t| walls.log(R::of(t)) + order * t, around) + self.log_normalizer()
    }
}

impl<R: Real> Family<R> for GeneralizedInverseGaussianAt<R> {
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["power", "concentration"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn contains(self, x: R) -> bool {
        (x > 0.0) & is_finite(x)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -in_scalar_code(self.walls().0, ln_area, ln_area)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        self.walls().log(ln_ratio(x, self.scale) - self.centre()) - ln(x)
    }

    fn tails(self, x: R) -> Tails<R> {
        let (walls, t) = (self.walls(), ln_ratio(x, self.scale) - self.centre());
        let slope = (walls.0[0] * exp_m1(t) - walls.0[1] * exp_m1(-t)).get().abs().min(1e300);
        let around = Around::new(0.0, 1.0 / (1.0 / walls.around().width + slope / 3.0)).within(0.0, f64::INFINITY);
        let normalizer = self.log_normalizer();
        from_smaller_side(t > 0.0, &|upper| {
            log_integral(&|step| walls.log(t + if upper { step } else { -step }), around) + normalizer
        })
    }

    fn quantile(self, level: Level<R>) -> R {
        // Each wall alone would have the log-density fall by z² / 2 about here.
        let depth = square(normal_quantile(level).get()) / 2.0;
        let [ahead, behind] = self.walls().0.map(|wall| depth / wall.get());
        let (ahead, behind) = if level.is_upper() { (ahead, behind) } else { (behind, ahead) };
        let t = ln_1p(sqrt(2.0 * ahead) + ahead)
            .min(sqrt(2.0 * behind) + behind)
            .min(sqrt(2.0 / (1.0 / ahead + 1.0 / behind)) + depth);
        self.search_quantile(level, scaled_exp(self.scale, self.centre() + level.signed(R::of(t))).get())
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let Walls([a, b]) = self.walls();
        scaled_exp(self.scale, self.centre() + source.variate::<BetweenWalls>([a, b, b]))
    }

    fn entropy(self) -> R {
        let (walls, normalizer) = (self.walls(), self.log_normalizer());
        entropy_over(&|t| (walls.log(R::of(t)) + normalizer, R::of(t)), walls.around()) + self.centre() + ln(self.scale)
    }

    fn mean(self) -> R {
        scaled_exp(self.scale, self.centre() + self.cumulant(1.0))
    }
}

impl Summary for GeneralizedInverseGaussianAt<f64> {
    fn moments(self) -> Moments {
        let (walls, normalizer, unit) = (self.walls(), self.log_normalizer(), scaled_exp(self.scale, self.centre()));
        if self.cumulant(2.0) - 2.0 * self.cumulant(1.0) < 0.011 && self.cumulant(4.0) < 1.0 {
            moments_over(&|t| walls.log(t) + normalizer, &exp_m1, walls.around()).affine(unit, unit)
        } else {
            moments_from_cumulant(1.0, &|order| self.cumulant(order)).affine(0.0, unit)
        }
    }

    fn mode(self) -> f64 {
        scaled_exp(self.scale, asinh((self.power - 1.0) / self.concentration))
    }
}
