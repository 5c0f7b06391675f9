//! Gamma and beta distributions whose first shape is raised by a Poisson count.

use crate::family::parts::counts::log_short_sum;
use crate::family::parts::integrals::from_smaller_side;
use crate::family::{Moments, Source, rescue};
use crate::math::special::{
    beta_log_density, beta_quantile, beta_tails, gamma_log_density, gamma_quantile, gamma_tails, is_negligible,
};
use crate::math::{
    Level, Real, Tails, beta_peak, deviance, exp, floor, gamma_peak, is_normal, ln, ln_or_redo, ln_ratio, nan_unless,
    poisson_log_prob, recip, share_deviance, sqrt,
};
use crate::numeric::{Around, log_trapezoid};
use crate::random::variates::GammaDraw;
use crate::simd::unrolled;

/// The step with which a few terms give the sum of a bell with this variance.
pub(crate) fn stride(variance: f64) -> f64 {
    floor(sqrt(variance) / 2.1).max(1.0)
}

/// The whole part of the root of j² + 2 h j = r², which is where the ratio of one term to the last passes 1.
fn peak(h: f64, r: f64) -> f64 {
    let root = libm::hypot(h, r);
    floor(if h > 0.0 { r * (r / (root + h)) } else { root - h })
}

/// `ln Σ exp(log_term(j))` from j = 0, where `ratio(j)` is term j + 1 over term j.
fn log_sum<R: Real>(log_term: &dyn Fn(f64) -> R, ratio: impl Fn(f64) -> R, peak: f64) -> R {
    if peak > 400.0 {
        return log_trapezoid(log_term, peak, stride(peak / 2.0), 0.0);
    }
    let above = log_short_sum(|j| ratio(peak + j), 500.0).unwrap_or(R::of(f64::NAN));
    let (mut term, mut sum, mut j) = (R::of(1.0), exp(above), peak);
    while j > 0.0 && !is_negligible(term, sum) {
        j -= 1.0;
        term = term / ratio(j);
        sum = sum + term;
    }
    log_term(peak) + ln(sum)
}

/// `ln Σ tⱼ` in a lane, where t₀ = 1 and the next term is `pull(j) / ((shape + j) (j + 1))` times as large. It is NaN unless
/// 40 terms are enough.
#[inline(always)]
fn lane_log_sum<R: Real>(shape: R, pull: impl Fn(f64) -> R) -> R {
    const TENS: usize = 4;
    const UNITS: usize = 10;
    // The sum is kept as a fraction, to avoid divisions.
    let [mut top, mut bottom, mut term] = [R::of(1.0); 3];
    unrolled!(tens < TENS, {
        unrolled!(units < UNITS, {
            let j = (UNITS * tens + units) as f64;
            let factor = shape.times_plus(R::of(1.0 / (j + 1.0)), R::of(j / (j + 1.0)));
            term = term * (pull(j) * (1.0 / ((j + 1.0) * (j + 1.0))));
            (top, bottom) = (top.times_plus(factor, term), bottom * factor);
        })
    });
    nan_unless(term < top * (f64::EPSILON / 16.0), ln_or_redo(top / bottom))
}

/// The mean of `tails(j)` over a Poisson count j. The terms of the density peak at `peak`, with this share of it as their variance.
pub(crate) fn mixed_tails<R: Real>(
    mean: R,
    [peak, share]: [f64; 2],
    guess: bool,
    tails: &dyn Fn(f64) -> Tails<R>,
) -> Tails<R> {
    // With a mean of exactly 0, the term that carries the slope would be lost.
    let (mean, typical) = (mean + 1e-290, floor(mean.get()));
    from_smaller_side(guess, &|upper| {
        let centre = if upper { peak.max(typical) } else { peak.min(typical) };
        let log_term = |j: f64| poisson_log_prob(R::of(j), mean) + tails(j).swapped_if(upper).log_cdf;
        log_trapezoid(&log_term, centre, stride(centre * share), 0.0)
    })
}

