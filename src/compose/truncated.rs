//! A distribution conditioned on an interval.

use super::bounded::{Bounded, Draft};
use crate::column::Column;
use crate::distribution::{Batch, Call, Core};
use crate::engine::{IntoOperand, Operand, Vigil};
use crate::kernel::fixed_slot;
use crate::law::{
    Cut, Goal, Kind, Law, Noise, Part, Points, Rule, Sampler, Statistic, Traits, Window, Work, clamp, from_smaller,
    keep_between, keeper,
};
use crate::math::{Side, indicator, is_finite, min, select};
use crate::plan::{Derive, Effort, Plan, Slot, is_recorded};
use crate::random::variates::SignedTail;
use crate::shape::Shape;
use crate::{Distribution, Float, Result, formula};
use ndarray::ArrayD;
use std::sync::Arc;

const NAME: &str = "Truncated";

/// The last slot is a table of the base's two log-tails at each bound, and then the log-mass between them.
const LOG_MASS: usize = 4;

/// A univariate distribution conditioned to lie from `low` to `high`, both included.
///
/// It works through the base's log-tails and their inverses, so an interval far in a tail is as accurate, and as quick
/// to draw from, as any other. Its parameters are the base's under `base`, then `low` and `high`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let far = Truncated::new(Normal::new(0.0, 1.0)?, 100.0, 101.0)?;
/// let mean: f64 = far.mean()?.item()?;
/// assert!((mean - 100.009998).abs() < 1e-6);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct Truncated<'a, T: Float = f64>(Batch<'a, T>);

crate::__distribution!(Truncated);

impl<'a, T: Float> Truncated<'a, T> {
    /// Either bound may be infinite. An interval with no mass is an error.
    pub fn new(
        base: impl Distribution<T> + 'a,
        low: impl IntoOperand<'a, T>,
        high: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        Self::build(Draft::new(NAME, base.into_raw(), [low.into_operand()?, high.into_operand()?])?)
    }

    /// The base above 0, with no parameters but the base's. Errors name the `wrapper`.
    pub(super) fn above_zero(wrapper: &'static str, base: Batch<'a, T>) -> Result<Batch<'a, T>> {
        let (count, recipe) = (base.slots.len(), base.recipe.clone());
        let low = match base.law.traits().kind {
            Kind::Continuous => T::zero(),
            Kind::Discrete => T::one(),
            Kind::Mixed => T::zero().successor(),
        };
        let (bounds, own) = ([low, T::infinity()], base.slots.clone());
        let Self(mut batch) = Self::build(Draft::new(wrapper, base, bounds.map(Operand::scalar))?)?;
        let fixed = bounds.map(|bound| fixed_slot(ndarray::arr0(bound.widen()).into_dyn()));
        Arc::make_mut(&mut batch.slots).splice(..count + 2, own.iter().cloned().chain(fixed));
        Ok(Batch { recipe, ..batch })
    }

    fn build(mut draft: Draft<'a, T>) -> Result<Self> {
        let (law, own) = (Conditioned(draft.inner.clone()), draft.slots.len());
        let derive = Derive::Shared(Arc::new(move |slots| {
            let Window { from, to, log_mass } = law.derive_window(slots)?;
            Ok(Column::concatenate(&[from.lower, from.upper, to.lower, to.upper, log_mass]))
        }));
        draft.slots.push(Slot::table(&[LOG_MASS + 1], [own, own], u64::MAX, derive));
        if !is_recorded(&draft.slots, own) {
            let values =
                Plan::new(&[], &draft.slots, &[], draft.inner.base.effort(Work::Tail).times(4)).tabulate(own)?;
            draft.slots[own].store(values);
        }
        let law = Conditioned(draft.inner.clone());
        draft.refuse((0, Vigil::OnFailure), "have no mass between them", move |tile| {
            Ok(formula!([; log = law.window(tile.slots)?.1.log_mass] => indicator(!is_finite(log))))
        })?;
        Ok(Self(Batch::of(draft.shape, Shape::default(), draft.slots, Conditioned(draft.inner)).made_of(draft.base)))
    }

    /// The logarithm of the probability that the base gives to the interval, in the batch's shape.
    pub fn log_mass(&self) -> Result<ArrayD<T>> {
        Call::new(self.0.axes(), &self.0.slots, Effort::of(1), &|tile| {
            Ok(tile.slots[tile.slots.len() - 1].get(LOG_MASS))
        })
        .array()
    }
}

