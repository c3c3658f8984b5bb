"""Convert a workbook sheet to CSV, so that titles and blank rows are handled as in text files."""

import csv
import io
from datetime import timedelta

from hypertraj.io.storage import File
from hypertraj.io.tables.headings import has_endpoint_headings

EXTENSIONS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# Rows searched for a header. A heuristic that allows for title rows; exercised by
# tests/io/tables/test_columns.py.
_HEADER_ROWS = 20


def _format_cell(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():  # workbooks store integers as floats
        return str(int(cell))
    if isinstance(cell, timedelta):
        return f"{cell.total_seconds()}s"
    return " ".join(str(cell).splitlines())  # keeps line numbers equal to row numbers


def _read_sheets(file: File) -> dict[str, list[list[str]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(file.read()))
        sheets = {}
        for title in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            sheets[title] = [list(map(_format_cell, row)) for row in rows]
        return sheets
    except CalamineError as error:
        raise ValueError(f"{file.name} cannot be read as a workbook: {error}") from None


def _select_sheet(sheets: dict[str, list[list[str]]], file_name: str) -> str:
    """Return the only non-empty sheet, or else the only one with source and target headings."""
    nonempty_titles = [title for title, rows in sheets.items() if rows]
    if len(nonempty_titles) <= 1:
        return next(iter(nonempty_titles or sheets))
    link_titles = [
        title
        for title in nonempty_titles
        if any(map(has_endpoint_headings, sheets[title][:_HEADER_ROWS]))
    ]
    if len(link_titles) != 1:
        raise ValueError(
            f"{file_name} has the sheets {', '.join(nonempty_titles)}; select the one with the "
            "links using sheet (--sheet)"
        )
    return link_titles[0]


def convert_to_csv(file: File, sheet: str | int | None, default_to_first: bool) -> File:
    """Return the sheet titled ``sheet`` as a CSV file in memory; by default, the sheet of links."""
    sheets = _read_sheets(file)
    if sheet is None:
        sheet = next(iter(sheets)) if default_to_first else _select_sheet(sheets, file.name)
    title = str(sheet)
    if title not in sheets:
        raise ValueError(f"{file.name} has no sheet {title!r}; its sheets are {', '.join(sheets)}")
    text = io.StringIO()
    csv.writer(text).writerows(sheets[title])
    content = text.getvalue().encode()
    return File(f"{file.name}, sheet {title!r}", lambda: io.BytesIO(content))
