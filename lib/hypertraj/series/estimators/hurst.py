"""``hurst``: the entry point to the estimators. It excludes paths whose exponent is undefined."""

import warnings
from typing import Literal, NamedTuple, get_args

import numpy as np

from hypertraj._utils.checks import check_integer
from hypertraj.series.estimators.moments import estimate_generalized_exponents
from hypertraj.series.estimators.rescaled_range import estimate_rescaled_range_hurst
from hypertraj.series.paths import LikePaths, Paths, PathsLike, is_column_vector
from hypertraj.series.rows import compact_rows, rescale_rows

Estimator = Literal["moments", "rs", "whittle", "likelihood"]
Gaps = Literal["lag", "close"]

ESTIMATORS: tuple[Estimator, ...] = get_args(Estimator)
# Estimates are clipped to this distance from 0 and 1, since fBm needs 0 < H < 1. The value is a
# convention, documented in ``hurst``.
HURST_CLIP_MARGIN = 0.001
# Heuristic: three times the default ``max_lag``. A lower value would admit noisier estimates.
# Exercised by tests/series/estimators/test_hurst.py.
MIN_POINTS_FOR_EXPONENT = 30


class ClippedWarning(UserWarning):
    """An estimate fell at or beyond the bounds of (0, 1), and was clipped to 0.001 or 0.999.

    No fBm has such an exponent. Near 0 the path is like white noise, and near 1 like a straight
    line. :func:`hypertraj.hurst_fit` tells which paths, and does not warn.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=ht.ClippedWarning):
    ...     print(ht.hurst(np.arange(100)))
    0.999
    """


class HurstFit(NamedTuple):
    """Hurst exponents with their flags, one of each for every path.

    Attributes
    ----------
    h : float, ndarray or DataArray
        The estimate, clipped to [0.001, 0.999].
    raw : float, ndarray or DataArray
        The estimate before clipping.
    clipped : bool, ndarray or DataArray
        Whether the two differ.
    n_points : int, ndarray or DataArray
        The number of non-NaN points of the path, or 0 if it is constant.

    Examples
    --------
    >>> fit = ht.hurst_fit(np.arange(100))
    >>> print(fit.h, fit.raw.round(3), fit.clipped, fit.n_points)
    0.999 1.0 True 100
    """

    h: LikePaths
    raw: LikePaths
    clipped: LikePaths
    n_points: LikePaths


class PreparedPaths(NamedTuple):
    batch: Paths
    n_points: np.ndarray
    is_usable: np.ndarray  # per path: it is long enough and not constant
    rows: np.ndarray  # the usable paths, scaled to [0, 1]


def _remove_integer_offset(paths: PathsLike) -> PathsLike:
    """Subtract the minimum from 64-bit integer paths, so that float64 keeps their differences."""
    if type(paths) is not np.ndarray or paths.dtype not in (np.int64, np.uint64):
        return paths
    if paths.ndim == 0 or paths.size == 0:
        return paths
    time_axis = 0 if is_column_vector(paths) else -1
    return (paths - paths.min(axis=time_axis, keepdims=True)).view(np.uint64)


def get_min_points(method: Estimator, max_lag: int) -> int:
    """Return the minimum number of points that a path needs for ``method``."""
    if method == "moments":
        return max(MIN_POINTS_FOR_EXPONENT, 3 * max_lag)
    return MIN_POINTS_FOR_EXPONENT


def check_options(method: Estimator, max_lag: int, gaps: Gaps) -> None:
    if method not in ESTIMATORS:
        raise ValueError(f"method must be one of {', '.join(ESTIMATORS)}, got {method!r}")
    if gaps not in get_args(Gaps):
        raise ValueError(f"gaps must be 'lag' or 'close', got {gaps!r}")
    check_integer("max_lag", max_lag, 2)


def prepare_paths(
    paths: PathsLike, method: Estimator, max_lag: int, gaps: Gaps, period: float | None
) -> PreparedPaths:
    """Validate the options, then select and rescale the paths that are long enough and not constant."""
    check_options(method, max_lag, gaps)
    batch = Paths.from_unsmoothed_input(_remove_integer_offset(paths), period)
    batch.check_time_is_last(MIN_POINTS_FOR_EXPONENT)
    rows, n_points = rescale_rows(
        compact_rows(batch.rows) if gaps == "close" else batch.to_regular_grid()
    )
    is_usable = n_points >= get_min_points(method, max_lag)
    if not is_usable.all():  # selecting makes a copy
        rows = rows[is_usable]
    return PreparedPaths(batch, n_points, is_usable, rows)


