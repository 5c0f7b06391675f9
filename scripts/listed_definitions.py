"""More univariate families from their definitions, each with listed parameters, since SciPy lacks or misplaces many."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import mpmath as mp
import scipy.stats as st
from family_definitions import Pair, Real, flip, hazard, log_beta, log_normal, normal
from mpmath import asinh, exp, log, log1p, loggamma, pi, sinh, sqrt
from scipy import integrate, special

INF = math.inf
SCORES = (-25, -6, -0.7, 0.4, 3, 7, 25)


@dataclass
class Listed:
    """Each set is its parameters, and then a centre and a spread for its points. The first two are ordinary.

    An `error` is what a quadrature is held to, in place of the sensitivities.
    """

    sets: list[tuple[float, ...]]
    log_prob: Callable[..., Real]
    tails: Callable[..., Pair]
    support: Callable[..., Pair] = lambda *_: (0, INF)
    discrete: bool = False
    error: float = 0.0
    scores: tuple[float, ...] = SCORES

    def place(self, params: list[float], centre: float, offset: float) -> float:
        low, high = (float(end) for end in self.support(*params))
        if math.isfinite(high - low) and not self.discrete:
            return low + (high - low) * float(special.expit(centre + offset))
        x = low + centre * math.exp(min(offset, 700)) if math.isfinite(low) else centre + offset
        return float(math.floor(x)) if self.discrete else x


def line(*_: Real) -> Pair:
    return -INF, INF


def gamma_pair(a: Real, y: Real) -> Pair:
    return mp.gammainc(a, 0, y, regularized=True), mp.gammainc(a, y, mp.inf, regularized=True)


def beta_pair(a: Real, b: Real, odds: Real) -> Pair:
    return mp.betainc(a, b, 0, odds / (1 + odds), True), mp.betainc(b, a, 0, 1 / (1 + odds), True)


def log_gamma(a: Real, y: Real) -> Real:
    """The log-density of ln y."""
    return a * log(y) - y - loggamma(a)


def log_odds(a: Real, b: Real, odds: Real) -> Real:
    """The log-density of a beta variable's logit."""
    return a * log(odds) - (a + b) * log1p(odds) - log_beta(a, b)


def log_poisson(k: Real, mean: Real) -> Real:
    return k * log(mean) - mean - loggamma(k + 1)


def powered(sets: list[tuple[float, ...]], convert: Callable[..., tuple[Real, ...]]) -> Listed:
    """`convert` gives a, m, s and p, such that m (x / s)^p is a gamma variable of shape a."""

    def log_prob(x: Real, *params: Real) -> Real:
        a, m, s, p = convert(*params)
        return log_gamma(a, m * (x / s) ** p) + log(abs(p) / x)

    def tails(x: Real, *params: Real) -> Pair:
        a, m, s, p = convert(*params)
        pair = gamma_pair(a, m * (x / s) ** p)
        return pair if p > 0 else flip(pair)

    return Listed(sets, log_prob, tails)


def by_tails(sets: list[tuple[float, ...]], tails: Callable[..., Pair], support: Callable[..., Pair]) -> Listed:
    """A family whose density is the slope of its smaller tail."""

    def log_prob(x: Real, *params: Real) -> Real:
        step = abs(x) * mp.mpf(10) ** -40
        below, above = tails(x - step, *params), tails(x + step, *params)
        return log((above[0] - below[0] if below[0] < below[1] else below[1] - above[1]) / (2 * step))

    return Listed(sets, log_prob, tails, support)


def half_t(df: Real, z: Real) -> Pair:
    return beta_pair(0.5, df / 2, z * z / df)


def two_piece(z: Real, skew: Real, half: Callable[[Real], Pair]) -> Pair:
    factor = skew if z > 0 else 1 / skew
    beyond = half(abs(z) / factor)[1] * factor**2 / (1 + factor**2)
    return (1 - beyond, beyond) if z > 0 else (beyond, 1 - beyond)


