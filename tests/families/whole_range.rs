//! Parameters and values from the whole range of floats, subnormals and infinities included.

use crate::families::reference::Misses;
use crate::families::{Build, Entry, bounds, is_discrete, one, rank_zero};
use ndprob::Float;
use ndprob::prelude::*;
use rand::RngExt;

fn any_number<T: Float>(rng: &mut ndprob::Generator) -> f64 {
    let [least, normal, huge] =
        [T::min_positive_value() * T::epsilon(), T::min_positive_value(), T::max_value()].map(T::widen);
    let size = match rng.random_range(0..10) {
        0 => [0.0, least, normal, 0.5, 1.0, 2.0, huge, f64::INFINITY][rng.random_range(0..8)],
        1..=3 => rng.random_range(least.ln()..huge.ln()).exp(),
        4 | 5 => rng.random_range(-40.0..40.0_f64).exp(),
        6 => rng.random_range(0.0..40.0_f64).exp().floor(),
        7 => 1.0 - rng.random_range(-40.0..0.0_f64).exp(),
        8 => f64::from(rng.random_range(0..30)),
        _ => rng.random_range(0.0..3.0),
    };
    T::narrow(if rng.random_bool(0.25) { -size } else { size }).widen()
}

/// The first property that fails, in words.
fn fault<T: Float>(d: &DynDistribution<'_, T>, shift: f64, rng: &mut ndprob::Generator) -> Result<(), String> {
    macro_rules! require {
        ($holds:expr, $($message:tt)+) => {
            let holds: bool = $holds;
            if !holds {
                return Err(format!($($message)+));
            }
        };
    }
    let (tolerance, tiny) = (if size_of::<T>() == 4 { 1e-4 } else { 1e-10 }, T::min_positive_value().widen());
    let [low, high] = bounds(d).map(T::widen);
    let draws = d.sample(&[6], rng).unwrap();
    require!(draws.iter().all(|x| x.is_finite() && low <= x.widen() && x.widen() <= high), "draws {draws:?}");

    let mut xs: Vec<T> = (0..10).map(|_| any_number::<T>(rng)).chain([low, high]).map(T::narrow).chain(draws).collect();
    xs.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let [log_prob, cdf, sf, log_cdf, log_sf] = [d.log_prob(&xs), d.cdf(&xs), d.sf(&xs), d.log_cdf(&xs), d.log_sf(&xs)]
        .map(|values| values.unwrap().mapv(T::widen));
    for (i, x) in xs.iter().enumerate() {
        let (p, q, before) = (cdf[i], sf[i], i.saturating_sub(1));
        require!(!log_prob[i].is_nan(), "log_prob({x:e}) is NaN");
        require!(
            (0.0..=1.0).contains(&p) && (0.0..=1.0).contains(&q) && (p + q - 1.0).abs() < tolerance,
            "tails at {x:e}: {p:e}, {q:e}"
        );
        for (tail, log) in [(p, log_cdf[i]), (q, log_sf[i])] {
            require!(
                log <= 0.0 && (log.exp() - tail).abs() <= tolerance * tail + tiny,
                "at {x:e} a tail is {tail:e}, its log {log:e}"
            );
        }
        let rises = |from: f64, to: f64| from <= to || from - to <= tolerance * to.abs().max(tiny).min(f64::MAX);
        require!(
            rises(log_cdf[before], log_cdf[i]) && rises(log_sf[i], log_sf[before]),
            "not monotone from {:e} to {x:e}",
            xs[before]
        );
    }

    for level in [rng.random_range(0.01..0.5), rng.random_range(tiny.ln()..-1.0).exp()].map(T::narrow) {
        for upper in [false, true] {
            let x = one(if upper { d.isf(level) } else { d.icdf(level) }).widen();
            require!(low <= x && x <= high, "the quantile of {level:e} (upper: {upper}) is {x:e}");
            let reach = tolerance * x.abs().min(T::max_value().widen()) + shift * 16.0 * T::epsilon().widen() + tiny;
            let x = x.clamp(T::min_value().widen(), T::max_value().widen());
            let (left, right) =
                (T::narrow(x - if is_discrete(d) { reach.max(1.0) } else { reach }), T::narrow(x + reach));
            let (less, more) = if upper { (d.sf(right), d.sf(left)) } else { (d.cdf(left), d.cdf(right)) };
            let (less, more, level) = (one(less).widen(), one(more).widen(), level.widen());
            require!(
                less <= level * (1.0 + 10.0 * tolerance) && more >= level * (1.0 - 10.0 * tolerance),
                "the quantile of {level:e} (upper: {upper}) is {x:e}, where the tail is from {less:e} to {more:e}"
            );
        }
    }
    let (mode, entropy) = (one(d.mode()).widen(), one(d.entropy()));
    require!(low <= mode && mode <= high && !entropy.is_nan(), "mode {mode:e}, entropy {entropy:e}");
    require!(!one(d.variance()).is_sign_negative() || one(d.variance()).is_nan(), "the variance is negative");
    Ok(())
}

fn explore<T: Float>(build: Build<T>, entry: Entry, misses: &mut Misses) {
    let mut rng = ndprob::rng(4);
    let mut valid = 0;
    while valid < std::env::var("PROPTEST_CASES").map_or(entry.few(300).max(4), |text| text.parse().unwrap()) {
        let params: Vec<f64> = (0..entry.arity).map(|_| any_number::<T>(&mut rng)).collect();
        let Ok(d) = build(&rank_zero(&params)) else { continue };
        // A value is known no better than the location that it is measured from.
        let located = d
            .params()
            .into_iter()
            .zip(&params)
            .filter(|((name, _), _)| ["loc", "low", "high", "peak"].contains(&name.as_str()));
        let shift = located.map(|(_, value)| value.abs()).fold(0.0, f64::max);
        if let Err(message) = fault(&d, shift, &mut rng) {
            misses.add(format!("{params:?} in {}: {message}", std::any::type_name::<T>()));
        }
        valid += 1;
    }
}

pub fn no_valid_input_misbehaves(entry: Entry) {
    let mut misses = Misses::default();
    explore(entry.double, entry, &mut misses);
    explore(entry.single, entry, &mut misses);
    misses.finish();
}
