"""Real paths beside their simulated counterparts (P1, Fig. 5)."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hypertraj import series
from hypertraj.plot import trajectories
from hypertraj.plot.style import REAL, SYMBOLS, THEORY, LineOptions, figure, title, truncate_label

_PathPair = tuple[xr.DataArray, xr.DataArray]
_REAL_STYLE: LineOptions = {"color": REAL, "label": "real"}
_SIMULATED_STYLE: LineOptions = {"color": THEORY, "label": "simulated"}
_THIN_LINE: LineOptions = {"linewidth": 0.6}
_HOLLOW_MARKER: LineOptions = {"markerfacecolor": "none", "markersize": 5}
_SMALL_MARKER: LineOptions = {"markersize": 2.5}
_PANEL_TITLES = ("path", "steps", "correlation", "variance", "distribution")


def _draw_offset_velocities(ax: Axes, real: xr.DataArray, simulated: xr.DataArray) -> None:
    """Draw the simulated velocity offset below the real one, on the same scale."""
    trajectories.draw_velocity(real, ax=ax, **(_REAL_STYLE | _THIN_LINE))
    speeds = np.abs(np.concatenate([series.velocity(real), series.velocity(simulated)]))
    max_speed = np.nanmax(speeds, initial=0)
    if max_speed == 0:
        return
    offset = 2.2 * max_speed
    trajectories.path(series.velocity(simulated) - offset, ax=ax, **(_SIMULATED_STYLE | _THIN_LINE))
    tick_candidates = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, max_speed))
    tick = tick_candidates[tick_candidates <= 0.75 * max_speed].max()
    ticks = np.array([-tick, 0, tick])
    labels = [f"{value:g}".replace("-", "−") for value in ticks]
    ax.set_yticks([*(ticks - offset), *ticks], labels * 2)
    ax.set(
        ylim=(-offset - 1.1 * max_speed, 1.1 * max_speed),
        ylabel=f"velocity of {trajectories.format_axis_label(real)}",
    )


def _draw_comparison_panels(
    panels: np.ndarray, real: xr.DataArray, simulated: xr.DataArray
) -> None:
    path_ax, velocity_ax, correlation_ax, variance_ax, density_ax = panels
    trajectories.path(simulated, ax=path_ax, **(_SIMULATED_STYLE | _THIN_LINE))
    trajectories.path(real, ax=path_ax, **(_REAL_STYLE | _THIN_LINE | {"alpha": 0.75}))
    _draw_offset_velocities(velocity_ax, real, simulated)
    # A small filled marker stays visible inside a hollow one where the two coincide.
    for values, style in (
        (simulated, _SIMULATED_STYLE | _HOLLOW_MARKER),
        (real, _REAL_STYLE | _SMALL_MARKER),
    ):
        trajectories.autocorrelation(values, np.nan, ax=correlation_ax, **style)
        trajectories.variance_time(values, np.nan, ax=variance_ax, **style)
        trajectories.velocity_density(values, ax=density_ax, **style)
    symbol = SYMBOLS.get(str(real.name))
    for ax, panel_title in zip(panels, _PANEL_TITLES, strict=True):
        title(ax, f"{symbol}: {panel_title}" if symbol else panel_title)
        if legend := ax.get_legend():
            legend.remove()


def counterpart_panels(pairs: Sequence[_PathPair]) -> Figure:
    """Compare real paths with simulated ones, in five panels each (P1, Fig. 5).

    The panels are the path, its velocity, and the velocity's autocorrelation, variance–time plot
    and density.

    Parameters
    ----------
    pairs : sequence of (DataArray, DataArray)
        A real path and a simulated one, over ``time``, for each column.

    Returns
    -------
    Figure
        Five rows of panels, or two rows for a single pair.

    Examples
    --------
    >>> import xarray as xr
    >>> real, simulated = xr.DataArray(ht.fbm(300, 0.2, size=2), dims=("copy", "time"))
    >>> fig = ht.plot.counterpart_panels([(real, simulated)])
    """
    if len(pairs) == 1:
        fig, axes = figure(2, 3, height=4.8)
        axes[1, 2].remove()
        columns = axes.reshape(1, -1)[:, :5]
    else:
        fig, axes = figure(5, len(pairs), height=11)
        columns = axes.T
    for panels, pair in zip(columns, pairs, strict=True):
        _draw_comparison_panels(panels, *pair)
    handles, labels = columns[0, 0].get_legend_handles_labels()
    fig.legend(handles[::-1], labels[::-1], loc="outside upper center", ncols=2, frameon=False)
    return fig


def counterpart_gallery(rows: Mapping[Any, Sequence[_PathPair]]) -> Figure:
    """Draw real paths over simulated ones, in a row for each node.

    Parameters
    ----------
    rows : mapping
        From a node's name to its pairs of a real path and a simulated one, one pair per column.

    Returns
    -------
    Figure
        The gallery.

    Examples
    --------
    >>> import xarray as xr
    >>> real, simulated = xr.DataArray(ht.fbm(300, 0.2, size=2), dims=("copy", "time"))
    >>> fig = ht.plot.counterpart_gallery({"CLT": [(real, simulated)]})
    """
    column_count = max(len(pairs) for pairs in rows.values())
    fig, axes = figure(len(rows), column_count, height=0.5 + 1.8 * len(rows), squeeze=False)
    for row, (name, pairs) in zip(axes, rows.items(), strict=True):
        for ax, (real, simulated) in zip(row, pairs, strict=True):
            trajectories.path(simulated, ax=ax, **(_SIMULATED_STYLE | _THIN_LINE))
            trajectories.path(real, ax=ax, **(_REAL_STYLE | _THIN_LINE))
            ax.set(xlabel="", ylabel=trajectories.format_axis_label(real))
            ax.set_title(truncate_label(name, 16), loc="right", fontsize=9, parse_math=False)
    handles, labels = axes[0, 0].get_legend_handles_labels()
    fig.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False)
    return fig
