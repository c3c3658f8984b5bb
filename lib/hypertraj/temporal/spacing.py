"""Inference of the sampling interval of timestamps: monthly, on a grid, or nearly regular."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hypertraj.temporal.periods import DAY, MAX_SNAPSHOTS, Period, as_numbers, is_datetime_array

# Heuristics that trade recognising imprecise schedules against finding one in event times.
# tests/io/test_timeline.py exercises the inference.
_SPARSE_ROW_RATIO = 1 / 5  # of a typical time's rows
_MAX_SPARSE_FRACTION = 0.05
_MIN_IRREGULAR_TIMES = 5  # fewer times are nearly regular by chance
_GAP_TOLERANCE = 1 / 3  # of the typical interval
_MIN_REGULAR_FRACTION = 0.8  # of the intervals


class TimeCounts(NamedTuple):
    """Sorted distinct times, and the row count of each."""

    times: np.ndarray
    row_counts: np.ndarray

    @property
    def typical_row_count(self) -> int:
        """The median row count per time, weighted by row count."""
        rows = np.sort(self.row_counts)
        return int(rows[np.searchsorted(rows.cumsum(), rows.sum() / 2)])

    def drop_sparse_times(self) -> np.ndarray:
        """Return the times without the few that have far fewer rows than is typical."""
        is_sparse = self.row_counts <= _SPARSE_ROW_RATIO * self.typical_row_count
        if self.row_counts[is_sparse].sum() > _MAX_SPARSE_FRACTION * self.row_counts.sum():
            return self.times
        return self.times[~is_sparse]


class Spacing(NamedTuple):
    """A period or, if the intervals are only nearly regular, the start time of each snapshot."""

    period: Period | None
    times: np.ndarray  # the times that conform to the spacing
    starts: np.ndarray | None = None


def count_rows_by_time(times: np.ndarray) -> TimeCounts | None:
    """Count the rows at each time. None means that there are too many times to be snapshots."""
    numbers = as_numbers(times)
    if len(pd.unique(numbers[: 2 * MAX_SNAPSHOTS])) > MAX_SNAPSHOTS:
        return None
    counts = pd.Series(numbers, copy=False).value_counts(sort=False).sort_index()
    return TimeCounts(counts.index.to_numpy().view(times.dtype), counts.to_numpy())


def infer_spacing(time_counts: TimeCounts) -> Spacing | None:
    """Infer the spacing of datetimes or integers, ignoring sparse times. Return None if irregular."""
    dense_times = time_counts.drop_sparse_times()
    if len(dense_times) < 3:
        dense_times = time_counts.times
    if len(dense_times) < 2:
        return None
    if (
        period := _find_monthly_period(dense_times)
        or _find_grid_period(dense_times)
        or _find_grid_period(_truncate_to_days(dense_times))
    ):
        return Spacing(period, dense_times)
    # A sparse time may be a small snapshot, as in a growing network.
    for times in (time_counts.times, dense_times):
        if (starts := _find_irregular_starts(times)) is not None:
            return Spacing(None, times, starts)
    return None


def find_off_grid_times(times: np.ndarray, spacing: Spacing) -> np.ndarray:
    """Return those of the distinct ``times`` that do not conform to ``spacing``."""
    remaining_times = np.setdiff1d(times, spacing.times)
    if spacing.period is None:
        return remaining_times
    if spacing.period.months:
        dates = pd.DatetimeIndex(remaining_times)
        return remaining_times[~np.isin(dates.day, pd.DatetimeIndex(spacing.times).day)]
    step = spacing.period.microseconds or int(spacing.period.steps)
    resolution = DAY if spacing.period.microseconds and step % DAY == 0 else 1
    offsets = as_numbers(remaining_times) // resolution - as_numbers(spacing.times)[0] // resolution
    return remaining_times[offsets % (step // resolution) != 0]


def convert_gap_to_period(gap: int, times: np.ndarray) -> Period:
    """Convert ``gap``, a difference of two ``times``, to a period."""
    return Period(microseconds=int(gap)) if is_datetime_array(times) else Period(steps=int(gap))


def _truncate_to_days(times: np.ndarray) -> np.ndarray:
    """Drop the time of day if all dates are distinct, since dump times vary within the day."""
    if not is_datetime_array(times):
        return times
    days = as_numbers(times) // DAY * DAY
    return days.view(times.dtype) if np.diff(days).all() else times


def _find_monthly_period(times: np.ndarray) -> Period | None:
    """Find months, quarters or years: the same day of each month, or the last."""
    if not is_datetime_array(times) or len(times) < 3:
        return None
    gaps = np.diff(as_numbers(times.astype("datetime64[M]")))
    dates = pd.DatetimeIndex(times)
    if gaps.all() and (dates.day.nunique() == 1 or dates.is_month_end.all()):
        return Period(months=int(np.gcd.reduce(gaps)))
    return None


def _find_grid_period(times: np.ndarray) -> Period | None:
    """Return the step of a grid that is over half occupied, or that equals a third of the gaps."""
    gaps = np.diff(as_numbers(times))
    step = np.gcd.reduce(gaps)
    if 2 * len(times) > gaps.sum() / step or np.mean(gaps == step) >= 1 / 3:
        return convert_gap_to_period(step, times)
    return None


def _find_irregular_starts(times: np.ndarray) -> np.ndarray | None:
    """Return snapshot start times, interpolating where a gap spans two or more typical gaps."""
    if len(times) < _MIN_IRREGULAR_TIMES:
        return None
    numbers = as_numbers(_truncate_to_days(times))
    gaps = np.diff(numbers)
    median = np.sort(gaps)[len(gaps) // 2]
    # The heuristic factor 1.6 excludes gaps of half or twice the median.
    typical_gap = gaps[(median / 1.6 < gaps) & (gaps < median * 1.6)].mean()
    strides = np.round(gaps / typical_gap).astype(np.int64)
    is_regular = np.abs(gaps / typical_gap - 1) <= _GAP_TOLERANCE
    if (
        not strides.all()
        or is_regular.mean() < _MIN_REGULAR_FRACTION
        or strides.sum() >= MAX_SNAPSHOTS
    ):
        return None
    steps = np.append(0, strides.cumsum())
    resolution = np.gcd.reduce(gaps)
    offsets = np.interp(np.arange(steps[-1] + 1), steps, (numbers - numbers[0]) // resolution)
    return (numbers[0] + offsets.round().astype(np.int64) * resolution).view(times.dtype)
