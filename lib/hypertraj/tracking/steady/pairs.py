"""The pairs in the likelihood: all linked pairs, and an importance sample of the unlinked ones.

An unlinked pair contributes in proportion to its link probability, so close pairs and hubs are
almost always sampled, while a distant pair is rarely sampled and has a large weight. This keeps the
cost linear in the number of nodes.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hypertraj.coordinates import angular_distance, density_constant, link_probability, wrap_angle
from hypertraj.embedding.sampling import sample_s1_links
from hypertraj.graphs import decode_links, encode_links, mark_run_starts
from hypertraj.tracking.steady.frames import BlockPairs, Frames

# Heuristics that trade sampling noise and load balance for run time. benchmarks/steady_speed.py
# times the fit, and tests/tracking/steady/test_smooth.py compares sampled with exhaustive pairs.
MAX_EXHAUSTIVE_NODES = 400  # blocks with up to this many nodes use every pair
_PROPOSAL_MEAN_DEGREE = 50  # mean degree of each of a block's two proposal graphs
_PROPOSAL_BETA = 2.0
_MIN_PARTITION_PAIRS = 40_000  # about a millisecond of work
_PARTITION_STRIDE = 4  # between partitions that are scheduled consecutively

Mapper = Callable[..., Iterable[Any]]  # map, or a pool's


def _space_evenly(theta: np.ndarray) -> np.ndarray:
    """Return evenly spaced angles in the order of ``theta``, so that no cluster dominates the sample."""
    angles = np.empty(len(theta))
    angles[wrap_angle(theta).argsort()] = np.linspace(0, 2 * np.pi, len(theta), endpoint=False)
    return angles


def _sample_pairs(
    theta: np.ndarray, degree: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Sample pairs of a block's nodes, and return them with their inclusion probabilities.

    The pairs are the links of two dense S1 graphs, at the block's first and last angles, so that a
    node that jumps is paired with its neighbours both before and after the jump.
    """
    n = len(theta)
    if n <= MAX_EXHAUSTIVE_NODES:
        pairs = np.column_stack(np.triu_indices(n, 1))
        return pairs, np.ones(len(pairs))
    kappa = (degree / degree.mean() + 1) * _PROPOSAL_MEAN_DEGREE / 2
    mu = density_constant(_PROPOSAL_BETA, _PROPOSAL_MEAN_DEGREE)
    angle_sets = [_space_evenly(theta[:, 0]), _space_evenly(theta[:, -1])]
    sampled_links = np.concatenate(
        [sample_s1_links(kappa, angles, _PROPOSAL_BETA, mu, rng) for angles in angle_sets]
    )
    keys = np.sort(encode_links(sampled_links))
    pairs = decode_links(keys[mark_run_starts(keys)])
    left, right = pairs.T
    exclusion_probability = np.ones(len(pairs))
    for angles in angle_sets:
        distance = angular_distance(angles[left], angles[right])
        exclusion_probability *= 1 - link_probability(
            distance, kappa[left] * kappa[right], n, _PROPOSAL_BETA, mu
        )
    return pairs, 1 - exclusion_probability


def is_subsampled(frames: Frames) -> bool:
    return bool(np.bincount(frames.block_of_row).max() > MAX_EXHAUSTIVE_NODES)


class PartitionedPairs(NamedTuple):
    """Pairs partitioned by block. Partitions share no row, so threads can sum them concurrently."""

    partitions: list[BlockPairs]
    mapper: Mapper

    def map_partitions(self, function: Callable[[BlockPairs], Any]) -> list[Any]:
        mapper: Mapper = self.mapper if len(self.partitions) > 1 else map
        return list(mapper(function, self.partitions))


def _select_block_pairs(
    frames: Frames, theta: np.ndarray, block: int, rng: np.random.Generator
) -> BlockPairs:
    links = frames.get_block_links(block)
    rows = frames.get_block_rows(block)
    pairs, inclusion_probability = _sample_pairs(theta[rows], frames.degree[rows].max(axis=1), rng)
    endpoints = rows[pairs]
    keys = encode_links(endpoints)
    linked_keys = encode_links(links.endpoints)
    unlinked = linked_keys.take(np.searchsorted(linked_keys, keys), mode="clip") != keys
    weight = (1 / inclusion_probability[unlinked]).astype(np.float32)
    return _concatenate_pairs(
        [links, BlockPairs(endpoints[unlinked], np.zeros(len(weight), np.int32), weight)]
    )


def _concatenate_pairs(partitions: list[BlockPairs]) -> BlockPairs:
    return BlockPairs(*map(np.concatenate, zip(*partitions, strict=True)))


def select_pairs(
    frames: Frames, theta: np.ndarray, rng: np.random.Generator, mapper: Mapper = map
) -> PartitionedPairs:
    """Return the linked pairs of every block, and its unlinked pairs or a sample of them."""
    select_in_block = partial(_select_block_pairs, frames, theta)
    partitions = []
    pending: list[BlockPairs] = []
    for pairs in mapper(select_in_block, range(frames.n_blocks), rng.spawn(frames.n_blocks)):
        pending.append(pairs)
        if sum(len(block_pairs.weight) for block_pairs in pending) >= _MIN_PARTITION_PAIRS:
            partitions.append(_concatenate_pairs(pending))
            pending = []
    if pending:
        partitions.append(_concatenate_pairs(pending))
    # Consecutive blocks share cache lines; interleave the partitions to avoid false sharing.
    interleaved = [
        partition
        for offset in range(_PARTITION_STRIDE)
        for partition in partitions[offset::_PARTITION_STRIDE]
    ]
    return PartitionedPairs(interleaved, mapper)
