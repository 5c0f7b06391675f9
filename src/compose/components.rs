//! A mixture's components: the last batch axis of one distribution, or a list of several.

use super::base::{BLOCK, Kind, chain, draw, expanded, gather};
use crate::distribution::Rebatch;
use crate::distribution::raw::{Parameter, Parts, Raw, Segment, parameters};
use crate::engine::{Operand, Sink, filled};
use crate::error::ensure;
use crate::math::{max, min};
use crate::shape::Shape;
use crate::transform::arrays::{Sinks, copy, zip};
use crate::transform::{Constraint, Region};
use crate::{DynDistribution, Float, Key, Result};
use ndarray::{ArrayD, Axis};

/// Each has the mixture's whole batch shape.
#[derive(Clone, Debug)]
pub(super) enum Components<'a, T: Float> {
    Batched(DynDistribution<'a, T>),
    Listed(Vec<DynDistribution<'a, T>>),
}

type Method<'m, T> = dyn Fn(&dyn Raw<T>, &Operand<'_, T>) -> Result<ArrayD<T>> + 'm;

impl<'a, T: Float> Components<'a, T> {
    pub fn all(&self) -> &[DynDistribution<'a, T>] {
        match self {
            Self::Batched(batched) => std::slice::from_ref(batched),
            Self::Listed(list) => list,
        }
    }

    pub fn event(&self) -> &[usize] {
        self.all()[0].raw_event()
    }

    fn count(&self) -> usize {
        match self {
            Self::Batched(batched) => batched.raw_batch().last().copied().unwrap_or(1),
            Self::Listed(list) => list.len(),
        }
    }

