"""Multifractality diagnostics: H as a function of the moment order q, and of time."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hypertraj._utils.checks import check_integer, check_result_size
from hypertraj.series.estimators.hurst import (
    MIN_POINTS_FOR_EXPONENT,
    Estimator,
    hurst_fit,
    prepare_paths,
)
from hypertraj.series.estimators.moments import estimate_generalized_exponents
from hypertraj.series.paths import LikePaths, Numbers, Paths, PathsLike


def hurst_by_order(
    paths: PathsLike,
    orders: Numbers = (0.5, 1, 2, 3, 4, 5),
    max_lag: int = 10,
    *,
    period: float | None = None,
) -> LikePaths:
    """Return the exponent H_q of each order q. For fBm they are all H.

    High orders weigh large steps, so H_q falls with q if those scale differently from small ones.

    Parameters
    ----------
    paths, max_lag, period : array_like, int, float
        As for :func:`hypertraj.hurst`.
    orders : sequence of float
        Any positive orders.

    Returns
    -------
    ndarray or DataArray
        Unclipped, with a last axis ``q``.

    References
    ----------
    P1, Eq. 12.

    Examples
    --------
    >>> walk = np.random.default_rng(0).normal(size=100_000).cumsum()
    >>> ht.series.hurst_by_order(walk, [0.5, 4]).round(1)
    array([0.5, 0.5])
    """
    q = np.asarray(orders, float)
    if q.ndim != 1 or not (np.isfinite(q) & (q > 0)).all():
        raise ValueError(f"orders must be a list of positive numbers, got {orders!r}")
    batch, _, is_usable, rows = prepare_paths(paths, "moments", max_lag, "lag", period)
    exponents = np.full((len(is_usable), len(q)), np.nan)
    if is_usable.any():
        exponents[is_usable] = estimate_generalized_exponents(rows, max_lag, q)
    return batch.wrap_per_path(exponents, q=q)


def hurst_over_time(
    paths: PathsLike,
    window: int,
    step: int | None = None,
    method: Estimator = "moments",
    *,
    max_lag: int = 10,
    period: float | None = None,
) -> LikePaths:
    """Return H in a sliding window along each path.

    Parameters
    ----------
    paths, method, max_lag, period : array_like, str, int, float
        As for :func:`hypertraj.hurst`.
    window : int
        The window length in time steps, at least 30.
    step : int, optional
        The stride between window starts. By default they do not overlap.

    Returns
    -------
    ndarray or DataArray
        Unclipped, with a last axis ``start``, the index of each window's first time step.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=20_000)
    >>> abs(ht.series.hurst_over_time(np.append(noise, noise.cumsum()), 20_000)).round(1)
    array([0. , 0.5])
    """
    batch = Paths.from_unsmoothed_input(paths, period)
    rows = batch.to_regular_grid()
    if step is None:
        step = window
    check_integer("window", window, MIN_POINTS_FOR_EXPONENT, rows.shape[1])
    check_integer("step", step, 1)
    windows = sliding_window_view(rows, window, axis=1)[:, ::step]
    check_result_size("the paths by the points", *windows.shape)
    exponents = hurst_fit(windows.copy(), method, max_lag=max_lag).raw
    return batch.wrap_per_path(exponents, start=step * np.arange(exponents.shape[1]))
