//! Tables for a terminal.

use std::fmt;

/// Writes the lines under a header. The first column holds names and is aligned left, and the others right.
#[inline]
pub(crate) fn write(f: &mut fmt::Formatter<'_>, header: &[&str], mut lines: Vec<Vec<String>>) -> fmt::Result {
    lines.insert(0, header.iter().map(|&title| title.into()).collect());
    // A name must not move the cursor.
    lines.iter_mut().for_each(|line| line[0] = line[0].replace(char::is_control, "\u{fffd}"));
    let width = |k: usize| lines.iter().map(|line| line[k].chars().count()).max().unwrap_or(0).min(200);
    let widths: Vec<_> = (0..header.len()).map(width).collect();
    for (number, line) in lines.iter().enumerate() {
        write!(f, "{}{:<2$}", if number == 0 { "" } else { "\n" }, line[0], widths[0])?;
        line.iter().zip(&widths).skip(1).try_for_each(|(cell, width)| write!(f, "  {cell:>width$}"))?;
    }
    Ok(())
}

/// A number with as many decimals as show three digits of `error`.
#[inline]
pub(crate) fn rounded(value: f64, error: f64) -> String {
    let unit = if error.is_normal() {
        error
    } else if value.is_normal() {
        value.abs()
    } else {
        1.0
    };
    match 2 - unit.log10().floor() as i32 {
        decimals @ -5..=7 => format!("{value:.*}", decimals.max(0) as usize),
        _ => format!("{value:.*e}", (2.0 + (value.abs() / unit).log10().floor()).clamp(2.0, 15.0) as usize),
    }
}
