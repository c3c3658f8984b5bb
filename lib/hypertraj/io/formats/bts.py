"""On-time flight tables of the US Bureau of Transportation Statistics (BTS), in three layouts."""

import pyarrow as pa
import pyarrow.compute as pc

from hypertraj.io.events import EventLog
from hypertraj.io.tables.columns import ColumnRoles, find_weight_column
from hypertraj.io.tables.headings import normalize_heading
from hypertraj.io.tables.table import ArrowTable

_DATE_HEADINGS = (("flightdate",), ("fldate",), ("year", "month", "dayofmonth"))
_AIRPORT_HEADINGS = (("origin", "dest"), ("originairportid", "destairportid"))
_TRUE_REGEX = r"(?i)^\s*(1([.,]0*)?|true)\s*$"


def _normalize_header(table: ArrowTable) -> list[str]:
    return [normalize_heading(heading) for heading in table.sample.header or []]


def _find_first_match(
    candidates: tuple[tuple[str, ...], ...], headings: list[str]
) -> list[int] | None:
    """Return the column indices of the first candidate whose headings are all present."""
    for candidate in candidates:
        if set(candidate) <= set(headings):
            return [headings.index(heading) for heading in candidate]
    return None


def find_roles(table: ArrowTable, weight: str | int | None = None) -> ColumnRoles | None:
    """Return the date and airport columns, or None if ``table`` is not in a BTS layout."""
    headings = _normalize_header(table)
    date_columns = _find_first_match(_DATE_HEADINGS, headings)
    airport_columns = _find_first_match(_AIRPORT_HEADINGS, headings)
    if date_columns is None or airport_columns is None:
        return None
    roles = ColumnRoles(tuple(date_columns), source=airport_columns[0], target=airport_columns[1])
    return roles._replace(weight=find_weight_column(table.sample, roles, weight))


def add_flights(
    events: EventLog, table: ArrowTable, roles: ColumnRoles, day_first: bool | None
) -> None:
    """Add the flights that were not cancelled."""
    headings = _normalize_header(table)
    status_columns = [headings.index("cancelled")] if "cancelled" in headings else []
    # Request all columns in one call, to parse the text once.
    column_indices = [*roles.get_column_indices(), *status_columns]
    columns = dict(zip(column_indices, table.get_columns(column_indices), strict=True))
    for index in (roles.source, roles.target):
        if pc.index(columns[index].cast(pa.string()), "NA").as_py() >= 0:
            table.raise_row_error({index: "NA"}, "an airport is missing")

    is_flown = None
    if status_columns:
        matches = pc.match_substring_regex(
            columns[status_columns[0]].cast(pa.string()), _TRUE_REGEX
        )
        is_cancelled = pc.fill_null(matches, False)
        events.count_skipped("cancelled flights", pc.sum(is_cancelled, min_count=0).as_py())
        is_flown = pc.invert(is_cancelled)
    if day_first is None and "fldate" in headings:
        day_first = False  # BTS writes FL_DATE month first
    events.add_table(table, roles, day_first, is_flown)
