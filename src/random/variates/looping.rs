//! Variates that take a scalar loop. Each element has a generator of its own, so its draw depends only on its index.

use super::noise::{Exponential, FromWords, Uniform};
use super::{ARGUMENTS, Poisson, Variate};
use crate::Float;
use crate::math::{exp, exp_excess, exp_m1, exp_m1_over, floor, ln, ln_1p, ln_1p_over, pow, sqrt};
use crate::numeric::DampedWeights;
use crate::random::Key;
use crate::simd::{Ahead, Blank, Filled};
use rand::Rng;

/// Every method here accepts over a quarter of its tries, so only a NaN argument reaches this limit.
const MOST_TRIES: usize = 500;

macro_rules! looping {
    ($($(#[$meta:meta])* $name:ident by $method:ident;)+) => {$(
        $(#[$meta])*
        pub(crate) struct $name;

        impl Variate for $name {
            const ARITY: usize = 2;

            fn one<G: Rng + ?Sized>([a, b, _]: [f64; ARGUMENTS], _: f64, rng: &mut G) -> f64 {
                $method(a, b)(rng)
            }

            fn fill_ahead<'t, T: Float>(key: Key, [a, b, _]: [&[T]; ARGUMENTS], _: Ahead, out: Blank<'t, T>) -> Filled<'t, T> {
                // Neighbours often share their arguments, and so their set-up.
                let mut latest = None;
                out.fill_with(|i| {
                    let arguments = [a[i].widen(), b[i].widen()];
                    let known = latest.take().filter(|(own, _)| *own == arguments);
                    let (_, sampler) = latest.insert(known.unwrap_or_else(|| (arguments, $method(arguments[0], arguments[1]))));
                    T::narrow(sampler(&mut key.skip(i as u64).rng()))
                })
            }
        }
    )+};
}

looping! {
    /// A whole number k from 1 to the first argument, with probability in proportion to k^−power.
    PowerLaw by power_law;
    /// All the members of a branching process, from the mean of its founders and the mean of each member's children.
    Progeny by progeny;
    /// A count with probability in proportion to rate^k / k!^decay.
    DampedCount by damped_count;
    /// A number t with log-density −a (eᵗ − 1 − t) − b (e⁻ᵗ − 1 + t), less a constant.
    BetweenWalls by between_walls;
}

/// Rejection from the continuous power law, whose mass around each whole number is the greater (Hörmann and Derflinger, 1996).
fn power_law<G: Rng + ?Sized>(count: f64, power: f64) -> impl Fn(&mut G) -> f64 {
    let lean = 1.0 - power;
    // The integral over a span of ln x, in units of its start to the power `lean`.
    let area = move |span: f64| if span == f64::INFINITY { -1.0 / lean } else { span * exp_m1_over(lean * span) };
    let whole = area(ln((count + 0.5) / 1.5));
    let first = 1.0 / (1.0 + pow(1.5, lean) * whole);
    move |rng| {
        let mut attempt = || {
            if Uniform::from_rng(rng) <= first {
                return Some(1.0);
            }
            let part = Uniform::from_rng(rng) * whole;
            let k = floor(1.5 * exp(part * ln_1p_over(lean * part)) + 0.5).min(count);
            let excess = if k > 1e12 { 1.0 } else { pow(1.0 - 0.5 / k, lean) * k * area(ln_1p(1.0 / (k - 0.5))) };
            (Uniform::from_rng(rng) * excess <= 1.0).then_some(k)
        };
        (0..MOST_TRIES).find_map(|_| attempt()).unwrap_or(f64::NAN)
    }
}

fn progeny<G: Rng + ?Sized>(founders: f64, children: f64) -> impl Fn(&mut G) -> f64 {
    move |rng| {
        let (mut total, mut mean) = (0.0, founders);
        // Only invalid means let a process run on without end.
        while mean > 0.0 && total < 1e18 && children < 1.0 {
            let generation = Poisson::one([mean; ARGUMENTS], Poisson::prepared(mean), rng);
            (total, mean) = (total + generation, generation * children);
        }
        total
    }
}

/// One side of a bound on a concave log-density whose peak is 0 at 0. It is level up to `edge`, and then falls by 1 in each `scale`.
#[derive(Clone, Copy)]
struct Roof {
    edge: f64,
    scale: f64,
}

impl Roof {
    /// From a line above the log-density, with this height and slope at `distance` from the peak.
    fn new(distance: f64, height: f64, slope: f64) -> Self {
        Self { edge: distance - height / slope, scale: -1.0 / slope }
    }
}

/// Rejection from under the roofs below and above the peak.
fn under_roofs<G: Rng + ?Sized>([below, above]: [Roof; 2], log: impl Fn(f64) -> f64, rng: &mut G) -> f64 {
    let mut attempt = || {
        let x =
            Uniform::from_rng(rng) * (below.scale + below.edge + above.edge + above.scale) - below.scale - below.edge;
        let depth = if x < -below.edge || x > above.edge { Exponential::from_rng(rng) } else { 0.0 };
        let x = x.max(-below.edge).min(above.edge) + depth * if x < 0.0 { -below.scale } else { above.scale };
        (log(x) + depth >= -Exponential::from_rng(rng)).then_some(x)
    };
    (0..MOST_TRIES).find_map(|_| attempt()).unwrap_or(f64::NAN)
}

fn damped_count<G: Rng + ?Sized>(rate: f64, decay: f64) -> impl Fn(&mut G) -> f64 {
    let weights = DampedWeights::new(rate, decay);
    let (mode, top) = (weights.mode(), weights.log(weights.mode()));
    let log = move |offset: f64| if mode + offset < 0.0 { f64::NEG_INFINITY } else { weights.log(mode + offset) - top };
    // A chord between neighbours lies above every other count, and half a step covers the rounding.
    let roof =
        |sign: f64, step: f64| Roof::new(step + 0.5, log(sign * step), log(sign * (step + 1.0)) - log(sign * step));
    // A first step that is nearly level would give a roof far too long.
    let step = floor(1.2 * weights.spread()).max(1.0);
    let below = if step < mode { roof(-1.0, step) } else { Roof { edge: mode + 0.5, scale: 0.0 } };
    let roofs = [below, roof(1.0, step)];
    move |rng| mode + floor(under_roofs(roofs, |x| log(floor(x + 0.5)), rng) + 0.5)
}

fn between_walls<G: Rng + ?Sized>(a: f64, b: f64) -> impl Fn(&mut G) -> f64 {
    let log = |a: f64, b: f64, t: f64| -a * exp_excess(t) - b * exp_excess(-t);
    let roof = |a: f64, b: f64| {
        // Here one of the two terms is about 1.
        let t = ln_1p(sqrt(2.0 / a) + 1.0 / a).min(sqrt(2.0 / b) + 1.0 / b);
        Roof::new(t, log(a, b, t), b * exp_m1(-t) - a * exp_m1(t))
    };
    let roofs = [roof(b, a), roof(a, b)];
    // Away from 0 one exponential serves both walls, and is accurate enough to judge a try.
    let quick = move |t: f64, rise: f64| -a * (rise - 1.0 - t) - b * (1.0 / rise - 1.0 + t);
    move |rng| under_roofs(roofs, |t| if t.abs() > 0.01 { quick(t, exp(t)) } else { log(a, b, t) }, rng)
}
