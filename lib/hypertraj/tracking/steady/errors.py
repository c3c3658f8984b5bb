"""Posterior variances of the tracks: per-node and shared components."""

from typing import NamedTuple

import numpy as np

from hypertraj.coordinates import shorter_way
from hypertraj.tracking.steady.frames import Frames
from hypertraj.tracking.steady.walk import RandomWalkPrior, VarianceComponents

# Variance inflation factors. A track's conditional variance treats its neighbours' tracks as known,
# and its likelihood as Gaussian. These factors correct for that. They were calibrated on
# models.moving, seeds 1 to 16; benchmarks/steady.py measures the coverage on other seeds.
_THETA_INFLATION = 9.0
_LOG_KAPPA_INFLATION = 1.6
_WARP_INFLATION = 1.4
# Standard errors due to misordered nodes, which the curvature does not capture, at an effective
# sample size of 1. For θ the unit is the neighbourhood width. These and the next two constants are
# heuristics that trade coverage for narrow bands; benchmarks/steady.py measures the coverage.
_THETA_ORDERING_ERROR = 3.3
_LOG_KAPPA_ORDERING_ERROR = 0.4
# Added on each side of a jump, which may be only a switch between two local optima among the same
# neighbours.
_JUMP_ORDERING_ERROR = 0.35
# Upper bound on a jump's z-score, per sqrt(effective link count).
_MAX_Z_SCORE_PER_LINK = 2.0


class TrackVariances(NamedTuple):
    theta: VarianceComponents
    log_kappa: VarianceComponents


class CoordinateInformation(NamedTuple):
    """The prior and the information for one coordinate. Arrays have shape (row, lane)."""

    walk: RandomWalkPrior
    information: np.ndarray  # Fisher information of each position, plus its prior precision
    warp_variance: np.ndarray  # variance due to warps of the circle


def _combine_variances(
    frames: Frames, coordinate: CoordinateInformation, inflation: float, ordering_error: float
) -> VarianceComponents:
    walk = coordinate.walk
    conditional = walk.compute_variances(coordinate.information)
    shared = frames.sum_by_node(coordinate.warp_variance * frames.active) / frames.lifetimes
    shared *= _WARP_INFLATION * walk.offset_correlation_time
    offset = (
        shared
        + inflation * conditional.offset
        + ordering_error**2 / walk.get_effective_sample_size() ** 1.5
    )
    return VarianceComponents(offset, inflation * conditional.motion)


def compute_track_variances(
    frames: Frames,
    theta: CoordinateInformation,
    log_kappa: CoordinateInformation,
    neighbourhood: float,
) -> TrackVariances:
    theta_variances = _combine_variances(
        frames, theta, _THETA_INFLATION, _THETA_ORDERING_ERROR * neighbourhood
    )
    jump_variance = np.where(
        theta.walk.has_jumped(), (_JUMP_ORDERING_ERROR * neighbourhood) ** 2, 0
    )
    return TrackVariances(
        theta=theta_variances._replace(
            motion=theta_variances.motion + frames.broadcast_nodes(jump_variance)
        ),
        log_kappa=_combine_variances(
            frames, log_kappa, _LOG_KAPPA_INFLATION, _LOG_KAPPA_ORDERING_ERROR
        ),
    )


def inflate_jump_variances(
    frames: Frames, walk: RandomWalkPrior, theta: np.ndarray, variances: VarianceComponents
) -> VarianceComponents:
    """Raise the variances to allow for spurious jumps, which one or two persistent links can cause."""
    steps = shorter_way(np.diff(theta.ravel(), prepend=0)).reshape(theta.shape)
    steps[frames.first_row, 0] = 0
    squared_jumps = frames.sum_by_node(steps**2 * walk.jumps * frames.active)
    move_variance = squared_jumps / (
        _MAX_Z_SCORE_PER_LINK**2 * frames.mean_degree * walk.get_effective_sample_size()
    )
    return variances._replace(
        motion=np.maximum(variances.motion, frames.broadcast_nodes(move_variance / 2))
    )
