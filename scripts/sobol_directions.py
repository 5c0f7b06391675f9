"""Writes src/monte_carlo/directions.bin from SciPy's copy of Joe and Kuo's new-joe-kuo-6.21201.

The file is little-endian 16-bit words. Each dimension after the first has its primitive polynomial, with both end
coefficients, and then as many initial direction numbers as the polynomial's degree. It stops after degree 15.
"""

from pathlib import Path

import numpy as np
import scipy.stats

table = np.load(Path(scipy.stats.__file__).parent / "_sobol_direction_numbers.npz")
rows = [
    [polynomial, *initial[: int(polynomial).bit_length() - 1]]
    for polynomial, initial in zip(table["poly"][1:], table["vinit"][1:], strict=True)
    if polynomial < 1 << 16
]
np.concatenate(rows).astype("<u2").tofile(Path(__file__).parents[1] / "src/monte_carlo/directions.bin")
print(len(rows) + 1, "dimensions")
