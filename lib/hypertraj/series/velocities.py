"""Velocities, unwrapped angles and sign-randomised surrogate paths (P1, App. E)."""

import numpy as np

from hypertraj.series.paths import LikePaths, Paths, PathsLike, Seed
from hypertraj.series.rows import compact_rows


def unwrap(theta: PathsLike, period: float = 2 * np.pi) -> LikePaths:
    """Unwrap angles onto the real line, along the shorter arc at each step and across each gap.

    Parameters
    ----------
    theta : array_like, Series, DataFrame or DataArray
        Angles, laid out as the paths of :func:`hypertraj.hurst`.
    period : float
        The circumference of the circle.

    Returns
    -------
    ndarray or DataArray
        The same points, each shifted by a multiple of ``period``, with time last.

    References
    ----------
    P1, Eq. 17.

    Examples
    --------
    >>> ht.series.unwrap([6.0, np.nan, 0.2]).round(2)
    array([6.  ,  nan, 6.48])
    """
    batch = Paths.from_input(theta, period)
    return batch.wrap_series(batch.rows)


def velocity(paths: PathsLike, *, period: float | None = None) -> LikePaths:
    """Return the backward difference at each point. For angles it follows the shorter arc.

    Parameters
    ----------
    paths, period : array_like, float
        As for :func:`hypertraj.hurst`.

    Returns
    -------
    ndarray or DataArray
        With time last. It is NaN at the first point, in a gap, and just after one.

    References
    ----------
    P1, Eqs. 13 to 16.

    Examples
    --------
    >>> ht.series.velocity([350, 10, 40], period=360)
    array([nan, 20., 30.])
    """
    batch = Paths.from_input(paths, period)
    increments = np.diff(batch.to_regular_grid(), prepend=np.nan)
    return batch.wrap_series(increments[:, batch.grid_indices])


def close_gaps(paths: PathsLike, *, period: float | None = None) -> LikePaths:
    """Move each path's points to its start, as P1's scripts do. This mixes lags.

    Parameters
    ----------
    paths, period : array_like, float
        As for :func:`hypertraj.hurst`.

    Returns
    -------
    ndarray or DataArray
        With time last, and all NaN at the end. Angles are returned unwrapped.

    Examples
    --------
    >>> ht.series.close_gaps([np.nan, 1, np.nan, 2])
    array([ 1.,  2., nan, nan])
    """
    batch = Paths.from_input(paths, period)
    return batch.wrap_series(compact_rows(batch.rows))


def randomize(paths: PathsLike, rng: Seed = 0, *, period: float | None = None) -> LikePaths:
    """Return surrogate paths: a random sign on each increment removes the autocorrelation.

    Parameters
    ----------
    paths, period : array_like, float
        As for :func:`hypertraj.hurst`.
    rng : int or numpy.random.Generator
        The seed or generator of the signs.

    Returns
    -------
    ndarray or DataArray
        Paths with the same first points and gaps, and time last. Angles are returned unwrapped.

    References
    ----------
    P1, Eq. 18.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=100_000)
    >>> print(ht.hurst(ht.series.randomize(noise)).round(1))
    0.5
    """
    batch = Paths.from_input(paths, period)
    order = np.argsort(np.isnan(batch.rows), axis=-1, kind="stable")  # points before gaps
    increments = np.diff(np.take_along_axis(batch.rows, order, axis=-1), prepend=0.0)
    signed_increments = increments[:, 1:]
    sign_bits = np.random.default_rng(rng).integers(2, size=signed_increments.shape, dtype=np.int8)
    signed_increments *= 2 * sign_bits - 1
    randomized = np.empty_like(increments)
    np.put_along_axis(randomized, order, increments.cumsum(axis=-1), axis=-1)
    return batch.wrap_series(randomized)
