//! The maximum of any family's likelihood, from its formulas alone.
//!
//! Newton's method does the work. Around it lie the searches for the parameters that it cannot move: whole numbers, ends of
//! the support that sit on an observation, and a location where the likelihood has a corner.

use super::FitStatus::{Converged, NoMaximum, NotConverged};
use super::anatomy::Anatomy;
use super::likelihood::Likelihood;
use super::problem::{Outcome, Problem, Solution};
use super::search::Kind;
use super::starts::{Starter, thinned};
use crate::kernel::{End, Formulas, combinations};
use crate::math::abs;

/// A parameter that is an end of the support, with the kind that keeps it beyond the observations.
pub type Limit = (usize, Kind);

/// `points` has a number for each observation, and `hint` may be a good start.
#[inline]
pub fn solve(
    family: &Formulas,
    anatomy: &Anatomy,
    problem: &Problem,
    mut points: Problem,
    mut hint: Option<Vec<f64>>,
) -> Outcome {
    let (median, spread) = points.robust_placement();
    let spread = if spread > 0.0 { spread } else { (1e-3 * abs(median)).max(1e-3 * f64::from(median == 0.0)) };
    let kinds = anatomy.kinds(family, spread);
    // Far from the origin a location has few digits to spare, so there the search runs on the data's offsets.
    let centre = if !anatomy.location.is_empty() && abs(median) > 100.0 * spread { median } else { 0.0 };
    let mut own = if family.is_discrete { with_ties_merged(problem) } else { problem.clone() };
    [&mut own, &mut points].into_iter().for_each(|problem| subtract(problem, centre, &anatomy.location));
    hint.iter_mut().for_each(|values| anatomy.transform(values, 1.0, -centre));

    let likelihood = Likelihood { problem: &own, family, kinds: &kinds };
    let free: Vec<_> = (0..kinds.len()).filter(|&k| own.fixed[k].is_none()).collect();
    let (limits, few) = (limits(anatomy, &likelihood, &free), thinned(&own));
    let starter = Starter { likelihood: Likelihood { problem: &few, ..likelihood }, anatomy, limits: &limits, spread };
    let mut starts = starter.starts(&points, hint.clone());
    // An observation that the few left out may have parameters of its own, and lie outside their support.
    if own.each.iter().any(|each| !each.is_empty())
        && !likelihood.total(&starts[0].values, &mut []).is_ok_and(f64::is_finite)
    {
        starts = Starter { likelihood, ..starter }.starts(&points, hint);
    }
    let peaks = starts.iter().filter_map(|start| match start.score {
        f64::INFINITY => Some(Solution::without_maximum(start.values.clone(), f64::INFINITY)),
        _ => over_whole_numbers(&likelihood, &start.values, &free, &limits),
    });
    let mut best = peaks.reduce(Solution::or_better).ok_or_else(|| likelihood.first_impossible(&starts[0].values))?;
    if centre != 0.0 {
        let original = Likelihood { problem, ..likelihood };
        anatomy.transform(&mut best.values, 1.0, centre);
        best.values = original.with_fixed(&best.values);
        let rounded =
            original.total(&best.values, &mut []).ok().filter(|own| own.is_finite() && best.log_likelihood.is_finite());
        best.log_likelihood = rounded.unwrap_or(best.log_likelihood);
    }
    Ok(best)
}

/// Counts repeat, so each distinct one can stand for all its copies.
#[inline]
fn with_ties_merged(problem: &Problem) -> Problem {
    let columns = || [&problem.values, &problem.highs].into_iter().chain(&problem.window).chain(&problem.each);
    let key = |row: usize| columns().filter(|own| own.len() > 1).map(move |own| own[row].to_bits());
    let mut order: Vec<_> = (0..problem.weights.len()).collect();
    order.sort_by(|&a, &b| problem.known(a).cmp(&problem.known(b)).then_with(|| key(a).cmp(key(b))));
    let ties = order.chunk_by(|&a, &b| key(a).eq(key(b)));
    let (rows, weights): (Vec<_>, _) =
        ties.map(|ties| (ties[0], ties.iter().map(|&row| problem.weights[row]).sum::<f64>())).unzip();
    problem.picked(&rows, weights)
}

/// Moves the observations, and the given values of the parameters that move with them.
fn subtract(problem: &mut Problem, centre: f64, location: &[usize]) {
    let Problem { values, highs, window, fixed, starts, each, .. } = problem;
    [values, highs].into_iter().chain(window).flatten().for_each(|x| *x -= centre);
    for &k in location {
        fixed[k].iter_mut().chain(&mut starts[k]).chain([&mut each[k]]).flatten().for_each(|x| *x -= centre);
    }
}

#[inline]
fn limits(anatomy: &Anatomy, likelihood: &Likelihood<'_>, free: &[usize]) -> Vec<Limit> {
    let problem = likelihood.problem;
    let extremes = [problem.upper_ends().iter().copied().fold(f64::INFINITY, f64::min), problem.range().1];
    let limit = |side: usize| match anatomy.ends[side] {
        End::Parameter(k, gap)
            if free.contains(&k) && likelihood.kinds[k] != Kind::Whole && extremes[side].is_finite() =>
        {
            Some((k, [Kind::Below, Kind::Above][side](extremes[side] - gap)))
        }
        _ => None,
    };
    (0..2).filter_map(limit).collect()
}

