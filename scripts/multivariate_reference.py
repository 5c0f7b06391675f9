"""Writes tests/multivariate/reference.tsv: inputs and expected results from SciPy, torch and mpmath.

A line holds a case, a key, a shape and the values. The keys 0, 1, … are the constructor's arguments.
"""

# The three libraries' arrays and distributions share no type.
# ruff: noqa: ANN401

from collections.abc import Callable
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np
import scipy.stats as st
import torch
import torch.distributions as td
from scipy.special import expit, softmax

mp.mp.dps = 80
RNG = np.random.default_rng(5)
LINES: list[str] = []
Statistics = dict[str, Any]


def emit(case: str, arguments: list[Any], **arrays: Any) -> None:
    for key, values in ({str(i): one for i, one in enumerate(arguments)} | arrays).items():
        array = np.asarray(values, dtype=float)
        LINES.append(
            "\t".join([case, key, " ".join(map(str, array.shape)), " ".join(map(repr, array.ravel().tolist()))])
        )


def pair(case: str, arguments: list[Any], value: Any, one: Callable[[int, Any], Statistics]) -> None:
    """A batch of two against a column of values. `one(i, x)` gives the results for batch element i."""
    results = [[one(i, x) for i in range(2)] for x in value]
    pointwise = {key for key in results[0][0] if key in ("log_prob", "cdf", "sf")}
    arrays = {key: [[cell[key] for cell in row] for row in results] for key in pointwise}
    arrays |= {key: [cell[key] for cell in results[0]] for key in results[0][0] if key not in pointwise}
    emit(case, arguments, value=np.asarray(value)[:, None], **dict(sorted(arrays.items())))


def definite(*shape: int) -> Any:
    root = RNG.normal(size=(*shape, shape[-1] + 3)).round(1)
    return (root @ root.swapaxes(-1, -2) / 4).round(4)


def of_torch(d: Any, x: Any, *names: str) -> Statistics:
    found = {name: getattr(d, name) for name in names}
    return {"log_prob": d.log_prob(tensor(x)), **{k: v() if callable(v) else v for k, v in found.items()}}


def tensor(x: Any) -> torch.Tensor:
    return torch.tensor(np.asarray(x, dtype=float))


def shapes(margins: Any) -> Statistics:
    """The skewness and kurtosis of a SciPy distribution with one element for each of the event's."""
    return dict(zip(["skewness", "kurtosis"], margins.stats(moments="sk"), strict=True))


def likeliest(d: Any, trials: int) -> list[int]:
    return max(([a, b, trials - a - b] for a in range(trials + 1) for b in range(trials + 1 - a)), key=d.logpmf)


def classes(probs: Any, x: int) -> Statistics:
    d = st.rv_discrete(values=(range(len(probs)), probs))
    moments = dict(zip(["mean", "variance", "skewness", "kurtosis"], d.stats(moments="mvsk"), strict=True))
    found = {"log_prob": d.logpmf(x), "cdf": d.cdf(x), "sf": sum(probs[x + 1 :]), "entropy": d.entropy()}
    return found | moments | {"median": d.median(), "mode": np.argmax(probs)}


def discrete() -> None:
    weights = RNG.uniform(0.2, 3, (2, 11)).round(2)
    probs, logits = weights / weights.sum(1, keepdims=True), np.log(weights)
    for case, given in [("categorical", weights), ("categorical_logits", logits)]:
        pair(case, [given], [0, 4, 9], lambda i, x: classes(probs[i], x))
    predictor, cuts = [0.3, -1.5], np.array([-1, 0.5, 2])
    shares = [np.diff(expit(cuts - one), prepend=0, append=1) for one in predictor]
    pair("ordered_logistic", [predictor, cuts], [0, 1, 3], lambda i, x: classes(shares[i], x))

    weights, counts = weights[:, :3], [[9, 0, 31], [12, 20, 8]]
    probs, logits = softmax(logits[:, :3], 1), logits[:, :3]
    hot = [td.OneHotCategorical(tensor(p)) for p in probs]

    def one_hot(i: int, x: Any) -> Statistics:
        margins = st.bernoulli(probs[i])
        found = of_torch(hot[i], x, "mean", "variance", "mode", "entropy")
        return found | shapes(margins) | {"median": margins.median()}

    pair("one_hot", [weights], np.eye(3), one_hot)

    def multinomial(i: int, x: Any) -> Statistics:
        d = st.multinomial(40, probs[i])
        found = {"log_prob": d.logpmf(x), "mean": d.mean(), "covariance": d.cov(), "entropy": d.entropy()}
        return found | shapes(st.binom(40, probs[i])) | {"mode": likeliest(d, 40)}

    def compound(i: int, x: Any) -> Statistics:
        d = st.dirichlet_multinomial(weights[i], 40)
        found = {"log_prob": d.logpmf(x), "mean": d.mean(), "variance": d.var(), "covariance": d.cov()}
        margins = st.betabinom(40, weights[i], weights[i].sum() - weights[i])
        return found | shapes(margins) | {"mode": likeliest(d, 40)}

    pair("multinomial", [40, weights], counts, multinomial)
    pair("multinomial_logits", [40, logits], counts, multinomial)
    pair("dirichlet_multinomial", [40, weights], counts, compound)


