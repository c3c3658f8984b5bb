"""Plots of link age and of activity over time (P2, Figs. 1 to 3)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure

from hypertraj.plot.space import polar_to_cartesian
from hypertraj.plot.style import (
    GREY,
    OTHER,
    REAL,
    LineOptions,
    figure,
    get_or_create_axes,
    merge_line_style,
)
from hypertraj.plot.timeline import draw_line

if TYPE_CHECKING:
    from hypertraj.models import Simulation

_AGE_COLORMAP = LinearSegmentedColormap.from_list("age", ["#D7191C", "#B9A0C8", REAL])
# Marker area of the most active node, in square points. A display heuristic.
_MAX_NODE_AREA = 110


def ageing_links(run: "Simulation", steps: Sequence[int] = (1, 2, 4, 8)) -> Figure:  # noqa: UP037
    """Draw a small simulation at several steps, with its links coloured by age (P2, Fig. 1).

    A node's area follows its effective activity, and the last step's sources are green.

    Parameters
    ----------
    run : Simulation
        The result of :meth:`hypertraj.models.ActivityModel.simulate`, for a dozen nodes or so.
    steps : sequence of int
        A panel is drawn after each of these numbers of steps.

    Returns
    -------
    Figure
        The panels and their colour bar.

    Examples
    --------
    >>> run = ht.models.ActivityModel(12, m=3, alpha=0.5).simulate(8)
    >>> fig = ht.plot.ageing_links(run, steps=(1, 8))
    """
    max_step = max(steps)
    if not 1 <= min(steps) <= max_step <= len(run.pairs):
        raise ValueError(f"steps must lie between 1 and {len(run.pairs)}, got {steps!r}")
    fig, axes = figure(1, len(steps), height=2.5, squeeze=False)
    activity = run.activity().values
    areas = _MAX_NODE_AREA * activity / np.nanmax(activity[: max_step + 1])
    nodes = np.arange(activity.shape[1])
    points = polar_to_cartesian(1, 2 * np.pi * nodes / len(nodes))
    age_colours = ScalarMappable(Normalize(0, max(max_step - 1, 1)), _AGE_COLORMAP)
    for ax, step in zip(axes[0], steps, strict=True):
        links = run.pairs[:step].reshape(-1, 2)
        colours = age_colours.to_rgba(np.arange(step)[::-1].repeat(run.model.m))
        ax.add_collection(LineCollection(list(points[links]), colors=colours, linewidths=1.1))
        is_source = np.isin(nodes, run.pairs[step - 1, :, 0])
        ax.scatter(*points.T, s=areas[step], c=np.where(is_source, OTHER, GREY), zorder=3)
        ax.set(aspect="equal", xlim=(-1.15, 1.15), ylim=(-1.15, 1.15))
        ax.set_title(f"step {step}", fontsize=10)
        ax.set_axis_off()
    fig.colorbar(age_colours, ax=axes, label="age of link (steps)", shrink=0.7)
    return fig


def activity_curve(
    activity: xr.DataArray, *, ax: Axes | None = None, **style: Unpack[LineOptions]
) -> Axes:
    """Draw activity against time, averaged over nodes and runs.

    Parameters
    ----------
    activity : DataArray
        Over ``time``, and perhaps ``node`` and ``run``. Several runs give a band of two standard
        errors about the mean.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    **style
        Properties of a Matplotlib line, such as ``color`` and ``label``.

    Returns
    -------
    Axes
        The panel drawn on.

    Examples
    --------
    >>> model = ht.models.ActivityModel(50, m=5, alpha=0.7)
    >>> ax = ht.plot.activity_curve(model.mean_field(100), label="mean field")
    """
    ax = get_or_create_axes(ax)
    if "node" in activity.dims:
        activity = activity.mean("node")
    mean = activity.mean("run") if "run" in activity.dims else activity
    line = draw_line(ax, mean["time"].values, mean.values, merge_line_style({}, style))
    run_count = activity.sizes.get("run", 1)
    if run_count > 1:
        half_width = 2 * activity.std("run", ddof=1) / np.sqrt(run_count)
        colour = line.get_color()
        ax.fill_between(
            mean["time"], mean - half_width, mean + half_width, color=colour, alpha=0.25, lw=0
        )
    ax.set(xlabel="time (steps)", ylabel="activity (events)")
    return ax
