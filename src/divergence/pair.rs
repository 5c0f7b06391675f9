//! Finds two families inside the wrappers that they share, and the formula for their divergence.

use super::normals::Normals;
use super::registry::{self, Parameters};
use super::{events, standard};
use crate::column::Column;
use crate::distribution::questions::Answer;
use crate::distribution::{Axes, Call, Core};
use crate::engine::{Operand, map};
use crate::error::{ensure, error};
use crate::law::Structure;
use crate::plan::{Content, Effort, Slot, Stage, Tile, stage};
use crate::shape::{Shape, size};
use crate::{Error, Float, Result, broadcast_shapes};
use smallvec::SmallVec;
use std::ops::Range;

/// The batch shape of a divergence.
pub(super) fn joint_batch(p: Axes<'_>, q: Axes<'_>) -> Result<Shape> {
    let (first, second) = (p.event, q.event);
    ensure!(first == second, Shape, "KL divergence: the event shapes {first:?} and {second:?} differ");
    broadcast_shapes(&[p.batch, q.batch]).map_err(|error| error.within("KL divergence"))
}

pub(crate) struct Pair<'p, 'd, T> {
    batch: Shape,
    /// The axes that the divergences of the two families are summed over.
    summed: Shape,
    /// The slots of `p`, and then those of `q`.
    slots: &'p mut SmallVec<[Slot<'d, T>; 8]>,
    /// Each family's name, what it is, and the places of its slots.
    names: [&'static str; 2],
    families: [Structure<'d, T>; 2],
    places: [Range<usize>; 2],
    /// How many of the real parameters are those of `p`.
    pub real_count: usize,
}

impl<T: Float> Pair<'_, '_, T> {
    /// It asks for no law behind a pointer, which would have all of a family's kernels compiled.
    pub fn with<R>(
        p: &impl Core<T>,
        q: &impl Core<T>,
        job: impl FnOnce(&mut Pair<'_, '_, T>) -> Result<R>,
    ) -> Result<R> {
        use crate::law::Law as _;
        let (names, families) =
            ([p.law().traits().name, q.law().traits().name], [p.law().structure(), q.law().structure()]);
        let (own, other, mut slots) = (p.axes(), q.axes(), SmallVec::new());
        p.for_bare_slots(|slot| slots.push(slot));
        let (count, real_count) = (slots.len(), slots.iter().filter_map(Slot::as_real).count());
        q.for_bare_slots(|slot| slots.push(slot));
        let (batch, summed, places) =
            (joint_batch(own, other)?, own.joined_axes().into(), [0..count, count..slots.len()]);
        let mut pair = Pair { batch, summed, slots: &mut slots, names, families, places, real_count };
        if own.joined != other.joined {
            return Err(no_closed_form([own.name, other.name]));
        }
        while pair.unwrap()? {}
        job(&mut pair)
    }

    /// Looks inside a wrapper that both have, and says whether there was one.
    fn unwrap(&mut self) -> Result<bool> {
        let inner = match self.families {
            [Structure::Grouped(p), Structure::Grouped(q)] if p.groups.full == q.groups.full => {
                let count = p.groups.full.len();
                self.places.clone().into_iter().flatten().for_each(|index| self.slots[index].release_axes(count));
                self.summed = Shape::joined(&[&self.summed, &p.groups.full]);
                [&*p.base as &dyn crate::law::Law<T>, &*q.base]
            }
            [
                Structure::Transformed { base: p, count, description },
                Structure::Transformed { base: q, count: other, description: same },
            ] => {
                let [first, second] = [(0, count), (1, other)].map(|(side, count)| {
                    let Range { start, end } = self.places[side];
                    self.places[side].end = start + count;
                    start + count..end
                });
                let is_shared =
                    description == same && are_equal(&self.slots[first.clone()], &self.slots[second.clone()]);
                ensure!(
                    is_shared,
                    Unsupported,
                    "KL(Transformed ‖ Transformed) has no closed form unless the transforms are the same"
                );
                first.chain(second).for_each(|index| set_aside(&mut self.slots[index]));
                [p, q]
            }
            _ => return Ok(false),
        };
        (self.names, self.families) = (inner.map(|law| law.traits().name), inner.map(|law| law.structure()));
        Ok(true)
    }

    pub fn call<R>(&mut self, answer: impl Answer<T, R>) -> Result<R> {
        let (effort, stage) = self.prepare()?;
        answer(self.with_stage(effort, &stage))
    }

    pub fn with_stage<'c>(&'c self, effort: Effort, stage: &'c Stage<'c>) -> Call<'c, T> {
        let axes = Axes { name: "KL divergence", batch: &self.batch, event: &self.summed, joined: self.summed.len() };
        Call { flat: Some(f64::INFINITY), ..Call::new(axes, self.slots, effort, stage) }
    }

    /// Finds the formula, and adds any table that it reads to the slots.
    #[allow(clippy::type_complexity)]
    pub fn prepare(
        &mut self,
    ) -> Result<(Effort, impl for<'t> Fn(Tile<'t>) -> Result<Column<'t>> + Send + Sync + use<T>)> {
        let (names, [first, second]) = (self.names, self.places.clone());
        let by_events =
            events::Formula::find(&self.families, [&self.slots[first.clone()], &self.slots[second.clone()]])?;
        let table = by_events.as_ref().and_then(|found| found.table(self.places.clone(), self.slots.len()));
        self.slots.extend(table);
        let ids = self.families.each_ref().map(Structure::family);
        let standards = ids.map(|id| id.and_then(standard::Reading::of));
        let is_standard = standards.iter().all(Option::is_some);
        let registered = ids[0]
            .zip(ids[1])
            .and_then(|(p, q)| registry::find([p.0, q.0]))
            .map(|formula| (formula, Parameters::names(self.slots)));
        let normals = Normals::find(&self.families).filter(|_| by_events.is_none() && registered.is_none());
        if by_events.is_none() && !is_standard && registered.is_none() && normals.is_none() {
            return Err(no_closed_form(names));
        }
        let widths = self.slots.iter().filter(|slot| slot.as_parameter().is_some()).map(|slot| size(&slot.event));
        let effort = if is_standard { Effort::of(4) } else { Effort::of(4).times(widths.max().unwrap_or(1)) };
        Ok((
            if normals.is_some() { Effort { may_fail: true, ..Effort::of(Effort::SLOW) } } else { effort },
            stage(move |tile| {
                let (p, q) = (&tile.slots[first.clone()], &tile.slots[second.clone()]);
                if let Some(normals) = &normals {
                    return normals.apply([p, q]);
                }
                let built_in = match (&by_events, standards) {
                    (Some(formula), _) => Some(formula.apply([p, q], tile.slots[tile.slots.len() - 1])),
                    (_, [Some(own), Some(other)]) => standard::divergence::<T>(own.read(p), other.read(q)),
                    _ => None,
                };
                let by_user = || {
                    let (formula, names) = registered.as_ref()?;
                    formula(Parameters::new(&names[first.clone()], p), Parameters::new(&names[second.clone()], q))
                        .map(Column::sum)
                };
                built_in.or_else(by_user).ok_or_else(|| no_closed_form(names))
            }),
        ))
    }
}

