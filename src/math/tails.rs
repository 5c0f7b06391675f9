//! A probability held together with its complement and their logarithms, so that nothing is found as `1 − p`.
//!
//! Constructors compute every form. They are inlined, so a kernel pays only for the form that it reads.

use super::{Real, abs, exp, exp_m1, ln, ln_1m_exp, ln_1p, ln_or_redo, min, one_minus, sigmoid, softplus};
use std::f64::consts::LN_2;

/// Both tails of a distribution at one point.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tails<R> {
    /// P(X ≤ x).
    pub cdf: R,
    /// P(X > x).
    pub sf: R,
    /// The logarithm of `cdf`.
    pub log_cdf: R,
    /// The logarithm of `sf`.
    pub log_sf: R,
}

impl<R: Real> Tails<R> {
    /// From both tails, each computed to full relative accuracy.
    #[inline(always)]
    pub fn new(cdf: R, sf: R) -> Self {
        let smaller = min(cdf, sf);
        Self { cdf, sf, ..Self::from_smaller(sf < cdf, smaller, ln(smaller)) }
    }

    /// From a tail that is not close to 1, and its logarithm. It is `sf` if `upper`, and `cdf` otherwise.
    #[inline(always)]
    pub fn from_smaller(upper: bool, tail: R, log_tail: R) -> Self {
        Self { cdf: tail, sf: one_minus(tail), log_cdf: log_tail, log_sf: ln_1p(-tail) }.swapped_if(upper)
    }

    /// From the logarithm of the upper tail.
    #[inline(always)]
    pub fn from_log_sf(log_sf: R) -> Self {
        Self { cdf: -exp_m1(log_sf) + 0.0, sf: exp(log_sf), log_cdf: ln_1m_exp(log_sf), log_sf }
    }

    /// From the cumulative hazard `−log_sf` and its logarithm, which keeps `log_cdf` finite when the hazard underflows.
    #[inline(always)]
    pub fn from_hazard(hazard: R, log_hazard: R) -> Self {
        let tails = Self::from_log_sf(-hazard);
        Self { log_cdf: if hazard < 1e-20 { log_hazard } else { tails.log_cdf }, ..tails }
    }

    /// From `ln(cdf / sf)`.
    #[inline(always)]
    pub fn from_logit(logit: R) -> Self {
        Self { cdf: sigmoid(logit), sf: sigmoid(-logit), log_cdf: -softplus(-logit), log_sf: -softplus(logit) }
    }

    /// The tails where all the mass lies below the point if `above`, and above it otherwise.
    #[inline(always)]
    pub(crate) fn certain(above: bool) -> Self {
        Self { cdf: R::of(0.0), sf: R::of(1.0), log_cdf: R::of(f64::NEG_INFINITY), log_sf: R::of(0.0) }
            .swapped_if(above)
    }

    /// The tails of a decreasing function of the variable.
    #[inline(always)]
    pub fn swapped(self) -> Self {
        Self { cdf: self.sf, sf: self.cdf, log_cdf: self.log_sf, log_sf: self.log_cdf }
    }

    #[inline(always)]
    pub(crate) fn swapped_if(self, swap: bool) -> Self {
        if swap { self.swapped() } else { self }
    }

    /// Converts each form.
    #[inline(always)]
    pub(crate) fn map<S>(self, convert: impl Fn(R) -> S) -> Tails<S> {
        Tails {
            cdf: convert(self.cdf),
            sf: convert(self.sf),
            log_cdf: convert(self.log_cdf),
            log_sf: convert(self.log_sf),
        }
    }

    /// The form that `side` names.
    #[inline(always)]
    pub(crate) fn pick(self, side: Side) -> R {
        let Self { cdf, log_cdf, .. } = self.swapped_if(side.upper);
        if side.log { log_cdf } else { cdf }
    }
}

/// Names one of `cdf`, `sf`, `log_cdf` and `log_sf`, or its inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Side {
    pub(crate) upper: bool,
    pub(crate) log: bool,
}

impl Side {
    pub(crate) const CDF: Self = Self { upper: false, log: false };
    pub(crate) const SF: Self = Self { upper: true, log: false };
    pub(crate) const LOG_CDF: Self = Self { upper: false, log: true };
    pub(crate) const LOG_SF: Self = Self { upper: true, log: true };
}

