"""Bin timestamped links into the snapshots of a temporal network."""

import re
from collections.abc import Callable
from dataclasses import fields
from itertools import starmap
from typing import NamedTuple, NoReturn

import numpy as np

from hypertraj.io.assembly import LinkData, build_network
from hypertraj.io.events import EventLog
from hypertraj.io.period_selection import infer_binning_rule, parse_binning_rule
from hypertraj.io.tables.batches import EventBatch
from hypertraj.io.tables.dates import (
    TimeColumn,
    convert_numeric_dates,
    convert_timezone,
    convert_unix_times,
)
from hypertraj.io.tables.event_logs import count_unmatched_removals, find_addition_spans
from hypertraj.io.timeline import SnapshotAssignment, assign_snapshots, resolve_time_unit
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.temporal.periods import (
    as_numbers,
    format_time_range,
    format_time_value,
    is_datetime_array,
)
from hypertraj.temporal.recipe import Recipe
from hypertraj.temporal.span import find_outliers
from hypertraj.temporal.spells import Spells

# Minimum expected number of missing rows for a period to count as incomplete. A Poisson count of
# mean 3 is zero with probability exp(-3), about 5%; with a lower mean, that is too often by chance.
_MIN_MISSING_ROWS = 3


class _LocatedBatch(NamedTuple):
    """A batch of rows, with its start times followed by any end times in one array."""

    batch: EventBatch
    times: np.ndarray
    get_location: Callable[[int], str]  # maps an index into times to its file and line

    def raise_row_error(self, index: int, reason: str) -> NoReturn:
        raise ValueError(f"{self.get_location(index)}: {reason}")


def _collect_rows(events: EventLog) -> _LocatedBatch:
    batch = events.concatenate_batches()
    times = batch.start if batch.end is None else np.concatenate([batch.start, batch.end])
    return _LocatedBatch(batch, times, lambda index: events.get_location(index % len(batch.links)))


def _handle_outliers(rows: _LocatedBatch, events: EventLog) -> _LocatedBatch:
    """Apply the ``outliers`` option to rows far outside the time span: raise, keep or drop."""
    policy = events.binning.outliers
    is_outlier = None if policy == "keep" else find_outliers(rows.times)
    if is_outlier is None:
        return rows
    is_kept = ~is_outlier.reshape(-1, len(rows.batch.links)).any(axis=0)
    outlier_count = int(np.count_nonzero(~is_kept))
    if policy is None:
        count_suffix = f" (as are {outlier_count - 1:,} more)" if outlier_count > 1 else ""
        rows.raise_row_error(
            int(is_outlier.argmax()),
            f"the time {format_time_value(rows.times[is_outlier][0])} is far outside the range of "
            f"the other rows, {format_time_range(rows.times[~is_outlier])}{count_suffix}; correct it, "
            "or pass outliers='drop' or 'keep' (--outliers)",
        )
    events.count_skipped("rows far outside the span of the rest", outlier_count)
    arrays = {field.name: getattr(rows.batch, field.name) for field in fields(EventBatch)}
    batch = EventBatch(
        **{name: array[is_kept] for name, array in arrays.items() if array is not None}
    )
    kept_indices = np.flatnonzero(np.resize(is_kept, len(is_outlier)))
    return _LocatedBatch(
        batch, rows.times[kept_indices], lambda index: rows.get_location(kept_indices[index])
    )


def _compute_end_times(
    rows: _LocatedBatch, time_column: TimeColumn, events: EventLog
) -> np.ndarray:
    """Return each link's inclusive end time: start 1 with duration 3 ends at 3."""
    assert rows.batch.duration is not None
    (unit,) = events.duration_units
    has_dates = is_datetime_array(time_column.times)
    if has_dates and not (unit or time_column.tick_microseconds):
        raise ValueError(
            f"{events.name}: the durations have no unit; pass duration_unit (--duration-unit), such "
            "as s, min or D, or ignore them by selecting three columns (--columns)"
        )
    if unit and not has_dates and time_column.tick_microseconds is None:
        raise ValueError(
            f"{events.name}: the durations have a unit but the times have none; pass time_unit "
            "(--time-unit), such as s or D, or steps if both use the same unit"
        )
    durations = rows.batch.duration
    if has_dates:
        durations = durations * (unit or time_column.tick_microseconds)
    elif unit and time_column.tick_microseconds:
        durations = durations * unit / time_column.tick_microseconds
    starts = as_numbers(time_column.times)
    if (overflows := starts + durations > 9e18).any():  # just below the int64 maximum, 9.22e18
        rows.raise_row_error(
            int(overflows.argmax()),
            "the duration is out of range: the end time must be at most 9e18",
        )
    if starts.dtype.kind == "f":
        # Shorten slightly, so that an end on a period boundary stays in the earlier period.
        return starts + durations * (1 - 1e-6)
    return (starts + (np.ceil(durations).astype(np.int64) - 1).clip(0)).view(
        time_column.times.dtype
    )


