//! What each kind of transform implements: a [`Step`] knows shapes, and makes a [`Map`] for events of one shape.

use crate::column::Column;
use crate::constraint::Region;
use crate::plan::{Effort, Slot};
use crate::shape::Shape;
use crate::{Float, Result};
use std::sync::Arc;

/// A transform or its inverse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Way {
    Forward,
    Back,
}

impl Way {
    pub fn reversed(self) -> Self {
        self.order([Self::Back, Self::Forward])[0]
    }

    /// Facts about the domain and the codomain, as facts about the input and the output.
    pub fn order<A>(self, [domain, codomain]: [A; 2]) -> [A; 2] {
        if self == Self::Forward { [domain, codomain] } else { [codomain, domain] }
    }
}

/// What each map of a chain does about numbers that have rounded onto an edge.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Rounding {
    Ignored,
    /// The input is known to be strictly inside the domain, and is moved there.
    MendInputs,
    /// A vector or a matrix that is drawn is moved inside its set.
    MendDraws,
}

/// What a map is asked for.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub way: Way,
    pub wants_value: bool,
    pub wants_log_slope: bool,
    pub rounding: Rounding,
}

impl Request {
    pub fn value(way: Way) -> Self {
        Self { way, wants_value: true, wants_log_slope: false, rounding: Rounding::Ignored }
    }

    pub fn both(way: Way) -> Self {
        Self { wants_log_slope: true, ..Self::value(way) }
    }
}

/// A map's output, and ln |det ∂output/∂input|. One that was not wanted holds anything.
#[derive(Clone, Copy)]
pub(crate) struct Mapped<'t> {
    pub value: Column<'t>,
    pub log_slope: Column<'t>,
}

/// A transform's steps on one tile. Each method gets the columns of the transform's slots.
pub(crate) trait Map<T: Float>: Send + Sync {
    fn effort(&self) -> Effort;

    fn apply<'t>(&self, request: Request, slots: &[Column<'t>], input: Column<'t>) -> Result<Mapped<'t>>;

    /// The kind of set that the image of a set is, or an error if the set is known to leave the domain.
    fn region(&self, _way: Way, region: Region) -> Result<Region> {
        Ok(if region.rank() == 0 { region } else { Region::Interval })
    }

    /// Bounds for each number of that image, from those of the set, or the same error.
    fn ends<'t>(
        &self,
        way: Way,
        slots: &[Column<'t>],
        region: Region,
        ends: [Column<'t>; 2],
    ) -> Result<[Column<'t>; 2]>;

    /// For a map of each number on its own, `signs` times 1 where it rises and −1 where it falls.
    fn orient<'t>(&self, _slots: &[Column<'t>], signs: Column<'t>) -> Column<'t> {
        signs
    }

    /// For a map of single numbers whose slots have one row, a way to its values that needs no tile.
    fn on_numbers(&self, _way: Way, _slots: &[Column<'_>]) -> Option<OnNumbers> {
        None
    }
}

pub(crate) type OnNumbers = Box<dyn Fn(f64) -> f64 + Send + Sync>;

pub(crate) type SharedMap<T> = Arc<dyn Map<T>>;

/// A transform apart from its parameters, which each method is given.
pub(crate) trait Step<T: Float>: Send + Sync {
    /// The output's shape. The input has at least the axes of an event.
    fn shape(&self, way: Way, slots: &[Slot<'_, T>], input: &[usize]) -> Result<Shape>;

    /// Whether it is `loc + scale · x`, with those two slots.
    fn is_affine(&self) -> bool {
        false
    }

    /// The map for events of the domain that have this shape. Each slot is told which of its axes such an event reads.
    fn bind(self: Arc<Self>, slots: &mut [Slot<'_, T>], event: &[usize]) -> Result<SharedMap<T>>;
}

/// The bounds of numbers that have none.
pub(crate) fn unbounded(any: Column<'_>) -> [Column<'_>; 2] {
    Region::Interval.ends().map(|end| any.constant(end))
}
