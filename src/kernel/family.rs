//! The trait that a univariate family implements.

use super::Source;
use super::numeric::numeric_entropy;
use crate::math::special::{Standard, Standardized};
use crate::math::{Level, Real, Tails, floor, is_finite};
use crate::numeric::{continuous_quantile, discrete_quantile};

/// The mathematics of one distribution of one number. It knows nothing of shapes, strides, threads or lanes.
///
/// Implement it for a struct of parameters that is generic over [`Real`], and name that struct in
/// [`family!`](crate::family!). Only [`log_kernel`](Self::log_kernel) and [`tails`](Self::tails) are required.
///
/// Methods see only valid parameters and values inside the support. Mark them `#[inline(always)]` and use the functions
/// of [`math`](crate::math), and they become vector kernels. Where a kernel's result is NaN or infinite, that element is
/// computed again in scalar `f64`.
pub trait Family<R: Real>: Copy {
    /// Whether values are whole numbers.
    const DISCRETE: bool = false;

    /// Whether the least value of a family that is otherwise continuous has a mass of its own. Such a family is iterative.
    #[doc(hidden)]
    const ATOM: bool = false;

    /// Whether `tails` and `quantile` loop or branch heavily. They then run in scalar `f64` only.
    const ITERATIVE: bool = false;

    /// The names of all the parameters that [`log_normalizer`](Self::log_normalizer) depends on. Listing them lets it
    /// be computed once for each of their elements, not once for each value. Leaving one out only costs time.
    const NORMALIZER_USES: &'static [&'static str] = &[];

    /// The least and greatest values.
    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(f64::NEG_INFINITY), R::of(f64::INFINITY))
    }

    /// Whether the density at `x` is given by [`log_kernel`](Self::log_kernel), and is not simply 0.
    #[inline(always)]
    fn contains(self, x: R) -> bool {
        let (low, high) = self.support();
        (x >= low) & (x <= high) & is_finite(x) & (!Self::DISCRETE | (floor(x) == x))
    }

    /// The terms of the log-density that do not depend on the value.
    #[inline(always)]
    fn log_normalizer(self) -> R {
        R::of(0.0)
    }

    /// The rest of the log-density.
    fn log_kernel(self, x: R) -> R;

    /// Whether the log-density is also offered as `c₀ + c₁ s₁(x) + c₂ s₂(x)`, which is quicker but can cancel.
    #[doc(hidden)]
    const SEPARABLE: bool = false;

    /// The part of a separable family's c₀ that depends only on the normaliser's parameters.
    #[doc(hidden)]
    #[inline(always)]
    fn separable_normalizer(self) -> R {
        self.log_normalizer()
    }

    /// The c's of a separable family, given that part.
    #[doc(hidden)]
    #[inline(always)]
    fn coefficients(self, _normalizer: R) -> [R; 3] {
        [R::of(f64::NAN); 3]
    }

    /// The s's of a separable family. One of them must be NaN or infinite outside the support.
    #[doc(hidden)]
    #[inline(always)]
    fn statistics(_x: R) -> [R; 2] {
        [R::of(f64::NAN); 2]
    }

    /// The whole log-density, for the elements where the sum of the two parts is not finite: edges, overflow and
    /// underflow. It runs as scalar code, and may branch freely.
    #[inline(always)]
    fn careful_log_prob(self, x: R) -> R {
        self.log_kernel(x) + self.log_normalizer()
    }

    /// Both tails at `x`, which is below the top of the support, and is whole for a discrete family.
    fn tails(self, x: R) -> Tails<R>;

    /// The quantile at a level strictly between 0 and 1. The default searches the tails.
    ///
    /// A discrete family that is not [`ITERATIVE`](Self::ITERATIVE) may be off by one, which the tails then settle.
    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        if R::LANE { R::of(f64::NAN) } else { self.search_quantile(level, f64::NAN) }
    }

    /// The gamma or beta variable that this family is a monotone function of, if any. Its tails, its quantiles and their
    /// slopes then run on vectors although it is iterative, and only hard cases reach `tails` and `quantile`.
    #[doc(hidden)]
    const STANDARD: Option<Standard> = None;

    /// The standard variable at `x`, in a lane. Only a count's shapes may depend on `x`.
    #[doc(hidden)]
    #[inline(always)]
    fn to_standard(self, x: R) -> Standardized<R> {
        Standardized::gamma(x, x).only_if(false)
    }

    /// The inverse of that, from the variable and its complement. Only a folded one needs `is_decreasing`.
    #[doc(hidden)]
    #[inline(always)]
    fn at_standard(self, _point: [R; 2], _is_decreasing: bool) -> R {
        R::of(f64::NAN)
    }

    /// The quantile by a search of the tails that starts from `guess`, which may be NaN.
    fn search_quantile(self, level: Level<R>, guess: f64) -> R {
        let (low, high) = self.support();
        let (support, tails) = ((low.get(), high.get()), |x: f64| tails_anywhere(self, R::of(x)).map(R::get));
        R::of(if Self::DISCRETE {
            discrete_quantile(&tails, level.cast(), support, guess)
        } else {
            continuous_quantile(&tails, &|x| log_prob_anywhere(self, R::of(x)).get(), level.cast(), support, guess)
        })
    }

    /// One draw. It must ask `source` for the same kinds of variate in the same order whatever the parameters, and for
    /// at most four. The default inverts the tails.
    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let level = source.level();
        if R::LANE && Self::ITERATIVE { R::of(f64::NAN) } else { self.quantile(level) }
    }

    /// The logarithm of [`draw`](Self::draw), for a family that offers `sample_log`.
    #[doc(hidden)]
    #[inline(always)]
    fn draw_log(self, source: &mut impl Source<R>) -> R {
        crate::math::ln(self.draw(source))
    }

    /// A monotone function of `x` whose distribution does not depend on the parameters. A draw moves with the
    /// parameters so as to keep it fixed, which gives pathwise derivatives. The default is the smaller log-tail.
    #[inline(always)]
    fn pivot(self, x: R) -> R {
        let tails = self.tails(x);
        if tails.cdf < 0.5 { tails.log_cdf } else { tails.log_sf }
    }

    /// The entropy. The default integrates numerically, and so does its gradient.
    #[inline(always)]
    fn entropy(self) -> R {
        R::of(if const { R::DUAL || R::LANE } { f64::NAN } else { numeric_entropy(self) })
    }

    /// The mean, which is read for its gradient only, and only where [`Summary`](super::Summary) gives a finite one. Where it is NaN, as the default is, that is found numerically.
    fn mean(self) -> R {
        R::of(f64::NAN)
    }
}

