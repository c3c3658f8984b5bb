import networkx as nx

import hypertraj as ht
from hypertraj.temporal.cohesion import is_cohesive, suggest_period


def test_suggest_period_returns_shortest_cohesive_round_period():
    # A mean degree of 3 on 100 nodes takes 150 links: more than 2 periods hold, and fewer than 5.
    graphs = {day: nx.gnm_random_graph(100, 40, day) for day in range(100)}
    sparse_net = ht.read_temporal(graphs)
    assert not is_cohesive(sparse_net)
    suggestion = suggest_period(sparse_net, 20)
    assert suggestion == ("5", 5)
    assert suggest_period(sparse_net, 21) == (None, 5)
    for options in ({"every": suggestion.every}, {"window": suggestion.window}):
        dense_net = ht.read_temporal(graphs, **options)
        assert is_cohesive(dense_net)
        assert suggest_period(dense_net, 20) is None


def test_suggest_period_returns_none_if_merging_does_not_help():
    assert suggest_period(ht.read_temporal([nx.path_graph(50)] * 100), 20) is None
