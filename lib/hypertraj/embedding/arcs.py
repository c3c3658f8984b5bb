"""Local search by arc reversal, which corrects reversed or misordered groups of nodes.

Single-node updates cannot make such changes. The circle is split into segments at the cuts that the
fewest short links cross. A move reverses one, two or three arcs between cuts in place, like the
2-opt and 3-opt moves for tours. With nodes evenly spaced by rank, a move affects the likelihood
almost only through the sum of the log link lengths, so that sum is the objective.

There are 2,360 moves, but a link's new length depends on only two cuts: the ends of the one
reversed arc, or two consecutive reversed arcs, in which its nodes move. So links are scored for the
120 pairs of cuts, and each move's score is a sum of a few table entries.
"""

import functools
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hypertraj._utils.simd import (
    WIDTH,
    SimdVector,
    absolute,
    inlined,
    kernel,
    load,
    log2,
    splat,
    store,
    to_float,
    to_int,
)
from hypertraj.embedding.units import TICKS_PER_TURN, rank_angles, wrap_ticks
from hypertraj.graphs import Graph

# The cut count, the limits on links and moves, and the gain threshold are heuristics. The first
# three trade search breadth against time; benchmarks/embedder.py measures fit and time.
CUT_COUNT = 16
_CUT_PAIRS = list(combinations(range(CUT_COUNT), 2))
# One column per pair of cuts, padded to a multiple of the SIMD width.
_COLUMN_COUNT = 8 * WIDTH
_CUTS_OF_COLUMN = np.resize(_CUT_PAIRS, (_COLUMN_COUNT, 2)).T.copy()
_MAX_SCORED_LINKS = 1000
_MAX_MOVES = 10
# Score units per bit. Scores are integers, so that their sums cancel exactly.
_FIXED_POINT_SCALE = 2**16
# Minimum ratio of a move's net gain to the sum of its absolute changes. Marginal moves differ
# between snapshots, and would appear as jumps in the trajectories.
_MIN_NET_GAIN_FRACTION = 0.2

Arc = tuple[int, int]  # (first cut, last cut); the last exceeds CUT_COUNT - 1 if the arc wraps


class ArcMoves(NamedTuple):
    """The arcs that each move reverses, and the score-table entries that sum to its gain."""

    reversed_arcs: list[tuple[Arc, ...]]
    score_indices: np.ndarray  # shape (move, term, 3): add the first entry, subtract the others


def _get_row_offset(first: int, last: int) -> int:
    """Return the score table's offset for the links within the arc from cut ``first`` to ``last``."""
    return ((last - first) * CUT_COUNT + first % CUT_COUNT) * _COLUMN_COUNT


_get_row_offset_inlined = inlined(_get_row_offset)
_TABLE_SIZE = _get_row_offset(0, CUT_COUNT + 1)


@functools.cache
def _enumerate_moves() -> ArcMoves:
    column_by_pair = {pair: column for column, pair in enumerate(_CUT_PAIRS)}

    def get_cross_indices(left: Arc, right: Arc, reversed_arcs: tuple[Arc, ...]) -> list[int]:
        """Index the score of links between two arcs: that of their union, minus that of each."""
        if left not in reversed_arcs and right not in reversed_arcs:
            return [0, 0, 0]
        first = (left[0] if left in reversed_arcs else right[0]) % CUT_COUNT
        last = (right[1] if right in reversed_arcs else left[1]) % CUT_COUNT
        column = column_by_pair[min(first, last), max(first, last)]
        union = (left[0], left[1] + right[1] - right[0])
        return [_get_row_offset(*arc) + column for arc in (union, left, right)]

    moves: list[tuple[Arc, ...]] = [(arc,) for arc in _CUT_PAIRS]
    score_indices = [
        [get_cross_indices((a, b), (b, a + CUT_COUNT), ((a, b),)), [0] * 3, [0] * 3]
        for a, b in _CUT_PAIRS
    ]
    for a, b, c in combinations(range(CUT_COUNT), 3):
        arcs = ((a, b), (b, c), (c, a + CUT_COUNT))
        for move in [*combinations(arcs, 2), arcs]:
            moves.append(move)
            score_indices.append(
                [get_cross_indices(arcs[side - 1], arcs[side], move) for side in range(3)]
            )
    return ArcMoves(moves, np.array(score_indices, np.uint32))


