//! The weights of categories, given as `probs` or as `logits`. They are the last parameter of a family.

use super::given::Given;
use crate::distribution::events::{Batch, Role};
use crate::engine::events::{Rows, Table, add_each, pulled_back, tabulate};
use crate::engine::{Operand, Sink};
use crate::family::Domain;
use crate::math::{Lane, exp, ln, ln_1p};
use crate::simd::{self, TILE, dispatch, greatest};
use crate::{Float, Result};
use std::hint::black_box;

/// How weights are given.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Weights {
    Probs,
    Logits,
}

impl Weights {
    /// The form of a family's weights.
    pub fn of<T>(batch: &Batch<'_, T>) -> Self {
        if batch.given.last().is_some_and(|weights| weights.name == "logits") { Self::Logits } else { Self::Probs }
    }

    /// Checks the weights. Kernels then differentiate in the normalised log-probabilities.
    pub fn given<'a, T: Float>(self, family: &'static str, operand: Operand<'a, T>) -> Result<Given<'a, T>> {
        let (name, domain, least, cause) = match self {
            Self::Probs => ("probs", Domain::NonNegative, 0.0, "are all zero"),
            Self::Logits => ("logits", Domain::Logarithm, f64::NEG_INFINITY, "are all -inf"),
        };
        let given = Given::events((family, name), operand, 1, domain)?;
        // One pass checks the elements and the rows. Only a failure pays to find which element is at fault.
        let checked = tabulate((family, name), [given.rows()?], [1, 0, given.event[0]], |[row], _, _| {
            if is_valid(row, least) { Ok(()) } else { Err(cause) }
        });
        if let Err(error) = checked {
            return domain.check((family, name), &given.operand).and(Err(error));
        }
        Ok(given.with_role(Role::Derived(pull_back)).checked())
    }

    /// For each `len` elements of `out`, weights in proportion to `row(i)`, with a finite sum.
    #[inline(always)]
    pub fn scale_rows<'r>(self, row: impl Fn(usize) -> &'r [f64], len: usize, out: &mut [f64]) {
        dispatch(
            out,
            #[inline(always)]
            |out| {
                for (i, out) in out.chunks_exact_mut(len).enumerate() {
                    let (row, peak) = (row(i), greatest(row(i)));
                    // A power of two changes no digits.
                    let (shift, factor) = match self {
                        Self::Logits => (peak, 1.0),
                        Self::Probs if peak > 1e200 => (0.0, 0.5f64.powi(128)),
                        Self::Probs if peak < 1e-200 => (0.0, 2f64.powi(128)),
                        Self::Probs => (0.0, 1.0),
                    };
                    for (slot, &weight) in out.iter_mut().zip(row) {
                        *slot = (weight - shift) * factor;
                    }
                }
            },
        );
        if self == Self::Logits {
            exponentiate(out);
        }
    }

    #[inline(never)]
    pub fn scale(self, row: &[f64], out: &mut [f64]) {
        self.scale_rows(|_| row, row.len(), out);
    }

    /// The probabilities.
    #[inline]
    pub fn normalize(self, row: &[f64], out: &mut [f64]) {
        self.scale(row, out);
        let total = simd::sum(out);
        out.iter_mut().for_each(|weight| *weight /= total);
    }

    /// The log-probabilities. That of a nearly certain category keeps its digits.
    #[inline]
    pub fn log_normalize(self, row: &[f64], out: &mut [f64]) {
        self.scale(row, out);
        let peak = greatest(row);
        let place = row.iter().position(|&weight| weight == peak).unwrap_or(0);
        let largest = std::mem::take(&mut out[place]);
        let excess = ln_1p(simd::sum(out) / largest);
        if self == Self::Logits {
            return out.iter_mut().zip(row).for_each(|(slot, logit)| *slot = logit - peak - excess);
        }
        for (slot, &weight) in out.iter_mut().zip(row) {
            *slot = if (weight / peak).is_normal() { ln(weight / peak) } else { ln(weight) - ln(peak) } - excess;
        }
    }
}

#[inline]
fn exponentiate(logs: &mut [f64]) {
    black_box(dispatch(
        logs,
        #[inline(always)]
        |logs| {
            // Only a loop with a reduction has several vectors interleaved.
            let mut any = false;
            for log in logs {
                *log = exp(Lane(*log)).0;
                any |= log.is_nan();
            }
            any
        },
    ));
}

/// Hints that what follows a row in memory will soon be read.
#[inline(always)]
pub(super) fn prefetch_after(row: &[f64]) {
    simd::prefetch_beyond(&row[..row.len().min(TILE)], size_of::<[f64; TILE]>());
}

#[inline]
fn is_valid(row: &[f64], least: f64) -> bool {
    prefetch_after(row);
    dispatch(
        &mut (),
        #[inline(always)]
        |()| {
            let (mut bad, mut alive) = (0u64, 0u64);
            for &weight in row {
                bad |= u64::from(!((weight >= least) & (weight < f64::INFINITY)));
                alive |= u64::from(weight > least);
            }
            bad == 0 && alive != 0
        },
    )
}

impl<'a, T: Float> Batch<'a, T> {
    /// The rows of the weights, as they were given.
    pub(super) fn weights(&self) -> Result<Rows<'a, T>> {
        self.rows(self.given.len() - 1)
    }

    /// A table with `per_category` numbers for each category, made by `kernel(form, weights, room, row)`.
    pub(super) fn weight_table(
        &self,
        [per_category, room]: [usize; 2],
        kernel: fn(Weights, &[f64], &mut [f64], &mut [f64]),
    ) -> Result<Table> {
        let (form, rows) = (Weights::of(self), self.weights()?);
        let sizes = [per_category, room, 5 * per_category].map(|each| rows.width().saturating_mul(each));
        tabulate((self.name, "weights"), [rows], sizes, |[weights], room, out| {
            kernel(form, weights, room, out);
            Ok(())
        })
    }

    pub(super) fn probs(&self) -> Result<Table> {
        self.weight_table([1, 0], |form, weights, _, out| form.normalize(weights, out))
    }

    pub(crate) fn log_probs(&self) -> Result<Table> {
        self.weight_table([1, 0], |form, weights, _, out| form.log_normalize(weights, out))
    }
}

/// Adds a gradient for the normalised log-probabilities into the sink for the user's weights.
pub(super) fn pull_back<T: Float>(batch: &Batch<'_, T>, gradient: &Operand<'_, T>, sink: Sink<'_, T>) -> Result<()> {
    let (form, weights) = (Weights::of(batch), batch.weights()?);
    let len = weights.width();
    pulled_back(weights, gradient, (sink, &[len]), [len, 5 * len], |weights, gradient, probs, sum| {
        form.normalize(weights, probs);
        let (total, inverse_mass) = (simd::sum(gradient), greatest(probs) / greatest(weights));
        add_each(sum, |j| match form {
            Weights::Logits => gradient[j] - probs[j] * total,
            Weights::Probs if gradient[j] == 0.0 => -total * inverse_mass,
            Weights::Probs => gradient[j] / weights[j] - total * inverse_mass,
        });
    })
}
