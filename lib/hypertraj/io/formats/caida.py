"""CAIDA's Ark files of links between autonomous systems (ASes)."""

import re

import numpy as np

from hypertraj.io.events import EventLog
from hypertraj.io.storage import File

# A heuristic that trades read time against sampling past the leading comments and monitor records;
# exercised by tests/io/formats/test_caida.py.
_SAMPLE_BYTES = 1 << 16
_ANY_RECORD = re.compile(rb"[TMDI]\t")
_FIRST_RECORD = re.compile(rb"(?:#[^\r\n]*+|[\r\n])*+" + _ANY_RECORD.pattern)
_DISTINCTIVE_RECORD = re.compile(rb"T\t\d{9,10}\t\d{9,10}\s*|D\t[\d_,.{}]+\t[\d_,.{}]+\t.*")
_AS_FIELD = re.compile(r"\{?\d+(\.\d+)?([_,]\{?\d+(\.\d+)?\}?)*\}?")
_MULTI_AS_SEPARATOR = re.compile(r"[_,]")  # multi-origin, as 20_32, or a set, as 32,54
_DATE_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)")


def is_caida(file: File) -> bool:
    """Detect the format from the first lines of ``file``."""
    with file.open() as stream:
        prefix = stream.read(_SAMPLE_BYTES)
    if not _FIRST_RECORD.match(prefix):  # fail fast, since a directory may hold thousands of files
        return False
    records = [line for line in prefix.splitlines()[:-1] if line and not line.startswith(b"#")]
    return all(map(_ANY_RECORD.match, records)) and any(map(_DISTINCTIVE_RECORD.fullmatch, records))


def _parse_file_date(file: File) -> np.datetime64 | None:
    match = _DATE_IN_NAME.search(file.base_name.name)
    return np.datetime64("-".join(match.groups()), "us") if match else None


def _convert_to_asplain(as_number: str) -> str:
    """Convert an AS number to asplain notation. Until 2013, Ark wrote X.Y for 65536 X + Y."""
    high, dot, low = as_number.strip("{}").partition(".")
    return str(65536 * int(high) + int(low)) if dot else high


def add_as_links(events: EventLog, file: File) -> None:
    """Add the direct links between single autonomous systems, at the start of the measurement."""
    date = _parse_file_date(file)
    endpoints: list[str] = []
    for line_number, line in enumerate(file.read_text().splitlines(), 1):
        record_type, *fields = line.split() or ["#"]
        as_fields = fields[:2]
        if record_type == "D" and len(as_fields) == 2 and all(map(_AS_FIELD.fullmatch, as_fields)):
            if any(map(_MULTI_AS_SEPARATOR.search, as_fields)):
                events.count_skipped("links of an AS set or a multi-origin AS", 1)
            else:
                endpoints += map(_convert_to_asplain, as_fields)
        elif record_type == "I" and len(fields) >= 3:
            events.count_skipped("indirect links", 1)
        elif record_type == "T" and fields and fields[0].isdecimal():
            if date is None:
                date = np.datetime64(int(fields[0]) * 1_000_000, "us")
        elif record_type != "M" and not record_type.startswith("#"):
            raise ValueError(
                f"{file.name}, line {line_number}: not a line of CAIDA's format: {line[:60]!r}"
            )
    if date is None:
        raise ValueError(f"{file.name} has no date in its name, and no T line")
    links = events.registry.encode_names(endpoints).reshape(-1, 2)
    events.add_links(links, np.full(len(links), date))
