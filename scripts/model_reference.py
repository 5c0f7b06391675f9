"""Writes draws with ArviZ's diagnostics, and data with statsmodels' and SciPy's fits, to tests/model/reference.npz."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import arviz as az
import numpy as np
import scipy.optimize
import scipy.stats as st
import statsmodels.api as sm
from statsmodels.tools.numdiff import approx_fprime, approx_hess3

Arrays = dict[str, Any]


def autoregression(rng: np.random.Generator, correlation: float, shape: tuple[int, int]) -> np.ndarray:
    draws = rng.normal(size=shape)
    for t in range(1, shape[1]):
        draws[:, t] += correlation * draws[:, t - 1]
    return draws


def chains(rng: np.random.Generator) -> Arrays:
    shape = (4, 301)
    kinds = {
        "mixed": rng.normal(size=shape),
        "slow": autoregression(rng, 0.95, shape),
        "antithetic": autoregression(rng, -0.6, shape),
        "stuck": rng.normal(size=shape) * [[1], [1], [1], [0.01]] + [[0], [0], [0], [3]],
        "heavy": rng.standard_cauchy(size=shape),
        "tied": rng.poisson(1.5, size=shape).astype(float),
        "short": rng.normal(size=(2, 9)),
    }
    out = {}
    for name, draws in kinds.items():
        sizes = [az.ess(draws, method="bulk"), az.ess(draws, method="tail", prob=0.05), az.ess(draws, method="mean")]
        errors = [az.mcse(draws, method=method) for method in ("mean", "sd")]
        out[f"chains.{name}"] = draws
        out[f"figures.{name}"] = np.array(
            [az.rhat(draws), *sizes, *errors, *az.hdi(draws.ravel(), prob=0.9)], dtype=float
        )
    return out


def cross_validation(rng: np.random.Generator) -> Arrays:
    """Three models of twelve numbers, the last of which is an outlier."""
    y, shape = np.append(rng.normal(size=11), 7.0), (2, 400, 1)
    loc, scale = rng.normal(0.3, 0.5, shape), np.exp(rng.normal(0.4, 0.3, shape))
    logs = {
        "normal": st.norm.logpdf(y, loc, scale),
        "student": st.t.logpdf(y, 3, loc + 0.9, scale / 2),
        "narrow": st.norm.logpdf(y, loc / 2 - 0.4, scale / 2),
    }
    out: Arrays = {}
    results = {}
    for name, own in logs.items():
        tree = az.from_dict({"posterior": {"loc": loc}, "log_likelihood": {"y": own}})
        results[name] = loo = az.loo(tree, pointwise=True, reff=0.8)
        out |= {f"logs.{name}": own, f"pointwise.{name}": loo.elpd_i.values, f"k.{name}": loo.pareto_k.values}
        out[f"loo.{name}"] = np.array([loo.elpd, loo.se, loo.p])
    table = az.compare(results, round_to="none")
    for name in logs:
        out[f"standing.{name}"] = table.loc[name, ["rank", "elpd_diff", "dse", "weight"]].to_numpy(dtype=float)
    return out


def polished(log_likelihood: Callable[[np.ndarray], float], start: np.ndarray) -> np.ndarray:
    """Estimates, standard errors and the log-likelihood, after Newton steps that remove an optimiser's tolerance."""
    point = np.array(start)
    for _ in range(3):
        coarse, fine = (approx_hess3(point, log_likelihood, epsilon=step) for step in (2e-3, 1e-3))
        hessian = (4 * fine - coarse) / 3
        point = point - np.linalg.solve(hessian, approx_fprime(point, log_likelihood, centered=True))
    return np.concatenate([point, np.sqrt(np.diag(np.linalg.inv(-hessian))), [log_likelihood(point)]])


def weibull_log_likelihood(x: np.ndarray, low: np.ndarray, high: np.ndarray) -> Callable[[np.ndarray], float]:
    def total(point: np.ndarray) -> float:
        lifetime = st.weibull_min(point[-1], scale=np.exp(x @ point[:-1]))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(low == high, lifetime.logpdf(low), np.log(lifetime.sf(low) - lifetime.sf(high))).sum()

    return total


def regressions(rng: np.random.Generator, rows: int = 600) -> Arrays:
    x = np.column_stack([np.ones(rows), rng.normal(size=(rows, 2)), rng.random(rows) < 0.4])
    line = x @ [0.8, 0.5, -0.4, 0.3]
    classes = 1.0 * (rng.logistic(size=rows) < line)
    counts = 1.0 * rng.negative_binomial(2.5, 2.5 / (2.5 + np.exp(line)))
    inflated = rng.poisson(np.exp(line)) * 1.0 * (rng.logistic(size=rows) > -0.8 + 0.6 * x[:, 1])
    # A third of the lifetimes are exact, a third are known to the nearest unit, and a third end at 2 if they last.
    times, kind = np.exp(line) * rng.weibull(1.6, rows), np.arange(rows) % 3
    low = np.choose(kind, [times, np.floor(times), np.minimum(times, 2)])
    high = np.choose(kind, [times, np.floor(times) + 1, np.where(times > 2, np.inf, times)])
    out = {"x": x, "classes": classes, "counts": counts, "inflated": inflated, "low": low, "high": high}
    logistic = sm.Logit(classes, x).fit(disp=False, tol=1e-14)
    out["fit.logistic"] = np.concatenate([logistic.params, logistic.bse, [logistic.llf]])
    out["criteria.logistic"] = np.array([logistic.aic, logistic.bic])
    model = sm.NegativeBinomial(counts, x)
    fit = model.fit(model.fit(disp=False).params, method="newton", disp=False, tol=1e-14)
    out["fit.negative_binomial"] = np.concatenate([fit.params, fit.bse, [fit.llf]])
    # This model's own Hessian leaves out the terms between its two parts, so differences of its likelihood replace it.
    model = sm.ZeroInflatedPoisson(inflated, x, exog_infl=x[:, :2])
    out["fit.zero_inflated"] = polished(model.loglike, model.fit(disp=False, maxiter=500).params)
    weibull = weibull_log_likelihood(x, low, high)
    out["fit.weibull"] = polished(weibull, scipy.optimize.minimize(lambda p: -weibull(p), [0, 0, 0, 0, 1.0]).x)

    def drop(slope: float) -> float:
        held = sm.Logit(classes, x[:, :3], offset=slope * x[:, 3]).fit(disp=False, tol=1e-14)
        return 2 * (logistic.llf - held.llf) - st.chi2.ppf(0.95, 1)

    ends = [scipy.optimize.brentq(drop, logistic.params[3], end, xtol=1e-12) for end in (-3, 3)]
    return out | {"profile.logistic": np.array(ends)}


if __name__ == "__main__":
    generator = np.random.default_rng(17)
    arrays = chains(generator) | cross_validation(generator) | regressions(generator)
    np.savez_compressed(Path(__file__).parent.parent / "tests/model/reference.npz", **arrays)
