"""The embedding pipeline for a connected graph: β, initial angles, angle sweeps, then κ."""

import numpy as np

from hypertraj._utils.checks import check_integer
from hypertraj._utils.errors import SizeLimitError
from hypertraj.coordinates import Coordinates
from hypertraj.embedding.arcs import optimise_arc_order
from hypertraj.embedding.degree_classes import DegreeClasses, compute_finite_size_mu
from hypertraj.embedding.initial_angles import compute_initial_ranks
from hypertraj.embedding.layout import LayoutOptimizer
from hypertraj.embedding.temperature import MAX_BETA, estimate_final_beta, match_clustering
from hypertraj.embedding.units import (
    MAX_LOG2_KAPPA,
    MIN_LOG2_KAPPA,
    TICKS_PER_TURN,
    to_kappa,
    to_log2_kappa,
    to_theta,
    to_ticks,
    wrap_ticks,
)
from hypertraj.graphs import Graph, largest_component

# The documented input limits of embed. benchmarks/large_graphs.py runs up to a million nodes.
MAX_NODES = 2_000_000
MAX_LINKS = 50_000_000
# At higher β the likelihood has too many local maxima for nodes to escape a poor initialisation.
# This cap and the sweep schedules below are heuristics that trade fit against time;
# benchmarks/embedder.py measures both.
_MAX_SEARCH_BETA = 5.0


def check_settings(beta: float | None, seed: int) -> None:
    if beta is not None and not 1 < beta <= MAX_BETA:
        raise ValueError(f"beta must be above 1 and at most {MAX_BETA:g}, got {beta}")
    check_integer("seed", seed, 0, 2**63 - 1)


def build_connected_graph(links: np.ndarray) -> Graph:
    """Return the largest component of simple ``links``. Raise SizeLimitError if it is too large."""
    if len(links) > MAX_LINKS:
        raise SizeLimitError(f"the graph has {len(links):,} links; the limit is {MAX_LINKS:,}")
    graph = Graph(largest_component(links))
    if graph.n > MAX_NODES:
        raise SizeLimitError(f"the graph has {graph.n:,} nodes; the limit is {MAX_NODES:,}")
    return graph


def _run_coarse_sweeps(optimizer: LayoutOptimizer, beta: float, rng: np.random.Generator) -> None:
    """Run three wide softmax sweeps, and correct reversed arcs before the last."""
    n = optimizer.graph.n
    search_beta = min(beta, _MAX_SEARCH_BETA)
    optimizer.match_degrees_coarsely(beta)
    optimizer.update_angles(search_beta, rng.random(n), window_scale=4.0, softmax_temperature=3.0)
    optimizer.update_angles(search_beta, rng.random(n), window_scale=4.0, softmax_temperature=3.0)
    optimise_arc_order(optimizer.graph, optimizer.angle)
    optimizer.update_angles(search_beta, rng.random(n), window_scale=4.0, softmax_temperature=3.0)


def _run_fine_sweeps(optimizer: LayoutOptimizer, beta: float, rng: np.random.Generator) -> None:
    """Run two narrow sweeps: one with a softmax mean, then one that takes the best grid point."""
    n = optimizer.graph.n
    optimizer.update_angles(beta, rng.random(n), window_scale=1.5, softmax_temperature=1.0)
    optimizer.update_angles(beta, rng.random(n), window_scale=0.5, softmax_temperature=0.0)


def _extract_coordinates(
    graph: Graph, optimizer: LayoutOptimizer, node_index: np.ndarray, beta: float, mu: float
) -> Coordinates:
    """Return the coordinates of ``graph.nodes``, whose indices in ``optimizer`` are ``node_index``."""
    kappa = to_kappa(optimizer.log2_kappa, mu)[node_index]
    theta = to_theta(optimizer.angle)[node_index]
    return Coordinates.on_disc(graph.nodes, kappa, theta, beta, mu)


def fit_coordinates(
    graph: Graph, beta: float | None, seed: int, use_two_cores: bool = False
) -> Coordinates:
    """Embed a connected graph by maximum likelihood. If ``beta`` is None, infer it."""
    rng = np.random.default_rng(seed)
    classes = DegreeClasses(graph.degree)
    match = match_clustering(graph, classes) if beta is None else None
    beta = match.initial_beta if match else float(beta or 0)

    rank = compute_initial_ranks(graph, rng)
    # Order nodes of equal degree by angle, for cache locality in the sweeps.
    reordered_graph = Graph(graph.links, tie_break=rank)
    angle = np.empty(graph.n, np.int32)
    angle[reordered_graph.number] = wrap_ticks(rank * (TICKS_PER_TURN / graph.n))
    initial_log2_kappa = classes.fit_log2_kappa(beta)
    optimizer = LayoutOptimizer(reordered_graph, angle, initial_log2_kappa, use_two_cores)
    _run_coarse_sweeps(optimizer, beta, rng)
    _run_fine_sweeps(optimizer, beta, rng)

    if match and match.weight < 1:
        beta = estimate_final_beta(match, optimizer)
        optimizer.shift_log2_kappa(classes.fit_log2_kappa(beta) - initial_log2_kappa)
        optimizer.update_angles(
            beta, rng.random(graph.n), window_scale=0.5, softmax_temperature=0.0
        )
    optimizer.match_degrees(beta)
    mu = compute_finite_size_mu(beta, graph.mean_degree, graph.n)
    return _extract_coordinates(graph, optimizer, reordered_graph.number[graph.number], beta, mu)


def refine_coordinates(
    graph: Graph, start: Coordinates, seed: int, use_two_cores: bool = False
) -> Coordinates:
    """Refine the coordinates ``start`` of ``graph.nodes``, keeping their β and μ."""
    order = np.argsort(graph.number)
    log2_kappa = to_log2_kappa(start.kappa[order], start.mu)
    prior_log2_kappa = DegreeClasses(graph.degree).fit_log2_kappa(start.beta)
    # Recentre the prior, because the nodes may cover only part of the circle.
    prior_log2_kappa += np.median(log2_kappa - prior_log2_kappa)
    optimizer = LayoutOptimizer(
        graph, to_ticks(start.theta[order]), prior_log2_kappa, use_two_cores
    )
    optimizer.log2_kappa[:] = log2_kappa.clip(MIN_LOG2_KAPPA, MAX_LOG2_KAPPA)
    _run_fine_sweeps(optimizer, start.beta, np.random.default_rng(seed))
    optimizer.match_degrees(start.beta)
    return _extract_coordinates(graph, optimizer, graph.number, start.beta, start.mu)
