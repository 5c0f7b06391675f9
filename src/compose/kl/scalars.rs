//! Runs the divergences of univariate families over arrays.

use super::laws::{Reading, divergence, reading};
use super::{Outline, Pair};
use crate::engine::{Operand, Sink, accumulate, for_tiles};
use crate::math::{Dual, Real, max};
use crate::transform::arrays::{Sinks, times, zip};
use crate::{Float, Result};
use ndarray::ArrayD;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

fn read<T: Float, R: Real>(d: &Outline<'_, T>) -> Option<Reading<R>> {
    let names: Vec<String> = d.parameters.iter().map(|parameter| parameter.name()).collect();
    reading(d.axes.name, &names.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Two parameters of each family. A family with one has a filler.
fn operands<'d, T: Float>(pair: &Pair<'d, T>) -> [Operand<'d, T>; 4] {
    [(&pair.p, 0), (&pair.p, 1), (&pair.q, 0), (&pair.q, 1)].map(|(d, index)| {
        d.parameters.get(index).map_or(Operand::scalar(T::zero()), |parameter| parameter.operand.clone())
    })
}

pub(super) fn values<T: Float>(pair: &Pair<'_, T>) -> Result<ArrayD<T>> {
    let (Some(p), Some(q)) = (read::<T, f64>(&pair.p), read(&pair.q)) else { return Err(pair.no_closed_form()) };
    let ([a, b, c, d], unknown) = (operands(pair), AtomicBool::new(false));
    let values = zip([&a, &b, &c, &d], &|[a, b, c, d]| {
        let kl = divergence(p(a, b), q(c, d)).unwrap_or_else(|| {
            unknown.store(true, Relaxed);
            f64::NAN
        });
        max(kl, 0.0)
    })?;
    if unknown.into_inner() { Err(pair.no_closed_form()) } else { Ok(values) }
}

pub(super) fn differentiate<T: Float>(
    pair: &Pair<'_, T>,
    weights: &Operand<'_, T>,
    by_p: Sinks<'_, '_, T>,
    by_q: Sinks<'_, '_, T>,
) -> Result<()> {
    let (Some(p), Some(q)) = (read::<T, Dual<f64, 4>>(&pair.p), read(&pair.q)) else {
        return Err(pair.no_closed_form());
    };
    let mut sinks = [const { None }; 4];
    let (first, second) = sinks.split_at_mut(2);
    for (slot, sink) in first.iter_mut().zip(by_p).take(pair.p.parameters.len()) {
        *slot = sink.as_mut().map(Sink::reborrow);
    }
    for (slot, sink) in second.iter_mut().zip(by_q).take(pair.q.parameters.len()) {
        *slot = sink.as_mut().map(Sink::reborrow);
    }
    let [a, b, c, d] = operands(pair);
    let inputs = [&a, &b, &c, &d, weights].map(|operand| Some(operand.input()));
    accumulate(&pair.shape, 100, &mut sinks, &|range, adder| {
        let mut terms = [const { Vec::new() }; 4];
        for_tiles(inputs, &pair.shape, range, 0, &mut |positions, tiles| {
            for (i, weight) in tiles[4].iter().enumerate() {
                let [a, b, c, d] = [0, 1, 2, 3].map(|index| Dual::variable(tiles[index][i].widen(), index));
                let kl = divergence(p(a, b), q(c, d)).filter(|kl| !kl.value.is_infinite());
                for (terms, slope) in terms.iter_mut().zip(kl.map_or([0.0; 4], |kl| kl.slopes)) {
                    terms.push(T::narrow(times(weight.widen(), slope)));
                }
            }
            for (sink, terms) in terms.iter_mut().enumerate() {
                adder.add(sink, positions.start, terms);
                terms.clear();
            }
        });
    })
}
