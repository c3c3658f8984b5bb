"""``read_links``: read one graph from a file or a DataFrame.

Start-up dominates the run time of ``hypertraj embed``, so plain edge lists import neither Arrow nor
pandas.
"""

from collections.abc import Hashable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hypertraj.graphs import encode_links, sort_names
from hypertraj.io.formats.graph_files import detect_graph_format, list_graph_links, read_graph_file
from hypertraj.io.names import NameRegistry
from hypertraj.io.options import TableOptions
from hypertraj.io.storage import (
    PARQUET_EXTENSIONS,
    File,
    open_data_files,
    read_konect_archive_line,
    separate_node_table,
)
from hypertraj.io.tables import columns
from hypertraj.io.tables.headings import (
    NUMBER_PATTERN,
    THREE_DIGIT_GROUP,
    check_konect_format,
    get_heading_role,
    parse_konect_declaration,
)
from hypertraj.io.tables.layout import TextLayout, detect_layout
from hypertraj.io.tables.sample import TableSample
from hypertraj.io.tables.tokens import TokenizedLines

if TYPE_CHECKING:
    import pandas as pd

    from hypertraj.io.tables.table import ArrowTable


class EdgeList(NamedTuple):
    names: np.ndarray
    links: np.ndarray  # indices into names; keeps direction and duplicates
    weights: np.ndarray
    columns: str = ""  # a description of the columns that were read
    cautions: tuple[str, ...] = ()
    weight_caution: str | None = None  # why the weights were replaced by 1
    numeric_columns: Sequence[str] = ()  # the headings of unused columns that could hold weights
    is_undirected: bool = False


_NO_LINKS = EdgeList(np.empty(0, object), np.empty((0, 2), np.int32), np.empty(0))


def _filter_links(edge_list: EdgeList, mask: np.ndarray) -> EdgeList:
    """Keep the links selected by ``mask``, and drop the names that become unused."""
    used_nodes, new_indices = np.unique(edge_list.links[mask].ravel(), return_inverse=True)
    return edge_list._replace(
        names=edge_list.names[used_nodes],
        links=new_indices.reshape(-1, 2),
        weights=edge_list.weights[mask],
    )


def _build_edge_list(
    sample: TableSample,
    roles: columns.ColumnRoles,
    names: Sequence[Hashable],
    links: np.ndarray,
    weights: np.ndarray | None,
    weight_caution: str | None,
) -> EdgeList:
    edge_list = EdgeList(
        np.fromiter(names, object),
        links,
        np.ones(len(links)) if weights is None else weights,
        columns.describe_roles(sample, roles._replace(time=())),
        tuple(
            f"{sample.name} has times, in the column {sample.get_heading(index)!r}; the links of "
            "all times make one graph"
            for index in roles.time[:1]
        ),
        weight_caution,
        columns.list_unused_numeric_columns(sample, roles),
    )
    return edge_list if weights is None or weights.all() else _filter_links(edge_list, weights != 0)


def _are_plain_numbers(tokens: list[str]) -> bool:
    """Return whether ``tokens`` are finite numbers in which no point could group thousands."""
    fractions = [token for token in tokens if "." in token]
    return (
        all(map(NUMBER_PATTERN.match, tokens))
        and not (fractions and all(map(THREE_DIGIT_GROUP.match, fractions)))
        and bool(np.isfinite(np.array(tokens, float)).all())
    )


def _read_tokens(layout: TextLayout, options: TableOptions) -> EdgeList:
    sample = layout.create_sample()
    roles = columns.find_graph_roles(sample, options)
    lines = TokenizedLines.from_layout(layout)
    weights = caution = None
    if roles.weight is not None:
        tokens, codes = lines.factorize_columns(roles.weight)
        if _are_plain_numbers(tokens):
            weights = np.array(tokens, float)[codes[:, 0]]
        else:
            import pyarrow as pa

            from hypertraj.io.tables.numeric_columns import read_weights

            column = pa.chunked_array([pa.array(tokens).take(codes[:, 0])])
            weights, caution = read_weights(column, lines.raise_row_error, options.needs_weights)
    return _build_edge_list(
        sample, roles, *lines.read_links(roles.source, roles.target), weights, caution
    )


