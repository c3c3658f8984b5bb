"""The motion prior of one coordinate: a random walk with rare jumps, estimated from the links."""

from typing import NamedTuple

import numpy as np

from hypertraj._utils.simd import WIDTH
from hypertraj.tracking.steady.chains import Chains, find_jumps
from hypertraj.tracking.steady.frames import Frames

# Heuristics. The threshold trades missed jumps for spurious ones, and the others set the range and
# resolution of the search for the step precision. tests/tracking/steady/test_smooth.py exercises
# both.
_JUMP_THRESHOLD = 30.0  # a squared z-score
_PRECISION_SEARCH_RATIO = 2.0  # between consecutive values in the search
_MIN_RELATIVE_PRECISION = 0.05  # as a multiple of the mean information per position
_MAX_RELATIVE_PRECISION = 1.0  # the same, divided by the squared number of snapshots


class VarianceComponents(NamedTuple):
    offset: np.ndarray  # of each node's mean position
    motion: np.ndarray  # of each position about that mean, over (row, lane)


class RandomWalkPrior:
    """The precision of the steps, the jumps, and the correlation times of the links.

    The likelihood treats frames as independent, so it overstates the information in persistent
    links. Precisions here are on the likelihood's scale: the variance that they imply must be
    multiplied by ``correlation_time``.

    Attributes
    ----------
    step_precision : float
        The precision of a step of one snapshot.
    jumps : ndarray
        Mask of the steps that the prior does not constrain, over (row, lane).
    correlation_time : float
        The number of frames per independent observation of a change in position.
    offset_correlation_time : float
        The same for a node's mean position, to which constant links also contribute.
    """

    def __init__(self, frames: Frames) -> None:
        self._frames = frames
        self._inverse_interval = frames.broadcast_frames(
            1 / np.diff(frames.snapshot_of_frame, prepend=-1)
        )
        self._inverse_interval[frames.first_row, 0] = 0
        self.step_precision = np.inf
        self.jumps = np.zeros(self._inverse_interval.shape, bool)
        self.correlation_time = 1.0
        self.offset_correlation_time = 1.0

    def get_step_precisions(self, step_precision: float | None = None) -> np.ndarray:
        """Return the prior precision of every step: zero at a jump and at the start of a track."""
        step_precision = min(step_precision or self.step_precision, 1e9)
        return np.where(self.jumps, 0, self._inverse_interval * np.float32(step_precision))

    def clip_to_lifetimes(self, correlation_time: float | np.ndarray) -> np.ndarray:
        """Return ``correlation_time`` for each node, capped at the node's number of frames."""
        return np.minimum(correlation_time, self._frames.lifetimes)

    def get_effective_sample_size(self) -> np.ndarray:
        """Return the number of independent snapshots equivalent to each node's lifetime."""
        return self._frames.lifetimes / self.clip_to_lifetimes(self.offset_correlation_time)

    def has_jumped(self) -> np.ndarray:
        return self._frames.sum_by_node(self.jumps * self._frames.active) > 0

    def update_hyperparameters(
        self, values: np.ndarray, gradient: np.ndarray, information: np.ndarray, noise: np.ndarray
    ) -> None:
        """Update all attributes from the quadratic expansion of the likelihood about ``values``."""
        weighted_values = information * values + gradient
        self.step_precision = self._select_step_precision(
            values, weighted_values, information, noise
        )
        self._estimate_correlation_times(information, noise)
        precisions_without_jumps = self._inverse_interval * np.float32(self.step_precision)
        threshold = _JUMP_THRESHOLD * self.clip_to_lifetimes(self.correlation_time)
        starts = self._frames.first_row * WIDTH
        self.jumps = find_jumps(
            information, weighted_values, precisions_without_jumps, starts, threshold
        )

    def _select_step_precision(
        self,
        values: np.ndarray,
        weighted_values: np.ndarray,
        information: np.ndarray,
        noise: np.ndarray,
    ) -> float:
        """Minimise Mallows's Cp estimate of the tracks' squared error by local search.

        Cp is the misfit plus twice the part of the fit that noise alone would produce. ``noise``
        has the autocorrelation of the links, so slow link turnover is not mistaken for motion.
        Nodes are weighted by degree, because a track with few links can overfit each, which hides
        their noise.
        """
        gradient = weighted_values - information * values

        def estimate_risk(step_precision: float) -> float:
            chains = Chains(information, self.get_step_precisions(step_precision))
            change = chains.mean(weighted_values) - values
            fitted_noise = chains.mean(noise)
            terms = change * (information * change - 2 * gradient) + 2 * noise * fitted_noise
            return float(self._frames.sum_by_node(terms) @ self._frames.mean_degree)

        mean_information = float(information.sum(dtype=float) / self._frames.lifetimes.sum()) + 1e-9
        min_precision = _MIN_RELATIVE_PRECISION * mean_information
        max_precision = (
            _MAX_RELATIVE_PRECISION * mean_information * len(self._frames.frame_of_snapshot) ** 2
        )
        # The search starts at high precision. Flight networks have a second minimum at low
        # precision, which follows daily disruptions.
        best_precision = float(np.clip(self.step_precision, min_precision, max_precision))
        min_risk = estimate_risk(best_precision)
        for ratio in (1 / _PRECISION_SEARCH_RATIO, _PRECISION_SEARCH_RATIO):
            while (
                min_precision < best_precision * ratio < max_precision
                and (trial_risk := estimate_risk(best_precision * ratio)) < min_risk
            ):
                best_precision *= ratio
                min_risk = trial_risk
        return best_precision

    def _estimate_correlation_times(self, information: np.ndarray, noise: np.ndarray) -> None:
        """Compare the fit to ``noise`` with its expectation for independent frames."""
        frames = self._frames
        chains = Chains(information, self.get_step_precisions())
        node_information = frames.sum_by_node(information) + 1e-6
        squared_noise_sum = frames.sum_by_node(noise) ** 2
        self.offset_correlation_time = max(squared_noise_sum.sum() / node_information.sum(), 1.0)
        observed = (
            frames.sum_by_node(noise * chains.mean(noise)) - squared_noise_sum / node_information
        )
        expected = frames.sum_by_node(information * chains.variance()) - 1
        weight = np.sqrt(node_information / self._frames.lifetimes)
        if weight @ expected > 0:
            self.correlation_time = float(
                np.clip(weight @ observed / (weight @ expected), 1, frames.n_frames)
            )

    def compute_variances(self, information: np.ndarray) -> VarianceComponents:
        """Return each track's variance conditional on all the other tracks."""
        frames = self._frames
        variance = Chains(information, self.get_step_precisions()).variance()
        offset_variance = 1 / frames.sum_by_node(information)
        motion_variance = np.maximum(variance - frames.broadcast_nodes(offset_variance), 0)
        # Each segment between jumps has its own mean position.
        correlation_time = np.where(
            self.has_jumped(),
            max(self.offset_correlation_time, self.correlation_time),
            # A low step precision overfits the noise, which biases correlation_time downwards.
            max(self.offset_correlation_time**0.5, self.correlation_time),
        )
        return VarianceComponents(
            offset=offset_variance * self.clip_to_lifetimes(self.offset_correlation_time),
            motion=motion_variance
            * frames.broadcast_nodes(self.clip_to_lifetimes(correlation_time)),
        )
