//! The standard stable distribution, by the integrals of Zolotarev (1986) in the form of Nolan (1997).

use crate::family::parts::gamma_steps::ln_gamma_ratio;
use crate::family::parts::integrals::from_smaller_side;
use crate::math::real::inline_in_lanes;
use crate::math::{
    LN_PI, Lane, Level, Real, Tails, abs, asinh, atan, exp, exp_m1, is_finite, ln, ln_1p, ln_add_exp, ln_gamma, max,
    min, one_minus, recip, select, sigmoid, sin_cos_pi, sinh, square,
};
use crate::numeric::{Around, log_integral_together, together};
use std::f64::consts::PI;

#[derive(Clone, Copy)]
pub(crate) struct StandardStable<R> {
    pub alpha: R,
    pub beta: R,
}

/// Within this distance of α = 1 the integrals cancel, so results are interpolated from outside it.
const BAND: f64 = 1e-3;

impl<R: Real> StandardStable<R> {
    /// The point that the integrals measure from. It is the mean if there is one, and any end of the support.
    #[inline(always)]
    pub fn origin(self) -> R {
        let (sin, cos) = sin_cos_pi(self.alpha * 0.5);
        -self.beta * sin / cos
    }

    /// `ln_size` stands in for a `z` that has overflowed.
    pub fn log_density(self, z: R, ln_size: R) -> R {
        self.across_one(&|own| own.side(z, ln_size).1.log_density())
    }

    /// `ln(cdf / sf)`.
    pub fn logit(self, z: R, ln_size: R) -> R {
        self.across_one(&|own| {
            let (is_below, side) = own.side(z, ln_size);
            let tails = side.tails().swapped_if(is_below);
            tails.log_cdf - tails.log_sf
        })
    }

    /// Whether each result takes six integrals.
    pub fn is_interpolated(self) -> bool {
        abs((self.alpha - 1.0) / BAND) < 1.0
    }

    fn across_one(self, f: &dyn Fn(Self) -> R) -> R {
        const NODES: [f64; 6] = [-3.0, -2.0, -1.0, 1.0, 2.0, 3.0];
        if !self.is_interpolated() {
            return f(self);
        }
        let place = (self.alpha - 1.0) / BAND;
        // A light tail's logarithm is itself exponential, which this flattens.
        let values = NODES.map(|node| asinh(f(Self { alpha: R::of(1.0 + node * BAND), ..self })));
        if !is_finite(values[2] + values[3]) {
            return values[2] + values[3];
        }
        let used = if abs(values[5] - values[0]) < 1.0 { 0..6 } else { 2..4 };
        let weight = |i: usize| {
            used.clone().filter(|&j| j != i).fold(R::of(1.0), |own, j| own * (place - NODES[j]) / (NODES[i] - NODES[j]))
        };
        sinh(used.clone().fold(R::of(0.0), |sum, i| sum + weight(i) * values[i]))
    }

    /// Whether `z` is below the origin, and its side, mirrored to lie above.
    fn side(self, z: R, ln_size: R) -> (bool, Flank<R>) {
        let (alpha, offset) = (self.alpha, z - self.origin());
        let (beta, y) = if offset < 0.0 { (-self.beta, -offset) } else { (self.beta, offset) };
        let (sin, cos) = sin_cos_pi(alpha * 0.5);
        let (across, along) = (sin * abs(cos), cos * cos - beta * sin * sin);
        let [near, far] = [along, -along].map(|along| half_turns((beta + 1.0) * across, along));
        let (length, before, after) = match alpha < 1.0 {
            true => (near / alpha, half_turns(one_minus(beta) * across, cos * cos + beta * sin * sin) / alpha, far),
            false => (far / alpha, (alpha - 1.0 + near) / alpha, near),
        };
        let ln_y = if is_finite(y) { ln(y) } else { ln_size };
        (offset < 0.0, Flank { alpha, y, ln_y, length, before, after, ln_cos: ln_1p(square(self.origin())) * -0.5 })
    }

