//! The result of a run, or of part of one.

use super::moments::{Column, Moments};
use super::sketch::Sketch;
use super::{correlations, gathered};
use crate::engine::{filled, reserve};
use crate::error::{ensure, error};
use crate::{Distribution, Result, Shape, StudentT};
use ndarray::ArrayD;

/// What two estimates must share to be parts of one run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Plan {
    pub key_bits: u128,
    pub key_offset: u64,
    pub block_rows: u64,
    /// How many fraction bits the sketches ignore, if there are sketches.
    pub dropped_bits: Option<u32>,
    pub has_covariances: bool,
}

/// A complete subtree of blocks. `blocks` is a power of two that divides `first`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Node {
    pub first: u64,
    pub blocks: u64,
    pub moments: Moments,
}

/// The summary of some rows of a simulation: for each output a mean, a variance and a standard error.
///
/// Results have the shape of one row. With no rows they are a single NaN, and with one row the errors are NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    pub(super) plan: Plan,
    pub(super) shape: Shape,
    /// In order, and with no two that could join. A contiguous range of n blocks has at most 2 log₂ n.
    pub(super) nodes: Vec<Node>,
    pub(super) sketches: Vec<Sketch>,
}

impl Estimate {
    pub(super) fn empty(plan: Plan) -> Self {
        Self { plan, shape: Shape::new(&[]), nodes: Vec::new(), sketches: Vec::new() }
    }

    /// The number of rows.
    pub fn count(&self) -> u64 {
        self.nodes.iter().map(|node| node.moments.count).sum()
    }

    /// The mean of the rows.
    pub fn mean(&self) -> ArrayD<f64> {
        self.each(|column, _| column.mean)
    }

    /// The unbiased variance of one row.
    pub fn variance(&self) -> ArrayD<f64> {
        self.each(|column, count| column.spread * column.spread * (count / (count - 1.0)))
    }

    /// The unbiased covariance between the outputs of one row, if
    /// [`Estimator::covariances`](super::Estimator::covariances) asked for it.
    ///
    /// Its shape is that of a row, twice. Divide it by [`count`](Self::count) for the covariance of the means.
    #[inline]
    pub fn covariance(&self) -> Result<ArrayD<f64>> {
        ensure!(
            self.plan.has_covariances,
            Unsupported,
            "Estimate: covariances are kept only if `Estimator::covariances` asks for them"
        );
        let Some(first) = self.nodes.first() else { return Ok(self.mean()) };
        let Moments { count, columns, correlations } =
            self.total(gathered(first.moments.correlations.iter().copied())?);
        let (width, correction) = (columns.len(), count as f64 / (count as f64 - 1.0));
        let mut covariance = filled(&Shape::joined(&[&self.shape, &self.shape]), 0.0)?;
        let entries = covariance.as_slice_mut().expect("the array is new");
        let diagonal = (0..width).map(|i| ((i, i), 1.0));
        for ((i, j), correlation) in correlations::pairs(width).zip(correlations).chain(diagonal) {
            let entry = correlation * columns[i].spread * columns[j].spread * correction;
            (entries[i * width + j], entries[j * width + i]) = (entry, entry);
        }
        Ok(covariance)
    }

    /// The standard deviation of [`mean`](Self::mean), if the rows are independent.
    pub fn standard_error(&self) -> ArrayD<f64> {
        self.each(|column, count| column.spread / (count - 1.0).sqrt())
    }

    /// The low and high ends of Student's interval for the mean, at a `confidence` such as 0.95.
    #[inline] // So that only its callers compile the t distribution.
    pub fn interval(&self, confidence: f64) -> Result<(ArrayD<f64>, ArrayD<f64>)> {
        ensure!(
            confidence > 0.0 && confidence < 1.0,
            InvalidValue,
            "Estimate: the confidence is {confidence}, but must be strictly between 0 and 1"
        );
        ensure!(self.count() > 1, InvalidValue, "Estimate: an interval needs 2 rows, but there are {}", self.count());
        let student = StudentT::new((self.count() - 1) as f64, 0.0, 1.0)?;
        let margin = self.standard_error() * student.isf(0.5 * (1.0 - confidence))?;
        Ok((self.mean() - &margin, self.mean() + &margin))
    }

