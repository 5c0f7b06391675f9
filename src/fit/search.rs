//! A damped Newton search for the maximum of a likelihood.
//!
//! The curvature comes from differences of the analytic gradient. Data far from the origin leaves a ridge that may be a
//! million times narrower than it is long, where differences along the parameters' own axes would have no digits. So
//! each step also rescales and turns the axes, until the peak looks round along them.

use super::FitStatus;
use super::problem::Solution;
use crate::Result;
use crate::linalg::{cholesky, dot, set_identity, solve, solve_transposed};
use crate::math::{abs, exp, ln, sigmoid, sqrt};

/// How the search moves a parameter.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// By adding multiples of the given parameter.
    Loc(usize),
    /// By adding multiples of a number.
    Plain(f64),
    /// By adding near 0, and by factors far from it.
    Wide,
    /// By factors.
    Positive,
    /// By factors of its distance from a limit that it stays below, or above.
    Below(f64),
    Above(f64),
    /// On the log-odds.
    Probability,
    /// Not at all.
    Whole,
}

impl Kind {
    /// How much parameter `index` changes in a small step of length 1.
    fn unit(self, values: &[f64], index: usize) -> f64 {
        match self {
            Self::Loc(scale) => values[scale],
            Self::Plain(unit) => unit,
            Self::Wide => libm::hypot(1.0, values[index]),
            Self::Positive => values[index],
            Self::Below(limit) | Self::Above(limit) => abs(values[index] - limit),
            Self::Probability => values[index] * (1.0 - values[index]),
            Self::Whole => 1.0,
        }
    }

    /// Parameter `index` after a step.
    pub fn moved(self, values: &[f64], index: usize, step: f64) -> f64 {
        let value = values[index];
        match self {
            _ if step == 0.0 => value,
            Self::Wide => libm::sinh(libm::asinh(value) + step),
            Self::Positive => value * exp(step),
            Self::Below(limit) => limit - (limit - value) * exp(-step),
            Self::Above(limit) => limit + (value - limit) * exp(step),
            Self::Probability => sigmoid(ln(value / (1.0 - value)) + step),
            _ => value + step * self.unit(values, index),
        }
    }
}

/// A log-likelihood as a function of its parameters.
#[derive(Clone, Copy)]
pub struct Surface<'s> {
    /// It adds the gradient to the second slice, unless that is empty.
    #[allow(clippy::type_complexity)]
    pub total: &'s dyn Fn(&[f64], &mut [f64]) -> Result<f64>,
    pub kinds: &'s [Kind],
    /// The sum of the observations' weights.
    pub weight: f64,
}

/// A point of the search. The height and the slopes are per unit weight, and the slopes are in each parameter's
/// [`unit`](Search::unit).
struct Point {
    values: Vec<f64>,
    height: f64,
    slopes: Vec<f64>,
}

/// A search over the parameters numbered in `free`.
pub struct Search<'s> {
    surface: Surface<'s>,
    free: &'s [usize],
    /// One row for each axis of the search: how far it moves each free parameter, in that parameter's unit.
    axes: Vec<f64>,
}

impl<'s> Search<'s> {
    pub fn new(surface: Surface<'s>, free: &'s [usize]) -> Self {
        let mut axes = vec![0.0; free.len() * free.len()];
        set_identity(&mut axes, free.len());
        Self { surface, free, axes }
    }

    fn unit(&self, values: &[f64], index: usize) -> f64 {
        self.surface.kinds[index].unit(values, index)
    }

    /// The point at `values`, if the likelihood is finite there.
    #[inline]
    fn point(&self, values: Vec<f64>) -> Option<Point> {
        let (mut gradient, weight) = (vec![0.0; values.len()], self.surface.weight);
        let height = (self.surface.total)(&values, &mut gradient).ok()? / weight;
        let slopes: Vec<f64> = self.free.iter().map(|&i| gradient[i] * self.unit(&values, i) / weight).collect();
        (height.is_finite() && slopes.iter().all(|slope| slope.is_finite())).then_some(Point { values, height, slopes })
    }

