//! The moments of a weighted sum of symmetric bumps, which a sample, a histogram and a kernel estimate all are.

use crate::column::Column;
use crate::law::Statistic::{self, *};

/// The mean, the variance, the skewness or the kurtosis, from each bump's share, centre, standard deviation and kurtosis.
#[inline]
pub(crate) fn moment<'t>(
    statistic: Statistic,
    [shares, centres, stddev]: [Column<'t>; 3],
    kurtosis: f64,
) -> Option<Column<'t>> {
    // Measuring from a first estimate keeps the digits far from the origin.
    let rough = (shares * centres).sum().detached();
    let shift = (shares * (centres - rough)).sum();
    let shape = [stddev, rough.constant(0.0), rough.constant(kurtosis)];
    let central = |order: Statistic| (shares * order.shifted(centres - rough - shift, shape)).sum();
    match statistic {
        Mean => Some(rough + shift),
        Variance | Skewness | Kurtosis => Some(statistic.standardized(central(Variance), central(statistic))),
        _ => None,
    }
}
