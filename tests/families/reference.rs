//! Agreement with the tables that `scripts/family_reference.py` writes.

use crate::families::{Entry, bounds, is_discrete, one, rank_zero};
use ndprob::ndarray::ArrayD;
use ndprob::prelude::*;
use ndprob::{Float, Result};

const ROUNDINGS: f64 = 8.0 * f64::EPSILON / 2.0;

/// The rows of a table for one family: its parameters, and the other numbers.
pub fn rows(table: &str, entry: Entry) -> Vec<(Vec<f64>, Vec<f64>)> {
    let number = |text: &str| text.parse::<f64>().unwrap();
    let own = table.lines().filter_map(|line| line.strip_prefix(entry.name)?.strip_prefix('\t')?.split_once('\t'));
    let rows: Vec<_> = own
        .map(|(params, rest)| (params.split(',').map(number).collect(), rest.split('\t').map(number).collect()))
        .collect();
    assert!(!rows.is_empty(), "the table has no rows for {}", entry.name);
    rows
}

/// A reference value, and how much one relative unit of error in the inputs would move it.
#[derive(Clone, Copy)]
pub struct Known {
    pub value: f64,
    sensitivity: f64,
}

pub struct Point {
    pub params: Vec<f64>,
    pub x: f64,
    pub log_prob: Known,
    /// `log_cdf` and `log_sf`.
    pub log_tails: [Known; 2],
}

pub fn points(entry: Entry) -> Vec<Point> {
    let point = |(params, cells): (Vec<f64>, Vec<f64>)| {
        let known = |i: usize| Known { value: cells[i], sensitivity: cells[i + 1] };
        Point { params, x: cells[0], log_prob: known(1), log_tails: [known(3), known(5)] }
    };
    rows(include_str!("points.tsv"), entry).into_iter().map(point).collect()
}

pub fn all_sets(entry: Entry) -> Vec<Vec<f64>> {
    let mut sets: Vec<_> = points(entry).into_iter().map(|point| point.params).collect();
    sets.dedup();
    sets
}

pub fn ordinary_sets(entry: Entry) -> Vec<Vec<f64>> {
    rows(include_str!("moments.tsv"), entry).into_iter().map(|(params, _)| params).collect()
}

pub fn evaluate<T: Float>(d: &DynDistribution<'_, T>, method: &str, x: &[T]) -> Result<ArrayD<T>> {
    match method {
        "log_prob" => d.log_prob(x),
        "cdf" => d.cdf(x),
        "sf" => d.sf(x),
        "log_cdf" => d.log_cdf(x),
        "log_sf" => d.log_sf(x),
        "icdf" => d.icdf(x),
        "isf" => d.isf(x),
        "icdf_log" => d.icdf_log(x),
        "isf_log" => d.isf_log(x),
        _ => panic!("there is no method {method}"),
    }
}

/// Collects every miss, so that a failure shows the whole regime.
#[derive(Default)]
pub struct Misses(Vec<String>);

impl Misses {
    pub fn check(&mut self, got: f64, expected: f64, tolerance: f64, what: impl FnOnce() -> String) {
        let close = got == expected || (got - expected).abs() <= tolerance || (got.is_nan() && expected.is_nan());
        if !close {
            self.0.push(format!("{}: got {got:e}, expected {expected:e} ± {tolerance:.1e}", what()));
        }
    }

    pub fn add(&mut self, miss: String) {
        self.0.push(miss);
    }

    pub fn finish(self) {
        assert!(self.0.is_empty(), "{} misses:\n{}", self.0.len(), self.0[..self.0.len().min(6)].join("\n"));
    }
}

pub fn values_match_mpmath(entry: Entry) {
    let (points, mut misses) = (points(entry), Misses::default());
    let (sets, xs): (Vec<_>, Vec<_>) =
        points.iter().cycle().take(points.len() + 64).map(|point| (point.params.clone(), point.x)).unzip();
    for (method, side) in [("log_prob", 0), ("log_cdf", 0), ("log_sf", 1), ("cdf", 0), ("sf", 1)] {
        let together = evaluate(&entry.batch(&sets), method, &xs).unwrap();
        for (Point { params, x, log_prob, log_tails }, &batched) in points.iter().zip(&together) {
            let Known { value, sensitivity } = if method == "log_prob" { *log_prob } else { log_tails[side] };
            let (expected, tolerance) = match method {
                "log_prob" => (value, 1e-12 * value.abs().max(1.0) + ROUNDINGS * sensitivity),
                "cdf" | "sf" => (value.exp(), value.exp() * (1e-12 + ROUNDINGS * sensitivity)),
                _ => (value, 1e-12 * value.abs() + ROUNDINGS * sensitivity),
            };
            let alone = one(evaluate(&entry.at(params), method, &[*x]));
            misses.check(alone, expected, tolerance + f64::MIN_POSITIVE, || format!("{params:?} {method}({x:e})"));
            misses.check(batched, alone, 0.0, || format!("{params:?} {method}({x:e}) in a batch"));
        }
    }
    misses.finish();
}

