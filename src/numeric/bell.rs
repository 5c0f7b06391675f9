//! Integrals and sums of positive functions with one peak, which are given by their logarithms.

use super::lanes::{Integrand, Together};
use crate::math::special::is_negligible;
use crate::math::{Real, exp, is_finite, ln};
use smallvec::SmallVec;

/// The nodes from 0 up of the 21-point Gauss–Kronrod rule, with their weights in it and in the 10-point Gauss rule
/// (Piessens et al., 1983).
const KRONROD: [(f64, f64, f64); 11] = [
    (0.0, 0.149_445_554_002_916_9, 0.0),
    (0.148_874_338_981_631_22, 0.147_739_104_901_338_49, 0.295_524_224_714_752_87),
    (0.294_392_862_701_460_2, 0.142_775_938_577_060_09, 0.0),
    (0.433_395_394_129_247_2, 0.134_709_217_311_473_34, 0.269_266_719_309_996_35),
    (0.562_757_134_668_604_7, 0.123_491_976_262_065_84, 0.0),
    (0.679_409_568_299_024_4, 0.109_387_158_802_297_64, 0.219_086_362_515_982_04),
    (0.780_817_726_586_416_9, 0.093_125_454_583_697_6, 0.0),
    (0.865_063_366_688_984_5, 0.075_039_674_810_919_96, 0.149_451_349_150_580_6),
    (0.930_157_491_355_708_2, 0.054_755_896_574_351_995, 0.0),
    (0.973_906_528_517_171_7, 0.032_558_162_307_964_725, 0.066_671_344_308_688_14),
    (0.995_657_163_025_808_1, 0.011_694_638_867_371_874, 0.0),
];

/// The most panels of one integral, which bounds its time.
const PANELS: usize = 120;
/// A logarithm this large has no digits left for the width of its peak.
pub(crate) const VAST: f64 = 1e15;

/// Where to integrate: over `range`, outward from a point near the peak or the steepest cliff, which has about this width.
#[derive(Clone, Copy)]
pub(crate) struct Around {
    pub anchor: f64,
    pub width: f64,
    pub range: [f64; 2],
}

impl Around {
    pub fn new(anchor: f64, width: f64) -> Self {
        Self { anchor, width, range: [f64::NEG_INFINITY, f64::INFINITY] }
    }

    pub fn within(self, low: f64, high: f64) -> Self {
        Self { anchor: self.anchor.max(low).min(high), range: [low, high], ..self }
    }
}

const NOT_TOGETHER: Together<'static> = &|points| points.fill(f64::NAN);

#[derive(Clone, Copy)]
struct Panel {
    ends: [f64; 2],
    /// The logarithms at the lower end, the middle and the upper end.
    heights: [f64; 3],
    area: f64,
    error: f64,
}

/// Panels that resolve a function. Their areas and errors are in units of exp(`top`), its greatest value so far.
pub(crate) struct Bell {
    panels: SmallVec<[Panel; 24]>,
    top: f64,
}

impl Bell {
    /// Lays panels that triple in length, and then halves the worst until none differs from its coarser rule by `tolerance`.
    pub fn new(log: &dyn Fn(f64) -> f64, around: Around, tolerance: f64) -> Self {
        Self::together((log, NOT_TOGETHER), around, tolerance)
    }

    fn together((log, quick): Integrand<'_, f64>, Around { anchor, width, range }: Around, tolerance: f64) -> Self {
        let log = &|t| Some(log(t)).filter(|own| !own.is_nan()).unwrap_or(f64::NEG_INFINITY);
        let (mut bell, first) = (Self { panels: SmallVec::new(), top: f64::NEG_INFINITY }, log(anchor));
        for direction in [-1.0, 1.0] {
            let (mut near, mut height, mut reach) = (anchor, first, 4.0 * width);
            while near != range[usize::from(direction > 0.0)] && reach < 1e20 * width {
                let far = (anchor + direction * reach).max(range[0]).min(range[1]);
                let next = log(far);
                bell.add((log, quick), [near, far], [height, next]);
                if next <= height && next + ln(reach / width) <= bell.top - 40.0 {
                    break;
                }
                (near, height, reach) = (far, next, 3.0 * reach);
            }
        }
        while bell.panels.len() < PANELS && bell.top.abs() < VAST {
            let errors = bell.panels.iter().map(|own| own.error).enumerate();
            let allowed = tolerance.max(4e-15 * bell.top.abs()) * bell.area();
            let Some((worst, _)) = errors.filter(|own| own.1 > allowed).max_by(|a, b| a.1.total_cmp(&b.1)) else {
                break;
            };
            let Panel { ends: [from, to], heights: [a, b, c], .. } = bell.panels.swap_remove(worst);
            bell.add((log, quick), [from, from.midpoint(to)], [a, b]);
            bell.add((log, quick), [from.midpoint(to), to], [b, c]);
        }
        bell
    }

