"""Writes data, and the log-likelihoods that SciPy's fits reach on it, to tests/fit/scipy.npz.

Each array is named `FAMILY KIND`. Its first row is SciPy's log-likelihood twice, and each other row the two ends of an
observation.
"""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np
import scipy.stats as st
from scipy.optimize import differential_evolution
from scipy.stats.distributions import rv_frozen

PATH = Path(__file__).parent.parent / "tests/fit/scipy.npz"
SIZE = 120
ORIGIN, STANDARD = {"floc": 0}, {"floc": 0, "fscale": 1}
# For each family: SciPy's distribution, what it must hold fixed, and the arguments to draw data from.
FAMILIES: dict[str, tuple[Any, dict[str, int], tuple[float, ...]]] = {
    "Beta": (st.beta, STANDARD, (2, 5)),
    "Cauchy": (st.cauchy, {}, (1, 2)),
    "Chi2": (st.chi2, STANDARD, (7,)),
    "Exponential": (st.expon, ORIGIN, (0, 3)),
    "FisherSnedecor": (st.f, STANDARD, (6, 9)),
    "Gamma": (st.gamma, ORIGIN, (2.5, 0, 3)),
    "GeneralizedExtremeValue": (st.genextreme, {}, (-0.2, 10, 2)),
    "GeneralizedPareto": (st.genpareto, {}, (0.3, 1, 2)),
    "Gumbel": (st.gumbel_r, {}, (1, 2)),
    "HalfCauchy": (st.halfcauchy, ORIGIN, (0, 3)),
    "HalfNormal": (st.halfnorm, ORIGIN, (0, 3)),
    "InverseGamma": (st.invgamma, ORIGIN, (3, 0, 2)),
    "InverseGaussian": (st.invgauss, ORIGIN, (0.7, 0, 4)),
    "Laplace": (st.laplace, {}, (1, 2)),
    "LogLogistic": (st.fisk, ORIGIN, (3, 0, 5)),
    "LogNormal": (st.lognorm, ORIGIN, (0.7, 0, 3)),
    "LogUniform": (st.loguniform, STANDARD, (0.5, 40)),
    "Logistic": (st.logistic, {}, (1, 2)),
    "Normal": (st.norm, {}, (3, 2)),
    "Pareto": (st.pareto, ORIGIN, (2.5, 0, 3)),
    "Rayleigh": (st.rayleigh, ORIGIN, (0, 3)),
    "SkewNormal": (st.skewnorm, {}, (-3, 1, 2)),
    "StudentT": (st.t, {}, (3, 1, 2)),
    "Triangular": (st.triang, {}, (0.3, 1, 4)),
    "Uniform": (st.uniform, {}, (-1, 3)),
    "Weibull": (st.weibull_min, ORIGIN, (1.7, 0, 600)),
}
SHIFTED = ["Exponential", "Gamma", "HalfNormal", "InverseGaussian", "LogLogistic", "LogNormal", "Rayleigh", "Weibull"]
# For each: SciPy's distribution, the bounds of its search, and the arguments to draw data from.
DISCRETE: dict[str, tuple[Any, list[tuple[float, float]], tuple[float, ...]]] = {
    "BetaBinomial": (st.betabinom, [(1, 100), (0.01, 100), (0.01, 100)], (20, 2, 3)),
    "DiscreteUniform": (st.randint, [(-50, 50), (-50, 50)], (-3, 9)),
    "Hypergeometric": (st.hypergeom, [(1, 200), (1, 200), (1, 200)], (50, 20, 25)),
    "NegativeBinomial": (st.nbinom, [(1, 100), (0, 1)], (4, 0.3)),
}


def scipy_fit(name: str, low: np.ndarray, high: np.ndarray) -> rv_frozen:
    """The fitted distribution for one of the arrays."""
    family, kind = name.split()
    if family in DISCRETE:
        law, bounds, _ = DISCRETE[family]
        return law(*st.fit(law, low, bounds, optimizer=partial(differential_evolution, rng=1)).params)
    law, held, _ = FAMILIES[family]
    data = st.CensoredData(interval=np.column_stack([low, high])) if kind == "censored" else low
    return law(*law.fit(data, **({} if kind == "shifted" else held)))


def samples(rng: np.random.Generator) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    exact, censored = {}, {}
    for family, (law, held, arguments) in FAMILIES.items():
        own, other = law.rvs(*arguments, size=SIZE, random_state=rng), rng.lognormal(0.3, 0.45, SIZE)
        exact[f"{family} own"] = own
        exact[f"{family} other"] = other / (1 + other) if family == "Beta" else other
        if held != STANDARD or family in ("Chi2", "LogUniform"):
            exact[f"{family} far"] = 1e6 + own / np.std(own)
        if family in SHIFTED:
            exact[f"{family} shifted"] = own + 50
        # Half are exact. Of the rest, each is known only by which of three cuts it lies between.
        cuts = np.concatenate([[-np.inf], np.quantile(own, [0.2, 0.45, 0.75]), [np.inf]])
        place, is_exact = np.searchsorted(cuts, own), np.arange(SIZE) % 2 == 0
        censored[f"{family} censored"] = np.where(is_exact, own, cuts[place - 1]), np.where(is_exact, own, cuts[place])
    for family, (law, _, arguments) in DISCRETE.items():
        exact[f"{family} own"] = 1.0 * law.rvs(*arguments, size=SIZE, random_state=rng)
    return {name: (own, own) for name, own in exact.items()} | censored


def log_likelihood(fitted: rv_frozen, low: np.ndarray, high: np.ndarray) -> float:
    if fitted.dist.name in ("gamma", "invgamma") and fitted.args[0] > 1e9:
        # SciPy's own densities have lost most of their digits here.
        with mp.workdps(50):
            shape, scale, sign = (
                mp.mpf(fitted.args[0]),
                mp.mpf(fitted.args[2]),
                1 if fitted.dist.name == "gamma" else -1,
            )
            powers = [(x, (x / scale) ** sign) for x in map(mp.mpf, low)]
            return float(sum(shape * mp.log(y) - y - mp.log(x) - mp.loggamma(shape) for x, y in powers))
    density = fitted.logpmf if hasattr(fitted.dist, "logpmf") else fitted.logpdf
    return np.where(low == high, density(low), np.log(fitted.cdf(high) - fitted.cdf(low))).sum()


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    arrays = {}
    for name, (low, high) in samples(np.random.default_rng(18)).items():
        reached = log_likelihood(scipy_fit(name, low, high), low, high)
        arrays[name] = np.column_stack([[reached, *low], [reached, *high]])
    np.savez_compressed(PATH, **arrays)
