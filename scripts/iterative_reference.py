"""Writes mpmath's tails where they take a long sum or a quadrature.

python scripts/iterative_reference.py > tests/families/iterative.tsv
"""

from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 40


def emit(family: str, parameters: list[float], x: float, cdf: mp.mpf, sf: mp.mpf) -> None:
    logs = [mp.log(cdf), mp.log1p(-cdf)] if cdf < sf else [mp.log1p(-sf), mp.log(sf)]
    print(family, *(repr(float(value)) for value in [*logs, x, *parameters]), sep="\t")


def summed(
    family: str, parameters: list[float], last: int, rise: Callable[[mp.mpf], mp.mpf], points: list[int]
) -> None:
    """Tails of a distribution on 0..last, from the ratio of each probability to the one before."""
    terms = [mp.mpf(1)]
    for k in range(last):
        terms.append(terms[-1] * rise(mp.mpf(k)))
    total = mp.fsum(terms)
    for k in points:
        emit(family, parameters, k, mp.fsum(terms[: k + 1]) / total, mp.fsum(terms[k + 1 :]) / total)


def beta_binomial(n: int, a: float, b: float) -> None:
    points = sorted({0, 150, n // 7, int(n * a / (a + b) * 0.99), n // 2 + 9, n * 9 // 10, n - 200, n - 1})
    summed("BetaBinomial", [n, a, b], n, lambda k: (n - k) * (k + a) / ((k + 1) * (n - k - 1 + b)), points)


def endless_beta_binomial(n: float, a: float, b: float) -> None:
    """Lower tails by their sums, where the upper ones have too many terms."""
    with mp.workdps(400):
        term, cdf = mp.beta(a, mp.mpf(n) + b) / mp.beta(a, b), mp.mpf(0)
        for k in range(3001):
            cdf += term
            if k in {0, 17, 31, 700, 3000}:
                emit("BetaBinomial", [n, a, b], k, cdf, 1 - cdf)
            term *= (mp.mpf(n) - k) * (mp.mpf(a) + k) / ((k + 1) * (mp.mpf(n) - k - 1 + b))


def hypergeometric(total: int, good: int, draws: int) -> None:
    """Sums a window of 14 standard deviations around the mean."""
    mean = mp.mpf(draws) * good / total
    stddev = mp.sqrt(mean * (total - good) / total * (total - draws) / total)
    first = max(int(mean - 14 * stddev), 0, draws + good - total)
    terms = {first: mp.mpf(1)}
    for k in range(first, min(int(mean + 14 * stddev), good, draws)):
        terms[k + 1] = terms[k] * ((good - k) * (draws - k)) / ((k + 1) * (total - good - draws + k + 1))
    mass = mp.fsum(terms.values())
    for k in (int(mean + z * stddev) for z in [-8, -1, 0, 0.2, 3, 8]):
        below, above = (mp.fsum(term for j, term in terms.items() if (j <= k) == side) for side in [True, False])
        emit("Hypergeometric", [total, good, draws], k, below / mass, above / mass)


def von_mises(kappa: float) -> None:
    for x in sorted({min(z / kappa**0.5, 3.1) for z in [0.01, 0.3, 1, 2.5, 6, 30]}):
        top = kappa * (mp.cos(x) - 1)
        cuts = [min(x + mp.mpf(2) ** i / (1 + kappa**0.5 + kappa * x), mp.pi) for i in range(-1, 9)]
        area = mp.quad(lambda t, top=top: mp.exp(kappa * (mp.cos(t) - 1) - top), sorted({mp.mpf(x), *cuts}))
        sf = area * mp.exp(top + kappa) / (2 * mp.pi * mp.besseli(0, kappa))
        emit("VonMises", [0, kappa], x, 1 - sf, sf)


def inverse_gaussian(mean: float, shape: float) -> None:
    for x in [
        shape / 50,
        shape * 3,
        mean * 0.9,
        mean * 1.3,
        mean * 40,
        mean * mean / shape * 9,
        mean * mean / shape * 900,
    ]:
        root, ratio = mp.sqrt(mp.mpf(shape) / x), mp.mpf(x) / mean
        second = mp.exp(2 * mp.mpf(shape) / mean) * mp.ncdf(-root * (ratio + 1))
        cdf, sf = mp.ncdf(root * (ratio - 1)) + second, mp.ncdf(root * (1 - ratio)) - second
        emit("InverseGaussian", [mean, shape], x, cdf, sf)


for a, b in [(1e-9, 3e-9), (0.3, 0.6), (1e-4, 5.0), (2.5, 0.01), (1.5, 7.5), (400.0, 90.0), (3e12, 1e12)]:
    beta_binomial(60_000, a, b)
for n, a, b in [
    (1e15, 1e-9, 2.0),
    (2.4e18, 29.0, 4.1e17),
    (1e12, 2000.0, 1e12),
    (1e200, 1e-250, 0.5),
    (1e300, 0.002, 7.0),
]:
    endless_beta_binomial(n, a, b)
for table in [(4 * 10**7, 2 * 10**7, 10**7), (10**15, 10**15 - 10**10, 10**11), (10**9, 9 * 10**8, 8 * 10**8 + 1)]:
    hypergeometric(*table)
for kappa in [1e-9, 0.7, 6.0, 15.0, 19.0, 23.0, 29.9, 30.0, 40.0, 800.0, 1e15]:
    von_mises(kappa)
for mean, shape in [(84.6, 0.132), (1.0, 1e-9), (1e6, 1e-3), (2.0, 3.0), (0.1, 600.0)]:
    inverse_gaussian(mean, shape)
