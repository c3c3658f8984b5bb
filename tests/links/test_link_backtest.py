import networkx as nx
import numpy as np
import pytest
from scipy import stats

import hypertraj as ht


def test_backtest_links_scores_every_pair(usair, usair_trajectories):
    ranking, calibration = ht.backtest_links(usair[:60], 10, usair_trajectories, origins=1)
    prediction = ht.forecast_links(usair[:50], 10, usair_trajectories)
    upper = np.triu_indices(len(prediction.nodes), 1)
    linked_now, linked_later = (
        nx.to_pandas_adjacency(usair[t])
        .reindex(index=prediction.nodes, columns=prediction.nodes)
        .values[upper]
        == 1
        for t in (49, 59)
    )
    p = prediction.matrix()[upper]
    for task, is_selected, score, is_event in (
        ("appear", ~linked_now, p, linked_later),
        ("vanish", linked_now, 1 - p, ~linked_later),
    ):
        row = ranking.loc[task, "forecast", 50]
        assert (row.pairs, row.events) == (is_selected.sum(), (is_selected & is_event).sum())
        u = stats.mannwhitneyu(
            score[is_selected & is_event], score[is_selected & ~is_event]
        ).statistic
        assert row.auc == pytest.approx(u / row.events / (row.pairs - row.events), abs=1e-4)
        assert calibration.expected[task].sum() == pytest.approx(score[is_selected].sum(), rel=1e-4)


def test_weekday_baseline_counts_last_four_weeks(usair, usair_trajectories):
    ranking = ht.backtest_links(usair[:60], 10, usair_trajectories, origins=1).ranking
    links = sorted(set(map(tuple, usair.links(49))))

    def get_link_mask(step):
        present = set(map(tuple, usair.links(step)))
        return np.array([link in present for link in links])

    weeks_linked, has_vanished = (
        sum(get_link_mask(step) for step in (45, 38, 31, 24)),
        ~get_link_mask(59),
    )
    u = stats.mannwhitneyu(weeks_linked[~has_vanished], weeks_linked[has_vanished]).statistic
    auc = ranking.auc["vanish", "same weekday, last four weeks", 50]
    assert auc == pytest.approx(u / has_vanished.sum() / (~has_vanished).sum())


def test_backtest_links_skips_origins_in_gap(small_network):
    original_snapshots, empty_snapshot = list(small_network.snapshots()), np.empty((0, 2), int)
    snapshots = original_snapshots + 24 * [empty_snapshot] + original_snapshots[:4]
    net = ht.TemporalNetwork.from_snapshots(small_network.nodes, snapshots)
    ranking = ht.backtest_links(net, 2, ht.track(net, jobs=1, progress=False)).ranking
    assert ranking.index.unique("origin").tolist() == [37, 38]
    assert "same weekday, last four weeks" not in ranking.index.unique("method")  # it has no dates
    with pytest.raises(ValueError, match="too many snapshots are empty"):
        ht.backtest_links(net[8:38], 2)
