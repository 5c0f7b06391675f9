//! The size of a draw, without its sign.

use super::bounded::univariate_batch;
use crate::column::Column;
use crate::distribution::{Batch, sampler};
use crate::law::{Goal, Kind, Law, Noise, Part, Points, Rule, Sampler, SharedLaw, Statistic, Traits, Work};
use crate::law::{from_smaller, keep_between, nearest_of};
use crate::math::{Side, abs, is_nan, ln_add_exp, max, select};
use crate::plan::Effort;
use crate::shape::Shape;
use crate::{Distribution, Float, Result, formula};
use std::f64::consts::LN_2;
use std::sync::Arc;

const NAME: &str = "Folded";

/// The distribution of |X|, for a univariate X. Its parameters are the base's under `base`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let miss = Folded::new(Uniform::new(-1.0, 3.0)?)?;
/// assert!((miss.cdf(1.0)?.item()? - 0.5f64).abs() < 1e-15);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct Folded<'a, T: Float = f64>(Batch<'a, T>);

crate::__distribution!(Folded);

impl<'a, T: Float> Folded<'a, T> {
    /// From any univariate base.
    pub fn new(base: impl Distribution<T> + 'a) -> Result<Self> {
        let base = base.into_raw();
        let (shape, slots) = (univariate_batch(NAME, &base, [&[]; 2])?, Batch::slots_under(base.slots, "base"));
        Ok(Self(
            Batch::of(shape, Shape::default(), slots, Size(base.law))
                .made_of(crate::description::Part::base(base.recipe)),
        ))
    }
}

struct Size<T>(SharedLaw<T>);

#[inline]
fn size(x: Column<'_>) -> Column<'_> {
    formula!([x] => select(x < 0.0, -x, x + 0.0))
}

impl<T: Float> Size<T> {
    fn kind(&self) -> Kind {
        self.0.traits().kind
    }

    /// The base's log-density at a point, and how many atoms it has there: NaN if it cannot give the point.
    fn with_atoms<'t>(&self, slots: &[Column<'t>], Points { x, log_prob }: Points<'t>) -> Result<[Column<'t>; 2]> {
        let atoms = formula!([atoms = self.0.atoms(slots, x)?; log_prob] => select(log_prob == f64::NEG_INFINITY, R::of(f64::NAN), atoms));
        Ok([log_prob, atoms])
    }

    fn scored<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Points<'t>> {
        Ok(Points { x, log_prob: self.0.log_prob(slots, x)? })
    }

    /// Adds the opposite point to one of the base. A mass outweighs any density, and one at 0 counts once.
    fn lifted<'t>(&self, slots: &[Column<'t>], points: Points<'t>) -> Result<Points<'t>> {
        let ([own, atoms], x) = (self.with_atoms(slots, points)?, points.x);
        let [other, other_atoms] = self.with_atoms(slots, self.scored(slots, -x)?)?;
        let log_prob = formula!([own, other; atoms, other_atoms, x] => {
            let is_alone = (other_atoms < atoms) | is_nan(other_atoms) | ((x == 0.0) & (atoms > 0.0));
            select(is_alone, own, select(atoms < other_atoms, other, ln_add_exp(own, other)))
        });
        Ok(Points { x: size(x), log_prob })
    }

    /// The base's two windows, above 0 and below it, whose sizes lie in this one.
    fn halves<'t>(&self, [from, to]: [Column<'t>; 2]) -> [[Column<'t>; 2]; 2] {
        let from_or = |least| formula!([from, least] => max(from, least));
        let (below, zero) = (|x| self.kind().below(x), to.constant(0.0));
        [[from_or(below(zero)), to], [below(-to), below(-from_or(zero))]]
    }

    fn kept_inside<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        Ok(if self.kind() == Kind::Continuous {
            keep_between::<T>(x, self.bounds(x.tape().detached(slots))?)
        } else {
            x
        })
    }
}

impl<T: Float> Law<T> for Size<T> {
    fn traits(&self) -> Traits {
        let Traits { has_draw_slopes, is_tabular, kind, .. } = self.0.traits();
        Traits { has_draw_slopes, is_tabular, ..Traits::on_interval(NAME, kind) }
    }

    fn outline(&self) -> String {
        format!("{NAME}({})", self.0.outline())
    }

    fn effort(&self, work: Work) -> Effort {
        match work {
            Work::Statistic(statistic) => statistic.numerical_effort(self.effort(Work::Quantile)),
            Work::Quantile => self.0.effort(work).and(Effort { breadth: 1, ..self.0.effort(Work::Tail).times(32) }),
            _ => self.0.effort(work).and(self.0.effort(work)),
        }
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        let logs = self.lifted(slots, self.scored(slots, x)?)?.log_prob;
        Ok(formula!([logs; x] => select(x < 0.0, R::of(f64::NEG_INFINITY), logs)))
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        self.kept_inside(slots, size(self.0.draw(slots, noise)?))
    }