    /// The least value with a share `level` of the rows at or below it, within the relative error given to
    /// [`Estimator::quantiles`](super::Estimator::quantiles).
    pub fn quantile(&self, level: f64) -> Result<ArrayD<f64>> {
        let rank = ((level * self.count() as f64).ceil() as u64).min(self.count());
        self.each_sketch(level, &|sketch, dropped| sketch.at_rank(rank, dropped))
    }

    /// The mean of the greatest share `1 − level` of the rows. Each of them is within the relative error given to
    /// [`Estimator::quantiles`](super::Estimator::quantiles), and so is their mean if they have one sign.
    pub fn expected_shortfall(&self, level: f64) -> Result<ArrayD<f64>> {
        let size = ((1.0 - level) * self.count() as f64).max(1.0);
        self.each_sketch(level, &|sketch, dropped| sketch.upper_mean(size, dropped))
    }

    /// The standard error of [`quantile`](Self::quantile), for independent rows. It includes the histogram's rounding.
    ///
    /// It is a quarter of the gap between the values whose ranks are two standard deviations to either side (McKean and
    /// Schrader, 1984). It is an error unless 10 rows or more lie on each side of the level.
    #[inline]
    pub fn quantile_error(&self, level: f64) -> Result<ArrayD<f64>> {
        let count = self.count() as f64;
        let errors = self.each_sketch(level, &|sketch, dropped| sketch.error_at_level(level, count, dropped))?;
        self.check_rows_beyond(level, level.min(1.0 - level)).map(|()| errors)
    }

    /// The standard error of [`expected_shortfall`](Self::expected_shortfall), for independent rows of finite variance.
    /// It includes the histogram's rounding.
    ///
    /// It comes from the variance of the excess over the quantile (Manistre and Hancock, 2005). It is an error unless
    /// 10 rows or more lie above the level.
    #[inline]
    pub fn expected_shortfall_error(&self, level: f64) -> Result<ArrayD<f64>> {
        let count = self.count() as f64;
        let errors = self.each_sketch(level, &|sketch, dropped| sketch.upper_mean_error(level, count, dropped))?;
        self.check_rows_beyond(level, 1.0 - level).map(|()| errors)
    }

    /// Checks that a `share` of the rows is enough to show its own spread.
    fn check_rows_beyond(&self, level: f64, share: f64) -> Result<()> {
        let (count, beyond) = (self.count(), (share * self.count() as f64).round());
        ensure!(
            beyond >= 10.0,
            InvalidValue,
            "Estimate: an error needs 10 rows beyond the level {level}, but only {beyond} of {count} are"
        );
        Ok(())
    }

    /// Joins two parts of one run. Parts may be joined in any order, and give the bits of the undivided run.
    ///
    /// It is an error if they share a block, or differ in key, settings or shape.
    #[inline]
    pub fn merge(&self, other: &Self) -> Result<Self> {
        self.clone().joined(other.clone())
    }

    #[inline]
    pub(super) fn joined(mut self, mut other: Self) -> Result<Self> {
        ensure!(
            self.plan == other.plan,
            InvalidValue,
            "Estimate: the parts differ in their key, block size or quantile error, or in keeping covariances"
        );
        if self.nodes.is_empty() || other.nodes.is_empty() {
            return Ok(if self.nodes.is_empty() { other } else { self });
        }
        ensure!(
            *self.shape == *other.shape,
            Shape,
            "Estimate: some rows have shape {:?}, and others {:?}",
            &*self.shape,
            &*other.shape
        );
        self.nodes.append(&mut other.nodes);
        self.nodes.sort_by_key(|node| node.first);
        for node in std::mem::replace(&mut self.nodes, other.nodes) {
            self.push(node)?;
        }
        for (own, other) in self.sketches.iter_mut().zip(&other.sketches) {
            *own = own.merged(other)?;
        }
        Ok(self)
    }

