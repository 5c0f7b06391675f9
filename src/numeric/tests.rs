use super::*;
use crate::math::special::gamma_quantile;
use crate::math::{Level, Side, Tails, normal_quantile, normal_tails, poisson_log_prob};
use std::cell::Cell;

const HALF_LINE: (f64, f64) = (0.0, f64::INFINITY);
const GUESSES: [f64; 7] = [f64::NAN, f64::NEG_INFINITY, -3.0, 0.0, 7.5, 1e300, f64::INFINITY];

fn assert_close(got: f64, expected: f64, tolerance: f64) {
    assert!((got - expected).abs() <= tolerance * expected.abs(), "got {got}, expected {expected}");
}

#[test]
fn discrete_search_finds_a_step_from_any_guess() {
    for step in [-1e200, -5.0, 0.0, 1.0, 12_345.0, 9_007_199_254_740_994.0, 3e40, f64::MAX, f64::INFINITY] {
        for guess in GUESSES {
            let calls = Cell::new(0);
            let tails = |k: f64| {
                calls.set(calls.get() + 1);
                Tails::certain(k >= step)
            };
            let found = discrete_quantile(&tails, Level::new(0.5, Side::SF), (f64::NEG_INFINITY, f64::INFINITY), guess);
            assert!(found == step && calls.get() < 200, "step {step}, guess {guess}: {found} in {calls:?} calls");
        }
    }
}

#[test]
fn continuous_search_finds_normal_and_exponential_quantiles_from_any_guess() {
    for (given, side) in [(0.3, Side::CDF), (1e-200, Side::CDF), (1e-9, Side::SF), (-1e20, Side::LOG_SF)] {
        for guess in GUESSES {
            let (level, line) = (Level::new(given, side), (f64::NEG_INFINITY, f64::INFINITY));
            let z =
                continuous_quantile(&normal_tails, &|z| -z * z / 2.0 - crate::math::LN_SQRT_2PI, level, line, guess);
            assert_close(z, normal_quantile(level), 1e-14);
            let tails = |x: f64| {
                assert!(x > 0.0 && x.is_finite(), "called at {x}");
                Tails::from_log_sf(-x)
            };
            assert_close(continuous_quantile(&tails, &|x| -x, level, HALF_LINE, guess), -level.log_sf(), 2e-13);
        }
    }
}

#[test]
fn expectations_match_closed_forms() {
    assert_close(expectation(&normal_quantile, &|z| z.powi(4)), 3.0, 1e-13);
    assert_close(expectation(&|level| gamma_quantile(0.05, level).0, &|x| x * x), 0.05 * 1.05, 1e-12);
    // A Pareto distribution whose mean barely exists.
    assert_close(expectation(&|level| level.sf().powf(-1.0 / 1.2), &|x| x), 6.0, 1e-12);
}

#[test]
fn entropies_match_closed_forms_at_any_spread() {
    for p in [0.9_f64, 0.3, 0.02, 1e-3, 1e-7, 1e-15, 1e-100] {
        let log_q = (-p).ln_1p();
        let got = discrete_entropy(&|k| p.ln() + k * log_q, f64::INFINITY, (1.0 - p) / p, (1.0 - p).sqrt() / p);
        assert_close(got, -p.ln() - (1.0 - p) / p * log_q, 1e-13);
    }
    for rate in [300.0_f64, 1e4, 1e9, 1e13, 1e40] {
        let series =
            [1.0 / 12.0, 1.0 / 24.0, 19.0 / 360.0, 9.0 / 80.0].iter().rev().fold(0.0, |sum, c| (sum + c) / rate);
        let expected = (std::f64::consts::TAU * rate).ln() / 2.0 + 0.5 - series;
        assert_close(
            discrete_entropy(&|k| poisson_log_prob(k, rate), f64::INFINITY, rate, rate.sqrt()),
            expected,
            1e-13,
        );
    }
}

#[test]
fn entropies_of_power_laws_match_closed_forms() {
    // With p = 1 / (k + 1), the sum of n terms is ln² n / 2 + γ₁ + ln n / 2n, up to terms in 1/n².
    const STIELTJES: f64 = -0.072_815_845_483_676_73;
    for n in [1e8_f64, 1e12, 1e40, 1e300] {
        let expected = n.ln() * n.ln() / 2.0 + STIELTJES + n.ln() / (2.0 * n);
        assert_close(partial_entropy(&|k| -k.ln_1p(), n - 1.0, 0.0, n), expected, 1e-14);
    }
}

#[test]
fn the_sinh_rule_gives_the_gamma_function_from_any_rough_start() {
    for case in 0..50_000 {
        let spread = |step: f64| (f64::from(case) * step).fract();
        let shape = (6.0 * spread(0.754_877_666) - 1.5).exp();
        let width = (3.0 * spread(0.569_840_291) - 2.0).exp() / shape.max(1.0).sqrt();
        let around = Around::new(shape.ln() + 3.0 * width * (spread(0.618_033_989) - 0.5), width);
        let found = log_bell_integral(&|t| shape * t - t.exp(), around);
        assert!((found - libm::lgamma(shape)).abs() < 1e-10, "shape {shape}, width {width}: {found}");
    }
}
