"""Selection of snapshots, nodes and links from trajectories, for plots and exports."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj._utils.errors import InsufficientDataError
from hypertraj._utils.labels import find_labels
from hypertraj.coordinates import Coordinates
from hypertraj.temporal.network import TemporalNetwork, check_network

COORDINATE_VARIABLES = ("kappa", "theta", "r")
ERROR_VARIABLES = ("theta_error", "log_kappa_error")
# Quantile of r that sets the disc's radius, so that an outlying small κ does not shrink the plot.
# Heuristic: the remaining positions are clipped to the boundary.
_BOUNDARY_QUANTILE = 0.998


def ensure_time_node_dims(tracks: xr.Dataset) -> xr.Dataset:
    """Return ``tracks`` with the dimensions (time, node), restoring any that a selection dropped."""
    if not isinstance(tracks, xr.Dataset) or not all(
        name in tracks for name in COORDINATE_VARIABLES
    ):
        raise TypeError(
            "expected tracks, as from track, smooth or load: a Dataset with kappa, theta and r, "
            f"not this {type(tracks).__name__}"
        )
    missing_dims = [name for name in ("time", "node") if name not in tracks.dims]
    return tracks.expand_dims(missing_dims).transpose("time", "node", ...)


def format_time_labels(times: pd.Index) -> list[str]:
    return times.to_flat_index().astype(str).tolist()


def find_time_index(tracks: xr.Dataset, time: Hashable) -> int:
    """Return the index of the snapshot at ``time``, given as a label or as its string form."""
    times = tracks.indexes["time"]
    labels = format_time_labels(times)
    if str(time) in labels:
        return labels.index(str(time))
    step = int(times.get_indexer([time])[0])
    if step < 0:
        raise ValueError(f"no snapshot is at {time}; they run from {labels[0]} to {labels[-1]}")
    return step


def find_node_indices(nodes: pd.Index, names: Iterable[Hashable]) -> list[int]:
    """Return the indices of ``names`` in ``nodes``. A string counts as a single name."""
    names = [names] if isinstance(names, str) else list(names)
    columns = find_labels(nodes, names).tolist()
    if -1 in columns:
        raise ValueError(f"no node is called {names[columns.index(-1)]!r}")
    return columns


def get_single_snapshot(tracks: xr.Dataset) -> xr.Dataset:
    """Return the only snapshot in ``tracks``, without the time dimension."""
    tracks = ensure_time_node_dims(tracks)
    if tracks.sizes["time"] != 1:
        raise ValueError(
            f"these tracks hold {tracks.sizes['time']:,} snapshots; choose one, as in "
            "tracks.isel(time=0) or tracks.sel(time=...)"
        )
    return tracks.isel(time=0)


def find_embedded_steps(tracks: xr.Dataset) -> np.ndarray:
    """Return the indices of the snapshots in which at least one node has a position."""
    steps = np.flatnonzero([not np.isnan(row).all() for row in tracks["theta"].values])
    if not len(steps):
        raise InsufficientDataError("no node has a position in these tracks: theta is all NaN")
    return steps


def compute_mean_kappa(tracks: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's mean κ, and the number of snapshots that it is in."""
    kappa = tracks["kappa"].values
    present = ~np.isnan(kappa)  # a mask takes an eighth of the memory that nanmean's copy would
    snapshot_count = present.sum(axis=0)
    return kappa.sum(axis=0, where=present) / np.where(
        snapshot_count, snapshot_count, np.nan
    ), snapshot_count


def _match_network(tracks: xr.Dataset, net: TemporalNetwork) -> tuple[list[int], np.ndarray]:
    """Return each snapshot's index in ``net``, and each node's column in ``tracks`` or -1."""
    check_network(net)
    step_by_time = {time: step for step, time in enumerate(net.times)}
    steps = [step_by_time.get(time, -1) for time in tracks.indexes["time"]]
    columns = find_labels(tracks["node"].values.tolist(), net.nodes).astype(np.int32)
    if -1 in steps or np.count_nonzero(columns >= 0) < tracks.sizes["node"]:
        raise ValueError(
            "tracks has times or nodes that the network lacks; pass the net that it was computed from"
        )
    return steps, columns


def _mark_induced(links: np.ndarray) -> np.ndarray:
    return (links[:, 0] >= 0) & (links[:, 1] >= 0)


def iter_induced_links(tracks: xr.Dataset, net: TemporalNetwork) -> Iterator[np.ndarray]:
    """Iterate over each snapshot's links between nodes of ``tracks``, as pairs of node indices."""
    steps, columns = _match_network(tracks, net)
    pairs = (columns[net.links(step)] for step in steps)
    return (links[_mark_induced(links)] for links in pairs)


def iter_induced_weights(tracks: xr.Dataset, net: TemporalNetwork) -> Iterator[np.ndarray]:
    """Iterate over the weights of :func:`iter_induced_links`. Without weights, each is 1."""
    steps, columns = _match_network(tracks, net)
    for step in steps:
        is_induced = _mark_induced(columns[net.links(step)])
        weights = net.get_weights(step)
        yield np.ones(is_induced.sum()) if weights is None else weights[is_induced]


class FixedDisc(NamedTuple):
    """One disc for all snapshots, on which a node's r depends only on its own κ.

    A snapshot's own radius depends on its minimum κ, which would add the same fluctuation to every
    node's r.
    """

    unit_radius: float  # of a node with κ = 1
    radius: float

    @classmethod
    def from_tracks(cls, tracks: xr.Dataset) -> FixedDisc:
        radial_offset = 2 * np.log(tracks["kappa"].values)
        unit_radius = float(np.nanmedian(tracks["r"].values + radial_offset))
        boundary_radius = float(np.nanquantile(unit_radius - radial_offset, _BOUNDARY_QUANTILE))
        return cls(unit_radius, max(boundary_radius, 1.0))

    def compute_r(self, kappa: Any) -> Any:
        return np.clip(self.unit_radius - 2 * np.log(kappa), 0, self.radius)


def get_snapshot_coordinates(trajectories: xr.Dataset, step: int) -> Coordinates:
    """Return the coordinates of the snapshot at index ``step``, without its absent nodes."""
    snapshot = trajectories.isel(time=step).dropna("node", subset=["theta"])
    fields: dict[str, Any] = {
        name: snapshot[name].values[()] for name in ("kappa", "theta", "r", "beta", "mu", "radius")
    }
    return Coordinates(snapshot["node"].values, **fields)
