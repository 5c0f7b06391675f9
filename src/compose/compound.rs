//! The sum of a random number of draws.

use super::bounded::univariate_batch;
use super::loss_grid::Grid;
use crate::column::Column;
use crate::description::{self, Role};
use crate::distribution::{Batch, Call, Core, sampler};
use crate::engine::{Vigil, lost_gradient};
use crate::error::{ensure, error};
use crate::law::{Goal, Kind, Law, Noise, Part, Parts, Rule, Sampler, Statistic, Structure, Traits, Work, clamp};
use crate::math::{Side, abs, floor, indicator, is_finite, is_nan, ln, select, sqrt, square, weighted};
use crate::plan::{Derive, Effort, Plan, Slot, check_slots, first_marked, is_recorded};
use crate::shape::Shape;
use crate::simd::TILE;
use crate::{Distribution, Float, Result, formula};
use ndarray::ArrayD;
use std::sync::Arc;

const NAME: &str = "Compound";

/// How many terms all the rows of a tile draw together. A row that has more draws the rest by itself.
const TOGETHER: usize = 32;
/// The most terms that one draw may have.
const MOST_TERMS: f64 = 1e9;

/// The sum of `count` independent draws from `severity`, where `count` is itself drawn: an aggregate loss.
///
/// Its draws and moments are exact. Its tails, quantiles and `log_prob` need [`with_grid`](Self::with_grid), and have no
/// gradients. Its parameters have paths such as `count.rate` and `severity.loc`.
///
/// ```
/// use ndprob::prelude::*;
///
/// let losses = Compound::new(Poisson::new(3.0)?, Exponential::new(0.5)?)?;
/// assert_eq!(losses.mean()?.item()?, 6.0);
/// let losses = losses.with_grid(1024)?;
/// assert!(losses.grid_error()?.item()? < 1e-4 && losses.icdf(0.995)?.item()? > 20.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone)]
pub struct Compound<'a, T: Float = f64>(Batch<'a, T>);

crate::__distribution!(Compound);

impl<'a, T: Float> Compound<'a, T> {
    /// From a distribution of whole numbers that are not negative, and any univariate one.
    pub fn new(count: impl Distribution<T> + 'a, severity: impl Distribution<T> + 'a) -> Result<Self> {
        Self::build(count.into_raw(), severity.into_raw())
    }

    fn build(count: Batch<'a, T>, severity: Batch<'a, T>) -> Result<Self> {
        let shape = univariate_batch(NAME, &count, [&univariate_batch(NAME, &severity, [&[]; 2])?, &[]])?;
        ensure!(
            count.law.traits().kind == Kind::Discrete,
            InvalidParameter,
            "{NAME}: count must be discrete, but {} is not",
            count.name
        );
        let (mut slots, mut parts, mut recipe) = (Vec::new(), Vec::new(), description::Recipe::new(NAME));
        for (name, part) in [("count", count), ("severity", severity)] {
            let start = slots.len();
            slots.append(&mut Batch::slots_under(part.slots, name));
            parts.push((part.law, start..slots.len()));
            recipe = recipe.with(description::Part::one(name, Role::Distribution(Shape::default()), part.recipe));
        }
        let law = Total { parts: Parts(parts), cells: None };
        law.refuse_negative(&slots, 0, "count can be negative")?;
        Ok(Self(Batch { recipe, ..Batch::of(shape, Shape::default(), slots, law) }))
    }

