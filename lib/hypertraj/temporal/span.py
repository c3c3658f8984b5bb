"""Checks on the ends of a time range: outlying timestamps, and incomplete first or last periods."""

import numpy as np

from hypertraj.temporal.periods import as_numbers

# All constants are heuristics that trade keeping bad rows against dropping valid ones.
# tests/io/test_timeline.py exercises both checks.
_OUTLIER_RULES = ((0.2, 10), (0.01, 1))  # (fraction of rows, minimum gap in spans of the rest)
_MIN_CORE_GAPS = 2  # with fewer, the core has no meaningful span
_MIN_CORE_ROWS = 20  # a smaller core uses only _SMALL_CORE_GAP_SPANS
_MAX_ISOLATED_ROWS = 10
_MIN_GAP_FRACTION = 1 / 20  # of the span
_SMALL_CORE_GAP_SPANS = 100  # spans
_MIN_GAP_RATIO = 10  # times the longest gap before it
_SAMPLE_SIZE = 100_000

_REFERENCE_PERIODS = 8  # periods
_MIN_MISSING_FRACTION = 0.05


def find_outliers(times: np.ndarray) -> np.ndarray | None:
    """Return a mask of the rows that a long gap separates from the rest, or None if there are none.

    The more rows lie beyond a gap, the longer it must be: ten times the span of the rest for up to
    20% of the rows, and once that span for up to 1%. For up to ten rows a twentieth of the span
    suffices, if the gap is also ten times any other. In data that starts slowly the gaps grow
    gradually, so the first rows are not flagged.
    """
    numbers = as_numbers(times)
    if len(numbers) > _SAMPLE_SIZE and _has_no_long_gap(numbers):
        return None
    sorted_times = np.sort(numbers).astype(float)
    for tail_fraction, min_gap_spans in _OUTLIER_RULES:
        tail_size = max(int(tail_fraction * len(sorted_times)), 1)
        core = sorted_times[tail_size:-tail_size]
        if np.count_nonzero(np.diff(core)) < _MIN_CORE_GAPS:
            continue
        n_early = _count_rows_beyond_gap(sorted_times[tail_size::-1], core, min_gap_spans)
        n_late = _count_rows_beyond_gap(sorted_times[-tail_size - 1 :], core, min_gap_spans)
        if n_early or n_late:
            values = numbers.astype(float)
            return (values < sorted_times[n_early]) | (values > sorted_times[-n_late - 1])
    return None


def _has_no_long_gap(numbers: np.ndarray) -> bool:
    """Rule out long gaps without a full sort: a subsample's gaps are upper bounds on the true ones."""
    sample = np.sort(numbers[:: len(numbers) // _SAMPLE_SIZE]).astype(float)
    low, high = np.quantile(sample, [0.02, 0.98])
    gaps = np.diff(sample, prepend=numbers.min(), append=numbers.max())
    return bool(gaps.max() < _MIN_GAP_FRACTION * (high - low))


def _count_rows_beyond_gap(
    outward_times: np.ndarray, core: np.ndarray, min_gap_spans: float
) -> int:
    """Scan outward from the edge of ``core``, and count the rows past the first long gap."""
    gaps = np.abs(np.diff(outward_times))
    rows_beyond = np.arange(len(gaps), 0, -1)
    span_before = core[-1] - core[0] + np.abs(outward_times[:-1] - outward_times[0])
    max_gap_before = np.maximum.accumulate(np.append(np.diff(core).max(), gaps[:-1]))
    if len(core) < _MIN_CORE_ROWS:
        return int(rows_beyond[gaps > _SMALL_CORE_GAP_SPANS * span_before].max(initial=0))
    is_far = gaps > min_gap_spans * span_before
    is_isolated = (gaps > _MIN_GAP_FRACTION * span_before) & (
        gaps > _MIN_GAP_RATIO * max_gap_before
    )
    is_cutoff = is_far | (is_isolated & (rows_beyond <= _MAX_ISOLATED_ROWS))
    return int(rows_beyond[is_cutoff].max(initial=0))


def is_last_period_incomplete(
    times: np.ndarray, steps: np.ndarray, bounds: np.ndarray, min_missing_rows: float
) -> bool:
    """Return whether the data ends before the part of its last period that would have had rows.

    The eight preceding periods are the reference: over 5% of their rows, and ``min_missing_rows``
    per period, must have a later phase than the last row. So a week of working days is complete on
    Friday. ``bounds`` holds the start of each period, followed by the end of the last.
    """
    last_step = len(bounds) - 2
    recent_rows = np.flatnonzero(steps >= last_step - _REFERENCE_PERIODS)
    numbers = as_numbers(times)[recent_rows]
    steps = steps[recent_rows]
    edges = as_numbers(bounds)
    is_reference = steps < last_step
    if not is_reference.any():
        return False
    if numbers.max() + np.median(np.diff(np.unique(numbers))) >= edges[-1]:
        return False  # the next expected time falls in the next period
    phase = (numbers - edges[steps]) / np.diff(edges)[steps]
    is_after_end = phase[is_reference] > phase[~is_reference].max()
    return (
        is_after_end.mean() > _MIN_MISSING_FRACTION
        and is_after_end.sum() >= min_missing_rows * min(last_step, _REFERENCE_PERIODS)
    )


def is_first_period_incomplete(
    times: np.ndarray, steps: np.ndarray, bounds: np.ndarray, min_missing_rows: float
) -> bool:
    """Return whether the data starts well into its first period: the same test in reversed time."""
    is_early = steps <= _REFERENCE_PERIODS
    edges = as_numbers(bounds)[: _REFERENCE_PERIODS + 2]
    reversed_steps = len(edges) - 2 - steps[is_early]
    return is_last_period_incomplete(
        -as_numbers(times)[is_early], reversed_steps, -edges[::-1], min_missing_rows
    )
