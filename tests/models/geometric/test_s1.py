import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hypertraj as ht
from hypertraj.embedding.sampling import sample_s1_links

TWO_PI = 2 * np.pi


def compute_eq31_probabilities(kappa, theta, beta, mu):
    delta_theta = abs(np.angle(np.exp(1j * (theta[:, None] - theta))))
    return 1 / (1 + (len(kappa) * delta_theta / (TWO_PI * mu * np.outer(kappa, kappa))) ** beta)


@pytest.mark.parametrize("beta", [1.1, 2.5, 10])
def test_s1_links_are_independent_with_probability_of_eq_31(beta):
    rng, n, sample_count = np.random.default_rng(0), 40, 3000
    kappa, theta = np.exp(rng.uniform(0, 3, n)), rng.uniform(0, TWO_PI, n)
    theta[:5] = 0, np.pi, 0, TWO_PI, 1.5 * np.pi  # equal, antipodal and wrap-around angles
    linked = np.zeros((sample_count, n, n), bool)
    for graph in linked:
        graph[*sample_s1_links(kappa, theta, beta, 0.05, rng).T] = True
    upper = np.triu_indices(n, 1)
    linked, p = linked[:, *upper], compute_eq31_probabilities(kappa, theta, beta, 0.05)[upper]

    counts = linked.sum(axis=0)
    tail = np.minimum(
        stats.binom.cdf(counts, sample_count, p), stats.binom.sf(counts - 1, sample_count, p)
    )
    assert tail.min() > 1e-4 / len(p)
    total, variance = linked.sum(axis=1), (p * (1 - p)).sum()
    assert abs(total.mean() - p.sum()) < 4 * np.sqrt(variance / sample_count)
    assert total.var() == pytest.approx(variance, rel=4 * np.sqrt(2 / sample_count))
    uncertain_links = linked[:, (p > 0.1) & (p < 0.9)]
    assert abs(np.triu(np.corrcoef(uncertain_links.T), 1)).max() < 5.5 / np.sqrt(sample_count)


def test_s1_graph_includes_low_probability_links_at_large_n():
    graph = ht.models.s1_graph(2000, temperature=0.6)
    p = compute_eq31_probabilities(graph.kappa, graph.theta, graph.beta, graph.mu)
    bin_edges, pair_probabilities = np.append(0, np.logspace(-4, 0, 9)), p[np.triu_indices(2000, 1)]
    expected = np.histogram(pair_probabilities, bin_edges, weights=pair_probabilities)[0]
    actual = np.histogram(p[*graph.links.T], bin_edges)[0]
    assert (abs(actual - expected) < 4 * np.sqrt(expected)).all()


def test_s1_graph_hidden_variables_follow_eq_30():
    graph = ht.models.s1_graph(20_000, mean_degree=6, gamma=2.7, temperature=0.4)
    assert stats.kstest(graph.kappa, stats.pareto(1.7, scale=6 * 0.7 / 1.7).cdf).pvalue > 1e-3
    assert stats.kstest(graph.theta, stats.uniform(0, TWO_PI).cdf).pvalue > 1e-3
    assert graph.mu == pytest.approx(np.sin(0.4 * np.pi) / (2 * 6 * 0.4 * np.pi))


@given(st.integers(2, 60), st.floats(0.01, 0.99), st.integers(0, 99))
def test_s1_graph_is_simple_and_reproducible(n, temperature, seed):
    links, repeated_links = (
        ht.models.s1_graph(n, mean_degree=n / 2, temperature=temperature, rng=seed).links
        for _ in range(2)
    )
    assert np.array_equal(links, repeated_links) and np.array_equal(links, np.unique(links, axis=0))
    assert (links[:, 0] < links[:, 1]).all() and links.max(initial=0) < n


@pytest.mark.parametrize(
    "invalid_options",
    [{"n": 1}, {"n": 2.5}, {"n": 10**9}, {"gamma": 2}, {"temperature": 1}, {"mean_degree": 0}],
)
def test_s1_graph_rejects_invalid_arguments(invalid_options):
    with pytest.raises(ValueError, match=next(iter(invalid_options))):
        ht.models.s1_graph(**invalid_options)
