//! Transforms of whole vectors and matrices.

use super::step::{Map, Mapped, Request, Rounding, SharedMap, Step, Way, unbounded};
use super::{Skeleton, Transform};
use crate::column::Column;
use crate::constraint::Region;
use crate::description::Recipe;
use crate::error::{ensure, error};
use crate::kernel::kept_inside;
use crate::plan::{Effort, Slot};
use crate::shape::Shape;
use crate::{Float, Result};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum EventMap {
    CumulativeSum,
    Ordered,
    PositiveOrdered,
    Softmax,
    StickBreaking,
    LowerCholesky,
    CorrelationCholesky,
    PositiveDefinite,
    Correlation,
    ZeroSum,
    Sphere,
}

impl<T: Float> Transform<'_, T> {
    /// The running sums of a vector.
    pub fn cumulative_sum() -> Self {
        EventMap::CumulativeSum.transform()
    }

    /// Onto increasing vectors: the first element is kept, and each later one is the logarithm of a gap.
    pub fn ordered() -> Self {
        EventMap::Ordered.transform()
    }

    /// `e^x / Σ e^x`. It is not a bijection: `inverse` gives the logarithms.
    pub fn softmax() -> Self {
        EventMap::Softmax.transform()
    }

    /// From k − 1 numbers onto the simplex of k. Zeros go to its centre.
    pub fn stick_breaking() -> Self {
        EventMap::StickBreaking.transform()
    }

    /// From d (d + 1) / 2 numbers, row by row, onto lower-triangular d × d matrices. The diagonal is exponentiated.
    pub fn lower_cholesky() -> Self {
        EventMap::LowerCholesky.transform()
    }

    /// From d (d − 1) / 2 numbers, row by row, onto the Cholesky factors of correlation matrices. The hyperbolic tangent
    /// of each is a partial correlation.
    pub fn correlation_cholesky() -> Self {
        EventMap::CorrelationCholesky.transform()
    }

    /// From d (d + 1) / 2 numbers onto positive definite matrices: L Lᵀ, for L from
    /// [`lower_cholesky`](Self::lower_cholesky).
    pub fn positive_definite() -> Self {
        EventMap::PositiveDefinite.transform()
    }
}

impl EventMap {
    pub(super) fn transform<'a, T: Float>(self) -> Transform<'a, T> {
        let skeleton = Skeleton::new(self.name(), Recipe::new(self.name()), self);
        let skeleton = Skeleton {
            least_ranks: [1, self.rank()],
            is_bijective: self != Self::Softmax,
            is_elementwise: false,
            ..skeleton
        };
        Transform { skeleton, slots: Arc::default() }
    }

    fn name(self) -> &'static str {
        match self {
            Self::CumulativeSum => "CumulativeSum",
            Self::Ordered => "Ordered",
            Self::PositiveOrdered => "PositiveOrdered",
            Self::Softmax => "Softmax",
            Self::StickBreaking => "StickBreaking",
            Self::LowerCholesky => "LowerCholesky",
            Self::CorrelationCholesky => "CorrelationCholesky",
            Self::PositiveDefinite => "PositiveDefinite",
            Self::Correlation => "Correlation",
            Self::ZeroSum => "ZeroSum",
            Self::Sphere => "Sphere",
        }
    }

    fn codomain(self) -> Region {
        match self {
            Self::CumulativeSum => Region::Interval,
            Self::Ordered => Region::Ordered,
            Self::PositiveOrdered => Region::PositiveOrdered,
            Self::Softmax | Self::StickBreaking => Region::Simplex,
            Self::LowerCholesky => Region::LowerCholesky,
            Self::CorrelationCholesky => Region::CorrelationCholesky,
            Self::PositiveDefinite => Region::PositiveDefinite,
            Self::Correlation => Region::Correlation,
            Self::ZeroSum => Region::ZeroSum,
            Self::Sphere => Region::Sphere,
        }
    }

    fn rank(self) -> usize {
        self.codomain().rank().max(1)
    }

    /// How many unconstrained numbers a vector or matrix of size `dim` takes.
    fn freedom(self, dim: usize) -> Option<usize> {
        match self {
            Self::StickBreaking | Self::ZeroSum | Self::Sphere => dim.checked_sub(1),
            Self::LowerCholesky | Self::PositiveDefinite => Some(dim.checked_mul(dim + 1)? / 2),
            Self::CorrelationCholesky | Self::Correlation => Some(dim.checked_mul(dim.checked_sub(1)?)? / 2),
            _ => Some(dim),
        }
    }

    /// The map whose input has this event, and the event of its output.
    #[inline]
    fn sized(self, way: Way, event: &[usize]) -> Result<(OfSize, Shape)> {
        let (len, root) = (event[0], event[0].saturating_mul(2).isqrt());
        let candidates = if way == Way::Back { [len; 4] } else { [len, len.saturating_add(1), root, root + 1] };
        let fits = candidates.into_iter().filter_map(|dim| {
            let shapes = [Shape::new(&[self.freedom(dim)?]), Shape::new(&[dim; 2][..self.rank()])];
            let (width, [input, output]) = (shapes[1].size().ok()?, way.order(shapes));
            (*input == *event).then_some((OfSize { map: self, dim, width }, output))
        });
        fits.min_by_key(|(own, _)| own.dim).ok_or_else(|| error!(Shape, "no event has the shape {event:?}"))
    }
}

