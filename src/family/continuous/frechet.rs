//! The Fréchet distribution.

use crate::family::parts::gamma_steps::ln_gamma_ratio;
use crate::family::parts::power::root_moments;
use crate::family::{Family, Moments, Placement, Source, Summary};
use crate::math::{EULER_GAMMA, Level, Real, Tails, exp, ln, ln_1p, ln_ratio_or_redo, recip};

crate::family! {
    /// The Fréchet distribution, with the lower tail exp(−z^−concentration) for z = (x − loc) / scale ≥ 0.
    ///
    /// It matches `scipy.stats.invweibull(concentration, loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Frechet::new(1.0, 2.0, 3.0)?.cdf(4.0)?.item()?;
    /// assert!((below - 0.74356708).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Frechet;

    /// From the least value, the scale and the tail index.
    fn new(loc: Finite, scale: Positive, concentration: Moderate) -> FrechetAt {
        FrechetAt { placement: Placement { loc, scale }, concentration }
    }
}

#[derive(Clone, Copy)]
struct FrechetAt<R> {
    placement: Placement<R>,
    concentration: R,
}

impl<R: Real> Family<R> for FrechetAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale", "concentration"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (self.placement.loc, R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln_ratio_or_redo(self.concentration, self.placement.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let hazard = exp(self.pivot(x));
        if hazard > R::HUGE {
            -hazard
        } else {
            -(self.concentration + 1.0) * self.placement.ln_standardized(x) - hazard
        }
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        Tails::from_hazard(exp(self.pivot(x)), self.pivot(x)).swapped()
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        self.placement.place_exp(true, -level.swapped().log_hazard() / self.concentration)
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.placement.place_exp(true, -ln(source.exponential()) / self.concentration)
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        -self.concentration * self.placement.ln_standardized(x)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        (recip(self.concentration) + 1.0) * EULER_GAMMA + 1.0 - self.log_normalizer()
    }

    fn mean(self) -> R {
        self.placement.place_exp(true, ln_gamma_ratio(R::of(1.0), -recip(self.concentration)))
    }
}

impl Summary for FrechetAt<f64> {
    fn moments(self) -> Moments {
        root_moments(-self.concentration, &|t| ln_gamma_ratio(1.0, t), &Level::log_hazard)
            .affine(self.placement.loc, self.placement.scale)
            .finite_below(self.concentration)
    }

    fn mode(self) -> f64 {
        self.placement.place_exp(true, -ln_1p(1.0 / self.concentration) / self.concentration)
    }
}
