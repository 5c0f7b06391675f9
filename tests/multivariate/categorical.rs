//! Categories of weight 0, tails and quantiles.

use ndprob::Result;
use ndprob::ndarray::{Array1, Axis, array};
use ndprob::prelude::*;

const NEVER: f64 = f64::NEG_INFINITY;

#[test]
fn draws_have_the_right_frequencies_for_any_number_of_categories() -> Result<()> {
    const DRAWS: usize = 200_000;
    for count in [1, 2, 7, 8, 9, 64, 203] {
        let weights: Array1<f64> = (0..count).map(|j| ((j * 7 + 3) % 5) as f64).collect();
        let mut seen = vec![0.0; count];
        Categorical::new(&weights)?.sample_indices_keyed(&[DRAWS], Key::new(1))?.for_each(|&class| seen[class] += 1.0);
        for (class, (seen, mean)) in seen.iter().zip(&weights * DRAWS as f64 / weights.sum()).enumerate() {
            assert!((seen - mean).abs() <= 4.5 * mean.sqrt(), "class {class} of {count}: {seen}, expected {mean}");
        }
    }
    Ok(())
}

#[test]
fn stretched_and_written_out_rows_draw_alike() -> Result<()> {
    let (row, key): (Array1<f64>, _) = ((0..37).map(|j| f64::from(j).sin() * 3.0).collect(), Key::new(2));
    let written = row.broadcast((500, 37)).unwrap().as_standard_layout().into_owned();
    let expected = Categorical::from_logits(&row)?.sample_keyed(&[500], key)?;
    assert_eq!(Categorical::from_logits(&written)?.sample_keyed(&[], key)?, expected);
    let hot = OneHotCategorical::from_logits(&row)?.sample_keyed(&[500], key)?;
    assert_eq!((hot * Array1::range(0.0, 37.0, 1.0)).sum_axis(Axis(1)), expected);
    Ok(())
}

#[test]
fn impossible_categories_keep_entropy_and_gradients_finite() -> Result<()> {
    let d = Categorical::from_logits([NEVER, 1.0, NEVER, 1.0, NEVER])?;
    assert!(d.sample_keyed(&[10_000], Key::new(3))?.iter().all(|&class| class == 1.0 || class == 3.0));
    assert_eq!((d.entropy()?.item()?, d.log_prob(2)?.item()?), (2f64.ln(), NEVER));
    assert_eq!(d.log_prob_grad(1)?.param("logits")?, array![0.0, 0.5, 0.0, -0.5, 0.0].into_dyn());
    assert!(d.entropy_grad()?.param("logits")?.iter().all(|slope| slope.abs() < 1e-15));
    assert_eq!(d.icdf([0.1, 0.5, 0.6, 1.0])?, array![1.0, 1.0, 3.0, 3.0].into_dyn());
    let relaxed = RelaxedOneHotCategorical::from_logits(0.5, [0.0, NEVER, 1.0])?;
    let draws = relaxed.sample_keyed(&[100], Key::new(3))?;
    assert!(
        draws.index_axis(Axis(1), 1).sum() == 0.0 && relaxed.log_prob_grad(&draws)?.param("logits")?.sum().is_finite()
    );
    Ok(())
}

#[test]
fn tails_keep_their_digits_and_invert() -> Result<()> {
    let d = Categorical::from_logits([-2000.0, -50.0, 0.0, -3000.0])?;
    assert_eq!((d.log_cdf(0)?.item()?, d.log_sf(2)?.item()?), (-2000.0, -3000.0));
    assert!((d.log_prob(2)?.item()? / -(-50f64).exp() - 1.0).abs() < 1e-14);
    assert_eq!(d.icdf(1.0)?.item()?, 3.0);
    let ordered = OrderedLogistic::new(1000.0, [0.0, 999.0, 1002.0])?;
    assert_eq!(ordered.log_prob(0)?.item()?, -1000.0);
    for d in [d.into_dyn(), ordered.into_dyn()] {
        let classes = array![0.0, 1.0, 2.0].into_dyn();
        assert_eq!(d.icdf_log(d.log_cdf([0, 1])?)?, array![0.0, 1.0].into_dyn());
        assert_eq!(d.isf_log(d.log_sf([1, 2])?)?, &classes.slice_axis(Axis(0), (1..).into()));
        assert_eq!(d.cdf([-0.5, 3.0, 7.0])?, array![0.0, 1.0, 1.0].into_dyn());
        assert_eq!(d.log_prob_sum(1.5)?, NEVER);
    }
    Ok(())
}

#[test]
fn weights_may_be_subnormal_or_overflow_their_sum() -> Result<()> {
    for unit in [5e-324, 5e307] {
        let d = Categorical::new([unit, 0.0, 3.0 * unit])?;
        assert_eq!(d.cdf(0)?.item()?, 0.25, "{unit}");
        assert_eq!(
            d.sample_keyed(&[50], Key::new(4))?,
            Categorical::new([1.0, 0.0, 3.0])?.sample_keyed(&[50], Key::new(4))?
        );
    }
    Ok(())
}

#[test]
fn ordered_logistic_quantiles_are_the_least_classes_that_reach_their_levels() -> ndprob::Result<()> {
    let d = OrderedLogistic::new(0.5, [-30.0, -2.0, 0.5, 0.5001, 3.0, 33.0])?;
    let (cdf, sf) = (d.cdf([0, 1, 2, 3, 4, 5, 6])?, d.sf([0, 1, 2, 3, 4, 5, 6])?);
    let near_ties = cdf.iter().chain(&sf).flat_map(|&tail: &f64| [tail.next_down(), tail, tail.next_up()]);
    for level in near_ties.chain((1..500).map(|i| f64::from(i) / 500.0)).filter(|&level| level > 0.0 && level < 1.0) {
        assert_eq!(d.icdf(level)?.item()?, cdf.iter().filter(|&&tail| tail < level).count() as f64, "icdf({level})");
        assert_eq!(d.isf(level)?.item()?, sf.iter().filter(|&&tail| tail > level).count() as f64, "isf({level})");
    }
    let outside = d.log_prob([-1.0, 0.5, 7.0, f64::NAN])?;
    assert!(outside.iter().take(3).all(|&log| log == f64::NEG_INFINITY) && outside[3].is_nan());
    // Many values are scored from a table.
    let values: Vec<f64> = (0..90).map(|i| f64::from(i % 9 - 1)).collect();
    for (&value, &log_prob) in values.iter().zip(&d.log_prob(&values)?) {
        assert_eq!(d.log_prob(value)?.item()?, log_prob, "{value}");
    }
    Ok(())
}
