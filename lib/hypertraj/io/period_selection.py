"""Select the period for binning times into snapshots: from ``every``, or inferred from the times."""

from collections.abc import Callable
from typing import NamedTuple, NoReturn

import numpy as np

from hypertraj.io.tables.dates import TimeColumn
from hypertraj.temporal.cohesion import find_shortest_cohesive_period, list_period_multiples
from hypertraj.temporal.periods import (
    DAY,
    MAX_SNAPSHOTS,
    MINUTE,
    SECOND,
    Period,
    PeriodLike,
    as_numbers,
    format_time_value,
    get_time_range,
    is_datetime_array,
    parse_period,
)
from hypertraj.temporal.spacing import (
    Spacing,
    TimeCounts,
    convert_gap_to_period,
    count_rows_by_time,
    find_off_grid_times,
    infer_spacing,
)

# Heuristic thresholds. They trade keeping the data's own resolution against producing snapshots
# that are too sparse to embed. Period selection is exercised by tests/io/test_timeline.py.
_MIN_ROWS_PER_SNAPSHOT = 20  # median rows per time from which a time is a snapshot, not an event
_MIN_UNEVEN_SNAPSHOTS = (
    5  # fewer unevenly spaced snapshots are accepted: they have no lags to distort
)
_MAX_SPARSE_SNAPSHOTS = 1000  # more ticks than this are treated as an event stream
_MIN_SUBDAY_PERIODS = 20  # periods that a sub-day candidate must yield; otherwise days suffice
_MIN_PERIODS_WITHIN_DAY = 5  # the same minimum, for data that span less than a day


class BinningRule(NamedTuple):
    """How to bin times: by ``period`` from ``anchor``, or at the explicit bin edges ``starts``."""

    period: Period | None
    anchor: float | None = None
    starts: np.ndarray | None = None
    caution: str | None = None


def parse_binning_rule(every: PeriodLike, time_column: TimeColumn) -> BinningRule:
    """Parse ``every``, and raise ValueError if its unit is incompatible with the times."""
    period = parse_period(every)
    if is_datetime_array(time_column.times):
        if period.steps:
            raise ValueError(
                f"the times are dates, so every needs a unit, as in '{period}D'; got {every!r}"
            )
        return BinningRule(period)
    if period.steps:
        return BinningRule(period)
    min_time, max_time = get_time_range(time_column.times)
    too_short_for_seconds = (
        time_column.tick_microseconds is None
        and (float(max_time) - min_time) * SECOND < period.microseconds
    )
    if period.months or time_column.tick_microseconds == 0 or too_short_for_seconds:
        raise ValueError(
            f"the times are plain numbers, from {min_time} to {max_time}, so every must be a number, got "
            f"{every!r}; or set their unit with time_unit (--time-unit), such as D or excel"
        )
    return BinningRule(period, anchor=0)


def infer_binning_rule(
    time_column: TimeColumn, links: np.ndarray | None, get_location: Callable[[int], str]
) -> BinningRule:
    """Use the native spacing of the times or, for an event stream, select a period.

    Given ``links``, one per time, the period is selected so that snapshots are cohesive.
    ``get_location`` maps a row index to its file and line.
    """
    times = time_column.times
    if times.dtype.kind == "f":
        raise ValueError(
            "the times are not integers; set the snapshot period with every (--every), or pass "
            "time_unit='excel' (--time-unit) if they are Excel serial dates"
        )
    time_counts = count_rows_by_time(times)
    spacing = infer_spacing(time_counts) if time_counts else None
    if time_counts and spacing:
        native_rule = _build_rule(
            spacing, _format_off_grid_caution(times, time_counts, spacing, get_location)
        )
        if not _is_event_stream(spacing, time_column):
            return native_rule
        return _select_stream_rule(time_column, links, native_rule)
    if (
        time_counts
        and len(time_counts.times) >= _MIN_UNEVEN_SNAPSHOTS
        and np.median(time_counts.row_counts) >= _MIN_ROWS_PER_SNAPSHOT
    ):
        _raise_uneven_spacing(time_counts.times)
    return _select_stream_rule(time_column, links, None)


def infer_snapshot_rule(times: np.ndarray) -> BinningRule | None:
    """Infer the spacing of existing snapshots, one per time. None means they are consecutive."""
    if times.dtype.kind == "f":
        return None
    if spacing := infer_spacing(TimeCounts(times, np.ones(len(times), np.int64))):
        return _build_rule(spacing)
    if len(times) >= _MIN_UNEVEN_SNAPSHOTS:
        _raise_uneven_spacing(times, ". To treat them as consecutive, pass every='file'")
    return None


