//! The half Student's t distribution.

use super::half_normal::HalfNormalAt;
use super::student_t::standard_t;
use crate::family::parts::gamma_steps::ln_gamma_ratio;
use crate::family::parts::integrals::product_moments;
use crate::family::parts::range::{scaled_exp, unless_tiny};
use crate::family::parts::studentized::Divisor;
use crate::family::parts::two_piece::Half;
use crate::family::{Family, Moments, Source, Summary, rescue};
use crate::math::special::{Standard, Standardized, beta_quantile, beta_tails};
use crate::math::{
    LN_SQRT_2PI, Level, Real, Side, Tails, abs, exp, exp_m1, is_normal, ln, ln_1p_or_redo, ln_half_step, ln_ratio,
    recip, softplus, sqrt, square,
};
use std::f64::consts::LN_2;

crate::family! {
    /// The half Student's t distribution: that of the size of a centred Student's t variable.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = HalfStudentT::new(3.0, 2.0)?.cdf(1.5)?.item()?;
    /// assert!((below - 0.49228542).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct HalfStudentT;

    /// From the degrees of freedom and the scale.
    fn new(df: Moderate, scale: Positive) -> HalfStudentTAt {
        HalfStudentTAt { size: SizeOfT(df), scale }
    }
}

/// The size of a standard t variable with these degrees of freedom.
#[derive(Clone, Copy)]
pub(super) struct SizeOfT<R>(pub R);

impl<R: Real> Half<R> for SizeOfT<R> {
    #[inline(always)]
    fn ln_peak(self) -> R {
        ln_half_step(self.0 * 0.5) + (LN_2 - LN_SQRT_2PI)
    }

    #[inline(always)]
    fn fall(self, z: R, ln_z: R) -> R {
        (self.0 + 1.0) * 0.5 * rescue(ln_1p_or_redo(z * z / self.0), || softplus(ln_z * 2.0 - ln(self.0)))
    }

    fn tails(self, z: R, ln_z: R) -> Tails<R> {
        let share = match z * z / self.0 {
            odds if odds < 1e-17 && z * z < 1e-17 => return self.level_tails(z, ln_z),
            odds if odds < 1e300 => Tails::new(odds / (odds + 1.0), recip(odds + 1.0)),
            _ => Tails::from_logit(ln_z * 2.0 - ln(self.0)),
        };
        beta_tails(R::of(0.5), self.0 * 0.5, share)
    }

    fn quantile(self, log_sf: R) -> (R, R) {
        let (df, level_z) = (self.0.get(), -exp_m1(log_sf) * exp(-self.ln_peak()));
        if square(level_z) < 1e-17 * df.min(1.0) {
            return (level_z, ln(level_z));
        }
        let share = beta_quantile(0.5, df / 2.0, Level::new(log_sf.get(), Side::LOG_SF));
        let ln_z = (ln(df) + share.log_cdf - share.log_sf) / 2.0;
        (R::of(rescue(sqrt(df * share.cdf) / sqrt(unless_tiny(share.sf)), || exp(ln_z))), R::of(ln_z))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> (R, R) {
        let (normal, half) = (abs(source.normal()), self.0 * 0.5);
        let gamma = source.gamma_draw(half);
        let ln_z = ln(normal) + (ln(half) - gamma.ln()) * 0.5;
        (rescue(normal * sqrt(half / gamma.value_or_nan()), || exp(ln_z)), ln_z)
    }

    #[inline(always)]
    fn entropy(self) -> R {
        standard_t(self.0).entropy() - LN_2
    }

    fn moment(self, order: f64) -> R {
        let (half, step) = (self.0 * 0.5, order / 2.0);
        exp(ln_gamma_ratio(half, R::of(-step)) + ln(self.0) * step + ln_gamma_ratio(0.5, step))
    }
}

#[derive(Clone, Copy)]
struct HalfStudentTAt<R> {
    size: SizeOfT<R>,
    scale: R,
}

impl<R: Real> HalfStudentTAt<R> {
    #[inline(always)]
    fn value(self, (z, ln_z): (R, R)) -> R {
        rescue(self.scale * unless_tiny(z), || scaled_exp(self.scale, ln_z))
    }
}

impl<R: Real> Family<R> for HalfStudentTAt<R> {
    const ITERATIVE: bool = true;
    const STANDARD: Option<Standard> = Some(Standard::Beta);
    const NORMALIZER_USES: &[&str] = &["df", "scale"];

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        self.size.ln_peak() - ln(self.scale)
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        -self.size.fall(x / self.scale, ln_ratio(x, self.scale))
    }

    fn tails(self, x: R) -> Tails<R> {
        self.size.tails(x / self.scale, ln_ratio(x, self.scale))
    }

    fn quantile(self, level: Level<R>) -> R {
        if level.log_cdf() < -600.0 {
            exp(level.log_cdf() - self.log_normalizer())
        } else {
            self.value(self.size.quantile(level.log_sf()))
        }
    }

    #[inline(always)]
    fn to_standard(self, x: R) -> Standardized<R> {
        let (df, zz) = (self.size.0, square(x / self.scale));
        Standardized::beta_by_odds([R::of(0.5), df * 0.5], zz / df).only_if(is_normal(zz))
    }

    #[inline(always)]
    fn at_standard(self, [x, y]: [R; 2], _: bool) -> R {
        self.scale * sqrt(self.size.0 * (x / y))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        self.value(self.size.draw(source))
    }

    #[inline(always)]
    fn entropy(self) -> R {
        self.size.entropy() + ln(self.scale)
    }

    fn mean(self) -> R {
        self.scale * self.size.moment(1.0)
    }
}

impl Summary for HalfStudentTAt<f64> {
    fn moments(self) -> Moments {
        let df = self.size.0;
        product_moments(HalfNormalAt { scale: 1.0 }.moments(), Divisor(df / 2.0).reciprocal_moments())
            .affine(0.0, self.scale)
            .finite_below(df)
    }

    fn mode(self) -> f64 {
        0.0
    }
}
