"""The invariants of the degree-preserving null model."""

import pandas as pd
import pytest

import hypertraj as ht
from hypertraj.graphs import Graph
from hypertraj.survey.measurements.instrument import compute_degree_table


@pytest.fixture(scope="module")
def net():
    return ht.models.rewired("rhg", 300, 60, gamma=3, temperature=0.3)


def test_without_geometry_preserves_turnover_and_reduces_clustering(net):
    null = ht.controls.without_geometry(net)
    counts = ["links", "new_links", "gone_links"]
    pd.testing.assert_frame_equal(null.summary()[counts], net.summary()[counts])
    assert Graph(null.links(30)).mean_clustering() < Graph(net.links(30)).mean_clustering() / 3


def test_without_geometry_approximately_preserves_degree_series(net):
    real, null = (
        compute_degree_table(network).to_numpy()
        for network in (net, ht.controls.without_geometry(net))
    )
    # Partners drawn afresh would leave each degree off by about its square root.
    assert ((real - null) ** 2).mean() < real.mean() / 2


def test_without_geometry_preserves_degrees_of_static_graph(net):
    static = ht.TemporalNetwork.from_snapshots(net.nodes, [net.links(0)] * 3)
    pd.testing.assert_frame_equal(
        compute_degree_table(ht.controls.without_geometry(static)), compute_degree_table(static)
    )


def test_without_geometry_rejects_network_without_links(net):
    with pytest.raises(ValueError, match="no links"):
        ht.controls.without_geometry(net.without(slice(None)))
