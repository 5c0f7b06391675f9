//! What the constructor of an event family declares: its parameters, the shape of its event, and its tables.

use super::event_law::EventLaw;
use super::layout::{Layout, Named, Recipe};
use super::{EventFamily, EventForm, Field};
use crate::column::Column;
use crate::constraint::{Domain, check_increasing};
use crate::description;
use crate::distribution::Batch;
use crate::engine::{IntoOperand, Operand, Vigil};
use crate::error::{ensure, error};
use crate::law::SharedLaw;
use crate::plan::{Derive, Effort, Plan, Slot, check_slots, first_marked, is_recorded};
use crate::shape::{Shape, batch_axes, checked_size, event_axes, size, unravel};
use crate::{Float, Result};
use smallvec::SmallVec;
use std::any::TypeId;

/// The parameters and tables that one constructor gives an [`EventFamily`](crate::custom::EventFamily).
///
/// A parameter's trailing axes belong to one event, and its other axes broadcast against those of the other parameters.
pub struct Declaration<'a, T: Float = f64> {
    pub(crate) family: &'static str,
    slots: Vec<Slot<'a, T>>,
    named: Vec<Named>,
    event: Shape,
    pub(crate) recipe: description::Recipe,
    /// The rough time for each number of an event, in nanoseconds.
    pub(crate) cost: usize,
    /// How many numbers a step holds for each event, if that is more than the event has.
    pub(crate) breadth: usize,
    pub(crate) is_variant: bool,
}

