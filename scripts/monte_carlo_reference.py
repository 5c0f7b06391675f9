"""Writes tests/monte_carlo/reference.tsv from SciPy, and prints the price of examples/heston.rs.

Each line is a name and then numbers.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import integrate, special, stats
from scipy.stats._ksstats import _kolmogn_DMTW

lines: list[str] = []


def add(name: str, *numbers: float) -> None:
    lines.append("\t".join([name, *(repr(float(number)).removesuffix(".0") for number in numbers)]))


# Dimension, first row, rows, and a checksum that weighs each coordinate by its position.
# Row 174,762 has 18 ones in its Gray code, so it reads every initial number.
for dim, first, count in [
    (1, 0, 3000),
    (3, 1000, 777),
    (40, 123456, 300),
    (300, 5, 70),
    (3667, 65530, 12),
    (3668, 7, 3),
    (21201, 174762, 2),
    (21201, 699050, 2),
]:
    engine = stats.qmc.Sobol(dim, scramble=False)
    if first:
        engine.fast_forward(first)
    cells = (engine.random(count).ravel() * 2**32).astype(np.int64).tolist()
    add("sobol", dim, first, count, sum(cell * place for place, cell in enumerate(cells, 1)) % (2**53 - 111))

# Size, statistic and p-value. Past 140 data SciPy's public function approximates, so this calls its exact method.
for size in [1, 2, 5, 30, 140, 1000, 2500, 2501, 20000]:
    for z in [0.55, 0.9, 1.36, 1.95, 2.1, 4.0]:
        if (distance := z / size**0.5) < 1:
            exact = size > 140 and z < 3
            add(
                "ks",
                size,
                distance,
                _kolmogn_DMTW(size, distance, cdf=False) if exact else stats.kstwo.sf(distance, size),
            )

# The counts of 0, 1, 2, 3 and more against Poisson(1.5): fitted parameters, statistic and p-value.
chances: np.ndarray = np.append(stats.poisson.pmf(range(4), 1.5), stats.poisson.sf(3, 1.5))
for fitted in [0, 1]:
    add("chi_square", fitted, *stats.chisquare([30, 25, 20, 15, 10], 100 * chances, ddof=fitted))


def one_factor_box(lower: list[float], upper: list[float]) -> float:
    """Given a common factor with these loadings, the coordinates are independent."""
    loadings = np.array([0.3, -0.6, 0.8, 0.5, 0.7])
    own = np.sqrt(1 - loadings**2)

    def given(z: float) -> float:
        low, high = ((np.array(limit) - loadings * z) / own for limit in (lower, upper))
        return float(stats.norm.pdf(z) * np.prod(stats.norm.sf(low) - stats.norm.sf(high)))

    return float(integrate.quad(given, -15, 15, epsabs=0, epsrel=1e-9, points=range(-8, 12), limit=500)[0])


for lower, upper in [
    ([-np.inf] * 5, [0.5, 1, -0.5, 2, 0]),
    ([-1, -2, 0, -np.inf, 1], [2, 0.5, 0.1, 1, np.inf]),
    ([-np.inf, -np.inf, 7, 3, 8], [np.inf] * 5),
]:
    add("box", *lower, *upper, one_factor_box(lower, upper))


def log_integral(log_integrand: Callable[[np.ndarray], np.ndarray], low: float, high: float) -> float:
    """For a smooth integrand with one peak. The range shrinks onto that, where the trapezium rule converges fast."""
    for count in [101, 101, 101, 401]:
        nodes, step = np.linspace(low, high, count, retstep=True)
        logs = log_integrand(nodes)
        kept = nodes[logs > logs.max() - 45]
        low, high = kept[0] - step, kept[-1] + step
    return float(special.logsumexp(logs) + np.log(step))


def log_factor_box(loadings: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> float:
    """The logarithm of the same integral, for any loadings."""

    def given(z: np.ndarray) -> np.ndarray:
        low, high = ((limit - loadings * z[:, None]) / np.sqrt(1 - loadings**2) for limit in (lower, upper))
        near, far = special.log_ndtr(np.minimum(-low, high)), special.log_ndtr(np.minimum(-high, low))
        return stats.norm.logpdf(z) + (near + np.log(-np.expm1(far - near))).sum(axis=1)

    return log_integral(given, -3000, 3000)


def log_student_box(df: float, loadings: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> float:
    """A t vector is a normal one over r = sqrt(chi2 / df). This integrates over ln r."""

    def given(logs: np.ndarray) -> np.ndarray:
        boxes = [log_factor_box(loadings, lower * r, upper * r) for r in np.exp(logs)]
        return stats.chi.logpdf(np.exp(logs), df, scale=df**-0.5) + logs + boxes

    return log_integral(given, -16, 3)


# The degrees of freedom, the loadings, the limits and the logarithm of the probability.
FIVE, INF = [0.3, -0.6, 0.8, 0.5, 0.7], np.inf
for df, *arrays in [
    (INF, FIVE, [-INF] * 5, [0.5, 1, -0.5, 2, 0]),
    (INF, FIVE, [-INF, -INF, 7, 3, 8], [INF] * 5),
    (INF, FIVE, [30, 40, -INF, -1, 25], [31, INF, -20, 1, 25.001]),
    (INF, FIVE, [500] * 5, [INF] * 5),
    (INF, [0.999, -0.999, 0.99], [1, 1, -INF], [INF, INF, 0]),
    (INF, [0.7] * 20, [6] * 20, [INF] * 20),
    (4, FIVE, [-1, -2, 0, -INF, 1], [2, 0.5, 0.1, 1, INF]),
    (0.5, FIVE, [1, 2, -INF, -1, 3], [2, INF, 0, 1, INF]),
    (10, FIVE, [1000] * 5, [INF] * 5),
    (300, FIVE, [30, 40, -INF, -1, 25], [31, INF, -20, 1, 26]),
]:
    parts = [np.array(own, dtype=float) for own in arrays]
    add("log_box", df, *np.concatenate(parts), log_factor_box(*parts) if df == INF else log_student_box(df, *parts))


def heston_call() -> float:
    """The example's call, struck at the spot of 100 and due in a year, by the Fourier integral of Lewis (2001)."""
    start, speed, mean, volatility, correlation, rate = 0.010201, 6.21, 0.019, 0.61, -0.7, 0.0319

    def term(u: float) -> float:
        drift = speed - correlation * volatility * (1j * u + 0.5)
        root = np.sqrt(drift**2 + volatility**2 * (u**2 + 0.25))
        ratio, decay = (drift - root) / (drift + root), np.exp(-root)
        level = speed * mean * (drift - root - 2 * np.log((1 - ratio * decay) / (1 - ratio)))
        slope = (drift - root) * (1 - decay) / (1 - ratio * decay)
        return float(np.exp(1j * u * rate + (level + slope * start) / volatility**2).real / (u**2 + 0.25))

    return float(100 - 100 * np.exp(-rate / 2) / np.pi * integrate.quad(term, 0, np.inf, limit=500)[0])


print("Heston's call", heston_call())
(Path(__file__).parents[1] / "tests/monte_carlo/reference.tsv").write_text("\n".join(lines) + "\n")
