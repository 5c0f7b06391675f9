use crate::monte_carlo::{assert_close, assert_fails};
use ndprob::monte_carlo::Resampling::{Multinomial, Residual, Stratified, Systematic};
use ndprob::monte_carlo::{Estimator, Weights};
use ndprob::ndarray::{Array2, Array3};
use ndprob::{Key, Result};

const SHARES: [f64; 6] = [0.0, 0.13, 0.5, 0.0, 0.37, 0.0];

#[test]
fn summaries_do_not_depend_on_the_size_of_the_weights() -> Result<()> {
    for shift in [-2000.0, 0.0, 2000.0] {
        let weights = Weights::from_log([1.0, 3.0, 0.0, 4.0].map(|weight: f64| weight.ln() + shift))?;
        assert_close(weights.normalized()[1], 0.375, 1e-12);
        assert_close(weights.log_normalized()[3], 0.5_f64.ln(), 1e-12);
        assert_close(weights.effective_sample_size(), 64.0 / 26.0, 1e-12);
        assert_close(weights.log_evidence(), 2_f64.ln() + shift, 1e-14);
        assert_close(weights.log_evidence_error(), (10.0_f64 / 12.0).sqrt() / 2.0, 1e-12);
    }
    Ok(())
}

#[test]
fn each_scheme_is_unbiased_and_has_its_own_variance() -> Result<()> {
    let weights = Weights::from_log(SHARES.map(f64::ln))?;
    // Index 2 covers 0.65 to 3.15 of the five slices, and leaves a rest of 0.5 for two residual draws.
    let variances = [(Systematic, 0.25), (Stratified, 0.355), (Residual, 0.375), (Multinomial, 1.25)];
    for (scheme, variance) in variances {
        let counts = Estimator::new(Key::new(1)).run(20_000, |rows, key| {
            let mut counts = Array2::<f64>::zeros((rows.len(), SHARES.len()));
            for (i, row) in rows.enumerate() {
                let indices = weights.resample(scheme, 5, key.child(row as u64))?;
                assert!(indices.len() == 5 && indices.iter().is_sorted(), "{scheme:?} gave {indices}");
                indices.iter().for_each(|&index| counts[[i, index]] += 1.0);
            }
            Ok(counts)
        })?;
        for (j, share) in SHARES.into_iter().enumerate() {
            assert!(
                (counts.mean()[j] - 5.0 * share).abs() <= 4.0 * counts.standard_error()[j],
                "{scheme:?}, index {j}"
            );
        }
        assert_close(counts.variance()[2], variance, 0.04);
    }
    Ok(())
}

#[test]
fn equal_weights_keep_every_particle() -> Result<()> {
    for count in [1, 49, 10_000] {
        let weights = Weights::from_log(vec![-3.0; count])?;
        for scheme in [Systematic, Stratified, Residual] {
            assert!(weights.resample(scheme, count, Key::new(2))?.into_iter().eq(0..count), "{scheme:?} of {count}");
            assert!(weights.resample(scheme, 0, Key::new(2))?.is_empty());
        }
    }
    Ok(())
}

#[test]
fn draws_without_replacement_follow_the_weights_that_are_left() -> Result<()> {
    let weights = Weights::from_log(SHARES.map(f64::ln))?;
    let pairs = Estimator::new(Key::new(3)).run(20_000, |rows, key| {
        let mut seen = Array3::<f64>::zeros((rows.len(), 6, 6));
        for (i, row) in rows.enumerate() {
            let pair = weights.sample_without_replacement(2, key.child(row as u64))?;
            seen[[i, pair[0], pair[1]]] = 1.0;
        }
        Ok(seen)
    })?;
    for (at, share) in pairs.mean().indexed_iter() {
        let (first, second) = (SHARES[at[0]], SHARES[at[1]]);
        let expected = if at[0] == at[1] { 0.0 } else { first * second / (1.0 - first) };
        assert!((share - expected).abs() <= 4.0 * pairs.standard_error()[&at], "{at:?} has share {share}");
    }
    let far_apart = Weights::from_log([-5000.0, 0.0, -2000.0])?;
    assert_eq!(far_apart.sample_without_replacement(3, Key::new(3))?.to_vec(), [1, 2, 0]);
    Ok(())
}

#[test]
fn weights_without_a_meaning_are_errors() -> Result<()> {
    assert_fails(Weights::from_log([f64::NEG_INFINITY; 3]), "all 3 log-weights are −∞");
    assert_fails(Weights::from_log([0.0, f64::NAN]), "log_weights[1] is NaN");
    assert_fails(Weights::from_log([f64::INFINITY]), "log_weights[0] is inf");
    assert_fails(Weights::from_log(Vec::<f64>::new()), "not empty");
    let weights = Weights::from_log(SHARES.map(f64::ln))?;
    assert_fails(weights.sample_without_replacement(4, Key::new(1)), "3 positive weights");
    for scheme in [Systematic, Stratified, Residual, Multinomial] {
        assert_fails(weights.resample(scheme, 1 << 58, Key::new(1)), "cannot allocate");
    }
    Ok(())
}
