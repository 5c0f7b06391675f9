//! A quadrature rule for one univariate distribution: a discrete stand-in, whose nodes and weights have gradients.
//!
//! A wrapper hands each of its parts down to the law inside, so that nodes are placed along the quantiles of a family,
//! which are smooth. On the way back up each wrapper lifts the nodes to its own values and densities.

use super::{Approach, Goal, Kind, Law, Window};
use crate::column::Column;
use crate::math::special::LEGENDRE;
use crate::math::{Real, Side, abs, exp, ln, ln_1m_exp, one_minus, softplus};
use crate::{Float, Result, formula};
use std::f64::consts::{LN_2, PI};

/// The most whole numbers that a panel adds one by one.
const EXACT: f64 = 64.0;

/// Values of a distribution, with log-densities that are right even where a value has rounded onto an edge.
#[derive(Clone, Copy)]
pub struct Points<'t> {
    pub(crate) x: Column<'t>,
    pub(crate) log_prob: Column<'t>,
}

/// The values with `ends[0] < X ≤ ends[1]` of a law inside the distribution.
#[derive(Clone, Copy)]
pub struct Part<'p, 't> {
    pub(crate) ends: [Column<'t>; 2],
    /// The law's mass counts `share · exp(log_scale)` times. The share may be 0 and still have a slope.
    pub(crate) share: Column<'t>,
    pub(crate) log_scale: Column<'t>,
    /// From the law's points to the distribution's.
    pub(crate) lift: &'p dyn Fn(Points<'t>) -> Result<Points<'t>>,
}

/// A tail beyond the nodes, of mass e^`log_mass`. It starts at `x`, and ln |x| rises by `growth` for each factor of e
/// that the mass falls. Much further out it rises by `final_growth`.
pub(super) struct PowerTail {
    pub log_mass: f64,
    pub x: f64,
    pub growth: f64,
    pub final_growth: f64,
}

pub struct Rule<'t> {
    /// The highest moment that must be accurate, or 0 for the entropy.
    pub(super) order: i32,
    /// The weights, and their points.
    pub(crate) nodes: Vec<(Column<'t>, Points<'t>)>,
    pub(super) tails: Vec<PowerTail>,
}

/// A range of nodes.
struct Panel<'t> {
    range: [f64; 2],
    nodes: (Column<'t>, Points<'t>),
    /// The sums that must settle, and how far splitting the panel's parent moved them.
    sums: [f64; 2],
    errors: [f64; 2],
}

/// −ln of the smaller tail at `t`, under the tanh-sinh substitution of Takahasi and Mori (1974).
#[inline(always)]
fn depth<R: Real>(t: R) -> R {
    softplus((exp(abs(t)) - exp(-abs(t))) * (PI / 2.0))
}

