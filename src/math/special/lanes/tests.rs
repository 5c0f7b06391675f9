//! The lanes against mpmath and against scalar code.

use super::*;
use crate::math::special::{beta_quantile, beta_tails, gamma_quantile, gamma_tails};
use crate::math::{Dual, Level, Repr, Side, Tails, ln, one_minus};
use rand::RngExt;

const WIDTH: usize = 32;
const SIDES: [Side; 4] = [Side::CDF, Side::SF, Side::LOG_CDF, Side::LOG_SF];

/// Two shapes, of which a gamma variable reads the first, and a value or a level.
type Case = [f64; 3];

fn variables<const W: usize>(standard: Standard, cases: &[Case; W]) -> Variables<W> {
    let mut variables = Variables::new(standard);
    for (i, [a, b, x]) in cases.map(|case| case.map(Lane)).into_iter().enumerate() {
        let beta = Standardized::beta([a, b], [x, Lane(1.0) - x]);
        variables.set(i, if standard == Standard::Gamma { Standardized::gamma(a, x) } else { beta });
    }
    variables
}

fn tails<const W: usize>(standard: Standard, side: Side, cases: [Case; W]) -> [f64; W] {
    variables(standard, &cases).tails(side).map(|lane| lane.0)
}

fn quantiles<const W: usize>(standard: Standard, side: Side, cases: [Case; W]) -> [f64; W] {
    let mut variables = variables(standard, &cases);
    variables.move_to_levels(side, &cases.map(|[.., level]| Lane(level)));
    variables.points[0].map(|lane| lane.0)
}

fn scalar_tail(standard: Standard, side: Side, [a, b, x]: Case) -> f64 {
    match standard {
        Standard::Gamma => gamma_tails(a, x, ln(x)).pick(side),
        _ => beta_tails(a, b, Tails::new(x, 1.0 - x)).pick(side),
    }
}

fn scalar_quantile(standard: Standard, side: Side, [a, b, level]: Case) -> f64 {
    match standard {
        Standard::Gamma => gamma_quantile(a, Level::new(level, side)).0,
        _ => beta_quantile(a, b, Level::new(level, side)).cdf,
    }
}

/// How far one rounding of the value moves a tail.
fn rounding(standard: Standard, side: Side, [a, b, x]: Case) -> f64 {
    let [below, above] = [-8.0, 8.0].map(|ulps| {
        let moved = x * (1.0 + ulps * f64::EPSILON);
        scalar_tail(standard, side, [a, b, if standard == Standard::Gamma { moved } else { moved.min(1.0) }])
    });
    (above - below).abs() / 16.0
}

/// Calls `check` with groups of shapes between two powers of ten, and levels of which the smaller tail has such a depth.
fn for_levels(powers: [f64; 2], depths: [f64; 2], mut check: impl FnMut(Standard, Side, [Case; WIDTH])) {
    let mut rng = crate::rng(1);
    for round in 0..800 {
        let (standard, side) = ([Standard::Gamma, Standard::Beta][round % 2], SIDES[round / 2 % 4]);
        let case = |_| {
            let [a, b] = [(); 2].map(|()| 10f64.powf(rng.random_range(powers[0]..powers[1])));
            let depth = depths[0] * (depths[1] / depths[0]).powf(rng.random());
            let log = if depth < 30.0 && rng.random() { (-(-depth).exp()).ln_1p() } else { -depth };
            [a, b, if side.log { log } else { log.exp() }]
        };
        check(standard, side, std::array::from_fn(case));
    }
}

fn at_quantiles(standard: Standard, side: Side, levels: [Case; WIDTH]) -> [Case; WIDTH] {
    levels.map(|case @ [a, b, _]| [a, b, scalar_quantile(standard, side, case)])
}

#[test]
fn tails_match_mpmath() {
    for (standard, name) in [(Standard::Gamma, "gamma"), (Standard::Beta, "beta")] {
        let table = include_str!("../../../../tests/data/special_tails.tsv");
        for row in crate::math::special::tests::rows(table, name) {
            let case = [row[2], row[3], row[row.len() - 1]];
            for (side, expected) in SIDES.into_iter().zip([row[0].exp(), row[1].exp(), row[0], row[1]]) {
                let [got] = tails(standard, side, [case]);
                let tolerance = 1e-13 * expected.abs() + 4.0 * rounding(standard, side, case) + 1e-300;
                assert!(got.is_nan() || (got - expected).abs() <= tolerance, "{case:?} {side:?}: {got}, {expected}");
            }
        }
    }
}

