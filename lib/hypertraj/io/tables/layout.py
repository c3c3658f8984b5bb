"""The table detector: find the separator, comments, title rows and header of a text table.

It reads only the start of a file. Its three modes differ in what a row must hold: ``"temporal"`` a
time and two nodes, ``"graph"`` two nodes, and ``"nodes"`` a node and its attributes. In ``"graph"``
mode whitespace is the default separator and rows may differ in length, as in Mercator.
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Literal, NamedTuple

from hypertraj.io.storage import File, FileContent, iter_blocks
from hypertraj.io.tables import workbooks
from hypertraj.io.tables.headings import (
    NODE_NAME_HEADINGS,
    NUMBER_PATTERN,
    KonectDeclaration,
    get_heading_role,
    get_node_kind,
    has_endpoint_headings,
    has_two_mode_headings,
    is_time,
    parse_konect_declaration,
)
from hypertraj.io.tables.sample import LARGE_SAMPLE_ROWS, SAMPLE_ROWS, TableSample

type TableMode = Literal["temporal", "graph", "nodes"]
type Rows = list[list[str]]

WHITESPACE = " "
USE_EMBED_HINT = "To embed a single graph, use embed (hypertraj embed)"
_DELIMITERS = "\t;,|"  # in order of precedence, for ties
_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "whitespace": WHITESPACE}
_COMMENT = re.compile(r"^\s*[#%]+(\s|$)")  # #tag may be a node
_GRAPH_COMMENT = re.compile(r"^\s*(#|%+(\s|$))")
_BLANK_CHARACTERS = " \t,;|"
_LINE = re.compile(rb"([^\r\n]*)(?:\r\n|\r|\n|$)")
_TOKEN = re.compile(r"[^ \t\f\v]+")
# A tab-separated field of several numbers, other than one number with grouped thousands.
_NUMBERS_IN_FIELD = re.compile(r"(^|\t)(?!\d{1,3}( \d{3})+([.,]\d+)?(\t|$))[\d.]+( +[\d.]+)+(\t|$)")
# Heuristics that trade tolerance of titles and malformed rows against detection time; exercised by
# tests/io/tables/test_tables.py and tests/io/test_edge_lists.py.
_SAMPLE_LINES = 100
_MERCATOR_HEADER_LINES = 10
_PREFIX_BYTES = 1 << 14
_SAMPLE_BYTES_PER_ROW = 256
_MAX_SAMPLE_BYTES = 1 << 23
_GRAPH_SAMPLE_ROWS = 20_000


class TextLine(NamedTuple):
    number: int
    offset: int
    text: str


def split_fields(text: str, separator: str) -> list[str]:
    if separator == WHITESPACE:
        return text.split() if text.isascii() and text.isprintable() else _TOKEN.findall(text)
    if '"' not in text:
        return list(map(str.strip, text.split(separator)))
    fields = next(csv.reader([text[:100_000]], delimiter=separator, skipinitialspace=True))
    return list(map(str.strip, fields))


@dataclass(frozen=True)
class TextLayout:
    file: File
    encoding: str | None
    mode: TableMode
    separator: str
    header: list[str] | None
    column_count: int
    offset: int  # of the first row, in bytes
    line_number: int  # of the first row, from 1
    declaration: KonectDeclaration | None

    @property
    def follows_mercator(self) -> bool:
        return self.mode == "graph" and self.separator == WHITESPACE

    @property
    def comment_pattern(self) -> re.Pattern[str]:
        return _GRAPH_COMMENT if self.mode == "graph" else _COMMENT

    def iter_data_lines(
        self, content: FileContent, substrings: Sequence[str] = ()
    ) -> Iterator[tuple[int, str]]:
        """Yield each row's line number and text, skipping the blocks that lack one of ``substrings``."""
        line_number = self.line_number
        match_comment = self.comment_pattern.match
        for block in iter_blocks(content, self.offset):
            if all(substring.encode() in b"\n" + block for substring in substrings):
                for number, text in enumerate(block.decode().split("\n"), line_number):
                    if text.strip(_BLANK_CHARACTERS) and not match_comment(text):
                        yield number, text
            line_number += block.count(b"\n")

    def create_sample(self) -> TableSample:
        @cache
        def read_rows(row_count: int) -> Rows:
            byte_count = min(max(row_count, SAMPLE_ROWS) * _SAMPLE_BYTES_PER_ROW, _MAX_SAMPLE_BYTES)
            content = self.file.read_utf8(self.encoding, self.offset + byte_count)
            lines = islice(self.iter_data_lines(content), row_count)
            rows = [split_fields(text, self.separator) for _, text in lines]
            return [row for row in rows if self.follows_mercator or len(row) == self.column_count]

        @cache
        def read_column(index: int, row_count: int) -> list[str]:
            return [row[index] if index < len(row) else "" for row in read_rows(row_count)]

        large_row_count = _GRAPH_SAMPLE_ROWS if self.mode == "graph" else LARGE_SAMPLE_ROWS
        return TableSample(
            self.file.name,
            self.header,
            self.column_count,
            read_column,
            self.declaration,
            large_row_count,
        )


