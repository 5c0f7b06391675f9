//! The ordered logistic and ordered probit distributions.

use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::{IntoOperand, Operand};
use crate::family::parts::classes::{self, class, classes_up_to, look_up};
use crate::family::parts::weights::entropy;
use crate::float::epsilon;
use crate::kernel::{Declaration, Derived, EventFamily, Support, Variant};
use crate::law::{Noise, Statistic};
use crate::math::special::{in_scalar_code, ln_normal_mass};
use crate::math::{
    Lane, Level, Real, Side, Tails, exp, is_nan, ln, ln_1m_exp, nan_unless, normal_tails, one_minus, select, sigmoid,
    softplus,
};
use crate::simd::dispatch;
use crate::{Float, Result, formula};

crate::event_family! {
    struct OrderedAt<'t> {
        predictor: Column<'t>,
        cutpoints: Column<'t>,
        /// The cutpoints, between −∞ and ∞.
        limits: Derived<'t>,
        is_probit: Variant,
    }

    /// The class, from 0 to k, that a logistic variable centred on `predictor` falls in among k increasing cutpoints:
    /// P(X ≤ j) = sigmoid(`cutpoints[j]` − `predictor`).
    ///
    /// It matches `numpyro.distributions.OrderedLogistic(predictor, cutpoints)`. SciPy and torch lack it.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(OrderedLogistic::new(1.0, [-1.0, 1.0, 2.0])?.cdf(1)?.item()?, 0.5);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct OrderedLogistic;

    /// The class, from 0 to k, that a normal variable with mean `predictor` and variance 1 falls in among k increasing
    /// cutpoints: P(X ≤ j) = Φ(`cutpoints[j]` − `predictor`).
    ///
    /// It matches Stan's `ordered_probit(predictor, cutpoints)`, less 1.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(OrderedProbit::new(1.0, [-1.0, 1.0, 2.0])?.cdf(1)?.item()?, 0.5);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct OrderedProbit;
}

impl<'a, T: Float> OrderedLogistic<'a, T> {
    /// From the linear predictor, and cutpoints along the last axis.
    pub fn new(predictor: impl IntoOperand<'a, T>, cutpoints: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| declare(own, predictor.into_operand()?, cutpoints.into_operand()?))
    }
}

impl<'a, T: Float> OrderedProbit<'a, T> {
    /// From the linear predictor, and cutpoints along the last axis.
    pub fn new(predictor: impl IntoOperand<'a, T>, cutpoints: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            own.is_variant = true;
            declare(own, predictor.into_operand()?, cutpoints.into_operand()?)
        })
    }
}

fn declare<'a, T: Float>(
    own: &mut Declaration<'a, T>,
    predictor: Operand<'a, T>,
    cutpoints: Operand<'a, T>,
) -> Result<()> {
    own.cost = 15;
    own.number("predictor", predictor, Domain::Finite)?;
    let count = own.vector("cutpoints", cutpoints, Domain::Finite)? + 1;
    classes::check_count::<T>(own.family, count)?;
    own.require("cutpoints", "are not strictly increasing", |cuts| cuts.is_sorted_by(|a, b| a < b))?;
    own.derive("limits", count + 1, &["cutpoints"], |[cuts, ..]| {
        Column::concatenate(&[cuts.constant(f64::NEG_INFINITY), cuts, cuts.constant(f64::INFINITY)])
    })
}

/// ln P(low < predictor + Z ≤ high) for a standard normal Z.
#[inline(always)]
fn probit_log_prob<R: Real>(predictor: R, low: R, high: R) -> R {
    fn narrow<R: Real>([start, width]: [R; 2]) -> R {
        ln_normal_mass(start, width, ln(width))
    }
    // The window is mirrored into the upper half, where its tails are small.
    let is_upper = low - predictor > predictor - high;
    let [start, end] =
        [select(is_upper, low - predictor, predictor - high), select(is_upper, high - predictor, predictor - low)];
    let is_open = end == f64::INFINITY;
    let (outer, inner) = (normal_tails(start).log_sf, normal_tails(select(is_open, start, end)).log_sf);
    let own = outer + select(is_open, R::of(0.0), ln_1m_exp(select(is_open, R::of(-1.0), inner - outer)));
    let is_wide = is_open | (inner - outer < -0.02);
    if R::LANE || is_wide { nan_unless(is_wide, own) } else { in_scalar_code([start, high - low], narrow, narrow) }
}

