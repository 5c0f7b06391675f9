//! Every univariate family at ordinary parameters. `families_peers.py` has the same for SciPy and NumPy.

mod common;

use common::{N, ours};
use ndprob::prelude::*;
use ndprob::{Distribution, Result};

fn family(name: &str, d: Result<impl Distribution>) -> Result<()> {
    let (d, key) = (d?, Key::new(1));
    let (x, levels) = (d.sample_keyed(&[N], key)?, Uniform::new(0.001, 0.999)?.sample_keyed(&[N], key)?);
    ours(&format!("{name}/log_prob"), N, || d.log_prob(&x));
    ours(&format!("{name}/sample"), N, || d.sample_keyed(&[N], key));
    // Tails and quantiles take the same time for each element of a shorter array, and some peers are very slow.
    let (x, levels) =
        (x.narrow(ndprob::ndarray::Axis(0), 0, N / 16)?, levels.narrow(ndprob::ndarray::Axis(0), 0, N / 16)?);
    ours(&format!("{name}/cdf"), x.len(), || d.cdf(&x));
    ours(&format!("{name}/icdf"), x.len(), || d.icdf(&levels));
    Ok(())
}

fn main() -> Result<()> {
    family("Normal", Normal::new(1.0, 2.0))?;
    family("Cauchy", Cauchy::new(1.0, 2.0))?;
    family("Laplace", Laplace::new(1.0, 2.0))?;
    family("Logistic", Logistic::new(1.0, 2.0))?;
    family("Gumbel", Gumbel::new(1.0, 2.0))?;
    family("LogNormal", LogNormal::new(0.0, 0.5))?;
    family("Uniform", Uniform::new(1.0, 3.0))?;
    family("LogUniform", LogUniform::new(1.0, 30.0))?;
    family("Exponential", Exponential::new(2.0))?;
    family("Gamma", Gamma::new(2.5, 2.0))?;
    family("InverseGamma", InverseGamma::new(2.5, 2.0))?;
    family("Chi2", Chi2::new(5.0))?;
    family("Beta", Beta::new(2.5, 4.2))?;
    family("Kumaraswamy", Kumaraswamy::new(2.5, 4.2))?;
    family("StudentT", StudentT::new(4.5, 1.0, 2.0))?;
    family("HalfNormal", HalfNormal::new(2.0))?;
    family("HalfCauchy", HalfCauchy::new(2.0))?;
    family("Rayleigh", Rayleigh::new(2.0))?;
    family("FisherSnedecor", FisherSnedecor::new(5.0, 9.0))?;
    family("Weibull", Weibull::new(2.0, 1.5))?;
    family("LogLogistic", LogLogistic::new(2.0, 3.5))?;
    family("Pareto", Pareto::new(2.0, 3.5))?;
    family("GeneralizedPareto", GeneralizedPareto::new(1.0, 2.0, 0.2))?;
    family("GeneralizedExtremeValue", GeneralizedExtremeValue::new(1.0, 2.0, 0.2))?;
    family("VonMises", VonMises::new(0.0, 2.5))?;
    family("Triangular", Triangular::new(0.0, 4.0, 1.0))?;
    family("InverseGaussian", InverseGaussian::new(1.5, 3.0))?;
    family("SkewNormal", SkewNormal::new(1.0, 2.0, 3.0))?;
    family("ContinuousBernoulli", ContinuousBernoulli::new(0.25))?;
    family("RelaxedBernoulli", RelaxedBernoulli::new(0.7, 0.3))?;
    family("Bernoulli", Bernoulli::new(0.3))?;
    family("Geometric", Geometric::new(0.2))?;
    family("Poisson", Poisson::new(12.5))?;
    family("Binomial", Binomial::new(40.0, 0.3))?;
    family("NegativeBinomial", NegativeBinomial::new(5.5, 0.6))?;
    family("BetaBinomial", BetaBinomial::new(30.0, 2.5, 4.2))?;
    family("Hypergeometric", Hypergeometric::new(200.0, 70.0, 40.0))?;
    family("DiscreteUniform", DiscreteUniform::new(1.0, 100.0))?;
    family("Categorical", Categorical::new([0.05, 0.1, 0.2, 0.3, 0.15, 0.1, 0.06, 0.04]))?;
    family("OrderedLogistic", OrderedLogistic::new(0.5, [-2.0, -0.5, 0.7, 1.5, 3.0]))?;
    Ok(())
}
