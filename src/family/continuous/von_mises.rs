//! The von Mises distribution.

use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::special::{LEGENDRE, bessel_ratio, ln_bessel_i0e, through_scalar, von_mises_tail};
use crate::math::{
    LN_SQRT_2PI, Lane, Level, Real, Tails, abs, atan, exp, float_gap, is_finite, ln, max, min, normal_quantile,
    sin_cos_pi, sqrt, square,
};
use crate::numeric::gauss_legendre;
use crate::random::variates::{self, ARGUMENTS};
use crate::simd::dispatch;
use std::f64::consts::{PI, TAU};

crate::family! {
    /// The von Mises distribution of an angle, with density exp(κ cos(x − loc)) / (2π I₀(κ)), where κ is the
    /// concentration.
    ///
    /// `log_prob` is periodic. Draws, tails, quantiles and moments are those of the angle taken between loc − π and
    /// loc + π, so the variance is not the circular one.
    ///
    /// It matches `scipy.stats.vonmises(concentration, loc)` on that interval.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let d = VonMises::new(1.0, 4.0)?;
    /// assert_eq!(d.cdf(1.0)?.item()?, 0.5);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct VonMises;

    /// From the mean direction in radians and the concentration, which is 0 for a uniform angle.
    fn new(loc: Finite, concentration: NonNegative) -> VonMisesAt { VonMisesAt { loc, concentration } }
}

#[derive(Clone, Copy)]
struct VonMisesAt<R> {
    loc: R,
    concentration: R,
}

/// How far the log-density falls before the rest of a tail is left out.
const DEPTH: f64 = 38.0;

impl<R: Real> VonMisesAt<R> {
    fn centred(self) -> Self {
        Self { loc: R::of(0.0), ..self }
    }

    /// How far past `angle` from the centre the density matters, in turns.
    #[inline(always)]
    fn reach(self, angle: R) -> R {
        let ((sin, cos), drop) = (sin_cos_pi(angle / TAU), R::of(DEPTH / 2.0) / self.concentration);
        if drop >= square(cos) {
            return (-angle + PI) / TAU;
        }
        // The formula for the tangent of a difference, with the numerator rationalised.
        let (far_sin, far_cos) = (sqrt(square(sin) + drop), sqrt(square(cos) - drop));
        atan(drop / ((far_sin * cos + sin * far_cos) * (cos * far_cos + sin * far_sin))) / PI
    }

    /// The mass past `angle` from the centre, over the density there, by Gauss–Legendre quadrature.
    #[inline(always)]
    fn mills_ratio(self, angle: R) -> R {
        let (half, start) = (self.reach(angle) * 0.5, angle / PI);
        let mut terms = [R::of(0.0); 2 * LEGENDRE.len()];
        for (term, &(node, weight)) in terms.iter_mut().zip(&RULE) {
            let turns = half * node;
            *term = exp(self.concentration * sin_cos_pi(turns).0 * sin_cos_pi(start + turns).0 * -2.0) * weight;
        }
        terms.into_iter().fold(R::of(0.0), |sum, term| sum + term) * half * TAU
    }

    /// The mass past `angle` from the centre, as `factor · exp(exponent)`.
    #[inline(always)]
    fn outer_tail(self, angle: R) -> (R, R) {
        match von_mises_tail(angle, self.concentration) {
            Some(parts) => parts,
            None => (exp(self.log_normalizer()) * self.mills_ratio(angle), self.log_kernel(angle)),
        }
    }
}

/// The tails at `angle` from the centre, given [`VonMisesAt::outer_tail`].
#[inline(always)]
fn centred_tails<R: Real>(angle: R, outer_tail: impl FnOnce(R) -> (R, R)) -> Tails<R> {
    let upper = angle > 0.0;
    let size = min(if upper { angle } else { -angle }, R::of(PI));
    if size == 0.0 && !R::DUAL {
        return Tails::new(R::of(0.5), R::of(0.5));
    }
    let (factor, exponent) = outer_tail(size);
    let tail = if exponent == 0.0 && !R::DUAL { factor } else { factor * exp(exponent) };
    Tails::from_smaller(upper, tail, exponent + ln(factor))
}

