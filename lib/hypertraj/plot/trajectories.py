"""The panels of P1's Figs. 1 and 2, each on one path such as ``tr.r.sel(node="CLT")``."""

from typing import Unpack

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hypertraj import series
from hypertraj.coordinates import wrap_angle
from hypertraj.plot.style import (
    REAL,
    SYMBOLS,
    THEORY,
    CoordinateName,
    LineOptions,
    figure,
    get_or_create_axes,
    legend,
    merge_line_style,
    set_angle_ticks,
    title,
)
from hypertraj.plot.timeline import draw_time_series
from hypertraj.series.estimators.hurst import hurst_fit

_PATH_STYLE: LineOptions = {"color": REAL, "linewidth": 0.8}
_MEASURED_STYLE: LineOptions = {
    "color": REAL,
    "label": "measured",
    "linestyle": "none",
    "marker": "o",
    "markersize": 3.5,
    "zorder": 3,
}
_THEORY_STYLE: LineOptions = {"color": THEORY, "linewidth": 1.2}
# Display heuristics. A variance over fewer blocks is mostly noise, and so are narrower bins.
_MIN_BLOCK_COUNT = 8
_MAX_BINS = 40
_PANEL_TITLES = ("track", "velocity", "autocorrelation", "variance–time", "distribution")
_LAST_PANEL_TITLES = {"kappa": "radius", "theta": "where it stays", "r": "hidden degree"}


def format_axis_label(values: xr.DataArray) -> str:
    """Return the axis label of a path's variable, with its unit if it has one."""
    name = str(values.name or "value")
    symbol = SYMBOLS.get(name, name)
    unit = values.attrs.get("units")
    return f"{symbol} ({unit})" if unit else symbol


def _format_velocity_label(values: xr.DataArray) -> str:
    return f"velocity of {format_axis_label(values)}"


def _compute_valid_velocities(values: xr.DataArray) -> np.ndarray:
    velocities = np.asarray(series.velocity(values))
    return velocities[~np.isnan(velocities)]


def _draw_no_velocity_notice(ax: Axes) -> Axes:
    text = "no velocity: no two points\nare in consecutive snapshots"
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", fontsize=9)
    ax.set_axis_off()
    return ax


def path(values: xr.DataArray, *, ax: Axes | None = None, **line: Unpack[LineOptions]) -> Axes:
    """Plot a path against time. Angles are unwrapped, and a point between two gaps is a dot.

    Parameters
    ----------
    values : DataArray
        One path over ``time``, such as ``tr.theta.sel(node="CLT")``.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    **line
        Properties of a Matplotlib line, such as ``color`` and ``label``.

    Returns
    -------
    Axes
        The panel drawn on.

    Examples
    --------
    >>> tr = ht.track(ht.models.moving(0.3, n=60, steps=60))
    >>> ax = ht.plot.path(tr.theta.sel(node=0), color=ht.plot.OTHER)
    >>> ax.get_ylabel()
    'unwrapped θ (rad)'
    """
    ax = get_or_create_axes(ax)
    label = format_axis_label(values)
    if "period" in values.attrs:
        values = series.unwrap(values, values.attrs["period"])
        label = f"unwrapped {label}"
    draw_time_series(ax, values["time"].values, values.values, merge_line_style(_PATH_STYLE, line))
    ax.set_ylabel(label)
    return ax


def draw_velocity(values: xr.DataArray, *, ax: Axes, **line: Unpack[LineOptions]) -> Axes:
    if _compute_valid_velocities(values).size == 0:
        return _draw_no_velocity_notice(ax)
    path(series.velocity(values), ax=ax, **line)
    ax.set_ylabel(_format_velocity_label(values))
    return ax


