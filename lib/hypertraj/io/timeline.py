"""Assign times to snapshots, and detect an incomplete first or last period."""

from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from hypertraj.io.events import BinningOptions
from hypertraj.io.period_selection import (
    BinningRule,
    format_gap_range,
    infer_snapshot_rule,
    parse_binning_rule,
)
from hypertraj.io.tables.dates import (
    TimeColumn,
    convert_numeric_dates,
    convert_timezone,
    convert_unix_times,
)
from hypertraj.temporal.network import TemporalNetwork, drop_last_period
from hypertraj.temporal.periods import (
    PER_FILE,
    SECOND,
    Period,
    assign_time_bins,
    format_time_value,
    get_time_range,
    is_datetime_array,
    parse_period,
)
from hypertraj.temporal.span import is_first_period_incomplete, is_last_period_incomplete


class SnapshotAssignment(NamedTuple):
    snapshot_indices: np.ndarray  # one per input time
    times: pd.Index  # the start of each snapshot
    attrs: dict[str, str]  # attributes to set on the network


def assign_snapshots(
    time_column: TimeColumn, rule: BinningRule, min_missing_rows: float
) -> SnapshotAssignment:
    """Bin the times by ``rule``.

    The first or last period is flagged as incomplete only if it lacks at least ``min_missing_rows``
    rows, as estimated from the neighbouring periods.
    """
    times = time_column.times
    attrs = {"cautions": rule.caution} if rule.caution else {}
    if rule.period is None:
        assert rule.starts is not None
        snapshot_indices = (rule.starts.searchsorted(times, side="right") - 1).clip(0)
        return SnapshotAssignment(
            snapshot_indices,
            pd.Index(rule.starts),
            attrs | {"spacing": format_gap_range(rule.starts)},
        )

    period = rule.period
    if period.microseconds and not is_datetime_array(times):
        period = Period(steps=period.microseconds / (time_column.tick_microseconds or SECOND))
    snapshot_indices, starts = assign_time_bins(times, period, rule.anchor)
    attrs["every"] = str(rule.period)
    if period.months:
        end = (starts[-1] + pd.DateOffset(months=period.months)).to_datetime64()
    elif period.microseconds:
        end = starts.to_numpy()[-1] + np.timedelta64(period.microseconds, "us")
    else:
        end = starts.to_numpy()[-1] + period.steps
    bin_edges = np.append(starts, end)
    if is_last_period_incomplete(times, snapshot_indices, bin_edges, min_missing_rows):
        attrs["unfinished"] = format_time_value(bin_edges[-2])
    if is_first_period_incomplete(times, snapshot_indices, bin_edges, min_missing_rows):
        attrs["late_start"] = format_time_value(get_time_range(times)[0])
    return SnapshotAssignment(snapshot_indices, starts, attrs)


def handle_incomplete_periods(net: TemporalNetwork, keep_unfinished: bool) -> TemporalNetwork:
    """Drop an incomplete last period, which would look like a sudden loss of links.

    ``keep_unfinished`` keeps it. An incomplete first period only adds a caution. Cumulative
    networks are returned unchanged.
    """
    if net.recipe.cumulative:
        return net
    if first_time := net.attrs.get("late_start"):
        net = net.with_caution(f"The first period is not whole: the record starts at {first_time}.")
    last_period_start = net.attrs.get("unfinished")
    if last_period_start is None or keep_unfinished:
        return net
    return drop_last_period(net).with_caution(
        f"The last period, from {last_period_start}, is not over and is left out, so the network ends with "
        "the last whole one; keep_unfinished (--keep-unfinished) keeps it."
    )


def resolve_time_unit(binning: BinningOptions) -> str | None:
    """Return ``time_unit``, or ``"steps"`` if it is unset and ``every`` is a unitless number."""
    if (
        binning.time_unit is None
        and binning.every is not None
        and parse_period(binning.every).steps
    ):
        return "steps"
    return binning.time_unit


def assign_snapshot_times(times: np.ndarray, binning: BinningOptions) -> SnapshotAssignment:
    """Bin existing snapshots by their increasing ``times``, such as the dates in file names."""

    def raise_error(row: int, reason: str) -> NoReturn:
        raise ValueError(f"snapshot {row + 1}: {reason}")

    if binning.every == PER_FILE:
        return SnapshotAssignment(np.arange(len(times)), pd.Index(times), {"every": PER_FILE})
    times = convert_numeric_dates(times, binning.time_unit, False, raise_error)
    time_column = convert_timezone(
        convert_unix_times(times, resolve_time_unit(binning), raise_error), binning.timezone
    )
    if binning.every is not None:
        return assign_snapshots(
            time_column, parse_binning_rule(binning.every, time_column), min_missing_rows=0
        )
    rule = infer_snapshot_rule(time_column.times)
    if rule is None:
        return SnapshotAssignment(np.arange(len(times)), pd.Index(time_column.times), {})
    return assign_snapshots(time_column, rule, min_missing_rows=np.inf)
