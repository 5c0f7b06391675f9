//! Tests of data against a distribution.

use super::{check_each, flattened, gathered, kolmogorov};
use crate::distribution::{Core, questions};
use crate::engine::filled_vec;
use crate::error::ensure;
use crate::law::{Kind, Law};
use crate::math::Side;
use crate::math::special::gamma_tails;
use crate::{Distribution, Float, IntoOperand, Result};

/// The outcome of a test.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GoodnessOfFit {
    /// How far the data are from the distribution.
    pub statistic: f64,
    /// The chance of a statistic at least as large, if the data are independent draws from the distribution.
    pub p_value: f64,
}

/// The two-sided Kolmogorov–Smirnov test of `data` against a continuous distribution that was not fitted to them.
///
/// The batch shape must stretch to the data's, so each datum may have its own parameters. The p-value is exact, to
/// about 1e-8 relative, for up to 2,500 data. For more it is within 2e-5, and keeps its relative accuracy below 5e-4.
pub fn ks_test<'x, T: Float>(data: impl IntoOperand<'x, T>, d: &impl Distribution<T>) -> Result<GoodnessOfFit> {
    let data = data.into_operand()?.plain()?;
    ensure!(
        d.raw().law().traits().kind == Kind::Continuous && d.event_shape().is_empty(),
        Unsupported,
        "ks_test: this {} is not a continuous distribution of one number",
        d.raw().axes().name
    );
    crate::shape::check_stretch(d.batch_shape(), data.shape()).map_err(|error| error.within("ks_test"))?;
    check_each(("ks_test", "data"), &data, "a number", |x| !x.is_nan())?;
    let levels = d.cdf(data)?;
    uniformity(gathered(levels.iter().map(|level| level.widen()))?)
}

#[inline]
fn uniformity(mut levels: Vec<f64>) -> Result<GoodnessOfFit> {
    ensure!(!levels.is_empty(), InvalidValue, "ks_test: there are no data");
    levels.sort_unstable_by(f64::total_cmp);
    let n = levels.len() as f64;
    let gaps = levels.iter().enumerate().map(|(i, level)| (level - i as f64 / n).max((i + 1) as f64 / n - level));
    let statistic = gaps.fold(0.0, f64::max);
    Ok(GoodnessOfFit { statistic, p_value: kolmogorov::survival(levels.len(), statistic) })
}

/// Pearson's chi-square test of `data` against one distribution, discrete or continuous.
///
/// The increasing `edges` cut the line into (−∞, e₀], (e₀, e₁], …, (eₖ, ∞). `fitted` is the number of parameters that
/// were estimated from the data. Bins of probability 0 add no degree of freedom. The p-value is the large-sample one,
/// so choose bins that each expect 5 data or more.
pub fn chi_square_test<'x, T: Float>(
    data: impl IntoOperand<'x, T>,
    d: &impl Distribution<T>,
    edges: impl IntoOperand<'x, T>,
    fitted: usize,
) -> Result<GoodnessOfFit> {
    let (data, edges) = (data.into_operand()?.plain()?, edges.into_operand()?.plain()?);
    ensure!(
        d.batch_shape().is_empty() && d.event_shape().is_empty() && edges.shape().len() == 1,
        Shape,
        "chi_square_test: the batch, event and edges have shapes {:?}, {:?} and {:?}, but must have [], [] and [k]",
        d.batch_shape(),
        d.event_shape(),
        edges.shape()
    );
    check_each(("chi_square_test", "data"), &data, "a number", |x| !x.is_nan())?;
    check_each(("chi_square_test", "edges"), &edges, "finite", f64::is_finite)?;
    let tail = |side| {
        gathered(questions::tails(d.raw(), side, &edges, |call| call.array())?.iter().map(|level| level.widen()))
    };
    let chances = bin_chances(&tail(Side::CDF)?, &tail(Side::SF)?)?;
    pearson(&flattened(&data, data.shape())?, &flattened(&edges, edges.shape())?, &chances, fitted)
}

/// Each bin's probability, as a difference of the smaller tails.
fn bin_chances(cdf: &[f64], sf: &[f64]) -> Result<Vec<f64>> {
    gathered((0..cdf.len() + 1).map(|bin| {
        let (below, from) = bin.checked_sub(1).map_or((0.0, 1.0), |edge| (cdf[edge], sf[edge]));
        let (through, above) = cdf.get(bin).map_or((1.0, 0.0), |&through| (through, sf[bin]));
        if below < 0.5 { through - below } else { from - above }.max(0.0)
    }))
}

#[inline]
fn pearson(data: &[f64], edges: &[f64], chances: &[f64], fitted: usize) -> Result<GoodnessOfFit> {
    ensure!(!data.is_empty(), InvalidValue, "chi_square_test: there are no data");
    ensure!(edges.is_sorted_by(|a, b| a < b), InvalidValue, "chi_square_test: the edges must increase");
    let bins = chances.iter().filter(|&&chance| chance > 0.0).count();
    ensure!(
        bins.saturating_sub(fitted) > 1,
        InvalidValue,
        "chi_square_test: {bins} possible bins and {fitted} fitted parameters leave no degree of freedom"
    );
    let mut counts = filled_vec(chances.len(), 0.0)?;
    data.iter().for_each(|x| counts[edges.partition_point(|edge| edge < x)] += 1.0);
    let term = |(&count, chance): (&f64, &f64)| {
        let expected = chance * data.len() as f64;
        if count == expected { 0.0 } else { (count - expected) * (count - expected) / expected }
    };
    let statistic: f64 = counts.iter().zip(chances).map(term).sum();
    let (shape, half) = (0.5 * (bins - fitted - 1) as f64, 0.5 * statistic);
    let p_value = match statistic {
        0.0 => 1.0,
        f64::INFINITY => 0.0,
        _ => gamma_tails(shape, half, libm::log(half)).sf,
    };
    Ok(GoodnessOfFit { statistic, p_value })
}
