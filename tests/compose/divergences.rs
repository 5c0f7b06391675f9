//! Kullback–Leibler divergences.

use crate::compose::support::*;
use ndprob::ndarray::{ArrayD, arr0};
use ndprob::prelude::*;
use ndprob::{Distribution, ErrorKind, Result};

type Inputs = [ArrayD<f64>];

/// Checks the gradients for both arguments. The inputs are their real parameters, and the first `split` are `p`'s.
fn check_gradients<P: Distribution, Q: Distribution>(
    what: &str,
    inputs: &Inputs,
    split: usize,
    p: fn(&Inputs) -> Result<P>,
    q: fn(&Inputs) -> Result<Q>,
) {
    let each = |x: &Inputs| kl_divergence(&p(x)?, &q(&x[split..])?);
    let weights = wiggles(each(inputs).unwrap().shape());
    let (by_p, by_q) =
        kl_divergence_grad_weighted(&p(inputs).unwrap(), &q(&inputs[split..]).unwrap(), &weights).unwrap();
    let found: Vec<_> = by_p.params().chain(by_q.params()).map(|(_, slope)| slope.to_owned()).collect();
    assert_eq!(found.len(), inputs.len(), "{what}");
    check_slopes(what, inputs, &found, &|x| Ok((each(x)? * &weights).sum()));
}

fn numbers(values: &[f64]) -> Vec<ArrayD<f64>> {
    values.iter().map(|&value| arr0(value).into_dyn()).collect()
}

