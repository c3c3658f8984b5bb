"""Weights for similarity: a node that moves gains links on one side and loses them on the other."""

import numpy as np
from scipy.sparse import coo_array, csgraph

from hypertraj.coordinates import shorter_way
from hypertraj.embedding.fit import build_connected_graph, fit_coordinates
from hypertraj.graphs import simplify_links
from hypertraj.temporal.link_histories import LinkHistories

# A heuristic: more links locate the nodes of a sparse network, but rare links add noise. The family
# "sparse snapshots" in benchmarks/still_networks.py exercises it.
_MIN_MEAN_DEGREE = 12  # of the graph that gives the mean angles


def _estimate_mean_angles(histories: LinkHistories, seed: int) -> np.ndarray:
    """Embed the most frequent links, twice as many as a snapshot has. Other nodes get NaN.

    The selection depends on each link's occupancy and not on its timing. So independent links stay
    independent, however well the angles fit them.
    """
    node_count = np.count_nonzero(np.bincount(histories.links.ravel()))
    link_count = max(2 * histories.activity.mean(), _MIN_MEAN_DEGREE * node_count / 2)
    tie_breakers = np.random.default_rng(seed).random(len(histories.links))
    ranked = histories.links[np.lexsort((tie_breakers, -histories.occupancy))]
    # A spanning tree of the most frequent links keeps rarely linked groups connected.
    ranks = coo_array((np.arange(1.0, len(ranked) + 1), ranked.T), (histories.n_nodes,) * 2)
    tree = np.column_stack(csgraph.minimum_spanning_tree(ranks).nonzero())
    coordinates = fit_coordinates(
        build_connected_graph(simplify_links(np.vstack([ranked[: int(link_count)], tree]))),
        None,
        seed,
    )
    theta = np.full(histories.n_nodes, np.nan)
    theta[coordinates.nodes] = coordinates.theta
    return theta


def _estimate_popularity_response(histories: LinkHistories) -> np.ndarray:
    """Return how strongly each link follows the popularity of its ends."""
    if histories.is_growing:
        return (histories.time[histories.offsets[:-1]] > 0).astype(float)
    return histories.occupancy * (1 - histories.occupancy)


def compute_side_weights(histories: LinkHistories, seed: int) -> np.ndarray:
    """Return a weight per (link, endpoint), positive if the neighbour lies at a greater angle."""
    theta = _estimate_mean_angles(histories, seed)
    source, target = histories.links.T
    angle = np.nan_to_num(shorter_way(theta[target] - theta[source]))

    # The weight is linear within the angular range of a link, or of a typical neighbourhood, so
    # that a small move has a proportional effect. Beyond that it decays, since long links are
    # mostly random.
    degree = histories.sum_at_nodes(histories.occupancy)
    span = 2 * np.pi * degree[source] * degree[target] / degree.sum()
    neighbourhood = 2 * np.pi * degree.sum() / np.count_nonzero(degree) ** 2
    signed_weight = angle / (angle**2 + span**2 + neighbourhood**2)
    weight = np.column_stack([signed_weight, -signed_weight])

    # Centre each node's weights, so that gains or losses on both sides alike nearly cancel.
    response = _estimate_popularity_response(histories)[:, None]
    total_response = histories.sum_at_nodes(response)
    mean_weight = histories.sum_at_nodes(weight * response) / np.where(
        total_response > 0, total_response, 1
    )
    return weight - mean_weight[histories.links]
