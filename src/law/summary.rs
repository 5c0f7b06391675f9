//! The statistics of a univariate law that has no formula for them.

use super::rule::PowerTail;
use super::{Kind, Law, Part, Rule, Statistic, clamp};
use crate::column::Column;
use crate::math::{Side, exp, indicator, is_finite, is_nan, ln, select, sqrt, square};
use crate::plan::Effort;
use crate::{Float, Result, formula};

impl Statistic {
    /// The order of the central moment behind it, or 0 for the entropy.
    pub(crate) fn order(self) -> i32 {
        match self {
            Self::Entropy => 0,
            Self::Mean => 1,
            Self::Skewness => 3,
            Self::Kurtosis => 4,
            _ => 2,
        }
    }

    /// The effort of [finding it numerically](dyn Law::numerically), given that of a quantile.
    pub(crate) fn numerical_effort(self, quantile: Effort) -> Effort {
        if self == Self::Median { quantile } else { Effort { may_fail: true, ..Effort::of(Effort::SLOW) } }
    }

    /// A statistic of order 2 or more, from the variance and the central moment of its order.
    #[inline]
    pub(crate) fn standardized<'t>(self, variance: Column<'t>, central: Column<'t>) -> Column<'t> {
        match self {
            Self::Stddev => formula!(scalar [variance] => sqrt(variance)),
            Self::Skewness => formula!(scalar [variance, central] => central / variance / sqrt(variance)),
            Self::Kurtosis => central / variance / variance - 3.0,
            _ => variance,
        }
    }

    /// The part of its central moment that comes from a component whose mean is `offset` from the centre.
    #[inline]
    pub(crate) fn shifted<'t>(self, offset: Column<'t>, [stddev, skewness, kurtosis]: [Column<'t>; 3]) -> Column<'t> {
        formula!(scalar [; offset, stddev, skewness, kurtosis, order = offset.constant(self.order().into())] => {
            let second = square(stddev);
            let [third, fourth] = [second * stddev * skewness, square(second) * (kurtosis + 3.0)].map(|own| select(second == 0.0, second, own));
            match order.get() {
                2.0 if second == f64::INFINITY => second,
                2.0 => second + square(offset),
                3.0 => third + offset * (second * 3.0 + square(offset)),
                _ if fourth == f64::INFINITY => fourth,
                _ => fourth + offset * (third * 4.0 + offset * (second * 6.0 + square(offset))),
            }
        })
    }
}

impl<T: Float> dyn Law<T> + '_ {
    /// A statistic, with its slopes from quadrature where the family has no formula for those.
    pub(crate) fn summary<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        let own = self.statistic(slots, statistic)?;
        // A family's formula for its mean need not know where that diverges.
        let is_sure = statistic != Statistic::Mean && !own.any(f64::is_nan);
        if !own.is_tracked() || !self.traits().is_scalar_family || is_sure {
            return Ok(own);
        }
        let values = self.statistic(own.tape().detached(slots), statistic)?;
        let is_known = formula!([; values] => indicator(is_finite(values)));
        let slopes = is_known.choose(own, values).redone_where(
            formula!([; own, is_known] => is_known * indicator::<R>(is_nan(own))),
            &[slots],
            |own| self.numerically(own[0], statistic),
        )?;
        Ok(values.with_slopes_of(slopes))
    }

    /// The mode from the law's peaks, or any other statistic from its quantiles.
    pub(crate) fn without_formula<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        if statistic == Statistic::Mode { self.likeliest(slots) } else { self.numerically(slots, statistic) }
    }

    /// Any statistic but the mode and the covariance, from the quantiles.
    pub(crate) fn numerically<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        let tape = slots[0].tape();
        match statistic {
            Statistic::Median => self.quantile(slots, Side::CDF, tape.constant(0.5)),
            Statistic::Mode | Statistic::Covariance => Err(self.traits().lacks_statistic(statistic)),
            Statistic::Entropy if self.traits().kind == Kind::Mixed => Err(self.traits().lacks_statistic(statistic)),
            _ => tape.precisely(|| {
                tape.each_row(slots, &|slots| Ok(self.rule(slots, statistic.order())?.summarize(slots[0], statistic)))
            }),
        }
    }

    /// The rule for slots of one row, which is accurate for moments up to `order`.
    pub(crate) fn rule<'t>(&self, slots: &[Column<'t>], order: i32) -> Result<Rule<'t>> {
        let [from, to, share, log_scale] =
            [f64::NEG_INFINITY, f64::INFINITY, 1.0, 0.0].map(|value| slots[0].constant(value));
        let mut rule = Rule { order, nodes: Vec::new(), tails: Vec::new() };
        self.cover(slots, Part { ends: [from, to], share, log_scale, lift: &Ok }, &mut rule).map(|()| rule)
    }

    /// The first of the likeliest among the law's peaks and the ends of its support.
    pub(crate) fn likeliest<'t>(&self, slots: &[Column<'t>]) -> Result<Column<'t>> {
        let tape = slots[0].tape();
        tape.each_row(tape.detached(slots), &|slots| {
            let ends = self.bounds(slots)?;
            let candidates = Column::concatenate(&[clamp(self.peaks(slots)?, ends), ends[0], ends[1]]);
            let points = candidates.ungrouped(1, &[candidates.width()], &[candidates.width()]);
            let logs = self.log_prob(slots, points)?;
            let best = (1..points.rows())
                .fold(0, |best, i| if logs.at(i) > logs.at(best) || logs.at(best).is_nan() { i } else { best });
            Ok(points.constant(points.at(best)))
        })
    }
}

