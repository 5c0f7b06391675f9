"""The models of benches/models.rs in NumPyro, statsmodels and SciPy, and in Stan if CMDSTAN names its folder."""

import json
import os
import shutil
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import scipy.optimize
import scipy.stats
import statsmodels.api as sm
from numpyro import sample
from numpyro.infer.util import initialize_model
from timing import report

HERE = Path(__file__).resolve().parent
CALLS = 1000


def wiggles(count: int) -> np.ndarray:
    return np.sin(1 + 2.3 * np.arange(count))


def schools(y: np.ndarray) -> None:
    mu, tau = sample("mu", dist.Normal(0, 5)), sample("tau", dist.HalfCauchy(5))
    sample("y", dist.Normal(mu + tau * sample("z", dist.Normal().expand([8])), y + 2), obs=y)


def logistic(x: np.ndarray, y: np.ndarray, rows: int) -> None:
    sample("y", dist.Bernoulli(logits=x @ sample("beta", dist.Normal().expand([6]))), obs=y)


def groups(y: np.ndarray, group: np.ndarray) -> None:
    means = sample("tau", dist.HalfNormal()) * sample("z", dist.Normal().expand([401]))
    sample("y", dist.Normal(means[group - 1], sample("sigma", dist.HalfNormal())), obs=y)


def mixture(y: np.ndarray) -> None:
    mu, share = sample("mu", dist.Normal().expand([2])), sample("share", dist.Beta(5, 5))
    components = dist.Normal(mu, sample("sigma", dist.HalfNormal(2).expand([2])))
    sample("y", dist.MixtureSameFamily(dist.Categorical(jnp.stack([share, 1 - share])), components), obs=y)


def recursion(y: np.ndarray) -> None:
    a = sample("a", dist.Beta(2, 2).expand([3]))
    variances = jax.lax.scan(lambda last, own: (a[0] + a[1] * own**2 + a[2] * last, last), a[0], y)[1]
    sample("y", dist.Normal(0, jnp.sqrt(variances)), obs=y)


def numpyro_calls(model: Callable[..., None], data: dict[str, Any]) -> Callable[[], object]:
    """One compiled loop, so that Python's own time does not count. Each call depends on the one before it."""
    found = initialize_model(jax.random.key(1), model, model_kwargs=data)

    def advance(point: dict[str, jax.Array], _: None) -> tuple[dict[str, jax.Array], jax.Array]:
        energy, slopes = jax.value_and_grad(found.potential_fn)(point)
        return {name: point[name] + 1e-13 * slopes[name] for name in point}, energy

    loop = jax.jit(lambda point: jax.lax.scan(advance, point, length=CALLS))
    return lambda: jax.block_until_ready(loop(found.param_info.z))


def stan_time(name: str, data: dict[str, Any]) -> str:
    folder = HERE.parent / "target/stan"
    shutil.copytree(HERE / "stan", folder, dirs_exist_ok=True)
    (folder / "data.json").write_text(json.dumps({key: np.asarray(own).tolist() for key, own in data.items()}))
    # The last setting lets the linker find the libraries that conda-forge keeps beside TBB.
    settings = [f"CMDSTAN_MAIN={folder}/gradient_time.cpp", "STANCFLAGS=--O1", "LDFLAGS_OS=$(TBB_LIB:%=-L%)"]
    subprocess.run(["make", "-sC", os.environ["CMDSTAN"], *settings, folder / name], check=True, stdout=sys.stderr)
    return subprocess.check_output([folder / name, folder / "data.json"], text=True).strip()


def gradients() -> None:
    regression = {"rows": 3000, "x": wiggles(18_000).reshape(-1, 6), "y": 1 * (wiggles(3000) > 0)}
    cases: list[tuple[str, Callable[..., None], dict[str, Any]]] = [
        ("schools", schools, {"y": wiggles(8)}),
        ("logistic-3000", logistic, regression),
        ("groups", groups, {"y": wiggles(10_000), "group": np.arange(10_000) ** 2 % 401 + 1}),
        ("mixture", mixture, {"y": wiggles(1000)}),
        ("recursion", recursion, {"y": wiggles(200)}),
    ]
    for name, model, data in cases:
        if all(wanted in f"gradient/{name}" for wanted in sys.argv[1:2]):
            report(f"gradient/{name}", CALLS, numpyro=numpyro_calls(model, data))
            if "CMDSTAN" in os.environ:
                print(f"gradient/{name}\tstan\t{stan_time(model.__name__, data)}")


def fits() -> None:
    data = dict(np.load(HERE.parent / "tests/model/reference.npz"))
    x, low, high = data["x"], data["low"], data["high"]

    def weibull_loss(point: np.ndarray) -> float:
        law, shape, scale = scipy.stats.weibull_min, np.exp(point[-1]), np.exp(x @ point[:-1])
        masses = law.sf(low, shape, scale=scale) - law.sf(high, shape, scale=scale)
        return -np.where(low == high, law.logpdf(low, shape, scale=scale), np.log(masses)).sum()

    models = {
        "logistic": lambda: sm.Logit(data["classes"], x),
        "negative-binomial": lambda: sm.NegativeBinomial(data["counts"], x),
        "zero-inflated": lambda: sm.ZeroInflatedPoisson(data["inflated"], x, exog_infl=x[:, :2]),
    }
    for name, model in models.items():

        def errors(model: Callable[[], Any] = model) -> np.ndarray:
            return model().fit(disp=False).bse

        report(f"maximize/{name}", 1, statsmodels=errors)
    report("maximize/censored-weibull", 1, scipy=lambda: scipy.optimize.minimize(weibull_loss, np.zeros(5)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    numpyro.enable_x64()
    numpyro.enable_validation(False)
    gradients()
    fits()
