"""The S1 log-likelihood (Eqs. 4 and 5), and its derivatives in every node's position at every frame.

The log-odds of a link are ``beta * (log_kappa[i] + log_kappa[j] - ln(distance))``. The distance is
smoothed to √(Δθ² + smoothing_width² + (softening × range)²), where a pair's connection range is the
distance at which its link probability is 1/2.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hypertraj._utils.simd import (
    BATCH_SIZE,
    WIDTH,
    SimdVector,
    absolute,
    allocate_batch,
    borrow,
    exp2,
    inlined,
    kernel,
    load,
    log2,
    minimum,
    reduce_sum,
    splat,
    store,
    to_float,
    to_int,
)
from hypertraj.tracking.steady.frames import BlockPairs
from hypertraj.tracking.steady.pairs import PartitionedPairs

LN2 = math.log(2)
_TWO_PI = 2 * math.pi
_ROUNDING_OFFSET = 1.5 * 2**23  # a float32 this large has no fractional bits, so adding it rounds
_BIT_SHIFT_FACTORS = 0.5 ** np.arange(WIDTH, dtype=np.float32)


class DistanceSmoothing(NamedTuple):
    angular_width: np.ndarray  # over (row, lane)
    softening: float


class LikelihoodContext(NamedTuple):
    """The inputs of the link probabilities, in single precision. Arrays have shape (row, lane)."""

    theta: np.ndarray
    inverse_kappa: np.ndarray  # exp(-log_kappa)
    smoothing_width: np.ndarray
    active: np.ndarray
    beta: np.float32
    softening: np.float32


class CoordinateArrays(NamedTuple):
    """One array for each of the coordinates θ and ln κ."""

    theta: np.ndarray
    log_kappa: np.ndarray


def _allocate_zeros(context: LikelihoodContext) -> CoordinateArrays:
    return CoordinateArrays(np.zeros_like(context.theta), np.zeros_like(context.theta))


@inlined
def subtract_angles(left: SimdVector, right: SimdVector) -> SimdVector:
    """Return ``left - right``, wrapped to [-π, π]."""
    difference = left - right
    turns = (difference * (1 / _TWO_PI) + _ROUNDING_OFFSET) - _ROUNDING_OFFSET
    return difference - turns * _TWO_PI


@inlined
def unpack_bits(bits: int) -> SimdVector:
    """Return bit k of ``bits`` in lane k, as 1.0 or 0.0."""
    if bits == 0:  # true for most pairs, in long runs, so the branch is predictable
        return splat(0.0)
    shifted = to_float(to_int(load(_BIT_SHIFT_FACTORS, 0) * bits))
    return shifted - to_float(to_int(shifted * 0.5)) * 2.0


@inlined
def log2_odds(chi_squared: SimdVector, beta: float) -> SimdVector:
    return minimum(log2(chi_squared) * (beta * -0.5), 30.0)


@inlined
def accumulate_lanes(array: np.ndarray, start: int, values: SimdVector) -> None:
    store(array, start, load(array, start) + values)


class PairTerms(NamedTuple):
    """Likelihood terms of one pair over one block.

    The first three include the sampling weight, and are zero unless both nodes are active.
    """

    cost: SimdVector  # negative log2-likelihood
    residual: SimdVector  # A - p
    variance: SimdVector  # p (1 - p)
    log_odds: SimdVector
    theta_slope: SimdVector  # derivative of the log-odds in the second node's θ
    log_kappa_slope: SimdVector  # derivative of the log-odds in either node's ln κ
    curvature_bound: SimdVector  # bound on the second derivative in θ


class _PairDistance(NamedTuple):
    delta_theta: SimdVector
    inverse_range_squared: SimdVector  # 1 / range²
    chi_squared: SimdVector
    softened_chi_squared: SimdVector


@inlined
def _compute_distance(context: LikelihoodContext, pairs: BlockPairs, pair: int) -> _PairDistance:
    left = pairs.endpoints[np.uintp(pair), 0] * WIDTH
    right = pairs.endpoints[np.uintp(pair), 1] * WIDTH
    delta_theta = subtract_angles(load(context.theta, left), load(context.theta, right))
    smoothing_width = load(context.smoothing_width, left)
    inverse_range = load(context.inverse_kappa, left) * load(context.inverse_kappa, right)
    inverse_range_squared = inverse_range * inverse_range
    chi_squared = (
        delta_theta * delta_theta + smoothing_width * smoothing_width
    ) * inverse_range_squared
    return _PairDistance(
        delta_theta,
        inverse_range_squared,
        chi_squared,
        chi_squared + context.softening * context.softening,
    )


class _BatchOdds(NamedTuple):
    """The odds of a batch of pairs, and their log2."""

    start: int
    size: int
    odds_log2: Any
    odds: Any


@inlined
def compute_batch_odds(
    context: LikelihoodContext, pairs: BlockPairs, start: int, odds_log2: Any, odds: Any
) -> _BatchOdds:
    """Fill the buffers ``odds_log2`` and ``odds`` for the batch of pairs that begins at ``start``."""
    size = min(BATCH_SIZE, len(pairs.weight) - start)
    for index in range(size):
        odds_log2[index] = _compute_distance(context, pairs, start + index).softened_chi_squared
    for index in range(size):
        odds_log2[index] = log2_odds(odds_log2[index], context.beta)
    for index in range(size):
        odds[index] = exp2(odds_log2[index])
    return _BatchOdds(start, size, odds_log2, odds)


@inlined
def compute_pair_terms(
    context: LikelihoodContext, pairs: BlockPairs, batch_odds: _BatchOdds, index: int
) -> PairTerms:
    pair = np.uintp(batch_odds.start + index)
    left = pairs.endpoints[pair, 0] * WIDTH
    right = pairs.endpoints[pair, 1] * WIDTH
    delta_theta, inverse_range_squared, chi_squared, softened_chi_squared = _compute_distance(
        context, pairs, pair
    )
    odds_log2 = batch_odds.odds_log2[index]
    odds = batch_odds.odds[index]
    no_link_probability = 1.0 / (odds + 1.0)
    link_probability = odds * no_link_probability
    weight = load(context.active, left) * load(context.active, right) * pairs.weight[pair]
    linked = unpack_bits(pairs.link_bits[pair])
    slope_factor = context.beta / softened_chi_squared
    return PairTerms(
        (log2(odds + 1.0) - linked * odds_log2) * weight,
        (linked - link_probability) * weight,
        link_probability * no_link_probability * weight,
        odds_log2 * LN2,
        slope_factor * inverse_range_squared * delta_theta,
        slope_factor * chi_squared,
        slope_factor * inverse_range_squared,
    )


@kernel
def _add_gradient(
    context: LikelihoodContext, pairs: BlockPairs, gradient: CoordinateArrays
) -> tuple[float, float]:
    context, pairs, gradient = borrow((context, pairs, gradient))
    cost = 0.0
    log_beta_gradient = 0.0
    for start in range(0, len(pairs.weight), BATCH_SIZE):
        batch_odds = compute_batch_odds(context, pairs, start, allocate_batch(), allocate_batch())
        batch_cost = splat(0.0)
        batch_log_beta_gradient = splat(0.0)
        for index in range(batch_odds.size):
            pair = np.uintp(start + index)
            terms = compute_pair_terms(context, pairs, batch_odds, index)
            left = pairs.endpoints[pair, 0] * WIDTH
            right = pairs.endpoints[pair, 1] * WIDTH
            accumulate_lanes(gradient.theta, left, 0.0 - terms.residual * terms.theta_slope)
            accumulate_lanes(gradient.theta, right, terms.residual * terms.theta_slope)
            accumulate_lanes(gradient.log_kappa, left, terms.residual * terms.log_kappa_slope)
            accumulate_lanes(gradient.log_kappa, right, terms.residual * terms.log_kappa_slope)
            batch_cost = batch_cost + terms.cost
            batch_log_beta_gradient = batch_log_beta_gradient + terms.residual * terms.log_odds
        cost += reduce_sum(batch_cost)
        log_beta_gradient += reduce_sum(batch_log_beta_gradient)
    return -cost * LN2, log_beta_gradient


def compute_log_likelihood(
    context: LikelihoodContext, pairs: PartitionedPairs
) -> tuple[float, CoordinateArrays, float]:
    """Return the log-likelihood, its gradient in the positions, and its derivative in ln β."""
    gradient = _allocate_zeros(context)
    value, log_beta_gradient = np.sum(
        pairs.map_partitions(lambda partition: _add_gradient(context, partition, gradient)), axis=0
    )
    return value, gradient, log_beta_gradient


class LikelihoodDerivatives(NamedTuple):
    """Derivatives of the log-likelihood in each position, and a sample of the gradient's noise."""

    gradient: CoordinateArrays
    information: CoordinateArrays
    # The Fisher information, increased where residuals are large so that Newton steps do not
    # overshoot.
    curvature: CoordinateArrays
    # The gradient with a random sign per pair, constant over time (a wild bootstrap clustered by
    # pair). This cancels the signal, and preserves the noise and its autocorrelation.
    noise: CoordinateArrays


