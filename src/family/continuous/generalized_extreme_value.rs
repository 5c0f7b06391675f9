//! The generalised extreme value distribution.

use crate::family::parts::extreme::{Warp, moment_limit};
use crate::family::parts::power::moments_over_exponent;
use crate::family::{Family, Moments, Placement, Source, Summary};
use crate::math::special::ln_gamma_1p;
use crate::math::{EULER_GAMMA, Level, Real, Tails, abs, exp, exp_m1, ln, ln_1p, weighted};

crate::family! {
    /// The generalised extreme value distribution, with density t^(1+ξ) e^−t / scale, where t = (1 + ξz)^(−1/ξ) and
    /// z = (x − loc) / scale.
    ///
    /// A positive concentration ξ gives a heavy tail, and a negative one an upper bound. It matches
    /// `scipy.stats.genextreme(-concentration, loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = GeneralizedExtremeValue::new(0.0, 1.0, 0.0)?;
    /// assert_eq!(d.log_cdf(0.0)?, Gumbel::new(0.0, 1.0)?.log_cdf(0.0)?);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct GeneralizedExtremeValue;

    /// From the location, the scale and the shape ξ.
    fn new(loc: Finite, scale: Positive, concentration: Finite) -> GeneralizedExtremeValueAt {
        GeneralizedExtremeValueAt(Warp { placement: Placement { loc, scale }, xi: concentration })
    }
}

#[derive(Clone, Copy)]
struct GeneralizedExtremeValueAt<R>(Warp<R>);

impl<R: Real> Family<R> for GeneralizedExtremeValueAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        self.0.domain()
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(self.0.placement.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let y = self.0.forward(x);
        let t = exp(-y);
        if t > R::HUGE { -t } else { -weighted(self.0.xi + 1.0, y) - t }
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let y = self.0.forward(x);
        Tails::from_hazard(exp(-y), -y).swapped()
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        self.0.inverse(-level.swapped().log_hazard())
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.0.inverse(-ln(source.exponential()))
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.0.forward(x)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        (self.0.xi + 1.0) * EULER_GAMMA + 1.0 - self.log_normalizer()
    }
}

impl Summary for GeneralizedExtremeValueAt<f64> {
    #[inline]
    fn moments(self) -> Moments {
        let Warp { placement: Placement { loc, scale }, xi } = self.0;
        let cumulant = |t: f64| if t < 1.0 { ln_gamma_1p(-t) } else { f64::INFINITY };
        let moments = moments_over_exponent(xi, &cumulant, &|level| -level.swapped().log_hazard());
        let mean = if abs(xi) < 1e-20 { EULER_GAMMA } else { exp_m1(cumulant(xi)) / xi };
        Moments { mean, ..moments }.affine(loc, scale).finite_below(moment_limit(xi))
    }

    #[inline]
    fn mode(self) -> f64 {
        if self.0.xi > -1.0 { self.0.inverse(-ln_1p(self.0.xi)) } else { self.support().1 }
    }
}
