//! The distribution of the studentised range.

use crate::family::parts::integrals::{
    costly_entropy_over, from_smaller_side, is_within, moments_over, product_moments,
};
use crate::family::parts::studentized::Divisor;
use crate::family::{Family, Moments, Source, Summary};
use crate::math::special::{gamma_quantile, ln_normal_mass};
use crate::math::{
    LN_SQRT_2PI, Lane, Level, Real, Side, Tails, abs, erf, erfc, exp, ln, ln_1m_exp, ln_1p, ln_cosh, ln_or_redo, max,
    normal_quantile, normal_tails, sigmoid, sqrt, square,
};
use crate::numeric::{Around, VAST, log_bell_integral, log_trapezoid, log_trapezoid_together, summit, together};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, TAU};

crate::family! {
    /// The distribution of Tukey's studentised range, which is the range of some standard normal variables over √(χ² /
    /// df).
    ///
    /// It matches `scipy.stats.studentized_range(groups, df)`.
    ///
    /// ```
    /// use ndprob::prelude::*;
    ///
    /// let below: f64 = StudentizedRange::new(3.0, 10.0)?.cdf(3.5)?.item()?;
    /// assert!((below - 0.92289669).abs() < 1e-8);
    /// # Ok::<(), ndprob::Error>(())
    /// ```
    pub struct StudentizedRange;

    /// From the number of those variables, and the degrees of freedom.
    fn new(groups: Count, df: Positive) -> StudentizedRangeAt
    where
        groups: "from 2 to 10,000" if is_within(groups, 2.0, 1e4);
        df: "from 0.5 to 1e9" if is_within(df, 0.5, 1e9);
    {
        StudentizedRangeAt { groups, divisor: Divisor(df * 0.5) }
    }
}

/// The range of this many standard normal variables. Its probabilities are integrals over where the window between the least
/// and the greatest lies.
#[derive(Clone, Copy)]
struct Range(f64);

/// The logarithm of what the least and the greatest variable add to a window with the middle `c`, in a tail or a density.
#[inline(always)]
fn weight<R: Real, const IS_TAIL: bool>(w: R, c: R) -> R {
    if IS_TAIL { ln_cosh(w * (c / 2.0)) - c * c / 2.0 } else { -c * c }
}

/// The integrand over windows that are wide enough for the tails at their ends not to cancel.
#[inline]
fn wide_windows<const IS_TAIL: bool>(half: f64, power: f64) -> impl Fn(&mut [f64]) {
    together(
        #[inline(always)]
        move |c| {
            let (near, far) = (erfc(abs(c - half) * FRAC_1_SQRT_2), erfc((c + half) * FRAC_1_SQRT_2));
            let log_mass = if c < half { ln_1p((near + far) * -0.5) } else { ln_or_redo((near - far) * 0.5) };
            weight::<_, IS_TAIL>(Lane(2.0 * half), c) + log_mass * power
        },
    )
}

/// The logarithm of the density that the least variable lies at `z`, and some other more than `w` above it, less a constant.
#[inline(always)]
fn beyond<R: Real>(w: R, others: f64, z: R::Plain) -> R {
    let above = normal_tails(z).log_sf;
    let share = normal_tails(w + R::constant(z)).log_sf - R::constant(above);
    let any =
        if share < -60.0 { share + R::constant(ln(Real::of(others))) } else { ln_1m_exp(ln_1m_exp(share) * others) };
    any + R::constant(above * others - z * z / 2.0)
}

#[inline]
fn each_beyond(w: f64, others: f64) -> impl Fn(&mut [f64]) {
    together(
        #[inline(always)]
        move |z| beyond(Lane(w), others, z),
    )
}

impl Range {
    /// About its median, and its standard deviation.
    fn outline(self) -> [f64; 2] {
        let top = normal_quantile(Level::new(-LN_2 / self.0, Side::LOG_CDF));
        [2.0 * top, 1.0 / sqrt(1.0 + top * top / 2.0)]
    }

    /// The logarithm of the integral, over the middle c of a window, of its mass to a power times the [`weight`].
    fn over_windows<R: Real, const IS_TAIL: bool>(self, ln_w: R, power: f64) -> R {
        let (w, half) = (exp(ln_w), exp(ln_w.get()) / 2.0);
        let curvature = 2.0
            + power
                * if half < 0.5 {
                    1.0
                } else {
                    2.0 * half * exp(-half * half / 2.0 - LN_SQRT_2PI) / erf(half * FRAC_1_SQRT_2)
                };
        // The integrand is even, so the nodes above 0 are enough.
        let step = self.step().min(0.75 / sqrt(curvature));
        let log = |c: f64| {
            let log_mass = if power > 0.0 { ln_normal_mass(w * -0.5 + c, w, ln_w) * power } else { R::of(0.0) };
            weight::<R, IS_TAIL>(w, R::of(c)) + log_mass
        };
        if half < 0.3 {
            return log_trapezoid(&log, step / 2.0, step, 0.0) + LN_2;
        }
        log_trapezoid_together((&log, &wide_windows::<IS_TAIL>(half, power)), step / 2.0, step, 0.0) + LN_2
    }

    /// A step that resolves the distribution of the least variable.
    fn step(self) -> f64 {
        0.55 / sqrt(2.0 * ln(self.0))
    }

    fn log_density<R: Real>(self, ln_w: R) -> R {
        let fall = exp(ln_w * 2.0) * 0.25;
        if fall > VAST {
            -fall
        } else {
            self.over_windows::<R, false>(ln_w, self.0 - 2.0) - fall + ln(self.0 * (self.0 - 1.0) / TAU)
        }
    }