    fn draw_with_log_prob<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<[Column<'t>; 2]> {
        let [x, log_prob] = self.0.draw_with_log_prob(slots, noise)?;
        let Points { x, log_prob } = self.lifted(slots, Points { x, log_prob })?;
        Ok([self.kept_inside(slots, x)?, log_prob])
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        let [low, high] = self.0.bounds(slots)?;
        Ok([
            formula!(scalar [low, high] => max(R::of(0.0), max(low, -high))),
            formula!(scalar [low, high] => max(abs(low), abs(high))),
        ])
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        <dyn Law<T>>::without_formula(self, slots, statistic)
    }

    fn tail<'t>(&self, slots: &[Column<'t>], side: Side, x: Column<'t>) -> Result<Column<'t>> {
        Ok(from_smaller::<T>(side, self.log_tails(slots, x)?))
    }

    fn log_tails<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<[Column<'t>; 2]> {
        let to = formula!([x] => max(x, R::of(0.0)));
        let window = self.0.window(slots, [self.kind().below(-to), to])?;
        let lower = formula!([log = window.log_mass; x] => select(x < 0.0, R::of(f64::NEG_INFINITY), log));
        let upper = formula!([beyond = Column::log_total(&[window.from.lower, window.to.upper]); x] => select(x < 0.0, R::of(0.0), beyond));
        Ok([Side::LOG_CDF, Side::LOG_SF].map(|side| from_smaller::<T>(side, [lower, upper])))
    }

    fn quantile<'t>(&self, slots: &[Column<'t>], side: Side, level: Column<'t>) -> Result<Column<'t>> {
        // Neither of the base's tails beyond this guess holds more than half of what is left.
        let (goal, fixed) = (Goal::new(side, level), level.tape().detached(slots));
        let end = |side| self.0.quantile(fixed, side, goal.logs[1].detached() - LN_2);
        let guess = formula!([; low = end(Side::LOG_CDF)?, high = end(Side::LOG_SF)?] => max(abs(low), abs(high)));
        <dyn Law<T>>::searched(self, slots, goal, guess)
    }

    fn atoms<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        if self.kind() != Kind::Mixed {
            return self.0.atoms(slots, x);
        }
        let at = |x| Ok::<_, crate::Error>(self.with_atoms(slots, self.scored(slots, x)?)?[1]);
        Ok(formula!(scalar [own = at(x)?, other = at(-x)?] => {
            if own > 0.0 { own } else if other > 0.0 { R::of(2.0) - other } else { R::of(0.0) }
        }))
    }

    fn nearest_atom<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        Ok(nearest_of(size(Column::concatenate(&[self.0.nearest_atom(slots, x)?, self.0.nearest_atom(slots, -x)?])), x))
    }

    fn peaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        let seeds = size(Column::concatenate(&[self.0.peaks(slots)?, self.0.breaks(slots)?]));
        if self.kind() == Kind::Mixed { Ok(seeds) } else { <dyn Law<T>>::summits(self, slots, seeds) }
    }

    fn breaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        Ok(Column::concatenate(&[size(self.0.breaks(slots)?), slots[0].constant(0.0)]))
    }

    fn log_mass_of_parts<'t>(&self, slots: &[Column<'t>], ends: [Column<'t>; 2]) -> Result<Option<Column<'t>>> {
        let [above, below] = self.halves(ends).map(|ends| self.0.window(slots, ends));
        Ok(Some(Column::log_total(&[above?.log_mass, below?.log_mass])))
    }

    fn cover_parts<'t>(&self, slots: &[Column<'t>], part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<bool> {
        let (lift, jumps) = (&|points| (part.lift)(self.lifted(slots, points)?), self.0.breaks(slots)?);
        let bounds = self.0.bounds(slots)?.map(|end| end.at(0));
        for ends in self.halves(part.ends).into_iter().filter(|[from, to]| from.at(0) < to.at(0)) {
            let breaks = if self.kind() == Kind::Continuous { -jumps } else { ends[0] };
            for piece in rule.pieces(Part { ends, lift, ..part }, breaks, bounds) {
                self.0.cover(slots, piece, rule)?;
            }
        }
        Ok(true)
    }

    fn sampler(&self, slots: &[Column<'_>]) -> Result<Option<Sampler>> {
        let base = sampler(&self.0, slots)?;
        Ok(Some(Arc::new(move |rng| base(rng).abs())))
    }
}
