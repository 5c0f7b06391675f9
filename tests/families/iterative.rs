//! The regimes of the iterative families that take a long sum, a quadrature or a formula of their own.

use ndprob::prelude::*;
use ndprob::{Distribution, Result};

/// Rows of family, log_cdf, log_sf, value and parameters, from `scripts/iterative_reference.py`.
const TABLE: &str = include_str!("iterative.tsv");

#[track_caller]
fn assert_close(what: &str, got: f64, expected: f64, tolerance: f64) {
    assert!((got - expected).abs() <= tolerance, "{what}: got {got}, expected {expected}");
}

fn check_tails(line: &str, d: impl Distribution<f64>, row: &[f64], discrete: bool) -> Result<()> {
    let (x, (upper, expected)) = (row[2], if row[1] < row[0] { (true, row[1]) } else { (false, row[0]) });
    let (got, inverse) =
        if upper { (d.log_sf(x)?, d.isf_log(expected)?) } else { (d.log_cdf(x)?, d.icdf_log(expected)?) };
    let (got, inverse) = (got.item()?, inverse.item()?);
    // The effect of one rounding of the value, or of the mean.
    let hazard = (d.log_prob(x)?.item()? - expected).exp();
    let rounding = f64::EPSILON * (expected.abs() + x * if discrete { hazard.min(1.0) } else { hazard });
    assert_close(line, got, expected, 1e-12 + 8.0 * rounding);
    if discrete {
        assert_eq!(if upper { d.isf_log(got)? } else { d.icdf_log(got)? }.item()?, x, "{line}");
    } else {
        assert_close(line, inverse, x, 1e-12 * x + (1e-12 + 8.0 * rounding) / hazard);
    }
    Ok(())
}

#[test]
fn tails_and_quantiles_match_mpmath() -> Result<()> {
    for line in TABLE.lines() {
        let (family, cells) = line.split_once('\t').unwrap();
        let row: Vec<f64> = cells.split('\t').map(|cell| cell.parse().unwrap()).collect();
        match family {
            "BetaBinomial" => check_tails(line, BetaBinomial::new(row[3], row[4], row[5])?, &row, true),
            "Hypergeometric" => check_tails(line, Hypergeometric::new(row[3], row[4], row[5])?, &row, true),
            "VonMises" => check_tails(line, VonMises::new(row[3], row[4])?, &row, false),
            _ => check_tails(line, InverseGaussian::new(row[3], row[4])?, &row, false),
        }?;
    }
    Ok(())
}

/// Compares the moments, entropy and mode with sums over `points`, each of which stands for `width` of the line.
fn check_summaries(d: impl Distribution<f64> + std::fmt::Debug, points: Vec<f64>, width: f64) -> Result<()> {
    let logs = d.log_prob(&points)?;
    let expect = |f: &dyn Fn(f64, f64) -> f64| -> f64 {
        points.iter().zip(&logs).map(|(&x, &log)| width * log.exp() * f(x, log)).sum()
    };
    let mean = expect(&|x, _| x);
    let [second, third, fourth] = [2, 3, 4].map(|order| expect(&|x, _| (x - mean).powi(order)));
    for (name, got, expected) in [
        ("mean", d.mean()?, mean),
        ("variance", d.variance()?, second),
        ("stddev", d.stddev()?, second.sqrt()),
        ("skewness", d.skewness()?, third / second.powf(1.5)),
        ("kurtosis", d.kurtosis()?, fourth / (second * second) - 3.0),
        ("entropy", d.entropy()?, expect(&|_, log| -log)),
    ] {
        let tolerance = if width == 1.0 { 1e-11 } else { 1e-8 };
        assert_close(&format!("{name} of {d:?}"), got.item()?, expected, tolerance * expected.abs().max(1.0));
    }
    let peak = d.log_prob(&d.mode()?)?.item()?;
    assert!(logs.iter().all(|&log| log <= peak + 1e-12), "mode of {d:?}");
    Ok(())
}

#[test]
fn summaries_of_counts_match_direct_sums() -> Result<()> {
    let counts = |first: u32, last: u32| (first..=last).map(f64::from).collect();
    check_summaries(Poisson::new(130.0)?, counts(0, 400), 1.0)?;
    for (n, p) in [(7, 0.2), (5000, 0.97)] {
        check_summaries(Binomial::new(n, p)?, counts(0, n), 1.0)?;
    }
    for (r, p) in [(3.5, 0.4), (0.01, 0.999), (2.5, 0.998), (900.0, 0.9)] {
        check_summaries(NegativeBinomial::new(r, p)?, counts(0, 70_000), 1.0)?;
    }
    for (n, a, b) in [(1, 2.0, 3.0), (9, 0.3, 0.6), (30_000, 0.3, 0.6), (30_000, 7.0, 1.2), (20_000, 0.2, 3.0)] {
        check_summaries(BetaBinomial::new(n, a, b)?, counts(0, n), 1.0)?;
    }
    for (total, good, draws) in [(2, 1, 1), (3, 1, 2), (20, 13, 11), (90_000, 30_000, 50_000)] {
        let points = counts(u32::saturating_sub(good + draws, total), good.min(draws));
        check_summaries(Hypergeometric::new(total, good, draws)?, points, 1.0)?;
    }
    Ok(())
}

