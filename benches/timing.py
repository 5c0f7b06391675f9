"""Timing shared by the Python peers, in the format of benches/common/mod.rs."""

import sys
import time
from collections.abc import Callable

N = 1 << 20


def best_time(call: Callable[[], object], budget: float = 0.25) -> float:
    """The shortest of repeated calls, in nanoseconds."""
    times: list[int] = []
    stop = time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < stop:
        start = time.perf_counter_ns()
        call()
        times.append(time.perf_counter_ns() - start)
        if times[-1] > 1e9 and len(times) > 1:
            break
    return min(times)


def report(workload: str, elements: int = N, **libraries: Callable[[], object]) -> None:
    """Prints each library's nanoseconds per element, unless the command line's filter leaves the workload out."""
    if all(wanted in workload for wanted in sys.argv[1:2]):
        for library, call in libraries.items():
            print(f"{workload}\t{library}\t{best_time(call) / elements:.4f}", flush=True)
