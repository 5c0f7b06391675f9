//! Johnson's bounded distribution.

use crate::family::parts::scored::{NormalScore, Scored};
use crate::family::parts::span::Span;
use crate::family::{Placement, Summary};
use crate::math::{Real, abs, is_finite, ln, ln_cosh, ln_ratio, recip, sigmoid};
use std::f64::consts::LN_2;

crate::family! {
    /// Johnson's bounded distribution, for which skewness + tailweight · logit((x − loc) / scale) is standard normal.
    ///
    /// It matches `scipy.stats.johnsonsb(skewness, tailweight, loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = JohnsonSB::new(0.5, 1.5, 1.0, 2.0)?.cdf(2.0)?.item()?;
    /// assert!((below - 0.69146246).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct JohnsonSB;

    /// From Johnson's γ and δ, the least value and the width of the support.
    fn new(skewness: Finite, tailweight: Moderate, loc: Finite, scale: Positive) -> JohnsonSBAt
    where
        skewness: "at most 1e9 in size" if abs(skewness) <= 1e9;
        scale: "such that loc + scale is finite and above loc" if is_finite(loc + scale) && loc + scale > loc;
    {
        let logit = Placement { loc: -skewness / tailweight, scale: recip(tailweight) };
        Scored(Bounded { logit, span: Span { low: loc, high: loc + scale } })
    }
}

pub(super) type JohnsonSBAt<R> = Scored<Bounded<R>>;

/// A point of a span whose logit is normal.
#[derive(Clone, Copy)]
pub(super) struct Bounded<R> {
    pub logit: Placement<R>,
    pub span: Span<R>,
}

impl<R: Real> NormalScore<R> for Bounded<R> {
    const FACTOR_USES: &[&str] = &["tailweight", "loc", "scale"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (self.span.low, self.span.high)
    }

    #[inline(always)]
    fn ln_factor(self) -> R {
        -ln(self.logit.scale) - self.span.ln_width() + 2.0 * LN_2
    }

    #[inline(always)]
    fn score(self, x: R) -> (R, R) {
        let logit = ln_ratio(x - self.span.low, self.span.high - x);
        ((logit - self.logit.loc) / self.logit.scale, ln_cosh(logit * 0.5) * 2.0)
    }

    #[inline(always)]
    fn value(self, z: R) -> R {
        let logit = self.logit.place(z);
        self.span.inward(logit > 0.0, sigmoid(-abs(logit)), || -abs(logit))
    }

    fn ln_slope(self, z: R) -> R {
        ln_cosh(self.logit.place(z) * 0.5) * 2.0
    }
}

impl Summary for JohnsonSBAt<f64> {}
