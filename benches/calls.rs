//! Small calls, divergences, wrappers and single draws, construction included, beside the loop that a user would otherwise
//! write. Run it with `RAYON_NUM_THREADS=1 cargo bench --bench calls`.

mod common;

use ndprob::ndarray::{Array1, Array2, Zip};
use ndprob::prelude::*;
use std::hint::black_box;

const LN_SQRT_2PI: f64 = 0.918_938_533_204_672_8;

/// Nanoseconds for each call. A short one is timed in runs, which hide the clock's own cost.
fn time<R>(mut call: impl FnMut() -> R) -> f64 {
    let count = (1e5 / common::best_time(&mut call)).ceil();
    common::best_time(|| (0..count as usize).for_each(|_| drop(black_box(call())))) / count
}

fn row<A, B>(name: &str, mut ours: impl FnMut() -> ndprob::Result<A>, peer: impl FnMut() -> B) {
    if common::is_selected(name) {
        let (own, other) = (time(|| ours().expect(name)), time(peer));
        println!("| {name} | {own:.1} | {other:.1} | {:.2} |", other / own);
    }
}

fn uniform<T: ndprob::Float>(shape: (usize, usize), low: f64, high: f64, seed: u64) -> Array2<T> {
    let draws = Uniform::new(low, high).and_then(|d| d.sample_keyed(&[shape.0, shape.1], Key::new(seed)));
    draws.expect("valid bounds").mapv(T::narrow).into_dimensionality().expect("two axes")
}

fn column(len: usize, low: f64, high: f64, seed: u64) -> Array1<f64> {
    uniform((len, 1), low, high, seed).column(0).to_owned()
}

fn small_gradients() {
    for len in [8, 100] {
        let (x, loc) = (column(len, -2.0, 2.0, 1), column(len, -1.0, 1.0, 2));
        let (mut by_loc, mut peer_by_loc) = (vec![0.0; len], vec![0.0; len]);
        let ours = || {
            let mut by_scale = [0.0];
            let sinks = [("loc", &mut by_loc[..]), ("scale", &mut by_scale[..])];
            Ok((Normal::new(black_box(&loc), black_box(1.5))?.add_log_prob_grad(&x, sinks)?, by_scale))
        };
        let peer = || {
            let (scale, mut squares) = (black_box(1.5_f64), 0.0);
            for ((x, loc), slope) in x.iter().zip(black_box(&loc)).zip(&mut peer_by_loc) {
                let z = (x - loc) / scale;
                (squares, *slope) = (squares + z * z, *slope + z / scale);
            }
            (-0.5 * squares - len as f64 * (scale.ln() + LN_SQRT_2PI), (squares - len as f64) / scale)
        };
        row(&format!("normal gradient, {len} values"), ours, peer);
    }
}

