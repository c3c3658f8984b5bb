"""Graphs with many hubs, where clustering is insensitive to β, and with few, where the ring can fold."""

import networkx as nx
import numpy as np
import pytest

import hypertraj as ht
from hypertraj.embedding.geometry import shuffle_links
from hypertraj.graphs import Graph, largest_component, simplify_links
from scoring import compute_angular_error, compute_fit_scores, compute_log_likelihood

pytestmark = pytest.mark.filterwarnings("ignore::hypertraj.EmbeddingWarning")


def fit_log_likelihood(links, beta=None):
    return compute_log_likelihood(ht.embed(links, beta), links)


def test_inferred_beta_matches_best_fixed_beta_likelihood_on_flights(usair):
    days = [largest_component(usair.links(day)) for day in range(0, 181, 20)]
    inferred = np.mean([fit_log_likelihood(links) for links in days])
    best = max(
        np.mean([fit_log_likelihood(links, beta) for links in days]) for beta in (1.3, 1.7, 2.2)
    )
    assert inferred > 1.02 * best  # a day's likelihood varies by 1% from seed to seed


@pytest.mark.parametrize("temperature", [0.25, 0.5, 0.8])
def test_inferred_beta_is_accurate_on_dense_graphs_with_hubs(temperature):
    graphs = [
        ht.models.s1_graph(1000, mean_degree=40, gamma=2.1, temperature=temperature, rng=seed)
        for seed in range(3)
    ]
    betas = [ht.embed(graph.links).beta for graph in graphs]
    assert betas == pytest.approx([1 / temperature] * 3, rel=0.15)


def test_shuffle_links_preserves_degrees_and_replaces_most_links():
    graph = Graph(ht.models.s1_graph(1000, gamma=3).links)
    shuffled = shuffle_links(graph, np.random.default_rng(0))
    np.testing.assert_array_equal(np.bincount(simplify_links(shuffled).ravel()), graph.degree)
    common_links = set(map(tuple, shuffled.tolist())) & set(map(tuple, graph.links.tolist()))
    assert len(common_links) < 0.1 * len(shuffled)


def test_geometric_is_true_for_flights_and_false_for_networkx_shuffles(usair):
    days = [usair[day] for day in range(0, 181, 30)]
    assert all(ht.embed(graph).geometric for graph in days)
    shuffles = [
        nx.double_edge_swap(graph.copy(), 3 * graph.size(), 10**6, seed)
        for seed, graph in enumerate(days)
    ]
    # At a type I error rate of 5%, three or more positives in seven have probability 1/250.
    assert sum(ht.embed(graph).geometric for graph in shuffles) < 3


def test_kappa_is_stable_when_node_links_are_unchanged(usair, usair_trajectories):
    changes = []
    for day in range(0, 180, 10):
        current, following = usair[day], usair[day + 1]
        unchanged_nodes = [
            node for node in current if node in following and current[node] == following[node]
        ]
        kappa = usair_trajectories.kappa.sel(node=unchanged_nodes)
        changes.extend(abs(np.log(kappa[day + 1] / kappa[day])).values)
    assert np.nanquantile(changes, 0.9) < np.log(1.5)


def test_kappa_is_bounded_and_stable_for_fully_connected_node():
    hub_links = [(node, 100) for node in range(100)]
    links = ht.models.s1_graph(100, gamma=3.5, temperature=0.5).links
    kappa = np.array(
        [ht.embed(np.vstack([links[removed:], hub_links])).kappa[-1] for removed in range(8)]
    )
    assert kappa.max() < 10**4
    assert kappa.max() < 2 * kappa.min()


@pytest.mark.parametrize("temperature", [0.1, 0.4])
def test_embed_rarely_folds_ring_with_few_hubs(temperature):
    errors = []
    for seed in range(10):
        truth = ht.models.s1_graph(
            10_000, gamma=3.5, mean_degree=12, temperature=temperature, rng=seed
        )
        embedding = ht.embed(truth.links)
        errors.append(compute_angular_error(embedding.theta, truth.theta[embedding.nodes]))
    # At a fold rate of 5%, three or more folds in ten have probability 1/90.
    assert np.sum(np.array(errors) > 0.3) < 3


def test_embed_rescales_open_ring_and_preserves_probabilities():
    truth = ht.models.s1_graph(3000, gamma=3.5, mean_degree=20, temperature=0.2)
    is_in_arc = truth.theta < 3.5
    links = truth.links[is_in_arc[truth.links[:, 0]] == is_in_arc[truth.links[:, 1]]]
    embedding = ht.embed(links)
    assert np.ptp(embedding.theta) == pytest.approx(3.5, rel=0.05)
    assert compute_angular_error(embedding.theta, truth.theta[embedding.nodes]) < 0.1
    component_links = largest_component(links)
    assert (
        compute_fit_scores(
            np.searchsorted(embedding.nodes, component_links),
            embedding.kappa,
            embedding.theta,
            embedding.beta,
            embedding.mu,
        )[1]
        < 0.1
    )
