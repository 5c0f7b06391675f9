//! The truncated normal distribution.

use crate::family::parts::span::Span;
use crate::family::{Family, Moments, Placement, Source, Summary, rescue};
use crate::math::special::{in_scalar_code, ln_mass_over_density, plain_normal_sf};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Tails, abs, exp, exp_m1, half_normal_quantile, is_finite, ln, ln_1m_exp, ln_1p,
    ln_add_exp, ln_or_redo, max, min, nan_unless, normal_tails, recip, select, sqrt, square,
};
use crate::numeric::gauss_legendre;

crate::family! {
    /// The truncated normal distribution: that of a normal variable that is known to lie from low to high.
    ///
    /// It matches `scipy.stats.truncnorm((low - loc) / scale, (high - loc) / scale, loc, scale)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = TruncatedNormal::new(1.0, 2.0, 0.0, 4.0)?.cdf(1.5)?.item()?;
    /// assert!((below - 0.46452628).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct TruncatedNormal;

    /// From that variable's mean and standard deviation, and the ends, which may be infinite.
    fn new(loc: Finite, scale: Positive, low: Extended, high: Extended) -> TruncatedNormalAt
    where
        high: "greater than low" if high > low;
        scale: "such that the window is at least 1e-30 scales wide, and within 1e15 scales of loc"
            if high - low >= scale * 1e-30 && max(low * 0.5 - loc * 0.5, loc * 0.5 - high * 0.5) * 2e-15 <= scale;
    {
        TruncatedNormalAt { loc, scale, low, high }
    }
}

#[derive(Clone, Copy)]
struct TruncatedNormalAt<R> {
    loc: R,
    scale: R,
    low: R,
    high: R,
}

/// Densities are measured against that at the peak, so that a window far in a tail loses no digits.
impl<R: Real> TruncatedNormalAt<R> {
    #[inline(always)]
    fn peak(self) -> R {
        select(self.loc <= self.low, self.low, select(self.loc >= self.high, self.high, self.loc))
    }

    /// How many scales `to` lies above `from`.
    #[inline(always)]
    fn gap(self, from: R, to: R) -> R {
        if is_finite(from) & is_finite(to) {
            Placement { loc: from, scale: self.scale }.standardize(to)
        } else {
            R::of((to - from).get())
        }
    }

    /// How far the log-density has fallen at `t` scales above the peak.
    #[inline(always)]
    fn fall(self, t: R) -> R {
        t * (self.gap(self.loc, self.peak()) + t * 0.5)
    }

    /// [`ln_mass`](Self::ln_mass) as a difference of the whole normal's tails, unless that would lose digits.
    fn plain_ln_mass(self, from: R, to: R) -> Option<R> {
        let (low, high) = (self.gap(self.loc, from), self.gap(self.loc, to));
        let (near, far) = if low.get() + high.get() < 0.0 { (-high, -low) } else { (low, high) };
        let (outer, inner) = (plain_normal_sf(near.get()), plain_normal_sf(far.get()));
        let mass = Some(outer - inner).filter(|&mass| outer > 1e-4 && mass > outer * 0.1)?;
        let slope = |z: R| R::Plain::of(if R::DUAL { exp(square(z.get()) * -0.5 - LN_SQRT_2PI) / mass } else { 0.0 });
        let log = near.chain2(far, Real::of(ln(mass) + LN_SQRT_2PI), [-slope(near), slope(far)]);
        Some(log + square(self.gap(self.loc, self.peak())) * 0.5)
    }

    fn ln_mass(self, from: R, to: R) -> R {
        if let Some(log) = self.plain_ln_mass(from, to) {
            return log;
        }
        let (Self { loc, scale, .. }, peak) = (self, self.peak());
        let outward = |start: R, low: R, high: R| {
            ln_mass_over_density(start, self.gap(low, high), Span { low, high }.ln_width() - ln(scale))
        };
        let beyond = |near: R, start: R| match self.fall(self.gap(peak, near)) {
            fall if fall > R::HUGE => -fall,
            fall => outward(start, from, to) - fall,
        };
        if from >= peak {
            beyond(from, self.gap(loc, from))
        } else if to <= peak {
            beyond(to, self.gap(to, loc))
        } else {
            ln_add_exp(outward(R::of(0.0), from, loc), outward(R::of(0.0), loc, to))
        }
    }

