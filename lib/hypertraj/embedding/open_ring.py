"""Rescaling of a largest component that covers only part of the circle.

In a low-temperature graph with few hubs, the ring disconnects wherever no link spans a gap. Each
resulting component occupies its own arc, so spreading one over the full circle would inflate all of
its angular distances.
"""

import math

import numpy as np

from hypertraj.compiled import cached
from hypertraj.coordinates import Coordinates
from hypertraj.embedding.units import TICKS_PER_TURN, to_ticks
from hypertraj.graphs import Graph, label_components

# Both thresholds are heuristics, exercised by tests/embedding/test_hard_graphs.py. Components below
# this size are assumed to be interleaved with a large one, and get no arc of their own.
_MIN_ARC_COMPONENT_SIZE = 100
# A smaller graph has too few links for a gap between them to be significant.
_MIN_NODES_TO_RESCALE = 500


def _estimate_arc_fraction(n: int, all_links: np.ndarray) -> float:
    """Return the fraction of the circle for a component of ``n`` nodes, in proportion to its size."""
    component_sizes = np.bincount(label_components(all_links))
    return n / component_sizes[component_sizes >= _MIN_ARC_COMPONENT_SIZE].sum()


@cached()
def _unwrap_angles(
    start: np.ndarray, neighbour: np.ndarray, angle: np.ndarray, unwrapped: np.ndarray
) -> bool:
    """Unwrap ``angle`` onto a line by breadth-first search, so that every link spans its shorter arc.

    ``unwrapped`` must be filled with NaN, and receives positions in ticks. Return False if a cycle
    of links winds around the circle, so that no consistent unwrapping exists.
    """
    queue = np.zeros(len(angle), np.uint32)
    queue_tail = 1
    unwrapped[0] = 0
    for node in queue:
        for index in range(start[node], start[node + 1]):
            adjacent = neighbour[index]
            position = unwrapped[node] + np.int32(angle[adjacent] - angle[node])
            if math.isnan(unwrapped[adjacent]):
                unwrapped[adjacent] = position
                queue[queue_tail] = adjacent
                queue_tail += 1
            elif unwrapped[adjacent] != position:
                return False
    return True


def rescale_open_ring(coordinates: Coordinates, graph: Graph, all_links: np.ndarray) -> Coordinates:
    """Rescale an open ring to its fraction of the circle, and μ to preserve link probabilities."""
    if graph.n < _MIN_NODES_TO_RESCALE or len(all_links) == len(graph.links):
        return coordinates
    fraction = _estimate_arc_fraction(graph.n, all_links)
    if fraction == 1:
        return coordinates
    angle = to_ticks(coordinates.theta[np.argsort(graph.number)])
    unwrapped = np.full(graph.n, np.nan)
    if not _unwrap_angles(graph.start, graph.neighbour, angle, unwrapped):
        return coordinates
    scale = (
        fraction * TICKS_PER_TURN / max(np.ptp(unwrapped), TICKS_PER_TURN)
    )  # the two ends may overlap
    theta = (unwrapped[graph.number] - unwrapped.min()) * (scale * 2 * math.pi / TICKS_PER_TURN)
    return Coordinates.on_disc(
        coordinates.nodes, coordinates.kappa, theta, coordinates.beta, scale * coordinates.mu
    )
