//! The number of the bin that a continuous draw falls in.

use super::bounded::univariate_batch;
use crate::column::Column;
use crate::constraint::{Domain, check_increasing};
use crate::description::Part;
use crate::distribution::Batch;
use crate::engine::{IntoOperand, Operand};
use crate::error::ensure;
use crate::law::{Goal, Kind, Law, Noise, SharedLaw, Statistic, Traits, Work, clamp};
use crate::math::{Side, floor, is_finite, is_nan, select};
use crate::plan::{Effort, Slot};
use crate::shape::{Shape, batch_axes};
use crate::{Distribution, Float, Result, formula};

const NAME: &str = "Discretized";

/// The number of the bin that a draw from a continuous, univariate base falls in.
///
/// Its parameters are the base's under `base`, then `start` and `width`, or `edges`. To get a value in each bin in place of
/// its number, shift and scale the result with [`Transformed`](crate::Transformed).
///
/// ```
/// use ndprob::prelude::*;
///
/// let years = Discretized::new(Exponential::new(2f64.ln())?, 0.0, 1.0)?;
/// assert!((years.prob(2)?.item()? - 0.125).abs() < 1e-15);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct Discretized<'a, T: Float = f64>(Batch<'a, T>);

crate::__distribution!(Discretized);

impl<'a, T: Float> Discretized<'a, T> {
    /// Bin k, of either sign, runs from `start + k · width` to `start + (k + 1) · width`.
    pub fn new(
        base: impl Distribution<T> + 'a,
        start: impl IntoOperand<'a, T>,
        width: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        let (start, width) = (start.into_operand()?, width.into_operand()?);
        Domain::Finite.check((NAME, "start"), &start)?;
        Domain::Positive.check((NAME, "width"), &width)?;
        Self::build(base.into_raw(), &[("start", start), ("width", width)], 0)
    }

    /// The base, rounded to the nearest whole number.
    pub fn rounded(base: impl Distribution<T> + 'a) -> Result<Self> {
        Self::new(base, T::narrow(-0.5), T::one())
    }

    /// From increasing edges along the last axis. A draw's bin is the number of edges below it, so the outer bins are open.
    pub fn from_edges(base: impl Distribution<T> + 'a, edges: impl IntoOperand<'a, T>) -> Result<Self> {
        let edges = edges.into_operand()?;
        let shape = edges.shape();
        ensure!(
            shape.last().is_some_and(|&len| len > 0),
            Shape,
            "{NAME}: edges has shape {shape:?}, but must end with a vector that is not empty"
        );
        Domain::Finite.check((NAME, "edges"), &edges)?;
        check_increasing((NAME, "edges"), &edges)?;
        Self::build(base.into_raw(), &[("edges", edges)], 1)
    }

    /// The last `rank` axes of each of its `own` parameters belong to one event.
    fn build(base: Batch<'a, T>, own: &[(&'static str, Operand<'a, T>)], rank: usize) -> Result<Self> {
        let shape = univariate_batch(NAME, &base, [0, own.len() - 1].map(|k| batch_axes(own[k].1.shape(), rank)))?;
        ensure!(
            base.law.traits().kind == Kind::Continuous,
            Unsupported,
            "{NAME}: the base must be continuous, but {} is not",
            base.name
        );
        let law = Binned { count: base.slots.len(), base: base.law, has_edges: rank == 1 };
        let mut slots = Batch::slots_under(base.slots, "base");
        slots.extend(own.iter().map(|(name, operand)| Slot::parameter(name, operand.clone(), rank, true)));
        Ok(Self(Batch::of(shape, Shape::default(), slots, law).made_of(Part::base(base.recipe))))
    }
}

struct Binned<T> {
    base: SharedLaw<T>,
    /// How many slots the base has.
    count: usize,
    has_edges: bool,
}

