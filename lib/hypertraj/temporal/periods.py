"""Parsing of periods, and binning of times into snapshots of one period each.

A ``times`` argument is an array of ``datetime64[us]`` or of numbers.
"""

import re
from datetime import timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from hypertraj._utils.errors import SizeLimitError

MAX_SNAPSHOTS = 200_000  # a chosen limit, which catches a period far too short for the data
SECOND = 1_000_000  # microseconds, as are the next three
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
PER_FILE = "file"  # as a period: one snapshot per file, ignoring times in file names
_BLOCK_ROWS = 1 << 16  # a heuristic size at which temporaries stay in the CPU cache
_MAX_GAP_CYCLE = 6  # up to six snapshots a week, such as on Mondays and Thursdays

PeriodLike = str | float | timedelta


class Period(NamedTuple):
    """A length of time. Exactly one of the three fields is nonzero."""

    microseconds: int = 0
    months: int = 0
    steps: float = 0

    def __str__(self) -> str:
        """Format the period so that :func:`parse_period` can parse it."""
        if self.steps:
            return f"{self.steps:.15g}"
        if self.months:
            return f"{self.months}M"
        for unit, length in (("D", DAY), ("h", HOUR), ("min", MINUTE)):
            if self.microseconds % length == 0:
                return f"{self.microseconds // length}{unit}"
        return f"{self.microseconds / SECOND:.15g}s"


_UNITS = {
    alias: unit
    for aliases, unit in {
        "ms millisecond": Period(microseconds=1000),
        "s sec second": Period(microseconds=SECOND),
        "min minute": Period(microseconds=MINUTE),
        "h hr hour": Period(microseconds=HOUR),
        "d day daily": Period(microseconds=DAY),
        "w week weekly": Period(microseconds=7 * DAY),
        "M MS ME mo month monthly": Period(months=1),
        "q quarter": Period(months=3),
        "y YS YE year yearly": Period(months=12),
    }.items()
    for alias in aliases.split()
}


def find_unit(unit_name: str) -> Period | None:
    """Return the length of a unit such as ``h`` or ``Days``."""
    # Case distinguishes MS, pandas' month start, from ms.
    aliases = (unit_name, unit_name.lower(), unit_name.lower().removesuffix("s"))
    return next((_UNITS[alias] for alias in aliases if alias in _UNITS), None)


def parse_period(every: PeriodLike) -> Period:
    text = f"{every.total_seconds()}s" if isinstance(every, timedelta) else str(every).strip()
    if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text) and 0 < float(text) < np.inf:
        return Period(steps=float(text))
    match = re.fullmatch(r"(?P<count>\d+\.?\d*)? *(?P<unit>[A-Za-z]+)", text)
    if match and (unit := find_unit(match["unit"])):
        count = float(match["count"] or 1)
        if 0 < count < 1e6 and unit.microseconds:
            return Period(microseconds=max(round(count * unit.microseconds), 1))
        if 0 < count < 1e6 and (count * unit.months).is_integer():
            return Period(months=int(count * unit.months))
    raise ValueError(
        "every must be a length of time, such as 30min, 6h, 1D, 1W, 1M (a month) or 1Y, or a "
        f"positive number of plain steps, got {every!r}"
    )


def is_datetime_array(times: np.ndarray) -> bool:
    return times.dtype.kind == "M"


def as_numbers(times: np.ndarray) -> np.ndarray:
    """View datetimes as integer counts of their unit. Return numbers unchanged."""
    return times.view(np.int64) if is_datetime_array(times) else times


def check_snapshot_count(count: int, description: str) -> None:
    if count > MAX_SNAPSHOTS:
        raise SizeLimitError(
            f"{description} make {count:,} snapshots, and the limit is {MAX_SNAPSHOTS:,}; choose a longer "
            "period with every (--every)"
        )


def get_time_range(times: np.ndarray) -> np.ndarray:
    """Return the earliest and the latest time."""
    numbers = as_numbers(times)  # numpy compares these faster than dates
    return np.array([numbers.min(), numbers.max()]).view(times.dtype)


def format_time_value(time: np.generic) -> str:
    """Format a time for a message, omitting a time of day of 00:00."""
    if isinstance(time, np.datetime64):
        return str(np.datetime_as_string(time, unit="auto")).replace("T", " ")
    return str(time)


def format_time_range(times: np.ndarray) -> str:
    return " to ".join(map(format_time_value, get_time_range(times)))


def assign_time_bins(
    times: np.ndarray, period: Period, anchor: float | None = None
) -> tuple[np.ndarray, pd.Index]:
    """Return each time's snapshot index, and the start time of each snapshot.

    Bins are aligned to ``anchor``, a time as :func:`as_numbers` returns it, which defaults to the
    earliest time. For datetimes it is rounded down to midnight. Months are aligned to January 1970,
    so that quarters and years follow the calendar, and floating-point times to zero.
    """
    bin_width: float
    if period.steps:
        bin_width = int(period.steps) if period.steps % 1 == 0 else period.steps
        bin_dtype = np.result_type(times.dtype, np.int64)
    elif period.months:
        bin_width = period.months
        bin_dtype = np.dtype("datetime64[M]")
    else:
        bin_width = period.microseconds
        bin_dtype = times.dtype

    def convert_to_bin_unit(values: np.ndarray) -> np.ndarray:
        return as_numbers(values.astype(bin_dtype, copy=False))

    time_range = get_time_range(times)
    first, last = convert_to_bin_unit(time_range)
    if anchor is None:
        anchor = first
    if period.microseconds:
        anchor = anchor // DAY * DAY
    elif bin_dtype.kind != "i":
        anchor = 0
    origin = anchor + (first - anchor) // bin_width * bin_width
    count = int((float(last) - float(origin)) / bin_width) + 1
    check_snapshot_count(count, f"periods of {period} from {format_time_range(time_range)}")

    steps = np.empty(len(times), np.int32)
    for start in range(0, len(times), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        offsets = convert_to_bin_unit(times[block]) - origin
        # In floating point 0.3 / 0.1 falls just short of 3.
        steps[block] = (
            offsets // bin_width if isinstance(bin_width, int) else offsets / bin_width + 1e-9
        )
    starts = origin + bin_width * np.arange(steps.max() + 1)
    if is_datetime_array(times):
        starts = starts.astype(bin_dtype).astype("datetime64[us]")
    return steps, pd.Index(starts)


def extrapolate_times(times: np.ndarray, count: int) -> np.ndarray:
    """Return the ``count`` times that follow two or more increasing ``times``, at the same spacing."""
    if is_datetime_array(times):
        months = times.astype("datetime64[M]")
        if (months == times).all():
            return (
                _extrapolate_numbers(as_numbers(months), count)
                .view(months.dtype)
                .astype(times.dtype)
            )
    return _extrapolate_numbers(as_numbers(times), count).view(times.dtype)


def _extrapolate_numbers(numbers: np.ndarray, count: int) -> np.ndarray:
    gaps = np.diff(numbers)
    for length in range(1, min(_MAX_GAP_CYCLE, len(gaps) // 2) + 1):
        if np.array_equal(gaps[length:], gaps[:-length]):
            return numbers[-1] + np.resize(gaps[-length:], count).cumsum(dtype=numbers.dtype)
    offsets = gaps.mean() * np.arange(1, count + 1)
    if numbers.dtype.kind != "f":
        resolution = np.gcd.reduce(gaps)  # multiples of a day stay multiples of a day
        offsets = np.round(offsets / resolution) * resolution
    return numbers[-1] + offsets.astype(numbers.dtype)
