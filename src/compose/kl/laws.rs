//! The divergences of univariate families.
//!
//! Within a family each is a sum of terms that vanish when the parameters agree. Across families it is −H(p) − E_p[ln q],
//! where `q` needs only a few expectations under `p`.

use crate::family::Chance;
use crate::math::special::{digamma, ln_beta, ln_gamma, ln_gamma_1p, ln_minus_digamma};
use crate::math::{
    EULER_GAMMA, LN_SQRT_2PI, Real, abs, deviance, erf, exp, exp_m1, exp_m1_over, gamma_peak, is_finite, is_normal, ln,
    ln_1p, ln_1p_over, ln_1p_shortfall, ln_ratio, max, one_minus, polynomial, recip, sqrt, square, weighted,
};
use crate::transform::tape::sum;
use Law::*;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI};

/// A distribution in the terms that the formulas use. The fields follow the constructor `new`, except as noted.
#[derive(Clone, Copy)]
pub(super) enum Law<R> {
    Normal(R, R),
    Laplace(R, R),
    Gumbel(R, R),
    Cauchy(R, R),
    Uniform(R, R),
    Pareto(R, R),
    Weibull(R, R),
    Gamma(R, R),
    Beta(R, R),
    /// The log-odds.
    ContinuousBernoulli(R),
    /// The rate and its logarithm.
    Poisson(R, R),
    Binomial(R, Chance<R>),
    Geometric(Chance<R>),
    LogNormal(R, R),
    InverseGamma(R, R),
    HalfNormal(R),
    HalfCauchy(R),
}

/// Makes a [`Law`] from a family's first two parameters.
pub(super) type Reading<R> = fn(R, R) -> Law<R>;

pub(super) fn reading<R: Real>(family: &str, parameters: &[&str]) -> Option<Reading<R>> {
    Some(match (family, parameters) {
        ("Normal", ["loc", "scale"]) => Normal,
        ("Laplace", ["loc", "scale"]) => Laplace,
        ("Gumbel", ["loc", "scale"]) => Gumbel,
        ("Cauchy", ["loc", "scale"]) => Cauchy,
        ("LogNormal", ["loc", "scale"]) => LogNormal,
        ("Uniform", ["low", "high"]) => Uniform,
        ("Pareto", ["scale", "alpha"]) => Pareto,
        ("Weibull", ["scale", "concentration"]) => Weibull,
        ("HalfNormal", ["scale"]) => |scale, _| HalfNormal(scale),
        ("HalfCauchy", ["scale"]) => |scale, _| HalfCauchy(scale),
        ("Gamma", ["concentration", "rate"]) => Gamma,
        ("Gamma", ["concentration", "scale"]) => |concentration, scale| Gamma(concentration, recip(scale)),
        ("Exponential", ["rate"]) => |rate, _| Gamma(R::of(1.0), rate),
        ("Chi2", ["df"]) => |df, _| Gamma(df * 0.5, R::of(0.5)),
        ("InverseGamma", ["concentration", "rate"]) => InverseGamma,
        ("Beta", ["concentration1", "concentration0"]) => Beta,
        ("Beta", ["mean", "concentration"]) => |mean, total| Beta(mean * total, one_minus(mean) * total),
        ("ContinuousBernoulli", ["probs"]) => |p, _| ContinuousBernoulli(ln_ratio(p, one_minus(p))),
        ("ContinuousBernoulli", ["logits"]) => |logits, _| ContinuousBernoulli(logits),
        ("Poisson", ["rate"]) => |rate, _| Poisson(rate, ln(rate)),
        ("Poisson", ["log_rate"]) => |log, _| Poisson(exp(log), log),
        ("Bernoulli", ["probs"]) => |p, _| Binomial(R::of(1.0), Chance::from_probs(p)),
        ("Bernoulli", ["logits"]) => |logits, _| Binomial(R::of(1.0), Chance::from_logits(logits)),
        ("Binomial", ["total_count", "probs"]) => |count, p| Binomial(count, Chance::from_probs(p)),
        ("Binomial", ["total_count", "logits"]) => |count, logits| Binomial(count, Chance::from_logits(logits)),
        ("Geometric", ["probs"]) => |p, _| Geometric(Chance::from_probs(p)),
        ("Geometric", ["logits"]) => |logits, _| Geometric(Chance::from_logits(logits)),
        _ => return None,
    })
}

/// `e^x − 1 − x`, without cancellation.
pub(super) fn excess<R: Real>(x: R) -> R {
    if abs(x) < 0.5 { ln_1p_shortfall(exp_m1(x)) } else { exp_m1(x) - x }
}

