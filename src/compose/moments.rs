//! Moments and entropy of a univariate wrapper, by summing its atoms or integrating its quantiles.

use super::base::{Kind, gather};
use super::rule::{Node, PowerTail, Rule};
use super::tails::quantile;
use crate::distribution::raw::{Raw, Statistic, unsupported};
use crate::engine::{Operand, filled, try_chunks};
use crate::math::{Side, exp, ln, square};
use crate::transform::arrays::times;
use crate::{Float, Result};
use ndarray::ArrayD;

/// The least time of one quadrature, in nanoseconds.
const COST: usize = 100_000;

/// Any statistic but the mode and the covariance.
pub(super) fn numerically<T: Float, D: Raw<T>>(d: &D, kind: Kind, statistic: Statistic) -> Result<ArrayD<T>> {
    match statistic {
        Statistic::Median => return quantile(d, Side::CDF, &Operand::scalar(T::narrow(0.5))),
        Statistic::Mode | Statistic::Covariance => return Err(unavailable(d, statistic)),
        Statistic::Entropy if kind == Kind::Mixed => return Err(unavailable(d, statistic)),
        _ => {}
    }
    let mut results = filled(d.raw_batch(), T::zero())?;
    try_chunks(results.as_slice_mut().expect("the engine's arrays are row-major"), 1, COST, |first, run| {
        for (position, result) in (first..).zip(run) {
            let one = d.raw_rebatch(&gather(d.raw_batch(), &[position]))?;
            *result = T::narrow(summarize(&one, kind, statistic)?);
        }
        Ok(())
    })?;
    Ok(results)
}

pub(super) fn unavailable<T: Float>(d: &dyn Raw<T>, statistic: Statistic) -> crate::Error {
    unsupported(d.raw_name(), format!("formula for its {statistic:?}").to_lowercase())
}

/// The order of the central moment behind a statistic.
pub(super) fn order(statistic: Statistic) -> i32 {
    match statistic {
        Statistic::Mean => 1,
        Statistic::Skewness => 3,
        Statistic::Kurtosis => 4,
        _ => 2,
    }
}

/// A statistic of order 2 or more, from the variance and the central moment of its order.
pub(super) fn standardized(statistic: Statistic, variance: f64, central: f64) -> f64 {
    match statistic {
        Statistic::Stddev => variance.sqrt(),
        Statistic::Skewness => central / variance / variance.sqrt(),
        Statistic::Kurtosis => central / variance / variance - 3.0,
        _ => variance,
    }
}

/// The part of a central moment of `order` 2 to 4 that comes from a component whose mean is `offset` from the centre.
pub(super) fn shifted_moment(order: i32, offset: f64, [stddev, skewness, kurtosis]: [f64; 3]) -> f64 {
    let second = square(stddev);
    let (third, fourth) = (times(second * stddev, skewness), times(square(second), kurtosis + 3.0));
    match order {
        2 if second == f64::INFINITY => second,
        2 => second + square(offset),
        3 => third + offset * (3.0 * second + square(offset)),
        _ if fourth == f64::INFINITY => fourth,
        _ => fourth + offset * (4.0 * third + offset * (6.0 * second + square(offset))),
    }
}

fn summarize<T: Float>(d: &dyn Raw<T>, kind: Kind, statistic: Statistic) -> Result<f64> {
    let rule = Rule::new(d, kind)?;
    if statistic == Statistic::Entropy {
        // A quantile may round onto an edge of the support.
        let terms = rule.nodes.iter().zip(rule.log_probs(d)?).filter(|(_, log)| log.is_finite());
        return Ok(-terms.map(|(node, log)| node.weight * log).sum::<f64>());
    }
    let moment = |order: i32, shift: f64| {
        let power = |node: &Node| (0..order).fold(node.weight, |term, _| term * (node.x - rule.centre - shift));
        let beyond = |tail: &PowerTail| {
            let decay = 1.0 - f64::from(order) * tail.growth;
            let size = exp(f64::from(order) * ln(tail.offset.abs()) - tail.depth) / decay;
            tail.offset.signum().powi(order) * if decay > T::epsilon().widen().sqrt() { size } else { f64::INFINITY }
        };
        rule.nodes.iter().map(power).sum::<f64>() + rule.tails.iter().map(beyond).sum::<f64>()
    };
    let shift = moment(1, 0.0);
    Ok(match statistic {
        Statistic::Mean => rule.centre + shift,
        _ if !shift.is_finite() => standardized(statistic, shift.abs(), f64::NAN),
        _ => standardized(statistic, moment(2, shift), moment(order(statistic), shift)),
    })
}
