"""Writes data and SciPy's maximum-likelihood fits to it: `python scripts/fit_reference.py > tests/fit/scipy.tsv`."""

import sys
import warnings
from typing import Any

import mpmath as mp
import numpy as np
import scipy.optimize
import scipy.stats as st
from family_definitions import F

mp.mp.dps = 40
LOC_ZERO = {"floc": 0}
# For each family: SciPy's distribution, what it must hold fixed, and the shapes to draw data from.
CONTINUOUS: dict[str, tuple[Any, dict[str, int], list[tuple[float, ...]]]] = {
    "Normal": (st.norm, {}, [(3, 2), (1e6, 1e-3)]),
    "LogNormal": (st.lognorm, LOC_ZERO, [(0.7, 0, 3), (9, 0, 1e-5)]),
    "Exponential": (st.expon, LOC_ZERO, [(0, 3)]),
    "Uniform": (st.uniform, {}, [(-1, 3)]),
    "Laplace": (st.laplace, {}, [(1, 2)]),
    "Logistic": (st.logistic, {}, [(1, 2), (-4e5, 1e-2)]),
    "Cauchy": (st.cauchy, {}, [(1, 2), (1e9, 1e7)]),
    "Gumbel": (st.gumbel_r, {}, [(1, 2), (0, 1e-8)]),
    "Gamma": (st.gamma, LOC_ZERO, [(2.5, 0, 3), (0.03, 0, 1e4), (4e5, 0, 1e-3)]),
    "Beta": (st.beta, {"floc": 0, "fscale": 1}, [(2, 5), (0.2, 0.3), (3e4, 20)]),
    "Weibull": (st.weibull_min, LOC_ZERO, [(1.7, 0, 600), (0.15, 0, 1), (80, 0, 2)]),
    "Pareto": (st.pareto, LOC_ZERO, [(2.5, 0, 3)]),
    "StudentT": (st.t, {}, [(3, 1, 2), (0.4, -5, 0.01), (8, 0, 1)]),
    "GeneralizedExtremeValue": (st.genextreme, {}, [(-0.2, 10, 2), (0.3, 0, 1), (-1.5, 100, 5)]),
    "GeneralizedPareto": (st.genpareto, {}, [(0.3, 1, 2), (-0.3, 0, 1), (2, 0, 0.1)]),
    "VonMises": (st.vonmises, {"fscale": 1}, [(3, 3), (0.4, -1), (900, 0)]),
}


def discrete_fits(rng: np.random.Generator, size: int) -> list[tuple[str, Any, float]]:
    """SciPy has no `fit` for these, so its optimiser runs on its log-probabilities."""
    cases: list[tuple[str, Any, Any, list[float]]] = [
        ("Bernoulli", st.bernoulli(0.3), lambda p: st.bernoulli(p[0]), [0.5]),
        ("Poisson", st.poisson(7), lambda p: st.poisson(p[0]), [5]),
        ("Geometric", st.geom(0.2, -1), lambda p: st.geom(p[0], -1), [0.5]),
        ("NegativeBinomial", st.nbinom(3, 0.3), lambda p: st.nbinom(*p), [2, 0.5]),
        ("NegativeBinomial", st.nbinom(0.1, 0.001), lambda p: st.nbinom(*p), [0.2, 0.002]),
    ]
    fits = []
    for name, source, build, start in cases:
        x = source.rvs(size, random_state=rng)
        best = scipy.optimize.minimize(
            lambda p, x=x, build=build: -build(p).logpmf(x).sum(), start, method="Nelder-Mead", tol=1e-10
        )
        fits.append((name, x, -best.fun))
    x = st.binom(12, 0.6).rvs(size, random_state=rng)
    return [*fits, ("Binomial", x, max(st.binom(n, x.mean() / n).logpmf(x).sum() for n in range(x.max(), 200)))]


def main(seed: int = 1, size: int = 120) -> None:
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(seed)
    fits = discrete_fits(rng, size)
    for name, (family, held, sets) in CONTINUOUS.items():
        for params in sets:
            x = np.array([float(f"{value:.11g}") for value in family(*params).rvs(size, random_state=rng)])
            if name == "Beta":
                x = x.clip(1e-300, 1 - 1e-11)
            fitted = family.fit(x, **held)
            terms = family(*fitted).logpdf(x)
            if name in ("Gamma", "Beta"):
                # SciPy's own densities lose digits at large shapes, and can overstate what its fit reached.
                exact = map(mp.mpf, (fitted[0], 1 / fitted[2] if name == "Gamma" else fitted[1]))
                terms = np.frompyfunc(F[name].log_prob, 3, 1)([mp.mpf(value) for value in x], *exact)
            fits.append((name, x, terms.sum()))
    print("family\tlog_likelihood\tdata")
    for name, x, log_likelihood in fits:
        print(f"{name}\t{float(log_likelihood)!r}\t{','.join(map(str, x))}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
