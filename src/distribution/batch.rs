//! Any distribution, with its law behind a pointer.

use super::Distribution;
use super::raw::{Axes, Core};
use super::single::AnyLone;
use crate::description::{Part, Recipe};
use crate::engine::Operand;
use crate::law::{Grouped, Groups, Law, Parts, SharedLaw};
use crate::plan::{Rebatch, Slot, join_axes};
use crate::shape::Shape;
use crate::{Float, Result};
use std::sync::Arc;

/// Any distribution behind a pointer, so that different families fit in one `Vec`. Cloning is cheap.
///
/// ```
/// use ndprob::prelude::*;
///
/// let margins = vec![Normal::new(0.0, 1.0)?.into_dyn(), Exponential::new(0.5)?.into_dyn()];
/// assert_eq!(margins[1].mean()?.item()?, 2.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct DynDistribution<'a, T: Float = f64>(pub(crate) Batch<'a, T>);

crate::__distribution!(DynDistribution);

impl<'a, T: Float> DynDistribution<'a, T> {
    /// Erases a distribution's type.
    pub fn new(distribution: impl Distribution<T> + 'a) -> Self {
        Self(distribution.into_raw())
    }
}

/// A batch of distributions: a law, and the checked, unbroadcast slots that it reads.
#[derive(Clone)]
pub struct Batch<'a, T> {
    pub(crate) name: &'static str,
    pub(crate) shape: Shape,
    pub(crate) event: Shape,
    /// See [`Axes::joined`].
    pub(crate) joined: usize,
    pub(crate) slots: Arc<Vec<Slot<'a, T>>>,
    pub(crate) law: SharedLaw<T>,
    pub(crate) recipe: Recipe,
}

impl<'a, T: Float> Batch<'a, T> {
    pub(crate) fn new(shape: Shape, event: Shape, slots: Vec<Slot<'a, T>>, law: SharedLaw<T>) -> Self {
        let name = law.traits().name;
        Self { name, shape, event, joined: 0, slots: slots.into(), law, recipe: Recipe::new(name) }
    }

    /// The same distribution, with a further part in its recipe.
    #[inline]
    pub(crate) fn made_of(mut self, part: Part) -> Self {
        self.recipe.add(part);
        self
    }

    pub(crate) fn of(
        shape: Shape,
        event: Shape,
        slots: Vec<Slot<'a, T>>,
        law: impl Law<T> + Send + Sync + 'static,
    ) -> Self {
        Self::new(shape, event, slots, SharedLaw::new(law))
    }

    /// Appends the slots of each part, under `prefix` and its number.
    pub(crate) fn append_parts(
        parts: impl Iterator<Item = Self>,
        prefix: &str,
        slots: &mut Vec<Slot<'a, T>>,
    ) -> Parts<T> {
        let append = |(number, part): (usize, Self)| {
            let start = slots.len();
            slots.append(&mut Self::slots_under(part.slots, &format!("{prefix}.{number}")));
            (part.law, start..slots.len())
        };
        Parts(parts.enumerate().map(append).collect())
    }

    /// A batch's slots, as a wrapper that holds it under `prefix` sees them.
    pub(crate) fn slots_under(slots: Arc<Vec<Slot<'a, T>>>, prefix: &str) -> Vec<Slot<'a, T>> {
        let mut slots = Arc::unwrap_or_clone(slots);
        slots.iter_mut().for_each(|slot| slot.put_under(prefix));
        slots
    }

    /// Takes the last `count` batch axes into the event.
    pub(crate) fn joining(self, count: usize) -> Self {
        let (shape, taken) = self.shape.split_at(self.shape.len() - count);
        Self { shape: shape.into(), event: Shape::joined(&[taken, &self.event]), joined: self.joined + count, ..self }
    }

    /// The same distribution with a law that sees the last `rank` axes of the event, or more if it must.
    #[inline]
    pub(crate) fn seeing(self, rank: usize) -> Result<Self> {
        let joined = self.joined.min(self.event.len() - rank);
        if joined == self.joined { Ok(self) } else { self.leaving_joined(joined) }
    }

    fn leaving_joined(self, joined: usize) -> Result<Self> {
        let (mut slots, (full, event)) = (self.slots.to_vec(), self.event[joined..].split_at(self.joined - joined));
        let groups = Groups { own: join_axes(&mut slots, full.len())?, full: full.into() };
        let law = SharedLaw::new(Grouped { base: self.law, groups, event: event.into() });
        Ok(Self { joined, slots: slots.into(), law, ..self })
    }

    /// The same distribution with a law that sees whole events.
    #[inline]
    pub(crate) fn grouped(self) -> Result<Self> {
        let rank = self.event.len();
        self.seeing(rank)
    }
}

impl<T: Float> Core<T> for Batch<'_, T> {
    type Law = dyn Law<T> + Send + Sync;
    type Lone = AnyLone<T>;

    fn axes(&self) -> Axes<'_> {
        Axes { name: self.name, batch: &self.shape, event: &self.event, joined: self.joined }
    }

    fn law(&self) -> &Self::Law {
        &*self.law.0
    }

    fn kept_law(&self) -> Arc<Self::Law> {
        self.law.0.clone()
    }

    fn dyn_law(&self) -> &(dyn Law<T> + Sync) {
        &*self.law.0
    }

    fn with_slots<R>(&self, job: impl FnOnce(&[Slot<'_, T>]) -> R) -> R {
        job(&self.slots)
    }

    fn for_bare_slots<'s>(&'s self, mut take: impl FnMut(Slot<'s, T>)) {
        self.slots.iter().for_each(|slot| take(slot.clone()));
    }

    fn parameters(&self) -> impl Iterator<Item = (&str, &Operand<'_, T>)> {
        self.slots.iter().filter_map(Slot::as_parameter).map(|parameter| (&*parameter.name, &parameter.operand))
    }

    fn rebatch(&mut self, change: &Rebatch) {
        let of_slots = change.for_base(&self.event[..self.joined]);
        self.slots = Arc::new(self.slots.iter().map(|slot| slot.rebatched(&of_slots)).collect());
        self.shape = change.shape(&self.shape);
    }

    fn with_whole_events(&self) -> Result<Self> {
        self.clone().grouped()
    }

    fn recipe(&self) -> Recipe {
        self.recipe.clone()
    }

    fn title(&self) -> String {
        if self.joined == 0 {
            self.law.outline()
        } else {
            format!("Independent({}, {})", self.law.outline(), self.joined)
        }
    }

    fn lone(&self) -> Result<AnyLone<T>> {
        AnyLone::new(self.law.clone(), &self.slots)
    }
}
