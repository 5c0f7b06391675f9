//! A variable divided by an estimate of its scale, S = √(χ² / df). Each probability is an integral over ln S.

use crate::family::parts::gamma_steps::ln_gamma_ratio;
use crate::family::parts::powered_gamma::PoweredGamma;
use crate::family::{Moments, Source, Summary, rescue};
use crate::math::special::gamma_quantile;
use crate::math::{Level, Real, exp, exp_excess, gamma_peak, ln, ln_ratio, normal_quantile, sqrt, square};
use crate::numeric::Around;
use std::f64::consts::LN_2;

/// The distribution of S, by half its degrees of freedom.
#[derive(Clone, Copy)]
pub(crate) struct Divisor<R>(pub R);

impl<R: Real> Divisor<R> {
    /// The log-density of ln S, in two parts.
    pub fn log_kernel(self, ln_s: R) -> R {
        -self.0 * exp_excess(ln_s * 2.0)
    }

    pub fn log_normalizer(self) -> R {
        gamma_peak(self.0) + LN_2
    }

    /// Where ln S lies, given that a normal variable with mean `centre` and variance 1 equals `x` S.
    pub fn around(self, x: f64, centre: f64) -> Around {
        let df = 2.0 * self.0.get();
        let length = libm::hypot(x, sqrt(df));
        let lean = x / length * centre / 2.0;
        let root = sqrt(lean * lean + df + 1.0);
        let size = if lean > 0.0 { root + lean } else { (df + 1.0) / (root - lean) };
        Around::new(ln_ratio(size, length), 1.0 / sqrt(df + 1.0 + size * size))
    }

    /// A guess at a quantile of a numerator with this mean and standard deviation, divided by S.
    pub fn guess(self, [mean, stddev]: [f64; 2], level: Level<f64>) -> f64 {
        let (a, z) = (self.0.get(), normal_quantile(level));
        // Each of the two is given a part of the way into the tail.
        let top = mean + stddev * z / sqrt(1.0 + (z * z + square(mean / stddev)) / (4.0 * a));
        let ln_s = (gamma_quantile(a, if top > 0.0 { level.swapped() } else { level }).1 - ln(a)) / 2.0;
        // A search that starts from the last float learns at once that the quantile overflows.
        (top * exp(-ln_s * sqrt(top * top / (top * top + 4.0 * a * stddev * stddev)))).clamp(f64::MIN, f64::MAX)
    }

    /// A draw of 1 / S.
    #[inline(always)]
    pub fn draw_reciprocal(self, source: &mut impl Source<R>) -> R {
        let gamma = source.gamma_draw(self.0);
        rescue(sqrt(self.0 / gamma.value_or_nan()), || exp((ln(self.0) - gamma.ln()) * 0.5))
    }

    /// The moments of 1 / S.
    pub fn reciprocal_moments(self) -> Moments {
        PoweredGamma::<f64, false> { shape: self.0.get(), rate: self.0.get(), scale: 1.0, power: -2.0 }.moments()
    }

    /// The mean of 1 / S.
    pub fn reciprocal_mean(self) -> R {
        exp(ln_gamma_ratio(self.0, R::of(-0.5))) * sqrt(self.0)
    }
}
