//! An event family's parameters and tables by name, and the fields that read them.

use crate::Float;
use crate::column::Column;
use crate::law::{Law, Structure};
use crate::plan::{Content, Derive, Slot};
use std::cell::Cell;
use std::sync::Arc;

/// Computes a table from up to four columns. Places past its own inputs hold anything.
pub(super) type Recipe = for<'t> fn([Column<'t>; 4]) -> Column<'t>;

/// KL(p ‖ q) for two distributions of one family, from their layouts and their slots.
pub(crate) type Divergence = for<'t> fn(&[Layout; 2], [&[Column<'t>]; 2]) -> Column<'t>;

/// The mean and the covariance of a normal family, from its layout and its slots.
pub(crate) type Moments = for<'t> fn(&Layout, &[Column<'t>]) -> [Column<'t>; 2];

/// What one slot is.
#[derive(Clone, Copy)]
pub(super) struct Named {
    pub name: &'static str,
    pub width: usize,
    /// For a table, its recipe and the slots that it takes. A place past the slots stands for `dim`.
    pub recipe: Option<(Recipe, [usize; 4])>,
}

/// What each slot of one batch is.
#[derive(Clone)]
pub struct Layout {
    pub(super) slots: Arc<[Named]>,
    /// The length of the event's first axis.
    pub(super) dim: usize,
    /// How many numbers an event has.
    pub(crate) size: usize,
    /// Tells apart two families that share their mathematics.
    pub(super) is_variant: bool,
    pub(crate) divergence: Option<Divergence>,
    pub(crate) moments: Option<Moments>,
}

impl Layout {
    /// The layout of an event family's law.
    pub(crate) fn of<T: Float>(law: &dyn Law<T>) -> Option<&Self> {
        if let Structure::Events(_, layout) = law.structure() { layout.downcast_ref() } else { None }
    }

    /// How many slots there are.
    pub(crate) fn len(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn dim(&self) -> usize {
        self.dim
    }

    /// A struct of fields, from columns that start with these slots.
    #[inline]
    pub(crate) fn read<'t, F: Field<'t>>(&self, columns: &[Column<'t>]) -> F {
        F::read(self.bind(columns), "")
    }

    /// Has each table among the first `slots` derive itself by its recipe.
    pub(super) fn teach<T>(&self, slots: &mut [Slot<'_, T>]) {
        let mut shared = None;
        for (slot, named) in slots.iter_mut().zip(&*self.slots) {
            if let (Content::Table(table), Some(_)) = (&mut slot.content, named.recipe) {
                table.derive = shared.get_or_insert_with(|| self.clone().into_derive()).clone();
            }
        }
    }

    /// One function serves every table, since each is given all the slots before its own.
    fn into_derive(self) -> Derive {
        Derive::Shared(Arc::new(move |columns| {
            Ok(self.bind(columns).derive(self.slots[columns.len()].recipe.expect("the slot is a table")))
        }))
    }

    pub(super) fn bind<'t>(&self, columns: &[Column<'t>]) -> Inputs<'t> {
        let (arena, len) = (columns[0].tape().arena, self.len().min(columns.len()));
        let columns = Cell::from_mut(arena.list(len, |i| columns[i])).as_slice_of_cells();
        Inputs { named: arena.list(len, |i| self.slots[i]), columns, dim: self.dim, is_variant: self.is_variant }
    }
}

/// The slots of one tile. A table that the plan did not compute is derived when it is first read.
#[derive(Clone, Copy)]
pub struct Inputs<'t> {
    named: &'t [Named],
    columns: &'t [Cell<Column<'t>>],
    dim: usize,
    is_variant: bool,
}

impl<'t> Inputs<'t> {
    pub(crate) fn find(self, name: &str) -> Option<Derived<'t>> {
        self.named.iter().position(|own| own.name == name).map(|index| Derived { inputs: self, index })
    }

    fn column(self, index: usize) -> Column<'t> {
        let Some((named, column)) = self.named.get(index).zip(self.columns.get(index)) else {
            return self.columns[0].get().constant(self.dim as f64);
        };
        if let Some(recipe) = named.recipe.filter(|_| column.get().present().is_none()) {
            column.set(self.derive(recipe));
        }
        column.get().spread(named.width)
    }

    fn derive(self, (recipe, inputs): (Recipe, [usize; 4])) -> Column<'t> {
        recipe(inputs.map(|input| self.column(input)))
    }
}

/// A table of an [`EventFamily`](crate::custom::EventFamily), such as a Cholesky factor. It costs nothing unless it is read.
#[derive(Clone, Copy)]
pub struct Derived<'t> {
    inputs: Inputs<'t>,
    index: usize,
}

impl<'t> Derived<'t> {
    /// The values.
    pub fn get(self) -> Column<'t> {
        self.inputs.column(self.index)
    }
}

/// A field of the struct that [`event_family!`](crate::event_family!) declares, or that struct itself.
pub trait Field<'t>: Copy {
    fn read(inputs: Inputs<'t>, name: &'static str) -> Self;

    /// The name of a slot that it needs and that is not declared.
    fn missing(_is_declared: &dyn Fn(&str) -> bool, _name: &'static str) -> Option<&'static str> {
        None
    }
}

impl<'t> Field<'t> for Derived<'t> {
    fn read(inputs: Inputs<'t>, name: &'static str) -> Self {
        inputs.find(name).expect("the constructor checked each field")
    }

    fn missing(is_declared: &dyn Fn(&str) -> bool, name: &'static str) -> Option<&'static str> {
        (!is_declared(name)).then_some(name)
    }
}

impl<'t> Field<'t> for Column<'t> {
    fn read(inputs: Inputs<'t>, name: &'static str) -> Self {
        Derived::read(inputs, name).get()
    }

    fn missing(is_declared: &dyn Fn(&str) -> bool, name: &'static str) -> Option<&'static str> {
        Derived::missing(is_declared, name)
    }
}

impl<'t, F: Field<'t>> Field<'t> for Option<F> {
    fn read(inputs: Inputs<'t>, name: &'static str) -> Self {
        inputs.find(name).map(|_| F::read(inputs, name))
    }
}

impl<'t> Field<'t> for usize {
    fn read(inputs: Inputs<'t>, _: &'static str) -> Self {
        inputs.dim
    }
}

/// Whether the family is the second of two that share their mathematics.
#[derive(Clone, Copy)]
pub(crate) struct Variant(pub bool);

impl<'t> Field<'t> for Variant {
    fn read(inputs: Inputs<'t>, _: &'static str) -> Self {
        Self(inputs.is_variant)
    }
}
