"""``read_temporal``: dispatch any supported source to its reader, and return a ``TemporalNetwork``."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast

import pandas as pd

from hypertraj.io import objects
from hypertraj.io.binning import bin_events
from hypertraj.io.directories import read_snapshot_directory
from hypertraj.io.edge_lists import check_konect_archive
from hypertraj.io.events import BinningOptions, EventLog
from hypertraj.io.formats import arxiv, bts, caida
from hypertraj.io.formats.graph_files import detect_graph_format, list_graph_links, read_graph_file
from hypertraj.io.formats.tv_hgg import is_paper_network, list_paper_networks, read_paper_network
from hypertraj.io.node_tables import attach_node_table
from hypertraj.io.options import ReadOptions, TableOptions, parse_boolean
from hypertraj.io.provenance import read_with_provenance
from hypertraj.io.storage import File, open_data_files, separate_node_table
from hypertraj.io.tables.columns import find_roles, has_time_column
from hypertraj.io.tables.table import ArrowTable, read_table, wrap_dataframe
from hypertraj.io.timeline import handle_incomplete_periods
from hypertraj.temporal.network import ReadingWarning, TemporalNetwork
from hypertraj.temporal.periods import PeriodLike
from hypertraj.temporal.recipe import Backbone, Recipe


class _ReadRequest(NamedTuple):
    """The options of :func:`read_temporal`, grouped by the stage that uses them."""

    table_options: TableOptions
    binning: BinningOptions
    recipe: Recipe
    day_first: bool | None
    category: str | None
    coordinates: bool | None


def _add_table(events: EventLog, table: ArrowTable, request: _ReadRequest) -> None:
    table_options = request.table_options
    if table_options.columns is None and (roles := bts.find_roles(table, table_options.weight)):
        bts.add_flights(events, table, roles, request.day_first)
    else:
        roles = find_roles(table.sample, table_options)
        events.add_table(table, roles, request.day_first)


def _read_frame(
    frame: pd.DataFrame,
    name: str,
    request: _ReadRequest,
    names: Sequence[Any] | None = None,
    is_mirrored: bool = False,
) -> TemporalNetwork:
    """Read a DataFrame. If ``names`` is given, the two node columns hold indices into it."""
    events = EventLog(name, request.binning, request.table_options.needs_weights)
    _add_table(events, wrap_dataframe(frame, name), request)
    if names is not None:
        events.registry.resolve_names(names)
    return bin_events(events, request.recipe, is_mirrored)


def _read_graph(graph: Any, name: str, request: _ReadRequest) -> TemporalNetwork:
    links = list_graph_links(graph, request.binning.project)
    is_mirrored = request.recipe.reciprocal and not graph.is_directed()
    if is_mirrored:
        links += [(target, source, attributes) for source, target, attributes in links]
    frame, names = objects.build_link_frame(links)
    return _read_frame(frame, name, request, names, is_mirrored)


def _read_objects(source: Any, request: _ReadRequest) -> TemporalNetwork:
    if objects.is_graph(source):
        return _read_graph(source, "the graph", request)
    has_snapshots, source = objects.peek_source(source, request.binning.project)
    if has_snapshots:
        return objects.read_snapshot_objects(
            source, request.recipe, request.binning, request.table_options.weight
        )
    frame, names = objects.build_link_frame(source)
    return _read_frame(frame, "the list", request, names)


def _has_timestamps(file: File, options: TableOptions) -> bool | None:
    """Return True for timestamped links, False for one graph, and None for a file without rows."""
    if file.extension == ".edge" or detect_graph_format(file):
        return False
    if arxiv.is_arxiv(file) or caida.is_caida(file):
        return True
    try:
        table = read_table(file, options)
    except ValueError:
        return False  # the edge-list reader is more lenient, and reports any other error
    if table is None:
        return None
    return bts.find_roles(table) is not None or has_time_column(table.sample)


def _is_snapshot_directory(files: list[File], options: TableOptions) -> bool:
    """Return whether ``files`` are one snapshot each, rather than tables of timestamped links."""
    if files[0].extension == ".inf_coord":
        return True
    if len(files) == 1:
        return False
    if options.columns is not None:
        return len(options.list_columns()) == 2
    file_by_result: dict[bool | None, File] = {}
    for file in files:
        file_by_result.setdefault(_has_timestamps(file, options), file)
        if True in file_by_result and False in file_by_result:
            raise ValueError(
                f"{file_by_result[True].name} holds timestamped links, but "
                f"{file_by_result[False].name} has no time column; remove one kind of file or, if "
                "all have times, pass columns (--columns)"
            )
    return True not in file_by_result


def _check_no_projection(request: _ReadRequest, name: object) -> None:
    if project := request.binning.project:
        raise ValueError(
            f"project must be None for {name}, which has one kind of node, got {project!r}"
        )


def _read_files(files: list[File], name: str, request: _ReadRequest) -> TemporalNetwork:
    options = request.table_options
    if _is_snapshot_directory(files, options):
        return read_snapshot_directory(files, request.binning, request.recipe, name, options)
    if len(files) == 1 and detect_graph_format(files[0]):
        return _read_graph(
            read_graph_file(files[0], options.encoding, options.project), name, request
        )
    events = EventLog(name, request.binning, options.needs_weights)
    for file in files:
        if arxiv.is_arxiv(file):
            _check_no_projection(request, file.name)
            arxiv.add_coauthors(events, file, request.category)
        elif caida.is_caida(file):
            _check_no_projection(request, file.name)
            caida.add_as_links(events, file)
        elif table := read_table(file, options):
            _add_table(events, table, request)
    return bin_events(events, request.recipe)


def _read_path(path: Path, request: _ReadRequest) -> TemporalNetwork:
    if not path.exists():
        raise FileNotFoundError(f"no such file or directory: {path}")
    if is_paper_network(path):
        if request.binning.every is not None:
            raise ValueError(
                f"every={request.binning.every!r} does not apply to snapshots that are already "
                "binned; use window to merge them"
            )
        _check_no_projection(request, path)
        return read_paper_network(path, request.recipe, request.coordinates)
    if network_paths := list_paper_networks(path):
        raise ValueError(
            f"{path} is a clone of TV-HGG; pass the directory of one network, such as {network_paths[0]}"
        )
    check_konect_archive(path, request.binning.project)
    with open_data_files(path) as listed_files:
        all_files, node_file = separate_node_table(listed_files)
        files = [file for file in all_files if file.extension != ".inf_coord"]
        if request.coordinates or not files:
            files = [file for file in all_files if file.extension == ".inf_coord"]
        if not files:
            raise ValueError(f"{path} holds no .inf_coord files")
        net = _read_files(files, path.resolve().name, request)
        return (
            attach_node_table(net, node_file, request.table_options.encoding) if node_file else net
        )


def _read_source(source: Any, request: _ReadRequest, keep_unfinished: bool) -> TemporalNetwork:
    if isinstance(source, str | PathLike):
        net = _read_path(Path(source).expanduser(), request)
    elif isinstance(source, pd.DataFrame):
        net = _read_frame(source, "the DataFrame", request)
    else:
        net = _read_objects(source, request)
    return handle_incomplete_periods(net, keep_unfinished)


def read_temporal(
    source: str | PathLike[str] | pd.DataFrame | Iterable[object] | Mapping[Any, object],
    *,
    every: PeriodLike | None = None,
    window: int = 1,
    cumulative: bool = False,
    reciprocal: bool = False,
    min_degree: int = 1,
    largest_component: bool = False,
    columns: str | Sequence[str | int] | None = None,
    weight: str | int | None = None,
    min_weight: float | None = None,
    backbone: Backbone | None = None,
    backbone_k: int | None = None,
    backbone_alpha: float | None = None,
    project: Literal["source", "target"] | None = None,
    time_unit: str | None = None,
    duration_unit: str | None = None,
    outliers: Literal["keep", "drop"] | None = None,
    keep_unfinished: bool = False,
    day_first: bool | None = None,
    timezone: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    category: str | None = None,
    coordinates: bool | None = None,
) -> TemporalNetwork:
    """Read a temporal network, and bin it into snapshots by the recipes of App. A.

    Parameters
    ----------
    source : path, pandas.DataFrame, networkx graph, sequence or dict
        A table of timestamped links, as text, Parquet or a workbook; a directory or archive of such
        tables, or of one edge list, graph file or ``.inf_coord`` file per snapshot; a network's
        directory in a clone of TV-HGG; or raw BTS, CAIDA or arXiv data. Alternatively a graph, or a
        GML, GraphML or GEXF file, with a ``time`` on each link,
        a list of ``(source, target, time)``, a sequence of graphs or adjacency matrices,
        or a dict of those keyed by time.
    every : str or number, optional
        A snapshot's period, such as ``"6h"``, ``"1D"``, ``"1W"`` or ``"1M"``, or a number of plain
        steps. The default is the spacing of the majority of the times. An event stream is binned by
        day or, if it is short, by the shortest round period at which most snapshots have a large,
        well-connected component.
    window : int
        Let each snapshot hold the links of this many periods, up to and including its own.
    cumulative : bool
        Let each snapshot hold every link so far.
    reciprocal : bool
        Keep only pairs that are linked both ways within the snapshot.
    min_degree : int
        Keep, in one pass, the links whose two ends have at least this degree.
    largest_component : bool
        Keep only each snapshot's largest connected component. Otherwise :func:`track` embeds only
        that component, and counts the excluded nodes.
    columns : str or sequence, optional
        The columns of the time, source, target and, optionally, end: names, or numbers from 1.
        For a directory of edge lists, the source and target.
    weight : str or int, optional
        The column of weights, or a graph's attribute. A weight of 0 is no link. By default it is
        detected by its heading, and ``"none"`` makes every row a link.
    min_weight : float, optional
        Keep the pairs whose weights add up to at least this in a period. Without weights, each row
        counts as 1. The two directions add up too, unless the recipe is ``reciprocal``.
    backbone : {"top-k", "disparity", "none"}, optional
        Which links of a weighted snapshot to keep: each node's ``backbone_k`` strongest, those that
        pass the disparity filter, or all. By default all are kept, unless over 75% of all pairs are
        linked in most snapshots; then it is ``"top-k"``.
    backbone_k : int, optional
        For ``"top-k"``. The default is 10, or a fifth of the nodes if that is less, but at least 3.
    backbone_alpha : float, optional
        The significance level of ``"disparity"``, by default 0.05.
    project : {"source", "target"}, optional
        For two-mode data, such as users and items: link the nodes of this column that share a
        partner in a snapshot. The weight is the number of shared partners, to which ``min_weight``
        then applies.
    time_unit : str, optional
        The unit of numeric times: ``"ms"``, ``"s"``, ``"min"``, ``"h"``, ``"D"`` or
        ``"W"``; ``"unix"`` or ``"excel"`` for dates; or ``"steps"``, which are never dates.
    duration_unit : str, optional
        The unit of a duration column, if its heading does not specify one.
    outliers : {"keep", "drop"}, optional
        What to do with rows far outside the span of the rest. By default they raise ValueError.
    keep_unfinished : bool
        Keep a last period that the data cover only in part. By default it is dropped, unless the
        snapshots are cumulative.
    day_first : bool, optional
        Disambiguates dates such as 01/02/2024.
    timezone : str, optional
        Start days at midnight in this zone instead of UTC. Times without a zone count as UTC.
    separator, encoding : str, optional
        For text files. By default the separator is detected, and the encoding is UTF-8.
    sheet : str or int, optional
        The title of the sheet, in a workbook with several sheets of links.
    category : str, optional
        For arXiv metadata: an archive such as ``"q-fin"``, or one category of it.
    coordinates : bool, optional
        Where there are both edge lists and ``.inf_coord`` files, use the latter.

    Returns
    -------
    TemporalNetwork
        One snapshot per period. Its ``describe()`` returns a one-line summary of what was read.

    Warns
    -----
    ReadingWarning
        If the reader selected a period, dropped one, or found a time off the regular grid.

    References
    ----------
    Serrano, Boguñá and Vespignani, "Extracting the multiscale backbone of complex weighted
    networks", PNAS 106, 6483 (2009).

    Examples
    --------
    >>> import pandas as pd
    >>> calls = pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "date": ["2001-01-01", "2001-01-03"]})
    >>> [graph.number_of_edges() for graph in ht.read_temporal(calls, every="1D", cumulative=True)]
    [1, 1, 2]
    >>> ht.read_temporal([("a", "b", 1), ("b", "c", 2), ("c", "d", 2)]).sizes()
    array([1, 2])
    """
    cumulative = parse_boolean("cumulative", cumulative)
    reciprocal = parse_boolean("reciprocal", reciprocal)
    largest_component = parse_boolean("largest_component", largest_component)
    keep_unfinished = parse_boolean("keep_unfinished", keep_unfinished)
    day_first = None if day_first is None else parse_boolean("day_first", day_first)
    coordinates = None if coordinates is None else parse_boolean("coordinates", coordinates)
    sheet = None if sheet is None else str(sheet)
    arguments = locals()
    options = cast(ReadOptions, {name: arguments[name] for name in ReadOptions.__annotations__})
    recipe = Recipe(
        window=window,
        cumulative=cumulative,
        reciprocal=reciprocal,
        backbone=backbone,
        backbone_k=backbone_k,
        backbone_alpha=backbone_alpha,
        min_degree=min_degree,
        largest_component=largest_component,
    )
    binning = BinningOptions(
        every=every,
        timezone=timezone,
        time_unit=time_unit,
        duration_unit=duration_unit,
        min_weight=min_weight,
        project=project,
        outliers=outliers,
    )
    table_options = TableOptions(
        columns, separator, encoding, weight, min_weight, sheet, project, recipe.has_backbone
    )
    request = _ReadRequest(table_options, binning, recipe, day_first, category, coordinates)
    net = read_with_provenance(
        partial(_read_source, source, request, keep_unfinished), source, options
    )
    for caution in net.attrs.get("cautions", "").splitlines():
        warnings.warn(caution, ReadingWarning, stacklevel=2)
    return net
