//! The laws of univariate nestings.

use super::nesting::{Nesting, compounds, nestings};
use super::{Verdict, agrees_with_differences, for_all, in_order, numbers};
use ndprob::ndarray::{ArrayD, Axis, Dimension, IxDyn};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Float};
use proptest::prelude::*;

const TAME: f64 = 0.8;
const SATURATED: f64 = 4.0;
const LEVELS: [f64; 11] = [0.0, 1e-30, 1e-9, 0.003, 0.13, 0.37, 0.5, 0.71, 0.94, 0.99999, 1.0];

fn in_both_floats(cases: u32, laws: [fn(&Nesting) -> Verdict; 2]) {
    for reach in [TAME, SATURATED] {
        for_all(cases, nestings(reach), |nesting| laws.iter().try_for_each(|law| law(&nesting)));
    }
}

fn narrowed<T: Float>(values: &[f64]) -> Vec<T> {
    values.iter().map(|&value| T::narrow(value)).collect()
}

/// How far rounding may move a probability.
fn slack<T: Float>() -> f64 {
    if size_of::<T>() == 4 { 3e-4 } else { 1e-9 }
}

/// The least and greatest `cdf` within a few roundings of each value. A draw or a quantile can say no more.
fn levels_around<T: Float>(nesting: &Nesting, x: &[f64]) -> Result<[Vec<f64>; 2], TestCaseError> {
    let (d, tiny) = (nesting.build::<T>()?, T::min_positive_value().widen());
    let at = |sign: f64| {
        let moved = |&x: &f64| {
            let rounding = T::epsilon().widen() * (16.0 * x.abs()).max(nesting.last_shift());
            if x.is_finite() { x + sign * rounding.max(tiny) } else { sign * x.abs() }
        };
        numbers(d.cdf(narrowed::<T>(&x.iter().map(moved).collect::<Vec<_>>())))
    };
    Ok([at(-1.0)?, at(1.0)?])
}

fn tails_hold<T: Float>(nesting: &Nesting) -> Verdict {
    let d = nesting.build::<T>()?;
    let mut points = [numbers(d.icdf(narrowed::<T>(&LEVELS)))?, numbers(d.isf(narrowed::<T>(&LEVELS)))?].concat();
    prop_assert!(!points.iter().any(|x| x.is_nan()), "quantiles {points:?}");
    points.extend([f64::INFINITY, 1e30, 800.0, 1.0, 0.5, 1e-30, 0.0].into_iter().flat_map(|x| [x, -x]));
    points.sort_by(f64::total_cmp);
    let x = narrowed::<T>(&points);
    let [cdf, sf, log_cdf, log_sf, logs] =
        [d.cdf(&x), d.sf(&x), d.log_cdf(&x), d.log_sf(&x), d.log_prob(&x)].map(|all| numbers(all).unwrap());
    prop_assert_eq!([cdf[0], sf[0], cdf[x.len() - 1], sf[x.len() - 1]], [0.0, 1.0, 1.0, 0.0]);
    for i in 1..x.len() {
        let own = [cdf[i], sf[i], log_cdf[i], log_sf[i], logs[i]];
        prop_assert!(!own.iter().any(|value| value.is_nan()), "at {}: {own:?}", x[i]);
        let gaps = [cdf[i] + sf[i] - 1.0, log_cdf[i].exp() - cdf[i], log_sf[i].exp() - sf[i]];
        prop_assert!(gaps.iter().all(|gap| gap.abs() <= slack::<T>()), "at {}: {own:?}", x[i]);
        prop_assert!(
            cdf[i] >= cdf[i - 1] - slack::<T>(),
            "the cdf falls from {} at {} to {} at {}",
            cdf[i - 1],
            x[i - 1],
            cdf[i],
            x[i]
        );
    }
    Ok(())
}

#[test]
fn tails_are_monotone_sum_to_one_and_are_never_nan() {
    in_both_floats(400, [tails_hold::<f64>, tails_hold::<f32>]);
}

fn quantiles_invert<T: Float>(nesting: &Nesting) -> Verdict {
    let (d, levels) = (nesting.build::<T>()?, &LEVELS[3..10]);
    let mirrored: Vec<f64> = levels.iter().map(|level| (1.0 - level).ln()).collect();
    for x in [numbers(d.icdf(narrowed::<T>(levels)))?, numbers(d.isf_log(narrowed::<T>(&mirrored)))?] {
        let [below, above] = levels_around::<T>(nesting, &x)?;
        for (i, &level) in levels.iter().enumerate() {
            let holds = below[i] - slack::<T>() <= level && level <= above[i] + slack::<T>();
            prop_assert!(
                holds,
                "the quantile {:e} of {level} has a cdf from {} to {} in {}",
                x[i],
                below[i],
                above[i],
                std::any::type_name::<T>()
            );
        }
    }
    Ok(())
}

#[test]
fn quantiles_invert_the_tails() {
    in_both_floats(400, [quantiles_invert::<f64>, quantiles_invert::<f32>]);
}

