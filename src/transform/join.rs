//! Different transforms for different parts of one axis.

use super::arrays::{Sinks, plus};
use super::chain::{described, numbered};
use super::{Constraint, Step, Transform, Way};
use crate::distribution::Rebatch;
use crate::distribution::raw::Parameter;
use crate::engine::{Operand, filled};
use crate::error::ensure;
use crate::shape::Shape;
use crate::{Float, Result, broadcast_shapes};
use ndarray::{ArrayD, Axis};

impl<'a, T: Float> Transform<'a, T> {
    /// Cuts a vector into pieces of the given lengths, transforms each, and joins the results.
    ///
    /// Each transform must map numbers to numbers or vectors to vectors, and may change the length. For a matrix, follow
    /// it with [`reshape`](Self::reshape).
    pub fn concatenate(pieces: impl IntoIterator<Item = (Self, usize)>) -> Result<Self> {
        let (mut parts, mut lengths) = (Vec::new(), [Vec::new(), Vec::new()]);
        for (part, len) in pieces {
            let part = if part.0.ranks() == [0, 0] { part.independent(1) } else { part };
            ensure!(
                part.0.ranks() == [1, 1],
                Shape,
                "Concatenate: {} does not map vectors to vectors",
                part.0.describe()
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
        Join::checked(parts, Some(lengths))
    }

    /// Applies transform i at index i of the axis that comes before their events. All must have the same event ranks.
    pub fn stack(parts: impl IntoIterator<Item = Self>) -> Result<Self> {
        Join::checked(parts.into_iter().collect(), None)
    }
}

struct Join<'a, T: Float> {
    parts: Vec<Transform<'a, T>>,
    /// The pieces' lengths in the domain and the codomain. A stack has none: each part takes one index.
    lengths: Option<[Vec<usize>; 2]>,
}

impl<'a, T: Float> Join<'a, T> {
    fn checked(parts: Vec<Transform<'a, T>>, lengths: Option<[Vec<usize>; 2]>) -> Result<Transform<'a, T>> {
        ensure!(!parts.is_empty(), Shape, "there are no transforms to join");
        let alike = parts.iter().all(|part| part.0.ranks() == parts[0].0.ranks());
        ensure!(alike, Shape, "the transforms {} differ in their event ranks", described(&parts));
        Ok(Transform::of(Self { parts, lengths }))
    }

    /// The joined axis of an input of this rank.
    fn axis(&self, way: Way, rank: usize) -> usize {
        rank - way.order(self.ranks())[0]
    }

    /// The length of the joined axis of an input.
    fn len(&self, way: Way) -> usize {
        let sum = |lengths: &Vec<usize>| lengths.iter().copied().fold(0, usize::saturating_add);
        self.lengths.as_ref().map_or(self.parts.len(), |lengths| sum(way.order(lengths.each_ref())[0]))
    }

    /// What each part takes of an input.
    fn cut<'x>(&self, way: Way, input: &Operand<'x, T>) -> Vec<Operand<'x, T>> {
        let (axis, mut start) = (self.axis(way, input.shape().len()), 0);
        let piece = |index: usize| match &self.lengths {
            None => input.clone().indexed(axis, index),
            Some(lengths) => {
                let len = way.order(lengths.each_ref())[0][index];
                start += len;
                input.clone().sliced(axis, start - len..start, 1)
            }
        };
        (0..self.parts.len()).map(piece).collect()
    }

    /// The shapes of [`cut`](Self::cut).
    fn cut_shape(&self, way: Way, shape: &[usize]) -> Result<Vec<Shape>> {
        Ok(self
            .cut(way, &Operand::scalar(T::zero()).stretched(shape)?)
            .iter()
            .map(|piece| piece.shape().into())
            .collect())
    }

    /// Undoes [`cut`](Self::cut), into an array of `shape`.
    fn join(&self, way: Way, shape: &[usize], pieces: impl Iterator<Item = Result<ArrayD<T>>>) -> Result<ArrayD<T>> {
        let (axis, mut start, mut joined) = (Axis(self.axis(way, shape.len())), 0, filled(shape, T::zero())?);
        for piece in pieces {
            let piece = if self.lengths.is_some() { piece? } else { piece?.insert_axis(axis) };
            joined.slice_axis_mut(axis, (start..start + piece.len_of(axis)).into()).assign(&piece);
            start += piece.len_of(axis);
        }
        Ok(joined)
    }
}

