//! Posterior densities.

use super::canvas::{INK, WASH, chart, padded, save};
use super::curves::{bulk, heights, smoothed};
use super::picked;
use crate::Result;
use crate::model::Posterior;
use plotters::prelude::*;
use std::path::Path;

/// The density of each of up to 60 numbers, with its 90% highest-density interval shaded and a dot at its median.
pub fn density(path: impl AsRef<Path>, posterior: &Posterior, names: &[&str]) -> Result<()> {
    let panels = picked(posterior, names, 60)?;
    let (rows, columns) = (panels.len().div_ceil(3), panels.len().min(3));
    save(path.as_ref(), [320 * columns, 200 * rows], &|area| {
        panels.iter().zip(area.split_evenly((rows, columns))).try_for_each(|((name, draws), area)| {
            let (curve, [low, high]) = (smoothed(draws, bulk(draws)), draws.hdi(0.9));
            let mut chart = chart(&area, name, [padded(bulk(draws)), heights(&curve)], false)?;
            let mut shaded: Vec<_> = curve.iter().copied().filter(|(x, _)| (low..=high).contains(x)).collect();
            shaded.extend([shaded.last(), shaded.first()].map(|end| end.map(|&(x, _)| (x, 0.0))).into_iter().flatten());
            chart.draw_series([Polygon::new(shaded, WASH)])?;
            chart.draw_series(LineSeries::new(curve, INK.stroke_width(2)))?;
            chart.draw_series([Circle::new((draws.quantile(0.5), 0.0), 4, INK.filled())]).map(drop)
        })
    })
}