impl<T: Float> Step<T> for EventMap {
    fn shape(&self, way: Way, _: &[Slot<'_, T>], input: &[usize]) -> Result<Shape> {
        let (batch, event) = input.split_at(input.len() - way.order([1, self.rank()])[0]);
        Ok(Shape::joined(&[batch, &self.sized(way, event)?.1]))
    }

    fn bind(self: Arc<Self>, _: &mut [Slot<'_, T>], event: &[usize]) -> Result<SharedMap<T>> {
        Ok(Arc::new(self.sized(Way::Forward, event)?.0))
    }
}

/// A map onto vectors or matrices whose sides have the length `dim`.
#[derive(Clone, Copy)]
struct OfSize {
    map: EventMap,
    dim: usize,
    /// How many numbers an event has in the codomain.
    width: usize,
}

impl OfSize {
    /// 0 for each event of the codomain, and NaN for any other.
    #[inline]
    fn verdicts(self, y: Column<'_>) -> Column<'_> {
        let (region, is_single, room) = (self.map.codomain(), y.tape().is_single(), y.scratch(y.width()));
        Column::from_events([y], 1, |[y], out| {
            out[0] = if region.rank() == 0 || region.contains(is_single, y, 0.0, room) { 0.0 } else { f64::NAN }
        })
    }
}

impl<T: Float> Map<T> for OfSize {
    fn effort(&self) -> Effort {
        Effort::of(8).times(self.width)
    }

    fn apply<'t>(
        &self,
        Request { way, wants_value, wants_log_slope, rounding }: Request,
        _: &[Column<'t>],
        input: Column<'t>,
    ) -> Result<Mapped<'t>> {
        let Self { map, dim, .. } = *self;
        if dim == 0 {
            return Ok(Mapped { value: input, log_slope: input.constant(0.0) });
        }
        let log_determinant = |x| if wants_log_slope { map.log_determinant(x, dim) } else { input.constant(0.0) };
        if way == Way::Back {
            let (x, verdicts) = (map.inverse(input, dim), self.verdicts(input));
            return Ok(Mapped { value: (x + verdicts).rounded::<T>(), log_slope: verdicts - log_determinant(x) });
        }
        let (mut value, region) = (if wants_value { map.forward(input, dim) } else { input }, map.codomain());
        if rounding == Rounding::MendDraws && region.rank() > 0 {
            value = kept_inside::<T>(region, value);
        }
        Ok(Mapped { value: value.rounded::<T>(), log_slope: log_determinant(input) })
    }

    fn region(&self, way: Way, region: Region) -> Result<Region> {
        let Self { map, .. } = self;
        let fits = way == Way::Forward || *map == EventMap::CumulativeSum || region == map.codomain();
        ensure!(fits, InvalidParameter, "the base's support is not the codomain of {map:?}");
        Ok(way.order([map.codomain(), Region::Interval])[0])
    }

    fn ends<'t>(&self, way: Way, _: &[Column<'t>], _: Region, [any, _]: [Column<'t>; 2]) -> Result<[Column<'t>; 2]> {
        Ok(if way == Way::Forward { self.map.codomain().ends().map(|end| any.constant(end)) } else { unbounded(any) })
    }
}
