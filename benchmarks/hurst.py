"""Speed of the Hurst estimators and of the generator, against peer libraries.

python benchmarks/hurst.py [PYTHON]

PYTHON is the interpreter of an environment that has whittlehurst and stochastic, which need an older
NumPy. Peers take one series at a time, so they are timed on a few and scaled to 1,000.
"""

import argparse
import json
import subprocess
from functools import partial

import numpy as np

import hypertraj as ht
from timing import measure_min_time, print_table

PATH_COUNT, HURST = 1000, 0.3
TARGET_SPEEDUPS = {"moments": 10, "whittle": 10, "likelihood": 10, "generation": 2}
PEERS = {
    "moments": "nolds.mfhurst_b",
    "whittle": "whittlehurst.whittle",
    "likelihood": "whittlehurst.tdml",
    "generation": "stochastic",
}
PEER_PROGRAM = """
import json, sys, timeit
import numpy, whittlehurst
from stochastic.processes.continuous import FractionalBrownianMotion
n, process = int(sys.argv[1]), FractionalBrownianMotion(float(sys.argv[2]))
steps = numpy.diff(process.sample(n - 1))
steps /= steps.std()
tasks = {
    "whittle": (lambda: whittlehurst.whittle(steps), 20),
    "likelihood": (lambda: whittlehurst.tdml(steps), 1),
    "generation": (lambda: process.sample(n - 1), 200),
}
print(json.dumps({k: min(timeit.repeat(f, number=m, repeat=4)) / m for k, (f, m) in tasks.items()}))
"""


def time_peers(paths: np.ndarray, python: str | None) -> dict[str, float]:
    """Return the seconds that each peer takes for one series."""
    times = {}
    if python:
        command = [python, "-c", PEER_PROGRAM, str(paths.shape[1]), str(HURST)]
        times = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    try:
        from nolds import mfhurst_b
    except ImportError:
        return times
    estimate_hurst = partial(mfhurst_b, qvals=[1, 2, 3], dists=range(1, 11))
    return times | {
        "moments": measure_min_time(lambda: [estimate_hurst(path) for path in paths[:50]]) / 50
    }


def benchmark_missing_values() -> list[dict[str, object]]:
    """Time the worst case, in which every path has a different pattern of missing values."""
    rows: list[dict[str, object]] = []
    rng = np.random.default_rng(0)
    for method in ("whittle", "likelihood"):
        for n, path_count in ((1_000, 40), (10_000, 4)):
            row: dict[str, object] = {"method": method, "points": n}
            for missing_fraction in (0.01, 0.1, 0.5):
                paths = ht.fbm(n, HURST, path_count)
                paths[rng.random(paths.shape) < missing_fraction] = np.nan
                seconds = measure_min_time(partial(ht.hurst_fit, paths, method), 3)
                row[f"{missing_fraction:.0%} missing"] = 1e3 * seconds / path_count
            rows.append(row)
    return rows


def main(python: str | None = None) -> None:
    rows = []
    for n in (1_000, 10_000):
        paths = ht.fbm(n, HURST, PATH_COUNT)
        peer_seconds = time_peers(paths, python)
        estimators = {
            method: partial(ht.hurst_fit, paths, method)
            for method in ("moments", "rs", "whittle", "likelihood")
        }
        for task, function in (
            estimators | {"generation": partial(ht.fbm, n, HURST, PATH_COUNT)}
        ).items():
            row = {"task": task, "points": n, "seconds": (seconds := measure_min_time(function))}
            if task in peer_seconds:
                speedup = PATH_COUNT * peer_seconds[task] / seconds
                row |= {
                    "peer": PEERS[task],
                    "its seconds": PATH_COUNT * peer_seconds[task],
                    "times faster": speedup,
                }
                row |= {"target": TARGET_SPEEDUPS[task], "met": speedup >= TARGET_SPEEDUPS[task]}
            rows.append(row)
    print_table(f"{PATH_COUNT:,} series, one core", rows)
    print_table("Paths with gaps of their own: ms a path", benchmark_missing_values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("python", nargs="?", help="the peers' interpreter")
    main(parser.parse_args().python)