def _read_first_lines(file: File, encoding: str | None) -> tuple[list[TextLine], list[TextLine]]:
    """Return the first non-blank lines, with and without comments, reading more past long comments."""
    byte_count, previous_length = _PREFIX_BYTES, -1
    while True:
        content = file.read_utf8(encoding, byte_count)
        all_lines, lines = [], []
        for number, match in enumerate(_LINE.finditer(content), 1):
            line = TextLine(number, match.start(), match[1].decode())
            if line.text.strip(_BLANK_CHARACTERS):
                all_lines.append(line)
                if not _COMMENT.match(line.text):
                    lines.append(line)
            if len(lines) == _SAMPLE_LINES:
                return all_lines, lines
        if len(content) == previous_length:
            return all_lines, lines
        byte_count, previous_length = 16 * byte_count, len(content)


def _find_modal_field_count(rows: Rows, min_fields: int) -> tuple[int, int]:
    """Return the most common field count of at least ``min_fields``, and how many lines have it."""
    field_counts = Counter(map(len, reversed(rows)))
    return next((item for item in field_counts.most_common() if item[0] >= min_fields), (0, 0))


def _is_delimited_edge_list(texts: list[str], delimiter: str) -> bool:
    """Return whether ``texts``, which all contain ``delimiter``, have features unique to a table."""
    rows = [[cell.strip(' "') for cell in text.split(delimiter)] for text in texts]
    is_tab_aligned = any("\t\t" in text for text in texts[:2])  # such tabs count as whitespace
    if any(map(has_endpoint_headings, rows[:_MERCATOR_HEADER_LINES])) and not is_tab_aligned:
        return True
    if any(" " in name for name in {row[0] for row in rows} & {row[1] for row in rows}):
        return True
    escaped = re.escape(delimiter)
    padded = re.compile(
        rf"[^\s(\[{escaped}]+( {escaped}|{escaped} )"
    )  # "a, b", not "(0, 1) (0, 2)"
    return delimiter != "\t" and (
        any(len(text.split()) == 1 for text in texts) or all(map(padded.match, texts))
    )


def _is_ambiguous_edge_list(texts: list[str], delimiter: str) -> bool:
    """Return whether whitespace-separated ``texts`` could also be a table of names with spaces."""
    if len({text.count(delimiter) for text in texts}) > 1:
        return False
    if delimiter == "\t":
        token_counts = {len(text.split("\t")[0].split()) for text in texts}
        two_full_names = re.compile(r"[^\t]+\t[^\W\d]\S* [^\W\d]")
        return token_counts != {1} and (
            token_counts != {2} or all(map(two_full_names.match, texts))
        )
    # Names such as (1,0) and (2,0) have equal delimiter counts; the first two tokens of "Ann Lee,Bo
    # Li" do not.
    pairs = [text.split()[:2] for text in texts if not text.startswith(("(", "["))]
    return any(first.count(delimiter) != second.count(delimiter) for first, second in pairs)


