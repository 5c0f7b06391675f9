//! The law of an [`EventFamily`].

use super::layout::Layout;
use super::{EventFamily, EventForm, Support};
use crate::column::Column;
use crate::constraint::{Region, keep_inside};
use crate::error::ensure;
use crate::law::{Kind, Law, Noise, Sampler, Statistic, Structure, Traits, Work, keep_between};
use crate::math::{Side, floor, is_nan, select, sqrt};
use crate::plan::Effort;
use crate::{Float, Result, formula};
use std::any::TypeId;
use std::marker::PhantomData;

pub(super) struct EventLaw<F> {
    name: &'static str,
    id: TypeId,
    layout: Layout,
    effort: Effort,
    form: PhantomData<fn() -> F>,
}

impl<F: EventForm> EventLaw<F> {
    const SUPPORT: Support = F::At::SUPPORT;

    pub fn new((name, id): (&'static str, TypeId), layout: Layout, effort: Effort) -> Self {
        Self { name, id, layout, effort, form: PhantomData }
    }

    fn at<'t>(&self, slots: &[Column<'t>]) -> F::At<'t> {
        self.layout.read(slots)
    }

    fn ends<'t>(&self, slots: &[Column<'t>]) -> [Column<'t>; 2] {
        let constants = |ends: [f64; 2]| ends.map(|end| slots[0].constant(end));
        match Self::SUPPORT {
            Support::Counts => {
                [self.layout
                    .bind(slots)
                    .find("total_count")
                    .map_or_else(|| slots[0].constant(1.0), |total| total.get()); 2]
            }
            Support::Classes => constants([0.0, (self.at(slots).classes() - 1) as f64]),
            Support::Positive => constants([0.0, f64::INFINITY]),
            Support::UnitCube => constants([0.0, 1.0]),
            support => constants(support.region().ends()),
        }
    }

    /// A family's result, if it has one of the widths that are right.
    fn checked<'t>(&self, what: &str, result: Column<'t>, [least, width]: [usize; 2]) -> Result<Column<'t>> {
        let own = result.width();
        ensure!(
            own == least || own == width,
            Shape,
            "{}: its {what} has {own} numbers, but must have {width}",
            self.name
        );
        Ok(result)
    }
}

/// 0 for a value inside the support, and otherwise its log-density: −∞, or NaN if it holds one.
#[inline]
fn verdicts<'t>(support: Support, x: Column<'t>, [low, high]: [Column<'t>; 2]) -> Column<'t> {
    if support == Support::Classes {
        return formula!([; x, high] => select((x >= 0.0) & (x <= high) & (floor(x) == x), R::of(0.0), select(is_nan(x), x, R::of(f64::NEG_INFINITY))));
    }
    let (region, is_single) = (support.region(), x.tape().is_single());
    let room = x.scratch(if region == Region::PositiveDefinite { x.width() } else { 0 });
    Column::from_events([x, low, high], 1, |[x, low, high], out| {
        let is_inside = match region {
            Region::Interval => x.iter().all(|&x| low[0] < x && x < high[0]),
            _ => region.contains(is_single, x, low[0], room),
        };
        out[0] = if is_inside {
            0.0
        } else if x.iter().any(|x| x.is_nan()) {
            f64::NAN
        } else {
            f64::NEG_INFINITY
        };
    })
}

/// Draws as the caller's float type holds them, inside a region of vectors or matrices. Their slopes stay.
pub(crate) fn kept_inside<'t, T: Float>(region: Region, draws: Column<'t>) -> Column<'t> {
    let room = draws.scratch(if region == Region::PositiveDefinite { draws.width() } else { 0 });
    let kept = Column::from_events([draws], draws.width(), |[draw], out| {
        out.copy_from_slice(draw);
        keep_inside(region, T::SINGLE, out, room);
        out.iter_mut().for_each(|x| *x = T::narrow(*x).widen());
    });
    kept.with_slopes_of(draws)
}

impl<F: EventForm, T: Float> Law<T> for EventLaw<F> {
    fn traits(&self) -> Traits {
        let kind =
            if matches!(Self::SUPPORT, Support::Counts | Support::Classes) { Kind::Discrete } else { Kind::Continuous };
        let (region, is_tabular) = (Some(Self::SUPPORT.region()), Self::SUPPORT == Support::Classes);
        Traits { region, is_tabular, has_draw_slopes: F::At::REPARAMETERIZED, ..Traits::on_interval(self.name, kind) }
    }

    fn effort(&self, work: Work) -> Effort {
        if work == Work::Quantile { self.effort.and(Effort::of(30)) } else { self.effort }
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        let logs = self.checked("log_prob", self.at(slots).log_prob(x), [1, 1])?;
        if F::At::CHECKS_VALUES && !logs.any(|log| !log.is_finite()) {
            return Ok(logs);
        }
        let verdicts = verdicts(Self::SUPPORT, x, self.ends(slots));
        Ok(if verdicts.any(|verdict| verdict != 0.0) { verdicts.choose(verdicts, logs) } else { logs })
    }

    fn draw<'t>(&self, slots: &[Column<'t>], mut noise: Noise<'t>) -> Result<Column<'t>> {
        let draws = self.checked("draw", self.at(slots).draw(&mut noise), [self.effort.breadth; 2])?;
        Ok(match Self::SUPPORT.region() {
            _ if F::At::KEEPS_DRAWS_INSIDE => draws.rounded::<T>(),
            Region::WholeInterval | Region::Counts => draws,
            Region::Interval => keep_between::<T>(draws, self.ends(slots)),
            region => kept_inside::<T>(region, draws),
        })
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        Ok(self.ends(slots))
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        let (at, size) = (self.at(slots), self.effort.breadth);
        let (result, width) = match statistic {
            Statistic::Stddev => {
                (at.statistic(Statistic::Variance).map(|variance| formula!(scalar [variance] => sqrt(variance))), size)
            }
            Statistic::Median if Self::SUPPORT == Support::Classes => {
                (at.quantile(Side::CDF, slots[0].constant(0.5)), 1)
            }
            Statistic::Entropy => (at.statistic(statistic), 1),
            Statistic::Covariance => (at.statistic(statistic), size * size),
            _ => (at.statistic(statistic), size),
        };
        let lack = || Law::<T>::traits(self).lacks(format!("{statistic:?}").to_lowercase());
        self.checked("statistic", result.ok_or_else(lack)?, [1, width])
    }

    fn tail<'t>(&self, slots: &[Column<'t>], side: Side, x: Column<'t>) -> Result<Column<'t>> {
        self.at(slots).tail(side, x).ok_or_else(|| Law::<T>::traits(self).lacks("tail probabilities"))
    }

    fn quantile<'t>(&self, slots: &[Column<'t>], side: Side, level: Column<'t>) -> Result<Column<'t>> {
        self.at(slots).quantile(side, level).ok_or_else(|| Law::<T>::traits(self).lacks("quantiles"))
    }

    fn peaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        match Self::SUPPORT {
            Support::Classes => Ok(slots[0].vector(self.at(slots).classes(), |class| class as f64)),
            _ => Law::<T>::statistic(self, slots, Statistic::Mode),
        }
    }

    fn sampler(&self, slots: &[Column<'_>]) -> Result<Option<Sampler>> {
        Ok(self.at(slots).sampler())
    }

    fn structure(&self) -> Structure<'_, T> {
        Structure::Events(self.id, &self.layout)
    }
}
