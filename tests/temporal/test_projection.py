import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hypertraj as ht


@given(
    st.integers(0, 999),
    st.sampled_from(["source", "target"]),
    st.sampled_from([{}, {"window": 2}, {"cumulative": True}]),
    st.sampled_from([None, 2]),
)
def test_projection_matches_networkx(seed, side, recipe, min_weight):
    rng = np.random.default_rng(seed)
    # Both columns count from 0, so that user 3 and item 3 would merge.
    rows = pd.DataFrame(
        {
            "time": np.arange(80) % 4,
            "source": rng.integers(9, size=80),
            "target": rng.integers(6, size=80),
        }
    )
    net = ht.read_temporal(rows, project=side, min_weight=min_weight, **recipe)
    assert net.nodes.tolist() == sorted(set(rows[side]))
    window = 4 if recipe.get("cumulative") else recipe.get("window", 1)
    partner = "target" if side == "source" else "source"
    for step in range(4):
        recent = rows[rows["time"].between(step - window + 1, step)]
        two_mode = nx.Graph(
            zip(recent[side], "partner " + recent[partner].astype(str), strict=True)
        )
        projected = nx.bipartite.weighted_projected_graph(two_mode, set(recent[side]))
        expected = {
            (min(pair), max(pair)): weight
            for *pair, weight in projected.edges(data="weight")
            if weight >= (min_weight or 0)
        }
        pairs = map(tuple, net.nodes[net.links(step)].tolist())
        assert dict(zip(pairs, net.get_weights(step), strict=True)) == expected


def test_projection_past_size_limit_is_refused_before_it_is_built():
    rows = pd.DataFrame({"time": np.arange(400_000) % 2, "source": np.arange(400_000), "target": 0})
    with pytest.raises(ValueError, match="39,999,800,000 pairs, and the limit is 50,000,000"):
        ht.read_temporal(rows, project="source")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"project": "users"}, "project must be"),
        ({"project": "source", "reciprocal": True}, "reciprocal"),
    ],
)
def test_read_temporal_rejects_invalid_projection(options, message):
    with pytest.raises(ValueError, match=message):
        ht.read_temporal([("a", "x", 0), ("b", "x", 1)], **options)
