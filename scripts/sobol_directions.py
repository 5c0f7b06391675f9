"""Writes the tables in src/monte_carlo from SciPy's copy of Joe and Kuo's new-joe-kuo-6.21201.

directions.bin has dimensions 2 to 3,667, and more_directions.bin has the rest. Each is a stream of bits, lowest first.
A dimension has:

- a one for each step by which its polynomial's degree passes the last in the file, and then a zero;
- the polynomial's coefficients, without the two at its ends, which are 1;
- as many initial numbers as the degree. Number i, counting from 0, is odd and has i other bits.
"""

from pathlib import Path

import numpy as np
import scipy.stats

NARROW_DIM = 3667
TABLE = np.load(Path(scipy.stats.__file__).parent / "_sobol_direction_numbers.npz")


def write(name: str, dimensions: slice) -> None:
    bits: list[int] = []
    last_degree = 0
    for polynomial, initial in zip(
        TABLE["poly"][dimensions].tolist(), TABLE["vinit"][dimensions].tolist(), strict=True
    ):
        degree = polynomial.bit_length() - 1
        bits += [1] * (degree - last_degree) + [0]
        for number, width in [(polynomial, degree - 1), *zip(initial[:degree], range(degree), strict=True)]:
            bits += [number >> place & 1 for place in range(1, width + 1)]
        last_degree = degree
    np.packbits(bits, bitorder="little").tofile(Path(__file__).parents[1] / "src/monte_carlo" / name)


write("directions.bin", slice(1, NARROW_DIM))
write("more_directions.bin", slice(NARROW_DIM, None))
