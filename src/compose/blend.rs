//! The law of a weighted choice among components, which a mixture and a zero-inflated distribution both are.

use super::components::{Components, Method};
use crate::column::Column;
use crate::constraint::Region;
use crate::error::ensure;
use crate::law::{
    Approach, Goal, Kind, Law, Noise, Part, Points, Probe, Rule, Sampler, Search, Statistic, Traits, Work,
    from_smaller, implicit, nearest_of, search,
};
use crate::math::{Side, exp, indicator, select, sqrt, weighted};
use crate::plan::Effort;
use crate::{Float, Result, formula};
use std::sync::Arc;

/// The most components that get a quadrature each. Every node scores every component, so the work grows as the square.
const FEW: usize = 16;

/// How a component is chosen. Each method gets all the blend's slots.
pub(super) trait Weighing<T: Float>: Send + Sync {
    /// Whether a component whose weight is 0 still has its atoms and its ends, so that nothing jumps at that weight.
    fn keeps_empty_components(&self) -> bool;

    fn shares<'t>(&self, slots: &[Column<'t>]) -> Column<'t>;

    fn log_shares<'t>(&self, slots: &[Column<'t>]) -> Column<'t>;

    /// `ln Σ share · e^term`, given the logarithms of the shares.
    fn log_sum<'t>(&self, log_shares: Column<'t>, terms: &[Column<'t>]) -> Column<'t> {
        log_shares.log_sum::<T>(terms)
    }

    /// The number of a component for each row.
    fn choose<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>>;

    /// The same, one at a time.
    fn chooser(&self, slots: &[Column<'_>]) -> Result<Sampler>;
}

pub(super) struct Blend<T> {
    traits: Traits,
    weights: Box<dyn Weighing<T>>,
    components: Components<T>,
    /// The event shape's rank, and its size.
    rank: usize,
    width: usize,
}

impl<T: Float> Blend<T> {
    pub fn new(
        name: &'static str,
        weights: impl Weighing<T> + 'static,
        components: Components<T>,
        event: &[usize],
    ) -> Self {
        let union = |a: Traits, b: Traits| {
            let are_intervals = [a, b].iter().all(|own| own.region.is_some_and(|region| region.rank() == 0));
            let region = if a.region == b.region { a.region } else { are_intervals.then_some(Region::Interval) };
            Traits { kind: a.kind.with(b.kind), region, is_tabular: a.is_tabular || b.is_tabular, ..a }
        };
        let all = components.laws().iter().map(|law| law.traits()).reduce(union).expect("there is a component");
        let traits = Traits {
            name,
            has_draw_slopes: all.kind == Kind::Continuous && event.is_empty(),
            is_scalar_family: false,
            ..all
        };
        Self { traits, weights: Box::new(weights), components, rank: event.len(), width: event.iter().product() }
    }

    pub fn count(&self) -> usize {
        self.components.count()
    }

    /// `width` numbers from each component, as a row for each of those numbers with a place for each component.
    fn across<'t>(
        &self,
        slots: &[Column<'t>],
        arguments: &[Column<'t>],
        width: usize,
        method: &Method<'_, 't, T>,
    ) -> Result<Column<'t>> {
        let all = Column::concatenate(self.components.each(slots, arguments, width, method)?);
        let rows = Column::most_rows(slots.iter().chain(arguments));
        Ok(if width == 1 { all } else { all.transposed(width).ungrouped(rows, &[width], &[width]) })
    }

    /// `values`, with NaN for each component that does not count.
    fn among_present<'t>(&self, slots: &[Column<'t>], values: Column<'t>) -> Column<'t> {
        if self.weights.keeps_empty_components() {
            return values;
        }
        formula!([values; log = self.weights.log_shares(slots)] => select(log == f64::NEG_INFINITY, R::of(f64::NAN), values))
    }

    /// `ln Σ share · e^term`.
    fn total<'t>(&self, slots: &[Column<'t>], terms: &[Column<'t>]) -> Column<'t> {
        let logs = self.weights.log_shares(slots);
        let total = self.weights.log_sum(logs, terms);
        if !logs.is_tracked() || !logs.any(|log| log == f64::NEG_INFINITY) {
            return total;
        }
        // The logarithm of a share of 0 has no slope, yet the sum rises with that share.
        let slopes = formula!(scalar [; logs, term = Column::concatenate(terms), total] => {
            select((logs == f64::NEG_INFINITY) & (total > f64::NEG_INFINITY), exp(term - total), R::of(0.0))
        });
        total.with_slope(self.weights.shares(slots), slopes)
    }

    /// How many numbers of `x` lie on the atoms of each component, or NaN for one that cannot give `x`.
    fn atoms_of_each<'t>(&self, slots: &[Column<'t>], x: Column<'t>, logs: Column<'t>) -> Result<Column<'t>> {
        let atoms = self.across(slots, &[x], 1, &|law, slots, x| law.atoms(slots, x[0]))?;
        Ok(self
            .among_present(slots, formula!([atoms; logs] => select(logs == f64::NEG_INFINITY, R::of(f64::NAN), atoms))))
    }

    /// Each component's log-density. Where some have a mass at `x`, the densities of the others count for nothing.
    pub fn terms<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<&'t [Column<'t>]> {
        let terms = self.components.each(slots, &[x], 1, &|law, slots, x| law.log_prob(slots, x[0]))?;
        if self.traits.kind != Kind::Mixed {
            return Ok(terms);
        }
        let logs = Column::concatenate(terms);
        let atoms = self.atoms_of_each(slots, x, logs)?;
        let kept = formula!([logs; atoms, most = extreme(atoms, true)] => select(atoms < most, R::of(f64::NEG_INFINITY), logs));
        Ok(x.tape().joined(&[&[kept]]))
    }

    /// Each component's probability given `x`.
    pub fn responsibilities<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        let joint = formula!([; term = Column::concatenate(self.terms(slots, x)?), log = self.weights.log_shares(slots)] => {
            select((log == f64::NEG_INFINITY) & (term == f64::INFINITY), log, crate::math::min(term + log, R::of(f64::MAX)))
        });
        Ok(formula!([; joint, share = joint.softmax()] => select(joint == f64::NEG_INFINITY, R::of(0.0), share)))
    }

    /// The logarithms of both tails, of which only the smaller is sure to have its digits.
    fn raw_tails<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<[Column<'t>; 2]> {
        let tail = |side| {
            Ok::<_, crate::Error>(
                self.total(slots, self.components.each(slots, &[x], 1, &|law, slots, x| law.tail(slots, side, x[0]))?),
            )
        };
        Ok([tail(Side::LOG_CDF)?, tail(Side::LOG_SF)?])
    }

    fn probe<'t>(&self, slots: &[Column<'t>], x: Column<'t>, with_density: bool) -> Result<[Column<'t>; 3]> {
        let [lower, upper] = self.raw_tails(slots, x)?;
        Ok([lower, upper, if with_density { self.log_prob(slots, x)? } else { x }])
    }

    /// A mean, a central moment or the covariance, from those of the components.
    fn moment<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        let (rows, width) = (Column::most_rows(slots), self.width);
        let shares = |width: usize| self.weights.shares(slots).ungrouped(rows, &[1], &[width]);
        let average = |value, width| formula!([share = shares(width), value] => weighted(share, value)).sum();
        let of_each = |own: Statistic, width| self.across(slots, &[], width, &|law, slots, _| law.summary(slots, own));
        let means = of_each(Statistic::Mean, width)?;
        let mean = average(means, width);
        let result = match statistic {
            Statistic::Mean => mean,
            Statistic::Covariance => {
                let offsets =
                    formula!(scalar [; share = shares(width), offset = means - mean] => weighted(sqrt(share), offset));
                let within = average(of_each(statistic, width * width)?, width * width).grouped(rows, width * width);
                return Ok(within + offsets.grouped(rows, width).gram(width));
            }
            _ => {
                let needed = |own: Statistic| {
                    if own.order() <= statistic.order() { of_each(own, width) } else { Ok(mean.constant(0.0)) }
                };
                let spread = [needed(Statistic::Stddev)?, needed(Statistic::Skewness)?, needed(Statistic::Kurtosis)?];
                let central = |own: Statistic| average(own.shifted(means - mean, spread), width);
                statistic.standardized(central(Statistic::Variance), central(statistic))
            }
        };
        Ok(result.grouped(rows, width))
    }

    /// The blend's log-density at points of component `number`, whose own is right even where they have rounded onto an edge.
    fn lifted<'t>(
        &self,
        slots: &[Column<'t>],
        number: usize,
        Points { x, log_prob }: Points<'t>,
    ) -> Result<Points<'t>> {
        let (law, own) = self.components.one(slots, number);
        let mut terms = Column::concatenate(self.terms(slots, x)?);
        if self.traits.kind == Kind::Continuous {
            terms = Approach::new(x, law.bounds(own)?).extrapolate([log_prob, terms], slots, &|slots, x, _| {
                let all = Column::concatenate(self.terms(slots, x)?);
                Ok([all.get(number), all])
            })?;
        }
        let terms = x.vector(self.count(), |other| f64::from(other == number)).choose(log_prob, terms);
        Ok(Points { x, log_prob: self.total(slots, &[terms]) })
    }
}

