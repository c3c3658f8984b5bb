"""Greedy routing: each node forwards a message to the neighbour that is nearest to the target.

A route fails if it revisits a node. A high success rate with a stretch near 1 indicates that the
coordinates reflect the graph's topology.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

from hypertraj.compiled import cached
from hypertraj.coordinates import Coordinates, hyperbolic_distance

# Heuristics that trade the standard error of the success rate against time.
# tests/embedding/test_validation.py checks the standard error under sampling.
_MAX_LINK_VISITS = 30_000_000
_MIN_TARGETS = 50
_UNVISITED = -2
_UNREACHABLE = -1


class RoutingResult(NamedTuple):
    success: float
    success_error: float
    stretch: float
    by_length: pd.DataFrame
    target_count: int


@cached()
def _find_greedy_next_hops(
    start: np.ndarray, neighbour: np.ndarray, distance: np.ndarray, next_hop: np.ndarray
) -> None:
    for node in range(len(next_hop)):
        min_distance = np.inf
        next_hop[node] = node
        for index in range(start[node], start[node + 1]):
            if distance[neighbour[index]] < min_distance:
                min_distance = distance[neighbour[index]]
                next_hop[node] = neighbour[index]


@cached()
def _propagate_hop_counts(next_hop: np.ndarray, hops: np.ndarray, path: np.ndarray) -> None:
    """Fill ``hops`` by following ``next_hop`` from each node to the first node with a known count."""
    for source in range(len(hops)):
        node = source
        length = 0
        while node >= 0 and hops[node] == _UNVISITED:
            hops[node] = _UNREACHABLE  # provisional, so that a cycle stays unreachable
            path[length] = node
            length += 1
            node = next_hop[node]
        if node >= 0 and hops[node] != _UNREACHABLE:
            for step in range(length):
                hops[path[step]] = hops[node] + length - step


def _count_hops_to_target(target: int, next_hop: np.ndarray) -> np.ndarray:
    hops = np.full(len(next_hop), _UNVISITED, np.int32)
    hops[target] = 0
    _propagate_hop_counts(next_hop, hops, np.empty_like(hops))
    return hops


def _route_to_target(
    target: int, adjacency: csr_array, coordinates: Coordinates
) -> tuple[np.ndarray, np.ndarray]:
    """Return the shortest-path and greedy hop counts from each node that is connected to ``target``."""
    _, next_hop = breadth_first_order(adjacency, target)
    shortest_hops = _count_hops_to_target(target, next_hop)
    distance = hyperbolic_distance(
        coordinates.r, coordinates.r[target], coordinates.theta - coordinates.theta[target]
    )
    distance[target] = -1  # break ties with other hubs at r = 0
    _find_greedy_next_hops(adjacency.indptr, adjacency.indices, distance, next_hop)
    greedy_hops = _count_hops_to_target(target, next_hop)
    return shortest_hops[shortest_hops > 0], greedy_hops[shortest_hops > 0]


def route_greedily(
    adjacency: csr_array, coordinates: Coordinates, rng: np.random.Generator
) -> RoutingResult:
    """Route from every node to every other node or, in a large graph, to a sample of targets."""
    linked_nodes = np.flatnonzero(np.diff(adjacency.indptr))
    target_count = min(len(linked_nodes), max(_MAX_LINK_VISITS // adjacency.nnz, _MIN_TARGETS))
    sent, arrived, stretch = np.zeros(
        (3, len(coordinates.nodes))
    )  # indexed by shortest-path length
    success_by_target = []
    for target in rng.permutation(linked_nodes)[:target_count]:
        shortest_hops, greedy_hops = _route_to_target(target, adjacency, coordinates)
        is_delivered = greedy_hops != _UNREACHABLE
        success_by_target.append(is_delivered.mean())
        bin_count = shortest_hops.max() + 1
        sent[:bin_count] += np.bincount(shortest_hops)
        arrived[:bin_count] += np.bincount(shortest_hops, is_delivered)
        stretch[:bin_count] += np.bincount(
            shortest_hops, np.where(is_delivered, greedy_hops / shortest_hops, 0)
        )

    sums = pd.DataFrame({"sent": sent, "arrived": arrived, "stretch": stretch})[sent > 0]
    by_length = pd.DataFrame(
        {
            "pairs": sums["sent"].astype(int),
            "success": sums["arrived"] / sums["sent"],
            "stretch": sums["stretch"] / sums["arrived"],
        }
    )
    finite_population_correction = 1 - target_count / len(linked_nodes)
    # Failures concentrate on a few targets, which a sample may miss, so add one pseudo-observation
    # with a success rate of 0.
    variance = np.var([*success_by_target, 0], ddof=1)
    return RoutingResult(
        success=float(arrived.sum() / sent.sum()),
        success_error=float(np.sqrt(variance * finite_population_correction / target_count)),
        stretch=float(stretch.sum() / arrived.sum()),
        by_length=by_length.rename_axis("shortest"),
        target_count=target_count,
    )
