//! A standard normal variable in an interval, however narrow or far out that is.

use crate::math::special::ln_normal_mass;
use crate::math::{Level, Side, exp, ln, ln_1p, normal_quantile, normal_tails};
use crate::numeric::gauss_legendre;

/// It is mirrored if need be, so that its middle is not negative.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    start: f64,
    width: f64,
    sign: f64,
}

impl Interval {
    /// `width` is given apart, because the difference of two shifted ends may have lost its digits.
    #[inline]
    pub fn new([low, high]: [f64; 2], width: f64) -> Self {
        if low + high < 0.0 { Self { start: -high, width, sign: -1.0 } } else { Self { start: low, width, sign: 1.0 } }
    }

    #[inline]
    pub fn log_mass(self) -> f64 {
        if self.start < -40.0 { 0.0 } else { ln_normal_mass(self.start, self.width, ln(self.width)) }
    }

    /// The mean and the variance, by a quadrature about the peak. Their closed forms cancel in a tail.
    #[inline]
    pub fn moments(self) -> [f64; 2] {
        if self.start < -40.0 {
            return [0.0, 1.0];
        }
        let peak = self.start.max(0.0);
        // Further from the peak than this, the density has fallen by more than e^−38.
        let reach = 76.0 / (libm::hypot(peak, 76f64.sqrt()) + peak);
        let ends = [(self.start - peak).max(-reach), (self.start - peak + self.width).min(reach)];
        let unit = ends[1];
        let [mass, first, second] = [0, 1, 2].map(|power| {
            let term = |t: f64| [1.0, t, t * t][power] * exp(-t * unit * (peak + 0.5 * t * unit));
            gauss_legendre(term, ends[0] / unit, 0.0) + gauss_legendre(term, 0.0, 1.0)
        });
        let offset = first / mass;
        [self.sign * (peak + offset * unit), ((second / mass - offset * offset) * unit * unit).clamp(0.0, 1.0)]
    }

    /// The point with a share `level` of the mass below it.
    #[inline]
    pub fn quantile(self, level: f64, log_mass: f64) -> f64 {
        let (beyond, level) = (normal_tails(self.start).log_sf, if self.sign < 0.0 { 1.0 - level } else { level });
        let log_sf = beyond + ln_1p(-level * exp(log_mass - beyond).min(1.0));
        self.sign * normal_quantile(Level::new(log_sf, Side::LOG_SF)).max(self.start).min(self.start + self.width)
    }
}
