//! Transforms that only regroup axes.

use super::step::{Map, Mapped, Request, SharedMap, Step, Way};
use super::{Skeleton, Transform};
use crate::column::Column;
use crate::constraint::Region;
use crate::description::{Part, Recipe, Role};
use crate::error::{ensure, error};
use crate::law::Groups;
use crate::plan::{Effort, Slot};
use crate::shape::{Shape, checked_size};
use crate::{Float, Result};
use std::sync::Arc;

impl<T: Float> Transform<'_, T> {
    /// Reads events of shape `from` as events of shape `to`, in row-major order.
    pub fn reshape(from: &[usize], to: &[usize]) -> Result<Self> {
        ensure!(checked_size(from)? == checked_size(to)?, Shape, "Reshape: {from:?} and {to:?} differ in size");
        let recipe = Recipe::new("Reshape").with_sizes("from", from).with_sizes("to", to);
        let skeleton = Skeleton::new(format!("Reshape({from:?}, {to:?})"), recipe, Reshape([from.into(), to.into()]));
        Ok(Self { skeleton: Skeleton { least_ranks: [from.len(), to.len()], ..skeleton }, slots: Arc::default() })
    }

    /// The same map with `axes` more trailing axes in each event, so that the log-Jacobian sums over them.
    #[must_use]
    pub fn independent(mut self, axes: usize) -> Self {
        if axes > 0 {
            self.skeleton.description = format!("Independent({}, {axes})", self.skeleton.description).into();
            let base = Part::one("base", Role::Inner, self.skeleton.recipe);
            self.skeleton.recipe = Recipe::new("Independent").with(base).with_size("axes", axes);
            self.skeleton.joined = self.skeleton.joined.saturating_add(axes);
        }
        self
    }
}

struct Reshape([Shape; 2]);

impl<T: Float> Step<T> for Reshape {
    fn shape(&self, way: Way, _: &[Slot<'_, T>], input: &[usize]) -> Result<Shape> {
        let [from, to] = way.order(self.0.each_ref());
        let batch =
            input.strip_suffix(&**from).ok_or_else(|| error!(Shape, "the shape {input:?} must end with {from:?}"))?;
        Shape::joined(&[batch, to]).checked()
    }

    fn bind(self: Arc<Self>, _: &mut [Slot<'_, T>], _: &[usize]) -> Result<SharedMap<T>> {
        Ok(self)
    }
}

impl<T: Float> Map<T> for Reshape {
    fn effort(&self) -> Effort {
        Effort::of(0)
    }

    fn apply<'t>(&self, _: Request, _: &[Column<'t>], value: Column<'t>) -> Result<Mapped<'t>> {
        Ok(Mapped { value, log_slope: value.constant(0.0) })
    }

    fn ends<'t>(&self, _: Way, _: &[Column<'t>], region: Region, ends: [Column<'t>; 2]) -> Result<[Column<'t>; 2]> {
        Ok(if region.rank() == 0 { ends } else { super::step::unbounded(ends[0]) })
    }
}

/// One map for each of several events that lie side by side.
pub(super) struct Repeated<T> {
    pub inner: SharedMap<T>,
    pub groups: Groups,
    /// How many numbers each of those events has in the domain and in the codomain.
    pub widths: [usize; 2],
}

impl<T: Float> Repeated<T> {
    /// A row for each member. One number may stand for all of a row's.
    fn split<'t>(&self, column: Column<'t>, rows: usize, width: usize) -> Column<'t> {
        if column.shape() == [1, 1] {
            column
        } else {
            self.groups.split(column.spread(self.groups.count() * width), rows)
        }
    }

    fn gather<'t>(&self, members: Column<'t>, rows: usize, width: usize) -> Column<'t> {
        if members.shape() == [1, 1] { members } else { members.spread(width).grouped(rows, self.groups.count()) }
    }
}

impl<T: Float> Map<T> for Repeated<T> {
    fn effort(&self) -> Effort {
        self.inner.effort().times(self.groups.count())
    }

    fn apply<'t>(&self, request: Request, slots: &[Column<'t>], input: Column<'t>) -> Result<Mapped<'t>> {
        let (rows, count) = (Column::most_rows(slots.iter().chain([&input])), self.groups.count());
        if count == 0 {
            return Ok(Mapped { value: input, log_slope: input.constant(0.0) });
        }
        let Mapped { value, log_slope } =
            self.inner.apply(request, self.groups.members(slots, rows), self.groups.split(input, rows))?;
        Ok(Mapped {
            value: if request.wants_value { value.grouped(rows, count) } else { input },
            log_slope: if request.wants_log_slope { log_slope.grouped(rows, count).sum() } else { input },
        })
    }

    fn region(&self, way: Way, region: Region) -> Result<Region> {
        self.inner.region(way, region)
    }

    fn ends<'t>(
        &self,
        way: Way,
        slots: &[Column<'t>],
        region: Region,
        ends: [Column<'t>; 2],
    ) -> Result<[Column<'t>; 2]> {
        let (rows, [from, to]) = (Column::most_rows(slots.iter().chain(&ends)), way.order(self.widths));
        if self.groups.count() == 0 {
            return Ok(ends);
        }
        let ends = self.inner.ends(
            way,
            self.groups.members(slots, rows),
            region,
            ends.map(|end| self.split(end, rows, from)),
        )?;
        Ok(ends.map(|end| self.gather(end, rows, to)))
    }

    fn orient<'t>(&self, slots: &[Column<'t>], signs: Column<'t>) -> Column<'t> {
        let (rows, width) = (Column::most_rows(slots.iter().chain([&signs])), self.widths[0]);
        self.gather(self.inner.orient(self.groups.members(slots, rows), self.split(signs, rows, width)), rows, width)
    }
}
