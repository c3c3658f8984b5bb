import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import hypertraj as ht


def test_disc_draws_same_links_from_graph_and_array():
    nodes = np.array(["a", "b", "c"], dtype=object)
    coordinates = ht.Coordinates.on_disc(
        nodes, np.array([1.0, 2, 3]), np.array([0.0, 2, 4]), 2, 0.02
    )
    links = np.array([("a", "c"), ("c", "absent")], dtype=object)
    expected = (coordinates.r * np.exp(1j * coordinates.theta))[[0, 2]]
    for graph in (links, nx.Graph(links.tolist())):
        (segment,) = ht.plot.disc(coordinates, graph).collections[0].get_segments()
        np.testing.assert_allclose(segment @ [1, 1j], expected)


@pytest.fixture(scope="module")
def snapshot(usair_trajectories):
    return usair_trajectories.sel(time="2001-01-03")


def test_disc_omits_absent_nodes_of_snapshot(snapshot, usair):
    assert snapshot.theta.isnull().any()
    for graph in (usair, usair[2]):
        links, scatter = ht.plot.disc(snapshot, graph).collections
        assert len(links.get_segments()) == usair[2].number_of_edges()
        np.testing.assert_allclose(
            scatter.get_offsets() @ [1, 1j], snapshot.r * np.exp(1j * snapshot.theta)
        )


def test_disc_rejects_multiple_snapshots(usair_trajectories):
    with pytest.raises(ValueError, match=r"181 snapshots; choose one, as in tracks.isel"):
        ht.plot.disc(usair_trajectories)


def test_disc_legend_colours_match_node_categories(snapshot):
    nodes = pd.DataFrame({"kind": ["_hub", "$x^$"], "label": ["Chicago", None]}, ["ORD", "SEA"])
    ax = ht.plot.disc(snapshot, nodes=nodes, colour="kind", labels=["ORD", "SEA"])
    ax.figure.canvas.draw()
    legend = ax.get_legend()
    entries = zip(legend.get_texts(), legend.legend_handles, strict=True)
    legend_colours = {text.get_text(): to_hex(handle.get_color()) for text, handle in entries}
    node_colours = dict(zip(snapshot.node.values, ax.collections[0].get_facecolors(), strict=True))
    for node, kind in [("ORD", "_hub"), ("SEA", "$x^$"), ("BOS", "not given")]:
        assert to_hex(node_colours[node]) == legend_colours[kind]
    assert [text.get_text() for text in ax.texts] == ["Chicago", "SEA"]


def test_disc_aligns_series_by_name_and_rejects_unknown_column(snapshot):
    airports = ht.datasets.airports()
    (scatter,) = ht.plot.disc(snapshot, colour=airports.longitude[::-1]).collections
    np.testing.assert_array_equal(scatter.get_array(), airports.longitude[snapshot.node.values])
    with pytest.raises(ValueError, match="no column 'height'.*'state'"):
        ht.plot.disc(snapshot, nodes=airports, colour="height")
