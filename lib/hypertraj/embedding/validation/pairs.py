"""The log-likelihood and the empirical connection probability, as sums over all node pairs.

In a large graph the sums are estimated from the pairs of a Poisson sample of the nodes, with
inverse-probability weights.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from hypertraj.compiled import cached
from hypertraj.coordinates import Coordinates, angular_distance, effective_distance

# Heuristics that trade the standard error against time: graphs of up to 5,000 nodes are scored
# exactly. tests/embedding/test_validation.py checks the standard error under sampling.
_MAX_PAIRS = 25_000_000
_MIN_SCORED_NODES = 200
_BINS_PER_DECADE = 5
_DECADES = 20  # on either side of χ = 1
_BIN_COUNT = 2 * _DECADES * _BINS_PER_DECADE
_ANGLE_EPSILON = 1e-12  # keeps ln χ finite for coincident nodes
_NEGLIGIBLE_LOG_ODDS = -25.0  # below this, p < 1.4e-11


class DistanceBins(NamedTuple):
    """Weighted sums over the pairs in each bin of effective distance χ."""

    pairs: np.ndarray
    links: np.ndarray
    probability: np.ndarray
    log_chi: np.ndarray


class PairFit(NamedTuple):
    log_likelihood: float
    standard_error: float
    connection: pd.DataFrame
    scored_node_count: int


@cached()
def _score_node(
    log_chi: np.ndarray,
    is_linked: np.ndarray,
    node: int,
    beta: float,
    weight: float,
    bins: DistanceBins,
) -> float:
    """Add a node's pairs to the bins, and return their log-likelihood."""
    log_likelihood = 0.0
    for partner in range(len(log_chi)):
        if partner == node:
            continue
        decade = log_chi[partner] / math.log(10)
        bin_index = min(max(int((decade + _DECADES) * _BINS_PER_DECADE), 0), _BIN_COUNT - 1)
        bins.pairs[bin_index] += weight
        bins.log_chi[bin_index] += weight * log_chi[partner]
        log_odds = -beta * log_chi[partner]
        if is_linked[partner]:
            bins.links[bin_index] += weight
            log_likelihood += log_odds
        if log_odds > _NEGLIGIBLE_LOG_ODDS:
            normaliser = np.logaddexp(0.0, log_odds)
            bins.probability[bin_index] += weight * math.exp(log_odds - normaliser)
            log_likelihood -= normaliser
    return log_likelihood


def _compute_inclusion_probabilities(degree: np.ndarray) -> np.ndarray:
    """Return each node's inclusion probability, proportional to degree + 1 like the size of its terms."""
    sample_size = max(_MAX_PAIRS // len(degree), _MIN_SCORED_NODES)
    if sample_size >= len(degree):
        return np.ones(len(degree))
    return np.minimum(sample_size * (degree + 1) / (degree + 1).sum(), 1)


def _build_connection_table(bins: DistanceBins) -> pd.DataFrame:
    is_nonempty = bins.pairs > 0
    pairs = bins.pairs[is_nonempty]
    return pd.DataFrame(
        {
            "chi": np.exp(bins.log_chi[is_nonempty] / pairs),
            "pairs": pairs,
            "observed": bins.links[is_nonempty] / pairs,
            "expected": bins.probability[is_nonempty] / pairs,
        }
    )


def score_pairs(
    adjacency: csr_array, coordinates: Coordinates, rng: np.random.Generator
) -> PairFit:
    """Score the coordinates of a graph whose rows are in the order of ``at.nodes``."""
    n = len(coordinates.nodes)
    degree = np.diff(adjacency.indptr)
    inclusion_probability = _compute_inclusion_probabilities(degree)
    scored_nodes = np.flatnonzero(rng.random(n) < inclusion_probability)
    # Halved, because each pair is counted from both endpoints.
    weights = 0.5 / inclusion_probability[scored_nodes]
    bins = DistanceBins(*np.zeros((4, _BIN_COUNT)))
    is_linked = np.zeros(n, bool)
    terms = np.empty(len(scored_nodes))
    for index, node in enumerate(scored_nodes):
        separation = angular_distance(coordinates.theta, coordinates.theta[node])
        chi = effective_distance(
            separation + _ANGLE_EPSILON,
            coordinates.kappa * coordinates.kappa[node],
            n,
            coordinates.mu,
        )
        neighbours = adjacency.indices[adjacency.indptr[node] : adjacency.indptr[node + 1]]
        is_linked[neighbours] = True
        terms[index] = _score_node(
            np.log(chi), is_linked, node, coordinates.beta, weights[index], bins
        )
        is_linked[neighbours] = False

    # Ratio estimator: the sample's log-likelihood per unit of size (degree + 1), times the known
    # total size.
    size = degree[scored_nodes] + 1
    ratio = (weights * terms).sum() / (weights * size).sum()
    residuals = weights * (terms - ratio * size)
    standard_error = math.sqrt(((1 - inclusion_probability[scored_nodes]) * residuals**2).sum())
    log_likelihood = ratio * (degree + 1).sum() / 2
    return PairFit(
        float(log_likelihood), standard_error, _build_connection_table(bins), len(scored_nodes)
    )