#[test]
fn summaries_of_densities_match_the_midpoint_rule() -> Result<()> {
    fn check(d: impl Distribution<f64> + std::fmt::Debug, low: f64, high: f64) -> Result<()> {
        let width = (high - low) / 1e5;
        check_summaries(d, (0..100_000).map(|i| low + (f64::from(i) + 0.5) * width).collect(), width)
    }
    check(Beta::new(3.0, 5.5)?, 0.0, 1.0)?;
    check(Chi2::new(7.0)?, 0.0, 150.0)?;
    check(InverseGamma::new(12.0, 9.0)?, 0.0, 90.0)?;
    check(FisherSnedecor::new(7.0, 30.0)?, 0.0, 150.0)?;
    check(InverseGaussian::new(2.0, 3.0)?, 0.0, 150.0)?;
    check(StudentT::new(14.0, 1.0, 2.0)?, -200.0, 200.0)?;
    for slant in [-0.4, 3.0, 60.0] {
        check(SkewNormal::new(1.0, 2.0, slant)?, -20.0, 22.0)?;
    }
    for kappa in [0.0, 2.0, 25.0, 900.0] {
        check(VonMises::new(1.0, kappa)?, 1.0 - std::f64::consts::PI, 1.0 + std::f64::consts::PI)?;
    }
    Ok(())
}

#[test]
fn a_beta_binomial_with_countless_trials_is_its_prior() -> Result<()> {
    // Beta(2, 1) has the cdf x², and Beta(½, ½) the entropy ln(π / 4).
    for n in [1e15, 1e40, 1e300] {
        let d = BetaBinomial::new(n, 2.0, 1.0)?;
        assert_close("cdf", d.cdf(n / 4.0)?.item()?, 0.0625, 1e-14);
        assert_close("sf", d.sf(n * 0.75)?.item()?, 0.4375, 1e-14);
        assert_close("quantile", d.icdf(0.01)?.item()? / n, 0.1, 1e-14);
        assert_close("entropy", d.entropy()?.item()?, n.ln() + 0.5 - std::f64::consts::LN_2, 1e-13 * n.ln());
    }
    let entropy = BetaBinomial::new(1e200, 0.5, 0.5)?.entropy()?.item()?;
    assert_close("two peaks", entropy, (1e200 * std::f64::consts::FRAC_PI_4).ln(), 1e-10);
    Ok(())
}

#[test]
fn counts_near_overflow_have_tails() -> Result<()> {
    assert_eq!(Binomial::new(f64::MAX, 1.0)?.cdf(6.808968695874228e307)?.item()?, 0.0);
    assert!(Poisson::new(f64::MAX)?.log_cdf([18.0, 251.0])?.iter().all(|&log| log.is_finite() && log < -1.79e308));
    assert_eq!(NegativeBinomial::new(1e308, 0.0)?.cdf(9e307)?.item()?, 1.0);
    assert_eq!(Hypergeometric::new(f64::MAX, 6.146153424693376e307, 4.75e161)?.cdf(0.0)?.item()?, 0.0);
    Ok(())
}

#[test]
fn sums_at_small_whole_shapes_agree_with_the_densities() -> Result<()> {
    fn check(d: impl Distribution<f64> + std::fmt::Debug) -> Result<()> {
        let counts: Vec<f64> = (0..400).map(f64::from).collect();
        let (probs, cdf, sf) = (d.prob(&counts)?, d.cdf(&counts)?, d.sf(&counts)?);
        for k in 0..70 {
            for (got, expected) in [(cdf[k], probs.iter().take(k + 1).sum()), (sf[k], probs.iter().skip(k + 1).sum())] {
                assert_close(&format!("{d:?} at {k}"), got, expected, 3e-13 * expected);
            }
        }
        Ok(())
    }
    [0.3, 12.5, 58.0, 150.0].into_iter().try_for_each(|rate| check(Poisson::new(rate)?))?;
    [(1, 0.5), (49, 0.3), (64, 3e-5), (64, 0.9), (65, 0.9)]
        .into_iter()
        .try_for_each(|(n, p)| check(Binomial::new(n, p)?))?;
    check(NegativeBinomial::new(5.0, 0.6)?)
}