struct Conditioned<T>(Bounded<T>);

impl<T: Float> Conditioned<T> {
    /// The interval, as `from < X ≤ to`.
    fn ends<'t>(&self, slots: &[Column<'t>]) -> [Column<'t>; 2] {
        let [low, high] = self.0.split(slots).1;
        [self.0.kind.below(low), high]
    }

    fn derive_window<'t>(&self, slots: &[Column<'t>]) -> Result<Window<'t>> {
        self.0.base.window(&slots[..self.0.count], self.ends(slots))
    }

    /// The base's slots, and the interval.
    fn window<'s, 't>(&self, slots: &'s [Column<'t>]) -> Result<(&'s [Column<'t>], Window<'t>)> {
        let (own, [from, to]) = (&slots[..self.0.count], self.ends(slots));
        let Some(table) = slots[self.0.count + 2].present_in_full() else {
            return Ok((own, self.derive_window(slots)?));
        };
        let cut = |at, first| Cut { at, lower: table.get(first), upper: table.get(first + 1) };
        Ok((own, Window { from: cut(from, 0), to: cut(to, 2), log_mass: table.get(LOG_MASS) }))
    }

    /// The log-density, and the interval.
    fn scaled<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<(Column<'t>, Window<'t>)> {
        let ((own, window), [low, high]) = (self.window(slots)?, self.0.split(slots).1);
        let logs = formula!(T: [log = self.0.base.log_prob(own, x)?, log_mass = window.log_mass; x, low, high] => {
            select((x < low) | (x > high), R::of(f64::NEG_INFINITY), log - log_mass)
        });
        Ok((logs, window))
    }
}

/// The logarithms of the shares of the interval that lie below each draw, and above it.
fn shares<T: Float>(noise: Noise<'_>) -> [Column<'_>; 2] {
    let variate = noise.stream(0).variates::<SignedTail, T>(1, &[]);
    [
        formula!(T: [; variate] => SignedTail::level(variate).log_cdf()),
        formula!(T: [; variate] => SignedTail::level(variate).log_sf()),
    ]
}

impl<T: Float> Law<T> for Conditioned<T> {
    fn traits(&self) -> Traits {
        Traits { is_tabular: self.0.base.traits().is_tabular, ..Traits::on_interval(NAME, self.0.kind) }
    }

    fn outline(&self) -> String {
        format!("{NAME}({})", self.0.base.outline())
    }

    fn effort(&self, work: Work) -> Effort {
        match work {
            Work::Statistic(statistic) => statistic.numerical_effort(self.effort(Work::Quantile)),
            Work::Density => self.0.base.effort(work).and(Effort::of(1)),
            Work::Tail => self.0.base.effort(work).and(Effort::of(20)),
            Work::Draw | Work::Quantile => self.0.base.effort(Work::Quantile).and(Effort::of(20)),
        }
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        let ((logs, Window { from, to, log_mass }), tape) = (self.scaled(slots, x)?, x.tape());
        if !(T::SINGLE && tape.rounds_to_single() && logs.is_tracked()) {
            return Ok(logs);
        }
        // In a narrow interval the slopes of the density and of the mass nearly cancel, which `f32` has too few digits for.
        let is_narrow = formula!(T: [; log_mass, beyond = from.upper, up_to = to.lower] => indicator(log_mass - min(beyond, up_to) < -3.0));
        logs.redone_where(is_narrow, &[slots, &[x]], |own| {
            let slots =
                tape.arena.list(slots.len(), |i| if own[0][i].rows() == 0 { own[0][i] } else { own[0][i].widened() });
            tape.precisely(|| Ok(self.scaled(slots, own[1][0])?.0))
        })
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        let ((own, window), logs) = (self.window(slots)?, shares::<T>(noise));
        let x = self.0.base.invert(own, window, Goal { logs, given: None })?;
        Ok(if self.0.kind == Kind::Continuous {
            keep_between::<T>(x, self.0.ends(x.tape().detached(slots))?)
        } else {
            x
        })
    }

