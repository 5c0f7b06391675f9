//! The divergences that are rarely asked for, or whose form depends on the parameters. They run as scalar code.
//!
//! Across continuous families each is −H(p) − E_p[ln q], where `q` needs only a few expectations under `p`.

use super::standard::{Member, Standard, chance, rate};
use super::within::{excess, outcome_given, trial};
use crate::math::special::{digamma, gamma_entropy, ln_beta, ln_gamma};
use crate::math::{
    EULER_GAMMA, LN_SQRT_2PI, Real, abs, erf, exp, exp_m1, exp_m1_over, is_finite, ln, ln_1p, ln_1p_over, ln_ratio,
    one_minus, polynomial, recip, sqrt, square, weighted,
};
use Density::*;
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI};

/// KL(p ‖ q), or `None` if there is no formula.
pub(super) fn divergence<R: Real>(p: Member<R>, q: Member<R>) -> Option<R> {
    let ([a, b], [c, d], infinite) = (p.numbers, q.numbers, R::of(f64::INFINITY));
    let (own, other) = (chance(b, p.is_log), chance(d, q.is_log));
    Some(match (p.standard, q.standard) {
        (Standard::Pareto, Standard::Pareto) if a >= c => d * ln_ratio(a, c) + excess(ln_ratio(d, b)),
        (Standard::Uniform, Standard::Uniform) if a >= c && b <= d => ln_1p(((a - c) + (d - b)) / (b - a)),
        (Standard::Binomial, Standard::Binomial) if a == c => weighted(a, trial(own, other)),
        // Where `p` is always 0 the divergence is −ln q(0).
        (Standard::Binomial, Standard::Binomial) if a == 0.0 || own.ln_p == f64::NEG_INFINITY => {
            -weighted(c, other.ln_q)
        }
        (Standard::Poisson, Standard::Binomial) if rate(b, p.is_log).1 == f64::NEG_INFINITY => -weighted(c, other.ln_q),
        (Standard::Binomial, Standard::Binomial) if a > c => infinite,
        (Standard::Poisson, Standard::Binomial) => infinite,
        (Standard::Binomial, Standard::Poisson) if a == 1.0 => {
            outcome_given((own.p, own.ln_p), rate(d, q.is_log)) + own.p + weighted(own.q, own.ln_q)
        }
        _ => return of_densities(Density::of(p)?, Density::of(q)?),
    })
}

/// A continuous distribution, with the numbers of its [`Standard`].
#[derive(Clone, Copy)]
enum Density<R> {
    Normal(R, R),
    Laplace(R, R),
    Gumbel(R, R),
    Uniform(R, R),
    Pareto(R, R),
    Gamma(R, R),
    Beta(R, R),
    /// The log-odds.
    ContinuousBernoulli(R),
    /// One of which only the least value is used.
    Above(f64),
}

fn of_densities<R: Real>(p: Density<R>, q: Density<R>) -> Option<R> {
    let ([low, high], [first, last]) = (p.support(), q.support());
    if low < first || high > last {
        return Some(R::of(f64::INFINITY));
    }
    let (entropy, cross) = (p.entropy()?, p.cross_entropy(q)?);
    Some(if cross == f64::INFINITY { R::of(f64::INFINITY) } else { cross - entropy })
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

impl<R: Real> Density<R> {
    fn of(member @ Member { standard, numbers: [a, b], .. }: Member<R>) -> Option<Self> {
        Some(match standard {
            Standard::Normal => Normal(a, b),
            Standard::Laplace => Laplace(a, b),
            Standard::Gumbel => Gumbel(a, b),
            Standard::Uniform => Uniform(a, b),
            Standard::Pareto => Pareto(a, b),
            Standard::Gamma => Gamma(a, b),
            Standard::Beta => Beta(a, b),
            Standard::ContinuousBernoulli => ContinuousBernoulli(member.log_odds()),
            Standard::Cauchy => Above(f64::NEG_INFINITY),
            Standard::Poisson | Standard::Binomial | Standard::Geometric => return None,
            _ => Above(0.0),
        })
    }

    fn support(self) -> [R; 2] {
        let (zero, infinite) = (R::of(0.0), R::of(f64::INFINITY));
        match self {
            Normal(..) | Laplace(..) | Gumbel(..) => [-infinite, infinite],
            Gamma(..) => [zero, infinite],
            Beta(..) | ContinuousBernoulli(_) => [zero, R::of(1.0)],
            Uniform(low, high) => [low, high],
            Pareto(scale, _) => [scale, infinite],
            Above(least) => [R::of(least), infinite],
        }
    }

    fn entropy(self) -> Option<R> {
        Some(match self {
            Normal(_, scale) => ln(scale) + (LN_SQRT_2PI + 0.5),
            Laplace(_, scale) => ln(scale) + (LN_2 + 1.0),
            Gumbel(_, scale) => ln(scale) + (EULER_GAMMA + 1.0),
            Uniform(low, high) => ln(high - low),
            Pareto(scale, alpha) => ln_ratio(scale, alpha) + recip(alpha) + 1.0,
            Gamma(a, rate) => gamma_entropy(a) - ln(rate),
            Beta(a, b) => gamma_entropy(a) + gamma_entropy(b) - gamma_entropy(a + b) - digamma(a + b),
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
