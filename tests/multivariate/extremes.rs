//! Huge and tiny parameters, and the edges of supports.

use crate::multivariate::support::{arguments, assert_close, reference};
use ndprob::ndarray::{ArrayD, Axis, array};
use ndprob::prelude::*;
use ndprob::{Float, Result};

#[test]
fn densities_do_not_cancel_at_huge_parameters() -> Result<()> {
    let a = |case: &str, index: usize| arguments(&format!("huge_{case}")).swap_remove(index);
    let cases = [
        ("dirichlet", Dirichlet::new(a("dirichlet", 0))?.into_dyn()),
        ("multinomial", Multinomial::new(a("multinomial", 0), a("multinomial", 1))?.into_dyn()),
        ("dirichlet_multinomial", DirichletMultinomial::new(a("multinomial", 0), a("dirichlet", 0))?.into_dyn()),
        ("student_t", MultivariateStudentT::new(a("student_t", 0), 0.0, a("student_t", 2))?.into_dyn()),
        ("wishart", Wishart::new(a("wishart", 0), a("wishart", 1))?.into_dyn()),
        ("lkj", LKJCholesky::new(2, a("lkj", 0))?.into_dyn()),
    ];
    for (case, d) in cases {
        let expected = |key| reference(&format!("huge_{case}"), key);
        assert_close(&d.log_prob(expected("value").unwrap())?, &expected("log_prob").unwrap(), 1e-12, case);
        if let Some(entropy) = expected("entropy") {
            assert_close(&d.entropy()?, &entropy, 1e-12, case);
        }
    }
    Ok(())
}

fn accepts_its_draws<T: Float>() -> Result<()> {
    let (of, key) = (T::narrow, Key::new(1));
    let scale = array![[2.0, 0.5, 0.1], [0.5, 1.0, -0.3], [0.1, -0.3, 3.0]].mapv(of);
    let cases = [
        Dirichlet::new([of(1e-4); 4])?.into_dyn(),
        Dirichlet::new([of(1e15), of(1e-9)])?.into_dyn(),
        Dirichlet::new([of(2.0)])?.into_dyn(),
        DirichletMultinomial::new(1000, [of(1e-9); 3])?.into_dyn(),
        Multinomial::new(0, [of(1.0), of(0.0)])?.into_dyn(),
        Multinomial::new(7, [of(0.0), of(1.0), of(1.0), of(0.0)])?.into_dyn(),
        RelaxedOneHotCategorical::new(of(1e-4), [of(1.0); 3])?.into_dyn(),
        LogisticNormal::new([of(0.0); 3], of(500.0))?.into_dyn(),
        MultivariateStudentT::new(of(1e-3), of(0.0), scale.clone())?.into_dyn(),
        Wishart::new(of(2.0001), scale.clone())?.into_dyn(),
        Wishart::new(of(2.2), scale.clone())?.into_dyn(),
        Wishart::new(of(1e-3), [[of(1.0)]])?.into_dyn(),
        InverseWishart::new(of(2.0001), scale)?.into_dyn(),
        LKJCholesky::new(3, of(1e-6))?.into_dyn(),
        LKJCholesky::new(1, of(1e-6))?.into_dyn(),
        StudentTCopula::new(of(0.2), [[of(1.0), of(0.5)], [of(0.5), of(1.0)]])?.into_dyn(),
    ];
    for d in cases {
        let draws = d.sample_keyed(&[3000], key)?;
        assert!(d.support()?.check(&draws)?.iter().all(|&inside| inside), "a draw is outside the support of {d:?}");
        assert!(d.log_prob(&draws)?.iter().all(|term| term.is_finite()), "a draw has no density under {d:?}");
    }
    Ok(())
}

#[test]
fn draws_at_extreme_parameters_have_finite_densities() -> Result<()> {
    accepts_its_draws::<f64>().and(accepts_its_draws::<f32>())
}