def autocorrelation(
    values: xr.DataArray,
    hurst: float,
    *,
    max_lag: int = 20,
    ax: Axes | None = None,
    **marker: Unpack[LineOptions],
) -> Axes:
    """Plot the autocorrelation of a path's velocity, beside that of fractional Gaussian noise.

    Parameters
    ----------
    values : DataArray
        One path over ``time``.
    hurst : float
        The H at which to draw P1's Eq. 2, or NaN for no such line.
    max_lag : int
        The largest lag, in snapshots.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    **marker
        Properties of the measured points, as of a Matplotlib line.

    Returns
    -------
    Axes
        The panel drawn on.

    Examples
    --------
    >>> import xarray as xr
    >>> values = xr.DataArray(ht.fbm(1000, 0.2, size=1)[0], dims="time")
    >>> ax = ht.plot.autocorrelation(values, 0.2)
    """
    ax = get_or_create_axes(ax)
    if _compute_valid_velocities(values).size == 0:
        return _draw_no_velocity_notice(ax)
    lags = np.arange(max_lag + 1)
    ax.plot(
        lags, series.autocorrelation(values, max_lag), **merge_line_style(_MEASURED_STYLE, marker)
    )
    if not np.isnan(hurst):
        theory = series.fgn_autocorrelation(lags, hurst)
        ax.plot(
            lags, theory, **merge_line_style(_THEORY_STYLE, {"label": f"Eq. 2, H = {hurst:.3f}"})
        )
    ax.set(xlabel="lag (snapshots)", ylabel="autocorrelation")
    legend(ax)
    return ax


