"""The initial circular ordering of the nodes, from Laplacian eigenmaps."""

import numpy as np

from hypertraj.coordinates import wrap_angle
from hypertraj.embedding.spectral import (
    LaplacianEigenpairs,
    compute_link_energies,
    compute_lowest_eigenpairs,
)
from hypertraj.embedding.units import rank_angles
from hypertraj.graphs import Graph

# The bottleneck thresholds are heuristics that trade missed folds of the ring against two extra
# eigensolves; the "Folds" table of benchmarks/hard_graphs.py exercises them. In a smaller graph,
# every link holds a large fraction of some eigenvector's energy, and the sweeps correct a poor
# initial order.
_MIN_NODES_FOR_BOTTLENECKS = 1000
_BOTTLENECK_ENERGY = 60  # relative to the mean link energy
# In a large graph, ordinary long links exceed _BOTTLENECK_ENERGY, so the threshold grows with n.
_BOTTLENECK_ENERGY_PER_NODE = 1 / 120
_MAX_BOTTLENECK_ENERGY_FRACTION = 0.15


def compute_initial_weights(graph: Graph) -> np.ndarray:
    """Weight each link by how likely it is to be short: low degrees, and many common neighbours."""
    larger_degree, smaller_degree = graph.degree.astype(np.float32).take(graph.links).T
    return (graph.triangles + 1).astype(np.float32) / (larger_degree * smaller_degree**2)


def _rank_by_polar_angle(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Rank the points (x, y) by polar angle, measured from point 0."""
    relative_angle = np.arctan2(y * x[0] - x * y[0], x * x[0] + y * y[0])
    return rank_angles((wrap_angle(relative_angle) * 2**28).astype(np.int32))


def _rank_by_eigenvectors(
    graph: Graph, eigenpairs: LaplacianEigenpairs, iterations: int
) -> np.ndarray:
    """Rank nodes by angle in the two lowest non-constant eigenvectors, then refine with the rest."""
    values = np.maximum(eigenpairs.values[1:], 1e-20)
    vectors = eigenpairs.vectors[:, 1:].T
    rank = _rank_by_polar_angle(*vectors[:2].astype(float))
    # Two eigenvectors collapse parts of a sparse graph to a point. Inverse iteration from evenly
    # spaced angles lets the higher eigenvectors separate those nodes.
    for _ in range(iterations):
        angle = rank * (2 * np.pi / graph.n)
        circle = np.array([np.cos(angle), np.sin(angle)]) * graph.degree
        loadings = np.einsum("cn,kn->ck", circle, vectors) / values
        rank = _rank_by_polar_angle(*np.einsum("ck,kn->cn", loadings, vectors))
    return rank


def _compute_rank_distances(graph: Graph, rank: np.ndarray) -> np.ndarray:
    """Return each link's circular distance in ranks."""
    difference = np.abs(rank[graph.links[:, 0]] - rank[graph.links[:, 1]])
    return np.minimum(difference, graph.n - difference)


def _rank_with_reweighting(
    graph: Graph, boosted_weight: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Rank with ``boosted_weight``, then again with weights from the link lengths in that ranking."""
    rank = _rank_by_eigenvectors(
        graph, compute_lowest_eigenpairs(graph, boosted_weight, rng), iterations=2
    )
    length_offset = 5 + graph.n / 300  # shorter lengths are not yet reliable
    weight = (_compute_rank_distances(graph, rank) + length_offset) ** -2.0
    return _rank_by_eigenvectors(graph, compute_lowest_eigenpairs(graph, weight, rng), iterations=2)


def _has_bottlenecks(graph: Graph, link_energy: np.ndarray) -> bool:
    """Return whether the eigenvectors' energy is concentrated in a few links, which can fold the ring.

    A bottleneck is a sparse cut: a thinly connected point of the ring, or the few links that attach
    a pendant subgraph.
    """
    is_bottleneck = link_energy > max(_BOTTLENECK_ENERGY, _BOTTLENECK_ENERGY_PER_NODE * graph.n)
    return bool(
        link_energy.sum(where=is_bottleneck) / len(link_energy) > _MAX_BOTTLENECK_ENERGY_FRACTION
    )


def _rank_up_to_reflection(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    weight = compute_initial_weights(graph)
    eigenpairs = compute_lowest_eigenpairs(graph, weight, rng)
    initial_rank = _rank_by_eigenvectors(graph, eigenpairs, iterations=1)
    if graph.n < _MIN_NODES_FOR_BOTTLENECKS:
        return initial_rank
    link_energy = compute_link_energies(graph, weight, eigenpairs)
    if not _has_bottlenecks(graph, link_energy):
        return initial_rank
    reweighted_rank = _rank_with_reweighting(
        graph, weight * np.maximum(link_energy / _BOTTLENECK_ENERGY, 1), rng
    )
    # A rare long-range link also has high energy, and boosting its weight creates a fold. So keep
    # the ranking with the lower total log link length, a proxy for the likelihood.
    return min(
        reweighted_rank,
        initial_rank,
        key=lambda rank: np.log1p(_compute_rank_distances(graph, rank)).sum(),
    )


def compute_initial_ranks(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """Return each node's rank in the initial circular ordering."""
    if graph.n <= 3:
        return np.arange(graph.n)
    rank = _rank_up_to_reflection(graph, rng)
    # Eigenvector signs are arbitrary, so fix the reflection by a statistic weighted towards hubs.
    orientation = (graph.degree**2 * np.sin(rank * (2 * np.pi / graph.n))).sum()
    return rank if orientation >= 0 else -rank % graph.n