/// Climbs over the free whole numbers by steps and by factors, with the best real parameters at each.
#[inline]
fn over_whole_numbers(
    likelihood: &Likelihood<'_>,
    start: &[f64],
    free: &[usize],
    limits: &[Limit],
) -> Option<Solution> {
    let (whole, real): (Vec<_>, Vec<_>) = free.iter().partition(|&&k| likelihood.kinds[k] == Kind::Whole);
    let mut best = climb_within(likelihood, start, &real, limits)?;
    let directions = combinations(&vec![vec![0.0, 1.0, -1.0]; whole.len()]);
    let moved = |from: &Solution, direction: &[f64], change: &dyn Fn(f64, f64) -> f64| {
        let mut values = from.values.clone();
        whole.iter().zip(direction).for_each(|(&k, &sign)| values[k] = change(values[k], sign).round());
        let is_new = values != from.values && likelihood.family.is_valid(&values);
        is_new
            .then(|| climb_within(likelihood, &values, &real, limits))
            .flatten()
            .filter(|own| own.log_likelihood.is_finite())
    };
    let is_far = |own: &Solution| whole.iter().any(|&k| abs(own.values[k]) > 1e4 * (1.0 + abs(start[k])));
    for _ in 0..if whole.is_empty() { 0 } else { 100 } {
        let before = best.log_likelihood;
        for (direction, is_factor) in
            [true, false].into_iter().flat_map(|own| directions[1..].iter().map(move |direction| (direction, own)))
        {
            let mut step = 1.0;
            loop {
                let change = |value: f64, sign: f64| {
                    if is_factor { value * libm::pow(1.0 + step / 8.0, sign) } else { value + sign * step }
                };
                match moved(&best, direction, &change)
                    .filter(|next| next.log_likelihood > best.log_likelihood + 1e-10 && !is_far(&best))
                {
                    Some(next) => (best, step) = (next, 2.0 * step),
                    None => break,
                }
            }
        }
        if best.log_likelihood == before && !is_far(&best) {
            best = along_ridge(likelihood, &best.values, free, limits)
                .filter(|own| own.log_likelihood > before + 1e-10)
                .unwrap_or(best);
        }
        if best.log_likelihood == before {
            let is_level = |direction: &Vec<f64>| {
                moved(&best, direction, &|value, sign| value * (1.0 + abs(sign)))
                    .is_some_and(|own| own.log_likelihood > before - 1e-7)
            };
            let status = if is_far(&best) || directions[1..].iter().any(is_level) { NoMaximum } else { best.status };
            // The errors of the real parameters would leave out the part of the whole ones.
            free.iter().for_each(|&k| best.errors[k] = f64::NAN);
            return Some(Solution { factor: Vec::new(), status, ..best });
        }
    }
    Some(if whole.is_empty() {
        best
    } else {
        Solution { status: NotConverged, ..Solution::without_maximum(best.values, best.log_likelihood) }
    })
}

/// The best of some moves of one whole number, with the others fitted again. Between several, a ridge can run in any direction.
#[inline]
fn along_ridge(likelihood: &Likelihood<'_>, start: &[f64], free: &[usize], limits: &[Limit]) -> Option<Solution> {
    let whole: Vec<_> = free.iter().copied().filter(|&k| likelihood.kinds[k] == Kind::Whole).collect();
    let moved = &|k: usize, step: f64| {
        // Counts of one population tend to move in proportion.
        let (mut together, mut alone) = (start.to_vec(), start.to_vec());
        whole.iter().for_each(|&i| together[i] = (start[i] * (1.0 + step / start[k])).round());
        alone[k] += step;
        let others: Vec<_> = free.iter().copied().filter(|&other| other != k).collect();
        let mut valid = [together, alone].into_iter().filter(|own| likelihood.family.is_valid(own));
        valid.find_map(|own| over_whole_numbers(likelihood, &own, &others, limits))
    };
    let steps = |k: usize| [1.0, (start[k] / 8.0).round().max(2.0)].into_iter().flat_map(|step| [-step, step]);
    let moves = whole.iter().filter(|_| whole.len() > 1).flat_map(|&k| steps(k).filter_map(move |step| moved(k, step)));
    moves.max_by(|a, b| a.log_likelihood.total_cmp(&b.log_likelihood))
}

