//! Families, transforms and divergences that are written from outside the crate.

use crate::compose::support::{INF, all_close, array, check_slopes, close, slopes};
use ndprob::custom::{Column, Curve, Domain, EventFamily, Family, Noise, Summary, register_kl};
use ndprob::math::{
    Real, Tails, abs, digamma, exp, exp_m1, incomplete_beta, incomplete_gamma, ln, ln_1p, ln_beta, ln_gamma, sigmoid,
    softplus, square,
};
use ndprob::ndarray::{Array1, ArrayD};
use ndprob::prelude::*;
use ndprob::{ErrorKind, Result, formula};

/// The generalised beta distribution of the second kind, with a location.
#[derive(Clone, Copy)]
struct BetaPrimeAt<R> {
    loc: R,
    scale: R,
    power: R,
    shapes: [R; 2],
}

impl<R: Real> Family<R> for BetaPrimeAt<R> {
    const ITERATIVE: bool = true;
    // One name is misspelt and one is missing, which may cost time but no term.
    const NORMALIZER_USES: &[&str] = &["scael", "power", "p"];

    fn support(self) -> (R, R) {
        (self.loc, R::of(INF))
    }

    #[inline(always)]
    fn log_normalizer(self) -> R {
        ln(self.power / self.scale) - ln_beta(self.shapes[0], self.shapes[1])
    }

    #[inline(always)]
    fn log_kernel(self, x: R) -> R {
        let (log, [p, q]) = (ln((x - self.loc) / self.scale), self.shapes);
        (self.power * p - 1.0) * log - (p + q) * softplus(self.power * log)
    }

    fn tails(self, x: R) -> Tails<R> {
        incomplete_beta(self.shapes[0], self.shapes[1], sigmoid(self.power * ln((x - self.loc) / self.scale)))
    }
}

impl Summary for BetaPrimeAt<f64> {}

ndprob::family! {
    struct FiveParameters;
    fn new(loc: Finite, scale: Positive, power: Positive, p: Positive, q: Positive) -> BetaPrimeAt { BetaPrimeAt { loc, scale, power, shapes: [p, q] } }
}

ndprob::family! {
    struct FourParameters;
    fn new(scale: Positive, power: Positive, p: Positive, q: Positive) -> BetaPrimeAt { BetaPrimeAt { loc: R::of(0.0), scale, power, shapes: [p, q] } }
}

fn check_gradients<D: ndprob::Distribution>(
    parameters: &[ArrayD<f64>],
    build: fn(&[ArrayD<f64>]) -> Result<D>,
) -> Result<()> {
    // Short calls, tiles and tables each take their own way.
    for len in [3, 40, 3000] {
        let (d, x) = (build(parameters)?, Array1::linspace(0.6, 4.0, len).into_shape_with_order(vec![len, 1]).unwrap());
        let share = 1.0 / len as f64;
        check_slopes("log_prob", parameters, &slopes(&d.log_prob_grad_weighted(&x, share)?), &|own| {
            Ok(build(own)?.log_prob_sum(&x)? * share)
        });
        check_slopes("log_sf", parameters, &slopes(&d.log_sf_grad_weighted(&x, share)?), &|own| {
            Ok(build(own)?.log_sf(&x)?.sum() * share)
        });
        let mut by_scale = [0.0];
        d.index_batch(ndprob::ndarray::Axis(0), 0)?.add_log_prob_grad(&x, [("scale", &mut by_scale)])?;
        close("short", by_scale[0], d.log_prob_grad_weighted(&x, [1.0, 0.0])?.scalar("scale")?, 1e-12);
    }
    let d = build(parameters)?;
    check_slopes("icdf", parameters, &slopes(&d.icdf_grad(0.3)?), &|own| Ok(build(own)?.icdf(0.3)?.sum()));
    check_slopes("entropy", parameters, &slopes(&d.entropy_grad()?), &|own| Ok(build(own)?.entropy()?.sum()));
    check_slopes("mean", parameters, &slopes(&d.mean_grad()?), &|own| Ok(build(own)?.mean()?.sum()));
    Ok(())
}

