//! The Dirichlet-multinomial distribution.

use super::classes::likeliest;
use super::dirichlet::{concentrations, shares};
use super::edges::are_counts;
use super::gamma_steps::digamma_step;
use super::given::Given;
use super::multinomial::{self, scatter_trials};
use super::shares::{apportion, share_covariance, share_shape};
use crate::distribution::blocks::Blockwise;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::Raw;
use crate::distribution::raw::Statistic::{self, *};
use crate::engine::events::{Block, Job, Rows, add_each};
use crate::engine::{IntoOperand, Target};
use crate::family::Domain;
use crate::math::{Plain, count_peak, deviance_given, gamma_peak, is_normal, ln};
use crate::transform::Constraint;
use crate::{Distribution, Float, Key, Result};
use ndarray::ArrayD;

/// The multinomial distribution with Dirichlet probabilities: n! Γ(A) / Γ(n + A) · Π Γ(x_j + a_j) / (x_j! Γ(a_j)), where
/// n is `total_count`, a is `concentration` and A = Σ a.
///
/// It matches `scipy.stats.dirichlet_multinomial(concentration, total_count)`.
///
/// ```
/// use ndprob::prelude::*;
///
/// // With a flat prior the six ways to share out two trials are equally likely.
/// let p: f64 = DirichletMultinomial::new(2, [1.0; 3])?.prob([0, 2, 0])?.item()?;
/// assert!((p - 1.0 / 6.0).abs() < 1e-14);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DirichletMultinomial<'a, T: Float = f64>(Batch<'a, T>);

impl<'a, T: Float> DirichletMultinomial<'a, T> {
    /// From the number of trials, and concentrations along the last axis.
    pub fn new(total_count: impl IntoOperand<'a, T>, concentration: impl IntoOperand<'a, T>) -> Result<Self> {
        const NAME: &str = "DirichletMultinomial";
        let trials = Given::number("total_count", total_count.into_operand()?, Domain::Count);
        let given = concentrations(NAME, concentration.into_operand()?)?;
        Batch::new(NAME, &given.event.clone(), vec![trials, given]).map(Self)
    }

    fn cost(&self) -> usize {
        self.0.event[0].saturating_mul(100)
    }

    fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        let count = self.0.event[0];
        let terms = Rows::derived(count.saturating_add(1), terms);
        let inputs = [terms, self.0.rows(0)?, self.0.rows(1)?, self.0.value(&ask)?];
        self.0.answer(ask, inputs, [0, self.cost()], |[terms, trials, a, x], _, weight, [_, by_a]| {
            if !are_counts::<T>(x, trials[0]) {
                return f64::NEG_INFINITY;
            }
            let of_total = if by_a.is_empty() { 0.0 } else { digamma_step(a.iter().sum(), trials[0]) };
            add_each(by_a, |j| weight * (digamma_step(a[j], x[j]) - of_total));
            let term = |(j, (&quick, column))| {
                let term = if f64::is_finite(quick) { quick } else { column_term(column) };
                if j == count { -term } else { term }
            };
            terms.iter().zip(columns([trials, a, x])).enumerate().map(term).sum()
        })
    }
}

/// The counts and the concentrations are the rows of a table. For each column and then for their sum, this gives the two
/// cells, the two rows' sums, and how far the count is below what independence would give.
#[inline(always)]
fn columns([trials, a, x]: [&[f64]; 3]) -> impl Iterator<Item = [f64; 5]> {
    let (trials, prior) = (trials[0], a.iter().sum::<f64>());
    let shares = [trials, prior].map(|row| row / (prior + trials));
    let column = move |(&a, &x): (&f64, &f64)| [x, a, trials, prior, a * shares[0] - x * shares[1]];
    a.iter().zip(x).map(column).chain([[trials, prior, trials, prior, 0.0]])
}

/// The log-probability is the sum of this over the columns, less that of their sum.
#[inline(always)]
fn column_term<R: Plain>([x, a, trials, prior, gap]: [R; 5]) -> R {
    #[inline(always)]
    fn cell<R: Plain>(count: R, [row, column, total]: [R; 3], excess: R) -> R {
        match row * (column / total) {
            mean if is_normal(mean) | (count == 0.0) => deviance_given(count, mean, excess),
            _ if R::LANE => R::of(f64::NAN),
            _ => count * (ln(count) - ln(row) - ln(column) + ln(total)) + excess,
        }
    }
    let (column, total) = (a + x, prior + trials);
    let peaks = count_peak(x) + (gamma_peak(a) - gamma_peak(column));
    peaks - cell(x, [trials, column, total], gap) - cell(a, [prior, column, total], -gap)
}

#[inline]
fn terms(block: &Block<'_>, out: &mut [f64]) {
    block.across(out, columns, column_term);
}

impl<T: Float> Distribution<T> for DirichletMultinomial<'_, T> {}

impl<T: Float> Blockwise<T> for DirichletMultinomial<'_, T> {
    block_methods!();

    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        let (count, inputs) = (self.0.event[0], [self.0.rows(0)?, self.0.rows(1)?.gamma(key.stream(0))]);
        Job::new(shape, inputs, self.cost())?.with_room(count).fill_blocks(&[count], target, &|block, room, out| {
            out.chunks_exact_mut(count).enumerate().for_each(|(i, row)| shares(block.rows::<2>(i)[1], room, row));
            scatter_trials(block, key, out);
        })
    }
}

impl<T: Float> Raw<T> for DirichletMultinomial<'_, T> {
    common_methods!();

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(multinomial::support(&self.0))
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        let known = &[Mean, Variance, Covariance, Skewness, Kurtosis, Mode];
        let inputs = [self.0.rows(0)?, self.0.rows(1)?];
        self.0.summarize((statistic, known), inputs, self.0.event[0], |statistic, [trials, a], room, out| {
            let (n, total) = (trials[0], a.iter().sum::<f64>());
            match statistic {
                Mean => out.iter_mut().zip(a).for_each(|(mean, a)| *mean = n * (a / total)),
                Skewness | Kurtosis => share_shape(statistic, a, [n, total], out),
                Mode => {
                    // A further trial multiplies the probability by 1 + (a − 1) / (count + 1). If no concentration
                    // exceeds 1, the greatest takes every trial.
                    let best = likeliest(a);
                    room.iter_mut().zip(a).for_each(|(excess, a)| *excess = (a - 1.0).max(0.0));
                    room[best] = if a[best] > 1.0 { room[best] } else { 1.0 };
                    apportion(n, room, out);
                }
                _ => share_covariance(a, n * ((n + total) / (1.0 + total)), out),
            }
        })
    }
}
