"""Mapping of time labels to indices on a regular grid, so that a lag is a fixed duration."""

import numpy as np

# Heuristic: accepts calendar months, daylight saving changes and spacings of 9 to 11 days. A larger
# value would distort lags. Exercised by tests/series/test_paths.py.
_SPACING_RELATIVE_TOLERANCE = 0.2
# Upper bound on the median spacing, in grid steps. Heuristic: a finer grid would be almost all
# gaps.
_MAX_MEDIAN_SPACING = 100
_CALENDAR_CYCLES = (np.timedelta64(1, "D"), np.timedelta64(7, "D"))
# Upper bound on the probability that a phase is absent from every cycle by chance. Heuristic: it is
# also about the largest fraction of true gaps that are closed. Exercised by tests/series/test_paths.py.
_MAX_CHANCE_ABSENCE = 0.01


def find_nearly_even_indices(times: np.ndarray) -> np.ndarray | None:
    """Return the grid index of each of the increasing ``times``, or None if they are irregular.

    The grid step is the mean of the spacings below 1.5 times the minimum. Each spacing must be
    within 20% of an integer number of steps. That holds for months, for days across a daylight
    saving change, and for surveys made every 9 to 11 days.
    """
    spacing = np.diff(times).astype(float)
    if len(spacing) == 0:
        return np.arange(len(times))
    step = spacing[spacing < 1.5 * spacing.min()].mean()
    step_counts = np.rint(spacing / step)
    if (abs(spacing / step - step_counts) > _SPACING_RELATIVE_TOLERANCE * step_counts).any():
        return None
    return np.append(0, step_counts.cumsum()).astype(np.int64)


def _find_exact_indices(times: np.ndarray) -> np.ndarray | None:
    """Return grid indices in units of the spacings' GCD, or None if a time is not an integer."""
    if (times != np.rint(times)).any():
        return None
    elapsed = (times - times[0]).astype(np.int64)
    return elapsed // np.gcd.reduce(elapsed)


def _remove_unused_phases(indices: np.ndarray, dates: np.ndarray) -> np.ndarray:
    """Renumber the grid ``indices`` without the times of the day or week at which no date falls."""
    mean_step = (dates[-1] - dates[0]) / np.timedelta64(1, "s") / indices[-1]
    result = indices
    for cycle in _CALENDAR_CYCLES:
        exact_length = cycle / np.timedelta64(1, "s") / mean_step
        length = round(exact_length)
        # The tolerance allows for a daylight saving change.
        if length < 2 or abs(exact_length - length) > 0.05:
            continue
        cycle_indices, phases = np.divmod(indices, length)
        used_phases, phase_ranks = np.unique(phases, return_inverse=True)
        candidate = cycle_indices * len(used_phases) + phase_ranks
        missing_fraction = 1 - len(indices) / (candidate[-1] + 1)
        cycle_count = cycle_indices[-1]
        if cycle_count >= 2 and missing_fraction**cycle_count <= _MAX_CHANCE_ABSENCE:
            result = candidate
    return result


def find_grid_indices(times: np.ndarray) -> np.ndarray:
    """Return each time's grid index, with 0 for the earliest. ``times`` may be descending.

    Days of the week and times of the day that never occur, such as weekends, take no index.
    """
    labels = times
    if times.dtype.kind in "mM":
        if np.isnat(times).any():
            raise ValueError(
                f"times must not contain NaT, got {np.isnat(times).sum():,}; "
                "drop the points whose time is missing"
            )
        times = times.astype(np.int64)
    if len(times) > 1 and (times[1:] < times[:-1]).all():
        return find_grid_indices(labels[::-1])[::-1]
    if not (times[1:] > times[:-1]).all():
        raise ValueError(
            "times must be strictly monotonic, but they repeat or are out of order; sort them and "
            "keep one point per time, or pass the values alone to use their current order"
        )
    indices = find_nearly_even_indices(times)
    if indices is None:
        indices = _find_exact_indices(times)
    if indices is None or (len(indices) > 1 and np.median(np.diff(indices)) > _MAX_MEDIAN_SPACING):
        raise ValueError(
            "times must lie on a regular grid, but they have no regular step; resample them, "
            "or pass the values alone to treat them as evenly spaced"
        )
    if labels.dtype.kind == "M" and len(labels) > 1:
        return _remove_unused_phases(indices, labels)
    return indices