    /// The same distribution with tails, quantiles and `log_prob`, which are computed now on grids of `cells` cells: a
    /// power of two from 64 to 2²⁰. The severity must not be negative.
    ///
    /// Doubling `cells` doubles the time, and usually quarters the [`grid_error`](Self::grid_error). Sums of whole numbers
    /// are exact to that error's floor, and must fit in one grid.
    pub fn with_grid(self, cells: usize) -> Result<Self> {
        ensure!(
            cells.is_power_of_two() && (64..=1 << 20).contains(&cells),
            InvalidParameter,
            "{NAME}: cells is {cells}, but must be a power of two from 64 to 2^20"
        );
        ensure!(self.total().cells.is_none(), InvalidParameter, "{NAME}: it has a grid already");
        let (law, mut slots) = (Total { cells: Some(cells), ..self.total().clone() }, self.0.slots.to_vec());
        law.refuse_negative(&slots, 1, "severity can be negative, so there is no grid")?;
        let (own, width, deriving) = (slots.len(), Grid::width(cells, law.is_whole()), law.clone());
        let derive = Derive::Shared(Arc::new(move |slots| Grid::tabulate(&deriving.parts, slots, cells)));
        slots.push(Slot::table(&[width], [own, own], u64::MAX, derive));
        if is_recorded(&slots, own) {
            return Err(lost_gradient());
        }
        let values = Plan::new(&[], &slots, &[], Effort::of(10)).tabulate(own)?;
        slots[own].store(values);
        let recipe = self.0.recipe.with_size("cells", cells);
        Ok(Self(Batch { recipe, ..Batch::of(self.0.shape, Shape::default(), slots, law) }))
    }

    /// How far `cdf` may be from the truth, in the batch's shape. It is the greatest change in `cdf` from a grid of half as
    /// many cells, plus 1e-9 for rounding and for the tail beyond the grid. Smaller tails than this have no digits.
    pub fn grid_error(&self) -> Result<ArrayD<T>> {
        let law = self.total();
        Call::new(self.0.axes(), &self.0.slots, Effort::of(1), &|tile| {
            Ok(law.grid(tile.tape.detached(tile.slots))?.error)
        })
        .array()
    }

    fn total(&self) -> &Total<T> {
        let Structure::Wrapper(law) = self.0.law.structure() else { unreachable!("its law is a Total") };
        law.downcast_ref().expect("its law is a Total")
    }
}

/// The count and the severity. With a grid, that is the last slot.
#[derive(Clone)]
struct Total<T> {
    parts: Parts<T>,
    cells: Option<usize>,
}

impl<T: Float> Total<T> {
    fn is_whole(&self) -> bool {
        self.parts.kind() == Kind::Discrete
    }

    fn refuse_negative(&self, slots: &[Slot<'_, T>], part: usize, fault: &'static str) -> Result<()> {
        let (law, places) = self.parts.0[part].clone();
        check_slots(&slots[places], Vigil::Always, move |slots| {
            let marks = first_marked(slots, law.effort(Work::Density), &|tile| {
                Ok(formula!(scalar [; low = law.bounds(tile.slots)?[0]] => indicator(low < 0.0)))
            });
            marks?.map_or(Ok(()), |index| Err(error!(InvalidParameter, "{NAME}: at batch index {index:?}, {fault}")))
        })
    }

    fn grid<'t>(&self, slots: &[Column<'t>]) -> Result<Grid<'t>> {
        let cells =
            self.cells.ok_or_else(|| self.traits().lacks("tails, quantiles or density until `with_grid` is called"))?;
        ensure!(
            !slots.iter().any(|slot| slot.is_tracked()),
            Unsupported,
            "{NAME} has no gradients of what its grid gives"
        );
        Ok(Grid::read(slots[slots.len() - 1], cells, self.is_whole()))
    }

    /// The first `order` cumulants of the count and of the severity, and then zeros.
    fn cumulants<'t>(&self, slots: &[Column<'t>], order: i32) -> Result<[[Column<'t>; 4]; 2]> {
        let mut all = [[slots[0].constant(0.0); 4]; 2];
        let statistics = [Statistic::Mean, Statistic::Variance, Statistic::Skewness, Statistic::Kurtosis];
        for (k, statistic) in statistics.into_iter().enumerate().take(order as usize) {
            for (cumulants, &own) in
                all.iter_mut().zip(self.parts.map(slots, |_, law, slots| law.summary(slots, statistic))?)
            {
                cumulants[k] = match k {
                    0 | 1 => own,
                    2 => formula!(scalar [own, variance = cumulants[1]] => weighted(variance * sqrt(variance), own)),
                    _ => formula!(scalar [own, variance = cumulants[1]] => weighted(square(variance), own)),
                };
            }
        }
        Ok(all)
    }
}

