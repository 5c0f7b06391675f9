//! The law of an [`EventFamily`].

use super::layout::{Divergence, Layout, Moments};
use super::{EventFamily, EventForm, Support};
use crate::column::Column;
use crate::constraint::{Region, keep_inside, next_down, next_up, simplex_tolerance};
use crate::error::ensure;
use crate::law::{
    Goal, Kind, Law, Noise, Part, Rule, Sampler, Statistic, Structure, Traits, Work, keep_between, nearest_of,
    nearest_whole,
};
use crate::math::{Level, Side, floor, is_finite, is_nan, normal_quantile, select, sqrt};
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
        let divergence: Divergence = |layouts, slots| {
            let [own, other] = [0, 1].map(|k| layouts[k].read::<F::At<'_>>(slots[k]));
            own.divergence(other).expect("the family says that it has a divergence")
        };
        let moments: Moments = |layout, slots| {
            let own = layout.read::<F::At<'_>>(slots);
            [Statistic::Mean, Statistic::Covariance]
                .map(|moment| own.statistic(moment).expect("a normal family has it"))
        };
        let (divergence, moments) = (F::At::HAS_DIVERGENCE.then_some(divergence), F::At::IS_NORMAL.then_some(moments));
        let layout = Layout { divergence, moments, ..layout };
        Self { name, id, layout, effort, form: PhantomData }
    }

    fn at<'t>(&self, slots: &[Column<'t>]) -> F::At<'t> {
        self.layout.read(slots)
    }

    fn ends<'t>(&self, slots: &[Column<'t>]) -> [Column<'t>; 2] {
        let constants = |ends: [f64; 2]| ends.map(|end| slots[0].constant(end));
        match Self::SUPPORT {
            Support::Counts | Support::Line | Support::Atoms if self.at(slots).ends().is_some() => {
                self.at(slots).ends().expect("it was just found")
            }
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

    fn landmarks<'t>(&self, slots: &[Column<'t>]) -> Column<'t> {
        self.at(slots).landmarks().unwrap_or_else(|| Column::concatenate(&self.ends(slots)))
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
    if support.is_univariate() {
        return formula!([; x, low, high] => select((x >= low) & (x <= high) & is_finite(x), R::of(0.0), select(is_nan(x), x, R::of(f64::NEG_INFINITY))));
    }
    let (region, is_single) = (support.region(), x.tape().is_single());
    if are_clearly_inside(region, x, low) {
        return x.constant(0.0);
    }
    let room = x.scratch(if region.is_definite() || region == Region::Permutations { x.width() } else { 0 });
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

/// Whether vectors can tell that every event is inside its region. Their sums have another order than an exact test's, so
/// they allow half the error.
#[inline]
fn are_clearly_inside<'t>(region: Region, x: Column<'t>, total: Column<'t>) -> bool {
    let (x, tolerance) = (x.detached(), simplex_tolerance(x.tape().is_single(), x.width()) / 2.0);
    match region {
        Region::Simplex => {
            !x.any(|x| x < 0.0) && !x.sum().any(move |sum| ((sum - 1.0).abs() > tolerance) | sum.is_nan())
        }
        Region::Counts => {
            !x.any(|x| (x < 0.0) | (x.floor() != x)) && !(x.sum() - total.detached()).any(|gap| gap != 0.0)
        }
        _ => false,
    }
}

/// The two increasing `points` that each `x` lies between, or the nearest twice.
#[inline]
fn neighbours<'t>(points: Column<'t>, x: Column<'t>) -> Column<'t> {
    points.gathered(Column::from_events([points, x], 2, |[points, x], out| {
        out[1] = points.partition_point(|&point| point <= x[0]) as f64;
        out[0] = out[1] - 1.0;
    }))
}

/// Whether no share would round to 0 or 1 in the caller's float type.
#[inline]
pub(crate) fn are_open_shares(is_single: bool, shares: Column<'_>) -> bool {
    let (least, most) = (next_up(is_single, 0.0), next_down(is_single, 1.0));
    !shares.any(move |share| (share < least) | (share > most))
}

/// Draws as the caller's float type holds them, inside a region of vectors or matrices. Their slopes stay.
pub(crate) fn kept_inside<'t, T: Float>(region: Region, draws: Column<'t>) -> Column<'t> {
    if region == Region::Simplex && are_open_shares(T::SINGLE, draws) {
        return draws.rounded::<T>();
    }
    let room = draws.scratch(if region.is_definite() { draws.width() } else { 0 });
    let kept = Column::from_events([draws], draws.width(), |[draw], out| {
        out.copy_from_slice(draw);
        keep_inside(region, T::SINGLE, out, room);
        out.iter_mut().for_each(|x| *x = T::narrow(*x).widen());
    });
    kept.with_slopes_of(draws)
}

