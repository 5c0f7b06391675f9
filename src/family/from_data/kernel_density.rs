//! The Gaussian kernel estimate of a density.

use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Operand};
use crate::error::ensure;
use crate::family::parts::bumps;
use crate::kernel::{Derived, EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::math::{LN_SQRT_2PI, Side, indicator, ln, ln_1p, normal_tails, pow, square};
use crate::{Float, Result, formula};
use ndarray::Axis;

crate::event_family! {
    struct KernelDensityAt<'t> { data: Derived<'t>, bandwidth: Column<'t> }

    /// One of the `data`, plus normal noise whose standard deviation is `bandwidth`.
    ///
    /// It matches `scipy.stats.gaussian_kde(data, bandwidth / data.std(ddof=1))`. A density or a tail costs O(n), and a
    /// draw O(1). Like a mixture, it has no `mode`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = KernelDensity::scott([-3.0, -1.0, 1.0, 3.0])?;
    /// assert!((d.cdf(0.0)?.item()? - 0.5f64).abs() < 1e-15);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct KernelDensity;
}

impl<'a, T: Float> KernelDensity<'a, T> {
    /// From data along the last axis, and the bandwidth.
    pub fn new(data: impl IntoOperand<'a, T>, bandwidth: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            own.breadth = own.vector("data", data, Domain::Finite)?;
            own.cost = own.breadth.saturating_mul(3);
            own.number("bandwidth", bandwidth, Domain::Positive)
        })
    }

    /// With Scott's bandwidth: the sample's standard deviation, times n^(−1/5).
    pub fn scott(data: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::by_rule(data.into_operand()?, 1.0)
    }

    /// With Silverman's bandwidth as SciPy has it: the sample's standard deviation, times (3n/4)^(−1/5).
    pub fn silverman(data: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::by_rule(data.into_operand()?, 0.75)
    }

    fn by_rule(data: Operand<'a, T>, factor: f64) -> Result<Self> {
        Self::new(data.clone(), T::one())?;
        let bandwidth = data.to_array()?.map_axis(Axis(data.shape().len() - 1), |own| {
            let (own, count) = (own.mapv(T::widen), own.len() as f64);
            T::narrow(own.var(1.0).sqrt() * pow(count * factor, -0.2))
        });
        let flat = bandwidth.indexed_iter().find(|(_, own)| **own == T::zero() || own.is_nan());
        let index = flat.map(|(index, _)| ndarray::Dimension::slice(&index).to_vec());
        ensure!(
            index.is_none(),
            InvalidParameter,
            "KernelDensity: data at batch index {:?} are all equal, so no rule gives a bandwidth",
            index.unwrap_or_default()
        );
        Self::new(data, Operand::owned(bandwidth))
    }
}

/// The logarithm of the mean of the kernels' tails beyond `x`, on the side where `scale` is negative.
#[inline]
fn far_log_tail<'t>([x, data, scale]: [Column<'t>; 3]) -> Column<'t> {
    let logs = formula!(scalar [x, data, scale] => normal_tails((x - data) / scale).log_cdf);
    Column::log_total(&[logs]) - ln(data.width() as f64)
}

impl<'t> EventFamily<'t> for KernelDensityAt<'t> {
    const SUPPORT: Support = Support::Line;
    const REPARAMETERIZED: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let (data, bandwidth) = (self.data.get(), self.bandwidth);
        let logs = formula!([x, data, bandwidth] => square((x - data) / bandwidth) * -0.5);
        Column::log_total(&[logs]) - formula!([bandwidth] => ln(bandwidth)) - (ln(data.width() as f64) + LN_SQRT_2PI)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        let data = self.data.get();
        data.gathered(noise.uniform(1) * data.width() as f64) + self.bandwidth * noise.normal(1)
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let data = self.data.get();
        bumps::moment(statistic, [data.constant(1.0 / data.width() as f64), data, self.bandwidth], 0.0)
    }

    fn ends(self) -> Option<[Column<'t>; 2]> {
        Some([f64::NEG_INFINITY, f64::INFINITY].map(|end| self.bandwidth.constant(end)))
    }

    #[inline]
    fn tail(self, side: Side, x: Column<'t>) -> Option<Column<'t>> {
        let mean = |[x, data, scale]: [Column<'t>; 3]| {
            formula!([x, data, scale] => normal_tails((x - data) / scale).cdf).sum() / data.width() as f64
        };
        let inputs = [x, self.data.get(), if side.upper { -self.bandwidth } else { self.bandwidth }];
        let own = mean(inputs);
        if !side.log {
            return Some(own);
        }
        let logs = formula!([own] => ln(own))
            .redone_where(formula!([; own] => indicator(own < 1e-290)), &[&inputs], |own| {
                Ok(far_log_tail([own[0][0], own[0][1], own[0][2]]))
            })
            .ok()?;
        logs.redone_where(formula!([; own] => indicator(own > 0.9)), &[&inputs], |own| {
            Ok(formula!([other = mean([own[0][0], own[0][1], -own[0][2]])] => ln_1p(-other) + 0.0))
        })
        .ok()
    }
}
