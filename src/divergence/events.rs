//! The divergences of families whose parameters are vectors or matrices.

use super::standard::at_least_zero;
use super::within::{self, excess, gamma_shapes, outcome, slope_at_zero};
use crate::column::Column;
use crate::error::ensure;
use crate::family::all as family;
use crate::family::multivariate::{low_rank::LowRankAt, normal::MultivariateNormalAt, wishart::WishartAt};
use crate::family::parts::weights::Weights;
use crate::kernel::Layout;
use crate::law::Structure;
use crate::math::{ln_ratio, sqrt};
use crate::plan::{Derive, Slot};
use crate::{Float, Result, formula};
use std::any::TypeId;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Categories,
    Dirichlet,
    LogisticNormal,
    Dense,
    LowRank,
    Wishart,
    /// A family that has the formula itself.
    Own,
}

/// The formula for one pair.
#[derive(Clone)]
pub(super) struct Formula {
    sorts: [Sort; 2],
    layouts: [Layout; 2],
}

impl Formula {
    pub fn find<T: Float>(families: &[Structure<'_, T>; 2], slots: [&[Slot<'_, T>]; 2]) -> Result<Option<Self>> {
        let [Structure::Events(p, own), Structure::Events(q, other)] = families else { return Ok(None) };
        let known = [
            (TypeId::of::<family::Categorical<'static>>(), Sort::Categories),
            (TypeId::of::<family::OneHotCategorical<'static>>(), Sort::Categories),
            (TypeId::of::<family::Dirichlet<'static>>(), Sort::Dirichlet),
            (TypeId::of::<family::LogisticNormal<'static>>(), Sort::LogisticNormal),
            (TypeId::of::<family::MultivariateNormal<'static>>(), Sort::Dense),
            (TypeId::of::<family::LowRankMultivariateNormal<'static>>(), Sort::LowRank),
            (TypeId::of::<family::Wishart<'static>>(), Sort::Wishart),
        ];
        let has_own = p == q && own.downcast_ref().is_some_and(|own: &Layout| own.divergence.is_some());
        let sort = |id| known.iter().find(|(own, _)| own == id).map(|(_, sort)| *sort).or(has_own.then_some(Sort::Own));
        let [Some(p), Some(q)] = [p, q].map(sort) else { return Ok(None) };
        if p == Sort::Categories && q == p {
            let [own, other] = slots.map(|slots| slots[0].event[0]);
            ensure!(own == other, Shape, "KL divergence: one has {own} categories, and the other {other}");
        }
        let fits = p == q || [p, q].iter().all(|sort| matches!(sort, Sort::Dense | Sort::LowRank));
        Ok(own
            .downcast_ref()
            .cloned()
            .zip(other.downcast_ref().cloned())
            .filter(|_| fits)
            .map(|layouts| Self { sorts: [p, q], layouts: layouts.into() }))
    }

    /// The table of [`of_matrices`](Self::of_matrices), to go in slot `own`. Many means may then share one factorisation.
    pub fn table<'a, T: Float>(&self, [p, q]: [Range<usize>; 2], own: usize) -> Option<Slot<'a, T>> {
        let width = match self.sorts[0] {
            Sort::Dense | Sort::LowRank => 1,
            Sort::Wishart => self.layouts[0].dim() + 1,
            _ => return None,
        };
        // Each family's first slot is its mean or its degrees of freedom, which the table leaves out.
        let uses = p
            .clone()
            .skip(1)
            .chain(q.clone().skip(1))
            .filter(|&index| index < 64)
            .fold(0, |mask, index| mask | 1 << index);
        let formula = self.clone();
        Some(Slot::table(
            &[width],
            [own, own],
            uses,
            Derive::Shared(Arc::new(move |all| Ok(formula.of_matrices([&all[p.clone()], &all[q.clone()]])))),
        ))
    }

    /// The divergence of two normal distributions with equal means, or [`compare`] for two Wishart distributions.
    #[inline]
    fn of_matrices<'t>(&self, [p, q]: [&[Column<'t>]; 2]) -> Column<'t> {
        let ([own, other], dim) = (&self.layouts, self.layouts[0].dim());
        let dense = |layout: &Layout, slots| layout.read::<MultivariateNormalAt<'t>>(slots);
        let (trace, log_dets) = match self.sorts {
            [Sort::Wishart, _] => {
                let (log_ratios, squares) =
                    compare(own.read::<WishartAt<'t>>(p).factor.get(), other.read::<WishartAt<'t>>(q).factor.get());
                return Column::concatenate(&[log_ratios, squares]);
            }
            [Sort::Dense, Sort::Dense] => {
                return of_compared(compare(dense(own, p).factor.get(), dense(other, q).factor.get()));
            }
            [Sort::Dense, _] => {
                let (p, q) = (dense(own, p), other.read::<LowRankAt<'t>>(q));
                (q.covariance().squared_length(p.factor.get().transposed(dim)), [p.log_det, q.log_det])
            }
            [_, Sort::Dense] => {
                let (p, q) = (own.read::<LowRankAt<'t>>(p), dense(other, q));
                let roots = [
                    p.cov_factor.transposed(p.cov_factor.width() / dim),
                    formula!([own = p.cov_diag] => sqrt(own)).as_diagonal(),
                ];
                (q.factor.get().solve(Column::concatenate(&roots)).row_squares(1), [p.log_det, q.log_det])
            }
            _ => {
                let (p, q) = (own.read::<LowRankAt<'t>>(p), other.read::<LowRankAt<'t>>(q));
                let common = q.covariance().squared_length(p.cov_factor.transposed(p.cov_factor.width() / dim));
                (common + q.covariance().trace_over(p.cov_diag), [p.log_det, q.log_det])
            }
        };
        (trace - dim as f64) * 0.5 + (log_dets[1].get() - log_dets[0].get())
    }

    /// `last` is the last slot, which is the [`table`](Self::table) if there is one.
    #[inline]
    pub fn apply<'t>(&self, [p, q]: [&[Column<'t>]; 2], last: Column<'t>) -> Column<'t> {
        let ([own, other], dim) = (&self.layouts, self.layouts[0].dim());
        let shared = || last.present().unwrap_or_else(|| self.of_matrices([p, q]));
        let divergence = match self.sorts[1] {
            Sort::Categories => return categories(own.read(p), other.read(q)),
            Sort::Dirichlet => return within::dirichlet(p[0], q[0]),
            Sort::LogisticNormal => {
                return within::normal_columns::<f64>([p[0], p[1]], [q[0], q[1]]).spread(dim - 1).sum();
            }
            Sort::Own => own.divergence.expect("it was found")(&self.layouts, [p, q]),
            Sort::Dense => {
                other.read::<MultivariateNormalAt<'t>>(q).factor.get().squared_distance(p[0], q[0]) * 0.5 + shared()
            }
            Sort::LowRank => {
                other.read::<LowRankAt<'t>>(q).covariance().squared_length((p[0] - q[0]).spread(dim)) * 0.5 + shared()
            }
            Sort::Wishart => {
                // By Bartlett's decomposition it is a sum over gamma variables on the diagonal, and normal ones below it.
                let (([a, lost], [b, _]), compared) =
                    ((own.read::<WishartAt<'t>>(p).shapes(), other.read::<WishartAt<'t>>(q).shapes()), shared());
                let diagonal = formula!(scalar [a, b, log_ratio = compared.slice(0..dim); lost] => {
                    gamma_shapes(a, b) + b * excess(ln_ratio(a, b) + log_ratio) + lost * excess(log_ratio)
                });
                diagonal.sum() + p[0] * compared.get(dim) * 0.5
            }
        };
        formula!([divergence] => at_least_zero(divergence))
    }
}

/// For M = Q⁻¹ P, where P and Q are Cholesky factors: ln M² along its diagonal, and the sum of its other squares.
#[inline]
pub(super) fn compare<'t>(p: Column<'t>, q: Column<'t>) -> (Column<'t>, Column<'t>) {
    (
        formula!([own = p.diagonal(), other = q.diagonal()] => ln_ratio(own, other) * 2.0),
        q.solve(p.transposed(p.side())).off_diagonal_squares(),
    )
}

/// The divergence of two normal distributions with equal means, from what [`compare`] gives.
#[inline]
pub(super) fn of_compared<'t>((log_ratio, squares): (Column<'t>, Column<'t>)) -> Column<'t> {
    (formula!([log_ratio] => excess(log_ratio)).sum() + squares) * 0.5
}

#[inline]
fn categories<'t>(p: Weights<'t>, q: Weights<'t>) -> Column<'t> {
    let (ln_p, ln_q) = (p.log_shares.get(), q.log_shares.get());
    let divergence = formula!([ln_p, ln_q] => outcome(ln_p, ln_q)).sum();
    q.with_slopes_at_zero(
        p.with_slopes_at_zero(divergence, || formula!(scalar [; ln_q] => slope_at_zero(ln_q))),
        || ln_q.constant(1.0),
    )
}
