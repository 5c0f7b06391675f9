"""Writes tests/series/reference.tsv from statsmodels and mpmath, and prints the structural_series example's answers.

Each line is a name and then numbers. The paths are waves, which the tests compute for themselves.
"""

from pathlib import Path

import mpmath as mp
import numpy as np
import statsmodels.api as sm
from numpy.typing import ArrayLike
from scipy import optimize
from statsmodels.tsa.arima_process import arma_acovf
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

mp.mp.dps = 60
lines: list[str] = []


def add(name: str, numbers: ArrayLike) -> None:
    lines.append("\t".join([name, *(repr(float(number)).removesuffix(".0") for number in np.ravel(numbers))]))


def wave(count: int) -> np.ndarray:
    at = np.arange(count)
    return 2 * np.sin(1.3 * at) + 3 * np.cos(0.11 * at)


def autoregressions() -> None:
    """The exact likelihood of paths that are shorter and longer than the order, a forecast and the autocovariances."""
    coefficients = [0.5, -0.3, 0.2, 0.35]
    for steps in [1, 3, 4, 5, 1200]:
        model = sm.tsa.SARIMAX(wave(steps), order=(4, 0, 0), trend="c", tolerance=0)
        result = model.filter([0.7, *coefficients, 1.5**2], cov_type="none")
        add("ar_log_prob", [steps, result.llf])
    forecast = result.get_forecast(6)
    add("ar_forecast", [forecast.predicted_mean, forecast.var_pred_mean])
    add("ar_autocovariances", arma_acovf(np.r_[1, -np.array(coefficients)], [1], 7, 1.5**2))


def state_space() -> None:
    """Three states and two outputs, with a singular noise. Some outputs are missing, alone and together."""
    steps, ahead = 300, 3
    y = np.r_[wave(2 * steps), np.full(2 * ahead, np.nan)]
    y[[0, 7, 10, 11, 255, 256, 257, 598]] = np.nan
    model = KalmanSmoother(2, 3, 3, tolerance=0)
    model.bind(y.reshape(-1, 2))
    model["transition"] = [[0.9, 0.3, 0], [-0.2, 0.7, 0.1], [0, 0.4, -0.5]]
    model["selection"] = np.eye(3)
    model["state_cov"] = [[1, 0.5, 0], [0.5, 0.25, 0], [0, 0, 0.3]]
    model["design"] = [[1, 0, 0.5], [0.2, -1, 0]]
    model["obs_cov"] = [[0.6, 0.2], [0.2, 0.9]]
    model.initialize_known(np.array([1, -1, 0.5]), np.array([[2, 0.3, 0], [0.3, 1, -0.4], [0, -0.4, 3]]))
    result = model.smooth()
    add("kalman_log_prob", result.llf_obs.sum())
    for step in [0, 3, 5, 127, 128, 200, 299]:
        add("kalman_filtered", np.r_[step, result.filtered_state[:, step], result.filtered_state_cov[..., step].flat])
        add("kalman_smoothed", np.r_[step, result.smoothed_state[:, step], result.smoothed_state_cov[..., step].flat])
    for step in range(steps, steps + ahead):
        add("kalman_forecast", np.r_[result.forecasts[:, step], result.forecasts_error_cov[..., step].flat])


def vague_level() -> None:
    """A level whose first variance is so large that the plain update of the covariance loses every digit."""
    mean, variance, total = mp.mpf(0), mp.mpf(1e20), mp.mpf(0)
    for y in wave(20):
        spread = variance + mp.mpf(0.7)
        total += mp.log(mp.npdf(y, mean, mp.sqrt(spread)))
        mean, variance = mean + variance / spread * (y - mean), variance - variance**2 / spread + mp.mpf(0.2)
    add("vague_level", float(total))


def hidden_markov(name: str, transition: list[list[float]], scale: float) -> None:
    """Plain products and sums over 1,200 steps, which mpmath's exponents hold without any rescaling."""
    moves, states = mp.matrix(transition), range(3)
    densities = [[mp.npdf(y, loc, scale) for loc in (-3, 0, 3)] for y in wave(1200)]
    forward, coming = [], [mp.mpf(0.6), mp.mpf(0.4), mp.mpf(0)]
    for own in densities:
        forward.append([coming[j] * own[j] for j in states])
        coming = [sum(forward[-1][i] * moves[i, j] for i in states) for j in states]
    total, later = sum(forward[-1]), [mp.mpf(1)] * 3
    add(f"{name}_log_prob", float(mp.log(total)))
    add(f"{name}_next", [float(own / total) for own in coming])
    for step in reversed(range(1200)):
        if step in (0, 1, 511, 512, 1100, 1199):
            add(f"{name}_states", [step, *(float(forward[step][i] * later[i] / total) for i in states)])
        later = [sum(moves[i, j] * densities[step][j] * later[j] for j in states) for i in states]


def carbon_dioxide() -> None:
    """The example's data, and the maximum of its likelihood."""
    monthly = sm.datasets.co2.load_pandas().data["co2"].resample("MS").mean()["1959":"1982"]
    y = monthly.to_numpy()[1::3].round(1)
    model = sm.tsa.UnobservedComponents(y, "lldtrend", seasonal=4, stochastic_seasonal=False, tolerance=0)
    model.ssm.initialize_known(np.array([315.0, 0, 0, 0, 0]), 100 * np.eye(5))
    model.loglikelihood_burn = 0
    options = {"xatol": 1e-9, "fatol": 1e-12}
    best = optimize.minimize(
        lambda logs: -model.loglike(np.exp(2 * logs)), [-1, -1], method="Nelder-Mead", options=options
    )
    forecast = model.filter(np.exp(2 * best.x), cov_type="none").get_forecast(20)
    print("data", y.tolist())
    print("noise and level scales", np.exp(best.x), "log-likelihood", -best.fun)
    print("last forecast", forecast.predicted_mean[-1], "with standard deviation", forecast.se_mean[-1])


autoregressions()
state_space()
vague_level()
hidden_markov("mixing", [[0.8, 0.15, 0.05], [0.1, 0.7, 0.2], [0.25, 0.25, 0.5]], 1.5)
hidden_markov("one_way", [[0.9, 0.1, 0], [0, 0.95, 0.05], [0, 0, 1]], 0.25)
carbon_dioxide()
(Path(__file__).parents[1] / "tests/series/reference.tsv").write_text("\n".join(lines) + "\n")