impl<'t> OrderedAt<'t> {
    /// The log-probability between each pair of neighbouring limits.
    #[inline]
    fn log_probs(self, limits: Column<'t>) -> Column<'t> {
        let (low, high) = (limits.slice(0..limits.width() - 1), limits.slice(1..limits.width()));
        if self.is_probit.0 {
            return formula!([predictor = self.predictor, low, high] => probit_log_prob(predictor, low, high));
        }
        // A difference of sigmoids, as a product.
        formula!([predictor = self.predictor, low, high] => {
            // An open end contributes 0. Computing that through an underflow would stall the whole vector.
            let (open_below, open_above, zero) = (low == f64::NEG_INFINITY, high == f64::INFINITY, R::of(0.0));
            let open = open_below | open_above;
            select(open, zero, ln_1m_exp(select(open, R::of(-1.0), low - high)))
                - select(open_below, zero, softplus(select(open_below, zero, low - predictor)))
                - select(open_above, zero, softplus(select(open_above, zero, predictor - high)))
        })
    }
}

#[inline]
fn logit(level: Column<'_>) -> Column<'_> {
    formula!([; level] => ln(level / one_minus(level)))
}

/// The class that the variable falls in when it is `noise` above the predictor.
#[inline]
fn class_at(predictor: f64, cuts: &[f64], noise: f64) -> usize {
    cuts.partition_point(|cut| cut - predictor < noise)
}

/// The tails as the vector kernel rounds them, so that quantiles invert them exactly.
#[inline]
fn tails(is_probit: bool, gap: f64) -> Tails<f64> {
    dispatch(
        &mut (),
        #[inline(always)]
        move |()| if is_probit { normal_tails(Lane(gap)) } else { Tails::from_logit(Lane(gap)) }.map(Real::get),
    )
}

impl<'t> EventFamily<'t> for OrderedAt<'t> {
    const SUPPORT: Support = Support::Classes;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        let (limits, count) = (self.limits.get(), self.classes());
        if self.predictor.is_shared() && limits.is_shared() && count < x.rows() {
            return look_up(self.log_probs(limits), 1, x, |x| class(x, count));
        }
        self.log_probs(look_up(limits, 2, x, |x| class(x, count)))
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        Column::from_events(
            [self.predictor, self.cutpoints, if self.is_probit.0 { noise.normal(1) } else { logit(noise.uniform(1)) }],
            1,
            |[predictor, cuts, noise], out| {
                out[0] = class_at(predictor[0], cuts, noise[0]) as i64 as f64;
            },
        )
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let log = self.log_probs(self.limits.get());
        if statistic == Statistic::Entropy {
            Some(entropy(log))
        } else {
            classes::summary(statistic, formula!([log] => exp(log)))
        }
    }

    fn classes(self) -> usize {
        self.cutpoints.width() + 1
    }

    #[inline]
    fn tail(self, side: Side, x: Column<'t>) -> Option<Column<'t>> {
        let (cut, sign) = (
            look_up(self.limits.get(), 1, x, |x| classes_up_to(x, self.classes())),
            x.constant(if side.upper { -1.0 } else { 1.0 }),
        );
        let gap =
            formula!([cut, predictor = self.predictor; sign, x] => select(is_nan(x), x, sign * (cut - predictor)));
        Some(match (self.is_probit.0, side.log) {
            (true, true) => formula!([gap] => normal_tails(gap).log_cdf),
            (true, false) => formula!([gap] => normal_tails(gap).cdf),
            (false, true) => formula!([gap] => R::of(0.0) - softplus(-gap)),
            (false, false) => formula!([gap] => sigmoid(gap)),
        })
    }

    #[inline]
    fn quantile(self, side: Side, level: Column<'t>) -> Option<Column<'t>> {
        let (single, count) = (level.tape().rounds_to_single(), self.classes());
        Some(Column::from_events(
            [self.predictor, self.limits.get(), level, logit(level)],
            1,
            |[predictor, limits, level, logit], out| {
                let (predictor, given, noise) = (predictor[0], level[0], if side.upper { -logit[0] } else { logit[0] });
                let class = class_at(predictor, &limits[1..count], noise);
                // The tails decide wherever their rounding could.
                let clearance = (noise - (limits[class] - predictor)).min((limits[class + 1] - predictor) - noise);
                let is_clear = !(side.log || self.is_probit.0)
                    && given > 1e-30
                    && clearance * (1.0 - given) > 64.0 * epsilon(single) * (1.0 + noise.abs());
                out[0] = if is_clear {
                    class as f64
                } else {
                    classes::search(count, Level { given, side, single }, |class| {
                        tails(self.is_probit.0, limits[class + 1] - predictor)
                    })
                };
            },
        ))
    }
}
