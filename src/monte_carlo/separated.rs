//! The integrand of Genz's (1992) method for the normal probability of a box.

use super::gathered;
use crate::Result;
use crate::engine::filled_vec;
use crate::linalg::{add_scaled, dot};
use crate::math::{LN_SQRT_2PI, Lane, Level, Side, normal_quantile, normal_tails};
use crate::simd::dispatch;
use ndarray::{Array1, Array2};

/// A box's probability as a product of conditional ones, one variable after another.
pub(super) struct Separated {
    factor: Vec<f64>,
    limits: Vec<[f64; 2]>,
}

impl Separated {
    #[inline]
    pub fn new(factor: &[f64], mut limits: Vec<[f64; 2]>) -> Result<Self> {
        let mut factor = gathered(factor.iter().copied())?;
        reorder(&mut factor, &mut limits, |ends @ [low, high]| {
            let (chance, density) = (Window::new(ends).chance, |z: f64| libm::exp(-0.5 * z * z - LN_SQRT_2PI));
            (chance, if chance > 0.0 { (density(low) - density(high)) / chance } else { 0.0 })
        })?;
        Ok(Self { factor, limits })
    }

    #[inline]
    pub fn at(&self, points: &Array2<f64>) -> Result<Array1<f64>> {
        let (dim, count) = (self.limits.len(), points.nrows());
        let (mut products, mut centres) = (filled_vec(count, 1.0)?, filled_vec(dim * count, 0.0)?);
        for (i, &[low, high]) in self.limits.iter().enumerate() {
            let (own, later) = centres[i * count..].split_at_mut(count);
            let levels = gathered(points.column(i.min(points.ncols() - 1)).iter().copied())?;
            let scale = self.factor[i * dim + i];
            // Each centre gives way to its variable's draw.
            dispatch(
                own,
                #[inline(always)]
                |own| {
                    for ((slot, product), &level) in own.iter_mut().zip(&mut products).zip(&levels) {
                        let window = Window::new([(low - *slot) / scale, (high - *slot) / scale]);
                        (*slot, *product) = (window.quantile(level), *product * window.chance);
                    }
                },
            );
            for (j, centres) in (i + 1..).zip(later.chunks_exact_mut(count)) {
                add_scaled(centres, self.factor[j * dim + i], own);
            }
        }
        Ok(products.into())
    }
}

/// Puts the most confined variables first, given the expected values of those before (Gibson, Glasbey and Elston, 1994),
/// and gives each one's old place. Rotations restore the triangle after each swap, so the covariance is never formed.
///
/// `judge` gives a number that rises with the probability of a standard normal interval, and the mean in that interval.
#[inline]
pub(super) fn reorder(
    factor: &mut [f64],
    limits: &mut [[f64; 2]],
    judge: fn([f64; 2]) -> (f64, f64),
) -> Result<Vec<usize>> {
    let dim = limits.len();
    let (mut order, mut expected) = (gathered(0..dim)?, filled_vec(dim, 0.0)?);
    for step in 0..dim {
        let standardized = |i: usize| {
            let (known, rest) = factor[i * dim..][..dim].split_at(step);
            let (centre, scale) = (dot(known, &expected), dot(rest, rest).sqrt());
            limits[i].map(|limit| (limit - centre) / scale)
        };
        let judged = (step..dim).map(|i| (judge(standardized(i)), i));
        let ((_, mean), tightest) = judged.min_by(|a, b| a.0.0.total_cmp(&b.0.0)).expect("a variable is left");
        expected[step] = mean;
        limits.swap(step, tightest);
        order.swap(step, tightest);
        (0..dim).for_each(|column| factor.swap(step * dim + column, tightest * dim + column));
        for column in (step + 1..dim).rev() {
            rotate_away(&mut factor[step * dim..], dim, column);
        }
    }
    Ok(order)
}

/// Rotates `column` of `rows` into the column before, so that the first row has 0 there and is positive before it.
fn rotate_away(rows: &mut [f64], dim: usize, column: usize) {
    let length = libm::hypot(rows[column - 1], rows[column]);
    if length > 0.0 {
        let (cos, sin) = (rows[column - 1] / length, rows[column] / length);
        for row in rows.chunks_exact_mut(dim) {
            let (a, b) = (row[column - 1], row[column]);
            (row[column - 1], row[column]) = (cos * a + sin * b, cos * b - sin * a);
        }
    }
}

/// An interval of a standard normal variable, by the probabilities below, inside and above it.
struct Window {
    below: f64,
    chance: f64,
    above: f64,
}

impl Window {
    /// The ends may come in either order, because the last pivot can be negative.
    #[inline(always)]
    fn new([a, b]: [f64; 2]) -> Self {
        let (low, high) = (normal_tails(Lane(a.min(b))), normal_tails(Lane(a.max(b))));
        let chance = if low.cdf.0 < 0.5 { high.cdf.0 - low.cdf.0 } else { low.sf.0 - high.sf.0 };
        Self { below: low.cdf.0, chance: chance.max(0.0), above: high.sf.0 }
    }

    /// The point with a share `level` of the interval's probability below it. It is finite even if that underflows.
    #[inline(always)]
    fn quantile(&self, level: f64) -> f64 {
        let (below, above) = (self.below + level * self.chance, self.above + (1.0 - level) * self.chance);
        let z = normal_quantile(Level::new(Lane(below.min(above).max(f64::MIN_POSITIVE)), Side::CDF)).0;
        if below < above { z } else { -z }
    }
}
