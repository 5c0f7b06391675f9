//! The marginal and conditional distributions of a multivariate normal one.

use super::normal::{MultivariateNormal, MultivariateNormalAt};
use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Operand, collect, filled_vec, lost_gradient, map, reserve};
use crate::error::ensure;
use crate::kernel::Layout;
use crate::linalg::{self, dot};
use crate::plan::{Argument, Derive, Effort, Plan, Slot};
use crate::shape::batch_axes;
use crate::{Float, Result, broadcast_shapes};
use ndarray::ArrayD;
use std::sync::Arc;

const NAME: &str = "MultivariateNormal";

impl<T: Float> MultivariateNormal<'_, T> {
    fn dim(&self) -> usize {
        self.0.event[0]
    }

    /// The lower Cholesky factor of the covariance, with the batch axes that the matrix was given with.
    pub fn scale_tril(&self) -> Result<ArrayD<T>> {
        let stored = self.0.slots.iter().find_map(|slot| slot.as_table()?.stored.as_ref()).ok_or_else(lost_gradient)?;
        let (factors, dim) = (map([stored.input()], 1, |[entry]| T::narrow(entry))?, self.dim());
        let shape = [batch_axes(stored.shape(), 1), &[dim, dim]].concat();
        Ok(factors.into_shape_with_order(shape).expect("the engine's arrays are row-major"))
    }

    /// The distribution of the coordinates at `indices`, in that order.
    pub fn marginal(&self, indices: &[usize]) -> Result<MultivariateNormal<'static, T>> {
        self.unlisted(indices)?;
        self.given_first(indices, 0, &Operand::scalar(T::zero()))
    }

    /// The distribution of the other coordinates, given that those at `indices` equal `values`.
    ///
    /// The last axis of `values` goes with `indices`, and the rest broadcast against the batch.
    pub fn conditional<'x>(
        &self,
        indices: &[usize],
        values: impl IntoOperand<'x, T>,
    ) -> Result<MultivariateNormal<'static, T>> {
        let (values, order) = (values.into_operand()?, [indices, &self.unlisted(indices)?].concat());
        ensure!(
            !indices.is_empty() && values.shape().ends_with(&[indices.len()]),
            Shape,
            "{NAME}: the values have shape {:?}, but must end with one or more, for the indices {indices:?}",
            values.shape()
        );
        Domain::Finite.check((NAME, "values"), &values)?;
        self.given_first(&order, indices.len(), &values)
    }

    /// The coordinates that are not among `indices`, which must exist and differ.
    fn unlisted(&self, indices: &[usize]) -> Result<Vec<usize>> {
        let mut listed = filled_vec(self.dim(), false)?;
        for &index in indices {
            ensure!(index < self.dim(), Index, "{NAME}: there is no coordinate {index} in {} dimensions", self.dim());
            ensure!(!std::mem::replace(&mut listed[index], true), Index, "{NAME}: coordinate {index} is listed twice");
        }
        let mut others = reserve(self.dim())?;
        others.extend((0..self.dim()).filter(|&index| !listed[index]));
        Ok(others)
    }

    /// The coordinates `order[known..]`, given the values of those before them.
    fn given_first(
        &self,
        order: &[usize],
        known: usize,
        values: &Operand<'_, T>,
    ) -> Result<MultivariateNormal<'static, T>> {
        let (len, left, layout) =
            (order.len(), order.len() - known, Layout::of(&*self.0.law).expect("it is an event family"));
        ensure!(left > 0, Shape, "{NAME}: no coordinate would be left");
        let (mut slots, count, effort) = (self.0.slots.to_vec(), self.0.slots.len(), Effort::of(10).times(len));
        let (own_layout, own_order) = (layout.clone(), order.to_vec());
        let derive = Derive::Shared(Arc::new(move |slots| Ok(reordered(own_layout.read(slots), &own_order))));
        // The table reads every slot but the first, which is the mean.
        slots.push(Slot::table(&[len * len], [count, count], !1, derive));
        let factors = Plan::new(&[], &slots, &[], effort).tabulate(count)?;
        ensure!(
            !factors.to_array()?.iter().any(|entry| entry.is_nan()),
            InvalidParameter,
            "{NAME}: covariance is too close to singular to reorder"
        );
        let corners = [Slot::parameter("", factors.clone(), 1, false)];
        let scale_tril = collect(|target| {
            let corner = |at: usize| (known + at / left) * len + known + at % left;
            Plan::new(batch_axes(factors.shape(), 1), &corners, &[], effort)
                .fill(&[left, left], target, &|tile| Ok(tile.slots[0].reordered(left * left, corner)))
        })?;
        slots[count].store(factors);
        let shape =
            broadcast_shapes(&[&self.0.shape, batch_axes(values.shape(), 1)]).map_err(|error| error.within(NAME))?;
        let arguments = [Argument { operand: values, event: &[known.max(1)] }];
        let loc = collect(|target| {
            Plan::new(&shape, &slots, &arguments, effort).fill(&[left], target, &|tile| {
                let (loc, z) = (layout.read::<MultivariateNormalAt<'_>>(tile.slots).loc, tile.slots[0].scratch(known));
                Ok(Column::from_events(
                    [tile.slots[count], loc, tile.arguments[0]],
                    left,
                    |[factor, loc, values], out| {
                        for (i, row) in factor.chunks_exact(len).enumerate() {
                            let mean = loc[order[i]] + dot(&row[..i], z);
                            if i < known { z[i] = (values[i] - mean) / row[i] } else { out[i - known] = mean }
                        }
                    },
                ))
            })
        })?;
        MultivariateNormal::from_cholesky(Operand::owned(loc), Operand::owned(scale_tril))
    }
}

/// The factor of the covariance of some coordinates. It holds NaN if that is too close to singular.
#[inline]
fn reordered<'t>(at: MultivariateNormalAt<'t>, order: &[usize]) -> Column<'t> {
    let len = order.len();
    Column::from_events([at.factor.get()], len * len, |[factor], out| {
        let row = |i: usize| &factor[order[i] * at.dim..][..=order[i]];
        (0..len).for_each(|i| (0..=i).for_each(|j| out[i * len + j] = dot(row(i), row(j))));
        if !linalg::cholesky(out, len) {
            out[0] = f64::NAN;
        }
    })
}
