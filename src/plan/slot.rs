//! What a distribution or a transform holds: its parameters, and the tables that are derived from them.

use super::Rebatch;
use crate::column::Column;
use crate::engine::Operand;
use crate::shape::{Shape, batch_axes, event_axes};
use crate::{Float, Result, broadcast_shapes};
use std::borrow::Cow;
use std::sync::Arc;

/// One input that a distribution's steps read. A wrapper lists its base's slots, and then its own.
#[derive(Clone)]
pub struct Slot<'a, T> {
    /// The trailing axes that one event reads. The others are batch axes.
    pub(crate) event: Shape,
    pub(crate) content: Content<'a, T>,
}

#[derive(Clone)]
pub(crate) enum Content<'a, T> {
    Parameter(Parameter<'a, T>),
    Table(Table),
}

/// A parameter as the user gave it.
#[derive(Clone)]
pub(crate) struct Parameter<'a, T> {
    /// Its path, such as `base.loc`.
    pub name: Cow<'static, str>,
    pub operand: Operand<'a, T>,
    /// Whether it has a gradient, which a whole-number parameter does not.
    pub is_real: bool,
    /// How many of its last axes belong to one event of its own family.
    pub rank: u8,
}

/// Numbers that depend on the parameters alone, such as a normaliser or a Cholesky factor.
///
/// Where many events share each row, the plan computes the table once, at the size of its parameters. Otherwise the slot
/// is [absent](Column::present), and a step that needs it derives it on the tile.
#[derive(Clone)]
pub(crate) struct Table {
    /// The distances back to the first slot that `derive` is given, and to the one after the last.
    pub reach: [usize; 2],
    /// A bit for each of those slots that it reads. The others are NaN. Slots past the 64th are all read.
    pub uses: u64,
    /// How many axes wrappers have added to the front of its event. For deriving, those are batch axes again.
    pub joined: usize,
    pub derive: Derive,
    /// Its values, if the constructor had to compute them anyway.
    pub stored: Option<Arc<Operand<'static, f64>>>,
}

#[derive(Clone)]
pub(crate) enum Derive {
    Plain(for<'t> fn(&[Column<'t>]) -> Column<'t>),
    #[allow(clippy::type_complexity)]
    Shared(Arc<dyn for<'t> Fn(&[Column<'t>]) -> Result<Column<'t>> + Send + Sync>),
}

impl Derive {
    pub fn call<'t>(&self, inputs: &[Column<'t>]) -> Result<Column<'t>> {
        match self {
            Self::Plain(derive) => Ok(derive(inputs)),
            Self::Shared(derive) => derive(inputs),
        }
    }
}

impl Table {
    /// The slots that `derive` is given, if the table is in slot `own`.
    pub fn given(&self, own: usize) -> std::ops::Range<usize> {
        own - self.reach[0]..own - self.reach[1]
    }

    /// Those that it reads.
    pub fn inputs(&self, own: usize) -> impl Iterator<Item = usize> {
        (0..).zip(self.given(own)).filter(|&(bit, _)| bit >= 64 || self.uses >> bit & 1 == 1).map(|(_, slot)| slot)
    }
}

impl<'a, T: Float> Slot<'a, T> {
    /// A parameter whose last `rank` axes belong to one event.
    #[inline]
    pub(crate) fn parameter(name: &'static str, operand: Operand<'a, T>, rank: usize, is_real: bool) -> Self {
        let event = if rank == 0 { Shape::default() } else { event_axes(operand.shape(), rank) };
        Self { event, content: Content::Parameter(Parameter { name: name.into(), operand, is_real, rank: rank as u8 }) }
    }

    /// A table that will be slot `own`, and is derived from the `uses` among the first `count` slots.
    #[inline]
    pub(crate) fn table(event: &[usize], [count, own]: [usize; 2], uses: u64, derive: Derive) -> Self {
        let table = Table { reach: [own, own - count], uses, joined: 0, derive, stored: None };
        Self { event: event.into(), content: Content::Table(table) }
    }

