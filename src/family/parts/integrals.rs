//! Tails, moments and entropies that come from integrals and sums of a density.

use crate::family::Moments;
use crate::family::parts::counts::tails_from_log;
use crate::math::{Real, Tails, exp, ln, min, sqrt, weighted};
use crate::numeric::{Around, Bell, VAST, midpoint_correction, sinh_rule};

/// Whether a shape is within the range that series and quadratures are built for.
#[inline(always)]
pub(crate) fn is_tame<R: Real>(shape: R) -> bool {
    is_within(shape, 1e-3, 1e9)
}

/// Whether a parameter is within positive limits, or has only been rounded past one in `f32`.
#[inline(always)]
pub(crate) fn is_within<R: Real>(value: R, low: f64, high: f64) -> bool {
    let rounded = |limit: f64| f64::from(limit as f32);
    (value >= low.min(rounded(low))) & (value <= high.max(rounded(high)))
}

/// The tails, from the logarithm of the one on a side, which is the upper for `true`. The `guess` is the side to try first.
pub(crate) fn from_smaller_side<R: Real>(guess: bool, log_tail: &dyn Fn(bool) -> R) -> Tails<R> {
    match log_tail(guess) {
        log if log > -0.2 => tails_from_log(!guess, min(log_tail(!guess), R::of(0.0))),
        log => tails_from_log(guess, log),
    }
}

/// `−p log` for the density p = exp(`log_weight`).
fn surprise<R: Real>(log_weight: R, log: R) -> R {
    if log_weight > -745.0 { -exp(log_weight) * log } else { R::of(0.0) }
}

/// The entropy of X, from a variable t in which its density is smooth. `at(t)` gives the log-density of t, and ln dx/dt.
pub(crate) fn entropy_over<R: Real>(at: &dyn Fn(f64) -> (R, R), around: Around) -> R {
    Bell::new(&|t| at(t).0.get(), around, 1e-8).integral(&|t| {
        let (log, ln_stretch) = at(t);
        surprise(log, log - ln_stretch)
    })
}

/// [`entropy_over`] to about 1e-8, from fewer points, for a smooth density that is itself several integrals.
pub(crate) fn costly_entropy_over<R: Real>(at: &dyn Fn(f64) -> (R, R), around: Around) -> R {
    let with_surprise = |t: f64| {
        let (log, ln_stretch) = at(t);
        (log, ln_stretch - log)
    };
    sinh_rule(&with_surprise, around, [1e-3, 1e-6]).unwrap_or_else(|| entropy_over(at, around))
}

/// The moments of `value(t)`, given the log-density of t. The value must be smooth and have light tails.
pub(crate) fn moments_over(log_density: &dyn Fn(f64) -> f64, value: &dyn Fn(f64) -> f64, around: Around) -> Moments {
    let bell = Bell::new(log_density, around, 1e-12);
    Moments::numeric(&|f| bell.integral(&|t| weighted(exp(log_density(t)), f(value(t)))))
}

/// The entropy of a count from `first` to `last`, whose log-probability accepts any real k. Most of the mass lies within
/// `spread` of `centre`, and far out it falls at least as k^−`power`.
pub(crate) fn count_entropy<R: Real>(
    log_prob: &dyn Fn(f64) -> R,
    [first, last]: [f64; 2],
    [centre, spread]: [f64; 2],
    power: R,
) -> R {
    let term = |k: f64| Some(log_prob(k)).map_or(R::of(0.0), |log| surprise(log, log));
    let edge = if last - first < 300.0 { last } else { first + 127.0 } + 0.5;
    let near = (0..).map(|n| first + f64::from(n)).take_while(|&k| k < edge).fold(R::of(0.0), |sum, k| sum + term(k));
    if edge > last {
        return near;
    }
    // Past this ln k the mass is a pure power, which reaches counts that no float holds.
    const FAR: f64 = 200.0;
    let by_log = |t: f64| (log_prob(exp(t.min(FAR))) - power * (t - FAR).max(0.0) + t, R::of(t));
    let around =
        Around::new(ln(centre.max(1.0)), (spread / centre.max(edge)).clamp(1e-6, 1.0)).within(ln(edge), ln(last + 0.5));
    let end = if last < VAST { midpoint_correction(&term, last + 0.5) } else { R::of(0.0) };
    near + entropy_over(&by_log, around) + midpoint_correction(&term, edge) - end
}

/// The moments of a product of two independent variables, from their central moments so that little cancels.
pub(crate) fn product_moments(first: Moments, second: Moments) -> Moments {
    const CHOOSE: [[f64; 5]; 5] =
        [[1., 0., 0., 0., 0.], [1., 1., 0., 0., 0.], [1., 2., 1., 0., 0.], [1., 3., 3., 1., 0.], [1., 4., 6., 4., 1.]];
    let [u, v] = [first, second].map(|Moments { variance, stddev, skewness, kurtosis, .. }| {
        [1.0, 0.0, variance, skewness * variance * stddev, (kurtosis + 3.0) * variance * variance]
    });
    let raised = |base: f64, power: usize| (0..power).fold(1.0, |product, _| product * base);
    // With u and v the distances from the means m and n, the product is m n + u (n + v) + m v.
    let mixed =
        |k: usize, rest: usize| (0..=k).map(|i| CHOOSE[k][i] * raised(second.mean, k - i) * v[i + rest]).sum::<f64>();
    let [variance, third, fourth] = [2, 3, 4].map(|order| {
        (0..=order).map(|k| CHOOSE[order][k] * u[k] * raised(first.mean, order - k) * mixed(k, order - k)).sum::<f64>()
    });
    Moments::new(
        first.mean * second.mean,
        variance,
        third / variance / sqrt(variance),
        fourth / variance / variance - 3.0,
    )
}

/// The moments of `a / G`, where G is a gamma variable of shape `a`. Those of order `a` and above mean nothing.
pub(crate) fn reciprocal_gamma_moments(a: f64) -> Moments {
    let mean = a / (a - 1.0);
    Moments::new(
        mean,
        mean * mean / (a - 2.0),
        4.0 * sqrt(a - 2.0) / (a - 3.0),
        (30.0 * a - 66.0) / (a - 3.0) / (a - 4.0),
    )
}
