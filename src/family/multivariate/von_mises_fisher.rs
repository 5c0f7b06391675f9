//! The von Mises–Fisher distribution.

use super::uniform_direction::unit;
use crate::column::Column;
use crate::constraint::Domain;
use crate::engine::IntoOperand;
use crate::error::ensure;
use crate::kernel::{Derived, EventFamily, Support};
use crate::law::{Noise, Statistic};
use crate::math::{
    Dual, LN_SQRT_2PI, Real, abs, exp, exp_m1, ln, ln_1p, ln_gamma, max, one_minus, select, sqrt, square, weighted,
};
use crate::random::variates::{ARGUMENTS, Exponential, Gamma, GammaDraw, Variate};
use crate::{Float, Result, formula};

crate::event_family! {
    struct VonMisesFisherAt<'t> {
        concentration: Column<'t>,
        /// The direction with length 1, and the log-density there.
        mode: Derived<'t>,
        log_peak: Derived<'t>,
        dim: usize,
    }

    /// The distribution of vectors of length 1 whose density is proportional to exp(`concentration` · μᵀx), where μ is
    /// `direction` over its length.
    ///
    /// It matches `scipy.stats.vonmises_fisher(direction, concentration)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let x = VonMisesFisher::new([0.0, 0.0, 1.0], 1e6)?.sample(&[], &mut ndprob::rng(1))?;
    /// assert!(x[[2]] > 0.9999);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct VonMisesFisher;
}

impl<'a, T: Float> VonMisesFisher<'a, T> {
    /// From the mean direction, along the last axis, and the concentration. At 0 every direction is equally likely.
    pub fn new(direction: impl IntoOperand<'a, T>, concentration: impl IntoOperand<'a, T>) -> Result<Self> {
        Self::declare(|own| {
            let dim = own.vector("direction", direction, Domain::Finite)?;
            ensure!(dim > 1, Shape, "VonMisesFisher: direction has one coordinate, but needs two or more");
            own.require("direction", "has a length that is 0, or whose square is out of range", |own| {
                crate::linalg::dot(own, own).is_normal()
            })?;
            own.event(&[dim])?;
            own.cost = 20;
            own.number("concentration", concentration, Domain::NonNegative)?;
            own.derive("mode", dim, &["direction"], |[direction, ..]| unit(direction))?;
            own.derive("log_peak", 1, &["concentration", "dim"], |[concentration, dim, ..]| {
                formula!(scalar [concentration; dim] => Bessel::new(concentration, dim.get()).log_peak)
            })
        })
    }
}

/// What the modified Bessel function of order d/2 − 1 gives at the concentration.
pub(crate) struct Bessel<R> {
    pub log_peak: R,
    /// The length of the mean, and 1 minus that.
    pub length: R,
    pub shortfall: R,
}

impl<R: Real> Bessel<R> {
    pub fn new(kappa: R, dim: f64) -> Self {
        let order = dim / 2.0 - 1.0;
        if kappa > (order * order).max(25.0) { Self::far(kappa, order) } else { Self::near(kappa, order) }
    }

    /// Hankel's expansion in 1/κ.
    fn far(kappa: R, order: f64) -> Self {
        let (mut term, mut sum, mut moment) = (R::of(1.0), R::of(1.0), R::of(0.0));
        for k in (1..50).map(f64::from) {
            term = term * ((square(2.0 * k - 1.0) - 4.0 * order * order) / (8.0 * k)) / kappa;
            (sum, moment) = (sum + term, moment + term * k);
            if abs(term) < 1e-19 {
                break;
            }
        }
        let shortfall = (moment / sum + (order + 0.5)) / kappa;
        Self {
            log_peak: (ln(kappa) - 2.0 * LN_SQRT_2PI) * (order + 0.5) - ln(sum),
            length: one_minus(shortfall),
            shortfall,
        }
    }

    /// The power series, summed outwards from its greatest term.
    fn near(kappa: R, order: f64) -> Self {
        let (half, peak) = (kappa * 0.5, ((libm::hypot(order, kappa.get()) - order) / 2.0).floor());
        let (mut sum, mut next) = (R::of(1.0), half / (peak + order + 1.0));
        for step in [1.0, -1.0] {
            let (mut k, mut term) = (peak, R::of(1.0));
            while term > 1e-18 && k + step >= 0.0 {
                let upper = k.max(k + step);
                let ratio = square(half) / (upper * (upper + order));
                (k, term) = (k + step, if step > 0.0 { term * ratio } else { term / ratio });
                (sum, next) = (sum + term, next + term * half / (k + order + 1.0));
            }
        }
        let log_term = weighted(R::of(2.0 * peak), ln(half)) - (ln_gamma(peak + 1.0) + ln_gamma(peak + order + 1.0));
        let log_peak =
            kappa - log_term - ln(sum) + (order * std::f64::consts::LN_2 - (2.0 * order + 2.0) * LN_SQRT_2PI);
        Self { log_peak, length: next / sum, shortfall: one_minus(next / sum) }
    }
}

