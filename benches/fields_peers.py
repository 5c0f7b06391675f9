"""SciPy, NumPyro and statsmodels on the workloads of benches/fields.rs."""

# The libraries' distributions share no type.
# ruff: noqa: ANN401

from typing import Any

import jax
import numpy as np
import numpyro.distributions as nd
import scipy.stats as st
from statsmodels.distributions.copula.api import ClaytonCopula, FrankCopula, GumbelCopula
from timing import report

jax.config.update("jax_enable_x64", True)
RNG = np.random.default_rng(1)
MANY = 1 << 15


def of_scipy(name: str, d: Any, events: int = MANY) -> None:
    x = d.rvs(size=events, random_state=RNG)
    report(f"{name} sample", events, scipy=lambda: d.rvs(size=events, random_state=RNG))
    if score := getattr(d, "logpdf", None) or getattr(d, "logpmf", None):
        report(f"{name} log_prob", events, scipy=lambda: score(x))
    if hasattr(d, "ppf"):
        levels = RNG.uniform(size=events)
        report(f"{name} cdf", events, scipy=lambda: d.cdf(x))
        report(f"{name} icdf", events, scipy=lambda: d.ppf(levels))


def of_numpyro(name: str, d: Any, events: int = MANY) -> None:
    draw, score, key = jax.jit(lambda key: d.sample(key, (events,))), jax.jit(d.log_prob), jax.random.key(1)
    x = draw(key)
    report(f"{name} sample", events, numpyro=lambda: draw(key).block_until_ready())
    report(f"{name} log_prob", events, numpyro=lambda: score(x).block_until_ready())


def of_statsmodels(name: str, d: Any) -> None:
    x = d.rvs(MANY)
    report(f"{name} sample", MANY, statsmodels=lambda: d.rvs(MANY))
    report(f"{name} log_prob", MANY, statsmodels=lambda: d.logpdf(x))


def from_data() -> None:
    data = np.sin(np.linspace(0, 9, 1000))
    x, levels, kernel = RNG.choice(data, MANY), RNG.uniform(size=MANY), st.gaussian_kde(data)
    report("Empirical of 1000 sample", MANY, numpy=lambda: RNG.choice(data, MANY))
    steps = st.ecdf(data).cdf
    report("Empirical of 1000 cdf", MANY, scipy=lambda: steps.evaluate(x))
    report("Empirical of 1000 icdf", MANY, numpy=lambda: np.quantile(data, levels, method="inverted_cdf"))
    of_scipy("Histogram of 100", st.rv_histogram((np.linspace(1, 9, 100), np.linspace(0, 1, 101)), density=False))
    report("KernelDensity of 1000 sample", 4096, scipy=lambda: kernel.resample(4096, RNG))
    report("KernelDensity of 1000 log_prob", 4096, scipy=lambda: kernel.logpdf(x[:4096]))
    report("KernelDensity of 1000 cdf", 256, scipy=lambda: [kernel.integrate_box_1d(-np.inf, one) for one in x[:256]])
    of_scipy("PoissonBinomial of 20", st.poisson_binom(np.linspace(0.1, 0.9, 20)), 4096)


def main() -> None:
    from_data()
    places = np.arange(100)
    kernel = np.exp(-(((places[:, None] - places) / 10) ** 2) / 2)
    of_scipy("semidefinite normal of 100", st.multivariate_normal(cov=kernel, allow_singular=True), 4096)
    rows, columns = (0.5 * np.eye(dim) + 0.5 for dim in (5, 8))
    of_scipy("MatrixNormal 5 by 8", st.matrix_normal(np.zeros((5, 8)), rows, columns))
    of_numpyro("MatrixNormal 5 by 8", nd.MatrixNormal(np.zeros((5, 8)), *map(np.linalg.cholesky, (rows, columns))))
    of_numpyro("ZeroSumNormal of 10", nd.ZeroSumNormal(2.0, (10,)))
    line = np.eye(20, k=1) + np.eye(20, k=-1)
    lattice = np.kron(line, np.eye(20)) + np.kron(np.eye(20), line)
    of_numpyro("ConditionalAutoregressive of 400", nd.CAR(np.zeros(400), 0.9, 2.0, lattice), 1024)
    of_numpyro("LKJ of 5", nd.LKJ(5, 2.0))
    for dim in (3, 10):
        of_scipy(f"VonMisesFisher of {dim}", st.vonmises_fisher(np.ones(dim) / np.sqrt(dim), 5))
    of_scipy("UniformSphere of 3", st.uniform_direction(3))
    of_scipy("UniformOrthogonal of 5", st.ortho_group(5), 4096)
    of_scipy("MultivariateHypergeometric of 4", st.multivariate_hypergeom([50, 120, 30, 200], 90))
    for copula in (ClaytonCopula, GumbelCopula, FrankCopula):
        of_statsmodels(f"{copula.__name__} of 3", copula(2.0, 3))


if __name__ == "__main__":
    main()