def simplex() -> None:
    a, points = np.array([[0.7, 2.5, 4], [3, 1.5, 2]]), [[0.25, 0.125, 0.625], [0.5, 0.4375, 0.0625]]

    def dirichlet(i: int, x: Any) -> Statistics:
        d = st.dirichlet(a[i])
        found = {"mean": d.mean(), "variance": d.var(), "covariance": d.cov(), "entropy": d.entropy()}
        found |= shapes(st.beta(a[i], a[i].sum() - a[i]))
        return found | of_torch(td.Dirichlet(tensor(a[i])), x, "mode") | {"log_prob": d.logpdf(x)}

    pair("dirichlet", [a], points, dirichlet)
    relaxed = [td.RelaxedOneHotCategorical(tensor(0.8), tensor(row)) for row in a]
    pair("relaxed", [0.8, a], points, lambda i, x: of_torch(relaxed[i], x))
    pair("relaxed_logits", [0.8, np.log(a)], points, lambda i, x: of_torch(relaxed[i], x))
    loc = [[0.5, -1], [0, 0.3]]
    logistic = [td.LogisticNormal(tensor(row), tensor([0.7, 0.7])) for row in loc]
    pair("logistic_normal", [loc, 0.7], points, lambda i, x: of_torch(logistic[i], x))


def vectors() -> None:
    loc, matrices, points = RNG.normal(size=(2, 5)).round(1), definite(2, 5), RNG.normal(size=(3, 5)).round(1)

    def normal(mean: Any, matrix: Any, x: Any) -> Statistics:
        d = st.multivariate_normal(mean, matrix)
        found = {"mean": mean, "variance": np.diag(matrix), "covariance": matrix, "entropy": d.entropy()}
        return found | shapes(st.norm(mean)) | {"log_prob": d.logpdf(x)}

    pair("normal", [loc, matrices[0]], points, lambda i, x: normal(loc[i], matrices[0], x))
    for case, given in [
        ("normal_cholesky", np.linalg.cholesky(matrices)),
        ("normal_precision", np.linalg.inv(matrices)),
    ]:
        pair(case, [loc[0], given], points, lambda i, x: normal(loc[0], matrices[i], x))
    w, diagonal = RNG.normal(size=(5, 2)).round(1), RNG.uniform(0.5, 2, (2, 5)).round(1)
    pair("low_rank", [0.5, w, diagonal], points, lambda i, x: normal([0.5] * 5, w @ w.T + np.diag(diagonal[i]), x))
    df = [9.5, 30]

    def student(i: int, x: Any) -> Statistics:
        d = st.multivariate_t(loc[0], matrices[0], df[i])
        found = {"log_prob": d.logpdf(x), "entropy": d.entropy(), "covariance": matrices[0] * df[i] / (df[i] - 2)}
        return found | shapes(st.t(df[i], loc[0]))

    pair("student_t", [df, loc[0], matrices[0]], points, student)


def wishart_cumulants(df: float, scale: Any) -> Statistics:
    """From the derivatives of the cumulant-generating function, ln E exp(tr(θ X)) = −(df / 2) ln |I − 2 θ scale|."""
    dim = len(scale)
    units = [mp.matrix(((one + one.T) @ scale).tolist()) for one in np.eye(dim * dim).reshape(-1, dim, dim)]

    def cumulant(a: Any, b: Any, orders: tuple[int, int]) -> Any:
        return mp.diff(lambda s, t: -df / 2 * mp.log(mp.det(mp.eye(dim) - s * a - t * b)), (0, 0), orders)

    def standardized(order: int) -> Any:
        return np.reshape(
            [cumulant(a, a, (order, 0)) / cumulant(a, a, (2, 0)) ** (order / 2) for a in units], (dim, dim)
        )

    covariance = np.reshape([cumulant(a, b, (1, 1)) for a in units for b in units], [dim] * 4)
    return {"covariance": covariance, "skewness": standardized(3), "kurtosis": standardized(4)}