impl<F: EventForm, T: Float> Law<T> for EventLaw<F> {
    fn traits(&self) -> Traits {
        Traits {
            region: Some(Self::SUPPORT.region()),
            is_tabular: matches!(Self::SUPPORT, Support::Classes | Support::Atoms),
            has_draw_slopes: F::At::REPARAMETERIZED,
            takes_missing: F::At::TAKES_MISSING,
            ..Traits::on_interval(self.name, Self::SUPPORT.kind())
        }
    }

    fn effort(&self, work: Work) -> Effort {
        match work {
            Work::Quantile => self.effort.and(Effort::of(30)),
            Work::Draw if Self::SUPPORT == Support::Line => Effort::of(30),
            _ => self.effort,
        }
    }

    fn log_prob<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        let logs = self.checked("log_prob", self.at(slots).log_prob(x), [1, 1])?;
        if F::At::TAKES_MISSING || (F::At::CHECKS_VALUES && !logs.any(|log| !log.is_finite())) {
            return Ok(logs);
        }
        let verdicts = verdicts(Self::SUPPORT, x, self.ends(slots));
        Ok(if verdicts.any(|verdict| verdict != 0.0) { verdicts.choose(verdicts, logs) } else { logs })
    }

    fn draw<'t>(&self, slots: &[Column<'t>], mut noise: Noise<'t>) -> Result<Column<'t>> {
        let draws = self.checked("draw", self.at(slots).draw(&mut noise), [self.layout.size; 2])?;
        Ok(match Self::SUPPORT.region() {
            _ if F::At::KEEPS_DRAWS_INSIDE => draws.rounded::<T>(),
            _ if Self::SUPPORT.kind() != Kind::Continuous => draws,
            Region::Interval => keep_between::<T>(draws, self.ends(slots)),
            region => kept_inside::<T>(region, draws),
        })
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        Ok(self.ends(slots))
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        let (at, size) = (self.at(slots), self.layout.size);
        let (result, width) = match statistic {
            Statistic::Stddev => {
                (at.statistic(Statistic::Variance).map(|variance| formula!(scalar [variance] => sqrt(variance))), size)
            }
            Statistic::Median if Self::SUPPORT.is_univariate() => {
                return Law::<T>::quantile(self, slots, Side::CDF, slots[0].constant(0.5));
            }
            Statistic::Entropy => match at.statistic(statistic) {
                None if Self::SUPPORT == Support::Line => return <dyn Law<T>>::numerically(self, slots, statistic),
                own => (own, 1),
            },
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
        let at = self.at(slots);
        match at.quantile(side, level) {
            None if Self::SUPPORT == Support::Line => {
                let goal = Goal::new(side, level);
                let moment = |statistic| at.statistic(statistic).unwrap_or(level.constant(f64::NAN));
                let guess = formula!(scalar [; mean = moment(Statistic::Mean), variance = moment(Statistic::Variance), lower = goal.logs[0], upper = goal.logs[1]] => {
                    let level = if upper < lower { Level::new(upper, Side::LOG_SF) } else { Level::new(lower, Side::LOG_CDF) };
                    mean + sqrt(variance) * normal_quantile(level)
                });
                <dyn Law<T>>::searched(self, slots, goal, guess)
            }
            own => own.ok_or_else(|| Law::<T>::traits(self).lacks("quantiles")),
        }
    }

    fn atoms<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        Ok(match Self::SUPPORT.kind() {
            Kind::Continuous => x.constant(0.0),
            Kind::Discrete => x.constant(x.width() as f64),
            Kind::Mixed => x.constant(1.0).with_slopes_of(Law::<T>::nearest_atom(self, slots, x)?),
        })
    }

    fn nearest_atom<'t>(&self, slots: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        Ok(match Self::SUPPORT {
            Support::Atoms => nearest_of(neighbours(self.landmarks(slots), x), x),
            Support::Classes => nearest_whole(x),
            _ => x.constant(f64::NAN),
        })
    }

    fn peaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        match Self::SUPPORT {
            Support::Classes => Ok(slots[0].vector(self.at(slots).classes(), |class| class as f64)),
            _ => self.at(slots).landmarks().map_or_else(|| Law::<T>::statistic(self, slots, Statistic::Mode), Ok),
        }
    }

    fn breaks<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        Ok(self.landmarks(slots))
    }

    fn cover_parts<'t>(&self, slots: &[Column<'t>], part: Part<'_, 't>, rule: &mut Rule<'t>) -> Result<bool> {
        match Self::SUPPORT {
            Support::Atoms | Support::Line if self.at(slots).landmarks().is_some() => {
                <dyn Law<T>>::cover_landmarks(self, slots, self.landmarks(slots), part, rule).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    fn sampler(&self, slots: &[Column<'_>]) -> Result<Option<Sampler>> {
        Ok(self.at(slots).sampler())
    }

    fn structure(&self) -> Structure<'_, T> {
        Structure::Events(self.id, &self.layout)
    }
}