fn draws_hold<T: Float>(nesting: &Nesting) -> Verdict {
    let (d, count, float) = (nesting.build::<T>()?, 3000, std::any::type_name::<T>());
    let (draws, scores) = d.sample_with_log_prob_keyed(&[count], Key::new(1))?;
    prop_assert!(d.support()?.check(&draws)?.iter().all(|&inside| inside), "a draw is outside the support in {float}");
    for ((x, own), later) in draws.iter().zip(&scores).zip(&d.log_prob(&draws)?) {
        prop_assert!(own.is_finite() && later.is_finite(), "the draw {x:?} scores {own} and then {later} in {float}");
    }
    let mut sorted = numbers(Ok(draws))?;
    sorted.sort_by(f64::total_cmp);
    let [below, above] = levels_around::<T>(nesting, &sorted)?;
    // Kolmogorov's statistic passes this once in 400,000 times.
    let limit = 2.6 / (count as f64).sqrt();
    // A transform can spread out what its base has rounded to one float. Such ties may lie anywhere in their run.
    let may_tie = format!("{:?}", nesting.tree).contains("Transformed");
    for i in 0..count {
        let run = [sorted.partition_point(|&x| x < sorted[i]), sorted.partition_point(|&x| x <= sorted[i])];
        let [before, through] = if may_tie { [run[1], run[0]] } else { run }.map(|rank| rank as f64 / count as f64);
        let gap = f64::max(below[i] - before, through - above[i]);
        prop_assert!(
            gap < limit,
            "draw {i} is {:e}, whose cdf is from {} to {} in {float}",
            sorted[i],
            below[i],
            above[i]
        );
    }
    Ok(())
}

#[test]
fn draws_are_inside_the_support_have_finite_scores_and_follow_the_cdf() {
    in_both_floats(150, [draws_hold::<f64>, draws_hold::<f32>]);
}

fn summaries_hold<T: Float>(nesting: &Nesting) -> Verdict {
    let d = nesting.build::<T>()?;
    let (draws, scores) = nesting.build::<f64>()?.sample_with_log_prob_keyed(&[20_000], Key::new(2))?;
    let agrees = |what: &str, exact: f64, terms: ArrayD<f64>| {
        let (mean, error) = (terms.mean().unwrap(), terms.std(1.0) / (terms.len() as f64).sqrt());
        let holds = (mean - exact).abs() <= 6.0 * error + 30.0 * slack::<T>() * exact.abs().max(1e-3) + 1e-6;
        prop_assert!(holds, "the {what} is {exact} in {}, but draws give {mean} ± {error}", std::any::type_name::<T>());
        Ok(())
    };
    match d.entropy() {
        Err(error) => prop_assert_eq!(error.kind(), ErrorKind::Unsupported),
        Ok(entropy) if scores.std(1.0) > 100.0 => prop_assert!(!entropy[[]].is_nan()),
        entropy => agrees("entropy", numbers(entropy)?[0], -scores)?,
    }
    let [mean, variance, kurtosis] = [d.mean(), d.variance(), d.kurtosis()].map(|own| numbers(own).unwrap()[0]);
    // A sample says little about moments that a rare value decides.
    if kurtosis < 100.0 && variance < 1e30 {
        agrees("mean", mean, draws.clone())?;
        agrees("variance", variance, (draws - mean).pow2())?;
    }
    Ok(())
}

#[test]
fn the_entropy_and_the_moments_agree_with_draws() {
    in_both_floats(80, [summaries_hold::<f64>, summaries_hold::<f32>]);
}

