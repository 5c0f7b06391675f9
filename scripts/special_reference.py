"""Writes mpmath's values for the tests of `src/math`.

    python scripts/special_reference.py functions > tests/data/functions.tsv
    python scripts/special_reference.py tails > tests/data/special_tails.tsv

A second argument multiplies the number of rows. The errors stated in the sources hold with a multiple of 100 for the
functions and 2 for the tails.
"""

import random
import struct
import sys
from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 60
Draw = Callable[[], float]
rng = random.Random(1)


def between(low: float, high: float) -> Draw:
    return lambda: rng.uniform(low, high)


def powers(low: float, high: float) -> Draw:
    return lambda: 10 ** rng.uniform(low, high)


def signed(draw: Draw) -> Draw:
    return lambda: rng.choice([-1, 1]) * draw()


def negative(draw: Draw) -> Draw:
    return lambda: -draw()


def either(*draws: Draw) -> Draw:
    return lambda: rng.choice(draws)()


def erfcx(x: mp.mpf) -> mp.mpf:
    return mp.exp(x * x) * mp.erfc(x) if x < 1e9 else 1 / (x * mp.sqrt(mp.pi))


def half_normal_quantile(depth: mp.mpf) -> mp.mpf:
    return mp.findroot(lambda z: mp.log(erfcx(z / mp.sqrt(2))) - z * z / 2 + depth, mp.sqrt(2 * depth + 1) - 1)


def normal_quantile(p: mp.mpf) -> mp.mpf:
    return mp.sign(p - 0.5) * half_normal_quantile(-mp.log(2 * min(p, 1 - p)))


def bessel_ratio(x: mp.mpf) -> mp.mpf:
    return mp.besseli(1, x) / mp.besseli(0, x)


def stirling_remainder(x: mp.mpf) -> mp.mpf:
    return mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2


def trigamma(x: mp.mpf) -> mp.mpf:
    return mp.psi(1, x) if x > 0 else (mp.pi / mp.sinpi(x)) ** 2 - mp.psi(1, 1 - x)


SMALL = signed(powers(-12, 0))
WIDE = either(between(-3, 3), between(-80, 80), between(-700, 700), SMALL)
POSITIVE = either(between(0, 3), between(0, 12), powers(-3, 3), powers(-17, 17))
ABOVE_MINUS_ONE = either(between(-1, 1), SMALL, powers(-1, 17))
NORMAL = either(between(-2, 2), between(-9, 9), between(-26, 26), SMALL)
FUNCTIONS: dict[str, tuple[Callable[..., mp.mpf], list[Draw]]] = {
    "exp": (mp.exp, [WIDE]),
    "exp_m1": (mp.expm1, [WIDE]),
    "exp_m1_over": (lambda x: mp.expm1(x) / x, [either(between(-1, 1), between(-80, 80), SMALL)]),
    "sigmoid": (lambda x: 1 / (1 + mp.exp(-x)), [WIDE]),
    "softplus": (lambda x: mp.log1p(mp.exp(x)), [WIDE]),
    "tanh": (mp.tanh, [WIDE]),
    "ln": (mp.log, [either(POSITIVE, between(0.5, 2), powers(-44, 38), powers(-320, 308))]),
    "ln_1p": (mp.log1p, [ABOVE_MINUS_ONE]),
    "ln_1p_over": (lambda x: mp.log1p(x) / x, [ABOVE_MINUS_ONE]),
    "ln_1p_shortfall": (lambda x: x - mp.log1p(x), [ABOVE_MINUS_ONE]),
    "ln_1m_exp": (lambda x: mp.log1p(-mp.exp(x)), [negative(either(between(0, 3), powers(-20, 2.8)))]),
    "ln_ratio": (lambda a, b: mp.log(a / b), [POSITIVE, POSITIVE]),
    "deviance": (lambda n, m: n * mp.log(n / m) + m - n, [POSITIVE, POSITIVE]),
    "erf": (mp.erf, [NORMAL]),
    "erfc": (mp.erfc, [NORMAL]),
    "erfcx": (erfcx, [POSITIVE]),
    "normal_cdf": (mp.ncdf, [NORMAL]),
    "normal_log_cdf": (lambda z: mp.log1p(-mp.ncdf(-z)) if z > 0 else mp.log(mp.ncdf(z)), [NORMAL]),
    "normal_quantile": (normal_quantile, [either(between(0, 1), powers(-37, 0), powers(-307, 0))]),
    "half_normal_quantile": (half_normal_quantile, [either(powers(-9, 2), between(0, 100))]),
    "sin_pi": (mp.sinpi, [WIDE]),
    "cos_pi": (mp.cospi, [WIDE]),
    "atan": (mp.atan, [signed(POSITIVE)]),
    "stirling_remainder": (stirling_remainder, [lambda: 1 + POSITIVE()]),
    "gamma_peak": (lambda a: a * mp.log(a) - a - mp.loggamma(a), [POSITIVE]),
    "count_peak": (lambda k: k * mp.log(k) - k - mp.loggamma(k + 1), [lambda: float(round(1 + POSITIVE()))]),
    "ln_half_step": (lambda a: mp.loggamma(a + 0.5) - mp.loggamma(a) - mp.log(a) / 2, [POSITIVE]),
    "ln_gamma": (mp.loggamma, [either(POSITIVE, lambda: rng.choice([1, 2]) + SMALL() / 2)]),
    "ln_gamma_reflected": (lambda x: mp.log(abs(mp.gamma(x))), [negative(either(between(0, 30), powers(-20, 3)))]),
    "ln_gamma_1p": (lambda x: mp.loggamma(1 + x), [either(ABOVE_MINUS_ONE, between(0, 9))]),
    "digamma": (mp.digamma, [POSITIVE]),
    "digamma_reflected": (mp.digamma, [negative(either(between(0, 30), powers(-20, 3)))]),
    "trigamma": (trigamma, [either(POSITIVE, between(-30, 0))]),
    "ln_minus_digamma": (lambda a: mp.log(a) - mp.digamma(a), [POSITIVE]),
    "ln_beta": (lambda a, b: mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b), [POSITIVE, POSITIVE]),
    "ln_bessel_i0e": (lambda x: mp.log(mp.besseli(0, x)) - x, [POSITIVE]),
    "bessel_ratio": (bessel_ratio, [POSITIVE]),
    "bessel_ratio_complement": (lambda x: 1 - bessel_ratio(x), [POSITIVE]),
}


