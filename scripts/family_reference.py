"""Writes the univariate families' reference values: `python scripts/family_reference.py [SEED [WILD_SETS]]`.

Each family gets two ordinary parameter sets and some wild ones. `points.tsv` has log_prob, log_cdf and log_sf from
mpmath, each with its sensitivity: the sum over the inputs of |d result / d ln input|. `moments.tsv` has the ordinary
sets' mean, variance, skewness, excess kurtosis and entropy, from SciPy or, where it lacks the family, by quadrature.
A family that already has rows keeps them, so delete its rows to make them again.
"""

import math
import random
import sys
import warnings
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import mpmath as mp
from family_definitions import Dice, F, Family, Real
from listed_definitions import L, Listed
from scipy import integrate

mp.mp.dps = 90
OUT = Path(__file__).parent.parent / "tests" / "families"


def logs(family: Family | Listed, inputs: list[Real]) -> list[Real]:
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


def point_rows(name: str, family: Family | Listed, params: list[float], points: list[float]) -> list[str]:
    low, high = family.support(*map(mp.mpf, params))
    rows = []
    for x in sorted({x for x in points if x == 0 or 1e-290 < abs(x) < 1e290}):
        margin = 0 if family.discrete else abs(x) * 1e-13
        if not (low + margin < x < high - margin or (family.discrete and x == low < high)):
            continue
        inputs = [mp.mpf(value) for value in (x, *params)]
        values, slopes = logs(family, inputs), [mp.mpf(0)] * 3
        if error := getattr(family, "error", 0):
            depth = max(1, -min(values[1:]))
            slopes = [
                error * 2**50 * size for size in (max(1, abs(values[0])), *(min(1, -own) * depth for own in values[1:]))
            ]
        for i, value in enumerate([] if error else inputs):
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


def listed_moments(family: Listed, params: list[float], edges: list[float]) -> list[float]:
    low, high = (float(end) for end in family.support(*params))

    @cache
    def log_prob(x: float) -> float:
        return float(family.log_prob(*map(mp.mpf, (x, *params)))) if family.discrete or low < x < high else -math.inf

    def mean_of(f: Callable[[float], float]) -> float:
        def term(x: float) -> float:
            return f(x) * math.exp(log_prob(x)) if log_prob(x) > -700 else 0

        if family.discrete:
            return math.fsum(map(term, range(int(max(low, -200)), int(min(high, 200 if low < -200 else 2500)) + 1)))
        atom = 0 if family.log_prob is not L["Tweedie"].log_prob else math.exp(y := float(family.log_prob(0, *params)))
        pieces = pairwise([low, *edges, high])
        at_zero = atom and atom * (-y if f is surprise else f(0))
        return at_zero + sum(integrate.quad(term, a, b, epsabs=1e-10, epsrel=1e-10)[0] for a, b in pieces)

    def surprise(x: float) -> float:
        return -log_prob(x)

    if family is L["Levy"]:
        return [math.inf] * 4 + [(1 + 3 * float(mp.euler) + math.log(16 * math.pi * params[1] ** 2)) / 2]
    if family is L["Stable"]:
        alpha, beta, loc, scale = params
        return [loc - beta * scale * math.tan(math.pi * alpha / 2), *[math.inf] * 3, mean_of(surprise)]
    mean = mean_of(float)
    second, third, fourth = (mean_of(partial(lambda power, x: (x - mean) ** power, power)) for power in (2, 3, 4))
    return [mean, second, third / second**1.5, fourth / second**2 - 3, mean_of(surprise)]


def rows(name: str, seed: int, wild_sets: int) -> tuple[list[str], list[str]]:
    points, summaries, rng = [], [], random.Random(f"{name} {seed}")
    for number in range(len(L[name].sets) if name in L else 2 + wild_sets):
        if name in L:
            family = L[name]
            *params, centre, spread = map(float, family.sets[number])
            places = [family.place(params, centre, spread * score) for score in family.scores]
            low, high = family.support(*params)
            places = [x for x in places if low <= x < high and (family.discrete or x not in (0, low))]
            places = [
                x for x in places if x < 3000 or not family.discrete or name in ("Zeta", "Zipf", "DiscreteLaplace")
            ]
            points += point_rows(
                name, family, params, [x for x in places if family.log_prob(*map(mp.mpf, (x, *params))) > -300]
            )
            edges = [family.place(params, centre, spread * score) for score in (-2, 0, 2)]
            summary = listed_moments(family, params, edges) if number < 2 else []
        else:
            params = F[name].draw_parameters(Dice(rng, number >= 2))
            points += point_rows(name, F[name], params, candidates(F[name], params))
            summary = moments(F[name], params) if number < 2 else []
        if summary:
            summaries.append("\t".join([name, ",".join(map(repr, params)), *map(repr, summary)]))
    return points, summaries


def main(seed: int = 1, wild_sets: int = 4) -> None:
    warnings.simplefilter("ignore")
    files = [OUT / "points.tsv", OUT / "moments.tsv"]
    known = {line.split("\t")[0] for line in files[0].read_text().splitlines()}
    for name in [name for name in [*F, *L] if name not in known]:
        print(name, flush=True)
        for file, lines in zip(files, rows(name, seed, wild_sets), strict=True):
            file.write_text(file.read_text() + "".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
