"""Confidence intervals for Hurst exponents."""

import numpy as np
from scipy.special import ndtri

from hypertraj._utils.checks import check_fraction
from hypertraj.series.estimators.hurst import (
    HURST_CLIP_MARGIN,
    Estimator,
    Gaps,
    estimate_raw_hurst,
    prepare_paths,
)
from hypertraj.series.estimators.profile_likelihood import PROFILE_HURST_GRID, compute_exact_profile
from hypertraj.series.fbm.generate import fbm
from hypertraj.series.fbm.likelihood import MAX_POINTS
from hypertraj.series.paths import LikePaths, PathsLike, Seed
from hypertraj.series.rows import group_by_gap_pattern

# The H values to simulate, and the number of paths at each. Heuristic: both trade Monte Carlo and
# interpolation error against run time. tests/series/estimators/test_intervals.py checks coverage.
_SIMULATED_HURST = np.r_[
    HURST_CLIP_MARGIN, 0.02, 0.05, np.arange(1, 10) / 10, 1 - HURST_CLIP_MARGIN
]
_SIMULATION_COUNT = 400


def _compute_likelihood_ratio_bounds(rows: np.ndarray, z: float) -> np.ndarray:
    """Return the lower and upper bounds of the H that a likelihood-ratio test accepts at ``z``."""
    profile = compute_exact_profile(rows)
    is_accepted = profile >= profile.max(axis=1, keepdims=True) - z**2 / 2
    first = is_accepted.argmax(axis=1)
    last = len(PROFILE_HURST_GRID) - 1 - is_accepted[:, ::-1].argmax(axis=1)
    bounds = np.interp(
        [first - 0.5, last + 0.5], np.arange(len(PROFILE_HURST_GRID)), PROFILE_HURST_GRID
    )
    return np.where(is_accepted.any(axis=1), bounds, np.nan)


def _compute_simulated_bounds(
    rows: np.ndarray, method: Estimator, max_lag: int, z: float, rng: np.random.Generator
) -> np.ndarray:
    """Return the bounds of the H under which each row's estimate has a z-score within ±``z``."""
    groups = [
        (row_indices, np.isnan(group[0])) for row_indices, group in group_by_gap_pattern(rows)
    ]
    max_length = max((len(is_missing) for _, is_missing in groups), default=1)
    if max_length > MAX_POINTS:
        raise ValueError(
            f"paths must span at most {MAX_POINTS:,} points for an interval, got {max_length:,}"
        )

    mean, std = np.empty((2, len(groups), len(_SIMULATED_HURST)))
    for column, hurst in enumerate(_SIMULATED_HURST):
        paths = fbm(max_length, hurst, _SIMULATION_COUNT, rng)
        for i, (_, is_missing) in enumerate(groups):
            with_gaps = np.where(is_missing, np.nan, paths[:, : len(is_missing)])
            simulated = estimate_raw_hurst(with_gaps, method, max_lag)
            mean[i, column] = simulated.mean()
            std[i, column] = simulated.std()
    upper_envelope = np.maximum.accumulate(mean + z * std, axis=1)
    lower_envelope = np.maximum.accumulate(mean - z * std, axis=1)

    estimates = estimate_raw_hurst(rows, method, max_lag)
    low, high = np.full((2, len(rows)), np.nan)
    for i, (row_indices, _) in enumerate(groups):
        low[row_indices] = np.interp(estimates[row_indices], upper_envelope[i], _SIMULATED_HURST)
        high[row_indices] = np.interp(estimates[row_indices], lower_envelope[i], _SIMULATED_HURST)
    return np.where(np.isnan(estimates), np.nan, [low, high])


def hurst_interval(
    paths: PathsLike,
    method: Estimator = "moments",
    *,
    level: float = 0.95,
    max_lag: int = 10,
    gaps: Gaps = "lag",
    period: float | None = None,
    rng: Seed = 0,
) -> tuple[LikePaths, LikePaths]:
    """Return a confidence interval for each path's H, if the path is fBm.

    For ``"likelihood"`` it contains the H that a likelihood-ratio test accepts. The other methods
    invert a Monte Carlo test: the interval contains the H whose simulated estimates are consistent
    with the observed one, from 5,200 paths for each distinct length and gap pattern. That corrects
    a method's bias, so the interval from ``"rs"`` need not contain its own estimate. Time-varying
    volatility makes any interval too narrow.

    Parameters
    ----------
    paths, method, max_lag, gaps, period : array_like, str, int, str, float
        As for :func:`hypertraj.hurst`. A path may span up to 50,000 points.
    level : float
        The confidence level: the fraction of intervals that contain the true H.
    rng : int or numpy.random.Generator
        The seed or generator of the simulations.

    Returns
    -------
    low, high : float, ndarray or DataArray
        The bounds. They are NaN for a path that has no exponent, or if every H is rejected.

    Examples
    --------
    >>> low, high = ht.hurst_interval(ht.fbm(1000, 0.3, size=1)[0], "likelihood")
    >>> print(low < 0.3 < high, round(high - low, 2))
    True 0.06
    """
    check_fraction("level", level)
    batch, _, is_usable, rows = prepare_paths(paths, method, max_lag, gaps, period)
    z = ndtri((1 + level) / 2)
    bounds = np.full((2, len(is_usable)), np.nan)
    if is_usable.any():
        if method == "likelihood":
            bounds[:, is_usable] = _compute_likelihood_ratio_bounds(rows, z)
        else:
            bounds[:, is_usable] = _compute_simulated_bounds(
                rows, method, max_lag, z, np.random.default_rng(rng)
            )
    bounds = bounds.clip(HURST_CLIP_MARGIN, 1 - HURST_CLIP_MARGIN)
    bounds[:, bounds[0] == bounds[1]] = np.nan  # both at one limit: every H was rejected
    low, high = bounds
    return batch.wrap_per_path(low), batch.wrap_per_path(high)