/// [`mixed_tails`] by recurrences, unless they would be long or underflow. `first` is the upper tail at j = 0, which rises by
/// exp(`log_step`) at j = 1, and by `ratio(j)` times as much at each further count.
fn stepped_tails<R: Real>(
    mean: R,
    log_step: R,
    first: impl FnOnce() -> R,
    ratio: impl Fn(f64) -> R,
) -> Option<Tails<R>> {
    if !(mean < 150.0 && log_step > -150.0) {
        return None;
    }
    let counts = || (1..500).map(f64::from);
    let (mut weight, mut step, mut tail) = (exp(-mean), exp(log_step), first());
    let mut upper = weight * tail;
    counts().find(|&j| {
        (weight, tail, step) = (weight * (mean / j), tail + step, step * ratio(j));
        upper = upper + weight * tail;
        mean < j && is_negligible(weight, upper)
    })?;
    if upper < 0.9 {
        return Some(Tails::from_smaller(true, upper, ln(upper)));
    }
    // Each step belongs to the lower tails of all the counts up to its own.
    let (mut weight, mut step) = (exp(-mean), exp(log_step));
    let (mut up_to, mut lower) = (weight, weight * step);
    counts().find(|&j| {
        (weight, step) = (weight * (mean / j), step * ratio(j));
        up_to = up_to + weight;
        lower = lower + up_to * step;
        is_negligible(step * 10.0, lower) && ratio(j) < 0.9 && ratio(1e9) < 0.9
    })?;
    Some(Tails::from_smaller(false, lower, ln(lower)))
}

#[derive(Clone, Copy)]
pub(crate) struct NoncentralGamma<R> {
    pub shape: R,
    /// The mean of the count.
    pub mean: R,
}

impl<R: Real> NoncentralGamma<R> {
    fn peak(self, y: R) -> f64 {
        peak((self.shape.get() - 1.0) / 2.0, sqrt(self.mean.get()) * sqrt(y.get()))
    }

    /// `ln Σ Poisson(j) exp(log_part(j))`, for parts in proportion to the gamma densities at `y`.
    pub fn log_mixture(self, y: R, log_part: &dyn Fn(f64) -> R) -> R {
        let Self { shape, mean } = self;
        let log_term = |j: f64| poisson_log_prob(R::of(j), mean) + log_part(j);
        log_sum(&log_term, |j| mean * (y / ((shape + j) * (j + 1.0))), self.peak(y))
    }

    /// The log-density of ln y.
    pub fn log_density(self, y: R, ln_y: R) -> R {
        if y > 1e290 { -y } else { self.log_mixture(y, &|j| gamma_log_density(self.shape + j, y, ln_y)) }
    }

    /// The same in a lane, which gives NaN for a long series. In `f32` the terms would underflow, and slopes would not repay
    /// their time to compile.
    #[inline(always)]
    pub fn lane_log_density(self, y: R) -> R {
        if const { R::SINGLE || R::DUAL } {
            return R::of(f64::NAN);
        }
        let Self { shape, mean } = self;
        gamma_peak(shape) - mean - deviance(shape, y)
            + lane_log_sum(
                shape,
                #[inline(always)]
                |_| mean * y,
            )
    }

    pub fn tails(self, y: R, ln_y: R) -> Tails<R> {
        if y > 1e290 {
            return Tails::from_log_sf(-y);
        }
        let (Self { shape, mean }, given) = (self, |j: f64| gamma_tails(self.shape + j, y, ln_y));
        stepped_tails(mean, gamma_log_density(shape, y, ln_y) - ln(shape), || given(0.0).sf, |j| y / (shape + j))
            .unwrap_or_else(|| mixed_tails(mean, [self.peak(y), 0.5], y > shape + mean, &given))
    }

    /// The shape and the scale of the gamma distribution with the same mean and variance (Patnaik, 1949).
    pub fn likeness(self) -> (f64, f64) {
        let (mean, variance) = ((self.shape + self.mean).get(), (self.shape + self.mean * 2.0).get());
        (mean * mean / variance, variance / mean)
    }

    /// A guess at a quantile.
    pub fn guess(self, level: Level<R>) -> f64 {
        let (shape, scale) = self.likeness();
        scale * gamma_quantile(shape, level.cast()).0
    }