/// The probability at which a quantile is wanted, in whichever form a formula needs.
#[derive(Clone, Copy, Debug)]
pub struct Level<R> {
    /// The number that the caller gave, which a discrete search must compare against exactly.
    pub(crate) given: R,
    pub(crate) side: Side,
    /// Whether the caller works in `f32`, so that a discrete search compares tails as the caller would see them.
    pub(crate) single: bool,
}

impl<R: Real> Level<R> {
    #[inline(always)]
    pub(crate) fn new(given: R, side: Side) -> Self {
        Self { given, side, single: R::SINGLE }
    }

    /// The same level for a decreasing function of the variable.
    #[inline(always)]
    pub fn swapped(self) -> Self {
        Self { side: Side { upper: !self.side.upper, ..self.side }, ..self }
    }

    /// The same level in another type of number.
    #[inline(always)]
    pub(crate) fn cast<S: Real>(self) -> Level<S> {
        Level { given: S::of(self.given.get()), side: self.side, single: self.single }
    }

    #[inline(always)]
    fn given_is_larger(self) -> bool {
        if self.side.log { self.given > -LN_2 } else { self.given > 0.5 }
    }

    /// Whether the quantile is in the upper half, so that `sf` is the smaller tail.
    #[inline(always)]
    pub fn is_upper(self) -> bool {
        self.given_is_larger() != self.side.upper
    }

    /// `size` in the upper half, and `−size` in the lower: the quantile of a symmetric distribution.
    #[inline(always)]
    pub fn signed(self, size: R) -> R {
        if self.is_upper() { size } else { -size }
    }

    /// The lower tail's probability.
    #[inline(always)]
    pub fn cdf(self) -> R {
        let (own, other) = if self.side.log {
            (exp(self.given), abs(exp_m1(self.given)))
        } else {
            (self.given, one_minus(self.given))
        };
        if self.side.upper { other } else { own }
    }

    /// The upper tail's probability.
    #[inline(always)]
    pub fn sf(self) -> R {
        self.swapped().cdf()
    }

    /// The lesser of the two tails.
    #[inline(always)]
    pub fn smaller(self) -> R {
        if self.is_upper() { self.sf() } else { self.cdf() }
    }

    /// The logarithm of the lesser tail.
    #[inline(always)]
    pub fn ln_smaller(self) -> R {
        if self.side.log & !self.given_is_larger() { self.given } else { ln(self.smaller()) }
    }

    /// `ln(2 · smaller)`, which keeps its digits near the median.
    #[inline(always)]
    pub fn ln_twice_smaller(self) -> R {
        if self.side.log & !self.given_is_larger() { self.given + LN_2 } else { ln_or_redo(self.smaller() * 2.0) }
    }

    /// The logarithm of the lower tail.
    #[inline(always)]
    pub fn log_cdf(self) -> R {
        match (self.side.log, self.side.upper) {
            (true, false) => self.given,
            (true, true) => ln_1m_exp(self.given),
            (false, false) => ln(self.given),
            (false, true) => ln_1p(-self.given),
        }
    }

    /// The logarithm of the upper tail.
    #[inline(always)]
    pub fn log_sf(self) -> R {
        self.swapped().log_cdf()
    }

    /// `ln(−log_sf)`, which stays finite when the lower tail underflows.
    #[inline(always)]
    pub fn log_hazard(self) -> R {
        let far = self.side.log & !self.side.upper & (self.given < -46.0);
        // With this inside the branch, the compiler judges scalar code quicker than AVX2.
        let near = ln(-self.log_sf());
        if far { self.given } else { near }
    }

    /// `ln(cdf / sf)`.
    #[inline(always)]
    pub fn logit(self) -> R {
        self.signed(ln_1p(one_minus(self.smaller() * 2.0)) - self.ln_twice_smaller())
    }

    /// Whether a point with these tails is at or past the quantile.
    #[inline(always)]
    pub(crate) fn is_reached_by(self, tails: Tails<R>) -> bool {
        let tail = tails.pick(self.side).get();
        let tail = if self.single { f64::from(tail as f32) } else { tail };
        if self.side.upper { self.given >= tail } else { self.given <= tail }
    }
}
