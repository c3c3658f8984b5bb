import numpy as np
import pytest

import hypertraj as ht
from hypertraj.motion.changes import DegreeChanges, _compute_persistence
from hypertraj.temporal.link_histories import build_link_histories


def make_static_snapshots(steps, renewal=1.0, n=150):
    settings = {"angle_step": 0, "degree_spread": 0, "temperature": 0.5}
    return list(ht.models.moving(0.5, n, steps, renewal=renewal, rng=21, **settings).snapshots())


def make_network(snapshots):
    return ht.TemporalNetwork.from_snapshots(range(150), snapshots)


def permute_nodes_from(step, snapshots):
    permutation = np.arange(150)
    permutation[:15] = np.roll(permutation[:15], 1)
    return snapshots[:step] + [permutation[links] for links in snapshots[step:]]


def test_persistence_equals_difference_of_window_means():
    snapshots = make_static_snapshots(30, renewal=0.5, n=20)
    histories = build_link_histories(make_network(snapshots), keep_partial=True)
    linked = np.zeros((30, 20, 20))
    for step, links in enumerate(snapshots):
        linked[step, links[:, 0], links[:, 1]] = 1
    actual = _compute_persistence(histories, 5)
    for change in np.flatnonzero((histories.time >= 5) & (histories.time <= 25)):
        time = histories.time[change]
        source, target = histories.links[histories.link_index[change]]
        series = linked[:, source, target]
        mean_difference = series[time : time + 5].mean() - series[time - 5 : time].mean()
        assert actual[change] == pytest.approx(mean_difference * (series[time] - series[time - 1]))


def test_degree_counts_match_dense_computation():
    snapshots = make_static_snapshots(30, renewal=0.5, n=20)
    counts = DegreeChanges(
        build_link_histories(make_network(snapshots), keep_partial=True), 1
    ).compute_counts(5)
    degree = np.array([np.bincount(links.ravel(), minlength=20) for links in snapshots])
    for time in range(5, 26):
        before, after = degree[time - 5 : time].mean(0), degree[time : time + 5].mean(0)
        step = degree[time] - degree[time - 1]
        persistence = np.minimum(abs(step), abs(after - before))
        expected = np.sign(step * (after - before)) * np.minimum(
            persistence**2 / (before + after + 1), 3
        )
        assert counts.value[counts.time == time].sum() == pytest.approx(expected.sum())


def test_change_points_detects_degree_increase_with_independent_snapshots():
    snapshots = make_static_snapshots(80)
    rng = np.random.default_rng(0)
    for step in range(50, 80):  # a tenth of the nodes get twelve more links, fresh each time
        extra = np.column_stack([np.arange(15).repeat(12), rng.integers(15, 150, 180)])
        snapshots[step] = np.vstack([snapshots[step], extra])
    actual = ht.change_points(make_network(snapshots))
    assert actual.index[actual.changed].tolist() == [50]
    assert actual.link_score[50] < 4


@pytest.mark.parametrize("renewal", [1.0, 0.05, 0.0])
def test_change_points_flags_only_the_planted_change(renewal):
    snapshots = make_static_snapshots(120, renewal)
    assert not ht.change_points(make_network(snapshots)).changed.any()
    actual = ht.change_points(make_network(permute_nodes_from(70, snapshots)))
    assert actual.index[actual.changed].tolist() == [70]


def test_change_points_ignores_weekly_cycle():
    snapshots = make_static_snapshots(140, renewal=0.02)
    weekly = [
        {5: links[links.sum(axis=1) % 2 == 0], 6: links[:0]}.get(step % 7, links)
        for step, links in enumerate(snapshots)
    ]
    actual = ht.change_points(make_network(permute_nodes_from(72, weekly)))
    assert actual.attrs["cycle"] == 6  # the days that have links
    assert actual.index[actual.changed].tolist() == [72]
    assert actual.score[6::7].isna().all()


def test_change_points_flags_dip_that_resembles_partial_dump():
    snapshots = make_static_snapshots(60, renewal=0.01)
    snapshots[30:36] = [links[links.sum(axis=1) % 2 == 0] for links in snapshots[30:36]]
    actual = ht.change_points(make_network(snapshots))
    assert actual.index[actual.changed].tolist() == [30, 36]


def test_change_points_flags_month_starts_in_flights():
    actual = ht.change_points(ht.datasets.load("usair-2001"))
    assert actual.attrs["cycle"] == 7
    assert set(actual.index[actual.changed].day) == {1}


def test_change_points_raises_with_too_few_snapshots():
    with pytest.raises(ht.InsufficientDataError, match="need 8 snapshots with links"):
        ht.change_points(make_network(make_static_snapshots(7)))