def single(x: float) -> float:
    return float(struct.unpack("f", struct.pack("f", x))[0]) if abs(x) < 3e38 else 0.0


def functions(multiple: int) -> None:
    """Rows of name, float type, value and arguments."""
    for name, (function, draws) in FUNCTIONS.items():
        for kind, convert, limit in [("f64", float, 1e307), ("f32", single, 1e37)]:
            for _ in range(24 * multiple):
                arguments = [convert(draw()) for draw in draws]
                if all(x != 0 and x != -1 and (x > 0 or x != round(x)) for x in arguments):
                    value = function(*map(mp.mpf, arguments))
                    if 1 / limit < abs(value) < limit:
                        digits = 17 if kind == "f64" else 9
                        print(name, kind, *(f"{float(x):.{digits}g}" for x in [value, *arguments]), sep="\t")


def log_integral(log_density: Callable[[mp.mpf], mp.mpf], start: mp.mpf, step: mp.mpf) -> mp.mpf:
    """The log of the integral from `start` to the infinity that `step` points at, over panels that double."""
    top, total, offset = log_density(start), mp.mpf(0), mp.mpf(0)
    while log_density(start + offset) - top > -90:
        total += mp.quad(
            lambda t: mp.exp(log_density(start + t) - top), [offset, offset + step], method="gauss-legendre"
        )
        offset, step = offset + step, 2 * step
    return top + mp.log(abs(total))


def print_tails(name: str, arguments: list[float], log_density: Callable[[mp.mpf], mp.mpf], at: mp.mpf) -> None:
    """A row of name, log_cdf, log_sf and arguments, for a log-concave density."""
    slope, curvature = mp.diff(log_density, at), mp.diff(log_density, at, 2)
    step = -mp.sign(slope) / (1 + abs(slope) + mp.sqrt(abs(curvature)) + (abs(arguments[1]) if name == "skew" else 0))
    near = log_integral(log_density, at, step)
    logs = [near, mp.log1p(-mp.exp(near))]
    print(name, *(repr(float(x)) for x in [*(logs if step < 0 else logs[::-1]), *arguments]), sep="\t")


def tails(multiple: int) -> None:
    shape = either(powers(-9, 0), between(0, 3), between(0, 30), powers(1, 3), powers(3, 15))
    score = either(between(-1, 1), between(-5, 5), between(-40, 40))
    for _ in range(120 * multiple):
        a, b, z = mp.mpf(shape()), mp.mpf(shape()), score()
        x = float(max(a, 1) * mp.exp(z / mp.sqrt(max(a, 1)) / (4 if z > 5 and a < 30 else 1)))
        scale = mp.loggamma(a)
        print_tails("gamma", [float(a), x], lambda u: a * u - mp.exp(u) - scale, mp.log(x))  # noqa: B023
        for a, b in [(a, b), (b, b * 10 ** rng.uniform(-2, 2))]:  # noqa: B020
            a, b = sorted([mp.mpf(float(a)), mp.mpf(float(b))])
            odds = max(a, 1) / max(b, 1) * mp.exp(score() / mp.sqrt(max(a, 1)))
            a, b, odds = (a, b, odds) if odds < 1 else (b, a, 1 / odds)
            x, scale = float(odds / (1 + odds)), mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)
            print_tails(
                "beta",
                [float(a), float(b), x],
                lambda u: a * u - (a + b) * mp.log1p(mp.exp(u)) - scale,  # noqa: B023
                mp.log(x / (1 - mp.mpf(x))),
            )
        slant = signed(either(between(0, 3), powers(-3, 2)))()
        z = score() / rng.choice([1, 1 + abs(slant)])
        print_tails("skew", [z, slant], lambda t: mp.log(2 * mp.npdf(t) * mp.ncdf(slant * t)), mp.mpf(z))  # noqa: B023


if __name__ == "__main__":
    mp.mp.dps = 60 if sys.argv[1] == "functions" else 40
    {"functions": functions, "tails": tails}[sys.argv[1]](int(sys.argv[2]) if len(sys.argv) > 2 else 1)
