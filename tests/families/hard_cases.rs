//! Inputs on which other libraries have failed. The expected values are from mpmath or a closed form.

use crate::families::one;
use ndprob::Result;
use ndprob::ndarray::ArrayD;
use ndprob::prelude::*;

#[track_caller]
fn assert_close(got: Result<ArrayD<f64>>, expected: f64) {
    let got = one(got);
    assert!(got == expected || (got - expected).abs() <= 1e-13 * expected.abs(), "got {got:e}, expected {expected:e}");
}

fn erased<'a>(d: Result<impl ndprob::Distribution + 'a>) -> DynDistribution<'a> {
    d.unwrap().into_dyn()
}

fn draws(d: &DynDistribution<'_>) -> ArrayD<f64> {
    d.sample_keyed(&[1_000_000], Key::new(11)).unwrap()
}

#[test]
fn edges_of_the_support_give_their_limits() -> Result<()> {
    assert_close(Bernoulli::new(0.0)?.log_prob(1), f64::NEG_INFINITY);
    assert_close(Bernoulli::from_logits(f64::INFINITY)?.log_prob(1), 0.0);
    assert_close(Bernoulli::new(0.0)?.icdf(1.0), 0.0);
    assert_close(Poisson::new(0.0)?.log_prob(0), 0.0);
    assert_eq!(draws(&erased(Poisson::new(0.0))).sum(), 0.0);
    assert_close(Beta::new(1.0, 8.0)?.log_prob(0.0), 8f64.ln());
    assert_close(Binomial::new(2, 0.05)?.icdf(0.5), 0.0);
    assert_eq!(Weibull::new(2.0, [0.5, 1.0, 2.0])?.prob(0.0)?.as_slice().unwrap(), [f64::INFINITY, 0.5, 0.0]);
    assert_close(GeneralizedPareto::new(0.0, 2.0, -1.0)?.prob(2.0), 0.5);
    assert_close(Triangular::new(0.0, 2.0, [0.0])?.prob(0.0), 1.0);
    assert_close(Triangular::new(0.0, 2.0, [2.0])?.prob(2.0), 1.0);
    Ok(())
}

#[test]
fn values_outside_the_support_have_no_mass_and_no_gradient() -> Result<()> {
    let d = Gamma::new(2.0, 3.0)?;
    assert_close(d.log_prob(-1.0), f64::NEG_INFINITY);
    assert_close(d.log_prob(f64::INFINITY), f64::NEG_INFINITY);
    assert_close(d.cdf(-1.0), 0.0);
    assert_close(Poisson::new(2.0)?.log_prob(1.5), f64::NEG_INFINITY);
    let gradient = d.log_prob_grad(-1.0)?;
    assert!(gradient.params().all(|(_, slopes)| slopes.sum() == 0.0) && gradient.value().sum() == 0.0);
    assert!(
        [d.log_prob(f64::NAN), d.cdf(f64::NAN), d.log_sf(f64::NAN), d.icdf(f64::NAN)]
            .map(one)
            .iter()
            .all(|x| x.is_nan())
    );
    Ok(())
}

#[test]
fn large_parameters_do_not_cancel() -> Result<()> {
    assert_close(Poisson::new(5e15)?.log_prob(5e15), -18.993045686877066);
    assert_close(StudentT::new(1e16, 0.0, 1.0)?.log_prob(1.0), -1.4189385332046727);
    assert_close(Gamma::new(1e15, 1.0)?.log_prob(1e15), -18.188326730660015);
    assert_close(Gamma::new(1e17, 1.0)?.entropy(), 20.99091182365406);
    assert_close(VonMises::new(0.0, 800.0)?.log_prob(0.1), -1.5734567947337518);
    assert_close(Beta::new(1e8, 1e8)?.cdf(0.5), 0.5);
    Ok(())
}

