"""The S1 generator against networkx's, and the time to generate and track P1's rewired networks."""

import time
from functools import partial

import networkx as nx

import hypertraj as ht
from timing import measure_min_time, print_table

MAX_PEER_NODES = 10_000  # networkx visits every pair of nodes in Python


def benchmark_s1_generators() -> list[dict[str, object]]:
    ht.models.s1_graph()
    rows: list[dict[str, object]] = []
    for n in (300, 10_000, 100_000, 1_000_000):
        hypertraj_seconds = measure_min_time(
            partial(ht.models.s1_graph, n, temperature=0.4), max_seconds=2
        )
        rows.append(
            {
                "nodes": n,
                "hypertraj (s)": hypertraj_seconds,
                "µs a node": 1e6 * hypertraj_seconds / n,
            }
        )
        if n <= MAX_PEER_NODES:
            options = {"beta": 2.5, "n": n, "gamma": 2.5, "mean_degree": 8, "seed": 0}
            networkx_seconds = measure_min_time(
                partial(nx.geometric_soft_configuration_graph, **options), max_seconds=1
            )
            target_speedup = 50 if n == MAX_PEER_NODES else 2
            rows[-1] |= {
                "networkx (s)": networkx_seconds,
                "times faster": networkx_seconds / hypertraj_seconds,
            }
            rows[-1] |= {
                "target": target_speedup,
                "met": networkx_seconds / hypertraj_seconds >= target_speedup,
            }
    return rows


def benchmark_rewired_networks() -> list[dict[str, object]]:
    ht.track(ht.models.rewired(steps=2), cache=False)
    rows: list[dict[str, object]] = []
    for model in ("rhg", "cm", "rg"):
        rewire_seconds, net = (
            measure_min_time(partial(ht.models.rewired, model)),
            ht.models.rewired(model),
        )
        started = time.perf_counter()
        ht.track(net, cache=False, progress=False)
        rows.append(
            {
                "model": model,
                "rewire (s)": rewire_seconds,
                "track (s)": time.perf_counter() - started,
            }
        )
    return rows


def main() -> None:
    print_table("One S1 graph: mean degree 8, γ = 2.5, T = 0.4", benchmark_s1_generators())
    print_table("P1's rewired networks: 300 nodes, 1,000 snapshots", benchmark_rewired_networks())


if __name__ == "__main__":
    main()
