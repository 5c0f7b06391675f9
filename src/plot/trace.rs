//! Traces and ranks.

use super::canvas::{Area, Drawn, chart, colour, padded, save};
use super::picked;
use crate::Result;
use crate::diagnostics::Chains;
use crate::model::Posterior;
use plotters::prelude::*;
use std::path::Path;

const BINS: usize = 20;
/// About the most points in a trace.
const POINTS: usize = 1000;

/// For each of up to 40 numbers, each chain's draws in order, and a histogram of the ranks of its draws among all.
///
/// Chains that have mixed overlap, and their histograms are level with their lines.
pub fn trace(path: impl AsRef<Path>, posterior: &Posterior, names: &[&str]) -> Result<()> {
    let rows = picked(posterior, names, 40)?;
    save(path.as_ref(), [960, 170 * rows.len()], &|area| {
        rows.iter().zip(area.split_evenly((rows.len(), 1))).try_for_each(|((name, draws), area)| {
            let (left, right) = area.split_horizontally(620);
            lines(&left, name, draws).and_then(|()| ranks(&right, draws))
        })
    })
}

fn lines(area: &Area<'_>, name: &str, draws: &Chains) -> Drawn {
    let mut chart =
        chart(area, name, [[0.0, draws.len as f64], padded([draws.quantile(0.0), draws.quantile(1.0)])], true)?;
    // A long chain keeps the extremes of each stretch, so that no excursion is hidden.
    let stretch = if draws.len > POINTS { draws.len.div_ceil(POINTS / 2) } else { 1 };
    for (number, chain) in draws.numbers.chunks(draws.len).enumerate() {
        let points = chain.chunks(stretch).enumerate().flat_map(|(i, own)| {
            let ends = [f64::min, f64::max].map(|pick| ((i * stretch) as f64, own.iter().copied().fold(own[0], pick)));
            ends.into_iter().take(stretch)
        });
        chart.draw_series(LineSeries::new(points, colour(number).mix(0.6)))?;
    }
    Ok(())
}

fn ranks(area: &Area<'_>, draws: &Chains) -> Drawn {
    let (ranks, count) = (draws.ranks(), draws.numbers.len() as f64);
    let histogram = |chain: &[f64]| {
        chain.iter().fold([0.0; BINS], |mut bins, rank| {
            bins[((rank - 0.5) / count * BINS as f64) as usize] += BINS as f64 / draws.len as f64;
            bins
        })
    };
    let histograms: Vec<_> = ranks.numbers.chunks(draws.len).map(histogram).collect();
    let pitch = 1.1 * histograms.iter().flatten().copied().fold(1.0, f64::max);
    let mut chart = chart(area, "ranks in each chain", [[0.0, count], [0.0, pitch * histograms.len() as f64]], false)?;
    for (number, bins) in histograms.iter().enumerate() {
        let (floor, edge) = (pitch * number as f64, |bin: f64| bin * count / BINS as f64);
        let bar = |(bin, height): (usize, &f64)| {
            Rectangle::new(
                [(edge(bin as f64), floor), (edge(bin as f64 + 0.9), floor + height)],
                colour(number).filled(),
            )
        };
        chart.draw_series(bins.iter().enumerate().map(bar))?;
        chart.draw_series(LineSeries::new([(0.0, floor + 1.0), (count, floor + 1.0)], BLACK))?;
    }
    Ok(())
}
