//! The iterative functions and their inverses.

use super::rows;
use crate::math::special::*;
use crate::math::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const TABLE: &str = include_str!("../../../../tests/data/special_tails.tsv");
const SIDES: [Side; 4] = [Side::CDF, Side::SF, Side::LOG_CDF, Side::LOG_SF];

fn evaluate<R: Real>(name: &str, arguments: &[R]) -> Tails<R> {
    match (name, arguments) {
        ("gamma", &[a, x]) => gamma_tails(a, x, ln(x)),
        ("beta", &[a, b, x]) => beta_tails(a, b, Tails::new(x, one_minus(x))),
        ("skew", &[z, slant]) => skew_normal_tails(z, slant),
        _ => panic!("no function {name} of {arguments:?}"),
    }
}

fn with_slopes(name: &str, arguments: &[f64]) -> Tails<Dual<f64, 3>> {
    let variables: Vec<_> = arguments.iter().enumerate().map(|(i, &x)| Dual::variable(x, i)).collect();
    evaluate(name, &variables)
}

#[test]
fn tails_have_their_stated_errors() {
    let mut faults = Vec::new();
    for name in ["gamma", "beta", "skew"] {
        let mut worst = 0.0_f64;
        for row in rows(TABLE, name) {
            let (arguments, point) = (&row[2..], if name == "skew" { 0 } else { row.len() - 3 });
            let (tails, sloped) = (evaluate(name, arguments), with_slopes(name, arguments));
            for (side, expected) in SIDES.into_iter().zip([row[0].exp(), row[1].exp(), row[0], row[1]]) {
                let rounding = (sloped.pick(side).slopes[point] * arguments[point]).abs() * f64::EPSILON;
                let error = ((tails.pick(side) - expected).abs() - 4.0 * rounding - 1e-300) / expected.abs();
                worst = worst.max(error);
                if error > 1e-13 || error.is_nan() {
                    faults.push(format!("{name}{arguments:?} {side:?} is {}, not {expected}", tails.pick(side)));
                }
            }
        }
        println!("{name}: {worst:e}");
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn derivatives_of_tails_match_finite_differences() {
    for name in ["gamma", "beta", "skew"] {
        let mut points: Vec<_> = rows(TABLE, name).into_iter().map(|row| row[2..].to_vec()).collect();
        points.extend(match name {
            "gamma" => [vec![3.0, 7.0], vec![1.0, 3.0], vec![50.0, 50.0]],
            "beta" => [vec![2.0, 3.0, 0.2], vec![0.5, 1.0, 0.3], vec![500.0, 500.0, 0.5]],
            _ => [vec![0.0, 2.0], vec![1.0, 0.0], vec![-1.0, 1.0]],
        });
        for arguments in points.iter().filter(|point| point.iter().all(|x| x.abs() < 1e5)) {
            let sloped = with_slopes(name, arguments);
            let side = if sloped.cdf < 0.5 { Side::LOG_CDF } else { Side::LOG_SF };
            for (i, &argument) in arguments.iter().enumerate() {
                let (got, h) = (sloped.pick(side), 1e-6 * if argument == 0.0 { 1.0 } else { argument });
                let moved = |step: f64| {
                    let mut moved = arguments.clone();
                    moved[i] += step;
                    evaluate(name, &moved).pick(side)
                };
                let expected = (moved(h) - moved(-h)) / (2.0 * h);
                let tolerance = 1e-6 * expected.abs() + 1e-13 * (got.value / h).abs();
                assert!((got.slopes[i] - expected).abs() <= tolerance, "{name}{arguments:?} {i}: {got:?}, {expected}");
            }
        }
    }
}

/// A positive number, in turn ordinary, within the range of full accuracy, and anywhere among the floats.
fn any_positive(rng: &mut Xoshiro256PlusPlus) -> f64 {
    let (low, high) = [(-1.0, 2.5), (-9.0, 15.0), (-323.0, 308.25)][rng.random_range(0..3)];
    10.0_f64.powf(rng.random_range(low..high))
}

fn assert_increasing(context: &str, tails: impl Iterator<Item = (f64, Tails<f64>)>) {
    let mut last = Tails::certain(false);
    for (x, t) in tails {
        let valid = (0.0..=1.0).contains(&t.cdf) && t.sf >= 0.0 && (t.cdf + t.sf - 1.0).abs() < 1e-15;
        let rises = |from: f64, to: f64| to >= from * (1.0 + 1e-11) - 1e-300;
        let increases = rises(last.log_cdf, t.log_cdf) && rises(t.log_sf, last.log_sf);
        assert!(valid && increases && t.log_cdf <= 0.0 && t.log_sf <= 0.0, "{context} at {x:e}: {t:?} after {last:?}");
        last = t;
    }
}

#[test]
fn tails_are_valid_and_monotone_over_all_floats() {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    for _ in 0..CASES {
        let (a, b) = (any_positive(rng), any_positive(rng));
        let mut points: Vec<f64> = (0..12).map(|_| any_positive(rng)).collect();
        points.extend([0.0, a, a * 0.6, a * 1.4, a / b, 1.0 / b, 3.0 / b, f64::INFINITY]);
        points.sort_by(f64::total_cmp);
        let points = || points.iter().copied();
        assert_increasing(&format!("gamma {a:e}"), points().map(|x| (x, gamma_tails(a, x, ln(x)))));
        let beta = |odds: f64| (odds, beta_tails(a, b, Tails::from_logit(ln(odds))));
        assert_increasing(&format!("beta {a:e} {b:e}"), points().map(beta));
        let line = points().rev().map(|x| -x).chain(points());
        assert_increasing(&format!("skew {a:e}"), line.map(|z| (z, skew_normal_tails(z, a))));
    }
}

const CASES: usize = 3000;

fn any_level(rng: &mut Xoshiro256PlusPlus) -> Level<f64> {
    let side = SIDES[rng.random_range(0..4)];
    let depth = any_positive(rng);
    Level::new(if side.log { -depth } else { (1.0 / (1.0 + depth)).min(1.0 - f64::EPSILON) }, side)
}

/// Checks that `level` lies between the tails on either side of a quantile.
fn assert_brackets(context: &str, level: Level<f64>, tails: impl Fn(f64) -> Tails<f64>) {
    let [below, above] = [-8.0, 8.0].map(|ulps| tails(ulps * f64::EPSILON).swapped_if(level.is_upper()).log_cdf);
    let target = level.ln_smaller();
    let slack = 1e-12 + 16.0 * f64::EPSILON * target.abs();
    let inside = below.min(above) - slack <= target && target <= below.max(above) + slack;
    assert!(inside, "{context} {level:?}: {target} is not between {below} and {above}");
}

#[test]
fn quantiles_invert_tails_over_all_floats() {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(2);
    for _ in 0..CASES * 4 {
        let (a, b, level) = (any_positive(rng), any_positive(rng), any_level(rng));
        let (x, ln_x) = gamma_quantile(a, level);
        assert!(x >= 0.0 && !ln_x.is_nan(), "gamma {a:e} {level:?}");
        if ln_x.is_finite() && x < 1e308 {
            assert_brackets(&format!("gamma {a:e} gives {x:e}"), level, |nudge| {
                let (moved, log) = (x * (1.0 + nudge), ln_x + nudge * ln_x.abs());
                if is_normal(x) { gamma_tails(a, moved, ln(moved)) } else { gamma_tails(a, exp(log), log) }
            });
        }
        let at = beta_quantile(a, b, level);
        assert!((at.cdf + at.sf - 1.0).abs() < 1e-15, "beta {a:e} {b:e} {level:?}");
        let (upper, logit) = (at.sf < at.cdf, at.log_cdf - at.log_sf);
        if logit.is_finite() {
            assert_brackets(&format!("beta {a:e} {b:e} gives {at:?}"), level, |nudge| {
                let small = at.cdf.min(at.sf) * (1.0 + nudge);
                let near = Tails::from_smaller(upper, small, ln(small));
                beta_tails(a, b, if is_normal(small) { near } else { Tails::from_logit(logit * (1.0 + nudge)) })
            });
        }
    }
}

#[test]
fn quantiles_of_certainty_are_the_ends() {
    for (side, given) in [(Side::CDF, 0.0), (Side::SF, 1.0), (Side::LOG_CDF, f64::NEG_INFINITY), (Side::LOG_SF, 0.0)] {
        let level = Level::new(given, side);
        assert_eq!((gamma_quantile(2.0, level).0, gamma_quantile(2.0, level.swapped()).0), (0.0, f64::INFINITY));
        assert_eq!((beta_quantile(2.0, 3.0, level).cdf, beta_quantile(2.0, 3.0, level.swapped()).cdf), (0.0, 1.0));
    }
}
