//! The multivariate normal distribution.

use super::edges::{keep_finite, real_vectors};
use super::factor::{Factor, Form, add_lower_outer, distance_room, shared_colors, shared_distances};
use super::given::Given;
use crate::distribution::blocks::Blockwise;
use crate::distribution::events::{Ask, Batch, block_methods, common_methods};
use crate::distribution::raw::Statistic::{self, *};
use crate::distribution::raw::{Raw, Request};
use crate::engine::events::{Job, Rows, add_each, tabulate};
use crate::engine::{IntoOperand, Operand, Target, collect, filled_vec, reserve};
use crate::error::ensure;
use crate::family::Domain;
use crate::linalg::{self, panel_room};
use crate::math::LN_SQRT_2PI;
use crate::random::variates::Normal;
use crate::simd::all_finite;
use crate::transform::Constraint;
use crate::{Distribution, Float, Key, Result, broadcast_shapes};
use ndarray::ArrayD;

/// The multivariate normal distribution, with density exp(−½ (x − loc)ᵀ Σ⁻¹ (x − loc)) / √|2πΣ|.
///
/// It matches `scipy.stats.multivariate_normal(loc, covariance)`. Each distinct matrix is factorised once, by the
/// constructor. One number as `loc` stands for every coordinate.
///
/// ```
/// use ndprob::prelude::*;
///
/// let d = MultivariateNormal::new([0.0, 1.0], [[4.0, 2.0], [2.0, 2.0]])?;
/// assert_eq!(d.sample(&[10], &mut ndprob::rng(1))?.shape(), [10, 2]);
/// // The second coordinate, given that the first is 2.
/// assert_eq!(d.conditional(&[0], [2.0])?.mean()?.item()?, 2.0);
/// # Ok::<(), ndprob::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MultivariateNormal<'a, T: Float = f64>(Batch<'a, T>);

const NAME: &str = "MultivariateNormal";

/// The statistics of a distribution that is symmetric about its centre.
pub(super) const CENTRED: &[Statistic] = &[Mean, Mode, Median, Variance, Covariance, Skewness, Kurtosis, Entropy];

impl<'a, T: Float> MultivariateNormal<'a, T> {
    /// From the mean and the covariance matrix.
    pub fn new(loc: impl IntoOperand<'a, T>, covariance: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(loc.into_operand()?, Form::Matrix("covariance"), covariance.into_operand()?)
    }

    /// From the mean and the lower Cholesky factor of the covariance matrix.
    pub fn from_cholesky(loc: impl IntoOperand<'a, T>, scale_tril: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(loc.into_operand()?, Form::Cholesky, scale_tril.into_operand()?)
    }

    /// From the mean and the inverse of the covariance matrix.
    pub fn from_precision(loc: impl IntoOperand<'a, T>, precision: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::build(loc.into_operand()?, Form::Precision, precision.into_operand()?)
    }

    fn build(loc: Operand<'a, T>, form: Form, matrix: Operand<'a, T>) -> Result<Self> {
        let matrix = form.given(NAME, matrix)?;
        let dim = matrix.event[0];
        Batch::new(NAME, &[dim], vec![Given::vector("loc", loc, dim, Domain::Finite), matrix])?.factorized().map(Self)
    }

    fn dim(&self) -> usize {
        self.0.event[0]
    }

    /// The lower Cholesky factor of the covariance, with the batch axes that the matrix was given with.
    pub fn scale_tril(&self) -> Result<ArrayD<T>> {
        self.0.tables[0].to_array(self.0.given[1].batch(), &self.0.given[1].event)
    }

