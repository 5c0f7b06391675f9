//! The divergences within univariate families. Each is a sum of terms that vanish when the parameters agree.

use super::standard::at_least_zero;
use crate::column::Column;
use crate::family::Chance;
use crate::math::special::{ln_gamma_1p, ln_minus_digamma};
use crate::math::{
    EULER_GAMMA, Real, abs, deviance, exp, exp_m1, gamma_peak, is_finite, is_normal, ln, ln_1p, ln_1p_shortfall,
    ln_ratio, max, nan_unless, select, square,
};
use crate::{Float, formula};

/// `e^x − 1 − x`, without cancellation.
#[inline(always)]
pub(super) fn excess<R: Real>(x: R) -> R {
    let rise = exp_m1(x);
    select(abs(x) < 0.5, ln_1p_shortfall(rise), rise - x)
}

/// `p ln(p / q) + q − p`, from the logarithms. Over a set of outcomes these add up to the divergence.
#[inline(always)]
pub(super) fn outcome<R: Real>(ln_p: R, ln_q: R) -> R {
    let (gap, p, q) = (ln_q - ln_p, exp(ln_p), exp(ln_q));
    let both = select(gap > 1.0, q - p * (gap + 1.0), p * excess(gap));
    select(ln_p == f64::NEG_INFINITY, q, select(ln_q == f64::NEG_INFINITY, R::of(f64::INFINITY), both))
}

/// The slope of [`outcome`] in a `p` that is 0.
#[inline(always)]
pub(super) fn slope_at_zero<R: Real>(ln_q: R) -> R {
    R::of(if ln_q == f64::NEG_INFINITY { f64::INFINITY } else { f64::NEG_INFINITY })
}

/// [`outcome`], given the numbers as well as their logarithms.
#[inline(always)]
pub(super) fn outcome_given<R: Real>((p, ln_p): (R, R), (q, ln_q): (R, R)) -> R {
    if R::LANE || (is_normal(p) && is_normal(q)) {
        nan_unless(is_normal(p) & is_normal(q), deviance(p, q))
    } else if ln_p == f64::NEG_INFINITY {
        q + p.chain(Real::of(0.0), slope_at_zero(ln_q).plain())
    } else {
        outcome(ln_p, ln_q)
    }
}

#[inline(always)]
pub(super) fn trial<R: Real>(a: Chance<R>, b: Chance<R>) -> R {
    // The larger probability has lost digits that its logarithm keeps.
    let is_likely = a.p > 0.5;
    let (a, b) = (a.as_tails().swapped_if(is_likely), b.as_tails().swapped_if(is_likely));
    outcome_given((a.cdf, a.log_cdf), (b.cdf, b.log_cdf)) + outcome(a.log_sf, b.log_sf)
}

pub(super) fn normal_columns<'t, T: Float>(
    [loc, scale]: [Column<'t>; 2],
    [centre, unit]: [Column<'t>; 2],
) -> Column<'t> {
    // With r = scale / unit, the deviance over the unit is r − 1 − ln r, and it keeps its digits near r = 1.
    formula!(T: [loc, scale, centre, unit] => {
        let spread = if R::LANE || is_normal(scale / unit) { deviance(unit, scale) / unit } else { excess(ln_ratio(scale, unit)) };
        let divergence = (square((loc - centre) / unit) + square((scale - unit) / unit)) * 0.5 + spread;
        nan_unless(!R::LANE | (is_normal(scale / unit) & is_finite(divergence)), divergence)
    })
}

#[inline(always)]
pub(super) fn laplace<R: Real>([loc, scale]: [R; 2], [centre, unit]: [R; 2]) -> R {
    excess(ln_ratio(scale, unit)) + scale / unit * excess(-abs(loc - centre) / scale)
}

/// The divergence of gamma distributions with these concentrations and equal means.
#[inline(always)]
pub(super) fn gamma_shapes<R: Real>(a: R, b: R) -> R {
    (b - a) * ln_minus_digamma(a) + (gamma_peak(a) - gamma_peak(b))
}

#[inline(always)]
pub(super) fn gamma<R: Real>([a, rate]: [R; 2], [b, other]: [R; 2]) -> R {
    gamma_shapes(a, b) + b * excess(ln_ratio(a, b) + ln_ratio(other, rate))
}

#[inline]
pub(super) fn dirichlet<'t>(own: Column<'t>, other: Column<'t>) -> Column<'t> {
    let (a, b) = (own.sum(), other.sum());
    formula!([parts = formula!([own, a, other, b] => gamma([own, a], [other, b])).sum(), a, b] => at_least_zero(parts - gamma_shapes(a, b)))
}

#[inline(always)]
pub(super) fn cauchy<R: Real>(offset: R, a: R, b: R) -> R {
    let ratio = ((offset / a) * (offset / b) + ((a - b) / a) * ((a - b) / b)) * 0.25;
    if R::LANE || is_finite(ratio) {
        return nan_unless(is_finite(ratio), ln_1p(ratio));
    }
    let size = max(abs(offset), abs(a - b));
    ln((square(offset / size) + square((a - b) / size)) * 0.25) + ln_ratio(size, a) + ln_ratio(size, b)
}

/// Where `p` is a standard Gumbel variable G, and `q`'s standardised variable is `shift + ratio · G`.
#[inline]
pub(super) fn gumbel_columns<'t>(shift: Column<'t>, ratio: Column<'t>) -> Column<'t> {
    formula!([shift, ratio, log_mean = formula!(scalar [ratio] => ln_gamma_1p(ratio))] => {
        at_least_zero(excess(log_mean - shift) + log_mean + (ratio - 1.0) * EULER_GAMMA - ln(ratio))
    })
}