/// `p ln(p / q) + q − p`, from the logarithms. Over a set of outcomes these add up to the divergence.
pub(super) fn outcome<R: Real>(ln_p: R, ln_q: R) -> R {
    match ln_q - ln_p {
        _ if ln_p == f64::NEG_INFINITY => exp(ln_q),
        _ if ln_q == f64::NEG_INFINITY => R::of(f64::INFINITY),
        gap if gap > 1.0 => exp(ln_q) - exp(ln_p) * (gap + 1.0),
        gap => exp(ln_p) * excess(gap),
    }
}

/// [`outcome`], given the numbers as well as their logarithms.
fn outcome_given<R: Real>((p, ln_p): (R, R), (q, ln_q): (R, R)) -> R {
    if is_normal(p) && is_normal(q) {
        deviance(p, q)
    } else if ln_p == f64::NEG_INFINITY {
        q
    } else {
        outcome(ln_p, ln_q)
    }
}

fn trial<R: Real>(a: Chance<R>, b: Chance<R>) -> R {
    // The larger probability has lost digits that its logarithm keeps.
    let term = |(p, ln_p): (R, R), (q, ln_q): (R, R)| {
        if p > 0.5 { outcome(ln_p, ln_q) } else { outcome_given((p, ln_p), (q, ln_q)) }
    };
    term((a.p, a.ln_p), (b.p, b.ln_p)) + term((a.q, a.ln_q), (b.q, b.ln_q))
}

pub(super) fn normal<R: Real>([loc, scale]: [R; 2], [centre, unit]: [R; 2]) -> R {
    (square((loc - centre) / unit) + excess(ln_ratio(scale, unit) * 2.0)) * 0.5
}

/// The divergence of gamma distributions with these concentrations and equal means.
fn gamma_shapes<R: Real>(a: R, b: R) -> R {
    (b - a) * ln_minus_digamma(a) + (gamma_peak(a) - gamma_peak(b))
}

pub(super) fn gamma<R: Real>([a, rate]: [R; 2], [b, other]: [R; 2]) -> R {
    gamma_shapes(a, b) + b * excess(ln_ratio(a, b) + ln_ratio(other, rate))
}

pub(super) fn dirichlet<R: Real>(first: &[R], second: &[R]) -> R {
    let [a, b] = [first, second].map(|all| sum(all.iter().copied()));
    first.iter().zip(second).fold(-gamma_shapes(a, b), |sum, (&own, &other)| sum + gamma([own, a], [other, b]))
}

fn cauchy<R: Real>(offset: R, a: R, b: R) -> R {
    let ratio = ((offset / a) * (offset / b) + ((a - b) / a) * ((a - b) / b)) * 0.25;
    if is_finite(ratio) {
        return ln_1p(ratio);
    }
    let size = max(abs(offset), abs(a - b));
    ln((square(offset / size) + square((a - b) / size)) * 0.25) + ln_ratio(size, a) + ln_ratio(size, b)
}

/// Where `p` is a standard Gumbel variable G, and `q`'s standardised variable is `shift + ratio · G`.
fn gumbel<R: Real>(shift: R, ratio: R) -> R {
    let log_mean = ln_gamma_1p(ratio);
    excess(log_mean - shift) + log_mean + (ratio - 1.0) * EULER_GAMMA - ln(ratio)
}

