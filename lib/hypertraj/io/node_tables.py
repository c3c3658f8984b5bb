"""Read a user's table of node attributes (labels, groups, numbers) and align it with the nodes."""

import csv
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from hypertraj._utils.labels import LabelIndex, find_labels, to_labels
from hypertraj.io.names import normalize_name
from hypertraj.io.storage import (
    PARQUET_EXTENSIONS,
    REPLACEMENT_CHARACTER,
    WRONG_ENCODING_MESSAGE,
    File,
)
from hypertraj.io.tables.headings import NODE_NAME_HEADINGS
from hypertraj.io.tables.layout import WHITESPACE, TextLayout, detect_layout
from hypertraj.io.tables.numeric_columns import parse_amounts, parse_numbers
from hypertraj.temporal.network import TemporalNetwork

type NodeTable = pd.DataFrame | pd.Series | str | PathLike[str]

_LABEL_HEADINGS = ("label", "name")
# Characters. A heuristic that trades informative labels against overlapping text in figures.
MAX_SHORT_LABEL_LENGTH = 14
_MISSING_VALUES = ("NA", "N/A", "NaN", "nan", "null", "NULL", "n/a", "#N/A", "#DIV/0!", "#VALUE!")


def _find_column(table: pd.DataFrame, headings: tuple[str, ...]) -> str | None:
    """Return the column that matches the earliest of ``headings``, ignoring case."""
    by_lower_case = {column.lower(): column for column in table.columns}
    return next((by_lower_case[heading] for heading in headings if heading in by_lower_case), None)


def _read_rows(layout: TextLayout) -> list[list[str]]:
    """Return the cells of each data row. A row may be short, and a quoted cell may span lines."""
    name = layout.file.name
    lines = list(layout.iter_data_lines(layout.file.read_utf8(layout.encoding)))
    texts = [text for _, text in lines]
    if any(REPLACEMENT_CHARACTER in text for text in [*texts, *(layout.header or [])]):
        raise ValueError(f"{name} is {WRONG_ENCODING_MESSAGE}")
    if layout.separator == WHITESPACE:
        texts = [text.replace("\t", " ").strip() for text in texts]
    reader = csv.reader(
        (f"{text}\n" for text in texts), delimiter=layout.separator, skipinitialspace=True
    )
    rows = []
    try:
        for row in reader:
            if any(row[layout.column_count :]):
                raise csv.Error(f"expected {layout.column_count} fields, got {len(row)}")
            cells = [cell.strip() for cell in row] + [""] * layout.column_count
            rows.append(cells[: layout.column_count])
    except csv.Error as error:
        raise ValueError(f"{name}, line {lines[reader.line_num - 1][0]}: {error}") from None
    return rows


def _read_node_file(file: File, nodes: pd.Index, encoding: str | None) -> pd.DataFrame:
    if file.extension in PARQUET_EXTENSIONS:
        return pd.read_parquet(pa.BufferReader(pa.py_buffer(file.read())))
    label_index = LabelIndex(nodes)
    has_numeric_names = all(str(name).isdecimal() for name in nodes)

    def is_node(text: str) -> bool:
        return (has_numeric_names and text.isdecimal()) or label_index.find_index(
            normalize_name(text)
        ) >= 0

    layout = detect_layout(file, "nodes", encoding=encoding, is_node=is_node)
    if layout is None:
        return pd.DataFrame()
    cells = pd.DataFrame(_read_rows(layout), dtype=str).replace("", None)
    header = layout.header or [""] * layout.column_count
    used_columns = [index for index in cells if header[index] or cells[index].count()]
    headings = [header[index] or f"column {number}" for number, index in enumerate(used_columns, 1)]
    table = cells[used_columns].set_axis(headings, axis=1)
    table.attrs["separator"] = layout.separator  # evidence of the decimal mark
    return table.set_index(_find_column(table, NODE_NAME_HEADINGS) or headings[0])


def _parse_numeric_column(column: pd.Series, separator: str | None) -> pd.Series:
    """Convert a text column to numbers if every value parses. Codes like 007 and long IDs stay text."""
    text = column.str.strip()
    values = text.mask(text.isin(_MISSING_VALUES))
    cells = pa.chunked_array([pa.array(values.tolist(), pa.string(), from_pandas=True)])
    # Without a currency symbol, a prefix such as that of "ECO 101" belongs to a code.
    parse = parse_amounts if values.str.contains("[$€£¥₹]", na=False).any() else parse_numbers
    numbers = pd.Series(parse(cells, separator).values, column.index)
    if not 0 < numbers.count() == values.count() or values.str.match(r"0\d|\d{16}", na=False).any():
        return text
    return (
        numbers.astype(np.int64)
        if values.str.fullmatch(r"[-+]?[0-9]{1,15}", na=False).all()
        else numbers
    )


