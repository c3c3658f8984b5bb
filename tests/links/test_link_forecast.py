import numpy as np
import pytest

import hypertraj as ht


def build_network(linked, n, names=None):
    """Build a network from a boolean link array over (time, pair)."""
    pairs = np.transpose(np.triu_indices(n, 1))
    return ht.TemporalNetwork.from_snapshots(names or range(n), [pairs[row] for row in linked])


def test_forecast_links_ignores_future_snapshots(small_network):
    past, names = list(small_network[:8].snapshots()), list(small_network.nodes)
    different_future = [ht.models.s1_graph(62, rng=seed).links for seed in range(4)]
    changed = ht.TemporalNetwork.from_snapshots([*names, "new node", "z"], past + different_future)
    expected, actual = (
        ht.forecast_links(net[:8], 2, ht.track(net, jobs=1, progress=False))
        for net in (small_network, changed)
    )
    assert expected.nodes.tolist() == actual.nodes.tolist()
    np.testing.assert_array_equal(expected.matrix(), actual.matrix())


def test_forecast_links_learns_markov_transition_probabilities():
    rng, linked = np.random.default_rng(0), [np.arange(3160) % 10 == 0]
    for _ in range(60):
        linked.append(rng.random(3160) < np.where(linked[-1], 0.82, 0.02))
    p = ht.forecast_links(build_network(linked, 80), 3, geometry=False).matrix()[
        np.triu_indices(80, 1)
    ]
    # The chain converges to 0.1 with factor 0.8 per step. There are about 7,000 and 70,000
    # examples.
    assert p[linked[-1]].mean() == pytest.approx(0.1 + 0.9 * 0.8**3, abs=0.03)
    assert p[~linked[-1]].mean() == pytest.approx(0.1 - 0.1 * 0.8**3, abs=0.005)


def test_forecast_links_predicts_changes_of_periodic_network():
    weekday = np.random.default_rng(0).integers(-40, 5, size=435)
    linked = [(weekday == t % 5) | (weekday < -30) for t in range(62)]
    net = build_network(linked, 30, [f"stop {i:02}" for i in range(30)])
    prediction, now, later = ht.forecast_links(net[:60], 2, geometry=False), net[59], net[61]
    assert prediction.cycle == 5
    for list_changes, changed in (
        (prediction.appearing, later.edges - now.edges),
        (prediction.vanishing, now.edges - later.edges),
    ):
        actual = list_changes(len(changed))
        assert set(map(frozenset, actual[["source", "target"]].values)) == set(
            map(frozenset, changed)
        )
        assert actual.probability.min() > 0.9
    top_pair = prediction.appearing(1).iloc[0]
    assert prediction.probability(top_pair.target, top_pair.source) == pytest.approx(
        top_pair.probability
    )
    assert not prediction.appearing(5, never_seen=True).seen_before.any()


def test_forecast_links_predicts_no_change_for_static_network_with_skipped_snapshots():
    net = build_network([np.arange(45) % 3 == 0] * 20, 10).without([5, 19])
    prediction = ht.forecast_links(net, 2, geometry=False)
    assert prediction.vanishing(1).probability[0] < 0.01 > prediction.appearing(1).probability[0]


def test_link_forecasting_rejects_invalid_arguments(small_network, usair_trajectories):
    for horizon, message in ((0, "an integer"), (1.5, "an integer"), (12, "more than 12")):
        with pytest.raises(ValueError, match=message):
            ht.forecast_links(small_network, horizon)
    with pytest.raises(ValueError, match="more than 12"):
        ht.backtest_links(small_network, 6)
    with pytest.raises(ValueError, match="trajectories"):
        ht.forecast_links(small_network, 2, usair_trajectories)
    with pytest.raises(ValueError, match="unknown"):
        ht.forecast_links(small_network, 2, geometry=False).probability("n1", "unknown")


@pytest.mark.parametrize("forecast", [ht.forecast_links, ht.backtest_links])
def test_link_forecasting_rejects_too_many_nodes_before_embedding(forecast, monkeypatch):
    monkeypatch.setattr("hypertraj.tracking.independent.track", lambda *_: pytest.fail("embedded"))
    star = np.c_[np.zeros(20_001, int), np.arange(1, 20_002)]
    with pytest.raises(ValueError, match="up to 20,000 recently active nodes, got 20,002"):
        forecast(ht.TemporalNetwork.from_snapshots(range(20_002), [star] * 3), 1)