/// The least or the greatest of each row's numbers that are not NaN, with its gradient.
#[inline]
fn extreme(values: Column<'_>, is_greatest: bool) -> Column<'_> {
    let (lines, sign) = (values.lines(), if is_greatest { 1.0 } else { -1.0 });
    values.windows([values.rows(), 1], |row| {
        let own = lines.row(row);
        (1..own.len()).fold(0, |best, i| if sign * own[i] > sign * own[best] || own[best].is_nan() { i } else { best })
    })
}

impl<T: Float> Law<T> for Blend<T> {
    fn traits(&self) -> Traits {
        self.traits
    }

    fn outline(&self) -> String {
        format!(
            "{}({})",
            self.traits.name,
            self.components.laws().iter().map(|law| law.outline()).collect::<Vec<_>>().join(", ")
        )
    }

    fn effort(&self, work: Work) -> Effort {
        let all = |work| self.components.effort(work).and(Effort::of(3).times(self.count()));
        match work {
            Work::Draw => self.components.laws().iter().fold(Effort::of(4), |most, law| Effort {
                cost: most.cost.max(law.effort(work).cost + 4),
                ..most.and(law.effort(work))
            }),
            // A search takes a dozen rounds or more, but each needs a long tile to repay its set-up.
            Work::Quantile => all(work).and(Effort { breadth: 1, ..all(Work::Tail).times(3) }),
            Work::Statistic(own @ (Statistic::Median | Statistic::Entropy | Statistic::Mode)) => {
                own.numerical_effort(self.effort(Work::Quantile))
            }
            _ => all(work),
        }
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        if self.count() <= FEW {
            return Ok(self.total(slots, self.terms(slots, x)?));
        }
        x.tape().briefly(x.tape().joined(&[slots, &[x]]), &|all| {
            Ok(self.total(&all[..slots.len()], self.terms(&all[..slots.len()], all[slots.len()])?))
        })
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        let fixed = noise.tape.detached(slots);
        let x =
            self.components.draw(fixed, self.weights.choose(fixed, noise.stream(0))?, self.width, noise.stream(1))?;
        let moves = self.traits.has_draw_slopes && slots.iter().any(|slot| slot.is_tracked());
        Ok(if moves { implicit(x, self.probe(slots, x, true)?, None) } else { x })
    }

    fn draw_with_log_prob<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<[Column<'t>; 2]> {
        let (x, fixed) = (self.draw(slots, noise)?, noise.tape.detached(slots));
        let rounded = self.log_prob(slots, x)?;
        if self.traits.kind != Kind::Continuous || self.rank > 0 {
            return Ok([x, rounded]);
        }
        // Near an edge of its own component, a draw has lost digits that only that component still knows.
        let (choice, mut scores) = (self.weights.choose(fixed, noise.stream(0))?, rounded.detached());
        for number in 0..self.count() {
            let (law, own) = self.components.one(fixed, number);
            let side = Approach::new(x.detached(), law.bounds(own)?).sides;
            let is_lost = formula!([; side, gap = choice - number as f64] => indicator((side != 0.0) & (gap == 0.0)));
            if is_lost.any(|flag| flag != 0.0) {
                scores =
                    scores.redone_where(is_lost, &[fixed, &law.draw_with_log_prob(own, noise.stream(1))?], |own| {
                        let points = Points { x: own[1][0], log_prob: own[1][1] };
                        Ok(noise.tape.precisely(|| self.lifted(own[0], number, points))?.log_prob)
                    })?;
            }
        }
        Ok([x, scores.with_slopes_of(rounded)])
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        let end = |end: usize| {
            let all = self.across(slots, &[], self.width, &|law, slots, _| Ok(law.bounds(slots)?[end]))?;
            Ok::<_, crate::Error>(extreme(all, end == 1).grouped(Column::most_rows(slots), self.width))
        };
        let [low, high] = [end(0)?, end(1)?];
        let totals_differ = self.traits.region == Some(Region::Counts) && (high - low).any(|gap| gap != 0.0);
        ensure!(!totals_differ, Unsupported, "Mixture: no one constraint describes the supports of these components");
        Ok([low, high])
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        match (statistic, self.rank) {
            (Statistic::Mode, 0) => <dyn Law<T>>::likeliest(self, slots),
            (Statistic::Median | Statistic::Entropy, 0) => <dyn Law<T>>::numerically(self, slots, statistic),
            (Statistic::Median | Statistic::Entropy | Statistic::Mode, _) | (Statistic::Covariance, 0) => {
                Err(self.traits.lacks_statistic(statistic))
            }
            _ => self.moment(slots, statistic),
        }
    }

    fn tail<'t>(&self, slots: &[Column<'t>], side: Side, x: Column<'t>) -> Result<Column<'t>> {
        Ok(from_smaller::<T>(side, self.raw_tails(slots, x)?))
    }

    fn log_tails<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<[Column<'t>; 2]> {
        self.raw_tails(slots, x).map(|tails| [Side::LOG_CDF, Side::LOG_SF].map(|side| from_smaller::<T>(side, tails)))
    }

    fn quantile<'t>(&self, slots: &[Column<'t>], side: Side, level: Column<'t>) -> Result<Column<'t>> {
        // The quantile lies among those of the components.
        let (kind, fixed, goal) = (self.traits.kind, level.tape().detached(slots), Goal::new(side, level));
        let each = self.among_present(
            fixed,
            self.across(fixed, &[level.detached()], 1, &|law, slots, level| law.quantile(slots, side, level[0]))?,
        );
        let [low, high] = [extreme(each, false), extreme(each, true)];
        let (way, guess) = match kind {
            // There may be gaps between the components.
            Kind::Continuous => (Search::Steered, formula!([; low, high] => low * 0.5 + high * 0.5)),
            _ => (Search::of(kind), low.constant(f64::NAN)),
        };
        let probe: &Probe<'_> = &|slots, x| self.probe(slots, x, way.reads_density());
        let x = search::<T>(way, fixed, probe, goal, [low, high, guess])?;
        if kind == Kind::Discrete || !slots.iter().chain([&level]).any(|own| own.is_tracked()) {
            return Ok(x);
        }
        let (moving, atoms) = (implicit(x, self.probe(slots, x, true)?, Some(goal.logs)), self.atoms(slots, x)?);
        Ok(formula!([; atoms] => indicator(atoms > 0.0)).choose(x.with_slopes_of(atoms), moving))
    }

    fn atoms<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        if self.traits.kind != Kind::Mixed {
            return Ok(x.constant(if self.traits.kind == Kind::Discrete { self.width as f64 } else { 0.0 }));
        }
        let logs =
            self.across(x.tape().detached(slots), &[x.detached()], 1, &|law, slots, x| law.log_prob(slots, x[0]))?;
        Ok(extreme(self.atoms_of_each(slots, x, logs)?, true))
    }

    fn nearest_atom<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        Ok(nearest_of(self.across(slots, &[x], 1, &|law, slots, x| law.nearest_atom(slots, x[0]))?, x))
    }

    /// Only an extra atom among whole numbers leaves the other component's peaks where they were.
    fn peaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        if !self.weights.keeps_empty_components() || self.traits.kind != Kind::Discrete {
            return Err(self.traits.lacks_statistic(Statistic::Mode));
        }
        let each = (0..self.count()).map(|number| self.components.one(slots, number)).map(|(law, own)| law.peaks(own));
        Ok(Column::concatenate(&each.collect::<Result<Vec<_>>>()?))
    }

    fn log_mass_of_parts<'t>(&self, slots: &[Column<'t>], ends: [Column<'t>; 2]) -> Result<Option<Column<'t>>> {
        Ok(Some(
            self.total(
                slots,
                self.components
                    .each(slots, &ends, 1, &|law, slots, ends| Ok(law.window(slots, [ends[0], ends[1]])?.log_mass))?,
            ),
        ))
    }

    fn breaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        let each = (0..self.count()).map(|number| self.components.one(slots, number)).map(|(law, own)| law.breaks(own));
        Ok(Column::concatenate(&each.collect::<Result<Vec<_>>>()?))
    }

    fn cover_parts<'t>(&self, slots: &[Column<'t>], part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<bool> {
        let breaks = if self.traits.kind == Kind::Continuous { self.breaks(slots)? } else { part.ends[0] };
        if self.count() > FEW {
            let pieces = rule.pieces(part, breaks, self.bounds(slots)?.map(|end| end.at(0)));
            return pieces
                .into_iter()
                .try_for_each(|piece| <dyn Law<T>>::cover_whole(self, slots, piece, rule))
                .map(|()| true);
        }
        for number in 0..self.count() {
            let ((law, own), share) =
                (self.components.one(slots, number), part.share * self.weights.shares(slots).get(number));
            let lift = &|points| (part.lift)(self.lifted(slots, number, points)?);
            for piece in rule.pieces(Part { share, lift, ..part }, breaks, law.bounds(own)?.map(|end| end.at(0))) {
                law.cover(own, piece, rule)?;
            }
        }
        Ok(true)
    }

    fn sampler(&self, slots: &[Column<'_>]) -> Result<Option<Sampler>> {
        let (choose, each) = (self.weights.chooser(slots)?, self.components.samplers(slots)?);
        Ok(Some(Arc::new(move |rng| each[choose(rng) as usize](rng))))
    }
}
