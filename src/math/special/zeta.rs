//! Sums of powers of the whole numbers.

use crate::math::special::is_negligible;
use crate::math::{Real, exp, exp_m1_over, ln, ln_ratio, one_minus, recip};

/// The Bernoulli numbers B₂, B₄, …, each over its index's factorial.
const BERNOULLI: [f64; 8] = [
    1.0 / 12.0,
    -1.0 / 720.0,
    1.0 / 30_240.0,
    -1.0 / 1_209_600.0,
    1.0 / 47_900_160.0,
    -691.0 / 1_307_674_368_000.0,
    1.0 / 74_724_249_600.0,
    -3617.0 / 10_670_622_842_880_000.0,
];

/// `ln Σ k^−power` over the whole numbers from `first` ≥ 1 to `last`, which may be ∞ if the power is above 1.
///
/// It adds terms until the Euler–Maclaurin formula converges quickly.
pub(crate) fn ln_power_sum<R: Real>(power: R, first: f64, last: f64) -> R {
    let term = |k: f64| exp(-power * ln_ratio(k, first));
    let (mut sum, mut k) = (R::of(0.0), first);
    while k < 16.0 + 2.0 * power.get() {
        let own = term(k);
        sum = sum + own;
        // Only an invalid power leaves 200 terms that matter.
        if k >= last || k + 1.0 == k || k - first > 200.0 || is_negligible(own, sum) {
            return ln(sum) - power * ln(first);
        }
        k += 1.0;
    }
    // The odd derivatives at one end, over the term there.
    let slopes = |k: f64| {
        let step = |(sum, factor): (R, R), (n, weight): (u8, f64)| {
            let order = f64::from(2 * n);
            (sum + factor * weight, factor * ((power + (order + 1.0)) / k) * ((power + (order + 2.0)) / k))
        };
        (0..).zip(BERNOULLI).fold((R::of(0.0), power / k), step).0
    };
    let span = ln_ratio(last, k);
    let integral = if last == f64::INFINITY { recip(power - 1.0) } else { exp_m1_over(one_minus(power) * span) * span };
    let far = if last == f64::INFINITY { R::of(0.0) } else { term(last) * (-slopes(last) + 0.5) };
    ln((sum + far + term(k) * (slopes(k) + 0.5)) / k + term(k) * integral) + ln(k) - power * ln(first)
}