fn policy_heads(shape: (usize, usize)) {
    let name = |what: &str| format!("{what}, f32 {}×{}", shape.0, shape.1);
    let [m, n] = [3, 4].map(|seed| uniform::<f32>(shape, -1.0, 1.0, seed));
    let [s, t] = [5, 6].map(|seed| uniform::<f32>(shape, 0.5, 2.0, seed));
    let divergence =
        |&m: &f32, &s: &f32, &n: &f32, &t: &f32| (t / s).ln() + (s * s + (m - n).powi(2)) / (2.0 * t * t) - 0.5;
    let operands = || Zip::from(&m).and(&s).and(&n).and(&t);

    let ours = || kl_divergence(&Normal::new(&m, &s)?, &Normal::new(&n, &t)?);
    row(&name("normal KL"), ours, || operands().map_collect(divergence));

    let ours = || kl_divergence_grad(&Normal::new(&m, &s)?, &Normal::new(&n, &t)?);
    let peer = || {
        let total = operands().fold(0.0, |sum, m, s, n, t| sum + divergence(m, s, n, t));
        let by_m = operands().map_collect(|m, _, n, t| (m - n) / (t * t));
        let by_s = operands().map_collect(|_, s, _, t| s / (t * t) - 1.0 / s);
        let by_t = operands().map_collect(|m, s, n, t| (1.0 - (s * s + (m - n).powi(2)) / (t * t)) / t);
        (total, -&by_m, by_m, by_s, by_t)
    };
    row(&name("normal KL gradient"), ours, peer);
    row(&name("normal entropy"), || Normal::new(&m, &s)?.entropy(), || s.mapv(|s| s.ln() + 1.418_938_5));

    let y = uniform::<f32>(shape, -0.99, 0.99, 7);
    let ours = || Transformed::new(Normal::new(&m, &s)?, Transform::tanh())?.log_prob_grad(&y);
    let peer = || {
        let (mut total, [mut by_m, mut by_s, mut by_y]) = (0.0, [(); 3].map(|()| Array2::<f32>::zeros(shape)));
        Zip::from(&y).and(&m).and(&s).and(&mut by_m).and(&mut by_s).and(&mut by_y).for_each(|y, m, s, dm, ds, dy| {
            let (z, slope) = ((y.atanh() - m) / s, 1.0 - y * y);
            total += -0.5 * z * z - (s * slope).ln() - LN_SQRT_2PI as f32;
            (*dm, *ds, *dy) = (z / s, (z * z - 1.0) / s, (2.0 * y - z / s) / slope);
        });
        (total, by_m, by_s, by_y)
    };
    row(&name("squashed normal gradient"), ours, peer);

    let ours = || Categorical::from_logits(&m)?.entropy_grad();
    let peer = || {
        let (mut total, mut slopes) = (0.0, Array2::<f32>::zeros(shape));
        for (logits, mut slopes) in m.rows().into_iter().zip(slopes.rows_mut()) {
            let top = logits.fold(f32::MIN, |top, &logit| top.max(logit));
            slopes.zip_mut_with(&logits, |weight, logit| *weight = (logit - top).exp());
            let sum = slopes.sum();
            let mean = slopes.dot(&logits) / sum;
            total += top + sum.ln() - mean;
            slopes.zip_mut_with(&logits, |weight, logit| *weight *= (mean - logit) / sum);
        }
        (total, slopes)
    };
    row(&name("categorical entropy gradient"), ours, peer);
}

fn wrappers(len: usize) {
    let (x, scale) = (column(len, 0.1, 4.0, 8), column(len, 0.5, 3.0, 9));
    let (weights, locs, scales) = ([0.2, 0.5, 0.3], [0.0, 2.0, 3.0], [1.0, 0.5, 2.0]);
    let ours = || Mixture::new(Categorical::new(weights)?, Normal::new(locs, scales)?)?.log_prob_grad(&x);
    let peer = || {
        let fronts: [f64; 3] = std::array::from_fn(|k| f64::ln(black_box(weights[k]) / scales[k]) - LN_SQRT_2PI);
        let (mut total, mut slopes) = (0.0, [[0.0; 3]; 3]);
        let by_x = x.mapv(|x| {
            let z: [f64; 3] = std::array::from_fn(|k| (x - locs[k]) / scales[k]);
            let logs: [f64; 3] = std::array::from_fn(|k| fronts[k] - 0.5 * z[k] * z[k]);
            let top = logs.into_iter().fold(f64::MIN, f64::max);
            let shares = logs.map(|log| (log - top).exp());
            let (sum, mut by_x) = (shares.iter().sum::<f64>(), 0.0);
            total += top + sum.ln();
            for (k, [by_weight, by_loc, by_scale]) in slopes.iter_mut().enumerate() {
                let (share, pull) = (shares[k] / sum, z[k] / scales[k]);
                *by_weight += share / weights[k] - 1.0;
                *by_loc += share * pull;
                *by_scale += share * (z[k] * pull - 1.0 / scales[k]);
                by_x -= share * pull;
            }
            by_x
        });
        (total, slopes, by_x)
    };
    row(&format!("mixture gradient, {len} values"), ours, peer);

    let seen = x.mapv(|x| x.min(3.0));
    let ours = || Censored::new(Weibull::new(&scale, black_box(1.5))?, 0.0, 3.0)?.log_prob_grad(&seen);
    let peer = || {
        let (k, mut total, mut by_k) = (black_box(1.5_f64), 0.0, 0.0);
        let (ln_k, mut by_x) = (k.ln(), Array1::zeros(len));
        let by_scale = Zip::from(&seen).and(&scale).and(&mut by_x).map_collect(|&x, scale, by_x| {
            let (log, failed) = ((x / scale).ln(), f64::from(u8::from(x < 3.0)));
            let hazard = (k * log).exp();
            total += failed * (ln_k + k * log - x.ln()) - hazard;
            by_k += failed * (1.0 / k + log) - hazard * log;
            *by_x = (failed * (k - 1.0) - k * hazard) / x;
            k * (hazard - failed) / scale
        });
        (total, by_k, by_scale, by_x)
    };
    row(&format!("censored gradient, {len} values"), ours, peer);
}