def window(a: Real, b: Real) -> Real:
    return mp.ncdf(-a) - mp.ncdf(-b) if a > 0 else mp.ncdf(b) - mp.ncdf(a)


def truncated(x: Real, loc: Real, scale: Real, low: Real, high: Real) -> Pair:
    a, z, b = ((own - loc) / scale for own in (low, x, high))
    return window(a, z) / window(a, b), window(z, b) / window(a, b)


def delayed(z: Real, k: Real) -> Pair:
    crossing = exp(k * k / 2 - k * z) * mp.ncdf(z - k)
    return mp.ncdf(z) - crossing, mp.ncdf(-z) + crossing


def burr(z: Real, c: Real, alpha: Real) -> Pair:
    return hazard(alpha * log1p(z**c))


def pert(x: Real, low: Real, high: Real, peak: Real) -> Pair:
    return beta_pair(1 + 4 * (peak - low) / (high - low), 1 + 4 * (high - peak) / (high - low), (x - low) / (high - x))


def wrapped(x: Real, loc: Real, rho: Real) -> Pair:
    below = 0.5 + mp.atan((1 + rho) / (1 - rho) * mp.tan((x - loc) / 2)) / pi
    return below, 1 - below


def raised(mean: Real, first: Pair, last: Callable[[int], Pair], step: Real, ratio: Callable[[int], Real]) -> Pair:
    """A Poisson mixture whose lower tail falls by `step`, and then by each `ratio` of that, as the count rises."""
    count = int(mean + 45 * math.sqrt(mean) + 250)
    weights, steps = [exp(-mean)], [step]
    for j in range(count):
        weights.append(weights[-1] * mean / (j + 1))
        steps.append(steps[-1] * ratio(j))
    (below, above), cdf, sf = (last(count + 1)[0], first[1]), 0, 0
    for j in range(count + 1):
        below += steps[count - j]
        cdf, sf, above = cdf + weights[count - j] * below, sf + weights[j] * above, above + steps[j]
    return cdf, sf


def noncentral_gamma(a: Real, mean: Real, y: Real) -> Pair:
    step = exp(log_gamma(a, y)) / a
    return raised(mean, gamma_pair(a, y), lambda j: gamma_pair(a + j, y), step, lambda j: y / (a + j + 1))


def noncentral_beta(a: Real, b: Real, mean: Real, odds: Real) -> Pair:
    x, step = odds / (1 + odds), exp(log_odds(a, b, odds)) / a
    first = beta_pair(a, b, odds)
    return raised(mean, first, lambda j: beta_pair(a + j, b, odds), step, lambda j: x * (a + b + j) / (a + j + 1))


def log_noncentral_odds(a: Real, b: Real, mean: Real, odds: Real) -> Real:
    return log_odds(a, b, odds) - mean + log(mp.hyp1f1(a + b, a, mean * odds / (1 + odds)))


def area(log_density: Callable[[float], float], start: float, direction: int, width: float) -> Real:
    """The integral from `start` on, over panels that double."""
    edges = [0.0, width / 16]
    top = max(log_density(start), log_density(start + direction * width))
    while (height := log_density(start + direction * edges[-1])) > top - 45 or edges[-1] < width:
        top = max(top, height)
        edges.append(2 * edges[-1])

    def scaled(t: float) -> float:
        return math.exp(log_density(start + direction * t) - top)

    return integrate.quad(scaled, 0, edges[-1], points=edges[1:-1], epsabs=0, epsrel=1e-13, limit=500)[0] * exp(top)


def areas(log_density: Callable[[float], float], at: float, width: float) -> Pair:
    below, above = area(log_density, at, -1, width), area(log_density, at, 1, width)
    return below / (below + above), above / (below + above)


def over_chi(df: Real, size: Real, log_given: Callable[[float], float]) -> Real:
    """The mean of exp(log_given(S)), where S is the root of a chi-square variable over its degrees of freedom."""
    a, start = float(df) / 2, -math.log1p(abs(float(size)) / math.sqrt(df))

    def log_density(u: float) -> float:
        return a * (2 * u - math.expm1(2 * u)) + log_given(math.exp(u))

    total = sum(area(log_density, start, direction, 0.3 / math.sqrt(1 + a)) for direction in (-1, 1))
    return total * 2 * exp(log_gamma(df / 2, df / 2))


