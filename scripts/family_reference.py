"""Writes the univariate families' reference values: `python scripts/family_reference.py [SEED [WILD_SETS]]`.

Each family gets two ordinary parameter sets and some wild ones. `points.tsv` has log_prob, log_cdf and log_sf from
mpmath, each with its sensitivity: the sum over the inputs of |d result / d ln input|. `moments.tsv` has the ordinary
sets' mean, variance, skewness, excess kurtosis and entropy, from SciPy or, where it lacks the family, by quadrature.
"""

import math
import random
import sys
import warnings
from pathlib import Path

import mpmath as mp
from family_definitions import Dice, F, Family, Real

mp.mp.dps = 90
OUT = Path(__file__).parent.parent / "tests" / "families"


def logs(family: Family, inputs: list[Real]) -> list[Real]:
    cdf, sf = family.tails(*inputs)
    tails = [mp.log(cdf), mp.log1p(-cdf)] if cdf < sf else [mp.log1p(-sf), mp.log(sf)]
    return [family.log_prob(*inputs), *tails]


def candidates(family: Family, params: list[float]) -> list[float]:
    """Points from the centre to far in both tails. SciPy only places them, so its errors do no harm."""
    if family.scipy is None:
        return [1e-40, 1e-6, 0.2, 0.7, 0.99, 1 - 1e-9]
    d = family.scipy(*params)
    middle = float(d.mean())
    if (family.discrete or d.dist.name in ("vonmises_line", "skewnorm", "invgauss")) and math.isfinite(middle):
        spread = float(d.std()) if d.dist.name != "vonmises_line" else 1 / math.sqrt(10 + params[1])
        points = [middle + spread * z for z in (-30, -6, -0.7, 0.4, 3, 7, 45)] + [middle / 50]
        return [float(math.floor(x)) for x in points] + [0.0, 3.0] if family.discrete else points
    return [float(x) for x in [*d.ppf([1e-120, 1e-9, 0.3]), *d.isf([0.2, 1e-4, 1e-60])]]


def point_rows(name: str, family: Family, params: list[float]) -> list[str]:
    low, high = family.support(*map(mp.mpf, params))
    rows = []
    for x in sorted({x for x in candidates(family, params) if x == 0 or 1e-290 < abs(x) < 1e290}):
        margin = 0 if family.discrete else abs(x) * 1e-13
        if not (low + margin < x < high - margin or (family.discrete and x == low < high)):
            continue
        inputs = [mp.mpf(value) for value in (x, *params)]
        values, slopes = logs(family, inputs), [mp.mpf(0)] * 3
        for i, value in enumerate(inputs):
            # Whole numbers of a discrete family are exact, so they excuse no error.
            if value != 0 and not (family.discrete and value == int(value)):
                moved = logs(family, [*inputs[:i], value * (1 + mp.mpf(1e-20)), *inputs[i + 1 :]])
                slopes = [slope + abs(a - b) * 1e20 for slope, a, b in zip(slopes, moved, values, strict=True)]
        cells = [f"{float(value)!r}\t{float(slope):.1e}" for value, slope in zip(values, slopes, strict=True)]
        rows.append("\t".join([name, ",".join(map(repr, params)), repr(x), *cells]))
    return rows


def moments(family: Family, params: list[float]) -> list[float]:
    if family.scipy is not None:
        d = family.scipy(*params)
        return [*map(float, d.stats("mvsk")), float(d.entropy())]
    inputs = [mp.mpf(value) for value in params]

    def central(power: int, centre: Real) -> Real:
        return mp.quad(lambda x: (x - centre) ** power * mp.exp(family.log_prob(x, *inputs)), [0, 0.5, 1])

    with mp.workdps(40):
        mean = central(1, 0)
        second, third, fourth = (central(power, mean) for power in (2, 3, 4))
        entropy = mp.quad(lambda x: -(y := family.log_prob(x, *inputs)) * mp.exp(y), [0, 0.5, 1])
    return [float(value) for value in (mean, second, third / second**1.5, fourth / second**2 - 3, entropy)]


def main(seed: int = 1, wild_sets: int = 4) -> None:
    warnings.simplefilter("ignore")
    points = ["family\tparams\tx\tlog_prob\tsensitivity\tlog_cdf\tsensitivity\tlog_sf\tsensitivity"]
    summaries = ["family\tparams\tmean\tvariance\tskewness\tkurtosis\tentropy"]
    for name, family in F.items():
        rng = random.Random(f"{name} {seed}")
        for wild in [False] * 2 + [True] * wild_sets:
            params = family.draw_parameters(Dice(rng, wild))
            points += point_rows(name, family, params)
            if not wild:
                summaries.append("\t".join([name, ",".join(map(repr, params)), *map(repr, moments(family, params))]))
    (OUT / "points.tsv").write_text("\n".join(points) + "\n")
    (OUT / "moments.tsv").write_text("\n".join(summaries) + "\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
