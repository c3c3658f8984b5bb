"""A test for latent geometry, against a degree-preserving null model.

Hubs form many triangles by chance, so the plain clustering coefficient has low power. The test
statistic weights triangles towards low-degree nodes: a link between degrees k and k' contributes (k
k')**-0.75 for each triangle that contains it.
"""

import math
from typing import NamedTuple

import numpy as np

from hypertraj._utils.simd import borrow, inlined, kernel
from hypertraj.graphs import Graph

# Heuristics. The swap and sample counts trade the accuracy of the null mean against time; the
# exponent and the z-score threshold trade power against type I error. benchmarks/hard_graphs.py
# measures both rates on flight networks and their shuffles.
_SWAPS_PER_LINK = 4
_DEGREE_POWER = -0.75
_Z_THRESHOLD = 2.0
_MAX_NULL_SAMPLES = 8


class TriangleStatistic(NamedTuple):
    """The weighted triangle count, and its variance if triangles occurred independently."""

    triangles: float
    variance: float


def _compute_triangle_statistic(graph: Graph) -> TriangleStatistic:
    endpoint_weight = (graph.degree**_DEGREE_POWER).take(graph.links)
    link_weight = endpoint_weight[:, 0] * endpoint_weight[:, 1]
    weighted_triangles = link_weight * graph.triangles
    # A triangle contributes to three links at once. That triples the variance if their degrees are
    # equal; next to a hub, one link's weight dominates and the factor tends to 1.
    variance_inflation = 1 + 2 * endpoint_weight[:, 0] / endpoint_weight[:, 1]
    return TriangleStatistic(
        weighted_triangles.sum(), (variance_inflation * link_weight * weighted_triangles).sum()
    )


@inlined
def _has_link(start: np.ndarray, neighbour: np.ndarray, a: int, b: int) -> bool:
    low_degree_node = max(a, b)  # nodes are numbered by descending degree
    high_degree_node = min(a, b)
    for index in range(start[low_degree_node], start[low_degree_node + 1]):
        if neighbour[index] == high_degree_node:
            return True
    return False


@kernel
def _apply_double_edge_swaps(
    start: np.ndarray, neighbour: np.ndarray, reverse: np.ndarray, draws: np.ndarray
) -> None:
    """Rewire links a-b and c-d to a-d and c-b, for each pair of CSR entries in ``draws``.

    ``reverse`` maps an entry of ``neighbour`` to the entry of the same link in the opposite
    direction. Swaps that would create a self-loop or a duplicate link are skipped.
    """
    start, neighbour = borrow((start, neighbour))
    for draw in range(len(draws)):
        ab = draws[draw, 0]
        cd = draws[draw, 1]
        ba = reverse[ab]
        dc = reverse[cd]
        a = neighbour[ba]
        b = neighbour[ab]
        c = neighbour[dc]
        d = neighbour[cd]
        if (
            a == d
            or c == b
            or _has_link(start, neighbour, a, d)
            or _has_link(start, neighbour, c, b)
        ):
            continue
        neighbour[ab] = d
        neighbour[dc] = a
        neighbour[cd] = b
        neighbour[ba] = c
        reverse[ab] = dc
        reverse[dc] = ab
        reverse[cd] = ba
        reverse[ba] = cd


def shuffle_links(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """Return the links of a random simple graph with the same degrees, by double-edge swaps."""
    neighbour = graph.neighbour.copy()
    reverse = np.argsort(neighbour, kind="stable").astype(np.uint32)
    for _ in range(_SWAPS_PER_LINK):
        draws = rng.integers(len(neighbour), size=graph.links.shape, dtype=np.uint32)
        _apply_double_edge_swaps(graph.start, neighbour, reverse, draws)
    directed_links = np.column_stack([neighbour[reverse], neighbour]).astype(np.int32)
    return directed_links[directed_links[:, 0] < directed_links[:, 1]]


def _compute_multigraph_expectation(graph: Graph) -> float:
    """Return the statistic's expectation in the configuration model, which allows multi-edges."""
    wedges = graph.degree * (graph.degree - 1.0)
    weighted_wedges = (wedges * graph.degree**_DEGREE_POWER).sum()
    return weighted_wedges**2 * wedges.sum() / (2 * float(graph.degree.sum()) ** 3)


def has_geometry(graph: Graph, seed: int) -> bool:
    """Return whether the weighted triangle count has a z-score above 2 under the null model."""
    observed = _compute_triangle_statistic(graph)
    if observed.triangles == 0:
        return False
    if observed.triangles > _compute_multigraph_expectation(graph) + 2 * _Z_THRESHOLD * math.sqrt(
        observed.variance
    ):
        return True
    rng = np.random.default_rng(seed)
    null_samples: list[TriangleStatistic] = []
    while len(null_samples) < _MAX_NULL_SAMPLES:
        null_samples.append(_compute_triangle_statistic(Graph(shuffle_links(graph, rng))))
        null_mean, variance = np.array(null_samples).mean(axis=0)
        # If the null samples have almost no triangles, floor the standard error at the contribution
        # of one observed triangle.
        standard_error = math.sqrt(max(variance, (observed.variance / observed.triangles) ** 2))
        margin = (observed.triangles - null_mean) / standard_error - _Z_THRESHOLD
        # Stop early once further samples are unlikely to change the sign of margin.
        if abs(margin) > 2.5 / math.sqrt(len(null_samples)):
            break
    return bool(margin > 0)
