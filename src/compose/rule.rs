//! A quadrature rule for one univariate distribution: its atoms, or else nodes along its quantile function.

use super::base::{Kind, score};
use super::tails::quantile;
use crate::distribution::raw::Raw;
use crate::engine::Operand;
use crate::math::special::LEGENDRE;
use crate::math::{Side, exp, ln, softplus};
use crate::{Float, Result};
use ndarray::{Array1, ArrayD};
use std::f64::consts::PI;

/// The quadrature covers −`REACH` ≤ t ≤ `REACH`, which leaves out tails of e^−634.
const REACH: f64 = 6.0;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub x: f64,
    pub weight: f64,
}

/// A discrete stand-in for one distribution.
pub(super) struct Rule {
    pub nodes: Vec<Node>,
    pub centre: f64,
    /// What lies beyond the nodes on each side.
    pub tails: Vec<PowerTail>,
}

/// A tail of mass e^−`depth` that starts at `offset` from the centre, where ln |offset| rises by `growth` for each unit of
/// depth.
pub(super) struct PowerTail {
    pub depth: f64,
    pub offset: f64,
    pub growth: f64,
}

impl Rule {
    pub fn new<T: Float>(d: &dyn Raw<T>, kind: Kind) -> Result<Self> {
        atoms(d, kind)?.map_or_else(|| quadrature(d), Ok)
    }

    /// The log-density at each node.
    pub fn log_probs<T: Float>(&self, d: &dyn Raw<T>) -> Result<Vec<f64>> {
        each(self.nodes.iter().map(|node| node.x), &|x| score(d, x))
    }
}

type Method<'m, T> = dyn Fn(&Operand<'_, T>) -> Result<ArrayD<T>> + 'm;

fn each<T: Float>(arguments: impl Iterator<Item = f64>, method: &Method<'_, T>) -> Result<Vec<f64>> {
    let arguments = Operand::owned(arguments.map(T::narrow).collect::<Array1<T>>().into_dyn());
    Ok(method(&arguments)?.iter().map(|value| value.widen()).collect())
}

/// The quantiles whose tail on one side is e^−depth.
fn at_depths<T: Float>(d: &dyn Raw<T>, upper: bool, depths: &[f64]) -> Result<Vec<f64>> {
    each(depths.iter().map(|depth| -depth), &|level| quantile(d, Side { upper, log: true }, level))
}

/// A discrete distribution's atoms, unless they are so many that its quantile is nearly smooth.
fn atoms<T: Float>(d: &dyn Raw<T>, kind: Kind) -> Result<Option<Rule>> {
    if kind != Kind::Discrete {
        return Ok(None);
    }
    // One atom further, for the variance of a distribution that is nearly certain.
    let (first, last) = (at_depths(d, false, &[60.0])?[0] - 1.0, at_depths(d, true, &[60.0])?[0] + 1.0);
    if !(0.0..=1e6).contains(&(last - first)) {
        return Ok(None);
    }
    let values = || (0..=(last - first) as u32).map(|step| first + f64::from(step));
    let weights: Vec<f64> = each(values(), &|x| score(d, x))?.into_iter().map(exp).collect();
    let mass: f64 = weights.iter().sum();
    let nodes: Vec<_> = values().zip(weights).map(|(x, weight)| Node { x, weight: weight / mass }).collect();
    let centre = nodes.iter().max_by(|a, b| a.weight.total_cmp(&b.weight)).map_or(first, |node| node.x);
    Ok(Some(Rule { nodes, centre, tails: Vec::new() }))
}

/// −ln of the tail at `t` under the tanh-sinh substitution of Takahasi and Mori (1974).
fn depth(t: f64) -> f64 {
    softplus(PI * (exp(t) - exp(-t)) / 2.0)
}