    #[inline]
    pub(crate) fn as_parameter(&self) -> Option<&Parameter<'a, T>> {
        if let Content::Parameter(parameter) = &self.content { Some(parameter) } else { None }
    }

    /// The parameter, if it has a gradient.
    #[inline]
    pub(crate) fn as_real(&self) -> Option<&Parameter<'a, T>> {
        self.as_parameter().filter(|own| own.is_real)
    }

    pub(crate) fn as_table(&self) -> Option<&Table> {
        if let Content::Table(table) = &self.content { Some(table) } else { None }
    }

    /// A nameless copy. If it is a parameter, `operand` gives its new values from the old.
    pub(crate) fn holding<'b>(&self, operand: impl FnOnce(&Operand<'a, T>) -> Operand<'b, T>) -> Slot<'b, T> {
        let content = match &self.content {
            Content::Parameter(own) => Content::Parameter(Parameter {
                name: "".into(),
                operand: operand(&own.operand),
                is_real: own.is_real,
                rank: own.rank,
            }),
            Content::Table(table) => Content::Table(table.clone()),
        };
        Slot { event: self.event.clone(), content }
    }

    /// Stands in for a slot that is not read.
    pub(crate) fn unused() -> Self {
        Self::parameter("", Operand::scalar(T::nan()), 0, false)
    }

    /// Keeps a table's values for every call.
    pub(crate) fn store(&mut self, values: Operand<'static, f64>) {
        if let Content::Table(table) = &mut self.content {
            table.stored = Some(Arc::new(values));
        }
    }

    /// Names it as a wrapper does that holds its owner under `prefix`.
    pub(crate) fn put_under(&mut self, prefix: &str) {
        if let Content::Parameter(Parameter { name, .. }) = &mut self.content {
            let mut path = String::with_capacity(prefix.len() + 1 + name.len());
            path.extend([prefix, ".", name]);
            *name = path.into();
        }
    }

    /// A copy that has been [put under](Self::put_under) `prefix`.
    pub(crate) fn under(&self, prefix: &str) -> Self {
        let mut slot = self.clone();
        slot.put_under(prefix);
        slot
    }

    /// Makes batch axes again of the first `count` axes that [`join_axes`] added to the event.
    pub(crate) fn release_axes(&mut self, count: usize) {
        self.event = self.event[count..].into();
        if let Content::Table(table) = &mut self.content {
            table.joined -= count;
        }
    }

    pub(crate) fn rebatched(&self, change: &Rebatch) -> Self {
        let (mut slot, rank) = (self.clone(), self.event.len());
        match &mut slot.content {
            Content::Parameter(Parameter { operand, .. }) => *operand = change.operand(operand, rank),
            Content::Table(Table { stored, .. }) => {
                *stored = stored.as_ref().map(|values| Arc::new(change.operand(values, rank)))
            }
        }
        slot
    }
}

/// The same values, with each batch axis that is merely stretched cut back to length 1. If there is none, nothing is copied.
pub(crate) fn distinct<'s, 'a, T: Float>(slots: &'s [Slot<'a, T>]) -> Cow<'s, [Slot<'a, T>]> {
    let mut all = Cow::Borrowed(slots);
    for (index, Slot { event, content }) in slots.iter().enumerate() {
        let shorter = match content {
            Content::Parameter(own) => own
                .operand
                .distinct_batch(event.len())
                .map(|operand| Content::Parameter(Parameter { operand, ..own.clone() })),
            Content::Table(table) => (table.stored.as_ref())
                .and_then(|values| values.distinct_batch(event.len()))
                .map(|values| Content::Table(Table { stored: Some(values.into()), ..table.clone() })),
        };
        if let Some(content) = shorter {
            all.to_mut()[index].content = content;
        }
    }
    all
}

/// The batch axes of slot `index`. Those along which it is merely stretched are cut back, except in slots that `keep` names.
#[inline]
pub(crate) fn batch_of<T: Float>(slots: &[Slot<'_, T>], index: usize, keep: &dyn Fn(usize) -> bool) -> Result<Shape> {
    joint_batch(slots, index..index + 1, keep)
}

/// The shape that the [batch axes](batch_of) of some slots broadcast to.
#[inline]
pub(crate) fn joint_batch<T: Float>(
    slots: &[Slot<'_, T>],
    indices: impl IntoIterator<Item = usize>,
    keep: &dyn Fn(usize) -> bool,
) -> Result<Shape> {
    fn widen<T: Float>(
        joint: &mut Shape,
        slots: &[Slot<'_, T>],
        index: usize,
        keep: &dyn Fn(usize) -> bool,
    ) -> Result<()> {
        let Slot { event, content } = &slots[index];
        match content {
            Content::Table(table) => table.inputs(index).try_for_each(|input| widen(joint, slots, input, keep)),
            Content::Parameter(Parameter { operand, .. }) if operand.shape().len() <= event.len() => Ok(()),
            Content::Parameter(Parameter { operand, .. }) => {
                let own = if keep(index) { operand.shape() } else { &operand.input().distinct_shape() };
                let own = batch_axes(own, event.len());
                *joint = if joint.is_empty() { own.into() } else { broadcast_shapes(&[joint, own])? };
                Ok(())
            }
        }
    }
    let mut joint = Shape::default();
    indices.into_iter().try_for_each(|index| widen(&mut joint, slots, index, keep))?;
    Ok(joint)
}

/// Moves the last `count` batch axes of every slot into its event, and gives each slot's lengths of those axes.
pub(crate) fn join_axes<T: Float>(slots: &mut [Slot<'_, T>], count: usize) -> Result<Vec<Shape>> {
    let mut groups = Vec::with_capacity(slots.len());
    for index in 0..slots.len() {
        groups.push(event_axes(&batch_of(slots, index, &|_| true)?, count));
    }
    for (slot, group) in slots.iter_mut().zip(&groups) {
        slot.event = Shape::joined(&[group, &slot.event]);
        if let Content::Table(table) = &mut slot.content {
            table.joined += count;
        }
    }
    Ok(groups)
}
