"""Estimation of the inverse temperature β, from clustering and from the likelihood.

Mercator matches the model's clustering to the graph's. That is accurate while clustering is
sensitive to β. It is insensitive when hubs alone account for most triangles, or at very low
temperature, so there the likelihood of the fitted coordinates gets more weight.
"""

import math
from typing import NamedTuple

import numpy as np

from hypertraj._utils.simd import WIDTH, inlined, kernel, load, reduce_sum, splat
from hypertraj.embedding.degree_classes import DEGREE_POWER, DegreeClasses
from hypertraj.embedding.layout import LayoutOptimizer
from hypertraj.embedding.likelihood import compute_log2_odds, to_odds
from hypertraj.embedding.tree import Sources, allocate_sources
from hypertraj.embedding.units import MASKED_LOG2_KAPPA
from hypertraj.graphs import Graph

# The range of an inferred β; MAX_BETA is also the largest beta that a caller may pass. Both values
# are Mercator's (BETA_ABS_MIN and BETA_ABS_MAX in its output files). The model needs β > 1 but has
# no upper limit: 25 is a convention, and not a range within which β is accurate (see
# book/limits.md). The log2_kappa bounds in units.py rely on it to avoid float64 overflow.
# tracking/steady/posterior.py has a separate cap of 10, which applies only when ht.smooth
# estimates β itself.
MIN_BETA = 1.01
MAX_BETA = 25.0

# Clustering is nearly linear in T, so it is interpolated by a cubic through four temperatures.
# tests/embedding/test_kernels.py bounds the resulting error in β.
_KNOT_TEMPERATURES = np.array([1 / MIN_BETA, 0.72, 0.38, 1 / MAX_BETA])
_TEMPERATURES = np.linspace(1 / MIN_BETA, 1 / MAX_BETA, 96)
_LOG_BETA_STEPS = -np.diff(np.log(_TEMPERATURES))
_INTERPOLATION_MATRIX = np.vander(_TEMPERATURES, 4) @ np.linalg.inv(
    np.vander(_KNOT_TEMPERATURES, 4)
)

# Heuristics that trade the clustering estimate of β against the likelihood estimate;
# benchmarks/hard_graphs.py measures the result. The slopes are d(clustering) / d(ln β). At or above
# _INFORMATIVE_SLOPE, clustering alone determines β. Most graphs have 0.2 to 0.4.
_INFORMATIVE_SLOPE = 0.18
_UNINFORMATIVE_SLOPE = 0.04  # flight networks have 0.02 to 0.05
_TYPICAL_BETA = 2.0
_MAX_INITIAL_BETA = 10.0

# Each position is fitted to the node's own links, which biases the likelihood towards high β. This
# is the approximate excess of d ln L / d ln β per node, on S1 graphs fitted at their true β.
# benchmarks/hard_graphs.py checks the corrected β, but does not re-estimate this value.
_OVERFITTING_BIAS = 0.5
_MAX_LOG_BETA_STEP = 0.7  # heuristic: a Newton step changes β by a factor of at most about 2
# Heuristic sample size for the derivatives: each scored node costs O(n).
_MAX_SCORED_NODES = 1024


class ClusteringMatch(NamedTuple):
    """The β at which the model's clustering equals the graph's, and d(clustering) / d(ln β) there."""

    beta: float
    slope: float

    @property
    def weight(self) -> float:
        """The weight in [0, 1] of this β in its geometric mean with the likelihood estimate."""
        slope_weight = min(self.slope / _INFORMATIVE_SLOPE, 1.0) ** 2
        # At high β a single misplaced node dominates the likelihood, which then underestimates β.
        high_beta_weight = 1 - _TYPICAL_BETA / self.beta
        return max(slope_weight, high_beta_weight / 2)

    @property
    def initial_beta(self) -> float:
        """The β for the first angle sweeps."""
        if self.beta > _TYPICAL_BETA or self.weight == 1:
            return min(self.beta, _MAX_INITIAL_BETA)
        weight = self.slope**2 / (self.slope**2 + _UNINFORMATIVE_SLOPE**2)
        return self.beta**weight * _TYPICAL_BETA ** (1 - weight)


def match_clustering(graph: Graph, classes: DegreeClasses) -> ClusteringMatch:
    """Find the β that reproduces the graph's clustering, clipped to [MIN_BETA, MAX_BETA]."""
    knot_clustering = [
        classes.compute_clustering(1 / temperature) for temperature in _KNOT_TEMPERATURES
    ]
    clustering = np.maximum.accumulate(_INTERPOLATION_MATRIX @ knot_clustering)
    observed = graph.mean_clustering(DEGREE_POWER)
    temperature = np.interp(observed, clustering, _TEMPERATURES) if observed else _TEMPERATURES[0]
    slopes = np.diff(clustering) / _LOG_BETA_STEPS
    slope = np.interp(-temperature, -_TEMPERATURES[:-1], slopes)
    return ClusteringMatch(min(max(1 / float(temperature), MIN_BETA), MAX_BETA), float(slope))


