"""Parse a time column in any supported format into UTC dates or numbers."""

import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hypertraj.io.tables.headings import DATE_PATTERN, NUMBER_PATTERN
from hypertraj.temporal.periods import DAY, SECOND, find_unit, is_datetime_array

TextErrorHandler = Callable[[str, str], NoReturn]  # takes the unparsed time and the reason
RowErrorHandler = Callable[[int, str], NoReturn]

_DAY_AND_MONTH = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?!\d),?(.*)$"
_ENDS_IN_ZONE = r"(?:Z|:\d\d(?:\.\d+)? ?[-+][\d:]+)$"
_DAY_FIRST_HINT = "pass day_first=True or False (--day-first or --month-first)"

_DIGIT_FORMATS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
# Heuristics: tolerate some invalid rows, so that they are reported by line instead of hiding the
# format. Exercised by tests/io/test_timeline.py.
_MIN_MATCH_FRACTION = 0.8
_SAMPLE_SIZE = 1000
# 3 March 1973 as a Unix timestamp in seconds, milliseconds, microseconds and nanoseconds.
_UNIX_UNIT_THRESHOLDS = (1e8, 1e11, 1e14, 1e17)
_EXCEL_EPOCH = np.datetime64("1899-12-30", "us")  # day 0 of Excel's 1900 date system
_EXCEL_DAY_RANGE = (25_569, 73_051)  # 1970 to 2100


class TimeColumn(NamedTuple):
    """Times, and the length of the numeric unit that they were written in.

    ``tick_microseconds`` is None if the unit is unknown, and 0 for dimensionless steps.
    """

    times: np.ndarray
    tick_microseconds: float | None = None


def _reorder_to_year_first(
    texts: pd.Series, day_first: bool | None, raise_error: TextErrorHandler
) -> pd.Series:
    """Rewrite dates such as 7/1/2021 as year-month-day, inferring ``day_first`` if it is None."""
    parts = texts.str.extract(_DAY_AND_MONTH).dropna()
    if parts.empty:
        return texts
    first_field, second_field, year = (parts[column].astype(int) for column in range(3))
    if day_first is None:
        day_first = (first_field > 12).sum() > (second_field > 12).sum()
        if (
            not ((first_field > 12) | (second_field > 12)).any()
            and (first_field != second_field).any()
        ):
            text = texts[(first_field != second_field).idxmax()]
            raise_error(
                text,
                f"{text!r} could be day-first or month-first, and no other date disambiguates it; "
                f"{_DAY_FIRST_HINT}",
            )
        if day_first and year.max() <= 31:
            text = texts[year.idxmax()]
            raise_error(
                text,
                f"{text!r} could start with the day or the year; use four-digit years, or "
                f"{_DAY_FIRST_HINT}",
            )
    day, month = (first_field, second_field) if day_first else (second_field, first_field)
    if (month > 12).any():
        text = texts[(month > 12).idxmax()]
        raise_error(
            text, f"{text!r} is not {'day' if day_first else 'month'}-first, as the other dates are"
        )
    year = year + np.select([year < 69, year < 100], [2000, 1900])  # the POSIX %y pivot
    padded = [part.astype(str).str.zfill(2) for part in (year, month, day)]
    return (padded[0] + "-" + padded[1] + "-" + padded[2] + parts[3]).combine_first(texts)


def _parse_time_strings(
    texts: pd.Series, day_first: bool | None, raise_error: TextErrorHandler
) -> np.ndarray:
    """Parse distinct strings that Arrow could not cast to numbers or ISO 8601 dates."""
    is_numeric = texts.str.match(NUMBER_PATTERN.pattern)
    if is_numeric.all():
        return texts.astype(float).to_numpy()
    is_date = texts.map(lambda text: bool(DATE_PATTERN.match(text)))
    if not is_date.all():
        is_mostly_dates = is_date.sum() >= is_numeric.sum()
        text = texts[(~is_date if is_mostly_dates else ~is_numeric).idxmax()]
        expected_type = "a date" if is_mostly_dates else "a number"
        raise_error(
            text, f"the time {text!r} is not {expected_type}" if text else "the time is missing"
        )

    normalized = _reorder_to_year_first(texts, day_first, raise_error)
    # dateutil would read GMT+2 as UTC-2, following POSIX, and default a missing year to the current
    # one.
    normalized = normalized.str.replace(r"(?:GMT|UTC)(?=[-+]\d)", "", regex=True)
    normalized = normalized.where(normalized.str.contains(r"\d{4}|^\d\d?-\w{3}-\d\d\b"))
    dates = pd.Series(pd.NaT, texts.index, "datetime64[us, UTC]")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        # pandas 2 only warns when it drops an unknown time zone.
        warnings.simplefilter("error", FutureWarning)
        for date_format in ("ISO8601", None, "mixed"):  # from fastest to most lenient
            with suppress(FutureWarning):
                unparsed = normalized[dates.isna()]
                for _, group in unparsed.groupby(unparsed.str.contains(_ENDS_IN_ZONE)):
                    parsed = pd.to_datetime(group, format=date_format, utc=True, errors="coerce")
                    dates[group.index] = parsed.dt.as_unit("us")
    if dates.isna().any():
        text = texts[dates.isna().idxmax()]
        reason = f"the time {text!r} is not a date"
        if re.search(r"[A-Z]{3}$", text):
            reason += "; write a time zone as an offset, such as -05:00"
        raise_error(text, reason)
    return dates.dt.tz_localize(None).to_numpy()


