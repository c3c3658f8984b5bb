"""The public ``validate`` function and its result."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hypertraj._utils.checks import check_integer
from hypertraj._utils.labels import find_labels
from hypertraj.coordinates import Coordinates
from hypertraj.embedding.inputs import GraphLike, GraphOptions, to_edge_list
from hypertraj.embedding.validation.ensemble import compare_with_samples
from hypertraj.embedding.validation.pairs import score_pairs
from hypertraj.embedding.validation.routing import route_greedily
from hypertraj.graphs import simplify_links
from hypertraj.io.edge_lists import EdgeList

# The default number of sampled graphs is the budget divided by the link count, within these bounds.
# Heuristics that trade the precision of the ensemble means against time, which
# benchmarks/large_graphs.py measures.
_SAMPLED_LINK_BUDGET = 2_000_000
_MIN_SAMPLES = 3
_MAX_SAMPLES = 100


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """How well coordinates describe a graph. Printing it gives the main numbers.

    Attributes
    ----------
    log_likelihood, log_likelihood_error : float
        The natural logarithm of the graph's probability under the model, and its standard error
        from sampling, which is 0 if all pairs were scored.
    mean_degree, mean_degree_sampled, mean_degree_std : float
        Of the graph; and the mean and standard deviation over graphs drawn from the model.
    clustering, clustering_sampled, clustering_std : float
        The same for the mean local clustering of the nodes with two or more links.
    greedy_success, greedy_success_error : float
        The fraction of connected pairs for which greedy routing succeeds, and its standard error
        from sampling.
    greedy_stretch : float
        The mean ratio of the greedy path's hops to the shortest path's, over successful routes.
    connection : DataFrame
        A row for each bin of effective distance ``chi``: its ``pairs``, and the ``observed`` and
        ``expected`` fraction of them that are linked.
    nodes : DataFrame
        Each node's ``degree``, ``neighbour_degree`` (the mean), ``neighbour_degree_sum``,
        ``triangles`` and ``clustering``, each also with ``_sampled`` and ``_std``.
    degrees : DataFrame
        For each degree: the ``share`` of nodes that have it, the ``share_at_least``, and the means
        of their other measures, each also with ``_sampled`` and ``_std``.
    routing : DataFrame
        For each length of the shortest path: the ``pairs`` tried, ``success`` and ``stretch``.
    samples : int
        The number of sampled graphs.
    notes : tuple of str
        What was sampled, or left out.

    Examples
    --------
    >>> graph = ht.datasets.load("usair-2001")[0]
    >>> validation = ht.validate(graph, ht.embed(graph))
    >>> hub = validation.nodes.loc["ORD"]
    >>> bool(abs(hub.degree - hub.degree_sampled) < hub.degree_std)
    True
    """

    log_likelihood: float
    log_likelihood_error: float
    mean_degree: float
    mean_degree_sampled: float
    mean_degree_std: float
    clustering: float
    clustering_sampled: float
    clustering_std: float
    greedy_success: float
    greedy_success_error: float
    greedy_stretch: float
    connection: pd.DataFrame
    nodes: pd.DataFrame
    degrees: pd.DataFrame
    routing: pd.DataFrame
    samples: int
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        likelihood = f"{self.log_likelihood:,.0f}"
        if self.log_likelihood_error:
            likelihood += f" ± {self.log_likelihood_error:,.0f}"
        success = f"{self.greedy_success:.1%}"
        if self.greedy_success_error:
            success += f" ± {self.greedy_success_error:.1%}"
        degree = f"{self.mean_degree_sampled:.2f} ± {self.mean_degree_std:.2f}"
        clustering = f"{self.clustering_sampled:.3f} ± {self.clustering_std:.3f}"
        sample_phrase = f"{self.samples} graphs drawn from the fit have"
        lines = [
            f"log-likelihood  {likelihood}",
            f"mean degree     {self.mean_degree:.2f}; {sample_phrase} {degree}",
            f"clustering      {self.clustering:.3f}; they have {clustering}",
            f"greedy routing  {success} arrive, with a stretch of {self.greedy_stretch:.3f}",
        ]
        return "\n".join([*lines, *self.notes])


def select_embedded_links(edges: EdgeList, coordinates: Coordinates) -> np.ndarray:
    """Return the simple links among ``coordinates.nodes``, as indices into that array."""
    indices = find_labels(coordinates.nodes.tolist(), edges.names.tolist())[edges.links]
    links = simplify_links(indices[(indices >= 0).all(axis=1)])
    if not len(links):
        raise ValueError(
            "no link of the graph joins two nodes of the embedding; do the names match?"
        )
    return links


def build_adjacency_matrix(links: np.ndarray, n: int) -> csr_array:
    directed_links = np.vstack([links, links[:, ::-1]])
    return csr_array((np.ones(len(directed_links)), directed_links.T), (n, n))


def validate_links(
    edges: EdgeList, coordinates: Coordinates, samples: int | None, seed: int
) -> Validation:
    """Implement :func:`validate` for an edge list."""
    check_integer("seed", seed, 0, 2**63 - 1)
    n = len(coordinates.nodes)
    links = select_embedded_links(edges, coordinates)
    if samples is None:
        samples = min(max(_SAMPLED_LINK_BUDGET // len(links), _MIN_SAMPLES), _MAX_SAMPLES)
    check_integer("samples", samples, 2)
    adjacency = build_adjacency_matrix(links, n)
    pair_rng, ensemble_rng, routing_rng = np.random.default_rng(seed).spawn(3)
    pair_fit = score_pairs(adjacency, coordinates, pair_rng)
    ensemble = compare_with_samples(links, coordinates, samples, ensemble_rng)
    routing = route_greedily(adjacency, coordinates, routing_rng)

    notes = []
    if omitted_count := len(simplify_links(edges.links)) - len(links):
        notes.append(f"{omitted_count:,} links to nodes without coordinates are left out.")
    if pair_fit.scored_node_count < n:
        notes.append(
            "The likelihood and the connection probability come from the pairs of a sample of "
            f"{pair_fit.scored_node_count:,} nodes."
        )
    if routing.target_count < len(np.unique(links)):
        notes.append(
            f"Messages went from every node to a sample of {routing.target_count:,} targets."
        )
    return Validation(
        log_likelihood=pair_fit.log_likelihood,
        log_likelihood_error=pair_fit.standard_error,
        **ensemble.graph.to_dict(),
        greedy_success=routing.success,
        greedy_success_error=routing.success_error,
        greedy_stretch=routing.stretch,
        connection=pair_fit.connection,
        nodes=ensemble.nodes,
        degrees=ensemble.degrees,
        routing=routing.by_length,
        samples=samples,
        notes=tuple(notes),
    )


def validate(
    graph: GraphLike,
    embedding: Coordinates,
    *,
    samples: int | None = None,
    seed: int = 0,
    **options: Unpack[GraphOptions],
) -> Validation:
    """Measure how well an embedding describes a graph.

    It gives the likelihood, the fraction of linked pairs at each distance, the graph's degrees and
    clustering compared with graphs sampled from the fit, and the success rate of greedy routing.
    :func:`hypertraj.plot.validation` draws them. The time is near-linear: past 5,000 nodes the
    likelihood is estimated from a sample of nodes, and routing samples its targets once nodes times
    links pass 15 million. The result says so, and gives standard errors.

    Coordinates are fitted to the links that they are evaluated on, so even a graph without geometry
    scores better than chance. Compare with ``Embedding.geometric``, or pass a later snapshot.

    Parameters
    ----------
    graph : networkx graph, DataFrame, path, array of shape (links, 2), or scipy sparse matrix
        As for :func:`~hypertraj.embed`. Links to nodes without coordinates are left out.
    embedding : Coordinates
        Such as the result of :func:`~hypertraj.embed`.
    samples : int, optional
        The number of graphs to sample. By default 100, and down to 3 for a large graph.
    seed : int
        Seed of the random number generator.
    **options
        How to read or project ``graph``, as for :func:`~hypertraj.embed`.

    Returns
    -------
    Validation
        The numbers, and the tables behind them.

    References
    ----------
    All but the routing follow the validation mode of Mercator: García-Pérez, Allard, Serrano and
    Boguñá, "Mercator: uncovering faithful hyperbolic embeddings of complex networks", New J. Phys.
    21, 123033 (2019).

    Examples
    --------
    >>> graph = ht.datasets.load("usair-2001")[0]
    >>> validation = ht.validate(graph, ht.embed(graph))
    >>> validation.greedy_success > 0.8, validation.greedy_stretch < 1.2
    (True, True)
    """
    if not isinstance(embedding, Coordinates):
        raise TypeError(
            "embedding must be Coordinates, such as the result of embed(graph), "
            f"got {type(embedding).__name__}"
        )
    return validate_links(to_edge_list(graph, options), embedding, samples, seed)
