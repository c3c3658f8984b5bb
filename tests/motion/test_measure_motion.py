"""``measure_motion`` where the truth is known. benchmarks/motion.py does this at full size."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hypertraj as ht
from hypertraj.temporal.recipe import Recipe
from still_networks import FAMILIES, StaticNetworkGenerator


@pytest.fixture(scope="module")
def moving_net():
    return ht.models.moving(0.3, 200, 300, angle_step=0.03, degree_spread=0.4, temperature=0.4)


def rebuild_network(net, snapshots, **recipe):
    return ht.TemporalNetwork.from_snapshots(net.nodes, snapshots, recipe=Recipe(**recipe))


@pytest.mark.parametrize("family", FAMILIES)
def test_measure_motion_score_is_null_for_static_networks(family):
    nets = [
        FAMILIES[family](StaticNetworkGenerator(np.random.default_rng(seed), 100, 200))
        for seed in range(2)
    ]
    actual = pd.concat(map(ht.measure_motion, nets))
    # Each score is at most standard normal, so this is 3.5 standard errors of a mean of two.
    assert (actual.score.groupby("coordinate").mean() < 2.5).all()


def test_measure_motion_recovers_hurst_exponent(moving_net):
    actual = ht.measure_motion(moving_net)
    assert actual.moves.dtype == bool
    assert actual.moves.all()
    assert (
        (actual.h_low < 0.3) & (actual.h_high > 0.3) & (actual.h_high - actual.h_low < 0.15)
    ).all()
    assert (actual.excess > 10 * actual.null_error).all()
    np.testing.assert_allclose(actual[["flicker", "cycle", "drift"]].sum(axis=1), 1)
    pd.testing.assert_frame_equal(actual, ht.measure_motion(moving_net))


def test_measure_motion_drift_matches_cross_term_fraction(moving_net):
    degree = np.array(
        [np.bincount(links.ravel(), minlength=200) for links in moving_net.snapshots()]
    )
    flips = np.zeros(200)
    for before, after in zip(moving_net[:-1].snapshots(), moving_net[1:].snapshots(), strict=True):
        changed = set(map(tuple, before.tolist())) ^ set(map(tuple, after.tolist()))
        flips += np.bincount(np.ravel(list(changed)), minlength=200)
    ratio = ((np.diff(degree, axis=0) ** 2).sum(axis=0) / flips).mean()
    assert ht.measure_motion(moving_net).drift["kappa"] == pytest.approx(1 - 1 / ratio, rel=0.2)


def test_measure_motion_exponent_is_unbiased_by_window(moving_net):
    actual = ht.measure_motion(rebuild_network(moving_net, list(moving_net.snapshots()), window=4))
    assert (actual.lag_low >= 4).all()
    assert ((actual.h_low < 0.3) & (actual.h_high > 0.3)).all()


def test_measure_motion_score_is_null_for_shuffled_snapshots(moving_net):
    shuffled = [
        moving_net.links(step) for step in np.random.default_rng(0).permutation(len(moving_net))
    ]
    assert (ht.measure_motion(rebuild_network(moving_net, shuffled)).score < 3).all()


@pytest.mark.parametrize("period", [7, 50])
def test_measure_motion_reports_and_removes_cycle(period):
    generator = StaticNetworkGenerator(np.random.default_rng(period))
    phase = (
        2
        * np.pi
        * (np.arange(generator.steps)[:, None] / period + generator.rng.random(generator.nodes))
    )
    modulation = (1 + 0.4 * np.sin(phase))[:, generator.pairs].prod(axis=2)
    net = generator.build_network(
        generator.sample_independent_links(generator.sample_block_probabilities() * modulation)
    )
    actual = ht.measure_motion(net)
    assert actual.cycles["kappa"] == (period,)
    assert (actual.score < 3).all()
    if period == 7:
        assert actual.cycle["kappa"] > 0.05
    else:
        assert ht.controls.study_motion(net, beyond_cycles=False).summary.score["kappa"] > 5


def test_measure_motion_is_persistent_for_random_walk_growth_rate():
    generator = StaticNetworkGenerator(np.random.default_rng(0))
    rate = np.exp(ht.fbm(generator.steps, 0.5, generator.nodes, generator.rng).T * 0.15)
    rate /= rate.mean(axis=0)
    net = generator.build_network(
        generator.sample_independent_links(0.001 * rate[:, generator.pairs].prod(axis=2)),
        cumulative=True,
    )
    actual = ht.measure_motion(net).loc["kappa"]
    assert actual.growing
    assert actual.h_low > 0.5


def test_measure_motion_removes_user_supplied_long_cycle():
    generator = StaticNetworkGenerator(np.random.default_rng(0))
    phase = (
        2
        * np.pi
        * (np.arange(generator.steps)[:, None] / 140 + generator.rng.random(generator.nodes))
    )
    modulation = (1 + 0.3 * np.sin(phase))[:, generator.pairs].prod(axis=2)
    net = generator.build_network(
        generator.sample_independent_links(generator.sample_block_probabilities() * modulation)
    )
    assert ht.measure_motion(net).moves["kappa"]
    actual = ht.measure_motion(net, cycles=[140]).loc["kappa"]
    assert actual.score < 3
    assert 140 in actual.cycles


def test_measure_motion_detects_simultaneous_jump():
    generator = StaticNetworkGenerator(np.random.default_rng(0))
    popularity = np.ones((generator.steps, generator.nodes))
    popularity[130:, :20] = 1.5
    popularity[130:, 20:40] = 0.5
    net = generator.build_network(
        generator.sample_independent_links(0.04 * popularity[:, generator.pairs].prod(axis=2))
    )
    assert ht.measure_motion(net).moves["kappa"]


def test_measure_motion_recovers_exponent_with_bursty_links():
    generator = StaticNetworkGenerator(np.random.default_rng(0))
    walks = ht.fbm(generator.steps, 0.5, generator.nodes, generator.rng).T
    probability = 0.03 * np.exp(0.05 * walks)[:, generator.pairs].prod(axis=2)
    actual = ht.measure_motion(
        generator.build_network(
            generator.sample_cliques(10) | generator.sample_independent_links(probability)
        )
    ).loc["kappa"]
    assert actual.h_low < 0.5 < actual.h_high


def test_measure_motion_by_node_flags_moving_nodes():
    generator = StaticNetworkGenerator(np.random.default_rng(0))
    popularity = np.ones((generator.steps, generator.nodes))
    walks = ht.fbm(generator.steps, 0.5, 10, generator.rng).T
    popularity[:, :10] = np.exp(0.6 * (walks - walks.mean(axis=0)) / walks.std(axis=0))
    net = generator.build_network(
        generator.sample_independent_links(0.06 * popularity[:, generator.pairs].prod(axis=2))
    )
    nodes = ht.measure_motion(net, by_node=True).loc["kappa"]
    assert nodes.moves.iloc[:10].sum() >= 9
    assert nodes.moves.iloc[10:].sum() <= 3
    assert nodes.h.notna().equals(nodes.moves)
    assert nodes.h.iloc[:10].median() == pytest.approx(0.5, abs=0.15)


def test_measure_motion_by_node_ignores_single_rewired_links():
    nets = (ht.models.rewired("rhg", 150, 300, rewirings=15, rng=seed) for seed in range(4))
    # Each of eight tables flags a node with probability at most 5%, so three is improbable.
    assert sum(ht.measure_motion(net, by_node=True).moves.any() for net in nets) < 3


def test_measure_motion_is_undecided_with_insufficient_data(moving_net):
    for net, expected_needs in (
        (moving_net[:23], "24 snapshots"),
        (moving_net[:0], "24 snapshots"),
        (
            rebuild_network(moving_net, list(moving_net[:100].snapshots()), window=7),
            "168 snapshots",
        ),
        (ht.models.moving(0.3, 12, 100, mean_degree=4), "20 nodes"),
        (rebuild_network(moving_net, [moving_net.links(0)] * 50), "links that change"),
    ):
        actual = ht.measure_motion(net)
        assert actual.verdict.eq("cannot tell").all()
        assert actual.moves.dtype == bool
        assert not actual.moves.any()
        assert actual[["h", "score", "drift"]].isna().all(axis=None)
        assert actual.needs.str.contains(expected_needs).all()
        assert ht.measure_motion(net, by_node=True).empty


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    nodes=st.integers(18, 40),
    steps=st.integers(22, 90),
    probability=st.sampled_from([0.002, 0.02, 0.3, 0.99]),
    every=st.sampled_from([1, 1, 2, 3]),
    repeats=st.sampled_from([1, 1, 4]),
    recipe=st.sampled_from([{}, {"cumulative": True}, {"window": 2}, {"min_degree": 3}]),
)
def test_measure_motion_columns_are_consistent_for_small_networks(
    nodes, steps, probability, every, repeats, recipe
):
    generator = StaticNetworkGenerator(np.random.default_rng(steps), nodes, steps)
    linked = generator.sample_independent_links(
        np.where(np.arange(steps) % every, 0, probability)[:, None]
    )
    actual = ht.measure_motion(generator.build_network(linked.repeat(repeats, axis=0), **recipe))
    assert actual.h.notna().equals(actual.moves)
    assert actual.verdict.eq("moves").equals(actual.moves)
    assert actual.needs[actual.verdict == "cannot tell"].ne("").all()


def test_measure_motion_rejects_invalid_arguments(moving_net):
    with pytest.raises(TypeError, match="TemporalNetwork"):
        ht.measure_motion(moving_net.hidden)
    with pytest.raises(ValueError, match="seed"):
        ht.measure_motion(moving_net, seed=-1)
    with pytest.raises(ValueError, match="period"):
        ht.measure_motion(moving_net, cycles=[1])