    /// The mean as it was given. Its last axis may be missing or of length 1.
    pub(crate) fn loc(&self) -> &Operand<'a, T> {
        &self.0.given[0].operand
    }

    /// The distribution of the coordinates at `indices`, in that order.
    pub fn marginal(&self, indices: &[usize]) -> Result<MultivariateNormal<'static, T>> {
        self.unlisted(indices)?;
        self.given_first(indices, 0, &Operand::scalar(T::zero()))
    }

    /// The distribution of the other coordinates, given that those at `indices` equal `values`.
    ///
    /// The last axis of `values` goes with `indices`, and the rest broadcast against the batch.
    pub fn conditional<'x>(
        &self,
        indices: &[usize],
        values: impl IntoOperand<'x, T>,
    ) -> Result<MultivariateNormal<'static, T>> {
        let (values, order) = (values.into_operand()?, [indices, &self.unlisted(indices)?].concat());
        ensure!(
            !indices.is_empty() && values.shape().ends_with(&[indices.len()]),
            Shape,
            "{NAME}: the values have shape {:?}, but must end with one or more, for the indices {indices:?}",
            values.shape()
        );
        Domain::Finite.check((NAME, "values"), &values)?;
        self.given_first(&order, indices.len(), &values)
    }

    /// The coordinates that are not among `indices`, which must exist and differ.
    fn unlisted(&self, indices: &[usize]) -> Result<Vec<usize>> {
        let mut listed = filled_vec(self.dim(), false)?;
        for &index in indices {
            ensure!(index < self.dim(), Index, "{NAME}: there is no coordinate {index} in {} dimensions", self.dim());
            ensure!(!std::mem::replace(&mut listed[index], true), Index, "{NAME}: coordinate {index} is listed twice");
        }
        let mut others = reserve(self.dim())?;
        others.extend((0..self.dim()).filter(|&index| !listed[index]));
        Ok(others)
    }

    /// The coordinates `order[known..]`, given the values of those before them.
    fn given_first(
        &self,
        order: &[usize],
        known: usize,
        values: &Operand<'_, T>,
    ) -> Result<MultivariateNormal<'static, T>> {
        let (dim, len, left) = (self.dim(), order.len(), order.len() - known);
        ensure!(left > 0, Shape, "{NAME}: no coordinate would be left");
        let sizes = [len * len, 0, (len * len).saturating_mul(dim)];
        let reordered = tabulate((NAME, "covariance"), [self.0.table(0)], sizes, |[factor], _, out| {
            let factor = Factor::new(factor, dim);
            (0..len).for_each(|i| (0..=i).for_each(|j| out[i * len + j] = factor.entry(order[i], order[j])));
            linalg::cholesky(out, len).then_some(()).ok_or("is too close to singular to reorder")
        })?;
        let matrices = Job::new(self.0.given[1].batch(), [reordered.rows::<T>()], left * left)?;
        let scale_tril = collect(|target| {
            matrices.fill(&[left, left], target, |[factor], _, out| {
                let rows = factor.chunks_exact(len).skip(known);
                out.chunks_exact_mut(left).zip(rows).for_each(|(out, row)| out.copy_from_slice(&row[known..]));
            })
        })?;
        let own = values.shape().split_last().map_or(&[][..], |(_, batch)| batch);
        let shape = broadcast_shapes(&[&self.0.shape, own]).map_err(|error| error.within(NAME))?;
        let inputs = [reordered.rows(), self.0.rows(0)?, Rows::of(values, &[known.max(1)])?];
        let means = Job::new(&shape, inputs, len * (known + 1))?.with_room(known);
        let loc = collect(|target| {
            means.fill(&[left], target, |[factor, loc, values], z, out| {
                for (i, row) in factor.chunks_exact(len).enumerate() {
                    let mean = loc[order[i]] + linalg::dot(&row[..i], z);
                    if i < known { z[i] = (values[i] - mean) / row[i] } else { out[i - known] = mean }
                }
            })
        })?;
        MultivariateNormal::build(Operand::owned(loc), Form::Cholesky, Operand::owned(scale_tril))
    }

    fn density(&self, ask: Ask<'_, '_, '_, T>) -> Result<T> {
        let (dim, inputs) = (self.dim(), [self.0.table(0), self.0.rows(0)?, self.0.value(&ask)?]);
        let log_prob = move |factor: Factor<'_>, square: f64| -0.5 * square - factor.log_det - dim as f64 * LN_SQRT_2PI;
        match ask {
            Ask::Each(value, target) if inputs[0].count() == 1 && inputs[2].count() > 2 => {
                let shape = self.0.axes().job(value, None)?;
                let job = Job::new(&shape, inputs, dim + dim * dim / 64)?.with_room(distance_room(dim));
                job.fill_blocks(&[], target, &|block, room, out| {
                    shared_distances(block, dim, room, out);
                    let factor = Factor::new(block.rows::<1>(0)[0], dim);
                    out.iter_mut().for_each(|square| *square = log_prob(factor, *square));
                    if !all_finite(out) {
                        // An infinite coordinate can turn into NaN in the solve.
                        let is_number = |i| !block.rows::<3>(i)[2].iter().any(|x| x.is_nan());
                        let far = out.iter_mut().enumerate().filter(|(i, log)| log.is_nan() && is_number(*i));
                        far.for_each(|(_, log)| *log = f64::NEG_INFINITY);
                    }
                })?;
                Ok(T::zero())
            }
            ask => self.0.answer(ask, inputs, [2 * dim, dim * dim], |[factor, loc, x], room, weight, gradients| {
                let (factor, (z, pull)) = (Factor::new(factor, dim), room.split_at_mut(dim));
                let (square, [by_loc, by_factor, by_x]) = (factor.whiten(x, loc, z), gradients);
                if weight != 0.0 && square.is_finite() {
                    factor.differentiate(z, [weight, 1.0], pull, by_factor);
                    add_each(by_loc, |i| pull[i]);
                    add_each(by_x, |i| -pull[i]);
                }
                log_prob(factor, square)
            }),
        }
    }

    fn noise(&self, key: Key) -> Rows<'static, T> {
        Rows::noise::<Normal>(key.stream(0), self.dim())
    }
}

