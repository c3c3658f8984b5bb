"""Scaling of the embedder and its validation with graph size, up to a million nodes on two cores."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import hypertraj as ht
from hypertraj.graphs import largest_component
from scoring import compute_angular_error, compute_log_odds
from timing import measure_min_time, print_table, report_target


def get_peak_megabytes() -> float:
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def sample_degree_residual(links: np.ndarray, embedding: ht.Embedding) -> float:
    """Return the mean |expected − observed degree| of 300 sampled nodes; all nodes would take O(n²)."""
    degree, residuals = np.bincount(links.ravel())[embedding.nodes], []
    for i in np.random.default_rng(0).choice(len(degree), 300):
        z = np.delete(
            compute_log_odds(
                embedding.kappa, embedding.theta, embedding.beta, embedding.mu, i, slice(None)
            ),
            i,
        )
        residuals.append(abs(np.exp(-np.logaddexp(0, -z)).sum() - degree[i]))
    return float(np.mean(residuals))


def benchmark_graph_size(n: int, temperature: float) -> dict[str, object]:
    warm_up_links = largest_component(ht.models.s1_graph(1000).links)
    ht.embed(warm_up_links)
    truth = ht.models.s1_graph(n, temperature=temperature, rng=7)
    links = largest_component(truth.links)
    embeddings_by_jobs = {}

    def time_embed(jobs: int) -> float:
        return measure_min_time(
            lambda: embeddings_by_jobs.update({jobs: ht.embed(links, jobs=jobs)}), 3, max_seconds=3
        )

    one_core_seconds, two_core_seconds = time_embed(1), time_embed(2)
    peak_mb = get_peak_megabytes()
    embedding = embeddings_by_jobs[1]
    is_identical = all(
        np.array_equal(getattr(embedding, name), getattr(embeddings_by_jobs[2], name))
        for name in ("kappa", "theta")
    )
    report_target(f"{n:,} nodes: the same result on two cores", is_identical, is_identical)
    ht.validate(warm_up_links, ht.embed(warm_up_links))
    return {
        "nodes": n,
        "T": temperature,
        "one core, s": one_core_seconds,
        "two cores, s": two_core_seconds,
        "peak MB": peak_mb,
        "β T": embedding.beta * temperature,
        "error": compute_angular_error(embedding.theta, truth.theta[embedding.nodes]),
        "gap": sample_degree_residual(links, embedding),
        "validate, s": measure_min_time(lambda: ht.validate(links, embedding), 1),
    }


def main() -> None:
    cases = [(10_000, 0.4), (100_000, 0.25), (100_000, 0.4), (100_000, 0.7), (1_000_000, 0.4)]
    # One process per case, so that ru_maxrss is the peak of that case alone.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = [pool.submit(benchmark_graph_size, *case).result() for case in cases]
    print_table("Embedding large graphs", rows)
    time_ratio = rows[2]["one core, s"] / rows[0]["one core, s"]
    report_target("ten times the nodes, at most 15 times the time", time_ratio, time_ratio <= 15)
    speedup = rows[-1]["one core, s"] / rows[-1]["two cores, s"]
    report_target("two cores, 1.6 times the speed", speedup, speedup >= 1.6)


if __name__ == "__main__":
    main()