    /// Where the density of ln y lies.
    pub fn around(self) -> Around {
        let (shape, scale) = self.likeness();
        Around::new(ln(scale * shape.max(1.0)), 1.0 / sqrt(1.0 + shape))
    }

    #[inline(always)]
    pub fn draw(self, source: &mut impl Source<R>) -> GammaDraw<R> {
        let count = source.poisson(self.mean);
        source.gamma_draw(self.shape + count)
    }
}

impl NoncentralGamma<f64> {
    pub fn moments(self) -> Moments {
        let [mean, variance, third, fourth] = [1.0, 2.0, 3.0, 4.0].map(|order| self.shape + order * self.mean);
        Moments::new(mean, variance, 2.0 * third / variance / sqrt(variance), 6.0 * fourth / variance / variance)
    }
}

/// The share that a noncentral gamma variable has of its sum with a plain one.
#[derive(Clone, Copy)]
pub(crate) struct NoncentralShare<R> {
    pub top: NoncentralGamma<R>,
    pub b: R,
}

impl<R: Real> NoncentralShare<R> {
    fn peak(self, share: Tails<R>) -> f64 {
        let (a, pull) = (self.top.shape.get(), (self.top.mean * share.cdf).get());
        peak((a - 1.0 - pull) / 2.0, sqrt(pull * (a + self.b.get() - 1.0).max(0.0)))
    }

    /// The log-density of the logit.
    pub fn log_density(self, share: Tails<R>) -> R {
        let Self { top: NoncentralGamma { shape: a, mean }, b } = self;
        let log_term = |j: f64| poisson_log_prob(R::of(j), mean) + beta_log_density(a + j, b, share);
        log_sum(&log_term, |j| mean * share.cdf * (a + b + j) / ((a + j) * (j + 1.0)), self.peak(share))
    }

    /// The same from the odds, as [`NoncentralGamma::lane_log_density`] does it.
    #[inline(always)]
    pub fn lane_log_density(self, odds: R) -> R {
        if const { R::SINGLE || R::DUAL } {
            return R::of(f64::NAN);
        }
        let (Self { top: NoncentralGamma { shape: a, mean }, b }, rest) = (self, recip(odds + 1.0));
        let (central, pull) = (beta_peak(a, b) - share_deviance([a, b], [odds * rest, rest]), mean * (odds * rest));
        let log_sum = lane_log_sum(
            a,
            #[inline(always)]
            |j| pull.times_plus(R::of(j), pull * (a + b)),
        );
        nan_unless(is_normal(odds) & is_normal(rest), central - mean + log_sum)
    }

    pub fn tails(self, share: Tails<R>) -> Tails<R> {
        let Self { top: NoncentralGamma { shape: a, mean }, b } = self;
        let (given, ratio) = (|j: f64| beta_tails(a + j, b, share), |j: f64| share.cdf * (a + b + (j - 1.0)) / (a + j));
        stepped_tails(mean, beta_log_density(a, b, share) - ln(a), || given(0.0).sf, ratio).unwrap_or_else(|| {
            mixed_tails(mean, [self.peak(share), 0.5], share.cdf * b > share.sf * (a + mean), &given)
        })
    }

    /// A guess at the logit of a quantile.
    pub fn guess(self, level: Level<R>) -> f64 {
        let (shape, scale) = self.top.likeness();
        let share = beta_quantile(shape, self.b.get(), level.cast());
        share.log_cdf - share.log_sf + ln(scale)
    }

    /// Where the density of the logit lies.
    pub fn around(self) -> Around {
        let (Around { anchor, width, .. }, b) = (self.top.around(), self.b.get());
        Around::new(anchor - ln(b.max(1.0)), sqrt(width * width + 1.0 / (1.0 + b)))
    }

    /// The logit of a draw.
    #[inline(always)]
    pub fn draw(self, source: &mut impl Source<R>) -> R {
        let (top, bottom) = (self.top.draw(source), source.gamma_draw(self.b));
        rescue(ln_ratio(top.value_or_nan(), bottom.value_or_nan()), || top.ln() - bottom.ln())
    }
}
