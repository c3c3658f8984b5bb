"""Convert the rows of a table to arrays of timestamped links."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hypertraj.io.names import NameRegistry
from hypertraj.io.tables.columns import ColumnRoles
from hypertraj.io.tables.dates import parse_times
from hypertraj.io.tables.event_logs import IS_ADDITION_BY_VALUE
from hypertraj.io.tables.table import RowSelection, cast_to_text, is_blank
from hypertraj.temporal.periods import is_datetime_array

_OPEN_END_DATE = np.datetime64("9999-01-01")  # the usual database sentinel for an open end
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


@dataclass
class EventBatch:
    """Timestamped links. Each optional array has one entry per link, if the source provides it."""

    links: np.ndarray
    start: np.ndarray
    end: np.ndarray | None = None  # equal to start where is_open
    is_open: np.ndarray | None = None
    duration: np.ndarray | None = None
    weight: np.ndarray | None = None
    added: np.ndarray | None = None  # False where the row removes its link


def _replace_month_names(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Replace English month names by their numbers, from 1."""
    prefixes = pc.utf8_lower(pc.utf8_slice_codeunits(texts, 0, 3))
    month_indices = pc.index_in(prefixes, pa.array(_MONTHS))
    return pc.coalesce(pc.add(month_indices, 1).cast(pa.string()), texts)


def _join_time_columns(rows: RowSelection, column_indices: tuple[int, ...]) -> pa.ChunkedArray:
    """Join a date and a time of day, or a year, a month and an optional day, into one string."""
    parts = [cast_to_text(rows[column_index]) for column_index in column_indices]
    if rows.table.sample.get_heading(column_indices[0]).strip().lower() != "year":
        # Strip the midnight time that a workbook or DataFrame may append to a date.
        date = pc.replace_substring_regex(parts[0], r"[ T]00:00(:00(\.0*)?)?$", "")
        return pc.binary_join_element_wise(date, parts[1], " ")
    day = pc.ascii_lpad(parts[2], 2, "0") if len(parts) == 3 else "01"
    month = pc.ascii_lpad(_replace_month_names(parts[1]), 2, "0")
    return pc.binary_join_element_wise(parts[0], month, day, "-")


def _read_times(
    rows: RowSelection,
    column_indices: tuple[int, ...],
    day_first: bool | None,
    row_mask: np.ndarray | None = None,
) -> np.ndarray:
    """Parse the times of all rows, or of those selected by ``row_mask``."""
    column = (
        rows[column_indices[0]]
        if len(column_indices) == 1
        else _join_time_columns(rows, column_indices)
    )

    def raise_error(text: str, reason: str) -> NoReturn:
        rows.raise_row_error(max(pc.index(cast_to_text(column), text).as_py(), 0), reason)

    return parse_times(
        column if row_mask is None else column.filter(row_mask), day_first, raise_error
    )


def _add_end_times(
    batch: EventBatch, rows: RowSelection, column_index: int, day_first: bool | None
) -> None:
    is_open = is_blank(rows[column_index]).to_numpy()
    end = batch.start.copy()
    if not is_open.all():
        closed_ends = _read_times(rows, (column_index,), day_first, ~is_open)
        if is_datetime_array(closed_ends) != is_datetime_array(end):
            raise ValueError(
                f"{rows.table.name}: starts and ends must both be dates, or both numbers"
            )
        end = end.astype(np.result_type(end, closed_ends))
        end[~is_open] = closed_ends
    if is_datetime_array(end):
        is_open = is_open | (end >= _OPEN_END_DATE)
        end[is_open] = batch.start[is_open]
    if (ends_before_start := end < batch.start).any():
        rows.raise_row_error(int(ends_before_start.argmax()), "the link ends before it starts")
    batch.end = end
    batch.is_open = is_open


def read_changes(rows: RowSelection, column_index: int) -> np.ndarray:
    """Return True for each row that adds its link, and False for each that removes it."""
    texts = pc.utf8_lower(cast_to_text(rows[column_index]))
    codes = pc.index_in(texts, pa.array(IS_ADDITION_BY_VALUE))
    if codes.null_count:
        row = pc.index(codes.is_null(), True).as_py()
        rows.raise_row_error(
            row,
            f"the change must be add or remove, + or -, or +1 or -1, got {texts[row].as_py()!r}",
        )
    return np.array(list(IS_ADDITION_BY_VALUE.values()))[codes.to_numpy()]


def read_batch(
    rows: RowSelection, roles: ColumnRoles, registry: NameRegistry, day_first: bool | None
) -> EventBatch:
    """Read the links, their times, and any end times or additions and removals."""
    links = registry.encode_links(rows, roles.source, roles.target)
    batch = EventBatch(links, _read_times(rows, roles.time, day_first))
    if roles.end is not None:
        _add_end_times(batch, rows, roles.end, day_first)
    if roles.change is not None:
        batch.added = read_changes(rows, roles.change)
        if (declaration := rows.table.sample.declaration) and declaration.format == "sym":
            batch.links = np.sort(
                batch.links, axis=1
            )  # a removal may list the endpoints in reverse
    return batch