#[inline]
fn depths(t: Column<'_>) -> Column<'_> {
    formula!([; t] => depth(t))
}

impl<T: Float> dyn Law<T> + '_ {
    /// Adds the nodes of one part to `rule`. The slots have one row.
    pub(crate) fn cover<'t>(&self, slots: &[Column<'t>], part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<()> {
        let is_empty =
            part.ends[0].at(0) >= part.ends[1].at(0) || (part.share.at(0) == 0.0 && !part.share.is_tracked());
        if is_empty || self.cover_parts(slots, part, rule)? { Ok(()) } else { self.cover_whole(slots, part, rule) }
    }

    /// The same for a law whose only atom is its least value.
    pub(crate) fn cover_from_atom<'t>(
        &self,
        slots: &[Column<'t>],
        part: Part<'_, 't>,
        rule: &mut Rule<'t>,
    ) -> Result<()> {
        let x = self.bounds(slots)?[0];
        let log_prob = self.log_prob(slots, x)?;
        rule.add_atoms(part, formula!(scalar [log_prob] => exp(log_prob)), Points { x, log_prob })?;
        let from = if part.ends[0].at(0) < x.at(0) { x } else { part.ends[0] };
        if from.at(0) < part.ends[1].at(0) {
            self.cover_whole(slots, Part { ends: [from, part.ends[1]], ..part }, rule)
        } else {
            Ok(())
        }
    }

    /// The same for a law whose atoms are the `landmarks`, or whose density is smooth between those. They increase.
    pub(crate) fn cover_landmarks<'t>(
        &self,
        slots: &[Column<'t>],
        landmarks: Column<'t>,
        part: Part<'_, 't>,
        rule: &mut Rule<'t>,
    ) -> Result<()> {
        let (values, count) = (landmarks.numbers(), landmarks.width());
        if self.traits().kind == Kind::Continuous {
            let [from, to] = part.ends;
            return (1..count).try_for_each(|i| {
                let from = if from.at(0) < values[i - 1] { landmarks.get(i - 1) } else { from };
                let to = if values[i] < to.at(0) { landmarks.get(i) } else { to };
                if from.at(0) < to.at(0) {
                    self.cover_whole(slots, Part { ends: [from, to], ..part }, rule)
                } else {
                    Ok(())
                }
            });
        }
        let x = landmarks.ungrouped(1, &[count], &[count]);
        let log_prob = self.log_prob(slots, x)?;
        let repeats = x.tape().list(count, |i| {
            (values.partition_point(|&own| own <= values[i]) - values.partition_point(|&own| own < values[i])) as f64
        });
        rule.add_atoms(part, formula!(scalar [log_prob; repeats] => exp(log_prob) / repeats), Points { x, log_prob })
    }

    /// The same along the law's own quantiles.
    pub(crate) fn cover_whole<'t>(&self, slots: &[Column<'t>], part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<()> {
        let piece = Piece { law: self, slots, part, window: self.window(slots, part.ends)? };
        if piece.window.log_mass.at(0) == f64::NEG_INFINITY { Ok(()) } else { rule.add(&piece) }
    }
}

/// A part that no wrapper can divide.
struct Piece<'p, 't, T> {
    law: &'p dyn Law<T>,
    slots: &'p [Column<'t>],
    part: Part<'p, 't>,
    window: Window<'t>,
}

