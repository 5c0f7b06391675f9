//! What `biject_to` does for the commonest sets, as plain arithmetic.
//!
//! A model turns these steps into instructions, which for a few numbers take a fraction of the time of a transform's stage.

use crate::Result;
use crate::autodiff::{Tape, Var};
use crate::constraint::{Constraint, Region};
use crate::engine::Operand;
use crate::graph::function;
use crate::math::ln;
use crate::shape::size;
use crate::transform::curve::Curve;
use crate::transform::curves::{Interval, log_sigmoid_slope, log_tanh_slope};
use ndarray::Axis;

/// The most numbers in an event whose map is spelt out number by number.
const SPELT_OUT: usize = 16;

/// A constrained value, and numbers that add up to the logarithm of its Jacobian.
pub(super) type Mapped<'t> = (Var<'t>, Option<Var<'t>>);

/// The map of `x` onto a value of this shape, unless the transform itself should be run.
#[inline]
pub(super) fn onto<'t>(
    tape: &'t Tape,
    x: Var<'t>,
    shape: &[usize],
    constraint: &Constraint<'_>,
) -> Result<Option<Mapped<'t>>> {
    let (region, free) = (constraint.region, x.shape());
    if region.rank() == 0 {
        return interval(tape, x, &constraint.ends).map(Some);
    }
    let (&len, batch) = free.split_last().expect("the transform has checked the shape");
    if size(&free) == 0 || len > SPELT_OUT {
        return Ok(None);
    }
    let last = Axis(batch.len());
    let x: Vec<_> = (0..len).map(|i| x.index_axis(last, i)).collect();
    let [numbers, log_slopes] = match region {
        Region::Ordered | Region::PositiveOrdered => ordered(&x, region == Region::PositiveOrdered),
        Region::Simplex => simplex(&x),
        Region::CorrelationCholesky => correlation_factor(tape, &x, (batch, shape[shape.len() - 1]))?,
        _ => return Ok(None),
    };
    // A parameter's value must be all the results of one step.
    let value = tape.stack_along(last, &numbers).reshape(shape);
    let value = tape.wrap(tape.with_graph(|graph| graph.copied(&value.view()))?);
    Ok(Some((value, (!log_slopes.is_empty()).then(|| tape.stack(&log_slopes)))))
}

#[inline]
fn interval<'t>(tape: &'t Tape, x: Var<'t>, ends @ [low, high]: &[Operand<'_, f64>; 2]) -> Result<Mapped<'t>> {
    let all =
        |end: &Operand<'_, f64>, test: fn(f64) -> bool| end.to_array().is_ok_and(|own| own.iter().all(|&x| test(x)));
    Ok(match ends.each_ref().map(|end| all(end, f64::is_infinite)) {
        [true, true] => (x, None),
        [false, true] if all(low, |low| low == 0.0) => (x.exp(), Some(x)),
        [false, true] if all(low, f64::is_finite) => (x.exp() + low, Some(x)),
        _ => {
            let [value, log_slope] = tape.with_graph(|graph| {
                let inputs = [&x.view(), &graph.view_of(low)?, &graph.view_of(high)?];
                let value = graph.function(function!([x, low, high] => Interval::forward(x, [low, high])), &inputs)?;
                Ok([value, graph.function(function!([x, low, high] => Interval::log_slope(x, [low, high])), &inputs)?])
            })?;
            (tape.wrap(value), Some(tape.wrap(log_slope)))
        }
    })
}

#[inline]
fn ordered<'t>(x: &[Var<'t>], is_positive: bool) -> [Vec<Var<'t>>; 2] {
    let mut numbers = vec![if is_positive { x[0].exp() } else { x[0] }];
    x[1..].iter().for_each(|gap| numbers.push(numbers[numbers.len() - 1] + gap.exp()));
    [numbers, x[usize::from(!is_positive)..].to_vec()]
}

#[inline]
fn simplex<'t>(x: &[Var<'t>]) -> [Vec<Var<'t>>; 2] {
    let (mut shares, mut log_slopes, mut rest) = (Vec::new(), Vec::new(), None);
    for (later, &own) in (0..x.len()).rev().zip(x) {
        let logit = if later == 0 { own } else { own - ln((later + 1) as f64) };
        shares.push(times(rest, logit.sigmoid()));
        rest = Some(times(rest, (-logit).sigmoid()));
        log_slopes.push(logit.then(|graph, own| graph.function(function!([x] => log_sigmoid_slope(x)), &[own])));
        // Each break shortens the stick for all the later ones.
        log_slopes.extend((later > 0).then(|| logit.softplus() * -(later as f64)));
    }
    shares.extend(rest);
    [shares, log_slopes]
}

#[inline]
fn correlation_factor<'t>(
    tape: &'t Tape,
    mut x: &[Var<'t>],
    (batch, dim): (&[usize], usize),
) -> Result<[Vec<Var<'t>>; 2]> {
    let (zero, one) = (tape.constant(0.0)?.expand(batch), tape.constant(1.0)?.expand(batch));
    let (mut factor, mut log_slopes) = (vec![zero; dim * dim], Vec::new());
    for (i, row) in factor.chunks_exact_mut(dim).enumerate() {
        // The length that is left of the row.
        let mut rest = None;
        for (j, &own) in x.split_off(..i).expect("the transform has checked the shape").iter().enumerate() {
            let log_root = own.then(|graph, own| graph.function(function!([x] => log_tanh_slope(x) * 0.5), &[own]));
            (row[j], rest) = (times(rest, own.tanh()), Some(times(rest, log_root.exp())));
            log_slopes.push(log_root * (i - j + 1) as f64);
        }
        row[i] = rest.unwrap_or(one);
    }
    Ok([factor, log_slopes])
}

/// The product, where no first factor stands for 1.
#[inline]
fn times<'t>(first: Option<Var<'t>>, second: Var<'t>) -> Var<'t> {
    first.map_or(second, |first| first * second)
}