@functools.cache
def _build_length_coefficients() -> np.ndarray:
    """Return the coefficients of a link's signed length after a move, for each pair of cuts.

    For endpoints at x and y, with y in the higher segment, the length is x plus the dot product of
    the coefficients with (y, first cut's angle, second cut's angle). The shape is (x's segment, y's
    segment, 3, pair of cuts).
    """
    segment = np.arange(CUT_COUNT)[:, None]
    first_cut, second_cut = _CUTS_OF_COLUMN
    is_inside = (segment >= first_cut) & (segment < second_cut)
    offset_from_first_cut = (segment - first_cut) % CUT_COUNT
    is_one_reversed = is_inside[:, None] != is_inside
    # If both endpoints are reversed, they move within the side of the cuts that contains them.
    is_x_nearer_first_cut = (offset_from_first_cut[:, None] < offset_from_first_cut) == is_inside
    y_coefficient = np.where(is_one_reversed, 1, -1)
    first_cut_coefficient = np.where(is_one_reversed | is_x_nearer_first_cut, -1, 1)
    return np.stack(
        [y_coefficient, first_cut_coefficient, y_coefficient * first_cut_coefficient],
        axis=2,
        dtype=np.int32,
    )


@inlined
def _compute_log_length(ticks: SimdVector, length_offset: float) -> SimdVector:
    return to_int(log2(absolute(to_float(ticks)) + length_offset) * _FIXED_POINT_SCALE)


@kernel
def _score_links(
    links: np.ndarray,
    segment: np.ndarray,
    position: np.ndarray,
    length_offset: np.ndarray,
    pair_angles: np.ndarray,
    coefficients: np.ndarray,
    net_gain: np.ndarray,
    absolute_gain: np.ndarray,
) -> None:
    """Add each link's decrease in log2 length, and its magnitude, to the two minimal arcs that span it."""
    for link in range(len(links)):
        a = links[link, 0]
        b = links[link, 1]
        if segment[a] > segment[b]:
            a, b = b, a
        forward_row = _get_row_offset_inlined(segment[a], segment[b] + 1)
        backward_row = _get_row_offset_inlined(segment[b], segment[a] + 1 + CUT_COUNT)
        link_coefficients = coefficients[segment[a], segment[b]]
        old_log_length = _compute_log_length(splat(position[a]) - position[b], length_offset[link])
        for column in range(0, _COLUMN_COUNT, WIDTH):
            endpoint_term = load(link_coefficients, column) * position[b]
            first_cut_term = load(link_coefficients, _COLUMN_COUNT + column) * load(
                pair_angles, column
            )
            second_cut_term = load(link_coefficients, 2 * _COLUMN_COUNT + column) * load(
                pair_angles, _COLUMN_COUNT + column
            )
            new_length = position[a] + endpoint_term + first_cut_term + second_cut_term
            gain = old_log_length - _compute_log_length(new_length, length_offset[link])
            magnitude = to_int(absolute(to_float(gain)))
            for row in (forward_row, backward_row):
                store(net_gain, row + column, load(net_gain, row + column) + gain)
                store(absolute_gain, row + column, load(absolute_gain, row + column) + magnitude)


@kernel
def _sum_within_arcs(scores: np.ndarray) -> None:
    """Add to each arc's scores those of all its sub-arcs, by inclusion-exclusion, in place."""
    for length in range(3, CUT_COUNT + 1):
        for first in range(CUT_COUNT):
            last = first + length
            arc_row = _get_row_offset_inlined(first, last)
            prefix_row = _get_row_offset_inlined(first, last - 1)
            suffix_row = _get_row_offset_inlined(first + 1, last)
            overlap_row = _get_row_offset_inlined(first + 1, last - 1)
            for column in range(0, _COLUMN_COUNT, WIDTH):
                inner_sum = load(scores, prefix_row + column) + load(scores, suffix_row + column)
                inner_sum = inner_sum - load(scores, overlap_row + column)
                store(scores, arc_row + column, load(scores, arc_row + column) + inner_sum)


@inlined
def _sum_move_score(scores: np.ndarray, score_indices: np.ndarray, move: int) -> int:
    score = 0
    for term in range(3):
        score += scores[score_indices[move, term, 0]]
        score -= scores[score_indices[move, term, 1]] + scores[score_indices[move, term, 2]]
    return score


@kernel
def _select_best_move(
    score_indices: np.ndarray, net_gain: np.ndarray, absolute_gain: np.ndarray
) -> int:
    """Return the best move that gains at least one bit and passes ``_MIN_NET_GAIN_FRACTION``, or -1."""
    best_index = -1
    best_gain = _FIXED_POINT_SCALE - 1
    for move in range(len(score_indices)):
        gain = _sum_move_score(net_gain, score_indices, move)
        if gain > best_gain and gain > _MIN_NET_GAIN_FRACTION * _sum_move_score(
            absolute_gain, score_indices, move
        ):
            best_index = move
            best_gain = gain
    return best_index


