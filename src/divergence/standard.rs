//! Univariate families in the terms that the formulas use, whichever constructor made them.

use super::{across, within};
use crate::column::Column;
use crate::family::Chance;
use crate::family::all as family;
use crate::math::{Real, exp, is_nan, ln, ln_ratio, max, one_minus, select};
use crate::{Float, formula};
use std::any::TypeId;

/// A family, or several of which the others are special cases. Its two numbers follow the constructor `new`, except as noted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standard {
    Normal,
    Laplace,
    Gumbel,
    Cauchy,
    Uniform,
    Pareto,
    Weibull,
    Gamma,
    Beta,
    LogNormal,
    InverseGamma,
    /// These two have a location of 0 first.
    HalfNormal,
    HalfCauchy,
    /// For these four, the second number is a rate or a probability, or else its logarithm or its log-odds.
    ContinuousBernoulli,
    Poisson,
    Binomial,
    Geometric,
}

use Standard::*;

const ALL: [Standard; 17] = [
    Normal,
    Laplace,
    Gumbel,
    Cauchy,
    Uniform,
    Pareto,
    Weibull,
    Gamma,
    Beta,
    LogNormal,
    InverseGamma,
    HalfNormal,
    HalfCauchy,
    ContinuousBernoulli,
    Poisson,
    Binomial,
    Geometric,
];

/// One distribution. Its numbers are columns, or one row of those.
#[derive(Clone, Copy)]
pub(super) struct Member<A> {
    pub standard: Standard,
    pub numbers: [A; 2],
    pub is_log: bool,
}

/// How a constructor's parameters give a [`Member`].
#[derive(Clone, Copy)]
pub(super) struct Reading {
    standard: Standard,
    numbers: for<'t> fn(&[Column<'t>]) -> [Column<'t>; 2],
    is_log: bool,
}

impl Reading {
    #[inline]
    pub fn of((id, constructor): (TypeId, usize)) -> Option<Self> {
        macro_rules! readings {
            ($($family:ident $($constructor:pat)? => $standard:ident, |$own:ident| $numbers:expr;)+) => {$(
                if id == TypeId::of::<family::$family<'static>>() $(&& matches!(constructor, $constructor))? {
                    return Some(Self { standard: $standard, numbers: |$own| $numbers, is_log: constructor == 1 });
                }
            )+};
        }
        readings! {
            Normal 0 => Normal, |own| [own[0], own[1]];
            Laplace 0 => Laplace, |own| [own[0], own[1]];
            Gumbel 0 => Gumbel, |own| [own[0], own[1]];
            Cauchy 0 => Cauchy, |own| [own[0], own[1]];
            LogNormal 0 => LogNormal, |own| [own[0], own[1]];
            Uniform 0 => Uniform, |own| [own[0], own[1]];
            Pareto 0 => Pareto, |own| [own[0], own[1]];
            Weibull 0 => Weibull, |own| [own[0], own[1]];
            HalfNormal 0 => HalfNormal, |own| [own[0].constant(0.0), own[0]];
            HalfCauchy 0 => HalfCauchy, |own| [own[0].constant(0.0), own[0]];
            Gamma 0 => Gamma, |own| [own[0], own[1]];
            Gamma 1 => Gamma, |own| [own[0], own[1].constant(1.0) / own[1]];
            Exponential 0 => Gamma, |own| [own[0].constant(1.0), own[0]];
            Chi2 0 => Gamma, |own| [own[0] * 0.5, own[0].constant(0.5)];
            InverseGamma 0 => InverseGamma, |own| [own[0], own[1]];
            Beta 0 => Beta, |own| [own[0], own[1]];
            Beta 1 => Beta, |own| [own[0] * own[1], (own[0].constant(1.0) - own[0]) * own[1]];
            ContinuousBernoulli 0 | 1 => ContinuousBernoulli, |own| [own[0].constant(1.0), own[0]];
            Poisson 0 | 1 => Poisson, |own| [own[0].constant(1.0), own[0]];
            Bernoulli 0 | 1 => Binomial, |own| [own[0].constant(1.0), own[0]];
            Binomial 0 | 1 => Binomial, |own| [own[0], own[1]];
            Geometric 0 | 1 => Geometric, |own| [own[0].constant(1.0), own[0]];
        }
        None
    }

    pub fn read<'t>(self, slots: &[Column<'t>]) -> Member<Column<'t>> {
        Member { standard: self.standard, numbers: (self.numbers)(slots), is_log: self.is_log }
    }
}

