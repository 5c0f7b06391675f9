//! Where a family's `draw` gets its randomness.

use crate::math::{Level, Real, exp, is_finite};
use crate::random::variates::{self, ARGUMENTS, GammaDraw, SignedTail, Variate};

/// The private half of [`Source`].
pub trait Variates<R: Real> {
    /// The next variate. Arguments past its arity are ignored.
    fn variate<V: Variate>(&mut self, arguments: [R; ARGUMENTS]) -> R;

    /// A gamma variate in the form that survives underflow.
    #[inline(always)]
    fn gamma_draw(&mut self, concentration: R) -> GammaDraw<R> {
        GammaDraw(self.variate::<variates::Gamma>([concentration; ARGUMENTS]))
    }
}

/// Independent standard variates, for [`Family::draw`](super::Family::draw). The trait is sealed.
///
/// The engine draws each kind for a whole tile at once, on vector kernels, and replays them to `draw`.
pub trait Source<R: Real>: Variates<R> {
    /// Uniform on the open interval (0, 1).
    #[inline(always)]
    fn uniform(&mut self) -> R {
        self.variate::<variates::Uniform>([R::of(0.0); ARGUMENTS])
    }

    /// A uniform level, for a quantile function. Both of its tails have full resolution.
    #[inline(always)]
    fn level(&mut self) -> Level<R> {
        SignedTail::level(self.variate::<SignedTail>([R::of(0.0); ARGUMENTS]))
    }

    /// Normal with mean 0 and variance 1.
    #[inline(always)]
    fn normal(&mut self) -> R {
        self.variate::<variates::Normal>([R::of(0.0); ARGUMENTS])
    }

    /// Exponential with rate 1.
    #[inline(always)]
    fn exponential(&mut self) -> R {
        self.variate::<variates::Exponential>([R::of(0.0); ARGUMENTS])
    }

    /// Gamma with rate 1.
    #[inline(always)]
    fn gamma(&mut self, concentration: R) -> R {
        let draw = self.gamma_draw(concentration);
        rescue(draw.value_or_nan(), || exp(draw.ln()))
    }

    /// The logarithm of a gamma variate, which stays finite at a tiny concentration.
    #[inline(always)]
    fn log_gamma(&mut self, concentration: R) -> R {
        self.gamma_draw(concentration).ln()
    }

    /// Poisson with a given mean.
    #[inline(always)]
    fn poisson(&mut self, mean: R) -> R {
        self.variate::<variates::Poisson>([mean; ARGUMENTS])
    }

    /// The successes in `trials`, given the probabilities of both outcomes so that either may be tiny.
    #[inline(always)]
    fn binomial(&mut self, trials: R, success: R, failure: R) -> R {
        self.variate::<variates::Binomial>([trials, success, failure])
    }
}

impl<R: Real, V: Variates<R>> Source<R> for V {}

/// `quick`, or in scalar code `careful()` where that is not finite. A lane leaves such an element to be redone.
#[inline(always)]
pub(crate) fn rescue<R: Real>(quick: R, careful: impl FnOnce() -> R) -> R {
    if R::LANE || is_finite(quick) { quick } else { careful() }
}
