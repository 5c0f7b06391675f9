//! Batch axes taken as part of the event.

use crate::description::{Part, Recipe, Role};
use crate::distribution::Batch;
use crate::error::ensure;
use crate::{Distribution, Float, Result};

/// A distribution whose last batch axes are taken as one event, so that `log_prob` sums over them.
///
/// Its parameters are the base's, under `base`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let diagonal = Independent::new(Normal::new([[0.0, 1.0, 2.0], [3.0, 4.0, 5.0]], 1.0)?, 1)?;
/// assert_eq!(diagonal.event_shape(), [3]);
/// assert_eq!(diagonal.log_prob([0.0, 0.0, 0.0])?.shape(), [2]);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct Independent<'a, T: Float = f64>(Batch<'a, T>);

crate::__distribution!(Independent);

impl<'a, T: Float> Independent<'a, T> {
    /// Takes the last `axes` batch axes of `base` into the event.
    pub fn new(base: impl Distribution<T> + 'a, axes: usize) -> Result<Self> {
        Self::build(base.into_raw(), axes)
    }

    fn build(base: Batch<'a, T>, axes: usize) -> Result<Self> {
        ensure!(
            axes <= base.shape.len(),
            Shape,
            "Independent: cannot take {axes} axes from batch shape {:?}",
            base.shape
        );
        let taken = Role::Distribution(base.shape[base.shape.len() - axes..].into());
        let recipe = Recipe::new("Independent").with(Part::one("base", taken, base.recipe)).with_size("axes", axes);
        let slots = Batch::slots_under(base.slots, "base").into();
        Ok(Self(Batch { name: "Independent", slots, recipe, ..base }.joining(axes)))
    }
}
