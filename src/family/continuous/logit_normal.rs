//! The logit-normal distribution.

use super::johnson_sb::{Bounded, JohnsonSBAt};
use crate::family::Placement;
use crate::family::parts::scored::Scored;
use crate::family::parts::span::Span;
use crate::math::abs;

crate::family! {
    /// The logit-normal distribution: that of the logistic function of a normal variable.
    ///
    /// It matches `scipy.stats.johnsonsb(-loc / scale, 1 / scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = LogitNormal::new(0.5, 1.5)?.cdf(0.3)?.item()?;
    /// assert!((below - 0.18453985).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct LogitNormal;

    /// From the mean and the standard deviation of the logit.
    fn new(loc: Finite, scale: Moderate) -> JohnsonSBAt
    where
        loc: "at most 1e9 in size" if abs(loc) <= 1e9;
    {
        Scored(Bounded { logit: Placement { loc, scale }, span: Span { low: R::of(0.0), high: R::of(1.0) } })
    }
}