#[test]
fn symmetric_counts_reach_one_half_exactly() -> Result<()> {
    assert_eq!(Binomial::new(101, 0.5)?.median()?.item()?, 50.0);
    assert_eq!(BetaBinomial::new(5, 0.7, 0.7)?.cdf(2)?.item()?, 0.5);
    assert_eq!(Hypergeometric::<f64>::new(30, 15, 7)?.cdf(3)?.item()?, 0.5);
    Ok(())
}

#[test]
fn extreme_logits_keep_their_log_probabilities() -> Result<()> {
    let ln_45 = 45.0_f64.ln();
    assert_close("binomial", Binomial::from_logits(10, -800.0)?.log_prob(2)?.item()?, ln_45 - 1600.0, 1e-12);
    assert_close("its tail", Binomial::from_logits(10, 800.0)?.log_cdf(8)?.item()?, ln_45 - 1600.0, 1e-12);
    assert_close("negative", NegativeBinomial::from_logits(3.0, 800.0)?.log_prob(8)?.item()?, ln_45 - 2400.0, 1e-12);
    let nearly_poisson = NegativeBinomial::from_mean(3.0, 1e300)?.log_prob(2)?.item()?;
    assert_close("Poisson limit", nearly_poisson, 4.5_f64.ln() - 3.0, 1e-12);
    Ok(())
}

#[test]
fn negative_binomial_entropy_is_smooth_where_its_formula_changes() -> Result<()> {
    for r in [1e-9, 0.01, 0.4, 3.0] {
        let h = NegativeBinomial::from_logits(r, [44.97, 44.99, 45.01, 45.03])?.entropy()?;
        let (before, across, after) = (h[1] - h[0], h[2] - h[1], h[3] - h[2]);
        assert_close(&format!("total_count {r}"), across, (before + after) / 2.0, 1e-6 * across + 1e-12);
    }
    Ok(())
}

#[test]
fn large_hypergeometric_draws_follow_their_tails() -> Result<()> {
    const DRAWS: f64 = 200_000.0;
    for [total, good, draws] in [[1e15, 9e14, 8e14], [1e12, 1e12 - 4e6, 1e6], [130.0, 62.0, 65.0], [140.0, 70.0, 66.0]]
    {
        let d = Hypergeometric::<f64>::new(total, good, draws)?;
        let sample = d.sample(&[DRAWS as usize], &mut ndprob::rng(3))?;
        for &k in &d.icdf([0.002, 0.1, 0.5, 0.9, 0.998])? {
            let (share, cdf) = (sample.iter().filter(|&&x| x <= k).count() as f64 / DRAWS, d.cdf(k)?.item()?);
            assert_close(&format!("{d:?} at {k}"), share, cdf, 4.5 * (cdf * (1.0 - cdf) / DRAWS).sqrt());
        }
    }
    Ok(())
}

/// The slopes in the value and then in each parameter.
fn slopes(d: impl Distribution<f64>, method: &str, x: f64) -> Result<Vec<f64>> {
    let gradient = match method {
        "log_cdf" => d.log_cdf_grad(x)?,
        "log_sf" => d.log_sf_grad(x)?,
        _ => d.entropy_grad()?,
    };
    Ok([gradient.value().sum()].into_iter().chain(gradient.params().map(|(_, slope)| slope.sum())).collect())
}

#[test]
fn slopes_of_tails_and_entropies_match_mpmath() -> Result<()> {
    // From `scripts/slope_reference.py`.
    for line in include_str!("slopes.tsv").lines() {
        let cells: Vec<_> = line.split('\t').collect();
        let numbers: Vec<f64> = cells[2..].iter().map(|cell| cell.parse().unwrap()).collect();
        let (method, (at, expected)) = (cells[1], numbers.split_at(numbers.len() / 2));
        let got = match cells[0] {
            "Gamma" => slopes(Gamma::new(at[1], at[2])?, method, at[0]),
            "InverseGamma" => slopes(InverseGamma::new(at[1], at[2])?, method, at[0]),
            "Beta" => slopes(Beta::new(at[1], at[2])?, method, at[0]),
            "StudentT" => slopes(StudentT::new(at[1], at[2], at[3])?, method, at[0]),
            "NegativeBinomial" => slopes(NegativeBinomial::new(at[1], at[2])?, method, at[0]),
            _ => slopes(Poisson::new(at[1])?, method, at[0]),
        }?;
        assert_eq!(got.len(), expected.len());
        got.iter().zip(expected).for_each(|(&got, &slope)| assert_close(line, got, slope, 1e-11 * slope.abs()));
    }
    Ok(())
}
