import tarfile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hypertraj as ht
from hypertraj.embedding.inputs import to_edge_list

# Users and items have overlapping numbers.
PAIRS = [(1, 1), (2, 1), (1, 2), (2, 2), (3, 2), (3, 3)]
EXPECTED = {"source": {"12": 2, "13": 1, "23": 1}, "target": {"12": 2, "23": 1}}
TEMPLATES = {
    "user and item": ("user_id,item_id,timestamp", "{u},{v},1700000000"),
    "reversed": ("Paper ID;Author;year", "{v};{u};2020"),
    "rating between": ("userId,rating,movieId,date", "{u},4.5,{v},2024-01-01"),
    "whitespace": ("customer product time", "{u} {v} 1"),
    "commented": ("# user item time", "{u} {v} 1"),
    "KONECT": ("% bip unweighted", "{u} {v} 1 1700000000"),
    "JODIE": ("user_id,item_id,timestamp,state_label,features", "{u},{v},0.0,0,0.1,0.2,0.3"),
}
MATRIX = np.zeros((4, 6))
MATRIX[tuple(np.transpose(PAIRS))] = 1
GRAPH = nx.Graph()
GRAPH.add_nodes_from(["i1", "i2", "i3"], bipartite=1)
GRAPH.add_nodes_from(["u1", "u2", "u3"], bipartite=0)
GRAPH.add_edges_from([(f"u{u}", f"i{v}") for u, v in PAIRS], time=1)


def format_pair(names):
    return "".join(sorted(str(name)[-1] for name in names))


def get_weights_by_pair(net):
    return dict(zip(map(format_pair, net.nodes[net.links(0)]), net.get_weights(0), strict=True))


def count_embedded_pairs(graph, **options):
    edges = to_edge_list(graph, options)
    return pd.Series(map(format_pair, edges.names[edges.links])).value_counts().to_dict()


def write_table(path, header, row):
    path.write_text("\n".join([header, *(row.format(u=u, v=v) for u, v in PAIRS)]))
    return path


@pytest.mark.parametrize("layout", TEMPLATES)
def test_two_mode_table_requires_project(tmp_path, layout):
    path = write_table(tmp_path / "links.txt", *TEMPLATES[layout])
    for read in (ht.read_temporal, ht.embed):
        with pytest.raises(ValueError, match="two-mode.*project='source'"):
            read(path)
    for side, expected in EXPECTED.items():
        assert get_weights_by_pair(ht.read_temporal(path, project=side)) == expected
        assert count_embedded_pairs(path, project=side) == expected
    assert count_embedded_pairs(path, project="source", min_weight=2) == {"12": 2}


@pytest.mark.parametrize("header", ["author paper", "% bip unweighted", "*Vertices 6 3\n*Edges"])
def test_two_mode_snapshot_directory_requires_project(tmp_path, header):
    for number in (1, 2):
        text = "".join(f"{u} {v + 3}\n" for u, v in PAIRS)
        (tmp_path / f"{number}.txt").write_text(f"{header}\n{text}")
    with pytest.raises(ValueError, match="two-mode.*project="):
        ht.read_temporal(tmp_path)
    assert get_weights_by_pair(ht.read_temporal(tmp_path, project="source")) == EXPECTED["source"]


@pytest.mark.parametrize("side", EXPECTED)
def test_project_accepts_in_memory_sources(side):
    frame = pd.DataFrame(MATRIX).rename(index="u{}".format, columns="i{}".format)
    temporal_sources = [GRAPH, [GRAPH], [nx.DiGraph(PAIRS)], [(u, v, 1) for u, v in PAIRS]]
    for source in [*temporal_sources, [MATRIX], [MATRIX[:, :4]], [frame], MATRIX[None]]:
        assert get_weights_by_pair(ht.read_temporal(source, project=side)) == EXPECTED[side]
    for graph in (GRAPH, nx.DiGraph(PAIRS), PAIRS, np.array(PAIRS), sparse.csr_array(MATRIX)):
        assert count_embedded_pairs(graph, project=side) == EXPECTED[side]


def test_two_mode_archive_is_rejected_before_it_is_unpacked(tmp_path):
    (tmp_path / "out.x").write_text(
        "% bip unweighted\n" + "".join(f"{i} 1 1 1\n" for i in range(50_000))
    )
    path = tmp_path / "x.tar.gz"
    with tarfile.open(path, "w:gz") as archive:
        archive.add(tmp_path / "out.x", "x/out.x")
    path.write_bytes(path.read_bytes()[:-100])
    for read in (ht.read_temporal, ht.embed):
        with pytest.raises(ValueError, match="two-mode"):
            read(path)


def test_project_reads_both_triangles_of_symmetric_matrix():
    assert get_weights_by_pair(ht.read_temporal([np.ones((2, 2))], project="source")) == {"01": 2}


def test_project_rejects_sources_without_sides(read_content):
    with pytest.raises(ValueError, match="bipartite=0"):
        ht.read_temporal([nx.path_graph(3)], project="source")
    with pytest.raises(ValueError, match="bipartite=0"):
        ht.embed(nx.path_graph(3), project="source")
    with pytest.raises(ValueError, match="declares one kind"):
        read_content("% sym positive\n1 2 1 5\n", "out.net", project="source")
    with pytest.raises(ValueError, match="reciprocal must be False"):
        ht.read_temporal(GRAPH, project="source", reciprocal=True)
    with pytest.raises(ValueError, match="project must be 'source' or 'target', got 'user'"):
        ht.embed(PAIRS, project="user")


def test_one_mode_table_may_have_item_column():
    frame = pd.DataFrame({"user": [1], "friend": [2], "group": [3]})
    assert count_embedded_pairs(frame) == {"12": 1}


@pytest.mark.parametrize("prefix", ["", "n"])
@pytest.mark.parametrize("header", ["person_a,person_b,country,group", "partner,country,product,x"])
def test_attributes_of_one_mode_links_are_not_two_mode(tmp_path, header, prefix):
    graph = nx.karate_club_graph()
    links = [*graph.edges, *((v, u) for u, v in graph.edges)]
    path = tmp_path / "links.csv"
    rows = "".join(f"{prefix}{u},{prefix}{v},k{u % 3},g{v % 2},2024-01-01\n" for u, v in links)
    path.write_text(f"{header},date\n{rows}")
    with pytest.warns(UserWarning, match="has times"):
        assert len(ht.embed(path).nodes) == 34
    with pytest.raises(ValueError, match="node columns cannot be identified.*--columns"):
        ht.read_temporal(path)
    assert list(ht.read_temporal(path, columns="5,1,2").sizes()) == [78]


def test_two_mode_columns_may_follow_a_row_id(tmp_path):
    path = write_table(tmp_path / "links.csv", "review,user,item,year", "{u}{v},{u},{v},2020")
    assert get_weights_by_pair(ht.read_temporal(path, project="source")) == EXPECTED["source"]
