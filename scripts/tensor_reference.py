"""Writes the NumPy and SciPy values that tests/tensor compares with: `python scripts/tensor_reference.py`."""

import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import signal, special

FOLDER = Path(__file__).parent.parent / "tests" / "tensor"
RNG = np.random.default_rng(3)
Cases = Iterator[tuple[str, Any]]


def functions() -> Cases:
    sizes = np.array([1e-30, 1e-9, 0.3, 0.5, 1, 1.75, 2, 5.5, 20.25, 80, 1e4, 1e30], dtype=np.float32)
    x = np.concatenate([sizes, -sizes, [0, np.inf, -np.inf, np.nan]]).astype(np.float64).reshape(4, 7)
    table: dict[str, Callable[[Any], Any]] = {
        "neg": np.negative,
        "abs": np.abs,
        "sign": np.sign,
        "floor": np.floor,
        "ceil": np.ceil,
        "sqrt": np.sqrt,
        "recip": np.reciprocal,
        "exp": np.exp,
        "exp_m1": np.expm1,
        "ln": np.log,
        "ln_1p": np.log1p,
        "tanh": np.tanh,
        "sigmoid": special.expit,
        "softplus": lambda x: np.logaddexp(0, x),
        "erf": special.erf,
        "erfc": special.erfc,
        "ln_gamma": special.gammaln,
        "digamma": special.digamma,
    }
    yield "points", x
    yield from ((name, function(x)) for name, function in table.items())


def reductions() -> Cases:
    x = RNG.normal(size=(3, 4, 5)) * 3
    edges = np.array([[1, np.nan, 2], [np.inf, 0, 1], [-np.inf] * 3, [-np.inf, 0, 0], [1e3, 1e3, -1e3], [0, -50, -60]])
    yield from [("cube", x), ("edges", edges)]
    for label in ["0", "1", "2", "02", "012"]:
        axes = tuple(map(int, label))
        yield f"var {label}", np.var(x, axis=axes, ddof=1)
        yield f"quantile {label}", np.quantile(x, [0.9, 0, 0.5, 0.123, 1], axis=axes)
        yield f"logsumexp {label}", special.logsumexp(x, axis=axes)
        yield f"softmax {label}", special.softmax(x, axis=axes)
        # In doubles SciPy loses digits of a result near 0.
        yield f"log_softmax {label}", special.log_softmax(x.astype(np.longdouble), axis=axes).astype(np.float64)
    for p in ["0", "1", "2", "3.5", "0.5", "-2", "inf", "-inf"]:
        yield f"norm {p}", np.linalg.norm(x, ord=float(p), axis=1)
        yield f"norm edges {p}", np.linalg.norm(edges, ord=float(p), axis=1)
    yield "logsumexp edges", special.logsumexp(edges, axis=1)
    yield "softmax edges", special.softmax(edges, axis=1)
    yield from [("argmax edges", np.argmax(edges, axis=1)), ("argmin edges", np.argmin(edges, axis=1))]
    yield from [("max edges", np.max(edges, axis=1)), ("min edges", np.min(edges, axis=1))]
    yield "argsort edges", np.argsort(edges, axis=1, kind="stable")


def arrangements() -> Cases:
    x = np.arange(6.0).reshape(2, 3)
    yield from [("tile 2", np.tile(x, 2)), ("tile 2 1 2", np.tile(x, (2, 1, 2)))]
    yield from [("repeat flat", np.repeat(x, 2)), ("repeat flat each", np.repeat(x, [0, 1, 2, 3, 0, 1]))]
    yield from [("repeat rows", np.repeat(x, 3, axis=0)), ("repeat columns each", np.repeat(x, [2, 0, 1], axis=1))]
    yield from [("resize up", np.resize(x, (4, 5))), ("resize down", np.resize(x, (2, 2)))]
    yield from [("arange", np.arange(1, -0.25, -0.3)), ("window", signal.windows.gaussian(6, 1.5))]


def convolutions() -> Cases:
    image, kernel = RNG.normal(size=(5, 7)), RNG.normal(size=(2, 3))
    yield from [("image", image), ("kernel", kernel)]
    for mode in ["valid", "full"]:
        yield f"convolve {mode}", signal.convolve2d(image, kernel, mode)
        yield f"correlate {mode}", signal.correlate2d(image, kernel, mode)
    yield "convolve swapped", signal.convolve2d(kernel, image, "full")


def formats() -> Cases:
    x = np.array([[0, 1, 2], [3, 100, 127]])
    for kind in ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]:
        values = x if kind[0] in "bu" else -x
        for order in "<>":
            yield f"{order}{kind} C", values.astype(order + kind)
            yield f"{order}{kind} F", np.asfortranarray(values.astype(order + kind))
    halves = np.array([6e-8, -6.1e-5, 0.1, 65504, np.inf, -np.inf, np.nan], dtype=np.float16)
    yield from [("halves", halves), ("halves widened", halves.astype(np.float64))]
    yield from [("scalar", np.float64(2.5)), ("empty", np.zeros((2, 0, 3), dtype=np.int32))]
    yield "odd", np.asfortranarray([[1, 2**53 + 1], [3, 4]])
    yield from [("complex", np.array([1j])), ("text", np.array(["a"])), ("record", np.zeros(2, dtype="i4,f8"))]


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)
    np.savez_compressed(
        FOLDER / "reference.npz", **dict([*functions(), *reductions(), *arrangements(), *convolutions()])
    )
    np.savez(FOLDER / "formats.npz", **dict(formats()))