#[test]
fn families_of_four_and_five_parameters_have_every_gradient() -> Result<()> {
    let all =
        [array(&[], &[0.2]), array(&[], &[1.5]), array(&[2], &[2.0, 1.3]), array(&[], &[1.7]), array(&[], &[3.0])];
    check_gradients(&all, |own| {
        FiveParameters::new(own[0].clone(), own[1].clone(), own[2].clone(), own[3].clone(), own[4].clone())
    })?;
    check_gradients(&all[1..], |own| {
        FourParameters::new(own[0].clone(), own[1].clone(), own[2].clone(), own[3].clone())
    })
}

/// Its survival function is (1 + x²)^−a.
#[derive(Clone, Copy)]
struct BurrAt<R>(R);

impl<R: Real> Family<R> for BurrAt<R> {
    fn support(self) -> (R, R) {
        (R::of(0.0), R::of(INF))
    }

    fn log_kernel(self, x: R) -> R {
        ln(self.0 * x * 2.0) - (self.0 + 1.0) * ln_1p(square(x))
    }

    fn tails(self, x: R) -> Tails<R> {
        Tails::from_log_sf(-self.0 * ln_1p(square(x)))
    }
}

impl Summary for BurrAt<f64> {}

ndprob::family! {
    struct Burr;
    fn new(a: Positive) -> BurrAt { BurrAt(a) }
}

#[test]
fn a_mean_that_diverges_is_infinite_though_the_formula_overflows_first() -> Result<()> {
    all_close("means", &Burr::new([0.5, 1.0, 1.5])?.mean()?, &[INF, std::f64::consts::FRAC_PI_2, 1.0], 1e-10);
    Ok(())
}

#[test]
fn special_functions_match_their_closed_forms() {
    close("ln_gamma", ln_gamma(5.0), 24_f64.ln(), 1e-15);
    close("digamma", digamma(2.0), 1.0 - 0.577_215_664_901_532_9, 1e-15);
    close("incomplete_gamma", incomplete_gamma(2.0, 900.0).log_sf, 901_f64.ln() - 900.0, 1e-15);
    close("incomplete_beta", incomplete_beta(3.0, 1.0, 0.1).cdf, 1e-3, 1e-14);
}

ndprob::event_family! {
    struct LaplacesAt<'t> { loc: Column<'t>, scale: Column<'t>, dim: usize }
    struct Laplaces;
}

impl<'t> EventFamily<'t> for LaplacesAt<'t> {
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        formula!([x, loc = self.loc, scale = self.scale] => -abs(x - loc) / scale - ln(scale * 2.0)).sum()
    }

    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        self.loc + self.scale * (noise.exponential(self.dim) - noise.exponential(self.dim))
    }
}

fn laplaces(loc: [[f64; 3]; 2], scale: f64) -> Result<Laplaces<'static>> {
    Laplaces::declare(|own| {
        let dim = own.vector("loc", loc, Domain::Finite)?;
        own.number("scale", scale, Domain::Positive)?;
        own.event(&[dim])
    })
}

ndprob::event_family! {
    struct LevelAt<'t> { share: ndprob::custom::Derived<'t>, dim: usize }
    struct Level;
}