def _read_table(table: ArrowTable, options: TableOptions) -> EdgeList:
    from hypertraj.io.tables.numeric_columns import read_weights
    from hypertraj.io.tables.table import RowSelection

    roles = columns.find_graph_roles(table.sample, options)
    rows = RowSelection(table, roles._replace(time=()).get_column_indices())
    registry = NameRegistry()
    links = registry.encode_links(rows, roles.source, roles.target)
    weights = caution = None
    if roles.weight is not None:
        weights, caution = read_weights(
            rows[roles.weight], rows.raise_row_error, options.needs_weights, table.separator
        )
    return _build_edge_list(table.sample, roles, registry.names, links, weights, caution)


def _read_frame(frame: pd.DataFrame, name: str, options: TableOptions) -> EdgeList:
    from hypertraj.io.tables.table import wrap_dataframe

    index_roles = {get_heading_role(str(level)) for level in frame.index.names}
    if frame.shape[1] >= 2 and not index_roles & {"source", "target"}:
        frame = frame.reset_index(drop=True)
    return _read_table(wrap_dataframe(frame, name), options) if len(frame) else _NO_LINKS


def _read_graph(file: File, options: TableOptions) -> EdgeList:
    from hypertraj.io.objects import build_link_frame

    graph = read_graph_file(file, options.encoding, options.project)
    frame, names = build_link_frame(list_graph_links(graph, options.project))
    edge_list = _read_frame(frame, file.name, options)
    return edge_list._replace(
        names=np.fromiter(names, object)[edge_list.names.astype(int)],
        is_undirected=not graph.is_directed(),
    )


def read_edge_list(file: File, options: TableOptions) -> EdgeList:
    """Read one file, without applying ``min_weight`` or ``project``. The names are not sorted."""
    if detect_graph_format(file):
        return _read_graph(file, options)
    layout = None
    if file.extension not in PARQUET_EXTENSIONS:
        layout = detect_layout(file, "graph", options.separator, options.encoding, options.sheet)
        if layout is None:
            return _NO_LINKS
        if layout.follows_mercator:
            return _read_tokens(layout, options)

    from hypertraj.io.tables.table import TextTable, read_parquet_table

    return _read_table(TextTable(layout) if layout else read_parquet_table(file), options)


def _project_links(edge_list: EdgeList, project: str) -> EdgeList:
    """Return one link of weight 1 for each partner that two nodes of the side ``project`` share."""
    from hypertraj.temporal.projection import check_project, project_spells
    from hypertraj.temporal.spells import Spells

    check_project(project)
    links = edge_list.links if project == "source" else edge_list.links[:, ::-1]
    steps = np.zeros(len(links), np.int32)
    side_nodes, links = np.unique(links[:, 0]), project_spells(Spells(links, steps, steps)).links
    return edge_list._replace(
        names=edge_list.names[side_nodes],
        links=side_nodes.searchsorted(links),
        weights=np.ones(len(links)),
    )


def apply_link_options(edge_list: EdgeList, options: TableOptions) -> EdgeList:
    """Apply ``project``, and then ``min_weight``. The names keep their order."""
    if options.project is not None:
        edge_list = _project_links(edge_list, options.project)
    if options.min_weight is None:
        return edge_list
    pair_indices = np.unique(encode_links(edge_list.links), return_inverse=True)[1]
    totals = np.bincount(pair_indices, edge_list.weights)
    return _filter_links(edge_list, totals[pair_indices] >= options.min_weight)


def check_konect_archive(path: Path, project: str | None) -> None:
    """Check a KONECT archive's declaration first, since decompressing it all can take minutes."""
    check_konect_format(
        parse_konect_declaration(read_konect_archive_line(path)), str(path), project
    )


def read_links(source: str | PathLike[str] | pd.DataFrame, options: TableOptions) -> EdgeList:
    """Read a file, an archive of one graph, or a DataFrame. The names are sorted."""
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        check_konect_archive(path, options.project)
        with open_data_files(path) as all_files:
            files = separate_node_table(all_files)[0]
            if len(files) > 1:
                raise ValueError(
                    f"{source} holds {len(files):,} files, expected 1 for a single graph; for a "
                    "sequence of snapshots use read_temporal (hypertraj analyze)"
                )
            edge_list = read_edge_list(files[0], options)
    else:
        edge_list = _read_frame(source, "the DataFrame", options)
    edge_list = apply_link_options(edge_list, options)
    names, sorted_index = sort_names(edge_list.names.tolist())
    return edge_list._replace(names=names, links=sorted_index[edge_list.links])