def inverse_wishart_shapes(df: float, scale: Any) -> Statistics:
    """X[i, i] is inverse gamma, and X[i, j] / X[i, i] is an independent Student's t."""
    dim = len(scale)

    def one(i: int, j: int) -> list[Any]:
        a, nu, loc = mp.mpf(df - dim + 1) / 2, mp.mpf(df - dim + 2), mp.mpf(scale[i, j]) / scale[i, i]
        variance = (mp.mpf(scale[j, j]) / scale[i, i] - loc**2) / (nu - 2)
        t = [1, 0, variance, 0, 3 * variance**2 * (nu - 2) / (nu - 4)]

        def shifted(moments: list[Any], by: Any) -> list[Any]:
            return [sum(mp.binomial(k, m) * moments[m] * by ** (k - m) for m in range(k + 1)) for k in range(5)]

        raw = [moment * mp.gamma(a - k) / mp.gamma(a) for k, moment in enumerate(shifted(t, loc))]
        central = shifted(raw, -raw[1])
        return [central[3] / central[2] ** 1.5, central[4] / central[2] ** 2 - 3]

    found = np.array([[one(i, j) for j in range(dim)] for i in range(dim)])
    return {"skewness": found[..., 0], "kurtosis": found[..., 1]}


def matrices() -> None:
    df, scale, points = [14.5, 20], definite(3), definite(3, 3)

    def wishart(d: Any, x: Any) -> Statistics:
        return {"log_prob": d.logpdf(x), "mean": d.mean(), "variance": d.var(), "mode": d.mode()}

    forward = [st.wishart(one, scale) for one in df]
    more = [wishart_cumulants(df[i], scale) | {"entropy": forward[i].entropy()} for i in range(2)]
    pair("wishart", [df, scale], points, lambda i, x: wishart(forward[i], x) | more[i])
    more = [inverse_wishart_shapes(one, scale) for one in df]
    inverse = [st.invwishart(one, scale) for one in df]
    pair("inverse_wishart", [df, np.linalg.cholesky(scale)], points, lambda i, x: wishart(inverse[i], x) | more[i])
    factors = np.linalg.cholesky(definite(2, 4))
    factors /= np.linalg.norm(factors, axis=2, keepdims=True)
    eta = [0.8, 3]
    pair("lkj", [eta], factors, lambda i, x: of_torch(td.LKJCholesky(4, tensor(eta[i])), x))


def copulas() -> None:
    r = np.array([[[1, 0.5, -0.2], [0.5, 1, 0.3], [-0.2, 0.3, 1]], [[1, -0.7, 0], [-0.7, 1, 0.1], [0, 0.1, 1]]])
    points, df = [[0.1, 0.5, 0.95], [0.7, 0.02, 0.3]], [3.5, 12]

    def gaussian(i: int, u: Any) -> float:
        z = st.norm.ppf(u)
        return float(st.multivariate_normal(cov=r[i]).logpdf(z) - st.norm.logpdf(z).sum())

    def student(i: int, u: Any) -> float:
        z = st.t.ppf(u, df[i])
        return float(st.multivariate_t(shape=r[0], df=df[i]).logpdf(z) - st.t.logpdf(z, df[i]).sum())

    flat = shapes(st.uniform(np.zeros(3)))
    pair("gaussian_copula", [r], points, lambda i, u: flat | {"log_prob": gaussian(i, u)})
    entropy = [st.multivariate_t(shape=r[0], df=one).entropy() - 3 * st.t.entropy(one) for one in df]
    pair("student_t_copula", [df, r[0]], points, lambda i, u: flat | {"log_prob": student(i, u), "entropy": entropy[i]})
    rate = [0.5, 2]

    def joint(i: int, x: Any) -> Statistics:
        margins = list(zip([st.expon(scale=1 / rate[i]), st.norm(1, 2), st.gamma(3)], x, strict=True))
        own = sum(d.logpdf(one) for d, one in margins)
        entropy = st.multivariate_normal(cov=r[0]).entropy() + sum(d.entropy() - st.norm.entropy() for d, _ in margins)
        found = {"log_prob": gaussian(0, [d.cdf(one) for d, one in margins]) + own}
        return found | {"mean": [1 / rate[i], 1, 3], "entropy": entropy}

    pair("joint", [r[0], rate, 1, 2, 3, 1], [[0.3, -1, 5], [2, 4, 1]], joint)


