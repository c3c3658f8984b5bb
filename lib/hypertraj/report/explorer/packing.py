"""Serialisation of tracks, links and attributes to the JSON that ``web/tracks.js`` decodes.

Snapshots, nodes, links and attributes are subsampled to keep the page under 5 MB, and each omission
gets a note. A frame is a snapshot that the page includes.
"""

import json
import math
from base64 import b64encode
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj.io.node_tables import format_column_values, get_node_labels, get_short_labels
from hypertraj.plot.colouring import (
    MISSING_COLOUR,
    assign_colour_groups,
    is_continuous_attribute,
    list_colourable_columns,
)
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.temporal.spells import find_spells
from hypertraj.trajectories.selection import (
    ERROR_VARIABLES,
    FixedDisc,
    compute_mean_kappa,
    find_embedded_steps,
    format_time_labels,
    iter_induced_links,
)

# Size limits. A position or a spell is up to four uint16 values, or 11 bytes in base64, so the first
# two limits total under 3.9 MB. The split between them, and the other limits, are heuristics that
# trade detail against page size. tests/report/test_explorer_page.py checks the 5 MB total.
MAX_POSITIONS = 250_000
MAX_SPELLS = 100_000
MAX_NODES = 2500
_MAX_FRAMES = 1100
_MIN_FRAME_LIMIT = 100  # snapshots are subsampled down to this count before nodes are
_MAX_TEXT_BYTES = 80
_MAX_TAG_BYTES = 24
_MAX_ATTRIBUTE_BYTES = 300_000

_MISSING_LEVEL = 2**16 - 1  # the uint16 value that encodes NaN, as in web/tracks.js


class _DisplayedSubset(NamedTuple):
    """The indices of the snapshots and nodes that the page includes."""

    steps: np.ndarray
    columns: np.ndarray  # in descending order of κ summed over time
    notes: list[str]