impl PowerTail {
    /// Its part of the moment of some order about `centre`.
    fn moment(&self, order: i32, centre: f64) -> f64 {
        let (offset, power) = (self.x - centre, f64::from(order));
        let converges = 1.0 - power * self.growth.max(self.final_growth) > f64::EPSILON.sqrt();
        let size = if converges {
            exp(power * ln(offset.abs()) + self.log_mass) / (1.0 - power * self.growth)
        } else {
            f64::INFINITY
        };
        if self.log_mass == f64::NEG_INFINITY { 0.0 } else { offset.signum().powi(order) * size }
    }
}

impl<'t> Rule<'t> {
    /// A moment or the entropy. `any` is a column of the same tape.
    #[inline]
    pub(crate) fn summarize(&self, any: Column<'t>, statistic: Statistic) -> Column<'t> {
        if self.nodes.is_empty() {
            return any.constant(f64::NAN);
        }
        let all = |pick: fn(&(Column<'t>, super::Points<'t>)) -> Column<'t>| {
            Column::concatenate(
                &self.nodes.iter().map(|nodes| pick(nodes).grouped(1, nodes.0.rows())).collect::<Vec<_>>(),
            )
        };
        let (weights, x) = (all(|nodes| nodes.0), all(|nodes| nodes.1.x));
        let beyond: f64 = self.tails.iter().map(|tail| exp(tail.log_mass)).sum();
        let weight = weights / (weights.sum() + beyond);
        if statistic == Statistic::Entropy {
            // Far out, a quantile may round onto a point where the density is 0.
            let log = all(|nodes| nodes.1.log_prob);
            let terms =
                formula!(scalar [weight, log] => select(!is_finite(log) & (weight < 1e-15), R::of(0.0), -weight * log));
            return terms.sum() + self.tails.iter().map(|tail| tail.moment(1, 0.0)).sum::<f64>();
        }
        let moment = |order: i32, centre: Column<'t>| {
            let terms = formula!(scalar [weight, offset = x - centre; order = x.constant(order.into())] => {
                (0..order.get() as i32).fold(weight, |term, _| term * offset)
            });
            terms.sum() + self.tails.iter().map(|tail| tail.moment(order, centre.at(0))).sum::<f64>()
        };
        // Measuring from a first estimate keeps the digits of a mean, and of its slopes, far from the origin.
        let centre = (weight * x).sum().detached();
        let shift = moment(1, centre);
        match statistic {
            _ if !centre.at(0).is_finite() && statistic == Statistic::Mean => centre,
            Statistic::Mean => centre + shift,
            _ if !shift.at(0).is_finite() => {
                statistic.standardized(x.constant(shift.at(0).abs()), x.constant(f64::NAN))
            }
            _ => statistic.standardized(moment(2, centre + shift), moment(statistic.order(), centre + shift)),
        }
    }
}