def estimate_raw_hurst(rows: np.ndarray, method: Estimator, max_lag: int) -> np.ndarray:
    """Return each row's exponent, before clipping."""
    if method == "moments":
        return estimate_generalized_exponents(rows, max_lag).mean(axis=-1)
    if method == "rs":
        return estimate_rescaled_range_hurst(rows)
    # Only the likelihoods need scipy, which is slow to import.
    from hypertraj.series.estimators.profile_likelihood import (
        compute_exact_profile,
        compute_whittle_profile,
        find_maximum_likelihood_hurst,
    )

    if method == "whittle":
        return find_maximum_likelihood_hurst(compute_whittle_profile(rows))
    return find_maximum_likelihood_hurst(compute_exact_profile(rows))


def hurst_fit(
    paths: PathsLike,
    method: Estimator = "moments",
    *,
    max_lag: int = 10,
    gaps: Gaps = "lag",
    period: float | None = None,
) -> HurstFit:
    """Estimate Hurst exponents, and return flags in place of a warning.

    Parameters
    ----------
    paths, method, max_lag, gaps, period : array_like, str, int, str, float
        As for :func:`hypertraj.hurst`.

    Returns
    -------
    HurstFit
        ``h``; ``raw``, the estimate before clipping; whether it was ``clipped``; and ``n_points``.

    References
    ----------
    P1, App. D.

    Examples
    --------
    >>> walk = ht.fbm(1000, 0.5, size=1)[0]
    >>> ht.hurst_fit([walk, np.arange(1000)]).clipped
    array([False,  True])
    """
    batch, n_points, is_usable, rows = prepare_paths(paths, method, max_lag, gaps, period)
    raw = np.full(len(is_usable), np.nan)
    if is_usable.any():
        raw[is_usable] = estimate_raw_hurst(rows, method, max_lag)
    return HurstFit(
        h=batch.wrap_per_path(raw.clip(HURST_CLIP_MARGIN, 1 - HURST_CLIP_MARGIN)),
        raw=batch.wrap_per_path(raw),
        clipped=batch.wrap_per_path((raw < HURST_CLIP_MARGIN) | (raw > 1 - HURST_CLIP_MARGIN)),
        n_points=batch.wrap_per_path(n_points),
    )


def hurst(
    paths: PathsLike,
    method: Estimator = "moments",
    *,
    max_lag: int = 10,
    gaps: Gaps = "lag",
    period: float | None = None,
) -> LikePaths:
    """Estimate the Hurst exponent of each path.

    Parameters
    ----------
    paths : array_like, Series, DataFrame or DataArray
        Positions, not increments, with NaN in gaps. Time is the ``time`` dimension, an index that
        holds dates or is named ``time``, or else the last axis. A single column is one path.
        Labelled times count in steps of their shortest usual spacing, and one that is missing is a
        gap, unless its day of the week or time of day never occurs, as with business days.
        They must be in order, oldest or newest first, and lie on a regular grid.
        A coordinate from :func:`hypertraj.smooth` is rejected: smoothing adds autocorrelation.
    method : {"moments", "rs", "whittle", "likelihood"}
        P1's moments: the mean over q = 1, 2, 3 of the slope of log S_q(l) against log l, divided
        by q. Or the classical rescaled range, which strongly overestimates low H; or the debiased
        Whittle likelihood; or the exact likelihood of fBm, which is the most accurate and takes up
        to 50,000 points. With gaps it uses a Markov approximation of fBm whose variogram is
        accurate to 1%. These three allow for a constant drift.
    max_lag : int
        The largest lag l of the moments.
    gaps : {"lag", "close"}
        Compare points by their true distance in time, or close the gaps as P1's scripts do.
    period : float, optional
        The paths are angles on a circle of this length, and are unwrapped first. A DataArray can
        say so in its attribute ``period``, as ``theta`` from :func:`hypertraj.track` does.

    Returns
    -------
    float, ndarray or DataArray
        H, clipped to [0.001, 0.999]. NaN for a path that is constant, or has fewer than 30 points
        or, for moments, three times ``max_lag``. NaN too if gaps leave under half of the lags, or
        of the rescaled range's windows, or only a narrow range of them. All methods but the
        moments give NaN for a straight line.

    Warns
    -----
    ClippedWarning
        If any estimate was clipped; :func:`hypertraj.hurst_fit` tells which.

    References
    ----------
    P1, App. D, Eq. 12.

    Examples
    --------
    >>> walk = np.random.default_rng(0).normal(size=100_000).cumsum()
    >>> print(round(ht.hurst(walk), 1))
    0.5
    >>> print(round(ht.hurst(walk % 360, period=360), 1))
    0.5
    """
    fit = hurst_fit(paths, method, max_lag=max_lag, gaps=gaps, period=period)
    if clipped_count := np.count_nonzero(fit.clipped):
        message = (
            f"{clipped_count} estimates were clipped at the edge of (0, 1); hurst_fit tells which"
        )
        warnings.warn(message, ClippedWarning, stacklevel=2)
    return fit.h
