//! Values at points that are nearer to an end of the support than floats can resolve.
//!
//! Much of the mass of Beta(0.1, 0.1) lies within one rounding of 1. So near an end, the logarithms of a density, of a
//! tail and of the distance are polynomials of low degree in each other. If one of them is known at a point, the others
//! follow from their values at three anchors, which are floats.

use crate::column::Column;
use crate::math::{Real, abs, is_finite, max, min, select};
use crate::{Result, formula};

/// Whether `x` is so near an end of a support of this width that it has lost digits of its distance.
#[inline(always)]
pub(crate) fn is_near<R: Real>(x: R, end: R, width: R) -> bool {
    let share = if R::SINGLE { 1.0 / 64.0 } else { 1.0 / 16384.0 };
    let is_close = abs(x - end) < max(min(abs(end), width) * share, R::of(R::TINY));
    is_close | (!is_finite(end) & (abs(x) >= R::HUGE) & (x * end > 0.0))
}

/// Points, some of which are near an end.
#[derive(Clone, Copy)]
pub(crate) struct Approach<'t> {
    pub x: Column<'t>,
    pub ends: [Column<'t>; 2],
    /// −1 near the lower end, 1 near the upper, and 0 for a row that is to be left alone.
    pub sides: Column<'t>,
}

impl<'t> Approach<'t> {
    #[inline]
    pub fn new(x: Column<'t>, ends @ [low, high]: [Column<'t>; 2]) -> Self {
        let sides = formula!(scalar [; x, low, high] => {
            R::of(if is_near(x, high, high - low) { 1.0 } else { -f64::from(is_near(x, low, high - low)) })
        });
        Self { x, ends, sides }
    }

    /// Whichever of two columns, for the lower and the upper end, goes with each row's side.
    #[inline]
    pub fn nearer(sides: Column<'t>, [lower, upper]: [Column<'t>; 2]) -> Column<'t> {
        (sides + 1.0).choose(upper, lower)
    }

    /// `direct`, with each row near an end replaced by the wanted quantity where another is `known`.
    ///
    /// `pair(slots, anchors, sides)` gives the known and the wanted quantity at some anchors. All this must run in `f64`.
    #[inline]
    pub fn extrapolate(
        self,
        [known, direct]: [Column<'t>; 2],
        slots: &[Column<'t>],
        pair: &Pair<'_, 't>,
    ) -> Result<Column<'t>> {
        direct.redone_where(self.sides, &[slots, &[self.x, self.ends[0], self.ends[1], self.sides, known, direct]], |picked| {
            let &[slots, &[x, low, high, side, known, direct]] = picked else { unreachable!("these were picked") };
            let at = |number: f64| {
                let anchor = formula!(scalar [low, high, x; side, number = x.constant(number)] => {
                    anchor(select(side > 0.0, high, low), x, side.get(), number.get() as i32)
                });
                pair(slots, anchor, side)
            };
            let [[a, first], [b, second], [c, third]] = [at(0.0)?, at(1.0)?, at(2.0)?];
            Ok(formula!(scalar [known, direct, a, b, c, first, second, third] => {
                let (near, far) = ((second - first) / (b - a), (third - second) / (c - b));
                let result = first + (known - a) * (near + (known - b) * ((far - near) / (c - a)));
                // What varies as a power of the distance, and not as its logarithm, takes steps of very different sizes.
                let is_even = |step: R, next: R| (abs(step) < abs(next) * 4.0) & (abs(next) < abs(step) * 4.0);
                select(is_finite(result) & is_even(b - a, c - b) & is_even(second - first, third - second), result, direct)
            }))
        })
    }
}

/// Anchor `number`, counted away from the end. The first is `x` itself, unless that is too near.
fn anchor<R: Real>(end: R, x: R, side: f64, number: i32) -> R {
    match end.get().abs() {
        f64::INFINITY => R::of(side * 1e300 / 1e30_f64.powi(number)),
        0.0 => end - side * 1e-300 * 1e30_f64.powi(number),
        size => end - max(abs(x - end), R::of(4.0 * f64::EPSILON * size)) * (side * 16_f64.powi(number)),
    }
}

type Pair<'p, 't> = dyn Fn(&[Column<'t>], Column<'t>, Column<'t>) -> Result<[Column<'t>; 2]> + 'p;
