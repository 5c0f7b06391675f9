//! The k-th least of n independent draws.
//!
//! The base's `cdf` at that draw is Beta(k, n − k + 1), which gives every formula here.

use super::bounded::univariate_batch;
use crate::column::Column;
use crate::constraint::Domain;
use crate::distribution::Batch;
use crate::engine::{IntoOperand, Operand, Vigil};
use crate::error::error;
use crate::law::{Cut, Goal, Kind, Law, Noise, Part, Points, Rule, SharedLaw, Statistic, Traits, Work, keep_between};
use crate::math::special::{beta_log_density, beta_quantile, beta_tails, short_mean};
use crate::math::{
    Level, Real, Side, Tails, exp, indicator, is_finite, is_nan, ln, ln_1m_exp, ln_add_exp, ln_beta, min, nan_unless,
    softplus, weighted,
};
use crate::plan::{Effort, Slot, check_slots, first_marked};
use crate::shape::Shape;
use crate::{Distribution, Float, Result, formula};

const NAME: &str = "OrderStatistic";

/// The distribution of the `rank`-th least of `count` independent draws from a univariate base.
///
/// No call costs more as `count` grows. Its parameters are the base's under `base`, then `rank` and `count`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let highest = OrderStatistic::maximum(Uniform::new(0.0, 1.0)?, 3)?;
/// assert!((highest.cdf(0.5)?.item()? - 0.125f64).abs() < 1e-15);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct OrderStatistic<'a, T: Float = f64>(Batch<'a, T>);

crate::__distribution!(OrderStatistic);

impl<'a, T: Float> OrderStatistic<'a, T> {
    /// The rank runs from 1, for the least, to `count`.
    pub fn new(
        base: impl Distribution<T> + 'a,
        rank: impl IntoOperand<'a, T>,
        count: impl IntoOperand<'a, T>,
    ) -> Result<Self> {
        Self::build(base.into_raw(), rank.into_operand()?, count.into_operand()?)
    }

    /// The least of `count` draws.
    pub fn minimum(base: impl Distribution<T> + 'a, count: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::new(base, T::one(), count)
    }

    /// The greatest of `count` draws.
    pub fn maximum(base: impl Distribution<T> + 'a, count: impl IntoOperand<'a, T>) -> Result<Self> {
        let count = count.into_operand()?;
        Self::build(base.into_raw(), count.clone(), count)
    }

    fn build(base: Batch<'a, T>, rank: Operand<'a, T>, count: Operand<'a, T>) -> Result<Self> {
        Domain::Count.check((NAME, "count"), &count)?;
        Domain::Moderate.check((NAME, "count"), &count)?;
        Domain::Count.check((NAME, "rank"), &rank)?;
        let shape = univariate_batch(NAME, &base, [rank.shape(), count.shape()])?;
        let own = [Slot::parameter("rank", rank, 0, false), Slot::parameter("count", count, 0, false)];
        check_slots(&own, Vigil::Always, |own| {
            let found = first_marked(own, Effort::of(1), &|tile| {
                Ok(
                    formula!(scalar [; rank = tile.slots[0], count = tile.slots[1]] => indicator((rank < 1.0) | (rank > count))),
                )
            })?;
            found.map_or(Ok(()), |index| {
                Err(error!(InvalidParameter, "{NAME}: rank at batch index {index:?} is not from 1 to count"))
            })
        })?;
        let law = Ranked { count: base.slots.len(), base: base.law };
        let mut slots = Batch::slots_under(base.slots, "base");
        slots.extend(own);
        Ok(Self(Batch::of(shape, Shape::default(), slots, law).made_of(crate::description::Part::base(base.recipe))))
    }
}

/// The base's tails, from their logarithms.
fn levels<R: Real>([log_cdf, log_sf]: [R; 2]) -> Tails<R> {
    Tails { cdf: exp(log_cdf), sf: exp(log_sf), log_cdf, log_sf }
}

/// The tails of the beta variable, where the base has these `logs`.
fn tails<R: Real>([a, b]: [R; 2], logs @ [lower, upper]: [R; 2]) -> Tails<R> {
    match (lower.get(), upper.get()) {
        _ if is_nan(lower) => levels(logs),
        (f64::NEG_INFINITY, _) | (_, f64::NEG_INFINITY) => Tails::certain(upper < lower),
        _ => beta_tails(a, b, levels(logs)),
    }
}

/// The beta variable's log-density.
fn log_density<R: Real>([a, b]: [R; 2], logs @ [lower, upper]: [R; 2]) -> R {
    if a > 1.0 && b > 1.0 && lower + upper > -700.0 {
        beta_log_density(a, b, levels(logs)) - lower - upper
    } else {
        weighted(a - 1.0, lower) + weighted(b - 1.0, upper) - ln_beta(a, b)
    }
}