def extremes() -> None:
    """Huge parameters, where the textbook formulas lose every digit in double precision."""
    gamma, big = mp.loggamma, mp.mpf(2) ** 50
    a, x = [big, 2 * big, big], [0.25, 0.5, 0.25]
    beta = sum(map(gamma, a)) - gamma(sum(a))
    entropy = beta + (sum(a) - 3) * mp.digamma(sum(a)) - sum((one - 1) * mp.digamma(one) for one in a)
    density = sum((one - 1) * mp.log(share) for one, share in zip(a, x, strict=True)) - beta
    emit("huge_dirichlet", [a], value=x, log_prob=density, entropy=entropy)
    counts, n = [big + 2**25, 2 * big - 2**25, big], 4 * big
    ways = gamma(n + 1) - sum(gamma(k + 1) for k in counts)
    mass = ways + sum(k * mp.log(share) for k, share in zip(counts, x, strict=True))
    emit("huge_multinomial", [n, x], value=counts, log_prob=mass, entropy=mp.log(2 * mp.pi * mp.e * n / mp.sqrt(32)))
    mass = ways - beta + sum(gamma(k + one) for k, one in zip(counts, a, strict=True)) - gamma(n + sum(a))
    emit("huge_dirichlet_multinomial", [n, a], value=counts, log_prob=mass)
    density = gamma(big / 2 + 1.5) - gamma(big / 2) - 1.5 * mp.log(big * mp.pi) - (big + 3) / 2 * mp.log1p(14 / big)
    emit("huge_student_t", [big, 0, np.eye(3)], value=[1, 2, 3], log_prob=density)
    normalizer = big * mp.log(2) + mp.log(mp.pi) / 2 + gamma(big / 2) + gamma(big / 2 - 0.5)
    emit(
        "huge_wishart", [big, np.eye(2)], value=np.eye(2) * 2.0**50, log_prob=(big - 3) * mp.log(big) - big - normalizer
    )
    density = gamma(big + 0.5) - gamma(big) - mp.log(mp.pi) / 2 + (big - 1) * mp.log1p(-(mp.mpf(2) ** -54))
    emit("huge_lkj", [big], value=[[1, 0], [2.0**-27, 1]], log_prob=density)


def summarized(d: Any) -> Statistics:
    moments = dict(zip(["mean", "variance", "skewness", "kurtosis"], d.stats(moments="mvsk"), strict=True))
    return moments | {"median": d.median(), "entropy": d.entropy()}


def from_data() -> None:
    predictor, cuts = [0.3, -1.5], np.array([-1, 0.5, 0.505, 2])
    shares = [np.diff(st.norm.cdf(cuts - one), prepend=0, append=1) for one in predictor]
    pair("ordered_probit", [predictor, cuts], [0, 2, 4], lambda i, x: classes(shares[i], x))
    trials = np.array([[0.1, 0.5, 0.95, 0.3, 0.7], [0.6, 0.6, 0.02, 0.9, 0.35]])
    masses = [st.poisson_binom(row).pmf(range(6)) for row in trials]
    pair("poisson_binomial", [trials], [0, 2, 4], lambda i, x: classes(masses[i], x))
    emit("delta", [[1.5, 1.5]], value=[[1.5]] * 3, log_prob=np.zeros((3, 2)), mean=[1.5, 1.5], cdf=np.ones((3, 2)))
    data, weights = [2.5, -1, 0.25, 2.5, 7], np.array([[1, 2, 0.5, 3, 1], [0.5, 0.25, 4, 1, 2]])

    def empirical(i: int, x: Any) -> Statistics:
        places, inverse = np.unique(data, return_inverse=True)
        d = st.rv_discrete(values=(places, np.bincount(inverse, weights[i]) / weights[i].sum()))
        found = {"log_prob": d.logpmf(x), "cdf": d.cdf(x), "sf": 1 - d.cdf(x), "mode": places[np.argmax(d.pk)]}
        return found | summarized(d)

    pair("empirical", [data, weights], [-1, 0.25, 2.5], empirical)
    edges = [-1, 0, 0.5, 2, 3, 7]

    def histogram(i: int, x: Any) -> Statistics:
        d = st.rv_histogram((weights[i], edges), density=False)
        return {"log_prob": d.logpdf(x), "cdf": d.cdf(x), "sf": d.sf(x)} | summarized(d)

    pair("histogram", [edges, weights], [-0.3, 1.25, 6], histogram)
    bandwidth = [0.4, 2]

    def kernel(i: int, x: Any) -> Statistics:
        d = st.gaussian_kde(data, bandwidth[i] / np.std(data, ddof=1))
        tails = {"cdf": d.integrate_box_1d(-np.inf, x), "sf": d.integrate_box_1d(x, np.inf)}

        def density(y: Any) -> Any:
            return sum(mp.npdf(y, one, bandwidth[i]) for one in data) / len(data)

        with mp.workdps(20):
            entropy = mp.quad(lambda y: -density(y) * mp.log(density(y)), np.linspace(-25, 30, 56))
        found = {"mean": np.mean(data), "variance": np.var(data) + bandwidth[i] ** 2, "entropy": entropy}
        return found | tails | {"log_prob": d.logpdf(x)[0]}

    pair("kernel_density", [data, bandwidth], [-3, 1.25, 9], kernel)


