"""Selection of the snapshots used for estimation, and iteration over nodes in bounded memory."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import xarray as xr

from hypertraj.temporal.calendars import find_calendar
from hypertraj.tracking.procrustes import CircleIsometry, align
from hypertraj.trajectories.schema import MIN_COMMON

# Heuristic: trades peak memory for per-block overhead. Results do not depend on it.
_BLOCK_POSITIONS = 2**20


def get_coordinate_values(trajectories: xr.Dataset, name: str) -> np.ndarray:
    """Return one coordinate over (time, node), without a copy."""
    return trajectories[name].transpose("time", "node").values


def get_flag(trajectories: xr.Dataset, flag: str) -> np.ndarray:
    """Return the per-snapshot boolean variable ``flag``, or all False if the Dataset lacks it."""
    if flag not in trajectories:
        return np.zeros(trajectories.sizes["time"], bool)
    return trajectories[flag].values.astype(bool)


def select_valid_steps(trajectories: xr.Dataset, keep_partial: bool) -> np.ndarray:
    """Return the indices of the embedded snapshots, without partial dumps unless ``keep_partial``."""
    is_valid = np.ones(trajectories.sizes["time"], bool)
    if "n_nodes" in trajectories:
        is_valid &= trajectories["n_nodes"].values > 0
    if not keep_partial:
        is_valid &= ~get_flag(trajectories, "partial")
    return np.flatnonzero(is_valid)


def is_calendar_gap(trajectories: xr.Dataset) -> np.ndarray:
    """Return a mask of the snapshots that are empty on a regular calendar, such as weekends."""
    all_steps = np.arange(trajectories.sizes["time"])
    has_links = np.isin(all_steps, select_valid_steps(trajectories, keep_partial=True))
    if has_links.all() or not has_links.any():
        return np.zeros(len(all_steps), bool)
    recorded = np.ones(len(all_steps), bool)
    calendar = find_calendar(has_links, recorded, trajectories.get_index("time"))
    return ~has_links & ~calendar.is_open(all_steps)


def select_distinct_steps(trajectories: xr.Dataset, keep_partial: bool) -> np.ndarray:
    """Return the indices of the valid snapshots that do not repeat the previous one."""
    steps = select_valid_steps(trajectories, keep_partial)
    return steps[~get_flag(trajectories, "repeat")[steps]]


def iter_node_blocks(nodes: np.ndarray, length: int) -> Iterator[np.ndarray]:
    """Split ``nodes`` into blocks of about ``_BLOCK_POSITIONS`` positions, at ``length`` per node."""
    # NumPy draws small integers four at a time, so random signs then do not depend on the blocks.
    block_size = 4 * max(_BLOCK_POSITIONS // (4 * max(length, 1)), 1)
    return (nodes[start : start + block_size] for start in range(0, len(nodes), block_size))


def realign_across_partial_dumps(
    theta: np.ndarray, steps: np.ndarray, is_dump: np.ndarray
) -> np.ndarray:
    """Return ``theta`` with the rows ``steps`` aligned as if the partial dumps were absent.

    Alignment is sequential, so a badly embedded partial dump rotates every later snapshot.
    """
    cumulative_dumps = np.cumsum(is_dump)[steps]
    starts = np.flatnonzero(np.diff(cumulative_dumps)) + 1
    realigned = theta.copy()
    for start, stop in pairwise([*starts, len(steps)]):
        theta_after = theta[steps[start]]
        theta_before = realigned[steps[start - 1]]
        if np.count_nonzero(~np.isnan(theta_after) & ~np.isnan(theta_before)) < MIN_COMMON:
            continue
        alignment = align(theta_after, theta_before)
        isometry = CircleIsometry(alignment.rotation, alignment.reflected, overlap=np.nan)
        for step in steps[start:stop]:
            realigned[step] = isometry.apply(theta[step])
    return realigned
