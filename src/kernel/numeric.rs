//! The moments and the entropy of a family that gives no formula for them, by the quadrature that wrappers use.

use super::family::{log_prob_anywhere, quantile_anywhere, tails_anywhere};
use super::{Family, Moments};
use crate::Result;
use crate::column::{Column, Tape};
use crate::engine::Arena;
use crate::law::{Kind, Law, Noise, Statistic, Traits, Work};
use crate::math::{Level, Real, Side, Tails};
use crate::plan::Effort;

/// One distribution as a law that reads no slots.
struct Scalar<'f> {
    kind: Kind,
    support: [f64; 2],
    log_prob: &'f dyn Fn(f64) -> f64,
    tails: &'f dyn Fn(f64) -> Tails<f64>,
    quantile: &'f dyn Fn(Level<f64>) -> f64,
}

#[inline]
fn each<'t>(x: Column<'t>, function: impl Fn(f64) -> f64) -> Result<Column<'t>> {
    Ok(x.tape().list(x.rows(), |row| if x.at(row).is_nan() { f64::NAN } else { function(x.at(row)) }))
}

impl<T: crate::Float> Law<T> for Scalar<'_> {
    fn traits(&self) -> Traits {
        Traits::on_interval("the family", self.kind)
    }

    fn effort(&self, _: Work) -> Effort {
        Effort::of(Effort::SLOW)
    }

    fn log_prob<'t>(&self, _: &[Column<'t>], x: Column<'t>) -> Result<Column<'t>> {
        each(x, self.log_prob)
    }

    fn draw<'t>(&self, slots: &[Column<'t>], mut noise: Noise<'t>) -> Result<Column<'t>> {
        Law::<T>::quantile(self, slots, Side::CDF, noise.uniform(1))
    }

    fn bounds<'t>(&self, slots: &[Column<'t>]) -> Result<[Column<'t>; 2]> {
        Ok(self.support.map(|end| slots[0].constant(end)))
    }

    fn statistic<'t>(&self, slots: &[Column<'t>], statistic: Statistic) -> Result<Column<'t>> {
        <dyn Law<T>>::numerically(self, slots, statistic)
    }

    fn tail<'t>(&self, _: &[Column<'t>], side: Side, x: Column<'t>) -> Result<Column<'t>> {
        each(x, |x| (self.tails)(x).pick(side))
    }

    fn quantile<'t>(&self, _: &[Column<'t>], side: Side, level: Column<'t>) -> Result<Column<'t>> {
        each(level, |level| (self.quantile)(Level::new(level, side)))
    }
}

/// Some statistics, of which the last has the highest order.
fn numerically<R: Real, A: Family<R>, const N: usize>(at: A, statistics: [Statistic; N]) -> [f64; N] {
    let law: &dyn Law<f64> = &Scalar {
        kind: if A::DISCRETE { Kind::Discrete } else { Kind::Continuous },
        support: [at.support().0.get(), at.support().1.get()],
        log_prob: &|x| log_prob_anywhere(at, R::of(x)).get(),
        tails: &|x| tails_anywhere(at, R::of(x)).map(R::get),
        quantile: &|level| quantile_anywhere(at, level.cast()).get(),
    };
    Arena::with(|arena| {
        let any = Tape::new(arena, false).constant(0.0);
        let rule = law.rule(&[any], statistics[N - 1].order());
        statistics.map(|statistic| rule.as_ref().map_or(f64::NAN, |rule| rule.summarize(any, statistic).at(0)))
    })
}

pub(crate) fn numeric_moments(at: impl Family<f64>) -> Moments {
    let [mean, variance, skewness, kurtosis] =
        numerically(at, [Statistic::Mean, Statistic::Variance, Statistic::Skewness, Statistic::Kurtosis]);
    Moments::new(mean, variance, skewness, kurtosis)
}

pub(super) fn numeric_entropy<R: Real>(at: impl Family<R>) -> f64 {
    numerically(at, [Statistic::Entropy])[0]
}