def noncentral_t(x: Real, df: Real, centre: Real) -> Pair:
    t, c = float(x), float(centre)
    return over_chi(df, x, lambda s: special.log_ndtr(t * s - c)), over_chi(
        df, x, lambda s: special.log_ndtr(c - t * s)
    )


def log_noncentral_t(x: Real, df: Real, centre: Real) -> Real:
    t, c = float(x), float(centre)
    return log(over_chi(df, x, lambda s: math.log(s) - (t * s - c) ** 2 / 2)) + log_normal(0)


def by_angle(a: Real, b: Real) -> Callable[[float], float]:
    """The normal inverse Gaussian's log-density of asinh z."""
    alpha, beta, constant = float(a), float(b), float(log(a / pi) + sqrt(a * a - b * b))
    return lambda t: math.log(special.k1e(alpha * math.cosh(t))) - alpha * math.cosh(t) + beta * math.sinh(t) + constant


def tweedie_terms(mean: Real, dispersion: Real, power: Real) -> tuple[Real, Real, Real, range]:
    count, shape = mean ** (2 - power) / (dispersion * (2 - power)), (2 - power) / (power - 1)
    return count, shape, mean / (count * shape), range(1, int(count + 14 * sqrt(count) + 50))


def log_tweedie(x: Real, *params: Real) -> Real:
    with mp.workdps(20):
        count, shape, scale, counts = tweedie_terms(*params)
        if x == 0:
            return -count
        return log(mp.fsum(exp(log_poisson(j, count) + log_gamma(j * shape, x / scale)) for j in counts) / x)


def tweedie(x: Real, *params: Real) -> Pair:
    count, shape, scale, counts = tweedie_terms(*params)
    below, above = (
        mp.fsum(exp(log_poisson(j, count)) * tail(float(j * shape), float(x / scale)) for j in counts)
        for tail in (special.gammainc, special.gammaincc)
    )
    return exp(-count) + below, above


def stable(z: float, alpha: float, beta: float, order: int) -> float:
    """The density for order 0, and the upper tail for 1: by Fourier inversion, or far out by Bergström's series."""
    lean = beta * math.tan(math.pi * alpha / 2)
    if alpha != 1 and abs(y := z + lean) > 25:
        angle = math.pi * alpha / 2 + math.atan(lean) * math.copysign(1, y)
        size = -math.hypot(1, lean) * abs(y) ** -alpha
        terms = (
            size**n * math.gamma(n * alpha + 1 - order) / math.factorial(n) * math.sin(n * angle) for n in range(1, 25)
        )
        total = -sum(terms) / math.pi
        return total / abs(y) if order == 0 else total if y > 0 else 1 - total

    def wave(t: float) -> float:
        phase = (lean * (t**alpha - t) if alpha != 1 else -beta * 2 / math.pi * t * math.log(t)) - t * z
        return math.exp(-(t**alpha)) * (math.sin(phase) / t if order else math.cos(phase))

    return order / 2 + integrate.quad(wave, 0, 36 ** (1 / alpha), epsabs=1e-14, epsrel=1e-12, limit=2000)[0] / math.pi


def stable_at(x: Real, alpha: Real, beta: Real, loc: Real, scale: Real, order: int) -> Real:
    return mp.mpf(stable(float((x - loc) / scale), float(alpha), float(beta), order))


def counted(sets: list[tuple[float, ...]], log_prob: Callable[..., Real], support: Callable[..., Pair]) -> Listed:
    """A family of counts whose tails are plain sums."""
    mass = cache(lambda k, *params: exp(log_prob(mp.mpf(k), *params)))

    def onward(k: int, step: int, params: tuple[Real, ...]) -> Real:
        (low, high), total = support(*params), 0
        while low <= k <= high and (term := mass(k, *params)) > total * 1e-45:
            k, total = k + step, total + term
        return total

    def tails(k: Real, *params: Real) -> Pair:
        below = onward(int(k), -1, params)
        return below, 1 - below if below < 1 - mp.mpf(1e-12) else onward(int(k) + 1, 1, params)

    return Listed(sets, log_prob, tails, support, True)


