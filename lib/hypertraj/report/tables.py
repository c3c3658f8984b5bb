"""The report's tables, as data frames of formatted text or as JSON columns for the node table.

The diagnosis appears only as a table, with no sentence in the findings, because a model that fits the
coordinates implies nothing about the network's memory.
"""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj.controls.diagnosis import tally
from hypertraj.controls.exponents import COORDINATES
from hypertraj.io.node_tables import find_label_column, format_column_values, get_node_labels
from hypertraj.report.events import rank_change_scores
from hypertraj.report.explorer.packing import truncate_texts
from hypertraj.report.reliability import (
    find_exclusion_reason,
    has_event_time,
    select_reported_exponents,
)
from hypertraj.trajectories.selection import compute_mean_kappa

SYMBOLS = {"kappa": "κ", "theta": "θ", "r": "r"}
_MISSING_TEXT = "–"
_MODEL_LABELS = {
    "fixed point": "a fixed point with noise",
    "walk": "a random walk",
    "AR(1)": "a pull to a fixed place (AR(1))",
    "fBm": "fractional Brownian motion",
}
# Display heuristics that keep the table of changes short; the CSV files have every row.
# tests/book/pages/test_report.py exercises the table.
_MAX_CHANGES_LISTED = 10
_MAX_MOVERS_LISTED = 8  # per change point


def _format_number(value: float, format_spec: str) -> str:
    return _MISSING_TEXT if pd.isna(value) else format(value, format_spec).replace("-", "−")


def _format_interval(low: float, high: float, format_spec: str) -> str:
    return _MISSING_TEXT if pd.isna(low) else f"{low:{format_spec}} to {high:{format_spec}}"


def build_motion_table(summary: pd.DataFrame | None) -> pd.DataFrame | None:
    """Return each coordinate's motion statistics with those of the null model, as text."""
    if summary is None or not summary["nodes"].any():
        return None

    def format_column(row: Any) -> dict[str, str]:
        return {
            "verdict": row.verdict,
            "excess change": _format_number(row.excess, "z.1%"),
            "the same on the null": _format_number(row.null_excess, "z.1%"),
            "the null's spread": _format_number(row.null_error, ".1%"),
            "95% interval of H": _format_interval(row.h_low, row.h_high, ".2f"),
            "lags, in snapshots": _format_interval(row.lag_low, row.lag_high, ",.0f"),
            "flicker in a step": _format_number(row.flicker, ".1%"),
            "cycle in a step": _format_number(row.cycle, ".1%"),
            "drift in a step": _format_number(row.drift, ".1%"),
        }

    return pd.DataFrame({SYMBOLS[name]: format_column(row) for name, row in summary.iterrows()})


def build_change_rows(
    changes: pd.DataFrame | None, movers: pd.DataFrame | None, attributes: pd.DataFrame
) -> list[dict[str, Any]]:
    """Return a row for each of the top-scoring change points, with its top-scoring movers."""
    if changes is None:
        return []
    labels = pd.Series(truncate_texts(get_node_labels(attributes)), attributes.index)
    rows = []
    for time, score in rank_change_scores(changes).head(_MAX_CHANGES_LISTED).items():
        moved_nodes = (
            [] if movers is None else movers.loc[movers["change"] == time, "node"].tolist()
        )
        listed_nodes = moved_nodes[:_MAX_MOVERS_LISTED]
        names = truncate_texts([str(node) for node in listed_nodes])
        rows.append(
            {
                "time": time,
                "score": _format_number(score, ",.1f"),
                "movers": list(zip(names, labels[listed_nodes], strict=True)),
                "unlisted_count": len(moved_nodes) - len(listed_nodes),
            }
        )
    return rows


