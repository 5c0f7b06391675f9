//! The large-sample distributions of the Cramér–von Mises and Anderson–Darling statistics.
//!
//! Each is a sum of independent χ² variables over some roots, and Smirnov (1937) gave the tail of such a sum as integrals
//! between those roots. Its first term keeps its digits however far out it is.

use crate::math::{exp, sqrt};
use std::f64::consts::PI;

const NODES: u32 = 128;

pub(super) fn cramer_von_mises_tail(statistic: f64) -> f64 {
    let determinant = |u: f64| libm::sin(sqrt(u)) / sqrt(u);
    if statistic < 0.003 { 1.0 } else { tail(statistic, |k| (k * PI) * (k * PI), determinant) }
}

pub(super) fn anderson_darling_tail(statistic: f64) -> f64 {
    let determinant = |u: f64| -libm::cos(PI / 2.0 * sqrt(1.0 + 4.0 * u)) / (PI * u);
    if statistic < 0.03 { 1.0 } else { tail(statistic, |k| k * (k + 1.0), determinant) }
}

/// The `determinant` is 0 at each `root`. The Gauss–Chebyshev rule absorbs what that does to the ends of an integral.
fn tail(statistic: f64, root: fn(f64) -> f64, determinant: fn(f64) -> f64) -> f64 {
    let mut total = 0.0;
    for k in (1..1000).map(f64::from) {
        let [low, high] = [root(2.0 * k - 1.0), root(2.0 * k)];
        let node = |number: u32| {
            let (sin, cos) = libm::sincos(PI * (f64::from(number) + 0.5) / f64::from(NODES));
            let u = low + (high - low) * (1.0 - cos) / 2.0;
            exp(-statistic * u / 2.0) * sin / (u * sqrt(-determinant(u)))
        };
        let term = (0..NODES).map(node).sum::<f64>() * (high - low) / 2.0 / f64::from(NODES);
        total += if k % 2.0 == 1.0 { term } else { -term };
        if term <= 1e-17 * total {
            break;
        }
    }
    total.clamp(0.0, 1.0)
}
