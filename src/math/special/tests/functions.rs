//! The branch-free functions. An ulp here is the type's epsilon times the value.

use super::rows;
use crate::math::special::*;
use crate::math::*;

const TABLE: &str = include_str!("../../../../tests/data/functions.tsv");

/// What an error is measured against.
#[derive(Clone, Copy, PartialEq)]
enum Scale {
    Value,
    ValueOrOne,
    /// The value, and outside a lane also the effect of one rounding of x on exp(−x²).
    Gaussian,
}
use Scale::*;

type Case<R> = (&'static str, f64, Scale, fn(R, R) -> R);

/// Each function with the error that its comment states.
fn cases<R: Real>() -> Vec<Case<R>> {
    vec![
        ("exp", 2.0, Value, |x, _| exp(x)),
        ("exp_m1", 3.0, Value, |x, _| exp_m1(x)),
        ("exp_m1_over", 4.0, Value, |x, _| exp_m1_over(x)),
        ("sigmoid", 3.0, Value, |x, _| sigmoid(x)),
        ("softplus", 4.0, Value, |x, _| softplus(x)),
        ("tanh", 4.0, Value, |x, _| tanh(x)),
        ("ln", 2.0, Value, |x, _| ln(x)),
        ("ln_1p", 3.0, Value, |x, _| ln_1p(x)),
        ("ln_1p_over", 4.0, Value, |x, _| ln_1p_over(x)),
        ("ln_1p_shortfall", 12.0, Value, |x, _| ln_1p_shortfall(x)),
        ("ln_1m_exp", 4.0, Value, |x, _| ln_1m_exp(x)),
        ("ln_ratio", 3.0, Value, ln_ratio),
        ("ln_ratio", 3.0, Value, ln_ratio_or_redo),
        ("deviance", 12.0, Value, deviance),
        ("deviance", 12.0, Value, |n, m| crate::math::log::deviance_or_redo(n, m, m.plain() - n.plain())),
        ("erf", 5.0, Value, |x, _| erf(x)),
        ("erfc", 5.0, Gaussian, |x, _| erfc(x)),
        ("erfcx", 5.0, Value, |x, _| erfcx(x)),
        ("normal_cdf", 6.0, Gaussian, |x, _| normal_tails(x).cdf),
        ("normal_log_cdf", 6.0, Gaussian, |x, _| normal_tails(x).log_cdf),
        ("normal_quantile", 6.0, Value, |p, _| normal_quantile(Level::new(p, Side::CDF))),
        ("half_normal_quantile", 6.0, Value, |x, _| half_normal_quantile(x)),
        ("sin_pi", 3.0, Value, |x, _| sin_cos_pi(x).0),
        ("cos_pi", 3.0, Value, |x, _| sin_cos_pi(x).1),
        ("atan", 3.0, Value, |x, _| atan(x)),
        ("stirling_remainder", 0.45, ValueOrOne, |x, _| stirling_remainder(x)),
        ("gamma_peak", 4.0, ValueOrOne, |x, _| gamma_peak(x)),
        ("count_peak", 4.0, ValueOrOne, |x, _| count_peak(x)),
        ("ln_half_step", 4.0, ValueOrOne, |x, _| ln_half_step(x)),
        ("ln_gamma", 4.0, Value, |x, _| ln_gamma(x)),
        ("ln_gamma_reflected", 8.0, ValueOrOne, |x, _| ln_gamma(x)),
        ("ln_gamma_1p", 4.0, Value, |x, _| ln_gamma_1p(x)),
        ("digamma", 4.0, Value, |x, _| digamma(x)),
        ("digamma_reflected", 8.0, ValueOrOne, |x, _| digamma(x)),
        ("trigamma", 4.0, Value, |x, _| trigamma(x)),
        ("ln_minus_digamma", 4.0, Value, |x, _| ln_minus_digamma(x)),
        ("ln_beta", 10.0, ValueOrOne, ln_beta),
        ("ln_bessel_i0e", 3.0, ValueOrOne, |x, _| ln_bessel_i0e(x)),
        ("bessel_ratio", 3.0, Value, |x, _| bessel_ratio(x).0),
        ("bessel_ratio_complement", 48.0, Value, |x, _| bessel_ratio(x).1),
    ]
}

fn check_stated_errors<R: Real>() {
    let (kind, epsilon) = if R::SINGLE { ("f32", f64::from(f32::EPSILON)) } else { ("f64", f64::EPSILON) };
    let mut faults = Vec::new();
    for (name, limit, scale, function) in cases::<R>() {
        let errors = rows(TABLE, &format!("{name}\t{kind}")).into_iter().map(|row| {
            let got = function(R::of(row[1]), R::of(row[row.len() - 1])).get();
            let size = row[0].abs().max(if scale == ValueOrOne { 1.0 } else { 0.0 });
            let rounding = if scale == Gaussian && !R::LANE { row[1] * row[1] / 2.0 } else { 0.0 };
            let error = (got - row[0]).abs() / (size * epsilon) - rounding;
            (if error.is_nan() { f64::INFINITY } else { error }, row)
        });
        let (error, row) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{name}: {error:.1} ulp");
        if error > limit {
            faults.push(format!("{name}{:?} is {error:.1} ulp from {}", &row[1..], row[0]));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn scalar_errors_are_as_stated() {
    check_stated_errors::<f64>();
}

#[test]
fn double_lane_errors_are_as_stated() {
    check_stated_errors::<Lane<f64>>();
}

#[test]
fn single_lane_errors_are_as_stated() {
    check_stated_errors::<Lane<f32>>();
}

#[test]
fn derivatives_match_finite_differences() {
    for ((name, _, _, dual), (_, _, _, plain)) in cases::<Dual<f64, 2>>().into_iter().zip(cases::<f64>()) {
        let points = [-9.3, -2.4, -0.7, -0.01, 0.004, 0.3, 0.8, 1.0, 1.7, 5.2, 9.1, 14.6, 40.4];
        for x in points.into_iter().filter(|&x| !["count_peak", "stirling_remainder"].contains(&name) || x > 1.0) {
            let is_defined = rows(TABLE, &format!("{name}\tf64")).iter().any(|row| row[1] * x > 0.0);
            let (y, h) = (2.5, 1e-6 * x.abs().min(1.0));
            let expected =
                [plain(x + h, y) - plain(x - h, y), plain(x, y + h) - plain(x, y - h)].map(|d| d / (2.0 * h));
            let got = dual(Dual::variable(x, 0), Dual::variable(y, 1));
            for (slope, expected) in
                got.slopes.into_iter().zip(expected).filter(|pair| is_defined && pair.1.is_finite())
            {
                let tolerance = 1e-6 * expected.abs() + 4e-15 * got.value.abs().max(1.0) / h;
                assert!((slope - expected).abs() <= tolerance, "{name}({x}): slope {slope}, expected {expected}");
            }
        }
    }
}

fn check_edges<R: Real>() {
    const INF: f64 = f64::INFINITY;
    const NAN: f64 = f64::NAN;
    let expected = [
        ("exp", [0.0, 1.0, INF]),
        ("exp_m1", [-1.0, 0.0, INF]),
        ("sigmoid", [0.0, 0.5, 1.0]),
        ("tanh", [-1.0, 0.0, 1.0]),
        ("ln", [NAN, -INF, INF]),
        ("ln_1p", [NAN, 0.0, INF]),
        ("erf", [-1.0, 0.0, 1.0]),
        ("erfc", [2.0, 1.0, 0.0]),
        ("normal_cdf", [0.0, 0.5, 1.0]),
        ("sin_pi", [NAN, 0.0, NAN]),
        ("ln_gamma", [-INF, INF, INF]),
        ("digamma", [NAN, -INF, INF]),
        ("trigamma", [NAN, INF, 0.0]),
    ];
    for (name, _, _, function) in cases::<R>() {
        let at = |x: f64| function(R::of(x), R::of(1.0)).get();
        assert!(at(NAN).is_nan(), "{name}(NaN) is {}", at(NAN));
        for (_, values) in expected.iter().filter(|row| row.0 == name) {
            for (x, &value) in [-INF, 0.0, INF].into_iter().zip(values) {
                assert!(at(x) == value || (at(x).is_nan() && value.is_nan()), "{name}({x}) is {}", at(x));
            }
        }
    }
    let pole = R::of(-3.0);
    assert!(ln_gamma(pole) == INF && digamma(pole).get().is_nan() && trigamma(pole) == INF);
    assert!(ln_gamma(R::of(1.0)) == 0.0 && ln_gamma(R::of(2.0)) == 0.0);
}

#[test]
fn edges_give_their_limits_and_nan_gives_nan() {
    check_edges::<f64>();
    check_edges::<Lane<f64>>();
    check_edges::<Lane<f32>>();
}

#[test]
fn shortcuts_for_lanes_match_the_standard_library() {
    fn check<T: crate::Float>() {
        let epsilon = T::epsilon().widen();
        let range = if T::SINGLE { 85.0 } else { 700.0 };
        for x in (-2000..2000).map(|i| T::narrow((f64::from(i) / 2000.0).powi(3) * range).exp()) {
            let (lane, x) = (Lane(x), x.widen());
            let cases = [
                ("recip_sqrt", recip_sqrt(lane), x.sqrt().recip(), 2.0),
                ("ln_or_redo", ln_or_redo(lane), x.ln(), 3.0),
                ("ln_1p_or_redo", ln_1p_or_redo(lane), x.ln_1p(), 3.0),
                ("exp_of_negative", exp_of_negative(-min(lane, Lane::of(80.0))), (-x.min(80.0)).exp(), 2.0),
            ];
            for (name, got, expected, ulps) in cases {
                assert!((got.get() - expected).abs() <= ulps * epsilon * expected.abs(), "{name}({x}): {got:?}");
            }
        }
        for x in [0.0, -1.0, Lane::<T>::TINY / 2.0, f64::INFINITY, f64::NAN] {
            assert!(ln_or_redo(Lane::<T>::of(x)).0.is_nan(), "{x}");
        }
    }
    check::<f32>();
    check::<f64>();
}
