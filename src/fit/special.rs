//! The families that have closed-form estimates, or a better start for the search than their formulas alone would give.

use super::FitStatus;
use super::general::climb_within;
use super::likelihood::Likelihood;
use super::problem::{Outcome, Solution, log_gap};
use super::search::Kind::{self, Loc, Plain, Positive, Probability, Whole};
use crate::family::all::*;
use crate::math::{EULER_GAMMA, abs, exp, ln, ln_ratio, sin_cos_pi, sqrt, square};
use std::any::TypeId;
use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, PI};

pub type Admits = (fn(f64) -> bool, &'static str);
const ANY: Admits = (|_| true, "finite");
const POSITIVE: Admits = (|x| x > 0.0, "positive and finite");
const NOT_NEGATIVE: Admits = (|x| x >= 0.0, "finite and not negative");
const UNIT: Admits = (|x| (0.0..=1.0).contains(&x), "between 0 and 1");
const BINARY: Admits = (|x| x == 0.0 || x == 1.0, "0 or 1");
const COUNT: Admits = (|x| x >= 0.0 && x.fract() == 0.0, "a whole number that is not negative");

/// How one family's constructor `new` is fitted to plain data.
#[derive(Clone, Copy)]
pub struct Special {
    pub kinds: &'static [Kind],
    /// For each parameter, a value that is valid whatever the others are.
    pub harmless: &'static [f64],
    pub admits: Admits,
    pub solve: fn(&Likelihood<'_>) -> Outcome,
}

macro_rules! fits {
    ($($family:ident($($parameter:ident: $kind:expr => $harmless:expr),+) on $admits:ident by $solve:ident;)+) => {
        #[inline]
        pub fn special(family: TypeId) -> Option<Special> {
            $(if family == TypeId::of::<$family<'static>>() {
                return Some(Special { kinds: &[$($kind),+], harmless: &[$($harmless),+], admits: $admits, solve: $solve });
            })+
            None
        }
    };
}

fits! {
    Normal(loc: Loc(1) => 0.0, scale: Positive => 1.0) on ANY by normal;
    LogNormal(loc: Loc(1) => 0.0, scale: Positive => 1.0) on POSITIVE by log_normal;
    Exponential(rate: Positive => 1.0) on NOT_NEGATIVE by exponential;
    Uniform(low: Plain(1.0) => f64::MIN, high: Plain(1.0) => f64::MAX) on ANY by uniform;
    Laplace(loc: Loc(1) => 0.0, scale: Positive => 1.0) on ANY by laplace;
    Logistic(loc: Loc(1) => 0.0, scale: Positive => 1.0) on ANY by logistic;
    Cauchy(loc: Loc(1) => 0.0, scale: Positive => 1.0) on ANY by cauchy;
    Gumbel(loc: Loc(1) => 0.0, scale: Positive => 1.0) on ANY by gumbel;
    Gamma(concentration: Positive => 1.0, rate: Positive => 1.0) on NOT_NEGATIVE by gamma;
    Beta(concentration1: Positive => 1.0, concentration0: Positive => 1.0) on UNIT by beta;
    Weibull(scale: Positive => 1.0, concentration: Positive => 1.0) on NOT_NEGATIVE by weibull;
    Pareto(scale: Positive => 1.0, alpha: Positive => 1.0) on POSITIVE by pareto;
    StudentT(df: Positive => 1.0, loc: Loc(2) => 0.0, scale: Positive => 1.0) on ANY by student_t;
    GeneralizedExtremeValue(loc: Loc(1) => 0.0, scale: Positive => 1.0, concentration: Plain(1.0) => 0.0) on ANY by extreme_value;
    GeneralizedPareto(loc: Loc(1) => 0.0, scale: Positive => 1.0, concentration: Plain(1.0) => 0.0) on ANY by excess;
    VonMises(loc: Plain(1.0) => 0.0, concentration: Positive => 1.0) on ANY by von_mises;
    Triangular(low: Plain(1.0) => f64::MIN, high: Plain(1.0) => f64::MAX, peak: Plain(1.0) => 0.0) on ANY by triangular;
    Bernoulli(probs: Probability => 0.5) on BINARY by bernoulli;
    Binomial(total_count: Whole => 1.0, probs: Probability => 0.5) on COUNT by binomial;
    Poisson(rate: Positive => 1.0) on COUNT by poisson;
    Geometric(probs: Probability => 0.5) on COUNT by geometric;
    NegativeBinomial(total_count: Positive => 1.0, probs: Probability => 0.5) on COUNT by negative_binomial;
}

#[inline]
fn gaussian(l: &Likelihood<'_>, f: fn(f64) -> f64) -> Outcome {
    let loc = l.problem.fixed_or(0, l.problem.centre_of(f));
    let scale = l.problem.fixed_or(1, l.problem.spread_of(|x| f(x) - loc));
    l.exact(&[loc, scale], &[scale, scale * FRAC_1_SQRT_2])
}

#[inline]
fn normal(l: &Likelihood<'_>) -> Outcome {
    gaussian(l, |x| x)
}

#[inline]
fn log_normal(l: &Likelihood<'_>) -> Outcome {
    gaussian(l, ln)
}

#[inline]
fn exponential(l: &Likelihood<'_>) -> Outcome {
    let rate = 1.0 / l.problem.mean();
    l.exact(&[rate], &[rate])
}

#[inline]
fn uniform(l: &Likelihood<'_>) -> Outcome {
    let (low, high) = l.problem.range();
    // Widening the free end past a fixed one keeps the pair valid, so that the data takes the blame.
    let (floor, ceiling) = (l.problem.fixed_or(0, low), l.problem.fixed_or(1, high));
    l.exact(&[if low > ceiling { f64::MIN } else { low }, if high < floor { f64::MAX } else { high }], &[f64::NAN; 2])
}

#[inline]
fn laplace(l: &Likelihood<'_>) -> Outcome {
    let loc = l.problem.fixed_or(0, l.problem.quartiles()[1]);
    let scale = l.problem.fixed_or(1, l.problem.mean_of(|x| abs(x - loc)));
    l.exact(&[loc, scale], &[scale, scale])
}

/// A centre, and a spread about the location that will be used.
#[inline]
fn placement(l: &Likelihood<'_>, loc_index: usize) -> (f64, f64) {
    let (median, spread) = l.problem.robust_placement();
    (median, spread + abs(l.problem.fixed_or(loc_index, median) - median))
}

#[inline]
fn logistic(l: &Likelihood<'_>) -> Outcome {
    let loc = l.problem.fixed_or(0, l.problem.mean());
    l.search(&[loc, l.problem.spread_of(|x| x - loc) * sqrt(3.0) / PI], &[])
}

#[inline]
fn cauchy(l: &Likelihood<'_>) -> Outcome {
    let (loc, scale) = placement(l, 0);
    l.search(&[loc, scale], &[])
}

/// The Gumbel distribution with the same mean and variance as `f` of the data.
#[inline]
fn gumbel_moments(l: &Likelihood<'_>, f: impl Fn(f64) -> f64 + Copy) -> (f64, f64) {
    let mean = l.problem.centre_of(f);
    let scale = l.problem.spread_of(|x| f(x) - mean) * sqrt(6.0) / PI;
    (mean - EULER_GAMMA * scale, scale)
}

#[inline]
fn gumbel(l: &Likelihood<'_>) -> Outcome {
    let (loc, scale) = gumbel_moments(l, |x| x);
    l.search(&[loc, scale + abs(l.problem.fixed_or(0, loc) - loc)], &[])
}

/// A concentration's guess. Data with no spread gives none, which means no maximum unless another parameter is fixed.
#[inline]
fn usable(l: &Likelihood<'_>, guess: f64) -> f64 {
    if guess.is_finite() || l.problem.fixed.iter().all(Option::is_none) { guess } else { 1.0 }
}

/// Below 1, a concentration makes the density infinite at its edge of the support.
fn below_one_if(on_edge: bool, guess: f64) -> f64 {
    if on_edge { 0.5 } else { guess }
}

#[inline]
fn gamma(l: &Likelihood<'_>) -> Outcome {
    // Minka's approximation (2002), from ln(mean) − mean(ln x).
    let mean = l.problem.mean();
    let gap = l.problem.mean_of(|x| log_gap(x, mean));
    let guess = usable(l, (3.0 - gap + sqrt(square(gap - 3.0) + 24.0 * gap)) / (12.0 * gap));
    let concentration = l.problem.fixed_or(0, below_one_if(l.problem.range().0 == 0.0, guess));
    l.search(&[concentration, concentration / mean], &[])
}

#[inline]
fn beta(l: &Likelihood<'_>) -> Outcome {
    let (mean, (low, high)) = (l.problem.mean(), l.problem.range());
    let total = usable(l, mean * (1.0 - mean) / square(l.problem.spread_of(|x| x - mean)) - 1.0).max(1e-3);
    l.search(&[below_one_if(low == 0.0, mean * total), below_one_if(high == 1.0, (1.0 - mean) * total)], &[])
}

#[inline]
fn weibull(l: &Likelihood<'_>) -> Outcome {
    if l.problem.range().0 == 0.0 {
        return l.search(&[l.problem.mean(), 0.5], &[]);
    }
    // Ratios to the largest observation keep the digits of data that is far from 0.
    let top = l.problem.range().1;
    let (loc, spread) = gumbel_moments(l, |x| ln_ratio(top, x));
    let scale = l.problem.fixed_or(0, top * exp(-loc));
    // The largest observation must not overflow the hazard.
    let limit = 30.0 / abs(ln_ratio(top, scale));
    l.search(&[scale, usable(l, 1.0 / spread).min(if spread > 0.0 { limit } else { f64::INFINITY })], &[])
}

#[inline]
fn pareto(l: &Likelihood<'_>) -> Outcome {
    let scale = l.problem.fixed_or(0, l.problem.range().0);
    let alpha = 1.0 / l.problem.mean_of(|x| abs(ln_ratio(x, scale)));
    l.exact(&[scale, alpha], &[f64::NAN, alpha])
}

/// The better of a search and of the limit as parameter 0 grows without bound, which is no maximum.
#[inline]
fn or_limit(l: &Likelihood<'_>, found: Solution, limit: impl FnOnce(f64) -> Outcome) -> Outcome {
    if l.problem.fixed[0].is_some() {
        return Ok(found);
    }
    let limit = limit(1e16)?;
    let is_better = found.log_likelihood < f64::INFINITY
        && limit.log_likelihood >= found.log_likelihood - 1e-13 * abs(found.log_likelihood);
    Ok(if is_better { Solution::without_maximum(limit.values, limit.log_likelihood) } else { found })
}

#[inline]
fn student_t(l: &Likelihood<'_>) -> Outcome {
    let (loc, scale) = placement(l, 1);
    let mut best = or_limit(l, l.search(&[3.0, loc, scale], &[])?, |df| {
        let loc = l.problem.fixed_or(1, l.problem.mean());
        l.exact(&[df, loc, l.problem.spread_of(|x| x - loc)], &[f64::NAN; 3])
    })?;
    if l.problem.starts.iter().any(Option::is_some) {
        return Ok(best);
    }
    // Where the data has groups, a very heavy tail around one of them can be a higher peak.
    let deciles = l.problem.quantiles::<11>(std::array::from_fn(|i| i as f64 / 10.0));
    for group in deciles.windows(3).filter(|group| group[0] < group[2]) {
        let start = [0.3, group[1], (group[2] - group[0]) / 2.0];
        let is_promising = start[2] < scale / 8.0 && l.height(&start)? > best.log_likelihood - l.problem.total_weight;
        let found = if is_promising { l.search(&start, &[]).ok() } else { None };
        let is_better =
            |found: &Solution| found.status == FitStatus::Converged && found.log_likelihood > best.log_likelihood;
        best = found.filter(is_better).unwrap_or(best);
    }
    Ok(best)
}

/// The best of searches from several shapes, unless the caller gave one.
///
/// Below −1 the density is infinite at its upper bound.
#[inline]
fn over_shapes(l: &Likelihood<'_>, search: impl Fn(f64) -> Outcome) -> Outcome {
    let bounded = |xi: f64| {
        let found = search(xi)?;
        let is_unbounded = found.status != FitStatus::Converged && found.values[2] < -0.99;
        Ok(if is_unbounded { Solution::without_maximum(found.values, f64::INFINITY) } else { found })
    };
    if l.problem.fixed[2].is_some() || l.problem.starts[2].is_some() {
        return bounded(0.0);
    }
    let rank = |found: &Solution| (found.status == FitStatus::Converged, found.reported_log_likelihood());
    [0.7, -0.3].into_iter().fold(bounded(0.0), |best, xi| match (best, bounded(xi)) {
        (Ok(best), Ok(other)) => Ok(if rank(&other) > rank(&best) { other } else { best }),
        (Ok(found), Err(_)) | (Err(_), Ok(found)) => Ok(found),
        (refused, _) => refused,
    })
}

#[inline]
fn extreme_value(l: &Likelihood<'_>) -> Outcome {
    let (median, spread) = placement(l, 0);
    over_shapes(l, |xi| l.search(&[median - 0.47 * spread, 1.27 * spread, xi], &[]))
}

#[inline]
fn excess(l: &Likelihood<'_>) -> Outcome {
    // The density falls from the lower bound, so the likelihood is greatest with that bound at the least observation.
    let loc = l.problem.fixed_or(0, l.problem.range().0);
    let (median, spread) = l.problem.robust_placement();
    over_shapes(l, |xi| l.search(&[loc, abs(median - loc).max(spread), xi], &[0]))
}

#[inline]
fn von_mises(l: &Likelihood<'_>) -> Outcome {
    let first = l.problem.values[0];
    let part = |from: f64, pick: fn((f64, f64)) -> f64| l.problem.mean_of(|x| pick(sin_cos_pi((x - from) * FRAC_1_PI)));
    let direction = first + libm::atan2(part(first, |(sin, _)| sin), part(first, |(_, cos)| cos));
    let loc = l.problem.fixed_or(0, libm::remainder(direction, 2.0 * PI));
    // One less the mean resultant length, without cancellation.
    let slack = l.problem.mean_of(|x| 2.0 * square(sin_cos_pi((x - loc) * (0.5 * FRAC_1_PI)).0));
    let length = 1.0 - slack;
    if length <= 1e-15 {
        return l.exact(&[loc, 0.0], &[f64::NAN; 2]);
    }
    // The approximation of Banerjee et al. (2005).
    let concentration =
        if slack < 1e-30 { f64::INFINITY } else { length * (2.0 - length * length) / (slack * (1.0 + length)) };
    l.search(&[loc, concentration], &[])
}

/// The likelihood has a local maximum at many of the observations, and none between them (Oliver, 1972). So the ends and the
/// peak take turns, and the peak tries the observations that suit the present ends best.
#[inline]
fn triangular(l: &Likelihood<'_>) -> Outcome {
    let (problem, (least, most)) = (l.problem, l.problem.range());
    let mut sorted: Vec<_> = problem.values.iter().copied().zip(problem.weights.iter().copied()).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let margin = (most - least) / sqrt(sorted.len() as f64);
    let mut best = Solution::without_maximum(vec![least - margin, most + margin, least], f64::INFINITY);
    let mut tried = Vec::new();
    while margin > 0.0 && tried.len() < 60 {
        let ([low, high], before) =
            ([best.values[0].min(least - margin / 16.0), best.values[1].max(most + margin / 16.0)], tried.len());
        // The sums of the logarithms on the rising side, less those that the same observations would have on the other.
        let (mut gain, mut below) = (0.0, 0.0);
        let mut heights: Vec<_> = (sorted.iter())
            .map(|&(x, weight)| {
                let [rise, fall] = [ln(x - low), ln(high - x)];
                (gain, below) = (gain + weight * (rise - fall), below + weight);
                (gain - below * rise - (problem.total_weight - below) * fall, x)
            })
            .collect();
        heights.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        heights.dedup_by_key(|(_, peak)| *peak);
        for peak in heights.iter().take(5).map(|(_, peak)| *peak).chain([least, most]) {
            if !tried.contains(&peak) {
                tried.push(peak);
                let found =
                    climb_within(l, &[low, high, peak], &[0, 1], &[(0, Kind::Below(least)), (1, Kind::Above(most))]);
                best = found.into_iter().fold(best, Solution::or_better);
            }
        }
        if tried.len() == before {
            break;
        }
    }
    // The peak's estimate is not regular, and the ends' errors would leave out its part.
    Ok(Solution { errors: vec![f64::NAN; 3], factor: Vec::new(), ..best })
}

#[inline]
fn bernoulli(l: &Likelihood<'_>) -> Outcome {
    let p = l.problem.mean();
    l.exact(&[p], &[sqrt(p * (1.0 - p))])
}

#[inline]
fn binomial(l: &Likelihood<'_>) -> Outcome {
    let (mean, most) = (l.problem.mean(), l.problem.range().1);
    let at = |n: f64| [n, (mean / n.max(1.0)).min(1.0)];
    let mut n = l.problem.fixed_or(0, most);
    if l.problem.fixed[0].is_none() && mean > 0.0 {
        // Without less spread than a Poisson distribution has, more trials are always better (Olkin et al., 1981).
        if l.problem.fixed[1].is_none() && square(l.problem.spread_of(|x| x - mean)) >= mean {
            return Ok(Solution::without_maximum(at(1e16).into(), l.height(&at(1e16))?));
        }
        // The profile likelihood has one peak, so gallop and then bisect for where it stops rising.
        let rises = |n: f64| {
            Ok::<_, crate::Error>(l.height(&at(n))? == f64::NEG_INFINITY || l.height(&at(n + 1.0))? > l.height(&at(n))?)
        };
        let (mut low, mut high) = (most - 1.0, most);
        while high < 1e15 && rises(high)? {
            (low, high) = (high, 2.0 * high);
        }
        while high - low > 1.0 && high < 4e15 {
            let middle = (0.5 * (low + high)).floor();
            if rises(middle)? { low = middle } else { high = middle }
        }
        n = high;
    }
    let [n, p] = at(n);
    let deviation = if l.problem.fixed[0].is_some() { sqrt(p * (1.0 - p) / n) } else { f64::NAN };
    l.exact(&[n, if most > n { 0.5 } else { p }], &[f64::NAN, deviation])
}

#[inline]
fn poisson(l: &Likelihood<'_>) -> Outcome {
    let rate = l.problem.mean();
    l.exact(&[rate], &[sqrt(rate)])
}

#[inline]
fn geometric(l: &Likelihood<'_>) -> Outcome {
    let p = 1.0 / (1.0 + l.problem.mean());
    l.exact(&[p], &[p * sqrt(1.0 - p)])
}

#[inline]
fn negative_binomial(l: &Likelihood<'_>) -> Outcome {
    let mean = l.problem.mean();
    let at = |failures: f64| [failures, mean / (mean + failures)];
    if mean == 0.0 && l.problem.fixed[1].is_none() {
        return l.exact(&at(1.0), &[f64::NAN; 2]);
    }
    let excess = square(l.problem.spread_of(|x| x - mean)) - mean;
    let guess = if excess > 0.0 { mean * mean / excess } else { 100.0 * mean.max(1.0) };
    or_limit(l, l.search(&at(l.problem.fixed_or(0, guess)), &[])?, |failures| {
        l.exact(&at(failures * mean.max(1.0)), &[f64::NAN; 2])
    })
}