#[cold]
fn no_closed_form([p, q]: [&str; 2]) -> Error {
    error!(Unsupported, "KL({p} ‖ {q}) has no closed form here; `kl_monte_carlo` estimates it")
}

/// Whether two transforms have the same parameters.
fn are_equal<T: Float>(own: &[Slot<'_, T>], other: &[Slot<'_, T>]) -> bool {
    own.iter().filter_map(Slot::as_parameter).zip(other.iter().filter_map(Slot::as_parameter)).all(|(own, other)| {
        if let Some((first, second)) = own.operand.recorded().zip(other.operand.recorded()) {
            return own.name == other.name
                && first.is_same_as(second)
                && own.operand.shape() == other.operand.shape()
                && own.operand.layout() == other.operand.layout();
        }
        let same =
            map([own.operand.distinct().input(), other.operand.distinct().input()], 1, |[own, other]| own == other);
        own.name == other.name && same.is_ok_and(|all| all.iter().all(|&same| same))
    })
}

/// Leaves a slot that no tile reads with no batch axes. A parameter still gets its gradient of 0.
fn set_aside<T: Float>(slot: &mut Slot<'_, T>) {
    match &slot.content {
        Content::Parameter(own) => slot.event = own.operand.shape().into(),
        Content::Table(_) => *slot = Slot::parameter("", Operand::scalar(T::zero()), 0, false),
    }
}
