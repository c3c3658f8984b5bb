"""The embedder's internal representations of θ and κ, and conversions to and from them.

Angles are ``int32`` fixed-point values in *ticks*, with 2**32 ticks per turn, so integer overflow
wraps their differences. ``log2_kappa`` is log2 κ plus a constant that depends on N and μ, such that
the log2 odds of a link are ``beta * (log2_kappa[i] + log2_kappa[j] - log2(distance in ticks))``.
"""

import math

import numpy as np

from hypertraj._utils.simd import kernel

TICKS_PER_TURN = 2.0**32
_TICKS_PER_HALF_TURN = 2**31
# Sentinel that masks a node out of a sum: all of its link probabilities become negligible.
MASKED_LOG2_KAPPA = -1000.0
# Within these bounds, 2 ** (beta * (log2_kappa - LOG2_KAPPA_OFFSET)) lies between 2**-600 and
# 2**700 for every beta up to MAX_BETA = 25, so it fits a float64.
MIN_LOG2_KAPPA = -8.0
MAX_LOG2_KAPPA = 44.0
LOG2_KAPPA_OFFSET = 16.0


def wrap_ticks(ticks: np.ndarray) -> np.ndarray:
    """Truncate ``ticks`` to integers, and wrap them modulo 2**32 into ``int32``."""
    return ticks.astype(np.int64).astype(np.int32)


def to_ticks(theta: np.ndarray) -> np.ndarray:
    return wrap_ticks(theta * (TICKS_PER_TURN / (2 * math.pi)))


def to_theta(ticks: np.ndarray) -> np.ndarray:
    return ticks.view(np.uint32) * (2 * math.pi / TICKS_PER_TURN)


def to_log2_kappa(kappa: np.ndarray, mu: float) -> np.ndarray:
    """Convert κ to ``log2_kappa``. The array must cover all nodes, because its length is N."""
    return np.log2(kappa * math.sqrt(mu * TICKS_PER_TURN / len(kappa)))


def to_kappa(log2_kappa: np.ndarray, mu: float) -> np.ndarray:
    """Convert ``log2_kappa`` to κ. The array must cover all nodes, because its length is N."""
    return np.exp2(log2_kappa, dtype=float) * math.sqrt(len(log2_kappa) / (mu * TICKS_PER_TURN))


@kernel
def _radix_rank(
    angle: np.ndarray, order: np.ndarray, rank: np.ndarray, bucket_offset: np.ndarray
) -> None:
    """Fill ``rank`` by LSD radix sort of ``angle``. ``order`` and ``bucket_offset`` are scratch."""
    for node in range(len(angle)):
        order[node] = node
    for shift in range(0, 32, 8):
        for byte in range(256):
            bucket_offset[byte] = 0
        for ticks in angle:
            bucket_offset[(ticks + _TICKS_PER_HALF_TURN) >> shift & 255] += 1
        cumulative_count = 0
        for byte in range(256):
            count = bucket_offset[byte]
            bucket_offset[byte] = cumulative_count
            cumulative_count += count
        for node in order:
            byte = (angle[node] + _TICKS_PER_HALF_TURN) >> shift & 255
            rank[node] = bucket_offset[byte]
            bucket_offset[byte] += 1
        for node in range(len(angle)):
            order[np.uintp(rank[node])] = node


def rank_angles(angle: np.ndarray) -> np.ndarray:
    """Return each node's rank in ascending order of angle, with ties broken by node index."""
    rank = np.empty(len(angle), np.intp)
    _radix_rank(angle, np.empty(len(angle), np.uint32), rank, np.empty(256, np.intp))
    return rank
