"""Export of tracks to GEXF 1.2, Gephi's format for dynamic graphs.

The file is streamed node by node, because networkx would hold every XML element in memory.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj.graphs import encode_directed_links, mark_run_starts
from hypertraj.io.node_tables import find_label_column, get_node_labels
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.temporal.periods import extrapolate_times
from hypertraj.temporal.weights import WeightedLinks, find_constant_weight_spells
from hypertraj.trajectories.export.tables import list_exported_variables
from hypertraj.trajectories.selection import FixedDisc, iter_induced_links, iter_induced_weights

_NAMESPACE = "http://www.gexf.net/1.2draft"
_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_GEXF_TYPE_BY_DTYPE_KIND = {"i": "long", "u": "long", "f": "double", "b": "boolean"}
# Not "weight", which networkx reads as static, keeping only the last value.
_WEIGHT_ID = "snapshot_weight"
_DISC_RADIUS = 1000  # in Gephi's units, in which a node is about 10 across


def _quote_attribute(value: object) -> str:
    return quoteattr(_INVALID_XML_CHARACTERS.sub("\ufffd", str(value)))


def _compute_period_bounds(times: pd.Index) -> pd.Index:
    """Return the start of each snapshot and then the end of the last. Text becomes indices."""
    if len(times) < 2 or times.dtype.kind not in "iufM":
        return pd.RangeIndex(len(times) + 1)
    if not isinstance(times, pd.DatetimeIndex):
        return times.append(pd.Index(extrapolate_times(times.to_numpy(), 1)))
    end = pd.DatetimeIndex(extrapolate_times(times.tz_localize(None).to_numpy(), 1))
    return times.append(end.tz_localize(times.tz, ambiguous=True, nonexistent="shift_forward"))


def _format_times(times: pd.Index) -> tuple[str, list[str]]:
    """Return the GEXF ``timeformat`` for ``times``, and each time as a string in that format."""
    if not isinstance(times, pd.DatetimeIndex):
        return "double", [str(number) for number in times]
    if times.is_normalized:
        return "date", times.strftime("%Y-%m-%d").tolist()
    return "dateTime", [time.isoformat() for time in times]


def _merge_adjacent_intervals(intervals: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged = intervals[:1]
    for first, last in intervals[1:]:
        if first == merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], last)
        else:
            merged.append((first, last))
    return merged


class _GexfWriter:
    """Generates the lines of a GEXF file. A single snapshot gives a static graph without times."""

    def __init__(self, tracks: xr.Dataset, attributes: pd.DataFrame) -> None:
        self.tracks = tracks
        self.labels = get_node_labels(attributes)
        self.attributes = attributes.drop(columns=find_label_column(attributes) or [])
        self.is_dynamic = tracks.sizes["time"] > 1
        self.time_format, self.bounds = _format_times(
            _compute_period_bounds(tracks.indexes["time"])
        )
        self.node_ids = [_quote_attribute(name) for name in tracks.indexes["node"]]
        self.values = {name: tracks[name].values for name in list_exported_variables(tracks)}
        self.present = ~np.isnan(self.values["theta"])

    def _format_interval(self, first: int, last: int) -> str:
        """Return the attributes for the snapshots ``first`` to ``last``, each a full period long."""
        return (
            f' start="{self.bounds[first]}" end="{self.bounds[last + 1]}"'
            if self.is_dynamic
            else ""
        )

    def _format_spells(self, intervals: list[tuple[int, int]]) -> str:
        spells = "".join(f"<spell{self._format_interval(*interval)}/>" for interval in intervals)
        return f"<spells>{spells}</spells>" if self.is_dynamic else ""

    def _iter_declaration_lines(self) -> Iterator[str]:
        yield f'<attributes class="node" mode="{"dynamic" if self.is_dynamic else "static"}">'
        for name in self.values:
            yield f'<attribute id="{name}" title="{name}" type="double"/>'
        yield "</attributes>"
        if len(self.attributes.columns):
            yield '<attributes class="node" mode="static">'
            for attribute_id, (title, column) in enumerate(self.attributes.items()):
                gexf_type = _GEXF_TYPE_BY_DTYPE_KIND.get(column.dtype.kind, "string")
                yield f'<attribute id="{attribute_id}" title={_quote_attribute(title)} type="{gexf_type}"/>'
            yield "</attributes>"

    def _iter_node_lines(
        self, column: int, attribute_values: tuple[Any, ...], disc: FixedDisc
    ) -> Iterator[str]:
        steps = np.flatnonzero(self.present[:, column])
        intervals = [self._format_interval(step, step) for step in steps.tolist()]
        yield f"<node id={self.node_ids[column]} label={_quote_attribute(self.labels[column])}><attvalues>"
        for name, values in self.values.items():
            for value, interval in zip(values[steps, column].tolist(), intervals, strict=True):
                yield f'<attvalue for="{name}" value="{value:.6g}"{interval}/>'
        for attribute_id, value in enumerate(attribute_values):
            if pd.notna(value):
                text = str(value).lower() if pd.api.types.is_bool(value) else value
                yield f'<attvalue for="{attribute_id}" value={_quote_attribute(text)}/>'
        spells = _merge_adjacent_intervals([(step, step) for step in steps.tolist()])
        yield "</attvalues>" + self._format_spells(spells)
        # GEXF allows one position per node, so use the mean over time.
        angle = np.angle(np.exp(1j * self.values["theta"][steps, column]).sum())
        r = _DISC_RADIUS * disc.compute_r(self.values["kappa"][steps, column]).mean() / disc.radius
        yield f'<viz:position x="{r * np.cos(angle):.2f}" y="{r * np.sin(angle):.2f}" z="0"/></node>'

    def _iter_embedded_links(self, net: TemporalNetwork) -> Iterator[WeightedLinks]:
        """Omit the links of absent nodes: an edge's spells must lie within those of its nodes."""
        snapshots = zip(
            iter_induced_links(self.tracks, net),
            iter_induced_weights(self.tracks, net),
            self.present,
            strict=True,
        )
        for links, weights, present in snapshots:
            is_embedded = present[links].all(axis=1)
            yield WeightedLinks(links[is_embedded], weights[is_embedded])

    def _format_weight_values(self, intervals: list[tuple[int, int]], weights: np.ndarray) -> str:
        values = "".join(
            f'<attvalue for="{_WEIGHT_ID}" value="{weight:.15g}"{self._format_interval(*interval)}/>'
            for interval, weight in zip(intervals, weights.tolist(), strict=True)
        )
        return f"<attvalues>{values}</attvalues>" if self.is_dynamic else ""

    def _iter_edge_lines(self, net: TemporalNetwork) -> Iterator[str]:
        (links, first, last), weights = find_constant_weight_spells(self._iter_embedded_links(net))
        order = np.lexsort([first, *links.T])
        pair_starts = np.flatnonzero(mark_run_starts(encode_directed_links(links[order])))
        for edge_id, rows in enumerate(np.split(order, pair_starts)[1:]):
            source, target = links[rows[0]].tolist()
            intervals = list(zip(first[rows].tolist(), last[rows].tolist(), strict=True))
            attributes = (
                f'id="{edge_id}" source={self.node_ids[source]} target={self.node_ids[target]}'
            )
            content = self._format_spells(_merge_adjacent_intervals(intervals))
            if net.has_weights:
                mean_weight = np.average(weights[rows], weights=last[rows] - first[rows] + 1)
                attributes += f' weight="{mean_weight:.15g}"'
                content = self._format_weight_values(intervals, weights[rows]) + content
            yield f"<edge {attributes}>{content}</edge>"

    def iter_lines(self, net: TemporalNetwork | None) -> Iterator[str]:
        mode = f'"dynamic" timeformat="{self.time_format}"' if self.is_dynamic else '"static"'
        yield '<?xml version="1.0" encoding="UTF-8"?>'
        yield f'<gexf xmlns="{_NAMESPACE}" xmlns:viz="{_NAMESPACE}/viz" version="1.2">'
        yield f'<graph defaultedgetype="undirected" mode={mode}>'
        yield from self._iter_declaration_lines()
        if self.is_dynamic and net is not None and net.has_weights:
            yield '<attributes class="edge" mode="dynamic">'
            yield f'<attribute id="{_WEIGHT_ID}" title="{_WEIGHT_ID}" type="double"/></attributes>'
        yield "<nodes>"
        disc = FixedDisc.from_tracks(self.tracks)
        for column, (_, *attribute_values) in enumerate(self.attributes.itertuples()):
            if self.present[:, column].any():
                yield from self._iter_node_lines(column, tuple(attribute_values), disc)
        yield "</nodes><edges>"
        if net is not None and net.coordinates is None:
            yield from self._iter_edge_lines(net)
        yield "</edges></graph></gexf>"


def write_gexf(
    tracks: xr.Dataset, net: TemporalNetwork | None, attributes: pd.DataFrame, path: Path
) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in _GexfWriter(tracks, attributes).iter_lines(net))
