"""Autocorrelation and variance-time analysis of a path's velocity (P1, Eqs. 1 and 2)."""

from collections.abc import Sequence

import numpy as np

from hypertraj.series.paths import Array, LikePaths, Paths, PathsLike
from hypertraj.series.rows import average_observed


def _subtract_row_means(rows: np.ndarray) -> np.ndarray:
    return rows - average_observed(rows)[:, None]


def autocorrelation(
    paths: PathsLike, max_lag: int = 20, *, period: float | None = None
) -> LikePaths:
    """Return the sample autocorrelation of each path's velocity.

    Parameters
    ----------
    paths, period : array_like, float
        As for :func:`hypertraj.hurst`.
    max_lag : int
        The maximum lag.

    Returns
    -------
    ndarray or DataArray
        With a last axis ``lag``, from 0 to ``max_lag``. For fBm, compare it with
        :func:`hypertraj.series.fgn_autocorrelation`.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=100_000)
    >>> ht.series.autocorrelation(noise, 1).round(1)  # increments of white noise
    array([ 1. , -0.5])
    """
    batch = Paths.from_unsmoothed_input(paths, period)
    increments = _subtract_row_means(np.diff(batch.to_regular_grid()))
    variance = average_observed(increments**2)
    variance[variance == 0] = np.nan
    lagged_covariances = [
        average_observed(increments[:, lag:] * increments[:, :-lag])
        for lag in range(1, max_lag + 1)
    ]
    covariance = np.column_stack([variance, *lagged_covariances])
    return batch.wrap_per_path(covariance / variance[:, None], lag=np.arange(max_lag + 1))


def variance_time(
    paths: PathsLike, blocks: Sequence[int] | Array, *, period: float | None = None
) -> LikePaths:
    """Return the variance of each path's velocity, averaged over non-overlapping time blocks.

    Parameters
    ----------
    paths, period : array_like, float
        As for :func:`hypertraj.hurst`.
    blocks : sequence of int
        The sizes m of the blocks. For fBm the variance scales as ``m**(2 * H - 2)``.

    Returns
    -------
    ndarray or DataArray
        With a last axis ``block``.

    References
    ----------
    P1, Eq. 1.

    Examples
    --------
    >>> walk = ht.fbm(100_000, 0.5, size=1)[0]
    >>> ht.series.variance_time(walk, [1, 2, 10]).round(1)
    array([1. , 0.5, 0.1])
    """
    batch = Paths.from_unsmoothed_input(paths, period)
    rows = batch.to_regular_grid()
    block_sizes = np.asarray(blocks)
    variances = []
    for block_size in block_sizes:
        mean_velocity = np.diff(rows[:, ::block_size]) / block_size
        variances.append(average_observed(_subtract_row_means(mean_velocity) ** 2))
    return batch.wrap_per_path(np.column_stack(variances), block=block_sizes)
