//! Data beside what a model would have made.

use super::canvas::{Area, Drawn, INK, WASH, chart, check_size, padded, save};
use super::curves::{bulk, heights, smoothed};
use crate::diagnostics::Chains;
use crate::error::ensure;
use crate::model::Values;
use crate::{IntoOperand, Result};
use plotters::prelude::*;
use std::path::Path;

/// How many of the replicated sets of data are drawn as curves, and the most whole numbers that are drawn as bars.
const CURVES: usize = 50;
const BARS: f64 = 60.0;

/// The distribution of the `observed` data, over those of the sets that a predictive method drew for the statement `name`.
///
/// Counts are bars, with the range that 90% of the sets give. Other data is a dark curve among those of 50 sets. Places where
/// the data is NaN are left out.
pub fn predictive_check<'x>(
    path: impl AsRef<Path>,
    predictive: &Values,
    name: &str,
    observed: impl IntoOperand<'x, f64>,
) -> Result<()> {
    let (observed, replicated) = (observed.into_operand()?, predictive.get(name)?.as_standard_layout());
    let (observed, shape) = (observed.to_array()?, replicated.shape());
    let fits = shape.get(2..) == Some(observed.shape()) && !replicated.is_empty();
    ensure!(
        fits,
        Shape,
        "{name:?} has shape {shape:?}, but must be [chain, draw] and then the data's {:?}",
        observed.shape()
    );
    let set = |numbers: &[f64]| {
        let kept: Vec<_> = numbers.iter().zip(&observed).filter(|(_, own)| !own.is_nan()).map(|(&x, _)| x).collect();
        ensure!(!kept.is_empty(), InvalidValue, "all the data of {name:?} is NaN");
        check_size(name, &kept).map(|()| Chains::new(kept, 1))
    };
    let (data, sets) = (
        set(&observed.iter().copied().collect::<Vec<_>>())?,
        replicated.as_slice().expect("it is row-major").chunks(observed.len()),
    );
    let stride = sets.len().div_ceil(10 * CURVES);
    let sets = sets.step_by(stride).map(set).collect::<Result<Vec<_>>>()?;
    let range =
        sets.iter().take(CURVES).map(bulk).fold(bulk(&data), |[low, high], own| [low.min(own[0]), high.max(own[1])]);
    let is_whole = sets.iter().chain([&data]).all(|own| own.numbers.iter().all(|x| x.fract() == 0.0));
    let draw = if is_whole && range[1] - range[0] < BARS { bars } else { curves };
    save(path.as_ref(), [640, 360], &|area| draw(area, name, range, &data, &sets))
}

fn curves(area: &Area<'_>, name: &str, range: [f64; 2], data: &Chains, sets: &[Chains]) -> Drawn {
    let (own, others) = (
        smoothed(data, range),
        sets.iter().step_by(sets.len().div_ceil(CURVES)).map(|set| smoothed(set, range)).collect::<Vec<_>>(),
    );
    let title = format!("{name}: observed (dark) and predicted (light)");
    let mut chart = chart(area, &title, [padded(range), heights(others.iter().flatten().chain(&own))], false)?;
    others.into_iter().try_for_each(|curve| chart.draw_series(LineSeries::new(curve, WASH.mix(0.6))).map(drop))?;
    chart.draw_series(LineSeries::new(own, INK.stroke_width(3))).map(drop)
}

fn bars(area: &Area<'_>, name: &str, [low, high]: [f64; 2], data: &Chains, sets: &[Chains]) -> Drawn {
    let count = |set: &Chains, x: f64| {
        (set.sorted().partition_point(|&own| own <= x) - set.sorted().partition_point(|&own| own < x)) as f64
    };
    let values = || (0..=(high.floor() - low.ceil()) as usize).map(|step| low.ceil() + step as f64);
    let spread = |x: f64| Chains::new(sets.iter().map(|set| count(set, x)).collect(), 1);
    let ranges: Vec<_> = values().map(|x| [0.05, 0.5, 0.95].map(|level| (x, spread(x).quantile(level)))).collect();
    let own: Vec<_> = values().map(|x| (x, count(data, x))).collect();
    let title = format!("{name}: observed counts (bars) and predicted (90% ranges)");
    let mut chart =
        chart(area, &title, [padded([low - 0.6, high + 0.6]), heights(ranges.iter().flatten().chain(&own))], true)?;
    chart.draw_series(
        own.iter().map(|&(x, height)| Rectangle::new([(x - 0.42, 0.0), (x + 0.42, height)], WASH.filled())),
    )?;
    chart.draw_series(ranges.iter().map(|&[low, _, high]| PathElement::new([low, high], INK.stroke_width(2))))?;
    chart.draw_series(ranges.iter().map(|&[_, middle, _]| Circle::new(middle, 3, INK.filled()))).map(drop)
}
