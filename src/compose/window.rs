//! The mass between two points, right deep in a tail and when the points are close.

use super::base::{BLOCK, Kind, chain, expanded, gather, score};
use super::tails::log_tails;
use crate::distribution::raw::Raw;
use crate::engine::{Operand, Sink};
use crate::math::special::LEGENDRE;
use crate::math::{Lane, Real, abs, exp, ln, ln_1m_exp, ln_add_exp, min};
use crate::transform::arrays::{Sinks, lanewise, times, zip};
use crate::{DynDistribution, Float, Result};
use ndarray::{Array2, ArrayD};

/// Points, with the base's `log_cdf` and `log_sf` at them.
#[derive(Clone, Debug)]
pub(super) struct Cut<'a, T: Float> {
    pub at: Operand<'a, T>,
    pub lower: Operand<'a, T>,
    pub upper: Operand<'a, T>,
}

impl<'a, T: Float> Cut<'a, T> {
    pub fn new(base: &dyn Raw<T>, at: Operand<'a, T>) -> Result<Self> {
        let [lower, upper] = log_tails(base, &at)?.map(Operand::owned);
        Ok(Self { at, lower, upper })
    }

    pub fn map(&self, change: impl Fn(&Operand<'a, T>) -> Operand<'a, T>) -> Self {
        Self { at: change(&self.at), lower: change(&self.lower), upper: change(&self.upper) }
    }
}

/// The log of the share of a tail below which a difference of tails has lost too many digits.
pub(super) fn narrow<T: Float>() -> f64 {
    if T::SINGLE { -3.0 } else { -6.0 }
}

/// ln P(from < X ≤ to), as a difference within the smaller tail that holds the interval.
pub(super) fn log_mass<T: Float>(
    (base, kind): (&DynDistribution<'_, T>, Kind),
    from: &Cut<'_, T>,
    to: &Cut<'_, T>,
) -> Result<ArrayD<T>> {
    let mut mass = lanewise!([&from.lower, &from.upper, &to.lower, &to.upper], |below, from, to, above| {
        let (outer, inner) = if to < from { (to, below) } else { (from, above) };
        if inner >= outer { Lane::of(f64::NEG_INFINITY) } else { outer + ln_1m_exp(inner - outer) }
    })?;
    if kind != Kind::Continuous {
        return Ok(mass);
    }
    let outer = lanewise!([&mass, &from.upper, &to.lower, &from.at, &to.at], |mass, upper, lower, from, to| {
        let cancelled = (mass - min(upper, lower) < narrow::<T>()) & (from < to) & (to - from < f64::INFINITY);
        if cancelled { min(upper, lower) } else { Lane::of(f64::NAN) }
    })?;
    let (shape, outer) = (outer.shape(), outer.as_slice().expect("the engine's arrays are row-major"));
    let cancelled: Vec<usize> = (0..outer.len()).filter(|&i| !outer[i].is_nan()).collect();
    for positions in cancelled.chunks(BLOCK) {
        let change = gather(shape, positions);
        let chosen = expanded(base.clone(), shape)?.raw_rebatch(&change)?;
        let integrals = integrate(&chosen, &change.operand(&from.at, 0), &change.operand(&to.at, 0))?;
        let mass = mass.as_slice_mut().expect("the engine's arrays are row-major");
        for (&i, integral) in positions.iter().zip(integrals) {
            // The rule can miss a kink or a spike, so it may only supply digits that the difference lacks.
            let (outer, rough) = (outer[i].widen(), mass[i].widen());
            if abs(exp(integral - outer) - exp(rough - outer)) <= 256.0 * T::epsilon().widen() * (1.0 - outer) {
                mass[i] = T::narrow(integral);
            }
        }
    }
    Ok(mass)
}

/// The log of the integral of each density in a batch of rank 1, by the Gauss–Legendre rule.
fn integrate<T: Float>(d: &dyn Raw<T>, from: &Operand<'_, T>, to: &Operand<'_, T>) -> Result<Vec<f64>> {
    let rule: Vec<_> = LEGENDRE.iter().flat_map(|&(node, weight)| [(-node, weight), (node, weight)]).collect();
    let nodes = Array2::from_shape_fn((rule.len(), 1), |(i, _)| T::narrow((1.0 + rule[i].0) / 2.0)).into_dyn();
    let points = zip([&nodes, from, to], &|[node, from, to]| from + (to - from) * node)?;
    let logs = score(d, &Operand::owned(points))?;
    let one = |i: usize| {
        let terms = rule.iter().enumerate().map(|(node, (_, weight))| logs[[node, i]].widen() + ln(weight / 2.0));
        terms.fold(f64::NEG_INFINITY, ln_add_exp) + ln(to.input().get(&[i]).widen() - from.input().get(&[i]).widen())
    };
    Ok((0..d.raw_batch()[0]).map(one).collect())
}

/// Adds the gradient of `Σ weights · mass`, where `mass` is the [`log_mass`] between the two cuts.
pub(super) fn log_mass_grad<T: Float>(
    base: &dyn Raw<T>,
    (from, by_from): (&Cut<'_, T>, &mut Option<Sink<'_, T>>),
    (to, by_to): (&Cut<'_, T>, &mut Option<Sink<'_, T>>),
    [mass, weights]: [&Operand<'_, T>; 2],
    parameters: Sinks<'_, '_, T>,
) -> Result<()> {
    for upper in [false, true] {
        let scaled = |cut: &Cut<'_, T>, sign: f64| {
            let (own, sign) = if upper { (&cut.upper, -sign) } else { (&cut.lower, sign) };
            zip([weights, mass, own, &from.upper, &to.lower], &|[weight, mass, own, from, to]| {
                if (to < from) == upper { 0.0 } else { times(weight, sign * exp(own - mass)) }
            })
        };
        chain(base, Some(upper), (&from.at, by_from), &scaled(from, -1.0)?, parameters)?;
        chain(base, Some(upper), (&to.at, by_to), &scaled(to, 1.0)?, parameters)?;
    }
    Ok(())
}
