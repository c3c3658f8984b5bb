"""Read in-memory Python objects: graphs, adjacency matrices, and lists of timestamped links."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hypertraj.io.assembly import LinkData, build_network
from hypertraj.io.events import BinningOptions
from hypertraj.io.formats.graph_files import list_graph_links
from hypertraj.io.names import NameRegistry
from hypertraj.io.tables.columns import NO_WEIGHT
from hypertraj.io.tables.headings import get_heading_role
from hypertraj.io.timeline import SnapshotAssignment, assign_snapshot_times
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.temporal.recipe import Recipe
from hypertraj.temporal.spells import Spells
from hypertraj.temporal.weights import WeightedLinks, collect_weighted_spells

_ACCEPTED_SOURCES = (
    "a path, a DataFrame, a graph with a time on each link, a list of (source, target, time), or a "
    "sequence of graphs or of adjacency matrices"
)


class LinkFrame(NamedTuple):
    """A frame whose ``source`` and ``target`` are indices into ``names``, which may be any hashables."""

    frame: pd.DataFrame
    names: list[Hashable]


class SnapshotLinks(NamedTuple):
    links: np.ndarray
    weights: np.ndarray
    is_undirected: bool  # each link is listed once and represents both directions


def is_graph(value: object) -> bool:
    return hasattr(value, "adjacency")


def _is_matrix(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(row, list) for row in value)
    return getattr(value, "ndim", None) == 2


def _has_time_last(array: np.ndarray) -> bool:
    """Return whether only the first two axes are square or, in a cube, symmetric, as in teneto."""
    if len(set(array.shape)) > 1:
        return array.shape[0] == array.shape[1]
    return np.array_equal(array, array.swapaxes(0, 1)) and not np.array_equal(
        array, array.swapaxes(1, 2)
    )


def peek_source(source: object, project: str | None) -> tuple[bool, Any]:
    """Return whether ``source`` holds snapshots rather than links, and ``source`` unconsumed."""
    if (
        isinstance(source, np.ndarray)
        and source.ndim == 3
        and not project
        and _has_time_last(source)
    ):
        source = np.moveaxis(source, 2, 0)
    if isinstance(source, Mapping):
        return True, source
    if not isinstance(source, Iterable):
        raise TypeError(f"expected {_ACCEPTED_SOURCES}, got {type(source).__name__}")
    items = iter(source)
    for first_item in items:
        return is_graph(first_item) or _is_matrix(first_item), chain([first_item], items)
    raise ValueError("source must have at least one item, got an empty sequence")


def _split_spells(attributes: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Return one record for each interval of a GEXF link: of its weight, or else of its presence."""
    for key, fields in (("weight", ("weight", "start", "end")), ("spells", ("start", "end"))):
        intervals = attributes.get(key)
        if isinstance(intervals, list) and all(
            isinstance(interval, tuple) for interval in intervals
        ):
            return [
                {**attributes, **dict(zip(fields, interval, strict=False))}
                for interval in intervals
            ]
    return [attributes]


def build_link_frame(rows: Iterable[Any]) -> LinkFrame:
    """Build a frame from ``(source, target, time)``, or networkx's ``(source, target, attributes)``."""
    endpoints: list[Hashable] = []
    records = []
    for item_number, row in enumerate(rows, 1):
        if isinstance(row, str) or not isinstance(row, Sequence | np.ndarray) or len(row) != 3:
            raise TypeError(f"expected {_ACCEPTED_SOURCES}, but item {item_number} is {row!r:.60}")
        source, target, time_or_attributes = row
        is_time = not isinstance(time_or_attributes, Mapping)
        for record in (
            [{"time": time_or_attributes}] if is_time else _split_spells(time_or_attributes)
        ):
            endpoints += (source, target)
            records.append(record)

    registry = NameRegistry()
    links = registry.encode_names(endpoints).reshape(-1, 2)
    frame = pd.DataFrame(records)
    # An edge attribute such as "source" describes provenance and is not an endpoint.
    frame = frame.drop(
        columns=[key for key in frame if get_heading_role(str(key)) in ("source", "target")]
    )
    if "weight" in frame:
        frame["weight"] = frame["weight"].fillna(
            1
        )  # the default in networkx and in each graph format
    frame.insert(0, "source", links[:, 0])
    frame.insert(1, "target", links[:, 1])
    # A simple graph has one link per pair, whose time attribute may be a list.
    time_list_columns = [
        key for key in frame if frame[key].dtype == object and get_heading_role(str(key)) == "time"
    ]
    if time_list_columns:
        frame = frame.explode(time_list_columns[0]).infer_objects()
    return LinkFrame(frame, registry.names)


def _read_graph(
    graph: Any, registry: NameRegistry, weight: str | int | None, project: str | None
) -> SnapshotLinks:
    endpoints: list[Hashable] = []
    weights = []
    for source, target, attributes in list_graph_links(graph, project):
        value = attributes.get(str(weight or "weight"), 1)
        if value != 0 or weight == NO_WEIGHT:
            endpoints += (source, target)
            weights.append(value)
    links = registry.encode_names(endpoints).reshape(-1, 2)
    return SnapshotLinks(links, np.array(weights, object), is_undirected=not graph.is_directed())


