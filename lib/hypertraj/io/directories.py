"""Read a directory with one file per snapshot: edge lists, or Mercator's coordinates.

The order and times of the snapshots are parsed from the file names.
"""

import os
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from hypertraj.graphs import sort_names
from hypertraj.io.assembly import LinkData, build_network
from hypertraj.io.edge_lists import read_edge_list
from hypertraj.io.events import BinningOptions
from hypertraj.io.formats.mercator import read_inf_coord
from hypertraj.io.names import NameRegistry
from hypertraj.io.objects import SnapshotLinks, collect_snapshots
from hypertraj.io.options import TableOptions
from hypertraj.io.storage import File
from hypertraj.io.tables.headings import MONTH_NAME_REGEX
from hypertraj.io.timeline import SnapshotAssignment, assign_snapshot_times
from hypertraj.temporal.network import DEFAULT_RECIPE, TemporalNetwork
from hypertraj.temporal.periods import PER_FILE, check_snapshot_count
from hypertraj.temporal.recipe import Recipe

_YEAR = r"(?<!\d)(?P<year>(?:19|20)\d\d)"
_DAY = rf"{_YEAR}(?P<mark>[-_./]?)(?P<month>\d\d)(?P=mark)(?P<day>\d\d)"
_DATE_PATTERNS = (
    re.compile(rf"{_DAY}(?!\d)"),
    re.compile(rf"{_DAY}[-_./T ]?(?P<hour>\d\d)[-_.:h]?(?P<minute>\d\d)([-_.:]?00)?(?!\d)"),
    re.compile(rf"{_YEAR}[-_./](?P<month>\d\d)(?!\d)"),
)
_UNSORTABLE_DATE = re.compile(
    rf"(?<!\d)\d\d?[-_.]\d\d?[-_.](19|20)\d\d(?!\d)|(?<![a-z])({MONTH_NAME_REGEX})(?![a-z])",
    re.IGNORECASE,
)


def _get_file_labels(files: list[File]) -> list[str]:
    """Return the paths without their common directory, compression suffix and extension."""
    directories = [os.path.split(file.name)[0] for file in files]
    prefix_length = len(os.path.commonpath(directories))
    labels = []
    for directory, file in zip(directories, files, strict=True):
        has_numeric_extension = file.extension[1:].isdecimal()  # such as net.12
        name = file.base_name.name if has_numeric_extension else file.base_name.stem
        labels.append(f"{os.path.normpath(directory)[prefix_length:]}/{name}")
    return labels


def _extract_integers(label: str) -> tuple[int, ...]:
    return tuple(int(digits) for digits in re.findall(r"[0-9]{1,18}", label))


def check_file_names(files: list[File]) -> None:
    """Raise ValueError unless the names give each file a unique position in time."""
    labels = _get_file_labels(files)
    if all(_UNSORTABLE_DATE.search(file.base_name.stem) for file in files):
        raise ValueError(
            f"file names such as {files[0].base_name.stem!r} do not sort by date; use the form "
            "2001-01-31"
        )
    numbers = [_extract_integers(label) for label in labels]
    unnumbered = [file for file, integers in zip(files, numbers, strict=True) if not integers]
    if 0 < 2 * len(unnumbered) <= len(files):
        raise ValueError(
            f"{unnumbered[0].name} has no number in its name, unlike the other snapshots; remove it "
            "from the directory"
        )
    keys = [(label,) for label in labels] if unnumbered else numbers
    for index, next_index in pairwise(sorted(range(len(files)), key=keys.__getitem__)):
        # Compare prefixes, because a copy of net_1 may be named net_1 (2).
        if keys[next_index][: len(keys[index])] == keys[index]:
            raise ValueError(
                f"{files[index].name} and {files[next_index].name} are two files for one snapshot; remove "
                "one, or give each a unique number"
            )


def _parse_path_dates(files: list[File], pattern: re.Pattern[str]) -> np.ndarray | None:
    """Return the last match of ``pattern`` in each path, or None unless all are distinct dates."""
    matches = [match for file in files for match in list(pattern.finditer(file.name))[-1:]]
    defaults = {"day": "01", "hour": "00", "minute": "00"}
    components = [defaults | match.groupdict() for match in matches]
    date_strings = [
        "{year}-{month}-{day} {hour}:{minute}".format_map(component) for component in components
    ]
    dates = pd.to_datetime(date_strings, format="%Y-%m-%d %H:%M", errors="coerce").dropna()
    return dates.to_numpy("datetime64[us]") if dates.nunique() == len(files) else None


