"""SciPy, NumPy and torch on the workloads of benches/monte_carlo.rs."""

import numpy as np
import scipy.special as sp
import scipy.stats as st
import torch
from timing import N, report

RNG = np.random.default_rng(1)
DATA = RNG.normal(size=N)


def sobol(dim: int) -> None:
    report(
        f"scrambled Sobol, dimension {dim}",
        scipy=lambda: st.qmc.Sobol(dim, rng=1).random(N // dim),
        torch=lambda: torch.quasirandom.SobolEngine(dim, scramble=True, seed=1).draw(N // dim, dtype=torch.float64),
    )


for dimension in [2, 32, 1024]:
    sobol(dimension)
report("Latin hypercube, dimension 32", scipy=lambda: st.qmc.LatinHypercube(32, rng=1).random(N // 32))
report(
    "systematic resampling",
    numpy=lambda: np.searchsorted(sp.softmax(DATA).cumsum(), (np.arange(N) + RNG.random()) / N),
)
report("multinomial resampling", numpy=lambda: np.repeat(np.arange(N), RNG.multinomial(N, sp.softmax(DATA))))
report("Kolmogorov-Smirnov test", scipy=lambda: st.ks_1samp(DATA, sp.ndtr))
