"""Backbones: the subset of a weighted snapshot's links that is embedded."""

import numpy as np

from hypertraj.graphs import encode_links

# Knuth's multiplicative hash: 2**64 divided by the golden ratio.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def _hash_links(links: np.ndarray) -> np.ndarray:
    hashed = encode_links(links).astype(np.uint64) * _HASH_MULTIPLIER
    return (hashed ^ hashed >> np.uint64(32)) * _HASH_MULTIPLIER


def mark_top_k(links: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """Mark the links that are among the ``k`` heaviest of either of their ends.

    Equal weights are ordered by a hash of the pair, which is the same in every snapshot. Ordering
    them by node would make hubs of the nodes whose names sort first.
    """
    by_weight = np.lexsort((_hash_links(links), -weights))
    ends = links[by_weight].ravel()
    by_node = np.argsort(ends, kind="stable")
    degrees = np.bincount(ends)
    rank = np.arange(len(ends)) - np.repeat(np.cumsum(degrees) - degrees, degrees)
    is_kept = np.zeros(len(links), bool)
    is_kept[by_weight[by_node[rank < k] // 2]] = True
    return is_kept


def mark_disparate(links: np.ndarray, weights: np.ndarray, alpha: float) -> np.ndarray:
    """Mark the links that the disparity filter finds significant for either of their ends.

    If a node's strength were split uniformly at random among its ``k`` links, one would get the
    fraction ``p`` or more with probability ``(1 - p)**(k - 1)``. Serrano, Boguñá and Vespignani,
    "Extracting the multiscale backbone of complex weighted networks", PNAS 106, 6483 (2009).
    """
    if len(weights) and weights.min() <= 0:
        raise ValueError(
            f"backbone='disparity' requires positive weights, got {weights.min():g}; use "
            "backbone='top-k' (--backbone top-k), or drop such links with min_weight"
        )
    degrees = np.bincount(links.ravel())
    strengths = np.bincount(links.ravel(), np.repeat(weights, 2))
    p_values = (1 - weights[:, None] / strengths[links]) ** (degrees[links] - 1)
    return (p_values < alpha).any(axis=1)
