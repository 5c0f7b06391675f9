//! Families from data, fields, directions, rankings and Archimedean copulas. benches/fields_peers.py times SciPy, NumPyro
//! and statsmodels on the same workloads.
//!
//! Times are for each event. The distributions are built beforehand.

mod common;

use common::ours;
use ndprob::ndarray::{Array1, Array2};
use ndprob::prelude::*;

fn time(name: &str, d: &DynDistribution<'_>, events: usize) -> ndprob::Result<()> {
    let key = Key::new(1);
    let x = d.sample_keyed(&[events], key)?;
    ours(&format!("{name} sample"), events, || d.sample_keyed(&[events], key));
    ours(&format!("{name} log_prob"), events, || d.log_prob(&x));
    if d.event_shape().is_empty() {
        let levels = Uniform::new(0.0, 1.0)?.sample_keyed(&[events], key)?;
        ours(&format!("{name} cdf"), events, || d.cdf(&x));
        ours(&format!("{name} icdf"), events, || d.icdf(&levels));
    }
    Ok(())
}

fn main() -> ndprob::Result<()> {
    let (data, even) = (Array1::linspace(0.0, 9.0, 1000).sin(), |dim| Array2::<f64>::eye(dim) * 0.5 + 0.5);
    let kernel = Array2::from_shape_fn((100, 100), |(i, j)| (-(i.abs_diff(j) as f64 / 10.0).powi(2) / 2.0).exp());
    let steps =
        (0..20).flat_map(|i| (1..20).flat_map(move |j| [[i * 20 + j - 1, i * 20 + j], [(j - 1) * 20 + i, j * 20 + i]]));
    let (lattice, many) = (steps.collect::<Vec<_>>(), 1 << 15);
    for (name, d, events) in [
        ("Empirical of 1000", Empirical::new(&data)?.into_dyn(), many),
        (
            "Histogram of 100",
            Histogram::new(Array1::linspace(0.0, 1.0, 101), Array1::linspace(1.0, 9.0, 100))?.into_dyn(),
            many,
        ),
        ("KernelDensity of 1000", KernelDensity::scott(&data)?.into_dyn(), 4096),
        ("PoissonBinomial of 20", PoissonBinomial::new(Array1::linspace(0.1, 0.9, 20))?.into_dyn(), many),
        ("OrderedProbit", OrderedProbit::new(0.3, [-1.0, 0.5, 2.0])?.into_dyn(), many),
        ("semidefinite normal of 100", MultivariateNormal::from_semidefinite(0.0, kernel)?.into_dyn(), 4096),
        ("MatrixNormal 5 by 8", MatrixNormal::new(0.0, even(5), even(8))?.into_dyn(), many),
        ("ZeroSumNormal of 10", ZeroSumNormal::new(2.0, 10)?.into_dyn(), many),
        (
            "ConditionalAutoregressive of 400",
            ConditionalAutoregressive::new([0.0; 400], 0.9, 2.0, &lattice)?.into_dyn(),
            1024,
        ),
        ("LKJ of 5", LKJ::new(5, 2.0)?.into_dyn(), many),
        ("VonMisesFisher of 3", VonMisesFisher::new([1.0; 3], 5.0)?.into_dyn(), many),
        ("VonMisesFisher of 10", VonMisesFisher::new([1.0; 10], 5.0)?.into_dyn(), many),
        ("UniformSphere of 3", UniformSphere::new(3)?.into_dyn(), many),
        ("UniformOrthogonal of 5", UniformOrthogonal::new(5)?.into_dyn(), 4096),
        ("MultivariateHypergeometric of 4", MultivariateHypergeometric::new([50, 120, 30, 200], 90)?.into_dyn(), many),
        ("PlackettLuce of 10", PlackettLuce::new(Array1::linspace(0.0, 2.0, 10))?.into_dyn(), many),
        ("ClaytonCopula of 3", ClaytonCopula::new(3, 2.0)?.into_dyn(), many),
        ("GumbelCopula of 3", GumbelCopula::new(3, 2.0)?.into_dyn(), many),
        ("FrankCopula of 3", FrankCopula::new(3, 2.0)?.into_dyn(), many),
    ] {
        time(name, &d, events)?;
    }
    Ok(())
}
