"""``compare_models`` against statsmodels and the exact likelihood, and its fraction of a run's time.

statsmodels has no fBm, so it fits only two of the seven models; it is skipped if not installed. The
minimum over several runs is shown, so ``compare_models`` has cached its table for that length. Pass
further data sets or files as arguments to time ``diagnose`` on them too.
"""

import sys
import warnings
from functools import partial
from importlib.util import find_spec

import numpy as np

import hypertraj as ht
from hypertraj.series.estimators import motion_models
from hypertraj.series.fbm.covariance import compute_step_autocovariance
from hypertraj.series.fbm.likelihood import compute_toeplitz_log_likelihood
from timing import measure_min_time, print_table

PATH_COUNT, PEER_PATH_COUNT = 300, 5


def fit_state_space_models(paths: np.ndarray) -> None:
    from statsmodels.tsa.statespace.structural import UnobservedComponents

    with warnings.catch_warnings(action="ignore"):
        for path in paths:
            UnobservedComponents(path, "local level").fit(disp=False)
            UnobservedComponents(path, "fixed intercept", autoregressive=1).fit(disp=False)


def benchmark_model_comparison() -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    hurst, noise = np.linspace(0.05, 0.95, 19)[:, None], np.geomspace(0.03, 300, 10)
    for n in (300, 1000, 10_000):
        paths = ht.fbm(n, 0.3, PATH_COUNT) + np.random.default_rng(1).normal(size=(PATH_COUNT, n))
        seconds_per_path = (
            measure_min_time(partial(ht.series.compare_models, paths), max_seconds=20) / PATH_COUNT
        )
        models = compute_step_autocovariance(n, hurst, noise).reshape(-1, n)
        peers = {
            "exact likelihood, 190 fBm + noise": (
                partial(compute_toeplitz_log_likelihood, [paths], models),
                PATH_COUNT,
            )
        }
        if find_spec("statsmodels"):
            peers["statsmodels, two models"] = (
                partial(fit_state_space_models, paths[:PEER_PATH_COUNT]),
                PEER_PATH_COUNT,
            )
        peer_seconds = {
            name: measure_min_time(function, 2, 3) / count
            for name, (function, count) in peers.items()
        }
        speedup = min(peer_seconds.values()) / seconds_per_path
        rows.append({"points": n, "compare_models": 1e3 * seconds_per_path})
        rows[-1] |= {name: 1e3 * seconds for name, seconds in peer_seconds.items()}
        rows[-1] |= {"times faster": speedup, "target": 2, "met": speedup >= 2}
    return rows


def compare_models_uncached(paths: np.ndarray) -> None:
    """Compare models for two linear coordinates and an angle, as ``diagnose`` does, with a cold cache."""
    motion_models.build_candidate_models.cache_clear()
    for period in (None, 2 * np.pi, None):
        ht.series.compare_models(paths, period=period)


def benchmark_unequal_lengths() -> list[dict[str, object]]:
    """Time paths with random start times against complete paths."""
    rows: list[dict[str, object]] = []
    rng = np.random.default_rng(0)
    for n in (400, 1000, 4000):
        complete_paths = ht.fbm(n, 0.3, PATH_COUNT) + rng.normal(size=(PATH_COUNT, n))
        start_steps = rng.integers(n - 100, size=(PATH_COUNT, 1))
        ragged_paths = np.where(np.arange(n) < start_steps, np.nan, complete_paths)
        complete_seconds = measure_min_time(partial(compare_models_uncached, complete_paths), 3)
        ragged_seconds = measure_min_time(partial(compare_models_uncached, ragged_paths), 3)
        ratio = ragged_seconds / complete_seconds
        rows.append(
            {
                "snapshots": n,
                "equal lengths (ms)": 1e3 * complete_seconds,
                "from 100 points up (ms)": 1e3 * ragged_seconds,
                "times slower": ratio,
                "target": 5,
                "met": ratio < 5,
            }
        )
    return rows


def benchmark_diagnose_fraction(names: list[str]) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for name in names:
        net, options = ht.datasets.load(name), {"cache": False, "progress": False}
        tracks = ht.track(net, progress=False)
        track_seconds = measure_min_time(partial(ht.track, net, **options), 2)
        diagnose_seconds = measure_min_time(partial(ht.diagnose, net, tracks, **options), 2)
        rows.append({"network": name, "track (s)": track_seconds, "diagnose (s)": diagnose_seconds})
        rows[-1]["share of both"] = diagnose_seconds / (track_seconds + diagnose_seconds)
    return rows


def main() -> None:
    print_table(
        f"Comparing models: ms a path, for {PATH_COUNT} paths", benchmark_model_comparison()
    )
    print_table(
        f"Comparing models for κ, θ and r of {PATH_COUNT} nodes", benchmark_unequal_lengths()
    )
    print_table(
        "The diagnosis in a run",
        benchmark_diagnose_fraction(["usair-2001", "pgp-debian", *sys.argv[1:]]),
    )


if __name__ == "__main__":
    main()
