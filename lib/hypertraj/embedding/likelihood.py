"""One node's terms of the S1 negative log-likelihood (P1, Eqs. 4 and 5), in bits, on SIMD vectors."""

import math
from typing import Any, NamedTuple

import numpy as np

from hypertraj._utils.simd import (
    BATCH_SIZE,
    WIDTH,
    SimdVector,
    absolute,
    allocate_batch,
    exp2,
    inlined,
    load,
    log2,
    minimum,
    negative_absolute,
    positive_part,
    reduce_sum,
    splat,
    store,
    subroutine,
    to_float,
)
from hypertraj.embedding.tree import Sources
from hypertraj.embedding.units import MASKED_LOG2_KAPPA


@inlined
def _compute_distance(angle_difference: SimdVector) -> SimdVector:
    """Return the absolute difference plus one tick, so that its logarithm is finite."""
    return absolute(to_float(angle_difference)) + 1.0


@inlined
def compute_log2_odds(
    angle_difference: SimdVector, log2_kappa_sum: SimdVector, beta: float
) -> SimdVector:
    return (log2_kappa_sum - log2(_compute_distance(angle_difference))) * beta


@inlined
def to_odds(log2_odds: SimdVector) -> SimdVector:
    """Return 2 ** ``log2_odds``, capped at 2**30, where p already rounds to 1 in float32."""
    return exp2(minimum(log2_odds, 30.0))


@inlined
def _write_log2_distances(
    angles: SimdVector, source_angles: np.ndarray, offset: int, batch_size: int, output: Any
) -> None:
    for index in range(batch_size):
        output[index] = _compute_distance(angles - source_angles[np.uintp(offset + index)])
    for index in range(batch_size):
        output[index] = log2(output[index])


@subroutine
def compute_non_link_cost(
    angles: SimdVector, log2_kappa: float, sources: Sources, count: int, beta: float
) -> SimdVector:
    """Return -Σ log2(1 - p) at each of ``angles``. A negated ``beta`` gives -Σ log2 p instead."""
    cost = splat(0.0)
    terms = allocate_batch()
    for offset in range(0, count, BATCH_SIZE):
        batch_size = min(BATCH_SIZE, count - offset)
        _write_log2_distances(angles, sources.angle, offset, batch_size, terms)
        for index in range(batch_size):
            log2_odds = (
                log2_kappa + sources.log2_kappa[np.uintp(offset + index)] - terms[index]
            ) * beta
            terms[index] = negative_absolute(log2_odds)
            cost = cost + positive_part(log2_odds)
        # One log2 per batch: each factor is at most 2, so the product of a batch stays below the
        # float32 limit of 2**128.
        product = splat(1.0)
        for index in range(batch_size):
            product = product + product * exp2(terms[index])
        cost = cost + log2(product)
    return cost


@subroutine
def compute_far_cell_cost(
    angles: SimdVector, log2_kappa: float, cells: Sources, count: int, beta: float
) -> SimdVector:
    """Return -Σ log2(1 - p) over merged cells, using ln(1 + x) ≈ x for their small odds x."""
    odds_sum = splat(0.0)
    terms = allocate_batch()
    for offset in range(0, count, BATCH_SIZE):
        batch_size = min(BATCH_SIZE, count - offset)
        _write_log2_distances(angles, cells.angle, offset, batch_size, terms)
        for index in range(batch_size):
            log2_odds = (
                log2_kappa + cells.log2_kappa[np.uintp(offset + index)] - terms[index]
            ) * beta
            odds_sum = odds_sum + to_odds(log2_odds)
    return odds_sum * (1 / math.log(2))


class LinkSums(NamedTuple):
    """Sums of the link probabilities p between one position and a list of sources."""

    expected_degree: float  # Σp
    variance: float  # Σp(1 - p)
    odds: float  # Σp / (1 - p), which approximates the expected links to merged cells


@inlined
def sum_link_probabilities(
    angle: int, log2_kappa: float, sources: Sources, count: int, beta: float
) -> LinkSums:
    # Mask the lanes of the last vector that lie beyond count.
    store(sources.log2_kappa, count, splat(MASKED_LOG2_KAPPA))
    expected_degree = splat(0.0)
    variance = splat(0.0)
    odds_sum = splat(0.0)
    for offset in range(0, count, WIDTH):
        log2_odds = compute_log2_odds(
            load(sources.angle, offset) - angle, load(sources.log2_kappa, offset) + log2_kappa, beta
        )
        odds = to_odds(log2_odds)
        non_link_probability = 1.0 / (odds + 1.0)
        expected_degree = expected_degree + odds * non_link_probability
        variance = variance + odds * non_link_probability * non_link_probability
        odds_sum = odds_sum + odds
    return LinkSums(reduce_sum(expected_degree), reduce_sum(variance), reduce_sum(odds_sum))
