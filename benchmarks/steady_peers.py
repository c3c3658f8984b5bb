"""Steady tracks against unfolded spectral embedding and DynetLSM, on held-out snapshots.

python benchmarks/steady_peers.py [PYTHON]

PYTHON is the interpreter of an environment that has DynetLSM, which needs NumPy 1.23 or older.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

import hypertraj as ht
from held_out import build_dense_adjacency, compute_link_probabilities, select_held_out_steps
from hypertraj.links.scores import Ranking
from timing import measure_min_time, print_table

DIMENSIONS = (2, 4, 8, 16, 32)
DYNETLSM_PROGRAM = """
import sys, time
import numpy as np
from dynetlsm import DynamicNetworkLSM

snapshots = np.load(sys.argv[1]).astype(float)
started = time.perf_counter()
model = DynamicNetworkLSM(n_iter=1000, tune=500, burn=500, random_state=0).fit(snapshots)
print(time.perf_counter() - started)
np.save(sys.argv[1], model.probas_)
"""


def subsample_airports(flights: ht.TemporalNetwork) -> ht.TemporalNetwork:
    """Keep every fourth airport, in the order of their degrees."""
    degree = np.bincount(flights.links(0).ravel(), minlength=len(flights.nodes))
    kept_nodes = np.sort(np.argsort(-degree, kind="stable")[::4])
    induced_links = [links[np.isin(links, kept_nodes).all(axis=1)] for links in flights.snapshots()]
    snapshots = [np.searchsorted(kept_nodes, links) for links in induced_links]
    return ht.TemporalNetwork.from_snapshots(flights.nodes[kept_nodes], snapshots)


def build_networks() -> dict[str, ht.TemporalNetwork]:
    moving = partial(ht.models.moving, 0.5, angle_step=0.02, temperature=0.5, rng=101)
    flights = ht.datasets.load("usair-2001")
    return {
        "S1, 50 × 10": moving(n=50, steps=10),
        "flights, 58 × 10": subsample_airports(flights[:10]),
        "S1, 300 × 100": moving(n=300, steps=100),
        "flights, 229 × 181": flights,
    }


def compute_unfolded_embedding(train_adjacency: np.ndarray, dimension: int) -> np.ndarray:
    """Return the leading left singular vectors of the horizontally stacked adjacency matrices."""
    stacked = sparse.hstack([sparse.csr_array(matrix, dtype=float) for matrix in train_adjacency])
    return svds(stacked, dimension, random_state=0)[0]


def compute_unfolded_scores(
    train_adjacency: np.ndarray, previous_indices: np.ndarray, dimension: int
) -> np.ndarray:
    """Score pairs by projecting the snapshots at ``previous_indices`` onto the left embedding.

    The projection equals the product of the left embedding and that snapshot's right embedding.
    """
    left = compute_unfolded_embedding(train_adjacency, dimension)
    projected = left @ (left.T @ train_adjacency[previous_indices])
    return projected + projected.transpose(0, 2, 1)


def run_dynetlsm(python: str, train_adjacency: np.ndarray) -> tuple[np.ndarray, float]:
    """Return DynetLSM's link probabilities and its fitting time in seconds."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "snapshots.npy")
        np.save(path, train_adjacency)
        stdout = subprocess.check_output(
            [python, "-c", DYNETLSM_PROGRAM, path], stderr=subprocess.DEVNULL
        )
        return np.load(path), float(stdout.split()[-1])


def compute_ranking_metrics(scores: np.ndarray, is_linked: np.ndarray) -> dict[str, float]:
    """Return the AUC and average precision over all held-out pairs. NaN scores rank last."""
    sources, targets = np.triu_indices(is_linked.shape[1], 1)
    scores = np.nan_to_num(scores[:, sources, targets], nan=-1)
    is_linked = is_linked[:, sources, targets]
    ranking = Ranking(scores[is_linked])
    ranking.add_negatives(scores[~is_linked])
    return {"AUC": ranking.compute_auc(), "average precision": ranking.compute_average_precision()}


def compare_methods(
    name: str, net: ht.TemporalNetwork, python: str | None
) -> list[dict[str, object]]:
    held_out_steps = select_held_out_steps(net, stride=5, start=3)
    train_steps = np.setdiff1d(np.arange(len(net)), held_out_steps)
    previous_indices = np.searchsorted(train_steps, held_out_steps - 1)
    train_adjacency = np.array([build_dense_adjacency(net, step) for step in train_steps])
    test_adjacency = np.array([build_dense_adjacency(net, step) for step in held_out_steps])
    rows = []

    def add_row(method: str, scores: np.ndarray, seconds: float) -> None:
        rows.append(
            {
                "network": name,
                "method": method,
                **compute_ranking_metrics(scores, test_adjacency),
                "s": seconds,
            }
        )

    track = partial(ht.track, jobs=1, cache=False, progress=False)
    smooth = partial(ht.smooth, jobs=1, progress=False)
    for method, fit in (("smooth", smooth), ("track", track)):
        run_fit = partial(fit, net.without(held_out_steps))
        tracks = run_fit()
        scores = np.array(
            [compute_link_probabilities(tracks, net, step - 1) for step in held_out_steps]
        )
        add_row(method, scores, measure_min_time(run_fit, repeats=1))

    unfolded = {
        dimension: compute_unfolded_scores(train_adjacency, previous_indices, dimension)
        for dimension in DIMENSIONS
    }
    best_dimension = max(
        DIMENSIONS,
        key=lambda dimension: compute_ranking_metrics(unfolded[dimension], test_adjacency)[
            "average precision"
        ],
    )
    for dimension in sorted({2, best_dimension}):
        add_row(
            f"unfolded, d = {dimension}",
            unfolded[dimension],
            measure_min_time(partial(compute_unfolded_embedding, train_adjacency, dimension)),
        )

    if python and len(net.nodes) < 100:
        scores, seconds = run_dynetlsm(python, train_adjacency)
        add_row("DynetLSM", scores[previous_indices], seconds)
    return rows


if __name__ == "__main__":
    python = sys.argv[1] if len(sys.argv) > 1 else None
    rows = [
        row for name, net in build_networks().items() for row in compare_methods(name, net, python)
    ]
    print_table("Links of held-out snapshots; networks are nodes × snapshots", rows)
