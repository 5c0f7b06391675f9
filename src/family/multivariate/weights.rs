//! The weights of categories, given as `probs` or as `logits`. They are the last parameter of a family.

use super::given::Given;
use crate::distribution::events::{Batch, Role};
use crate::engine::events::{Block, Job, Lines, Rows, Table, add_each, pulled_back, tabulate};
use crate::engine::{Operand, Sink, collect};
use crate::family::Domain;
use crate::shape::Shape;
use crate::simd::{self, TILE, dispatch, greatest};
use crate::{Float, Result};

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
        self.normalized(Weights::normalize_rows)
    }

    pub(crate) fn log_probs(&self) -> Result<Table> {
        self.normalized(Weights::log_normalize_rows)
    }

    fn normalized(&self, normalize: fn(Weights, Lines<'_>, &mut [f64])) -> Result<Table> {
        let (form, rows) = (Weights::of(self), self.weights()?);
        let (shape, count) = (Shape::new(rows.batch()), rows.width());
        let job = Job::new(&shape, [rows], count.saturating_mul(4).saturating_add(10))?;
        let kernel = |block: &Block<'_>, _: &mut [f64], out: &mut [f64]| normalize(form, block.lines::<1>()[0], out);
        collect(|target| job.fill_blocks(&[count], target, &kernel)).map(Table::new)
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
