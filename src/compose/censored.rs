//! A distribution whose values are clamped to an interval.

use super::bounded::{Bounded, Draft};
use crate::column::Column;
use crate::distribution::{Batch, sampler};
use crate::engine::{IntoOperand, Operand, Vigil};
use crate::law::{Kind, Law, Noise, Part, Points, Rule, Sampler, Statistic, Traits, Work, nearest_of};
use crate::math::{Real, Side, exp, floor, indicator, max, min, select};
use crate::plan::Effort;
use crate::shape::Shape;
use crate::{Distribution, Float, Result, formula};
use std::sync::Arc;

const NAME: &str = "Censored";

/// A univariate distribution whose values below `low` are recorded as `low`, and those above `high` as `high`.
///
/// `log_prob` is ln P(X ≤ low) at `low`, ln P(X ≥ high) at `high`, and the base's between them. Its parameters are the
/// base's under `base`, then `low` and `high`. A value at a bound is taken to move with it, so the slope of such a term
/// goes to the bound and not to the value.
///
/// ```
/// use ndprob::prelude::*;
///
/// // A unit that was still running at 500 hours.
/// let life = Censored::new(Exponential::new(0.01)?, 0.0, 500.0)?;
/// assert_eq!(life.log_prob(500.0)?.item()?, -5.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct Censored<'a, T: Float = f64>(Batch<'a, T>);

crate::__distribution!(Censored);

impl<'a, T: Float> Censored<'a, T> {
    /// Either bound may be infinite. Finite bounds on a discrete base must be whole numbers.
    pub fn new(
        base: impl Distribution<T> + 'a,
        low: impl IntoOperand<'a, T>,
        high: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        Self::build(base.into_raw(), [low.into_operand()?, high.into_operand()?])
    }

    fn build(base: Batch<'a, T>, bounds: [Operand<'a, T>; 2]) -> Result<Self> {
        let draft = Draft::new(NAME, base, bounds)?;
        if draft.inner.kind == Kind::Discrete {
            draft.refuse((draft.inner.count, Vigil::Always), "must be whole numbers, since the base is discrete", |tile| {
                Ok(formula!(scalar [; low = tile.slots[0], high = tile.slots[1]] => indicator((floor(low) != low) | (floor(high) != high))))
            })?;
        }
        Ok(Self(Batch::of(draft.shape, Shape::default(), draft.slots, Clamped(draft.inner)).made_of(draft.base)))
    }
}

/// 0 for a value strictly between the bounds, −1 at the lower alone, 1 at the upper alone, and otherwise 2.
#[inline]
fn places<'t>(x: Column<'t>, [low, high]: [Column<'t>; 2]) -> Column<'t> {
    formula!([; x, low, high] => {
        let side = indicator::<R>(x == high) - indicator::<R>(x == low);
        select((side == 0.0) & ((x <= low) | (x >= high)), R::of(2.0), side)
    })
}

struct Clamped<T>(Bounded<T>);

impl<T: Float> Clamped<T> {
    /// The points where the base has the tails that this has at `x`.
    fn in_base<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Column<'t> {
        let [low, high] = self.0.split(slots).1;
        formula!([x; low, high] => select(x >= high, R::of(f64::INFINITY), select(x < low, R::of(f64::NEG_INFINITY), x)))
    }

    /// The logarithm of the mass that is recorded at one bound.
    fn log_mass_at<'t>(&self, slots: &[Column<'t>], upper: bool) -> Result<Column<'t>> {
        let (own, [low, high]) = self.0.split(slots);
        self.0.base.tail(own, Side { upper, log: true }, if upper { self.0.kind.below(high) } else { low })
    }

    /// The logarithm of the mass at values that are not strictly between the bounds, given their [`places`].
    fn log_mass_outside<'t>(&self, slots: &[Column<'t>], x: Column<'t>, places: Column<'t>) -> Result<Column<'t>> {
        // The mass at one bound is a tail, the mass at both is 1, and there is none elsewhere.
        let (low, side) = (self.0.split(slots).1[0], places.collapsed());
        let at_one = |slots: &[Column<'t>], side: Column<'t>| self.log_mass_at(slots, side.at(0) > 0.0);
        if side.is_shared() && side.at(0).abs() == 1.0 {
            return at_one(slots, side);
        }
        let mut logs = formula!([; x, low] => R::of(if x == low { 0.0 } else { f64::NEG_INFINITY }));
        for wanted in [-1.0, 1.0].map(|wanted| x.constant(wanted)) {
            logs = logs.redone_where(formula!([; side, wanted] => indicator(side == wanted)), &[slots], |own| {
                at_one(own[0], wanted)
            })?;
        }
        Ok(logs)
    }
}

