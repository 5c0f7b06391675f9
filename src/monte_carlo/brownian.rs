//! Paths of Brownian motion.

use super::construction::{Construction, LANES, Recipe};
use super::{check_each, check_inside_cube, flattened};
use crate::engine::{Operand, filled, filled_vec, for_tiles, try_chunks};
use crate::error::ensure;
use crate::math::{Lane, half_normal_quantile, ln};
use crate::random::variates::{Normal, noise};
use crate::simd::Blank;
use crate::{IntoOperand, Key, Result, Shape};
use ndarray::ArrayD;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

pub(super) const NAME: &str = "Brownian";

/// Brownian motion that is 0 at time 0, seen at a list of times.
///
/// Every [`Construction`] gives the same distribution. They differ in which coordinates of a point matter most, which
/// is what makes [`Sobol`](super::Sobol) points work well on long paths.
///
/// ```
/// use ndprob::monte_carlo::{Brownian, Construction, Sobol};
/// use ndprob::prelude::*;
///
/// let motion = Brownian::correlated([0.25, 0.5, 1.0], [[1.0, 0.6], [0.6, 1.0]], Construction::Bridge)?;
/// assert_eq!(motion.sample_rows(0..100, Key::new(1))?.shape(), [100, 3, 2]);
/// let points = Sobol::new(motion.dim())?.scrambled(Key::new(1)).points(0..128)?;
/// assert_eq!(motion.transform_uniform(&points)?.shape(), [128, 3, 2]);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct Brownian {
    /// The shape of one path.
    shape: Shape,
    recipe: Arc<Recipe>,
}

impl Brownian {
    /// One motion, whose variance is the time. A path has shape `[times]`.
    ///
    /// The times must increase, and the first may be 0.
    pub fn new<'x>(times: impl IntoOperand<'x, f64>, construction: Construction) -> Result<Self> {
        let mut motion = Self::correlated(times, [[1.0]], construction)?;
        motion.shape = Shape::new(&motion.shape[..1]);
        Ok(motion)
    }

    /// Several motions, with this `covariance` at time 1. A path has shape `[times, motions]`.
    ///
    /// The covariance may be singular, as when two motions are perfectly correlated.
    pub fn correlated<'x>(
        times: impl IntoOperand<'x, f64>,
        covariance: impl IntoOperand<'x, f64>,
        construction: Construction,
    ) -> Result<Self> {
        let (times, covariance) = (times.into_operand()?.plain()?, covariance.into_operand()?.plain()?);
        let (list, matrix) = (times.shape(), covariance.shape());
        ensure!(
            matches!(list, &[len] if len > 0),
            Shape,
            "{NAME}: times has shape {list:?}, but must be a list of one or more"
        );
        ensure!(
            matches!(matrix, &[side, other] if side > 0 && side == other),
            Shape,
            "{NAME}: covariance has shape {matrix:?}, but must be a square matrix"
        );
        check_each((NAME, "times"), &times, "finite and not negative", |time| time >= 0.0 && time.is_finite())?;
        check_each((NAME, "covariance"), &covariance, "finite", f64::is_finite)?;
        let recipe = Recipe::new(&flattened(&times, list)?, &flattened(&covariance, matrix)?, construction)?;
        Ok(Self { shape: Shape::new(&[list[0], matrix[0]]), recipe: Arc::new(recipe) })
    }

    /// The number of coordinates that make a path: one for each motion at each time after 0.
    pub fn dim(&self) -> usize {
        self.recipe.dim()
    }

    /// Rows `rows` of the key's table of independent paths.
    #[inline]
    pub fn sample_rows(&self, rows: Range<usize>, key: Key) -> Result<ArrayD<f64>> {
        ensure!(rows.start <= rows.end, InvalidValue, "{NAME}: the rows {rows:?} end before they start");
        let key = key.skip(rows.start as u64).widened(self.dim());
        key.check_room(rows.len().saturating_mul(self.dim()))?;
        self.paths(&[rows.len()], &|start, out| _ = noise::<Normal, f64>(key.skip(start as u64), Blank::over(out)))
    }

    /// The path of each point of the open unit cube. The last axis of `points` has length [`dim`](Self::dim).
    pub fn transform_uniform<'x>(&self, points: impl IntoOperand<'x, f64>) -> Result<ArrayD<f64>> {
        let points = points.into_operand()?.plain()?;
        let shape = points.shape();
        ensure!(
            shape.last() == Some(&self.dim()),
            Shape,
            "{NAME}: the points have shape {shape:?}, but must end with {}",
            self.dim()
        );
        self.paths_of_points(&points)
    }

    #[inline]
    fn paths_of_points(&self, points: &Operand<'_, f64>) -> Result<ArrayD<f64>> {
        let (input, shape) = (points.input(), points.shape());
        check_inside_cube(NAME, points)?;
        self.paths(&shape[..shape.len() - 1], &|start, out| {
            for_tiles([Some(input)], shape, start..start + out.len(), 0, &mut |positions, tiles| {
                Blank::over(&mut out[positions.start - start..positions.end - start]).compute(
                    tiles,
                    #[inline(always)]
                    |[u]| {
                        let size = half_normal_quantile(-ln(Lane(2.0 * if u < 0.5 { u } else { 1.0 - u }))).0;
                        if u < 0.5 { -size } else { size }
                    },
                );
            });
        })
    }

    /// A `batch` of paths. `normals(start, out)` gives their standard normal coordinates, from number `start` on.
    #[inline]
    fn paths(&self, batch: &[usize], normals: &(dyn Fn(usize, &mut [f64]) + Sync)) -> Result<ArrayD<f64>> {
        let mut paths = filled(&Shape::joined(&[batch, &self.shape]), 0.0)?;
        let (recipe, width) = (&*self.recipe, self.shape.size()?);
        let all = paths.as_slice_mut().expect("the array is new");
        let together = recipe.paths_together(all.len() / width);
        try_chunks(all, together * width, recipe.cost(), |first, run| {
            let mut room = filled_vec(recipe.room(together), 0.0)?;
            for (group, out) in (first..).zip(run.chunks_mut(together * width)) {
                let count = out.len() / width;
                normals(group * together * self.dim(), &mut out[..count * self.dim()]);
                match together {
                    1 => recipe.apply::<1>(out, &mut room),
                    _ => recipe.apply::<LANES>(out, &mut room),
                }
            }
            Ok(())
        })?;
        Ok(paths)
    }
}

impl fmt::Debug for Brownian {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(NAME).field("shape", &self.shape).field("construction", &self.recipe.construction).finish()
    }
}
