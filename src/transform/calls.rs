//! The calls behind a transform's own methods.

use super::Transform;
use super::step::{Mapped, Request, SharedMap, Way};
use crate::column::Column;
use crate::distribution::questions::Answer;
use crate::distribution::{Axes, Call};
use crate::engine::Operand;
use crate::math::{is_nan, select};
use crate::plan::{Argument, Effort, Slot, Stage, Tile};
use crate::shape::{Shape, batch_axes, check_stretch, event_axes, size};
use crate::{Float, Gradient, Result, formula};

/// A transform that is ready for one input.
pub(crate) struct Bound<'b, T> {
    way: Way,
    map: SharedMap<T>,
    slots: Vec<Slot<'b, T>>,
    input: &'b Operand<'b, T>,
    /// The input's own event, which the parameters may stretch.
    given: Shape,
    /// The shapes of the stretched input and of the output.
    shapes: [Shape; 2],
    /// How many of their axes the map sees, and how many more a log-Jacobian sums over.
    ranks: [usize; 2],
    joined: usize,
}

impl<T: Float> Transform<'_, T> {
    pub(crate) fn bound<'b>(&'b self, way: Way, input: &'b Operand<'_, T>) -> Result<Bound<'b, T>> {
        let (skeleton, mut slots) = (&self.skeleton, self.slots.to_vec());
        let output = skeleton.shape(way, &slots, input.shape())?;
        let (shapes, ranks) =
            ([skeleton.shape(way.reversed(), &slots, &output)?, output], way.order(skeleton.least_ranks));
        check_stretch(input.shape(), &shapes[0])?;
        let (map, _) =
            skeleton.bind(&mut slots, &event_axes(way.order(shapes.each_ref())[0], skeleton.least_ranks[0]))?;
        Ok(Bound {
            way,
            map,
            slots,
            input,
            given: event_axes(input.shape(), ranks[0]),
            shapes,
            ranks,
            joined: skeleton.joined,
        })
    }
}

impl<T: Float> Bound<'_, T> {
    fn event(&self, which: usize) -> &[usize] {
        &self.shapes[which][self.shapes[which].len() - self.ranks[which]..]
    }

    fn mapping(&self, request: Request) -> impl for<'t> Fn(Tile<'t>) -> Result<Mapped<'t>> + Send + Sync + use<T> {
        let (map, given, event) = (self.map.clone(), self.given.clone(), Shape::new(self.event(0)));
        move |Tile { slots, arguments, rows, .. }| {
            let input = match arguments[0] {
                input if given == event => input,
                input if size(&event) == 0 => input.slice(0..0),
                input => input.ungrouped(rows, &given, &event).grouped(rows, size(&event)),
            };
            map.apply(request, slots, input)
        }
    }

    /// The stage of [`values`](Self::values).
    pub fn value_stage(&self) -> impl for<'t> Fn(Tile<'t>) -> Result<Column<'t>> + Send + Sync + use<T> {
        let mapping = self.mapping(Request::value(self.way));
        move |tile| Ok(mapping(tile)?.value)
    }

    /// The stage of [`log_slopes`](Self::log_slopes).
    pub fn log_slope_stage(
        &self,
        has_upstream: bool,
    ) -> impl for<'t> Fn(Tile<'t>) -> Result<Column<'t>> + Send + Sync + use<T> {
        let mapping = self.mapping(Request { wants_value: has_upstream, ..Request::both(self.way) });
        move |tile| {
            let Mapped { value, log_slope } = mapping(tile)?;
            let log_slope = unless_missing(log_slope, tile.arguments[0]);
            Ok(if has_upstream { log_slope.with_slope(value, tile.arguments[1]) } else { log_slope })
        }
    }

    fn call<'c>(&'c self, arguments: &'c [Argument<'c, T>], stage: &'c Stage<'c>) -> Call<'c, T> {
        let (batch, event) = self.shapes[0].split_at(self.shapes[0].len() - self.ranks[0] - self.joined);
        let axes = Axes { name: "Transform", batch, event, joined: self.joined };
        Call { arguments, ..Call::new(axes, &self.slots, self.map.effort().and(Effort::of(1)), stage) }
    }

    pub fn values<R>(&self, answer: impl Answer<T, R>) -> Result<R> {
        let stage: &Stage<'_> = &self.value_stage();
        answer(Call {
            result: Some(self.event(1)),
            ..self.call(&[Argument { operand: self.input, event: &self.given }], stage)
        })
    }

    /// The gradient of `Σ upstream · values`.
    pub fn gradient(&self, upstream: &Operand<'_, T>) -> Result<Gradient<T>> {
        check_stretch(upstream.shape(), &self.shapes[1])?;
        self.values(|call| call.gradient(Some(upstream), 1))
    }

    /// The log-Jacobians. Given `upstream`, their gradient includes that of `Σ upstream · values`.
    pub fn log_slopes<R>(&self, upstream: Option<Operand<'_, T>>, answer: impl Answer<T, R>) -> Result<R> {
        let stretch = |own: Operand<'_, T>| {
            check_stretch(own.shape(), &self.shapes[1])?;
            Ok::<_, crate::Error>(Shape::joined(&[batch_axes(own.shape(), self.ranks[1]), self.event(1)]))
        };
        let upstream = upstream.map(|own| own.clone().stretched(&stretch(own)?)).transpose()?;
        let stage: &Stage<'_> = &self.log_slope_stage(upstream.is_some());
        let input = Argument { operand: self.input, event: &self.given };
        let arguments = [input, upstream.as_ref().map_or(input, |operand| Argument { operand, event: self.event(1) })];
        answer(self.call(&arguments[..1 + usize::from(upstream.is_some())], stage))
    }
}

/// `result`, or NaN for an event of `x` that holds one. A slope may not depend on every number.
#[inline]
fn unless_missing<'t>(result: Column<'t>, x: Column<'t>) -> Column<'t> {
    if x.any(f64::is_nan) { result + formula!(scalar [; x] => select(is_nan(x), x, R::of(0.0))).sum() } else { result }
}
