//! A series, and the range of the paths that may follow it.

use super::canvas::{INK, WASH, chart, check_size, padded, save};
use crate::diagnostics::Chains;
use crate::error::ensure;
use crate::{IntoOperand, Result};
use plotters::prelude::*;
use std::path::Path;

/// The ends of the wide band, those of the narrow one, and the median.
const LEVELS: [f64; 5] = [0.05, 0.95, 0.25, 0.75, 0.5];

/// An `observed` series, and then the median of some `draws` of its future, in bands that hold 50% and 90% of them.
///
/// `draws` has the shape `[paths, steps]`. A NaN in the series is a gap in its line.
pub fn forecast<'x>(
    path: impl AsRef<Path>,
    name: &str,
    observed: impl IntoOperand<'x, f64>,
    draws: impl IntoOperand<'x, f64>,
) -> Result<()> {
    let (observed, draws) = (observed.into_operand()?, draws.into_operand()?);
    let (series, shape) = (observed.shape(), draws.shape());
    ensure!(series.len() == 1, Shape, "the series {name:?} has shape {series:?}, but must have one axis");
    ensure!(
        matches!(shape, &[paths, steps] if paths > 1 && steps > 0),
        Shape,
        "the draws of {name:?} have shape {shape:?}, but must be [paths, steps] with two paths or more"
    );
    let quantiles = |step: ndarray::ArrayViewD<'_, f64>| {
        let own = Chains::new(step.iter().copied().collect(), 1);
        check_size(name, &own.numbers).map(|()| LEVELS.map(|level| own.quantile(level)))
    };
    let bands = draws.to_array()?.axis_iter(ndarray::Axis(1)).map(quantiles).collect::<Result<Vec<_>>>()?;
    draw(path.as_ref(), name, &observed.to_array()?.iter().copied().collect::<Vec<_>>(), &bands)
}

fn draw(path: &Path, name: &str, observed: &[f64], bands: &[[f64; 5]]) -> Result<()> {
    let heights: Vec<_> = observed.iter().filter(|own| !own.is_nan()).chain(bands.as_flattened()).copied().collect();
    check_size(name, &heights)?;
    let range =
        heights.iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &own| [low.min(own), high.max(own)]);
    let past: Vec<_> = observed.iter().enumerate().map(|(step, &own)| (step as f64, own)).collect();
    // Each step is drawn half a step to either side as well, if it would otherwise have no width.
    let reach = if bands.len() == 1 { &[-0.5, 0.5][..] } else { &[0.0] };
    let curve = |level: usize| {
        let at = move |(step, own): (usize, &[f64; 5])| {
            let height = own[level];
            reach.iter().map(move |offset| ((observed.len() + step) as f64 + offset, height))
        };
        bands.iter().enumerate().flat_map(at)
    };
    save(path, [800, 360], &|area| {
        let title = format!("{name}: observed (black) and forecast (median, 50% and 90%)");
        let mut chart =
            chart(area, &title, [padded([0.0, (observed.len() + bands.len()) as f64]), padded(range)], true)?;
        for (low, opacity) in [(0, 0.5), (2, 1.0)] {
            let outline: Vec<_> = curve(low).chain(curve(low + 1).rev()).collect();
            chart.draw_series([Polygon::new(outline, WASH.mix(opacity))])?;
        }
        chart.draw_series(LineSeries::new(curve(4), INK.stroke_width(2)))?;
        for run in past.split(|point| point.1.is_nan()) {
            match run {
                [] => {}
                &[alone] => _ = chart.draw_series([Circle::new(alone, 1, BLACK.filled())])?,
                _ => _ = chart.draw_series(LineSeries::new(run.iter().copied(), BLACK))?,
            }
        }
        Ok(())
    })
}
