//! The divergences within univariate families. Each is a sum of terms that vanish when the parameters agree.

use super::cross;
use crate::family::Chance;
use crate::math::special::{ln_gamma_1p, ln_minus_digamma};
use crate::math::{
    EULER_GAMMA, Real, abs, deviance, exp, exp_m1, gamma_peak, is_finite, is_normal, ln, ln_1p, ln_1p_shortfall,
    ln_ratio, max, one_minus, recip, square, weighted,
};
use crate::transform::tape::sum;
use Law::*;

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
        _ => return cross::divergence(p, q),
    })
}
