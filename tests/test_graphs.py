import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypertraj import graphs

node_pairs = st.lists(st.tuples(st.integers(0, 25), st.integers(0, 25)), max_size=80)


@given(node_pairs)
def test_simplification_components_and_clustering_match_networkx(pairs):
    links = graphs.simplify_links(np.array([*pairs, (0, 1)]))
    reference_graph = nx.Graph(pair for pair in [*pairs, (0, 1)] if pair[0] != pair[1])
    assert links.tolist() == sorted(map(sorted, reference_graph.edges))
    expected_component = max(
        nx.connected_components(reference_graph), key=lambda nodes: (len(nodes), -min(nodes))
    )
    assert set(graphs.largest_component(links).ravel()) == expected_component
    local_clustering = [
        c for node, c in nx.clustering(reference_graph).items() if reference_graph.degree(node) > 1
    ]
    assert graphs.Graph(links).mean_clustering() == pytest.approx(np.mean(local_clustering or [0]))


def test_sort_names_orders_integers_by_value_before_strings():
    names, indices = graphs.sort_names(["b", "10", "9", "007", "7", "-3", "B", "9"])
    assert list(names) == ["-3", "007", "7", "9", "10", "B", "b"]
    assert list(indices) == [6, 4, 3, 1, 2, 0, 5, 3]
