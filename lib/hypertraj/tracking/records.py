"""Packed per-snapshot embedding records, and their assembly into the trajectories Dataset.

A record is a flat float64 array, which is cheap to serialise and to cache: the ``SCALAR_FIELDS``,
followed by the node indices, κ, θ and r.
"""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from hypertraj._utils.labels import to_labels
from hypertraj.coordinates import Coordinates
from hypertraj.embedding.fit import build_connected_graph, fit_coordinates
from hypertraj.embedding.geometry import has_geometry
from hypertraj.embedding.open_ring import rescale_open_ring
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.tracking.procrustes import align_sequentially
from hypertraj.trajectories.schema import DESCRIPTIONS, MIN_NODES, mark_signs

SCALAR_FIELDS = ("beta", "mu", "radius", "n_links", "clustering", "geometric")
NOT_EMBEDDED = np.full(len(SCALAR_FIELDS), np.nan)


def pack_record(
    coordinates: Coordinates, n_links: float, clustering: float, geometric: float
) -> np.ndarray:
    scalars = [coordinates.beta, coordinates.mu, coordinates.radius, n_links, clustering, geometric]
    return np.concatenate(
        [scalars, coordinates.nodes, coordinates.kappa, coordinates.theta, coordinates.r]
    )


def unpack_record(record: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the scalar fields, the node indices, and κ, θ and r as the three rows of an array."""
    columns = record[len(SCALAR_FIELDS) :].reshape(4, -1)
    return record[: len(SCALAR_FIELDS)], columns[0].astype(np.intp), columns[1:]


def embed_snapshot(links: np.ndarray, beta: float | None, seed: int) -> np.ndarray:
    """Return the record of the largest component, or ``NOT_EMBEDDED`` below ``MIN_NODES`` nodes."""
    if not len(links) or (graph := build_connected_graph(links)).n < MIN_NODES:
        return NOT_EMBEDDED
    coordinates = rescale_open_ring(fit_coordinates(graph, beta, seed), graph, links)
    geometric = has_geometry(graph, seed)
    return pack_record(coordinates, len(graph.links), graph.mean_clustering(), geometric)


def _find_repeated_snapshots(positions: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Return a mask of the snapshots whose coordinates equal the previous snapshot's exactly."""
    is_repeat = np.zeros(len(radius), bool)
    same_radius = np.flatnonzero(radius[1:] == radius[:-1]) + 1
    for step in same_radius.tolist():
        is_repeat[step] = np.array_equal(positions[:, step], positions[:, step - 1], equal_nan=True)
    return is_repeat


def build_dataset(
    net: TemporalNetwork,
    node_mask: np.ndarray,
    n_linked: np.ndarray,
    is_partial_dump: np.ndarray,
    records: Iterable[tuple[list[int], np.ndarray]],
) -> xr.Dataset:
    """Assemble and align ``records`` into a Dataset over the nodes selected by ``node_mask``.

    Each item of ``records`` is a list of snapshot indices and the record that they share.
    """
    column_of_node = np.cumsum(node_mask) - 1
    positions = np.full((3, len(net), node_mask.sum()), np.nan)
    scalars = np.empty((len(net), len(SCALAR_FIELDS)))
    n_nodes = np.zeros(len(net), int)
    for steps, record in records:
        values, nodes, coordinates = unpack_record(record)
        scalars[steps] = values
        n_nodes[steps] = len(nodes)
        for step in steps:
            positions[:, step, column_of_node[nodes]] = coordinates
    kappa, theta, r = positions
    time_variables = dict(zip(SCALAR_FIELDS, scalars.T, strict=True))

    is_repeat = _find_repeated_snapshots(positions, time_variables["radius"])
    alignment = align_sequentially(theta, is_repeat)
    has_predecessor = np.cumsum(n_nodes > 0) > 1
    conditions = {
        "left out": net.skipped,
        "empty": n_linked == 0,
        "too small": n_nodes == 0,
        "not aligned": has_predecessor & np.isnan(alignment.distance),
    }
    status = np.select(list(conditions.values()), list(conditions), "ok")

    time_variables |= {
        "n_nodes": n_nodes,
        "n_left_out": n_linked - n_nodes,
        "repeat": is_repeat,
        "partial": is_partial_dump,
        "n_common": alignment.n_common,
        "mean_move": alignment.distance,
        "status": status.astype(object),
    }
    position_variables = {"kappa": kappa, "theta": theta, "r": r}
    trajectories = xr.Dataset(
        {name: (("time", "node"), values) for name, values in position_variables.items()}
        | {name: ("time", values) for name, values in time_variables.items()},
        {"time": net.times, "node": to_labels(net.nodes[node_mask])},
    )
    for name, description in DESCRIPTIONS.items():
        trajectories[name].attrs["long_name"] = description
    trajectories["theta"].attrs |= {"units": "rad", "period": 2 * np.pi}
    mark_signs(trajectories)
    return trajectories
