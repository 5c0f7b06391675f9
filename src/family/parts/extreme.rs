//! The change of variable that the generalised extreme value and Pareto distributions share.

use crate::family::{Moments, Placement, rescue};
use crate::math::{
    Real, abs, exp, exp_m1, exp_m1_over, float_gap, is_finite, ln, ln_1p, ln_1p_over, ln_ratio, max, min, softplus,
    sqrt,
};

/// Maps x to y = ln(1 + ξz) / ξ, where z = (x − loc) / scale. At ξ = 0 that is z.
#[derive(Clone, Copy)]
pub(crate) struct Warp<R> {
    pub placement: Placement<R>,
    pub xi: R,
}

impl<R: Real> Warp<R> {
    /// Where 1 + ξz is 0: an upper bound for ξ < 0, and a lower one for ξ > 0.
    #[inline(always)]
    fn edge(self) -> R {
        let Placement { loc, scale } = self.placement;
        // At least one float from `loc`, which is always inside.
        let reach = max(abs(scale / self.xi), float_gap(loc));
        if self.xi > 0.0 { loc - reach } else { loc + reach }
    }

    /// The interval on which the map is defined.
    #[inline(always)]
    pub fn domain(self) -> (R, R) {
        let infinity = R::of(f64::INFINITY);
        (if self.xi > 0.0 { self.edge() } else { -infinity }, if self.xi < 0.0 { self.edge() } else { infinity })
    }

    #[inline(always)]
    pub fn forward(self, x: R) -> R {
        let z = self.placement.standardize(x);
        // Rounding must not put a point inside the domain on its edge or past it.
        let least = if x == self.edge() && x != self.placement.loc {
            -1.0
        } else {
            -1.0 + if R::SINGLE { 6e-8 } else { 1.2e-16 }
        };
        let product = self.xi * z;
        let quick = if product > -0.5 { z * ln_1p_over(product) } else { ln_1p(max(product, R::of(least))) / self.xi };
        if R::LANE {
            if is_finite(product) { quick } else { R::of(f64::NAN) }
        } else if self.xi == 0.0 && !is_finite(z) {
            z
        } else if product > R::HUGE {
            softplus(ln(abs(self.xi)) + self.placement.ln_distance(x)) / self.xi
        } else {
            quick
        }
    }

    #[inline(always)]
    pub fn inverse(self, y: R) -> R {
        let product = self.xi * y;
        let z = if product > -1.0 { y * exp_m1_over(product) } else { exp_m1(product) / self.xi };
        // This close to the edge, a lane's rounding could cross it.
        let z = if R::LANE & (product < -10.0) { R::of(f64::NAN) } else { z };
        rescue(self.placement.place(z), || match product > 40.0 {
            true => self.placement.loc + exp(product + ln_ratio(self.placement.scale, abs(self.xi))) * y.get().signum(),
            false => self.placement.place(y * min(exp_m1_over(product), R::of(R::HUGE))),
        })
    }
}

/// The order below which moments exist.
pub(crate) fn moment_limit(xi: f64) -> f64 {
    if xi > 0.0 { 1.0 / xi } else { f64::INFINITY }
}

/// The moments of the standard generalised Pareto distribution, where they exist.
pub(crate) fn excess_moments(xi: f64) -> Moments {
    let over = |order: f64| 0.25 - 0.25 * order * xi;
    let root = 2.0 * sqrt(over(2.0));
    let skewness = 0.5 * (1.0 + xi) / over(3.0) * root;
    let kurtosis =
        0.75 * (over(2.0) / over(3.0)) * (3.0 / over(4.0) + xi / over(4.0) + 2.0 * xi * (xi / over(4.0))) - 3.0;
    Moments::from_stddev(1.0 / (1.0 - xi), 1.0 / (1.0 - xi) / root, skewness, kurtosis)
}
