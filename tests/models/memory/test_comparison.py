import numpy as np
import pytest

from hypertraj.models import compare_kernels, memory_weights

STEPS = 400
AGES = np.arange(STEPS)
KERNELS = {
    "power law": memory_weights(STEPS, 0.3),
    "exponential": 0.5 ** (AGES / 10),
    "none": np.ones(STEPS),
}


def simulate_events(weights, seed, k0=0.05, n=1000, m=20, both_ends=False):
    """Sample events by the model's definition, summing the full history at each step."""
    rng = np.random.default_rng(seed)
    oldest_first = weights[::-1].copy()
    endpoint_counts = np.zeros((len(weights), n))
    events = []
    for step in range(len(weights)):
        activity = k0 + oldest_first[len(weights) - step :] @ endpoint_counts[:step]
        pairs = rng.choice(n, (m, 2), p=activity / activity.sum())
        if not both_ends:
            pairs[:, 0] = rng.integers(n, size=m)
        endpoint_counts[step] = np.bincount(pairs.ravel(), minlength=n)
        events.append(np.column_stack([np.full(m, step), pairs]))
    return np.concatenate(events)


def list_unrejected_kernels(table):
    return table.index[~table["rejected"]].tolist()


@pytest.mark.parametrize("both_ends", [False, True])
@pytest.mark.parametrize(
    ("kernel", "parameter", "value"),
    [("power law", "alpha", 0.3), ("exponential", "half_life", 10)],
)
def test_compare_kernels_rejects_all_but_true_decaying_kernel(kernel, parameter, value, both_ends):
    events = simulate_events(KERNELS[kernel], 0, both_ends=both_ends)
    table = compare_kernels(events, both_ends=both_ends)
    assert list_unrejected_kernels(table) == [kernel]
    assert table.loc[kernel, parameter] == pytest.approx(value, rel=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_compare_kernels_finds_no_decay_in_data_without_decay(seed):
    assert "none" in list_unrejected_kernels(
        compare_kernels(simulate_events(KERNELS["none"], seed))
    )
    heterogeneous_k0 = np.random.default_rng(seed).pareto(1.5, 1000)
    assert "none" in list_unrejected_kernels(
        compare_kernels(simulate_events(np.zeros(STEPS), seed, heterogeneous_k0))
    )


@pytest.mark.parametrize("both_ends", [False, True])
def test_compare_kernels_score_matches_definition(both_ends):
    events = simulate_events(KERNELS["exponential"][:90], 0, n=40, m=4)
    row = compare_kernels(events, both_ends=both_ends).loc["exponential"]
    rate = np.log(2) / row["half_life"]
    b = -np.diff(np.exp(-rate * AGES)) / rate
    steps, scores = [], []
    for step, source, target in events:
        past_events = events[events[:, 0] < step]
        seen_nodes = np.unique(past_events[:, 1:])
        if source != target and source in seen_nodes and target in seen_nodes:
            k = row["k0"] + np.bincount(
                past_events[:, 1:].ravel(), b[step - 1 - past_events[:, 0]].repeat(2)
            )
            relative_activity = k[[source, target]] / k[seen_nodes].mean()
            steps.append(step)
            scores.append(
                np.log(relative_activity.prod() if both_ends else relative_activity.mean())
            )
    held_out = np.array(steps) >= steps[int(2 / 3 * (len(steps) - 1))]
    assert row["score"] == pytest.approx(np.array(scores)[held_out].mean(), abs=1e-9)


def test_compare_kernels_parameters_ignore_held_out_events():
    events = simulate_events(KERNELS["power law"], 1, n=200)
    changed = events.copy()
    is_late = changed[:, 0] >= 300
    changed[is_late, 1:] = (changed[is_late, 1:] + 1) % 200
    before, after = compare_kernels(events), compare_kernels(changed)
    parameter_columns = ["alpha", "half_life", "k0"]
    np.testing.assert_allclose(after[parameter_columns], before[parameter_columns], rtol=1e-6)
    assert (after["score"] < before["score"]).all()


def test_compare_kernels_rejects_short_stream_and_invalid_held_out():
    with pytest.raises(ValueError, match="in 20 or more steps"):
        compare_kernels(simulate_events(KERNELS["none"][:30], 0, n=50))
    with pytest.raises(ValueError, match="held_out"):
        compare_kernels(np.zeros((100, 3), int), held_out=1)
