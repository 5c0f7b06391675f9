"""Writes the slopes of the tails and the entropy of the gamma's and the beta's relatives, from mpmath.

python scripts/slope_reference.py > tests/families/slopes.tsv

Each row has the family, the method, the value, the parameters, and then the slope in each of those.
"""

from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 60
Function = Callable[..., mp.mpf]


def gamma_tail(upper: bool, a: mp.mpf, y: mp.mpf) -> mp.mpf:
    return mp.gammainc(a, *((y, mp.inf) if upper else (0, y)), regularized=True)


def beta_tail(upper: bool, a: mp.mpf, b: mp.mpf, x: mp.mpf) -> mp.mpf:
    return mp.betainc(b, a, 0, 1 - x, regularized=True) if upper else mp.betainc(a, b, 0, x, regularized=True)


def student_tail(upper: bool, x: mp.mpf, df: mp.mpf, loc: mp.mpf, scale: mp.mpf) -> mp.mpf:
    z = (x - loc) / scale
    outer = beta_tail(False, df / 2, 0.5, df / (df + z * z)) / 2
    return outer if upper == (z > 0) else 1 - outer


TAILS: dict[str, Function] = {
    "Gamma": lambda upper, x, a, rate: gamma_tail(upper, a, x * rate),
    "InverseGamma": lambda upper, x, a, rate: gamma_tail(not upper, a, rate / x),
    "Beta": lambda upper, x, a, b: beta_tail(upper, a, b, x),
    "StudentT": student_tail,
    "Poisson": lambda upper, k, rate: gamma_tail(not upper, k + 1, rate),
    "NegativeBinomial": lambda upper, k, count, p: beta_tail(not upper, k + 1, count, p),
}
COUNTS = {"Poisson", "NegativeBinomial"}
ENTROPIES: dict[str, Function] = {
    "Gamma": lambda _, a, rate: a - mp.log(rate) + mp.loggamma(a) + (1 - a) * mp.digamma(a),
    "Beta": lambda _, a, b: (
        mp.log(mp.beta(a, b)) - (a - 1) * mp.digamma(a) - (b - 1) * mp.digamma(b) + (a + b - 2) * mp.digamma(a + b)
    ),
}
# The series, the fraction at whole shapes too, the expansion about the mean, and sizes whose slopes could underflow.
CASES: dict[str, list[list[float]]] = {
    "Gamma": [[1.5, 2.5, 1.2], [9, 3, 1], [40, 1, 2], [0.02, 0.05, 1], [50, 50, 1], [990, 1000, 1], [1e-70, 2, 1]],
    "InverseGamma": [[0.7, 2.5, 1.2], [0.01, 4, 3], [1e200, 1.5, 2], [1e170, 2.5, 3e170]],
    "Beta": [[0.3, 2.5, 1.5], [0.8, 2, 3], [0.1, 0.3, 0.4], [0.41, 200, 300], [0.999, 4, 70], [1e-9, 3, 0.5]],
    "StudentT": [[1.7, 4, 0.5, 2], [-30, 2.5, 1, 0.5], [0.51, 7, 0.5, 1], [3, 60, 0, 1]],
    "Poisson": [[3, 2.5], [0, 7], [40, 30.5], [150, 2]],
    "NegativeBinomial": [[0, 2.5, 0.3], [7, 3, 0.6], [400, 0.4, 0.9], [2, 80, 0.5]],
}


def write(family: str, method: str, function: Function, case: list[float]) -> None:
    point = [mp.mpf(number) for number in case]

    def slope(k: int) -> mp.mpf:
        step = (abs(point[k]) or 1) * mp.mpf(10) ** -20
        ahead, behind = (function(*point[:k], point[k] + move, *point[k + 1 :]) for move in (step, -step))
        return (ahead - behind) / (2 * step)

    slopes = [0 if family in COUNTS and k == 0 else slope(k) for k in range(len(point))]
    print(family, method, *(repr(float(number)) for number in point + slopes), sep="\t")


def log_tail(tail: Function, upper: bool) -> Function:
    def of(*point: mp.mpf) -> mp.mpf:
        other = tail(not upper, *point)
        return mp.log1p(-other) if other < 0.5 else mp.log(tail(upper, *point))

    return of


for family, cases in CASES.items():
    for case in cases:
        write(family, "log_cdf", log_tail(TAILS[family], False), case)
        write(family, "log_sf", log_tail(TAILS[family], True), case)
        if family in ENTROPIES:
            write(family, "entropy", ENTROPIES[family], case)
