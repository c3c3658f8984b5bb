"""The self and cross terms of each node's link changes at one lag.

Snapshots are averaged in blocks as long as the lag, and each link is differenced from one block to
the next. The square of a node's weighted sum of differences consists of each link's square (*self
terms*, the result column ``alone``) and the products of different links (*cross terms*, the column
``together``). The covariates, such as the total activity, are regressed out.

The null distribution comes from sign-flip surrogates, which multiply each link's differences by a
random sign. Every link keeps its own history, including the effects of a window or of accumulation,
and only the correlation between links is removed.
"""

from typing import NamedTuple

import numpy as np

from hypertraj.compiled import cached
from hypertraj.motion.blocks import SEGMENT_COUNT, LagBlocks
from hypertraj.motion.presence import Absences
from hypertraj.temporal.link_histories import NodeLinkIndex

COPY_COUNT = 32  # the observed network and 31 surrogates: one bit of sign_bits each
_RANK_TOLERANCE = 1e-9  # a sum of squares below this, relative or absolute, is rounding error
_PRODUCT_LAG = 3  # differences this far apart have no snapshot in common, even with a window


class LagProducts(NamedTuple):
    """Mean squares by (node, coordinate). ``cross_terms`` has a third axis, for the copies."""

    self_terms: np.ndarray
    cross_terms: np.ndarray
    degrees_of_freedom: np.ndarray  # per node: the number of differences, less the covariates' rank
    by_segment: np.ndarray  # (node, coordinate, segment): influence on the observed cross terms
    variance_inflation: np.ndarray  # per coordinate: due to correlation between nodes


class _ProductSums(NamedTuple):
    """The kernel's accumulators."""

    sum_of_squares: np.ndarray  # (node, copy): for popularity, and then for similarity
    # (node, power of the side, power of the square): sums over its links of side^a × square^(b + 1)
    moments: np.ndarray
    degrees_of_freedom: np.ndarray
    by_segment: np.ndarray
    lagged_products: np.ndarray  # (coordinate, difference): summed over nodes
    lagged_product_squares: np.ndarray  # per coordinate: summed over nodes and differences


class _ProductBuffers(NamedTuple):
    """The kernel's scratch buffers, reused for each node."""

    is_present: np.ndarray  # per difference
    basis: np.ndarray  # (term, difference)
    copy_sums: np.ndarray  # (difference, copy)
    self_squares: np.ndarray  # (coordinate, difference): the sum of the links' squares
    residual: np.ndarray  # per difference: the observed sum, net of the covariates
    indices: np.ndarray  # of one link's nonzero differences
    values: np.ndarray  # and their values
    weight: np.ndarray  # over copies
    loading: np.ndarray  # over copies


@cached()
def _mark_present(row: int, absences: Absences, blocks: LagBlocks, is_present: np.ndarray) -> int:
    """Mark and count the differences for which the node is present throughout both blocks."""
    for d in range(len(is_present)):
        is_present[d] = blocks.is_usable[d]
    for gap in range(absences.offsets[row], absences.offsets[row + 1]):
        if absences.stop[gap] > absences.first[gap]:
            earliest = max(blocks.block_index[absences.first[gap]] - 1, 0)
            for d in range(
                earliest, min(blocks.block_index[absences.stop[gap] - 1] + 1, len(is_present))
            ):
                is_present[d] = False
    count = 0
    for flag in is_present:
        count += flag
    return count


