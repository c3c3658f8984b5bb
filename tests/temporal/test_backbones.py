import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate

import hypertraj as ht


def make_weighted_graph(seed, node_count=25, link_count=120, sigma=2.0):
    rng = np.random.default_rng(seed)
    graph = nx.gnm_random_graph(node_count, link_count, seed=seed)
    nx.set_edge_attributes(graph, {pair: rng.lognormal(0, sigma) for pair in graph.edges}, "weight")
    return graph


def get_pairs(graph):
    return set(map(frozenset, graph.edges))


@given(st.integers(0, 999), st.integers(1, 12))
def test_top_k_matches_plain_implementation(seed, k):
    graph = make_weighted_graph(seed)
    expected = {
        frozenset((node, neighbour))
        for node in graph
        for neighbour in sorted(graph[node], key=lambda other: -graph[node][other]["weight"])[:k]
    }
    assert get_pairs(ht.read_temporal([graph], backbone="top-k", backbone_k=k)[0]) == expected


@pytest.mark.filterwarnings("ignore::hypertraj.ReadingWarning")
@given(st.integers(0, 999), st.sampled_from([0.01, 0.05, 0.3]))
def test_disparity_filter_matches_published_integral(seed, alpha):
    graph = make_weighted_graph(seed)
    expected = set()
    for node, degree in graph.degree:
        for neighbour, attributes in graph[node].items():
            fraction = attributes["weight"] / graph.degree(node, "weight")
            if degree > 1:
                # Eq. 2 of Serrano, Boguñá and Vespignani.
                area = integrate.quad(lambda x, k=degree: (1 - x) ** (k - 2), 0, fraction)[0]
                if 1 - (degree - 1) * area < alpha:
                    expected.add(frozenset((node, neighbour)))
    assert get_pairs(ht.read_temporal([graph], backbone_alpha=alpha)[0]) == expected


def test_top_k_breaks_ties_without_favouring_first_nodes():
    matrix = np.full((200, 200), 2.0)
    net = ht.read_temporal([matrix, matrix], backbone_k=5)
    degrees = np.bincount(net.links(0).ravel())
    assert degrees.min() >= 5 and degrees.max() < 20
    np.testing.assert_array_equal(net.links(0), net.links(1))


def test_without_backbone_restores_all_weights():
    graph = make_weighted_graph(0)
    net = ht.read_temporal([graph], backbone_k=2)
    assert (net.attrs["backbone"], net.attrs["backbone_k"]) == ("top-k", 2)
    for view in (net, net.without_backbone()):
        expected = [graph.edges[pair]["weight"] for pair in view.links(0).tolist()]
        np.testing.assert_allclose(view.get_weights(0), expected)
    assert len(net.links(0)) < len(view.links(0)) == 120 and "backbone_k" not in view.attrs
    with pytest.raises(ValueError, match="permute_periods"):
        net.with_links([net.links(0)])


def test_disparity_on_nearly_uniform_weights_names_top_k():
    graphs = [make_weighted_graph(seed, link_count=300, sigma=0.1) for seed in range(5)]
    with pytest.raises(ValueError, match="no link is left.*backbone='top-k'"):
        ht.read_temporal(graphs, backbone="disparity")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backbone": "strongest"}, "backbone must be 'top-k', 'disparity' or 'none'"),
        ({"backbone": "disparity", "backbone_k": 3}, "backbone_k requires backbone='top-k'"),
        ({"backbone_k": 0}, "backbone_k must be an integer"),
        ({"backbone_alpha": 5}, "backbone_alpha must lie between 0 and 1"),
        ({"backbone": "top-k", "weight": "none"}, "requires weights"),
        ({"backbone": "disparity"}, "requires positive weights, got -1"),
    ],
)
def test_read_temporal_rejects_invalid_backbone(options, message):
    graph = nx.Graph([(0, 1, {"weight": -1}), (1, 2, {"weight": 2})])
    with pytest.raises(ValueError, match=message):
        ht.read_temporal([graph], **options)