def _apply_mercator_rule(texts: list[str], delimiter: str, name: str) -> str:
    """Prefer whitespace, because names and ignored trailing fields may contain any delimiter."""
    delimited_texts = [text for text in texts if delimiter in text]
    if 2 * len(delimited_texts) <= len(texts):
        return WHITESPACE
    if _is_delimited_edge_list(delimited_texts, delimiter):
        return delimiter
    if _is_ambiguous_edge_list(texts, delimiter):
        option = "tab" if delimiter == "\t" else delimiter
        raise ValueError(
            f"{name}: the names in {texts[0][:60]!r} could be separated by whitespace or by "
            f"{delimiter!r}; pass separator='whitespace' or '{option}' (--separator)"
        )
    return WHITESPACE


def _detect_separator(texts: list[str], file: File, mode: TableMode, min_fields: int) -> str:
    joined_text = "".join(texts)
    modal_counts = {
        delimiter: _find_modal_field_count([split_fields(text, delimiter) for text in texts], 2)
        for delimiter in _DELIMITERS
        if delimiter in joined_text
    }
    if not modal_counts:
        return WHITESPACE
    delimiter = max(modal_counts, key=lambda candidate: modal_counts[candidate][1])
    field_count, line_count = modal_counts[delimiter]
    has_table_extension = file.extension in (".csv", ".tsv")
    if mode == "graph" and not has_table_extension:
        return _apply_mercator_rule([text.strip() for text in texts], delimiter, file.name)
    if 2 * sum(delimiter in text for text in texts) < len(texts) and not has_table_extension:
        return WHITESPACE
    token_rows = [split_fields(text, WHITESPACE) for text in texts]
    is_uniform = len(set(map(len, token_rows))) == 1
    if delimiter == "\t":  # tabs may align the columns, or alternate with spaces
        has_irregular_tabs = line_count < len(texts) or any(
            ("\t\t" in text and " " not in text) or _NUMBERS_IN_FIELD.search(text) for text in texts
        )
        is_whitespace = field_count < min_fields or (is_uniform and has_irregular_tabs)
    else:  # the delimiter may belong to a later column
        is_whitespace = (
            is_uniform
            and mode == "temporal"
            and not has_table_extension
            and len(token_rows[0]) >= 3
            and not any(delimiter in token for row in token_rows for token in row[:2])
        )
    return WHITESPACE if is_whitespace else delimiter


def _has_known_headings(rows: Rows, index: int, mode: TableMode) -> bool:
    fields = rows[index]
    if mode == "nodes":
        return any(field.lower() in NODE_NAME_HEADINGS for field in fields)
    return not any(map(is_time, fields)) and (
        has_endpoint_headings(fields)
        or (has_two_mode_headings(fields) and not _has_recurring_field(rows, index))
    )


def _has_recurring_field(rows: Rows, index: int) -> bool:
    """Return whether a field of row ``index`` occurs in a later row, as only names do."""
    fields = set(filter(None, rows[index]))
    return any(not fields.isdisjoint(row) for row in rows[index + 1 :])


def _differs_from_data(rows: Rows, index: int, mode: TableMode) -> bool:
    """Return whether a row of unknown headings is a header, judging by the rows of links below it."""
    fields, following_rows = rows[index], rows[index + 1 :]
    if mode == "graph" and has_endpoint_headings(fields):
        return True
    if any(map(is_time, fields)):
        return False
    if mode == "temporal":
        return not _has_recurring_field(rows, index)
    return bool(following_rows) and (
        all(NUMBER_PATTERN.match(field) for row in following_rows for field in row[:2])
        or any(
            all(len(row) > column and is_time(row[column]) for row in following_rows)
            for column, field in enumerate(fields)
            if len(field) > 1 and get_heading_role(field)
        )
    )


def _find_first_row(
    rows: Rows, full_rows: list[int], mode: TableMode, is_node: Callable[[str], bool]
) -> tuple[int, bool]:
    """Return the index of the first row below any titles, and whether it is a header."""
    data_start = next((i for i in full_rows if is_node(rows[i][0])), len(rows))
    for index in full_rows:
        if index < data_start and _has_known_headings(rows, index, mode):
            return index, True
    index = next(iter(full_rows), 0)
    if index < data_start and (mode == "nodes" or _differs_from_data(rows, index, mode)):
        return index, True
    # Without a header, only a single cell is a title. Any longer row is reported as malformed.
    cell_counts = (len(row) if mode == "graph" else sum(map(bool, row)) for row in rows[:index])
    return next((i for i, count in enumerate(cell_counts) if count > 1), index), False


