//! Where to start the search for any family's maximum.
//!
//! Each of a few shapes is moved and stretched until its quartiles are the data's, and is scored on a few observations that
//! stand for all. The best are then improved by ever longer steps.

use super::anatomy::Anatomy;
use super::general::Limit;
use super::likelihood::Likelihood;
use super::problem::Problem;
use super::search::Kind;
use crate::kernel::{End, combinations};

/// About how many observations of each kind stand for all.
const FEW: usize = 24;

pub struct Starter<'s> {
    /// That of a few observations.
    pub likelihood: Likelihood<'s>,
    pub anatomy: &'s Anatomy,
    pub limits: &'s [Limit],
    pub spread: f64,
}

/// Some parameters, with their log-likelihood for each unit of weight, and the quartiles that they were placed on.
#[derive(Clone)]
pub struct Start {
    pub values: Vec<f64>,
    pub score: f64,
    quartiles: [f64; 3],
}

impl Starter<'_> {
    /// The starts that are worth a search, from the best on. `points` has a number for each observation.
    #[inline]
    pub fn starts(&self, points: &Problem, hint: Option<Vec<f64>>) -> Vec<Start> {
        let [a, b, c, lower, median, upper, d, e, f] =
            points.quantiles([0.1, 0.2, 0.3, 0.25, 0.5, 0.75, 0.7, 0.8, 0.9]);
        let mut places = vec![if upper > lower {
            [lower, median, upper]
        } else {
            [median - self.spread, median, median + self.spread]
        }];
        // Where the data has groups, a heavy tail around one of them can be a higher peak.
        let is_open = self.anatomy.ends == [f64::NEG_INFINITY, f64::INFINITY].map(End::Fixed);
        let is_tight = |[low, _, high]: &[f64; 3]| is_open && low < high && high - low < self.spread / 4.0;
        places.extend([[a, b, c], [d, e, f]].into_iter().filter(is_tight));
        let shapes = combinations(&(0..self.likelihood.kinds.len()).map(|k| self.grid(k, points)).collect::<Vec<_>>());
        // Each sign of a shape may have a peak of its own, and so may each whole number.
        let region = |(&x, &kind): (&f64, &Kind)| {
            if kind == Kind::Whole { x as i64 } else { (kind == Kind::Wide && x < 0.0).into() }
        };
        let regions = |own: &Start| Vec::from_iter(own.values.iter().zip(self.likelihood.kinds).map(region));
        let mut starts = Vec::new();
        for &place in &places {
            let mut all: Vec<_> = shapes.iter().map(|shape| self.placed(shape.clone(), place)).collect();
            all.sort_by(|a, b| regions(a).cmp(&regions(b)).then(b.score.total_cmp(&a.score)));
            all.dedup_by_key(|own| regions(own));
            starts.extend(all.into_iter().map(|start| self.improved(start)));
        }
        starts.extend(hint.map(|values| self.mended(values, places[0])));
        starts.sort_by(|a, b| b.score.total_cmp(&a.score));
        // Starts that score alike are most likely on one slope.
        starts.dedup_by(|worse, better| regions(worse) == regions(better) && worse.quartiles == better.quartiles);
        let least = starts[0].score - 1.0;
        starts.retain(|own| own.score >= least);
        starts.truncate(4);
        starts
    }

    /// The value that the caller has given a parameter.
    fn given(&self, k: usize) -> Option<f64> {
        let Problem { fixed, starts, .. } = self.likelihood.problem;
        fixed[k].as_ref().or(starts[k].as_ref()).map(|own| own[0])
    }

    /// The values that one parameter is tried at, before the distribution is placed.
    #[inline]
    fn grid(&self, k: usize, points: &Problem) -> Vec<f64> {
        let (is_shape, (least, most)) = (!self.anatomy.anchors().contains(&Some(k)), points.range());
        let is_placed = self.anatomy.is_placed(k);
        match (self.given(k), &self.anatomy.ordinary, self.likelihood.kinds[k]) {
            (Some(value), ..) if !is_placed => vec![value],
            (_, Some(ordinary), _) if !is_shape => vec![ordinary[k]],
            (.., Kind::Positive) => vec![0.5, 1.5, 6.0],
            (.., Kind::Probability) => vec![0.1, 0.5, 0.9],
            (.., Kind::Whole) => {
                let mut all = vec![
                    least.floor(),
                    most.ceil(),
                    2.0 * most.ceil() + 1.0,
                    4.0 * most.ceil() + 2.0,
                    16.0 * most.ceil() + 8.0,
                ];
                all.dedup();
                all
            }
            _ => vec![-3.0, -0.3, 0.3, 0.9, 3.0],
        }
    }

    /// The same shape, with the family's quartiles as near to these as it can have them.
    #[inline]
    fn placed(&self, mut values: Vec<f64>, quartiles @ [lower, median, upper]: [f64; 3]) -> Start {
        let (family, [location, scale]) = (self.likelihood.family, self.anatomy.anchors());
        if location.or(scale).is_some() && family.is_valid(&values) {
            let own = [0.25, 0.5, 0.75].map(|level| family.quantile(&values, level));
            let factor = match (location, scale) {
                (_, None) => 1.0,
                (None, _) if (median / own[1]).is_normal() && median / own[1] > 0.0 => median / own[1],
                _ => (upper - lower) / (own[2] - own[0]),
            };
            self.anatomy.transform(&mut values, factor, median - factor * own[1]);
        }
        self.mended(values, quartiles)
    }

    /// The start with the caller's own values, and with a support that is widened to hold every observation.
    #[inline]
    fn mended(&self, mut values: Vec<f64>, quartiles: [f64; 3]) -> Start {
        let mut first = None;
        for _ in 0..30 {
            for &(k, limit) in self.limits {
                let is_positive = self.likelihood.kinds[k] == Kind::Positive;
                values[k] = match limit {
                    Kind::Below(limit) => values[k].min((limit - self.spread / 16.0).max(if is_positive {
                        limit / 2.0
                    } else {
                        f64::MIN
                    })),
                    Kind::Above(limit) => values[k].max(limit + self.spread / 16.0),
                    _ => values[k],
                };
            }
            let start = self.scored(values.clone(), quartiles);
            if start.score > f64::NEG_INFINITY {
                return start;
            }
            first.get_or_insert(start);
            if self.anatomy.scaling.is_empty() || !self.likelihood.family.is_valid(&values) {
                break;
            }
            self.anatomy.transform(&mut values, 4.0, -3.0 * quartiles[1]);
        }
        first.expect("there was a try")
    }

    #[inline]
    fn scored(&self, mut values: Vec<f64>, quartiles: [f64; 3]) -> Start {
        values.iter_mut().enumerate().for_each(|(k, value)| *value = self.given(k).unwrap_or(*value));
        let total =
            self.likelihood.family.is_valid(&values).then(|| self.likelihood.total(&values, &mut []).ok()).flatten();
        let score = total
            .filter(|own| !own.is_nan())
            .map_or(f64::NEG_INFINITY, |own| own / self.likelihood.problem.total_weight);
        Start { values, score, quartiles }
    }

    /// Moves one parameter at a time, by steps that double while they gain.
    #[inline]
    fn improved(&self, mut best: Start) -> Start {
        let (kinds, anchors) = (self.likelihood.kinds, self.anatomy.anchors());
        let is_limited = |k: usize| self.limits.iter().any(|limit| limit.0 == k);
        let free: Vec<_> = (0..kinds.len())
            .filter(|&k| self.given(k).is_none() && kinds[k] != Kind::Whole && !is_limited(k))
            .collect();
        for _ in 0..6 {
            let before = best.score;
            for (&k, mut step) in free.iter().flat_map(|k| [(k, 0.7), (k, -0.7)]) {
                while best.score.is_finite() && f64::abs(step) < 100.0 {
                    let mut values = best.values.clone();
                    values[k] = kinds[k].moved(&values, k, step);
                    let next = if anchors.contains(&Some(k)) {
                        self.scored(values, best.quartiles)
                    } else {
                        self.placed(values, best.quartiles)
                    };
                    // A small gain may lead along a plateau towards a limit, where the search would find no slope.
                    if next.score < best.score + 0.02 {
                        break;
                    }
                    (best, step) = (next, 2.0 * step);
                }
            }
            if best.score == before {
                break;
            }
        }
        best
    }
}

/// A few observations of each kind, with the least and the greatest among them, each with the weight of its neighbours.
#[inline]
pub fn thinned(problem: &Problem) -> Problem {
    let mut order: Vec<_> =
        (0..problem.weights.len()).map(|row| (problem.known(row), problem.typical(row), row)).collect();
    order.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2)));
    let (mut rows, mut weights) = (Vec::new(), Vec::new());
    for kind in order.chunk_by(|a, b| a.0 == b.0) {
        let (first, rest) = kind.split_at(1);
        let (middle, last) = rest.split_at(rest.len().saturating_sub(1));
        for run in [first]
            .into_iter()
            .chain(middle.chunks(middle.len().div_ceil(FEW).max(1)))
            .chain([last])
            .filter(|run| !run.is_empty())
        {
            rows.push(run[run.len() / 2].2);
            weights.push(run.iter().map(|own| problem.weights[own.2]).sum());
        }
    }
    problem.picked(&rows, weights)
}
