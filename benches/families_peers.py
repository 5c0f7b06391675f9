"""The workloads of families.rs in SciPy, with NumPy's sampler where it has one."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.stats as st
from timing import N, best_time, report

rng = np.random.Generator(np.random.SFC64(1))


def family(name: str, d: Any, sampler: Callable[..., object] | None = None, size: int = N) -> None:  # noqa: ANN401
    if not all(wanted.split("/")[0] in name for wanted in sys.argv[1:2] if wanted[:1].isupper()):
        return
    x, levels = d.rvs(size, random_state=rng).astype(float), rng.uniform(0.001, 0.999, size)
    numpy = {"numpy": partial(sampler, size=size)} if sampler else {}
    report(f"{name}/sample", size, scipy=partial(d.rvs, size, random_state=rng), **numpy)
    density = d.logpmf if hasattr(d.dist, "pmf") else d.logpdf
    for method, call, values, most in [
        ("log_prob", density, x, size),
        ("cdf", d.cdf, x, size // 16),
        ("icdf", d.ppf, levels, size // 16),
    ]:
        # Some of SciPy's generic methods would take minutes at full length.
        few, more = (best_time(partial(call, values[:length]), budget=0.0) for length in (2, 8))
        length = int(min(most, max(4, 3e8 / max(more - few, 1))))
        report(f"{name}/{method}", length, scipy=partial(call, values[:length]))


family("Normal", st.norm(1, 2), partial(rng.normal, 1, 2))
family("Cauchy", st.cauchy(1, 2))
family("Laplace", st.laplace(1, 2), partial(rng.laplace, 1, 2))
family("Logistic", st.logistic(1, 2), partial(rng.logistic, 1, 2))
family("Gumbel", st.gumbel_r(1, 2), partial(rng.gumbel, 1, 2))
family("LogNormal", st.lognorm(0.5), partial(rng.lognormal, 0, 0.5))
family("Uniform", st.uniform(1, 2), partial(rng.uniform, 1, 3))
family("LogUniform", st.loguniform(1, 30))
family("Exponential", st.expon(0, 0.5), partial(rng.exponential, 0.5))
family("Gamma", st.gamma(2.5, 0, 0.5), partial(rng.gamma, 2.5, 0.5))
family("InverseGamma", st.invgamma(2.5, 0, 2))
family("Chi2", st.chi2(5), partial(rng.chisquare, 5))
family("Beta", st.beta(2.5, 4.2), partial(rng.beta, 2.5, 4.2))
family("StudentT", st.t(4.5, 1, 2), partial(rng.standard_t, 4.5))
family("HalfNormal", st.halfnorm(0, 2))
family("HalfCauchy", st.halfcauchy(0, 2))
family("Rayleigh", st.rayleigh(0, 2), partial(rng.rayleigh, 2))
family("FisherSnedecor", st.f(5, 9), partial(rng.f, 5, 9))
family("Weibull", st.weibull_min(1.5, 0, 2), partial(rng.weibull, 1.5))
family("LogLogistic", st.fisk(3.5, 0, 2))
family("Pareto", st.pareto(3.5, 0, 2), partial(rng.pareto, 3.5))
family("GeneralizedPareto", st.genpareto(0.2, 1, 2))
family("GeneralizedExtremeValue", st.genextreme(-0.2, 1, 2))
family("VonMises", st.vonmises(2.5), partial(rng.vonmises, 0, 2.5))
family("Triangular", st.triang(0.25, 0, 4), partial(rng.triangular, 0, 1, 4))
family("InverseGaussian", st.invgauss(0.5, 0, 3), partial(rng.wald, 1.5, 3))
family("SkewNormal", st.skewnorm(3, 1, 2))
family("ContinuousBernoulli", st.truncexpon(np.log(3), 0, 1 / np.log(3)))
family("Bernoulli", st.bernoulli(0.3), partial(rng.binomial, 1, 0.3))
family("Geometric", st.geom(0.2, -1), partial(rng.geometric, 0.2))
family("Poisson", st.poisson(12.5), partial(rng.poisson, 12.5))
family("Binomial", st.binom(40, 0.3), partial(rng.binomial, 40, 0.3))
family("NegativeBinomial", st.nbinom(5.5, 0.4), partial(rng.negative_binomial, 5.5, 0.4))
family("BetaBinomial", st.betabinom(30, 2.5, 4.2))
family("Hypergeometric", st.hypergeom(200, 70, 40), partial(rng.hypergeometric, 70, 130, 40))
family("DiscreteUniform", st.randint(1, 101), partial(rng.integers, 1, 101))

# SciPy has neither of these by name, so it gets their tables of probabilities.
family("Chi", st.chi(3.5))
family("Maxwell", st.maxwell(0, 2))
family("Nakagami", st.nakagami(1.5, 0, 2))
family("GeneralizedGamma", st.gengamma(1.5, 0.7, 0, 2))
family("Burr", st.burr12(3, 1.5, 0, 2))
family("Dagum", st.burr(3, 1.5, 0, 2))
family("Lomax", st.lomax(3.5, 0, 2))
family("BetaPrime", st.betaprime(2.5, 4.2, 0, 2))
family("Frechet", st.invweibull(3.5, 1, 2))
family("Gompertz", st.gompertz(0.5, 0, 0.5))
family("Levy", st.levy(1, 2))
family("Pert", st.beta(2.6, 3.4, 0, 5))
family("JohnsonSU", st.johnsonsu(0.5, 1.5, 1, 2))
family("JohnsonSB", st.johnsonsb(0.5, 1.5, 1, 2))
family("LogitNormal", st.johnsonsb(-0.25, 0.5))
family("BirnbaumSaunders", st.fatiguelife(0.5, 0, 2))
family("AsymmetricLaplace", st.laplace_asymmetric(0.5, 1, 2))
family("GeneralizedNormal", st.gennorm(1.5, 1, 2))
family("ExponentiallyModifiedNormal", st.exponnorm(2, 1, 2), size=16384)
family("FoldedNormal", st.foldnorm(0.5, 0, 2), size=16384)
family("TruncatedNormal", st.truncnorm(-0.5, 1.5, 1, 2), size=16384)
family("WrappedCauchy", st.wrapcauchy(0.5))
family("Rice", st.rice(1.5, 0, 2), size=16384)
family("NoncentralChi2", st.ncx2(5, 3), size=16384)
family("NoncentralF", st.ncf(5, 9, 3), size=16384)
family("NormalInverseGaussian", st.norminvgauss(1.5, 0.5, 1, 2), size=16384)
family("GeneralizedInverseGaussian", st.geninvgauss(0.5, 2, 0, 1.5), size=16384)
family("DiscreteLaplace", st.dlaplace(0.5))
family("NegativeHypergeometric", st.nhypergeom(200, 70, 40), size=16384)
family("Skellam", st.skellam(12.5, 4), size=16384)
family("Zipf", st.zipfian(1.2, 100), size=16384)
family("Zeta", st.zipf(3.5), size=16384)
family("LogSeries", st.logser(0.7), size=16384)
family("BetaNegativeBinomial", st.betanbinom(4, 6, 2.5), size=16384)
family("NoncentralT", st.nct(8, 1.5), size=256)
family("StudentizedRange", st.studentized_range(4, 12), size=16)
family("Stable", st.levy_stable(1.5, 0.5, 2, 2), size=256)
for label, probs in [
    ("Categorical", np.array([0.05, 0.1, 0.2, 0.3, 0.15, 0.1, 0.06, 0.04])),
    ("OrderedLogistic", np.diff(st.logistic(0.5).cdf([-np.inf, -2, -0.5, 0.7, 1.5, 3, np.inf]))),
]:
    family(label, st.rv_discrete(values=(range(len(probs)), probs))(), partial(rng.choice, len(probs), p=probs))
