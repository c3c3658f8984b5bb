from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from hypertraj.models import ActivityModel, estimate_alpha, link_events, memory_weights
from hypertraj.models.caputo.kernel import compute_power_law_modes
from hypertraj.models.memory.likelihood import EventLikelihood


@pytest.fixture(scope="module")
def run():
    return ActivityModel(300, alpha=0.5, k0=0.1).simulate(300)


def test_likelihood_matches_sum_over_all_pairs():
    events = ActivityModel(4, m=4, alpha=0.4, k0=0.2, growing=True).simulate(60).events
    events = events[events[:, 0] % 7 != 3]
    actual, k0 = EventLikelihood(events).compute_profile(compute_power_law_modes(0.3, 60))
    b, expected = memory_weights(60, 0.3), []
    for step, source, target in events:
        past_events = events[events[:, 0] < step]
        seen_nodes = np.unique(past_events[:, 1:])
        if source != target and source in seen_nodes and target in seen_nodes:
            k = k0 + np.bincount(
                past_events[:, 1:].ravel(), b[step - 1 - past_events[:, 0]].repeat(2)
            )
            mean_pair = np.mean([k[i] + k[j] for i, j in combinations(seen_nodes, 2)])
            expected.append(np.log((k[source] + k[target]) / mean_pair))
    np.testing.assert_allclose(actual, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("alpha", "growing"), [(0.1, False), (0.4, True), (0.7, False), (1, False)]
)
def test_estimate_alpha_recovers_true_alpha(alpha, growing):
    model = ActivityModel(5000, m=50, alpha=alpha, k0=0.2, growing=growing)
    fit = estimate_alpha(model.simulate(1000).events)
    assert fit.alpha == pytest.approx(alpha, abs=0.05)
    assert fit.low <= fit.alpha <= fit.high < fit.low + 0.1


def test_estimate_alpha_intervals_have_nominal_coverage():
    model = ActivityModel(100, alpha=0.4, k0=0.1)
    fits = [estimate_alpha(model.simulate(150, seed).events, level=0.8) for seed in range(100)]
    min_count, max_count = stats.binom.interval(0.999, 100, 0.8)
    assert min_count <= sum(fit.low <= 0.4 <= fit.high for fit in fits) <= max_count


def test_estimate_alpha_interval_is_robust_to_duplicated_events(run):
    original, duplicated = estimate_alpha(run.events), estimate_alpha(run.events.repeat(16, axis=0))
    # Treating the 16 copies as independent would divide the width by 4.
    assert duplicated.high - duplicated.low > (original.high - original.low) / 2


def test_estimate_alpha_is_invariant_to_order_direction_labels_and_time_origin(run):
    changed = np.random.default_rng(0).permutation(run.events)[:, [0, 2, 1]]
    changed = changed * [1, -(10**12), -(10**12)] + 10**9
    assert estimate_alpha(changed).alpha == pytest.approx(
        estimate_alpha(run.events).alpha, abs=1e-3
    )


def test_estimate_alpha_finds_no_decay_after_shuffling_steps(run):
    events = run.events
    assert estimate_alpha(events).high < 0.7
    events[:, 0] = np.random.default_rng(0).permutation(300)[events[:, 0]]
    assert estimate_alpha(events, level=0.999).high == 1


def test_estimate_alpha_interval_is_full_range_for_uniform_attachment():
    fit = estimate_alpha(ActivityModel(50, k0=1e12).simulate(300).events, level=0.999)
    assert (fit.low, fit.high) == (0.01, 1)


@pytest.mark.parametrize("recipe", [{}, {"cumulative": True}, {"window": 5}])
def test_estimate_alpha_counts_events_once_for_any_recipe(run, recipe):
    fit, direct = estimate_alpha(run.network(**recipe)), estimate_alpha(run.events)
    assert fit.n_events <= direct.n_events
    assert direct.low < fit.alpha < direct.high


def test_link_events_does_not_repeat_links_after_skipped_snapshot(run):
    net = run.network(cumulative=True)
    assert len(link_events(net.without([100]))) == len(run.weights())


@pytest.mark.parametrize(
    ("events", "message"),
    [
        (np.zeros((100, 2), int), "three integers"),
        (np.zeros((100, 3)), "three integers"),
        (np.zeros((0, 3), int), "at least 50"),
        (np.arange(300).reshape(-1, 3), "at least 50"),
        ([[0, 1, 2], [10**9, 1, 2]], "longer steps"),
        (np.broadcast_to(0, (10**8, 3)), "at most"),
    ],
)
def test_estimate_alpha_rejects_invalid_events(events, message):
    with pytest.raises(ValueError, match=message):
        estimate_alpha(events)