def build_mean_exponent_table(nodes: pd.DataFrame) -> pd.DataFrame | None:
    """Return the mean H and its control on each time scale, for the reliable coordinates."""
    reliable_coordinates = [
        name for name in COORDINATES if find_exclusion_reason(nodes, name) is None
    ]
    if not reliable_coordinates:
        return None
    time_scales = {"calendar time": ""}
    if has_event_time(nodes):
        time_scales = {"event time": "_event"} | time_scales
    suffixes = {}
    for time_scale, suffix in time_scales.items():
        suffixes[f"in {time_scale}"] = suffix
        suffixes[f"in {time_scale}, random signs"] = f"{suffix}_random"
    means = {
        SYMBOLS[name]: [
            _format_number(nodes[f"h_{name}{suffix}"].mean(), ".2f") for suffix in suffixes.values()
        ]
        for name in reliable_coordinates
    }
    return pd.DataFrame(means, list(suffixes))


def build_statistics_table(trajectories: xr.Dataset) -> pd.DataFrame | None:
    """Return the minimum, median and maximum of each statistic of the embedded snapshots."""
    snapshots = trajectories.drop_dims("node").to_dataframe()
    snapshots = snapshots[snapshots["n_nodes"] > 0]
    if snapshots.empty:
        return None
    rows = {
        "nodes": (snapshots["n_nodes"], ",.0f"),
        "links": (snapshots["n_links"], ",.0f"),
        "mean degree": (2 * snapshots["n_links"] / snapshots["n_nodes"], ",.1f"),
        "clustering": (snapshots["clustering"], ".2f"),
        "β": (snapshots["beta"], ".2f"),
        "disc radius R": (snapshots["radius"], ".1f"),
    }
    cells = {
        name: [_format_number(quantile, format_spec) for quantile in values.quantile([0, 0.5, 1])]
        for name, (values, format_spec) in rows.items()
        if values.notna().any()
    }
    return pd.DataFrame(cells, ["least", "median", "most"]).T


def round_for_json(values: Any, digits: int) -> list[float | None]:
    """Round ``values`` to ``digits`` decimals, with None for non-finite values, which JSON lacks."""
    numbers = np.asarray(values, float).round(digits)
    return np.where(np.isfinite(numbers), numbers.astype(object), np.array(None)).tolist()


def _build_numeric_column(
    heading: str, description: str, values: Any, digits: int
) -> dict[str, Any]:
    return {
        "heading": heading,
        "description": description,
        "values": round_for_json(values, digits),
        "digits": digits,
    }


def _build_text_column(heading: str, description: str, values: list[str]) -> dict[str, Any]:
    return {"heading": heading, "description": description, "values": truncate_texts(values)}


def _build_attribute_columns(attributes: pd.DataFrame) -> list[dict[str, Any]]:
    label_name = find_label_column(attributes)
    columns = []
    for name in sorted(attributes.columns, key=lambda name: name != label_name):
        column = _build_text_column(
            name, "From your table of nodes.", format_column_values(attributes[name])
        )
        columns.append(column | {"isNumeric": attributes[name].dtype.kind in "iuf"})
    return columns


def _build_motion_columns(nodes: pd.DataFrame, coordinate: str) -> list[dict[str, Any]]:
    if f"motion_{coordinate}_moves" not in nodes:
        return []
    symbol = SYMBOLS[coordinate]
    moves = nodes[f"motion_{coordinate}_moves"].map({True: "yes", False: "not found"})
    intervals = nodes[[f"motion_{coordinate}_h_low", f"motion_{coordinate}_h_high"]].to_numpy(float)
    return [
        _build_text_column(
            f"{symbol} moves",
            f"Whether this node's own links show motion in {symbol}. About one “yes” in twenty is a "
            "false alarm, and one node's links often show too little to find any.",
            format_column_values(moves),
        ),
        _build_text_column(
            f"H of {symbol}'s motion",
            "The 95% interval of that motion's Hurst exponent, from the links.",
            ["" if pd.isna(low) else _format_interval(low, high, ".2f") for low, high in intervals],
        ),
    ]


