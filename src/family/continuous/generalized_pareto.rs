//! The generalised Pareto distribution.

use crate::family::parts::extreme::{Warp, excess_moments, moment_limit};
use crate::family::parts::range::{scaled_exp, unless_tiny};
use crate::family::{Family, Moments, Placement, Source, Summary, rescue};
use crate::math::{Level, Real, Tails, ln, one_minus, weighted};

crate::family! {
    /// The generalised Pareto distribution, with density (1 + ξz)^(−1−1/ξ) / scale for z = (x − loc) / scale ≥ 0.
    ///
    /// A positive concentration ξ gives a heavy tail, and a negative one an upper bound. It matches
    /// `scipy.stats.genpareto(concentration, loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(GeneralizedPareto::new(0.0, 1.0, -0.5)?.icdf(1.0)?.item()?, 2.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct GeneralizedPareto;

    /// From the location, the scale and the shape ξ.
    fn new(loc: Finite, scale: Positive, concentration: Finite) -> GeneralizedParetoAt {
        GeneralizedParetoAt(Warp { placement: Placement { loc, scale }, xi: concentration })
    }
}

#[derive(Clone, Copy)]
struct GeneralizedParetoAt<R>(Warp<R>);

impl<R: Real> Family<R> for GeneralizedParetoAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (self.0.placement.loc, self.0.domain().1)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(self.0.placement.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -weighted(self.0.xi + 1.0, self.0.forward(x))
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let y = self.0.forward(x);
        Tails::from_hazard(y, rescue(ln(unless_tiny(y)), || self.0.placement.ln_distance(x)))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        let (hazard, Placement { loc, scale }) = (-level.log_sf(), self.0.placement);
        rescue(self.0.inverse(unless_tiny(hazard)), || {
            if hazard < R::TINY { loc + scaled_exp(scale, level.log_hazard()) } else { self.0.inverse(hazard) }
        })
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.0.inverse(source.exponential())
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.0.forward(x)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        self.0.xi + 1.0 - self.log_normalizer()
    }

    fn mean(self) -> R {
        self.0.placement.loc + self.0.placement.scale / one_minus(self.0.xi)
    }
}

impl Summary for GeneralizedParetoAt<f64> {
    fn moments(self) -> Moments {
        let Warp { placement: Placement { loc, scale }, xi } = self.0;
        excess_moments(xi).affine(loc, scale).finite_below(moment_limit(xi))
    }

    fn mode(self) -> f64 {
        if self.0.xi < -1.0 { self.support().1 } else { self.0.placement.loc }
    }
}
