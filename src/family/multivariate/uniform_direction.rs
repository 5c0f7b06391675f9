//! Uniform distributions of directions and of rotations.

use crate::column::Column;
use crate::kernel::{EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::linalg::{add_scaled, dot};
use crate::math::{LN_PI, ln_gamma, recip, sqrt};
use crate::{Float, Result, formula};

crate::event_family! {
    struct SphereAt<'t> { log_density: Column<'t>, dim: usize }

    /// The uniform distribution of vectors of length 1. Its density is 1 over the sphere's area.
    ///
    /// It matches `scipy.stats.uniform_direction(dimension)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let x = UniformSphere::<f64>::new(3)?.sample(&[], &mut ndprob::rng(1))?;
    /// assert!((x.pow2().sum() - 1.0).abs() < 1e-15);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct UniformSphere;
}

crate::event_family! {
    struct OrthogonalAt<'t> { log_density: Column<'t>, dim: usize }

    /// The uniform distribution of orthogonal matrices, with either determinant. Its density is 1, in Haar's measure.
    ///
    /// It matches `scipy.stats.ortho_group(dimension)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = UniformOrthogonal::<f64>::new(3)?;
    /// assert_eq!(d.log_prob(d.sample(&[], &mut ndprob::rng(1))?)?.item()?, 0.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct UniformOrthogonal;
}

impl<T: Float> UniformSphere<'_, T> {
    /// From the length of the vector.
    pub fn new(dimension: usize) -> Result<Self> {
        Self::declare(|own| {
            let half = dimension as f64 / 2.0;
            own.fixed("log_density", vec![ln_gamma(half) - half * LN_PI - std::f64::consts::LN_2]);
            own.dimension(dimension, 1, 1)
        })
    }
}

impl<T: Float> UniformOrthogonal<'_, T> {
    /// From the size of the matrix.
    pub fn new(dimension: usize) -> Result<Self> {
        Self::declare(|own| {
            own.cost = dimension.saturating_add(4);
            own.fixed("log_density", vec![0.0]);
            own.dimension(dimension, 1, 2)
        })
    }
}

/// Each vector over its length.
#[inline]
pub(super) fn unit(x: Column<'_>) -> Column<'_> {
    x * formula!([square = (x * x).sum()] => recip(sqrt(square)))
}

/// Any entry is distributed as one coordinate of a uniform direction, and no two are correlated.
#[inline]
fn of_entries(statistic: Statistic, log_density: Column<'_>, dim: usize, size: usize) -> Option<Column<'_>> {
    Some(match statistic {
        Statistic::Mean | Statistic::Median | Statistic::Skewness => log_density.constant(0.0),
        Statistic::Variance => log_density.constant(1.0 / dim as f64),
        Statistic::Kurtosis => log_density.constant(-6.0 / (dim as f64 + 2.0)),
        Statistic::Covariance => log_density.vector(size, |_| 1.0 / dim as f64).as_diagonal(),
        Statistic::Entropy => -log_density + 0.0,
        _ => return None,
    })
}

impl<'t> EventFamily<'t> for SphereAt<'t> {
    const SUPPORT: Support = Support::Sphere;
    const KEEPS_DRAWS_INSIDE: bool = true;

    fn log_prob(self, _: Column<'t>) -> Column<'t> {
        self.log_density
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        unit(noise.normal(self.dim))
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        of_entries(statistic, self.log_density, self.dim, self.dim)
    }
}

impl<'t> EventFamily<'t> for OrthogonalAt<'t> {
    const SUPPORT: Support = Support::Orthogonal;
    const KEEPS_DRAWS_INSIDE: bool = true;

    fn log_prob(self, _: Column<'t>) -> Column<'t> {
        self.log_density
    }

    /// Gram and Schmidt's process on normal rows. The second pass removes what rounding left of the earlier rows.
    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        let dim = self.dim;
        Column::from_events([noise.normal(dim * dim)], dim * dim, |[normals], out| {
            out.copy_from_slice(normals);
            for i in 0..dim {
                let (earlier, row) = out[..(i + 1) * dim].split_at_mut(i * dim);
                (0..2)
                    .flat_map(|_| earlier.chunks_exact(dim))
                    .for_each(|other| add_scaled(row, -dot(row, other), other));
                let length = dot(row, row).sqrt();
                row.iter_mut().for_each(|x| *x /= length);
            }
        })
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        of_entries(statistic, self.log_density, self.dim, self.dim * self.dim)
    }
}
