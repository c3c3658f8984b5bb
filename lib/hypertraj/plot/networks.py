"""A network's size and shape over time (P1, Figs. 6 to 10)."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hypertraj.plot.style import RANDOM, REAL, figure, get_root_figure
from hypertraj.plot.timeline import draw_time_series

# Display heuristic: with fewer snapshots than this, each gets a marker.
_MARKER_THRESHOLD = 50


def network_statistics(
    snapshots: xr.Dataset, axes: Sequence[Axes] | np.ndarray | None = None
) -> Figure:
    """Plot the number of nodes, the mean degree and the mean clustering against time.

    Snapshots that look like partial dumps are marked in orange.

    Parameters
    ----------
    snapshots : Dataset
        The result of :func:`hypertraj.track`.
    axes : sequence of Axes, optional
        Three panels to draw on. The default is a new figure.

    Returns
    -------
    Figure
        The figure that holds the panels.

    Examples
    --------
    >>> tr = ht.track(ht.models.moving(0.3, n=60, steps=60))
    >>> fig = ht.plot.network_statistics(tr)
    """
    panels = list(figure(1, 3)[1] if axes is None else axes)
    times = snapshots["time"].values
    is_partial = snapshots["partial"].values
    node_counts = snapshots["n_nodes"].where(snapshots["n_nodes"] > 0)
    curves = {
        "nodes": node_counts,
        "mean degree": 2 * snapshots["n_links"] / node_counts,
        "mean clustering": snapshots["clustering"],
    }
    style = {"color": REAL, "linewidth": 0.9}
    if len(times) < _MARKER_THRESHOLD:
        style["marker"] = "."
    for ax, (label, curve) in zip(panels, curves.items(), strict=True):
        draw_time_series(ax, times, curve.values, style)
        ax.plot(times[is_partial], curve.values[is_partial], ".", color=RANDOM, markersize=3)
        ax.set_ylabel(label)
    return get_root_figure(panels[0])
