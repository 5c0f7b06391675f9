//! The hypergeometric variate: inversion for a mean under 32, and Stadlober's (1989) ratio of uniforms above.

use super::noise::Uniform;
use super::rejection::{in_f64, redo, until_accepted};
use super::search::search;
use super::{ARGUMENTS, Variate};
use crate::Float;
use crate::math::{Lane, Real, count_peak, exp, floor, ln, max, min, one_minus, sqrt, table_deviance};
use crate::random::Key;
use crate::simd::{Ahead, Blank, Buffers, Filled, TILE, positions};

type L = Lane<f64>;

const INVERSION_LIMIT: f64 = 32.0;

/// The successes drawn, given the population, the successes in it and the number of draws.
pub(crate) struct Hypergeometric;

impl Variate for Hypergeometric {
    const ARITY: usize = 3;

    fn fill_ahead<'t, T: Float>(key: Key, arguments: [&[T]; ARGUMENTS], _: Ahead, out: Blank<'t, T>) -> Filled<'t, T> {
        in_f64(arguments, out, |arguments, out| hypergeometric(key, arguments, out))
    }
}

/// Counts the rarer kind in the smaller of the sample and the rest, and works back from that.
#[inline]
fn hypergeometric<'t>(key: Key, [total, good, draws]: [&[f64]; 3], out: Blank<'t, f64>) -> Filled<'t, f64> {
    let (len, Buffers([rarer, fewer, anchors, counts])) = (out.len(), &mut Buffers::new());
    let rarer = rarer.blank(len).fill_with(|i| min(good[i], total[i] - good[i]));
    let fewer = fewer.blank(len).fill_with(|i| min(draws[i], total[i] - draws[i]));
    let inputs = [&total[..len], &rarer, &fewer];
    let anchors = if len > 1 && inputs.iter().all(|tile| tile.iter().all(|&value| value == tile[0])) {
        let shared = fill_anchors(inputs, anchors.blank(1))[0];
        anchors.blank(len).splat(shared)
    } else {
        fill_anchors(inputs, anchors.blank(len))
    };
    let arguments = [total, &rarer, &fewer, &anchors];
    let counts = until_accepted::<Uniform, Uniform, _, 4>((key, Ahead::NOTHING), arguments, counts.blank(len), attempt);
    out.fill_with(|i| match (rarer[i] < good[i], fewer[i] < draws[i]) {
        (false, false) => counts[i],
        (true, false) => draws[i] - counts[i],
        (false, true) => good[i] - counts[i],
        (true, true) => draws[i] - rarer[i] + counts[i],
    })
}

#[inline]
fn fill_anchors<'t>(inputs: [&[f64]; 3], out: Blank<'t, f64>) -> Filled<'t, f64> {
    out.compute(
        inputs,
        #[inline(always)]
        |[total, good, draws]| anchor(Lane(total), Lane(good), Lane(draws)).0,
    )
}

#[inline(always)]
fn mean<R: Real>(total: R, good: R, draws: R) -> R {
    draws * (good / max(total, R::of(1.0)))
}

#[inline(always)]
fn is_small<R: Real>(mean: R) -> bool {
    mean < INVERSION_LIMIT
}

/// The log-probability of `k`, less terms that do not depend on it.
#[inline(always)]
fn log_shape(k: L, total: L, good: L, draws: L) -> L {
    let rest = total - good - draws + k;
    count_peak(k) + count_peak(good - k) + count_peak(draws - k) + count_peak(rest)
        - table_deviance([[k, good - k], [draws - k, rest]])
}

/// What the tries share: the probability of 0 for inversion, and otherwise [`log_shape`] at the mode.
#[inline(always)]
fn anchor(total: L, good: L, draws: L) -> L {
    let small = is_small(mean(total, good, draws));
    let k = if small { L::of(0.0) } else { floor((draws + 1.0) * ((good + 1.0) / (total + 2.0))) };
    let shape = log_shape(k, total, good, draws);
    let margins = count_peak(good) + count_peak(total - good) + count_peak(draws) + count_peak(total - draws);
    if small { exp(shape + count_peak(total) - margins) } else { shape }
}

#[inline]
fn attempt<'t>([total, good, draws, anchor]: [&[f64]; 4], [u, v]: [&[f64]; 2], out: Blank<'t, f64>) -> Filled<'t, f64> {
    let (len, Buffers([means, masses]), large) = (out.len(), &mut Buffers::new(), &mut [0; TILE]);
    let means = means.blank(len).compute([total, good, draws], |[total, good, draws]| mean(total, good, draws));
    let masses =
        masses.blank(len).compute([&means, anchor], |[mean, anchor]| if is_small(mean) { anchor } else { 0.0 });
    let mut tile = search([u, &masses], [total, good, draws], out, |[total, good, draws], k| {
        (good - k) / (total - good - draws + k + 1.0) * (draws - k)
    });
    redo(
        &mut tile,
        positions(&means, large, |mean| !is_small(mean)),
        [total, good, draws, anchor, u, v],
        |inputs, out| {
            out.compute(
                inputs,
                #[inline(always)]
                |[total, good, draws, anchor, u, v]| {
                    let (total, good, draws, u) = (Lane(total), Lane(good), Lane(draws), Lane(u));
                    let mean = mean(total, good, draws);
                    let variance = mean * one_minus(good / total) * ((total - draws) / (total - 1.0));
                    // 2 √(2/e) and 3 − 2 √(3/e).
                    let width = sqrt(variance + 0.5) * 1.715_527_769_921_413_5 + 0.898_916_162_058_898_8;
                    let k = floor(mean) + floor(width * (v - 0.5) / u + (mean - floor(mean) + 0.5));
                    let under = ln(u) * 2.0 <= log_shape(k, total, good, draws) - anchor;
                    if (k >= 0.0) & (k <= min(good, draws)) & under { k.0 } else { f64::NAN }
                },
            )
        },
    );
    tile
}
