//! Quantiles of any law, from its tails. All the rows of a tile take each step together.

use super::{Kind, Law, from_smaller};
use crate::column::Column;
use crate::constraint::{next_down, next_up};
use crate::math::special::middle_float;
use crate::math::{Level, Side, exp, indicator, max, select};
use crate::{Float, Result, formula};
use std::cmp::Ordering;

/// Gives `log_cdf`, `log_sf` and the log-density at some points, from the columns that describe a law.
pub(crate) type Probe<'p> = dyn for<'a> Fn(&[Column<'a>], Column<'a>) -> Result<[Column<'a>; 3]> + 'p;

/// The tails at the point that is sought.
#[derive(Clone, Copy)]
pub(crate) struct Goal<'t> {
    /// `log_cdf` and `log_sf`.
    pub logs: [Column<'t>; 2],
    /// The level as the caller gave it. An atom must reach that exactly as the caller would see it.
    pub given: Option<(Side, Column<'t>)>,
}

impl<'t> Goal<'t> {
    #[inline]
    pub fn new(side: Side, level: Column<'t>) -> Self {
        let is_log = level.constant(f64::from(side.log));
        let own = formula!([level; is_log] => Level::new(level, Side { upper: false, log: is_log == 1.0 }).log_cdf());
        let other = formula!([level; is_log] => Level::new(level, Side { upper: false, log: is_log == 1.0 }).log_sf());
        Self { logs: if side.upper { [other, own] } else { [own, other] }, given: Some((side, level)) }
    }
}

/// One row's search. The quantile is above `low`, and at most `high`.
#[derive(Clone, Copy)]
struct Bracket {
    low: f64,
    high: f64,
    /// The next point to try, or the answer.
    x: f64,
    is_done: bool,
    /// Whether Newton's method picks the next point. Otherwise the search strides away from the last, and then bisects.
    is_steered: bool,
    /// How far the last point missed, for Newton's method, or else the next stride.
    progress: f64,
}

/// How a search closes in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Search {
    /// Newton's method, until its steps are lost in rounding.
    Newton,
    /// To the least float that reaches the goal, which lands exactly on an atom and on the near side of a gap.
    Exact,
    /// The same among whole numbers.
    Whole,
    /// [`Exact`](Self::Exact) from where Newton's method leads.
    Steered,
}

impl Search {
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Continuous => Self::Newton,
            Kind::Mixed => Self::Exact,
            Kind::Discrete => Self::Whole,
        }
    }

    pub fn reads_density(self) -> bool {
        matches!(self, Self::Newton | Self::Steered)
    }
}

/// The numbers that a search may try.
#[derive(Clone, Copy)]
struct Grid {
    way: Search,
    is_single: bool,
}

impl Grid {
    fn after(self, x: f64) -> f64 {
        if self.way == Search::Whole { next_up(self.is_single, x).ceil() } else { next_up(self.is_single, x) }
    }

    fn nearest(self, x: f64) -> f64 {
        let x = if self.way == Search::Whole { x.floor() } else { x };
        if self.is_single { (x as f32).into() } else { x }
    }
}

impl Bracket {
    /// Goes to `next` if that is in the bracket, and to the middle of the floats otherwise.
    #[inline]
    fn go(&mut self, grid: Grid, next: f64) {
        let Self { low, high, .. } = *self;
        self.x = grid.nearest(next);
        if !(low < self.x && self.x < high) {
            // Atoms are often at 0, which bisection would take long to single out.
            let middle = if low < 0.0 && 0.0 < high { 0.0 } else { grid.nearest(middle_float(low, high)) };
            (self.x, self.progress) = (middle.min(next_down(grid.is_single, high)).max(grid.after(low)), f64::INFINITY);
        }
        if self.x >= high {
            (self.x, self.is_done) = (high, true);
        }
    }

    /// A step of Newton's method on the logarithm of the smaller tail, which `miss` must be added to.
    #[inline]
    fn newton(&mut self, grid: Grid, miss: f64, [log_tail, log_prob]: [f64; 2]) {
        let (step, is_stalled) =
            (miss * exp(log_tail - log_prob), miss.abs() > 0.9 * self.progress || log_tail < -1e12);
        let next = self.x + step;
        let is_flat = miss == 0.0 && log_prob == f64::NEG_INFINITY;
        let (close, is_inside) = (if grid.is_single { 1e-4 } else { 1e-10 }, self.low <= next && next <= self.high);
        let is_there = miss == 0.0 || (step != 0.0 && (grid.nearest(next) == self.x || miss.abs() < close));
        if is_flat || is_stalled || !is_there {
            self.progress = miss.abs();
            self.go(grid, if is_stalled { f64::NAN } else { next });
        } else if grid.way == Search::Newton {
            (self.x, self.is_done) = (if is_inside { next } else { self.x }, true);
        } else {
            (self.is_steered, self.progress) = (false, 0.0);
            self.go(grid, grid.nearest(next).max(grid.after(self.low)).min(next_down(grid.is_single, self.high)));
        }
    }
}