/// One number at a time, beside rand_distr and statrs.
fn singles() -> Result<(), Box<dyn std::error::Error>> {
    use rand::{RngExt, SeedableRng, distr::weighted::WeightedIndex, rngs::SmallRng};
    use statrs::distribution::{self as theirs, Continuous, ContinuousCDF};

    let [mut a, mut b] = [1, 2].map(SmallRng::seed_from_u64);
    macro_rules! draws {
        ($($name:literal: $ours:expr, $peer:expr;)+) => {$(
            let (ours, peer) = ($ours.single()?, $peer);
            row(concat!("one draw, ", $name), || Ok::<f64, _>(a.sample(&ours)), || b.sample(&peer));
        )+};
    }
    let (few, many) = (column(5, 0.0, 1.0, 10), column(10_000, 0.0, 1.0, 11));
    draws! {
        "exponential": Exponential::new(2.0)?, rand_distr::Exp::new(2.0_f64)?;
        "normal": Normal::new(1.0, 2.0)?, rand_distr::Normal::new(1.0_f64, 2.0)?;
        "gamma": Gamma::from_scale(2.5, 2.0)?, rand_distr::Gamma::new(2.5_f64, 2.0)?;
        "poisson": Poisson::new(30.0)?, rand_distr::Poisson::new(30.0_f64)?;
        "5 classes": Categorical::new(&few)?, WeightedIndex::new(few.iter())?;
        "10000 classes": Categorical::new(&many)?, WeightedIndex::new(many.iter())?;
    }
    let ours = || Ok::<f64, _>(a.sample(Gamma::from_scale(black_box(2.5), 2.0)?.single()?));
    let peer = || b.sample(rand_distr::Gamma::new(black_box(2.5_f64), 2.0).expect("valid"));
    row("one draw, a new gamma each time", ours, peer);

    let x = || black_box(1.7);
    let (ours, peer) = (Normal::new(1.0, 2.0)?.single()?, theirs::Normal::new(1.0, 2.0)?);
    row("one density, normal", || Ok(black_box(&ours).log_prob(x())), || black_box(&peer).ln_pdf(x()));
    row("one cdf, normal", || Ok(black_box(&ours).cdf(x())), || black_box(&peer).cdf(x()));
    // At one point, a peer's branches are all foreseen. A simulation asks about a new one each time.
    let drawn: Vec<f64> = (0..1 << 16).map(|_| a.sample(&ours)).collect();
    let [mut own, mut others] = [(); 2].map(|()| drawn.iter().cycle());
    row(
        "one cdf, normal, at its own draws",
        || Ok(own.next().map(|&x| ours.cdf(x))),
        || others.next().map(|&x| peer.cdf(x)),
    );
    let (ours, peer) = (Gamma::new(2.5, 2.0)?.single()?, theirs::Gamma::new(2.5, 2.0)?);
    row("one density, gamma", || Ok(black_box(&ours).log_prob(x())), || black_box(&peer).ln_pdf(x()));
    row("one cdf, gamma", || Ok(black_box(&ours).cdf(x())), || black_box(&peer).cdf(x()));
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    small_gradients();
    [(64, 6), (4096, 18)].into_iter().for_each(policy_heads);
    [100, 100_000].into_iter().for_each(wrappers);
    singles()
}
