"""Near-minimax polynomial and rational fits in mpmath, and their form as Rust constants."""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp

mp.mp.dps = 60
Function = Callable[[mp.mpf], mp.mpf]


@dataclass
class Fit:
    """Coefficients from the constant term up, and the largest relative error before they are rounded."""

    numerator: list[mp.mpf]
    denominator: list[mp.mpf]
    error: mp.mpf


def nodes(low: mp.mpf, high: mp.mpf, count: int, geometric: bool) -> list[mp.mpf]:
    """Chebyshev nodes, in the logarithm of the argument if `geometric`."""
    if geometric:
        return [mp.exp(x) for x in nodes(mp.log(low), mp.log(high), count, False)]
    return [(low + high) / 2 + (high - low) / 2 * mp.cospi(mp.mpf(2 * i + 1) / (2 * count)) for i in range(count)]


def fit(function: Function, low: mp.mpf, high: mp.mpf, top: int, bottom: int = 0, geometric: bool = False) -> Fit:
    """Fits degrees `top` over `bottom` by reweighted least squares (Sanathanan-Koerner, with Lawson's weights)."""
    xs = nodes(mp.mpf(low), mp.mpf(high), 4 * (top + bottom + 2), geometric)
    ys = [function(x) for x in xs]
    weights, scales = [mp.mpf(1)] * len(xs), [mp.mpf(1)] * len(xs)
    fits = []
    for step in range(8):
        rows, targets = [], []
        for x, y, weight, scale in zip(xs, ys, weights, scales, strict=True):
            factor = mp.sqrt(weight) / (y * scale)
            rows.append([factor * x**k for k in range(top + 1)] + [-factor * y * x**k for k in range(1, bottom + 1)])
            targets.append(factor * y)
        with mp.workdps(150):
            solution = list(mp.lu_solve(mp.matrix(rows), mp.matrix(targets)))
        numerator, denominator = solution[: top + 1], [mp.mpf(1), *solution[top + 1 :]]
        scales = [mp.fsum(c * x**k for k, c in enumerate(denominator)) for x in xs]
        tops = [mp.fsum(c * x**k for k, c in enumerate(numerator)) for x in xs]
        errors = [abs(t / s / y - 1) for t, s, y in zip(tops, scales, ys, strict=True)]
        fits.append(Fit(numerator, denominator, max(errors)))
        if step >= 2:
            weights = [w * e / max(errors) for w, e in zip(weights, errors, strict=True)]
    return min(fits, key=lambda candidate: candidate.error)


def constant(name: str, summary: str, double: Fit, single: Fit) -> str:
    """A `Polynomial` or `Rational` constant, with one fit for each float type."""

    def polynomial(wide: list[mp.mpf], narrow: list[mp.mpf]) -> str:
        return f"Polynomial {{ double: {[float(c) for c in wide]}, single: {[float(c) for c in narrow]} }}"

    doc = f"/// {summary} Relative error {float(double.error):.0e} and {float(single.error):.0e}.\n"
    sizes = f"{len(double.numerator)}, {len(single.numerator)}"
    top = polynomial(double.numerator, single.numerator)
    if len(double.denominator) == 1:
        return f"{doc}pub(super) const {name}: Polynomial<{sizes}> = {top};\n"
    sizes += f", {len(double.denominator)}, {len(single.denominator)}"
    bottom = polynomial(double.denominator, single.denominator)
    return f"{doc}pub(super) const {name}: Rational<{sizes}> = Rational({top}, {bottom});\n"
