"""``exponents``: every node's Hurst exponents, and those of its sign-randomised surrogates."""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj._utils.checks import check_integer
from hypertraj.controls.snapshots import (
    get_coordinate_values,
    get_flag,
    is_calendar_gap,
    iter_node_blocks,
    realign_across_partial_dumps,
    select_valid_steps,
)
from hypertraj.series.estimators.hurst import (
    MIN_POINTS_FOR_EXPONENT,
    Gaps,
    HurstFit,
    check_options,
    hurst_fit,
)
from hypertraj.series.paths import Paths, check_not_smoothed
from hypertraj.series.rows import count_points, scatter_columns
from hypertraj.series.times import find_nearly_even_indices
from hypertraj.series.velocities import randomize

COORDINATES = ("kappa", "theta", "r")
PAPER_MIN_POINTS = 300  # P1's minimum trajectory length


class LagGrid(NamedTuple):
    """The snapshots used for estimation, and their positions on a regular grid of lags."""

    steps: np.ndarray  # indices of the snapshots that are used
    lag_indices: np.ndarray  # the time of each, in lags

    @classmethod
    def from_steps(cls, steps: np.ndarray, times: np.ndarray, closed: np.ndarray) -> LagGrid:
        """Use the spacing of ``steps`` as the unit lag, if that spacing is nearly even.

        Snapshots flagged in ``closed`` do not advance time. If a weekend counted as three lags, a
        random walk that takes one step from Friday to Monday would seem anti-persistent.
        """
        open_times = (times - closed.cumsum())[steps]
        lag_indices = find_nearly_even_indices(open_times)
        return cls(steps, open_times if lag_indices is None else lag_indices)


def resolve_min_points(max_length: int, requested: int | Literal["paper"] | None) -> int:
    """Return the minimum trajectory length for the option ``min_points=requested``.

    The default, 80% of ``max_length``, is a heuristic that trades the number of nodes for
    comparable lengths; tests/controls/test_exponents.py exercises it.
    """
    if requested not in (None, "paper"):
        return int(requested)
    if requested == "paper" and max_length >= PAPER_MIN_POINTS:
        return PAPER_MIN_POINTS
    return int(np.clip(math.ceil(0.8 * max_length), MIN_POINTS_FOR_EXPONENT, PAPER_MIN_POINTS))


def _get_snapshot_times(trajectories: xr.Dataset, gaps: Gaps) -> np.ndarray:
    """Return each snapshot's time in periods, so that periods removed by a selection are gaps."""
    if gaps == "close" or not trajectories.get_index("time").is_monotonic_increasing:
        return np.arange(trajectories.sizes["time"])
    return Paths.from_input(trajectories["theta"].isel(node=slice(0))).grid_indices


def _estimate_exponents(
    trajectories: xr.Dataset,
    lag_grid: LagGrid,
    min_points: int | Literal["paper"] | None,
    fit_hurst: Callable[[xr.DataArray], HurstFit],
    rng: np.random.Generator,
    theta: np.ndarray,
) -> tuple[dict[str, np.ndarray], int]:
    """Return the table's columns on ``lag_grid``, and the minimum number of points required."""
    n_nodes = trajectories.sizes["node"]
    length = int(lag_grid.lag_indices.max(initial=0)) + 1
    n_points = np.zeros(n_nodes, int)
    for nodes in iter_node_blocks(np.arange(n_nodes), length):
        n_points[nodes] = count_points(theta[np.ix_(lag_grid.steps, nodes)].T)
    required_points = resolve_min_points(int(n_points.max(initial=0)), min_points)

    h = {name: np.full(n_nodes, np.nan) for name in COORDINATES}
    h_random = {name: np.full(n_nodes, np.nan) for name in COORDINATES}
    clipped = {name: np.zeros(n_nodes, bool) for name in COORDINATES}
    for name in COORDINATES:
        values = theta if name == "theta" else get_coordinate_values(trajectories, name)
        for nodes in iter_node_blocks(np.flatnonzero(n_points >= required_points), length):
            rows = scatter_columns(values[np.ix_(lag_grid.steps, nodes)].T, lag_grid.lag_indices)
            paths = xr.DataArray(rows, dims=("node", "time"), attrs=trajectories[name].attrs)
            estimate = fit_hurst(paths)
            h[name][nodes] = estimate.h
            clipped[name][nodes] = estimate.clipped
            h_random[name][nodes] = fit_hurst(randomize(paths, rng)).h
    columns = {"n_points": n_points}
    columns |= {f"h_{name}": h[name] for name in COORDINATES}
    columns |= {f"h_{name}_random": h_random[name] for name in COORDINATES}
    columns |= {f"h_{name}_clipped": clipped[name] for name in COORDINATES}
    return columns, required_points


