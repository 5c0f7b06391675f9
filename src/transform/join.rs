//! Different transforms for different parts of one axis.

use super::skeleton::Pieces;
use super::step::{Map, Mapped, Request, SharedMap, Step, Way};
use super::{Skeleton, Transform};
use crate::column::Column;
use crate::constraint::Region;
use crate::error::ensure;
use crate::plan::{Effort, Slot};
use crate::shape::{Shape, size};
use crate::{Float, Result, broadcast_shapes};
use std::ops::Range;
use std::sync::Arc;

impl<T: Float> Transform<'_, T> {
    /// Cuts a vector into pieces of the given lengths, transforms each, and joins the results.
    ///
    /// Each transform must map numbers to numbers or vectors to vectors, and may change the length. For a matrix, follow
    /// it with [`reshape`](Self::reshape).
    pub fn concatenate(pieces: impl IntoIterator<Item = (Self, usize)>) -> Result<Self> {
        let (mut parts, mut lengths) = (Vec::new(), [Vec::new(), Vec::new()]);
        for (part, len) in pieces {
            let part = if part.skeleton.ranks() == [0, 0] { part.independent(1) } else { part };
            ensure!(
                part.skeleton.ranks() == [1, 1],
                Shape,
                "Concatenate: {} does not map vectors to vectors",
                part.skeleton.description
            );
            let output = part.forward_shape(&[len])?;
            let back = part.inverse_shape(&output)?;
            ensure!(
                back.ends_with(&[len]),
                Shape,
                "Concatenate: the parameters of a piece of {len} stretch it to {back:?}"
            );
            lengths[0].push(len);
            lengths[1].push(output[output.len() - 1]);
            parts.push(part);
        }
        Self::join(parts, Some(lengths))
    }

    /// Applies transform i at index i of the axis that comes before their events. All must have the same event ranks.
    pub fn stack(parts: impl IntoIterator<Item = Self>) -> Result<Self> {
        Self::join(parts.into_iter().collect(), None)
    }

    fn join(parts: Vec<Self>, lengths: Option<[Vec<usize>; 2]>) -> Result<Self> {
        ensure!(!parts.is_empty(), Shape, "there are no transforms to join");
        let (own, (pieces, slots)) = (parts[0].skeleton.ranks(), Pieces::new(parts));
        let alike = pieces.skeletons().all(|part| part.ranks() == own);
        ensure!(alike, Shape, "the transforms {} differ in their event ranks", pieces.described());
        let (description, recipe, ranks) = match &lengths {
            Some([lengths, _]) => (
                format!("Concatenate({}; {lengths:?})", pieces.described()),
                pieces.recipe("Concatenate").with_sizes("lengths", lengths),
                own,
            ),
            None => (
                format!("Stack({})", pieces.described()),
                pieces.recipe("Stack"),
                own.map(|rank| rank.saturating_add(1)),
            ),
        };
        let (is_bijective, is_elementwise) = pieces.qualities();
        let skeleton = Skeleton::new(description, recipe, Join { pieces, lengths, ranks });
        Ok(Self { skeleton: Skeleton { least_ranks: ranks, is_bijective, is_elementwise, ..skeleton }, slots })
    }
}

struct Join<T> {
    pieces: Pieces<T>,
    /// The pieces' lengths in the domain and the codomain. A stack has none: each part takes one index.
    lengths: Option<[Vec<usize>; 2]>,
    ranks: [usize; 2],
}

impl<T: Float> Join<T> {
    /// The length of the joined axis of an input.
    fn len(&self, way: Way) -> usize {
        let sum = |lengths: &Vec<usize>| lengths.iter().copied().fold(0, usize::saturating_add);
        self.lengths.as_ref().map_or(self.pieces.0.len(), |lengths| sum(way.order(lengths.each_ref())[0]))
    }

    /// The shape of what part `number` takes of an input.
    fn piece(&self, way: Way, input: &[usize], number: usize) -> Shape {
        let (before, event) = input.split_at(input.len() - way.order(self.ranks)[0]);
        let own =
            self.lengths.as_ref().map_or(&event[1..], |lengths| &way.order(lengths.each_ref())[0][number..=number]);
        Shape::joined(&[before, own])
    }
}

