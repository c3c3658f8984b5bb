"""Operations on float arrays of shape (row, time), in which NaN marks a gap."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hypertraj._utils.checks import check_result_size
from hypertraj.compiled import cached


# pandas' ewm gives the same result, but takes 16 times as long on 1,000 paths of 1,000 points.
@cached()
def compute_ewma(rows: np.ndarray, alpha: float) -> np.ndarray:
    """Return each row's exponentially weighted moving average (P1, Eq. 25), constant across gaps."""
    averages = np.empty_like(rows)
    for i, row in enumerate(rows):
        average = np.nan
        for t, value in enumerate(row):
            if np.isnan(average):
                average = value
            elif not np.isnan(value):
                average += alpha * (value - average)
            averages[i, t] = average
    return averages


def iter_batch_slices(
    row_count: int, row_length: int, max_elements: int = 2**17
) -> Iterator[slice]:
    """Split ``row_count`` rows into slices of at most ``max_elements`` values, or of one row.

    The default, 1 MiB of float64, is a heuristic: a batch should fit in the CPU cache.
    """
    batch_size = max(max_elements // max(row_length, 1), 1)
    return (slice(start, start + batch_size) for start in range(0, row_count, batch_size))


def count_points(rows: np.ndarray) -> np.ndarray:
    """Return the number of non-NaN values along the last axis."""
    return np.count_nonzero(~np.isnan(rows), axis=-1)


def average_observed(values: np.ndarray, axis: int = -1, min_count: int = 1) -> np.ndarray:
    """Average the non-NaN values. Return NaN, without a warning, for fewer than ``min_count``."""
    count = np.count_nonzero(~np.isnan(values), axis=axis)
    return np.nansum(values, axis=axis) / np.where(count >= min_count, count, np.nan)


def compact_rows(rows: np.ndarray) -> np.ndarray:
    """Remove gaps by moving each row's non-NaN values to its start, and pad with NaN."""
    is_observed = ~np.isnan(rows)
    compacted = np.full(rows.shape, np.nan)
    compacted[np.arange(rows.shape[1]) < is_observed.sum(axis=1, keepdims=True)] = rows[is_observed]
    return compacted


def scatter_columns(rows: np.ndarray, column_indices: np.ndarray) -> np.ndarray:
    """Move the columns to ``column_indices``, and fill the other columns with NaN."""
    if np.array_equal(column_indices, np.arange(rows.shape[1])):
        return rows
    length = int(column_indices.max()) + 1
    check_result_size("the paths by the steps of time that they span", len(rows), length)
    scattered = np.full((len(rows), length), np.nan)
    scattered[:, column_indices] = rows
    return scattered


def group_by_gap_pattern(rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Group rows by their gap pattern, after trimming leading and trailing NaN.

    Yields each group's row indices and its trimmed rows. All-NaN rows are skipped.
    """
    is_observed = ~np.isnan(rows)
    if is_observed.size and is_observed.all():
        yield np.arange(len(rows)), rows
        return
    groups: dict[bytes, dict[int, np.ndarray]] = defaultdict(dict)
    for row_index in np.flatnonzero(is_observed.any(axis=-1)).tolist():
        start = is_observed[row_index].argmax()
        stop = rows.shape[1] - is_observed[row_index, ::-1].argmax()
        pattern = is_observed[row_index, start:stop].tobytes()
        groups[pattern][row_index] = rows[row_index, start:stop]
    for group in groups.values():
        yield np.array(list(group)), np.array(list(group.values()))


class RescaledRows(NamedTuple):
    rows: np.ndarray
    n_points: np.ndarray


@cached()
def _rescale_and_count(
    rows: np.ndarray, half_low: np.ndarray, half_range: np.ndarray, scaled: np.ndarray
) -> np.ndarray:
    """Fill ``scaled`` and return each row's number of points, in one pass."""
    n_points = np.zeros(len(rows), np.int64)
    for i in range(len(rows)):
        offset = half_low[i]
        scale = half_range[i]
        count = 0
        for t in range(rows.shape[1]):
            if not np.isnan(rows[i, t]):
                count += 1
            scaled[i, t] = (rows[i, t] / 2 - offset) / scale
        n_points[i] = count
    return n_points


def rescale_rows(rows: np.ndarray) -> RescaledRows:
    """Min-max scale each row to [0, 1] and count its points. A constant row becomes NaN."""
    # The difference of two halves cannot overflow.
    half_low = np.fmin.reduce(rows, axis=1, initial=np.nan) / 2
    half_high = np.fmax.reduce(rows, axis=1, initial=np.nan) / 2
    half_range = half_high - half_low
    # A range of a few float64 epsilons (2.2e-16), relative to the values, is rounding error.
    rounding_tolerance = 1e-15 * np.maximum(abs(half_low), abs(half_high))
    half_range[half_range <= rounding_tolerance] = np.nan
    scaled = np.empty(rows.shape)
    n_points = _rescale_and_count(rows, half_low, half_range, scaled)
    return RescaledRows(scaled, n_points)