def fields() -> None:
    loc, rows, columns = RNG.normal(size=(3, 2)).round(1), definite(2, 3), definite(2)

    def flat(mean: Any, covariance: Any, x: Any) -> Statistics:
        d, event = st.multivariate_normal(np.ravel(mean), covariance, allow_singular=True), np.shape(mean)
        found = {"log_prob": d.logpdf(np.ravel(x)), "entropy": d.entropy(), "mean": mean}
        return found | {"variance": np.diag(covariance).reshape(event), "covariance": covariance.reshape(event * 2)}

    def matrix(i: int, x: Any) -> Statistics:
        return flat(loc, np.kron(rows[i], columns), x) | {"log_prob": st.matrix_normal(loc, rows[i], columns).logpdf(x)}

    pair("matrix_normal", [loc, rows, columns], RNG.normal(size=(3, 3, 2)).round(1), matrix)
    mean, points, full = RNG.normal(size=5).round(1), RNG.normal(size=(3, 5)).round(1), definite(2, 5)
    pair("normal_semidefinite", [mean, full], points, lambda i, x: flat(mean, full[i], x))
    centred, scale = [[1, -0.5, 0.25, 0, -0.75], [0, 2, -1, -1.5, 0.5]], [0.7, 2]
    pair("zero_sum", [scale], centred, lambda i, x: flat(np.zeros(5), (np.eye(5) - 0.2) * scale[i] ** 2, x))
    neighbours = np.zeros((5, 5))
    for a, b in [(0, 3), (3, 1), (1, 4), (4, 0), (2, 4), (3, 4)]:
        neighbours[a, b] = neighbours[b, a] = 1
    degrees, correlation = np.diag(neighbours.sum(0)), [0.9, -0.4]
    inverses = [np.linalg.inv(1.5 * (degrees - one * neighbours)) for one in correlation]
    pair("field", [mean, correlation, 1.5], points, lambda i, x: flat(mean, inverses[i], x))
    intrinsic = np.linalg.pinv(degrees - neighbours)
    pair("intrinsic_field", [scale], centred, lambda i, x: flat(np.zeros(5), intrinsic / scale[i], x))
    root = RNG.normal(size=(5, 2)).round(1)
    inside = mean + RNG.normal(size=(3, 2)).round(1) @ root.T
    singular = st.multivariate_normal(mean, root @ root.T, allow_singular=True)
    emit("singular", [mean, root], value=inside, log_prob=singular.logpdf(inside), entropy=singular.entropy())


