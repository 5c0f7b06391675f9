//! The log-normal distribution.

use crate::family::{Family, Moments, Placement, Source, Summary};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Tails, exp, exp_m1, ln, ln_1m_exp, ln_bell, normal_quantile, normal_tails, sqrt, square,
};

crate::family! {
    /// The log-normal distribution: that of e^Y, where Y is normal with mean `loc` and standard deviation `scale`. Its
    /// density is exp(−z²/2) / (x scale √(2π)), where z = (ln x − loc) / scale.
    ///
    /// It matches `scipy.stats.lognorm(scale, scale=exp(loc))`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(LogNormal::new(0.0, 3.0)?.median()?.item()?, 1.0);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct LogNormal;

    /// From the mean and the standard deviation of the logarithm.
    fn new(loc: Finite, scale: Positive) -> LogNormalAt { LogNormalAt(Placement { loc, scale }) }
}

#[derive(Clone, Copy)]
struct LogNormalAt<R>(Placement<R>);

impl<R: Real> Family<R> for LogNormalAt<R> {
    const NORMALIZER_USES: &[&str] = &["scale"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -ln(self.0.scale) - LN_SQRT_2PI
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let z = self.pivot(x);
        if x == 0.0 { R::of(f64::NEG_INFINITY) } else { ln_bell(z) - ln(x) }
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        normal_tails(self.pivot(x))
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        exp(self.0.place(normal_quantile(level)))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        exp(self.0.place(source.normal()))
    }

    #[inline(always)]
    fn pivot(self, x: R) -> R {
        self.0.standardize(ln(x))
    }

    #[inline(always)]
    fn entropy(self) -> R {
        self.0.loc - self.log_normalizer() + 0.5
    }

    fn mean(self) -> R {
        exp(self.0.loc + self.0.scale * self.0.scale * 0.5)
    }
}

impl Summary for LogNormalAt<f64> {
    #[inline]
    fn moments(self) -> Moments {
        let Placement { loc, scale } = self.0;
        let (spread, excess) = (scale * scale, exp_m1(scale * scale));
        let stddev = exp(loc + spread + if spread < 1e-20 { ln(scale) } else { 0.5 * ln_1m_exp(-spread) });
        let kurtosis = excess * (16.0 + excess * (15.0 + excess * (6.0 + excess)));
        Moments::from_stddev(exp(loc + 0.5 * spread), stddev, (excess + 3.0) * sqrt(excess), kurtosis)
    }

    fn mode(self) -> f64 {
        exp(self.0.loc - square(self.0.scale))
    }
}