impl<'t, T: Float> Piece<'_, 't, T> {
    fn list(&self, values: &[f64]) -> Column<'t> {
        self.slots[0].tape().list(values.len(), |i| values[i])
    }

    /// The law's own points whose share of the piece on one side is e^−depth.
    fn at_depths(&self, upper: bool, depths: Column<'t>, approach: bool) -> Result<Points<'t>> {
        let (law, slots) = (self.law, self.slots);
        let [own, other] = [-depths, formula!([; depths] => ln_1m_exp(-depths))];
        let logs = if upper { [other, own] } else { [own, other] };
        let x = law.invert(slots, self.window, Goal { logs, given: None })?;
        let log_prob = law.log_prob(slots, x)?;
        if !approach || law.traits().kind != Kind::Continuous {
            return Ok(Points { x, log_prob });
        }
        let approach = Approach::new(x, law.bounds(slots)?);
        if approach.sides.any(|side| side != 0.0)
            && let Some(exact) = law.log_prob_at_tails(slots, self.window.levels::<T>(logs))?
        {
            return Ok(Points { x, log_prob: approach.sides.choose(exact, log_prob) });
        }
        let log_prob = approach.extrapolate(
            [Approach::nearer(approach.sides, self.window.levels::<T>(logs)), log_prob],
            slots,
            &|slots, x, sides| Ok([Approach::nearer(sides, law.log_tails(slots, x)?), law.log_prob(slots, x)?]),
        )?;
        Ok(Points { x, log_prob })
    }

    fn weighted(
        &self,
        weight: Column<'t>,
        log_mass: Column<'t>,
        points: Points<'t>,
    ) -> Result<(Column<'t>, Points<'t>)> {
        let Part { share, log_scale, lift, .. } = self.part;
        Ok((
            formula!([share, log_scale, log_mass; weight] => share * weight * exp(log_scale + log_mass)),
            lift(points)?,
        ))
    }

    /// Gauss–Legendre nodes over a range of t, which is negative below the median.
    fn over_levels(&self, [from, to]: [f64; 2]) -> Result<(Column<'t>, Points<'t>)> {
        let (half, tape, len) = ((to - from) / 2.0, self.slots[0].tape(), 2 * LEGENDRE.len());
        let t = tape.list(len, |i| from + half * (1.0 + LEGENDRE[i / 2].0 * if i % 2 == 0 { -1.0 } else { 1.0 }));
        let depths = depths(t);
        let weights = formula!([; t, depths, weight = tape.list(len, |i| half * LEGENDRE[i / 2].1)] => {
            let tail = exp(-depths);
            weight * (exp(t) + exp(-t)) * (PI / 2.0) * tail * one_minus(tail)
        });
        self.weighted(weights, self.window.log_mass, self.at_depths(to > 0.0, depths, true)?)
    }

    /// Nodes for the sum over the whole numbers from `from`, and before `to`.
    fn over_atoms(&self, [from, to]: [f64; 2]) -> Result<(Column<'t>, Points<'t>)> {
        let is_exact = to - from <= EXACT || self.law.traits().is_tabular;
        let (weights, stride) = if is_exact {
            (vec![1.0; (to - from) as usize], 1.0)
        } else {
            (romberg(to - from).into(), (to - from) / 32.0)
        };
        let x = self.slots[0].tape().list(weights.len(), |i| from + stride * i as f64);
        let log_prob = self.law.log_prob(self.slots, x)?;
        self.weighted(self.list(&weights), log_prob, Points { x, log_prob })
    }

    /// How far along t one side's values stay finite, and the tail beyond that.
    fn reach(&self, upper: bool, centre: f64, order: i32) -> Result<(f64, PowerTail)> {
        let is_discrete = self.law.traits().kind == Kind::Discrete;
        let column = depths(self.slots[0].tape().list(if is_discrete { 16 } else { 25 }, |i| i as f64 / 4.0));
        let (own, depths) = (self.at_depths(upper, column, true)?, column.numbers());
        let probes = (self.part.lift)(own)?;
        // The entropy is the mean of −log_prob.
        let (values, centre) = if order == 0 { (-probes.log_prob, 0.0) } else { (probes.x, centre) };
        // A family's own formula may overflow, and then its tail drops to 0 although its support goes on.
        let is_unbounded = !is_discrete && self.law.bounds(self.slots)?[usize::from(upper)].at(0).is_infinite();
        let further = self.law.tail(self.slots, Side { upper, log: true }, own.x.detached() * (1.0 + 1e-6))?;
        let is_sound =
            |i: usize| values.at(i).abs() < f64::MAX / 4.0 && !(is_unbounded && further.at(i) == f64::NEG_INFINITY);
        let last = (0..depths.len()).rfind(|&i| is_sound(i)).unwrap_or(0).max(1);
        let [before, offset] = [last - 1, last].map(|i| values.at(i) - centre);
        let growth = if before * offset > 0.0 { ln(offset / before) / (depths[last] - depths[last - 1]) } else { 0.0 };
        let Part { share, log_scale, .. } = self.part;
        let log_mass = ln(share.at(0)) + log_scale.at(0) + self.window.log_mass.at(0) - depths[last];
        let mut tail = PowerTail { log_mass, x: values.at(last), growth, final_growth: 0.0 };
        if growth > 0.0 && order > 0 && !is_discrete {
            // A transform may overflow long before its tail shows how heavy it is. The density does not, and a tail over its
            // density is about as large as the value.
            let depths: Vec<f64> = (0..20).map(|i| 600.0 * 8_f64.powi(i)).collect();
            let logs = (self.part.lift)(self.at_depths(upper, self.list(&depths), false)?)?.log_prob;
            let last = (1..depths.len()).take_while(|&i| logs.at(i).is_finite()).last();
            tail.final_growth = last.map_or(0.0, |i| (logs.at(i - 1) - logs.at(i)) / (depths[i] - depths[i - 1]) - 1.0);
        }
        Ok((last as f64 / 4.0, tail))
    }

    /// The ranges of a discrete law's first panels.
    fn atom_ranges(&self, reaches: [f64; 2]) -> Result<Vec<[f64; 2]>> {
        let ([low, high], [first, last]) = (self.law.bounds(self.slots)?, Kind::Discrete.within(self.part.ends));
        let far = |upper: bool| {
            self.at_depths(upper, self.list(&[depth(reaches[usize::from(upper)])]), false).map(|points| points.x.at(0))
        };
        // One atom further, for the variance of a distribution that is nearly certain.
        let (mut from, last) =
            ((far(false)? - 1.0).max(low.at(0)).max(first.at(0)), (far(true)? + 1.0).min(high.at(0)).min(last.at(0)));
        let mut ranges = Vec::new();
        while last - from > 4.0 * EXACT && !self.law.traits().is_tabular {
            let len = ((last - from) / 4.0).max(from.abs() * f64::EPSILON * EXACT);
            ranges.push([from, from + f64::from_bits(len.to_bits() >> 52 << 52)]);
            from = ranges[ranges.len() - 1][1];
        }
        let step = if self.law.traits().is_tabular { f64::INFINITY } else { EXACT };
        while from <= last && from + 1.0 > from {
            ranges.push([from, (from + step).min(last + 1.0)]);
            from += step;
        }
        Ok(ranges)
    }
}

