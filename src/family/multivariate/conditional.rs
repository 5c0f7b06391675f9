//! The marginal and conditional distributions of a multivariate normal one.

use super::normal::{MultivariateNormal, MultivariateNormalAt};
use super::semidefinite::SemidefiniteAt;
use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Operand, collect, filled_vec, lost_gradient, map, reserve};
use crate::error::ensure;
use crate::kernel::Layout;
use crate::linalg::{self, add_scaled, dot};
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

    fn is_semidefinite(&self) -> bool {
        self.0.law.structure().family().is_some_and(|(id, _)| id == std::any::TypeId::of::<SemidefiniteAt<'static>>())
    }

    /// The lower Cholesky factor of the covariance, with the batch axes that the matrix was given with.
    pub fn scale_tril(&self) -> Result<ArrayD<T>> {
        ensure!(!self.is_semidefinite(), Unsupported, "{NAME}: a semidefinite covariance has no Cholesky factor");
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
        if self.is_semidefinite() {
            return self.given_first_semidefinite(layout, order, known, values);
        }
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

    /// The same for a covariance that may be singular. A known coordinate that the others fix must agree with them.
    fn given_first_semidefinite(
        &self,
        layout: &Layout,
        order: &[usize],
        known: usize,
        values: &Operand<'_, T>,
    ) -> Result<MultivariateNormal<'static, T>> {
        let (len, left, mut slots, count) =
            (order.len(), order.len() - known, self.0.slots.to_vec(), self.0.slots.len());
        let (own_layout, own_order, effort) = (layout.clone(), order.to_vec(), Effort::of(10).times(len));
        let derive = Derive::Shared(Arc::new(move |slots| Ok(regression(own_layout.read(slots), &own_order, known))));
        slots.push(Slot::table(&[len * known + left * left], [count, count], !1, derive));
        let table = Plan::new(&[], &slots, &[], effort).tabulate(count)?;
        let own = [Slot::parameter("", table.clone(), 1, false)];
        let covariance = collect(|target| {
            Plan::new(batch_axes(table.shape(), 1), &own, &[], effort)
                .fill(&[left, left], target, &|tile| Ok(tile.slots[0].slice(len * known..len * known + left * left)))
        })?;
        slots[count].store(table);
        let shape =
            broadcast_shapes(&[&self.0.shape, batch_axes(values.shape(), 1)]).map_err(|error| error.within(NAME))?;
        let loc: ArrayD<T> = collect(|target| {
            Plan::new(&shape, &slots, &[Argument { operand: values, event: &[known.max(1)] }], effort).fill(
                &[left],
                target,
                &|tile| {
                    let (at, offsets) = (layout.read::<SemidefiniteAt<'_>>(tile.slots), tile.slots[0].scratch(known));
                    Ok(Column::from_events(
                        [tile.slots[count], at.loc, tile.arguments[0], at.cutoff()],
                        left,
                        |[gains, loc, values, cutoff], out| {
                            (0..known).for_each(|i| offsets[i] = values[i] - loc[order[i]]);
                            let shift = |i: usize| dot(&gains[i * known..][..known], offsets);
                            let slack =
                                |i: usize| 100.0 * cutoff[0].sqrt() + 4.0 * T::epsilon().widen() * values[i].abs();
                            let is_possible = (0..known).all(|i| (shift(i) - offsets[i]).abs() <= slack(i));
                            (known..len).for_each(|i| {
                                out[i - known] = if is_possible { loc[order[i]] + shift(i) } else { f64::NAN }
                            });
                        },
                    ))
                },
            )
        })?;
        if let Some(at) = loc.iter().position(|mean| mean.is_nan()) {
            let index = crate::shape::unravel(at / left, &shape);
            return Err(crate::error::error!(
                InvalidValue,
                "{NAME}: the values at batch index {index:?} are impossible under the singular covariance"
            ));
        }
        MultivariateNormal::from_semidefinite(Operand::owned(loc), Operand::owned(covariance))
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

/// How each coordinate's mean moves with the first `known`, and then the covariance that the others have left.
///
/// The known coordinate with the most variance left is taken out of every row of the root, until none has any.
#[inline]
fn regression<'t>(at: SemidefiniteAt<'t>, order: &[usize], known: usize) -> Column<'t> {
    let (len, left, dim) = (order.len(), order.len() - known, at.dim);
    let [rows, pivot, innovation] = [len * dim, dim, known].map(|len| at.loc.scratch(len));
    Column::from_events([at.root.get(), at.cutoff()], len * known + left * left, |[root, cutoff], out| {
        let (gains, covariance) = out.split_at_mut(len * known);
        rows.chunks_exact_mut(dim).zip(order).for_each(|(row, i)| row.copy_from_slice(&root[i * dim..][..dim]));
        for _ in 0..known {
            let variances = rows.chunks_exact(dim).take(known).map(|row| dot(row, row)).enumerate();
            let Some((next, variance)) = variances.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|own| own.1 > cutoff[0])
            else {
                break;
            };
            pivot.copy_from_slice(&rows[next * dim..][..dim]);
            (0..known).for_each(|i| innovation[i] = f64::from(i == next) - gains[next * known + i]);
            for (row, gain) in rows.chunks_exact_mut(dim).zip(gains.chunks_exact_mut(known)) {
                let slope = dot(row, pivot) / variance;
                add_scaled(row, -slope, pivot);
                add_scaled(gain, slope, innovation);
            }
        }
        linalg::gram(&rows[known * dim..], dim, covariance);
    })
}
