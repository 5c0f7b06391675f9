//! Tails, quantiles and pathwise derivatives that any univariate wrapper can get from its log-tails.

use super::base::{self, Kind, chain, next_up, score};
use crate::distribution::raw::{Raw, Request};
use crate::distribution::tail;
use crate::engine::{Operand, collect};
use crate::math::special::middle_float;
use crate::math::{Lane, Real, Side, exp, floor, ln_1m_exp, max, min};
use crate::transform::arrays::{Values, lanewise, times, zip};
use crate::{Float, Result};
use ndarray::{ArrayD, Zip};

/// `log_cdf` and `log_sf`.
pub(super) fn log_tails<T: Float>(d: &dyn Raw<T>, value: &Operand<'_, T>) -> Result<[ArrayD<T>; 2]> {
    Ok([tail(d, Side::LOG_CDF, value)?, tail(d, Side::LOG_SF, value)?])
}

pub(super) fn quantile<T: Float>(d: &dyn Raw<T>, side: Side, level: &Operand<'_, T>) -> Result<ArrayD<T>> {
    collect(|target| d.raw_quantile(side, level, target))
}

/// One form of the tails, from the smaller of `log_cdf` and `log_sf`: the larger may have no digits left.
pub(super) fn from_smaller<T: Float>(side: Side, tails: &[ArrayD<T>; 2]) -> Result<ArrayD<T>> {
    lanewise!([&tails[usize::from(side.upper)], &tails[usize::from(!side.upper)]], |own, other| {
        let log = if other < own { ln_1m_exp(min(other, Lane::of(0.0))) } else { min(own, Lane::of(0.0)) };
        if side.log { log } else { exp(log) }
    })
}

/// Turns weights on one log-tail into weights on whichever of the two is smaller, whose gradient keeps its digits.
pub(super) fn weights_on_smaller<T: Float>(
    upper: bool,
    weights: &Operand<'_, T>,
    tails: &[ArrayD<T>; 2],
) -> Result<[ArrayD<T>; 2]> {
    let inputs: [&dyn Values<T>; 3] = [weights, &tails[usize::from(upper)], &tails[usize::from(!upper)]];
    let own = zip(inputs, &|[weight, own, other]| if other < own || own == f64::NEG_INFINITY { 0.0 } else { weight })?;
    let other = zip(inputs, &|[weight, own, other]| if other < own { times(weight, -exp(other - own)) } else { 0.0 })?;
    Ok(if upper { [other, own] } else { [own, other] })
}

/// Moves continuous draws onto the nearest floats strictly between the ends of the support.
pub(super) fn keep_inside<T: Float>(draws: &ArrayD<T>, [low, high]: [&dyn Values<T>; 2]) -> Result<ArrayD<T>> {
    let inward = next_up::<T>;
    let (first, last) =
        (zip([low, high], &|[low, high]| min(inward(low), high))?, zip([high], &|[high]| -inward(-high))?);
    lanewise!([draws, &first, &last], |x, first, last| max(min(x, last), first))
}

/// The quantiles, known to lie from `low` to `high`, by bisecting the floats. It lands exactly on an atom.
pub(super) fn search<T: Float>(
    (d, kind): (&dyn Raw<T>, Kind),
    (side, level): (Side, &Operand<'_, T>),
    [low, high]: [ArrayD<T>; 2],
) -> Result<ArrayD<T>> {
    let reached = |x: &ArrayD<T>| {
        let tails = tail(d, side, &Operand::borrowed(x))?;
        zip([&tails, level], &|[tail, level]| f64::from(if side.upper { tail <= level } else { tail >= level }))
    };
    // Levels 0 and 1 are the ends of the bracket, though a tail may round to them sooner.
    let (none, all) = if side.log { (f64::NEG_INFINITY, 0.0) } else { (0.0, 1.0) };
    let (bottom, top) = if side.upper { (all, none) } else { (none, all) };
    let mut high = zip([&reached(&low)?, level, &low, &high], &|[reached, level, low, high]| match level {
        _ if level.is_nan() => level,
        _ if level == bottom || (reached == 1.0 && level != top) => low,
        _ => high,
    })?;
    let mut low = zip([level, &low, &high], &|[level, low, high]| if level == top { high } else { low })?;
    loop {
        let middle = zip([&low, &high], &|[low, high]| {
            let middle = if low < high { middle_float(low, high) } else { high };
            let middle = if kind == Kind::Discrete { max(floor(middle), low + 1.0) } else { middle };
            // The middle of the `f64`s may round onto an end in `f32`.
            let middle = min(max(T::narrow(middle).widen(), next_up::<T>(low)), -next_up::<T>(-high));
            let middle = if low < 0.0 && 0.0 < high { 0.0 } else { middle };
            if low < middle && middle < high { middle } else { high }
        })?;
        if middle.iter().zip(&high).all(|(middle, high)| middle == high || high.is_nan()) {
            return Ok(high);
        }
        Zip::from(&mut low).and(&mut high).and(&middle).and(&reached(&middle)?).for_each(
            |low, high, &middle, reached| {
                *(if reached.is_zero() { low } else { high }) = middle;
            },
        );
    }
}

/// The pathwise gradient that keeps each draw's `cdf` fixed (Figurnov, Mohamed and Mnih, 2018).
pub(super) fn implicit_draw_grad<T: Float>(d: &dyn Raw<T>, request: Request<'_, '_, T>) -> Result<()> {
    let (weights, x) = (base::weights(d, &request)?, request.value);
    let ([lower, upper], density) = (log_tails(d, x)?, score(d, x)?);
    for side in [false, true] {
        let scaled =
            zip([&weights, &lower, &upper, &density], &|[weight, lower, upper, density]| match upper < lower {
                smaller if smaller != side => 0.0,
                true => times(weight, exp(upper - density)),
                false => times(weight, -exp(lower - density)),
            })?;
        chain(d, Some(side), (x, &mut None), &scaled, request.parameters)?;
    }
    Ok(())
}
