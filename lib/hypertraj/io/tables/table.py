"""Tables from any source as Arrow columns, with line or row numbers for error messages."""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial, reduce
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hypertraj.io.options import TableOptions
from hypertraj.io.storage import PARQUET_EXTENSIONS, File, FileContent
from hypertraj.io.tables.layout import WHITESPACE, TextLayout, detect_layout, split_fields
from hypertraj.io.tables.sample import TableSample


def cast_to_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the values as trimmed strings, with missing values as empty strings."""
    return pc.utf8_trim_whitespace(column.cast(pa.string())).fill_null("")


def is_blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if column.type not in (pa.string(), pa.large_string()):
        return column.is_null(nan_is_null=True)
    is_empty = pc.invert(pc.binary_length(column).cast(pa.bool_()))
    return pc.or_kleene(column.is_null(), pc.or_(is_empty, pc.ascii_is_space(column)))


class ArrowTable:
    """An in-memory table of Arrow columns, such as from a DataFrame or a Parquet file."""

    separator: str | None = None

    def __init__(
        self,
        name: str,
        header: list[str],
        columns: list[pa.ChunkedArray],
        reopen: Callable[[], ArrowTable] | None = None,
    ) -> None:
        @cache
        def read_column(index: int, row_count: int) -> list[str]:
            values = columns[index][:row_count].to_pylist()
            return ["" if value is None else str(value).strip() for value in values]

        self.name = name
        self.sample = TableSample(name, header, len(columns), read_column)
        self._reopen = reopen
        self._columns = dict(enumerate(columns))

    def get_columns(self, column_indices: Sequence[int]) -> list[pa.ChunkedArray]:
        return [self._columns[index] for index in column_indices]

    def get_reopen_callback(self) -> Callable[[], ArrowTable]:
        """Return a callable that returns this table. For a file it rereads, holding no data."""
        return self._reopen or (lambda: self)

    def _find_row_location(self, values: dict[int, str]) -> str:
        columns = map(cast_to_text, self.get_columns(list(values)))
        matches = reduce(pc.and_, map(pc.equal, columns, values.values(), strict=True))
        return f"row {pc.index(matches, True).as_py() + 1}"

    def get_location(self, values: dict[int, Any]) -> str:
        """Return the location of the first row that matches ``values``, a dict by column index."""
        texts = {index: str(value).strip() for index, value in values.items()}
        return f"{self.name}, {self._find_row_location(texts)}"

    def raise_row_error(self, values: dict[int, Any], reason: str) -> NoReturn:
        raise ValueError(f"{self.get_location(values)}: {reason}")


class TextTable(ArrowTable):
    """A text table, read and parsed lazily. Only the requested columns are kept in memory."""

    def __init__(self, layout: TextLayout) -> None:
        self.name = layout.file.name
        self.sample = layout.create_sample()
        self.separator = layout.separator
        self._layout = layout
        self._reopen = partial(TextTable, layout)
        self._columns = {}

    @cached_property
    def _utf8_content(self) -> FileContent:
        return self._layout.file.read_utf8(self._layout.encoding)

    def get_columns(self, column_indices: Sequence[int]) -> list[pa.ChunkedArray]:
        if not self._columns.keys() >= set(column_indices):
            indices = sorted({0, *column_indices})  # column 0 identifies comment lines
            if self.separator == WHITESPACE:  # an empty last column reveals a short row
                indices = sorted({*indices, self.sample.column_count - 1})
            columns = self._parse_delimited(indices) or self._parse_whitespace_runs(indices)
            self._columns = dict(zip(indices, columns, strict=True))
        return super().get_columns(column_indices)

    def _has_bytes(self, substring: bytes) -> bool:
        return self._utf8_content.find(substring, self._layout.offset) >= 0

    def _parse_csv(
        self, column_count: int, indices: list[int], **options: Any
    ) -> list[pa.ChunkedArray]:
        """Parse the columns at ``indices``, without comment lines."""
        names = [str(index) for index in range(column_count)]
        columns = pyarrow.csv.read_csv(
            pa.py_buffer(self._utf8_content).slice(self._layout.offset),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=len(self._utf8_content) > 1e7),
            pyarrow.csv.ParseOptions(**options),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[index] for index in indices],
                check_utf8=False,
            ),
        ).columns
        if not (self._has_bytes(b"#") or self._has_bytes(b"%")):
            return columns
        is_comment = pc.match_substring_regex(columns[0], self._layout.comment_pattern.pattern)
        return [column.filter(pc.invert(is_comment)) for column in columns]

    def _parse_delimited(self, indices: list[int]) -> list[pa.ChunkedArray] | None:
        """Return None if the separator is whitespace, and not one and the same character throughout."""
        delimiter = self._layout.separator
        is_whitespace = delimiter == WHITESPACE
        if is_whitespace and self._has_bytes(b"\t"):
            return None
        invalid_texts = []

        def handle_invalid_row(row: Any) -> str:
            if re.match(r"[\s,;|]*$", row.text) or (
                self._layout.comment_pattern.match(row.text)
                if is_whitespace
                else re.match(r"\s*[#%]", row.text)
            ):
                return "skip"
            invalid_texts.append(row.text)
            return "error"

        try:
            columns = self._parse_csv(
                self.sample.column_count,
                indices,
                delimiter=delimiter,
                quote_char=not is_whitespace and '"',
                newlines_in_values=not is_whitespace and self._has_bytes(b'"'),
                invalid_row_handler=handle_invalid_row,
            )
        except pa.ArrowInvalid as error:
            if invalid_texts:
                self._check_field_count(invalid_texts[0])
            if is_whitespace:
                return None
            raise ValueError(f"{self.name} cannot be read as a table: {error!s:.200}") from None
        has_runs = is_whitespace and any(
            pc.min(pc.binary_length(column)).as_py() == 0 for column in columns
        )
        return None if has_runs else columns

    def _parse_whitespace_runs(self, indices: list[int]) -> list[pa.ChunkedArray]:
        try:
            (lines,) = self._parse_csv(1, [0], delimiter="\x1f", quote_char=False)
        except pa.ArrowInvalid as error:
            raise ValueError(f"{self.name} is not a text table: {error}") from None
        token_chunks = []
        for chunk in lines.chunks:
            trimmed = pc.ascii_trim_whitespace(chunk)
            is_nonblank = pc.binary_length(trimmed).cast(pa.bool_())
            tokens = pc.ascii_split_whitespace(trimmed.filter(is_nonblank))
            is_ragged = pc.not_equal(pc.list_value_length(tokens), self.sample.column_count)
            if ragged_lines := chunk.filter(is_nonblank).filter(is_ragged):
                self._check_field_count(ragged_lines[0].as_py())
                raise ValueError(f"{self.name} cannot be read as a table: rows differ in length")
            token_chunks.append([pc.list_element(tokens, index) for index in indices])
        return [
            pa.chunked_array([chunks[i] for chunks in token_chunks], pa.string())
            for i in range(len(indices))
        ]

    def _check_field_count(self, row_text: str) -> None:
        """Raise ValueError with the line number if ``row_text`` has the wrong number of fields."""
        first_line = row_text.splitlines()[0]
        expected_count = self.sample.column_count
        if len(split_fields(first_line, self._layout.separator)) == expected_count:
            return
        for number, text in self._layout.iter_data_lines(self._utf8_content, [f"\n{first_line}\n"]):
            if (field_count := len(split_fields(text, self._layout.separator))) != expected_count:
                raise ValueError(
                    f"{self.name}, line {number}: expected {expected_count} fields, as on the other "
                    f"lines, got {field_count}: {text[:80]!r}"
                ) from None

    def _find_row_location(self, values: dict[int, str]) -> str:
        # Prefilter by substring, which is much faster than splitting every line. CSV doubles
        # quotes, so only the text before a quote is searched.
        substrings = [value.partition('"')[0] for value in values.values()]
        for number, text in self._layout.iter_data_lines(self._utf8_content, substrings):
            if all(substring in text for substring in substrings):
                fields = split_fields(text, self._layout.separator)
                if all(fields[index : index + 1] == [value] for index, value in values.items()):
                    return f"line {number}"
        return super()._find_row_location(values)


class RowSelection:
    """The columns at ``column_indices``, for the non-blank rows selected by ``row_mask``."""

    def __init__(
        self,
        table: ArrowTable,
        column_indices: Sequence[int],
        row_mask: pa.ChunkedArray | None = None,
    ) -> None:
        self.table = table
        self._column_indices = list(column_indices)
        self._row_mask = row_mask
        self._masks: list[np.ndarray] = []
        columns = table.get_columns(column_indices)
        if pc.any(is_blank(columns[0])).as_py():
            is_nonblank = pc.invert(reduce(pc.and_, map(is_blank, columns)))
            row_mask = is_nonblank if row_mask is None else pc.and_(row_mask, is_nonblank)
        self._columns = (
            columns if row_mask is None else [column.filter(row_mask) for column in columns]
        )

    def __len__(self) -> int:
        return len(self._columns[0])

    def __getitem__(self, column_index: int) -> pa.ChunkedArray:
        return self._columns[self._column_indices.index(column_index)]

    def apply_mask(self, mask: np.ndarray) -> None:
        """Keep only the rows where ``mask`` is True."""
        self._masks.append(mask)
        self._columns = [column.filter(pa.array(mask)) for column in self._columns]

    def get_location(self, row: int) -> str:
        """Return the file and line of index ``row``."""
        values = {
            column_index: cast_to_text(self[column_index][row : row + 1])[0]
            for column_index in self._column_indices
        }
        return self.table.get_location(
            {column_index: value.as_py() for column_index, value in values.items()}
        )

    def raise_row_error(self, row: int, reason: str) -> NoReturn:
        raise ValueError(f"{self.get_location(row)}: {reason}")

    def create_locator(self) -> Callable[[int], str]:
        """Return a :meth:`get_location` that rereads the file, so that the rows can be freed."""
        reopen = self.table.get_reopen_callback()
        column_indices = self._column_indices
        row_mask = self._row_mask
        masks = list(self._masks)

        def get_location(row: int) -> str:
            rows = RowSelection(reopen(), column_indices, row_mask)
            for mask in masks:
                rows.apply_mask(mask)
            return rows.get_location(row)

        return get_location


def read_table(file: File, options: TableOptions) -> ArrowTable | None:
    """Open a table of timestamped links. Return None if it has no rows."""
    if file.extension in PARQUET_EXTENSIONS:
        return read_parquet_table(file)
    layout = detect_layout(file, "temporal", options.separator, options.encoding, options.sheet)
    return None if layout is None else TextTable(layout)


def read_parquet_table(file: File) -> ArrowTable:
    from pyarrow import parquet

    try:
        parquet_table = parquet.read_table(pa.BufferReader(pa.py_buffer(file.read())))
    except pa.ArrowException as error:
        raise ValueError(f"{file.name} is not a Parquet file: {error}") from None
    reopen = partial(read_parquet_table, file)
    return ArrowTable(file.name, parquet_table.column_names, parquet_table.columns, reopen)


def wrap_dataframe(frame: Any, name: str = "the DataFrame") -> ArrowTable:
    """Wrap a pandas DataFrame. A named or datetime index is converted to columns."""
    if any(frame.index.names) or frame.index.dtype.kind == "M":
        levels = [level or "time" for level in frame.index.names]
        frame = frame.reset_index(names=levels, allow_duplicates=True)
    columns = []
    for _, values in frame.items():
        converted = values if values.dtype.kind in "iufMm" else values.astype("string")
        columns.append(pa.table({"values": converted})["values"])
    return ArrowTable(name, [str(heading) for heading in frame.columns], columns)
