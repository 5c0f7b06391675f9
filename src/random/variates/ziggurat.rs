//! One normal or exponential variate at a time, by the ziggurat method of Marsaglia and Tsang (2000).
//!
//! The density is covered by a stack of 256 layers of equal area. A point of a layer that lies under the next one is under
//! the density too, so 98 draws in 100 cost one word and one product.

use super::noise::unit;
use crate::math::{exp, exp_of_negative, ln};
use rand::Rng;
use std::sync::LazyLock;

/// The half widths of the layers from the bottom up, and the density at each.
struct Layers {
    widths: [f64; 257],
    heights: [f64; 257],
}

impl Layers {
    /// The bottom layer reaches `edge`, and is widened to take the area of the tail as well.
    fn new([edge, area]: [f64; 2], density: fn(f64) -> f64, inverse: fn(f64) -> f64) -> Self {
        let mut widths = [0.0; 257];
        (widths[0], widths[1]) = (area / density(edge), edge);
        (1..255).for_each(|i| widths[i + 1] = inverse(density(widths[i]) + area / widths[i]));
        Self { widths, heights: widths.map(density) }
    }

    /// Whether a point at `x`, at a random height in its layer, is under a density that is `density` there.
    #[inline]
    fn is_under<G: Rng + ?Sized>(&self, layer: usize, density: f64, rng: &mut G) -> bool {
        self.heights[layer] + (self.heights[layer + 1] - self.heights[layer]) * unit(rng.next_u64()) < density
    }
}

// The edges and areas are those for which the top layer ends at the peak.
static NORMAL: LazyLock<Layers> = LazyLock::new(|| {
    Layers::new([3.654_152_885_361_009, 4.928_673_233_974_655e-3], |x| exp(-0.5 * x * x), |y| (-2.0 * ln(y)).sqrt())
});
static EXPONENTIAL: LazyLock<Layers> =
    LazyLock::new(|| Layers::new([7.697_117_470_131_05, 3.949_659_822_581_557e-3], |x| exp(-x), |y| -ln(y)));

#[inline(always)]
pub(super) fn normal<G: Rng + ?Sized>(rng: &mut G) -> f64 {
    let (layers, word) = (&*NORMAL, rng.next_u64());
    let layer = (word & 255) as usize;
    let x = (f64::from_bits(2f64.to_bits() | word >> 12) - 3.0) * layers.widths[layer];
    if x.abs() < layers.widths[layer + 1] { x } else { normal_at_edge(x, layer, rng) }
}

#[cold]
#[inline(never)]
fn normal_at_edge<G: Rng + ?Sized>(x: f64, layer: usize, rng: &mut G) -> f64 {
    if layer > 0 {
        return if NORMAL.is_under(layer, exp_of_negative(-0.5 * x * x), rng) { x } else { normal(rng) };
    }
    let edge = NORMAL.widths[1];
    loop {
        let (excess, depth) = (exponential(rng) / edge, exponential(rng));
        if 2.0 * depth > excess * excess {
            return (edge + excess).copysign(x);
        }
    }
}

#[inline(always)]
pub(super) fn exponential<G: Rng + ?Sized>(rng: &mut G) -> f64 {
    let (layers, word) = (&*EXPONENTIAL, rng.next_u64());
    let layer = (word & 255) as usize;
    let x = unit(word) * layers.widths[layer];
    if x < layers.widths[layer + 1] { x } else { exponential_at_edge(x, layer, rng) }
}

#[cold]
#[inline(never)]
fn exponential_at_edge<G: Rng + ?Sized>(x: f64, layer: usize, rng: &mut G) -> f64 {
    match layer {
        0 => EXPONENTIAL.widths[1] - ln(unit(rng.next_u64())),
        _ if EXPONENTIAL.is_under(layer, exp_of_negative(-x), rng) => x,
        _ => exponential(rng),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_top_layer_has_the_area_of_the_others() {
        for Layers { widths, heights } in [&*NORMAL, &*EXPONENTIAL] {
            let (bottom, top) = (widths[0] * heights[1], widths[255] * (1.0 - heights[255]));
            assert!((top / bottom - 1.0).abs() < 1e-10, "{top} against {bottom}");
        }
    }
}
