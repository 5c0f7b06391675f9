//! The divergence of any two normal families, from their whole covariances.

use super::events::{compare, of_compared};
use super::standard::at_least_zero;
use crate::column::Column;
use crate::error::ensure;
use crate::kernel::Layout;
use crate::law::Structure;
use crate::{Float, Result, formula};

/// The most numbers in an event. The time grows as their cube.
const MOST: usize = 4096;

pub(super) struct Normals {
    layouts: [Layout; 2],
}

impl Normals {
    pub fn find<T: Float>(families: &[Structure<'_, T>; 2]) -> Option<Self> {
        let layout = |family: &Structure<'_, T>| match family {
            Structure::Events(_, own) => own.downcast_ref().filter(|own: &&Layout| own.moments.is_some()).cloned(),
            _ => None,
        };
        Some(Self { layouts: [layout(&families[0])?, layout(&families[1])?] })
    }

    #[inline]
    pub fn apply<'t>(&self, slots: [&[Column<'t>]; 2]) -> Result<Column<'t>> {
        let size = self.layouts[0].size;
        ensure!(
            size <= MOST,
            TooLarge,
            "this KL divergence needs whole covariances, so an event may have at most {MOST} numbers"
        );
        let is_tracked = slots.into_iter().flatten().any(|slot| slot.is_tracked());
        ensure!(
            !is_tracked,
            Unsupported,
            "this KL divergence has no gradient; `sample_with_log_prob` gives an estimate that has"
        );
        let [[mean, own], [loc, other]] =
            [0, 1].map(|k| self.layouts[k].moments.expect("it was found")(&self.layouts[k], slots[k]));
        let factor = other.cholesky();
        let divergence = of_compared(compare(own.cholesky(), factor)) + factor.squared_distance(mean, loc) * 0.5;
        ensure!(
            !divergence.any(f64::is_nan),
            InvalidParameter,
            "KL divergence: a covariance is singular to working precision"
        );
        Ok(formula!([divergence] => at_least_zero(divergence)))
    }
}