impl<T: Float> Law<T> for Clamped<T> {
    fn traits(&self) -> Traits {
        let Traits { has_draw_slopes, is_tabular, .. } = self.0.base.traits();
        let kind = if self.0.kind == Kind::Discrete { Kind::Discrete } else { Kind::Mixed };
        Traits { has_draw_slopes, is_tabular, ..Traits::on_interval(NAME, kind) }
    }

    fn outline(&self) -> String {
        format!("{NAME}({})", self.0.base.outline())
    }

    fn effort(&self, work: Work) -> Effort {
        match work {
            Work::Statistic(statistic) => statistic.numerical_effort(self.effort(Work::Quantile)),
            Work::Density => self.0.base.effort(work).and(self.0.base.effort(Work::Tail)),
            _ => self.0.base.effort(work),
        }
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        let (own, bounds) = self.0.split(slots);
        let (places, inside) = (places(x, bounds), self.0.base.log_prob(own, x)?);
        inside.redone_where(places, &[slots, &[x, places]], |own| self.log_mass_outside(own[0], own[1][0], own[1][1]))
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        Ok(self.0.clamp(slots, self.0.base.draw(&slots[..self.0.count], noise)?))
    }

    fn draw_with_log_prob<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<[Column<'t>; 2]> {
        let (own, bounds) = self.0.split(slots);
        let [x, logs] = self.0.base.draw_with_log_prob(own, noise)?;
        let (x, is_moved) = (self.0.clamp(slots, x), places(x, bounds));
        Ok([x, logs.redone_where(is_moved, &[slots, &[x]], |own| self.log_prob(own[0], own[1][0]))?])
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        self.0.ends(slots)
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        <dyn Law<T>>::numerically(self, slots, statistic)
    }

    fn tail<'t>(&self, slots: &[Column<'t>], side: Side, x: Column<'t>) -> Result<Column<'t>> {
        self.0.base.tail(&slots[..self.0.count], side, self.in_base(slots, x))
    }

    fn quantile<'t>(&self, slots: &[Column<'t>], side: Side, level: Column<'t>) -> Result<Column<'t>> {
        Ok(self.0.clamp(slots, self.0.base.quantile(&slots[..self.0.count], side, level)?))
    }

    fn atoms<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        let (own, [low, high]) = self.0.split(slots);
        Ok(formula!([low, high, inner = self.0.base.atoms(own, x)?; x] => {
            let bound = select(x == low, low, high);
            select((x == low) | (x == high), bound.chain(Real::of(1.0), Real::of(1.0)), inner)
        }))
    }

    fn nearest_atom<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        let (own, [low, high]) = self.0.split(slots);
        Ok(nearest_of(Column::concatenate(&[low, high, self.0.base.nearest_atom(own, x)?]), x))
    }

    fn log_mass_of_parts<'t>(&self, slots: &[Column<'t>], ends: [Column<'t>; 2]) -> Result<Option<Column<'t>>> {
        Ok(Some(self.0.base.window(&slots[..self.0.count], ends.map(|end| self.in_base(slots, end)))?.log_mass))
    }

    fn cover_parts<'t>(&self, slots: &[Column<'t>], part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<bool> {
        let (own, [low, high]) = self.0.split(slots);
        for x in [low, high].into_iter().take(1 + usize::from(low.at(0) < high.at(0))) {
            let log_prob =
                if low.at(0) < high.at(0) { self.log_mass_at(slots, x.at(0) == high.at(0))? } else { x.constant(0.0) };
            rule.add_atoms(part, formula!(scalar [log_prob] => exp(log_prob)), Points { x, log_prob })?;
        }
        let from = formula!(scalar [low, from = part.ends[0]] => max(from, low));
        let to = formula!(scalar [last = self.0.kind.below(high), to = part.ends[1]] => min(to, last));
        self.0.base.cover(own, Part { ends: [from, to], ..part }, rule).map(|()| true)
    }

    fn sampler(&self, slots: &[Column<'_>]) -> Result<Option<Sampler>> {
        let (own, bounds) = self.0.split(slots);
        let (base, [low, high]) = (sampler(&self.0.base, own)?, bounds.map(|bound| bound.at(0)));
        Ok(Some(Arc::new(move |rng| base(rng).clamp(low, high))))
    }
}
