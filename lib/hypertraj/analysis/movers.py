"""The table of movers across each change point and over the full time range."""

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj.tracking.steady.movers import movers
from hypertraj.trajectories.selection import find_embedded_steps, format_time_labels

# In snapshots. A change point is dated to within one snapshot, so the window must extend further.
_MIN_HALF_WINDOW = 2


def find_movers_at_changes(steady: xr.Dataset, changes: pd.DataFrame | None) -> pd.DataFrame:
    """List the movers across each change point, then those from the first snapshot to the last.

    The ``change`` column holds the change point's time label, or "" for the full time range.
    """
    times = steady.indexes["time"]
    nonempty_steps = find_embedded_steps(steady)
    intervals: list[tuple[str, int, int]] = []
    if changes is not None:
        # A half-window of one cycle compares snapshots at the same phase, such as the same weekday.
        half_window = max(changes.attrs["cycle"], _MIN_HALF_WINDOW)
        change_steps = np.flatnonzero(changes["changed"])
        for change_label, index in zip(
            format_time_labels(times[change_steps]),
            nonempty_steps.searchsorted(change_steps),
            strict=True,
        ):
            start, end = nonempty_steps.take(
                [index - half_window, index + half_window], mode="clip"
            )
            intervals.append((change_label, start, end))
    intervals.append(("", nonempty_steps[0], nonempty_steps[-1]))

    tables = []
    for change_label, start, end in intervals:
        table = movers(steady, times[start], times[end]).drop(columns="moved").reset_index()
        interval_columns = {"change": change_label, "start": times[start], "end": times[end]}
        tables.append(table.assign(**interval_columns)[[*interval_columns, *table.columns]])
    return pd.concat(tables, ignore_index=True)
