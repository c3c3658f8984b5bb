import numpy as np
import pandas as pd
import pytest

import hypertraj as ht
from hypertraj.survey.measurements.new_links import (
    compute_dyadic_standard_error,
    rank_new_links,
    summarise,
)

NODE_COUNT = 100
NODES = np.arange(NODE_COUNT)


def make_growing_ring(extra_links):
    """Link each node to its six nearest, and add one of the extra links in each snapshot."""
    ring = np.concatenate(
        [np.column_stack([NODES, (NODES + gap) % NODE_COUNT]) for gap in (1, 2, 3)]
    )
    snapshots = [
        np.concatenate([ring, extra_links[:count]]) for count in range(len(extra_links) + 1)
    ]
    return ht.TemporalNetwork.from_snapshots(range(NODE_COUNT), snapshots)


@pytest.mark.parametrize(("gap", "low", "high"), [(4, 0.9, 1), (50, 0, 0.5)])
def test_rank_new_links_ranks_near_links_above_far_links(gap, low, high):
    endpoints = 4 * np.arange(12)
    ranks = rank_new_links(make_growing_ring(np.column_stack([endpoints, endpoints + gap])), jobs=1)
    assert sorted(ranks["i"]) == endpoints[4:].tolist()  # each link of the last two thirds, once
    assert low < ranks["distance"].mean() < high


def test_summarise_gives_nan_without_new_links():
    static_net = ht.TemporalNetwork.from_snapshots(
        range(NODE_COUNT), 12 * [make_growing_ring(np.empty((0, 2), int)).links(0)]
    )
    actual = summarise(rank_new_links(static_net, jobs=1)).iloc[0]
    assert actual["links"] == 0 and pd.isna(actual["distance"]) and pd.isna(actual["error"])


def test_dyadic_standard_error_matches_simulation_with_node_effects():
    rng = np.random.default_rng(0)
    endpoints = rng.integers(200, size=(1000, 2))
    samples = [
        rng.normal(size=200)[endpoints].sum(axis=1) + rng.normal(size=1000) for _ in range(400)
    ]
    error = np.mean([compute_dyadic_standard_error(values, endpoints) for values in samples])
    # The spread of 400 means is known to 3.5%. Taking the links as independent would give 0.37 of it.
    assert error == pytest.approx(np.std(np.mean(samples, axis=1)), rel=0.15)
