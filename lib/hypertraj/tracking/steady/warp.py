"""Smooth warps of the circle, which updates of single nodes hardly find.

A warp adds f(θ) to every angle, and ln(1 + f′) / 2 to every ln κ. An arc then scales by the same
factor as its nodes' connection ranges, so only the rare long links constrain it. That makes the
warp the largest component of any embedding's error. It is fitted to the links alone, because the
motion prior would always favour compressing the arcs where nodes move.

f is a Fourier series in sin mθ and cos mθ, whose coefficients come from a regression over the
pairs. Two kinds of nuisance terms absorb effects that could be confounded with a warp: a shift of
each hub, and an intercept for each bin of log-odds, which absorbs misfit in the decay of the link
probability with distance.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from hypertraj._utils.simd import (
    BATCH_SIZE,
    WIDTH,
    allocate_batch,
    borrow,
    inlined,
    kernel,
    load,
    reduce_sum,
)
from hypertraj.coordinates import shorter_way, wrap_angle
from hypertraj.tracking.steady.frames import BlockPairs, Frames
from hypertraj.tracking.steady.likelihood import (
    CoordinateArrays,
    LikelihoodContext,
    PairTerms,
    accumulate_lanes,
    compute_batch_odds,
    compute_pair_terms,
)
from hypertraj.tracking.steady.pairs import PartitionedPairs

# The sines fill one SIMD vector, and the cosines another.
_HARMONICS = np.arange(1, WIDTH + 1)
_BASIS_SIZE = 2 * WIDTH
# The sizes and bounds below are heuristics that trade resolution for run time. benchmarks/steady.py
# measures the accuracy and coverage that they give.
_CELL_COUNT = 128  # equal arcs, within which the regression treats a basis function as constant
_CELL_CENTRES = (np.arange(_CELL_COUNT) + 0.5) * (2 * np.pi / _CELL_COUNT)
_HUB_COUNT = 24
_ODDS_BIN_COUNT = 12  # each one unit of log-odds wide, from zero downwards
# The last two terms are shared by all nodes that are not hubs.
_NUISANCE_TERM_COUNT = _ODDS_BIN_COUNT + 2 * (_HUB_COUNT + 1)
_CHUNK_PAIRS = 2**15  # pairs summed in single precision before adding to the float64 total
_MAX_WARP_SLOPE = 0.4  # maximum |f′| per step; at 1 the warp would stop being invertible
_GRID = np.linspace(0, 2 * np.pi, 4097)  # on which f is tabulated


def _find_cells(theta: np.ndarray) -> np.ndarray:
    return (wrap_angle(theta) * (_CELL_COUNT / (2 * np.pi))).astype(np.intp) % _CELL_COUNT


def _build_fourier_basis(theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the Fourier basis at ``theta`` and its derivative, each of shape (angle, basis)."""
    sine = np.sin(theta[:, None] * _HARMONICS)
    cosine = np.cos(theta[:, None] * _HARMONICS)
    return np.hstack([sine, cosine]), np.hstack([_HARMONICS * cosine, -_HARMONICS * sine])


@cache
def _compute_responses() -> np.ndarray:
    """Return the derivative of a pair's -ln χ in each coefficient, of shape (cell pair, basis)."""
    shift, slope = _build_fourier_basis(_CELL_CENTRES)
    delta_theta = shorter_way(_CELL_CENTRES[:, None] - _CELL_CENTRES) + np.eye(_CELL_COUNT)
    response = (slope[:, None] + slope) / 2 - (shift[:, None] - shift) / delta_theta[:, :, None]
    response[np.diag_indices(_CELL_COUNT)] = 0
    return response.reshape(-1, _BASIS_SIZE).astype(np.float32)


class _WarpNormalEquations(NamedTuple):
    """The regression's normal equations, with the Fourier part accumulated by pair of cells."""

    cell_gradient: np.ndarray
    cell_information: np.ndarray
    term_gradient: np.ndarray
    term_information: np.ndarray  # over (term, term)
    cross_information: np.ndarray  # over (term, basis)


@inlined
def _add_pair(
    terms: PairTerms,
    left: int,
    right: int,
    cell: np.ndarray,
    hub_term: np.ndarray,
    responses: np.ndarray,
    sums: _WarpNormalEquations,
) -> None:
    weighted = terms.variance * terms.log_kappa_slope
    information = reduce_sum(weighted * terms.log_kappa_slope) + 1e-12
    gradient = reduce_sum(terms.residual * terms.log_kappa_slope)
    slope = reduce_sum(weighted * terms.theta_slope) / information
    log_odds = reduce_sum(weighted * terms.log_kappa_slope * terms.log_odds) / information
    cell_pair = cell[left] * _CELL_COUNT + cell[right]
    sums.cell_gradient[cell_pair] += gradient
    sums.cell_information[cell_pair] += information

    odds_bin = min(max(int(-log_odds), 0), _ODDS_BIN_COUNT - 1)
    term = (odds_bin, hub_term[left], hub_term[right], hub_term[left] + 1, hub_term[right] + 1)
    effect = (1.0, 1.0, 1.0, -slope, slope)
    for a in range(len(term)):
        sums.term_gradient[term[a]] += gradient * effect[a]
        for b in range(len(term)):
            sums.term_information[term[a], term[b]] += information * effect[a] * effect[b]
        for basis_offset in (0, WIDTH):
            response = load(responses, cell_pair * _BASIS_SIZE + basis_offset)
            accumulate_lanes(
                sums.cross_information,
                term[a] * _BASIS_SIZE + basis_offset,
                response * (information * effect[a]),
            )


