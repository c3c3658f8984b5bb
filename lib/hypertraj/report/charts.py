"""The report's charts, as JSON specifications that ``web/chart.js`` draws.

The browser draws them at the width of the viewport. Importing Matplotlib would take longer than
tracking a small network.
"""

import math
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj import series
from hypertraj.controls.exponents import COORDINATES
from hypertraj.io.node_tables import get_node_labels
from hypertraj.motion.study import MotionStudy
from hypertraj.plot.colouring import PALETTE
from hypertraj.report.explorer.packing import truncate_texts
from hypertraj.report.reliability import (
    find_exclusion_reason,
    has_event_time,
    select_reported_exponents,
)
from hypertraj.report.tables import SYMBOLS, round_for_json
from hypertraj.trajectories.selection import compute_mean_kappa, format_time_labels

ChartSpec = dict[str, Any]

_OBSERVED_COLOUR, _FIT_COLOUR, _, _NULL_COLOUR = PALETTE[:4]
_COORDINATE_TITLES = {"kappa": "Popularity κ", "theta": "Similarity θ"}

# Display heuristics, which trade detail against page size and legibility.
# tests/book/pages/test_report.py draws the charts.
_MAX_TIME_POINTS = 1200  # per time series
_HISTOGRAM_BINS = 40
_SAMPLE_RANK_FRACTIONS = (0.0, 0.5, 0.9)  # by descending mean κ: a hub, the median, a small node
_MIN_SAMPLE_LENGTH_FRACTION = 0.9  # of the longest trajectory's length


def _build_line(y: Any, colour: str = _OBSERVED_COLOUR, **options: Any) -> dict[str, Any]:
    return {"y": round_for_json(y, 4), "colour": colour, **options}


def _build_line_with_band(
    y: pd.Series, half_width: pd.Series, colour: str, **options: Any
) -> dict[str, Any]:
    return _build_line(
        y,
        colour,
        low=round_for_json(y - half_width, 4),
        high=round_for_json(y + half_width, 4),
        **options,
    )


def _build_motion_chart(by_lag: pd.DataFrame, coordinate: str) -> ChartSpec:
    percent = 100 * by_lag.div(by_lag["alone"], axis=0)
    lines = [
        _build_line_with_band(
            percent["together"], 2 * percent["error"], _OBSERVED_COLOUR, name="network", dots=True
        ),
        _build_line_with_band(
            percent["null"], 2 * percent["null_error"], _NULL_COLOUR, name="null"
        ),
    ]
    if percent["fitted"].notna().any():
        lines.append(_build_line(percent["fitted"], _FIT_COLOUR, name="fitted H"))
    return {
        "title": f"{_COORDINATE_TITLES[coordinate]}: excess change, %",
        "x": by_lag.index.tolist(),
        "xTitle": "lag, in snapshots",
        "logX": True,
        "lines": lines,
    }


def _build_exponent_histogram(exponents: pd.DataFrame, coordinate: str) -> ChartSpec:
    def build_bars(column: str, colour: str, label: str) -> dict[str, Any]:
        counts, _ = np.histogram(exponents[column].dropna(), _HISTOGRAM_BINS, range=(0, 1))
        heights = counts.repeat(2).tolist()
        return _build_line(heights, colour, name=label, low=[0] * len(heights), high=heights)

    return {
        "title": f"Nodes by their H of {SYMBOLS[coordinate]}",
        "x": round_for_json(np.linspace(0, 1, _HISTOGRAM_BINS + 1).repeat(2)[1:-1], 4),
        "xTitle": f"H in {'event' if has_event_time(exponents) else 'calendar'} time",
        "lines": [
            build_bars(f"h_{coordinate}", _OBSERVED_COLOUR, "real"),
            build_bars(f"h_{coordinate}_random", _NULL_COLOUR, "random signs"),
        ],
    }


