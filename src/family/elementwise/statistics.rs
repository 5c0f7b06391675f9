//! Moments, entropy and the bounds of the support, in scalar `f64`.

use super::{Batch, Form, Pick, Row, row};
use crate::distribution::raw::{Statistic, unsupported};
use crate::engine::{Operand, collect, map_tiles, to_owned};
use crate::family::scalar::quantile_anywhere;
use crate::family::{Family, Summary};
use crate::math::{Level, Side, max, min};
use crate::transform::Constraint;
use crate::{Float, Result};
use ndarray::ArrayD;

pub(super) struct Summaries(fn(Row<f64>, Statistic) -> f64);

impl Pick for Summaries {
    fn of<F: Form>() -> Self {
        Self(|parameters, statistic| {
            let at = F::scalar(parameters);
            match statistic {
                Statistic::Mode => return min(max(at.mode(), at.support().0), at.support().1),
                Statistic::Median => return quantile_anywhere(at, Level::new(0.5, Side::CDF)),
                Statistic::Entropy => return at.entropy(),
                _ => {}
            }
            let moments = at.moments();
            match statistic {
                Statistic::Mean => moments.mean,
                Statistic::Stddev => moments.stddev,
                Statistic::Skewness => moments.skewness,
                Statistic::Kurtosis => moments.kurtosis,
                _ => moments.variance,
            }
        })
    }
}

pub(super) struct Bounds {
    support: fn(Row<f64>) -> (f64, f64),
    pub discrete: bool,
}

impl Pick for Bounds {
    fn of<F: Form>() -> Self {
        Self { support: |parameters| F::at(parameters).support(), discrete: <F::At<f64> as Family<f64>>::DISCRETE }
    }
}

/// `function` of each distinct set of parameters.
fn tabulate<T: Float>(
    batch: &Batch<[Operand<'_, T>]>,
    function: &(dyn Fn(Row<f64>) -> f64 + Sync),
) -> Result<ArrayD<T>> {
    let shape = batch.varying_shape(u8::MAX)?;
    batch.with_distinct(u8::MAX, |inputs| {
        collect(|target| {
            map_tiles(inputs, &shape, 50, target, &|tiles, out| out.fill_with(|i| T::narrow(function(row(&tiles, i)))))
        })
    })
}

pub(super) fn statistic<T: Float>(
    batch: &Batch<[Operand<'_, T>]>,
    Summaries(summary): Summaries,
    statistic: Statistic,
) -> Result<ArrayD<T>> {
    if statistic == Statistic::Covariance {
        return Err(unsupported(batch.spec.family, "covariance matrix, since it draws single numbers"));
    }
    let values = tabulate(batch, &|parameters| summary(parameters, statistic))?;
    if *values.shape() == *batch.shape { Ok(values) } else { to_owned(Operand::owned(values).input(), &batch.shape) }
}

pub(super) fn support<'a, T: Float>(
    batch: &Batch<[Operand<'_, T>]>,
    Bounds { support, discrete }: Bounds,
) -> Result<Constraint<'a, T>> {
    let bound = |pick: fn((f64, f64)) -> f64| tabulate(batch, &|parameters| pick(support(parameters))).map(compact);
    Ok(Constraint::bounded(bound(|(low, _)| low)?, bound(|(_, high)| high)?, discrete))
}

fn compact<'a, T: Float>(values: ArrayD<T>) -> Operand<'a, T> {
    match values.first() {
        Some(&first) if values.iter().all(|&value| value == first) => Operand::scalar(first),
        _ => Operand::owned(values),
    }
}