/// The beta variable's log-mass between two points of the base, which has the log-mass `between` them.
fn log_mass<R: Real>(shapes: [R; 2], from: [R; 2], to: [R; 2], between: R) -> R {
    let (first, last) = (tails(shapes, from), tails(shapes, to));
    let (outer, inner) =
        if last.log_cdf < first.log_sf { (last.log_cdf, first.log_cdf) } else { (first.log_sf, last.log_sf) };
    if between == f64::NEG_INFINITY || is_nan(between) {
        between
    } else if inner - outer < -0.05 {
        outer + if inner == f64::NEG_INFINITY { R::of(0.0) } else { ln_1m_exp(inner - outer) }
    } else {
        // The tails would cancel, and the density hardly changes.
        let at = |share: f64| {
            log_density(
                shapes,
                [ln_add_exp(from[0], between + ln(share)), ln_add_exp(to[1], between + ln(1.0 - share))],
            )
        };
        let middle = at(0.5);
        between + middle + ln(short_mean(|share| exp(at(share) - middle)))
    }
}

struct Ranked<T> {
    base: SharedLaw<T>,
    /// How many slots the base has.
    count: usize,
}

impl<T: Float> Ranked<T> {
    /// The base's slots, and the beta variable's shapes.
    fn split<'s, 't>(&self, slots: &'s [Column<'t>]) -> (&'s [Column<'t>], [Column<'t>; 2]) {
        let [rank, count] = [slots[self.count], slots[self.count + 1]];
        (&slots[..self.count], [rank, count - rank + 1.0])
    }

    /// The log-density, from the base's and from its log-tails.
    fn density<'t>(&self, slots: &[Column<'t>], log: Column<'t>, [lower, upper]: [Column<'t>; 2]) -> Column<'t> {
        let [a, b] = self.split(slots).1;
        formula!([log, lower, upper; a, b, front = formula!(scalar [; a, b] => -ln_beta(a, b))] => {
            if const { R::LANE } {
                // Two large shapes have terms that cancel.
                let quick = log + weighted(a - 1.0, lower) + weighted(b - 1.0, upper) + front;
                return nan_unless(((min(a, b) == 1.0) | (a + b < 24.0)) & is_finite(quick), quick);
            }
            let factor = if log == f64::NEG_INFINITY { log } else { log_density([a, b], [lower, upper]) };
            if factor == f64::NEG_INFINITY { factor } else { log + factor }
        })
    }

    /// The base's log-tails at each draw.
    fn drawn_tails<'t>(&self, slots: &[Column<'t>], mut noise: Noise<'t>) -> [Column<'t>; 2] {
        let [a, b] = self.split(slots).1;
        let logit = noise.log_gamma(a) - noise.log_gamma(b);
        [-logit, logit].map(|own| formula!([; own] => -softplus(own)))
    }

    /// The base's log-tails where this has the `logs`, with no gradient.
    fn base_tails<'t>(&self, slots: &[Column<'t>], [lower, upper]: [Column<'t>; 2]) -> [Column<'t>; 2] {
        let [a, b] = self.split(slots).1;
        let logs = Column::from_events([a, b, lower, upper], 2, |[a, b, lower, upper], out| {
            let level = if upper[0] < lower[0] {
                Level::new(upper[0], Side::LOG_SF)
            } else {
                Level::new(lower[0], Side::LOG_CDF)
            };
            let at =
                if level.given.is_finite() { beta_quantile(a[0], b[0], level) } else { levels([lower[0], upper[0]]) };
            out.copy_from_slice(&[at.log_cdf, at.log_sf]);
        });
        [logs.get(0), logs.get(1)]
    }

    fn log_mass<'t>(&self, slots: &[Column<'t>], [from, to]: [Cut<'t>; 2], between: Column<'t>) -> Column<'t> {
        let [a, b] = self.split(slots).1;
        formula!(scalar [below = from.lower, beyond = from.upper, up_to = to.lower, above = to.upper, between; a, b] => {
            log_mass([a, b], [below, beyond], [up_to, above], between)
        })
    }
}

impl<T: Float> Law<T> for Ranked<T> {
    fn traits(&self) -> Traits {
        let Traits { is_tabular, kind, .. } = self.base.traits();
        Traits { is_tabular, ..Traits::on_interval(NAME, kind) }
    }

    fn outline(&self) -> String {
        format!("{NAME}({})", self.base.outline())
    }

    fn effort(&self, work: Work) -> Effort {
        match work {
            Work::Statistic(statistic) => statistic.numerical_effort(self.effort(Work::Quantile)),
            Work::Draw | Work::Quantile => self.base.effort(Work::Quantile).and(Effort::of(100)),
            _ => self.base.effort(work).and(self.base.effort(Work::Tail)).and(Effort::of(100)),
        }
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        let (own, kind) = (self.split(slots).0, self.base.traits().kind);
        // The count multiplies any error in the base's tails, so they are found in `f64`.
        let (logs, at) = (self.base.log_prob(own, x)?, x.tape().precisely(|| self.base.cut(own, x))?);
        let densities = self.density(slots, logs, [at.lower, at.upper]);
        let is_atom = formula!([; atoms = self.base.atoms(own, x)?] => indicator(atoms > 0.0));
        densities.redone_where(is_atom, &[slots, &[kind.below(x), x, at.lower, at.upper, logs]], |picked| {
            let &[slots, &[before, at, lower, upper, logs]] = picked else { unreachable!("these were picked") };
            let before = x.tape().precisely(|| self.base.cut(self.split(slots).0, before))?;
            Ok(self.log_mass(slots, [before, Cut { at, lower, upper }], logs))
        })
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        let x = self.base.at_tails(self.split(slots).0, self.drawn_tails(slots, noise))?;
        Ok(if self.traits().kind == Kind::Continuous {
            keep_between::<T>(x, self.bounds(x.tape().detached(slots))?)
        } else {
            x
        })
    }