/// Weights at 33 evenly spaced points for the sum over `len` whole numbers, where `len` is a power of two.
///
/// By the Euler–Maclaurin formula a trapezoid sum is a polynomial in the square of its stride, so six strides predict the
/// sum whose stride is 1.
fn romberg(len: f64) -> [f64; 33] {
    let mut weights = [0.0; 33];
    let square = |level: usize| f64::from(1 << (2 * level));
    for level in 0..6 {
        let others = (0..6).filter(|&other| other != level);
        let lagrange: f64 =
            others.map(|other| ((32.0 / len).powi(2) - square(other)) / (square(level) - square(other))).product();
        for i in (0..=32).step_by(1 << level) {
            weights[i] += lagrange * len / 32.0 * f64::from(1 << level) * if i % 32 == 0 { 0.5 } else { 1.0 };
        }
    }
    (weights[0], weights[32]) = (weights[0] + 0.5, weights[32] - 0.5);
    weights
}

impl<'t> Rule<'t> {
    /// The part, cut at each of the `breaks` if the entropy is wanted: no panel could settle across a jump in the density.
    #[inline]
    pub(crate) fn pieces<'p>(
        &self,
        part: Part<'p, 't>,
        breaks: Column<'t>,
        [low, high]: [f64; 2],
    ) -> Vec<Part<'p, 't>> {
        let [from, to] = part.ends;
        let is_inside =
            |cut: &Column<'t>| self.order == 0 && from.at(0).max(low) < cut.at(0) && cut.at(0) < to.at(0).min(high);
        let mut cuts: Vec<_> = (0..breaks.width()).map(|i| breaks.get(i)).filter(is_inside).chain(part.ends).collect();
        cuts.sort_by(|a, b| a.at(0).total_cmp(&b.at(0)));
        cuts.dedup_by_key(|cut| cut.at(0));
        cuts.windows(2).map(|ends| Part { ends: [ends[0], ends[1]], ..part }).collect()
    }

    /// Adds the value in each row of `points`, if it is in the part.
    #[inline]
    pub(crate) fn add_atoms(&mut self, part: Part<'_, 't>, mass: Column<'t>, points: Points<'t>) -> Result<()> {
        let [from, to] = part.ends.map(|end| end.at(0));
        let places = points.x.places(points.x.rows(), |x| from < x && x <= to && x.is_finite());
        if !places.is_empty() {
            let [mass, x, log_prob] = [mass, points.x, points.log_prob].map(|own| own.pick(places));
            let weight =
                formula!([share = part.share, log_scale = part.log_scale, mass] => share * exp(log_scale) * mass);
            self.nodes.push((weight, (part.lift)(Points { x, log_prob })?));
        }
        Ok(())
    }

    /// A rule for the same moments, with no nodes yet.
    pub(crate) fn emptied(&self) -> Self {
        Self { order: self.order, nodes: Vec::new(), tails: Vec::new() }
    }

    /// Splits the worst panel until all settle, which finds the kinks of a quantile function.
    fn add<T: Float>(&mut self, piece: &Piece<'_, 't, T>) -> Result<()> {
        let (order, is_discrete) = (self.order, piece.law.traits().kind == Kind::Discrete);
        let centre = (piece.part.lift)(piece.at_depths(false, piece.list(&[LN_2]), true)?)?.x.at(0);
        let [(below, lower), (above, upper)] = [piece.reach(false, centre, order)?, piece.reach(true, centre, order)?];
        self.tails.extend([lower, upper]);
        let side = |reach: f64, sign: f64| {
            let starts = (0..4).map(|i| 1.5 * f64::from(i)).filter(move |&start| start < reach);
            starts
                .map(move |start| [start, reach.min(start + 1.5)])
                .map(move |[a, b]| if sign < 0.0 { [-b, -a] } else { [a, b] })
        };
        let ranges = if is_discrete {
            piece.atom_ranges([below, above])?
        } else {
            side(below, -1.0).chain(side(above, 1.0)).collect()
        };
        let panel = |range: [f64; 2]| {
            let nodes @ (weights, points) =
                if is_discrete { piece.over_atoms(range)? } else { piece.over_levels(range)? };
            let term = |i: usize, power: i32| match (weights.at(i), power) {
                (weight, 0) => {
                    Some(weight * points.log_prob.at(i).abs()).filter(|term| term.is_finite()).unwrap_or(0.0)
                }
                (weight, _) => (0..power).fold(weight, |term, _| term * (points.x.at(i) - centre).abs()),
            };
            let sums = [order.min(1), order].map(|power| (0..weights.rows()).map(|i| term(i, power)).sum::<f64>());
            let is_exact = is_discrete && weights.rows() as f64 == range[1] - range[0];
            Ok(Panel {
                range,
                nodes,
                sums,
                errors: if is_exact { [0.0; 2] } else { sums.map(|sum| sum.abs() + f64::MIN_POSITIVE) },
            })
        };
        let mut panels = ranges.into_iter().map(panel).collect::<Result<Vec<_>>>()?;
        for _ in 0..300 {
            let sizes = [0, 1].map(|power| panels.iter().map(|panel| panel.sums[power]).sum::<f64>());
            // Quantiles are rounded, which bounds the accuracy when the spread is small beside the centre.
            let spread = sizes[0] / panels.iter().flat_map(|panel| panel.nodes.0.numbers()).sum::<f64>();
            let tolerance = f64::EPSILON * (1024.0 + if order == 0 { 0.0 } else { (centre.abs() / spread).min(1e6) });
            let error = |i: usize| f64::max(panels[i].errors[0] / sizes[0], panels[i].errors[1] / sizes[1]);
            let unsettled = (0..panels.len()).filter(|&i| error(i) > tolerance && sizes[0] > 0.0);
            let Some(worst) = unsettled.max_by(|&a, &b| error(a).total_cmp(&error(b))) else { break };
            let Panel { range: [from, to], sums, .. } = panels.swap_remove(worst);
            let halves = [panel([from, from.midpoint(to)])?, panel([from.midpoint(to), to])?];
            let moved = [0, 1].map(|power| (halves[0].sums[power] + halves[1].sums[power] - sums[power]).abs());
            panels.extend(
                halves.map(|half| Panel { errors: if half.errors == [0.0; 2] { half.errors } else { moved }, ..half }),
            );
        }
        self.nodes.extend(panels.into_iter().map(|panel| panel.nodes));
        Ok(())
    }
}