    fn add(&mut self, (log, quick): Integrand<'_, f64>, ends @ [from, to]: [f64; 2], [first, last]: [f64; 2]) {
        let (middle, half) = (from.midpoint(to), (to - from) / 2.0);
        // Two more points make whole vectors.
        let mut points = [[middle; 2]; 12];
        points
            .iter_mut()
            .zip(KRONROD)
            .for_each(|(pair, (node, ..))| *pair = [middle + node * half, middle - node * half]);
        let mut logs = points;
        quick(logs.as_flattened_mut());
        let mut logs = *logs.first_chunk::<11>().expect("there are twelve");
        for (k, (own, &t)) in logs.as_flattened_mut().iter_mut().zip(points.as_flattened()).enumerate() {
            if k == 1 {
                *own = f64::NEG_INFINITY;
            } else if !own.is_finite() {
                *own = log(t);
            }
        }
        let top = logs.iter().flatten().fold(self.top.max(first).max(last), |top, &own| top.max(own));
        if top == f64::NEG_INFINITY {
            return;
        }
        let shrink = exp(self.top - top);
        self.panels.iter_mut().for_each(|own| (own.area, own.error) = (own.area * shrink, own.error * shrink));
        let (mut fine, mut coarse) = (0.0, 0.0);
        for ([a, b], (_, kronrod, gauss)) in logs.into_iter().zip(KRONROD) {
            let pair = exp(a - top) + exp(b - top);
            (fine, coarse) = (fine + kronrod * pair, coarse + gauss * pair);
        }
        // A peak may hide between an end and the node next to it.
        let hidden = |end: f64, node: f64| if end > node + 1.0 { 0.005 * exp(end - top) } else { 0.0 };
        let error = (fine - coarse).abs() + hidden(last, logs[10][0]) + hidden(first, logs[10][1]);
        self.panels.push(Panel {
            ends,
            heights: [first, logs[0][0], last],
            area: fine * half.abs(),
            error: error * half.abs(),
        });
        self.top = top;
    }

    fn area(&self) -> f64 {
        self.panels.iter().map(|own| own.area).sum()
    }

    /// The integral of another function, which must matter only where this one does.
    pub fn integral<R: Real>(&self, f: &dyn Fn(f64) -> R) -> R {
        let (mut sum, least) = (R::of(0.0), 1e-19 * self.area());
        for &Panel { ends: [from, to], .. } in self.panels.iter().filter(|own| own.area > least) {
            let (middle, half) = (from.midpoint(to), (to - from).abs() / 2.0);
            for (node, weight, _) in KRONROD {
                let pair = if node == 0.0 { f(middle) } else { f(middle - node * half) + f(middle + node * half) };
                sum = sum + pair * (weight * half);
            }
        }
        sum
    }
}

/// `exp(log)`, with no slope where it is 0.
pub(crate) fn exp_or_zero<R: Real>(log: R) -> R {
    if log > -745.0 { exp(log) } else { R::of(0.0) }
}

/// `ln ∫ exp(log(t)) dt`, to about 1e-13.
pub(crate) fn log_integral<R: Real>(log: &dyn Fn(f64) -> R, around: Around) -> R {
    log_integral_together((log, NOT_TOGETHER), around)
}

/// [`log_integral`] of a function that is quicker at several points at once.
pub(crate) fn log_integral_together<R: Real>((log, quick): Integrand<'_, R>, around: Around) -> R {
    let bell = Bell::together((&|t| log(t).get(), quick), around, 3e-10);
    if !(bell.top.abs() < VAST && bell.area() > 0.0) {
        let near = log(around.anchor);
        return near.chain(Real::of(bell.top), Real::of(f64::from(is_finite(near))));
    }
    let value = ln(bell.area()) + bell.top;
    if R::DUAL {
        bell.integral(&|t| exp_or_zero(log(t) - bell.top)).chain(Real::of(value), Real::of(1.0 / bell.area()))
    } else {
        R::of(value)
    }
}