/// Checks every ordered pair that has a reference value, and counts them.
macro_rules! every_pair {
    ($count:ident; $($family:ident $arguments:tt $p:tt $q:tt),+) => {
        every_pair!(@rows $count; [$($family $arguments $q),+]; $($family $arguments $p),+)
    };
    (@rows $count:ident; $columns:tt; $($family:ident $arguments:tt $p:tt),+) => {
        $(every_pair!(@row $count; $family $arguments $p; $columns);)+
    };
    (@row $count:ident; $first:ident $own:tt $p:tt; [$($second:ident $other:tt $q:tt),+]) => {$(
        $count += check_pair(concat!(stringify!($first), " ", stringify!($second)), (&$p, every_pair!(@build $first $own)), (&$q, every_pair!(@build $second $other)));
    )+};
    (@build $family:ident ($($fixed:literal;)? $(#$index:literal)+)) => {
        |x: &Inputs| $family::new($($fixed,)? $(x[$index].clone()),+)
    };
}

type Member<'m, D> = (&'m [f64], fn(&Inputs) -> Result<D>);

fn check_pair<P: Distribution, Q: Distribution>(
    name: &str,
    (own, p): Member<'_, P>,
    (other, q): Member<'_, Q>,
) -> usize {
    let Some(expected) = reference(name) else { return 0 };
    let inputs = numbers(&[own, other].concat());
    let found = kl_divergence(&p(&inputs).unwrap(), &q(&inputs[own.len()..]).unwrap()).unwrap();
    all_close(name, &found, &expected, 1e-12);
    if expected[0].is_finite() {
        check_gradients(name, &inputs, own.len(), p, q);
    }
    1
}

#[test]
fn univariate_pairs_match_torch_and_finite_differences() {
    let mut count = 0;
    every_pair!(count;
        Normal (#0 #1) [0.3, 1.2] [-0.5, 2.0],
        Laplace (#0 #1) [0.4, 0.7] [1.0, 1.5],
        Gumbel (#0 #1) [0.2, 0.8] [0.6, 1.7],
        Uniform (#0 #1) [0.25, 0.75] [-0.5, 1.5],
        Pareto (#0 #1) [1.5, 3.5] [0.2, 1.5],
        Gamma (#0 #1) [2.5, 1.5] [0.8, 0.6],
        Exponential (#0) [1.3] [0.4],
        Chi2 (#0) [3.0] [7.0],
        Beta (#0 #1) [2.0, 3.5] [0.7, 1.4],
        ContinuousBernoulli (#0) [0.3] [0.8]
    );
    every_pair!(count; Poisson (#0) [2.5] [0.7], Bernoulli (#0) [0.2] [0.65], Binomial (9.0; #0) [0.2] [0.65]);
    every_pair!(count; Weibull (#0 #1) [1.5, 2.5] [0.8, 1.25]);
    every_pair!(count; Geometric (#0) [0.2] [0.65]);
    every_pair!(count; Cauchy (#0 #1) [0.1, 0.9] [2.0, 0.4]);
    every_pair!(count; HalfNormal (#0) [0.6] [1.9]);
    every_pair!(count; HalfCauchy (#0) [0.6] [1.9]);
    every_pair!(count; LogNormal (#0 #1) [0.3, 1.2] [-0.5, 2.0]);
    every_pair!(count; InverseGamma (#0 #1) [2.5, 1.5] [0.8, 0.6]);
    let is_pair = |line: &&str| line.starts_with(char::is_uppercase) && line.split('\t').next().unwrap().contains(' ');
    assert_eq!(count, include_str!("reference.txt").lines().filter(is_pair).count());
}

#[test]
fn multivariate_pairs_match_torch_and_finite_differences() -> Result<()> {
    let (loc, centre) = (array(&[3], &[0.5, -1.0, 2.0]), array(&[3], &[0.0, 0.3, 1.0]));
    let (a, b) = (array(&[3, 3], A.as_flattened()), array(&[3, 3], B.as_flattened()));
    let (own, other) = (array(&[3], &[0.5, 1.0, 2.0]), array(&[3], &[1.5, 0.4, 0.9]));
    let ps = [vec![loc.clone(), a.clone()], vec![loc, array(&[3, 2], &[1.0, 0.2, 0.5, -0.7, 0.0, 0.9]), own.clone()]];
    let qs = [vec![centre.clone(), b.clone()], vec![centre, array(&[3, 1], &[0.3, -1.1, 0.6]), other.clone()]];
    let dense = |x: &Inputs| MultivariateNormal::new(x[0].clone(), symmetric(&x[1]));
    let low_rank = |x: &Inputs| LowRankMultivariateNormal::new(x[0].clone(), x[1].clone(), x[2].clone());
    let wishart = |x: &Inputs| Wishart::new(x[0].clone(), symmetric(&x[1]));
    let dirichlet = |x: &Inputs| Dirichlet::new(x[0].clone());
    let categorical = |x: &Inputs| Categorical::new(x[0].clone());
    macro_rules! check {
        ($name:literal[$index:literal], $p:ident($own:expr), $q:ident($other:expr)) => {
            close($name, kl_divergence(&$p(&$own)?, &$q(&$other)?)?.item()?, reference($name).unwrap()[$index], 1e-12);
            check_gradients($name, &[&$own[..], &$other[..]].concat(), $own.len(), $p, $q);
        };
    }
    check!("normals"[0], dense(ps[0]), dense(qs[0]));
    check!("normals"[1], dense(ps[0]), low_rank(qs[1]));
    check!("normals"[2], low_rank(ps[1]), dense(qs[0]));
    check!("normals"[3], low_rank(ps[1]), low_rank(qs[1]));
    let (first, second) = ([array(&[], &[4.5]), a.clone()], [array(&[], &[7.0]), b.clone()]);
    check!("wishart"[0], wishart(first), wishart(second));
    let logistic = |x: &Inputs| LogisticNormal::new(x[0].clone(), x[1].clone());
    let (first, second) = ([ps[0][0].clone(), own.clone()], [qs[0][0].clone(), other.clone()]);
    check!("LogisticNormal"[0], logistic(first), logistic(second));
    let (own, other) = ([own], [other]);
    let one_hot = |x: &Inputs| OneHotCategorical::new(x[0].clone());
    check!("OneHotCategorical"[0], one_hot(own), one_hot(other));
    check!("Dirichlet"[0], dirichlet(own), dirichlet(other));
    check!("Categorical"[0], categorical(own), categorical(other));
    let precision = |x: &Inputs| MultivariateNormal::from_precision(x[0].clone(), symmetric(&x[1]));
    check_gradients("broadcast", &[wiggles(&[2, 3]), a, array(&[], &[0.3]), b], 2, dense, precision);
    Ok(())
}

#[test]
fn edges_and_huge_parameters_keep_their_digits() -> Result<()> {
    assert!(kl_divergence(&Uniform::new(0.0f64, 1.0)?, &Beta::new(1.0, 1.0)?)?.item()?.abs() < 1e-15);
    let (p, q) = (Categorical::from_logits([0.0, -INF, -INF])?, Categorical::from_logits([0.0, 0.0, -INF])?);
    close("categories", kl_divergence(&p, &q)?.item()?, 2f64.ln(), 1e-15);
    let (by_p, by_q) = kl_divergence_grad(&p, &q)?;
    all_close("by p", by_p.param("logits")?, &[0.0; 3], 0.0);
    all_close("by q", by_q.param("logits")?, &[-0.5, 0.5, 0.0], 1e-15);
    assert_eq!(kl_divergence(&q, &p)?.item()?, INF);
    let huge = kl_divergence(&Gamma::new(1e15, 1.0)?, &Gamma::from_scale(1e15 + 2f64.powi(25), 1.0)?)?;
    all_close("huge gammas", &huge, &reference("huge gammas").unwrap(), 1e-12);
    let step = 0.5f64.powi(40);
    close(
        "close scales",
        kl_divergence(&Normal::new(0.0, 1.0 + step)?, &Normal::new(0.0, 1.0)?)?.item()?,
        step * step,
        1e-11,
    );
    let certain = kl_divergence(&Bernoulli::new([0.0, 1.0, 0.5])?, &Bernoulli::from_logits([-INF, -800.0, INF])?)?;
    all_close("certain", &certain, &[0.0, 800.0, INF], 1e-15);
    close(
        "single",
        kl_divergence(&Poisson::new(0.0f32)?, &Poisson::from_log_rate(1.0)?)?.item()?.into(),
        1f64.exp(),
        1e-7,
    );
    Ok(())
}

#[test]
fn wrappers_pass_the_divergence_through() -> Result<()> {
    let joined = |x: &Inputs| Independent::new(Normal::new(x[0].clone(), x[1].clone())?, 1);
    let inputs = [wiggles(&[2, 3]), array(&[], &[1.0]), array(&[3], &[0.0; 3]), array(&[], &[1.0])];
    let expected = inputs[0].mapv(|loc| loc * loc / 2.0).sum_axis(ndprob::ndarray::Axis(1));
    all_close("independent", &kl_divergence(&joined(&inputs)?, &joined(&inputs[2..])?)?, &expected, 1e-14);
    check_gradients("independent", &inputs, 2, joined, joined);
    let moved = |loc: f64, scale: f64| {
        Transformed::new(Normal::new(loc, 1.0)?, Transform::tanh().then(Transform::affine(0.0, scale)?))
    };
    let (by_p, _) = kl_divergence_grad(&moved(2.0, 3.0)?, &moved(0.0, 3.0)?)?;
    assert_eq!(
        (by_p.total(), by_p.param("base.loc")?.item()?, by_p.param("transform.1.loc")?.item()?),
        (2.0, 2.0, 0.0)
    );
    fails(kl_divergence(&moved(2.0, 3.0)?, &moved(0.0, 4.0)?), ErrorKind::Unsupported, "transforms are the same");
    let (normal, cauchy) = (Normal::new(0.0, 1.0)?, Cauchy::new(0.0, 1.0)?);
    close(
        "cross",
        cross_entropy(&normal, &Normal::new(2.0, 1.0)?)?.item()?,
        2.5 + std::f64::consts::TAU.ln() / 2.0,
        1e-15,
    );
    fails(kl_divergence(&normal, &cauchy), ErrorKind::Unsupported, "KL(Normal ‖ Cauchy)");
    fails(kl_divergence(&normal, &joined(&inputs)?), ErrorKind::Shape, "event shapes");
    Ok(())
}

#[test]
fn the_estimate_and_its_error_match_the_closed_form() -> Result<()> {
    // The log-ratio is normal, with mean loc² / 2 and standard deviation |loc|.
    let (p, q) = (Normal::new(0.0, 1.0)?, Normal::new([1.0, -3.0], 1.0)?);
    let estimate = kl_monte_carlo_keyed(&p, &q, 90_000, Key::new(2))?;
    all_close("error", &estimate.standard_error, &[1.0 / 300.0, 3.0 / 300.0], 0.01);
    let scores = (&estimate.value - &array(&[2], &[0.5, 4.5])) / &estimate.standard_error;
    assert!(scores.iter().all(|score| score.abs() < 4.0), "{scores}");
    assert_eq!(kl_monte_carlo_keyed(&p, &Gamma::new(1.0, 1.0)?, 100, Key::new(2))?.value.item()?, INF);
    fails(kl_monte_carlo_keyed(&p, &q, 1, Key::new(2)), ErrorKind::InvalidValue, "at least 2");
    fails(
        kl_monte_carlo_keyed(&Poisson::new(1.0)?, &p, 9, Key::new(2)),
        ErrorKind::Unsupported,
        "probabilities with densities",
    );
    Ok(())
}

mod namesake {
    use ndprob::custom::{Family, Summary};
    use ndprob::math::{Real, Tails, softplus};

    /// Logistic, whatever it is called.
    #[derive(Clone, Copy)]
    struct At<R>(R);

    impl<R: Real> Family<R> for At<R> {
        fn log_kernel(self, x: R) -> R {
            -softplus(x - self.0) - softplus(self.0 - x)
        }

        fn tails(self, x: R) -> Tails<R> {
            Tails::from_logit(x - self.0)
        }
    }

    impl Summary for At<f64> {}

    ndprob::family! {
        pub struct Exponential;
        fn new(rate: Positive) -> At { At(rate) }
    }
}

#[test]
fn a_custom_family_is_not_taken_for_its_namesake() -> ndprob::Result<()> {
    let (custom, own) = (namesake::Exponential::new(2.0)?, Exponential::new(1.0)?);
    crate::assert_fails(kl_divergence(&custom, &own), ndprob::ErrorKind::Unsupported, "no closed form");
    crate::assert_fails(kl_divergence(&own, &custom), ndprob::ErrorKind::Unsupported, "no closed form");
    Ok(())
}