/// KL(p ‖ q), or `None` if there is no formula.
pub(super) fn divergence<R: Real>(p: Law<R>, q: Law<R>) -> Option<R> {
    let (zero, infinite) = (R::of(0.0), R::of(f64::INFINITY));
    Some(match (p, q) {
        (Normal(a, b), Normal(c, d)) | (LogNormal(a, b), LogNormal(c, d)) => normal([a, b], [c, d]),
        (HalfNormal(a), HalfNormal(b)) => normal([zero, a], [zero, b]),
        (Gamma(a, b), Gamma(c, d)) | (InverseGamma(a, b), InverseGamma(c, d)) => gamma([a, b], [c, d]),
        (Beta(a, b), Beta(c, d)) => dirichlet(&[a, b], &[c, d]),
        (Cauchy(a, b), Cauchy(c, d)) => cauchy(a - c, b, d),
        (HalfCauchy(a), HalfCauchy(b)) => cauchy(zero, a, b),
        (Laplace(a, b), Laplace(c, d)) => excess(ln_ratio(b, d)) + b / d * excess(-abs(a - c) / b),
        (Gumbel(a, b), Gumbel(c, d)) => gumbel((a - c) / d, b / d),
        // The negated logarithm of a Weibull variable is a Gumbel one.
        (Weibull(a, b), Weibull(c, d)) => gumbel(ln_ratio(c, a) * d, d / b),
        (Pareto(a, b), Pareto(c, d)) if a >= c => d * ln_ratio(a, c) + excess(ln_ratio(d, b)),
        (Uniform(a, b), Uniform(c, d)) if a >= c && b <= d => ln_1p(((a - c) + (d - b)) / (b - a)),
        (Poisson(a, b), Poisson(c, d)) => outcome_given((a, b), (c, d)),
        (Geometric(a), Geometric(b)) => trial(a, b) / a.p,
        (Binomial(n, a), Binomial(m, b)) if n == m => weighted(n, trial(a, b)),
        // Where `p` is always 0 the divergence is −ln q(0).
        (Binomial(n, Chance { ln_p: log, .. }), Binomial(m, b)) if n == 0.0 || log == f64::NEG_INFINITY => {
            -weighted(m, b.ln_q)
        }
        (Poisson(_, log), Binomial(m, b)) if log == f64::NEG_INFINITY => -weighted(m, b.ln_q),
        (Binomial(n, _), Binomial(m, _)) if n > m => infinite,
        (Poisson(..), Binomial(..)) => infinite,
        (Binomial(n, a), Poisson(rate, log)) if n == 1.0 => {
            outcome_given((a.p, a.ln_p), (rate, log)) + a.p + weighted(a.q, a.ln_q)
        }
        _ => {
            let ([low, high], [first, last]) = (p.support()?, q.support()?);
            if low < first || high > last {
                return Some(infinite);
            }
            let (entropy, cross) = (p.entropy()?, p.cross_entropy(q)?);
            if cross == f64::INFINITY { infinite } else { cross - entropy }
        }
    })
}

/// `ln ∫ e^(slope · x) dx` over [0, 1].
fn log_tilt<R: Real>(slope: R) -> R {
    if slope > 0.0 { slope + ln(exp_m1_over(-slope)) } else { ln(exp_m1_over(slope)) }
}

/// The mean and variance of a continuous Bernoulli distribution: the derivatives of [`log_tilt`].
fn tilt_moments<R: Real>(slope: R) -> [R; 2] {
    if abs(slope) < 0.2 {
        // Series in the Bernoulli numbers, where the closed forms cancel.
        let odd = [1.0 / 12.0, -1.0 / 720.0, 1.0 / 30240.0, -1.0 / 1_209_600.0, 1.0 / 47_900_160.0];
        let even = [1.0 / 12.0, -1.0 / 240.0, 1.0 / 6048.0, -1.0 / 172_800.0, 1.0 / 5_322_240.0];
        return [slope * polynomial(square(slope), &odd) + 0.5, polynomial(square(slope), &even)];
    }
    let decay = abs(slope);
    let odds = exp(-decay) / -exp_m1(-decay);
    let near = recip(decay) - odds;
    [if slope > 0.0 { one_minus(near) } else { near }, square(recip(decay)) - odds * (odds + 1.0)]
}

/// E ln X for X uniform from `low` ≥ 0 to `high`.
fn uniform_mean_log<R: Real>(low: R, high: R) -> R {
    let width = (high - low) / low;
    ln(high) - 1.0 + if is_finite(width) { ln_1p_over(width) } else { R::of(0.0) }
}

impl<R: Real> Law<R> {
    /// The ends of a continuous distribution's support.
    fn support(self) -> Option<[R; 2]> {
        let (zero, infinite) = (R::of(0.0), R::of(f64::INFINITY));
        Some(match self {
            Normal(..) | Laplace(..) | Gumbel(..) | Cauchy(..) => [-infinite, infinite],
            Gamma(..) | InverseGamma(..) | LogNormal(..) | Weibull(..) | HalfNormal(_) | HalfCauchy(_) => {
                [zero, infinite]
            }
            Beta(..) | ContinuousBernoulli(_) => [zero, R::of(1.0)],
            Uniform(low, high) => [low, high],
            Pareto(scale, _) => [scale, infinite],
            Poisson(..) | Binomial(..) | Geometric(_) => return None,
        })
    }

