//! Distributions with a mass of their own at zero.

use super::blend::{Blend, Weighing};
use super::bounded::univariate_batch;
use super::components::Components;
use super::truncated::Truncated;
use crate::column::Column;
use crate::constraint::Domain;
use crate::distribution::Batch;
use crate::engine::{IntoOperand, Operand};
use crate::family::Chance;
use crate::law::{Kind, Law, Noise, Part, Parts, Points, Rule, Sampler, SharedLaw, Statistic, Traits, Work};
use crate::math::{Real, Side, Tails, indicator, is_nan, ln_add_exp, select};
use crate::plan::{Effort, Slot};
use crate::random::variates::{ARGUMENTS, SignedTail, Variate};
use crate::shape::Shape;
use crate::{Distribution, Float, Result, formula};
use std::sync::Arc;

/// A univariate distribution that gives 0 with probability `probs`, and a draw from its base otherwise.
///
/// `log_prob(0)` is a probability, to which a continuous base adds nothing. Its parameters are the base's under `base`,
/// then `probs` or `logits`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let claims = ZeroInflated::new(Poisson::new(4.0)?, 0.25)?;
/// assert_eq!(claims.mean()?.item()?, 3.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct ZeroInflated<'a, T: Float = f64>(Batch<'a, T>);

crate::__distribution!(ZeroInflated);

impl<'a, T: Float> ZeroInflated<'a, T> {
    /// From the probability of an extra zero.
    pub fn new(base: impl Distribution<T> + 'a, probs: impl IntoOperand<'a, T>) -> Result<Self> {
        gated("ZeroInflated", base.into_raw(), probs.into_operand()?, false).map(Self)
    }

    /// From the log-odds of an extra zero.
    pub fn from_logits(base: impl Distribution<T> + 'a, logits: impl IntoOperand<'a, T>) -> Result<Self> {
        gated("ZeroInflated", base.into_raw(), logits.into_operand()?, true).map(Self)
    }
}

/// A univariate distribution that gives 0 with probability `probs`, and otherwise a draw from its base that is above 0.
///
/// Unlike that of [`ZeroInflated`], its base gives no zeros. Its parameters are the base's under `base`, then `probs` or
/// `logits`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let visits = Hurdle::new(Poisson::new(4.0)?, 0.25)?;
/// assert!((visits.prob(0)?.item()? - 0.25f64).abs() < 1e-15);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct Hurdle<'a, T: Float = f64>(Batch<'a, T>);

crate::__distribution!(Hurdle);

impl<'a, T: Float> Hurdle<'a, T> {
    /// From the probability of 0. The base must have some mass above 0.
    pub fn new(base: impl Distribution<T> + 'a, probs: impl IntoOperand<'a, T>) -> Result<Self> {
        gated("Hurdle", Truncated::above_zero("Hurdle", base.into_raw())?, probs.into_operand()?, false).map(Self)
    }

    /// From the log-odds of 0.
    pub fn from_logits(base: impl Distribution<T> + 'a, logits: impl IntoOperand<'a, T>) -> Result<Self> {
        gated("Hurdle", Truncated::above_zero("Hurdle", base.into_raw())?, logits.into_operand()?, true).map(Self)
    }
}

fn gated<'a, T: Float>(
    wrapper: &'static str,
    base: Batch<'a, T>,
    gate: Operand<'a, T>,
    is_logit: bool,
) -> Result<Batch<'a, T>> {
    let (name, domain) = if is_logit { ("logits", Domain::Extended) } else { ("probs", Domain::Probability) };
    domain.check((wrapper, name), &gate)?;
    let (shape, count) = (univariate_batch(wrapper, &base, [gate.shape(), &[]])?, base.slots.len());
    let mut slots = Batch::slots_under(base.slots, "base");
    slots.push(Slot::parameter(name, gate, 0, true));
    let parts = Parts(vec![(SharedLaw::new(Zero), count..count + 1), (base.law, 0..count)]);
    let law = Blend::new(wrapper, Gate { is_logit }, Components::Listed(parts), &[]);
    Ok(Batch::of(shape, Shape::default(), slots, law).made_of(crate::description::Part::base(base.recipe)))
}

/// The choice between the extra zero and the base, by the last slot.
struct Gate {
    is_logit: bool,
}