impl<'a, T: Float> Step<'a, T> for Join<'a, T> {
    fn describe(&self) -> String {
        match &self.lengths {
            Some([lengths, _]) => format!("Concatenate({}; {lengths:?})", described(&self.parts)),
            None => format!("Stack({})", described(&self.parts)),
        }
    }

    fn ranks(&self) -> [usize; 2] {
        self.parts[0].0.ranks().map(|rank| rank.saturating_add(usize::from(self.lengths.is_none())))
    }

    fn shape(&self, way: Way, input: &[usize]) -> Result<Shape> {
        let (axis, len) = (self.axis(way, input.len()), self.len(way));
        ensure!(input[axis] == len, Shape, "axis {axis} of shape {input:?} must have length {len}");
        let after = way.order(self.ranks())[1] - 1;
        let outputs = self.parts.iter().zip(self.cut_shape(way, input)?).map(|(part, shape)| part.shape(way, &shape));
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        let dropped = usize::from(self.lengths.is_some());
        let mut shape = broadcast_shapes(&outputs.iter().map(|own| &own[..own.len() - dropped]).collect::<Vec<_>>())?;
        let axis = shape.len() - after;
        let alike = outputs.iter().all(|own| own.ends_with(&shape[axis..]));
        ensure!(alike, Shape, "the parts give events of different shapes: {outputs:?}");
        shape.0.insert(axis, self.len(way.reversed()));
        Ok(shape)
    }

    fn map(&self, way: Way, input: &Operand<'_, T>) -> Result<ArrayD<T>> {
        let pieces = self.parts.iter().zip(self.cut(way, input)).map(|(part, piece)| part.0.map(way, &piece));
        self.join(way.reversed(), &self.shape(way, input.shape())?, pieces)
    }

    fn log_jacobian(&self, x: &Operand<'_, T>) -> Result<ArrayD<T>> {
        let mut pieces = self.parts.iter().zip(self.cut(Way::Forward, x));
        pieces.try_fold(filled(&[], T::zero())?, |sum, (part, piece)| plus(&sum, &part.0.log_jacobian(&piece)?))
    }

    fn pull(
        &self,
        way: Way,
        input: &Operand<'_, T>,
        upstream: &Operand<'_, T>,
        mut sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        let pieces = self.parts.iter().zip(self.cut(way, input)).zip(self.cut(way.reversed(), upstream));
        let pulled =
            pieces.map(|((part, piece), upstream)| part.0.pull(way, &piece, &upstream, part.take_sinks(&mut sinks)));
        self.join(way, input.shape(), pulled)
    }

    fn pull_jacobian(
        &self,
        x: &Operand<'_, T>,
        weights: &Operand<'_, T>,
        mut sinks: Sinks<'_, '_, T>,
    ) -> Result<ArrayD<T>> {
        let pieces = self.parts.iter().zip(self.cut(Way::Forward, x));
        let pulled = pieces.map(|(part, piece)| part.0.pull_jacobian(&piece, weights, part.take_sinks(&mut sinks)));
        self.join(Way::Forward, x.shape(), pulled)
    }

    fn image(&self, way: Way, set: &Constraint<'_, T>) -> Result<Constraint<'static, T>> {
        // The hull may leave a part's domain although that part's own piece does not.
        let hull = Constraint::hull(std::slice::from_ref(set))?;
        let images = self.parts.iter().map(|part| part.0.image(way, &hull).unwrap_or_else(|_| Constraint::real()));
        Constraint::hull(&images.collect::<Vec<_>>())
    }

    fn is_bijective(&self) -> bool {
        self.parts.iter().all(Transform::is_bijective)
    }

    fn parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        numbered(&self.parts, index)
    }

    fn rebatch(&self, change: &Rebatch, full: &[usize], batch_rank: usize) -> Result<Option<Transform<'a, T>>> {
        let parts = self.parts.iter().zip(self.cut_shape(Way::Forward, full)?);
        let parts = parts.map(|(part, shape)| part.rebatch(change, &shape, batch_rank)).collect::<Result<_>>()?;
        Ok(Some(Transform::of(Self { parts, lengths: self.lengths.clone() })))
    }
}