    fn draw_with_log_prob<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<[Column<'t>; 2]> {
        let x = self.draw(slots, noise)?;
        Ok([x, <dyn Law<T>>::score(self, slots, x, shares::<T>(noise))?])
    }

    fn log_prob_at_tails<'t>(&self, slots: &[Column<'t>], logs: [Column<'t>; 2]) -> Result<Option<Column<'t>>> {
        let (own, window) = self.window(slots)?;
        Ok(self.0.base.log_prob_at_tails(own, window.levels::<T>(logs))?.map(|log| log - window.log_mass))
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        self.0.ends(slots)
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        <dyn Law<T>>::without_formula(self, slots, statistic)
    }

    fn tail<'t>(&self, slots: &[Column<'t>], side: Side, x: Column<'t>) -> Result<Column<'t>> {
        let (own, window) = self.window(slots)?;
        Ok(from_smaller::<T>(side, self.0.base.shares(own, window, x)?))
    }

    fn log_tails<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<[Column<'t>; 2]> {
        let (own, window) = self.window(slots)?;
        self.0
            .base
            .shares(own, window, x)
            .map(|shares| [Side::LOG_CDF, Side::LOG_SF].map(|side| from_smaller::<T>(side, shares)))
    }

    fn quantile<'t>(&self, slots: &[Column<'t>], side: Side, level: Column<'t>) -> Result<Column<'t>> {
        let ((own, window), goal, [low, high]) = (self.window(slots)?, Goal::new(side, level), self.0.ends(slots)?);
        Ok(
            formula!([x = self.0.base.invert(own, window, goal)?, low, high; below = goal.logs[0], above = goal.logs[1]] => {
                select(below == f64::NEG_INFINITY, low, select(above == f64::NEG_INFINITY, high, x))
            }),
        )
    }

    fn atoms<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        self.0.base.atoms(&slots[..self.0.count], x)
    }

    fn nearest_atom<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        self.0.base.nearest_atom(&slots[..self.0.count], x)
    }

    fn peaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        let [low, high] = self.0.ends(slots)?;
        Ok(Column::concatenate(&[clamp(self.0.base.peaks(&slots[..self.0.count])?, [low, high]), low, high]))
    }

    fn breaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        Ok(clamp(self.0.base.breaks(&slots[..self.0.count])?, self.0.split(slots).1))
    }

    fn log_mass_of_parts<'t>(&self, slots: &[Column<'t>], ends: [Column<'t>; 2]) -> Result<Option<Column<'t>>> {
        let (own, window) = self.window(slots)?;
        Ok(Some(self.0.base.window(own, ends.map(|end| clamp(end, self.ends(slots))))?.log_mass - window.log_mass))
    }

    fn cover_parts<'t>(&self, slots: &[Column<'t>], part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<bool> {
        let (own, Window { log_mass, .. }) = self.window(slots)?;
        let lift = &|points: Points<'t>| (part.lift)(Points { log_prob: points.log_prob - log_mass, ..points });
        let (ends, log_scale) = (part.ends.map(|end| clamp(end, self.ends(slots))), part.log_scale - log_mass);
        self.0.base.cover(own, Part { ends, log_scale, lift, ..part }, rule).map(|()| true)
    }

    fn sampler(&self, slots: &[Column<'_>]) -> Result<Option<Sampler>> {
        let (own, Window { log_mass, .. }) = self.window(slots)?;
        // Drawing again is quicker than inverting the tails, unless the interval is unlikely or the base's draws are slow too.
        let Some(base) = self.0.base.sampler(own)?.filter(|_| log_mass.at(0) > -3.0) else { return Ok(None) };
        let ([low, high], keep) = (self.0.split(slots).1.map(|end| end.at(0)), keeper::<T>(self.0.ends(slots)?));
        let is_continuous = self.0.kind == Kind::Continuous;
        Ok(Some(Arc::new(move |rng| {
            // Only a family whose draws contradict its tails could miss this often.
            let x = (0..4096).map(|_| base(rng)).find(|x| (low..=high).contains(x)).unwrap_or(f64::NAN);
            if is_continuous { keep(x) } else { x }
        })))
    }
}