def directions() -> None:
    mode, kappa = np.array([0.5, -0.5, 0.5, 0.5]), [2.5, 60]
    points = [[0, 0.6, 0.8, 0], [0.5, -0.5, 0.7, 0.1], [-1, 0, 0, 0]]

    def fisher(i: int, x: Any) -> Statistics:
        d, length = st.vonmises_fisher(mode, kappa[i]), float(mp.besseli(2, kappa[i]) / mp.besseli(1, kappa[i]))
        return {"log_prob": d.logpdf(x), "entropy": d.entropy(), "mean": length * mode, "mode": mode}

    pair("von_mises_fisher", [2 * mode, kappa], points, fisher)
    grid = [(d, k) for d in [2, 3, 11, 200] for k in [0, 1e-8, 0.5, 24, 26, 900, 9000, 10000, 1e12]]

    def peak(dim: int, k: float) -> Any:
        order = mp.mpf(dim) / 2 - 1
        scaled = mp.besseli(order, k, maxterms=10**6) / mp.mpf(k) ** order if k else 2**-order / mp.gamma(order + 1)
        return k - (order + 1) * mp.log(2 * mp.pi) - mp.log(scaled)

    emit("fisher_peaks", [grid], log_prob=[peak(*one) for one in grid])
    area = np.log(2 * np.pi**2)
    pair("uniform_sphere", [], points, lambda i, x: {"log_prob": -area, "entropy": area})
    turns = [[[0, 0.6, 0.8], [0, 0.8, -0.6], [1, 0, 0]], np.eye(3)]
    pair("uniform_orthogonal", [], turns, lambda i, x: {"log_prob": 0, "variance": np.full((3, 3), 1 / 3)})
    eta, correlations = [0.8, 3], [[[1, 0.5, -0.25], [0.5, 1, 0.25], [-0.25, 0.25, 1]], np.eye(3)]

    def lkj(i: int, x: Any) -> Statistics:
        # The normaliser is equation 16 of Lewandowski, Kurowicka and Joe (2009).
        shapes = [(k, eta[i] + (k - 1) / 2) for k in (1, 2)]
        log = sum((2 * eta[i] - 2 + k) * k * mp.log(2) + k * mp.log(mp.beta(b, b)) for k, b in shapes)
        return {"log_prob": (eta[i] - 1) * np.linalg.slogdet(x)[1] - log, "mean": np.eye(3)}

    pair("lkj_matrix", [eta], correlations, lkj)


def draws_without_replacement() -> None:
    counts = [[5, 12, 3], [40, 7, 90]]

    def urn(i: int, x: Any) -> Statistics:
        d = st.multivariate_hypergeom(counts[i], 9)
        return {"log_prob": d.logpmf(x), "mean": d.mean(), "variance": d.var(), "covariance": d.cov()}

    pair("urn", [counts, 9], [[2, 7, 0], [5, 1, 3]], urn)
    logits = np.array([[0.5, -1, 2, 0], [-0.3, 0.1, 0, 1.2]])

    def ranking(i: int, x: Any) -> Statistics:
        terms = [np.log(softmax(logits[i][x[place:]])[0]) for place in range(4)]
        return {"log_prob": sum(terms), "mode": np.argsort(-logits[i])}

    pair("plackett_luce", [logits], np.array([[2, 0, 3, 1], [1, 3, 0, 2], [0, 1, 2, 3]]), ranking)


def archimedean() -> None:
    """Each density is a mixed derivative of the copula's cdf."""
    cdfs = {
        "clayton": lambda t, u: (sum(one**-t for one in u) - len(u) + 1) ** (-1 / t),
        "gumbel": lambda t, u: mp.exp(-(sum((-mp.log(one)) ** t for one in u) ** (1 / t))),
        "frank": lambda t, u: -mp.log1p(mp.fprod(mp.expm1(-t * one) for one in u) / mp.expm1(-t) ** (len(u) - 1)) / t,
    }
    points = np.array([[0.125, 0.5, 0.9375, 0.25], [0.75, 0.03125, 0.375, 0.5]])

    def write(case: str, theta: list[float], dim: int) -> None:
        def density(i: int, u: Any) -> Statistics:
            cdf = cdfs[case.split("_")[0]]
            return {"log_prob": mp.log(mp.diff(lambda *u: cdf(mp.mpf(theta[i]), u), tuple(u), (1,) * dim))}

        pair(case, [theta], points[:, :dim], density)

    write("clayton", [0.4, 5], 4)
    write("gumbel", [1.25, 4], 4)
    write("frank", [0.5, 12], 4)
    write("frank_opposed", [-6, 3], 2)
    rate, theta = [0.5, 2], mp.mpf(-4)

    def joint(i: int, x: Any) -> Statistics:
        def cdf(a: Any, b: Any) -> Any:
            return cdfs["frank"](theta, [-mp.expm1(-rate[i] * a), mp.ncdf(b, 1, 2)])

        return {"log_prob": mp.log(mp.diff(cdf, tuple(x), (1, 1))), "mean": [1 / rate[i], 1]}

    pair("frank_joint", [theta, rate, 1, 2], [[0.3, -1], [2, 4]], joint)


if __name__ == "__main__":
    later = [from_data, fields, directions, draws_without_replacement, archimedean]
    for group in [discrete, simplex, vectors, matrices, copulas, extremes, *later]:
        group()
    (Path(__file__).parent.parent / "tests/multivariate/reference.tsv").write_text("\n".join(LINES) + "\n")