/// The whole Gauss–Legendre rule on [0, 2], laid out for one vector loop.
const RULE: [(f64, f64); 2 * LEGENDRE.len()] = {
    let (mut rule, mut i) = ([(0.0, 0.0); 2 * LEGENDRE.len()], 0);
    while i < LEGENDRE.len() {
        let (node, weight) = LEGENDRE[i];
        (rule[2 * i], rule[2 * i + 1]) = ((1.0 - node, weight), (1.0 + node, weight));
        i += 1;
    }
    rule
};

/// The quadrature runs on vectors, and the series gain fused multiply-adds.
#[inline]
fn dispatched_outer_tail(angle: f64, concentration: f64) -> (f64, f64) {
    let at = VonMisesAt { loc: Lane(0.0), concentration: Lane(concentration) };
    let (factor, exponent) = dispatch(
        &mut (),
        #[inline(always)]
        |()| at.outer_tail(Lane(angle)),
    );
    (factor.0, exponent.0)
}

impl<R: Real> Family<R> for VonMisesAt<R> {
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["concentration"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        // The circle spans at least the neighbouring floats, however large `loc` is.
        let reach = max(R::of(PI), float_gap(abs(self.loc) + 1.0));
        (self.loc - reach, self.loc + reach)
    }

    #[inline(always)]
    fn contains(self, x: R) -> bool {
        is_finite(x)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln_bessel_i0e(self.concentration) - 2.0 * LN_SQRT_2PI
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        // κ (cos θ − 1), which would cancel, as −2κ sin²(θ / 2).
        let sin = sin_cos_pi(rescue((x - self.loc) / TAU, || x / TAU - self.loc / TAU)).0;
        self.concentration * sin * sin * -2.0
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        through_scalar(
            [x - self.loc, self.concentration],
            #[inline(always)]
            |[angle, concentration]| centred_tails(angle, |size| dispatched_outer_tail(size, concentration)),
            |[angle, concentration]| {
                centred_tails(angle, |size| VonMisesAt { loc: Real::of(0.0), concentration }.outer_tail(size))
            },
        )
    }

    fn quantile(self, level: Level<R>) -> R {
        let (kappa, z) = (self.concentration.get(), normal_quantile(level.cast::<f64>()).abs());
        // The normal limit with its first correction, but never wider than the uniform limit.
        let normal = z / sqrt(kappa) * (1.0 + (z * z + 3.0) / (24.0 * kappa));
        let guess = normal.min(PI * (1.0 - 2.0 * level.smaller().get())).min(PI.next_down());
        self.loc + self.centred().search_quantile(level, level.signed(R::of(guess)).get())
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.loc + source.variate::<variates::VonMises>([self.concentration; ARGUMENTS])
    }

    fn entropy(self) -> R {
        self.concentration * bessel_ratio(self.concentration).1 - self.log_normalizer()
    }

    fn mean(self) -> R {
        self.loc
    }
}

impl Summary for VonMisesAt<f64> {
    #[inline]
    fn moments(self) -> Moments {
        // The powers lift the far tail, so the range is wider than the one that suffices for the mass.
        let (at, width) = (self.centred(), (1.2 * TAU * self.reach(0.0)).min(PI));
        let [mass, second, fourth] = [0, 1, 2].map(|order| {
            let weighted = |t: f64| exp(at.log_kernel(t * width)) * [1.0, t * t, square(t * t)][order];
            gauss_legendre(weighted, 0.0, 0.5) + gauss_legendre(weighted, 0.5, 1.0)
        });
        Moments::new(0.0, second / mass, 0.0, fourth * mass / square(second) - 3.0).affine(self.loc, width)
    }

    fn mode(self) -> f64 {
        self.loc
    }
}