    /// The tails from the whole normal's, unless those would lose digits or slopes are wanted.
    fn plain_tails(self, x: R) -> Option<Tails<R>> {
        if const { R::DUAL } {
            return None;
        }
        // A value below the mean is mirrored, so that its own tail is the small one.
        let (is_mirrored, z) = (x < self.loc, |at: R| self.gap(self.loc, at));
        let ends = if is_mirrored { [-z(self.high), -z(x), -z(self.low)] } else { [z(self.low), z(x), z(self.high)] };
        let [first, own, last] = ends.map(|z| R::of(plain_normal_sf(z.get())));
        let (before, after, whole) = (first - own, own - last, first - last);
        (own > 1e-6 && before > first * 0.02 && after > own * 0.02)
            .then(|| Tails::new(before / whole, after / whole).swapped_if(is_mirrored))
    }

    /// The quantile from the whole normal's tails, or NaN where those would lose digits.
    #[inline(always)]
    fn plain_quantile(self, level: Level<R>) -> R {
        let (start, end) = (normal_tails(self.gap(self.loc, self.low)), normal_tails(self.gap(self.loc, self.high)));
        let (whole, cut) = if self.low > self.loc { (start.sf, end.sf) } else { (end.cdf, start.cdf) };
        let (below, above) = (start.cdf + level.cdf() * (whole - cut), end.sf + level.sf() * (whole - cut));
        let z = half_normal_quantile(-ln_or_redo(min(below, above) * 2.0));
        nan_unless(cut < whole * 0.9, self.loc + self.scale * select(below < above, -z, z))
    }

    /// The mean of a function of the scales above the peak.
    fn expect(self, f: &dyn Fn(R) -> R) -> R {
        let lean = abs(self.gap(self.loc, self.peak()));
        let reach = recip(sqrt(lean * lean + 76.0) + lean) * 76.0;
        let ends = [max(self.gap(self.peak(), self.low), -reach), min(self.gap(self.peak(), self.high), reach)];
        let side = |end: R, f: &dyn Fn(R) -> R| {
            gauss_legendre(|share| f(end * share) * exp(-self.fall(end * share)), 0.0, 1.0) * end
        };
        let total = |f: &dyn Fn(R) -> R| side(ends[1], f) - side(ends[0], f);
        total(f) / total(&|_| R::of(1.0))
    }
}

fn ln_whole_mass<R: Real>([loc, scale, low, high]: [R; 4]) -> R {
    TruncatedNormalAt { loc, scale, low, high }.ln_mass(low, high)
}

impl<R: Real> Family<R> for TruncatedNormalAt<R> {
    const ITERATIVE: bool = true;
    const NORMALIZER_USES: &[&str] = &["loc", "scale", "low", "high"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (self.low, self.high)
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        -in_scalar_code([self.loc, self.scale, self.low, self.high], ln_whole_mass, ln_whole_mass) - ln(self.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -self.fall(self.gap(self.peak(), x))
    }

    fn tails(self, x: R) -> Tails<R> {
        self.plain_tails(x).unwrap_or_else(|| Tails::from_logit(self.ln_mass(self.low, x) - self.ln_mass(x, self.high)))
    }

    fn quantile(self, level: Level<R>) -> R {
        // The plain formula is off by a few roundings of the scale and of the offset, which shows only near 0 and the ends.
        let plain = self.plain_quantile(level);
        let (offset, margin) = (abs(plain - self.loc), min(abs(plain), min(plain - self.low, self.high - plain)));
        if offset < self.scale * 30.0 && margin > (self.scale + offset) * 0.02 {
            return plain;
        }
        // Where it fails, the density is nearly exponential.
        let guess = rescue(plain, || {
            let (falls, lean) = (self.loc < self.high, abs(self.gap(self.loc, self.peak())) + 1e-9);
            let (near, beyond) = if falls { (self.low, level) } else { (self.high, level.swapped()) };
            let span = -lean * self.gap(self.low, self.high);
            let depth = if beyond.is_upper() {
                ln_add_exp(span, beyond.log_sf() + ln_1m_exp(span))
            } else {
                ln_1p(beyond.cdf() * exp_m1(span))
            };
            near + self.scale * (select(falls, -depth, depth) / lean)
        });
        self.search_quantile(level, guess.get())
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        let level = source.level();
        if const { R::LANE } {
            self.plain_quantile(level)
        } else {
            rescue(self.plain_quantile(level), || self.quantile(level))
        }
    }

    fn entropy(self) -> R {
        self.expect(&|t| self.fall(t)) - self.log_normalizer()
    }

    fn mean(self) -> R {
        Placement { loc: self.peak(), scale: self.scale }.place(self.expect(&|t| t))
    }
}

impl Summary for TruncatedNormalAt<f64> {
    fn moments(self) -> Moments {
        Moments::numeric(&|f| self.expect(f)).affine(self.peak(), self.scale)
    }

    fn mode(self) -> f64 {
        self.peak()
    }
}