#[test]
fn dirichlet_log_draws_stay_accurate_where_draws_underflow() -> Result<()> {
    let (d, key) = (Dirichlet::new([1e-4; 4])?, Key::new(2));
    let logs = d.sample_log_keyed(&[100_000], key)?;
    // ψ(a) − ψ(4a) is −3/4a to four digits.
    assert_close(&logs.mean_axis(Axis(0)).unwrap(), &array![-7500.0, -7500.0, -7500.0, -7500.0], 0.02, "means");
    assert_close(&d.sample_keyed(&[100_000], key)?, &logs.exp(), 1e-12, "draws");
    Ok(())
}

#[test]
fn moments_that_do_not_exist_are_infinite_or_nan() -> Result<()> {
    let same = |found: ArrayD<f64>, expected: ArrayD<f64>| {
        let agree = |(a, b): (&f64, &f64)| a == b || (a - b).abs() < 1e-13 || (a.is_nan() && b.is_nan());
        assert!(found.len() == expected.len() && found.iter().zip(&expected).all(agree), "{found} against {expected}");
    };
    let df = array![0.5, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 4.5];
    let (vector, number) = (MultivariateStudentT::new(&df, 0.0, [[1.0]])?, StudentT::new(&df, 0.0, 1.0)?);
    same(vector.skewness()?, number.skewness()?);
    same(vector.kurtosis()?, number.kurtosis()?);
    let (matrix, number) = (InverseWishart::new(&df * 2.0, [[2.0]])?, InverseGamma::new(&df, 1.0)?);
    same(matrix.covariance()?, number.variance()?);
    same(matrix.skewness()?, number.skewness()?);
    same(matrix.kurtosis()?, number.kurtosis()?);
    same(Multinomial::new(4, [0.0, 1.0, 1.0])?.skewness()?, array![f64::NAN, 0.0, 0.0].into_dyn());
    Ok(())
}

#[test]
fn no_counts_are_likelier_than_the_mode() -> Result<()> {
    let all: Vec<_> = (0..=7).flat_map(|a| (0..=7 - a).map(move |b| [a, b, 7 - a - b])).flatten().collect();
    let all = ArrayD::from_shape_vec(&[36, 1, 3][..], all).unwrap();
    let weights = [[0.2, 0.7, 0.4], [1.0, 1.0, 1.0], [0.3, 1.5, 4.0], [9.0, 1.2, 1.3], [2.0, 2.0, 3.0]];
    for d in [Multinomial::<f64>::new(7, weights)?.into_dyn(), DirichletMultinomial::new(7, weights)?.into_dyn()] {
        let best = d.log_prob(&all)?.fold_axis(Axis(0), f64::NEG_INFINITY, |best, &log| best.max(log));
        assert_close(&d.log_prob(d.mode()?)?, &best, 1e-13, "the density at the mode");
    }
    Ok(())
}

#[test]
fn dirichlet_gives_its_limits_on_the_edges() -> Result<()> {
    let found = Dirichlet::new([[1.0, 8.0], [0.5, 8.0], [2.0, 8.0]])?.log_prob([0.0, 1.0])?;
    assert_close(&found, &array![8f64.ln(), f64::INFINITY, f64::NEG_INFINITY], 1e-14, "at 0");
    Ok(())
}

#[test]
fn multinomial_has_the_right_spread_at_a_huge_count() -> Result<()> {
    let draws = Multinomial::new(1e15, [1.0, 2.0, 1.0])?.sample_keyed(&[40_000], Key::new(3))?;
    assert!(draws.sum_axis(Axis(1)).iter().all(|&total| total == 1e15));
    let spread = (draws - array![0.25e15, 0.5e15, 0.25e15]).pow2().mean_axis(Axis(0)).unwrap();
    assert_close(&spread, &array![0.1875e15, 0.25e15, 0.1875e15], 0.03, "variances");
    Ok(())
}

#[test]
fn normal_margins_give_a_multivariate_normal_far_into_both_tails() -> Result<()> {
    let (correlation, points) = ([[1.0, 0.6], [0.6, 1.0]], [[50.0, 45.0], [-60.0, 12.0]]);
    let d = GaussianCopula::new(correlation)?.with_margins(vec![Normal::new(0.0, 1.0)?.into_dyn(); 2])?;
    assert_close(&d.log_prob(points)?, &MultivariateNormal::new(0.0, correlation)?.log_prob(points)?, 1e-12, "tails");
    Ok(())
}
