"""The Gaussian likelihood of many paths under many models with stationary increments.

Paths with gaps use the Kalman filter. Paths without gaps need quadratic forms in the inverse of a
Toeplitz matrix T, which is never formed. By the Gohberg-Semencul formula, v inv(T) = A A' - B B'.
Here A and B are lower triangular Toeplitz matrices, whose first columns are the prediction filter
(1, a1, ..., ap) and (0, ap, ..., a1), and v is the prediction error variance. ``columns`` holds
those two columns, divided by √v.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from hypertraj.compiled import cached
from hypertraj.series.fbm.covariance import compute_step_autocovariance
from hypertraj.series.fbm.kalman import build_markov_fbm, run_kalman_filter
from hypertraj.series.rows import count_points, group_by_gap_pattern, iter_batch_slices

# Heuristic limit on run time: the Levinson-Durbin recursion is O(n²) per model.
MAX_POINTS = 50_000
# The start and the drift use two degrees of freedom and the scale a third, so H needs a fourth.
_MIN_POINTS = 4
# Ratio of consecutive rates in the Markov approximation, whose variogram is then accurate to 1%.
# tests/series/fbm/test_likelihood.py compares the result with the dense likelihood.
_RATE_RATIO = 3.0

_kernel = cached(fastmath={"reassoc", "contract"})


@_kernel
def _compute_dot_product(a: np.ndarray, b: np.ndarray) -> float:
    """Return the dot product, truncated to the length of the shorter array."""
    total = 0.0
    for i in range(min(len(a), len(b))):
        total += a[i] * b[i]
    return total


@_kernel
def solve_levinson_durbin(
    autocovariance: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return ``columns`` and ln det T for each of the increasing matrix ``sizes``.

    scipy's solve_toeplitz returns no determinant, and would restart the recursion for each size.
    """
    n = sizes[-1]
    columns = np.zeros((len(sizes), 2, n))
    log_dets = np.empty(len(sizes))
    # The filter is kept in both directions, so that every loop runs forwards and vectorises.
    forward_filter = np.zeros(n)
    backward_filter = np.zeros(n)
    forward_filter[0] = 1.0
    backward_filter[n - 1] = 1.0
    variance = autocovariance[0]
    log_det = 0.0
    size_index = 0
    for size in range(1, n + 1):
        log_det += np.log(variance)
        if size == sizes[size_index]:
            scale = 1 / np.sqrt(variance)
            for k in range(size):
                columns[size_index, 0, k] = forward_filter[k] * scale
                columns[size_index, 1, k] = forward_filter[size - k] * scale if k > 0 else 0.0
            log_dets[size_index] = log_det
            size_index += 1
        if size < n:
            reflection = (
                -_compute_dot_product(backward_filter[n - size :], autocovariance[1:]) / variance
            )
            reversed_filter = backward_filter[n - size - 1 :]
            for k in range(size + 1):
                previous = forward_filter[k]
                forward_filter[k] = previous + reflection * reversed_filter[k]
                reversed_filter[k] += reflection * previous
            variance *= 1 - reflection**2
    return columns, log_dets


