import networkx as nx
import pytest

import hypertraj as ht
from hypertraj.io.edge_lists import read_links
from hypertraj.io.options import TableOptions

WRITERS = {
    "net": nx.write_pajek,
    "gml": nx.write_gml,
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
}
GRAPH = nx.Graph([("a", "b c", {"weight": 2.5}), ("b c", "d", {"weight": 1.0})])


def sum_weights(path):
    edges = read_links(path, TableOptions())
    totals = {}
    for link, weight in zip(edges.names[edges.links], edges.weights, strict=True):
        pair = "-".join(sorted(link))
        totals[pair] = totals.get(pair, 0) + weight
    return totals


@pytest.mark.parametrize("extension", WRITERS)
def test_graph_file_is_read_alone_and_as_a_snapshot(tmp_path, extension):
    for number in (1, 2):
        WRITERS[extension](GRAPH, tmp_path / f"g{number}.{extension}")
    assert sum_weights(tmp_path / f"g1.{extension}") == {"a-b c": 2.5, "b c-d": 1}
    for reciprocal in (False, True):
        net = ht.read_temporal(tmp_path, reciprocal=reciprocal)
        assert list(net.nodes) == ["a", "b c", "d"]
        assert net.get_weights(1).tolist() == [2.5, 1]
    with pytest.raises(ValueError, match="no time column.*embed"):
        ht.read_temporal(tmp_path / f"g1.{extension}")


@pytest.mark.parametrize("extension", ["gml", "graphml", "gexf"])
def test_read_temporal_accepts_graph_file_with_times(tmp_path, extension):
    graph = nx.Graph([("a", "b", {"time": 1}), ("b", "c", {"time": 2}), ("c", "d", {"time": 2})])
    WRITERS[extension](graph, tmp_path / f"g.{extension}")
    assert list(ht.read_temporal(tmp_path / f"g.{extension}").sizes()) == [1, 2]


def test_read_temporal_accepts_gexf_spells(tmp_path):
    graph = nx.Graph([("a", "b", {"spells": [(1, 2), (4, 4)]}), ("b", "c", {"start": 2, "end": 3})])
    nx.write_gexf(graph, tmp_path / "g.gexf")
    assert list(ht.read_temporal(tmp_path / "g.gexf").sizes()) == [1, 2, 1, 1]


@pytest.mark.parametrize(
    "text",
    [
        "*Vertices 3\n*Edges\n1 2\n2 3\n",
        "% a comment\n*Network x\n*Vertices 3\n*Arcs\n1 2\n% 1 3\n*Edges\n2 3 1\n",
        '*vertices 3\r\n1 "x"\r\n2 "x"\r\n3 "y"\r\n*arcs\r\n*edges\r\n1 2\r\n2 3\r\n',
        "*Vertices 3\n*Edgeslist\n2 1 3\n",
        "*Vertices 3\n*Matrix\n0 1.0 0\n0 0 1\n0 0 0\n",
        "*Network x\n*Vertices 3\n*Edges\n1 2\n2 3\n*Partition p\n*Vertices 3\n1\n1\n2\n",
    ],
)
def test_pajek_variants_give_the_same_links(tmp_path, text):
    (tmp_path / "g.txt").write_text(text)
    assert sum_weights(tmp_path / "g.txt") == {"1-2": 1, "2-3": 1}


def test_gml_accepts_repeated_links_and_no_labels(tmp_path):
    edge = "edge [ source 1 target 2 value 3 ]"
    (tmp_path / "g.gml").write_text(f"graph\n[ node [ id 1 ] node [ id 2 ] {edge} {edge} ]")
    assert sum_weights(tmp_path / "g.gml") == {"1-2": 6}


@pytest.mark.parametrize("extension", WRITERS)
def test_malformed_graph_file_raises_value_error(tmp_path, extension):
    (tmp_path / f"g.{extension}").write_text("*Vertices 2\n*Edges\n1\n")
    with pytest.raises(ValueError, match=f"g.{extension} cannot be read as"):
        ht.embed(tmp_path / f"g.{extension}")
