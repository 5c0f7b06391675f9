"""Fits the vector kernels' polynomials: `python scripts/coefficients.py > src/math/coefficients.rs && cargo fmt`."""

import mpmath as mp
from minimax import Function, constant, fit

# An interval, and the degrees of a numerator and a denominator.
Ratio = tuple[float, float, int, int]


def emit(name: str, summary: str, function: Function, low: mp.mpf, high: mp.mpf, double: int, single: int) -> None:
    print(constant(name, summary, fit(function, low, high, double), fit(function, low, high, single)))


def emit_ratio(name: str, summary: str, function: Function, double: Ratio, single: Ratio) -> None:
    print(constant(name, summary, fit(function, *double, geometric=True), fit(function, *single, geometric=True)))


def scaled_erfc(t: mp.mpf) -> mp.mpf:
    x = 3 * (1 + t) / (1 - t)
    return (x + 3) * mp.exp(x * x) * mp.erfc(x)


def normal_quantile(r: mp.mpf) -> mp.mpf:
    w = r * r - 1
    return mp.findroot(lambda z: mp.log(mp.erfc(z / mp.sqrt(2))) + w, mp.sqrt(2) * (r - 1)) / w


def stirling_remainder(x: mp.mpf) -> mp.mpf:
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


def watson(x: mp.mpf) -> mp.mpf:
    return mp.exp(2 * (mp.loggamma(x + 0.5) - mp.loggamma(x))) - (x - 0.5)


def odd_part(function: Function) -> Function:
    """(f(x) / x - 1) / x^2, as a function of x^2."""
    return lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


print("//! Minimax fits for f64 and for f32, written by `scripts/coefficients.py`.\n")
print("#![allow(clippy::approx_constant)]\n\nuse super::polynomial::{Polynomial, Rational};\n")
emit("EXP", "(exp r − 1 − r) / r² for |r| ≤ ln 2 / 2.", lambda r: (mp.expm1(r) - r) / r**2, -0.3467, 0.3466, 10, 4)
emit("ATANH", "(atanh s − s) / s³ in s², for |s| ≤ 3 − 2√2.", odd_part(mp.atanh), 0, 0.02944, 6, 2)
emit("WIDE_ATANH", "The same for |s| ≤ 0.2005.", odd_part(mp.atanh), 0, 0.0402, 6, 2)
emit("ATAN", "(atan t − t) / t³ in t², for |t| ≤ tan(π/8).", odd_part(mp.atan), 0, 0.1716, 10, 3)
emit("SIN_PI", "sin(πx) / x in x², for |x| ≤ 1/4.", lambda z: mp.sinpi(mp.sqrt(z)) / mp.sqrt(z), 0, 0.0625, 6, 3)
emit("COS_PI", "(cos(πx) − 1) / x² in x², for |x| ≤ 1/4.", lambda z: (mp.cospi(mp.sqrt(z)) - 1) / z, 0, 0.0625, 6, 3)
emit("ERF", "erf(x) / x in x², for |x| ≤ 1/2.", lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z), 0, 0.25, 8, 4)
emit("ERFCX", "(x + 3) erfcx(x) in (x − 3) / (x + 3), for x ≥ 0.", scaled_erfc, -1, 1, 23, 9)
emit_ratio(
    "NORMAL_QUANTILE",
    "z / w in √(1 + w), where w = −ln(2 P(Z > z)) ≤ 750, or 110 in f32.",
    normal_quantile,
    (1, 27.6, 12, 13),
    (1, 11, 4, 5),
)
emit_ratio(
    "STIRLING",
    "The remainder of Stirling's series for ln Γ(x), for x ≥ 1.",
    stirling_remainder,
    (1, 3000, 8, 9),
    (1, 3000, 3, 4),
)
emit_ratio(
    "WATSON",
    "Watson's function (Γ(a + 1) / Γ(a + ½))² − a, in a + ½, for a ≥ 0.",
    watson,
    (0.5, 3000, 9, 9),
    (0.5, 3000, 4, 4),
)