def variance_time(
    values: xr.DataArray, hurst: float, *, ax: Axes | None = None, **marker: Unpack[LineOptions]
) -> Axes:
    """Plot the variance of a path's velocity, averaged over blocks, against their size.

    Parameters
    ----------
    values : DataArray
        One path over ``time``.
    hurst : float
        The H at which to draw P1's Eq. 1, or NaN for no such line.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    **marker
        Properties of the measured points, as of a Matplotlib line.

    Returns
    -------
    Axes
        The panel drawn on.

    Examples
    --------
    >>> import xarray as xr
    >>> values = xr.DataArray(ht.fbm(1000, 0.2, size=1)[0], dims="time")
    >>> ax = ht.plot.variance_time(values, 0.2)
    """
    ax = get_or_create_axes(ax)
    if _compute_valid_velocities(values).size == 0:
        return _draw_no_velocity_notice(ax)
    max_block_size = max(int(values.count()) // _MIN_BLOCK_COUNT, 2)
    block_sizes = np.unique(np.geomspace(1, max_block_size, 16).astype(int))
    variance = np.asarray(series.variance_time(values, block_sizes))
    ax.loglog(
        block_sizes,
        np.where(variance > 0, variance, np.nan),
        **merge_line_style(_MEASURED_STYLE, marker),
    )
    if not np.isnan(hurst):
        theory = variance[0] * block_sizes ** (2 * hurst - 2)
        ax.loglog(block_sizes, theory, **merge_line_style(_THEORY_STYLE, {"label": "Eq. 1"}))
    ax.minorticks_off()  # minor ticks dominate the drawing time
    ax.set(xlabel="block size m", ylabel="variance of block means")
    legend(ax)
    return ax


def velocity_density(
    values: xr.DataArray, *, ax: Axes | None = None, **marker: Unpack[LineOptions]
) -> Axes:
    """Plot the density of a path's velocity, beside a Gaussian of the same mean and variance.

    Parameters
    ----------
    values : DataArray
        One path over ``time``.
    ax : Axes, optional
        Where to draw. The default is a new figure.
    **marker
        Properties of the measured points, as of a Matplotlib line. With any of them the Gaussian
        is left out, so that several paths can share the panel.

    Returns
    -------
    Axes
        The panel drawn on.

    Examples
    --------
    >>> import xarray as xr
    >>> values = xr.DataArray(ht.fbm(1000, 0.2, size=1)[0], dims="time")
    >>> ax = ht.plot.velocity_density(values)
    """
    ax = get_or_create_axes(ax)
    velocities = _compute_valid_velocities(values)
    if velocities.size == 0:
        return _draw_no_velocity_notice(ax)
    bin_count = min(int(1.5 * np.sqrt(len(velocities))) + 1, _MAX_BINS)
    density, edges = np.histogram(velocities, bin_count, density=True)
    centres = (edges[1:] + edges[:-1]) / 2
    is_nonempty = density > 0
    ax.semilogy(
        centres[is_nonempty], density[is_nonempty], **merge_line_style(_MEASURED_STYLE, marker)
    )
    if velocities.std() > 0 and not marker:
        _draw_gaussian(ax, velocities)
    ax.minorticks_off()
    ax.set(xlabel=_format_velocity_label(values), ylabel="probability density")
    # Another path may share the panel. The Gaussian's far tails may be cut off.
    plotted_densities = [line.get_ydata() for line in ax.lines if line.get_label() != "Gaussian"]
    all_densities = np.concatenate(plotted_densities)
    ax.set_ylim(all_densities.min() / 3, all_densities.max() * 12)  # top margin for the legend
    legend(ax, ncols=2, loc="upper center", columnspacing=0.8, handletextpad=0.3)
    return ax


def _draw_gaussian(ax: Axes, sample: np.ndarray) -> None:
    x = np.linspace(sample.min(), sample.max(), 200)
    z = (x - sample.mean()) / sample.std()
    density = np.exp(-(z**2) / 2) / (sample.std() * np.sqrt(2 * np.pi))
    ax.semilogy(
        x, density, **merge_line_style(_THEORY_STYLE, {"linestyle": "--", "label": "Gaussian"})
    )


def angle_density(theta: xr.DataArray, *, ax: Axes | None = None) -> Axes:
    """Plot the histogram of a path's angles, as a probability density.

    Parameters
    ----------
    theta : DataArray
        One path of angles over ``time``, in radians.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The panel drawn on.

    Examples
    --------
    >>> import xarray as xr
    >>> theta = xr.DataArray(ht.fbm(1000, 0.1, size=1)[0], dims="time")
    >>> ax = ht.plot.angle_density(theta)
    """
    ax = get_or_create_axes(ax)
    angles = wrap_angle(theta.dropna("time").values)
    ax.hist(angles, 60, range=(0, 2 * np.pi), density=True, color=REAL)
    set_angle_ticks(ax.xaxis)
    ax.set(xlabel="θ (rad)", ylabel="probability density")
    return ax


def trajectory_panels(node: xr.Dataset, coordinate: CoordinateName) -> Figure:
    """Draw six panels on one coordinate of one node.

    They are the path, its velocity, the velocity's autocorrelation, variance–time plot and
    density, and last the density of θ or the other measure of popularity.

    Parameters
    ----------
    node : Dataset
        One node of :func:`hypertraj.track`'s result, such as ``tr.sel(node="CLT")``.
    coordinate : {"kappa", "theta", "r"}
        These give P1's Figs. 46, 2 and 1.

    Returns
    -------
    Figure
        The six panels.

    Examples
    --------
    >>> tr = ht.track(ht.models.moving(0.3, n=60, steps=60))
    >>> fig = ht.plot.trajectory_panels(tr.sel(node=0), "theta")
    """
    fig, axes = figure(2, 3)
    (path_ax, velocity_ax, correlation_ax), (variance_ax, density_ax, last_ax) = axes
    values = node[coordinate]
    hurst = float(hurst_fit(values).h)
    path(values, ax=path_ax)
    draw_velocity(values, ax=velocity_ax)
    autocorrelation(values, hurst, ax=correlation_ax)
    variance_time(values, hurst, ax=variance_ax)
    velocity_density(values, ax=density_ax)
    if coordinate == "theta":
        angle_density(values, ax=last_ax)
    else:
        path(node["kappa" if coordinate == "r" else "r"], ax=last_ax)
    for ax, panel_title in zip(
        axes.flat, [*_PANEL_TITLES, _LAST_PANEL_TITLES[coordinate]], strict=True
    ):
        title(ax, panel_title)
    return fig