def _subsample_steps(
    steps: np.ndarray, required_steps: list[int], max_frames: int
) -> tuple[np.ndarray, int]:
    """Return an even sample of ``steps`` plus the last step and ``required_steps``, and its stride."""
    if len(steps) <= max_frames:
        return steps, 1
    kept_steps = [step for step in [steps[-1], *required_steps] if step in steps][: max_frames // 2]
    stride = math.ceil(len(steps) / (max_frames - len(kept_steps)))
    return np.union1d(steps[::stride], kept_steps).astype(int), stride


def _select_subset(
    tracks: xr.Dataset, required_steps: list[int], required_columns: list[int]
) -> _DisplayedSubset:
    """Select snapshots and nodes within the size limits. Required ones have priority, in order."""
    nonempty_steps = find_embedded_steps(tracks)
    kappa, point_counts = compute_mean_kappa(tracks)
    kappa_order = np.argsort(-kappa * point_counts, kind="stable")[: np.count_nonzero(point_counts)]
    max_frames = np.clip(MAX_POSITIONS // len(kappa_order), _MIN_FRAME_LIMIT, _MAX_FRAMES)
    steps, stride = _subsample_steps(nonempty_steps, required_steps, int(max_frames))
    priority_order = list(dict.fromkeys([*required_columns, *kappa_order.tolist()]))
    kept_columns = priority_order[: min(MAX_POSITIONS // len(steps), MAX_NODES)]
    columns = kappa_order[np.isin(kappa_order, kept_columns)]

    notes = []
    if len(columns) < len(kappa_order):
        notes.append(
            f"Thinned to {len(columns):,} of {len(kappa_order):,} nodes, keeping the most linked."
        )
    if stride > 1:
        notes.append(
            f"Thinned to {len(steps):,} of {len(nonempty_steps):,} snapshots: one in {stride}."
        )
    if empty_count := tracks.sizes["time"] - len(nonempty_steps):
        notes.append(f"Snapshots in which no node has a position are skipped ({empty_count:,}).")
    return _DisplayedSubset(steps, columns, notes)


def _select_link_spells(tracks: xr.Dataset, net: TemporalNetwork) -> tuple[np.ndarray, list[str]]:
    """Return rows of (node, node, first frame, last frame), and a note if spells were dropped."""
    links, first, last = find_spells(enumerate(iter_induced_links(tracks, net)))
    spells = np.column_stack([links, first, last])
    if len(spells) <= MAX_SPELLS:
        return spells, []
    # Ties are broken at random, or early snapshots would keep all their links and late ones none.
    jittered_lengths = last - first + np.random.default_rng(0).random(len(spells))
    kept_indices = np.sort(np.argsort(-jittered_lengths)[:MAX_SPELLS])
    kept_fraction = (last - first + 1)[kept_indices].sum() / (last - first + 1).sum()
    return spells[kept_indices], [
        f"Thinned to {kept_fraction:.0%} of the links, keeping those that last longest."
    ]


def _encode_uint16(integers: np.ndarray) -> str:
    """Return ``integers`` as little-endian uint16 values in base64."""
    return b64encode(integers.astype("<u2").tobytes()).decode()


def _quantise_values(values: np.ndarray) -> dict[str, Any]:
    """Quantise ``values`` to 65,535 uniform levels, which for an angle are 0.0001 rad apart."""
    is_finite = np.isfinite(values)
    low, high = (values[is_finite].min(), values[is_finite].max()) if is_finite.any() else (0, 0)
    step = float(high - low) / (_MISSING_LEVEL - 1) or 1.0
    levels = np.where(is_finite, np.rint((values - low) / step), _MISSING_LEVEL)
    return {"low": float(low), "step": step, "levels": _encode_uint16(levels)}


def truncate_texts(texts: list[str], max_bytes: int = _MAX_TEXT_BYTES) -> list[str]:
    """Truncate each text to ``max_bytes`` of UTF-8, and append "…" to those that were longer."""

    def truncate_text(text: str) -> str:
        prefix = text.encode(errors="replace")[:max_bytes].decode(errors="ignore")
        return text if len(prefix) == len(text) else prefix + "…"

    return [truncate_text(text) for text in texts]


def _pack_attribute(name: str, values: pd.Series) -> dict[str, Any]:
    if is_continuous_attribute(values):
        numbers = values.to_numpy(float, na_value=np.nan)
        return {
            "name": name,
            "text": format_column_values(values),
            "scale": _quantise_values(numbers),
        }
    groups = assign_colour_groups(values)
    return {
        "name": name,
        "text": truncate_texts(format_column_values(values)),
        "groups": truncate_texts(groups.names),
        "colours": groups.colours,
        "groupOf": groups.group_indices.tolist(),
    }


def _pack_attributes(attributes: pd.DataFrame) -> list[dict[str, Any]]:
    """Pack columns in order, up to ``_MAX_ATTRIBUTE_BYTES``. The first is always included."""
    packed: list[dict[str, Any]] = []
    total_bytes = 0
    for name in attributes.columns:
        attribute = _pack_attribute(name, attributes[name])
        total_bytes += len(json.dumps(attribute))
        if packed and total_bytes > _MAX_ATTRIBUTE_BYTES:
            break
        packed.append(attribute)
    return packed


def build_explorer_data(
    tracks: xr.Dataset,
    net: TemporalNetwork | None,
    attributes: pd.DataFrame,
    *,
    colour: str | None,
    changes: list[int] | None,
    start: int | None,
    selected: int | None,
    keep: list[int],
) -> dict[str, Any]:
    """Return the page's data. ``changes``, ``start``, ``selected`` and ``keep`` index ``tracks``."""
    if start is None and selected is not None:
        start = int(np.argmax(~np.isnan(tracks["theta"].values[:, selected])))
    required_steps = [step for step in [start, *(changes or [])] if step is not None]
    required_columns = keep if selected is None else [selected, *keep]
    steps, columns, notes = _select_subset(tracks, required_steps, required_columns)
    subset = tracks.isel(time=xr.Variable("time", steps), node=xr.Variable("node", columns))
    attributes = attributes.iloc[columns]

    spells = None
    if net is not None and net.coordinates is None:
        spells, link_notes = _select_link_spells(subset, net)
        notes += link_notes
    colour_columns = list(
        dict.fromkeys(([colour] if colour else []) + list_colourable_columns(attributes))
    )
    packed = _pack_attributes(attributes[colour_columns])
    if len(packed) < len(colour_columns):
        notes.append(f"Thinned to {len(packed)} of {len(colour_columns)} attributes.")

    def find_frame(step: int) -> int:
        return min(int(np.searchsorted(steps, step)), len(steps) - 1)

    has_errors = all(name in subset for name in ERROR_VARIABLES)
    selected_indices = np.flatnonzero(columns == selected)
    disc = FixedDisc.from_tracks(subset)
    return {
        "names": truncate_texts([str(name) for name in attributes.index]),
        "labels": truncate_texts(get_node_labels(attributes)),
        "tags": truncate_texts(get_short_labels(attributes), _MAX_TAG_BYTES),
        "times": format_time_labels(subset.indexes["time"]),
        "steps": steps.tolist(),
        "hasDates": subset["time"].dtype.kind == "M",
        "theta": _quantise_values(subset["theta"].values),
        "logKappa": _quantise_values(np.log(subset["kappa"].values)),
        "thetaError": _quantise_values(subset["theta_error"].values.clip(0, np.pi))
        if has_errors
        else None,
        "logKappaError": _quantise_values(subset["log_kappa_error"].values) if has_errors else None,
        "unitRadius": disc.unit_radius,
        "radius": disc.radius,
        "spells": None if spells is None else _encode_uint16(spells),
        "attributes": packed,
        "unknownColour": MISSING_COLOUR,
        "changes": None if changes is None else sorted({find_frame(step) for step in changes}),
        "start": 0 if start is None else find_frame(start),
        "selected": int(selected_indices[0]) if len(selected_indices) else None,
        "notes": notes,
    }
