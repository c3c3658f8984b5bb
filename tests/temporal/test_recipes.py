import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hypertraj as ht
from hypertraj.temporal.partial_dumps import find_partial_dumps


def get_edge_set(graph):
    return set(map(frozenset, graph.edges))


@given(
    st.integers(0, 999),
    st.sampled_from([1, 2, 5, None]),
    st.booleans(),
    st.integers(1, 3),
    st.booleans(),
)
def test_recipes_agree_with_networkx(seed, window, reciprocal, min_degree, largest_component):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.integers(12, size=(120, 3)), columns=["start", "source", "target"])
    rows["end"] = rows.start + rng.choice([0, 0, 1, 6], 120)
    net = ht.read_temporal(
        rows,
        every=1,
        window=window or 1,
        cumulative=not window,
        reciprocal=reciprocal,
        min_degree=min_degree,
        largest_component=largest_component,
    )
    for time, actual in zip(net.times, net, strict=True):
        active_rows = rows[
            (rows.start <= time) & (rows.end > time - (window or 99)) & (rows.source != rows.target)
        ]
        graph = nx.from_pandas_edgelist(active_rows, create_using=nx.DiGraph).to_undirected(
            reciprocal
        )
        graph = graph.subgraph(node for node, degree in graph.degree if degree >= min_degree)
        if largest_component and len(graph):
            graph = graph.subgraph(
                max(nx.connected_components(graph), key=lambda c: (len(c), -min(c)))
            )
        assert get_edge_set(actual) == get_edge_set(graph)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=8))
def test_read_temporal_round_trips_graphs(seeds):
    graphs = [nx.gnm_random_graph(8, 4 * seed, seed) for seed in seeds]
    net = ht.read_temporal(iter(graphs))
    assert list(map(get_edge_set, net)) == list(map(get_edge_set, graphs))
    assert list(map(get_edge_set, net[1::2])) == list(map(get_edge_set, graphs[1::2]))
    expected_new_links = [
        len(get_edge_set(b) - get_edge_set(a))
        for a, b in zip([nx.Graph(), *graphs], graphs, strict=False)
    ]
    assert list(net.summary().new_links) == expected_new_links


def test_reciprocal_recipe_drops_one_way_links():
    graph = nx.DiGraph([(1, 2), (2, 1), (2, 3)])
    assert get_edge_set(ht.read_temporal([graph], reciprocal=True)[0]) == {frozenset([1, 2])}
    with pytest.raises(ValueError, match="there is no time"):
        ht.read_temporal(graph)


def test_cumulative_snapshots_are_built_lazily():
    rows = pd.DataFrame(
        {"time": np.arange(20_000) // 10, "source": 0, "target": np.arange(20_000) + 1}
    )
    tracemalloc.start()
    total = ht.read_temporal(rows, cumulative=True).sizes().sum()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 20_010_000 and peak < total  # under a byte for each link of each snapshot


def test_partial_dumps_are_flagged_and_skipped(usair):
    complete_graphs = list(usair[:20])
    dumps = [
        nx.Graph(list(g.edges)[:500]) if day in (3, 8, 9, 10, 19) else g
        for day, g in enumerate(complete_graphs)
    ]
    net = ht.read_temporal(dumps)
    assert list(np.flatnonzero(ht.track(net, progress=False).partial)) == [3, 8, 9, 10, 19]
    trajectories = ht.track(net.without_partial_dumps(), progress=False)
    assert list(np.flatnonzero(trajectories.status == "left out")) == [3, 8, 9, 10, 19]
    assert trajectories.sizes["time"] == 20 and trajectories.theta[8].isnull().all()


def test_find_partial_dumps_ignores_bursts_and_permanent_drops(usair):
    bursty = [
        nx.gnm_random_graph(100, size, seed) for seed, size in enumerate([300, 100, 300, 50, 300])
    ]
    shrunk = [usair[0]] * 3 + [nx.Graph(list(usair[0].edges)[:500])] * 3
    for net in (usair, ht.read_temporal(bursty), ht.read_temporal(shrunk)):
        assert not find_partial_dumps(net).any()


@pytest.mark.parametrize(
    "options", [{"window": 0}, {"min_degree": 1.5}, {"window": 2, "cumulative": True}]
)
def test_read_temporal_rejects_invalid_recipe(options):
    with pytest.raises(ValueError, match="window|min_degree"):
        ht.read_temporal([nx.path_graph(3)], **options)