impl<T: Float> Step<T> for Join<T> {
    fn shape(&self, way: Way, slots: &[Slot<'_, T>], input: &[usize]) -> Result<Shape> {
        let ([takes, gives], len) = (way.order(self.ranks), self.len(way));
        let axis = input.len() - takes;
        ensure!(input[axis] == len, Shape, "axis {axis} of shape {input:?} must have length {len}");
        let outputs = (0..)
            .zip(&self.pieces.0)
            .map(|(number, (part, own))| part.shape(way, &slots[own.clone()], &self.piece(way, input, number)));
        let (outputs, dropped) = (outputs.collect::<Result<Vec<_>>>()?, usize::from(self.lengths.is_some()));
        let mut shape = broadcast_shapes(&outputs.iter().map(|own| &own[..own.len() - dropped]).collect::<Vec<_>>())?;
        let axis = shape.len() + 1 - gives;
        let alike = outputs.iter().all(|own| own.ends_with(&shape[axis..]));
        ensure!(alike, Shape, "the parts give events of different shapes: {outputs:?}");
        shape.0.insert(axis, self.len(way.reversed()));
        Ok(shape)
    }

    fn bind(self: Arc<Self>, slots: &mut [Slot<'_, T>], event: &[usize]) -> Result<SharedMap<T>> {
        let (mut parts, mut ends) = (Vec::new(), [0; 2]);
        for (number, (part, own)) in self.pieces.0.iter().enumerate() {
            let piece = self.piece(Way::Forward, event, number);
            let (map, image) = part.bind(&mut slots[own.clone()], &piece)?;
            let places = [ends[0]..ends[0] + size(&piece), ends[1]..ends[1] + size(&image)];
            ends = [places[0].end, places[1].end];
            parts.push(Placed { map, slots: own.clone(), places });
        }
        Ok(Arc::new(Joined(parts)))
    }
}

/// A part's map, with the places of its slots, and of its numbers in the domain and in the codomain.
struct Placed<T> {
    map: SharedMap<T>,
    slots: Range<usize>,
    places: [Range<usize>; 2],
}

struct Joined<T>(Vec<Placed<T>>);

impl<T: Float> Joined<T> {
    /// Joins what `each` makes of each part's pieces of the `inputs`. One number may stand for all of an input's.
    fn piecewise<'t, const N: usize>(
        &self,
        way: Way,
        (slots, inputs): (&[Column<'t>], [Column<'t>; N]),
        mut each: impl FnMut(&dyn Map<T>, &[Column<'t>], [Column<'t>; N]) -> Result<[Column<'t>; N]>,
    ) -> Result<[Column<'t>; N]> {
        let mut results = inputs.map(|input| input.tape().arena.list(self.0.len(), |_| input));
        for (number, Placed { map, slots: own, places }) in self.0.iter().enumerate() {
            let [from, to] = way.order(places.clone());
            let pieces = inputs.map(|input| {
                if input.width() == 1 && !from.is_empty() {
                    input
                } else {
                    input.slice(from.start.min(input.width())..from.end.min(input.width()))
                }
            });
            for (all, own) in results.iter_mut().zip(each(&**map, &slots[own.clone()], pieces)?) {
                all[number] = own.spread(to.len());
            }
        }
        Ok(results.map(|all| Column::concatenate(all)))
    }
}

impl<T: Float> Map<T> for Joined<T> {
    fn effort(&self) -> Effort {
        let all = self.0.iter().map(|part| part.map.effort()).fold(Effort::of(0), Effort::and);
        Effort { breadth: self.0.last().map_or(1, |last| last.places[0].end.max(last.places[1].end)), ..all }
    }

    fn apply<'t>(&self, request: Request, slots: &[Column<'t>], input: Column<'t>) -> Result<Mapped<'t>> {
        let mut log_slope = input.constant(0.0);
        let [value] = self.piecewise(request.way, (slots, [input]), |map, slots, [piece]| {
            let own = map.apply(request, slots, piece)?;
            log_slope = if request.wants_log_slope { log_slope + own.log_slope } else { log_slope };
            Ok([if request.wants_value { own.value } else { log_slope.detached() }])
        })?;
        Ok(Mapped { value, log_slope })
    }

    fn ends<'t>(
        &self,
        way: Way,
        slots: &[Column<'t>],
        region: Region,
        ends: [Column<'t>; 2],
    ) -> Result<[Column<'t>; 2]> {
        self.piecewise(way, (slots, ends), |map, slots, ends| map.ends(way, slots, region, ends))
    }

    fn orient<'t>(&self, slots: &[Column<'t>], signs: Column<'t>) -> Column<'t> {
        self.piecewise(Way::Forward, (slots, [signs]), |map, slots, [signs]| Ok([map.orient(slots, signs)]))
            .map_or(signs, |[all]| all)
    }
}