def _is_out_of_range(times: np.ndarray) -> np.ndarray:
    """Return a mask of floats that are NaN or too large for int64, whose maximum is 9.22e18."""
    return ~(np.abs(times) < 9e18) if times.dtype.kind == "f" else np.zeros(1, bool)


def parse_times(
    column: pa.ChunkedArray, day_first: bool | None, raise_error: TextErrorHandler
) -> np.ndarray:
    """Return ``datetime64[us]`` or numbers. Times with a zone are converted to UTC."""
    original_column = column
    if column.null_count:
        raise_error("", "the time is missing")
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return column.cast(pa.timestamp("us"), safe=False).to_numpy()
    if pa.types.is_duration(column.type):
        return column.to_numpy() / np.timedelta64(1, "s")
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        column = column.cast(pa.string())
        for arrow_type in (pa.int64(), pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                column[:100].cast(arrow_type)  # fail fast: Arrow scans all rows before raising
                times = column.cast(arrow_type).to_numpy()
                if not _is_out_of_range(times).any():
                    return times
        encoded = pc.dictionary_encode(column).combine_chunks()
        texts = pd.Series(pc.utf8_trim_whitespace(encoded.dictionary).to_pylist(), dtype=object)
        column = pa.array(_parse_time_strings(texts, day_first, raise_error)).take(encoded.indices)
    times = column.to_numpy()
    if (is_invalid := _is_out_of_range(times)).any():
        row = int(is_invalid.argmax())
        raise_error(str(original_column[row]).strip(), f"the time {times[row]} is out of range")
    return times


def check_time_unit(time_unit: str | None) -> None:
    if time_unit not in (None, "unix", "excel", "steps") and not parse_unit_microseconds(time_unit):
        raise ValueError(
            f"time_unit must be ms, s, min, h, D, W, unix, excel or steps, got {time_unit!r}"
        )


def parse_unit_microseconds(unit_name: str | None) -> int | None:
    """Return the microseconds in a unit such as ``min``, or None if it is unknown or month-based."""
    unit = find_unit(str(unit_name))
    return unit.microseconds if unit and unit.microseconds else None


def _parse_digit_dates(numbers: np.ndarray, digit_count: int) -> np.ndarray:
    """Parse integers such as 20240131. Those that are not a date from 1900 to 2100 become NaT."""
    codes, distinct = pd.factorize(numbers)
    year = distinct // 10 ** (digit_count - 4)
    texts = pd.Series(distinct.astype(str)).where((year >= 1900) & (year <= 2100))
    dates = pd.to_datetime(texts, format=_DIGIT_FORMATS[digit_count], errors="coerce")
    # Require a round trip, because the parser accepts fields without zero padding.
    round_trips = dates.dt.strftime(_DIGIT_FORMATS[digit_count]) == texts
    return dates.where(round_trips).to_numpy("datetime64[us]")[codes]


def count_date_digits(numbers: np.ndarray) -> int | None:
    """Return the digit count if most ``numbers`` are dates such as 202401 or 20240131, else None."""
    sample = numbers[:: max(len(numbers) // _SAMPLE_SIZE, 1)]
    median_text = str(np.sort(sample)[len(sample) // 2])
    if len(median_text) not in _DIGIT_FORMATS or not "1900" <= median_text[:4] <= "2100":
        return None
    if (
        len(median_text) == 6
    ):  # match weeks like 202437 too, so they raise instead of reading as steps
        is_date = (sample % 100 >= 1) & (sample % 100 <= 53) & (sample // 100 <= 2100)
    else:
        is_date = ~np.isnat(_parse_digit_dates(sample, len(median_text)))
    return len(median_text) if is_date.mean() >= _MIN_MATCH_FRACTION else None


def convert_numeric_dates(
    numbers: np.ndarray, time_unit: str | None, has_date_heading: bool, raise_error: RowErrorHandler
) -> np.ndarray:
    """Convert digit dates and Excel serial dates to ``datetime64``. Other values stay numeric.

    If ``time_unit`` is None, Excel serial dates are detected by their range and
    ``has_date_heading``.
    """
    if is_datetime_array(numbers):
        return numbers
    if numbers.dtype.kind == "f" and not (numbers % 1).any():
        numbers = numbers.astype(np.int64)
    elif numbers.dtype.kind in "iu":
        numbers = numbers.astype(np.int64, copy=False)

    if time_unit is None and has_date_heading:
        median = np.median(numbers[:: max(len(numbers) // _SAMPLE_SIZE, 1)])
        if _EXCEL_DAY_RANGE[0] <= median <= _EXCEL_DAY_RANGE[1]:
            time_unit = "excel"
    if time_unit == "excel":
        if (is_invalid := (numbers < 0) | (numbers > 40 * _EXCEL_DAY_RANGE[1])).any():
            raise_error(
                int(is_invalid.argmax()),
                f"the time {numbers[is_invalid][0]} is not an Excel serial date",
            )
        seconds = np.round(numbers * (DAY // SECOND)).astype(np.int64)
        return _EXCEL_EPOCH + seconds.view("timedelta64[s]")

    if (
        time_unit is None
        and numbers.dtype.kind == "i"
        and (digit_count := count_date_digits(numbers))
    ):
        dates = _parse_digit_dates(numbers, digit_count)
        if (is_invalid := np.isnat(dates)).any():
            raise_error(
                int(is_invalid.argmax()),
                f"the time {numbers[is_invalid][0]} is not a date of the form "
                f"{'yyyymmddHHMMSS'[:digit_count]}; correct it or, if the times are not dates, "
                "pass time_unit (--time-unit)",
            )
        return dates
    return numbers


def _check_single_unit(
    numbers: np.ndarray, min_time: float, max_time: float, raise_error: RowErrorHandler
) -> None:
    """Report a row of the minority if the times jump over tenfold across a Unix unit threshold."""
    for threshold in _UNIX_UNIT_THRESHOLDS:
        if min_time < threshold <= max_time:
            is_large = numbers >= threshold
            if numbers[is_large].min() > 10 * float(numbers[~is_large].max()):
                is_minority = is_large if is_large.mean() <= 0.5 else ~is_large
                raise_error(
                    int(is_minority.argmax()),
                    f"the time {numbers[is_minority][0]} is in another unit than times such as "
                    f"{numbers[~is_minority][0]}; use one unit, or pass time_unit (--time-unit)",
                )


def convert_unix_times(
    times: np.ndarray, time_unit: str | None, raise_error: RowErrorHandler
) -> TimeColumn:
    """Convert Unix timestamps to dates. Counters that start near zero stay numeric."""
    if is_datetime_array(times):
        return TimeColumn(times)
    if time_unit == "steps":
        return TimeColumn(times, tick_microseconds=0)
    min_time = float(times.min())
    max_time = float(times.max())
    tick_microseconds: float | None = parse_unit_microseconds(time_unit)
    if tick_microseconds:
        is_unix = min_time * tick_microseconds >= _UNIX_UNIT_THRESHOLDS[0] * SECOND
    else:
        if time_unit is None:
            _check_single_unit(times, min_time, max_time, raise_error)
        starts_near_zero = max_time < _UNIX_UNIT_THRESHOLDS[0] or 0 <= min_time < max_time / 100
        is_unix = time_unit == "unix" or not starts_near_zero
        if is_unix:
            tick_microseconds = SECOND / 1000 ** int(
                np.searchsorted(_UNIX_UNIT_THRESHOLDS[1:], max_time)
            )
    if not (is_unix and tick_microseconds):
        return TimeColumn(times, tick_microseconds)
    if max(max_time, -min_time) * tick_microseconds > 9e18:
        row = int(np.abs(times).argmax())
        raise_error(row, f"the time {times[row]} is out of range")
    microseconds = times * int(tick_microseconds) if tick_microseconds >= 1 else times // 1000
    return TimeColumn(
        microseconds.astype(np.int64, copy=False).view("datetime64[us]"), tick_microseconds
    )


def convert_timezone(time_column: TimeColumn, timezone: str | None) -> TimeColumn:
    """Convert UTC dates to naive local times in ``timezone``."""
    if not (timezone and is_datetime_array(time_column.times)):
        return time_column
    try:
        local_times = pd.DatetimeIndex(time_column.times, tz="UTC").tz_convert(timezone)
    except KeyError, ValueError:
        raise ValueError(
            f"timezone must be an IANA name such as America/New_York, got {timezone!r}"
        ) from None
    return time_column._replace(times=local_times.tz_localize(None).to_numpy())