    /// Adds a later subtree. Only siblings join, so the order of arithmetic depends on block numbers alone.
    pub(super) fn push(&mut self, mut node: Node) -> Result<()> {
        let end = self.nodes.last().map_or(0, |last| last.first + last.blocks);
        ensure!(end <= node.first, InvalidValue, "Estimate: block {} would be counted twice", node.first);
        while let Some(mut left) =
            self.nodes.pop_if(|left| left.blocks == node.blocks && left.first ^ left.blocks == node.first)
        {
            left.moments.absorb(&node.moments);
            node = Node { blocks: 2 * left.blocks, ..left };
        }
        self.nodes.push(node);
        Ok(())
    }

    /// The moments of all the rows. `correlations` are those of the first node, or none if they are not wanted.
    #[inline]
    fn total(&self, correlations: Vec<f64>) -> Moments {
        let Moments { count, columns, .. } = &self.nodes[0].moments;
        let mut total = Moments { count: *count, columns: columns.clone(), correlations };
        self.nodes[1..].iter().for_each(|node| total.absorb(&node.moments));
        total
    }

    #[inline]
    fn each(&self, statistic: fn(Column, f64) -> f64) -> ArrayD<f64> {
        if self.nodes.is_empty() {
            return ndarray::arr0(f64::NAN).into_dyn();
        }
        let total = self.total(Vec::new());
        self.shaped(total.columns.iter().map(|&column| statistic(column, total.count as f64)).collect())
    }

    #[inline]
    fn each_sketch(&self, level: f64, statistic: &dyn Fn(&Sketch, u32) -> f64) -> Result<ArrayD<f64>> {
        let dropped = self.plan.dropped_bits.ok_or_else(|| {
            error!(Unsupported, "Estimate: quantiles are kept only if `Estimator::quantiles` asks for them")
        })?;
        ensure!((0.0..=1.0).contains(&level), InvalidValue, "Estimate: the level is {level}, but must be from 0 to 1");
        if self.nodes.is_empty() {
            return Ok(self.mean());
        }
        Ok(self.shaped(gathered(self.sketches.iter().map(|sketch| statistic(sketch, dropped)))?))
    }

    fn shaped(&self, values: Vec<f64>) -> ArrayD<f64> {
        ArrayD::from_shape_vec(&*self.shape, values).expect("there is a value for each output")
    }

    /// The summary of block number `block`, whose rows of shape `shape` are `values`.
    #[inline]
    pub(super) fn of_block(plan: Plan, block: u64, shape: &[usize], values: &[f64]) -> Result<Self> {
        let width: usize = shape.iter().product();
        let mut moments = Moments::of(values, width)?;
        if moments.columns.iter().any(|column| !column.mean.is_finite())
            && let Some(at) = values.iter().position(|x| !x.is_finite())
        {
            let (row, value) = (block * plan.block_rows + (at / width) as u64, values[at]);
            let place = match shape {
                [] => String::new(),
                _ => format!(" at index {:?}", &*crate::shape::unravel(at % width, shape)),
            };
            return Err(error!(InvalidValue, "the function gave {value} for row {row}{place}, but must be finite"));
        }
        if plan.has_covariances {
            moments.correlations = correlations::of(values, &moments.columns)?;
        }
        let mut sketches = Vec::new();
        if let Some(dropped) = plan.dropped_bits {
            sketches = reserve(width)?;
            for column in 0..width {
                sketches.push(Sketch::of(values[column..].iter().step_by(width).copied(), dropped)?);
            }
        }
        Ok(Self { plan, shape: Shape::new(shape), nodes: vec![Node { first: block, blocks: 1, moments }], sketches })
    }
}
