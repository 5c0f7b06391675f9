//! Going uphill by L-BFGS, on a function that may overflow or be undefined a step away.

use crate::Result;
use crate::linalg::{add_scaled, dot};
use std::collections::VecDeque;

/// Gives the height at a position and writes the gradient. The height is −∞ where either is not finite.
pub(super) type Objective<'o> = dyn FnMut(&[f64], &mut [f64]) -> Result<f64> + 'o;

/// How many past steps shape the next.
const MEMORY: usize = 10;

#[derive(Clone)]
pub(super) struct Point {
    pub position: Vec<f64>,
    pub height: f64,
    pub gradient: Vec<f64>,
}

impl Point {
    #[inline]
    pub fn at(objective: &mut Objective<'_>, position: Vec<f64>) -> Result<Self> {
        let mut gradient = vec![0.0; position.len()];
        Ok(Self { height: objective(&position, &mut gradient)?, position, gradient })
    }

    #[inline]
    pub fn moved(&self, objective: &mut Objective<'_>, direction: &[f64], step: f64) -> Result<Self> {
        let mut position = self.position.clone();
        add_scaled(&mut position, step, direction);
        Self::at(objective, position)
    }

    /// A higher point along an uphill direction, if one is found. It seeks the weak Wolfe conditions by bisection, which
    /// needs no height at a step that went too far.
    #[inline]
    pub fn search(&self, objective: &mut Objective<'_>, direction: &[f64]) -> Result<Option<Self>> {
        let (slope, mut best) = (dot(&self.gradient, direction), None);
        let (mut low, mut high, mut step) = (0.0, f64::INFINITY, 1.0);
        for _ in 0..if slope > 0.0 { 50 } else { 0 } {
            let next = self.moved(objective, direction, step)?;
            if next.position == self.position && high.is_finite() {
                break;
            }
            if next.height >= self.height + 1e-4 * step * slope {
                let is_flatter = dot(&next.gradient, direction) <= 0.9 * slope;
                (low, best) = (step, Some(next));
                if is_flatter {
                    break;
                }
            } else {
                high = step;
            }
            step = if high.is_infinite() {
                4.0 * step
            } else if low == 0.0 {
                step / 4.0
            } else {
                f64::midpoint(low, high)
            };
        }
        Ok(best)
    }
}

/// Climbs for at most `limit` steps, or until three in a row each gain less than `enough`.
#[inline]
pub(super) fn climb(objective: &mut Objective<'_>, mut point: Point, enough: f64, limit: usize) -> Result<Point> {
    let (mut history, mut idle) = (VecDeque::<[Vec<f64>; 2]>::new(), 0);
    for _ in 0..limit {
        let Some(next) = point.search(objective, &direction(&point.gradient, &history))? else {
            if history.is_empty() {
                break;
            }
            history.clear();
            continue;
        };
        let difference = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>();
        let [step, change] = [difference(&next.position, &point.position), difference(&point.gradient, &next.gradient)];
        if (dot(&step, &change) / dot(&change, &change)).is_normal() && dot(&step, &change) > 0.0 {
            history.truncate(MEMORY - 1);
            history.push_front([step, change]);
        }
        (idle, point) = (if next.height - point.height < enough { idle + 1 } else { 0 }, next);
        if idle == 3 {
            break;
        }
    }
    Ok(point)
}

/// The two-loop recursion of Nocedal (1980). The history has each step and the fall of the gradient over it, latest first.
#[inline]
fn direction(gradient: &[f64], history: &VecDeque<[Vec<f64>; 2]>) -> Vec<f64> {
    let (mut direction, mut shares) = (gradient.to_vec(), Vec::with_capacity(MEMORY));
    for [step, change] in history {
        shares.push(dot(step, &direction) / dot(step, change));
        add_scaled(&mut direction, -shares[shares.len() - 1], change);
    }
    let steepest = gradient.iter().fold(f64::MIN_POSITIVE, |most, slope| most.max(slope.abs()));
    let scale = history.front().map_or(1.0 / steepest, |[step, change]| dot(step, change) / dot(change, change));
    direction.iter_mut().for_each(|x| *x *= scale);
    for ([step, change], share) in history.iter().zip(shares).rev() {
        let excess = share - dot(change, &direction) / dot(step, change);
        add_scaled(&mut direction, excess, step);
    }
    direction
}
