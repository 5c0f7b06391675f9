"""Each univariate family from its definition, in mpmath, with the SciPy distribution that it matches."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import mpmath as mp
import scipy.stats as st
from mpmath import exp, expm1, log, log1p, loggamma, pi, sqrt

Real = Any
Pair = tuple[Real, Real]


@dataclass
class Family:
    """`log_prob` and `tails` take the value and then the parameters. `tails` gives (cdf, sf)."""

    draw_parameters: Callable[["Dice"], list[float]]
    log_prob: Callable[..., Real]
    tails: Callable[..., Pair]
    scipy: Callable[..., Any] | None
    discrete: bool = False
    support: Callable[..., Pair] = field(default=lambda *_: (0, mp.inf))


@dataclass
class Dice:
    """Draws parameters: ordinary ones, or ones spread over many powers of ten if `wild`."""

    rng: random.Random
    wild: bool

    def size(self, least: float = -9, most: float = 15) -> float:
        return float(f"{10 ** (self.rng.uniform(least, most) if self.wild else self.rng.uniform(-0.2, 1)):.3g}")

    def shape(self) -> float:
        return self.size(-3, 3) if self.rng.random() < 0.5 else self.size()

    def loc(self) -> float:
        return 0.0 if self.wild else round(self.rng.uniform(-4, 4), 2)

    def signed(self, least: float, most: float) -> float:
        return self.rng.choice([-1, 1]) * self.size(least, most) / (1 if self.wild else 50)

    def count(self, most: float = 15) -> float:
        return float(round(self.size(0, most) * 4))

    def prob(self) -> float:
        small = self.size(-9, -0.3) if self.wild else round(self.rng.uniform(0.1, 0.5), 3)
        return self.rng.choice([small, 1 - small])


def peaked_tails(log_density: Callable[[Real], Real], u: Real, mode: Real, width: Real, end: Real = mp.inf) -> Pair:
    """Integrates a density with one peak from `u` away from that peak, over panels that double in length."""
    side, top = (1 if u > mode else -1), log_density(u)
    step = width / (1 + abs(log_density(u + side * width * 1e-20) - top) * 1e20)
    edges = [mp.mpf(0), step]
    while edges[-1] < end - side * u and log_density(u + side * edges[-1]) > top - 110:
        edges.append(2 * edges[-1])
    edges[-1] = min(edges[-1], end - side * u)

    def scaled(t: Real) -> Real:
        with mp.workdps(90):
            return exp(log_density(u + side * t * step) - top)

    with mp.workdps(32):
        area = mp.quad(scaled, [edge / step for edge in edges], method="gauss-legendre")
    tail = area * step * exp(top)
    return (1 - tail, tail) if side > 0 else (tail, 1 - tail)


def log_beta(a: Real, b: Real) -> Real:
    return loggamma(a) + loggamma(b) - loggamma(a + b)


def log_choose(n: Real, k: Real) -> Real:
    return loggamma(n + 1) - loggamma(k + 1) - loggamma(n - k + 1)


def gamma_tails(a: Real, x: Real) -> Pair:
    constant = loggamma(a)
    return peaked_tails(lambda u: a * u - exp(u) - constant, log(x), log(a), min(1, 1 / sqrt(a)))


def beta_tails(a: Real, b: Real, odds: Real) -> Pair:
    constant, width = log_beta(a, b), min(1, sqrt(1 / a + 1 / b))
    return peaked_tails(lambda u: a * u - (a + b) * log1p(exp(u)) - constant, log(odds), log(a / b), width)


def flip(pair: Pair) -> Pair:
    return pair[1], pair[0]


def hazard(total: Real) -> Pair:
    return -expm1(-total), exp(-total)


def odds(ratio: Real) -> Pair:
    return ratio / (1 + ratio), 1 / (1 + ratio)


def symmetric(z: Real, smaller: Real) -> Pair:
    return (smaller, 1 - smaller) if z < 0 else (1 - smaller, smaller)


def normal(z: Real) -> Pair:
    return mp.ncdf(z), mp.ncdf(-z)


def log_normal(z: Real) -> Real:
    return -z * z / 2 - log(2 * pi) / 2


def warp(z: Real, xi: Real) -> Real:
    return log1p(xi * z) / xi


def summed(log_prob: Callable[..., Real], support: Callable[..., Pair]) -> Callable[..., Pair]:
    def tails(k: Real, *params: Real) -> Pair:
        low, high = (int(end) for end in support(*params))
        masses = [exp(log_prob(mp.mpf(j), *params)) for j in range(low, high + 1)]
        return mp.fsum(masses[: int(k) - low + 1]), mp.fsum(masses[int(k) - low + 1 :])

    return tails


def placed(log_prob: Callable[..., Real], tails: Callable[..., Pair], scipy: Any) -> Family:  # noqa: ANN401
    """A location-scale family on the whole line, from its standard form."""
    return Family(
        lambda d: [d.loc(), d.size()],
        lambda x, loc, scale, *rest: log_prob((x - loc) / scale, *rest) - log(scale),
        lambda x, loc, scale, *rest: tails((x - loc) / scale, *rest),
        scipy,
        support=lambda *_: (-mp.inf, mp.inf),
    )


def scaled(log_prob: Callable[..., Real], tails: Callable[..., Pair], scipy: Any, shapes: int = 0) -> Family:  # noqa: ANN401
    """A scale family on the positive half-line, from its standard form."""
    return Family(
        lambda d: [d.size()] + [d.size(-1.5, 4) for _ in range(shapes)],
        lambda x, scale, *rest: log_prob(x / scale, *rest) - log(scale),
        lambda x, scale, *rest: tails(x / scale, *rest),
        lambda scale, *rest: scipy(*rest, scale=scale),
    )


def changed(base: Family, **changes: Any) -> Family:  # noqa: ANN401
    return Family(**(vars(base) | changes))


def recast(base: Family, draw_parameters: Callable[[Dice], list[float]], convert: Callable[..., list[Real]]) -> Family:
    """Another parameterisation of `base`."""
    scipy = base.scipy
    return Family(
        draw_parameters,
        lambda x, *params: base.log_prob(x, *convert(*params)),
        lambda x, *params: base.tails(x, *convert(*params)),
        scipy and (lambda *params: scipy(*map(float, convert(*params)))),
        base.discrete,
        lambda *params: base.support(*convert(*params)),
    )


def by_logits(base: Family) -> Family:
    def draw_parameters(dice: Dice) -> list[float]:
        *rest, p = base.draw_parameters(dice)
        return [*rest, round(float(log(p / (1 - p))), 2)]

    return recast(base, draw_parameters, lambda *params: [*params[:-1], 1 / (1 + exp(-params[-1]))])


def unit(*_: Real) -> Pair:
    return 0, 1


def ends(low: Real, high: Real, *_: Real) -> Pair:
    return low, high


def interval(dice: Dice) -> list[float]:
    low = dice.loc()
    return [low, low + dice.size()]


def triangle(dice: Dice) -> list[float]:
    low, high = interval(dice)
    return [low, high, low + (high - low) * dice.prob()]


def triangular_tails(x: Real, low: Real, high: Real, peak: Real) -> Pair:
    end = low if x < peak else high
    return symmetric(x - peak, (x - end) ** 2 / (high - low) / abs(peak - end))


def urn(dice: Dice) -> list[float]:
    population = dice.count(2.5) + 8
    return [population, *(float(dice.rng.randint(2, int(population) - 2)) for _ in range(2))]


def urn_support(population: Real, successes: Real, draws: Real) -> Pair:
    return max(0, successes + draws - population), min(successes, draws)


def hypergeometric(k: Real, population: Real, successes: Real, draws: Real) -> Real:
    return log_choose(successes, k) + log_choose(population - successes, draws - k) - log_choose(population, draws)


def beta_binomial(k: Real, n: Real, a: Real, b: Real) -> Real:
    return log_choose(n, k) + log_beta(k + a, n - k + b) - log_beta(a, b)


def von_mises(kappa: Real) -> Callable[[Real], Real]:
    constant = log(2 * pi * mp.besseli(0, kappa))
    return lambda angle: kappa * mp.cos(angle) - constant


def skew_normal(z: Real, skew: Real) -> Real:
    return log(2 * mp.ncdf(skew * z)) + log_normal(z)


def inverse_gaussian_tails(x: Real, mean: Real, shape: Real) -> Pair:
    root = sqrt(shape / x)
    (below, above), mirror = normal(root * (x / mean - 1)), exp(2 * shape / mean) * mp.ncdf(-root * (x / mean + 1))
    return below + mirror, above - mirror


def tilted(x: Real, p: Real) -> Pair:
    slope = log(p / (1 - p))
    return expm1(slope * x) / expm1(slope), expm1(slope * (x - 1)) / expm1(-slope)


def relaxed_odds(x: Real, temperature: Real, p: Real) -> Real:
    return (x / (1 - x)) ** temperature * (1 - p) / p


def with_xi(base: Family, support: Callable[..., Pair]) -> Family:
    return changed(base, draw_parameters=lambda d: [d.loc(), d.size(), d.signed(-12, 0.7)], support=support)


F: dict[str, Family] = {}
F["Normal"] = placed(log_normal, normal, st.norm)
F["Cauchy"] = placed(lambda z: -log(pi * (1 + z * z)), lambda z: (mp.atan2(1, -z) / pi, mp.atan2(1, z) / pi), st.cauchy)
F["Laplace"] = placed(lambda z: -abs(z) - log(2), lambda z: symmetric(z, exp(-abs(z)) / 2), st.laplace)
F["Logistic"] = placed(lambda z: z - 2 * log1p(exp(z)), lambda z: odds(exp(z)), st.logistic)
F["Gumbel"] = placed(lambda z: -z - exp(-z), lambda z: flip(hazard(exp(-z))), st.gumbel_r)
F["SkewNormal"] = changed(
    placed(
        skew_normal,
        lambda z, skew: peaked_tails(lambda u: skew_normal(u, skew), z, skew / (1 + skew * skew), 1 / (1 + abs(skew))),
        lambda loc, scale, skew: st.skewnorm(skew, loc, scale),
    ),
    draw_parameters=lambda d: [d.loc(), d.size(), d.rng.choice([-1, 1]) * d.size(-4, 3)],
)
F["GeneralizedPareto"] = with_xi(
    placed(
        lambda z, xi: -(1 + xi) * warp(z, xi),
        lambda z, xi: hazard(warp(z, xi)),
        lambda loc, scale, xi: st.genpareto(xi, loc, scale),
    ),
    lambda loc, scale, xi: (loc, loc - scale / xi if xi < 0 else mp.inf),
)
F["GeneralizedExtremeValue"] = with_xi(
    placed(
        lambda z, xi: -(1 + xi) * warp(z, xi) - exp(-warp(z, xi)),
        lambda z, xi: flip(hazard(exp(-warp(z, xi)))),
        lambda loc, scale, xi: st.genextreme(-xi, loc, scale),
    ),
    lambda loc, scale, xi: (-mp.inf, loc - scale / xi) if xi < 0 else (loc - scale / xi, mp.inf),
)
F["StudentT"] = Family(
    lambda d: [d.shape(), d.loc(), d.size()],
    lambda x, df, loc, s: -(df + 1) / 2 * log1p(((x - loc) / s) ** 2 / df) - log_beta(df / 2, 0.5) - log(s * sqrt(df)),
    lambda x, df, loc, s: symmetric(x - loc, beta_tails(df / 2, mp.mpf(0.5), df * (s / (x - loc)) ** 2)[0] / 2),
    st.t,
    support=lambda *_: (-mp.inf, mp.inf),
)
F["HalfNormal"] = scaled(
    lambda z: log_normal(z) + log(2), lambda z: (mp.erf(z / sqrt(2)), mp.erfc(z / sqrt(2))), st.halfnorm
)
F["HalfCauchy"] = scaled(
    lambda z: log(2 / pi / (1 + z * z)), lambda z: (2 * mp.atan(z) / pi, 2 * mp.atan(1 / z) / pi), st.halfcauchy
)
F["Rayleigh"] = scaled(lambda z: log(z) - z * z / 2, lambda z: hazard(z * z / 2), st.rayleigh)
F["Weibull"] = scaled(lambda z, k: log(k) + (k - 1) * log(z) - z**k, lambda z, k: hazard(z**k), st.weibull_min, 1)
F["LogLogistic"] = scaled(lambda z, k: log(k * z ** (k - 1) / (1 + z**k) ** 2), lambda z, k: odds(z**k), st.fisk, 1)
F["Pareto"] = changed(
    scaled(lambda z, a: log(a) - (a + 1) * log(z), lambda z, a: hazard(a * log(z)), st.pareto, 1),
    support=lambda scale, _: (scale, mp.inf),
)
F["LogNormal"] = Family(
    lambda d: [d.loc(), d.size(-6, 2) / (1 if d.wild else 10)],
    lambda x, loc, scale: log_normal((log(x) - loc) / scale) - log(scale * x),
    lambda x, loc, scale: normal((log(x) - loc) / scale),
    lambda loc, scale: st.lognorm(scale, scale=float(exp(loc))),
)
F["Gamma"] = Family(
    lambda d: [d.shape(), d.size()],
    lambda x, a, rate: a * log(rate * x) - rate * x - loggamma(a) - log(x),
    lambda x, a, rate: gamma_tails(a, rate * x),
    lambda a, rate: st.gamma(a, scale=1 / rate),
)
F["Gamma::from_scale"] = recast(F["Gamma"], F["Gamma"].draw_parameters, lambda a, scale: [a, 1 / scale])
F["Exponential"] = recast(F["Gamma"], lambda d: [d.size()], lambda rate: [mp.mpf(1), rate])
F["Chi2"] = recast(F["Gamma"], lambda d: [d.shape()], lambda df: [df / 2, mp.mpf(0.5)])
F["InverseGamma"] = Family(
    F["Gamma"].draw_parameters,
    lambda x, a, rate: a * log(rate / x) - rate / x - loggamma(a) - log(x),
    lambda x, a, rate: flip(gamma_tails(a, rate / x)),
    lambda a, rate: st.invgamma(a, scale=rate),
)
F["InverseGaussian"] = Family(
    lambda d: [d.size(-5, 5), d.size(-5, 5)],
    lambda x, mean, shape: log(shape / (2 * pi * x**3)) / 2 - shape * (x - mean) ** 2 / (2 * mean**2 * x),
    inverse_gaussian_tails,
    lambda mean, shape: st.invgauss(mean / shape, scale=shape),
)
F["Beta"] = Family(
    lambda d: [d.shape(), d.shape()],
    lambda x, a, b: (a - 1) * log(x) + (b - 1) * log1p(-x) - log_beta(a, b),
    lambda x, a, b: beta_tails(a, b, x / (1 - x)),
    st.beta,
    support=unit,
)
F["Beta::from_mean"] = recast(F["Beta"], lambda d: [d.prob(), 3 * d.shape()], lambda p, n: [p * n, (1 - p) * n])
F["FisherSnedecor"] = Family(
    lambda d: [d.shape(), d.shape()],
    lambda x, m, n: m / 2 * log(m * x / n) - (m + n) / 2 * log1p(m * x / n) - log_beta(m / 2, n / 2) - log(x),
    lambda x, m, n: beta_tails(m / 2, n / 2, m * x / n),
    st.f,
)
F["Kumaraswamy"] = Family(
    lambda d: [d.size(-2, 4), d.size(-2, 9)],
    lambda x, a, b: log(a * b) + (a - 1) * log(x) + (b - 1) * log1p(-(x**a)),
    lambda x, a, b: hazard(-b * log1p(-(x**a))),
    None,
    support=unit,
)
F["ContinuousBernoulli"] = Family(
    lambda d: [d.prob()],
    lambda x, p: x * log(p / (1 - p)) + log(log(p / (1 - p)) * (1 - p) / (2 * p - 1)),
    tilted,
    None,
    support=unit,
)
F["RelaxedBernoulli"] = Family(
    lambda d: [d.size(-1, 5), d.prob()],
    lambda x, t, p: log(t * mp.fprod(odds(relaxed_odds(x, t, p))) / (x * (1 - x))),
    lambda x, t, p: odds(relaxed_odds(x, t, p)),
    None,
    support=unit,
)
F["Uniform"] = Family(
    interval,
    lambda _, low, high: -log(high - low),
    lambda x, low, high: ((x - low) / (high - low), (high - x) / (high - low)),
    lambda low, high: st.uniform(low, high - low),
    support=ends,
)
F["LogUniform"] = Family(
    lambda d: [low := d.size(), low * (1 + d.size())],
    lambda x, low, high: -log(x * log(high / low)),
    lambda x, low, high: (log(x / low) / log(high / low), log(high / x) / log(high / low)),
    st.loguniform,
    support=ends,
)
F["Triangular"] = Family(
    triangle,
    lambda x, low, high, peak: log(2 * min((x - low) / (peak - low), (high - x) / (high - peak)) / (high - low)),
    triangular_tails,
    lambda low, high, peak: st.triang((peak - low) / (high - low), low, high - low),
    support=ends,
)
F["VonMises"] = Family(
    lambda d: [d.loc(), d.shape()],
    lambda x, loc, kappa: von_mises(kappa)(x - loc),
    lambda x, loc, kappa: peaked_tails(von_mises(kappa), x - loc, 0, 1 / sqrt(1 + kappa), +pi),
    lambda loc, kappa: st.vonmises_line(kappa, loc),
    support=lambda loc, _: (loc - pi, loc + pi),
)
F["Poisson"] = Family(
    lambda d: [d.shape()],
    lambda k, rate: k * log(rate) - rate - loggamma(k + 1),
    lambda k, rate: flip(gamma_tails(k + 1, rate)),
    st.poisson,
    True,
)
F["Poisson::from_log_rate"] = recast(F["Poisson"], lambda d: [round(float(log(d.shape())), 2)], lambda r: [exp(r)])
F["Binomial"] = Family(
    lambda d: [d.count(), d.prob()],
    lambda k, n, p: log_choose(n, k) + k * log(p) + (n - k) * log1p(-p),
    lambda k, n, p: flip(beta_tails(k + 1, n - k, p / (1 - p))),
    st.binom,
    True,
    lambda n, _: (0, n),
)
F["Bernoulli"] = recast(F["Binomial"], lambda d: [d.prob()], lambda p: [mp.mpf(1), p])
F["NegativeBinomial"] = Family(
    lambda d: [d.size(-4, 6), d.prob()],
    lambda k, r, p: log_choose(k + r - 1, k) + k * log(p) + r * log1p(-p),
    lambda k, r, p: flip(beta_tails(k + 1, r, p / (1 - p))),
    lambda r, p: st.nbinom(r, 1 - p),
    True,
)
F["NegativeBinomial::from_mean"] = recast(
    F["NegativeBinomial"], lambda d: [d.size(-4, 9), d.size(-3, 12)], lambda mean, r: [r, mean / (mean + r)]
)
F["Geometric"] = recast(F["NegativeBinomial"], lambda d: [d.prob()], lambda p: [mp.mpf(1), 1 - p])
F["BetaBinomial"] = Family(
    lambda d: [d.count(2.3), d.shape(), d.shape()],
    beta_binomial,
    summed(beta_binomial, lambda n, *_: (0, n)),
    st.betabinom,
    True,
    lambda n, *_: (0, n),
)
F["Hypergeometric"] = Family(
    urn,
    hypergeometric,
    summed(hypergeometric, urn_support),
    lambda *counts: st.hypergeom(*map(int, counts)),
    True,
    urn_support,
)
F["DiscreteUniform"] = Family(
    lambda d: [low := -d.count(3), low + d.count()],
    lambda _, low, high: -log(high - low + 1),
    lambda k, low, high: ((k - low + 1) / (high - low + 1), (high - k) / (high - low + 1)),
    lambda low, high: st.randint(low, high + 1),
    True,
    ends,
)
for name in ["Bernoulli", "Binomial", "NegativeBinomial", "Geometric", "ContinuousBernoulli", "RelaxedBernoulli"]:
    F[f"{name}::from_logits"] = by_logits(F[name])
