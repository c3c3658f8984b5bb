"""Forecasts of paths (P1, Figs. 38 to 42), and the calibration of forecasts of links."""

from typing import Unpack

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from hypertraj import series
from hypertraj.plot.style import (
    GREY,
    THEORY,
    LineOptions,
    get_or_create_axes,
    legend,
    merge_line_style,
)
from hypertraj.plot.timeline import draw_time_series
from hypertraj.plot.trajectories import path
from hypertraj.series.forecasting.predictive import Forecast

# Pseudocount that places a bin with no events on a log axis; 0.5 is the usual continuity
# correction.
_PSEUDOCOUNT = 0.5


def _compute_unwrap_offsets(past: np.ndarray, mean: np.ndarray, period: float) -> np.ndarray:
    """Return the multiples of ``period`` that make ``mean`` continue the unwrapped ``past``."""
    unwrapped = np.asarray(series.unwrap(np.concatenate([past, mean]), period))
    return unwrapped[len(past) :] - mean


def forecast_band(
    values: xr.DataArray, made: Forecast, *, ax: Axes | None = None, **line: Unpack[LineOptions]
) -> Axes:
    """Draw a path, and over its last points the mean and 95% band that were forecast for them.

    Parameters
    ----------
    values : DataArray
        One path over ``time``, including the held-out points.
    made : Forecast
        The result of :func:`hypertraj.forecast` for the points before those.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    **line
        Properties of the forecast's line. The band takes its ``color``.

    Returns
    -------
    Axes
        The panel drawn on.

    Examples
    --------
    >>> import xarray as xr
    >>> values = xr.DataArray(ht.fbm(200, 0.3, size=1)[0], dims="time")
    >>> ax = ht.plot.forecast_band(values, ht.forecast(values[:-30], 30))
    """
    ax = get_or_create_axes(ax)
    mean = np.asarray(made.mean)
    low, high = (np.asarray(bound) for bound in made.interval())
    horizon = len(mean)
    times = values["time"].values[-horizon:]
    if made.period:
        offsets = _compute_unwrap_offsets(values.values[:-horizon], mean, made.period)
        mean, low, high = mean + offsets, low + offsets, high + offsets

    path(values, ax=ax, label="real", linewidth=0.6)
    style = merge_line_style({"color": THEORY, "label": "forecast"}, line)
    if horizon == 1:  # a band would have no width
        ax.vlines(times, low, high, color=style["color"], alpha=0.2, linewidth=6)
    else:
        ax.fill_between(times, low, high, color=style["color"], alpha=0.2, linewidth=0)
    draw_time_series(ax, times, mean, style)
    ax.axvline(times[0], color=GREY, linewidth=0.8, zorder=1)
    return ax


def reliability(counts: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot how often links appeared or vanished against their forecast probability.

    A bin with no event is drawn as a triangle at half an event, if at least that much was expected.

    Parameters
    ----------
    counts : DataFrame
        The ``calibration`` table of :func:`hypertraj.backtest_links`.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The panel drawn on.

    Examples
    --------
    >>> scores = ht.backtest_links(ht.models.moving(0.3, n=60, steps=60), 1, origins=2)
    >>> ax = ht.plot.reliability(scores.calibration)
    """
    ax = get_or_create_axes(ax)
    is_informative = (counts["observed"] > 0) | (counts["expected"] >= _PSEUDOCOUNT)
    for task, bins in counts[is_informative].groupby("task"):
        forecast = bins["expected"] / bins["pairs"]
        observed = bins["observed"].clip(lower=_PSEUDOCOUNT) / bins["pairs"]
        has_events = bins["observed"] > 0
        # In a network that only grows two tasks are the same, so the first gets larger markers.
        marker_size = 7.5 if task == "appear" else 4
        (line,) = ax.loglog(
            forecast[has_events],
            observed[has_events],
            "o-",
            ms=marker_size,
            linewidth=1,
            label=task,
        )
        colour = line.get_color()
        ax.loglog(
            forecast[~has_events],
            observed[~has_events],
            "v",
            c=colour,
            ms=marker_size + 2,
            fillstyle="none",
        )
    ax.axline((0.1, 0.1), (1, 1), color=GREY, linestyle="--", linewidth=1, label="calibrated")
    ax.set(xlabel="forecast probability", ylabel="share of pairs that changed")
    legend(ax)
    return ax
