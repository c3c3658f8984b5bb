"""Selection of the trajectories that are long enough by P1's rule, as arrays of (node, time)."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from hypertraj._utils.errors import InsufficientDataError
from hypertraj.controls.exponents import COORDINATES, LagGrid, resolve_min_points
from hypertraj.controls.snapshots import (
    get_coordinate_values,
    is_calendar_gap,
    select_distinct_steps,
    select_valid_steps,
)
from hypertraj.series.rows import count_points, scatter_columns
from hypertraj.series.velocities import unwrap
from hypertraj.survey.subject import Subject

DEFAULT_MAX_NODES = 200  # a heuristic that trades run time against sampling error


def select_long_paths(
    subject: Subject,
    coordinate: str,
    max_nodes: int | None = DEFAULT_MAX_NODES,
    *,
    event_time: bool = False,
) -> np.ndarray:
    """Return a row per node, with NaN in gaps, angles unwrapped and partial dumps kept, as in P1.

    More than ``max_nodes`` nodes are subsampled at even intervals in the network's order.
    ``event_time`` drops the snapshots that repeat the previous one.
    """
    trajectories = subject.trajectories
    values = get_coordinate_values(trajectories, coordinate).T
    lengths = count_points(values)
    nodes = np.flatnonzero(lengths >= resolve_min_points(int(lengths.max()), "paper"))
    if len(nodes) == 0:
        raise InsufficientDataError(
            f"no node of {subject.data.name} is in enough snapshots for an exponent"
        )
    if max_nodes and len(nodes) > max_nodes:
        nodes = nodes[np.linspace(0, len(nodes) - 1, max_nodes).round().astype(int)]
    if event_time:
        rows = values[np.ix_(nodes, select_distinct_steps(trajectories, keep_partial=True))]
    else:
        steps = select_valid_steps(trajectories, keep_partial=True)
        lag_grid = LagGrid.from_steps(
            steps, np.arange(trajectories.sizes["time"]), is_calendar_gap(trajectories)
        )
        rows = scatter_columns(values[np.ix_(nodes, lag_grid.steps)], lag_grid.lag_indices)
    return unwrap(rows) if coordinate == "theta" else rows


def measure_by_coordinate[Table: (pd.DataFrame, pd.Series)](
    measure: Callable[[str], Table],
) -> pd.DataFrame:
    """Measure κ, θ and r, and join the results under a first index ``coordinate``."""
    results = {name: measure(name) for name in COORDINATES}
    if isinstance(results["r"], pd.Series):
        return pd.DataFrame(results).T.rename_axis("coordinate")
    return pd.concat(results, names=["coordinate"])


def compute_column_medians(values: np.ndarray) -> np.ndarray:
    """Return the median of each column, or NaN where over three quarters of the paths lack it."""
    table = pd.DataFrame(values)
    return table.median().where(table.count() >= len(table) / 4).to_numpy()