#[test]
fn lanes_agree_with_scalar_code_or_give_up() {
    for powers in [[-2.5, 2.0], [-1.0, 5.0], [-2.0, 16.0]] {
        for_levels(powers, [0.7, 700.0], |standard, side, levels| {
            let points = at_quantiles(standard, side, levels);
            for (i, got) in quantiles(standard, side, levels).into_iter().enumerate() {
                let (case, expected) = (levels[i], points[i][2]);
                assert!(
                    got.is_nan() || (got - expected).abs() <= 1e-12 * expected,
                    "{case:?} {side:?}: {got}, {expected}"
                );
            }
            for (case, got) in points.into_iter().zip(tails(standard, side, points)).filter(|(_, got)| !got.is_nan()) {
                let expected = scalar_tail(standard, side, case);
                let tolerance = 5e-13 * expected.abs() + 8.0 * rounding(standard, side, case) + 1e-300;
                assert!((got - expected).abs() <= tolerance, "{case:?} {side:?}: {got}, {expected}");
            }
        });
    }
}

#[test]
fn a_lane_does_not_depend_on_its_neighbours() {
    for_levels([-2.5, 4.0], [0.7, 100.0], |standard, side, levels| {
        let points = at_quantiles(standard, side, levels);
        let together = [quantiles(standard, side, levels), tails(standard, side, points)];
        let slopes = variables(standard, &points).sloped_tails(Some(side));
        for i in 0..WIDTH {
            let own = variables(standard, &[points[i]]).sloped_tails(Some(side));
            assert!(own.values[0].0.is_nan() || own.slopes == slopes.slopes.map(|all| [all[i]]), "{:?}", points[i]);
            let alone = [quantiles(standard, side, [levels[i]]), tails(standard, side, [points[i]])];
            for (many, [one]) in together.iter().zip(alone) {
                assert!(many[i] == one || (many[i].is_nan() && one.is_nan()), "{:?} {side:?}", levels[i]);
            }
        }
    });
}

#[test]
fn ordinary_cases_are_not_left_to_scalar_code() {
    let (mut left, mut count) = (0, 0);
    for_levels([-0.3, 3.0], [0.7, 20.0], |standard, side, levels| {
        let answers = [quantiles(standard, side, levels), tails(standard, side, at_quantiles(standard, side, levels))];
        left += answers.as_flattened().iter().filter(|answer| answer.is_nan()).count();
        count += 2 * WIDTH;
    });
    assert!(left * 200 < count, "{left} of {count}");
}

/// The slopes of one tail in the shapes, and in the logarithm or the logit, from scalar code.
fn scalar_slopes(standard: Standard, side: Side, [a, b, x]: Case) -> [f64; 3] {
    let [a, b] = [Dual::<f64, 3>::variable(a, 0), Dual::variable(b, 1)];
    let log = Dual::variable(ln(x), 2);
    if standard == Standard::Gamma {
        return gamma_tails(a, Dual::of(x), log).pick(side).slopes;
    }
    let share = log.chain(x, x * (1.0 - x));
    beta_tails(a, b, Tails::new(share, one_minus(share))).pick(side).slopes
}

#[test]
fn slopes_agree_with_scalar_code_or_give_up() {
    for powers in [[-2.5, 2.0], [-1.0, 5.0], [-2.0, 16.0]] {
        for_levels(powers, [0.7, 600.0], |standard, side, mut levels| {
            // A fraction ends early at a whole shape, and its slopes do not.
            levels[..4].iter_mut().for_each(|[a, b, _]| (*a, *b) = (a.ceil(), b.ceil()));
            let points = at_quantiles(standard, side, levels);
            let Sloped { values, slopes } = variables(standard, &points).sloped_tails(Some(side));
            for (i, case @ [a, b, x]) in points.into_iter().enumerate().filter(|(i, _)| !values[*i].0.is_nan()) {
                let expected = scalar_slopes(standard, side, case);
                let moved = scalar_slopes(standard, side, [a, b, x * (1.0 - 16.0 * f64::EPSILON)]);
                for k in 0..3 {
                    let tolerance = 1e-11 * expected[k].abs() + (moved[k] - expected[k]).abs() + 1e-300;
                    let got = slopes[k][i].0;
                    assert!((got - expected[k]).abs() <= tolerance, "{case:?} {side:?} {k}: {got}, {}", expected[k]);
                }
            }
        });
    }
}

#[test]
fn ordinary_slopes_are_not_left_to_scalar_code() {
    let (mut left, mut count) = (0, 0);
    for_levels([-0.3, 3.0], [0.7, 20.0], |standard, side, levels| {
        let sloped = variables(standard, &at_quantiles(standard, side, levels)).sloped_tails(None);
        left += sloped.values.iter().filter(|value| value.0.is_nan()).count();
        count += WIDTH;
    });
    assert!(left * 100 < count, "{left} of {count}");
}