    /// The point that is `length · direction` away from `from`.
    fn moved(&self, from: &Point, direction: &[f64], length: f64) -> Option<Point> {
        let mut values = from.values.clone();
        for (&index, step) in self.free.iter().zip(direction.iter().map(|part| part * length)) {
            values[index] = self.surface.kinds[index].moved(&from.values, index, step);
        }
        self.point(values)
    }

    fn axes(&self) -> impl Iterator<Item = &[f64]> {
        self.axes.chunks(self.free.len())
    }

    /// How far along the shortest axis one rounding of the parameters reaches.
    fn resolution(&self, at: &Point) -> f64 {
        let sizes = self.free.iter().map(|&index| abs(at.values[index]) / self.unit(&at.values, index));
        f64::EPSILON * sizes.fold(1.0, f64::max) / self.axes().map(longest).fold(1.0, f64::min)
    }

    /// Minus the Hessian along the axes, from differences of about this width. Near an edge of the support they are shorter.
    #[inline]
    fn curvature(&self, at: &Point, usual: f64) -> Option<Vec<f64>> {
        let n = self.free.len();
        // A location's unit moves with the scale, which is no part of the curvature.
        let slope = |point: &Point, j: usize| match self.surface.kinds[self.free[j]] {
            Kind::Loc(scale) => point.slopes[j] * (at.values[scale] / point.values[scale]),
            _ => point.slopes[j],
        };
        let mut rows = vec![];
        for axis in self.axes() {
            let (before, after, width) = (0..6).find_map(|tries| {
                let width = usual * libm::exp10(f64::from(-2 * tries));
                Some((self.moved(at, axis, -width)?, self.moved(at, axis, width)?, width))
            })?;
            let change: Vec<f64> = (0..n).map(|j| (slope(&before, j) - slope(&after, j)) / (2.0 * width)).collect();
            rows.extend(self.axes().map(|other| dot(other, &change)));
        }
        Some((0..n * n).map(|cell| 0.5 * (rows[cell] + rows[cell % n * n + cell / n])).collect())
    }

    /// Shortens each axis along which the peak is far too narrow for the differences, and says whether there was one.
    fn shorten_steep_axes(&mut self, curvature: &[f64]) -> bool {
        let (n, mut any) = (self.free.len(), false);
        for (axis, &own) in self.axes.chunks_mut(n).zip(curvature.iter().step_by(n + 1)) {
            if abs(own) > 1e4 && longest(axis) > 1e-13 {
                // The difference may have spanned the whole peak, so it only says which way to go.
                let factor = sqrt(abs(own)).min(1e3);
                axis.iter_mut().for_each(|part| *part /= factor);
                any = true;
            }
        }
        any
    }

    /// The axes along which a curvature with this Cholesky factor is the identity matrix.
    fn round_axes(&self, factor: &[f64]) -> Vec<f64> {
        let (n, mut axes) = (self.free.len(), self.axes.clone());
        crate::linalg::apply_to_columns(&mut axes, n, &|column| solve(factor, column));
        axes
    }

