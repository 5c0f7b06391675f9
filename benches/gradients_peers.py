"""The workloads of gradients.rs in torch and JAX. torch has no slope of the gamma's cdf in its shape."""

import os
from collections.abc import Callable
from functools import partial
from types import ModuleType

import jax
import numpy as np
import numpyro.distributions as nd
import torch
import torch.distributions as td
from timing import report

N = 1 << 16
Call = Callable[[], object]

jax.config.update("jax_enable_x64", True)
torch.set_num_threads(int(os.environ.get("OMP_NUM_THREADS", "1")))
td.Distribution.set_default_validate_args(False)
nd.Distribution.set_default_validate_args(False)
rng, key = np.random.default_rng(1), jax.random.key(1)


def compiled(function: Callable[..., object], *arrays: np.ndarray) -> Call:
    jitted, on_device = jax.jit(function), [jax.numpy.asarray(array) for array in arrays]
    return lambda: jax.block_until_ready(jitted(*on_device))


def by_jax(terms: Callable[..., jax.Array], *arrays: np.ndarray) -> Call:
    return compiled(jax.value_and_grad(lambda *own: terms(*own).sum(), tuple(range(len(arrays)))), *arrays)


def by_torch(terms: Callable[..., torch.Tensor], *arrays: np.ndarray) -> Call:
    return lambda: terms(*(torch.from_numpy(array).requires_grad_() for array in arrays)).sum().backward()


def in_both(workload: str, terms: Callable[..., object], *arrays: np.ndarray) -> None:
    """`terms` takes either library's module of distributions, and then the arrays."""
    libraries: dict[str, tuple[Callable[..., Call], ModuleType]] = {"torch": (by_torch, td), "jax": (by_jax, nd)}
    report(workload, N, **{name: way(partial(terms, module), *arrays) for name, (way, module) in libraries.items()})


def pathwise(name: str, family: str, weights: np.ndarray, *params: np.ndarray) -> None:
    report(
        f"draws and their gradient/{name}",
        N,
        torch=by_torch(lambda *own: getattr(td, family)(*own).rsample() * torch.from_numpy(weights), *params),
        jax=by_jax(lambda *own: getattr(nd, family)(*own).rsample(key) * weights, *params),
    )


def transform(name: str, kind: str, length: int) -> None:
    free = rng.uniform(-1, 1, (N // length, length))
    of_torch, of_jax = getattr(td.transforms, kind)(), getattr(nd.transforms, kind)()
    upstream = of_torch(torch.from_numpy(free))
    report(f"forward/{name}", N, torch=partial(of_torch, torch.from_numpy(free)), jax=compiled(of_jax.__call__, free))
    report(
        f"forward_grad/{name}",
        N,
        torch=by_torch(lambda own: of_torch(own) * upstream, free),
        jax=by_jax(lambda own: of_jax(own) * upstream.numpy(), free),
    )


a, b, x = rng.uniform(1, 10, N), rng.uniform(0.5, 2, N), rng.uniform(0.1, 10, N)
rows = rng.uniform(0.5, 3, (N // 8, 8))
pathwise("gamma", "Gamma", x, a, b)
pathwise("beta", "Beta", x, a, b)
pathwise("dirichlet-8", "Dirichlet", rows, rows)
in_both("log_prob_grad/normal", lambda d, a, b, x: d.Normal(a, b).log_prob(x), a, b, x)
in_both("log_prob_grad/gamma", lambda d, a, b, x: d.Gamma(a, b).log_prob(x), a, b, x)
report("cdf_grad/gamma", N, jax=by_jax(lambda a, b, x: nd.Gamma(a, b).cdf(x), a, b, x))
in_both("entropy_grad/beta", lambda d, a, b: d.Beta(a, b).entropy(), a, b)
transform("stick-breaking-9", "StickBreakingTransform", 8)
transform("correlation-cholesky-5", "CorrCholeskyTransform", 10)