/// The least points that reach `goal`, given that they lie from `low` to `high`. The guess may be poor. With none, which is NaN,
/// the search tries `low` and then bisects.
///
/// The result has no gradient; see [`implicit`].
pub(crate) fn search<'t, T: Float>(
    way: Search,
    columns: &[Column<'t>],
    probe: &Probe<'_>,
    goal: Goal<'t>,
    [low, high, guess]: [Column<'t>; 3],
) -> Result<Column<'t>> {
    let (tape, exact) = (low.tape(), goal.given.filter(|_| way != Search::Newton));
    let given = exact.map_or(low, |(_, level)| level);
    let rows = Column::most_rows(columns.iter().chain(&goal.logs).chain([&low, &high, &guess]));
    let grid = Grid { way, is_single: tape.rounds_to_single() && way != Search::Newton };
    let [lower, upper] = goal.logs;
    let brackets = tape.arena.list(rows, |row| {
        let [low, high, guess, lower, upper] = [low, high, guess, lower, upper].map(|column| column.at(row));
        let (progress, is_done) = (
            if way.reads_density() { f64::INFINITY } else { 0.0 },
            !(lower + upper).is_finite() || low.partial_cmp(&high) != Some(Ordering::Less),
        );
        let x = if lower.is_nan() {
            lower
        } else if lower == f64::NEG_INFINITY {
            low
        } else {
            high
        };
        let mut bracket =
            Bracket { low: -grid.after(-low), high, x, is_done, is_steered: way.reads_density(), progress };
        if !is_done {
            bracket.progress = if guess.is_nan() { f64::INFINITY } else { progress };
            bracket.go(grid, guess.max(low).min(-grid.after(-high)));
        }
        bracket
    });
    while brackets.iter().any(|bracket| !bracket.is_done) {
        tape.aside(columns, |tape, columns| {
            let mut open = (0..rows).filter(|&row| !brackets[row].is_done);
            let places = &*tape.arena.list(open.clone().count(), |_| open.next().expect("they were counted"));
            let (columns, x) =
                (Column::pick_each(tape, columns, places), tape.list(places.len(), |i| brackets[places[i]].x));
            let found = if way == Search::Newton { tape.precisely(|| probe(columns, x))? } else { probe(columns, x)? };
            let seen = exact.map(|(side, _)| (side, from_smaller::<T>(side, [found[0], found[1]])));
            for (i, &row) in places.iter().enumerate() {
                let (bracket, is_upper) = (&mut brackets[row], upper.at(row) < lower.at(row));
                let log_tail = found[usize::from(is_upper)].at(i);
                let miss = if is_upper { log_tail - upper.at(row) } else { lower.at(row) - log_tail };
                let is_reached = seen.map_or(miss <= 0.0, |(side, tail)| {
                    let tail = Grid { way: Search::Exact, ..grid }.nearest(tail.at(i));
                    if side.upper { tail <= given.at(row) } else { tail >= given.at(row) }
                });
                *(if is_reached { &mut bracket.high } else { &mut bracket.low }) = bracket.x;
                if bracket.is_steered {
                    bracket.newton(grid, miss, [log_tail, found[2].at(i)]);
                } else {
                    let (x, sign) = (bracket.x, if is_reached { -1.0 } else { 1.0 });
                    bracket.progress = (8.0 * bracket.progress).max(grid.after(sign * x) - sign * x);
                    bracket.go(grid, x + sign * bracket.progress);
                }
            }
            Ok::<_, crate::Error>(())
        })?;
    }
    Ok(tape.list(rows, |row| max(brackets[row].x, low.at(row))))
}

/// `x`, with the slopes that keep its tails at `goal`, or fixed if there is none (Figurnov, Mohamed and Mnih, 2018).
///
/// `found` is what a [`Probe`] gives at `x`.
#[inline]
pub(crate) fn implicit<'t>(
    x: Column<'t>,
    [lower, upper, log_prob]: [Column<'t>; 3],
    goal: Option<[Column<'t>; 2]>,
) -> Column<'t> {
    let [at_lower, at_upper] = goal.unwrap_or([x.constant(0.0); 2]);
    let miss =
        formula!([lower, upper, at_lower, at_upper] => select(upper < lower, upper - at_upper, at_lower - lower));
    let slope = formula!([; lower, upper, log_prob] => {
        let tail = select(upper < lower, upper, lower);
        select(tail == f64::NEG_INFINITY, R::of(0.0), exp(tail - log_prob))
    });
    x.detached().with_slope(miss, slope)
}

impl<T: Float> dyn Law<T> + '_ {
    /// Quantiles and their slopes, by a search of the law's own tails from a guess.
    pub(crate) fn searched<'t>(&self, slots: &[Column<'t>], goal: Goal<'t>, guess: Column<'t>) -> Result<Column<'t>> {
        let (kind, fixed) = (self.traits().kind, guess.tape().detached(slots));
        let probe: &Probe<'_> = &|slots, x| {
            let [lower, upper] = self.log_tails(slots, x)?;
            Ok([lower, upper, if kind == Kind::Continuous { self.log_prob(slots, x)? } else { x }])
        };
        let [low, high] = self.bounds(fixed)?;
        let x = search::<T>(Search::of(kind), fixed, probe, goal, [low, high, guess])?;
        if kind == Kind::Discrete || !slots.iter().chain(&goal.logs).any(|own| own.is_tracked()) {
            return Ok(x);
        }
        let ([lower, upper], atoms) = (self.log_tails(slots, x)?, self.atoms(slots, x)?);
        let moving = implicit(x, [lower, upper, self.log_prob(slots, x)?], Some(goal.logs));
        Ok(formula!([; atoms] => indicator(atoms > 0.0)).choose(x.with_slopes_of(atoms), moving))
    }
}
