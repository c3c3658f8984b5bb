"""Every point of a time-series plot is visible in the rendered image."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.dates import date2num

import hypertraj as ht

DAYS = pd.date_range("2020-01-06", periods=70, name="time")
TWICE_A_WEEK = np.isin(DAYS.day_of_week, (1, 4))
PATTERNS = {
    "twice a week": TWICE_A_WEEK,
    "lines and isolated points": np.isin(np.arange(70), [0, 10, 11, 12, 30, 69]),
}


def make_path_with_gaps(is_observed):
    values = xr.DataArray(10 + ht.fbm(70, 0.3, size=1)[0] / 5, {"time": DAYS})
    return values.where(is_observed)


def assert_points_visible(ax, values):
    """Check the rendered image for colour at each point. The axes themselves are grey."""
    canvas = ax.figure.canvas
    canvas.draw()
    is_coloured = np.ptp(np.asarray(canvas.buffer_rgba())[::-1, :, :3], axis=-1) > 60
    values = values.dropna("time")
    points = np.column_stack([date2num(values["time"].values), values])
    for x, y in ax.transData.transform(points).round().astype(int):
        assert is_coloured[y - 1 : y + 2, x - 1 : x + 2].any()


@pytest.mark.parametrize("pattern", PATTERNS)
def test_path_shows_every_point_despite_gaps(pattern):
    values = make_path_with_gaps(PATTERNS[pattern])
    assert_points_visible(ht.plot.path(values), values)


def test_network_statistics_shows_every_snapshot_despite_gaps():
    values = make_path_with_gaps(TWICE_A_WEEK)
    nodes = values.fillna(0)
    snapshots = xr.Dataset(
        {"n_nodes": nodes, "n_links": nodes**2 / 2, "clustering": values, "partial": nodes < 0}
    )
    for ax in ht.plot.network_statistics(snapshots).axes:
        assert_points_visible(ax, values)


def test_forecast_band_is_visible_at_horizon_one():
    values = make_path_with_gaps(np.arange(70) < 69)
    forecast = ht.Forecast(mean=np.array([15.0]), std=np.array([1.0]))
    ax = ht.plot.forecast_band(values, forecast)
    assert_points_visible(ax, values[-1:].copy(data=[15.0]))
    (band,) = ax.collections[0].get_segments()
    np.testing.assert_allclose(band[:, 1], [13.04, 16.96], atol=0.01)


def test_trajectory_panels_shows_notice_when_velocity_is_undefined():
    values = make_path_with_gaps(TWICE_A_WEEK)
    first, *velocities, last = ht.plot.trajectory_panels(
        xr.Dataset({"r": values, "kappa": values}), "r"
    ).axes
    assert_points_visible(first, values)
    assert_points_visible(last, values)
    assert all("no velocity" in ax.texts[0].get_text() for ax in velocities)


def test_velocity_density_limits_include_both_densities():
    steps = np.random.default_rng(0).normal(size=2000)
    _, ax = ht.plot.figure()
    for scale in (100, 1):
        ht.plot.velocity_density(
            xr.DataArray(scale * steps.cumsum(), dims="time"), ax=ax, label="a"
        )
    low, high = ax.get_ylim()
    assert all(low < line.get_ydata().min() <= line.get_ydata().max() < high for line in ax.lines)