def _read_matrix(matrix: Any, registry: NameRegistry, project: str | None) -> SnapshotLinks:
    """Read an adjacency matrix or, for ``project``, one whose rows are sources and columns targets."""
    from scipy import sparse

    row_names, column_names = map(range, np.shape(matrix))
    if isinstance(matrix, pd.DataFrame):
        row_names, column_names = matrix.axes
    if project is None:
        if len(row_names) != len(column_names) or set(row_names) != set(column_names):
            raise ValueError(
                f"an adjacency matrix must be square, with the same labels on both axes, got shape "
                f"{np.shape(matrix)}; for two-mode data pass project='source' (rows) or 'target'"
            )
        if isinstance(matrix, pd.DataFrame):
            matrix, column_names = matrix[matrix.index], row_names
    if not sparse.issparse(matrix):
        matrix = np.asarray(matrix, float)
    matrix = sparse.csr_array(matrix, dtype=float)
    if np.isnan(matrix.data).any():
        raise ValueError("the adjacency matrix contains NaN; use 0 for an absent link")
    is_symmetric = project is None and not (matrix != matrix.T).nnz
    entries = sparse.triu(matrix, format="coo") if is_symmetric else matrix.tocoo()
    is_nonzero = entries.data != 0
    sources = registry.encode_names(row_names)[entries.row]
    links = np.column_stack([sources, registry.encode_names(column_names)[entries.col]])
    return SnapshotLinks(links[is_nonzero], entries.data[is_nonzero], is_undirected=is_symmetric)


def _convert_weights(values: np.ndarray, weight: str | int | None, label: object) -> np.ndarray:
    if weight == NO_WEIGHT:
        return np.ones(len(values))
    weights = np.asarray(pd.to_numeric(values, errors="coerce"), float)
    if not np.isfinite(weights).all():
        raise ValueError(
            f"snapshot {label}: a weight must be a finite number, got "
            f"{values[~np.isfinite(weights)][0]!r}; weight='none' ignores the weights"
        )
    return weights


def _parse_key_times(keys: list[Any]) -> np.ndarray | None:
    """Return ``keys`` as times, or None unless they are numbers or increasing ISO 8601 dates."""
    index = pd.Index(keys)
    if index.dtype.kind in "iuf":
        return index.to_numpy()
    try:
        dates = pd.to_datetime(index, format="ISO8601", utc=True)
    except ValueError, TypeError:
        return None
    return (
        dates.tz_localize(None).to_numpy("datetime64[us]")
        if dates.is_monotonic_increasing
        else None
    )


def _assign_keys(keys: list[Any], binning: BinningOptions) -> SnapshotAssignment | None:
    times = _parse_key_times(keys)
    if times is None:
        return None
    assignment = assign_snapshot_times(times, binning)
    if binning.every is None and len(assignment.times) == len(keys):
        return assignment._replace(times=pd.Index(keys))
    return assignment


def collect_snapshots(
    snapshots: Iterable[tuple[int, SnapshotLinks]], reciprocal: bool
) -> tuple[Spells, np.ndarray | None, bool]:
    """Return spells, weights, and whether every link was listed both ways for ``reciprocal``."""
    is_mirrored = reciprocal

    def iter_directed_links() -> Iterator[tuple[int, WeightedLinks]]:
        nonlocal is_mirrored
        for index, (links, weights, is_undirected) in snapshots:
            is_mirrored &= is_undirected
            yield index, WeightedLinks(links, weights)
            if is_undirected and reciprocal:
                yield index, WeightedLinks(links[:, ::-1], weights)

    return *collect_weighted_spells(iter_directed_links()), is_mirrored


def read_snapshot_objects(
    source: Iterable[Any] | Mapping[Any, Any],
    recipe: Recipe,
    binning: BinningOptions,
    weight: str | int | None,
) -> TemporalNetwork:
    """Read graphs or matrices one at a time, from a sequence or from a dict keyed by time."""
    keys = None
    assignment = None
    if isinstance(source, Mapping):
        if not source:
            raise ValueError("source must have at least one item, got an empty dict")
        keys = sorted(source)
        assignment = _assign_keys(keys, binning)
        source = [source[key] for key in keys]
    if assignment is None and binning.every is not None:
        raise ValueError(
            f"every={binning.every!r} requires times, and these snapshots have none; use window to "
            "merge them"
        )
    registry = NameRegistry()
    snapshot_count = 0

    def iter_snapshots() -> Iterator[tuple[int, SnapshotLinks]]:
        nonlocal snapshot_count
        for index, item in enumerate(source):
            snapshot_count += 1
            label = keys[index] if keys else index
            snapshot = _read_snapshot(item, label, registry, weight, binning.project)
            snapshot = snapshot._replace(weights=_convert_weights(snapshot.weights, weight, label))
            yield assignment.snapshot_indices[index] if assignment else index, snapshot

    spells, weights, is_mirrored = collect_snapshots(iter_snapshots(), recipe.reciprocal)
    times = assignment.times if assignment else pd.Index(keys or range(snapshot_count))
    attrs = {"name": "graphs"} | (assignment.attrs if assignment else {})
    data = LinkData(registry.names, spells, weights, times, attrs, is_mirrored=is_mirrored)
    return build_network(data, recipe, binning.min_weight, binning.project)


def _read_snapshot(
    item: Any, label: object, registry: NameRegistry, weight: str | int | None, project: str | None
) -> SnapshotLinks:
    if is_graph(item):
        return _read_graph(item, registry, weight, project)
    if not _is_matrix(item):
        raise TypeError(
            f"snapshot {label} must be a networkx graph or a matrix, got {type(item).__name__}"
        )
    try:
        return _read_matrix(item, registry, project)
    except ValueError as error:
        raise ValueError(f"snapshot {label}: {error}") from None