    fn log_tail<R: Real>(self, upper: bool, ln_w: R) -> R {
        let (w, others) = (exp(ln_w), self.0 - 1.0);
        let is_high = w > self.outline()[0];
        let log = match is_high {
            true if square(w) > VAST => square(w) * -0.25,
            true => {
                let (log, quick) = (|z| beyond(w, others, Real::of(z)), each_beyond(w.get(), others));
                log_trapezoid_together((&log, &quick), -w.get() / 2.0, self.step(), f64::NEG_INFINITY)
            }
            false => self.over_windows::<R, true>(ln_w, others) - w * w / 8.0,
        } + (ln(self.0) - LN_SQRT_2PI);
        if upper == is_high { log } else { ln_1m_exp(log) }
    }

    fn moments(self) -> Moments {
        let [median, stddev] = self.outline();
        moments_over(&|w| self.log_density(ln(w)), &|w| w, Around::new(median, stddev).within(0.0, f64::INFINITY))
    }
}

#[derive(Clone, Copy)]
struct StudentizedRangeAt<R> {
    groups: R,
    divisor: Divisor<R>,
}

impl<R: Real> StudentizedRangeAt<R> {
    fn range(self) -> Range {
        Range(self.groups.get())
    }

    /// `ln E exp(log(ln S))`, for the value exp(`ln_x`).
    fn log_mean(self, ln_x: f64, log: &dyn Fn(f64) -> R) -> R {
        let ([median, stddev], near) = (self.range().outline(), ln_x.min(600.0));
        let around = self.divisor.around(exp(near) / stddev, median / stddev);
        let around = Around { anchor: around.anchor - (ln_x - near), ..around };
        log_bell_integral(&|t| log(t) + self.divisor.log_kernel(R::of(t)), around) + self.divisor.log_normalizer()
    }

    fn log_prob_at(self, ln_x: R) -> R {
        self.log_mean(ln_x.get(), &|t| self.range().log_density(ln_x + t) + t)
    }

    /// A guess far in the lower tail, where a narrow range and a large divisor share the rarity in the likeliest way.
    fn small_quantile(self, log_cdf: f64) -> f64 {
        let (others, a) = (self.groups.get() - 1.0, self.divisor.0.get());
        let given = |share: f64| {
            // All the variables lie in a central window, which holds this much of the mass.
            let mass = exp(share * log_cdf / others);
            let half = if mass < 1e-3 {
                mass * sqrt(TAU) / 2.0
            } else {
                normal_quantile(Level::new(0.5 - mass / 2.0, Side::SF))
            };
            2.0 * half / sqrt(gamma_quantile(a, Level::new((1.0 - share) * log_cdf, Side::LOG_SF)).0 / a)
        };
        (-16..=16).map(|logit| given(sigmoid(f64::from(logit) / 2.0))).fold(f64::INFINITY, f64::min)
    }

    /// Where the density of ln x lies.
    fn around(self) -> Around {
        let [median, stddev] = self.range().outline();
        Around::new(ln(median), sqrt(square(stddev / median) + 0.25 / self.divisor.0.get()))
    }
}

impl<R: Real> Family<R> for StudentizedRangeAt<R> {
    const ITERATIVE: bool = true;

    #[inline(always)]
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(f64::INFINITY))
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        if const { R::LANE } { R::of(f64::NAN) } else { self.careful_log_prob(x) }
    }

    fn careful_log_prob(self, x: R) -> R {
        if x == 0.0 && self.groups > 2.0 { ln(x) } else { self.log_prob_at(max(ln(x), R::of(-800.0))) }
    }

    fn tails(self, x: R) -> Tails<R> {
        let (range, ln_x) = (self.range(), ln(x));
        from_smaller_side(x > range.outline()[0], &|upper| {
            self.log_mean(ln_x.get(), &|t| range.log_tail(upper, ln_x + t))
        })
    }

    fn quantile(self, level: Level<R>) -> R {
        if level.log_cdf() < -10.0 {
            return self.search_quantile(level, self.small_quantile(level.log_cdf().get()));
        }
        let outline = self.range().outline();
        let near_zero = outline[0] * 0.6 * exp(level.log_cdf().get() / (self.groups.get() - 1.0));
        self.search_quantile(level, self.divisor.guess(outline, level.cast()).max(near_zero))
    }

    #[inline(always)]
    fn draw(self, source: &mut impl Source<R>) -> R {
        // The greatest variable, and then the least of the others, which all lie below it.
        let top = -source.exponential() / self.groups;
        let bottom = top + ln_1m_exp(-source.exponential() / (self.groups - 1.0));
        let range =
            normal_quantile(Level::new(top, Side::LOG_CDF)) - normal_quantile(Level::new(bottom, Side::LOG_CDF));
        range * self.divisor.draw_reciprocal(source)
    }

    fn entropy(self) -> R {
        costly_entropy_over(&|t| (self.log_prob_at(R::of(t)) + t, R::of(t)), self.around())
    }

    fn mean(self) -> R {
        self.divisor.reciprocal_mean() * self.range().moments().mean
    }
}

impl Summary for StudentizedRangeAt<f64> {
    fn moments(self) -> Moments {
        product_moments(self.range().moments(), self.divisor.reciprocal_moments()).finite_below(2.0 * self.divisor.0)
    }

    fn mode(self) -> f64 {
        if self.groups == 2.0 { 0.0 } else { exp(summit(&|t| self.log_prob_at(t), self.around())) }
    }
}
