//! Every univariate family at ordinary parameters. `families_peers.py` has the same for SciPy and NumPy.

mod common;

use common::{N, ours};
use ndprob::prelude::*;
use ndprob::{Distribution, Result};

fn family(name: &str, d: Result<impl Distribution>) -> Result<()> {
    at_length(name, N, d)
}

/// Densities and draws are timed on `len` elements.
fn at_length(name: &str, len: usize, d: Result<impl Distribution>) -> Result<()> {
    let (d, key) = (d?, Key::new(1));
    let (x, levels) = (d.sample_keyed(&[len], key)?, Uniform::new(0.001, 0.999)?.sample_keyed(&[len / 16], key)?);
    ours(&format!("{name}/log_prob"), len, || d.log_prob(&x));
    ours(&format!("{name}/sample"), len, || d.sample_keyed(&[len], key));
    // Tails and quantiles take the same time for each element of a shorter array, and some peers are very slow.
    let x = x.narrow(ndprob::ndarray::Axis(0), 0, len / 16)?;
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
    family("Chi", Chi::new(3.5))?;
    family("Maxwell", Maxwell::new(2.0))?;
    family("Nakagami", Nakagami::new(1.5, 2.0))?;
    family("GeneralizedGamma", GeneralizedGamma::new(2.0, 1.5, 0.7))?;
    family("Burr", Burr::new(2.0, 3.0, 1.5))?;
    family("Dagum", Dagum::new(2.0, 3.0, 1.5))?;
    family("Lomax", Lomax::new(2.0, 3.5))?;
    family("BetaPrime", BetaPrime::new(2.5, 4.2, 2.0))?;
    family("Frechet", Frechet::new(1.0, 2.0, 3.5))?;
    family("Gompertz", Gompertz::new(0.5, 2.0))?;
    family("Levy", Levy::new(1.0, 2.0))?;
    family("Pert", Pert::new(0.0, 5.0, 2.0))?;
    family("JohnsonSU", JohnsonSU::new(0.5, 1.5, 1.0, 2.0))?;
    family("JohnsonSB", JohnsonSB::new(0.5, 1.5, 1.0, 2.0))?;
    family("LogitNormal", LogitNormal::new(0.5, 2.0))?;
    family("SinhArcsinh", SinhArcsinh::new(1.0, 2.0, 0.5, 1.5))?;
    family("BirnbaumSaunders", BirnbaumSaunders::new(2.0, 0.5))?;
    family("AsymmetricLaplace", AsymmetricLaplace::new(1.0, 2.0, 0.5))?;
    family("GeneralizedNormal", GeneralizedNormal::new(1.0, 2.0, 1.5))?;
    family("HalfStudentT", HalfStudentT::new(4.5, 2.0))?;
    family("TwoPieceStudentT", TwoPieceStudentT::new(4.5, 1.0, 2.0, 1.5))?;
    at_length("ExponentiallyModifiedNormal", 16384, ExponentiallyModifiedNormal::new(1.0, 2.0, 0.25))?;
    at_length("FoldedNormal", 16384, FoldedNormal::new(1.0, 2.0))?;
    at_length("TruncatedNormal", 16384, TruncatedNormal::new(1.0, 2.0, 0.0, 4.0))?;
    family("WrappedCauchy", WrappedCauchy::new(0.0, 0.5))?;
    at_length("Rice", 16384, Rice::new(3.0, 2.0))?;
    at_length("NoncentralChi2", 16384, NoncentralChi2::new(5.0, 3.0))?;
    at_length("NoncentralF", 16384, NoncentralF::new(5.0, 9.0, 3.0))?;
    at_length("NoncentralBeta", 16384, NoncentralBeta::new(2.5, 4.2, 3.0))?;
    at_length("NormalInverseGaussian", 16384, NormalInverseGaussian::new(1.0, 2.0, 1.5, 0.5))?;
    at_length("GeneralizedInverseGaussian", 16384, GeneralizedInverseGaussian::new(0.5, 2.0, 1.5))?;
    at_length("Tweedie", 16384, Tweedie::new(2.0, 1.5, 1.4))?;
    family("DiscreteLaplace", DiscreteLaplace::new(0.0, 2.0))?;
    at_length("NegativeHypergeometric", 16384, NegativeHypergeometric::new(200.0, 70.0, 40.0))?;
    at_length("Skellam", 16384, Skellam::new(12.5, 4.0))?;
    at_length("Zipf", 16384, Zipf::new(100.0, 1.2))?;
    at_length("Zeta", 16384, Zeta::new(3.5))?;
    at_length("LogSeries", 16384, LogSeries::new(0.7))?;
    at_length("GeneralizedPoisson", 16384, GeneralizedPoisson::new(6.0, 0.3))?;
    at_length("ConwayMaxwellPoisson", 16384, ConwayMaxwellPoisson::new(12.0, 1.3))?;
    at_length("BetaNegativeBinomial", 16384, BetaNegativeBinomial::new(4.0, 2.5, 6.0))?;
    at_length("NoncentralT", 256, NoncentralT::new(8.0, 1.5))?;
    at_length("StudentizedRange", 256, StudentizedRange::new(4.0, 12.0))?;
    at_length("Stable", 256, Stable::new(1.5, 0.5, 1.0, 2.0))?;
    family("Categorical", Categorical::new([0.05, 0.1, 0.2, 0.3, 0.15, 0.1, 0.06, 0.04]))?;
    family("OrderedLogistic", OrderedLogistic::new(0.5, [-2.0, -0.5, 0.7, 1.5, 3.0]))?;
    Ok(())
}
