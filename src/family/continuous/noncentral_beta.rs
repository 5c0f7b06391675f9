//! The noncentral beta distribution.

use crate::family::parts::integrals::{entropy_over, is_tame, moments_over};
use crate::family::parts::noncentral::{NoncentralGamma, NoncentralShare, stride};
use crate::family::{Chance, Family, Moments, Source, Summary};
use crate::math::{Level, Real, Tails, exp, floor, ln, ln_1p_ratio, poisson_log_prob, sigmoid, weighted};
use crate::numeric::{log_trapezoid, summit};

crate::family! {
    /// The noncentral beta distribution, whose first concentration is raised by a Poisson count with half the
    /// noncentrality as its mean.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = NoncentralBeta::new(3.0, 4.0, 2.0)?.cdf(0.5)?.item()?;
    /// assert!((below - 0.51077305).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct NoncentralBeta;

    /// From the two concentrations and the noncentrality.
    fn new(concentration1: Positive, concentration0: Positive, noncentrality: NonNegative) -> NoncentralBetaAt
    where
        concentration1: "from 0.001 to 1e9" if is_tame(concentration1);
        concentration0: "from 0.001 to 1e9" if is_tame(concentration0);
        noncentrality: "at most 1e9" if noncentrality <= 1e9;
    {
        let top = NoncentralGamma { shape: concentration1, mean: noncentrality * 0.5 };
        NoncentralBetaAt(NoncentralShare { top, b: concentration0 })
    }
}

#[derive(Clone, Copy)]
struct NoncentralBetaAt<R>(NoncentralShare<R>);

impl<R: Real> NoncentralBetaAt<R> {
    /// The log-density of the logit, and the logarithm of the value's slope in that.
    fn at_logit(self, t: f64) -> (R, R) {
        let share = Tails::from_logit(R::of(t));
        (self.0.log_density(share), share.log_cdf + share.log_sf)
    }
}

impl<R: Real> Family<R> for NoncentralBetaAt<R> {
    const ITERATIVE: bool = true;

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(1.0))
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        if const { R::LANE } { R::of(f64::NAN) } else { self.careful_log_prob(x) }
    }

    fn careful_log_prob(self, x: R) -> R {
        let (NoncentralShare { top: NoncentralGamma { shape: a, mean }, b }, share) =
            (self.0, Chance::from_probs(x).as_tails());
        match x.get() {
            0.0 => weighted(a - 1.0, share.log_cdf) + ln(b) - mean,
            1.0 => weighted(b - 1.0, share.log_sf) + ln(a + mean),
            _ => self.0.log_density(share) - share.log_cdf - share.log_sf,
        }
    }

    fn tails(self, x: R) -> Tails<R> {
        self.0.tails(Chance::from_probs(x).as_tails())
    }

    fn quantile(self, level: Level<R>) -> R {
        self.search_quantile(level, sigmoid(self.0.guess(level)))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        sigmoid(self.0.draw(source))
    }

    fn entropy(self) -> R {
        entropy_over(&|t| self.at_logit(t), self.0.around())
    }

    fn mean(self) -> R {
        let NoncentralShare { top: NoncentralGamma { shape: a, mean }, b } = self.0;
        let (mean, centre) = (mean + 1e-290, floor(mean.get()));
        exp(log_trapezoid(&|j| poisson_log_prob(R::of(j), mean) - ln_1p_ratio(b, a + j), centre, stride(centre), 0.0))
    }
}

impl Summary for NoncentralBetaAt<f64> {
    fn moments(self) -> Moments {
        // Distances from the nearer end keep their digits.
        let around = self.0.around();
        let value = |t: f64| if around.anchor > 0.0 { -sigmoid(-t) } else { sigmoid(t) };
        Moments { mean: self.mean(), ..moments_over(&|t| self.at_logit(t).0, &value, around) }
    }

    fn mode(self) -> f64 {
        match (self.0.top.shape < 1.0, self.0.b <= 1.0) {
            (true, _) => 0.0,
            (_, true) => 1.0,
            _ => sigmoid(summit(&|t| self.at_logit(t).0 - self.at_logit(t).1, self.0.around().within(-100.0, 100.0))),
        }
    }
}
