//! The weights rate^k / k!^decay.

use crate::math::{Real, exp, floor, ln, ln_add_exp, poisson_log_prob, select, sqrt};
use crate::numeric::log_series;

#[derive(Clone, Copy)]
pub(crate) struct DampedWeights<R> {
    pub rate: R,
    pub decay: R,
    /// rate^(1 / decay), near which the weights peak, or 1 if that is greater.
    centre: R,
    /// What is left of ln rate once the centre has taken its part.
    slope: R,
}

impl<R: Real> DampedWeights<R> {
    #[inline(always)]
    pub fn new(rate: R, decay: R) -> Self {
        let (log, zero) = (ln(rate), R::of(0.0));
        Self { rate, decay, centre: exp(select(rate > 1.0, log, zero) / decay), slope: select(rate > 1.0, zero, log) }
    }

    /// The logarithm of a weight, less a constant that keeps it small near the peak.
    #[inline(always)]
    pub fn log(self, k: R) -> R {
        self.decay * poisson_log_prob(k, self.centre) + k * self.slope
    }

    pub fn mode(self) -> f64 {
        if self.rate > 1.0 { floor(self.centre.get()) } else { 0.0 }
    }

    /// About how far from the peak the weights matter.
    pub fn spread(self) -> f64 {
        sqrt((self.centre / self.decay).get())
    }

    /// The logarithm of the sum of `exp(log(k))`.
    pub fn log_total(self) -> R {
        let (log, mode) = (|k: f64| self.log(R::of(k)), self.mode());
        ln_add_exp(log_series(&log, mode, 0.0), log_series(&log, mode + 1.0, f64::INFINITY))
    }
}