    /// Climbs from `start`, or gives `None` if the likelihood is not finite there.
    #[inline]
    pub fn climb(mut self, start: Vec<f64>) -> Option<Solution> {
        let (mut at, n) = (self.point(start.clone())?, self.free.len());
        let (mut peak_axes, mut status, mut is_unbounded) = (Vec::new(), FitStatus::NotConverged, false);
        let weight = self.surface.weight;
        for _ in 0..300 {
            // This width balances the errors of truncation and of rounding.
            let Some(curvature) = self.curvature(&at, libm::cbrt(self.resolution(&at)).clamp(1e-5, 0.1)) else { break };
            if self.shorten_steep_axes(&curvature) {
                continue;
            }
            let Some((factor, damping)) = damped_factor(&curvature, n) else { break };
            let mut along: Vec<f64> = self.axes().map(|axis| dot(axis, &at.slopes)).collect();
            solve(&factor, &mut along);
            let gain = dot(&along, &along);
            solve_transposed(&factor, &mut along);
            let step: Vec<f64> = (0..n).map(|j| self.axes().zip(&along).map(|(axis, by)| axis[j] * by).sum()).collect();
            let (reach, blur) = (longest(&step), self.resolution(&at).min(1e-3));
            let noise = 1e-14 * abs(at.height).max(1.0) + blur * blur;
            let next = (0..50).find_map(|halvings| {
                let next = self.moved(&at, &step, libm::ldexp((2.0 / reach).min(1.0), -halvings))?;
                let slack = if halvings == 0 && gain < 1e-10 + blur { noise + blur } else { 0.0 };
                (next.height > at.height - slack).then_some(next)
            });
            let (stalled, round) = (next.is_none(), self.round_axes(&factor));
            at = next.unwrap_or(at);
            // A ridge that crosses the axes has been measured roughly, so the axes must turn before the search can end.
            let pivots = factor.iter().step_by(n + 1);
            let is_round = self.axes().zip(pivots).all(|(axis, &pivot)| pivot > 0.01 || longest(axis) > 0.5);
            if is_round && damping < 1e-6 && reach < 1e-3 && (gain < noise || (stalled && gain < 1e-9)) {
                status = FitStatus::Converged;
                peak_axes = if damping == 0.0 { round } else { Vec::new() };
                break;
            }
            // Long steps that gain nothing, or a parameter that runs off by many orders, lead to an edge.
            let growth = |index: &usize| self.unit(&at.values, *index) / self.unit(&start, *index);
            let limit = if stalled && gain > 1e-6 { 1e9 } else { 1e25 };
            let ran_off = self.free.iter().any(|index| !(1.0 / limit..limit).contains(&growth(index)));
            if ran_off || (is_round && (stalled || (reach > 0.1 && gain < noise))) {
                is_unbounded = ran_off && gain > 1e-6;
                status = if ran_off || gain < 1e-9 { FitStatus::NoMaximum } else { status };
                break;
            }
            if damping < 1e-3 || !is_round {
                self.axes = round;
                // Along a flat direction, a longer axis would only make the differences coarse.
                for axis in self.axes.chunks_mut(n) {
                    let length = longest(axis).max(1.0);
                    axis.iter_mut().for_each(|part| *part /= length);
                }
            }
        }
        let log_likelihood = if is_unbounded { f64::INFINITY } else { at.height * weight };
        Some(Solution { log_likelihood, status, ..self.solution(at, &peak_axes) })
    }

    /// The solution at a peak that is a corner. Its errors come from the fall of the gradient over about one of them.
    #[inline]
    pub fn at_corner(self, values: Vec<f64>) -> Option<Solution> {
        let at = self.point(values)?;
        let mut factor = self.curvature(&at, (2.0 / sqrt(self.surface.weight)).min(0.5)).unwrap_or_default();
        let is_definite = !factor.is_empty() && cholesky(&mut factor, self.free.len());
        Some(self.solution(at, &if is_definite { self.round_axes(&factor) } else { Vec::new() }))
    }

    /// The solution at a peak that is round along some axes. Without those it has no errors.
    fn solution(&self, at: Point, axes: &[f64]) -> Solution {
        let (count, weight) = (at.values.len(), self.surface.weight);
        let (mut errors, mut factor) = (vec![f64::NAN; count], vec![0.0; count * count]);
        for (j, &index) in self.free.iter().enumerate().filter(|_| !axes.is_empty()) {
            let (unit, parts) =
                (self.unit(&at.values, index) / sqrt(weight), || axes.chunks(self.free.len()).map(|axis| axis[j]));
            errors[index] = sqrt(parts().map(|part| part * part).sum::<f64>()) * unit;
            parts().enumerate().for_each(|(row, part)| factor[row * count + index] = part * unit);
        }
        Solution { factor, ..Solution::converged(at.values, errors, at.height * weight) }
    }
}

fn longest(parts: &[f64]) -> f64 {
    parts.iter().fold(0.0, |most, part| most.max(abs(*part)))
}

/// The Cholesky factor of the curvature with its diagonal raised until there is one (Marquardt), and by what share.
#[inline]
fn damped_factor(curvature: &[f64], n: usize) -> Option<(Vec<f64>, f64)> {
    [0.0].into_iter().chain((-16..40).map(|power| libm::ldexp(1.0, 2 * power))).find_map(|damping| {
        let mut factor = curvature.to_vec();
        factor.iter_mut().step_by(n + 1).for_each(|diagonal| *diagonal += damping * abs(*diagonal).max(1e-12));
        cholesky(&mut factor, n).then_some((factor, damping))
    })
}