def _parse_commented_header(
    text: str, separator: str, column_count: int, mode: TableMode
) -> list[str] | None:
    for prefix in ("#% \t", "#% "):  # a lone # may head a column
        fields = split_fields(text.lstrip(prefix), separator)
        if mode == "nodes":
            is_header = separator != WHITESPACE or _has_known_headings([fields], 0, mode)
        else:
            is_header = all(get_heading_role(field) or get_node_kind(field) for field in fields[:2])
        if is_header and len(fields) == column_count and text.lstrip().startswith(("#", "%")):
            return fields
    return None


def _count_columns(rows: Rows, first_line: TextLine, min_fields: int, name: str) -> int:
    if column_count := _find_modal_field_count(rows, min_fields)[0]:
        return column_count
    if any(len(row) == 2 for row in rows):
        raise ValueError(f"{name} has only two columns, so there is no time. {USE_EMBED_HINT}")
    raise ValueError(
        f"{name}, line {first_line.number}: expected at least {min_fields} columns on each line, got "
        f"{first_line.text[:60]!r}; if the separator is unusual, pass separator (--separator)"
    )


def detect_layout(
    file: File,
    mode: TableMode,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    is_node: Callable[[str], bool] = lambda _: False,
) -> TextLayout | None:
    """Return the layout of a text file or a workbook's sheet, or None if it has no data rows.

    In ``"nodes"`` mode, ``is_node`` tells a node's name from a heading.
    """
    if file.extension in workbooks.EXTENSIONS:
        file, separator, encoding = (
            workbooks.convert_to_csv(file, sheet, mode == "nodes"),
            ",",
            None,
        )
    separator = _SEPARATOR_NAMES.get(separator or "", separator)
    if separator is not None and len(separator.encode()) != 1:
        raise ValueError(
            f"separator must be one character, 'tab' or 'whitespace', got {separator!r}"
        )
    all_lines, lines = _read_first_lines(file, encoding)
    if mode == "graph":
        lines = [line for line in lines if not _GRAPH_COMMENT.match(line.text)] or lines
    if lines and (excel_hint := re.fullmatch(r"sep=(.)", lines[0].text)):
        separator, lines = separator or excel_hint[1], lines[1:]
    if not lines:
        return None
    min_fields = 3 if mode == "temporal" else 2
    separator = separator or _detect_separator(
        [line.text for line in lines], file, mode, min_fields
    )
    rows = [split_fields(line.text, separator) for line in lines]

    follows_mercator = mode == "graph" and separator == WHITESPACE
    if follows_mercator:
        full_rows = [i for i, row in enumerate(rows[:_MERCATOR_HEADER_LINES]) if len(row) > 1]
    else:
        column_count = _count_columns(rows, lines[0], min_fields, file.name)
        full_rows = [
            i
            for i, row in enumerate(rows)
            # A header may leave an index column unnamed or, as in JODIE, any number of features.
            if (sum(map(bool, row)) >= min_fields or (len(row) == min_fields == 2 and row[1]))
            and (
                abs(len(row) - column_count) <= 1
                or _has_known_headings(rows, i, mode)
                or (mode == "nodes" and len(row) > column_count)
            )
        ]
    first_row, has_header = _find_first_row(rows, full_rows, mode, is_node)
    header = rows[first_row] if has_header else None
    first_row += has_header
    if first_row == len(lines):
        return None
    first_line = lines[first_row]
    if follows_mercator:
        column_count = max(2, *map(len, rows[first_row:]))
        if header and len(header) != column_count and not has_two_mode_headings(header[:2]):
            header = None  # its tokens cannot be matched to the columns
    elif mode == "nodes" and header:
        column_count = len(header)
    position = all_lines.index(lines[first_row - has_header])
    if position and not has_header:
        header = _parse_commented_header(
            all_lines[position - 1].text, separator, column_count, mode
        )
    if follows_mercator:  # the tokenizer decides which lines that start with # are links
        first_line = all_lines[position + 1 if has_header else 0]
    return TextLayout(
        file,
        encoding,
        mode,
        separator,
        header and (header + [""] * column_count)[:column_count],
        column_count,
        first_line.offset,
        first_line.number,
        parse_konect_declaration(all_lines[0].text),
    )
