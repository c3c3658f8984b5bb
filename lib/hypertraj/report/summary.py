"""The findings, cautions and advice of an analysis, as sentences."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj.controls.exponents import PAPER_MIN_POINTS
from hypertraj.report.reliability import (
    MIN_HURST_DIFFERENCE,
    find_exclusion_reason,
    has_event_time,
    select_reported_exponents,
)
from hypertraj.trajectories.schema import MIN_NODES, STATUSES

_COORDINATE_LABELS = {
    "kappa": "Popularity (κ)",
    "theta": "Similarity (θ)",
    "r": "Distance from the centre (r)",
}
# A heuristic: more times make a caution hard to read. tests/cli/test_commands.py checks the format.
_MAX_TIMES_LISTED = 4


class Sentences(NamedTuple):
    """Lists of paragraphs by subject, in reading order."""

    motion: list[str]
    advice: list[str]
    events: list[str]
    omissions: list[str]
    exponents: list[str]


def _describe_snapshots(trajectories: xr.Dataset, mask: np.ndarray) -> str:
    """Return the count and the first few times of the snapshots that ``mask`` selects."""
    times = trajectories.indexes["time"][mask].astype(str)
    listed_times = list(times[:_MAX_TIMES_LISTED])
    if len(times) > _MAX_TIMES_LISTED:
        listed_times.append("…")
    return f"{len(times):,} of {len(mask):,} snapshots ({', '.join(listed_times)})"


def cautions(trajectories: xr.Dataset) -> list[str]:
    """Return one warning sentence for each kind of problem in the snapshots of ``trajectories``."""
    status = trajectories["status"].values
    excluded_counts = np.where(trajectories["n_nodes"] > 0, trajectories["n_left_out"], 0)
    partial_message = (
        "look like partial dumps, which fake mean reversion; by default exponents skip them"
    )
    low_clustering_message = (
        "have too little clustering to show geometry, so their angles mean little"
    )
    disconnected_message = (
        f"are disconnected: up to {excluded_counts.max(initial=0):,} nodes outside the largest "
        "component were left out"
    )
    masks = {message: status == name for name, message in STATUSES.items() if name != "ok"}
    masks[partial_message] = trajectories["partial"].values
    masks[low_clustering_message] = trajectories["geometric"].values == 0
    masks[disconnected_message] = excluded_counts > 0
    return [
        f"{_describe_snapshots(trajectories, mask)} {message}."
        for message, mask in masks.items()
        if mask.any()
    ]


def describe_missing_attributes(attributes: pd.DataFrame) -> list[str]:
    """Return a warning if any row of ``attributes`` is entirely NA, or else an empty list."""
    missing_nodes = attributes.index[attributes.isna().all(axis=1)]
    if attributes.empty or missing_nodes.empty:
        return []
    return [
        f"The table of nodes has nothing on {len(missing_nodes):,} of the {len(attributes):,} nodes, "
        f"such as {missing_nodes.tolist()[0]!r}."
    ]


def _describe_sample_size(trajectories: xr.Dataset, table: pd.DataFrame) -> str:
    """Return a sentence on how many nodes and snapshots the exponents are estimated from."""
    snapshot_count = trajectories.sizes["time"]
    if has_event_time(table):
        min_points = table.attrs["min_points_event"]
        node_count = table["h_theta_event"].count()
        return (
            f"{int(trajectories['repeat'].sum()):,} of {snapshot_count:,} snapshots repeat the one "
            "before. Rare jumps raise H whatever their memory, so we measure in event time, which "
            f"counts only the others. There, {node_count:,} of {len(table):,} nodes have an exponent "
            f"from at least {min_points} points."
        )
    min_points = table.attrs["min_points"]
    node_count = (table["n_points"] >= min_points).sum()
    paper_note = (
        "" if min_points == PAPER_MIN_POINTS else f" (the paper asks for {PAPER_MIN_POINTS})"
    )
    return (
        f"{node_count:,} of {len(table):,} nodes have the minimum of {min_points} points{paper_note}, "
        f"in {snapshot_count:,} snapshots."
    )


def _describe_persistence(observed_h: float, control_h: float) -> str:
    if observed_h < control_h - MIN_HURST_DIFFERENCE:
        return "the coordinate's steps tend to be undone"
    if observed_h > control_h + MIN_HURST_DIFFERENCE:
        return "the coordinate's steps tend to continue"
    return "that is no clear difference"


def _describe_exponent(table: pd.DataFrame, coordinate: str) -> str:
    if reason := find_exclusion_reason(table, coordinate):
        return f"{_COORDINATE_LABELS[coordinate]} gets no verdict: {reason}."
    exponents = select_reported_exponents(table)
    observed_h = exponents[f"h_{coordinate}"].mean()
    control_h = exponents[f"h_{coordinate}_random"].mean()
    time_scale = " in event time" if has_event_time(table) else ""
    sentence = (
        f"{_COORDINATE_LABELS[coordinate]}: mean H = {observed_h:.2f}{time_scale}, "
        f"against {control_h:.2f} with random signs; {_describe_persistence(observed_h, control_h)}."
    )
    if has_event_time(table) and table[f"h_{coordinate}"].notna().any():
        sentence += f" In calendar time, H = {table[f'h_{coordinate}'].mean():.2f}."
    return sentence


def _describe_confounders(trajectories: xr.Dataset) -> str:
    aggregation = ""
    if trajectories.attrs.get("cumulative"):
        aggregation = "the accumulation of links, "
    elif (window := trajectories.attrs.get("window", 1)) > 1:
        aggregation = f"the window of {window}, "
    return (
        f"These exponents mix any motion with {aggregation}links that flicker and the embedder's noise. "
        "Nodes that stand still have them too, so they show neither memory nor its absence."
    )


def findings(trajectories: xr.Dataset, table: pd.DataFrame) -> list[str]:
    """Return paragraphs on P1's exponents in ``table``, or on why they cannot be summarised."""
    introduction = (
        "The exponents of Papaefthymiou et al. (P1) are those of the coordinates when each snapshot "
        "is embedded alone."
    )
    if not trajectories["n_nodes"].any():
        return [
            f"{introduction} There is no verdict: no snapshot has a component of {MIN_NODES} nodes."
        ]
    sample_size = f"{introduction} {_describe_sample_size(trajectories, table)}"
    reasons = {find_exclusion_reason(table, name) for name in _COORDINATE_LABELS}
    if len(reasons) == 1 and None not in reasons:
        return [f"{sample_size} There is no verdict: {reasons.pop()}."]
    return [
        sample_size,
        *(_describe_exponent(table, name) for name in _COORDINATE_LABELS),
        _describe_confounders(trajectories),
    ]
