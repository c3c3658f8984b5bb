from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hypertraj as ht
from hypertraj.models import ActivityModel, crossover_time, memory_weights, memoryless_activity
from memory import simulate_naively

K0 = np.array([9.0, 0, 1, 2, 0.5])
small_models = st.builds(
    ActivityModel,
    st.integers(2, 8),
    m=st.integers(1, 4),
    alpha=st.floats(0.01, 1),
    growing=st.booleans(),
)


def test_mean_field_matches_equation_2_without_memory():
    k = ActivityModel(5, m=2, k0=K0).mean_field(50, method="predictor-corrector", substeps=20)
    t0 = K0.sum() / 4
    for node, k0 in enumerate(K0):
        expected = memoryless_activity(k.time + t0, 5, 2, k0=k0, t0=t0)
        np.testing.assert_allclose(k[:, node], expected, atol=0.05**2)


def test_crossover_time_equalises_terms_of_equation_2():
    t = crossover_time(300, 4, k0=7, t0=3)
    assert memoryless_activity(t, 300, 4, k0=7, t0=3) == pytest.approx(2 * (2 * 4 * t / 300))


@pytest.mark.parametrize("growing", [False, True])
def test_mean_field_matches_full_coupled_system(growing):
    all_k0 = np.append(K0, np.full(30 * growing, K0.mean()))

    def compute_rates(t, k):
        is_born = np.arange(len(k)) < 5 + t
        return is_born * (3 / is_born.sum() + 3 * k / (k @ is_born))

    expected = ht.solve_caputo(compute_rates, all_k0, 0.6, np.arange(31), method="predictor")
    expected[np.arange(len(all_k0)) >= 5 + np.arange(31)[:, None]] = np.nan
    model = ActivityModel(5, m=3, alpha=0.6, k0=K0, growing=growing)
    np.testing.assert_allclose(model.mean_field(30), expected, rtol=1e-10)
    np.testing.assert_allclose(model.mean_field(30, [3, 0]), expected[:, [3, 0]], rtol=1e-10)


@pytest.mark.parametrize("growing", [False, True])
@pytest.mark.parametrize("alpha", [0.1, 0.5, 1])
def test_ensemble_mean_matches_mean_field(alpha, growing):
    model = ActivityModel(5, m=3, alpha=alpha, k0=K0, growing=growing)
    nodes = [0, 1, 6 if growing else 4]
    runs = model.ensemble(40, 3000, nodes).sel(time=[3, 10, 40])
    z = (runs.mean("run") - model.mean_field(40, nodes)) / runs.std("run") * 3000**0.5
    assert z.count() == 9
    assert abs(z).max() < 4


def test_simulate_matches_direct_summation_in_distribution():
    model, rng = ActivityModel(5, m=1, alpha=0.4, k0=K0 / 10), np.random.default_rng(0)
    actual = [(model.simulate(12, rng).pairs == 0).sum() for _ in range(1500)]
    expected = [(simulate_naively(model, 12, rng) == 0).sum() for _ in range(1500)]
    assert stats.ks_2samp(actual, expected, method="asymp").pvalue > 0.001
    assert stats.levene(actual, expected).pvalue > 0.001


@given(small_models, st.integers(1, 40))
def test_activity_equals_weighted_count_of_past_events(model, steps):
    run, node_count = model.simulate(steps), model.population(steps)
    assert (run.pairs.max(axis=(1, 2)) < model.population(np.arange(steps))).all()
    endpoint_counts = np.array(
        [np.bincount(step.ravel(), minlength=node_count) for step in run.pairs]
    )
    expected = 1 + memory_weights(steps, model.alpha)[::-1] @ endpoint_counts
    np.testing.assert_allclose(run.activity()[-1], expected, rtol=1e-9)
    np.testing.assert_allclose(run.activity([1, 0, 1])[-1], expected[[1, 0, 1]], rtol=1e-9)


def test_weights_and_network_include_initial_graph_and_events():
    initial_links = [[0, 1], [2, 1]]
    model = ActivityModel(12, m=3, alpha=0.5, links=initial_links)
    assert model.k0[:4].tolist() == [1, 2, 1, 0]
    run = model.simulate(30)

    def count_links(pairs):
        return Counter(tuple(sorted(pair)) for pair in pairs if pair[0] != pair[1])

    expected = count_links(initial_links + run.events[:, 1:].tolist())
    assert {(a, b): w for a, b, w in run.weights().values} == expected
    assert set(map(tuple, run.network(cumulative=True).links(29))) == set(expected)
    assert set(map(tuple, run.network().links(7))) == set(count_links(run.pairs[7].tolist()))


def test_ensemble_is_determined_by_seed():
    model = ActivityModel(20, alpha=0.5)
    first, same_seed, different_seed = (model.ensemble(10, 2, rng=seed) for seed in (1, 1, 2))
    assert first.equals(same_seed) and not first.equals(different_seed)
    assert not np.array_equal(first[0], first[1])
    np.testing.assert_allclose(first[0], model.simulate(10, 1).activity())


@pytest.mark.parametrize("alpha", [0.3, 0.5])
def test_activity_peaks_only_in_a_growing_network(alpha):
    fixed, grown = (
        ActivityModel(10, alpha=alpha, k0=10, growing=growing).mean_field(300, 0)[:, 0]
        for growing in (False, True)
    )
    assert (fixed.diff("time") > 0).all()
    assert 1 < grown.values.argmax() < 100


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ActivityModel(1), "n must"),
        (lambda: ActivityModel(m=2.5), "m must"),
        (lambda: ActivityModel(alpha=0), "alpha must"),
        (lambda: ActivityModel(k0=0), "k0 must"),
        (lambda: ActivityModel(k0=np.nan), "k0 must"),
        (lambda: ActivityModel(2, k0=[1, -1]), "k0 must"),
        (lambda: ActivityModel(k0=[1, 2]), "1000 numbers"),
        (lambda: ActivityModel(3, links=[[0, 3]]), "links must"),
        (lambda: ActivityModel().simulate(0), "steps must"),
        (lambda: ActivityModel().simulate(10**9), "limit"),
        (lambda: ActivityModel().ensemble(1000, 1000), "limit"),
        (lambda: ActivityModel().mean_field(5, [-1]), "nodes must"),
        (lambda: ActivityModel(m=1).simulate(200_001).network(), "at most"),
        (lambda: crossover_time(10, 1, t0=0), "must be positive"),
        (lambda: ht.models.fractional_time(-1, 0.5), "non-negative"),
    ],
)
def test_activity_model_rejects_invalid_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