    fn entropy(self) -> Option<R> {
        let of_gamma = |a: R| ln(a) + (a - 1.0) * ln_minus_digamma(a) - gamma_peak(a);
        Some(match self {
            Normal(_, scale) => ln(scale) + (LN_SQRT_2PI + 0.5),
            Laplace(_, scale) => ln(scale) + (LN_2 + 1.0),
            Gumbel(_, scale) => ln(scale) + (EULER_GAMMA + 1.0),
            Uniform(low, high) => ln(high - low),
            Pareto(scale, alpha) => ln_ratio(scale, alpha) + recip(alpha) + 1.0,
            Gamma(a, rate) => of_gamma(a) - ln(rate),
            Beta(a, b) => of_gamma(a) + of_gamma(b) - of_gamma(a + b) - digamma(a + b),
            ContinuousBernoulli(slope) => {
                let falling = if slope > 0.0 { -slope } else { slope };
                log_tilt(falling) - falling * tilt_moments(falling)[0]
            }
            _ => return None,
        })
    }

    /// The mean and the standard deviation.
    fn spread(self) -> Option<[R; 2]> {
        let infinite = R::of(f64::INFINITY);
        Some(match self {
            Normal(loc, scale) => [loc, scale],
            Laplace(loc, scale) => [loc, scale / FRAC_1_SQRT_2],
            Gumbel(loc, scale) => [loc + scale * EULER_GAMMA, scale * (PI / 6f64.sqrt())],
            Uniform(low, high) => [low * 0.5 + high * 0.5, (high - low) / 12f64.sqrt()],
            Pareto(_, alpha) if alpha <= 1.0 => [infinite; 2],
            Pareto(scale, alpha) => {
                let gap = scale / (alpha - 1.0);
                [scale + gap, if alpha > 2.0 { gap * sqrt(alpha / (alpha - 2.0)) } else { infinite }]
            }
            Gamma(a, rate) => [a / rate, sqrt(a) / rate],
            Beta(a, b) => [a / (a + b), sqrt(a / (a + b) * (b / (a + b)) / (a + b + 1.0))],
            ContinuousBernoulli(slope) => {
                let [mean, variance] = tilt_moments(slope);
                [mean, sqrt(variance)]
            }
            _ => return None,
        })
    }

    /// E ln X.
    fn mean_log(self) -> Option<R> {
        Some(match self {
            Uniform(low, high) => uniform_mean_log(low, high),
            Pareto(scale, alpha) => ln(scale) + recip(alpha),
            Gamma(a, rate) => digamma(a) - ln(rate),
            Beta(a, b) => digamma(a) - digamma(a + b),
            _ => return None,
        })
    }

    /// ln E e^(−X / unit).
    fn log_laplace_transform(self, unit: R) -> Option<R> {
        Some(match self {
            Normal(loc, scale) => square(scale / unit) * 0.5 - loc / unit,
            Uniform(low, high) => log_tilt((low - high) / unit) - low / unit,
            Gamma(a, rate) => -a * ln_1p(recip(rate * unit)),
            _ => return None,
        })
    }

    /// −E ln q(X), where the support of `q` holds that of X.
    fn cross_entropy(self, q: Self) -> Option<R> {
        let [mean, stddev] = self.spread()?;
        Some(match (self, q) {
            (_, Uniform(low, high)) => ln(high - low),
            (_, Normal(loc, scale)) => {
                ln(scale) + LN_SQRT_2PI + (square(stddev / scale) + square((mean - loc) / scale)) * 0.5
            }
            (_, Gumbel(loc, scale)) => {
                ln(scale) + (mean - loc) / scale + exp(loc / scale + self.log_laplace_transform(scale)?)
            }
            (_, ContinuousBernoulli(slope)) => log_tilt(slope) - slope * mean,
            (_, Pareto(scale, alpha)) => (alpha + 1.0) * (self.mean_log()? - ln(scale)) + ln_ratio(scale, alpha),
            // Without E ln X only an exponential `q` is known, and its slope in the concentration is not.
            (ContinuousBernoulli(_), Gamma(a, rate)) if a == 1.0 => {
                rate * mean - ln(rate) + a.chain(R::Plain::of(0.0), R::Plain::of(f64::NAN))
            }
            (_, Gamma(a, rate)) => ln_gamma(a) - a * ln(rate) - (a - 1.0) * self.mean_log()? + rate * mean,
            (Uniform(low, high), Beta(a, b)) => {
                ln_beta(a, b)
                    - (a - 1.0) * uniform_mean_log(low, high)
                    - (b - 1.0) * uniform_mean_log(one_minus(high), one_minus(low))
            }
            (Normal(loc, scale), Laplace(centre, unit)) => {
                let z = (loc - centre) / scale * FRAC_1_SQRT_2;
                let distance = scale * (2.0 / PI).sqrt() * exp(-square(z)) + (loc - centre) * erf(z);
                ln(unit) + LN_2 + distance / unit
            }
            _ => return None,
        })
    }
}
