"""The joint log-posterior of all tracks, as a function of one parameter vector."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hypertraj._utils.simd import kernel
from hypertraj.tracking.steady.chains import Chains
from hypertraj.tracking.steady.frames import Frames
from hypertraj.tracking.steady.lbfgs import dot
from hypertraj.tracking.steady.likelihood import (
    CoordinateArrays,
    DistanceSmoothing,
    LikelihoodContext,
    compute_log_likelihood,
)
from hypertraj.tracking.steady.pairs import PartitionedPairs

# Range of a fitted β. A β given by the caller is not clipped to it: check_settings bounds that by
# the embedder's limit of 25 (embedding/temperature.py). The S1 model requires β > 1, and μ tends to
# 0 there. The upper bound keeps β finite when distance separates linked from unlinked pairs
# perfectly. Both values are heuristics, not derived from the embedder's limits and not set by a
# benchmark, so on a very cold network smooth can report a lower β than track.
MIN_FITTED_BETA = 1.05
MAX_FITTED_BETA = 10.0
_MAX_LOG_BETA = 10  # only keeps exp(ln β) from overflowing in a trial step
_MAX_ABS_LOG_KAPPA = 16.0  # beyond this, χ² could overflow single precision


class TrackParameters(NamedTuple):
    """The parameters of the joint fit.

    A pair's log-odds are ``beta * (log_kappa[i] + log_kappa[j] + log_density - ln(distance))``.
    """

    theta: np.ndarray  # over (row, lane), not wrapped
    log_kappa: np.ndarray  # over (row, lane); ln κ up to a constant per frame
    log_density: np.ndarray  # per frame; sets the frame's expected number of links
    beta: float

    def build_context(self, frames: Frames, smoothing: DistanceSmoothing) -> LikelihoodContext:
        log_kappa = self.log_kappa.astype(np.float32) + frames.broadcast_frames(
            self.log_density / 2
        )
        log_kappa.clip(-_MAX_ABS_LOG_KAPPA, _MAX_ABS_LOG_KAPPA, out=log_kappa)
        theta = self.theta.astype(np.float32)
        beta = np.float32(self.beta)
        softening = np.float32(smoothing.softening)
        return LikelihoodContext(
            theta, np.exp(-log_kappa), smoothing.angular_width, frames.active, beta, softening
        )

    def to_vector(self) -> np.ndarray:
        return _ParameterBlocks(
            self.theta, self.log_kappa, self.log_density, math.log(self.beta)
        ).concatenate()


class _ParameterBlocks(NamedTuple):
    """The named blocks of a parameter vector: a point, a gradient or a step."""

    theta: np.ndarray
    log_kappa: np.ndarray
    log_density: np.ndarray
    log_beta: float

    def concatenate(self) -> np.ndarray:
        return np.concatenate(
            [self.theta.ravel(), self.log_kappa.ravel(), self.log_density, [self.log_beta]]
        )


@kernel
def _add_walk_prior(values: np.ndarray, step_precision: np.ndarray, gradient: np.ndarray) -> float:
    """Add the random-walk prior's gradient to ``gradient``, and return its log-density."""
    quadratic_form = 0.0
    for t in range(1, len(values)):
        step = values[t] - values[t - 1]
        weighted_step = step_precision[t] * step
        gradient[t - 1] += weighted_step
        gradient[t] -= weighted_step
        quadratic_form += weighted_step * step
    return -quadratic_form / 2


@dataclass(frozen=True)
class TrackPosterior:
    """The likelihood and the priors, with the hyperparameters of one round of the fit."""

    frames: Frames
    pairs: PartitionedPairs
    smoothing: DistanceSmoothing
    step_precisions: CoordinateArrays
    prior_precisions: CoordinateArrays  # of each position
    prior_log_kappa: np.ndarray
    curvature: CoordinateArrays  # diagonal approximation to the likelihood's negative Hessian
    learns_beta: bool

    def _split_vector(self, vector: np.ndarray) -> _ParameterBlocks:
        shape = self.frames.active.shape
        theta, log_kappa = vector[: 2 * math.prod(shape)].reshape(2, *shape)
        return _ParameterBlocks(
            theta, log_kappa, vector[-1 - self.frames.n_frames : -1], vector[-1]
        )

    def to_parameters(self, vector: np.ndarray) -> TrackParameters:
        point = self._split_vector(vector)
        beta = math.exp(min(point.log_beta, _MAX_LOG_BETA))
        if self.learns_beta:
            beta = min(max(beta, MIN_FITTED_BETA), MAX_FITTED_BETA)
        return TrackParameters(point.theta, point.log_kappa, point.log_density, beta)

    def evaluate(self, vector: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the value and the gradient."""
        tracks = self.to_parameters(vector)
        context = tracks.build_context(self.frames, self.smoothing)
        value, gradient, log_beta_gradient = compute_log_likelihood(context, self.pairs)
        log_density_gradient = self.frames.sum_by_frame(gradient.log_kappa) / 2
        is_at_bound = tracks.beta == (MAX_FITTED_BETA if log_beta_gradient > 0 else MIN_FITTED_BETA)
        if is_at_bound or not self.learns_beta:
            log_beta_gradient = 0.0

        deviation = tracks.log_kappa - self.prior_log_kappa
        weighted_deviation = self.prior_precisions.log_kappa * deviation
        value -= dot(weighted_deviation, deviation) / 2
        theta_gradient = gradient.theta.astype(float)
        log_kappa_gradient = gradient.log_kappa - weighted_deviation
        value += _add_walk_prior(
            tracks.theta.ravel(), self.step_precisions.theta.ravel(), theta_gradient.ravel()
        )
        value += _add_walk_prior(
            tracks.log_kappa.ravel(),
            self.step_precisions.log_kappa.ravel(),
            log_kappa_gradient.ravel(),
        )
        return value, _ParameterBlocks(
            theta_gradient, log_kappa_gradient, log_density_gradient, log_beta_gradient
        ).concatenate()

    @cached_property
    def _chains(self) -> list[Chains]:
        return [
            Chains(self.curvature[axis] + self.prior_precisions[axis], self.step_precisions[axis])
            for axis in (0, 1)
        ]

    @cached_property
    def _log_density_curvature(self) -> np.ndarray:
        return self.frames.sum_by_frame(self.curvature.log_kappa) / 2 + 1

    def precondition(self, vector: np.ndarray) -> np.ndarray:
        """Return each track's Newton step with all other tracks held fixed (block Jacobi)."""
        gradient = self._split_vector(vector)
        theta_chains, log_kappa_chains = self._chains
        theta = theta_chains.mean(gradient.theta)
        log_kappa = log_kappa_chains.mean(gradient.log_kappa)
        log_density = gradient.log_density / self._log_density_curvature
        log_beta = gradient.log_beta / (3 * self.frames.n_links.sum())
        return _ParameterBlocks(theta, log_kappa, log_density, log_beta).concatenate()