@kernel
def _add_derivatives(
    context: LikelihoodContext,
    pairs: BlockPairs,
    sign_keys: np.ndarray,
    derivatives: LikelihoodDerivatives,
) -> None:
    context, pairs, derivatives = borrow((context, pairs, derivatives))
    for start in range(0, len(pairs.weight), BATCH_SIZE):
        batch_odds = compute_batch_odds(context, pairs, start, allocate_batch(), allocate_batch())
        for index in range(batch_odds.size):
            pair = np.uintp(start + index)
            _, residual, variance, _, theta_slope, log_kappa_slope, curvature_bound = (
                compute_pair_terms(context, pairs, batch_odds, index)
            )
            left = pairs.endpoints[pair, 0]
            right = pairs.endpoints[pair, 1]
            sign = np.float32(1 if sign_keys[left] * sign_keys[right] > 0 else -1)
            absolute_residual = absolute(residual)
            for offset, signed_slope in (
                (left * WIDTH, 0.0 - theta_slope),
                (right * WIDTH, theta_slope),
            ):
                accumulate_lanes(derivatives.gradient.theta, offset, residual * signed_slope)
                accumulate_lanes(derivatives.gradient.log_kappa, offset, residual * log_kappa_slope)
                accumulate_lanes(derivatives.noise.theta, offset, residual * signed_slope * sign)
                accumulate_lanes(
                    derivatives.noise.log_kappa, offset, residual * log_kappa_slope * sign
                )
                accumulate_lanes(
                    derivatives.information.theta, offset, variance * theta_slope * theta_slope
                )
                accumulate_lanes(
                    derivatives.information.log_kappa,
                    offset,
                    variance * log_kappa_slope * log_kappa_slope,
                )
                accumulate_lanes(
                    derivatives.curvature.theta,
                    offset,
                    variance * theta_slope * theta_slope
                    + absolute_residual * curvature_bound * 0.5,
                )
                accumulate_lanes(
                    derivatives.curvature.log_kappa,
                    offset,
                    (variance * log_kappa_slope + absolute_residual * 0.5) * log_kappa_slope,
                )


def compute_derivatives(
    context: LikelihoodContext, pairs: PartitionedPairs, sign_keys: np.ndarray
) -> LikelihoodDerivatives:
    """Sum the derivatives over ``pairs``. ``sign_keys`` has a random int64 per node, repeated by row."""
    derivatives = LikelihoodDerivatives(
        *(_allocate_zeros(context) for _ in LikelihoodDerivatives._fields)
    )
    pairs.map_partitions(
        lambda partition: _add_derivatives(context, partition, sign_keys, derivatives)
    )
    return derivatives
