"""Writes tests/monte_carlo/reference.tsv from SciPy. Each line is a name and then numbers."""

from pathlib import Path

import numpy as np
from scipy import integrate, stats
from scipy.stats._ksstats import _kolmogn_DMTW

lines: list[str] = []


def add(name: str, *numbers: float) -> None:
    lines.append("\t".join([name, *(repr(float(number)).removesuffix(".0") for number in numbers)]))


# Dimension, first row, rows, and a checksum that weighs each coordinate by its position.
# Row 174,762 has 18 ones in its Gray code, so it reads every initial number.
for dim, first, count in [(1, 0, 3000), (3, 1000, 777), (40, 123456, 300), (300, 5, 70), (3667, 65530, 12), (3668, 7, 3), (21201, 174762, 2), (21201, 699050, 2)]:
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

(Path(__file__).parents[1] / "tests/monte_carlo/reference.tsv").write_text("\n".join(lines) + "\n")
