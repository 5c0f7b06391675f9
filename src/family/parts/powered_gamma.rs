//! Powers of a gamma variable.

use crate::family::parts::gamma_steps::ln_gamma_ratio;
use crate::family::parts::power::root_moments;
use crate::family::parts::range::{scaled_exp, unless_tiny};
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::special::{Standard, Standardized, gamma_log_density, gamma_quantile, gamma_tails, ln_minus_digamma};
use crate::math::{
    Level, Real, Tails, abs, deviance, exp, gamma_peak, ln, ln_gamma, ln_ratio, recip, sqrt, square, weighted,
};

/// X such that `rate (X / scale)^power` is a gamma variable with this shape. `SQUARED` says that the power is 2.
#[derive(Clone, Copy)]
pub(crate) struct PoweredGamma<R, const SQUARED: bool> {
    pub shape: R,
    pub rate: R,
    pub scale: R,
    pub power: R,
}

pub(crate) type RootGamma<R> = PoweredGamma<R, true>;

impl<R: Real> RootGamma<R> {
    #[inline(always)]
    pub fn root(shape: R, rate: R, scale: R) -> Self {
        Self { shape, rate, scale, power: R::of(2.0) }
    }
}

impl<R: Real, const SQUARED: bool> PoweredGamma<R, SQUARED> {
    /// The gamma variable's value, and its logarithm.
    #[inline(always)]
    fn standardize(self, x: R) -> (R, R) {
        let ln_y = self.power * ln_ratio(x, self.scale) + ln(self.rate);
        (if SQUARED { rescue(self.rate * unless_tiny(square(x / self.scale)), || exp(ln_y)) } else { exp(ln_y) }, ln_y)
    }

    #[inline(always)]
    fn value(self, y: R, ln_y: impl FnOnce() -> R) -> R {
        let by_logs = || scaled_exp(self.scale, (ln_y() - ln(self.rate)) / self.power);
        if SQUARED { rescue(self.scale * sqrt(unless_tiny(unless_tiny(y) / self.rate)), by_logs) } else { by_logs() }
    }
}

impl<R: Real, const SQUARED: bool> Family<R> for PoweredGamma<R, SQUARED> {
    const ITERATIVE: bool = true;
    const STANDARD: Option<Standard> = Some(Standard::Gamma);
    const NORMALIZER_USES: &[&str] = &["df", "concentration", "power"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        gamma_peak(self.shape) + ln(abs(self.power))
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -deviance(self.shape, unless_tiny(self.standardize(x).0)) - ln(x)
    }

    fn careful_log_prob(self, x: R) -> R {
        let (Self { shape, rate, scale, power }, (y, ln_y)) = (self, self.standardize(x));
        if y > R::HUGE {
            R::of(f64::NEG_INFINITY)
        } else if x == 0.0 {
            weighted(shape * power - 1.0, ln(x)) + shape * ln(rate) + ln_ratio(power, scale) - ln_gamma(shape)
        } else {
            gamma_log_density(shape, y, ln_y) + ln(abs(power)) - ln(x)
        }
    }

    fn tails(self, x: R) -> Tails<R> {
        let (y, ln_y) = self.standardize(x);
        gamma_tails(self.shape, y, ln_y).swapped_if(self.power < 0.0)
    }

    fn quantile(self, level: Level<R>) -> R {
        let (y, ln_y) = gamma_quantile(self.shape.get(), if self.power < 0.0 { level.swapped() } else { level }.cast());
        self.value(R::of(y), || R::of(ln_y))
    }

    #[inline(always)]
    fn to_standard(self, x: R) -> Standardized<R> {
        Standardized::gamma(self.shape, self.standardize(x).0).decreasing_if(self.power < 0.0)
    }

    #[inline(always)]
    fn at_standard(self, [y, _]: [R; 2], _: bool) -> R {
        self.value(
            y,
            #[inline(always)]
            || ln(y),
        )
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let draw = source.gamma_draw(self.shape);
        if const { !SQUARED } {
            return scaled_exp(self.scale, (draw.ln() - ln(self.rate)) / self.power);
        }
        self.value(
            draw.value_or_nan(),
            #[inline(always)]
            || draw.ln(),
        )
    }

    #[inline(always)]
    fn entropy(self) -> R {
        let gap = ln_minus_digamma(self.shape);
        self.shape * gap - self.log_normalizer() + ln(self.scale) + (ln_ratio(self.shape, self.rate) - gap) / self.power
    }

    fn mean(self) -> R {
        scaled_exp(self.scale, ln_gamma_ratio(self.shape, recip(self.power)) - ln(self.rate) / self.power)
    }
}

impl<const SQUARED: bool> Summary for PoweredGamma<f64, SQUARED> {
    fn moments(self) -> Moments {
        let Self { shape, rate, scale, power } = self;
        let quantile = |level| gamma_quantile(shape, level).1 - ln(rate);
        let moments = root_moments(power, &|t| ln_gamma_ratio(shape, t) - t * ln(rate), &quantile).affine(0.0, scale);
        if power < 0.0 { moments.finite_below(-shape * power) } else { moments }
    }

    fn mode(self) -> f64 {
        let y = self.shape - 1.0 / self.power;
        if y > 0.0 { self.value(y, || ln(y)) } else { 0.0 }
    }
}