@cached(fastmath=True)
def _dot_product(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for d in range(len(left)):
        total += left[d] * right[d]
    return total


@cached()
def _orthonormalise_covariates(
    covariates: np.ndarray, is_present: np.ndarray, basis: np.ndarray
) -> int:
    """Apply modified Gram–Schmidt to ``covariates`` where ``is_present``, and return the rank."""
    rank = 0
    for term in range(len(covariates)):
        row = basis[rank]
        for d in range(len(row)):
            row[d] = covariates[term, d] if is_present[d] else 0.0
        initial_square = _dot_product(row, row)
        for earlier in range(rank):
            projection = _dot_product(row, basis[earlier])
            for d in range(len(row)):
                row[d] -= projection * basis[earlier, d]
        residual_square = _dot_product(row, row)
        if residual_square > _RANK_TOLERANCE * initial_square:
            for d in range(len(row)):
                row[d] /= residual_square**0.5
            rank += 1
    return rank


@cached()
def _compute_link_differences(
    times: np.ndarray, blocks: LagBlocks, buffers: _ProductBuffers
) -> int:
    """Write one link's nonzero block differences to ``buffers``, and return their count."""
    indices, values = buffers.indices, buffers.values
    count = 0
    sign = 1.0
    for t in times:
        # A change inside a block is split between the differences into and out of that block.
        block = blocks.block_index[t]
        for d in (block - 1, block):
            if count == 0 or indices[count - 1] < d:
                indices[count] = d
                values[count] = 0
                count += 1
        values[count - 2] += sign * blocks.remaining_fraction[t]
        values[count - 1] += sign * (1 - blocks.remaining_fraction[t])
        sign = -sign

    kept_count = 0
    for k in range(count):
        if (
            values[k] != 0
            and 0 <= indices[k] < len(buffers.is_present)
            and buffers.is_present[indices[k]]
        ):
            indices[kept_count] = indices[k]
            values[kept_count] = values[k]
            kept_count += 1
    return kept_count


@cached(fastmath=True)
def _add_link(
    count: int, rank: int, sign_bits: int, side_weight: float, buffers: _ProductBuffers
) -> float:
    """Add a link's differences to every copy's sum, and return their residual sum of squares."""
    indices, values, weight = buffers.indices, buffers.values, buffers.weight
    for copy in range(COPY_COUNT):
        weight[copy] = 1 - 2 * (sign_bits >> copy & 1)
        weight[COPY_COUNT + copy] = weight[copy] * side_weight
    square = 0.0
    for k in range(count):
        square += values[k] ** 2
        buffers.self_squares[0, indices[k]] += values[k] ** 2
        buffers.self_squares[1, indices[k]] += (side_weight * values[k]) ** 2
        row, value = buffers.copy_sums[indices[k]], np.float32(values[k])
        for copy in range(2 * COPY_COUNT):
            row[copy] += value * weight[copy]
    for term in range(rank):
        loading = 0.0
        for k in range(count):
            loading += values[k] * buffers.basis[term, indices[k]]
        square -= loading**2
    return square


@cached(fastmath=True)
def _accumulate_time_profile(
    row: int,
    coordinate: int,
    rank: int,
    segment: np.ndarray,
    buffers: _ProductBuffers,
    sums: _ProductSums,
) -> None:
    """Accumulate a node's cross terms by segment, and the lagged products of its residual.

    Both reveal the correlation between nodes.
    """
    residual, self_squares = buffers.residual, buffers.self_squares[coordinate]
    for d in range(len(residual)):
        residual[d] = buffers.copy_sums[d, coordinate * COPY_COUNT]
    for term in range(rank):
        projection = _dot_product(residual, buffers.basis[term])
        for d in range(len(residual)):
            residual[d] -= projection * buffers.basis[term, d]
    self_terms = 0.0
    for square in self_squares:
        self_terms += square
    if self_terms > _RANK_TOLERANCE:
        ratio = _dot_product(residual, residual) / self_terms
        for d in range(len(residual)):
            sums.by_segment[row, coordinate, segment[d]] += (
                residual[d] ** 2 - ratio * self_squares[d]
            )
        for d in range(_PRODUCT_LAG, len(residual)):
            lagged_product = residual[d] * residual[d - _PRODUCT_LAG] / self_terms
            sums.lagged_products[coordinate, d] += lagged_product
            sums.lagged_product_squares[coordinate] += lagged_product**2
    self_squares[:] = 0


@cached(fastmath=True)
def _accumulate_squares(rank: int, buffers: _ProductBuffers, sum_of_squares: np.ndarray) -> None:
    """Add each copy's residual sum of squares to ``sum_of_squares``, and clear ``copy_sums``."""
    copy_sums, loading = buffers.copy_sums, buffers.loading
    for term in range(rank):
        loading[:] = 0
        for d in range(len(copy_sums)):
            for copy in range(2 * COPY_COUNT):
                loading[copy] += buffers.basis[term, d] * copy_sums[d, copy]
        for copy in range(2 * COPY_COUNT):
            sum_of_squares[copy] -= loading[copy] ** 2
    for d in range(len(copy_sums)):
        for copy in range(2 * COPY_COUNT):
            sum_of_squares[copy] += np.float64(copy_sums[d, copy]) ** 2
            copy_sums[d, copy] = 0


@cached()
def _accumulate_products(
    nodes: np.ndarray,
    link_index: NodeLinkIndex,
    side_weights: np.ndarray,
    sign_bits: np.ndarray,
    absences: Absences,
    blocks: LagBlocks,
    buffers: _ProductBuffers,
    sums: _ProductSums,
) -> None:
    for row, node in enumerate(nodes):
        difference_count = _mark_present(row, absences, blocks, buffers.is_present)
        rank = _orthonormalise_covariates(blocks.covariates, buffers.is_present, buffers.basis)
        sums.degrees_of_freedom[row] = difference_count - rank
        if difference_count <= rank:
            continue
        for endpoint in link_index.endpoints[
            link_index.node_offsets[node] : link_index.node_offsets[node + 1]
        ]:
            link = endpoint // 2
            times = link_index.time[link_index.offsets[link] : link_index.offsets[link + 1]]
            count = _compute_link_differences(times, blocks, buffers)
            square = _add_link(count, rank, sign_bits[link], side_weights[endpoint], buffers)
            for power, factor in enumerate(
                (1.0, side_weights[endpoint], side_weights[endpoint] ** 2)
            ):
                sums.moments[row, power, 0] += factor * square
                sums.moments[row, power, 1] += factor * square**2
        for coordinate in range(2):
            _accumulate_time_profile(row, coordinate, rank, blocks.segment, buffers, sums)
        _accumulate_squares(rank, buffers, sums.sum_of_squares[row])


def sample_sign_bits(link_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return a bit mask per link, in which bit c is set if copy c flips the link's sign."""
    return rng.integers(0, 1 << (COPY_COUNT - 1), link_count) << 1


def _compute_leakage(moments: np.ndarray) -> np.ndarray:
    """Return, per node, the fraction of popularity's cross terms that leaks into similarity's.

    A link's response to popularity is assumed proportional to its self term.
    """
    pair_sum = moments[:, 0, 0] ** 2 - moments[:, 0, 1]
    weighted_pair_sum = moments[:, 1, 0] ** 2 - moments[:, 2, 1]
    return weighted_pair_sum / np.where(
        pair_sum > _RANK_TOLERANCE * moments[:, 0, 1], pair_sum, np.inf
    )


def _estimate_variance_inflation(sums: _ProductSums) -> np.ndarray:
    """Return the variance of a sum over nodes, relative to that for independent nodes."""
    centred = sums.lagged_products - sums.lagged_products.mean(axis=1, keepdims=True)
    return np.maximum(
        (centred**2).sum(axis=1) / np.maximum(sums.lagged_product_squares, _RANK_TOLERANCE), 1
    )


def compute_lag_products(
    blocks: LagBlocks,
    link_index: NodeLinkIndex,
    nodes: np.ndarray,
    side_weights: np.ndarray,
    sign_bits: np.ndarray,
    absences: Absences,
) -> LagProducts:
    """Compute the terms of ``nodes``. Weights are 1 for popularity and ``side_weights`` for similarity."""
    difference_count = len(blocks.is_usable)
    buffers = _ProductBuffers(
        is_present=np.empty(difference_count, bool),
        basis=np.empty_like(blocks.covariates),
        copy_sums=np.zeros((difference_count, 2 * COPY_COUNT), np.float32),
        self_squares=np.zeros((2, difference_count)),
        residual=np.empty(difference_count),
        indices=np.empty(difference_count + 3, np.int64),
        values=np.empty(difference_count + 3),
        weight=np.empty(2 * COPY_COUNT, np.float32),
        loading=np.empty(2 * COPY_COUNT),
    )
    node_count = len(nodes)
    sums = _ProductSums(
        sum_of_squares=np.zeros((node_count, 2 * COPY_COUNT)),
        moments=np.zeros((node_count, 3, 2)),
        degrees_of_freedom=np.zeros(node_count, np.int64),
        by_segment=np.zeros((node_count, 2, SEGMENT_COUNT)),
        lagged_products=np.zeros((2, difference_count)),
        lagged_product_squares=np.zeros(2),
    )
    _accumulate_products(
        nodes, link_index, side_weights.ravel(), sign_bits, absences, blocks, buffers, sums
    )

    count = np.maximum(sums.degrees_of_freedom, 1)
    self_terms = sums.moments[:, ::2, 0] / count[:, None]
    cross_terms = (
        sums.sum_of_squares.reshape(node_count, 2, COPY_COUNT) / count[:, None, None]
        - self_terms[:, :, None]
    )
    by_segment = sums.by_segment / count[:, None, None]
    leakage = _compute_leakage(sums.moments)
    cross_terms[:, 1, 0] -= leakage * cross_terms[:, 0, 0]
    by_segment[:, 1] -= leakage[:, None] * by_segment[:, 0]
    # Bias correction: the total activity includes the node's own links, so regressing it out
    # removed part of them.
    activity_variance = (blocks.covariates[0] ** 2).sum() / max(
        np.count_nonzero(blocks.is_usable), 1
    )
    cross_terms[:, 0, 0] += self_terms[:, 0] ** 2 / (
        max(activity_variance, self_terms[:, 0].sum() / 2) or 1
    )
    return LagProducts(
        self_terms,
        cross_terms,
        sums.degrees_of_freedom,
        by_segment,
        _estimate_variance_inflation(sums),
    )
