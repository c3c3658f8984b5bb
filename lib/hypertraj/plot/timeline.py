"""Line plots of time series that may have gaps."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D


def draw_line(ax: Axes, times: np.ndarray, values: np.ndarray, style: dict[str, Any]) -> Line2D:
    """Draw a line, with a marker on each isolated point (one with a gap on both sides)."""
    is_finite = np.pad(np.isfinite(values), 1)
    is_isolated = is_finite[1:-1] & ~is_finite[:-2] & ~is_finite[2:]
    if is_isolated.any() and "marker" not in style:
        style = {"marker": ".", "markersize": 3, "markevery": is_isolated} | style
    (line,) = ax.plot(times, values, **style)
    return line


def draw_time_series(
    ax: Axes, times: np.ndarray, values: np.ndarray, style: dict[str, Any]
) -> None:
    """Draw a line against dates or snapshot indices, and label the time axis."""
    draw_line(ax, times, values, style)
    _label_time_axis(ax, times)


def _label_time_axis(ax: Axes, times: np.ndarray) -> None:
    if np.issubdtype(times.dtype, np.datetime64):
        locator = AutoDateLocator(minticks=2, maxticks=5)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
        ax.set_xlabel("date")
    else:
        ax.set_xlabel("snapshot")
