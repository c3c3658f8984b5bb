import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hypertraj as ht

LINKS = [(0, 1, 5), (1, 2, 5), (0, 1, 6), (0, 2, 7)]
GRAPHS = [nx.Graph([(u, v) for u, v, t in LINKS if t == time]) for time in (5, 6, 7)]
MATRICES = np.zeros((3, 3, 3))
for source, target, time in LINKS:
    MATRICES[time - 5, [source, target], [target, source]] = 1

SOURCES = {
    "tuples": LINKS,
    "lists": [list(link) for link in LINKS],
    "array": np.array(LINKS),
    "multigraph": nx.MultiGraph([(u, v, {"time": t}) for u, v, t in LINKS]),
    "lists of times": nx.Graph([(0, 1, {"t": [5, 6]}), (1, 2, {"t": [5]}), (0, 2, {"t": [7]})]),
    "dense matrices": MATRICES,
    "time on the last axis": np.moveaxis(MATRICES, 0, 2),
    "nested lists": MATRICES.tolist(),
    "sparse matrices": [sparse.csr_array(matrix) for matrix in MATRICES],
    "frames": [pd.DataFrame(matrix)[[2, 0, 1]] for matrix in MATRICES],
    "dict": dict(zip((7, 6, 5), GRAPHS[::-1], strict=True)),
}


@pytest.mark.parametrize("source_type", SOURCES)
def test_read_temporal_accepts_in_memory_sources(source_type, get_link_sets):
    net = ht.read_temporal(SOURCES[source_type])
    assert get_link_sets(net) == get_link_sets(GRAPHS)
    assert list(net.nodes) == [0, 1, 2]


@pytest.mark.parametrize("source_type", ["multigraph", "dense matrices", "dict"])
def test_reciprocal_keeps_undirected_links(source_type, get_link_sets):
    assert get_link_sets(ht.read_temporal(SOURCES[source_type], reciprocal=True)) == get_link_sets(
        GRAPHS
    )


def test_read_temporal_finds_time_on_last_axis(get_link_sets):
    net = ht.read_temporal(np.moveaxis(MATRICES[:2], 0, 2))
    assert get_link_sets(net) == get_link_sets(GRAPHS[:2])


def test_read_temporal_accepts_hashable_node_names():
    net = ht.read_temporal([((0, 1), "b", "2024-01-01"), ("b", 7, "2024-01-02")])
    assert set(net.nodes) == {(0, 1), "b", 7}
    assert net[0].has_edge((0, 1), "b")


def test_read_temporal_inserts_empty_snapshot_for_gap_in_dict_keys():
    by_day = dict(zip(["2024-01-01", "2024-01-02", "2024-01-04"], GRAPHS, strict=True))
    assert list(ht.read_temporal(by_day).sizes()) == [2, 1, 0, 1]


def test_read_temporal_filters_graphs_and_matrices_by_weight():
    graph = nx.Graph([(0, 1, {"weight": 0}), (1, 2, {"weight": 2}), (0, 2, {"weight": 5})])
    for snapshot in (graph, nx.to_numpy_array(graph)):
        assert list(ht.read_temporal([snapshot]).sizes()) == [2]
        assert list(ht.read_temporal([snapshot], min_weight=3).sizes()) == [1]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "empty"),
        (7, "expected a path"),
        ([(0, 1)], "item 1 is"),
        (np.ones((2, 3, 4)), "must be square.*project="),
        ([np.full((2, 2), np.nan)], "snapshot 0: the adjacency matrix contains NaN"),
        (nx.karate_club_graph(), "there is no time"),
        (nx.Graph([(0, 1, {"time": 1}), (1, 2, {})]), "the time is missing"),
        ([(0, None, 1)], "name is missing"),
    ],
)
def test_read_temporal_rejects_invalid_objects(source, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ht.read_temporal(source)