def _build_mover_column(nodes: pd.DataFrame, movers: pd.DataFrame) -> dict[str, Any]:
    changes_by_node = movers["change"].replace("", "overall").groupby(movers["node"], sort=False)
    return _build_text_column(
        "clearly moved",
        "The changes across which its steady track clearly moved, and “overall” if it did so from "
        "the first snapshot to the last. One jump can show here and not in the next columns.",
        changes_by_node.agg(", ".join).reindex(nodes.index, fill_value="").tolist(),
    )


def _build_exponent_columns(nodes: pd.DataFrame) -> list[dict[str, Any]]:
    if "exclusion_reason" in nodes.attrs:
        return []
    time_scales = {"calendar time": ("", "every snapshot counts")}
    if has_event_time(nodes):
        time_scales = {"event time": ("_event", "only snapshots that differ count")} | time_scales
    return [
        _build_numeric_column(
            f"P1's H of {SYMBOLS[name]}, {time_scale}",
            f"The Hurst exponent of {SYMBOLS[name]} when each snapshot is embedded alone "
            f"and {explanation}.",
            nodes[f"h_{name}{suffix}"],
            2,
        )
        for time_scale, (suffix, explanation) in time_scales.items()
        for name in COORDINATES
    ]


def build_node_columns(
    tracks: xr.Dataset, nodes: pd.DataFrame, movers: pd.DataFrame | None, attributes: pd.DataFrame
) -> list[dict[str, Any]]:
    """Return the node table's non-empty columns, with rows in descending order of mean κ."""
    kappa = pd.Series(compute_mean_kappa(tracks)[0], tracks.indexes["node"]).reindex(nodes.index)
    order = np.argsort(-kappa.to_numpy(), kind="stable")
    nodes = nodes.iloc[order]
    attribute_columns = _build_attribute_columns(attributes.iloc[order])
    columns = [
        _build_text_column(
            "node", "Its name. Choose it to follow it on the disc.", list(map(str, nodes.index))
        ),
        *attribute_columns[:1],
        _build_numeric_column(
            "mean κ", "Its popularity, which grows with its number of links.", kappa.iloc[order], 1
        ),
        *attribute_columns[1:2],  # usually a group, so keep it visible without scrolling
        *([] if movers is None else [_build_mover_column(nodes, movers)]),
        *_build_motion_columns(nodes, "kappa"),
        *_build_motion_columns(nodes, "theta"),
        _build_numeric_column(
            "points", "The snapshots that count for P1's exponents.", nodes["n_points"], 0
        ),
        *_build_exponent_columns(nodes),
        *attribute_columns[2:],
    ]
    return [
        column for column in columns if any(value not in (None, "") for value in column["values"])
    ]


def _build_diagnosis_column(exponents: pd.DataFrame, coordinate: str) -> dict[str, str]:
    nodes = exponents[exponents[f"h_{coordinate}"].notna()]

    def format_median(column: str, format_spec: str) -> str:
        return _format_number(nodes[column].dropna().median(), format_spec)

    model_fractions = {
        _MODEL_LABELS.get(family, family): _format_number(
            float("nan") if nodes.empty else fraction, ".0%"
        )
        for family, fraction in tally(nodes[f"model_{coordinate}"]).items()
    }
    return model_fractions | {
        "median H allowing for noise": format_median(f"h_{coordinate}_corrected", ".2f"),
        "its error for one node": format_median(f"h_{coordinate}_error", ".2f"),
        "median noise floor": format_median(f"floor_{coordinate}", ".2g"),
        "velocity variance above it": format_median(f"above_floor_{coordinate}", ".0%"),
    }


def build_diagnosis_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return text indexed by quantity, with a column per coordinate that is blank if it is excluded."""
    exponents = select_reported_exponents(table)
    return pd.DataFrame({name: _build_diagnosis_column(exponents, name) for name in COORDINATES})
