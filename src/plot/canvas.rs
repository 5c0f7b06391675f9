//! What the pictures share: the file, the colours and the axes.

use crate::Result;
use crate::error::{ensure, error};
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use std::path::Path;

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Chart<'c, 'a> = ChartContext<'c, SVGBackend<'a>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
pub(super) type Drawn<R = ()> = Result<R, DrawingAreaErrorKind<std::io::Error>>;

pub(super) const INK: RGBColor = RGBColor(8, 69, 148);
pub(super) const WASH: RGBColor = RGBColor(158, 202, 225);
pub(super) const FONT: (&str, u32) = ("sans-serif", 15);

/// A chain's colour, from the palette of Okabe and Ito, which colour-blind readers can tell apart.
pub(super) fn colour(chain: usize) -> RGBColor {
    let (red, green, blue) =
        [(0, 114, 178), (230, 159, 0), (0, 158, 115), (204, 121, 167), (213, 94, 0), (86, 180, 233)][chain % 6];
    RGBColor(red, green, blue)
}

/// Has `draw` fill a picture of this width and height, and then writes it.
pub(super) fn save(path: &Path, [width, height]: [usize; 2], draw: &dyn Fn(&Area<'_>) -> Drawn) -> Result<()> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (width as u32, height as u32)).into_drawing_area();
    area.fill(&WHITE)
        .and_then(|()| draw(&area))
        .and_then(|()| area.present())
        .map_err(|cause| error!(File, "{}: {cause}", path.display()))?;
    drop(area);
    std::fs::write(path, svg).map_err(|cause| error!(File, "{}: {cause}", path.display()))
}

/// A user's text, without the characters that XML cannot hold. The backend escapes its markup.
pub(super) fn text(name: &str) -> String {
    name.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}

/// Fails unless an axis can be drawn for such numbers.
pub(super) fn check_size(name: &str, numbers: &[f64]) -> Result<()> {
    ensure!(
        numbers.iter().all(|x| x.abs() < 1e150),
        InvalidValue,
        "some numbers of {name:?} are not finite, or too large to plot"
    );
    Ok(())
}

/// A range with a margin, which is never so narrow that its ticks would be equal.
pub(super) fn padded([low, high]: [f64; 2]) -> [f64; 2] {
    let least = if low == high { 0.5_f64.max(0.05 * low.abs()) } else { (1e-9 * low.abs()).max(1e-150) };
    let margin = (0.03 * (high - low)).max(least);
    [low - margin, high + margin]
}

pub(super) fn tick(x: &f64) -> String {
    // Ten digits are more than a tick needs, and fewer than show its rounding.
    let rounded: f64 = format!("{x:.10e}").parse().unwrap_or(*x);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded.abs()) {
        format!("{}", rounded + 0.0)
    } else {
        format!("{rounded:e}")
    }
}

/// A titled chart, with ticks along the bottom, and along the left side if `has_scale`.
pub(super) fn chart<'c, 'a>(
    area: &'c Area<'a>,
    title: &str,
    [x, y]: [[f64; 2]; 2],
    has_scale: bool,
) -> Drawn<Chart<'c, 'a>> {
    let mut chart = ChartBuilder::on(area)
        .caption(text(title), (FONT.0, 18))
        .margin(10)
        .margin_right(22)
        .x_label_area_size(24)
        .y_label_area_size(if has_scale { 56 } else { 0 })
        .build_cartesian_2d(x[0]..x[1], y[0]..y[1])?;
    chart
        .configure_mesh()
        .disable_mesh()
        .x_labels(6)
        .y_labels(5)
        .x_label_formatter(&tick)
        .y_label_formatter(&tick)
        .label_style(FONT)
        .draw()?;
    Ok(chart)
}