def exponents(
    trajectories: xr.Dataset,
    *,
    min_points: int | Literal["paper"] | None = None,
    max_lag: int | None = None,
    gaps: Gaps | None = None,
    keep_partial: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """Tabulate the Hurst exponents of κ, θ and r for each node.

    A lag is one snapshot, and a snapshot that is empty or left out is a gap. But if the others come
    at a longer, nearly even spacing, as with a survey every 9 to 11 days, a lag is that spacing.
    Times that are regularly empty, such as weekends, are skipped.
    To follow P1 exactly, pass ``min_points="paper"`` and ``keep_partial=True``.

    Parameters
    ----------
    trajectories : xarray.Dataset
        The result of :func:`hypertraj.track`. That of :func:`hypertraj.smooth` is rejected, since
        its exponents would be the smoother's.
    min_points : int or "paper", optional
        Shorter trajectories get NaN. The default is four fifths of the longest, but from 30 to 300.
        "paper" is P1's 300 as soon as any trajectory is that long.
    max_lag, gaps : int, str
        As for :func:`hypertraj.hurst`, with its defaults unless the network brings P1's own.
    keep_partial : bool
        Count the snapshots that look like partial dumps, although a dip and its recovery fake mean
        reversion. By default they are gaps, and the angles are aligned across them.
    seed : int
        For the signs of the sign-randomised surrogates.

    Returns
    -------
    pandas.DataFrame
        One row per node: ``n_points``; for each coordinate ``h_…``, ``h_…_random`` and ``h_…_clipped``;
        and the ``min_points`` that was used. Where most snapshots repeat the one before,
        ``h_…_event`` and ``h_…_event_random`` are the exponents in event time, which counts only
        the others. Its ``attrs`` hold the settings.

    References
    ----------
    P1, App. D and Figs. 3 and 12.

    Examples
    --------
    >>> net = ht.models.rewired("rhg", n=100, steps=40)
    >>> table = ht.exponents(ht.track(net, progress=False))
    >>> print(table.h_kappa.mean() < table.h_kappa_random.mean())
    True
    """
    check_not_smoothed(trajectories)
    if min_points not in (None, "paper"):
        check_integer("min_points", min_points, MIN_POINTS_FOR_EXPONENT)
    if max_lag is None:
        max_lag = int(trajectories.attrs.get("max_lag", 10))
    if gaps is None:
        gaps = trajectories.attrs.get("gaps", "lag")
    check_options("moments", max_lag, gaps)

    steps = select_valid_steps(trajectories, keep_partial)
    theta = get_coordinate_values(trajectories, "theta")
    if not keep_partial and get_flag(trajectories, "partial").any():
        theta = realign_across_partial_dumps(theta, steps, get_flag(trajectories, "partial"))
    estimate_on_grid = partial(
        _estimate_exponents,
        trajectories,
        min_points=min_points,
        fit_hurst=partial(hurst_fit, max_lag=max_lag, gaps=gaps),
        rng=np.random.default_rng(seed),
        theta=theta,
    )
    closed = is_calendar_gap(trajectories)
    columns, required_points = estimate_on_grid(
        LagGrid.from_steps(steps, _get_snapshot_times(trajectories, gaps), closed)
    )
    table = pd.DataFrame(columns, trajectories.get_index("node"))
    table.attrs = {
        "min_points": required_points,
        "max_lag": max_lag,
        "gaps": gaps,
        "keep_partial": bool(keep_partial),
    }

    is_repeat = get_flag(trajectories, "repeat")
    if np.count_nonzero(is_repeat) > len(is_repeat) / 2:
        event_grid = LagGrid.from_steps(
            steps[~is_repeat[steps]], np.cumsum(~is_repeat), closed & ~is_repeat
        )
        event_columns, table.attrs["min_points_event"] = estimate_on_grid(event_grid)
        for suffix in ("", "_random"):
            for name in COORDINATES:
                table[f"h_{name}_event{suffix}"] = event_columns[f"h_{name}{suffix}"]
    table["min_points"] = required_points
    return table
