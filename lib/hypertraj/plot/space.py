"""Plots of one snapshot's hidden coordinates."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from hypertraj._utils.labels import find_labels
from hypertraj.coordinates import Coordinates
from hypertraj.io.node_tables import NodeTable, load_node_attributes
from hypertraj.plot.scatter import (
    NodeScatter,
    draw_disc_boundary,
    polar_to_cartesian,
    select_labelled_nodes,
)
from hypertraj.plot.style import GREY, REAL, get_or_create_axes, set_angle_ticks
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.trajectories.selection import (
    ensure_time_node_dims,
    get_single_snapshot,
    iter_induced_links,
)

if TYPE_CHECKING:
    import networkx as nx

# Display heuristic: more links take longer to draw and obscure the nodes.
_MAX_LINKS_DRAWN = 5000


def _index_links(nodes: np.ndarray, graph: nx.Graph | np.ndarray) -> np.ndarray:
    """Return the links of ``graph`` between ``nodes``, as pairs of indices into ``nodes``."""
    links = graph.tolist() if isinstance(graph, np.ndarray) else graph.edges()
    endpoints = [end for link in links for end in link]
    indices = find_labels(nodes.tolist(), endpoints).reshape(-1, 2)
    return indices[(indices >= 0).all(axis=1)]


def _draw_links(ax: Axes, points: np.ndarray, links: np.ndarray) -> None:
    links = links[~np.isnan(points[links, 0]).any(axis=1)]
    stride = len(links) // _MAX_LINKS_DRAWN + 1
    segments = list(points[links[::stride]])
    ax.add_collection(LineCollection(segments, color=GREY, lw=0.3, alpha=0.25, rasterized=True))


def _get_positions(
    embedding: Coordinates | xr.Dataset,
) -> tuple[pd.Index, np.ndarray, np.ndarray, float]:
    """Return the nodes' names, Cartesian points and κ, and the disc radius."""
    if isinstance(embedding, Coordinates):
        names = pd.Index(embedding.nodes, tupleize_cols=False)
        return (
            names,
            polar_to_cartesian(embedding.r, embedding.theta),
            embedding.kappa,
            embedding.radius,
        )
    snapshot = get_single_snapshot(embedding)
    r = snapshot["r"].values
    if np.isnan(r).all():
        raise ValueError(
            "no node has a position in embedding: r is all NaN; see its status for the reason"
        )
    radius = float(snapshot["radius"]) if "radius" in snapshot else np.nanmax(r)
    points = polar_to_cartesian(r, snapshot["theta"].values)
    return snapshot.indexes["node"], points, snapshot["kappa"].values, radius


def disc(
    embedding: Coordinates | xr.Dataset,
    graph: "nx.Graph | np.ndarray | TemporalNetwork | None" = None,  # noqa: UP037
    *,
    nodes: NodeTable | None = None,
    colour: str | ArrayLike | pd.Series = REAL,
    labels: int | Sequence[Hashable] = 8,
    ax: Axes | None = None,
) -> Axes:
    """Draw nodes on the hyperbolic disc at (r, θ), larger for larger κ.

    Parameters
    ----------
    embedding : Coordinates or xarray.Dataset
        The result of :func:`hypertraj.embed`, or one snapshot of a run, such as
        ``tracks.sel(time="2001-01-03")``.
    graph : networkx.Graph, ndarray or TemporalNetwork, optional
        A graph, two names in each row of an array, or the network of the run. Its links are drawn
        as straight lines: all of them, or an even sample of up to 5,000.
    nodes : DataFrame, Series or path, optional
        Attributes and labels of the nodes, as for :func:`hypertraj.explore`.
    colour : str, array_like or Series
        One colour; a column of ``nodes``, which gets a legend or a colour bar; or a number or a
        category for each node, in their order or as a Series by name. Categories get a legend. NaN
        is grey.
    labels : int or sequence of names
        The maximum number of hubs to label, or the nodes to label.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The panel drawn on.

    Examples
    --------
    >>> import networkx as nx
    >>> graph = nx.les_miserables_graph()
    >>> ax = ht.plot.disc(ht.embed(graph), graph, labels=3)

    One day of flights, with a legend of states:

    >>> net = ht.datasets.load("usair-2001")[:3]
    >>> day = ht.track(net).sel(time="2001-01-03")
    >>> ax = ht.plot.disc(day, net, nodes=ht.datasets.airports(), colour="state")
    """
    names, points, kappa, radius = _get_positions(embedding)
    attributes = load_node_attributes(names, nodes)
    ax = get_or_create_axes(ax)
    radius = max(radius, 1)
    if isinstance(graph, TemporalNetwork):
        if isinstance(embedding, Coordinates):
            raise TypeError(
                "graph must be one snapshot, such as net[0], when embedding is a Coordinates "
                "object, which has no time; got a TemporalNetwork"
            )
        _draw_links(ax, points, next(iter_induced_links(ensure_time_node_dims(embedding), graph)))
    elif graph is not None:
        _draw_links(ax, points, _index_links(names.to_numpy(), graph))
    scatter = NodeScatter(ax, points, kappa, attributes, colour)
    scatter.add_labels(select_labelled_nodes(labels, names, points, kappa, radius))
    draw_disc_boundary(ax, radius)
    return ax


def angle_map(
    x: ArrayLike, y: ArrayLike, *, xlabel: str, ylabel: str, ax: Axes | None = None
) -> Axes:
    """Plot one set of angles against another.

    Parameters
    ----------
    x, y : array_like
        Two angles for each node, from 0 to 2π.
    xlabel, ylabel : str
        The axis labels. The unit is appended.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The panel drawn on.

    Examples
    --------
    >>> before = np.random.default_rng(0).uniform(0, 2 * np.pi, 100)
    >>> after = (before + 2) % (2 * np.pi)
    >>> ax = ht.plot.angle_map(before, after, xlabel="θ before", ylabel="θ after a turn")
    """
    ax = get_or_create_axes(ax)
    ax.scatter(x, y, s=5, color=REAL, linewidths=0)
    set_angle_ticks(ax.xaxis)
    set_angle_ticks(ax.yaxis)
    ax.set(xlabel=f"{xlabel} (rad)", ylabel=f"{ylabel} (rad)", aspect=1)
    return ax
