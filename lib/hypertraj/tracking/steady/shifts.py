"""Rigid shifts of track segments, past the unlinked nodes that block gradient steps.

Each segment between two jumps evaluates 15 shifts in one SIMD vector, and takes the one with the
highest likelihood. To save time, a block's middle frame represents all 16.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hypertraj._utils.simd import WIDTH, borrow, exp2, kernel, load, log2, reduce_sum
from hypertraj.tracking.steady.frames import BlockPairs, Frames
from hypertraj.tracking.steady.likelihood import (
    LikelihoodContext,
    accumulate_lanes,
    log2_odds,
    subtract_angles,
    unpack_bits,
)
from hypertraj.tracking.steady.pairs import PartitionedPairs

_MIDDLE_LANE = WIDTH // 2
# Nodes move in this many random groups, one group at a time, because simultaneous moves can
# conflict. Heuristic: trades conflicts for passes over the pairs;
# tests/tracking/steady/test_components.py exercises it.
_GROUP_COUNT = 3


class _ShiftCandidates(NamedTuple):
    """Candidate angles and their costs, of shape (row, shift), and a mask of the rows that move."""

    is_moving: np.ndarray
    theta: np.ndarray
    cost: np.ndarray


@kernel
def _add_costs(context: LikelihoodContext, candidates: _ShiftCandidates, pairs: BlockPairs) -> None:
    context, candidates, pairs = borrow((context, candidates, pairs))
    for pair in range(len(pairs.weight)):
        left = pairs.endpoints[pair, 0]
        right = pairs.endpoints[pair, 1]
        if not (candidates.is_moving[left] | candidates.is_moving[right]):
            continue
        weighted_frame_count = reduce_sum(
            load(context.active, left * WIDTH) * load(context.active, right * WIDTH)
        )
        weighted_frame_count *= pairs.weight[pair]
        linked_frame_count = reduce_sum(unpack_bits(pairs.link_bits[pair]))
        inverse_range = (
            context.inverse_kappa[left, _MIDDLE_LANE] * context.inverse_kappa[right, _MIDDLE_LANE]
        )
        scaled_width = context.smoothing_width[left, _MIDDLE_LANE] * inverse_range
        min_chi_squared = scaled_width * scaled_width + context.softening * context.softening
        for row, partner in ((left, right), (right, left)):
            if candidates.is_moving[row]:
                delta_theta = subtract_angles(
                    load(candidates.theta, row * WIDTH), context.theta[partner, _MIDDLE_LANE]
                )
                chi = delta_theta * inverse_range
                odds_log2 = log2_odds(chi * chi + min_chi_squared, context.beta)
                cost = (
                    log2(exp2(odds_log2) + 1.0) * weighted_frame_count
                    - odds_log2 * linked_frame_count
                )
                accumulate_lanes(candidates.cost, row * WIDTH, cost)


def find_best_shifts(
    frames: Frames,
    context: LikelihoodContext,
    pairs: PartitionedPairs,
    step_precisions: np.ndarray,
    max_shift: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return the change in every angle. Candidate shifts span ±``max_shift``, and are denser near 0."""
    segment = np.cumsum(step_precisions.ravel() == 0).reshape(step_precisions.shape) - 1
    segment_of_row = segment[:, _MIDDLE_LANE]
    segment_count = segment[-1, -1] + 1
    uniform_grid = (np.arange(WIDTH) - rng.random((segment_count, 1))) / (WIDTH - 1) * 2 - 1
    candidate_shifts = (max_shift * uniform_grid * np.abs(uniform_grid)).astype(np.float32)
    candidate_shifts[:, 0] = 0  # first, so that argmin breaks ties in favour of no shift
    rows = np.arange(len(segment_of_row))
    rows_of_segment = sparse.csr_array(
        (np.ones(len(rows)), (segment_of_row, rows)), (segment_count, len(rows))
    )
    candidate_theta = context.theta[:, _MIDDLE_LANE, None] + candidate_shifts[segment_of_row]

    group_of_row = rng.integers(_GROUP_COUNT, size=len(frames.nodes))[frames.node_of_row]
    shift = np.zeros(segment_count, np.float32)
    for group in range(_GROUP_COUNT):
        shifted_context = context._replace(theta=context.theta + shift[segment])
        candidates = _ShiftCandidates(
            group_of_row == group, candidate_theta, np.zeros_like(candidate_theta)
        )
        pairs.map_partitions(partial(_add_costs, shifted_context, candidates))
        cost = rows_of_segment @ candidates.cost
        shift += candidate_shifts[np.arange(segment_count), cost.argmin(axis=1)]
    return shift[segment]
