import numpy as np
import pandas as pd
import xarray as xr

import hypertraj as ht
from hypertraj.plot.style import render_data_url


def test_forecast_band_continues_unwrapped_angle():
    angle = 0.3 * np.arange(120) + np.random.default_rng(0).normal(0, 0.01, 120)
    theta = xr.DataArray(angle % (2 * np.pi), {"time": range(120)}, attrs={"period": 2 * np.pi})
    ax = ht.plot.forecast_band(theta, ht.forecast(theta[:90], 30))
    np.testing.assert_allclose(ax.lines[1].get_ydata(), angle[90:], atol=0.05)


def test_counterpart_panels_offsets_velocities_with_separate_ticks():
    real, simulated = xr.DataArray(ht.fbm(200, 0.3, 2, rng=0), dims=("copy", "time"))
    velocity_ax = ht.plot.counterpart_panels([(real, simulated)]).axes[1]
    upper, lower = (line.get_ydata() for line in velocity_ax.lines)
    assert np.nanmax(lower) < np.nanmin(upper)
    zeros = [
        tick.get_position()[1] for tick in velocity_ax.get_yticklabels() if tick.get_text() == "0"
    ]
    for plotted, zero, path in zip((lower, upper), zeros, (simulated, real), strict=True):
        np.testing.assert_allclose(plotted[np.isfinite(plotted)] - zero, np.diff(path))


def test_counterpart_gallery_does_not_parse_names_as_mathtext():
    path = xr.DataArray(ht.fbm(50, 0.3, 1)[0], {"time": range(50)})
    fig = ht.plot.counterpart_gallery({r"$\bad{$": [(path, path + 1)]})
    assert fig.axes[0].get_title("right") == r"$\bad{$"
    assert render_data_url(fig).startswith("data:image/png")


def test_reliability_plots_fractions_and_marks_bins_without_events():
    counts = {
        "task": "appear",
        "pairs": [1000, 10, 0],
        "expected": [10, 3, 0],
        "observed": [20, 0, 0],
    }
    nonempty_bins, empty_bins, _ = ht.plot.reliability(pd.DataFrame(counts).set_index("task")).lines
    assert nonempty_bins.get_xydata().tolist() == [[0.01, 0.02]]
    assert empty_bins.get_xydata().tolist() == [[0.3, 0.05]]
