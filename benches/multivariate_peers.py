"""torch, JAX, SciPy and NumPy on the workloads of benches/multivariate.rs."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import scipy.stats as st
import torch
import torch.distributions as td
from jax.scipy.stats import multivariate_normal
from scipy.linalg import blas, lapack
from timing import N, report

jax.config.update("jax_enable_x64", True)
RNG = np.random.default_rng(1)
T = torch.from_numpy


def compiled(function: Callable[..., Any], *arguments: object) -> Callable[[], object]:
    jitted, placed = jax.jit(function), jax.device_put(arguments)
    return lambda: jitted(*placed).block_until_ready()


def normal(dim: int) -> None:
    loc, covariance, points = np.zeros(dim), 0.5 * np.eye(dim) + 0.5, RNG.normal(size=(N // dim, dim))
    report(
        f"normal log_prob, dimension {dim}",
        torch=lambda: td.MultivariateNormal(T(loc), T(covariance), validate_args=False).log_prob(T(points)),
        jax=compiled(multivariate_normal.logpdf, points, loc, covariance),
        scipy=lambda: st.multivariate_normal(loc, covariance).logpdf(points),
    )
    report(
        f"normal sample, dimension {dim}",
        torch=lambda: td.MultivariateNormal(T(loc), T(covariance), validate_args=False).sample((N // dim,)),
        numpy=lambda: RNG.multivariate_normal(loc, covariance, N // dim, method="cholesky"),
    )


def normal_gradient(count: int, dim: int) -> None:
    loc, covariance, points = np.zeros(dim), 0.5 * np.eye(dim) + 0.5, RNG.normal(size=(count, dim))

    def by_lapack() -> object:
        """The log-density, and its gradients in the mean, the covariance and the points."""
        factor, _ = lapack.dpotrf(covariance, lower=True)
        centred = (points - loc).T
        pulls, _ = lapack.dpotrs(factor, centred, lower=True)
        total = -0.5 * np.vdot(centred.T, pulls.T) - count * np.log(np.diag(factor) * np.sqrt(2 * np.pi)).sum()
        precision, _ = lapack.dpotri(factor, lower=True, overwrite_c=True)
        lower = blas.dsyrk(0.5, pulls, beta=-0.5 * count, c=precision, lower=True, overwrite_c=True)
        return total, pulls.sum(axis=1), lower + np.tril(lower, -1).T, -pulls.T

    report(f"normal log_prob_grad, {count} points of dimension {dim}", points.size, scipy=by_lapack)


def categorical(width: int) -> None:
    rows, classes = RNG.normal(size=(N // width, width)), RNG.integers(width, size=N // width)
    report(
        f"categorical sample, rows of {width}",
        torch=lambda: td.Categorical(logits=T(rows)).sample(),
        jax=compiled(jax.random.categorical, jax.random.key(1), rows),
    )
    report(f"categorical log_prob, rows of {width}", torch=lambda: td.Categorical(logits=T(rows)).log_prob(T(classes)))


def shares_and_counts(width: int) -> None:
    a, events = np.arange(1.0, width + 1), N // width
    shares, counts = RNG.dirichlet(a, events), RNG.multinomial(1000, a / a.sum(), events).astype(float)
    report(f"dirichlet sample, {width} shares", numpy=lambda: RNG.dirichlet(a, events))
    report(f"dirichlet log_prob, {width} shares", torch=lambda: td.Dirichlet(T(a)).log_prob(T(shares)))
    report(f"multinomial sample, {width} counts", numpy=lambda: RNG.multinomial(1000, a / a.sum(), events))
    report(f"multinomial log_prob, {width} counts", torch=lambda: td.Multinomial(1000, T(a)).log_prob(T(counts)))


def main() -> None:
    row = RNG.normal(size=1000)
    report("categorical sample, one row of 1000", torch=lambda: td.Categorical(logits=T(row)).sample((N,)))
    for width in (3, 64):
        categorical(width)
    for dim in (3, 16, 512):
        normal(dim)
    for count in (10, 1000):
        normal_gradient(count, 1000)
    many, points = 0.5 + np.eye(3) * (0.5 + np.arange(100_000)[:, None, None] * 1e-5), RNG.normal(size=(100_000, 3))
    report(
        "normal log_prob, 100000 matrices of 3",
        300_000,
        torch=lambda: td.MultivariateNormal(T(np.zeros(3)), T(many), validate_args=False).log_prob(T(points)),
        jax=compiled(multivariate_normal.logpdf, points, np.zeros(3), many),
    )
    for width in (3, 16):
        shares_and_counts(width)


if __name__ == "__main__":
    main()
