//! Transforms run one after another, and run backwards.

use super::skeleton::Pieces;
use super::step::{Map, Mapped, OnNumbers, Request, SharedMap, Step, Way};
use super::{Skeleton, Transform};
use crate::column::Column;
use crate::constraint::Region;
use crate::description::{Part, Recipe, Role};
use crate::plan::{Effort, Slot};
use crate::shape::{Shape, event_axes};
use crate::{Float, Result};
use std::ops::Range;
use std::sync::Arc;

impl<T: Float> Transform<'_, T> {
    /// Applies `parts` from first to last. With none it is the identity.
    pub fn compose(parts: impl IntoIterator<Item = Self>) -> Self {
        let (pieces, slots) = Pieces::new(parts);
        let (least_ranks, (is_bijective, is_elementwise)) =
            (chained(pieces.skeletons().map(|part| part.least_ranks)), pieces.qualities());
        let joined = chained(pieces.skeletons().map(Skeleton::ranks))[0] - least_ranks[0];
        let skeleton =
            Skeleton::new(format!("Compose({})", pieces.described()), pieces.recipe("Compose"), Chain(pieces));
        Self { skeleton: Skeleton { least_ranks, joined, is_bijective, is_elementwise, ..skeleton }, slots }
    }

    /// This transform, and then `next`.
    #[must_use]
    pub fn then(self, next: Self) -> Self {
        Self::compose([self, next])
    }

    /// The transform whose `forward` is this one's `inverse`.
    #[must_use]
    pub fn inverted(self) -> Self {
        let Self { skeleton: own, slots } = self;
        let (description, least_ranks) =
            (format!("Inverse({})", own.description).into(), Way::Back.order(own.least_ranks));
        let step = Arc::new(Inverse(own.clone()));
        let recipe = Recipe::new("Inverse").with(Part::one("base", Role::Inner, own.recipe));
        Self { skeleton: Skeleton { description, recipe, least_ranks, step, ..own }, slots }
    }
}

/// The ranks of a chain's domain and codomain, from those of its parts.
fn chained(ranks: impl Iterator<Item = [usize; 2]>) -> [usize; 2] {
    ranks.fold([0, 0], |[domain, current], [takes, gives]| {
        [domain.saturating_add(takes.saturating_sub(current)), current.saturating_sub(takes).saturating_add(gives)]
    })
}

/// The parts in the order that they run.
fn in_order<A>(parts: &[A], way: Way) -> impl Iterator<Item = &A> {
    (0..parts.len()).map(move |i| &parts[way.order([i, parts.len() - 1 - i])[0]])
}

struct Chain<T>(Pieces<T>);

impl<T: Float> Step<T> for Chain<T> {
    fn shape(&self, way: Way, slots: &[Slot<'_, T>], input: &[usize]) -> Result<Shape> {
        in_order(&self.0.0, way)
            .try_fold(input.into(), |shape: Shape, (part, own)| part.shape(way, &slots[own.clone()], &shape))
    }

    fn bind(self: Arc<Self>, slots: &mut [Slot<'_, T>], event: &[usize]) -> Result<SharedMap<T>> {
        let (mut event, mut maps) = (Shape::new(event), Vec::new());
        for (part, own) in &self.0.0 {
            let (map, image) = part.bind(&mut slots[own.clone()], &event)?;
            maps.push((map, own.clone()));
            event = image;
        }
        Ok(Arc::new(Chained(maps)))
    }
}

struct Chained<T>(Vec<(SharedMap<T>, Range<usize>)>);

impl<T: Float> Map<T> for Chained<T> {
    fn effort(&self) -> Effort {
        self.0.iter().map(|(map, _)| map.effort()).fold(Effort::of(0), Effort::and)
    }

    fn apply<'t>(&self, request: Request, slots: &[Column<'t>], input: Column<'t>) -> Result<Mapped<'t>> {
        let mut all = Mapped { value: input, log_slope: input.constant(0.0) };
        for (number, (map, own)) in in_order(&self.0, request.way).enumerate() {
            let wants_value = request.wants_value || number + 1 < self.0.len();
            let next = map.apply(Request { wants_value, ..request }, &slots[own.clone()], all.value)?;
            all = if request.wants_log_slope && number > 0 {
                Mapped { log_slope: all.log_slope + next.log_slope, ..next }
            } else {
                next
            };
        }
        Ok(all)
    }

    fn region(&self, way: Way, region: Region) -> Result<Region> {
        in_order(&self.0, way).try_fold(region, |region, (map, _)| map.region(way, region))
    }

    fn ends<'t>(
        &self,
        way: Way,
        slots: &[Column<'t>],
        mut region: Region,
        mut ends: [Column<'t>; 2],
    ) -> Result<[Column<'t>; 2]> {
        for (map, own) in in_order(&self.0, way) {
            ends = map.ends(way, &slots[own.clone()], region, ends)?;
            // Within a join, the set of the whole says nothing of a piece.
            region = map.region(way, region).unwrap_or(Region::Interval);
        }
        Ok(ends)
    }

    fn orient<'t>(&self, slots: &[Column<'t>], signs: Column<'t>) -> Column<'t> {
        self.0.iter().fold(signs, |signs, (map, own)| map.orient(&slots[own.clone()], signs))
    }

    fn on_numbers(&self, way: Way, slots: &[Column<'_>]) -> Option<OnNumbers> {
        let each = in_order(&self.0, way).map(|(map, own)| map.on_numbers(way, &slots[own.clone()]));
        let each = each.collect::<Option<Vec<_>>>()?;
        Some(Box::new(move |x| each.iter().fold(x, |x, map| map(x))))
    }
}

struct Inverse<A>(A);

impl<T: Float> Step<T> for Inverse<Skeleton<T>> {
    fn shape(&self, way: Way, slots: &[Slot<'_, T>], input: &[usize]) -> Result<Shape> {
        self.0.step.shape(way.reversed(), slots, input)
    }

    fn bind(self: Arc<Self>, slots: &mut [Slot<'_, T>], event: &[usize]) -> Result<SharedMap<T>> {
        let source = self.0.step.shape(Way::Back, slots, &event_axes(event, self.0.ranks()[1]))?;
        Ok(Arc::new(Inverse(self.0.bind(slots, &event_axes(&source, self.0.least_ranks[0]))?.0)))
    }
}

impl<T: Float> Map<T> for Inverse<SharedMap<T>> {
    fn effort(&self) -> Effort {
        self.0.effort()
    }

    fn apply<'t>(&self, request: Request, slots: &[Column<'t>], input: Column<'t>) -> Result<Mapped<'t>> {
        self.0.apply(Request { way: request.way.reversed(), ..request }, slots, input)
    }

    fn region(&self, way: Way, region: Region) -> Result<Region> {
        self.0.region(way.reversed(), region)
    }

    fn ends<'t>(
        &self,
        way: Way,
        slots: &[Column<'t>],
        region: Region,
        ends: [Column<'t>; 2],
    ) -> Result<[Column<'t>; 2]> {
        self.0.ends(way.reversed(), slots, region, ends)
    }

    fn orient<'t>(&self, slots: &[Column<'t>], signs: Column<'t>) -> Column<'t> {
        self.0.orient(slots, signs)
    }

    fn on_numbers(&self, way: Way, slots: &[Column<'_>]) -> Option<OnNumbers> {
        self.0.on_numbers(way.reversed(), slots)
    }
}