def _index_by_node(table: pd.DataFrame, nodes: pd.Index) -> pd.DataFrame:
    """Index ``table`` by the column that holds the node names."""
    if table.index.name is not None or table.index.dtype.kind != "i":
        return table
    if column := _find_column(table, NODE_NAME_HEADINGS):
        return table.set_index(column)
    first_column = table.iloc[:, 0]
    if table.shape[1] > 1 and first_column.is_unique and first_column.isin(nodes).all():
        return table.set_index(first_column.name)
    # A default RangeIndex counts as names only if it equals the nodes, as for a simulated network.
    is_default_index = table.index.equals(pd.RangeIndex(len(table)))
    index_holds_nodes = table.index.isin(nodes).all() and (
        len(table) == len(nodes) or not is_default_index
    )
    return table if table.shape[1] == 1 or index_holds_nodes else table.set_index(first_column.name)


def _load_frame(table: NodeTable | File, nodes: pd.Index, encoding: str | None) -> pd.DataFrame:
    if isinstance(table, File):
        return _read_node_file(table, nodes, encoding)
    if isinstance(table, pd.Series):
        return table.to_frame("value" if table.name is None else table.name)
    if isinstance(table, pd.DataFrame):
        return table
    raise TypeError(f"nodes must be a DataFrame, a Series or a path, got {type(table).__name__}")


def load_node_attributes(
    nodes: pd.Index, node_table: NodeTable | File | None, encoding: str | None = None
) -> pd.DataFrame:
    """Return one row of ``node_table`` for each of ``nodes``, with missing values if it has none."""
    if node_table is None:
        return pd.DataFrame(index=nodes)
    if isinstance(node_table, str | PathLike):
        node_table = File.from_path(Path(node_table).expanduser())
    origin = node_table.name if isinstance(node_table, File) else "the table of nodes"
    table = _load_frame(node_table, nodes, encoding).rename(columns=str)
    separator = table.attrs.pop("separator", None)
    if table.columns.has_duplicates:
        duplicate = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"{origin} has two columns called {duplicate!r}")
    if table.empty:
        raise ValueError(f"{origin} is empty; it needs a column of names and one of attributes")

    table = _index_by_node(table, nodes)
    node_indices = find_labels(nodes, map(normalize_name, table.index))
    if not (node_indices >= 0).any():
        raise ValueError(
            f"{origin} names no node of the network: it has {table.index[:3].tolist()}, and the "
            f"network has {nodes[:3].tolist()}; put the names in the first column, or in a column "
            "named 'node'"
        )
    rows = table.set_axis(node_indices)[node_indices >= 0]
    is_duplicate = pd.DataFrame(np.column_stack([rows.index, rows.astype(str)])).duplicated()
    rows = rows[~is_duplicate.to_numpy()]
    if rows.index.has_duplicates:
        duplicate = nodes[rows.index[rows.index.duplicated()]].tolist()[0]
        raise ValueError(f"{origin} has two different rows for the node {duplicate!r}")
    if isinstance(node_table, File):
        text_columns = [name for name in rows if pd.api.types.is_string_dtype(rows[name].dropna())]
        rows = rows.assign(
            **{name: _parse_numeric_column(rows[name], separator) for name in text_columns}
        )
    return rows.reindex(np.arange(len(nodes))).set_axis(nodes)


def load_network_attributes(
    net: TemporalNetwork, node_table: NodeTable | None, encoding: str | None = None
) -> pd.DataFrame:
    """Return the attributes of the nodes of ``net``, indexed by the labels used in its tracks.

    The default for ``node_table`` is the table that came with the links.
    """
    nodes = pd.Index(to_labels(net.nodes), name="node")
    return load_node_attributes(
        nodes, net.node_attributes if node_table is None else node_table, encoding
    )


def attach_node_table(net: TemporalNetwork, file: File, encoding: str | None) -> TemporalNetwork:
    """Set ``node_attributes`` from a file beside the links. If it is unreadable, add a caution."""
    try:
        attributes = load_node_attributes(pd.Index(net.nodes, name="node"), file, encoding)
    except ValueError as error:
        return net.with_caution(f"The table of nodes is not used: {error}.")
    attributes = attributes.drop(columns="_pos", errors="ignore")  # Netzschleuder's drawing
    return net if attributes.empty else replace(net, node_attributes=attributes)


def find_label_column(attributes: pd.DataFrame) -> str | None:
    return _find_column(attributes, _LABEL_HEADINGS)


def _format_number(number: float) -> str:
    """Format to six significant digits, without rounding the integer part."""
    return f"{number:.0f}" if 1e5 <= abs(number) < 1e16 else f"{number:.6g}"


def format_column_values(column: pd.Series) -> list[str]:
    """Format values as strings: missing values as "", and integers without a decimal point."""
    values = column.convert_dtypes().astype(object).where(column.notna(), "")
    return [_format_number(value) if isinstance(value, float) else str(value) for value in values]


def get_node_labels(attributes: pd.DataFrame) -> list[str]:
    """Return each node's display label, falling back to its name."""
    names = [str(name) for name in attributes.index]
    column = find_label_column(attributes)
    if column is None:
        return names
    return [
        label or name
        for label, name in zip(format_column_values(attributes[column]), names, strict=True)
    ]


def get_short_labels(attributes: pd.DataFrame) -> list[str]:
    """Return each node's label for figures: its name if the label is long and the name not numeric."""
    names = [str(name) for name in attributes.index]
    return [
        label if len(label) <= MAX_SHORT_LABEL_LENGTH or name.isdecimal() else name
        for label, name in zip(get_node_labels(attributes), names, strict=True)
    ]