impl<'a, T: Float> Declaration<'a, T> {
    #[doc(hidden)]
    pub fn run<F: EventForm>(
        (family, id): (&'static str, TypeId),
        declare: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Batch<'a, T>> {
        let mut own = Self {
            family,
            slots: Vec::with_capacity(8),
            named: Vec::with_capacity(8),
            event: Shape::default(),
            recipe: description::Recipe::new(family),
            cost: 4,
            breadth: 1,
            is_variant: false,
        };
        declare(&mut own)?;
        if let Some(name) = F::At::missing(&|name| own.place(name).is_ok(), "") {
            own.place(name)?;
        }
        let rank = F::At::SUPPORT.region().rank();
        ensure!(
            !own.slots.is_empty() && own.event.len() >= rank,
            Shape,
            "{family}: a family needs a parameter, and an event of {rank} axes or more"
        );
        let shape = own.batch_shape()?;
        let layout = own.layout();
        layout.teach(&mut own.slots);
        let law = EventLaw::<F>::new((family, id), layout, own.effort(&shape));
        Ok(Batch { recipe: own.recipe, ..Batch::new(shape, own.event, own.slots, SharedLaw::new(law)) })
    }

    /// Sets the shape of one draw. Until then it is a number.
    pub fn event(&mut self, shape: &[usize]) -> Result<()> {
        ensure!(!shape.contains(&0), Shape, "{}: an event of shape {shape:?} is empty", self.family);
        checked_size(&Shape::joined(&[shape, &[8]]))
            .map_err(|_| error!(TooLarge, "{}: the size of an event of shape {shape:?} overflows", self.family))?;
        self.event = shape.into();
        Ok(())
    }

    /// Notes an argument that is a size and not a parameter, so that a description of the distribution has it.
    pub fn size(&mut self, name: &'static str, size: usize) {
        self.recipe = self.recipe.clone().with_size(name, size);
    }

    /// Makes the event a vector, or a square matrix if `rank` is 2, whose side is an argument of the constructor.
    pub(crate) fn dimension(&mut self, dimension: usize, least: usize, rank: usize) -> Result<()> {
        ensure!(
            dimension >= least,
            InvalidParameter,
            "{}: dimension is {dimension}, but must be at least {least}",
            self.family
        );
        self.size("dimension", dimension);
        self.event(&[dimension; 2][..rank])
    }

    /// Adds a parameter with one number for each batch element.
    pub fn number(&mut self, name: &'static str, value: impl IntoOperand<'a, T>, domain: Domain) -> Result<()> {
        self.parameter(name, value.into_operand()?, (0, 1), domain)
    }

    /// Adds a parameter with a vector for each batch element, and gives its length.
    pub fn vector(&mut self, name: &'static str, value: impl IntoOperand<'a, T>, domain: Domain) -> Result<usize> {
        let operand = value.into_operand()?;
        let len = self.event_of(name, &operand, 1)?[0];
        self.parameter(name, operand, (1, len), domain).map(|()| len)
    }

    /// Adds a vector that must have `len` numbers, or one number that stands for them all.
    pub fn vector_of(
        &mut self,
        len: usize,
        name: &'static str,
        value: impl IntoOperand<'a, T>,
        domain: Domain,
    ) -> Result<()> {
        let operand = value.into_operand()?;
        let shape = operand.shape();
        let fits = shape.last().is_none_or(|&own| own == 1 || own == len);
        ensure!(fits, Shape, "{}: {name} has shape {shape:?}, but its last axis must have length {len}", self.family);
        self.parameter(name, operand, (1, len), domain)
    }

    /// Adds a parameter with a matrix for each batch element, and gives its numbers of rows and of columns.
    pub fn matrix(&mut self, name: &'static str, value: impl IntoOperand<'a, T>, domain: Domain) -> Result<[usize; 2]> {
        let operand = value.into_operand()?;
        let event = self.event_of(name, &operand, 2)?;
        self.parameter(name, operand, (2, size(&event)), domain).map(|()| [event[0], event[1]])
    }

    /// Adds a table of `width` numbers that depend on the parameters alone. Where many values share them it is computed
    /// once.
    ///
    /// `recipe` gets up to four `inputs`, in order. Each is a parameter, an earlier table, or `"dim"`: the length of the
    /// event's first axis.
    pub fn derive(
        &mut self,
        name: &'static str,
        width: usize,
        inputs: &[&str],
        recipe: for<'t> fn([Column<'t>; 4]) -> Column<'t>,
    ) -> Result<()> {
        let own = self.slots.len();
        ensure!(
            (1..=4).contains(&inputs.len()) && own < 64,
            InvalidValue,
            "{}: {name} must take one to four of at most 64 inputs",
            self.family
        );
        let (mut places, mut uses) = ([usize::MAX; 4], 0);
        for (place, input) in places.iter_mut().zip(inputs).filter(|(_, input)| **input != "dim") {
            *place = self.place(input)?;
            uses |= 1 << *place | self.slots[*place].as_table().map_or(0, |table| table.uses);
        }
        let derive = Derive::Plain(|_| unreachable!("the layout teaches a table before a plan reads it"));
        self.slots.push(Slot::table(&[width], [own, own], uses, derive));
        self.named.push(Named { name, width, recipe: Some((recipe, places)) });
        Ok(())
    }

    /// Adds numbers that every batch element shares, and that are no parameter.
    pub(crate) fn fixed(&mut self, name: &'static str, numbers: Vec<f64>) {
        self.named.push(Named { name, width: numbers.len(), recipe: None });
        self.slots.push(fixed_slot(ndarray::Array1::from(numbers).into_dyn()));
    }

    /// Fails unless `holds` accepts the numbers that each batch element has of a parameter. The message reads
    /// "{family}: {name} at batch index \[…\] {cause}".
    pub fn require(
        &self,
        name: &'static str,
        cause: &'static str,
        holds: impl Fn(&[f64]) -> bool + Send + Sync + 'static,
    ) -> Result<()> {
        self.verify((name, name), Vigil::Always, holds, move |_| cause)
    }

    /// Fails unless `holds` accepts each row of the slot `names.0`. The message blames the parameter `names.1`, whose
    /// numbers at that batch index `cause` is given.
    pub(crate) fn verify(
        &self,
        names: (&str, &'static str),
        vigil: Vigil,
        holds: impl Fn(&[f64]) -> bool + Send + Sync + 'static,
        cause: impl Fn(&[f64]) -> &'static str + Send + Sync + 'static,
    ) -> Result<()> {
        let (family, name, place, blamed) = (self.family, names.1, self.place(names.0)?, self.place(names.1)?);
        let uses = 1 << place | self.slots[place].as_table().map_or(0, |table| table.uses);
        let needed = |index: usize| if uses >> index & 1 == 1 { self.slots[index].clone() } else { Slot::unused() };
        let mut slots: SmallVec<[_; 4]> = (0..=place).map(needed).collect();
        self.layout().teach(&mut slots);
        check_slots(&slots, vigil, move |slots| {
            let effort = Effort::of(1).times(size(&slots[place].event));
            let found = first_marked(slots, effort, &|tile| {
                let rows = match slots[place].as_table() {
                    Some(table) if table.stored.is_none() => table.derive.call(&tile.slots[..place])?,
                    _ => tile.slots[place],
                };
                Ok(Column::from_events([rows], 1, |[numbers], out| out[0] = f64::from(!holds(numbers))))
            })?;
            let Some(index) = found else { return Ok(()) };
            let (event, own) = (&slots[blamed].event, slots[blamed].as_parameter());
            let number = |at| Some(own?.operand.input().get(&Shape::joined(&[&index, &unravel(at, event)])).widen());
            let cause = cause(&(0..size(event)).filter_map(number).collect::<Vec<_>>());
            let place = if index.is_empty() { String::new() } else { format!(" at batch index {index:?}") };
            Err(error!(InvalidParameter, "{family}: {name}{place} {cause}"))
        })
    }

    /// Computes the last table now, and keeps it for every call, unless it depends on a `Var`.
    pub(crate) fn store(&mut self) -> Result<()> {
        self.batch_shape()?;
        let last = self.slots.len() - 1;
        if !is_recorded(&self.slots, last) {
            self.layout().teach(&mut self.slots);
            let values = Plan::new(&[], &self.slots, &[], Effort::of(10)).tabulate(last)?;
            self.slots[last].store(values);
        }
        Ok(())
    }

    /// [`derive`](Self::derive), and then [`store`](Self::store).
    pub(crate) fn stored(&mut self, name: &'static str, width: usize, inputs: &[&str], recipe: Recipe) -> Result<()> {
        self.derive(name, width, inputs, recipe).and_then(|()| self.store())
    }

    /// Adds a vector of finite numbers in strictly increasing order, and gives its length.
    pub(crate) fn increasing(&mut self, name: &'static str, operand: Operand<'a, T>) -> Result<usize> {
        let len = self.vector(name, operand.clone(), Domain::Finite)?;
        check_increasing((self.family, name), &operand).map(|()| len)
    }

    /// The last `rank` axes of a parameter, which must not be empty.
    pub(crate) fn event_of(&self, name: &str, operand: &Operand<'_, T>, rank: usize) -> Result<Shape> {
        let (shape, what) = (operand.shape(), if rank == 1 { "vector" } else { "matrix" });
        let fits = shape.len() >= rank && !shape[shape.len() - rank..].contains(&0);
        ensure!(
            fits,
            Shape,
            "{}: {name} has shape {shape:?}, but must end with a {what} that is not empty",
            self.family
        );
        Ok(event_axes(shape, rank))
    }

    fn parameter(
        &mut self,
        name: &'static str,
        operand: Operand<'a, T>,
        sizes: (usize, usize),
        domain: Domain,
    ) -> Result<()> {
        domain.check((self.family, name), &operand)?;
        ensure!(self.slots.len() < 64, InvalidValue, "{}: a family has at most 64 parameters and tables", self.family);
        ensure!(self.place_of(name).is_none(), InvalidValue, "{}: {name} is declared twice", self.family);
        self.add_checked(name, operand, sizes, !domain.is_whole());
        Ok(())
    }

    /// Adds a parameter whose last `rank` axes stretch to `width` numbers.
    pub(crate) fn add_checked(
        &mut self,
        name: &'static str,
        operand: Operand<'a, T>,
        (rank, width): (usize, usize),
        is_real: bool,
    ) {
        self.slots.push(Slot::parameter(name, operand, rank, is_real));
        self.named.push(Named { name, width, recipe: None });
    }

    fn place_of(&self, name: &str) -> Option<usize> {
        self.named.iter().position(|own| own.name == name)
    }

    fn place(&self, name: &str) -> Result<usize> {
        self.place_of(name).ok_or_else(|| {
            error!(Index, "{}: the constructor declares no parameter or table named {name:?}", self.family)
        })
    }

    fn layout(&self) -> Layout {
        Layout {
            slots: self.named.as_slice().into(),
            dim: self.event.first().copied().unwrap_or(1),
            is_variant: self.is_variant,
            divergence: None,
            moments: None,
            size: size(&self.event),
        }
    }

    fn batch_shape(&self) -> Result<Shape> {
        let parameters = self
            .slots
            .iter()
            .filter_map(|slot| Some(batch_axes(slot.as_parameter()?.operand.shape(), slot.event.len())));
        crate::broadcast_shapes(&parameters.collect::<SmallVec<[_; 4]>>()).map_err(|error| error.within(self.family))
    }

    /// A parameter that every event shares is read far quicker than one that each event has for itself.
    fn effort(&self, shape: &[usize]) -> Effort {
        let (event, widest) = (
            size(&self.event),
            self.slots.iter().filter(|slot| slot.as_parameter().is_some()).map(|slot| size(&slot.event)).max(),
        );
        let reading = widest.unwrap_or(1)
            / if size(shape) > 1 {
                1
            } else if event > 1 {
                16
            } else {
                usize::MAX
            };
        Effort {
            breadth: event.max(self.breadth),
            ..Effort::of(1).times(self.cost.saturating_mul(event).saturating_add(reading))
        }
    }
}

/// A slot that gives these numbers to every event, and that has no name, gradient or description.
pub(crate) fn fixed_slot<'a, T: Float>(numbers: ndarray::ArrayD<f64>) -> Slot<'a, T> {
    let mut slot = Slot::table(numbers.shape(), [0, 0], 0, Derive::Plain(|_| unreachable!("it is stored")));
    slot.store(Operand::owned(numbers));
    slot
}
