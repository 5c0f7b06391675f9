"""NumPy on the workloads of benches/tensor.rs."""

from functools import partial
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from timing import N, report

SIDE = 1024
Floats: TypeAlias = NDArray[np.float64]


def logsumexp(x: Floats, axis: int) -> Floats:
    peak = x.max(axis, keepdims=True)
    terms = x - peak
    return np.log(np.exp(terms, out=terms).sum(axis)) + peak.squeeze(axis)


def softmax(x: Floats, axis: int) -> Floats:
    terms = x - x.max(axis, keepdims=True)
    np.exp(terms, out=terms)
    terms /= terms.sum(axis, keepdims=True)
    return terms


def main() -> None:
    rng = np.random.default_rng(1)
    x, row, column, narrow = (rng.normal(size=shape) for shape in [(SIDE, SIDE), (1, SIDE), (SIDE, 1), (N // 4, 4)])
    single, total, picks = x.astype(np.float32), x.copy(), rng.integers(SIDE, size=x.shape)
    report("add row", numpy=lambda: x + row)
    report("add column", numpy=lambda: x + column)
    report("add outer", numpy=lambda: column + row)
    report("add in place", numpy=lambda: np.add(total, row, out=total))
    report("exp", numpy=lambda: np.exp(x))
    report("exp f32", numpy=lambda: np.exp(single))
    report("sum all", numpy=x.sum)
    for axis in (0, 1):
        calls = {
            "sum": partial(x.sum, axis),
            "sum transposed": partial(x.T.sum, axis),
            "sum narrow": partial(narrow.sum, axis),
            "sum f32": partial(single.sum, axis),
            "max": partial(x.max, axis),
            "var": partial(x.var, axis),
            "logsumexp": partial(logsumexp, x, axis),
            "softmax": partial(softmax, x, axis),
            "softmax narrow": partial(softmax, narrow, axis),
            "gather": partial(np.take_along_axis, x, picks, axis),
            "index_select": partial(x.take, picks[0], axis),
        }
        for operation, call in calls.items():
            report(f"{operation} axis {axis}", numpy=call)


if __name__ == "__main__":
    main()
