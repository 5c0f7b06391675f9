//! A probability parameter, however it was given.

use crate::math::{Real, Tails, ln, ln_1p, one_minus, p_ln_p};

/// The probabilities of success and failure, and their logarithms, each accurate in its own terms.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chance<R> {
    pub p: R,
    pub q: R,
    pub ln_p: R,
    pub ln_q: R,
}

impl<R: Real> Chance<R> {
    #[inline(always)]
    pub fn from_probs(p: R) -> Self {
        Self { p, q: one_minus(p), ln_p: ln(p), ln_q: ln_1p(-p) }
    }

    #[inline(always)]
    pub fn from_logits(logits: R) -> Self {
        let Tails { cdf, sf, log_cdf, log_sf } = Tails::from_logit(logits);
        Self { p: cdf, q: sf, ln_p: log_cdf, ln_q: log_sf }
    }

    /// The entropy of one trial.
    #[inline(always)]
    pub fn entropy(self) -> R {
        -p_ln_p(self.p, self.ln_p) - p_ln_p(self.q, self.ln_q)
    }

    /// Tails whose `cdf` is the probability of success.
    #[inline(always)]
    pub fn as_tails(self) -> Tails<R> {
        Tails { cdf: self.p, sf: self.q, log_cdf: self.ln_p, log_sf: self.ln_q }
    }
}