/// The best of the searches with each end of the support either on the nearest observation, or beyond it.
#[inline]
pub fn climb_within(likelihood: &Likelihood<'_>, start: &[f64], free: &[usize], limits: &[Limit]) -> Option<Solution> {
    let (mut kinds, mut best) = (likelihood.kinds.to_vec(), None::<Solution>);
    limits.iter().for_each(|&(k, kind)| kinds[k] = kind);
    let likelihood = Likelihood { kinds: &kinds, ..*likelihood };
    for on_edge in (0..1 << limits.len()).rev() {
        let (mut values, mut free, mut edges) = (start.to_vec(), free.to_vec(), Vec::new());
        for (_, &(k, kind)) in limits.iter().enumerate().filter(|(bit, _)| on_edge >> bit & 1 == 1) {
            let (Kind::Below(limit) | Kind::Above(limit)) = kind else { continue };
            edges.push((k, limit - values[k]));
            values[k] = limit;
            free.retain(|&other| other != k);
        }
        let Some(found) = climb(&likelihood, values, &free) else { continue };
        // If the likelihood still rises towards each edge, no search within them can do better.
        if found.status == Converged && !edges.is_empty() && edges.len() == limits.len() {
            let mut slopes = vec![0.0; start.len()];
            if likelihood.total(&found.values, &mut slopes).is_ok()
                && edges.iter().all(|&(k, towards)| slopes[k] * towards > 0.0)
            {
                return Some(found);
            }
        }
        best = best.into_iter().chain([found]).reduce(Solution::or_better);
    }
    // A search that rounding stopped next to an edge was climbing a density that is infinite there.
    best.map(|best| {
        let at_edge = |&(k, kind): &Limit| {
            let (Kind::Below(limit) | Kind::Above(limit)) = kind else { return false };
            let mut values = best.values.clone();
            values[k] = limit;
            likelihood.total(&values, &mut []).is_ok_and(|own| own == f64::INFINITY)
        };
        let is_unbounded = best.status != Converged && limits.iter().any(at_edge);
        if is_unbounded { Solution::without_maximum(best.values, f64::INFINITY) } else { best }
    })
}

/// Newton's method, and then bisection if it has met a corner. It gives nothing if the likelihood is not finite at the start.
#[inline]
pub fn climb(likelihood: &Likelihood<'_>, start: Vec<f64>, free: &[usize]) -> Option<Solution> {
    let found = climb_smoothly(likelihood, start, free)?;
    let location = free.iter().copied().find(|&k| matches!(likelihood.kinds[k], Kind::Plain(_)));
    let Some(k) = location.filter(|_| found.log_likelihood.is_finite() && !is_round(likelihood, &found)) else {
        return Some(found);
    };
    let is_higher = |own: &Solution| own.log_likelihood >= found.log_likelihood - 1e-11 * abs(found.log_likelihood);
    Some(over_corner(likelihood, &found.values, free, k).filter(is_higher).unwrap_or(found))
}

#[inline]
fn climb_smoothly(likelihood: &Likelihood<'_>, start: Vec<f64>, free: &[usize]) -> Option<Solution> {
    likelihood.with_search(free, |search| match free {
        [] => {
            let total = likelihood.total(&start, &mut []).ok().filter(|own| own.is_finite())?;
            Some(Solution::converged(start.clone(), vec![f64::NAN; start.len()], total))
        }
        _ => search.climb(start),
    })
}

/// Whether the log-likelihood falls at one standard error by anything like the half that the curvature promises.
#[inline]
fn is_round(likelihood: &Likelihood<'_>, found: &Solution) -> bool {
    let mut directions =
        found.factor.chunks(found.values.len()).filter(|own| own.iter().any(|&part| part != 0.0)).peekable();
    let height = |direction: &[f64], sign: f64| {
        let values: Vec<_> = found.values.iter().zip(direction).map(|(value, part)| value + sign * part).collect();
        likelihood.total(&values, &mut []).unwrap_or(f64::NEG_INFINITY)
    };
    found.status == Converged
        && directions.peek().is_some()
        && directions.all(|own| height(own, 1.0) + height(own, -1.0) < 2.0 * found.log_likelihood - 0.1)
}

/// Bisects for where the slope in parameter `k` changes its sign, with the best of the other parameters at each try.
#[inline]
fn over_corner(likelihood: &Likelihood<'_>, start: &[f64], free: &[usize], k: usize) -> Option<Solution> {
    let (others, mut values): (Vec<_>, _) =
        (free.iter().copied().filter(|&other| other != k).collect(), start.to_vec());
    let mut rises = |step: f64| {
        values[k] = likelihood.kinds[k].moved(start, k, step);
        values = climb_smoothly(likelihood, values.clone(), &others).filter(|own| own.status == Converged)?.values;
        let mut slopes = vec![0.0; start.len()];
        likelihood.total(&values, &mut slopes).ok().map(|_| slopes[k] > 0.0)
    };
    let (is_rising, mut near) = (rises(0.0)?, 0.0);
    let mut far = if is_rising { 1e-9 } else { -1e-9 };
    while rises(far)? == is_rising {
        (near, far) = (far, Some(16.0 * far).filter(|&far| abs(far) < 100.0)?);
    }
    while abs(far - near) > 1e-12 {
        let middle = near.midpoint(far);
        *if rises(middle)? == is_rising { &mut near } else { &mut far } = middle;
    }
    likelihood.with_search(free, |search| search.at_corner(values))
}