#[test]
fn small_spreads_keep_their_higher_moments() -> Result<()> {
    let (gumbel, near) = (Gumbel::<f64>::new(0.0, 1.0)?, GeneralizedExtremeValue::<f64>::new(0.0, 1.0, 1e-15)?);
    assert!((one(near.skewness()) - one(gumbel.skewness())).abs() < 1e-10);
    assert!((one(Weibull::<f64>::new(1.0, 1e13)?.kurtosis()) - 2.4).abs() < 1e-10);
    assert!((one(LogUniform::<f64>::new(1.0, 1.0 + 1e-9)?.kurtosis()) + 1.2).abs() < 1e-10);
    Ok(())
}

#[test]
fn far_tails_keep_their_digits() -> Result<()> {
    assert_close(Normal::new(0.0, 1.0)?.cdf(-10.0), 7.619853024160526e-24);
    assert_close(Normal::new(0.0, 1.0)?.log_cdf(-50.0), -1254.8313611394199);
    assert_close(Normal::new(0.0, 1.0)?.icdf_log(-1254.8313611394199), -50.0);
    assert_close(Cauchy::new(0.0, 1.0)?.cdf(-1e16), 3.183098861837907e-17);
    assert_close(Beta::new(200.0, 2.0)?.icdf(1e-60), 0.4897050363600545);
    assert_close(Poisson::new(1000.0)?.log_cdf(5), -970.243707846241);
    assert_close(InverseGaussian::new(84.6, 0.132)?.log_sf(1e7), -106.74434539429508);
    Ok(())
}

#[test]
fn discrete_quantiles_invert_the_tails_exactly() {
    let counts: Vec<f64> = (0..12).map(f64::from).collect();
    for d in [
        erased(Poisson::new(4.2)),
        erased(Geometric::new(0.13)),
        erased(DiscreteUniform::new(0, 48)),
        erased(Binomial::new(30, 0.2)),
    ] {
        assert_eq!(d.icdf(d.cdf(&counts).unwrap()).unwrap().as_slice().unwrap(), counts, "{d:?}");
        assert_eq!(d.isf(d.sf(&counts).unwrap()).unwrap().as_slice().unwrap(), counts, "{d:?}");
    }
}

#[test]
fn tiny_concentrations_draw_inside_the_support() -> Result<()> {
    let (beta, gamma) = (erased(Beta::new(0.001, 0.001)), erased(Gamma::new(0.001, 1.0)));
    assert!(beta.log_prob_sum(draws(&beta))?.is_finite() && gamma.log_prob_sum(draws(&gamma))?.is_finite());
    let inside = draws(&beta).iter().filter(|&&x| 0.1 < x && x < 0.9).count() as f64;
    assert!((inside - 2193.4).abs() < 4.0 * 2193.4_f64.sqrt(), "{inside}");
    // E ln X is ψ(a) for the gamma, and ψ(a) − ψ(2a) for the beta.
    let mean = |logs: ArrayD<f64>| logs.mean().unwrap();
    assert!((mean(Gamma::new(0.001, 1.0)?.sample_log_keyed(&[1_000_000], Key::new(1))?) + 1000.576).abs() < 4.0);
    assert!((mean(Beta::new(0.001, 0.001)?.sample_log_keyed(&[1_000_000], Key::new(1))?) + 500.002).abs() < 3.5);
    Ok(())
}

#[test]
fn extreme_samplers_have_the_right_spread() {
    let mean_square = |d: DynDistribution<'_>, centre: f64| (draws(&d) - centre).powi(2).mean().unwrap();
    let assert_near =
        |got: f64, expected: f64| assert!((got / expected - 1.0).abs() < 0.006, "got {got:e}, expected {expected:e}");
    assert_near(mean_square(erased(Poisson::new(1e16)), 1e16), 1e16);
    assert_near(draws(&erased(Geometric::new(5e-17))).mean().unwrap(), 2e16);
    assert_near(mean_square(erased(VonMises::new(0.0, 1e-9)), 0.0), std::f64::consts::PI.powi(2) / 3.0);
    assert_near(mean_square(erased(VonMises::new(0.0, 1e12)), 0.0), 1e-12);
}