#[inline]
fn times<'t>(a: Column<'t>, b: Column<'t>) -> Column<'t> {
    formula!(scalar [a, b] => if b == 0.0 { weighted(b, a) } else { weighted(a, b) })
}

impl<T: Float> Law<T> for Total<T> {
    fn traits(&self) -> Traits {
        Traits {
            is_tabular: self.is_whole(),
            ..Traits::on_interval(NAME, if self.is_whole() { Kind::Discrete } else { Kind::Mixed })
        }
    }

    fn outline(&self) -> String {
        format!("{NAME}({}, {})", self.parts.0[0].0.outline(), self.parts.0[1].0.outline())
    }

    fn effort(&self, work: Work) -> Effort {
        match work {
            Work::Draw => Effort { may_fail: true, ..self.parts.effort(work).and(Effort::of(100)) },
            Work::Statistic(_) => Effort { may_fail: true, ..self.parts.effort(work) },
            _ => Effort::of(50),
        }
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        let Grid { bins, .. } = self.grid(slots)?;
        let (logs, last) = (bins.log_density(x), bins.edges.get(bins.shares.width()));
        let logs = match self.is_whole() {
            true => formula!([logs; x] => select(floor(x) == x, logs, R::of(f64::NEG_INFINITY))),
            false => formula!([logs; x, atom = bins.shares.get(0)] => select(x == 0.0, ln(atom), logs)),
        };
        Ok(
            formula!([logs; x, last] => select((x >= 0.0) & (x < last), logs, select(is_nan(x), x, R::of(f64::NEG_INFINITY)))),
        )
    }

