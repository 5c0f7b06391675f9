//! Tests of data against a distribution.

use super::{check_each, flattened, gathered, kolmogorov, quadratic};
use crate::distribution::{Core, questions};
use crate::engine::{Operand, filled_vec};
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

/// A measure of how far data are from a continuous distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Distance {
    /// The widest gap between the two distribution functions.
    KolmogorovSmirnov,
    /// The sum of the squared gaps.
    CramerVonMises,
    /// That sum with more weight in the tails, which is usually the most telling.
    AndersonDarling,
}

impl Distance {
    /// The distance, and the number of data.
    pub(super) fn between<T: Float>(
        self,
        test: &'static str,
        data: Operand<'_, T>,
        d: &impl Distribution<T>,
    ) -> Result<(f64, usize)> {
        ensure!(
            d.raw().law().traits().kind == Kind::Continuous && d.event_shape().is_empty(),
            Unsupported,
            "{test}: this {} is not a continuous distribution of one number",
            d.raw().axes().name
        );
        crate::shape::check_stretch(d.batch_shape(), data.shape()).map_err(|error| error.within(test))?;
        check_each((test, "data"), &data, "a number", |x| !x.is_nan())?;
        ensure!(!data.shape().contains(&0), InvalidValue, "{test}: there are no data");
        let sorted = |side| {
            let mut tails =
                gathered(questions::tails(d.raw(), side, &data, |call| call.array())?.iter().map(|own| own.widen()))?;
            tails.sort_unstable_by(f64::total_cmp);
            Ok::<_, crate::Error>(tails)
        };
        let levels = sorted(if self == Self::AndersonDarling { Side::LOG_CDF } else { Side::CDF })?;
        let (n, ranked) = (levels.len() as f64, levels.iter().enumerate().map(|(i, level)| (i as f64, level)));
        let distance = match self {
            Self::KolmogorovSmirnov => {
                ranked.map(|(i, level)| (level - i / n).max((i + 1.0) / n - level)).fold(0.0, f64::max)
            }
            Self::CramerVonMises => {
                ranked.map(|(i, level)| (level - (i + 0.5) / n).powi(2)).sum::<f64>() + 1.0 / (12.0 * n)
            }
            Self::AndersonDarling => -ranked
                .zip(sorted(Side::LOG_SF)?)
                .map(|((i, lower), upper)| (2.0 * i + 1.0) / n * (lower + upper) + 1.0)
                .sum::<f64>(),
        };
        Ok((distance, levels.len()))
    }
}

/// The two-sided Kolmogorov–Smirnov test of `data` against a continuous distribution that was not fitted to them.
///
/// The batch shape must stretch to the data's, so each datum may have its own parameters. The p-value is exact, to
/// about 1e-8 relative, for up to 2,500 data. For more it is within 2e-5, and keeps its relative accuracy below 5e-4.
pub fn ks_test<'x, T: Float>(data: impl IntoOperand<'x, T>, d: &impl Distribution<T>) -> Result<GoodnessOfFit> {
    let (statistic, count) = Distance::KolmogorovSmirnov.between("ks_test", data.into_operand()?.plain()?, d)?;
    Ok(GoodnessOfFit { statistic, p_value: kolmogorov::survival(count, statistic) })
}

/// [`ks_test`] with the distance of Cramér and von Mises. The p-value is the large-sample one, within about 0.1 / n.
pub fn cramer_von_mises_test<'x, T: Float>(
    data: impl IntoOperand<'x, T>,
    d: &impl Distribution<T>,
) -> Result<GoodnessOfFit> {
    let (statistic, _) = Distance::CramerVonMises.between("cramer_von_mises_test", data.into_operand()?.plain()?, d)?;
    Ok(GoodnessOfFit { statistic, p_value: quadratic::cramer_von_mises_tail(statistic) })
}

/// [`ks_test`] with the distance of Anderson and Darling. The p-value is the large-sample one, within about 0.05 / n.
pub fn anderson_darling_test<'x, T: Float>(
    data: impl IntoOperand<'x, T>,
    d: &impl Distribution<T>,
) -> Result<GoodnessOfFit> {
    let (statistic, _) =
        Distance::AndersonDarling.between("anderson_darling_test", data.into_operand()?.plain()?, d)?;
    Ok(GoodnessOfFit { statistic, p_value: quadratic::anderson_darling_tail(statistic) })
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
