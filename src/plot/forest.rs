//! Intervals side by side.

use super::canvas::{FONT, INK, chart, padded, save, text};
use super::picked;
use crate::Result;
use crate::model::Posterior;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use std::path::Path;

/// The median of each of up to 500 numbers, with its 50% and 90% highest-density intervals, on one axis.
pub fn forest(path: impl AsRef<Path>, posterior: &Posterior, names: &[&str]) -> Result<()> {
    let rows: Vec<_> = picked(posterior, names, 500)?
        .into_iter()
        .map(|(name, draws)| (text(&name), draws.quantile(0.5), [draws.hdi(0.9), draws.hdi(0.5)]))
        .collect();
    let ends = || rows.iter().flat_map(|(_, _, intervals)| intervals.as_flattened()).copied();
    let ([low, high], count) =
        (padded([ends().fold(f64::MAX, f64::min), ends().fold(f64::MIN, f64::max)]), rows.len() as f64);
    let margin = 16 + 8 * rows.iter().map(|(name, ..)| name.chars().count()).max().unwrap_or(0).min(80);
    save(path.as_ref(), [560 + margin, 76 + 26 * rows.len()], &|area| {
        let right = area.split_horizontally(margin as u32).1;
        let mut chart = chart(&right, "median, with 50% and 90% intervals", [[low, high], [0.0, count]], false)?;
        if (low..high).contains(&0.0) {
            chart.draw_series(LineSeries::new([(0.0, 0.0), (0.0, count)], BLACK.mix(0.3)))?;
        }
        for (number, (name, median, intervals)) in rows.iter().enumerate() {
            let y = count - number as f64 - 0.5;
            for (ends, width) in intervals.iter().zip([2, 5]) {
                chart.draw_series(LineSeries::new(ends.map(|x| (x, y)), INK.stroke_width(width)))?;
            }
            chart.draw_series([
                Circle::new((*median, y), 5, INK.filled()),
                Circle::new((*median, y), 3, WHITE.filled()),
            ])?;
            let style = TextStyle::from(FONT).pos(Pos::new(HPos::Right, VPos::Center));
            area.draw_text(name, &style, (margin as i32, chart.backend_coord(&(low, y)).1))?;
        }
        Ok(())
    })
}
