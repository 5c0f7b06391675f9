"""Writes tests/compose/reference.txt: one named row of numbers a line, from mpmath and torch."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import mpmath as mp
import torch
import torch.distributions as td

mp.mp.dps = 40
torch.set_default_dtype(torch.float64)
t = torch.tensor
LINES: list[str] = []
Density = Callable[[mp.mpf], mp.mpf]


def emit(name: str, values: Iterable[mp.mpf]) -> None:
    LINES.append(name + "\t" + " ".join(repr(float(value)) for value in values))


def moments(expect: Callable[[Density], mp.mpf]) -> list[mp.mpf]:
    mean = expect(lambda x: x)
    second, third, fourth = (expect(lambda x, k=k: (x - mean) ** k) for k in (2, 3, 4))  # type: ignore[misc]
    return [mean, second, third / second**1.5, fourth / second**2 - 3]


def truncated(name: str, log_density: Density, points: Sequence[float], x: float) -> None:
    """The four moments, then log_prob, log_cdf and log_sf at x. `points` run from bound to bound."""

    def density(y: mp.mpf) -> mp.mpf:
        return mp.exp(log_density(y) - log_density(mp.mpf(x)))

    mass = mp.quad(density, points)
    below = mp.quad(density, [p for p in points if p < x] + [x]) / mass
    summary = moments(lambda f: mp.quad(lambda y: f(y) * density(y), points) / mass)
    emit(name, [*summary, -mp.log(mass), mp.log(below), mp.log(1 - below)])


def truncated_counts(name: str, rate: int, low: int, high: int, x: int) -> None:
    weights = {k: mp.mpf(rate) ** k / mp.factorial(k) for k in range(low, high + 1)}
    mass = sum(weights.values())
    below, above = (sum(w for k, w in weights.items() if (k > x) == upper) / mass for upper in (False, True))
    summary = moments(lambda f: sum(f(k) * w for k, w in weights.items()) / mass)
    emit(name, [*summary, mp.log(weights[x] / mass), mp.log(below), mp.log(above)])


def normal(x: mp.mpf) -> mp.mpf:
    return -x * x / 2


def peaks(x: mp.mpf) -> mp.mpf:
    return mp.log(0.3 * mp.npdf(x, -6, 1) + 0.7 * mp.npdf(x, 8, 0.5))


truncated("normal centre", normal, [-1, 2], 0.5)
truncated("normal far", normal, [100, 100.1, 101], 100.01)
truncated("normal thousands", normal, [5000, 5000.002, 5000.02], 5000.0002)
truncated("normal lower thousands", normal, [-3000.03, -3000.003, -3000], -3000.001)
truncated("normal narrow", normal, [0.25, 0.25 + 2**-30], 0.25 + 2**-32)
truncated("gamma thousands", lambda x: 1.5 * mp.log(x) - x, [8000, 8003], 8001)
truncated("cauchy far", lambda x: -mp.log(1 + x * x), [5000, 5001], 5000.5)
truncated("laplace kink", lambda x: -abs(x), [-1, 0, 3], 1)
truncated("mixture", peaks, [-30, -6, 0, 8, 30], 7.5)
truncated("truncated mixture", peaks, [-7, -6, 0, 8, 8.5], 7.5)
truncated("log normal", lambda x: normal(mp.log(x) / 0.5) - mp.log(x), [0, 0.5, 1, 4, 20, 5000], 2)
truncated_counts("poisson centre", 4, 2, 7, 3)
truncated_counts("poisson thousands", 4, 6000, 6030, 6001)
emit(
    "censored normal",
    moments(lambda f: f(-1) * mp.ncdf(-1) + f(0.5) * mp.ncdf(-0.5) + mp.quad(lambda x: f(x) * mp.npdf(x), [-1, 0.5])),
)
emit(
    "inflated poisson",
    moments(lambda f: f(0) / 4 + 0.75 * sum(f(k) * mp.exp(-4) * 4**k / mp.factorial(k) for k in range(80))),
)

# The first member of each family is p, and the second is q.
FAMILIES: dict[str, list[tuple[float, ...]]] = {
    "Normal": [(0.3, 1.2), (-0.5, 2.0)],
    "Laplace": [(0.4, 0.7), (1.0, 1.5)],
    "Gumbel": [(0.2, 0.8), (0.6, 1.7)],
    "Cauchy": [(0.1, 0.9), (2.0, 0.4)],
    "Uniform": [(0.25, 0.75), (-0.5, 1.5)],
    "Pareto": [(1.5, 3.5), (0.2, 1.5)],
    "Gamma": [(2.5, 1.5), (0.8, 0.6)],
    "Exponential": [(1.3,), (0.4,)],
    "Chi2": [(3.0,), (7.0,)],
    "Beta": [(2.0, 3.5), (0.7, 1.4)],
    "ContinuousBernoulli": [(0.3,), (0.8,)],
    "HalfNormal": [(0.6,), (1.9,)],
    "HalfCauchy": [(0.6,), (1.9,)],
    "LogNormal": [(0.3, 1.2), (-0.5, 2.0)],
    "InverseGamma": [(2.5, 1.5), (0.8, 0.6)],
    "Poisson": [(2.5,), (0.7,)],
    "Bernoulli": [(0.2,), (0.65,)],
    "Binomial": [(9.0, 0.2), (9.0, 0.65)],
    "Geometric": [(0.2,), (0.65,)],
}
for first, (own, _) in FAMILIES.items():
    for second, (_, other) in FAMILIES.items():
        p, q = getattr(td, first)(*map(t, own)), getattr(td, second)(*map(t, other))
        if first == second and first in ("HalfCauchy", "InverseGamma"):
            p, q = p.base_dist, q.base_dist
        try:
            emit(f"{first} {second}", [td.kl_divergence(p, q)])
        except NotImplementedError:
            pass

A, B = t([[2.0, 0.5, 0.1], [0.5, 1.0, -0.3], [0.1, -0.3, 1.5]]), t([[1.0, 0.2, 0.0], [0.2, 3.0, 0.4], [0.0, 0.4, 0.8]])
LOC, CENTRE = t([0.5, -1.0, 2.0]), t([0.0, 0.3, 1.0])
W, V = t([[1.0, 0.2], [0.5, -0.7], [0.0, 0.9]]), t([[0.3], [-1.1], [0.6]])
ps = [td.MultivariateNormal(LOC, A), td.LowRankMultivariateNormal(LOC, W, t([0.5, 1.0, 2.0]))]
qs = [td.MultivariateNormal(CENTRE, B), td.LowRankMultivariateNormal(CENTRE, V, t([1.5, 0.4, 0.9]))]
emit("normals", [td.kl_divergence(p, q) for p in ps for q in qs])
emit("wishart", [td.kl_divergence(td.Wishart(t(4.5), A), td.Wishart(t(7.0), B)).detach()])
for name in ("Dirichlet", "Categorical", "OneHotCategorical"):
    emit(name, [td.kl_divergence(getattr(td, name)(t([0.5, 1.0, 2.0])), getattr(td, name)(t([1.5, 0.4, 0.9])))])
emit(
    "LogisticNormal",
    [td.kl_divergence(td.LogisticNormal(LOC, t([0.5, 1.0, 2.0])), td.LogisticNormal(CENTRE, t([1.5, 0.4, 0.9])))],
)


def weibull(x: mp.mpf, scale: float, k: float) -> mp.mpf:
    return mp.log(k / x) + k * mp.log(x / scale) - (x / scale) ** k


def weibull_gap(x: mp.mpf) -> mp.mpf:
    return mp.exp(weibull(x, 1.5, 2.5)) * (weibull(x, 1.5, 2.5) - weibull(x, 0.8, 1.25))


emit("Weibull Weibull", [mp.quad(weibull_gap, [0, 1, 3, 20])])
BLEND = td.MixtureSameFamily(
    td.Categorical(t([0.3, 0.7])), td.MultivariateNormal(torch.stack([LOC, CENTRE]), torch.stack([A, B]))
)
emit("mixed normals", BLEND.log_prob(t([[0.0, 0.0, 0.0], [1.0, -2.0, 3.0], [40.0, 9.0, -30.0]])))
emit("mixed normals' moments", [*BLEND.mean, *BLEND.variance])
emit("stick", td.StickBreakingTransform()(LOC))
emit("correlation", td.CorrCholeskyTransform()(LOC).flatten())

a, b = mp.mpf(10) ** 15, mp.mpf(10) ** 15 + 2**25
emit("huge gammas", [(a - b) * mp.digamma(a) - mp.loggamma(a) + mp.loggamma(b)])

(Path(__file__).parent.parent / "tests/compose/reference.txt").write_text("\n".join(LINES) + "\n")