    /// The method of Chambers, Mallows and Stuck (1976), arranged so that nothing cancels near α = 1.
    #[inline(always)]
    pub fn draw(self, level: Level<R>, exponential: R) -> R {
        let Self { alpha, beta } = self;
        let gap = select(alpha == 1.0, R::of(1e-17), one_minus(alpha));
        let (angle, (cos, sin)) = (level.signed(-level.smaller() + 0.5), sin_cos_pi(level.smaller()));
        let (half_sin, half_cos) = sin_cos_pi(gap * angle * 0.5);
        let (gap_sin, gap_fall) = (half_sin * half_cos * 2.0, square(half_sin) * 2.0);
        let lean = beta * sin_cos_pi(gap * 0.5).1 / sin_cos_pi(gap * 0.5).0;
        let growth =
            exp_m1(gap / alpha * ln(max(one_minus(gap_fall) + lean * gap_sin, R::of(R::TINY)) / (exponential * cos)));
        let factor = sin_cos_pi(alpha * angle).0 / cos + lean * (level.signed(sin) / cos * gap_sin - gap_fall);
        factor * (growth + 1.0) + lean * growth
    }
}

/// The angle of a point that is not below the axis, in half turns.
fn half_turns<R: Real>(y: R, x: R) -> R {
    if abs(x) > y { atan(y / x) / PI + f64::from(x < 0.0) } else { -atan(x / y) / PI + 0.5 }
}

/// A point at a distance `y` above the origin. Given an angle, the variable is a power of an exponential one, which passes `y` at
/// the hazard g. Angles are in half turns, and each is kept apart so that one near 0 has all its digits.
#[derive(Clone, Copy)]
struct Flank<R> {
    alpha: R,
    y: R,
    ln_y: R,
    /// The range of the angles that give this side, which is also its probability.
    length: R,
    /// 1 − `length`.
    before: R,
    /// 1 − α `length`.
    after: R,
    ln_cos: R,
}

/// How far t goes either way.
const REACH: f64 = 300.0;

/// What is integrated: the density of ln g, or either tail, of an exponential variable at the hazard g.
#[derive(Clone, Copy)]
enum Part {
    Density,
    Survival,
    Failure,
}

impl Part {
    #[inline(always)]
    fn log<R: Real>(self, g: R, ln_g: R) -> R {
        match self {
            Self::Density if g <= R::HUGE => ln_g - g,
            Self::Density | Self::Survival => -g,
            Self::Failure => Tails::from_hazard(g, ln_g).log_cdf,
        }
    }
}

impl Flank<Lane<f64>> {
    #[inline]
    fn weigh_each(self, part: Part, points: &mut [f64]) {
        macro_rules! each {
            ($part:expr) => {
                together(
                    #[inline(always)]
                    move |t| self.weighed($part, t),
                )(points)
            };
        }
        match part {
            Part::Density => each!(Part::Density),
            Part::Survival => each!(Part::Survival),
            Part::Failure => each!(Part::Failure),
        }
    }

    /// Where g has risen by 1 from its `floor`. All the change is near there.
    #[inline]
    fn cliff(self, floor: f64) -> Around {
        let (mut ends, mut rises) = ([-REACH, REACH], [0.0, f64::INFINITY]);
        while rises[1] - rises[0] > 1.5 && ends[1] - ends[0] > 1e-9 {
            let points: [f64; 16] = std::array::from_fn(|i| ends[0] + (ends[1] - ends[0]) * (i + 1) as f64 / 17.0);
            let mut own = points;
            together(
                #[inline(always)]
                move |t| exp(self.at(t).0) - floor,
            )(&mut own);
            for (point, rise) in points.into_iter().zip(own) {
                (ends[usize::from(rise > 1.0)], rises[usize::from(rise > 1.0)]) = (point, rise);
                if rise > 1.0 {
                    break;
                }
            }
        }
        // The integrand takes a unit of the rise to change.
        let width = (ends[1] - ends[0]) / (rises[1] - rises[0]).min(1.0);
        Around::new(ends[0].midpoint(ends[1]), width.min(1.0)).within(-REACH, REACH)
    }
}

impl<R: Real> Flank<R> {
    /// ln g, and the logarithm of the angle's slope, where t is the logit of the angle's place in its range. g rises with t.
    #[inline(always)]
    fn at(self, t: R::Plain) -> (R, R) {
        #[inline(always)]
        fn sine<R: Real>(angle: R, supplement: R) -> R {
            sin_cos_pi(min(angle, supplement)).0
        }
        inline_in_lanes!(R, {
            let Self { alpha, length, before, after, .. } = self;
            let t = if alpha < 1.0 { t } else { -t };
            let (from, to) = (length * R::constant(sigmoid(t)), length * R::constant(sigmoid(-t)));
            let rest = if alpha < 1.0 { before + one_minus(alpha) * from } else { after + (alpha - 1.0) * to };
            let third = sine(alpha * from + to, rest);
            let (first, second) = (sine(to, before + from), sine(alpha * from, after + alpha * to));
            let ln_g = (alpha * (self.ln_y + ln(first / second)) + self.ln_cos) / (alpha - 1.0) + ln(third / first);
            (ln_g, ln(from * to / length))
        })
    }