impl<'t> VonMisesFisherAt<'t> {
    /// 1 minus the cosine of the angle between `x` and the mode. A distance keeps the digits that a product would lose.
    #[inline]
    fn versine(self, x: Column<'t>) -> Column<'t> {
        formula!([x, mode = self.mode.get()] => square(x - mode) * 0.5).sum()
    }

    /// The length of the mean, and 1 minus that.
    #[inline]
    fn lengths(self) -> [Column<'t>; 2] {
        let (kappa, dim) = (self.concentration, self.concentration.constant(self.dim as f64));
        [
            formula!(scalar [kappa; dim] => Bessel::new(kappa, dim.get()).length),
            formula!(scalar [kappa; dim] => Bessel::new(kappa, dim.get()).shortfall),
        ]
    }

    /// The squared tangent of half of a draw's angle from the mode, by the rejection method of Wood (1994).
    #[inline]
    fn tangent(self, noise: &mut Noise<'t>) -> Column<'t> {
        let (kappa, free) = (self.concentration, (self.dim - 1) as f64);
        if self.dim == 3 {
            // On this sphere the versine is a truncated exponential variable, and needs no rejection.
            return formula!([; kappa, level = noise.uniform(1)] => {
                let versine = select(kappa < 1e-100, level * 2.0, -ln_1p(level * exp_m1(kappa * -2.0)) / kappa);
                versine / max(-versine + 2.0, R::of(1e-17))
            });
        }
        let b = formula!([; kappa, quarter = kappa.constant(free / 4.0)] => {
            let half = kappa * 0.5;
            quarter / (half + select(half > 1e100, half, sqrt(square(half) + square(quarter))))
        });
        let (shape, prepared) = ([free / 2.0; ARGUMENTS], Gamma::prepared(free / 2.0));
        noise.one_by_one([kappa, b], |[kappa, b], rng| {
            loop {
                let [first, second] = [(); 2].map(|()| Gamma::one(shape, prepared, rng));
                let odds = if first.min(second) > 0.0 {
                    first / second
                } else {
                    exp(GammaDraw(first).ln() - GammaDraw(second).ln())
                };
                let (own, share) = (b * odds, 1.0 / (b * odds + 1.0));
                let log_chance = kappa * b * (1.0 / (b + 1.0) - odds * share) * 2.0
                    + free * ln((b + 1.0) * (odds + 1.0) * share * 0.5);
                // A model may draw with an invalid concentration before it refuses that.
                if log_chance.is_nan() || log_chance >= -Exponential::one(shape, 0.0, rng) {
                    return own;
                }
            }
        })
    }
}

impl<'t> EventFamily<'t> for VonMisesFisherAt<'t> {
    const SUPPORT: Support = Support::Sphere;
    const KEEPS_DRAWS_INSIDE: bool = true;
    const HAS_DIVERGENCE: bool = true;

    #[inline]
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        self.log_peak.get() - self.concentration * self.versine(x)
    }

    #[inline]
    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        let (mode, z) = (self.mode.get(), noise.normal(self.dim));
        let (across, tangent) = (z - mode * (z * mode).sum(), self.tangent(noise));
        let sine = formula!([; tangent, square = (across * across).sum()] => sqrt(tangent / square) * 2.0);
        unit(mode * (-tangent + 1.0) + across * sine)
    }

    #[inline]
    fn statistic(self, statistic: Statistic) -> Option<Column<'t>> {
        let (mode, kappa, [length, shortfall]) = (self.mode.get(), self.concentration, self.lengths());
        // The variance along the mode is the slope of the mean's length, and that across it is the length over κ.
        let (dim, ones) = (kappa.constant(self.dim as f64), kappa.vector(self.dim, |_| 1.0));
        let along = formula!(scalar [; kappa, dim] => R::of(Bessel::new(Dual::<f64, 1>::variable(kappa.get(), 0), dim.get()).length.slopes[0]));
        let across = formula!(scalar [; kappa, length, along] => if kappa < 1e-100 { along } else { length / kappa });
        let spread = |identity: Column<'t>, products: Column<'t>| (identity - products) * across + products * along;
        Some(match statistic {
            Statistic::Mean => mode * length,
            Statistic::Mode => mode,
            Statistic::Variance => spread(ones, mode * mode),
            Statistic::Covariance => spread(ones.as_diagonal(), mode.gram(self.dim)),
            Statistic::Entropy => kappa * shortfall - self.log_peak.get(),
            _ => return None,
        })
    }

    #[inline]
    fn divergence(self, other: Self) -> Option<Column<'t>> {
        let [length, shortfall] = self.lengths();
        let turn = other.concentration * length * other.versine(self.mode.get());
        Some(self.log_peak.get() - other.log_peak.get() + (other.concentration - self.concentration) * shortfall + turn)
    }
}
