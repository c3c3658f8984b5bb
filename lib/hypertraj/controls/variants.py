"""Transformations of trajectories, each of which removes one possible cause of a low H."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from hypertraj._utils.checks import check_integer
from hypertraj.controls.exponents import COORDINATES
from hypertraj.series.estimators.hurst import MIN_POINTS_FOR_EXPONENT, get_min_points
from hypertraj.series.estimators.moments import compute_absolute_moments, fit_scaling_exponents
from hypertraj.series.paths import Array, LikePaths, Paths, PathsLike, Seed, check_not_smoothed
from hypertraj.series.rows import rescale_rows
from hypertraj.tracking.procrustes import align_sequentially, fit_isometries

# Decay per snapshot of the exponential moving average, for a time constant of about five snapshots.
# Heuristic: trades robustness to a bad snapshot for lag behind real motion;
# tests/controls/test_variants.py exercises it.
_MOVING_AVERAGE_DECAY = 0.8


def hurst_by_lag(
    paths: PathsLike,
    max_lags: Sequence[int] | Array = (2, 5, 10, 20, 50),
    *,
    period: float | None = None,
) -> LikePaths:
    """Return P1's exponent for several choices of the largest lag.

    It stays level for fBm, rises towards 1/2 for a walk seen through noise, and falls towards 0 for
    a mean-reverting process.

    Parameters
    ----------
    paths, period : array_like, float
        As for :func:`hypertraj.hurst`.
    max_lags : sequence of int
        Each at least 2.

    Returns
    -------
    ndarray or DataArray
        Unclipped, with a last axis ``max_lag``. It is NaN for a path with fewer than three times
        that many points.

    References
    ----------
    P1, App. D.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> noisy_walk = rng.normal(size=100_000).cumsum() + rng.normal(0, 3, 100_000)
    >>> ht.controls.hurst_by_lag(noisy_walk, [10, 100]).round(1)
    array([0.1, 0.3])
    """
    lags = np.asarray(max_lags).tolist()
    if not lags:
        raise ValueError(f"max_lags must hold at least one lag, got {max_lags!r}")
    for lag in lags:
        check_integer("each of max_lags", lag, 2)
    batch = Paths.from_unsmoothed_input(paths, period)
    batch.check_time_is_last(MIN_POINTS_FOR_EXPONENT)
    rows, n_points = rescale_rows(batch.to_regular_grid())
    moments = compute_absolute_moments(rows, min(max(lags), rows.shape[1] // 3))
    exponents = np.full((len(rows), len(lags)), np.nan)
    for column, lag in enumerate(lags):
        usable = n_points >= get_min_points("moments", lag)
        if usable.any():
            exponents[usable, column] = fit_scaling_exponents(moments[usable, :, :lag]).mean(
                axis=-1
            )
    return batch.wrap_per_path(exponents, max_lag=lags)


def radial_variants(trajectories: xr.Dataset) -> xr.DataArray:
    """Return r, r - R and r - R/2, of which only the last is free of the smallest κ.

    By Eq. 6, r = 2 ln(N/πμ) - 2 ln κ - 2 ln κ_min, so every node's r jitters with the smallest κ of
    the snapshot. In r - R = -2 ln κ + 2 ln κ_min that jitter only changes its sign. In
    r - R/2 = ln(N/πμ) - 2 ln κ it is gone.

    Parameters
    ----------
    trajectories : xarray.Dataset
        The result of :func:`hypertraj.track`.

    Returns
    -------
    xarray.DataArray
        The three, along a new dimension ``variant``.

    References
    ----------
    P1, Eq. 6.

    Examples
    --------
    >>> import xarray as xr
    >>> ht.controls.radial_variants(xr.Dataset({"r": 7.0, "radius": 10.0})).values
    array([ 7., -3.,  2.])
    """
    radius_fractions = {"r": 0, "r − R": 1, "r − R/2": 0.5}
    radius_fraction = xr.DataArray(
        list(radius_fractions.values()), {"variant": list(radius_fractions)}
    )
    return trajectories["r"] - radius_fraction * trajectories["radius"]


def shuffled(trajectories: xr.Dataset, rng: Seed = 0) -> xr.Dataset:
    """Put the embedded snapshots in a random order, and align them again.

    Whatever H remains cannot come from the network's history.

    Parameters
    ----------
    trajectories : xarray.Dataset
        The result of :func:`hypertraj.track`.
    rng : int or numpy.random.Generator
        For the order.

    Returns
    -------
    xarray.Dataset
        The ``kappa``, ``theta`` and ``r`` that tracking the shuffled network would find.

    Examples
    --------
    >>> tr = ht.track(ht.models.rewired("rg", n=50, steps=10), progress=False)
    >>> np.allclose(ht.controls.shuffled(tr).kappa.sum("time"), tr.kappa.sum("time"))
    True
    """
    check_not_smoothed(trajectories)
    order = np.arange(trajectories.sizes["time"])
    embedded = trajectories["n_nodes"].values > 0
    order[embedded] = np.random.default_rng(rng).permutation(order[embedded])
    result = trajectories[list(COORDINATES)].transpose("time", "node").isel(time=order)
    align_sequentially(result["theta"].values, repeats=np.zeros(len(order), bool))
    return result.assign_coords(time=trajectories["time"])


def align_to_moving_average(theta: np.ndarray) -> None:
    """Align each row of ``theta``, in place, to the exponential moving average of the earlier rows."""
    moving_average = np.zeros(theta.shape[1], complex)
    for row in theta:
        present = np.flatnonzero(~np.isnan(row))
        isometry = max(
            fit_isometries(row[present], moving_average[present]),
            key=lambda isometry: isometry.overlap,
        )
        row[present] = isometry.apply(row[present])
        moving_average[present] = _MOVING_AVERAGE_DECAY * moving_average[present] + (
            1 - _MOVING_AVERAGE_DECAY
        ) * np.exp(1j * row[present])


def steadied(theta: xr.DataArray) -> xr.DataArray:
    """Align each snapshot's angles to their moving average, instead of to the previous snapshot.

    In the sequential alignment of P1's App. C, one badly embedded snapshot rotates all later ones,
    and these rotations accumulate into a random walk common to all nodes. In an exponential moving
    average, the effect of a bad snapshot decays. Nodes with unstable angles also get less weight.

    Parameters
    ----------
    theta : xarray.DataArray
        Angles in radians over ``time`` and ``node``, as from :func:`hypertraj.track`.

    Returns
    -------
    xarray.DataArray
        The angles, with each snapshot rotated and perhaps reflected.

    Examples
    --------
    >>> import xarray as xr
    >>> rotated = xr.DataArray([[1.0, 2.0, 4.0], [1.5, 2.5, 4.5]], dims=("time", "node"))
    >>> ht.controls.steadied(rotated).values[1].round(6)
    array([1., 2., 4.])
    """
    result = theta.transpose("time", "node").copy()
    align_to_moving_average(result.values)
    return result