pub fn quantiles_match_mpmath(entry: Entry) {
    let mut misses = Misses::default();
    for Point { params, x, log_prob, log_tails } in points(entry) {
        let d = entry.at(&params);
        let upper = log_tails[1].value < log_tails[0].value;
        let Known { value: log_tail, sensitivity } = log_tails[usize::from(upper)];
        let (mass, error) = ((log_prob.value - log_tail).exp(), ROUNDINGS * (sensitivity + log_tail.abs() + 1.0));
        let (level, tolerance) = if is_discrete(&d) {
            // Aim inside the step at x, and allow as many steps as the inputs' roundings span.
            let inside = if upper { (0.5 * mass).ln_1p().min(-log_tail / 2.0) } else { (-0.5 * mass).ln_1p() };
            (log_tail + inside, (2.0 * error / mass.min(1.0)).floor())
        } else {
            (log_tail, 1e-12 * x.abs() + error / mass)
        };
        let [plain, log] = if upper { ["isf", "isf_log"] } else { ["icdf", "icdf_log"] };
        for (method, level) in [(plain, level.exp()), (log, level)] {
            if level.is_finite() && (method == log || level > f64::MIN_POSITIVE) {
                misses.check(one(evaluate(&d, method, &[level])), x, tolerance, || {
                    format!("{params:?} {method}({level:e})")
                });
            }
        }
    }
    misses.finish();
}

pub fn moments_match_scipy(entry: Entry) {
    let mut misses = Misses::default();
    for (params, expected) in rows(include_str!("moments.tsv"), entry) {
        let d = entry.at(&params);
        let got = [d.mean(), d.variance(), d.skewness(), d.kurtosis(), d.entropy()].map(one);
        for ((got, expected), name) in
            got.into_iter().zip(expected).zip(["mean", "variance", "skewness", "kurtosis", "entropy"])
        {
            // SciPy does not consistently tell a divergent moment from an undefined one.
            if expected.is_finite() || got.is_finite() {
                misses.check(got, expected, 1e-7 * expected.abs().max(0.1), || format!("{params:?} {name}"));
            }
        }
        misses.check(one(d.stddev()), got[1].sqrt(), 1e-14 * got[1].sqrt().min(f64::MAX), || {
            format!("{params:?} stddev")
        });
        misses.check(one(d.median()), one(d.icdf(0.5)), 1e-14, || format!("{params:?} median"));
    }
    misses.finish();
}

pub fn mode_has_the_greatest_density(entry: Entry) {
    for params in ordinary_sets(entry) {
        let d = entry.at(&params);
        let count = entry.few(2000).max(20);
        let levels: Vec<f64> = (1..count).map(|i| i as f64 / count as f64).collect();
        let greatest = d.log_prob(d.icdf(levels).unwrap()).unwrap().fold(f64::MIN, |most, &height| most.max(height));
        let mode = one(d.mode());
        assert!(one(d.log_prob(mode)) >= greatest - 1e-10, "{params:?}: the mode {mode} is below {greatest}");
    }
}

pub fn f32_matches_f64(entry: Entry) {
    let (mut misses, mut compared) = (Misses::default(), 0);
    let rounded = |value: f64| f64::from(value as f32);
    for Point { params, x, log_tails, .. } in points(entry) {
        let params: Vec<f64> = params.into_iter().map(rounded).collect();
        let Ok(single) = (entry.single)(&rank_zero(&params)) else { continue };
        let (d, [cdf, sf]) = (entry.at(&params), log_tails.map(|tail| tail.value));
        let ([low, high], discrete) = (bounds(&d), is_discrete(&d));
        let at_x = ["log_prob", "cdf", "sf", "log_cdf", "log_sf"].map(|method| (method, x));
        let at_level = [("icdf", cdf.exp()), ("isf", sf.exp()), ("icdf_log", cdf), ("isf_log", sf)];
        for (method, argument) in at_x.into_iter().chain(at_level) {
            let (argument, inverse) = (rounded(argument), method.starts_with('i'));
            let expected = one(evaluate(&d, method, &[argument]));
            // What eight roundings of each input in f32 would do, measured on the f64 code.
            let nudged = |i: usize, factor: f64| {
                let mut inputs = [&params[..], &[argument]].concat();
                inputs[i] *=
                    if discrete && inputs[i].fract() == 0.0 && inputs[i].abs() < 1e7 && !(inverse && i == params.len())
                    {
                        1.0
                    } else {
                        factor
                    };
                if discrete && inputs[i].abs() >= 1e7 {
                    inputs[i] = inputs[i].round();
                }
                let (params, argument) = inputs.split_at(params.len());
                let moved = (entry.double)(&rank_zero(params))
                    .and_then(|d| evaluate(&d, method, &[if inverse { argument[0].min(1.0) } else { argument[0] }]));
                moved.map_or(0.0, |moved| (moved.item().unwrap() - expected).abs())
            };
            let step = 4.0 * f64::from(f32::EPSILON);
            let slack: f64 = (0..=params.len()).map(|i| nudged(i, 1.0 + step).max(nudged(i, 1.0 - step))).sum();
            // A subnormal level has too few digits to tell neighbouring counts apart.
            let is_coarse = inverse && discrete && !(argument as f32).is_normal();
            if !is_coarse
                && expected.is_finite()
                && expected.abs() < 1e38
                && (inverse || (low <= argument && argument <= high))
            {
                let floor = if method == "log_prob" { 1.0 } else { 1e-32 };
                let got = one(evaluate(&single, method, &[argument as f32])).into();
                misses.check(got, expected, 1e-5 * expected.abs().max(floor) + slack, || {
                    format!("{params:?} {method}({argument:e})")
                });
                compared += 1;
            }
        }
    }
    assert!(compared > 20);
    misses.finish();
}