def _find_sequence_numbers(labels: list[str]) -> np.ndarray | None:
    """Return the only integer field that varies between ``labels``, or None if there is no such field."""
    numbers = [_extract_integers(label) for label in labels]
    if len(set(map(len, numbers))) > 1:
        return None
    columns = list(zip(*numbers, strict=True))
    varying_columns = [column for column in columns if len(set(column)) > 1] or columns[-1:]
    return np.array(varying_columns[0]) if len(varying_columns) == 1 else None


def parse_file_times(files: list[File]) -> np.ndarray | None:
    """Return the date or sequence number in each file's name, or None unless all have one."""
    for pattern in _DATE_PATTERNS:
        if (dates := _parse_path_dates(files, pattern)) is not None:
            return dates
    return _find_sequence_numbers(_get_file_labels(files))


def _read_edge_lists(
    files: list[File],
    assignment: SnapshotAssignment,
    recipe: Recipe,
    name: str,
    options: TableOptions,
) -> TemporalNetwork:
    registry = NameRegistry()
    column_summaries: dict[str, None] = {}
    numeric_columns: dict[str, None] = {}
    weight_cautions = []

    def read_snapshot(file: File) -> SnapshotLinks:
        edge_list = read_edge_list(file, options)
        if edge_list.columns:
            column_summaries[edge_list.columns] = None
        numeric_columns.update(dict.fromkeys(edge_list.numeric_columns))
        if edge_list.weight_caution:
            weight_cautions.append(edge_list.weight_caution)
        links = registry.encode_names(edge_list.names)[edge_list.links]
        return SnapshotLinks(links, edge_list.weights, edge_list.is_undirected)

    snapshots = zip(assignment.snapshot_indices, map(read_snapshot, files), strict=True)
    spells, weights, is_mirrored = collect_snapshots(snapshots, recipe.reciprocal)
    if weight_cautions:  # one file's weights cannot stand beside counts
        weights = None
    attrs = assignment.attrs | {"name": name, "columns": " or ".join(column_summaries)}
    data = LinkData(
        registry.names,
        spells,
        weights,
        assignment.times,
        attrs,
        is_mirrored=is_mirrored,
        numeric_columns=list(numeric_columns),
    )
    net = build_network(data, recipe, options.min_weight, options.project)
    return net.with_caution(weight_cautions[0]) if weight_cautions else net


def _read_coordinates(
    files: list[File], assignment: SnapshotAssignment, name: str, encoding: str | None
) -> TemporalNetwork:
    registry = NameRegistry()
    by_snapshot = {
        index: read_inf_coord(file, registry, encoding)
        for index, file in zip(assignment.snapshot_indices, files, strict=True)
    }
    sorted_index = sort_names(registry.names)[1]
    by_snapshot = {
        index: replace(coordinates, nodes=sorted_index[coordinates.nodes])
        for index, coordinates in by_snapshot.items()
    }
    no_links = [np.empty((0, 2), int)] * len(assignment.times)
    attrs = assignment.attrs | {"name": name}
    net = TemporalNetwork.from_snapshots(
        registry.names, no_links, assignment.times, DEFAULT_RECIPE, weights=None, **attrs
    )
    return replace(
        net, coordinates=[by_snapshot.get(index) for index in range(len(assignment.times))]
    )


def read_snapshots(
    files: list[File],
    assignment: SnapshotAssignment,
    recipe: Recipe,
    name: str,
    options: TableOptions,
) -> TemporalNetwork:
    """Read ``files``, which are in time order, into the snapshots given by ``assignment``."""
    if files[0].extension != ".inf_coord":
        return _read_edge_lists(files, assignment, recipe, name, options)
    if (
        recipe != DEFAULT_RECIPE
        or options.project
        or len(set(assignment.snapshot_indices)) < len(files)
    ):
        raise ValueError(
            f"{name} holds coordinates, not links, so no recipe or project can be applied to it"
        )
    return _read_coordinates(files, assignment, name, options.encoding)


def read_snapshot_directory(
    files: list[File], binning: BinningOptions, recipe: Recipe, name: str, options: TableOptions
) -> TemporalNetwork:
    """Read one snapshot per file, ordered by the date or number in its name, or else as given."""
    check_snapshot_count(len(files), "files")
    check_file_names(files)
    times = parse_file_times(files)
    if times is None:
        if binning.every not in (None, PER_FILE):
            raise ValueError(
                f"every={binning.every!r} requires a unique date or number in each file name"
            )
        times = np.arange(len(files))
    order = np.argsort(times)
    assignment = assign_snapshot_times(times[order], binning)
    return read_snapshots([files[index] for index in order], assignment, recipe, name, options)
