//! Batch axes taken as part of the event.

use super::{Law, Noise, SharedLaw, Statistic, Structure, Traits, Work};
use crate::column::Column;
use crate::plan::Effort;
use crate::shape::{Shape, size};
use crate::{Float, Result};

/// Where each slot's numbers lie, after some batch axes have joined its event.
#[derive(Clone)]
pub struct Groups {
    /// The axes that joined.
    pub full: Shape,
    /// Each slot's own lengths of them.
    pub own: Vec<Shape>,
}

impl Groups {
    #[inline]
    pub fn count(&self) -> usize {
        size(&self.full)
    }

    /// The slots of `rows` events, with a row for each member of each event.
    #[inline]
    pub fn members<'t>(&self, slots: &[Column<'t>], rows: usize) -> &'t [Column<'t>] {
        let Some(first) = slots.first() else { return &[] };
        first.tape().arena.list(slots.len(), |i| slots[i].ungrouped(rows, &self.own[i], &self.full))
    }

    /// The same for a value, which has numbers for every member.
    #[inline]
    pub fn split<'t>(&self, x: Column<'t>, rows: usize) -> Column<'t> {
        x.ungrouped(rows, &self.full, &self.full)
    }
}

/// The law of several independent events of `base`, side by side.
pub struct Grouped<T> {
    pub(crate) base: SharedLaw<T>,
    pub(crate) groups: Groups,
    /// The event shape of the base.
    pub(crate) event: Shape,
}

impl<T: Float> Grouped<T> {
    /// The sum over each event's members of `term`, which gets their slots and their parts of `x`.
    fn sum<'t>(
        &self,
        slots: &[Column<'t>],
        x: Column<'t>,
        term: impl Fn(&[Column<'t>], Column<'t>) -> Result<Column<'t>>,
    ) -> Result<Column<'t>> {
        let (rows, groups) = (Column::most_rows(slots.iter().chain([&x])), &self.groups);
        if groups.count() == 0 {
            return Ok(x.constant(0.0));
        }
        Ok(term(groups.members(slots, rows), groups.split(x, rows))?.grouped(rows, groups.count()).sum())
    }

    /// If there are no members, a column with no numbers. The slots then have no rows to give the base.
    fn empty<'t>(&self, slots: &[Column<'t>]) -> Option<Column<'t>> {
        slots.first().filter(|_| self.groups.count() == 0).map(|any| any.vector(0, |_| 0.0))
    }

    fn gather<'t>(&self, members: Column<'t>, rows: usize) -> Column<'t> {
        members.spread(size(&self.event)).grouped(rows, self.groups.count())
    }

    /// The members' covariances, on the diagonal of a larger matrix.
    fn covariance<'t>(&self, members: &[Column<'t>], rows: usize) -> Result<Column<'t>> {
        let statistic = if self.event.is_empty() { Statistic::Variance } else { Statistic::Covariance };
        let (side, count) = (size(&self.event), self.groups.count());
        let blocks = self.base.summary(members, statistic)?.spread(side * side).grouped(rows, count);
        Ok(Column::from_events([blocks], (count * side).pow(2), |[blocks], out| {
            for (row, entries) in blocks.chunks_exact(side).enumerate() {
                out[row * count * side + row / side * side..][..side].copy_from_slice(entries);
            }
        }))
    }
}

impl<T: Float> Law<T> for Grouped<T> {
    fn traits(&self) -> Traits {
        Traits { name: "Independent", is_scalar_family: false, ..self.base.traits() }
    }

    fn outline(&self) -> String {
        format!("Independent({})", self.base.outline())
    }

    fn effort(&self, work: Work) -> Effort {
        self.base.effort(work).times(self.groups.count())
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        self.sum(slots, x, |slots, x| self.base.log_prob(slots, x))
    }

    fn atoms<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        self.sum(slots, x, |slots, x| self.base.atoms(slots, x))
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        if let Some(none) = self.empty(slots) {
            return Ok(none);
        }
        let draws = self.base.draw(self.groups.members(slots, noise.rows), noise.widened(self.groups.count()))?;
        Ok(self.gather(draws, noise.rows))
    }

    fn draw_with_log_prob<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<[Column<'t>; 2]> {
        if let Some(none) = self.empty(slots) {
            return Ok([none, none.constant(0.0)]);
        }
        let (rows, count) = (noise.rows, self.groups.count());
        let [draws, logs] = self.base.draw_with_log_prob(self.groups.members(slots, rows), noise.widened(count))?;
        Ok([self.gather(draws, rows), logs.grouped(rows, count).sum()])
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        if let Some(none) = self.empty(slots) {
            return Ok([f64::NEG_INFINITY, f64::INFINITY].map(|end| none.constant(end)));
        }
        let rows = Column::most_rows(slots);
        let bounds = self.base.bounds(self.groups.members(slots, rows))?;
        Ok(bounds.map(|bound| if bound.shape() == [1, 1] { bound } else { self.gather(bound, rows) }))
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        if let Some(none) = self.empty(slots) {
            return Ok(if statistic == Statistic::Entropy { none.constant(0.0) } else { none });
        }
        let rows = Column::most_rows(slots);
        let members = self.groups.members(slots, rows);
        match statistic {
            Statistic::Covariance => self.covariance(members, rows),
            Statistic::Entropy => Ok(self.base.summary(members, statistic)?.grouped(rows, self.groups.count()).sum()),
            _ => Ok(self.gather(self.base.summary(members, statistic)?, rows)),
        }
    }

    fn structure(&self) -> Structure<'_, T> {
        Structure::Grouped(self)
    }
}