class _ChartTimeAxis:
    """The x axis of all time series: evenly subsampled snapshots, plus ``required_steps``."""

    def __init__(self, trajectories: xr.Dataset, required_steps: np.ndarray) -> None:
        snapshot_count = trajectories.sizes["time"]
        # A stride coprime to 2, 3 and 7 avoids aliasing with daily and weekly cycles.
        stride = math.ceil(snapshot_count / _MAX_TIME_POINTS)
        while math.gcd(stride, 2 * 3 * 7) > 1:
            stride += 1
        self.steps = np.union1d(
            np.arange(0, snapshot_count, stride), required_steps[:_MAX_TIME_POINTS]
        )
        times = trajectories.indexes["time"]
        title = "calendar time" if times.dtype.kind == "M" else "time"
        self.spec = {
            "x": self.steps.tolist(),
            "xLabels": format_time_labels(times[self.steps]),
            "xTitle": title if stride == 1 else f"{title}, one snapshot in {stride}",
        }

    def build_chart(self, title: str, values: Any, **options: Any) -> ChartSpec:
        return {"title": title, "lines": [_build_line(np.asarray(values)[self.steps])], **options}


def _build_network_charts(trajectories: xr.Dataset, time_axis: _ChartTimeAxis) -> list[ChartSpec]:
    node_counts = trajectories["n_nodes"].where(trajectories["n_nodes"] > 0)
    curves = {
        "Nodes": node_counts,
        "Mean degree": 2 * trajectories["n_links"] / node_counts,
        "Mean clustering": trajectories["clustering"],
    }
    partial_steps = np.flatnonzero(trajectories["partial"].values).tolist()
    return [
        time_axis.build_chart(title, curve, marks=partial_steps)
        for title, curve in curves.items()
        if curve.notnull().any()
    ]


def _build_sample_charts(
    trajectories: xr.Dataset, labels: list[str], time_axis: _ChartTimeAxis
) -> list[ChartSpec]:
    """Return a chart of each coordinate for up to three of the longest trajectories."""
    kappa, point_counts = compute_mean_kappa(trajectories)
    if not point_counts.any():
        return []
    kappa_order = np.argsort(-kappa)
    candidates = kappa_order[
        point_counts[kappa_order] >= _MIN_SAMPLE_LENGTH_FRACTION * point_counts.max()
    ]
    charts = []
    for column in dict.fromkeys(
        candidates[int(fraction * len(candidates))] for fraction in _SAMPLE_RANK_FRACTIONS
    ):
        paths = {SYMBOLS[name]: trajectories[name].values[:, column] for name in COORDINATES}
        paths["θ"] = series.unwrap(paths["θ"])
        for symbol, path in paths.items():
            charts.append(time_axis.build_chart(f"{symbol} of {labels[column]}", path, height=130))
    return charts


def build_report_charts(
    trajectories: xr.Dataset,
    nodes: pd.DataFrame,
    study: MotionStudy | None,
    changes: pd.DataFrame | None,
    attributes: pd.DataFrame,
) -> dict[str, Any]:
    """Return the charts by figure name, and the time axis for charts that have no ``x``."""
    change_steps = np.flatnonzero([] if changes is None else changes["changed"])
    time_axis = _ChartTimeAxis(trajectories, change_steps)
    reliable_coordinates = [
        name for name in COORDINATES if find_exclusion_reason(nodes, name) is None
    ]
    exponents = select_reported_exponents(nodes)
    figures = {
        "motion": [],
        "changes": [],
        "exponents": [_build_exponent_histogram(exponents, name) for name in reliable_coordinates],
        "samples": _build_sample_charts(
            trajectories, truncate_texts(get_node_labels(attributes)), time_axis
        ),
        "network": _build_network_charts(trajectories, time_axis),
    }
    if study is not None:
        measured_coordinates = study.by_lag.index.unique(0)
        figures["motion"] = [
            _build_motion_chart(study.by_lag.loc[name], name) for name in measured_coordinates
        ]
    if changes is not None and changes["score"].notna().any():
        figures["changes"] = [
            time_axis.build_chart("Score", changes["score"], marks=change_steps.tolist())
        ]
    return {"time": time_axis.spec, "figures": figures}
