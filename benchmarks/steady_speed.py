"""Run time of steady against independent tracks on one core, and their peak memory.

Each network runs in a separate process. Linux only.
"""

import resource
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

import hypertraj as ht
from hypertraj.embedding.sampling import sample_s1_links
from timing import measure_min_time, print_table, report_target

SHAPES = [(300, 100), (300, 800), (1000, 32), (4000, 32), (16_000, 32)]  # nodes and snapshots
REAL_NETWORKS = ("usair-2001", "pgp-debian", "nber-coauthors")


def simulate_random_walk_network(node_count: int, snapshot_count: int) -> ht.TemporalNetwork:
    """Sample S1 snapshots whose angles take Gaussian steps of one mean node spacing, 2π / n."""
    rng = np.random.default_rng(101)
    initial_graph = ht.models.s1_graph(node_count, temperature=0.5, rng=rng)
    theta = initial_graph.theta + rng.normal(
        0, 2 * np.pi / node_count, (snapshot_count, node_count)
    ).cumsum(axis=0)
    snapshots = [
        sample_s1_links(initial_graph.kappa, angles, initial_graph.beta, initial_graph.mu, rng)
        for angles in theta
    ]
    return ht.TemporalNetwork.from_snapshots(range(node_count), snapshots)


def benchmark_network(source: str | tuple[int, int]) -> dict[str, object]:
    track = partial(ht.track, jobs=1, cache=False, progress=False)
    smooth = partial(ht.smooth, jobs=1, progress=False)
    for warm_up in (smooth, track):
        warm_up(simulate_random_walk_network(500, 3))
    net = (
        ht.datasets.load(source)
        if isinstance(source, str)
        else simulate_random_walk_network(*source)
    )
    smooth_seconds = measure_min_time(partial(smooth, net), repeats=1)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    track_seconds = measure_min_time(partial(track, net), repeats=1)
    return {
        "network": source if isinstance(source, str) else "S1",
        "nodes": len(net.nodes),
        "snapshots": len(net),
        "smooth, s": smooth_seconds,
        "track, s": track_seconds,
        "smooth on two cores, s": measure_min_time(partial(smooth, net, jobs=2), repeats=1),
        "peak MB": peak_mb,
        "met": smooth_seconds <= 5 * track_seconds and peak_mb < 2000,
    }


def main() -> None:
    rows = {}
    for source in [*SHAPES, *(name for name in REAL_NETWORKS if name in ht.datasets.available())]:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            rows[source] = pool.submit(benchmark_network, source).result()
    print_table(
        "Time on one core unless marked, and the peak memory of `smooth`", list(rows.values())
    )
    for axis, small, large in (("snapshots", *SHAPES[:2]), ("nodes", SHAPES[2], SHAPES[-1])):
        time_ratio = rows[large]["smooth, s"] / rows[small]["smooth, s"]
        exponent = np.log(time_ratio) / np.log(np.prod(large) / np.prod(small))
        report_target(f"time grows as a power of the {axis} below 1.2", exponent, exponent < 1.2)


if __name__ == "__main__":
    main()
