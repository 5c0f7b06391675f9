//! The mass between two points, and the quantiles there: right deep in a tail, and when the points are close.

use super::{Approach, Goal, Kind, Law, Search, clamp, implicit, search};
use crate::column::Column;
use crate::math::special::LEGENDRE;
use crate::math::{Real, Side, abs, exp, indicator, is_finite, ln, ln_1m_exp, ln_add_exp, max, min, select};
use crate::{Float, Result, formula};

/// The most atoms of a family that are added one by one.
const ATOMS: f64 = 1024.0;

/// Points, with a law's `log_cdf` and `log_sf` at them.
#[derive(Clone, Copy)]
pub(crate) struct Cut<'t> {
    pub at: Column<'t>,
    pub lower: Column<'t>,
    pub upper: Column<'t>,
}

/// The values with `from < X ≤ to`.
#[derive(Clone, Copy)]
pub(crate) struct Window<'t> {
    pub from: Cut<'t>,
    pub to: Cut<'t>,
    pub log_mass: Column<'t>,
}

impl<'t> Window<'t> {
    fn columns(self) -> [Column<'t>; 7] {
        let Self { from, to, log_mass } = self;
        [from.at, from.lower, from.upper, to.at, to.lower, to.upper, log_mass]
    }

    /// The slots, and then the window whose [`columns`](Self::columns) follow them.
    fn split_from<'c>(columns: &'c [Column<'t>]) -> (&'c [Column<'t>], Self) {
        let (slots, own) = columns.split_last_chunk::<7>().expect("the window's columns were appended");
        let cut = |first: usize| Cut { at: own[first], lower: own[first + 1], upper: own[first + 2] };
        (slots, Self { from: cut(0), to: cut(3), log_mass: own[6] })
    }

    /// The law's own log-tails, at points that have these log-shares of the window below and above them.
    pub fn levels<T: Float>(self, shares: [Column<'t>; 2]) -> [Column<'t>; 2] {
        let level =
            |outside, share| formula!(T: [outside, share, mass = self.log_mass] => ln_add_exp(outside, share + mass));
        [level(self.from.lower, shares[0]), level(self.to.upper, shares[1])]
    }
}

/// The logarithm of the share of a tail below which a difference of tails has lost too many digits.
#[inline(always)]
fn narrow<R: Real>() -> f64 {
    if R::SINGLE { -3.0 } else { -6.0 }
}

/// ln P(from < X ≤ to) as a difference within the smaller tail that holds the interval, and 1 where that cancels.
fn difference<'t, T: Float>(from: Cut<'t>, to: Cut<'t>) -> [Column<'t>; 2] {
    let log_mass = formula!(T: [below = from.lower, beyond = from.upper, up_to = to.lower, above = to.upper] => {
        let (outer, inner) = (select(up_to < beyond, up_to, beyond), select(up_to < beyond, below, above));
        select(inner >= outer, R::of(f64::NEG_INFINITY), outer + ln_1m_exp(inner - outer))
    });
    let loss = formula!(T: [; log_mass, beyond = from.upper, up_to = to.lower] => indicator(log_mass - min(beyond, up_to) < narrow::<R>()));
    [
        log_mass,
        if loss.any(|lost| lost != 0.0) {
            formula!([; loss, from = from.at, to = to.at] => loss * indicator::<R>(from < to))
        } else {
            loss
        },
    ]
}

impl<T: Float> dyn Law<T> + '_ {
    pub(crate) fn cut<'t>(&self, slots: &[Column<'t>], at: Column<'t>) -> Result<Cut<'t>> {
        self.log_tails(slots, at).map(|[lower, upper]| Cut { at, lower, upper })
    }

    pub(crate) fn window<'t>(&self, slots: &[Column<'t>], [from, to]: [Column<'t>; 2]) -> Result<Window<'t>> {
        let (from, to) = (self.cut(slots, from)?, self.cut(slots, to)?);
        Ok(Window { from, to, log_mass: self.log_mass(slots, from, to)? })
    }

    /// ln P(from < X ≤ to).
    pub(crate) fn log_mass<'t>(&self, slots: &[Column<'t>], from: Cut<'t>, to: Cut<'t>) -> Result<Column<'t>> {
        let ([log_mass, is_lost], tape) = (difference::<T>(from, to), from.at.tape());
        log_mass.redone_where(is_lost, &[slots, &[from.at, to.at]], |picked| {
            let (slots, ends) = (picked[0], [picked[1][0], picked[1][1]]);
            tape.precisely(|| {
                self.log_mass_of_parts(slots, ends)?.map_or_else(|| self.narrow_log_mass(slots, ends), Ok)
            })
        })
    }

    /// [`log_mass`](Self::log_mass) from the density, wherever the tails cancel even in `f64`.
    pub(crate) fn narrow_log_mass<'t>(&self, slots: &[Column<'t>], [from, to]: [Column<'t>; 2]) -> Result<Column<'t>> {
        let (first, last) = (self.cut(slots, from)?, self.cut(slots, to)?);
        let [rough, is_lost] = difference::<T>(first, last);
        rough.redone_where(is_lost, &[slots, &[from, to, rough, first.upper, last.lower]], |picked| {
            let &[slots, &[from, to, rough, beyond, up_to]] = picked else { unreachable!("these were picked") };
            if self.traits().kind == Kind::Discrete {
                return from.tape().each_row(from.tape().joined(&[slots, &[from, to, rough]]), &|columns| self.sum_atoms(columns));
            }
            // The rule can miss a kink or a spike, so it may only supply digits that the difference lacks.
            Ok(formula!(scalar [rough, integral = self.integrate(slots, [from, to])?; beyond, up_to] => {
                let outer = min(beyond, up_to);
                select(abs(exp(integral - outer) - exp(rough - outer)) <= (R::of(1.0) - outer) * (256.0 * f64::EPSILON), integral, rough)
            }))
        })
    }

    /// The logarithm of the integral of the density, by the Gauss–Legendre rule.
    fn integrate<'t>(&self, slots: &[Column<'t>], [from, to]: [Column<'t>; 2]) -> Result<Column<'t>> {
        let (tape, width) = (from.tape(), to - from);
        let rule =
            || LEGENDRE.iter().flat_map(|&(node, weight)| [-node, node].map(|node| ((1.0 + node) / 2.0, weight / 2.0)));
        let (logs, weights) = (tape.arena.list(rule().count(), |_| from), from.scratch(rule().count()));
        for (i, (node, weight)) in rule().enumerate() {
            (logs[i], weights[i]) = (self.log_prob(slots, from + width * node)?, ln(weight));
        }
        Ok(
            formula!(scalar [mean = tape.column(weights, [1, logs.len()]).log_sum::<f64>(logs), width] => mean + ln(width)),
        )
    }

    /// The log-mass of the whole numbers in one row's window. After the slots come its ends, and the answer if they are many.
    fn sum_atoms<'t>(&self, columns: &[Column<'t>]) -> Result<Column<'t>> {
        let (slots, &[from, to, rough]) = columns.split_last_chunk().expect("these were appended");
        let [low, high] = self.bounds(slots)?.map(|bound| bound.at(0));
        let first = (from.at(0).floor() + 1.0).max(low);
        let count = to.at(0).floor().min(high) - first + 1.0;
        if !(count >= 1.0 && (count <= ATOMS || self.traits().is_tabular) && first + count > first) {
            return Ok(rough);
        }
        let logs =
            self.log_prob(slots, from.tape().list(count as usize, |i| first + i as f64))?.grouped(1, count as usize);
        Ok(Column::log_total(&[logs]))
    }

    /// The logarithms of the shares of the window that lie up to `x`, and above it.
    pub(crate) fn shares<'t>(
        &self,
        slots: &[Column<'t>],
        window: Window<'t>,
        x: Column<'t>,
    ) -> Result<[Column<'t>; 2]> {
        let cut = self.cut(slots, clamp(x, [window.from.at, window.to.at]))?;
        let share = |part| formula!(T: [part, whole = window.log_mass] => part - whole);
        Ok([share(self.log_mass(slots, window.from, cut)?), share(self.log_mass(slots, cut, window.to)?)])
    }

    /// The quantiles where the law has this `log_cdf` and `log_sf`, from the smaller.
    pub(crate) fn at_tails<'t>(&self, slots: &[Column<'t>], [lower, upper]: [Column<'t>; 2]) -> Result<Column<'t>> {
        formula!(T: [; lower, upper] => indicator(upper < lower)).by_cases(&[slots, &[lower, upper]], |own, upper| {
            let level = formula!(T: [level = own[1][usize::from(upper)]] => min(level, R::of(-0.5)));
            self.quantile(own[0], Side { upper, log: true }, level)
        })
    }

    /// The log-density at draws `x` that were made from these tails. Near an edge, only the tails say where they are.
    pub(crate) fn score<'t>(&self, slots: &[Column<'t>], x: Column<'t>, logs: [Column<'t>; 2]) -> Result<Column<'t>> {
        let rounded = self.log_prob(slots, x)?;
        if self.traits().kind != Kind::Continuous {
            return Ok(rounded);
        }
        let sides = Approach::new(x.detached(), self.bounds(x.tape().detached(slots))?).sides;
        rounded.redone_where(sides, &[slots, &[logs[0], logs[1], rounded]], |own| {
            let exact = x.tape().precisely(|| self.log_prob_at_tails(own[0], [own[1][0], own[1][1]]))?;
            Ok(exact.map_or(
                own[1][2],
                |exact| formula!(scalar [exact, rounded = own[1][2]] => select(is_finite(exact), exact, rounded)),
            ))
        })
    }

    /// The points that have the log-shares of `goal`, from the law's own quantiles.
    ///
    /// Adding a small share to a tail loses its digits. They are restored throughout a narrow window, and near the ends of
    /// any window if the goal has a level that the caller gave.
    pub(crate) fn invert<'t>(&self, slots: &[Column<'t>], window: Window<'t>, goal: Goal<'t>) -> Result<Column<'t>> {
        let (kind, tape, Window { from, to, log_mass }) = (self.traits().kind, window.log_mass.tape(), window);
        let [low, high] = kind.within([from.at, to.at]);
        let x = self.at_tails(slots, window.levels::<T>(goal.logs))?;
        let (x, [below, above]) = (clamp(x, [low, high]), goal.logs);
        let outside = |cut: Cut<'t>| formula!(T: [; lower = cut.lower, upper = cut.upper] => min(lower, upper));
        let is_lost = match goal.given {
            // The level was rounded on its way to the law, which matters where it is the tail at an atom exactly.
            Some(_) if kind != Kind::Continuous => tape.constant(1.0),
            Some(_) => formula!(T: [; below, above, log_mass, from = outside(from), to = outside(to)] => {
                indicator(log_mass + select(above < below, above - to, below - from) < narrow::<R>())
            }),
            None => {
                formula!(T: [; log_mass, from = outside(from), to = outside(to)] => indicator(log_mass - max(from, to) < narrow::<R>()))
            }
        };
        let probe: &search::Probe<'_> = &|columns, x| {
            let (slots, window) = Window::split_from(columns);
            let [lower, upper] = self.shares(slots, window, x)?;
            Ok([lower, upper, if kind == Kind::Continuous { self.log_prob(slots, x)? - window.log_mass } else { x }])
        };
        let level = goal.given.map_or(x, |(_, level)| level);
        x.redone_where(
            is_lost,
            &[tape.joined(&[slots, &window.columns()]), &[x, low, high, below, above, level]],
            |picked| {
                let &[columns, &[guess, low, high, below, above, level]] = picked else {
                    unreachable!("these were picked")
                };
                let goal = Goal { logs: [below, above], given: goal.given.map(|(side, _)| (side, level)) };
                let found = search::<T>(Search::of(kind), columns, probe, goal, [low, high, guess])?;
                if kind != Kind::Continuous || !guess.is_tracked() {
                    return Ok(found.with_slopes_of(guess));
                }
                Ok(implicit(found, tape.precisely(|| probe(columns, found))?, Some(goal.logs)))
            },
        )
    }
}
