"""Rescaled range (R/S) analysis, which P1's App. D mentions."""

import numpy as np

from hypertraj.compiled import cached
from hypertraj.series.estimators.moments import fit_log_log_slope
from hypertraj.series.rows import group_by_gap_pattern

# Heuristic: small windows bias R/S, and each additional size costs one pass over the path.
# tests/series/estimators/test_rescaled_range.py compares the result with nolds on these windows.
_MIN_WINDOW = 8
_N_WINDOW_SIZES = 10


@cached()
def _compute_rescaled_range(row: np.ndarray, start: int, end: int) -> float:
    """Return R/S of the increments from ``start`` to ``end``, or NaN if equal up to rounding."""
    window_size = end - start
    mean_step = (row[end] - row[start]) / window_size
    min_deviation = max_deviation = sum_of_squares = 0.0
    for t in range(start + 1, end + 1):
        cumulative_deviation = row[t] - row[start] - mean_step * (t - start)
        min_deviation = min(min_deviation, cumulative_deviation)
        max_deviation = max(max_deviation, cumulative_deviation)
        sum_of_squares += (row[t] - row[t - 1] - mean_step) ** 2
    if sum_of_squares <= 1e-28 * window_size:
        return np.nan
    return (max_deviation - min_deviation) / np.sqrt(sum_of_squares / window_size)


@cached()
def _compute_mean_rescaled_ranges(rows: np.ndarray, window_sizes: np.ndarray) -> np.ndarray:
    """Return the mean R/S over non-overlapping gap-free windows, of shape (row, window size)."""
    means = np.empty((len(rows), len(window_sizes)))
    for i, row in enumerate(rows):
        for j, window_size in enumerate(window_sizes):
            total = 0.0
            count = 0
            start = 0
            for end in range(len(row)):
                if np.isnan(row[end]):
                    start = end + 1
                elif end - start == window_size:
                    ratio = _compute_rescaled_range(row, start, end)
                    if not np.isnan(ratio):
                        total += ratio
                        count += 1
                    start = end
            means[i, j] = total / count
    return means


def estimate_rescaled_range_hurst(rows: np.ndarray) -> np.ndarray:
    """Return the slope of log R/S against log window, over windows that hold no gap.

    The windows have ten sizes, from 8 steps to half the path. This is the classical estimator,
    with no correction for its bias.
    """
    slopes = np.full(len(rows), np.nan)
    for row_indices, group in group_by_gap_pattern(rows):
        max_window = max((group.shape[1] - 1) // 2, _MIN_WINDOW)
        geometric_sizes = np.geomspace(_MIN_WINDOW, max_window, _N_WINDOW_SIZES)
        window_sizes = np.unique(geometric_sizes.round().astype(np.int64))
        slopes[row_indices] = fit_log_log_slope(
            window_sizes, _compute_mean_rescaled_ranges(group, window_sizes)
        )
    return slopes
