"""Kalman smoothing, in information form, of random walks observed with Gaussian noise.

All tracks are concatenated in flat arrays, so their posterior precision matrix is tridiagonal.
``step_precision[t]`` is the precision of the step from ``t - 1`` to ``t``; it is zero where a track
starts or jumps. An observation is given by its precision, ``weight``, and by its precision times
its value, ``weighted_values``, so that a missing observation needs no value.
"""

import numpy as np

from hypertraj._utils.simd import inlined, kernel

# Added to each precision, so that an unobserved segment has finite variance.
_PRECISION_JITTER = 1e-9
# Per track. Heuristic: bounds the cost of the binary segmentation in find_jumps.
_MAX_JUMPS = 32


@kernel
def _filter_precisions(
    weight: np.ndarray, step_precision: np.ndarray, gains: np.ndarray, precision: np.ndarray
) -> None:
    """Run the forward pass: write each frame's filtered ``precision``, and each step's gain."""
    running_precision = 0.0
    for t in range(len(step_precision)):
        gain = step_precision[t] / (step_precision[t] + running_precision + _PRECISION_JITTER)
        running_precision = running_precision * gain + weight[t] + _PRECISION_JITTER
        gains[t] = gain
        precision[t] = running_precision


@kernel
def _accumulate_forward(values: np.ndarray, gains: np.ndarray, sums: np.ndarray) -> None:
    """Compute ``sums[t] = gains[t] * sums[t - 1] + values[t]``."""
    running_sum = 0.0
    for t in range(len(values)):
        running_sum = running_sum * gains[t] + values[t]
        sums[t] = running_sum


@kernel
def _accumulate_backward(values: np.ndarray, gains: np.ndarray) -> None:
    """Compute ``values[t] += gains[t + 1] * values[t + 1]`` in place, from the end."""
    running_sum = 0.0
    for t in range(len(values) - 1, -1, -1):
        values[t] += running_sum
        running_sum = values[t] * gains[t]


class Chains:
    """The Gaussian posterior of all tracks, factorised once for any number of right-hand sides.

    ``weight`` is the precision of each observation, and ``tie`` is the precision of each step.
    """

    def __init__(self, weight: np.ndarray, tie: np.ndarray) -> None:
        self._shape = tie.shape
        self._gains = np.empty(tie.size)
        precision = np.empty(tie.size)
        _filter_precisions(weight.ravel(), tie.ravel(), self._gains, precision)
        precision[:-1] += tie.ravel()[1:]
        self._conditional_variance = 1 / precision

    def mean(self, pull: np.ndarray) -> np.ndarray:
        """Return the posterior mean, given ``pull``: each observation's precision times its value."""
        mean = np.empty(pull.size)
        _accumulate_forward(pull.ravel(), self._gains, mean)
        mean *= self._conditional_variance
        _accumulate_backward(mean, self._gains)
        return mean.reshape(self._shape)

    def variance(self) -> np.ndarray:
        """Return the marginal posterior variance of each position."""
        variance = self._conditional_variance.copy()
        _accumulate_backward(variance, self._gains**2)
        return variance.reshape(self._shape)


@inlined
def _find_largest_jump(
    weight: np.ndarray,
    weighted_values: np.ndarray,
    step_precision: np.ndarray,
    threshold: float,
    workspace: np.ndarray,
) -> int:
    """Return the step with the largest jump statistic, or 0 if none exceeds ``threshold``."""
    gains = workspace[0]
    precision_before = workspace[1]
    weighted_sum_before = workspace[2]
    _filter_precisions(weight, step_precision, gains, precision_before)
    _accumulate_forward(weighted_values, gains, weighted_sum_before)
    best_step = 0
    max_statistic = threshold
    precision_after = 0.0  # of the observations from t onwards
    weighted_sum_after = 0.0
    for t in range(len(step_precision) - 1, 0, -1):
        precision_after += weight[t] + _PRECISION_JITTER
        weighted_sum_after += weighted_values[t]
        if step_precision[t] > 0:
            difference = (
                weighted_sum_after / precision_after
                - weighted_sum_before[t - 1] / precision_before[t - 1]
            )
            statistic = (
                difference
                * difference
                / (1 / precision_after + 1 / precision_before[t - 1] + 1 / step_precision[t])
            )
            if statistic > max_statistic:
                best_step = t
                max_statistic = statistic
        gain = step_precision[t] / (step_precision[t] + precision_after)
        precision_after *= gain
        weighted_sum_after *= gain
    return best_step


@kernel
def _segment_tracks(
    weight: np.ndarray,
    weighted_values: np.ndarray,
    step_precision: np.ndarray,
    bounds: np.ndarray,
    thresholds: np.ndarray,
    workspace: np.ndarray,
) -> None:
    for track in range(len(thresholds)):
        track_slice = slice(bounds[track], bounds[track + 1])
        for _ in range(_MAX_JUMPS):
            step = _find_largest_jump(
                weight[track_slice],
                weighted_values[track_slice],
                step_precision[track_slice],
                thresholds[track],
                workspace,
            )
            if step == 0:
                break
            step_precision[bounds[track] + step] = 0


def find_jumps(
    weight: np.ndarray,
    weighted_values: np.ndarray,
    step_precision: np.ndarray,
    starts: np.ndarray,
    threshold: np.ndarray,
) -> np.ndarray:
    """Return a mask of the steps too large for the random walk, found by binary segmentation.

    A step's jump statistic is a squared z-score: the squared difference between the estimates from
    the frames before it and from the frames after it, over the variance of that difference. Track
    ``i`` begins at ``starts[i]`` and uses ``threshold[i]``.
    """
    segmented_precision = step_precision.copy()
    bounds = np.append(starts, step_precision.size)
    workspace = np.empty((3, np.diff(bounds).max()))
    _segment_tracks(
        weight.ravel(),
        weighted_values.ravel(),
        segmented_precision.ravel(),
        bounds,
        threshold,
        workspace,
    )
    return segmented_precision != step_precision
