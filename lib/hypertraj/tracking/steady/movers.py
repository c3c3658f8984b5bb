"""``movers``: the nodes that moved between two times, with distances and standard errors."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj._utils.errors import InsufficientDataError
from hypertraj.coordinates import shorter_way
from hypertraj.trajectories.selection import find_time_index

# In standard errors. Heuristic: trades false positives for power;
# tests/tracking/steady/test_smooth.py checks both.
SCORE_THRESHOLD = 4.0
_MIN_STANDARD_ERROR = 1e-4  # floor on a standard error, so that rounding error is not a move


def _compute_move_error(endpoints: xr.Dataset, name: str) -> np.ndarray:
    """Return the standard error of a move: from both times' variances, less the shared offset's."""
    motion_variance = endpoints[f"{name}_error"] ** 2 - endpoints[f"{name}_offset_error"] ** 2
    variance = motion_variance.clip(min=0).sum("time", skipna=False)
    return np.maximum(np.sqrt(variance.values), _MIN_STANDARD_ERROR)


def movers(
    steady: xr.Dataset, start: Hashable, end: Hashable, *, everyone: bool = False
) -> pd.DataFrame:
    """List the nodes that moved significantly between two times, by decreasing score.

    A move in ln κ is counted from the median of all nodes' moves, so a uniform change in
    activity produces no movers. Nodes that lack a position at either time are not listed.

    Parameters
    ----------
    steady : xarray.Dataset
        The result of :func:`smooth`.
    start, end : time
        Two of its times, such as ``"2001-03-01"``. A change at a snapshot lies between the one
        before and that one.
    everyone : bool
        List the nodes that did not move significantly, too.

    Returns
    -------
    pandas.DataFrame
        Indexed by node. ``theta_move`` is in radians, the shorter way round, and ``log_kappa_move``
        is the change in ln κ; ``theta_move_error`` and ``log_kappa_move_error`` are their standard
        errors. ``score`` is the length of the move in standard errors, both coordinates together,
        and ``moved`` says whether that is above 4.

    Raises
    ------
    InsufficientDataError
        If no node has a position at ``start`` or at ``end``.
    ValueError
        If ``start`` or ``end`` is not a time of ``steady``.

    See Also
    --------
    change_points : When the network changed.

    Examples
    --------
    >>> steady = ht.smooth(ht.datasets.load("usair-2001")[:14])
    >>> moves = ht.movers(steady, "2001-01-01", "2001-01-14", everyone=True)
    >>> bool(moves.moved["ORD"])
    False
    """
    if not isinstance(steady, xr.Dataset) or "theta_offset_error" not in steady:
        raise TypeError(
            "steady must be the result of ht.smooth(net), which has standard errors; "
            f"got a {type(steady).__name__} without theta_offset_error"
        )
    endpoints = steady.isel(time=[find_time_index(steady, start), find_time_index(steady, end)])
    endpoints = endpoints.transpose("time", "node")
    for time, theta in zip((start, end), endpoints["theta"].values, strict=True):
        if np.isnan(theta).all():
            raise InsufficientDataError(
                f"no node has a position at {time}; choose a snapshot with links"
            )
    endpoints = endpoints.dropna("node", subset=["theta"])

    theta_move = shorter_way(np.diff(endpoints["theta"], axis=0)[0])
    log_kappa_move = np.diff(np.log(endpoints["kappa"]), axis=0)[0]
    if len(log_kappa_move):
        log_kappa_move -= np.median(log_kappa_move)
    theta_move_error = _compute_move_error(endpoints, "theta")
    log_kappa_move_error = _compute_move_error(endpoints, "log_kappa")
    score = np.hypot(theta_move / theta_move_error, log_kappa_move / log_kappa_move_error)
    moves = pd.DataFrame(
        {
            "theta_move": theta_move,
            "theta_move_error": theta_move_error,
            "log_kappa_move": log_kappa_move,
            "log_kappa_move_error": log_kappa_move_error,
            "score": score,
            "moved": score > SCORE_THRESHOLD,
        },
        endpoints.indexes["node"],
    ).sort_values("score", ascending=False, kind="stable")
    return moves if everyone else moves[moves["moved"]]
