//! The triangular distribution.

use crate::family::parts::range::unless_tiny;
use crate::family::parts::span::Span;
use crate::family::{Family, Moments, Summary, rescue};
use crate::math::{Level, Real, Tails, exp, ln, ln_1p, ln_add_exp, min, one_minus, sqrt};
use std::f64::consts::{LN_2, SQRT_2};

crate::family! {
    /// The triangular distribution, whose density rises in a straight line from 0 at `low` to 2 / (high − low) at `peak`,
    /// and falls to 0 at `high`.
    ///
    /// It matches `scipy.stats.triang((peak - low) / (high - low), low, high - low)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// assert_eq!(Triangular::new(0.0, 4.0, 1.0)?.cdf(1.0)?.item()?, 0.25);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct Triangular;

    /// From the ends of the interval and the mode.
    fn new(low: Finite, high: Finite, peak: Finite) -> TriangularAt
    where
        high: "greater than low" if high > low;
        peak: "between low and high" if low <= peak && peak <= high;
    { TriangularAt { low, high, peak } }
}

#[derive(Clone, Copy)]
struct TriangularAt<R> {
    low: R,
    high: R,
    peak: R,
}

impl<R: Real> TriangularAt<R> {
    #[inline(always)]
    fn span(self) -> Span<R> {
        Span { low: self.low, high: self.high }
    }

    /// The mirror image if `mirror`, so that one side's formulas serve both.
    #[inline(always)]
    fn mirrored_if(self, mirror: bool) -> Self {
        if mirror { Self { low: -self.high, high: -self.low, peak: -self.peak } } else { self }
    }

    /// Whether `x` is on the falling side, and the distribution and the point as seen with that side rising.
    #[inline(always)]
    fn rising(self, x: R) -> (bool, Self, R) {
        let falling = (x > self.peak) | (self.peak == self.low);
        (falling, self.mirrored_if(falling), if falling { -x } else { x })
    }

    #[inline(always)]
    fn leg(self) -> Span<R> {
        Span { low: self.low, high: self.peak }
    }
}

impl<R: Real> Family<R> for TriangularAt<R> {
    const NORMALIZER_USES: &[&str] = &["low", "high"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (self.low, self.high)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -self.span().ln_width() + LN_2
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let (_, at, x) = self.rising(x);
        at.leg().ln_share(at.low, x)
    }

    #[inline(always)]
    fn tails(self, x: R) -> Tails<R> {
        let (falling, at, x) = self.rising(x);
        let (span, height) = (at.span(), at.leg().share(at.low, x));
        let below = span.share(at.low, x) * height;
        let above = span.share(at.peak, at.high) + span.share(x, at.peak) * (height + 1.0);
        let (upper, tail) = (above < below, min(below, above));
        let log_tail = rescue(ln(unless_tiny(tail)), || match upper {
            true => ln_add_exp(span.ln_share(at.peak, at.high), span.ln_share(x, at.peak) + ln_1p(height)),
            false => span.ln_share(at.low, x) + at.leg().ln_share(at.low, x),
        });
        Tails::from_smaller(upper, tail, log_tail).swapped_if(falling)
    }

    #[inline(always)]
    fn quantile(self, level: Level<R>) -> R {
        // Work from the end whose tail is the smaller.
        let (at, p) = (self.mirrored_if(level.is_upper()), level.smaller());
        let (span, root_p) = (at.span(), rescue(sqrt(unless_tiny(p)), || exp(level.ln_smaller() * 0.5)));
        let (before, after) = (span.share(at.low, at.peak), span.share(at.peak, at.high));
        let falling = root_p >= sqrt(before);
        let share = if !falling {
            root_p * sqrt(before)
        } else {
            (p + one_minus(p) * before) / (sqrt(one_minus(p) * after) + 1.0)
        };
        let x = span.inward(false, share, || match falling {
            false => (level.ln_smaller() + span.ln_share(at.low, at.peak)) * 0.5,
            true => ln_add_exp(level.ln_smaller(), span.ln_share(at.low, at.peak)) - LN_2,
        });
        -level.signed(x)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        -self.log_normalizer() + 0.5
    }

    fn mean(self) -> R {
        self.low / 3.0 + self.high / 3.0 + self.peak / 3.0
    }
}

impl Summary for TriangularAt<f64> {
    fn moments(self) -> Moments {
        let c = self.span().share(self.low, self.peak);
        let spread = 1.0 - c + c * c;
        let skewness = SQRT_2 * (1.0 - 2.0 * c) * (1.0 + c) * (2.0 - c) / (5.0 * spread * sqrt(spread));
        let stddev = (self.high * 0.5 - self.low * 0.5) * sqrt(spread / 4.5);
        Moments::from_stddev(self.low / 3.0 + self.high / 3.0 + self.peak / 3.0, stddev, skewness, -0.6)
    }

    fn mode(self) -> f64 {
        self.peak
    }
}