def find_best_move(
    graph: Graph, rank: np.ndarray, cuts: np.ndarray, segment: np.ndarray
) -> tuple[Arc, ...]:
    """Return the arcs that the best move reverses, or an empty tuple if no move qualifies."""
    spacing = TICKS_PER_TURN / graph.n
    endpoint_segments = segment.take(graph.links)
    crossing_links = np.flatnonzero(endpoint_segments[:, 0] != endpoint_segments[:, 1])
    links = graph.links.take(
        crossing_links[:: len(crossing_links) // _MAX_SCORED_LINKS + 1], axis=0
    )
    position = wrap_ticks((rank + 0.5) * spacing)
    # Links between high-degree nodes are expected to be long, so the offset reduces their
    # sensitivity to small changes. The factor 0.3 is a heuristic.
    degree = graph.degree.take(links)
    length_offset = spacing * (1 + 0.3 * degree[:, 0] * degree[:, 1] / graph.mean_degree)
    pair_angles = wrap_ticks(cuts * spacing).take(_CUTS_OF_COLUMN)

    net_gain, absolute_gain = np.zeros((2, _TABLE_SIZE), np.int32)
    _score_links(
        links,
        segment,
        position,
        length_offset.astype(np.float32),
        pair_angles,
        _build_length_coefficients(),
        net_gain,
        absolute_gain,
    )
    _sum_within_arcs(net_gain)
    _sum_within_arcs(absolute_gain)
    moves = _enumerate_moves()
    best_index = _select_best_move(moves.score_indices, net_gain, absolute_gain)
    return moves.reversed_arcs[best_index] if best_index >= 0 else ()


@kernel
def _accumulate_cut_weights(links: np.ndarray, rank: np.ndarray, differences: np.ndarray) -> None:
    """Fill the difference array of the cut weights. A link adds 1 / length² to each cut it crosses."""
    n = len(rank)
    for link in range(len(links)):
        low = min(rank[links[link, 0]], rank[links[link, 1]])
        high = max(rank[links[link, 0]], rank[links[link, 1]])
        if 2 * (high - low) <= n:
            length = high - low + 1
            weight = 1 / (length * length)
        else:  # the link wraps around, and crosses every cut outside (low, high]
            length = n - high + low + 1
            weight = -1 / (length * length)
        differences[low + 1] += weight
        differences[high + 1] -= weight


@kernel
def _select_lightest_cuts(cut_weight: np.ndarray, spacing: int, cuts: np.ndarray) -> None:
    """Greedily fill ``cuts`` with the indices of minimum weight that are over ``spacing`` apart."""
    for cut in range(len(cuts)):
        min_weight = np.inf
        for index in range(len(cut_weight)):
            if cut_weight[index] < min_weight:
                min_weight = cut_weight[index]
                cuts[cut] = index
        for index in range(cuts[cut] - spacing, cuts[cut] + spacing + 1):
            cut_weight[index % len(cut_weight)] = np.inf


def _find_sparse_cuts(links: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """Return the sorted ranks that start each segment."""
    n = len(rank)
    differences = np.zeros(n + 1)
    _accumulate_cut_weights(links, rank, differences)
    cuts = np.empty(CUT_COUNT, np.intp)
    _select_lightest_cuts(differences[:n].cumsum(), max(1, n // (12 * CUT_COUNT)), cuts)
    cuts.sort()
    return cuts


def _reverse_arcs(
    angle: np.ndarray, arcs: tuple[Arc, ...], cuts: np.ndarray, segment: np.ndarray
) -> None:
    """Reflect each of ``arcs`` in place, between the midpoints of the gaps at its ends."""
    sorted_angles = np.sort(angle)
    gaps = (sorted_angles[cuts] - sorted_angles[cuts - 1]).view(np.uint32)
    boundaries = (sorted_angles[cuts] - gaps // 2).tolist()
    shift = np.zeros(CUT_COUNT, np.int64)
    sign = np.ones(CUT_COUNT, np.int32)
    for first, last in arcs:
        shift.put(range(first, last), boundaries[first] + boundaries[last % CUT_COUNT], mode="wrap")
        sign.put(range(first, last), -1, mode="wrap")
    angle[:] = wrap_ticks(shift).take(segment) + sign.take(segment) * angle


def optimise_arc_order(graph: Graph, angle: np.ndarray) -> None:
    """Apply the best arc move to ``angle`` in place, until none qualifies or ``_MAX_MOVES`` are made."""
    if graph.n < 3 * CUT_COUNT:
        return
    for _ in range(_MAX_MOVES):
        rank = rank_angles(angle)
        cuts = _find_sparse_cuts(graph.links, rank)
        segment = ((cuts.searchsorted(rank, side="right") - 1) % CUT_COUNT).astype(np.uint8)
        arcs = find_best_move(graph, rank, cuts, segment)
        if not arcs:
            return
        _reverse_arcs(angle, arcs, cuts, segment)
