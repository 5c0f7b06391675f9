"""Fits special functions: `python scripts/special_coefficients.py > src/math/special/coefficients.rs; cargo fmt`."""

import mpmath as mp
from minimax import Function, constant, fit

Degrees = tuple[int, int]


def emit(
    name: str, summary: str, function: Function, low: float, high: float, double: Degrees, single: Degrees
) -> None:
    print(constant(name, summary, fit(function, low, high, *double), fit(function, low, high, *single)))


def ln_gamma(x: mp.mpf) -> mp.mpf:
    return mp.loggamma(x) / ((x - 1) * (x - 2))


def digamma(x: mp.mpf) -> mp.mpf:
    return mp.digamma(x) / (x - DIGAMMA_ROOT)


def digamma_gap(u: mp.mpf) -> mp.mpf:
    return (-mp.log(u) - mp.digamma(1 / u) - u / 2) / u**2


def trigamma(u: mp.mpf) -> mp.mpf:
    return (mp.psi(1, 1 / u) - u - u * u / 2) / u**3


def bessel_ratio(x: mp.mpf) -> mp.mpf:
    return mp.besseli(1, x) / mp.besseli(0, x)


def near_bessel(z: mp.mpf) -> mp.mpf:
    return (mp.besseli(0, mp.sqrt(z)) - 1) / z


def far_bessel(u: mp.mpf) -> mp.mpf:
    return (mp.besseli(0, 1 / u) * mp.exp(-1 / u)) ** 2 / u


def near_ratio(z: mp.mpf) -> mp.mpf:
    return bessel_ratio(mp.sqrt(z)) / mp.sqrt(z)


def far_ratio(u: mp.mpf) -> mp.mpf:
    return (1 - bessel_ratio(1 / u)) / u


def far_k(order: int) -> Function:
    return lambda u: mp.besselk(order, 1 / u) * mp.exp(1 / u) / mp.sqrt(u)


DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.46)
print("//! Minimax fits for f64 and for f32, written by `scripts/special_coefficients.py`.\n")
print("#![allow(clippy::approx_constant)]\n\nuse crate::math::polynomial::{Polynomial, Rational};\n")
emit("LN_GAMMA", "ln Γ(x) / ((x − 1)(x − 2)) for 1/2 ≤ x ≤ 8.", ln_gamma, 0.5, 8, (10, 11), (4, 5))
emit("DIGAMMA", "ψ(x) / (x − its root) for 1 ≤ x ≤ 8.", digamma, 1, 8, (8, 8), (4, 4))
emit("DIGAMMA_GAP", "x² (ln x − ψ(x) − 1/2x) in 1/x, for x ≥ 1.", digamma_gap, 0, 1, (9, 9), (3, 4))
emit("TRIGAMMA", "x³ (ψ′(x) − 1/x − 1/2x²) in 1/x, for x ≥ 1.", trigamma, 0, 1, (9, 9), (4, 4))
emit("NEAR_BESSEL", "(I₀(x) − 1) / x² in x², for x ≤ 10.", near_bessel, 0, 100, (15, 0), (9, 0))
emit("FAR_BESSEL", "x (I₀(x) / eˣ)² in 1/x, for x ≥ 10.", far_bessel, 0, 0.1, (19, 0), (4, 0))
emit("NEAR_RATIO", "I₁(x) / (x I₀(x)) in x², for x ≤ 10.", near_ratio, 0, 100, (7, 7), (4, 4))
emit("FAR_RATIO", "x (1 − I₁(x) / I₀(x)) in 1/x, for x ≥ 10.", far_ratio, 0, 0.1, (21, 0), (5, 0))
emit("FAR_K0", "√x eˣ K₀(x) in 1/x, for x ≥ 2.", far_k(0), 0, 0.5, (7, 7), (2, 2))
emit("FAR_K1", "√x eˣ K₁(x) in 1/x, for x ≥ 2.", far_k(1), 0, 0.5, (7, 7), (2, 2))
for rule, summary, (points, weights), kept in [
    ("LEGENDRE", "The positive nodes of the 24-point Gauss–Legendre rule", mp.gauss_quadrature(24, "legendre"), 12),
    ("LAGUERRE", "The nodes that matter of the 32-point Gauss–Laguerre rule", mp.gauss_quadrature(32, "laguerre"), 22),
]:
    pairs = sorted((float(node), float(weight)) for node, weight in zip(points, weights, strict=True) if node > 0)
    print(f"/// {summary}, with their weights.\npub(crate) const {rule}: [(f64, f64); {kept}] = {pairs[:kept]};\n")
