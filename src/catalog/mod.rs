//! Building distributions from their descriptions.

mod entry;
mod families;
mod fields;
#[cfg(feature = "fit")]
mod ranking;
mod series;
mod transforms;
mod wrappers;

pub use entry::{Constructor, Entry, Listed, Takes, TransformEntry};
pub use fields::Fields;
#[cfg(feature = "fit")]
pub use ranking::{Ranked, Ranking};

use crate::compose::*;
use crate::description::Description;
use crate::transform::Transform;
use crate::{DynDistribution, Float, Result};
use std::fmt;

/// The families, wrappers and transforms that descriptions may name. A program compiles only those that it lists.
///
/// It prints as a list of them, with their constructors, parameters and supports.
///
/// ```
/// use ndprob::prelude::*;
/// use ndprob::{Catalog, Description};
///
/// let catalog: Catalog = Catalog::new().with::<Gamma>().with::<Normal>();
/// let description = Description::new("gamma").with("concentration", 2.0)?.with("scale", 3.0)?;
/// assert_eq!(catalog.build(&description)?.mean()?.item()?, 6.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Catalog<T: Float = f64> {
    families: Vec<Entry<T>>,
    transforms: Vec<TransformEntry<T>>,
}

impl<T: Float> Catalog<T> {
    /// An empty one.
    pub fn new() -> Self {
        Self { families: Vec::new(), transforms: Vec::new() }
    }

    /// Every family, wrapper and transform of this crate. It takes minutes to compile.
    pub fn all() -> Self {
        let own = families::all().with::<Censored>().with::<Independent>().with::<Mixture>();
        let own =
            own.with::<Compound>().with::<Discretized>().with::<Folded>().with::<Hurdle>().with::<OrderStatistic>();
        own.with::<Transformed>().with::<Truncated>().with::<ZeroInflated>().with::<HiddenMarkov>()
    }

    /// The same catalogue with one more family or wrapper, which may be one from your own [`family!`](crate::family!).
    ///
    /// `Transformed` brings this crate's transforms with it.
    pub fn with<D: Listed>(self) -> Self {
        D::add_to(self)
    }

    /// The same catalogue with an entry that you have written, as an [`event_family!`](crate::event_family!) needs. It
    /// replaces any of the same name.
    pub fn with_entry(mut self, entry: Entry<T>) -> Self {
        entry.put_among(&mut self.families);
        self
    }

    /// [`with_entry`](Self::with_entry) for a transform.
    pub fn with_transform(mut self, entry: TransformEntry<T>) -> Self {
        entry.put_among(&mut self.transforms);
        self
    }

    /// The same catalogue with only the families and wrappers that `keeps` accepts.
    pub fn filtered(mut self, keeps: impl FnMut(&Entry<T>) -> bool) -> Self {
        self.families.retain(keeps);
        self
    }

    /// Its families and wrappers.
    pub fn entries(&self) -> &[Entry<T>] {
        &self.families
    }

    /// Its transforms.
    pub fn transforms(&self) -> &[TransformEntry<T>] {
        &self.transforms
    }

    /// The distribution that is described. The names of the fields choose the constructor, whose checks then run.
    ///
    /// An error gives its path inside the description.
    pub fn build(&self, description: &Description) -> Result<DynDistribution<'static, T>> {
        Fields::root(self, description).build_distribution(&self.families)
    }

    /// The transform that is described.
    pub fn build_transform(&self, description: &Description) -> Result<Transform<'static, T>> {
        Fields::root(self, description).build_transform()
    }
}

impl<T: Float> Default for Catalog<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Float> fmt::Display for Catalog<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.families.iter().try_for_each(|entry| writeln!(f, "{entry}"))?;
        self.transforms.iter().try_for_each(|entry| writeln!(f, "transform {entry}"))
    }
}

impl<T: Float> fmt::Debug for Catalog<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.families).entries(&self.transforms).finish()
    }
}