/// A range of t on one side of the median.
struct Panel {
    upper: bool,
    from: f64,
    to: f64,
    nodes: Vec<Node>,
    /// The sums of the first two powers about the centre.
    sums: [f64; 2],
    /// How far splitting its parent moved those sums.
    errors: [f64; 2],
}

impl Panel {
    fn new<T: Float>(d: &dyn Raw<T>, centre: f64, upper: bool, [from, to]: [f64; 2]) -> Result<Self> {
        let half = (to - from) / 2.0;
        let rule = || {
            LEGENDRE
                .iter()
                .flat_map(|&(node, weight)| [-node, node].map(|node| (from + half * (1.0 + node), half * weight)))
        };
        let depths: Vec<f64> = rule().map(|(t, _)| depth(t)).collect();
        let nodes = rule().zip(&depths).zip(at_depths(d, upper, &depths)?).map(|(((t, weight), &depth), x)| {
            let tail = exp(-depth);
            Node { x, weight: weight * PI * (exp(t) + exp(-t)) / 2.0 * tail * (1.0 - tail) }
        });
        let nodes: Vec<_> = nodes.collect();
        let sum = |order| {
            nodes.iter().map(|node| (0..order).fold(node.weight, |term, _| term * (node.x - centre).abs())).sum()
        };
        Ok(Self { upper, from, to, sums: [sum(1), sum(2)], nodes, errors: [f64::INFINITY; 2] })
    }
}

/// Gauss–Legendre panels over t. The worst is split until all settle, which finds the kinks and jumps of a quantile.
fn quadrature<T: Float>(d: &dyn Raw<T>) -> Result<Rule> {
    let centre = at_depths(d, false, &[depth(0.0)])?[0];
    let (mut panels, mut tails) = (Vec::new(), Vec::new());
    for upper in [false, true] {
        // Stop where the quantile overflows. A tail so heavy is continued as a power law.
        let depths: Vec<f64> = (0..=(4.0 * REACH) as u32).map(|i| depth(f64::from(i) / 4.0)).collect();
        let probes = at_depths(d, upper, &depths)?;
        let last = probes.iter().rposition(|x| x.abs() < T::max_value().widen() / 4.0).unwrap_or(0).max(1);
        let (offset, span) = (probes[last] - centre, depths[last] - depths[last - 1]);
        let before = probes[last - 1] - centre;
        let growth = if before == 0.0 { 0.0 } else { ln(offset / before) / span };
        tails.push(PowerTail { depth: depths[last], offset, growth });
        for start in (0..last).step_by(6) {
            panels.push(Panel::new(d, centre, upper, [start, last.min(start + 6)].map(|i| i as f64 / 4.0))?);
        }
    }
    for _ in 0..300 {
        let sizes = [0, 1].map(|power| panels.iter().map(|panel| panel.sums[power]).sum::<f64>());
        // Quantiles are rounded, which bounds the accuracy when the spread is small beside the centre.
        let tolerance = T::epsilon().widen() * (64.0 + (centre.abs() / sizes[0]).min(1e6));
        let error = |panel: &Panel| f64::max(panel.errors[0] / sizes[0], panel.errors[1] / sizes[1]);
        let unsettled = (0..panels.len()).filter(|&i| error(&panels[i]) > tolerance);
        let Some(worst) = unsettled.max_by(|&a, &b| error(&panels[a]).total_cmp(&error(&panels[b]))) else { break };
        let Panel { upper, from, to, sums, .. } = panels.swap_remove(worst);
        let middle = (from + to) / 2.0;
        let halves = [Panel::new(d, centre, upper, [from, middle])?, Panel::new(d, centre, upper, [middle, to])?];
        let errors = [0, 1].map(|power| (halves[0].sums[power] + halves[1].sums[power] - sums[power]).abs());
        panels.extend(halves.map(|half| Panel { errors, ..half }));
    }
    Ok(Rule { nodes: panels.into_iter().flat_map(|panel| panel.nodes).collect(), centre, tails })
}
