"""Exact sampling of links from the S1 model (P1, Eq. 31), in near-linear time."""

import math

import numpy as np

from hypertraj.compiled import cached
from hypertraj.coordinates import wrap_angle
from hypertraj.graphs import simplify_links

_FULL_TURN = 2 * math.pi


@cached()
def _sample_banded_links(
    theta: np.ndarray,
    scale: np.ndarray,
    band_offsets: np.ndarray,
    beta: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Sample links between nodes that are sorted into bands of similar κ, and by angle within a band.

    This is geometric skipping with rejection. Scanning a band outwards from a node, the link
    probability is bounded by that of the band's largest κ at the current distance. Skip a
    geometrically distributed number of nodes at that bound, then accept the candidate with
    probability ``probability / probability_bound``.
    """
    sampled_pairs = []
    for band in range(len(band_offsets) - 1):
        band_start = band_offsets[band]
        band_size = band_offsets[band + 1] - band_start
        angles = theta[band_start : band_start + band_size]
        max_scale = scale[band_start : band_start + band_size].max()
        for node in range(band_start + band_size):
            next_index = np.searchsorted(angles, theta[node])
            antipode_index = np.searchsorted(angles, (theta[node] + math.pi) % _FULL_TURN)
            forward_count = antipode_index - next_index
            if theta[node] >= math.pi:  # the forward half circle wraps past 2π
                forward_count += band_size
            for start, direction, count in (
                (next_index, 1, forward_count),
                (next_index - 1, -1, band_size - forward_count),
            ):
                offset = 0.0
                probability_bound = 1.0
                while True:
                    if probability_bound < 1:
                        offset += np.floor(
                            rng.standard_exponential() / -math.log1p(-probability_bound)
                        )
                    if not offset < count:
                        break
                    target = band_start + (start + direction * int(offset)) % band_size
                    distance = math.pi - abs(math.pi - abs(theta[node] - theta[target]))
                    scaled_distance = distance / scale[node]
                    if target > node:
                        probability = 1 / (1 + (scaled_distance / scale[target]) ** beta)
                        if rng.random() * probability_bound < probability:
                            sampled_pairs.append((node, target))
                    offset += 1
                    probability_bound = 1 / (1 + (scaled_distance / max_scale) ** beta)
    links = np.empty((len(sampled_pairs), 2), np.int64)
    for index, (node, target) in enumerate(sampled_pairs):
        links[index, 0] = node
        links[index, 1] = target
    return links


def sample_s1_links(
    kappa: np.ndarray,
    theta: np.ndarray,
    beta: float,
    mu: float,
    rng: int | np.random.Generator | None = 0,
) -> np.ndarray:
    """Link each pair independently with the probability of Eq. 31."""
    theta = wrap_angle(theta)
    _, band = np.frexp(kappa)  # one band per power of two of κ
    order = np.lexsort((theta, band))
    _, band_starts = np.unique(band[order], return_index=True)
    band_offsets = np.append(band_starts, len(order))
    scale = kappa[order] * math.sqrt(_FULL_TURN * mu / len(kappa))
    links = _sample_banded_links(
        theta[order], scale, band_offsets, float(beta), np.random.default_rng(rng)
    )
    return simplify_links(order[links])
