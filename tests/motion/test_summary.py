"""``describe_motion`` says what the table holds, and no more."""

import numpy as np
import pytest

import hypertraj as ht
from still_networks import FAMILIES, StaticNetworkGenerator


@pytest.fixture(scope="module")
def net():
    return ht.models.moving(0.3, 200, 200, angle_step=0, temperature=0.4)


def test_describe_motion_reports_interval_and_null(net):
    motion = ht.measure_motion(net)
    headline, popularity, similarity, _ = ht.describe_motion(motion)
    kappa = motion.loc["kappa"]
    assert headline == "The nodes move in popularity. No motion is found in similarity."
    assert f"{kappa.h:.2f} (95% interval {kappa.h_low:.2f} to {kappa.h_high:.2f})" in popularity
    assert f"{kappa.excess:.0%} more" in popularity
    assert "anti-persistent" in popularity
    assert "on the null" in popularity
    assert "on the null" in similarity
    assert "H is" not in similarity


@pytest.mark.parametrize(
    ("low", "high", "expected_text"), [(0.4, 0.6, "cannot be told"), (0.55, 0.7, "(persistent)")]
)
def test_describe_motion_claims_persistence_only_if_interval_excludes_half(
    net, low, high, expected_text
):
    motion = ht.measure_motion(net).assign(h_low=low, h_high=high)
    assert expected_text in ht.describe_motion(motion)[1]


def test_describe_motion_mentions_window():
    static_net = FAMILIES["a window of 7"](StaticNetworkGenerator(np.random.default_rng(0)))
    paragraphs = ht.describe_motion(ht.measure_motion(static_net), static_net)
    assert paragraphs[0].startswith("Nothing moves")
    assert "window of 7" in paragraphs[-1]


def test_describe_motion_states_requirement_with_insufficient_data(net):
    assert ht.describe_motion(ht.measure_motion(net[:10])) == [
        "These data cannot tell whether the nodes move.",
        "It would take at least 24 snapshots with links; there are 10.",
    ]


def test_describe_motion_rejects_by_node_table(net):
    with pytest.raises(ValueError, match="by_node"):
        ht.describe_motion(ht.measure_motion(net, by_node=True))