@kernel
def _add_pairs(
    context: LikelihoodContext,
    pairs: BlockPairs,
    cell: np.ndarray,
    hub_term: np.ndarray,
    responses: np.ndarray,
    sums: _WarpNormalEquations,
) -> None:
    context, pairs, cell, hub_term, responses, sums = borrow(
        (context, pairs, cell, hub_term, responses, sums)
    )
    for start in range(0, len(pairs.weight), BATCH_SIZE):
        batch_odds = compute_batch_odds(context, pairs, start, allocate_batch(), allocate_batch())
        for index in range(batch_odds.size):
            pair = np.uintp(start + index)
            terms = compute_pair_terms(context, pairs, batch_odds, index)
            left = pairs.endpoints[pair, 0]
            right = pairs.endpoints[pair, 1]
            _add_pair(terms, left, right, cell, hub_term, responses, sums)


def _sum_partition(
    context: LikelihoodContext, cell: np.ndarray, hub_term: np.ndarray, pairs: BlockPairs
) -> _WarpNormalEquations:
    sums = _WarpNormalEquations(
        cell_gradient=np.zeros(_CELL_COUNT**2),
        cell_information=np.zeros(_CELL_COUNT**2),
        term_gradient=np.zeros(_NUISANCE_TERM_COUNT),
        term_information=np.zeros((_NUISANCE_TERM_COUNT, _NUISANCE_TERM_COUNT)),
        cross_information=np.zeros((_NUISANCE_TERM_COUNT, _BASIS_SIZE), np.float32),
    )
    cross_information = np.zeros(sums.cross_information.shape)
    for start in range(0, len(pairs.weight), _CHUNK_PAIRS):
        chunk = BlockPairs(*(field[start : start + _CHUNK_PAIRS] for field in pairs))
        _add_pairs(context, chunk, cell, hub_term, _compute_responses(), sums)
        cross_information += sums.cross_information
        sums.cross_information[:] = 0
    return sums._replace(cross_information=cross_information)


def _regress_warp(
    frames: Frames, context: LikelihoodContext, pairs: PartitionedPairs
) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients' gradient and information, with the nuisance terms profiled out."""
    rank = np.argsort(np.argsort(-frames.sum_by_node(frames.degree**2), kind="stable"))
    hub_term = _ODDS_BIN_COUNT + 2 * np.minimum(rank, _HUB_COUNT)
    cell = _find_cells(context.theta[:, WIDTH // 2])
    partial_sums = pairs.map_partitions(
        partial(_sum_partition, context, cell, hub_term[frames.node_of_row])
    )
    sums = _WarpNormalEquations(*map(np.add.reduce, zip(*partial_sums, strict=True)))
    responses = _compute_responses()
    cross_information = sums.cross_information
    # The identity is a ridge penalty, needed because some terms are collinear.
    nuisance_information = sums.term_information + np.eye(_NUISANCE_TERM_COUNT)
    damped = nuisance_information + 1e-3 * np.diag(nuisance_information.diagonal())
    projection = np.linalg.solve(damped, cross_information).T
    gradient = sums.cell_gradient @ responses - projection @ sums.term_gradient
    information = responses.T * sums.cell_information @ responses - projection @ cross_information
    return gradient, information


class AngularWarp:
    """The Gaussian approximation to the posterior of the warp's Fourier coefficients.

    ``prior_weights`` is each position's weight in the uniform prior on angles, under which a warp
    has the log-density Σ ln(1 + f′).
    """

    def __init__(
        self,
        frames: Frames,
        context: LikelihoodContext,
        pairs: PartitionedPairs,
        prior_weights: np.ndarray,
    ) -> None:
        gradient, information = _regress_warp(frames, context, pairs)
        cell_weights = np.bincount(
            _find_cells(context.theta).ravel(), prior_weights.ravel(), _CELL_COUNT
        )
        self._cell_fractions = cell_weights / cell_weights.sum()
        cell_weights += cell_weights.mean() / 4  # bounds the warp of an empty arc
        _, slope = _build_fourier_basis(_CELL_CENTRES)
        self._covariance = np.linalg.inv(information + slope.T * cell_weights @ slope)
        self._coefficients = self._covariance @ (gradient + cell_weights @ slope)

    def compute_newton_step(self, theta: np.ndarray) -> CoordinateArrays:
        """Return the change in every position under one Newton step."""
        shift, slope = (basis @ self._coefficients for basis in _build_fourier_basis(_GRID))
        scale = _MAX_WARP_SLOPE / max(np.abs(slope).max(), _MAX_WARP_SLOPE)
        wrapped = wrap_angle(theta)
        return CoordinateArrays(
            np.interp(wrapped, _GRID, scale * shift),
            np.interp(wrapped, _GRID, np.log1p(scale * slope) / 2),
        )

    def compute_variances(self, theta: np.ndarray) -> CoordinateArrays:
        """Return each position's variance due to the warp, relative to the mean over positions."""
        cell = _find_cells(theta)
        shift, slope = _build_fourier_basis(_CELL_CENTRES)
        variances = []
        for effect in (shift, slope / 2):
            centred = effect - self._cell_fractions @ effect
            variances.append((centred @ self._covariance * centred).sum(axis=1)[cell])
        return CoordinateArrays(*variances)