impl<'t> EventFamily<'t> for LevelAt<'t> {
    fn log_prob(self, x: Column<'t>) -> Column<'t> {
        formula!([x, share = self.share.get()] => -abs(x - share)).sum()
    }

    fn draw(self, noise: &mut Noise<'t>) -> Column<'t> {
        self.share.get() + noise.exponential(self.dim) - noise.exponential(self.dim)
    }
}

#[test]
fn a_table_reads_the_events_length_even_if_it_is_declared_first() -> Result<()> {
    let d = Level::<f64>::declare(|own| {
        own.number("total", 6.0, Domain::Finite)?;
        own.derive("share", 1, &["total", "dim"], |[total, dim, ..]| total / dim)?;
        own.event(&[3])
    })?;
    // Only the longer call computes the table before its tiles.
    for count in [1, 5000] {
        assert_eq!(d.log_prob_sum(ndprob::ndarray::Array2::<f64>::zeros((count, 3)))?, -6.0 * count as f64);
    }
    Ok(())
}

#[test]
fn an_event_family_and_its_divergence_match_the_built_in_ones() -> Result<()> {
    let loc = [[0.0, 1.0, -2.0], [0.5, 0.2, 3.0]];
    let known = |scale: f64| Independent::new(Laplace::new(loc, scale)?, 1);
    let (own, x) = (laplaces(loc, 2.0)?, laplaces(loc, 2.0)?.sample_keyed(&[4000], Key::new(1))?);
    assert!(ndprob::monte_carlo::ks_test(&x, &Laplace::new(loc, 2.0)?)?.p_value > 0.01);
    all_close("log_prob", &own.log_prob(&x)?, &known(2.0)?.log_prob(&x)?, 1e-14);
    all_close(
        "slopes",
        own.log_prob_grad(&x)?.param("scale")?,
        known(2.0)?.log_prob_grad(&x)?.param("base.scale")?,
        1e-11,
    );
    crate::assert_fails(laplaces(loc, -1.0), ErrorKind::InvalidParameter, "scale");

    crate::assert_fails(kl_divergence(&own, &own), ErrorKind::Unsupported, "no closed form");
    register_kl::<Laplaces, Laplaces>(|p, q| {
        Some(
            formula!([gap = p.get("loc")? - q.get("loc")?, a = p.get("scale")?, b = q.get("scale")?] => ln(b / a) + (abs(gap) + a * exp(-abs(gap) / a)) / b - 1.0),
        )
    });
    let shifted = |d| Transformed::new(d, Transform::exp());
    all_close(
        "kl",
        &kl_divergence(&shifted(own)?, &shifted(laplaces(loc, 3.0)?)?)?,
        &kl_divergence(&known(2.0)?, &known(3.0)?)?,
        1e-14,
    );
    Ok(())
}

/// It falls, which the crate must find out for itself.
struct Decay;

impl Curve<1> for Decay {
    const NAME: &str = "Decay";
    const PARAMETERS: [(&str, Domain); 1] = [("rate", Domain::Positive)];

    fn forward<R: Real>(x: R, [rate]: [R; 1]) -> R {
        exp_m1(-rate * x)
    }

    fn inverse<R: Real>(y: R, [rate]: [R; 1]) -> R {
        -ln_1p(y) / rate
    }

    fn log_slope<R: Real>(x: R, [rate]: [R; 1]) -> R {
        ln(rate) - rate * x
    }
}

#[test]
fn a_curve_of_ones_own_has_tails_and_gradients() -> Result<()> {
    // At equal rates the image is uniform from −1 to 0.
    let build = |own: &[ArrayD<f64>]| {
        Transformed::new(Exponential::new(own[0].clone())?, Transform::from_curve(Decay, (own[1].clone(),))?)
    };
    let inputs = [array(&[], &[2.0]), array(&[], &[2.0]), array(&[2], &[-0.9, -0.25])];
    all_close("cdf", &build(&inputs)?.cdf(&inputs[2])?, &[0.1, 0.75], 1e-14);
    close("mean", build(&inputs)?.mean()?.item()?, -0.5, 1e-12);
    check_slopes("log_prob", &inputs, &slopes(&build(&inputs)?.log_prob_grad(&inputs[2])?), &|own| {
        build(own)?.log_prob_sum(&own[2])
    });
    crate::assert_fails(Transform::from_curve(Decay, (0.0,)), ErrorKind::InvalidParameter, "rate");
    Ok(())
}

#[test]
fn a_family_from_outside_takes_vars() -> Result<()> {
    let inputs = [0.3, 1.5, 2.0, 2.5, 3.5].map(|value| array(&[], &[value]));
    crate::autodiff::distributions::check_calls("five parameters", &inputs, &|v| {
        Ok(FiveParameters::new(v[0], v[1], v[2], v[3], v[4])?.into_dyn())
    })
}

#[test]
fn a_family_of_ones_own_is_described_and_fitted() -> Result<()> {
    let (truth, catalog) =
        (FourParameters::new(2.0, 3.0, 0.8, 1.5)?, ndprob::Catalog::<f64>::new().with::<FourParameters>());
    let data = truth.sample_keyed(&[2000], Key::new(1))?;
    assert_eq!(catalog.build(&truth.describe()?)?.sample_keyed(&[2000], Key::new(1))?, data);
    let fit = FourParameters::fit(&data, ndprob::ndarray::Axis(0))?;
    let gain = fit.log_likelihood().sum() - truth.log_prob_sum(&data)?;
    assert!(fit.converged() && gain > 0.0 && gain < 9.0, "{fit:?}");
    Ok(())
}