    fn one(&self, index: usize) -> Result<DynDistribution<'a, T>> {
        match self {
            Self::Batched(batched) => batched.raw_rebatch(&Rebatch::Index { after: 0, index }),
            Self::Listed(list) => Ok(list[index].clone()),
        }
    }

    pub fn kind(&self) -> Result<Kind> {
        let kinds = self.all().iter().map(|one| Kind::of(one)).collect::<Result<Vec<_>>>()?;
        Ok(if kinds.iter().all(|&kind| kind == kinds[0]) { kinds[0] } else { Kind::Mixed })
    }

    pub fn rebatch(&self, change: &Rebatch) -> Result<Self> {
        Ok(match self {
            Self::Batched(batched) => Self::Batched(batched.raw_rebatch(&change.for_base(&[self.count()]))?),
            Self::Listed(list) => Self::Listed(list.iter().map(|one| one.raw_rebatch(change)).collect::<Result<_>>()?),
        })
    }

    pub fn parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        match self {
            Self::Batched(batched) => batched.raw_parameter(index),
            Self::Listed(list) => (list.iter().enumerate())
                .flat_map(|(number, one)| {
                    parameters(one).map(move |parameter| parameter.under(Segment::Number(number)))
                })
                .nth(index),
        }
    }

    /// `method` of each component, along an axis that has `after` axes of the result after it.
    pub fn each(&self, value: &Operand<'_, T>, after: usize, method: &Method<'_, T>) -> Result<ArrayD<T>> {
        let list = match self {
            Self::Batched(batched) => return method(batched, &value.clone().with_unit_axis(self.event().len())),
            Self::Listed(list) => list,
        };
        let first = method(&list[0], value)?;
        let (axis, mut shape) = (first.ndim() - after, Shape::new(first.shape()));
        shape.0.insert(axis, list.len());
        let mut all = filled(&shape, T::zero())?;
        all.index_axis_mut(Axis(axis), 0).assign(&first);
        for (index, one) in list.iter().enumerate().skip(1) {
            all.index_axis_mut(Axis(axis), index).assign(&method(one, value)?);
        }
        Ok(all)
    }

    /// [`chain`] for each component, whose weights lie along the last axis.
    pub fn chain(
        &self,
        upper: Option<bool>,
        (value, by_value): (&Operand<'_, T>, &mut Option<Sink<'_, T>>),
        weights: &ArrayD<T>,
        mut sinks: Sinks<'_, '_, T>,
    ) -> Result<()> {
        if let Self::Batched(batched) = self {
            let rank = self.event().len();
            let mut shape = Shape::new(by_value.as_ref().map_or(value.shape(), |sink| sink.shape));
            shape.0.insert(shape.len() - rank, 1);
            let mut by_value = by_value.as_mut().map(|sink| Sink { shape: &shape, data: sink.data });
            return chain(batched, upper, (&value.clone().with_unit_axis(rank), &mut by_value), weights, sinks);
        }
        for (index, one) in self.all().iter().enumerate() {
            let own = sinks.split_off_mut(..parameters(one).count()).expect("there is a sink for each parameter");
            let weights = copy(&Operand::borrowed(weights).indexed(weights.ndim() - 1, index))?;
            chain(one, upper, (value, by_value), &weights, own)?;
        }
        Ok(())
    }

    /// The least interval that holds every support, or the set that they share.
    pub fn support<'b>(&self) -> Result<Constraint<'b, T>> {
        let mut union = self.one(0)?.raw_support()?.detached()?;
        for index in 1..self.count() {
            let next = self.one(index)?.raw_support()?.detached()?;
            let (Some([a, b]), Some([c, d])) = (union.ends(), next.ends()) else {
                let same = match (&union.region, &next.region) {
                    (Region::Counts(a), Region::Counts(b)) => {
                        zip([a, b], &|[a, b]| a - b)?.iter().all(|gap| gap.is_zero())
                    }
                    (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
                };
                ensure!(same, Unsupported, "Mixture: no one constraint describes the supports of these components");
                continue;
            };
            let (low, high) = (zip([&a, &c], &|[a, c]| min(a, c))?, zip([&b, &d], &|[b, d]| max(b, d))?);
            let whole = union.is_discrete() && next.is_discrete();
            union =
                Constraint::bounded(Operand::owned(low), Operand::owned(high), whole).independent(self.event().len());
        }
        Ok(union)
    }

    /// Element i is what component `choices[i]` draws as element i of the key, whichever way it is computed.
    pub fn draw(&self, choices: &ArrayD<T>, key: Key) -> Result<ArrayD<T>> {
        let (shape, event, count) = (choices.shape(), self.event(), self.count());
        let mut draws = filled(&Shape::joined(&[shape, event]), T::zero())?;
        let slots = draws.as_slice_mut().expect("the engine's arrays are row-major");
        let choices = choices.as_slice().expect("the engine's arrays are row-major");
        let width = event.iter().product::<usize>();
        match self {
            _ if slots.is_empty() => {}
            // Gathering a matrix for each draw would cost more than drawing from every component.
            Self::Batched(batched) if has_small_parameters(batched) => {
                let rows = batched.raw_batch().iter().product::<usize>() / count;
                let step = (BLOCK / width).max(1);
                for (block, (choices, slots)) in choices.chunks(step).zip(slots.chunks_mut(step * width)).enumerate() {
                    let place = |(i, choice): (usize, &T)| (block * step + i) % rows * count + choice.widen() as usize;
                    let positions: Vec<_> = choices.iter().enumerate().map(place).collect();
                    let chosen = batched.raw_rebatch(&gather(batched.raw_batch(), &positions))?;
                    let drawn = draw(&chosen, &[choices.len()], key.skip((block * step) as u64))?;
                    slots.iter_mut().zip(drawn).for_each(|(slot, value)| *slot = value);
                }
            }
            _ => {
                for index in (0..count).filter(|&index| choices.contains(&T::narrow(index as f64))) {
                    let drawn = draw(&self.one(index)?, shape, key)?;
                    let drawn = drawn.as_slice().expect("the engine's arrays are row-major");
                    for ((slot, event), choice) in slots.chunks_mut(width).zip(drawn.chunks(width)).zip(choices) {
                        if choice.widen() == index as f64 {
                            slot.copy_from_slice(event);
                        }
                    }
                }
            }
        }
        Ok(draws)
    }

    /// The same components, each stretched to `batch`.
    pub fn expanded(self, batch: &[usize], count: usize) -> Result<Self> {
        Ok(match self {
            Self::Batched(batched) => Self::Batched(expanded(batched, &Shape::joined(&[batch, &[count]]))?),
            Self::Listed(list) => {
                Self::Listed(list.into_iter().map(|one| expanded(one, batch)).collect::<Result<_>>()?)
            }
        })
    }
}

/// Whether no parameter has more numbers for each batch element than an event has.
fn has_small_parameters<T: Float>(d: &dyn Raw<T>) -> bool {
    let rank = d.raw_batch().len() + d.raw_event().len();
    let elementwise = |d: &dyn Raw<T>| {
        d.raw_event().is_empty() && parameters(d).all(|one| one.operand.shape().len() <= rank && one.elementwise)
    };
    match d.raw_parts() {
        Parts::Independent(base, _) => elementwise(base),
        _ => elementwise(d),
    }
}