#[inline(always)]
pub(super) fn chance<R: Real>(given: R, is_log: bool) -> Chance<R> {
    let (own, other) = (Chance::from_logits(given), Chance::from_probs(given));
    let pick = |own, other| select(is_log, own, other);
    Chance {
        p: pick(own.p, other.p),
        q: pick(own.q, other.q),
        ln_p: pick(own.ln_p, other.ln_p),
        ln_q: pick(own.ln_q, other.ln_q),
    }
}

/// A rate and its logarithm.
#[inline(always)]
pub(super) fn rate<R: Real>(given: R, is_log: bool) -> (R, R) {
    (select(is_log, exp(given), given), select(is_log, given, ln(given)))
}

impl<R: Real> Member<R> {
    fn decoded(code: R, numbers: [R; 2]) -> Self {
        Self { standard: ALL[code.get() as usize / 2], numbers, is_log: code.get() % 2.0 == 1.0 }
    }

    pub fn log_odds(self) -> R {
        if self.is_log { self.numbers[1] } else { ln_ratio(self.numbers[1], one_minus(self.numbers[1])) }
    }
}

/// A divergence that rounding may have carried below 0. Its slopes stay.
#[inline(always)]
pub(super) fn at_least_zero<R: Real>(divergence: R) -> R {
    divergence.chain(max(divergence, R::of(0.0)).plain(), Real::of(1.0))
}

/// KL(p ‖ q), or `None` if there is no formula.
pub(super) fn divergence<'t, T: Float>(p: Member<Column<'t>>, q: Member<Column<'t>>) -> Option<Column<'t>> {
    let ([a, b], [c, d]) = (p.numbers, q.numbers);
    let [is_log, other_is_log] = [p, q].map(|own| a.constant(own.is_log.into()));
    let have_equal_counts = || !(a.detached() - c.detached()).any(|gap| gap != 0.0);
    Some(match (p.standard == q.standard).then_some(p.standard) {
        Some(Normal | LogNormal | HalfNormal) => within::normal_columns::<T>([a, b], [c, d]),
        Some(Gamma | InverseGamma) => formula!([a, b, c, d] => at_least_zero(within::gamma([a, b], [c, d]))),
        Some(Beta) => within::dirichlet(Column::concatenate(&[a, b]), Column::concatenate(&[c, d])),
        Some(Cauchy | HalfCauchy) => formula!([a, b, c, d] => within::cauchy(a - c, b, d)),
        Some(Laplace) => formula!([a, b, c, d] => within::laplace([a, b], [c, d])),
        Some(Gumbel) => within::gumbel_columns((a - c) / d, b / d),
        // The negated logarithm of a Weibull variable is a Gumbel one.
        Some(Weibull) => within::gumbel_columns(formula!([a, c, d] => ln_ratio(c, a) * d), d / b),
        Some(Poisson) => {
            formula!([b, d; is_log, other_is_log] => within::outcome_given(rate(b, is_log == 1.0), rate(d, other_is_log == 1.0)))
        }
        Some(Binomial | Geometric) if have_equal_counts() => {
            formula!([b, d; count = a, is_log, other_is_log, is_geometric = a.constant(f64::from(p.standard == Geometric))] => {
                let own = chance(b, is_log == 1.0);
                crate::math::weighted(count, within::trial(own, chance(d, other_is_log == 1.0))) / select(is_geometric == 1.0, own.p, R::of(1.0))
            })
        }
        _ => {
            let [own, other] = [p, q].map(|own| a.constant(f64::from(2 * own.standard as u8 + u8::from(own.is_log))));
            let found = formula!(scalar [a, b, c, d; own, other] => {
                across::divergence(Member::decoded(own, [a, b]), Member::decoded(other, [c, d])).map_or(R::of(-1.0), |kl| if is_nan(kl) { kl } else { at_least_zero(kl) })
            });
            return (!found.any(|kl| kl < 0.0)).then_some(found);
        }
    })
}