    /// The logarithm of an integrand over t.
    #[inline(always)]
    fn weighed(self, part: Part, t: R::Plain) -> R {
        let (ln_g, ln_slope) = self.at(t);
        part.log(exp(min(ln_g, R::of(700.0))), ln_g) + ln_slope
    }

    fn in_lane(self) -> Flank<Lane<f64>> {
        let Self { alpha, y, ln_y, length, before, after, ln_cos } = self;
        let [alpha, y, ln_y, length, before, after, ln_cos] =
            [alpha, y, ln_y, length, before, after, ln_cos].map(|own| Lane(own.get()));
        Flank { alpha, y, ln_y, length, before, after, ln_cos }
    }

    /// The logarithm of an integral over the angle.
    fn integral(self, part: Part) -> R {
        let least = self.at(Real::of(-REACH)).0;
        if least > 25.0 {
            return min(part.log(exp(least), least), ln(self.length));
        }
        let lane = self.in_lane();
        let around = lane.cliff(exp(least.get()));
        log_integral_together((&|t| self.weighed(part, Real::of(t)), &|points| lane.weigh_each(part, points)), around)
    }

    /// The logarithm of the upper tail, if that is a pure power here.
    fn far_tail(self) -> Option<R> {
        let (alpha, weight) = (self.alpha, sin_cos_pi(min(self.alpha * self.length, self.after)).0);
        let depth = alpha * self.ln_y + self.ln_cos;
        (weight > 0.0 && depth + ln(weight) > 40.0).then(|| ln_gamma(alpha) + ln(weight) - LN_PI - depth)
    }

    /// The density and its integral from the origin, if their Taylor series converge at once.
    fn near_origin(self) -> Option<(R, R)> {
        let (inverse, unit) = (recip(self.alpha), exp(self.ln_cos / self.alpha));
        if self.y * unit > 1e-3
            || self.before == 0.0
            || ln(self.y * unit) + ln_gamma_ratio(inverse * 4.0, inverse) > -7.0
        {
            return None;
        }
        let (mut density, mut integral, mut factor) = (R::of(0.0), R::of(0.0), unit * inverse / PI);
        for n in (1..=6).map(f64::from) {
            let sine = if self.before < 0.5 {
                sin_cos_pi(self.before * n).0
            } else {
                sin_cos_pi(self.length * n).0 * (2.0 * (n % 2.0) - 1.0)
            };
            let term = factor * exp(ln_gamma(inverse * n)) * sine;
            (density, integral, factor) = (density + term, integral + term * self.y / n, factor * unit * self.y / n);
        }
        Some((density, integral))
    }

    /// Whether the point is beyond the support, or else at its end.
    fn is_outside(self) -> Option<bool> {
        (self.length == 0.0 || (self.before == 0.0 && self.y == 0.0)).then_some(self.length == 0.0)
    }

    fn log_density(self) -> R {
        if self.is_outside().is_some() {
            R::of(f64::NEG_INFINITY)
        } else if let Some((density, _)) = self.near_origin() {
            ln(density)
        } else {
            let by_integral = || self.integral(Part::Density) - ln(abs(self.alpha - 1.0));
            self.far_tail().unwrap_or_else(by_integral) + ln(self.alpha) - self.ln_y
        }
    }

    fn tails(self) -> Tails<R> {
        if let Some(is_beyond) = self.is_outside() {
            return Tails::certain(is_beyond);
        }
        if let Some((_, integral)) = self.near_origin() {
            return Tails::new(self.before + integral, self.length - integral);
        }
        let part =
            |upper: bool| self.integral(if upper == (self.alpha > 1.0) { Part::Survival } else { Part::Failure });
        from_smaller_side(true, &|upper| match upper {
            true => self.far_tail().unwrap_or_else(|| part(true)),
            false => ln_add_exp(ln(self.before), part(false)),
        })
    }
}
