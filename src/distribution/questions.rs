//! The [`Call`] behind each thing that a distribution can be asked.

use super::call::Call;
use super::raw::{Axes, Core};
use crate::column::Column;
use crate::engine::{Operand, check_each};
use crate::error::ensure;
use crate::law::{Law, Noise, Statistic, Work};
use crate::math::{Side, is_nan, select};
use crate::plan::{Argument, Effort, Stage, Tile};
use crate::shape::{Shape, size};
use crate::simd::TILE;
use crate::{ErrorKind, Float, Key, Result, broadcast_shapes, formula};

/// What is done with a call.
pub(crate) trait Answer<T, R>: FnOnce(Call<'_, T>) -> Result<R> {}

impl<T, R, F: FnOnce(Call<'_, T>) -> Result<R>> Answer<T, R> for F {}

/// A call with a number for each event of the values.
pub(crate) fn at_values<T: Float, R>(
    core: &impl Core<T>,
    values: &[&Operand<'_, T>],
    (effort, flat): (Effort, Option<f64>),
    stage: &Stage<'_>,
    answer: impl Answer<T, R>,
) -> Result<R> {
    let axes = core.axes();
    let shape = match values {
        [first, last] => {
            broadcast_shapes(&[&axes.job(first.shape())?, last.shape()]).map_err(|error| error.within(axes.name))?
        }
        _ => axes.job(values[0].shape())?,
    };
    let arguments = [values[0], values[values.len() - 1]].map(|operand| Argument { operand, event: axes.law_event() });
    core.with_slots(|slots| {
        answer(Call {
            shape: &shape,
            arguments: &arguments[..values.len()],
            flat,
            ..Call::new(axes, slots, effort, stage)
        })
    })
}

pub(crate) fn densities<T: Float, R>(
    core: &impl Core<T>,
    value: &Operand<'_, T>,
    answer: impl Answer<T, R>,
) -> Result<R> {
    let (law, flat) = (core.law(), Some(f64::NEG_INFINITY));
    at_values(
        core,
        &[value],
        (law.effort(Work::Density), flat),
        &|tile| law.log_prob(tile.slots, tile.arguments[0]),
        |call| answer(Call { is_number_by_number: law.traits().is_scalar_family, ..call }),
    )
}

fn require_univariate(Axes { name, event, .. }: Axes<'_>, what: &str) -> Result<()> {
    ensure!(event.is_empty(), Unsupported, "{name} has no {what}, since it is not univariate");
    Ok(())
}

pub(crate) fn tails<T: Float, R>(
    core: &impl Core<T>,
    side: Side,
    value: &Operand<'_, T>,
    answer: impl Answer<T, R>,
) -> Result<R> {
    require_univariate(core.axes(), "tail probabilities")?;
    let (law, flat) = (core.law(), side.log.then_some(f64::NEG_INFINITY));
    at_values(
        core,
        &[value],
        (law.effort(Work::Tail), flat),
        &|tile| law.tail(tile.slots, side, tile.arguments[0]),
        answer,
    )
}

pub(crate) fn masses<T: Float, R>(
    core: &impl Core<T>,
    ends: [&Operand<'_, T>; 2],
    answer: impl Answer<T, R>,
) -> Result<R> {
    require_univariate(core.axes(), "tail probabilities")?;
    let law = core.dyn_law();
    let effort = law.effort(Work::Tail).and(law.effort(Work::Tail));
    at_values(core, &ends, (effort, Some(f64::NEG_INFINITY)), &|tile| log_masses(law, tile), answer)
}

/// The stage of [`masses`].
pub(crate) fn log_masses<'t, T: Float>(
    law: &dyn Law<T>,
    Tile { slots, arguments, .. }: Tile<'t>,
) -> Result<Column<'t>> {
    let log_mass = <dyn Law<T>>::window(law, slots, [arguments[0], arguments[1]])?.log_mass;
    Ok(
        formula!(T: [log_mass; low = arguments[0], high = arguments[1]] => select(is_nan(low) | is_nan(high), low + high, log_mass)),
    )
}

pub(crate) fn check_levels<T: Float>(family: &'static str, side: Side, level: &Operand<'_, T>) -> Result<()> {
    let (name, low, high, rule) = match side.log {
        true => ("the log-probability", T::neg_infinity(), T::zero(), "at most 0"),
        false => ("the probability", T::zero(), T::one(), "between 0 and 1"),
    };
    check_each(ErrorKind::InvalidValue, (family, name), level, rule, move |level| !((level < low) | (level > high)))
}

pub(crate) fn quantiles<T: Float, R>(
    core: &impl Core<T>,
    side: Side,
    level: &Operand<'_, T>,
    answer: impl Answer<T, R>,
) -> Result<R> {
    check_levels(core.axes().name, side, level)?;
    require_univariate(core.axes(), "quantiles")?;
    let law = core.law();
    at_values(
        core,
        &[level],
        (law.effort(Work::Quantile), None),
        &|tile| law.quantile(tile.slots, side, tile.arguments[0]),
        answer,
    )
}

/// Quantiles at levels that are the smaller tail, with a minus sign if that is the upper one.
pub(crate) fn nearer_quantiles<T: Float, R>(
    core: &impl Core<T>,
    tails: &Operand<'_, T>,
    answer: impl Answer<T, R>,
) -> Result<R> {
    let (law, axes) = (core.law(), core.axes());
    require_univariate(Axes { event: axes.law_event(), ..axes }, "quantiles")?;
    let stage: &Stage<'_> = &|Tile { slots, arguments, .. }| {
        let is_upper = formula!(T: [; tail = arguments[0]] => crate::math::indicator(tail.get().is_sign_negative()));
        is_upper.by_cases(&[slots, arguments], |own, upper| {
            law.quantile(
                own[0],
                Side { upper, log: false },
                formula!(T: [; tail = own[1][0]] => crate::math::abs(tail)),
            )
        })
    };
    at_values(core, &[tails], (law.effort(Work::Quantile), None), stage, |call| {
        answer(Call { result: Some(&[]), ..call })
    })
}

fn summarized<T: Float, R>(
    core: &impl Core<T>,
    statistic: Statistic,
    stage: &Stage<'_>,
    answer: impl Answer<T, R>,
) -> Result<R> {
    let (axes, effort) = (core.axes(), core.law().effort(Work::Statistic(statistic)));
    let square = Shape::joined(&[axes.event, axes.event]);
    let result = match statistic {
        Statistic::Entropy => None,
        Statistic::Covariance => Some(&*square),
        _ => Some(axes.law_event()),
    };
    core.with_slots(|slots| answer(Call { result, ..Call::new(axes, slots, effort, stage) }))
}

pub(crate) fn statistic<T: Float, R>(
    core: &impl Core<T>,
    statistic: Statistic,
    answer: impl Answer<T, R>,
) -> Result<R> {
    let law = core.law();
    summarized(core, statistic, &|tile| law.statistic(tile.slots, statistic), answer)
}

/// [`statistic`] for a gradient.
pub(crate) fn summary<T: Float, R>(core: &impl Core<T>, statistic: Statistic, answer: impl Answer<T, R>) -> Result<R> {
    let law = core.dyn_law();
    summarized(core, statistic, &|tile| <dyn Law<T>>::summary(law, tile.slots, statistic), answer)
}

/// Steps on the noise of a tile.
pub(crate) type Drawing<'d> = dyn for<'t> Fn(Tile<'t>, Noise<'t>) -> Result<Column<'t>> + Sync + 'd;

/// A call whose results have the shape `sample` + batch + event, and come from the key's noise.
pub(crate) fn from_noise<T: Float, R>(
    core: &impl Core<T>,
    (sample, key): (&[usize], Key),
    drawing: &Drawing<'_>,
    answer: impl Answer<T, R>,
) -> Result<R> {
    let (axes, effort) = (core.axes(), core.law().effort(Work::Draw));
    let (shape, key) = (Shape::joined(&[sample, axes.batch]), key.widened(size(axes.joined_axes())));
    let numbers = Shape::joined(&[&shape, axes.event]).size()?;
    key.widened(size(axes.law_event())).check_room(numbers)?;
    let stage: &Stage<'_> = &|tile| drawing(tile, Noise::new(tile.tape, key.skip(tile.first as u64), tile.rows));
    let (result, phase) = (Some(axes.law_event()), Some((key.offset() % TILE as u64) as usize));
    core.with_slots(|slots| answer(Call { shape: &shape, result, phase, ..Call::new(axes, slots, effort, stage) }))
}

pub(crate) fn draws<T: Float, R>(core: &impl Core<T>, source: (&[usize], Key), answer: impl Answer<T, R>) -> Result<R> {
    let law = core.law();
    from_noise(core, source, &|tile, noise| law.draw(tile.slots, noise), answer)
}

/// The log-densities of [`draws`], from before any transform rounded them.
pub(crate) fn draw_densities<T: Float, R>(
    core: &impl Core<T>,
    source: (&[usize], Key),
    answer: impl Answer<T, R>,
) -> Result<R> {
    let law = core.law();
    let drawing: &Drawing<'_> = &|tile, noise| Ok(law.draw_with_log_prob(tile.slots, noise)?[1]);
    from_noise(core, source, drawing, |call| {
        answer(Call { result: None, effort: call.effort.and(law.effort(Work::Density)), ..call })
    })
}
