"""Users' caches are keyed on ALGORITHM_VERSION, so it must increase whenever the results change.

After incrementing it, run this file as a script to record the new version's baseline.

Results also depend on the processor's rounding, which can flip a near-tie between two candidate
angles and so move some nodes. The tolerances allow for that. The figures beside them compare a
processor that has fused multiply-add with NUMBA_CPU_NAME=x86-64-v2 NUMBA_CPU_FEATURES=, which lacks it.
"""

import functools
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import hypertraj as ht
from hypertraj.coordinates import effective_distance
from hypertraj.embedding import ALGORITHM_VERSION
from hypertraj.graphs import simplify_links
from hypertraj.tracking.records import embed_snapshot, unpack_record

BASELINE_PATH = Path(__file__).with_name(f"version-{ALGORITHM_VERSION}.json")
GRAPH_COUNT = 60
# Flight networks are unsuitable: they have so many hubs that any change of rounding flips a near-tie.
GENERATORS = {
    "cold": lambda seed: ht.models.s1_graph(200, temperature=0.2, rng=seed).links,
    "warm": lambda seed: ht.models.s1_graph(200, temperature=0.6, rng=seed).links,
    "random": lambda seed: np.array(nx.gnm_random_graph(60, 150, seed=seed).edges),
}

pytestmark = pytest.mark.parametrize("family", GENERATORS)


def compute_log_likelihood(links, record):
    (beta, mu, *_), nodes, (kappa, theta, _) = unpack_record(record)
    i, j = np.triu_indices(len(nodes), 1)
    adjacency = np.zeros((links.max() + 1,) * 2, bool)
    adjacency[*links.T] = True
    distance = np.maximum(ht.angular_distance(theta[i], theta[j]), 1e-12)
    log_odds = -beta * np.log(effective_distance(distance, kappa[i] * kappa[j], len(nodes), mu))
    return (adjacency[nodes[i], nodes[j]] * log_odds - np.logaddexp(0, log_odds)).sum()


@functools.cache
def compute_results(family):
    """Return each graph's β, its log-likelihood, and a sample of the record that would be cached."""
    results = {"beta": [], "log_likelihood": [], "record_sample": []}
    for seed in range(GRAPH_COUNT):
        links = simplify_links(GENERATORS[family](seed))
        record = embed_snapshot(links, None, 0)
        indices = np.linspace(0, len(record) - 1, 24).astype(int)
        results["beta"].append(record[0])
        results["log_likelihood"].append(compute_log_likelihood(links, record))
        results["record_sample"].append([len(record), *record[:6], *record[indices]])
    return results


def load_actual_and_expected(family, name):
    baseline = json.loads(BASELINE_PATH.read_text())
    return np.array(compute_results(family)[name]), np.array(baseline[family][name])


def test_records_match_baseline_for_most_graphs(family):
    actual, expected = load_actual_and_expected(family, "record_sample")
    is_match = np.isclose(actual, expected, rtol=2e-3, atol=2e-3).all(axis=1)
    assert is_match.sum() > GRAPH_COUNT / 2  # under different rounding, 43 or more match


def test_beta_matches_baseline_for_every_graph(family):
    actual, expected = load_actual_and_expected(family, "beta")
    np.testing.assert_allclose(actual, expected, rtol=0.02)  # rounding changes it by up to 0.0053


def test_log_likelihood_matches_baseline_for_every_graph(family):
    actual, expected = load_actual_and_expected(family, "log_likelihood")
    relative_error = np.abs(actual / expected - 1)
    assert relative_error.max() < 0.04  # rounding gives up to 0.011
    assert np.median(relative_error) < 1e-4  # rounding gives up to 9e-6


if __name__ == "__main__":
    baseline = {
        family: {
            name: np.round(values, 4).tolist() for name, values in compute_results(family).items()
        }
        for family in GENERATORS
    }
    # Mode "x" protects the baseline of a version that users may have cached.
    with BASELINE_PATH.open("x") as file:
        print(json.dumps(baseline), file=file)
