//! What truncating and censoring share: a univariate base, and two bounds.

use crate::column::Column;
use crate::constraint::Domain;
use crate::description::Part;
use crate::distribution::Batch;
use crate::engine::{Operand, Vigil};
use crate::error::{ensure, error};
use crate::law::{Kind, SharedLaw, clamp};
use crate::math::{floor, indicator};
use crate::plan::{Effort, Slot, Tile, check_slots, first_marked};
use crate::shape::Shape;
use crate::{Float, Result, broadcast_shapes, formula};

/// Checks that `base` draws single numbers, and gives the batch shape that it has with the wrapper's own parameters.
pub(super) fn univariate_batch<T: Float>(
    wrapper: &str,
    base: &Batch<'_, T>,
    [first, second]: [&[usize]; 2],
) -> Result<Shape> {
    let Batch { name, event, shape, .. } = base;
    ensure!(
        event.is_empty(),
        Shape,
        "{wrapper}: the base must draw single numbers, but {name} has event shape {event:?}"
    );
    broadcast_shapes(&[shape, first, second]).map_err(|error| error.within(wrapper))
}

/// A base whose `count` slots are followed by `low` and `high`.
#[derive(Clone)]
pub(super) struct Bounded<T> {
    pub base: SharedLaw<T>,
    pub count: usize,
    pub kind: Kind,
}

/// A wrapper that is being built.
pub(super) struct Draft<'a, T> {
    name: &'static str,
    pub inner: Bounded<T>,
    pub shape: Shape,
    pub slots: Vec<Slot<'a, T>>,
    pub base: Part,
}

impl<'a, T: Float> Draft<'a, T> {
    pub fn new(name: &'static str, base: Batch<'a, T>, [low, high]: [Operand<'a, T>; 2]) -> Result<Self> {
        Domain::Extended.check((name, "low"), &low)?;
        Domain::Extended.check((name, "high"), &high)?;
        let (kind, shape) = (base.law.traits().kind, univariate_batch(name, &base, [low.shape(), high.shape()])?);
        let is_settled = low.as_scalar().zip(high.as_scalar()).is_some_and(|(low, high)| low < high);
        let inner = Bounded { count: base.slots.len(), base: base.law, kind };
        let mut slots = Batch::slots_under(base.slots, "base");
        slots.push(Slot::parameter("low", low, 0, kind != Kind::Discrete));
        slots.push(Slot::parameter("high", high, 0, kind != Kind::Discrete));
        let draft = Self { name, inner, shape, slots, base: Part::base(base.recipe) };
        if is_settled {
            return Ok(draft);
        }
        draft.refuse((draft.inner.count, Vigil::Always), "hold no number", |tile| {
            Ok(formula!(T: [; low = tile.slots[0], high = tile.slots[1]] => {
                indicator((low > high) | (low == f64::INFINITY) | (high == f64::NEG_INFINITY))
            }))
        })?;
        Ok(draft)
    }

    /// Fails, naming the batch index and the bounds, where `marks` is not 0. It is given the slots from `first` on.
    pub fn refuse(
        &self,
        (first, vigil): (usize, Vigil),
        fault: &'static str,
        marks: impl for<'t> Fn(Tile<'t>) -> Result<Column<'t>> + Send + Sync + 'static,
    ) -> Result<()> {
        let (name, rank, low) = (self.name, self.shape.len(), self.inner.count - first);
        check_slots(&self.slots[first..], vigil, move |slots| {
            let Some(found) = first_marked(slots, Effort::of(1), &marks)? else { return Ok(()) };
            let index = Shape::joined(&[&vec![0; rank - found.len()], &found]);
            let bound = |k: usize| slots[low + k].as_parameter().map(|own| own.operand.input().get(&index));
            let [low, high] = [0, 1].map(|k| bound(k).expect("the bounds are parameters"));
            Err(error!(InvalidParameter, "{name}: the bounds {low:?} and {high:?} at batch index {index:?} {fault}"))
        })
    }
}

impl<T: Float> Bounded<T> {
    /// The base's slots, and the bounds.
    pub fn split<'s, 't>(&self, slots: &'s [Column<'t>]) -> (&'s [Column<'t>], [Column<'t>; 2]) {
        (&slots[..self.count], [slots[self.count], slots[self.count + 1]])
    }

    /// `x` moved inside the bounds.
    pub fn clamp<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Column<'t> {
        let [low, high] = self.split(slots).1;
        match self.kind {
            Kind::Discrete => clamp(x, [formula!([; low] => -floor(-low)), formula!([; high] => floor(high))]),
            _ => clamp(x, [low, high]),
        }
    }

    /// The ends of the base's support, moved inside the bounds.
    pub fn ends<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        Ok(self.base.bounds(&slots[..self.count])?.map(|end| self.clamp(slots, end)))
    }
}