def _build_log_spells(
    batch: EventBatch, times: np.ndarray, assignment: SnapshotAssignment, events: EventLog
) -> tuple[Spells, np.ndarray | None]:
    """Return a spell and a weight for each addition. Direction is ignored if removals show none."""
    assert batch.added is not None
    links = batch.links
    unmatched_count = count_unmatched_removals(links, batch.added, times)
    if unmatched_count and events.binning.project is None:
        undirected_links = np.sort(links, axis=1)
        undirected_count = count_unmatched_removals(undirected_links, batch.added, times)
        if undirected_count < unmatched_count:
            links, unmatched_count = undirected_links, undirected_count
    events.count_skipped("removals without an earlier addition", unmatched_count)
    first = assignment.snapshot_indices
    rows, last = find_addition_spans(links, batch.added, times, first, len(assignment.times))
    return Spells(links[rows], first[rows], last), None if batch.weight is None else batch.weight[
        rows
    ]


def _build_spells(batch: EventBatch, assignment: SnapshotAssignment) -> Spells:
    row_count = len(batch.links)
    first = assignment.snapshot_indices[:row_count]
    last = assignment.snapshot_indices[-row_count:]
    if batch.is_open is not None:
        last = np.where(batch.is_open, len(assignment.times) - 1, last)
    return Spells(batch.links, first, last)


def _format_count(plural_phrase: str, count: int) -> str:
    if count == 1:
        plural_phrase = re.sub(r"s\b", "", plural_phrase, count=1)
    return f"{count:,} {plural_phrase}"


def bin_events(events: EventLog, recipe: Recipe, is_mirrored: bool = False) -> TemporalNetwork:
    """Bin ``events`` into snapshots. Their files must still be open, for line numbers in errors."""
    binning = events.binning
    rows = _collect_rows(events)
    times = convert_numeric_dates(
        rows.times, binning.time_unit, events.has_date_heading, rows.raise_row_error
    )
    rows = rows._replace(times=times)
    rows = _handle_outliers(rows, events)
    batch = rows.batch

    utc_column = convert_unix_times(rows.times, resolve_time_unit(binning), rows.raise_row_error)
    time_column = convert_timezone(utc_column, binning.timezone)
    if binning.every is not None:
        rule = parse_binning_rule(binning.every, time_column)
    else:
        # Links that have an end, or that the recipe prolongs, are not sparse at a short period.
        links_persist = recipe.extends_spells or batch.end is not None or batch.added is not None
        rule = infer_binning_rule(
            time_column, None if links_persist else batch.links, rows.get_location
        )
    if batch.duration is not None:
        end_column = utc_column._replace(times=_compute_end_times(rows, utc_column, events))
        times = np.concatenate(
            [time_column.times, convert_timezone(end_column, binning.timezone).times]
        )
        time_column = time_column._replace(times=times)
    assignment = assign_snapshots(time_column, rule, _MIN_MISSING_ROWS)

    if batch.added is None:
        spells, weights = _build_spells(batch, assignment), batch.weight
    else:
        spells, weights = _build_log_spells(
            batch, as_numbers(time_column.times), assignment, events
        )

    attrs = {"name": events.name} | assignment.attrs
    if events.column_summary:
        attrs["columns"] = events.column_summary
    if events.skipped_counts:
        attrs["not_read"] = "; ".join(starmap(_format_count, events.skipped_counts.items()))
    data = LinkData(
        events.registry.names,
        spells,
        None if events.weight_caution else weights,
        assignment.times,
        attrs,
        counts_events=batch.added is None,
        is_mirrored=is_mirrored,
        numeric_columns=events.numeric_columns,
    )
    net = build_network(data, recipe, binning.min_weight, binning.project)
    return net.with_caution(events.weight_caution) if events.weight_caution else net
