//! The Tweedie distribution.

use crate::family::parts::integrals::{entropy_over, is_within};
use crate::family::parts::noncentral::{mixed_tails, stride};
use crate::family::parts::range::unless_tiny;
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::special::{gamma_log_density, gamma_quantile, gamma_tails};
use crate::math::{Level, Real, Tails, exp, floor, ln, ln_ratio, max, poisson_log_prob, pow, recip, select, sqrt};
use crate::numeric::{Around, log_trapezoid, summit};

crate::family! {
    /// The Tweedie distribution: that of a Poisson sum of gamma variables with this mean and the variance dispersion ·
    /// mean^power. It has an atom at 0, where `log_prob` is the logarithm of that mass. The entropy is the mean of
    /// −`log_prob`, and the mode is the peak of the density.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = Tweedie::new(2.0, 1.5, 1.4)?.cdf(1.0)?.item()?;
    /// assert!((below - 0.38954514).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Tweedie;

    /// From the mean, the dispersion and the power.
    fn new(mean: Positive, dispersion: Positive, power: Positive) -> TweedieAt
    where
        power: "from 1.01 to 1.99" if is_within(power, 1.01, 1.99);
        dispersion: "such that the mean number of terms is from 1e-9 to 1e7"
            if mean_count(mean, dispersion, power) >= 1e-9 && mean_count(mean, dispersion, power) <= 1e7;
    {
        TweedieAt { mean, count: mean_count(mean, dispersion, power), shape: (-power + 2.0) / (power - 1.0) }
    }
}

#[inline(always)]
fn mean_count<R: Real>(mean: R, dispersion: R, power: R) -> R {
    pow(mean, -power + 2.0) / dispersion / (-power + 2.0)
}

#[derive(Clone, Copy)]
struct TweedieAt<R> {
    mean: R,
    /// The mean number of terms.
    count: R,
    /// Each term's concentration.
    shape: R,
}

impl<R: Real> TweedieAt<R> {
    /// The value in units of a term's scale, and its logarithm.
    fn standardize(self, x: R) -> (R, R) {
        let ln_y = ln_ratio(x, self.mean) + ln(self.count * self.shape);
        (rescue(unless_tiny(x / self.mean) * (self.count * self.shape), || exp(ln_y)), ln_y)
    }

    /// The likeliest number of terms at a value, and the share of that which is its variance.
    fn peak(self, ln_y: R) -> [f64; 2] {
        let (count, shape) = (self.count.get(), self.shape.get());
        [floor(exp((ln(count) + shape * (ln_y.get() - ln(shape))) / (1.0 + shape)) + 0.5).max(1.0), 1.0 / (1.0 + shape)]
    }

    /// The log-density of ln y.
    fn log_density(self, y: R, ln_y: R) -> R {
        let [peak, share] = self.peak(ln_y);
        let log_term = |j: f64| poisson_log_prob(R::of(j), self.count) + gamma_log_density(self.shape * j, y, ln_y);
        if y > 1e290 { -y } else { log_trapezoid(&log_term, peak, stride(peak * share), 1.0) }
    }

    /// Where the density of ln y lies.
    fn around(self) -> Around {
        let (count, shape) = (self.count.get().max(1.0), self.shape.get());
        Around::new(ln((count * shape).max(1.0)), sqrt((1.0 + 1.0 / shape) / count).min(1.0) / 2.0)
    }
}

impl<R: Real> Family<R> for TweedieAt<R> {
    const ATOM: bool = true;
    const ITERATIVE: bool = true;

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        if const { R::LANE } { R::of(f64::NAN) } else { self.careful_log_prob(x) }
    }

    fn careful_log_prob(self, x: R) -> R {
        let (y, ln_y) = self.standardize(x);
        if x == 0.0 { -self.count } else { self.log_density(y, ln_y) - ln(x) }
    }

    fn tails(self, x: R) -> Tails<R> {
        let (y, ln_y) = self.standardize(x);
        if x == 0.0 {
            Tails::from_log_sf(-self.count).swapped()
        } else if y > 1e290 {
            Tails::from_log_sf(-y)
        } else {
            let given = |j: f64| if j == 0.0 { Tails::certain(true) } else { gamma_tails(self.shape * j, y, ln_y) };
            mixed_tails(self.count, self.peak(ln_y), x > self.mean, &given)
        }
    }

    fn quantile(self, level: Level<R>) -> R {
        if level.is_reached_by(self.tails(R::of(0.0))) {
            return R::of(0.0);
        }
        let likeness = (self.count / (recip(self.shape) + 1.0)).get();
        self.search_quantile(level, self.mean.get() * (gamma_quantile(likeness, level.cast()).0 / likeness))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let count = source.poisson(self.count);
        let total = self.mean * (source.gamma(max(count, R::of(1.0)) * self.shape) / (self.count * self.shape));
        select(count == 0.0, R::of(0.0), total)
    }

    fn entropy(self) -> R {
        let ln_scale = ln(self.mean) - ln(self.count * self.shape);
        entropy_over(&|t| (self.log_density(R::of(exp(t)), R::of(t)), ln_scale + t), self.around())
            + self.count * exp(-self.count)
    }

    fn mean(self) -> R {
        self.mean
    }
}

impl Summary for TweedieAt<f64> {
    fn moments(self) -> Moments {
        let [second, third, fourth] = [1.0, 2.0, 3.0].map(|step| (1.0 + step / self.shape) / self.count);
        Moments::new(1.0, second, third / sqrt(second), third * fourth / second).affine(0.0, self.mean)
    }

    fn mode(self) -> f64 {
        let t = summit(&|t| self.log_density(exp(t), t) - t, self.around().within(-100.0, 100.0));
        if t < -50.0 { 0.0 } else { self.mean * (exp(t) / (self.count * self.shape)) }
    }
}
