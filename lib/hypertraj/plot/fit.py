"""Goodness-of-fit plots for an embedding."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from hypertraj.coordinates import Coordinates
from hypertraj.embedding.inputs import GraphLike, to_edge_list
from hypertraj.embedding.validation.pairs import score_pairs
from hypertraj.embedding.validation.validate import (
    Validation,
    build_adjacency_matrix,
    select_embedded_links,
)
from hypertraj.plot.style import REAL, THEORY, figure, get_or_create_axes, legend, title


def _simplify_ticks(ax: Axes) -> None:
    """Remove minor ticks and mathtext powers, which dominate the drawing time of a log axis."""
    ax.minorticks_off()
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "log":
            low, high = axis.get_view_interval()
            axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
            axis.set_major_formatter("{x:g}")


def _draw_connection_probability(ax: Axes, connection: pd.DataFrame) -> None:
    nonempty_bins = connection[connection["observed"] > 0]
    ax.loglog(
        nonempty_bins["chi"], nonempty_bins["observed"], "o", color=REAL, ms=4, label="observed"
    )
    ax.loglog(connection["chi"], connection["expected"], color=THEORY, label="model")
    ax.set(xlabel="effective distance χ", ylabel="share of pairs linked")
    ax.set_xlim(max(nonempty_bins["chi"].min() / 2, 0.01), max(10 * nonempty_bins["chi"].max(), 10))
    ax.set_ylim(min(nonempty_bins["observed"].min() / 10, 0.01), 2)
    legend(ax, loc="lower left")


def connection_probability(
    embedding: Coordinates, graph: GraphLike, *, ax: Axes | None = None
) -> Axes:
    """Plot the fraction of pairs that are linked against effective distance χ, beside P1's Eq. 5.

    Parameters
    ----------
    embedding : Coordinates
        Such as the result of :func:`hypertraj.embed`.
    graph : networkx.Graph
        The graph that was embedded, in any form that :func:`hypertraj.embed` takes. Past 5,000
        nodes, the pairs of a sample of them are counted.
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
    >>> ax = ht.plot.connection_probability(ht.embed(graph), graph)
    """
    links = select_embedded_links(to_edge_list(graph, {}), embedding)
    adjacency = build_adjacency_matrix(links, len(embedding.nodes))
    ax = get_or_create_axes(ax)
    _draw_connection_probability(
        ax, score_pairs(adjacency, embedding, np.random.default_rng(0)).connection
    )
    return ax


def _draw_observed_and_sampled(ax: Axes, by_degree: pd.DataFrame, measure: str) -> None:
    """Draw a measure's observed values, and its mean and spread over the sampled graphs."""
    mean = by_degree[f"{measure}_sampled"]
    half_width = 2 * by_degree[f"{measure}_std"]
    ax.fill_between(
        by_degree.index, mean - half_width, mean + half_width, color=THEORY, alpha=0.2, lw=0
    )
    ax.plot(mean, color=THEORY, label="sampled, ± 2 s.d.")
    observed = by_degree.loc[by_degree["share"] > 0, measure]
    ax.plot(observed, "o", color=REAL, ms=3, label="observed")
    ax.set(xscale="log", xlabel="degree k")


def _draw_routing(ax: Axes, checks: Validation) -> None:
    routing = checks.routing
    sent_fraction = routing["pairs"] / routing["pairs"].sum()
    ax.bar(routing.index, sent_fraction, color="none", edgecolor=REAL, label="sent")
    success_label = f"arrived: {checks.greedy_success:.0%},\nstretch {checks.greedy_stretch:.2f}"
    ax.bar(routing.index, sent_fraction * routing["success"], color=REAL, label=success_label)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="hops of the shortest path", ylabel="share of messages")
    ax.margins(y=0.45)
    legend(ax, loc="upper right")


def validation(checks: Validation) -> Figure:
    """Draw the checks of an embedding: link probability, degrees, clustering and greedy routing.

    Parameters
    ----------
    checks : Validation
        The result of :func:`hypertraj.validate`.

    Returns
    -------
    Figure
        Four panels. In a good fit the dots follow the lines, and the bars are nearly full.

    Examples
    --------
    >>> import networkx as nx
    >>> graph = nx.les_miserables_graph()
    >>> fig = ht.plot.validation(ht.validate(graph, ht.embed(graph)))
    """
    fig, ((connection_ax, degree_ax), (clustering_ax, routing_ax)) = figure(2, 2)
    _draw_connection_probability(connection_ax, checks.connection)
    title(connection_ax, "links by distance")

    _draw_observed_and_sampled(degree_ax, checks.degrees.loc[1:], "share_at_least")
    degree_ax.set(yscale="log", ylabel="share with k or more", ylim=(0.3 / len(checks.nodes), 1.5))
    legend(degree_ax, loc="lower left")
    title(degree_ax, "degrees")

    _draw_observed_and_sampled(clustering_ax, checks.degrees.loc[2:], "clustering")
    clustering_ax.set(ylabel="mean clustering", ylim=(0, 1.05))
    title(clustering_ax, "clustering")

    _draw_routing(routing_ax, checks)
    title(routing_ax, "greedy routing")
    for ax in (connection_ax, degree_ax, clustering_ax):
        _simplify_ticks(ax)
    return fig
