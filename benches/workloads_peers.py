"""The workloads of workloads.rs in NumPy, SciPy, torch, JAX (through NumPyro) and, where it is installed, MKL."""

import importlib.util
import os
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
import numpyro.distributions as nd
import scipy.stats as st
import torch
import torch.distributions as td
from timing import N, report

Call = Callable[[], object]

jax.config.update("jax_enable_x64", True)
torch.set_num_threads(int(os.environ.get("OMP_NUM_THREADS", "1")))
td.Distribution.set_default_validate_args(False)
rng, key = np.random.Generator(np.random.SFC64(1)), jax.random.key(1)
mkl: Any = None
if importlib.util.find_spec("mkl_random"):
    # Its releases differ in what they call the generator.
    names = vars(importlib.import_module("mkl_random"))
    mkl = (names.get("MKLRandomState") or names["RandomState"])(1, brng="SFMT19937")


def jit(function: Callable[..., object], *arguments: object) -> Call:
    compiled, on_device = jax.jit(function), [jax.numpy.asarray(argument) for argument in arguments]
    return lambda: jax.block_until_ready(compiled(*on_device))


def tensor(value: object) -> torch.Tensor:
    return torch.as_tensor(value, dtype=torch.float64)


def sample(name: str, family: str, params: tuple[object, ...], numpy: Call, vendor: Call | None = None) -> None:
    shape = () if isinstance(params[0], np.ndarray) else (N,)
    peers = {"mkl": vendor} if mkl and vendor else {}
    peers["torch"] = partial(getattr(td, family)(*map(tensor, params)).sample, shape)
    peers["jax"] = jit(lambda key, *params: getattr(nd, family)(*params).sample(key, shape), key, *params)
    report(f"sample/{name}", N, numpy=numpy, **peers)


def score(method: str, name: str, family: str, params: tuple[object, ...], x: object, scipy: Call) -> None:
    torch_call = partial(getattr(getattr(td, family)(*map(tensor, params)), method), tensor(x))
    jax_call = jit(lambda x, *p: getattr(getattr(nd, family)(*p, validate_args=False), method)(x), x, *params)
    report(f"{method}/{name}", scipy=scipy, torch=torch_call, jax=jax_call)


a, a2, b = rng.uniform(1, 10, N), rng.uniform(1, 10, N), rng.uniform(0.5, 2, N)
x, u, rate = rng.uniform(0.1, 10, N), rng.uniform(0.001, 0.999, N), rng.uniform(0.5, 100, N)
k, coin, trials, logits = rng.poisson(rate).astype(float), np.round(rng.random(N)), np.floor(rate) + 1, x - 5

sample("uniform", "Uniform", (0.0, 1.0), lambda: rng.random(N), lambda: mkl.random_sample(N))
sample("normal", "Normal", (0.0, 1.0), lambda: rng.standard_normal(N), lambda: mkl.standard_normal(N))
sample("exponential", "Exponential", (1.0,), lambda: rng.standard_exponential(N), lambda: mkl.standard_exponential(N))
sample("gamma", "Gamma", (2.5, 1.0), lambda: rng.standard_gamma(2.5, N), lambda: mkl.standard_gamma(2.5, N))
sample("normal-batched", "Normal", (a, b), lambda: rng.normal(a, b), lambda: mkl.standard_normal(N) * b + a)
sample("bernoulli-batched", "Bernoulli", (u,), lambda: rng.random(N) < u, lambda: mkl.random_sample(N) < u)
sample("gamma-batched", "Gamma", (a, b), lambda: rng.standard_gamma(a) / b)
sample("beta-batched", "Beta", (a, a2), lambda: rng.beta(a, a2))
sample("poisson-batched", "Poisson", (rate,), lambda: rng.poisson(rate), lambda: mkl.poisson(rate))
report(
    "sample/binomial-batched",
    numpy=partial(rng.binomial, trials.astype(np.int64), u),
    torch=td.Binomial(tensor(trials), tensor(u)).sample,
    jax=jit(jax.random.binomial, key, trials, u),
)

score("log_prob", "normal", "Normal", (a, b), x, lambda: st.norm.logpdf(x, a, b))
score("log_prob", "gamma", "Gamma", (a, b), x, lambda: st.gamma.logpdf(x, a, scale=1 / b))
score("log_prob", "beta", "Beta", (a, a2), u, lambda: st.beta.logpdf(u, a, a2))
score("log_prob", "student-t", "StudentT", (a, a2, b), x, lambda: st.t.logpdf(x, a, a2, b))
score("log_prob", "poisson", "Poisson", (rate,), k, lambda: st.poisson.logpmf(k, rate))
score("cdf", "normal", "Normal", (a, b), x, lambda: st.norm.cdf(x, a, b))
score("icdf", "normal", "Normal", (a, b), u, lambda: st.norm.ppf(u, a, b))
report(
    "log_prob/bernoulli-logits",
    torch=partial(td.Bernoulli(logits=tensor(logits)).log_prob, tensor(coin)),
    jax=jit(lambda coin, logits: nd.BernoulliLogits(logits, validate_args=False).log_prob(coin), coin, logits),
)
column, row_a, row_b = x[:1024, None].copy(), a[:1024], b[:1024]
score("log_prob", "gamma-outer", "Gamma", (row_a, row_b), column, lambda: st.gamma.logpdf(column, row_a, 0, 1 / row_b))
square_a, square_b, square_x = (values.reshape(1024, 1024) for values in (a, b, x))
report(
    "log_prob/normal-transposed",
    scipy=lambda: st.norm.logpdf(square_x.T, square_a, square_b),
    torch=partial(td.Normal(tensor(square_a), tensor(square_b)).log_prob, tensor(square_x).T),
    jax=jit(lambda x, a, b: nd.Normal(a, b, validate_args=False).log_prob(x.T), square_x, square_a, square_b),
)
student = td.StudentT(*map(tensor, (4.0, 1.0, 2.0)))
report(
    "log_prob_sum/student-t",
    scipy=lambda: st.t.logpdf(x, 4, 1, 2).sum(),
    torch=lambda: student.log_prob(tensor(x)).sum(),
    jax=jit(lambda x, *params: nd.StudentT(*params, validate_args=False).log_prob(x).sum(), x, 4.0, 1.0, 2.0),
)


def likelihood(loc: jax.Array, scale: jax.Array) -> jax.Array:
    return nd.StudentT(4.0, loc, scale, validate_args=False).log_prob(jax.numpy.asarray(x)).sum()


def torch_gradient() -> None:
    td.StudentT(4.0, tensor(a).requires_grad_(), tensor(2.0).requires_grad_()).log_prob(tensor(x)).sum().backward()


report("log_prob_grad/student-t", torch=torch_gradient, jax=jit(jax.value_and_grad(likelihood, (0, 1)), a, 2.0))
rows = logits.reshape(-1, 64)
report(
    "sample/categorical-64 (per logit, with construction)",
    torch=lambda: td.Categorical(logits=tensor(rows)).sample(),
    jax=jit(jax.random.categorical, key, rows),
)
factor, points = np.linalg.cholesky(0.5 * np.eye(16) + 0.5), x.reshape(-1, 16)
report(
    "log_prob/mvn-16 (per coordinate)",
    scipy=partial(st.multivariate_normal(cov=factor @ factor.T).logpdf, points),
    torch=partial(td.MultivariateNormal(tensor(np.zeros(16)), scale_tril=tensor(factor)).log_prob, tensor(points)),
    jax=jit(lambda x, f: nd.MultivariateNormal(0.0, scale_tril=f, validate_args=False).log_prob(x), points, factor),
)