def _build_rule(spacing: Spacing, caution: str | None = None) -> BinningRule:
    return BinningRule(spacing.period, as_numbers(spacing.times)[0], spacing.starts, caution)


def _format_off_grid_caution(
    times: np.ndarray, time_counts: TimeCounts, spacing: Spacing, get_location: Callable[[int], str]
) -> str | None:
    off_grid_times = find_off_grid_times(time_counts.times, spacing)
    if not len(off_grid_times):
        return None
    row_count = time_counts.row_counts[np.isin(time_counts.times, off_grid_times)].sum()
    count_suffix = f", like {row_count - 1:,} more" if row_count > 1 else ""
    return (
        f"{get_location(int(np.argmax(times == off_grid_times[0])))}: the time "
        f"{format_time_value(off_grid_times[0])} is off the grid of the rest{count_suffix}, and counts "
        "in the period that holds it."
    )


def format_gap_range(times: np.ndarray) -> str:
    gaps = np.diff(as_numbers(times))
    return (
        f"{convert_gap_to_period(gaps.min(), times)} to {convert_gap_to_period(gaps.max(), times)}"
    )


def _raise_uneven_spacing(times: np.ndarray, extra_advice: str = "") -> NoReturn:
    max_gap = convert_gap_to_period(np.diff(as_numbers(times)).max(), times)
    raise ValueError(
        f"the snapshots are {format_gap_range(times)} apart, which is too uneven to define lags; set a "
        f"period with every (--every): with {max_gap} no snapshot would be empty{extra_advice}"
    )


def _is_event_stream(spacing: Spacing, time_column: TimeColumn) -> bool:
    """Distinguish clock ticks from snapshots. Days, months and step counters are snapshots."""
    min_time, max_time = as_numbers(spacing.times)[[0, -1]]
    if spacing.period is None:
        step = (max_time - min_time) / (len(spacing.times) - 1)
    elif spacing.period.months:
        return False
    else:
        step = max(spacing.period)
    step_count = (max_time - min_time) / step
    if is_datetime_array(time_column.times):
        return step < MINUTE or (step < DAY and step_count > _MAX_SPARSE_SNAPSHOTS)
    is_step_counter = step == 1 and not time_column.tick_microseconds
    return step_count > (MAX_SNAPSHOTS if is_step_counter else _MAX_SPARSE_SNAPSHOTS)


def _list_subday_periods(base_period: Period | None, span: int) -> list[Period]:
    """List the candidate periods to try before the default of one day, shortest first."""
    periods = [] if base_period is None else [base_period]
    has_ticks = (
        base_period is not None and base_period.microseconds > SECOND
    )  # a sensor's sampling interval
    if span >= (28 if has_ticks else 7) * DAY:
        return periods
    min_period_count = _MIN_SUBDAY_PERIODS if span >= DAY else _MIN_PERIODS_WITHIN_DAY
    longer_periods = list_period_multiples(base_period or Period(microseconds=SECOND)).values()
    return periods + [
        period
        for period in longer_periods
        if period.microseconds <= min(span / min_period_count, DAY / 2)
    ]


def _select_stream_rule(
    time_column: TimeColumn, links: np.ndarray | None, native_rule: BinningRule | None
) -> BinningRule:
    """Select the shortest round period with cohesive snapshots, or one day for a long time span."""
    numbers = as_numbers(time_column.times)
    span = int(numbers.max()) - int(numbers.min())
    base_period = native_rule.period if native_rule else None
    if is_datetime_array(time_column.times):
        periods = _list_subday_periods(base_period, span)
        fallback = (
            native_rule if native_rule and span < DAY else BinningRule(Period(microseconds=DAY))
        )
    else:
        base_period = base_period or Period(steps=max(int(np.gcd.reduce(numbers - numbers[0])), 1))
        periods = [base_period, *list_period_multiples(base_period).values()]
        fallback = native_rule or BinningRule(base_period)
        if span / base_period.steps <= _MAX_SPARSE_SNAPSHOTS:
            return fallback

    periods = [period for period in periods if span / max(period) < MAX_SNAPSHOTS]
    if native_rule and (links is None or native_rule.period is None):
        return (
            native_rule if native_rule.period is None or native_rule.period in periods else fallback
        )
    selected_period = (
        find_shortest_cohesive_period(links, numbers, periods)
        if links is not None and periods
        else None
    )
    if selected_period is None:
        return fallback
    if selected_period == base_period:
        return native_rule or BinningRule(selected_period)
    caution = (
        f"The period is {selected_period}, the shortest round one at which snapshots hold together; "
        "every (--every) sets another."
    )
    return BinningRule(selected_period, caution=caution)
