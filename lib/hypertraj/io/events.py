"""Collect timestamped links from any number of tables and raw files."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hypertraj.io.names import NameRegistry
from hypertraj.io.tables.batches import EventBatch, read_batch, read_changes
from hypertraj.io.tables.columns import (
    ColumnRoles,
    describe_roles,
    list_unused_numeric_columns,
)
from hypertraj.io.tables.dates import check_time_unit, parse_unit_microseconds
from hypertraj.io.tables.numeric_columns import read_durations, read_weights
from hypertraj.io.tables.table import ArrowTable, RowSelection, cast_to_text
from hypertraj.temporal.periods import PER_FILE, PeriodLike, is_datetime_array, parse_period
from hypertraj.temporal.projection import check_project


@dataclass(frozen=True, kw_only=True)
class BinningOptions:
    """Options for binning timestamped links. See :func:`hypertraj.read_temporal` for each field."""

    every: PeriodLike | None = None
    timezone: str | None = None
    time_unit: str | None = None
    duration_unit: str | None = None
    min_weight: float | None = None
    project: str | None = None
    outliers: Literal["keep", "drop"] | None = None

    def __post_init__(self) -> None:
        if self.every not in (None, PER_FILE):
            parse_period(self.every)
        check_time_unit(self.time_unit)
        check_project(self.project)
        if self.duration_unit is not None and not parse_unit_microseconds(self.duration_unit):
            raise ValueError(
                f"duration_unit must be ms, s, min, h, D or W, got {self.duration_unit!r}"
            )
        if self.outliers not in (None, "keep", "drop"):
            raise ValueError(f"outliers must be 'keep' or 'drop', got {self.outliers!r}")
        weight = self.min_weight
        if weight is not None and not (isinstance(weight, Real) and np.isfinite(weight)):
            raise ValueError(f"min_weight must be a finite number, got {weight!r}")


@dataclass
class EventLog:
    """Timestamped links, with the means to find the file and line of each."""

    name: str
    binning: BinningOptions
    needs_weights: bool = False
    registry: NameRegistry = field(default_factory=NameRegistry)
    skipped_counts: Counter[str] = field(default_factory=Counter)
    column_summary: str | None = None  # the column roles of the first table
    numeric_columns: list[str] = field(default_factory=list)  # unused there, and could be weights
    weight_caution: str | None = None  # why no table's weights are used
    has_date_heading: bool = False
    duration_units: set[int | None] = field(default_factory=set)  # in microseconds
    _batches: list[EventBatch] = field(default_factory=list)
    _row_counts: list[int] = field(default_factory=list)
    _locators: list[Callable[[int], str] | None] = field(default_factory=list)

    def add_links(self, links: np.ndarray, times: np.ndarray) -> None:
        self._append_batch(EventBatch(links, times), None)

    def count_skipped(self, description: str, count: int) -> None:
        """Record ``count`` rows that a documented rule excludes."""
        if count:
            self.skipped_counts[description] += count

    def add_table(
        self,
        table: ArrowTable,
        roles: ColumnRoles,
        day_first: bool | None,
        row_mask: pa.ChunkedArray | None = None,
    ) -> None:
        """Add the rows of ``table``, or only those selected by ``row_mask``."""
        rows = RowSelection(table, roles.get_column_indices(), row_mask)
        weights = None
        if roles.weight is not None:
            column = rows[roles.weight]
            if roles.change is not None:  # a removal needs no weight
                column = pc.if_else(read_changes(rows, roles.change), cast_to_text(column), "1")
            weights, caution = read_weights(
                column, rows.raise_row_error, self.needs_weights, table.separator
            )
            self.weight_caution = self.weight_caution or caution
            if not weights.all():
                self.count_skipped("rows of weight 0", int(np.count_nonzero(weights == 0)))
                rows.apply_mask(weights != 0)
                weights = weights[weights != 0]
        if not len(rows):
            return

        batch = read_batch(rows, roles, self.registry, day_first)
        batch.weight = weights
        if roles.duration is not None:
            heading = table.sample.get_heading(roles.duration)
            batch.duration, unit = read_durations(
                rows[roles.duration], heading, rows.raise_row_error, table.separator
            )
            self.duration_units.add(unit or parse_unit_microseconds(self.binning.duration_unit))
        if self.column_summary is None:
            self.column_summary = describe_roles(table.sample, roles)
            self.numeric_columns = list_unused_numeric_columns(table.sample, roles)
        self.has_date_heading = "date" in table.sample.get_heading(roles.time[0]).lower()
        self._append_batch(batch, rows.create_locator())

    def _append_batch(self, batch: EventBatch, locator: Callable[[int], str] | None) -> None:
        if len(batch.links):
            self._batches.append(batch)
            self._row_counts.append(len(batch.links))
            self._locators.append(locator)

    def get_location(self, row: int) -> str:
        """Return the file and line of index ``row`` in the result of :meth:`concatenate_batches`."""
        row_offsets = np.cumsum(self._row_counts)
        batch_index = int(row_offsets.searchsorted(row, side="right"))
        locator = self._locators[batch_index]
        return (
            locator(row - int(row_offsets[batch_index]) + self._row_counts[batch_index])
            if locator
            else self.name
        )

    def concatenate_batches(self) -> EventBatch:
        """Return all the rows as one batch."""
        if not self._batches:
            raise ValueError(f"{self.name} holds no links")
        if len({is_datetime_array(batch.start) for batch in self._batches}) > 1:
            raise ValueError(
                f"{self.name}: some files have dates and others numeric times; use one type"
            )
        if len(self.duration_units) > 1:
            raise ValueError(
                f"{self.name}: the files have durations in different units; use one unit"
            )
        if len(self._batches) == 1:
            return self._batches[0]
        arrays = {}
        for batch_field in fields(EventBatch):
            parts = [getattr(batch, batch_field.name) for batch in self._batches]
            present_parts = [part for part in parts if part is not None]
            if 0 < len(present_parts) < len(parts):
                raise ValueError(
                    f"{self.name}: some files have a column for {batch_field.name!r} and others do not"
                )
            if present_parts:
                arrays[batch_field.name] = np.concatenate(present_parts)
        return EventBatch(**arrays)