#[test]
fn gradients_agree_with_differences() {
    type Both = fn(&DynDistribution<'static>, &ArrayD<f64>) -> ndprob::Result<(f64, ndprob::Gradient)>;
    const AT_VALUES: [(&str, Both); 4] = [
        ("log_prob", |d, x| Ok((d.log_prob(x)?.sum(), d.log_prob_grad(x)?))),
        ("log_sf", |d, x| Ok((d.log_sf(x)?.sum(), d.log_sf_grad(x)?))),
        ("cdf", |d, x| Ok((3.0 * d.cdf(x)?.sum(), d.cdf_grad_weighted(x, 3.0)?))),
        ("log_prob_between", |d, x| {
            Ok((d.log_prob_between(x - 1.001, x)?.sum(), d.log_prob_between_grad(x - 1.001, x)?))
        }),
    ];
    const AT_LEVELS: [(&str, Both); 3] = [
        ("icdf", |d, level| Ok((d.icdf(level)?.sum(), d.icdf_grad(level)?))),
        ("entropy", |d, _| Ok((2.0 * d.entropy()?.sum(), d.entropy_grad_weighted(2.0)?))),
        ("mean", |d, _| Ok((d.mean()?.sum(), d.mean_grad()?))),
    ];
    for_all(80, (nestings(TAME), 0.05..0.95), |(nesting, level): (_, f64)| {
        let (d, count) = (nesting.build::<f64>()?, nesting.arrays.len());
        let (level, x) = (ArrayD::from_elem(vec![], level), d.icdf(level)?);
        // A value at a bound is taken to move with it, which a difference in either alone does not show.
        let is_at_bound = nesting.arrays.contains(&x) && !d.support()?.is_discrete();
        let at_values = AT_VALUES.iter().filter(|_| !is_at_bound).map(|own| (own, &x));
        for ((what, both), input) in at_values.chain(AT_LEVELS.iter().map(|own| (own, &level))) {
            let (total, gradient) = match both(&d, input) {
                Err(error) if error.kind() == ErrorKind::Unsupported && *what == "entropy" => continue,
                result => result?,
            };
            if total.is_finite() {
                prop_assert!(
                    (gradient.total() - total).abs() <= 1e-10 * (1.0 + total.abs()),
                    "{what} totals {} and {total}",
                    gradient.total()
                );
                let by_input =
                    gradient.lower_end().map_or(gradient.value().to_owned(), |lower| lower + gradient.value());
                let (inputs, mut slopes) =
                    ([&nesting.arrays[..], std::slice::from_ref(input)].concat(), in_order(&d.params(), &gradient));
                slopes.push(Some(by_input).filter(|_| input.iter().all(|own| own.fract() != 0.0)));
                agrees_with_differences(what, (&inputs, slopes), &|inputs| {
                    Ok(both(&nesting.at(inputs)?, &inputs[count])?.0)
                })?;
            }
        }
        Ok(())
    });
}

#[test]
fn a_batch_agrees_with_its_elements_one_by_one() {
    const SHAPES: [&[usize]; 4] = [&[], &[2], &[3, 1], &[3, 2]];
    for_all(200, (nestings(TAME), proptest::collection::vec(0..4_usize, 40)), |(nesting, picks)| {
        let spread = |(own, &pick): (&ArrayD<f64>, &usize)| {
            ArrayD::from_shape_fn([SHAPES[pick], own.shape()].concat(), |at| {
                let (batch, event) = at.slice().split_at(SHAPES[pick].len());
                let steps = batch.iter().fold(0, |all, at| 2 * all + at) as f64;
                if own[event].fract() == 0.0 { own[event] } else { own[event] * (1.0 + 1e-3 * steps) }
            })
        };
        let arrays: Vec<_> = nesting.arrays.iter().zip(&picks).map(spread).collect();
        let Ok(all) = nesting.at::<f64>(&arrays).and_then(|d| d.expand(&[3, 2])) else { return Ok(()) };
        let (key, levels) = (Key::new(3), [[0.2], [0.5], [0.9]]);
        let x = all.sample_keyed(&[], key)?;
        let found = [x.clone(), all.log_prob(&x)?, all.cdf(&x)?, all.icdf(levels)?];
        for (position, at) in ndprob::ndarray::indices([3, 2]).into_iter().enumerate() {
            let element = |(all, own): (&ArrayD<f64>, &ArrayD<f64>)| {
                let stretched = all.broadcast(IxDyn(&[&[3, 2], own.shape()].concat())).unwrap();
                stretched.index_axis(Axis(0), at.0).index_axis(Axis(0), at.1).to_owned()
            };
            let (one, x) = (
                nesting.at::<f64>(&arrays.iter().zip(&nesting.arrays).map(element).collect::<Vec<_>>())?,
                x[[at.0, at.1]],
            );
            let expected =
                [one.sample_rows(position..position + 1, key), one.log_prob(x), one.cdf(x), one.icdf(levels[at.0])];
            for (method, (found, expected)) in found.iter().zip(expected).enumerate() {
                let (found, expected) = (found[[at.0, at.1]], numbers(expected)?[0]);
                prop_assert!(
                    found == expected || (found - expected).abs() <= 1e-13 * expected.abs(),
                    "method {method} at {at:?}: {found} and {expected}"
                );
            }
            let single = one.single()?;
            prop_assert!(
                (single.log_prob(x) - found[1][[at.0, at.1]]).abs() <= 1e-11 * (1.0 + single.log_prob(x).abs())
            );
            prop_assert!((single.cdf(x) - found[2][[at.0, at.1]]).abs() <= 1e-13);
        }
        Ok(())
    });
}

#[test]
fn a_description_round_trips() {
    for_all(200, nestings(TAME), |nesting| {
        crate::descriptions::assert_round_trips(&nesting.build::<f64>()?);
        Ok(())
    });
}

#[test]
fn compound_sums_obey_the_laws_that_need_no_gradient() {
    let laws = [tails_hold::<f64>, tails_hold::<f32>, quantiles_invert::<f64>, quantiles_invert::<f32>];
    let of_draws = [draws_hold::<f64>, draws_hold::<f32>, summaries_hold::<f64>];
    for_all(12, compounds(), |nesting| {
        crate::descriptions::assert_round_trips(&nesting.build::<f64>()?);
        laws.iter().chain(&of_draws).try_for_each(|law| law(&nesting))
    });
}