    fn draw<'t>(&self, slots: &[Column<'t>], noise: Noise<'t>) -> Result<Column<'t>> {
        let (tape, rows, [(count, first), (severity, second)]) =
            (noise.tape, noise.rows, [&self.parts.0[0], &self.parts.0[1]]);
        let fixed = tape.detached(slots);
        let (counts, own) =
            (count.draw(&fixed[first.clone()], noise.stream(0))?.values::<f64>([rows, 1]), &fixed[second.clone()]);
        let (most, sums) = (counts.iter().fold(0.0, |most: f64, &own| most.max(own)), slots[0].scratch(rows));
        ensure!(most <= MOST_TERMS, TooLarge, "{NAME}: a draw would be the sum of {most:e} terms");
        for term in 0..TOGETHER.min(most as usize) {
            tape.aside(own, |tape, own| {
                let terms = severity.draw(own, noise.stream(2 + term as u64).on(tape))?.values::<f64>([rows, 1]);
                for ((sum, &count), &own) in sums.iter_mut().zip(counts).zip(terms) {
                    *sum += if count > term as f64 { own } else { 0.0 };
                }
                Ok::<_, crate::Error>(())
            })?;
        }
        for (row, sum) in sums.iter_mut().enumerate() {
            let rest = (counts[row] as usize).saturating_sub(TOGETHER);
            for start in (0..rest).step_by(TILE) {
                *sum += tape.aside(own, |tape, own| {
                    let noise = noise.stream(1).within_row(tape, row, start..rest.min(start + TILE));
                    let terms = severity.draw(Column::pick_each(tape, own, tape.arena.put([row])), noise)?;
                    Ok::<f64, crate::Error>(crate::simd::sum(terms.values::<f64>([noise.rows, 1])))
                })?;
            }
        }
        Ok(tape.column(sums, [rows, 1]).rounded::<T>())
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        let [(count, first), (severity, second)] = [&self.parts.0[0], &self.parts.0[1]];
        let ([fewest, most], [low, high]) =
            (count.bounds(&slots[first.clone()])?, severity.bounds(&slots[second.clone()])?);
        let counts = |end: Column<'t>, sign: f64| formula!(scalar [; end = end * sign, fewest, most] => select(end > 0.0, most, fewest));
        // Each term of a sum is rounded, so an end that is not 0 is widened a little.
        let end = |end, sign: f64| {
            let slack = slots[0].constant(if self.is_whole() { 0.0 } else { sign * 64.0 * T::epsilon().widen() });
            formula!(scalar [end = times(counts(end, sign), end); slack] => select(is_finite(end), end + abs(end) * slack, end))
        };
        Ok([end(low, -1.0), end(high, 1.0)])
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        match statistic {
            Statistic::Median => return <dyn Law<T>>::numerically(self, slots, statistic),
            Statistic::Mode | Statistic::Entropy | Statistic::Covariance => {
                return Err(self.traits().lacks_statistic(statistic));
            }
            _ => {}
        }
        // The cumulant-generating function is the count's, at the severity's.
        let [n, m] = self.cumulants(slots, statistic.order())?;
        let (squared, variance) = (m[0] * m[0], times(n[0], m[1]) + times(n[1], m[0] * m[0]));
        Ok(match statistic {
            Statistic::Mean => times(n[0], m[0]),
            Statistic::Skewness => statistic.standardized(
                variance,
                times(n[0], m[2]) + times(n[1], m[0] * m[1]) * 3.0 + times(n[2], squared * m[0]),
            ),
            Statistic::Kurtosis => {
                let pairs = times(n[1], m[0] * m[2] * 4.0 + m[1] * m[1] * 3.0);
                (times(n[0], m[3]) + pairs + times(n[2], squared * m[1]) * 6.0 + times(n[3], squared * squared))
                    / variance
                    / variance
            }
            _ => statistic.standardized(variance, variance),
        })
    }

    fn tail<'t>(&self, slots: &[Column<'t>], side: Side, x: Column<'t>) -> Result<Column<'t>> {
        let Grid { bins, .. } = self.grid(slots)?;
        Ok(if self.is_whole() { bins.tails.tail(side, x) } else { bins.tail(side, x) })
    }

    fn quantile<'t>(&self, slots: &[Column<'t>], side: Side, level: Column<'t>) -> Result<Column<'t>> {
        let (Grid { bins, .. }, [low, high]) = (self.grid(slots)?, self.bounds(slots)?);
        let x = if self.is_whole() { bins.tails.quantile(side, level) } else { bins.quantile(side, level) };
        let upper = Goal::new(side, level).logs[1];
        Ok(clamp(formula!([x; upper, high] => select(upper == f64::NEG_INFINITY, high, x)), [low, high]))
    }

    fn atoms<'t>(&self, _: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        Ok(if self.is_whole() { x.constant(1.0) } else { formula!([; x] => indicator(x == 0.0)) })
    }

    fn cover_parts<'t>(&self, slots: &[Column<'t>], part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<bool> {
        let Grid { bins, .. } = self.grid(slots)?;
        if !self.is_whole() {
            bins.cover(part, rule)?;
        }
        Ok(!self.is_whole())
    }

    fn sampler(&self, slots: &[Column<'_>]) -> Result<Option<Sampler>> {
        let [count, severity] = [0, 1].map(|k| sampler(&self.parts.0[k].0, &slots[self.parts.0[k].1.clone()]));
        let (count, severity) = (count?, severity?);
        Ok(Some(Arc::new(move |rng| match count(rng) {
            terms @ ..=MOST_TERMS => (0..terms as usize).fold(0.0, |sum, _| sum + severity(rng)),
            _ => f64::NAN,
        })))
    }

    fn structure(&self) -> Structure<'_, T> {
        Structure::Wrapper(self)
    }
}