#[test]
fn uniform_never_draws_high_in_f32() -> Result<()> {
    let draws = Uniform::new(1000.0_f32, 1000.001)?.sample_keyed(&[100_000], Key::new(2))?;
    assert!(draws.iter().all(|x| (1000.0..1000.001).contains(x)));
    Ok(())
}

/// The first three are from SciPy, and the last is the mean over the normal part of a χ tail.
#[test]
fn noncentral_tails_hold_at_large_noncentralities() -> ndprob::Result<()> {
    for (d, points) in [
        (
            NoncentralChi2::new(3.5, 6e4)?.into_dyn(),
            [(57000.0, 2.6931545678087584e-10), (60100.0, 0.4211555551453424), (64000.0, 4.944959288045287e-16)],
        ),
        (
            NoncentralF::new(4.5, 900.0, 6e4)?.into_dyn(),
            [(10000.0, 1.3765676170180004e-10), (13400.0, 0.4651081190262731), (18000.0, 1.1659292070824237e-09)],
        ),
        (
            NoncentralT::new(40.0, 245.0)?.into_dyn(),
            [(150.0, 5.769259138140134e-08), (250.0, 0.4583560735268584), (500.0, 1.8674400524065e-07)],
        ),
        (
            NoncentralT::new(40.0, 6e4)?.into_dyn(),
            [(35000.0, 1.4739854689160765e-09), (61000.0, 0.4712188257060756), (130000.0, 2.81706921249178e-08)],
        ),
    ] {
        for (x, expected) in points {
            let found: f64 = f64::min(d.cdf(x)?.item()?, d.sf(x)?.item()?);
            assert!((found / expected - 1.0).abs() < 2e-12, "{d:?} at {x}: {found}");
        }
    }
    Ok(())
}

#[test]
fn wrappers_count_the_atom_of_a_tweedie_distribution() -> ndprob::Result<()> {
    let (d, at_zero) = (Tweedie::new(2.0, 1.5, 1.5)?, (-(2_f64.sqrt()) / 0.75).exp());
    let claims = Truncated::new(d.clone(), 1e-300, f64::INFINITY)?;
    assert!((claims.mean()?.item()? - 2.0 / (1.0 - at_zero)).abs() < 1e-8);
    let capped = Censored::new(d, f64::NEG_INFINITY, 200.0)?;
    assert!(
        (capped.variance()?.item()? - 1.5 * 8_f64.sqrt()).abs() < 1e-7
            && (capped.cdf(0.0)?.item()? - at_zero).abs() < 1e-15
    );
    Ok(())
}

#[test]
fn a_mean_that_diverges_does_so_with_its_gradient_too() -> ndprob::Result<()> {
    let heavy = InverseGamma::new(0.5, 1.0)?;
    let infinite = [
        Pareto::new(1.0, 0.5)?.into_dyn(),
        FisherSnedecor::new(3.0, 1.0)?.into_dyn(),
        GeneralizedPareto::new(0.0, 1.0, 1.5)?.into_dyn(),
        Mixture::new(Categorical::new([0.5, 0.5])?, InverseGamma::new([0.5, 3.0], 1.0)?)?.into_dyn(),
        Transformed::new(heavy.clone(), Transform::affine(1.0, 2.0)?)?.into_dyn(),
        heavy.into_dyn(),
    ];
    for d in infinite {
        assert_eq!(d.mean_grad()?.total(), f64::INFINITY, "{d:?}");
    }
    assert!(StudentT::<f64>::new(0.5, 1.0, 1.0)?.mean_grad()?.total().is_nan());
    // The others in its batch keep their slopes, which are −rate / (a − 1)².
    assert_eq!(InverseGamma::new([0.5, 3.0], 2.0)?.mean_grad()?.vector("concentration")?.to_vec(), [0.0, -0.5]);
    Ok(())
}