impl<T: Float> Binned<T> {
    /// The point of the base whose `cdf` is that of `x`: the upper edge of the last bin up to it.
    fn edge<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Column<'t> {
        let own = &slots[self.count..];
        if !self.has_edges {
            return formula!([start = own[0], width = own[1]; x] => select(is_finite(x), start + (floor(x) + 1.0) * width, x));
        }
        formula!([edge = own[0].gathered(x); x, count = x.constant(own[0].width() as f64)] => {
            select(x < 0.0, R::of(f64::NEG_INFINITY), select(x >= count, R::of(f64::INFINITY), select(is_nan(x), x, edge)))
        })
    }

    /// The bin of a point of the base. One on an edge goes to the bin above if `is_open_above`.
    fn bin<'t>(&self, slots: &[Column<'t>], x: Column<'t>, is_open_above: bool) -> Column<'t> {
        let own = &slots[self.count..];
        if self.has_edges {
            return Column::from_events([own[0], x], 1, |[edges, x], out| {
                out[0] = edges.partition_point(|&edge| edge < x[0] || (is_open_above && edge == x[0])) as i64 as f64;
            });
        }
        let bin = formula!([; x, start = own[0], width = own[1], is_open_above = x.constant(is_open_above.into())] => {
            select(is_open_above == 1.0, floor((x - start) / width), -floor((start - x) / width) - 1.0) + 0.0
        });
        bin.rounded::<T>()
    }
}

impl<T: Float> Law<T> for Binned<T> {
    fn traits(&self) -> Traits {
        Traits { is_tabular: self.has_edges, ..Traits::on_interval(NAME, Kind::Discrete) }
    }

    fn outline(&self) -> String {
        format!("{NAME}({})", self.base.outline())
    }

    fn effort(&self, work: Work) -> Effort {
        let tails = Effort { breadth: 1, ..self.base.effort(Work::Tail).times(4) };
        match work {
            Work::Statistic(statistic) => statistic.numerical_effort(self.effort(Work::Quantile)),
            Work::Density | Work::Quantile => self.base.effort(work).and(tails),
            _ => self.base.effort(work).and(Effort::of(2)),
        }
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        // In `f32` the edges of a narrow bin would lose its width.
        let logs =
            x.tape().precisely(|| self.base.window(&slots[..self.count], [x - 1.0, x].map(|x| self.edge(slots, x))))?;
        Ok(
            formula!([log = logs.log_mass; x] => select((floor(x) == x) & is_finite(x), log, select(is_nan(x), x, R::of(f64::NEG_INFINITY)))),
        )
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        let fixed = noise.tape.detached(slots);
        Ok(clamp(self.bin(fixed, self.base.draw(&fixed[..self.count], noise)?, true), self.bounds(fixed)?))
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        let [low, high] = self.base.bounds(&slots[..self.count])?;
        Ok([self.bin(slots, low, true), self.bin(slots, high, false)])
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        <dyn Law<T>>::without_formula(self, slots, statistic)
    }

    fn tail<'t>(&self, slots: &[Column<'t>], side: Side, x: Column<'t>) -> Result<Column<'t>> {
        self.base.tail(&slots[..self.count], side, self.edge(slots, x))
    }

    fn quantile<'t>(&self, slots: &[Column<'t>], side: Side, level: Column<'t>) -> Result<Column<'t>> {
        let guess = self.bin(slots, self.base.quantile(&slots[..self.count], side, level)?, false);
        <dyn Law<T>>::searched(self, slots, Goal::new(side, level), guess)
    }

    fn peaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        if self.has_edges {
            return Ok(slots[0].vector(slots[self.count].width() + 1, |bin| bin as f64));
        }
        let bins = self.bin(slots, self.base.peaks(&slots[..self.count])?, true);
        Ok(Column::concatenate(&[
            bins - 1.0,
            bins,
            bins + 1.0,
            self.bounds(slots)?[0] + 1.0,
            self.bounds(slots)?[1] - 1.0,
        ]))
    }

    fn log_mass_of_parts<'t>(&self, slots: &[Column<'t>], ends: [Column<'t>; 2]) -> Result<Option<Column<'t>>> {
        Ok(Some(self.base.window(&slots[..self.count], ends.map(|end| self.edge(slots, end)))?.log_mass))
    }
}