/// One field of the gate's [`Chance`].
macro_rules! chance {
    ($gate:expr, $slots:expr, $field:ident) => {
        match ($gate.is_logit, $slots[$slots.len() - 1]) {
            (true, gate) => formula!([gate] => Chance::from_logits(gate).$field),
            (false, gate) => formula!([gate] => Chance::from_probs(gate).$field),
        }
    };
}

/// Whether a signed tail picks the base. Either probability may be tiny.
#[inline(always)]
fn picks_base<R: Real>(level: R, [p, q]: [R; 2]) -> bool {
    if level < 0.0 { -level >= p } else { level <= q }
}

impl<T: Float> Weighing<T> for Gate {
    fn keeps_empty_components(&self) -> bool {
        true
    }

    fn shares<'t>(&self, slots: &[Column<'t>]) -> Column<'t> {
        Column::concatenate(&[chance!(self, slots, p), chance!(self, slots, q)])
    }

    fn log_shares<'t>(&self, slots: &[Column<'t>]) -> Column<'t> {
        Column::concatenate(&[chance!(self, slots, ln_p), chance!(self, slots, ln_q)])
    }

    /// With two terms, a sum that is nearly 1 can keep the digits of its logarithm.
    fn log_sum<'t>(&self, logs: Column<'t>, terms: &[Column<'t>]) -> Column<'t> {
        let [zero, base] = if let [both] = terms { [both.get(0), both.get(1)] } else { [terms[0], terms[1]] };
        formula!(T: [zero, base, ln_p = logs.get(0), ln_q = logs.get(1)] => {
            let (extra, own) = (ln_p + zero, select((ln_q == f64::NEG_INFINITY) & (base == f64::INFINITY), ln_q, ln_q + base));
            select(extra == f64::NEG_INFINITY, own, select(own == f64::NEG_INFINITY, extra, ln_add_exp(extra, own)))
        })
    }

    fn choose<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        let level = noise.variates::<SignedTail, T>(1, &[]);
        Ok(
            formula!(T: [; level, p = chance!(self, slots, p), q = chance!(self, slots, q)] => indicator(picks_base(level, [p, q]))),
        )
    }

    fn chooser(&self, slots: &[Column<'_>]) -> Result<Sampler> {
        let shares = [chance!(self, slots, p).at(0), chance!(self, slots, q).at(0)];
        Ok(Arc::new(move |rng| f64::from(picks_base(SignedTail::one([0.0; ARGUMENTS], 0.0, rng), shares))))
    }
}

/// The law that always gives 0.
struct Zero;

impl<T: Float> Law<T> for Zero {
    fn traits(&self) -> Traits {
        Traits::on_interval("0", Kind::Discrete)
    }

    fn effort(&self, _: Work) -> Effort {
        Effort::of(1)
    }

    fn log_prob<'t>(&self, _: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        Ok(formula!(T: [; x] => R::of(if x == 0.0 { 0.0 } else { f64::NEG_INFINITY })))
    }

    fn draw<'t>(&self, slots: &[Column<'t>], _: Noise<'t>) -> Result<Column<'t>> {
        Ok(slots[0].constant(0.0))
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        Ok([slots[0].constant(0.0); 2])
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], _: Statistic) -> Result<Column<'t>> {
        Ok(slots[0].constant(0.0))
    }

    fn tail<'t>(&self, _: &[Column<'t>], side: Side, x: Column<'t>) -> Result<Column<'t>> {
        let [below, above] = [false, true].map(|is_above| x.constant(Tails::<f64>::certain(is_above).pick(side)));
        Ok(formula!([; x, below, above] => select(x < 0.0, below, above)))
    }

    fn quantile<'t>(&self, _: &[Column<'t>], _: Side, level: Column<'t>) -> Result<Column<'t>> {
        Ok(formula!([; level] => select(is_nan(level), level, R::of(0.0))))
    }

    fn nearest_atom<'t>(&self, _: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        Ok(x.constant(0.0))
    }

    fn cover_parts<'t>(&self, slots: &[Column<'t>], part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<bool> {
        let zero = slots[0].constant(0.0);
        rule.add_atoms(part, zero.constant(1.0), Points { x: zero, log_prob: zero }).map(|()| true)
    }

    fn sampler(&self, _: &[Column<'_>]) -> Result<Option<Sampler>> {
        Ok(Some(Arc::new(|_| 0.0)))
    }
}
