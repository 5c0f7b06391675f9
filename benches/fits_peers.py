"""SciPy's times for the fits of benches/fits.rs."""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from timing import report

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from general_fit_reference import PATH, scipy_fit  # noqa: E402

warnings.simplefilter("ignore")
for name, rows in np.load(PATH).items():
    report(name, 1, scipy=partial(scipy_fit, name, rows[1:, 0], rows[1:, 1]))