fn entropy(factor: Factor<'_>) -> f64 {
    factor.log_det + factor.dim as f64 * (LN_SQRT_2PI + 0.5)
}

impl<T: Float> Distribution<T> for MultivariateNormal<'_, T> {}

impl<T: Float> Blockwise<T> for MultivariateNormal<'_, T> {
    block_methods!();

    fn draw_block(&self, shape: &[usize], key: Key, target: &mut Target<'_, T>) -> Result<()> {
        let dim = self.dim();
        let job = Job::new(shape, [self.0.table(0), self.0.rows(0)?, self.noise(key)], dim * (4 + dim / 4))?;
        if self.0.table(0).count() == 1 && shape.iter().product::<usize>() > 2 {
            return job.with_room(panel_room(dim)).fill_blocks(&[dim], target, &|block, room, out| {
                shared_colors(block, dim, room, out);
                keep_finite::<T>(out);
            });
        }
        job.fill(&[dim], target, |[factor, loc, z], _, out| {
            Factor::new(factor, dim).color(z, 1.0, loc, out);
            keep_finite::<T>(out);
        })
    }
}

impl<T: Float> Raw<T> for MultivariateNormal<'_, T> {
    common_methods!();

    fn raw_support(&self) -> Result<Constraint<'_, T>> {
        Ok(real_vectors())
    }

    fn raw_statistic(&self, statistic: Statistic) -> Result<ArrayD<T>> {
        let inputs = [self.0.table(0), self.0.rows(0)?];
        self.0.summarize((statistic, CENTRED), inputs, 0, |statistic, [factor, loc], _, out| {
            let factor = Factor::new(factor, loc.len());
            match statistic {
                Variance => out.iter_mut().enumerate().for_each(|(i, variance)| *variance = factor.entry(i, i)),
                Covariance => linalg::gram(factor.lower, factor.dim, out),
                Entropy => out[0] = entropy(factor),
                Skewness | Kurtosis => out.fill(0.0),
                _ => out.copy_from_slice(loc),
            }
        })
    }

    fn raw_entropy_grad(&self, request: Request<'_, '_, T>) -> Result<T> {
        self.0.entropy_gradient(request, [self.0.table(0)], self.dim(), |[factor], _, weight, [_, by_factor]| {
            let factor = Factor::new(factor, self.dim());
            factor.add_log_det_gradient(weight, by_factor);
            entropy(factor)
        })
    }

    fn raw_has_draw_grad(&self) -> bool {
        true
    }

    fn raw_draw_grad(&self, key: Key, request: Request<'_, '_, T>) -> Result<()> {
        let inputs = [self.noise(key), self.0.upstream(&request)?];
        self.0.draw_gradient(request, inputs, [0, self.dim().pow(2)], |[z, upstream], _, [by_loc, by_factor]| {
            add_each(by_loc, |i| upstream[i]);
            add_lower_outer(by_factor, upstream, z);
        })
    }
}
