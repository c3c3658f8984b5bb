"""Valid but degenerate networks give a result or ``InsufficientDataError``, and no other error."""

import numpy as np
import pytest

import hypertraj as ht
from hypertraj._utils.errors import SizeLimitError
from hypertraj.motion import curves
from hypertraj.temporal.recipe import Recipe

NODE_COUNT = 30
PAIRS = np.transpose(np.triu_indices(NODE_COUNT, 1))
LINKS = PAIRS[::3]
ONE_LINK = PAIRS[:1]
NO_LINKS = PAIRS[:0]

# Each case is a node count and a list of snapshots.
TOO_FEW_NONEMPTY_SNAPSHOTS = {
    "no snapshots": (NODE_COUNT, []),
    "no nodes": (0, [NO_LINKS] * 50),
    "no links": (NODE_COUNT, [NO_LINKS] * 50),
    "only self-loops": (2, [np.array([[1, 1]])] * 50),
    "one snapshot": (NODE_COUNT, [LINKS]),
    "only the first nonempty": (NODE_COUNT, [LINKS] + [NO_LINKS] * 49),
    "only the middle nonempty": (NODE_COUNT, [NO_LINKS] * 25 + [LINKS] + [NO_LINKS] * 24),
    "only the last nonempty": (NODE_COUNT, [NO_LINKS] * 49 + [LINKS]),
}
NO_LINK_CHANGES = {
    "identical snapshots": (NODE_COUNT, [LINKS] * 50),
    "identical snapshots after a gap": (NODE_COUNT, [NO_LINKS] * 200 + [LINKS] * 8),
    "two nodes": (2, [ONE_LINK] * 50),
    "two nodes, linked in alternate snapshots": (2, [ONE_LINK, NO_LINKS] * 25),
}
ALL_CASES = TOO_FEW_NONEMPTY_SNAPSHOTS | NO_LINK_CHANGES
RECIPES = {
    "default": Recipe(),
    "window": Recipe(window=3),
    "cumulative": Recipe(cumulative=True),
    "filtered": Recipe(min_degree=3, largest_component=True),
    "all nodes filtered out": Recipe(min_degree=NODE_COUNT),
}


def make_network(case, recipe="default"):
    node_count, snapshots = ALL_CASES[case]
    return ht.TemporalNetwork.from_snapshots(range(node_count), snapshots, recipe=RECIPES[recipe])


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("case", ALL_CASES)
def test_motion_is_undecided_for_degenerate_network(case, recipe):
    net = make_network(case, recipe)
    study = ht.controls.study_motion(net)
    assert study.by_lag.empty and study.by_node.empty
    for summary in (study.summary, ht.measure_motion(net)):
        assert summary.verdict.eq("cannot tell").all()
        assert summary.needs.str.startswith("at least").all()


@pytest.mark.parametrize("case", TOO_FEW_NONEMPTY_SNAPSHOTS)
def test_change_points_raises_with_too_few_nonempty_snapshots(case):
    with pytest.raises(ht.InsufficientDataError, match="need 8 snapshots with links"):
        ht.change_points(make_network(case))


def test_change_points_raises_if_recipe_removes_all_links():
    with pytest.raises(ht.InsufficientDataError, match="min_degree=30 removes them all"):
        ht.change_points(make_network("identical snapshots", "all nodes filtered out"))


@pytest.mark.parametrize("case", NO_LINK_CHANGES)
def test_change_points_flags_nothing_without_link_changes(case):
    net = make_network(case)
    scores = ht.change_points(net)
    assert len(scores) == len(net)
    assert not scores.changed.any()


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("case", ALL_CASES)
def test_change_points_raises_only_insufficient_data_error(case, recipe):
    net = make_network(case, recipe)
    try:
        scores = ht.change_points(net)
    except ht.InsufficientDataError:
        return
    assert len(scores) == len(net)


@pytest.mark.parametrize("arguments", [{"seed": -1}, {"cycles": [1]}])
def test_measure_motion_raises_plain_value_error_for_invalid_argument(arguments):
    with pytest.raises(ValueError, match="seed|cycles") as raised:
        ht.measure_motion(make_network("no links"), **arguments)
    assert raised.type is ValueError


def test_measure_motion_propagates_size_limit_error_from_embedding(monkeypatch):
    def raise_size_limit_error(*_):
        raise SizeLimitError("too many nodes")

    monkeypatch.setattr(curves, "compute_side_weights", raise_size_limit_error)
    rng = np.random.default_rng(0)
    snapshots = [PAIRS[rng.random(len(PAIRS)) < 0.3] for _ in range(50)]
    with pytest.raises(SizeLimitError, match="too many nodes"):
        ht.measure_motion(ht.TemporalNetwork.from_snapshots(range(NODE_COUNT), snapshots))