@_kernel
def compute_quadratic_forms(
    filtered: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Given A'x and B'x for each row x, return x' inv(T) x and 1' inv(T) x."""
    n = columns.shape[1]
    self_products = np.zeros(len(filtered))
    ones_products = np.zeros(len(filtered))
    filtered_ones = np.empty(n)
    for side, sign in enumerate((1.0, -1.0)):
        total = 0.0
        for k in range(n):
            total += columns[side, k]
            filtered_ones[n - 1 - k] = total
        for i in range(len(filtered)):
            row = filtered[i, side, :n]
            self_products[i] += sign * _compute_dot_product(row, row)
            ones_products[i] += sign * _compute_dot_product(row, filtered_ones)
    return self_products, ones_products


class LikelihoodStatistics(NamedTuple):
    """Sufficient statistics of a path x with inverse covariance W, each over (path, model).

    t is the ramp, the path that increases by 1 at each step.
    """

    path_quadratic: np.ndarray  # x'Wx
    cross_term: np.ndarray  # t'Wx
    ramp_quadratic: np.ndarray  # t'Wt
    log_det: np.ndarray  # of the covariance


def _compute_restricted_log_likelihood(
    statistics: LikelihoodStatistics, n_points: int
) -> np.ndarray:
    """Return the log-likelihood maximised over the scale, with the drift integrated out (REML)."""
    degrees_of_freedom = n_points - 2
    residual_quadratic = (
        statistics.path_quadratic - statistics.cross_term**2 / statistics.ramp_quadratic
    )
    # Linear up to rounding error.
    residual_quadratic[residual_quadratic <= 1e-12 * statistics.path_quadratic] = np.nan
    log_det = statistics.log_det + np.log(statistics.ramp_quadratic)
    return (
        -(
            degrees_of_freedom * (np.log(2 * np.pi * residual_quadratic / degrees_of_freedom) + 1)
            + log_det
        )
        / 2
    )


class _GapFreePaths:
    """Paths of equal length without gaps, whose increments have a Toeplitz covariance."""

    def __init__(self, rows: np.ndarray) -> None:
        self.n_steps = rows.shape[1] - 1
        self.fft_length = fft.next_fast_len(2 * self.n_steps, real=True)
        increments_with_ramp = np.vstack([np.diff(rows), np.ones(self.n_steps)])
        self.spectra = fft.rfft(increments_with_ramp, self.fft_length)[:, None]

    def compute_log_likelihood(self, columns: np.ndarray, log_det: np.ndarray) -> np.ndarray:
        columns = np.ascontiguousarray(columns[:, : self.n_steps])
        filters = fft.rfft(columns, self.fft_length).conj()
        path_quadratic, cross_term = np.empty((2, len(self.spectra)))
        for batch in iter_batch_slices(len(self.spectra), 2 * self.fft_length):
            filtered = fft.irfft(self.spectra[batch] * filters, self.fft_length)
            path_quadratic[batch], cross_term[batch] = compute_quadratic_forms(filtered, columns)
        statistics = LikelihoodStatistics(
            path_quadratic[:-1], cross_term[:-1], ramp_quadratic=path_quadratic[-1], log_det=log_det
        )
        return _compute_restricted_log_likelihood(statistics, self.n_steps + 1)


def compute_toeplitz_log_likelihood(groups: list[np.ndarray], models: np.ndarray) -> np.ndarray:
    """Return the exact log-likelihood over (path, model), for groups of paths without gaps.

    ``models`` holds autocovariances of the increments, up to a factor, over (model, lag). Each
    model costs O(n²) once, plus O(n log n) per path.
    """
    gap_free_groups = [_GapFreePaths(rows) for rows in groups]
    sizes, size_indices = np.unique(
        [paths.n_steps for paths in gap_free_groups], return_inverse=True
    )
    log_likelihood = np.empty((sum(map(len, groups)), len(models)))
    for column, model in enumerate(models):
        columns, log_dets = solve_levinson_durbin(model, sizes)
        group_results = [
            paths.compute_log_likelihood(columns[size_index], log_dets[size_index])
            for paths, size_index in zip(gap_free_groups, size_indices, strict=True)
        ]
        log_likelihood[:, column] = np.concatenate(group_results)
    return log_likelihood


def _compute_markov_log_likelihood(rows: np.ndarray, hurst: np.ndarray) -> np.ndarray:
    """Return the restricted log-likelihood of rows with the same gap pattern, by Kalman filter.

    The cost does not depend on the gap pattern.
    """
    span = rows.shape[1]
    n_slow_rates = np.ceil(np.log(span) / np.log(_RATE_RATIO))
    models = build_markov_fbm(hurst, _RATE_RATIO ** np.arange(1, -n_slow_rates - 2, -1))
    log_likelihood = np.empty((len(rows), len(hurst)))
    for batch in iter_batch_slices(len(rows), models.state_variances.size, max_elements=2**15):
        displacements = rows[batch] - rows[batch, :1]
        filtered = run_kalman_filter(displacements, np.full(len(displacements), span), models)
        statistics = LikelihoodStatistics(
            filtered.path_quadratic, filtered.cross_term, filtered.ramp_quadratic, filtered.log_det
        )
        log_likelihood[batch] = _compute_restricted_log_likelihood(
            statistics, int(count_points(rows[0]))
        )
    return log_likelihood


def compute_fbm_log_likelihood(rows: np.ndarray, hurst: np.ndarray) -> np.ndarray:
    """Return the restricted log-likelihood of fBm with a drift, over (path, ``hurst``).

    It is maximised over the scale, and conditional on the first point. It is NaN for a straight
    line, and for a path with fewer than four points.
    """
    groups = list(group_by_gap_pattern(rows))
    if any(group.shape[1] > MAX_POINTS for _, group in groups):
        raise ValueError(
            f"paths must span at most {MAX_POINTS:,} points for method='likelihood', "
            f"got {max(group.shape[1] for _, group in groups):,}; try method='whittle'"
        )
    log_likelihood = np.full((len(rows), len(hurst)), np.nan)
    gap_free_indices = []
    gap_free_groups = []
    for row_indices, group in groups:
        n_points = count_points(group[0])
        if n_points < _MIN_POINTS:
            continue
        if n_points < group.shape[1]:
            log_likelihood[row_indices] = _compute_markov_log_likelihood(group, hurst)
        else:
            gap_free_indices.append(row_indices)
            gap_free_groups.append(group)
    if gap_free_groups:
        models = compute_step_autocovariance(
            max(group.shape[1] for group in gap_free_groups), hurst
        )
        log_likelihood[np.concatenate(gap_free_indices)] = compute_toeplitz_log_likelihood(
            gap_free_groups, models
        )
    return log_likelihood
