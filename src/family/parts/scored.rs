//! Families that a smooth, rising map takes to the standard normal distribution.

use crate::family::{Family, Source};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Tails, exp, is_finite, ln_1p, nan_unless, normal_quantile, normal_tails, square,
};
use crate::numeric::{Around, Bell};

/// That map.
pub(crate) trait NormalScore<R: Real>: Copy {
    /// The parameters that [`ln_factor`](Self::ln_factor) depends on.
    const FACTOR_USES: &'static [&'static str];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(f64::NEG_INFINITY), R::of(f64::INFINITY))
    }

    /// The part of the logarithm of the map's slope that does not depend on the value.
    fn ln_factor(self) -> R;

    /// The score of `x`, and the rest of that logarithm.
    fn score(self, x: R) -> (R, R);

    /// The value with this score.
    fn value(self, z: R) -> R;

    /// The second part of [`score`](Self::score) from the first, which holds where the value itself would round or overflow.
    fn ln_slope(self, z: R) -> R;

    fn mean(self) -> R {
        R::of(f64::NAN)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Scored<M>(pub M);

impl<R: Real, M: NormalScore<R>> Family<R> for Scored<M> {
    const NORMALIZER_USES: &[&str] = M::FACTOR_USES;

    #[inline(always)]
    fn support(self) -> (R, R) {
        self.0.support()
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        self.0.ln_factor() - LN_SQRT_2PI
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let (z, ln_slope) = self.0.score(x);
        if !R::LANE && !is_finite(z) { R::of(f64::NEG_INFINITY) } else { ln_slope - z * (z * 0.5) }
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let z = self.pivot(x);
        normal_tails(nan_unless(!R::LANE | is_finite(z), z))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        self.0.value(normal_quantile(level))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.0.value(source.normal())
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.0.score(x).0
    }

    #[inline(always)]
    fn entropy(self) -> R {
        if const { R::LANE } {
            R::of(f64::NAN)
        } else {
            -normal_mean(&|z| self.0.ln_slope(R::of(z))) - self.log_normalizer() + 0.5
        }
    }

    fn mean(self) -> R {
        self.0.mean()
    }
}

/// E f(Z) for a standard normal Z.
fn normal_mean<R: Real>(f: &dyn Fn(f64) -> R) -> R {
    let bell = Bell::new(&|z| ln_1p(square(f(z).get()).min(1e300)) * 0.5 - z * z / 2.0, Around::new(0.0, 1.0), 1e-10);
    bell.integral(&|z| f(z) * exp(-z * z / 2.0 - LN_SQRT_2PI))
}
