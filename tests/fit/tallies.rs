//! The fits of classes and bins, against their closed forms.

use super::{ROWS, assert_near};
use crate::assert_fails;
use ndprob::ErrorKind::{InvalidParameter, InvalidValue, Unsupported};
use ndprob::Result;
use ndprob::ndarray::array;
use ndprob::prelude::*;

#[test]
fn cutpoints_are_the_quantiles_of_the_cumulative_shares() -> Result<()> {
    let options = FitOptions::<f64>::new().weights([10, 40, 50])?.fixed("predictor", 2.0)?;
    let logistic = OrderedLogistic::fit_with([0, 1, 2], ROWS, &options)?;
    assert_near(logistic.param("cutpoints")?[0], 2.0 - 9.0_f64.ln(), 1e-14);
    assert_near(logistic.param("cutpoints")?[1], 2.0, 1e-14);
    // A log-odds has the variance 1 / below + 1 / above.
    assert_near(logistic.standard_error("cutpoints")?[0], (1.0 / 10.0 + 1.0 / 90.0_f64).sqrt(), 1e-13);
    assert_near(logistic.covariance()?[[2, 1]], 1.0 / (0.9 * 0.5 * 100.0), 1e-13);

    let probit = OrderedProbit::fit_with([0, 1, 2], ROWS, &options)?;
    assert_near(probit.param("cutpoints")?[0], 2.0 - 1.2815515655446004, 1e-14);
    assert_near(probit.standard_error("cutpoints")?[1], 0.05 * std::f64::consts::TAU.sqrt(), 1e-13);
    assert_near(probit.log_likelihood().sum(), 10.0 * 0.1_f64.ln() + 40.0 * 0.4_f64.ln() + 50.0 * 0.5_f64.ln(), 1e-14);
    assert_near(probit.distribution()?.prob(1)?.item()?, 0.4, 1e-14);
    assert_eq!(probit.free_parameters(), 2);
    assert_eq!(OrderedProbit::<f64>::fit([0, 2], ROWS)?.status()[[]], FitStatus::NoMaximum);
    #[cfg(feature = "serde")]
    {
        let again: ndprob::Fitted<OrderedProbit> =
            serde_json::from_str(&serde_json::to_string(&probit).unwrap()).unwrap();
        assert_eq!(again.covariance()?, probit.covariance()?);
    }
    Ok(())
}

#[test]
fn a_histogram_gets_the_shares_of_its_bins() -> Result<()> {
    let options = FitOptions::new().fixed("edges", [0.0, 1.0, 5.0])?;
    let fit = Histogram::fit_with([0.0, 1.0, 2.0, 5.0], ROWS, &options)?;
    assert_eq!(fit.param("weights")?, array![0.25, 0.75].into_dyn());
    assert_near(fit.log_likelihood().sum(), 0.25_f64.ln() + 3.0 * (0.75_f64 / 4.0).ln(), 1e-14);
    assert_near(fit.covariance()?[[3, 4]], -0.25 * 0.75 / 4.0, 1e-14);
    assert_fails(Histogram::fit_with([1.0, 6.0], ROWS, &options), InvalidValue, "data[1] is 6.0");
    assert_fails(Histogram::<f64>::fit([1.0, 6.0], ROWS), InvalidParameter, "edges");
    Ok(())
}

#[test]
fn counts_of_successes_give_the_chances_of_their_trials() -> Result<()> {
    let weighted = |weights: &[f64]| {
        let counts: Vec<f64> = (0..weights.len()).map(|count| count as f64).collect();
        let fit = PoissonBinomial::fit_with(&counts, ROWS, &FitOptions::new().weights(weights.to_vec())?)?;
        assert!(fit.converged(), "{weights:?}");
        Ok::<_, ndprob::Error>(fit.param("probs")?.to_owned())
    };
    // The coefficients of (0.8 + 0.2 z)(0.5 + 0.5 z)(0.1 + 0.9 z).
    for (found, expected) in weighted(&[4.0, 41.0, 46.0, 9.0])?.iter().zip([0.2, 0.5, 0.9]) {
        assert_near(*found, expected, 1e-5);
    }
    // The search cannot leave any of these starts.
    for start in [[0.5, 0.5, 0.5], [0.3, 0.8, 0.8], [0.0, 0.4, 0.7], [0.2, 0.4, 1.0]] {
        let options = FitOptions::new().weights([4.0, 41.0, 46.0, 9.0])?.start("probs", start)?;
        let fit = PoissonBinomial::fit_with([0.0, 1.0, 2.0, 3.0], ROWS, &options)?;
        fit.param("probs")?
            .iter()
            .zip([0.2, 0.5, 0.9])
            .for_each(|(&found, expected)| assert_near(found, expected, 1e-5));
    }
    // No chances give more spread than equal ones do.
    weighted(&[3.0, 1.0, 1.0])?.iter().for_each(|&found| assert_near(found, 0.3, 1e-5));
    assert_eq!(weighted(&[1.0, 0.0, 0.0])?, array![0.0, 0.0].into_dyn());
    assert_eq!(weighted(&[0.0, 0.0, 1.0])?, array![1.0, 1.0].into_dyn());

    let truth = PoissonBinomial::new(ndprob::ndarray::Array1::linspace(0.05, 0.95, 20))?;
    let data = truth.sample_keyed(&[2000], Key::new(1))?;
    let fit = PoissonBinomial::fit_with(&data, ROWS, &FitOptions::new().start("probs", truth.param("probs")?)?)?;
    assert!(fit.converged() && fit.log_likelihood().sum() > truth.log_prob_sum(&data)?);
    assert_near(fit.param("probs")?.sum(), data.sum() / 2000.0, 1e-9);
    assert_fails(PoissonBinomial::fit([1.0, 0.5], ROWS), InvalidValue, "data[1] is 0.5");
    assert_fails(PoissonBinomial::fit([1e9], ROWS), ndprob::ErrorKind::Shape, "1,000");
    Ok(())
}

#[test]
fn a_point_mass_fits_only_constant_data() -> Result<()> {
    assert_eq!(Delta::fit([2.5, 2.5], ROWS)?.param("value")?.item()?, 2.5);
    assert_fails(Delta::fit([2.5, 3.0], ROWS), InvalidValue, "data[1] is 3.0");
    Ok(())
}

#[test]
fn no_fit_ignores_an_option_that_it_cannot_honour() -> Result<()> {
    let (options, data) = (FitOptions::new().truncated(-9.0, 9.0)?, [[1.0, -1.0], [-2.0, 2.0]]);
    assert_fails(GaussianRandomWalk::fit_with(data, ROWS, &options), Unsupported, "truncation");
    assert_fails(ZeroSumNormal::fit_with(data, ROWS, &options), Unsupported, "truncation");
    assert_fails(Delta::fit_with([1.0], ROWS, &options), Unsupported, "truncation");
    Ok(())
}