/// The log-density at any `x`, as scalar code.
pub(crate) fn log_prob_anywhere<R: Real, A: Family<R>>(at: A, x: R) -> R {
    match x.get() {
        nan if nan.is_nan() => R::of(nan),
        _ if at.contains(x) => at.careful_log_prob(x),
        _ => R::of(f64::NEG_INFINITY),
    }
}

/// The tails at any `x` but NaN.
#[inline(always)]
pub(crate) fn tails_anywhere<R: Real, A: Family<R>>(at: A, x: R) -> Tails<R> {
    let (low, high) = at.support();
    let x = if A::DISCRETE { floor(x) } else { x };
    let (above, below) = (x >= high, (x < low) | (x == f64::NEG_INFINITY) | (!A::DISCRETE & !A::ATOM & (x == low)));
    if above | below { Tails::certain(above) } else { at.tails(x) }
}

/// The quantile at any level but NaN, as scalar code.
pub(crate) fn quantile_anywhere<R: Real, A: Family<R>>(at: A, level: Level<R>) -> R {
    let (low, high) = at.support();
    if level.log_cdf() == f64::NEG_INFINITY {
        low
    } else if level.log_sf() == f64::NEG_INFINITY {
        // A degenerate discrete distribution may have all its mass at the bottom.
        if A::DISCRETE && tails_anywhere(at, low).log_sf == f64::NEG_INFINITY { low } else { high }
    } else if A::DISCRETE && !A::ITERATIVE {
        at.search_quantile(level, at.quantile(level).get())
    } else {
        crate::math::min(crate::math::max(at.quantile(level), low), high)
    }
}
