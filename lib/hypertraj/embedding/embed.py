"""The public ``embed`` function: input conversion, fitting and warnings."""

import warnings
from dataclasses import replace
from typing import Unpack

import numpy as np

from hypertraj._utils.checks import check_jobs
from hypertraj._utils.labels import find_labels
from hypertraj.coordinates import Coordinates
from hypertraj.embedding.fit import (
    build_connected_graph,
    check_settings,
    fit_coordinates,
    refine_coordinates,
)
from hypertraj.embedding.geometry import has_geometry
from hypertraj.embedding.inputs import GraphLike, GraphOptions, to_edge_list
from hypertraj.embedding.open_ring import rescale_open_ring
from hypertraj.embedding.result import Embedding, EmbeddingWarning
from hypertraj.graphs import simplify_links
from hypertraj.io.edge_lists import EdgeList


def _select_coordinates(names: np.ndarray, start: Coordinates) -> Coordinates:
    """Return the entries of ``start`` for ``names``, with μ rescaled to the new node count."""
    indices = find_labels(start.nodes.tolist(), names.tolist())
    if (indices < 0).any():
        missing = names[indices < 0].tolist()
        raise ValueError(
            f"the start coordinates lack {len(missing):,} of the graph's nodes, "
            f"such as {missing[0]!r}"
        )
    kappa, theta, r = start.kappa[indices], start.theta[indices], start.r[indices]
    # Effective distances depend on N / μ, and must not change if nodes have left the graph.
    mu = start.mu * len(names) / len(start.nodes)
    return replace(start, nodes=names, kappa=kappa, theta=theta, r=r, mu=mu)


def embed_links(
    edges: EdgeList, beta: float | None, seed: int, start: Coordinates | None, jobs: int
) -> Embedding:
    """Implement :func:`embed` for an edge list, without emitting warnings."""
    if start is not None and beta is not None:
        raise ValueError(
            f"beta cannot be set together with start, whose β is kept; got beta={beta!r}"
        )
    check_settings(beta if start is None else start.beta, seed)
    check_jobs(jobs)
    links = simplify_links(edges.links)
    if not len(links):
        raise ValueError("the graph has no link between two different nodes")
    graph = build_connected_graph(links)
    names = edges.names[graph.nodes]
    if start is None:
        coordinates = rescale_open_ring(
            fit_coordinates(graph, beta, seed, use_two_cores=jobs != 1), graph, links
        )
    else:
        coordinates = refine_coordinates(
            graph, _select_coordinates(names, start), seed, use_two_cores=jobs != 1
        )
    return Embedding(
        **vars(replace(coordinates, nodes=names)),
        left_out=np.delete(edges.names, graph.nodes),
        geometric=has_geometry(graph, seed),
    )


def embed(
    graph: GraphLike,
    beta: float | None = None,
    seed: int = 0,
    *,
    start: Coordinates | None = None,
    jobs: int = -1,
    **options: Unpack[GraphOptions],
) -> Embedding:
    """Embed a graph's nodes in the hyperbolic disc, by maximum likelihood in the S1 model.

    Direction, repeated links and self-loops are ignored, and so are weights, except that a weight
    of 0 in a table or a matrix is no link. Only the largest component is embedded. The result
    depends on the graph and the seed, and not on the order of the links or the number of cores.

    Parameters
    ----------
    graph : networkx graph, DataFrame, path, array of shape (links, 2), or scipy sparse matrix
        A DataFrame or a file has a link in each row, or the file is Pajek, GML, GraphML or GEXF.
        Names may be anything hashable; those of a matrix are its row numbers.
        The limits are 2 million nodes and 50 million links.
    beta : float, optional
        Inverse temperature, above 1 and at most 25. By default it is inferred: from clustering, and
        from the likelihood to the extent that clustering is insensitive to β.
    seed : int
        Seeds the random jitter of each node's candidate angles.
    start : Coordinates, optional
        Refine these, keeping their β and μ, instead of fitting from scratch. Do not chain snapshots
        in this way to measure motion: each would inherit the errors of the last.
    jobs : int
        A graph of 20,000 nodes or more uses two cores, unless this is 1.
    **options
        For a file or a DataFrame: ``columns``, ``separator``, ``encoding``, ``weight``,
        ``min_weight`` and ``sheet``, as in :func:`~hypertraj.read_temporal`. For two-mode data of
        any type: ``project``, with ``min_weight`` as the least number of shared partners.

    Returns
    -------
    Embedding
        Each node's κ, θ and r. :func:`~hypertraj.validate` tells how well they fit.

    Warns
    -----
    EmbeddingWarning
        If nodes are left out, the graph shows no geometry, or a table's times are ignored.

    References
    ----------
    P1, App. B, and García-Pérez, Allard, Serrano and Boguñá, "Mercator: uncovering faithful
    hyperbolic embeddings of complex networks", New J. Phys. 21, 123033 (2019). The book's chapter
    on the embedding names our departures from them.

    Examples
    --------
    >>> import networkx as nx
    >>> e = ht.embed(nx.karate_club_graph())
    >>> e.nodes[e.r.argmin()] in (0, 33)  # one of the two leaders is nearest the centre
    True
    """
    edges = to_edge_list(graph, options)
    embedding = embed_links(edges, beta, seed, start, jobs)
    for note in [*edges.cautions, *embedding.notes()]:
        warnings.warn(note, EmbeddingWarning, stacklevel=2)
    return embedding
