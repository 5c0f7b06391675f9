"""NumPyro, statsmodels, SciPy and torch on the workloads of benches/series.rs.

None has a hidden Markov distribution, so that peer is the usual compiled scan over NumPyro's distributions.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as nd
import scipy.signal
import scipy.stats as st
import statsmodels.api as sm
import torch
import torch.distributions as td
from statsmodels.tsa.innovations.arma_innovations import arma_loglike
from timing import report

jax.config.update("jax_enable_x64", True)
RNG, KEY = np.random.default_rng(1), jax.random.key(1)


def compiled(function: Callable[..., Any], *arguments: object) -> Callable[[], object]:
    jitted, placed = jax.jit(function), jax.device_put(arguments)
    return lambda: jitted(*placed).block_until_ready()


def walk(paths: int, steps: int) -> None:
    x, shape = RNG.normal(0, 1.5, (paths, steps)).cumsum(1), f"{paths} x {steps}"
    normal = td.Normal(torch.tensor(0.0).double(), 1.5, validate_args=False)
    report(
        f"random walk log_prob, {shape}",
        x.size,
        numpyro=compiled(lambda scale, x: nd.GaussianRandomWalk(scale, steps).log_prob(x), 1.5, x),
        scipy=lambda: st.norm.logpdf(np.diff(x, prepend=0), 0, 1.5).sum(1),
        torch=lambda: normal.log_prob(torch.from_numpy(x).diff(prepend=torch.zeros(paths, 1))).sum(1),
    )
    report(
        f"random walk sample, {shape}",
        x.size,
        numpyro=compiled(lambda scale, key: nd.GaussianRandomWalk(scale, steps).sample(key, (paths,)), 1.5, KEY),
        scipy=lambda: st.norm.rvs(0, 1.5, x.shape, random_state=RNG).cumsum(1),
        torch=lambda: normal.sample(x.shape).cumsum(1),
    )


def autoregression(paths: int, steps: int) -> None:
    """SciPy's filter starts from 0, which is less work than the stationary start."""
    coefficients, mean, shape = np.array([0.5, -0.3, 0.2]), 0.7 / 0.6, f"{paths} x {steps}"

    def draw() -> np.ndarray:
        return scipy.signal.lfilter([1.5], np.r_[1, -coefficients], RNG.standard_normal((paths, steps))) + mean

    x = draw()
    report(
        f"autoregression log_prob, {shape}",
        x.size,
        statsmodels=lambda: [arma_loglike(own - mean, coefficients, sigma2=2.25) for own in x],
    )
    report(f"autoregression sample, {shape}", x.size, scipy=draw)


def hidden_markov(name: str, transition: np.ndarray, paths: int, steps: int) -> None:
    locs, shape = np.array([-3.0, -1, 1, 3]), f"{paths} x {steps}"

    def log_prob(transition: jax.Array, locs: jax.Array, x: jax.Array) -> jax.Array:
        terms, log_moves = nd.Normal(locs, 1.0).log_prob(x.T[..., None]), jnp.log(transition)

        def step(logs: jax.Array, own: jax.Array) -> tuple[jax.Array, None]:
            return jax.nn.logsumexp(logs[..., None] + log_moves, -2) + own, None

        return jax.nn.logsumexp(jax.lax.scan(step, jnp.log(0.25) + terms[0], terms[1:])[0], -1)

    def draw(transition: jax.Array, locs: jax.Array, key: jax.Array) -> jax.Array:
        first, later, noise = jax.random.split(key, 3)
        sums = transition.cumsum(1)[:, :-1]

        def step(state: jax.Array, level: jax.Array) -> tuple[jax.Array, jax.Array]:
            return (sums[state] <= level[:, None]).sum(1), state

        start, levels = jax.random.randint(first, (paths,), 0, 4), jax.random.uniform(later, (steps, paths))
        return nd.Normal(locs[jax.lax.scan(step, start, levels)[1].T], 1.0).sample(noise)

    x = draw(jnp.array(transition), jnp.array(locs), KEY)
    report(f"{name} log_prob, {shape}", x.size, numpyro=compiled(log_prob, transition, locs, x))
    report(f"{name} sample, {shape}", x.size, numpyro=compiled(draw, transition, locs, KEY))


def structural(name: str, seasons: int | None, paths: int, steps: int) -> None:
    """statsmodels takes one path at a time. Its models are built before the clock starts."""

    def model(y: np.ndarray) -> Any:  # noqa: ANN401 (statsmodels has no types)
        own = sm.tsa.UnobservedComponents(y, "lltrend", seasonal=seasons)
        own.ssm.initialize_known(np.zeros(own.k_states), np.eye(own.k_states))
        own.update([1.0, 0.5, 0.01, 0.1][: own.k_params])
        return own.ssm

    empty, shape = model(np.zeros(steps)), f"{paths} x {steps}"
    models = [model(empty.simulate(steps, rng=RNG)[0]) for _ in range(paths)]
    report(f"{name} log_prob, {shape}", paths * steps, statsmodels=lambda: [own.loglike() for own in models])
    report(
        f"{name} sample, {shape}", paths * steps, statsmodels=lambda: [empty.simulate(steps, rng=RNG) for _ in models]
    )


def main() -> None:
    for sizes in [(1, 100_000), (1000, 100)]:
        walk(*sizes)
        autoregression(*sizes)
        hidden_markov("hidden Markov", np.array([np.roll([0.8, 0.1, 0, 0.1], i) for i in range(4)]), *sizes)
        hidden_markov("one-way hidden Markov", np.diag([0.9, 0.9, 0.9, 1]) + 0.1 * np.eye(4, k=1), *sizes)
        structural("trend", None, *sizes)
        structural("trend and 12 seasons", 12, *sizes)


if __name__ == "__main__":
    main()