/// The trapezoid rule for [`log_integral`], outward from `centre` and down to `least`. On a smooth bell its error falls as
/// exp(−2π² width² / step²), and so it also gives a sum over the whole numbers from a few of them.
pub(crate) fn log_trapezoid<R: Real>(log: &dyn Fn(f64) -> R, centre: f64, step: f64, least: f64) -> R {
    let (mut top, mut sum) = (log(centre), R::of(1.0));
    for direction in [-step, step].into_iter().take(if top.get().abs() < VAST { 2 } else { 0 }) {
        for own in (1..600).map(|n| centre + f64::from(n) * direction).take_while(|&t| t >= least).map(log) {
            if own > top {
                (top, sum) = (own, sum * exp(top - own) + 1.0);
                continue;
            }
            let term = exp_or_zero(own - top);
            sum = sum + term;
            if is_negligible(term, sum) {
                break;
            }
        }
    }
    top + ln(sum * step)
}

/// `ln Σ exp(log(k))` over the whole numbers from `start` to `end`, either way, in bounded time. The terms must be smooth
/// in k, and never rise far above the first before the last few.
pub(crate) fn log_series<R: Real>(log: &dyn Fn(f64) -> R, start: f64, end: f64) -> R {
    /// So many terms at each end are added one by one, and those between by the Euler–Maclaurin formula.
    const MARGIN: u32 = 128;
    let (first, direction, length, margin) =
        (log(start), (end - start).signum(), (end - start).abs(), f64::from(MARGIN));
    if first.get().abs() >= VAST {
        return first;
    }
    let term = |offset: f64| exp_or_zero(log(start + direction * offset) - first);
    let mut sum = R::of(1.0);
    for offset in (1..if length > 3.0 * margin { MARGIN } else { length as u32 + 1 }).map(f64::from) {
        let own = term(offset);
        sum = sum + own;
        if offset == length || is_negligible(own * offset, sum) {
            return first + ln(sum);
        }
    }
    if length == 0.0 {
        return first;
    }
    let (from, to) = (margin - 0.5, length - margin + 0.5);
    let middle =
        log_integral(&|offset| log(start + direction * offset) - first, Around::new(from, margin).within(from, to));
    sum = sum + exp(middle) + midpoint_correction(&term, from);
    if length < VAST && !is_negligible(term(to) + term(length), sum) {
        sum = (0..MARGIN).fold(sum, |sum, back| sum + term(length - f64::from(back))) - midpoint_correction(&term, to);
    }
    first + ln(sum)
}

/// What a sum over the whole numbers above `at`, which lies halfway between two, has beyond the integral from there.
pub(crate) fn midpoint_correction<R: Real>(term: &dyn Fn(f64) -> R, at: f64) -> R {
    let [a, b, c, d] = [-1.5, -0.5, 0.5, 1.5].map(|shift| term(at + shift));
    (c - b) / 24.0 - (d - a - (c - b) * 3.0) * (17.0 / 5760.0)
}

/// Where a function with one peak is greatest, by golden sections, to about 1e-8 of its width.
pub(crate) fn summit(f: &dyn Fn(f64) -> f64, Around { anchor, width, range }: Around) -> f64 {
    let (mut best, mut height, mut ends) = (anchor, f(anchor), [anchor; 2]);
    for (side, mut step) in [(0, -width), (1, width)] {
        for _ in 0..60 {
            ends[side] = (best + step).max(range[0]).min(range[1]);
            match f(ends[side]) {
                own if own > height => (ends[1 - side], best, height, step) = (best, ends[side], own, 2.0 * step),
                _ => break,
            }
        }
        if best != anchor {
            break;
        }
    }
    for _ in 0..38 {
        let side = usize::from(ends[1] - best > best - ends[0]);
        let next = best + 0.382 * (ends[side] - best);
        match f(next) {
            own if own > height => (ends[1 - side], best, height) = (best, next, own),
            _ => ends[side] = next,
        }
    }
    best
}