class LogBetaDerivatives(NamedTuple):
    """The slope and curvature (Fisher information) of the log-likelihood in ln β, with κ profiled out."""

    slope: float
    curvature: float


@inlined
def _compute_node_derivatives(
    angle: int, log2_kappa: float, sources: Sources, adjacency_row: np.ndarray, beta: float
) -> LogBetaDerivatives:
    """Return one node's terms. ``adjacency_row`` is 1 for its neighbours in ``sources``, otherwise 0."""
    residual = splat(0.0)
    residual_z = splat(0.0)
    variance = splat(0.0)
    variance_z = splat(0.0)
    variance_zz = splat(0.0)
    for offset in range(0, len(adjacency_row) - WIDTH, WIDTH):
        log2_odds = compute_log2_odds(
            load(sources.angle, offset) - angle, load(sources.log2_kappa, offset) + log2_kappa, beta
        )
        odds = to_odds(log2_odds)
        z = log2_odds * math.log(2)
        non_link_probability = 1.0 / (odds + 1.0)
        pair_residual = load(adjacency_row, offset) - odds * non_link_probability
        pair_variance = odds * non_link_probability * non_link_probability
        residual = residual + pair_residual
        residual_z = residual_z + pair_residual * z
        variance = variance + pair_variance
        variance_z = variance_z + pair_variance * z
        variance_zz = variance_zz + pair_variance * z * z
    # Changing the node's κ adds a constant to its log odds z, so profiling out κ centres z.
    mean_z = reduce_sum(variance_z) / (reduce_sum(variance) + 1e-9)
    return LogBetaDerivatives(
        slope=reduce_sum(residual_z) - mean_z * reduce_sum(residual),
        curvature=reduce_sum(variance_zz) - mean_z * reduce_sum(variance_z),
    )


@kernel
def _sum_derivatives(
    start: np.ndarray,
    neighbour: np.ndarray,
    nodes: Sources,
    scored_nodes: np.ndarray,
    adjacency_row: np.ndarray,
    beta: float,
) -> tuple[float, float]:
    slope = 0.0
    curvature = 0.0
    for node in scored_nodes:
        log2_kappa = nodes.log2_kappa[node]
        nodes.log2_kappa[node] = MASKED_LOG2_KAPPA
        for index in range(start[node], start[node + 1]):
            adjacency_row[neighbour[index]] = 1
        node_terms = _compute_node_derivatives(
            nodes.angle[node], log2_kappa, nodes, adjacency_row, beta
        )
        slope += node_terms.slope
        curvature += node_terms.curvature
        for index in range(start[node], start[node + 1]):
            adjacency_row[neighbour[index]] = 0
        nodes.log2_kappa[node] = log2_kappa
    return slope, curvature


def _estimate_mean_derivatives(optimizer: LayoutOptimizer, beta: float) -> LogBetaDerivatives:
    """Return the mean derivatives per node, from a strided sample of the nodes in a large graph."""
    graph = optimizer.graph
    nodes = allocate_sources(graph.n)
    nodes.angle[: graph.n] = optimizer.angle
    nodes.log2_kappa[: graph.n] = optimizer.log2_kappa
    nodes.log2_kappa[graph.n :] = MASKED_LOG2_KAPPA
    stride = math.ceil(graph.n / _MAX_SCORED_NODES)
    scored_nodes = np.arange(stride // 2, graph.n, stride)
    adjacency_row = np.zeros_like(nodes.log2_kappa)
    slope, curvature = _sum_derivatives(
        graph.start, graph.neighbour, nodes, scored_nodes, adjacency_row, np.float32(beta)
    )
    normaliser = 2 * len(scored_nodes)  # each pair is counted from both endpoints
    return LogBetaDerivatives(slope / normaliser, curvature / normaliser)


def estimate_final_beta(match: ClusteringMatch, optimizer: LayoutOptimizer) -> float:
    """Return the weighted geometric mean of ``match.beta`` and one Newton step on the likelihood."""
    if match.weight == 1:
        return match.beta
    slope, curvature = _estimate_mean_derivatives(optimizer, match.initial_beta)
    step = (slope - _OVERFITTING_BIAS) / max(curvature, 1e-9)
    likelihood_beta = match.initial_beta * math.exp(
        min(max(step, -_MAX_LOG_BETA_STEP), _MAX_LOG_BETA_STEP)
    )
    beta = match.beta**match.weight * likelihood_beta ** (1 - match.weight)
    return min(max(beta, MIN_BETA), MAX_BETA)
