"""Tracks as a tidy table, and one snapshot of them as a networkx graph."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj.io.node_tables import NodeTable, load_node_attributes
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.trajectories.selection import (
    COORDINATE_VARIABLES,
    ERROR_VARIABLES,
    ensure_time_node_dims,
    get_single_snapshot,
    iter_induced_links,
    iter_induced_weights,
)

if TYPE_CHECKING:
    import networkx as nx

# Rows per CSV block. Heuristic: trades peak memory for per-block overhead.
_BLOCK_POSITIONS = 2**18
_RESERVED_COLUMNS = ("time", "node", "x", "y", *COORDINATE_VARIABLES, *ERROR_VARIABLES)


def list_exported_variables(tracks: xr.Dataset) -> list[str]:
    return [name for name in (*COORDINATE_VARIABLES, *ERROR_VARIABLES) if name in tracks]


def get_node_attributes(tracks: xr.Dataset, nodes: NodeTable | None) -> pd.DataFrame:
    """Return the user's node attributes, prefixing reserved column names with ``node_``."""
    attributes = load_node_attributes(tracks.indexes["node"], nodes)
    return attributes.rename(columns={name: f"node_{name}" for name in _RESERVED_COLUMNS})


def _build_tidy_table(tracks: xr.Dataset, attributes: pd.DataFrame) -> pd.DataFrame:
    steps, columns = np.nonzero(~np.isnan(tracks["theta"].values))
    frame = pd.DataFrame(
        {"time": tracks.indexes["time"][steps], "node": tracks.indexes["node"][columns]}
        | {name: tracks[name].values[steps, columns] for name in list_exported_variables(tracks)}
    )
    return frame.join(attributes.iloc[columns].reset_index(drop=True))


def iter_tidy_blocks(tracks: xr.Dataset, attributes: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield the tidy table in blocks of snapshots, since it needs more memory than ``tracks``."""
    snapshots_per_block = max(_BLOCK_POSITIONS // max(tracks.sizes["node"], 1), 1)
    for start in range(0, max(tracks.sizes["time"], 1), snapshots_per_block):
        yield _build_tidy_table(
            tracks.isel(time=slice(start, start + snapshots_per_block)), attributes
        )


def to_frame(tracks: xr.Dataset, *, nodes: NodeTable | None = None) -> pd.DataFrame:
    """Convert tracks to a tidy table, with one row per node and time at which it has a position.

    Parameters
    ----------
    tracks : xarray.Dataset
        The result of :func:`smooth`, :func:`track` or :func:`load`, or a selection from it.
    nodes : DataFrame, Series or path, optional
        Attributes to repeat on each of a node's rows, as for :func:`explore`.

    Returns
    -------
    pandas.DataFrame
        The columns ``time``, ``node``, ``kappa``, ``theta`` and ``r``; for steady tracks
        ``theta_error`` and ``log_kappa_error``; and then the attributes.

    Examples
    --------
    >>> tracks = ht.track(ht.datasets.load("usair-2001")[:7])
    >>> ht.to_frame(tracks, nodes=ht.datasets.airports().city).columns.tolist()
    ['time', 'node', 'kappa', 'theta', 'r', 'city']
    """
    tracks = ensure_time_node_dims(tracks)
    return _build_tidy_table(tracks, get_node_attributes(tracks, nodes))


def to_networkx(
    snapshot: xr.Dataset, net: TemporalNetwork, *, nodes: NodeTable | None = None
) -> "nx.Graph":  # noqa: UP037
    """Return one snapshot as a networkx graph whose nodes carry their coordinates.

    Parameters
    ----------
    snapshot : xarray.Dataset
        Tracks at one time, such as ``tracks.sel(time="2001-01-03")``.
    net : TemporalNetwork
        The network, for its links.
    nodes : DataFrame, Series or path, optional
        More attributes for the nodes, as for :func:`explore`.

    Returns
    -------
    networkx.Graph
        The nodes that have a position, and the links among them. A node has the columns of
        :func:`to_frame`, and ``x`` and ``y``, its position on the disc. The graph has its ``time``, as
        text, and the model's ``beta``, ``mu`` and ``radius``. If the network has weights, so do the links.

    Examples
    --------
    >>> net = ht.datasets.load("usair-2001")[:7]
    >>> graph = ht.to_networkx(ht.track(net).sel(time="2001-01-03"), net)
    >>> sorted(graph.nodes["ORD"]), graph.has_edge("BOS", "ORD")
    (['kappa', 'r', 'theta', 'x', 'y'], True)
    """
    import networkx as nx  # slow to import, and no command needs it

    snapshot = get_single_snapshot(snapshot).dropna("node", subset=["theta"])
    tracks = ensure_time_node_dims(snapshot)
    table = to_frame(tracks, nodes=nodes).drop(columns="time").set_index("node")
    table["x"] = table["r"] * np.cos(table["theta"])
    table["y"] = table["r"] * np.sin(table["theta"])
    model_parameters = {
        name: float(snapshot[name]) for name in ("beta", "mu", "radius") if name in snapshot
    }
    graph = nx.Graph(time=tracks.indexes["time"].astype(str)[0], **model_parameters)
    for name, row in table.to_dict("index").items():
        graph.add_node(name)
        graph.nodes[name].update({key: value for key, value in row.items() if pd.notna(value)})
    (links,) = iter_induced_links(tracks, net)
    pairs = tracks["node"].values[links].tolist()
    if net.has_weights:
        (weights,) = iter_induced_weights(tracks, net)
        graph.add_weighted_edges_from(
            (*pair, weight) for pair, weight in zip(pairs, weights.tolist(), strict=True)
        )
    else:
        graph.add_edges_from(pairs)
    return graph
