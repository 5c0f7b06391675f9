//! A transform without its parameters' values.

use super::Transform;
use super::axes::Repeated;
use super::step::{SharedMap, Step, Way};
use crate::description::{Part, Recipe, Role};
use crate::error::ensure;
use crate::law::Groups;
use crate::plan::{Slot, join_axes};
use crate::shape::{Shape, event_axes, size};
use crate::{Float, Result};
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Skeleton<T> {
    /// The structure in words. Transforms with the same description and parameters are the same.
    pub description: Arc<str>,
    pub recipe: Recipe,
    /// The ranks of the events that the step must see at once, in the domain and the codomain.
    pub least_ranks: [usize; 2],
    /// How many more axes the log-Jacobian sums over.
    pub joined: usize,
    pub is_bijective: bool,
    /// Whether each number is mapped on its own, and keeps its place.
    pub is_elementwise: bool,
    pub step: Arc<dyn Step<T>>,
}

impl<T: Float> Skeleton<T> {
    /// For a bijection of each number on its own.
    pub fn new(description: impl Into<Arc<str>>, recipe: Recipe, step: impl Step<T> + 'static) -> Self {
        Self {
            description: description.into(),
            recipe,
            least_ranks: [0; 2],
            joined: 0,
            is_bijective: true,
            is_elementwise: true,
            step: Arc::new(step),
        }
    }

    pub fn ranks(&self) -> [usize; 2] {
        self.least_ranks.map(|rank| rank.saturating_add(self.joined))
    }

    pub fn shape(&self, way: Way, slots: &[Slot<'_, T>], input: &[usize]) -> Result<Shape> {
        let rank = way.order(self.ranks())[0];
        ensure!(
            input.len() >= rank,
            Shape,
            "{} takes {rank} trailing axes, but the shape is {input:?}",
            self.description
        );
        self.step.shape(way, slots, input).map_err(|error| error.within(&self.description))
    }

    /// The map for events of the domain that have this shape, and the shape that it gives them. They need only have the
    /// least rank, and no parameter may stretch them.
    pub fn bind(&self, slots: &mut [Slot<'_, T>], event: &[usize]) -> Result<(SharedMap<T>, Shape)> {
        let (outer, own) = event.split_at(event.len() - self.least_ranks[0]);
        let padded = event_axes(event, event.len().max(self.ranks()[0]));
        let image = event_axes(&self.step.shape(Way::Forward, slots, &padded)?, self.least_ranks[1]);
        let mut map = self.step.clone().bind(slots, own)?;
        if !outer.is_empty() {
            let groups = Groups { own: join_axes(slots, outer.len())?, full: outer.into() };
            map = Arc::new(Repeated { inner: map, groups, widths: [size(own), size(&image)] });
        }
        Ok((map, Shape::joined(&[outer, &image])))
    }
}

/// Transforms whose slots lie one after another, each with the places of its own.
pub(super) struct Pieces<T>(pub Vec<(Skeleton<T>, Range<usize>)>);

impl<T: Float> Pieces<T> {
    /// Also gives the slots of each part, under its number.
    pub fn new<'a>(parts: impl IntoIterator<Item = Transform<'a, T>>) -> (Self, Arc<[Slot<'a, T>]>) {
        let mut slots = Vec::new();
        let append = |(number, part): (usize, Transform<'a, T>)| {
            slots.extend(part.slots.iter().map(|slot| slot.under(&number.to_string())));
            (part.skeleton, slots.len() - part.slots.len()..slots.len())
        };
        (Self(parts.into_iter().enumerate().map(append).collect()), slots.into())
    }

    pub fn skeletons(&self) -> impl Iterator<Item = &Skeleton<T>> {
        self.0.iter().map(|(part, _)| part)
    }

    pub fn described(&self) -> String {
        self.skeletons().map(|part| &*part.description).collect::<Vec<_>>().join(", ")
    }

    pub fn recipe(&self, name: &'static str) -> Recipe {
        Recipe::new(name).with(Part::list("parts", Role::Inner, self.skeletons().map(|part| part.recipe.clone())))
    }

    /// Whether all are bijections, and whether all are element-wise.
    pub fn qualities(&self) -> (bool, bool) {
        (self.skeletons().all(|part| part.is_bijective), self.skeletons().all(|part| part.is_elementwise))
    }
}
