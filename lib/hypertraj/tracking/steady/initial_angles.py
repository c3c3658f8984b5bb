"""Initial angles, one per node, from an embedding of the links aggregated over a time window."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from hypertraj.coordinates import angular_distance
from hypertraj.embedding.fit import fit_coordinates
from hypertraj.graphs import Graph, largest_component, simplify_links
from hypertraj.tracking.steady.frames import Frames

# Heuristics that trade the time of initialisation for its quality; benchmarks/steady.py measures
# the accuracy of the resulting fit.
_MIN_LINKS_PER_NODE = 60  # link endpoints, summed over the window's frames
_EXTRA_NEIGHBOURS = 4
_EMBEDDING_RESTARTS = 4
_EMBEDDING_BETA = 2.5


def _aggregate_links(frames: Frames, blocks: range) -> sparse.csr_array:
    """Return the symmetric matrix of the number of frames in ``blocks`` that link each pair."""
    block = frames.block_of_row[frames.links.endpoints[:, 0]]
    in_window = (blocks.start <= block) & (block < blocks.stop)
    endpoints = frames.node_of_row[frames.links.endpoints[in_window]]
    counts = np.bitwise_count(frames.links.link_bits[in_window]).astype(float)
    upper = sparse.csr_array((counts, (endpoints[:, 0], endpoints[:, 1])), (len(frames.nodes),) * 2)
    return upper + upper.T


def _select_initial_window(frames: Frames) -> range:
    """Return the smallest window around the block with most links that has enough links per node."""
    endpoint_counts = np.bincount(frames.block_of_row, frames.degree.sum(axis=1))
    node_counts = np.bincount(frames.block_of_row)
    start = int(endpoint_counts.argmax())
    stop = start + 1
    while endpoint_counts[start:stop].sum() < _MIN_LINKS_PER_NODE * node_counts[start:stop].max():
        if stop - start == frames.n_blocks:
            break
        start = max(start - 1, 0)
        stop = min(stop + 1, frames.n_blocks)
    return range(start, stop)


def _extract_backbone(
    counts: sparse.csr_array, degree: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Keep each node's ``degree + _EXTRA_NEIGHBOURS`` most frequent links, and a spanning tree.

    Aggregation keeps adding rare long-range links, which would obscure the angular order.
    """
    entries = counts.tocoo()
    order = np.lexsort((rng.random(entries.nnz), -entries.data, entries.row))
    node = entries.row[order]
    rank = np.arange(len(node)) - counts.indptr[node]
    kept = order[rank < degree[node] + _EXTRA_NEIGHBOURS]
    tree = csgraph.minimum_spanning_tree(counts.power(-1.0)).tocoo()
    endpoints = [np.append(entries.row[kept], tree.row), np.append(entries.col[kept], tree.col)]
    return largest_component(simplify_links(np.column_stack(endpoints)))


def _embed_backbone(
    counts: sparse.csr_array, degree: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return the best of ``_EMBEDDING_RESTARTS`` embeddings, with NaN outside the largest component."""
    entries = counts.tocoo()
    spacing = 2 * np.pi / len(degree)

    def embed_once() -> np.ndarray:
        coordinates = fit_coordinates(
            Graph(_extract_backbone(counts, degree, rng)), _EMBEDDING_BETA, int(rng.integers(2**32))
        )
        theta = np.full(len(degree), np.nan)
        uniform_angles = np.linspace(0, 2 * np.pi, len(coordinates.nodes), endpoint=False)
        theta[coordinates.nodes[coordinates.theta.argsort()]] = uniform_angles
        return theta

    def compute_cost(theta: np.ndarray) -> float:
        length = angular_distance(theta[entries.row], theta[entries.col])
        return float(np.nansum(entries.data * np.log(length + spacing)))

    return min((embed_once() for _ in range(_EMBEDDING_RESTARTS)), key=compute_cost)


def _initialize_remaining_nodes(
    theta: np.ndarray, counts: sparse.csr_array, rng: np.random.Generator
) -> None:
    """Fill in the NaN angles breadth-first, from the weighted circular mean of the neighbours.

    A component that has no angle yet starts from one node at a random angle.
    """
    spacing = 2 * np.pi / len(theta)
    _, component = csgraph.connected_components(counts)
    _, first_members = np.unique(component, return_index=True)
    unanchored_roots = first_members[np.bincount(component, np.isfinite(theta)) == 0]
    theta[unanchored_roots] = rng.uniform(0, 2 * np.pi, len(unanchored_roots))
    weighted_degree = counts.sum(axis=1)
    frontier = np.flatnonzero(np.isfinite(theta))
    while len(frontier):
        frontier_links = counts[frontier].tocoo()
        is_unvisited = np.isnan(theta[frontier_links.col])
        source = frontier[frontier_links.row[is_unvisited]]
        frontier, frontier_index = np.unique(frontier_links.col[is_unvisited], return_inverse=True)
        resultant = np.zeros(len(frontier), complex)
        np.add.at(
            resultant,
            frontier_index,
            np.exp(1j * theta[source])
            * frontier_links.data[is_unvisited]
            / weighted_degree[source],
        )
        theta[frontier] = np.angle(resultant) + rng.normal(0, spacing, len(frontier))


def compute_initial_angles(frames: Frames, rng: np.random.Generator) -> np.ndarray:
    theta = _embed_backbone(
        _aggregate_links(frames, _select_initial_window(frames)), frames.mean_degree, rng
    )
    _initialize_remaining_nodes(theta, _aggregate_links(frames, range(frames.n_blocks)), rng)
    return theta
