//! A mixture's components: the last batch axis of one distribution, or a list of several.

use super::base::{Kind, chain, expanded};
use crate::distribution::Rebatch;
use crate::distribution::raw::{Parameter, Raw, Segment, parameters};
use crate::engine::{Operand, Sink, filled};
use crate::error::ensure;
use crate::math::{max, min};
use crate::shape::Shape;
use crate::transform::arrays::{Sinks, copy, zip};
use crate::transform::{Constraint, Region};
use crate::{DynDistribution, Float, Result};
use ndarray::{ArrayD, Axis};
use std::sync::Arc;

/// Each has the mixture's whole batch shape.
#[derive(Clone, Debug)]
pub(super) enum Components<'a, T: Float> {
    Batched(DynDistribution<'a, T>),
    /// With the number of each one's first parameter.
    Listed(Vec<DynDistribution<'a, T>>, Arc<[usize]>),
}

type Method<'m, T> = dyn Fn(&dyn Raw<T>, &Operand<'_, T>) -> Result<ArrayD<T>> + 'm;

impl<'a, T: Float> Components<'a, T> {
    pub fn listed(list: Vec<DynDistribution<'a, T>>) -> Self {
        let counts = list.iter().map(|one| parameters(one).count());
        let firsts = counts.scan(0, |next, count| Some(std::mem::replace(next, *next + count))).collect();
        Self::Listed(list, firsts)
    }

    pub fn all(&self) -> &[DynDistribution<'a, T>] {
        match self {
            Self::Batched(batched) => std::slice::from_ref(batched),
            Self::Listed(list, _) => list,
        }
    }

    pub fn event(&self) -> &[usize] {
        self.all()[0].raw_event()
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Batched(batched) => batched.raw_batch().last().copied().unwrap_or(1),
            Self::Listed(list, _) => list.len(),
        }
    }

    pub fn one(&self, index: usize) -> Result<DynDistribution<'a, T>> {
        match self {
            Self::Batched(batched) => batched.raw_rebatch(&Rebatch::Index { after: 0, index }),
            Self::Listed(list, _) => Ok(list[index].clone()),
        }
    }

    pub fn kind(&self) -> Result<Kind> {
        let kinds = self.all().iter().map(|one| Kind::of(one)).collect::<Result<Vec<_>>>()?;
        Ok(if kinds.iter().all(|&kind| kind == kinds[0]) { kinds[0] } else { Kind::Mixed })
    }

    pub fn rebatch(&self, change: &Rebatch) -> Result<Self> {
        Ok(match self {
            Self::Batched(batched) => Self::Batched(batched.raw_rebatch(&change.for_base(&[self.count()]))?),
            Self::Listed(list, firsts) => {
                Self::Listed(list.iter().map(|one| one.raw_rebatch(change)).collect::<Result<_>>()?, firsts.clone())
            }
        })
    }

    pub fn parameter(&self, index: usize) -> Option<Parameter<'_, T>> {
        match self {
            Self::Batched(batched) => batched.raw_parameter(index),
            Self::Listed(list, firsts) => {
                let number = firsts.partition_point(|&first| first <= index) - 1;
                Some(list[number].raw_parameter(index - firsts[number])?.under(Segment::Number(number)))
            }
        }
    }

    /// `method` of each component, along an axis that has `after` axes of the result after it.
    pub fn each(&self, value: &Operand<'_, T>, after: usize, method: &Method<'_, T>) -> Result<ArrayD<T>> {
        let list = match self {
            Self::Batched(batched) => return method(batched, &value.clone().with_unit_axis(self.event().len())),
            Self::Listed(list, _) => list,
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

    /// The same components, each stretched to `batch`.
    pub fn expanded(self, batch: &[usize], count: usize) -> Result<Self> {
        Ok(match self {
            Self::Batched(batched) => Self::Batched(expanded(batched, &Shape::joined(&[batch, &[count]]))?),
            Self::Listed(list, firsts) => {
                Self::Listed(list.into_iter().map(|one| expanded(one, batch)).collect::<Result<_>>()?, firsts)
            }
        })
    }
}