    fn draw_with_log_prob<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<[Column<'t>; 2]> {
        let (x, logs) = (self.draw(slots, noise)?, self.drawn_tails(slots, noise));
        if self.traits().kind != Kind::Continuous {
            return Ok([x, self.log_prob(slots, x)?]);
        }
        Ok([x, self.density(slots, self.base.score(self.split(slots).0, x, logs)?, logs)])
    }

    fn log_prob_at_tails<'t>(&self, slots: &[Column<'t>], logs: [Column<'t>; 2]) -> Result<Option<Column<'t>>> {
        let logs = self.base_tails(slots, logs);
        Ok(self.base.log_prob_at_tails(self.split(slots).0, logs)?.map(|log| self.density(slots, log, logs)))
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        self.base.bounds(self.split(slots).0)
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        <dyn Law<T>>::without_formula(self, slots, statistic)
    }

    fn tail<'t>(&self, slots: &[Column<'t>], side: Side, x: Column<'t>) -> Result<Column<'t>> {
        let (own, [a, b]) = self.split(slots);
        let ([lower, upper], [is_upper, is_log]) =
            (self.base.log_tails(own, x)?, [side.upper, side.log].map(|flag| x.constant(flag.into())));
        Ok(formula!(scalar [lower, upper; a, b, is_upper, is_log] => {
            tails([a, b], [lower, upper]).pick(Side { upper: is_upper == 1.0, log: is_log == 1.0 })
        }))
    }

    fn quantile<'t>(&self, slots: &[Column<'t>], side: Side, level: Column<'t>) -> Result<Column<'t>> {
        let (goal, fixed) = (Goal::new(side, level), level.tape().detached(slots));
        let guess = self.base.at_tails(self.split(fixed).0, self.base_tails(fixed, goal.logs))?;
        <dyn Law<T>>::searched(self, slots, goal, guess)
    }

    fn atoms<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        self.base.atoms(self.split(slots).0, x)
    }

    fn nearest_atom<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        self.base.nearest_atom(self.split(slots).0, x)
    }

    fn peaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        let seeds = Column::concatenate(&[self.base.peaks(self.split(slots).0)?, self.breaks(slots)?]);
        match self.traits() {
            Traits { is_tabular: true, .. } => Ok(seeds),
            Traits { kind: Kind::Mixed, .. } => Err(self.traits().lacks_statistic(Statistic::Mode)),
            _ => <dyn Law<T>>::summits(self, slots, seeds),
        }
    }

    fn breaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        self.base.breaks(self.split(slots).0)
    }

    fn log_mass_of_parts<'t>(&self, slots: &[Column<'t>], ends: [Column<'t>; 2]) -> Result<Option<Column<'t>>> {
        let window = self.base.window(self.split(slots).0, ends)?;
        Ok(Some(self.log_mass(slots, [window.from, window.to], window.log_mass)))
    }

    /// Quantiles that jump from atom to atom cannot be integrated, so each of the base's atoms is weighed anew.
    fn cover_parts<'t>(&self, slots: &[Column<'t>], part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<bool> {
        match self.traits().kind {
            Kind::Discrete => return Ok(false),
            Kind::Continuous => {
                let pieces = rule.pieces(part, self.breaks(slots)?, self.bounds(slots)?.map(|end| end.at(0)));
                return pieces
                    .into_iter()
                    .try_for_each(|piece| <dyn Law<T>>::cover_whole(self, slots, piece, rule))
                    .map(|()| true);
            }
            Kind::Mixed => {}
        }
        let (own, mut inner, one) = (self.split(slots).0, rule.emptied(), slots[0].constant(1.0));
        self.base.cover(own, Part { share: one, log_scale: one.constant(0.0), lift: &Ok, ..part }, &mut inner)?;
        for (_, points) in &inner.nodes {
            if self.base.atoms(own, points.x)?.any(|atoms| atoms == 0.0) {
                return Ok(false);
            }
        }
        for &(weights, Points { x, .. }) in &inner.nodes {
            let log_prob = self.log_prob(slots, x)?;
            let mass = formula!(scalar [weights, log_prob, log = self.base.log_prob(own, x)?] => weighted(weights, exp(log_prob - log)));
            rule.add_atoms(part, mass, Points { x, log_prob })?;
        }
        Ok(true)
    }
}
