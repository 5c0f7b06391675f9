"""Runs a benchmark beside its Python peers and prints a Markdown table: `compare.py BENCHMARK [THREADS] [FILTER]`."""

import os
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).parent


def measure(benchmark: str, threads: int, wanted: str) -> dict[str, dict[str, float]]:
    """Nanoseconds per element, by workload and library."""
    build = ["cargo", "bench", "--quiet", "--bench", benchmark]
    subprocess.run([*build, "--no-run"], cwd=HERE, check=True)
    commands = [[*build, "--", wanted]]
    if (peers := HERE / f"{benchmark}_peers.py").exists():
        commands.append([sys.executable, str(peers), wanted])
    limits = dict.fromkeys(["RAYON_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(threads))
    # JAX has no setting for its thread count, but keeps to the cores that it may use.
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    timings: dict[str, dict[str, float]] = defaultdict(dict)
    for command in commands:
        for line in subprocess.check_output(command, cwd=HERE, env=os.environ | limits, text=True).splitlines():
            workload, library, nanoseconds = line.split("\t")
            timings[workload][library] = float(nanoseconds)
    return timings


def print_table(timings: dict[str, dict[str, float]]) -> None:
    print("| Workload | ndprob, ns | Fastest peer | Peer, ns | Ratio |\n|---|--:|---|--:|--:|")
    ratios = []
    for workload, times in timings.items():
        if (ours := times.pop("ndprob", None)) is None:
            continue
        if not times:
            print(f"| {workload} | {ours:.2f} | | | |")
            continue
        peer = min(times, key=times.__getitem__)
        ratios.append(times[peer] / ours)
        print(f"| {workload} | {ours:.2f} | {peer} | {times[peer]:.2f} | {ratios[-1]:.2f} |")
    if ratios:
        print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    arguments = sys.argv[1:] + ["workloads", "1", ""][len(sys.argv) - 1 :]
    print_table(measure(arguments[0], int(arguments[1]), arguments[2]))
