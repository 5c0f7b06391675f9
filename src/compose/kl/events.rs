//! Runs the divergences of families whose parameters have an event axis.

use super::{Pair, gaussian, laws};
use crate::distribution::events::{Batch, Role};
use crate::engine::events::{Job, Rows, add_each};
use crate::engine::{Operand, Sink, collect, filled};
use crate::error::ensure;
use crate::math::{Real, max};
use crate::transform::arrays::Sinks;
use crate::transform::tape::{self, Taped, sum};
use crate::{Float, Result};
use ndarray::ArrayD;

/// One distribution's rows: its parameters, or the Cholesky factor or log-probabilities derived from one. The rest are empty.
pub(super) type Side<'s, R> = [&'s [R]; 3];
/// Where the weighted gradients in both sides' rows are added. They are empty, and the weight is 0, if none is wanted.
pub(super) type Gradients<'g> = [&'g mut [f64]; 6];
type Kernel = fn(Side<'_, f64>, Side<'_, f64>, f64, Gradients<'_>) -> f64;

/// A [`Kernel`] from a formula over any `Real`.
macro_rules! taped {
    ($formula:path) => {
        |p, q, weight, gradients| {
            if weight == 0.0 { $formula(p, q) } else { on_tape($formula, [p, q], weight, gradients) }
        }
    };
}

#[inline]
fn on_tape(
    formula: fn(Side<'_, Taped>, Side<'_, Taped>) -> Taped,
    sides: [Side<'_, f64>; 2],
    weight: f64,
    gradients: Gradients<'_>,
) -> f64 {
    let (value, slopes) = tape::differentiate(&sides.concat().concat(), |mut all| {
        let [p, q] = sides.map(|side| side.map(|row| all.split_off(..row.len()).unwrap_or_default()));
        formula(p, q)
    });
    let mut start = 0;
    for (gradient, row) in gradients.into_iter().zip(sides.as_flattened()).filter(|_| !value.is_infinite()) {
        add_each(gradient, |i| weight * slopes[start + i]);
        start += row.len();
    }
    value
}

fn categories<R: Real>([p, ..]: Side<'_, R>, [q, ..]: Side<'_, R>) -> R {
    sum(p.iter().zip(q).map(|(&p, &q)| laws::outcome(p, q)))
}

fn dirichlet<R: Real>([p, ..]: Side<'_, R>, [q, ..]: Side<'_, R>) -> R {
    laws::dirichlet(p, q)
}

fn logistic_normal<R: Real>([loc, scale, _]: Side<'_, R>, [centre, unit, _]: Side<'_, R>) -> R {
    sum((0..loc.len()).map(|i| laws::normal([loc[i], scale[i]], [centre[i], unit[i]])))
}

fn has_categories<T>(batch: &Batch<'_, T>) -> bool {
    matches!(batch.name, "Categorical" | "OneHotCategorical")
}

fn kernel<T: Float>(pair: &Pair<'_, T>, [p, q]: [&Batch<'_, T>; 2]) -> Result<Kernel> {
    const DENSE: &str = "MultivariateNormal";
    const LOW_RANK: &str = "LowRankMultivariateNormal";
    Ok(match (p.name, q.name) {
        (DENSE, DENSE) => gaussian::normal,
        (DENSE | LOW_RANK, DENSE | LOW_RANK) => taped!(gaussian::low_rank),
        ("Wishart", "Wishart") => gaussian::wishart,
        ("Dirichlet", "Dirichlet") => taped!(dirichlet),
        ("LogisticNormal", "LogisticNormal") => taped!(logistic_normal),
        _ if has_categories(p) && has_categories(q) => {
            let (own, other) = (p.given[0].event[0], q.given[0].event[0]);
            ensure!(own == other, Shape, "KL divergence: one has {own} categories, and the other {other}");
            taped!(categories)
        }
        _ => return Err(pair.no_closed_form()),
    })
}

fn rows<'r, T: Float>(batch: &Batch<'r, T>, index: usize) -> Result<Rows<'r, T>> {
    match batch.given.get(index).map(|given| given.role) {
        Some(Role::Derived(_)) if has_categories(batch) => Ok(batch.log_probs()?.rows()),
        Some(Role::Derived(_)) => Ok(batch.table(0)),
        Some(_) => batch.rows(index),
        None => Rows::of(&Operand::scalar(T::zero()), &[]),
    }
}

fn job<'j, T: Float>(pair: &'j Pair<'_, T>, [p, q]: [&Batch<'j, T>; 2]) -> Result<Job<'j, T, 6>> {
    let inputs = [rows(p, 0)?, rows(p, 1)?, rows(p, 2)?, rows(q, 0)?, rows(q, 1)?, rows(q, 2)?];
    let cost = inputs.iter().map(Rows::width).sum::<usize>().saturating_mul(20);
    Job::new(&pair.shape, inputs, cost)
}

/// The rows of a job, without the fillers.
fn sides<'s, T>(batches: [&Batch<'_, T>; 2], rows: [&'s [f64]; 6]) -> [Side<'s, f64>; 2] {
    [0, 1]
        .map(|side| [0, 1, 2].map(|index| if index < batches[side].given.len() { rows[3 * side + index] } else { &[] }))
}

pub(super) fn values<T: Float>(pair: &Pair<'_, T>, batches: [&Batch<'_, T>; 2]) -> Result<ArrayD<T>> {
    let (kernel, job) = (kernel(pair, batches)?, job(pair, batches)?);
    collect(|target| {
        job.fill(&[], target, |rows, _, out| {
            let [p, q] = sides(batches, rows);
            out[0] = max(kernel(p, q, 0.0, Default::default()), 0.0);
        })
    })
}

pub(super) fn differentiate<T: Float>(
    pair: &Pair<'_, T>,
    batches: [&Batch<'_, T>; 2],
    weights: &Operand<'_, T>,
    by_p: Sinks<'_, '_, T>,
    by_q: Sinks<'_, '_, T>,
) -> Result<()> {
    let kernel = kernel(pair, batches)?;
    let given = [0, 1, 2, 3, 4, 5].map(|slot| batches[slot / 3].given.get(slot % 3));
    let zeros = given.iter().map(|given| filled(given.map_or(&[], |given| given.operand.shape()), T::zero()));
    let mut staged = zeros.collect::<Result<Vec<_>>>()?;
    let mut slots: [(Option<Sink<'_, T>>, &[usize]); 6] = Default::default();
    for ((slot, array), given) in slots.iter_mut().zip(&mut staged).zip(given) {
        if let Some(given) = given {
            *slot = (Some(Sink::over(array, given.operand.shape())), &given.event);
        }
    }
    job(pair, batches)?.differentiate(Some(weights), slots, |rows, _, weight, gradients| {
        let [p, q] = sides(batches, rows);
        kernel(p, q, weight, gradients)
    })?;
    deliver(batches[0], &staged[..3], by_p)?;
    deliver(batches[1], &staged[3..], by_q)
}

/// Adds the gradients in a side's rows into the sinks of its parameters.
fn deliver<T: Float>(batch: &Batch<'_, T>, staged: &[ArrayD<T>], sinks: Sinks<'_, '_, T>) -> Result<()> {
    for ((given, gradient), sink) in batch.given.iter().zip(staged).zip(sinks) {
        match (given.role, sink) {
            (_, None) => {}
            (Role::Derived(pull_back), Some(sink)) => pull_back(batch, &Operand::borrowed(gradient), sink.reborrow())?,
            (_, Some(sink)) => sink.data.iter_mut().zip(gradient).for_each(|(sum, &term)| *sum += term),
        }
    }
    Ok(())
}