@cache
def damped_total(rate: Real, decay: Real) -> Real:
    return log(mp.fsum(exp(k * log(rate) - decay * loggamma(k + 1)) for k in range(900)))


def power_sum(power: Real, first: Real, last: Real) -> Real:
    return mp.zeta(power, first) - (mp.zeta(power, last + 1) if last < INF else 0)


def power_tails(k: Real, count: Real, power: Real) -> Pair:
    return power_sum(power, 1, k) / power_sum(power, 1, count), power_sum(power, k + 1, count) / power_sum(
        power, 1, count
    )


def log_choose(n: Real, k: Real) -> Real:
    return loggamma(n + 1) - loggamma(k + 1) - loggamma(n - k + 1)


def half_line(*_: Real) -> Pair:
    return 0, INF


def above_first(loc: Real, *_: Real) -> Pair:
    return loc, INF


def unit(*_: Real) -> Pair:
    return 0, 1


def from_one(*_: Real) -> Pair:
    return 1, INF


L: dict[str, Listed] = {}
L["Chi"] = powered(
    [(2.6, 1.5, 0.4), (7.3, 2.6, 0.3), (0.03, 1e-3, 4), (2e4, 141, 0.005)], lambda df: (df / 2, 0.5, 1, 2)
)
L["Maxwell"] = powered([(0.7, 1, 0.4), (3.1, 5, 0.4), (2e-9, 3e-9, 1), (4e12, 6e12, 0.1)], lambda s: (1.5, 0.5, s, 2))
L["Nakagami"] = powered(
    [(0.8, 1.4, 1.2, 0.5), (4.2, 0.6, 0.6, 0.2), (0.01, 1e-5, 1e-9, 9), (900, 3e7, 3e7, 0.016)],
    lambda a, s: (a, a, s, 2),
)
L["GeneralizedGamma"] = powered(
    [(0.6, 2.7, 0.8, 2, 0.7), (2.2, 6.4, -1.7, 0.8, 0.25), (1e-6, 0.04, 30, 7e-7, 0.1), (5e4, 700, -0.2, 3e-10, 0.2)],
    lambda s, a, p: (a, 1, s, p),
)
L["Burr"] = by_tails(
    [(2.6, 2.4, 4.1, 1.3, 0.6), (0.4, 5.3, 1.9, 0.3, 0.3), (1e-7, 0.05, 900, 1e-66, 9), (4e8, 700, 0.02, 4e8, 0.03)],
    lambda x, s, c, a: burr(x / s, c, a),
    half_line,
)
L["Dagum"] = by_tails(
    [(0.4, 8.5, 1.9, 0.5, 0.2), (3.1, 9.2, 0.4, 2.6, 0.3), (1e-5, 0.07, 40, 1e19, 8), (7e9, 500, 0.01, 6e9, 0.05)],
    lambda x, s, c, a: flip(burr(x / s, -c, a)),
    half_line,
)
L["Lomax"] = by_tails(
    [(0.8, 8.1, 0.1, 1.5), (4.9, 11.5, 0.3, 1.5), (1e-8, 0.04, 0.1, 12), (3e5, 6e7, 4e-3, 0.9)],
    lambda x, s, a: burr(x / s, 1, a),
    half_line,
)
L["BetaPrime"] = Listed(
    [(2.5, 8.4, 0.6, 0.2, 0.8), (0.8, 9.6, 1.4, 0.1, 1.5), (0.03, 0.08, 1e-6, 1e-9, 14), (530, 240, 9e8, 2e9, 0.08)],
    lambda x, a, b, s: log_odds(a, b, x / s) - log(x),
    lambda x, a, b, s: beta_pair(a, b, x / s),
)
L["Frechet"] = by_tails(
    [(-1.3, 0.7, 8.2, 0.7, 0.2), (2.1, 3.3, 11.5, 3.3, 0.1), (0, 1e-6, 0.1, 1e-5, 8), (0, 5e7, 4e3, 5e7, 2e-4)],
    lambda x, loc, s, c: flip(hazard(((x - loc) / s) ** -c)),
    above_first,
)
L["Gompertz"] = by_tails(
    [(0.4, 1.3, 0.7, 0.5), (7.2, 3.3, 0.03, 0.7), (1e-7, 4e5, 4e-5, 0.04), (3e6, 1e-8, 20, 0.9)],
    lambda x, c, rate: hazard(c * mp.expm1(rate * x)),
    half_line,
)
L["Gompertz"].scores = (-25, -6, -0.7, 0.4, 2, 3.3)
L["Levy"] = by_tails(
    [(-1.7, 3.8, 8, 1.1), (0.6, 0.7, 1.5, 1.1), (0, 1e-8, 2e-8, 0.3), (0, 4e11, 1e12, 9)],
    lambda x, loc, s: (mp.erfc(sqrt(s / (x - loc) / 2)), mp.erf(sqrt(s / (x - loc) / 2))),
    above_first,
)
L["Pert"] = by_tails(
    [(-1.5, 0.7, -0.9, -0.4, 0.9), (2.1, 5.6, 4.7, 0.6, 0.9), (0, 4e-6, 6e-12, -2, 1), (0, 4e9, 3.999e9, 2, 1)],
    pert,
    lambda low, high, _: (low, high),
)
L["JohnsonSU"] = by_tails(
    [
        (0.4, 3.1, -3.5, 1.5, -3.7, 0.5),
        (-0.7, 1.6, 1.2, 0.8, 1.6, 0.6),
        (0.1, 0.05, 0, 1e-5, 0, 1e3),
        (-9, 800, 0, 4e6, 4e4, 5e3),
    ],
    lambda x, g, d, loc, s: normal(g + d * asinh((x - loc) / s)),
    line,
)
L["JohnsonSB"] = by_tails(
    [
        (0.6, 1.8, -2.3, 4.7, -0.3, 0.6),
        (-0.9, 1.3, 1.5, 2.6, 0.7, 0.8),
        (3, 0.2, 0, 1e-4, -15, 4),
        (0.4, 900, 0, 2e7, 0, 1e-3),
    ],
    lambda x, g, d, loc, s: normal(g + d * log((x - loc) / (loc + s - x))),
    lambda g, d, loc, s: (loc, loc + s),
)
L["LogitNormal"] = by_tails(
    [(0.9, 0.4, 0.9, 0.4), (-0.3, 0.8, -0.3, 0.8), (1.3, 1e-4, 1.3, 1e-4), (-40, 7, -40, 7)],
    lambda x, loc, s: normal((log(x / (1 - x)) - loc) / s),
    unit,
)
L["SinhArcsinh"] = by_tails(
    [
        (-1.4, 3.9, 0.5, 1.6, 2, 9),
        (2.4, 0.8, -1.3, 0.6, 1.7, 0.5),
        (0, 1e-6, 1.9, 0.03, 6e-8, 1e-8),
        (0, 90, -0.3, 12, 0, 1e9),
    ],
    lambda x, loc, s, skew, t: normal(sinh(asinh((x - loc) / s) / t - skew)),
    line,
)
L["BirnbaumSaunders"] = by_tails(
    [(2.4, 0.6, 2.4, 0.3), (1.1, 1.7, 1.1, 0.8), (2e-7, 1e-4, 2e-7, 1e-4), (1e8, 300, 1e8, 2.5)],
    lambda x, s, c: normal((sqrt(x / s) - sqrt(s / x)) / c),
    half_line,
)
L["AsymmetricLaplace"] = by_tails(
    [(1.3, 3.9, 0.8, 1.3, 9), (-2.6, 0.5, 2.9, -2.6, 1), (0, 2e-7, 1e-3, 0, 1e-9), (0, 3e6, 600, 0, 1e5)],
    lambda x, loc, s, k: two_piece((x - loc) / s, 1 / k, hazard),
    line,
)
L["GeneralizedNormal"] = by_tails(
    [(1.3, 1.9, 1.4, 1.3, 2), (-2.9, 0.6, 2.6, -2.9, 0.2), (0, 1e-5, 0.1, 0, 1e6), (0, 2e4, 300, 0, 2.9e3)],
    lambda x, loc, s, p: two_piece((x - loc) / s, 1, lambda z: gamma_pair(1 / p, z**p)),
    line,
)
L["HalfStudentT"] = by_tails(
    [(8.3, 0.8, 0.6, 1), (12.5, 3.4, 2.4, 1), (0.05, 1e-6, 0.1, 14), (900, 4e7, 3e7, 0.5)],
    lambda x, df, s: half_t(df, x / s),
    half_line,
)
L["TwoPieceStudentT"] = by_tails(
    [
        (8.7, 1.2, 3.2, 2.2, 1.2, 6),
        (11.4, -0.4, 1.2, 0.6, -0.4, 2),
        (0.1, 0, 1e-5, 1.7, 0, 1e9),
        (600, 0, 3e5, 90, 0, 4e3),
    ],
    lambda x, df, loc, s, g: two_piece((x - loc) / s, g, lambda z: half_t(df, z)),
    line,
)
L["ExponentiallyModifiedNormal"] = by_tails(
    [(3.3, 0.9, 0.6, 4, 1), (-1.3, 0.6, 2.8, -1, 0.6), (0, 3e-6, 0.8, 0, 3e-6), (0, 3e4, 0.2, 0, 3e4)],
    lambda x, loc, s, rate: delayed((x - loc) / s, s * rate),
    line,
)
L["FoldedNormal"] = by_tails(
    [(0.6, 1.4, 1, 0.9), (-1.6, 0.8, 1.6, 0.4), (1e-9, 5e-4, 3e-4, 1.4), (7e6, 2e4, 7e6, 3e-3)],
    lambda x, loc, s: (
        window((-x - abs(loc)) / s, (x - abs(loc)) / s),
        mp.ncdf((loc - x) / s) + mp.ncdf((-loc - x) / s),
    ),
    half_line,
)
L["TruncatedNormal"] = by_tails(
    [
        (0.1, 1.9, -2.3, 5.6, -0.7, 0.9),
        (-3.5, 0.9, -2.7, -1.2, -1, 0.9),
        (0, 0.4, 60, 70, -8, 0.7),
        (5, 3e4, 0, 1e-3, 0, 1),
    ],
    truncated,
    lambda loc, s, low, high: (low, high),
)
L["WrappedCauchy"] = by_tails(
    [(1.3, 0.2, 0, 0.8), (-1.7, 0.7, 0, 0.6), (0, 1e-6, 0, 0.5), (0, 0.9999, 0, 1e-3)],
    wrapped,
    lambda loc, _: (loc - pi, loc + pi),
)
L["Rice"] = Listed(
    [(1.1, 0.6, 1.3, 0.4), (3.5, 1.2, 3.7, 0.3), (7e-9, 1e-5, 1e-5, 1), (6e5, 4e4, 6e5, 0.05)],
    lambda x, d, s: log(x / s**2 * mp.besseli(0, x * d / s**2)) - (x * x + d * d) / (2 * s * s),
    lambda x, d, s: noncentral_gamma(mp.mpf(1), (d / s) ** 2 / 2, (x / s) ** 2 / 2),
)
L["NoncentralChi2"] = Listed(
    [(2.7, 1.3, 3, 0.8), (5.1, 19.7, 24, 0.35), (0.05, 0.2, 1e-3, 6), (3.5, 1100, 1100, 0.05)],
    lambda x, df, nc: log_gamma(df / 2, x / 2) - nc / 2 + log(mp.hyp0f1(df / 2, nc * x / 4) / x),
    lambda x, df, nc: noncentral_gamma(df / 2, nc / 2, x / 2),
)
L["NoncentralF"] = Listed(
    [(2.8, 17.1, 1.1, 1.1, 0.9), (13.5, 19.2, 5.4, 1.4, 0.5), (0.2, 0.5, 0.1, 0.1, 9), (1.5, 32, 400, 270, 0.3)],
    lambda x, m, n, nc: log_noncentral_odds(m / 2, n / 2, nc / 2, x * m / n) - log(x),
    lambda x, m, n, nc: noncentral_beta(m / 2, n / 2, nc / 2, x * m / n),
)
L["NoncentralBeta"] = Listed(
    [(6.1, 4.3, 2.3, 0.5, 0.6), (1.6, 8.9, 8.2, -0.5, 0.6), (0.1, 0.6, 0.1, -5, 4), (1.5, 90, 400, 0.8, 0.14)],
    lambda x, a, b, nc: log_noncentral_odds(a, b, nc / 2, x / (1 - x)) - log(x * (1 - x)),
    lambda x, a, b, nc: noncentral_beta(a, b, nc / 2, x / (1 - x)),
    unit,
)
L["NoncentralT"] = Listed(
    [(10.8, 1.1, 1.1, 1.2), (18.5, -4.6, -4.7, 1.3), (0.4, 1.7, 0, 3e3), (35, 32, 32, 3)],
    log_noncentral_t,
    noncentral_t,
    line,
    error=1e-12,
)
L["StudentizedRange"] = Listed(
    [(4, 12.5, 2.1, 0.45), (7, 16.4, 2.7, 0.3), (2, 1.3, 1.3, 1.2), (90, 40, 5, 0.13)],
    lambda x, k, df: log(st.studentized_range.pdf(float(x), float(k), float(df))),
    lambda x, k, df: (below := mp.mpf(st.studentized_range.cdf(float(x), float(k), float(df))), 1 - below),
    error=1e-9,
    scores=(-3, -0.7, 0.4, 2),
)
L["NormalInverseGaussian"] = Listed(
    [
        (-1.1, 2.4, 1.3, 0.2, -0.8, 2),
        (2.6, 0.7, 2.3, -0.9, 2.3, 0.5),
        (0, 1e-4, 0.02, 0.019, 0, 1e-2),
        (0, 3e5, 300, -50, -5e4, 2e4),
    ],
    lambda x, loc, s, a, b: by_angle(a, b)(float(asinh((x - loc) / s))) - log(mp.hypot(s, x - loc)),
    lambda x, loc, s, a, b: areas(by_angle(a, b), float(asinh((x - loc) / s)), 0.3 / math.sqrt(1 + a)),
    line,
    error=1e-12,
)
L["GeneralizedInverseGaussian"] = Listed(
    [
        (0.4, 2.6, 2.2, 2.5, 0.6),
        (-1.7, 1.3, 0.5, 0.2, 0.7),
        (-0.1, 1e-3, 1e-5, 1e-6, 1.3),
        (180, 2.3, 4e6, 6.3e8, 0.07),
    ],
    lambda x, p, b, s: p * log(x / s) - b * (x / s + s / x) / 2 - log(2 * x * mp.besselk(p, b)),
    lambda x, p, b, s: areas(lambda t: float(p) * t - float(b) * math.cosh(t), float(log(x / s)), 0.05),
    error=1e-12,
)
L["Tweedie"] = Listed(
    [(2.4, 0.3, 1.4, 2.2, 0.5), (1.5, 0.2, 1.3, 1.4, 0.4), (3.3, 3.5, 1.8, 0.5, 1.1), (60, 2.1, 1.08, 59, 0.2)],
    log_tweedie,
    tweedie,
    error=1e-12,
    scores=(-12, -3, -0.7, 0.4, 2, 4),
)
L["Stable"] = Listed(
    [
        (1.5, 0.4, 1.2, 0.9, 1.2, 1),
        (1.3, -0.6, -2.1, 1.7, -2.1, 2),
        (0.7, 0.8, 0, 1e-4, 0, 1e-4),
        (1, 0.3, 0, 4e5, 0, 4e5),
    ],
    lambda x, a, b, loc, s: log(stable_at(x, a, b, loc, s, 0) / s),
    lambda x, *params: (1 - (above := stable_at(x, params[0], params[1], params[2], params[3], 1)), above),
    line,
    error=1e-9,
    scores=(-30, -6, -0.7, 0.4, 3, 30),
)
L["DiscreteLaplace"] = Listed(
    [(3, 1.3, 3, 2), (-2, 3.9, -2, 5), (0, 0.2, 0, 1), (5e4, 7e5, 5e4, 1e6)],
    lambda k, loc, s: log(mp.tanh(0.5 / s)) - abs(k - loc) / s,
    lambda k, loc, s: (
        (1 - (tail := exp(-(k - loc + 1) / s) / (1 + exp(-1 / s))), tail)
        if k >= loc
        else (tail := exp((k - loc) / s) / (1 + exp(-1 / s)), 1 - tail)
    ),
    line,
    True,
)
L["NegativeHypergeometric"] = counted(
    [(26, 10, 5, 3, 0.4), (48, 21, 19, 14, 0.15), (149, 120, 1, 4, 0.5), (590, 340, 160, 216, 0.04)],
    lambda k, m, n, r: log_choose(k + r - 1, k) + log_choose(m - r - k, n - k) - log_choose(m, n),
    lambda m, n, r: (0, n),
)
L["Skellam"] = counted(
    [(1.2, 1.7, 0, 1.7), (14.7, 3.1, 12, 4), (0.06, 1e-3, 0, 0.8), (1.2, 150, -149, 9)],
    lambda k, a, b: k / 2 * log(a / b) - a - b + log(mp.besseli(abs(k), 2 * sqrt(a * b))),
    line,
)
L["Zipf"] = Listed(
    [(23, 1.4, 2, 0.7), (380, 0.5, 90, 0.5), (1e9, 0.2, 4e8, 0.7), (2e6, 4.7, 2, 0.5)],
    lambda k, n, s: -s * log(k) - log(power_sum(s, 1, n)),
    power_tails,
    lambda n, _: (1, n),
    True,
)
L["Zeta"] = Listed(
    [(9.3, 1, 0.6), (8.6, 2, 0.4), (1.2, 20, 1.2), (2.3, 2, 1)],
    lambda k, s: -s * log(k) - log(mp.zeta(s)),
    lambda k, s: power_tails(k, INF, s),
    from_one,
    True,
)
L["LogSeries"] = counted(
    [(0.62, 1, 0.5), (0.85, 2, 0.6), (1e-3, 1, 0.15), (0.97, 4, 0.6)],
    lambda k, p: k * log(p) - log(-k * log1p(-p)),
    from_one,
)
L["GeneralizedPoisson"] = counted(
    [(6.6, 0.27, 9, 0.4), (1.3, 0.5, 2, 0.6), (0.05, 0.7, 1, 0.7), (150, 0.2, 187, 0.09)],
    lambda k, rate, d: log_poisson(k, rate + d * k) + log(rate / (rate + d * k)),
    half_line,
)
L["ConwayMaxwellPoisson"] = counted(
    [(2.7, 0.8, 4, 0.5), (11.9, 1.3, 7, 0.3), (0.9, 0.05, 4, 0.6), (2.9, 0.2, 207, 0.14)],
    lambda k, rate, decay: k * log(rate) - decay * loggamma(k + 1) - damped_total(rate, decay),
    half_line,
)
L["BetaNegativeBinomial"] = counted(
    [(4.2, 1.3, 9.7, 1, 0.5), (8.9, 5.5, 10.7, 5, 0.4), (0.3, 0.1, 0.6, 2, 0.7), (200, 130, 90, 290, 0.1)],
    lambda k, r, a, b: log_choose(k + r - 1, k) + log_beta(a + k, b + r) - log_beta(a, b),
    half_line,
)
