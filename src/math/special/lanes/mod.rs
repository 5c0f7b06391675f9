//! The incomplete gamma and beta functions and their inverses, for `W` elements side by side.
//!
//! A loop that iterates cannot be vectorised across elements, so here the iteration is outside and the loop over lanes is
//! inside. A lane stops changing once it has converged, so its result depends neither on its neighbours nor on `W`.
//! Shapes outside 0.01 to 1e15 and other hard cases give NaN, which asks for the scalar functions. The errors are theirs.
//!
//! Nothing here depends on a family or a float type, so a program compiles it once.

mod groups;
mod guess;
mod iterate;
mod quantiles;
mod rows;
mod slopes;
mod tails;
#[cfg(test)]
mod tests;

pub(crate) use groups::{GROUP, for_groups, many_and_few};
pub(crate) use slopes::Sloped;

use crate::math::{Lane, Real, beta_peak, exp, gamma_peak, indicator, nan_unless, recip};
use crate::simd::dispatch;

/// One number for each element.
pub(crate) type Lanes<const W: usize> = [Lane<f64>; W];

const NAN: Lane<f64> = Lane(f64::NAN);

/// A variable that a family is a monotone function of.
#[derive(Clone, Copy, PartialEq)]
pub enum Standard {
    /// A gamma variable with rate 1.
    Gamma,
    /// A beta variable.
    Beta,
    /// A beta variable on each side of a median, which is 1 there and falls to 0 at both ends.
    FoldedBeta,
}

/// One of a family's values, as a value of its [`Standard`] variable.
#[derive(Clone, Copy)]
pub struct Standardized<R> {
    shapes: [R; 2],
    point: [R; 2],
    is_decreasing: bool,
}

impl<R: Real> Standardized<R> {
    #[inline(always)]
    pub(crate) fn gamma(shape: R, x: R) -> Self {
        Self { shapes: [shape; 2], point: [x; 2], is_decreasing: false }
    }

    /// `shares` are x and 1 − x, each to full relative accuracy.
    #[inline(always)]
    pub(crate) fn beta(shapes: [R; 2], shares: [R; 2]) -> Self {
        Self { shapes, point: shares, is_decreasing: false }
    }

    /// The same, from x / (1 − x).
    #[inline(always)]
    pub(crate) fn beta_by_odds(shapes: [R; 2], odds: R) -> Self {
        let rest = recip(odds + 1.0);
        Self::beta(shapes, [odds * rest, rest])
    }

    /// Says whether the variable falls as the family's value rises.
    #[inline(always)]
    pub(crate) fn decreasing_if(self, is_decreasing: bool) -> Self {
        Self { is_decreasing, ..self }
    }

    /// The same, but left to scalar code unless `holds`.
    #[inline(always)]
    pub(crate) fn only_if(self, holds: bool) -> Self {
        Self { point: [nan_unless(holds, self.point[0]), self.point[1]], ..self }
    }
}

/// `W` values of a [`Standard`] variable. Reusing it for the next `W` saves work wherever the shapes stay the same.
#[derive(Clone, Copy)]
pub(crate) struct Variables<const W: usize> {
    standard: Standard,
    shapes: [Lanes<W>; 2],
    points: [Lanes<W>; 2],
    /// 1 where the variable falls as the family's value rises, and otherwise 0.
    is_decreasing: Lanes<W>,
    /// The greatest density of the variable's logarithm or logit, and the shapes that it was computed for.
    peak: Lanes<W>,
    peak_shapes: [Lanes<W>; 2],
}

impl<const W: usize> Variables<W> {
    #[inline]
    pub fn new(standard: Standard) -> Self {
        let (one, two) = ([NAN; W], [[NAN; W]; 2]);
        Self { standard, shapes: two, points: two, is_decreasing: one, peak: one, peak_shapes: two }
    }

    #[inline(always)]
    pub fn set(&mut self, i: usize, Standardized { shapes, point, is_decreasing }: Standardized<Lane<f64>>) {
        [self.shapes[0][i], self.shapes[1][i]] = shapes;
        [self.points[0][i], self.points[1][i]] = point;
        self.is_decreasing[i] = indicator(is_decreasing);
    }

    /// An element's value and its complement, and whether the variable is decreasing there.
    #[inline(always)]
    pub fn point(&self, i: usize) -> ([Lane<f64>; 2], bool) {
        ([self.points[0][i], self.points[1][i]], self.is_decreasing[i] == 1.0)
    }

    /// Brings `peak` up to date. It is NaN for shapes that are left to scalar code.
    #[inline(never)]
    pub fn find_peaks(&mut self) {
        dispatch(
            self,
            #[inline(always)]
            |Self { standard, shapes, peak, peak_shapes, .. }| {
                let [a, b] = &*shapes;
                if !any::<W>(|i| (a[i] != peak_shapes[0][i]) | (b[i] != peak_shapes[1][i])) {
                    return;
                }
                if *standard == Standard::Gamma {
                    for i in 0..W {
                        peak[i] = gamma_peak(a[i]);
                    }
                } else {
                    for i in 0..W {
                        peak[i] = beta_peak(a[i], b[i]);
                    }
                }
                for i in 0..W {
                    // An error in a tail moves a quantile by that over the shape.
                    let is_moderate = (a[i] >= 0.01) & (a[i] <= 1e15) & (b[i] >= 0.01) & (b[i] <= 1e15);
                    peak[i] = nan_unless(is_moderate, exp(peak[i]));
                }
                *peak_shapes = *shapes;
            },
        );
    }
}

/// Whether any lane passes `test`, with no branch for each.
#[inline(always)]
fn any<const W: usize>(test: impl Fn(usize) -> bool) -> bool {
    let mut count = 0_u64;
    for i in 0..W {
        count = count.wrapping_add(test(i).into());
    }
    count > 0
}
