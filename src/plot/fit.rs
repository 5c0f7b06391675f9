//! Data beside a distribution.

use super::canvas::{INK, WASH, chart, check_size, padded, save};
use super::curves::{bulk, heights};
use crate::diagnostics::Chains;
use crate::distribution::Core;
use crate::error::ensure;
use crate::law::{Kind, Law};
use crate::{Distribution, Float, IntoOperand, Result};
use ndarray::ArrayD;
use plotters::prelude::*;
use std::path::Path;

/// About the most points of a Q–Q plot, and the most bars of a histogram.
const POINTS: usize = 1000;
const BARS: f64 = 60.0;

/// The sorted data against the distribution's quantiles. If it fits, the points follow the line.
pub fn qq<'x, T: Float>(
    path: impl AsRef<Path>,
    data: impl IntoOperand<'x, T>,
    distribution: &impl Distribution<T>,
) -> Result<()> {
    let data = sample(data, distribution)?;
    let (sorted, count) = (data.sorted(), data.numbers.len());
    // Every point of the far tails is kept, since they say the most.
    let is_kept = |&rank: &usize| rank.min(count - 1 - rank) < POINTS / 10 || rank % count.div_ceil(POINTS) == 0;
    let ranks: Vec<_> = (0..count).filter(is_kept).collect();
    let tails: Vec<_> =
        ranks.iter().map(|&rank| T::narrow((rank.min(count - 1 - rank) as f64 + 0.5) / count as f64)).collect();
    let (lower, upper) = tails.split_at(ranks.partition_point(|&rank| 2 * rank < count));
    let expected = [widened(distribution.icdf(lower)?), widened(distribution.isf(upper)?)].concat();
    check_size("the quantiles", &expected)?;
    let range @ [low, high] = padded([sorted[0].min(expected[0]), sorted[count - 1].max(expected[expected.len() - 1])]);
    let title = format!("data against the quantiles of {}", distribution.raw().title());
    save(path.as_ref(), [480, 440], &|area| {
        let mut chart = chart(area, &title, [range, range], true)?;
        chart.draw_series(LineSeries::new([(low, low), (high, high)], BLACK.mix(0.4)))?;
        chart
            .draw_series(ranks.iter().zip(&expected).map(|(&rank, &x)| Circle::new((x, sorted[rank]), 2, INK.filled())))
            .map(drop)
    })
}

/// A histogram of the data under the distribution's density. Where that has atoms, each bar has a dot at its expected height.
pub fn histogram<'x, T: Float>(
    path: impl AsRef<Path>,
    data: impl IntoOperand<'x, T>,
    distribution: &impl Distribution<T>,
) -> Result<()> {
    let (data, kind) = (sample(data, distribution)?, distribution.raw().law().traits().kind);
    let (count, [mut low, high]) =
        (data.numbers.len() as f64, Some(bulk(&data)).filter(|own| own[0] < own[1]).unwrap_or(padded(bulk(&data))));
    let mut width = (high - low) / (2.0 * count.cbrt()).ceil().clamp(5.0, BARS);
    if kind == Kind::Discrete {
        (low, width) = (low.ceil() - 0.5, ((high - low + 1.0) / BARS).ceil());
    }
    let edges: Vec<_> =
        (0..=((high - low) / width - 1e-9).ceil() as usize).map(|bar| low + width * bar as f64).collect();
    let at_most = |bar: usize| {
        data.sorted().partition_point(|&x| if bar == 0 { x < low } else { x <= edges[bar] + 1e-9 * width }) as f64
    };
    let bars: Vec<_> =
        (1..edges.len()).map(|bar| (edges[bar - 1], (at_most(bar) - at_most(bar - 1)) / count / width)).collect();
    let (end, narrowed) = (edges[edges.len() - 1], |all: &[f64]| all.iter().map(|&x| T::narrow(x)).collect::<Vec<_>>());
    let mut expected: Vec<_> = if kind == Kind::Continuous {
        let grid: Vec<_> = (0..300).map(|step| low + (end - low) * (f64::from(step) + 0.5) / 300.0).collect();
        grid.iter().copied().zip(widened(distribution.prob(narrowed(&grid))?)).collect()
    } else {
        let mut below = narrowed(&edges);
        below[0] = T::narrow(low - 1e-6 * width);
        let below = widened(distribution.cdf(below)?);
        below.windows(2).zip(&edges).map(|(own, edge)| (edge + width / 2.0, (own[1] - own[0]) / width)).collect()
    };
    // A spike in the density must not flatten the bars.
    let ceiling = 2.0 * heights(&bars)[1];
    expected.iter_mut().for_each(|(_, height)| *height = height.min(ceiling));
    let title = format!("data and {}", distribution.raw().title());
    save(path.as_ref(), [640, 360], &|area| {
        let mut chart = chart(area, &title, [padded([low, end]), heights(bars.iter().chain(&expected))], true)?;
        chart.draw_series(bars.iter().map(|&(x, height)| {
            Rectangle::new([(x + 0.03 * width, 0.0), (x + 0.97 * width, height)], WASH.filled())
        }))?;
        match kind {
            Kind::Continuous => chart.draw_series(LineSeries::new(expected.clone(), INK.stroke_width(2))).map(drop),
            _ => chart.draw_series(expected.iter().map(|&point| Circle::new(point, 3, INK.filled()))).map(drop),
        }
    })
}

fn sample<'x, T: Float>(data: impl IntoOperand<'x, T>, distribution: &impl Distribution<T>) -> Result<Chains> {
    let (batch, event) = (distribution.batch_shape(), distribution.event_shape());
    ensure!(
        batch.is_empty() && event.is_empty(),
        Shape,
        "the batch and the event have shapes {batch:?} and {event:?}, but must have []"
    );
    let numbers: Vec<_> = data.into_operand()?.to_array()?.iter().map(|x| x.widen()).collect();
    ensure!(!numbers.is_empty(), InvalidValue, "there are no data to plot");
    check_size("the data", &numbers).map(|()| Chains::new(numbers, 1))
}

fn widened<T: Float>(numbers: ArrayD<T>) -> Vec<f64> {
    numbers.iter().map(|x| x.widen()).collect()
}
