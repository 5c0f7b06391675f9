"""The workloads of families.rs in SciPy, with NumPy's sampler where it has one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.stats as st
from timing import N, best_time, report

rng = np.random.Generator(np.random.SFC64(1))


def family(name: str, d: Any, sampler: Callable[..., object] | None = None) -> None:  # noqa: ANN401
    x, levels = d.rvs(N, random_state=rng).astype(float), rng.uniform(0.001, 0.999, N)
    samplers = {"scipy": partial(d.rvs, N, random_state=rng)} | ({"numpy": partial(sampler, size=N)} if sampler else {})
    report(f"{name}/sample", N, **samplers)
    density = d.logpmf if hasattr(d.dist, "pmf") else d.logpdf
    for method, call, values, most in [
        ("log_prob", density, x, N),
        ("cdf", d.cdf, x, N // 16),
        ("icdf", d.ppf, levels, N // 16),
    ]:
        # Some of SciPy's generic methods would take minutes at full length.
        trial = best_time(partial(call, values[:64]), budget=0.0)
        length = most if trial < 1e6 else 512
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
for label, probs in [
    ("Categorical", np.array([0.05, 0.1, 0.2, 0.3, 0.15, 0.1, 0.06, 0.04])),
    ("OrderedLogistic", np.diff(st.logistic(0.5).cdf([-np.inf, -2, -0.5, 0.7, 1.5, 3, np.inf]))),
]:
    family(label, st.rv_discrete(values=(range(len(probs)), probs))(), partial(rng.choice, len(probs), p=probs))
