from collections import Counter

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hypertraj as ht
from hypertraj.temporal.spells import Spells
from hypertraj.temporal.weights import filter_spells_by_weight


@given(st.integers(0, 999), st.booleans(), st.integers(1, 6))
def test_filter_spells_by_weight_matches_per_snapshot_sums(seed, directed, min_weight):
    rng = np.random.default_rng(seed)
    first = rng.integers(6, size=30)
    spells = Spells(rng.integers(3, size=(30, 2)), first, first + rng.integers(3, size=30))
    weights = rng.integers(-1, 4, 30)
    totals = Counter()
    for link, start, last, weight in zip(*spells, weights, strict=True):
        for step in range(start, last + 1):
            totals[*(link if directed else sorted(link)), step] += weight
    filtered, _ = filter_spells_by_weight(spells, weights, min_weight, directed)
    actual = {
        (*link, step)
        for link, start, last in zip(*filtered, strict=True)
        for step in range(start, last + 1)
    }
    assert actual == {key for key, total in totals.items() if total >= min_weight}


def make_events(seed, lasting=False):
    rng = np.random.default_rng(seed)
    source = rng.integers(5, size=60)
    events = pd.DataFrame(
        {
            "start": np.arange(60) % 6,
            "source": source,
            "target": (source + rng.integers(1, 5, 60)) % 5,
        }
    )
    events["weight"] = rng.integers(1, 50, 60) / 10
    if lasting:
        events["end"] = np.minimum(events["start"] + rng.integers(3, size=60), 5)
    return events


def get_weights_by_pair(net, index):
    pairs = map(frozenset, net.nodes[net.links(index)].tolist())
    return dict(zip(pairs, net.get_weights(index), strict=True))


@given(
    st.integers(0, 999),
    st.sampled_from(
        [{}, {"window": 3}, {"cumulative": True}, {"min_degree": 3}, {"reciprocal": True}]
    ),
    st.booleans(),
    st.booleans(),
)
def test_get_weights_sums_the_rows_of_each_snapshot(seed, recipe, counts, lasting):
    events = make_events(seed, lasting)
    net = ht.read_temporal(
        events, every=1, keep_unfinished=True, weight="none" if counts else None, **recipe
    )
    window = 6 if recipe.get("cumulative") else recipe.get("window", 1)
    for index, step in enumerate(range(2, 6)):
        rows = events[
            (events["start"] <= step) & (events.get("end", events["start"]) > step - window)
        ]
        totals = Counter()
        for row in rows.itertuples():
            totals[frozenset((row.source, row.target))] += 1 if counts else row.weight
        actual = get_weights_by_pair(net[2:], index)
        assert actual == pytest.approx({pair: totals[pair] for pair in actual})
        assert len(actual) == len(totals) or recipe.keys() & {"min_degree", "reciprocal"}


def test_get_weights_is_none_without_weights_or_repeats():
    rows = [("a", "b", 0), ("b", "a", 0), ("a", "b", 1), ("b", "c", 1)]
    assert ht.read_temporal(rows).get_weights(0) is None
    assert ht.read_temporal([nx.path_graph(3)] * 3, window=2).get_weights(2) is None
    assert ht.read_temporal(rows, window=2).get_weights(1).tolist() == [3, 1]


def test_get_weights_follows_min_weight_and_skipped_snapshots():
    events = make_events(0)
    full = ht.read_temporal(events, every=1)
    strong = ht.read_temporal(events, every=1, min_weight=3)
    expected = {
        pair: weight for pair, weight in get_weights_by_pair(full, 1).items() if weight >= 3
    }
    assert get_weights_by_pair(strong, 1) == pytest.approx(expected)
    assert len(strong.without([1]).get_weights(1)) == 0


@pytest.mark.parametrize("reciprocal", [False, True])
@pytest.mark.parametrize("convert", [lambda graph: graph, nx.to_numpy_array])
def test_undirected_snapshots_keep_their_weights(convert, reciprocal):
    graphs = [nx.path_graph(3), nx.path_graph(3), nx.Graph([(0, 1, {"weight": 2.5}), (1, 2)])]
    net = ht.read_temporal(map(convert, graphs), reciprocal=reciprocal, window=3)
    assert [net.get_weights(index).tolist() for index in range(3)] == [[1, 1], [2, 2], [4.5, 3]]
    assert not ht.read_temporal(map(convert, graphs), weight="none").has_weights


def test_directory_of_edge_lists_keeps_weights(tmp_path):
    (tmp_path / "1.csv").write_text("source,target,weight\na,b,2\nb,c,0.5\n")
    (tmp_path / "2.csv").write_text("source,target,weight\na,b,2\nb,a,3\n")
    net = ht.read_temporal(tmp_path, cumulative=True)
    assert [net.get_weights(index).tolist() for index in range(2)] == [[2, 0.5], [7, 0.5]]


def test_permute_periods_moves_weights_before_the_window():
    events = make_events(1)
    order = np.array([3, 0, 5, 1, 4, 2])
    actual = ht.read_temporal(events, every=1, window=2).permute_periods(order)
    moved = events.assign(start=np.argsort(order)[events["start"]])
    expected = ht.read_temporal(moved, every=1, window=2)
    for index in range(6):
        assert get_weights_by_pair(actual, index) == pytest.approx(
            get_weights_by_pair(expected, index)
        )
    with pytest.raises(ValueError, match="order must be a permutation"):
        actual.permute_periods([0, 0, 1, 2, 3, 4])


def test_from_snapshots_rejects_weights_of_wrong_length():
    with pytest.raises(ValueError, match="one finite number for each of 2 links"):
        ht.TemporalNetwork.from_snapshots(
            "abc", [np.array([[0, 1], [1, 2]])], weights=[np.array([2.0])]
        )
