import gzip
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypertraj.io.edge_lists import read_links
from hypertraj.io.options import TableOptions

KARATE = list(nx.karate_club_graph().edges)


@pytest.fixture(scope="module")
def read_name_pairs(tmp_path_factory):
    """Return a function that writes text to a file and reads its links as pairs of names."""
    directory = tmp_path_factory.mktemp("lists")

    def write_and_read(text, name="g.edge", **options):
        (directory / name).write_bytes(text.encode())
        edge_list = read_links(directory / name, TableOptions(**options))
        return edge_list.names[edge_list.links].tolist()

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        "a b\nb c\n",
        "a b\rb c",
        "# comment\n  a\tb  ignored words\n#x y\n\nb c 3\r\n",
        "#Nodes: 3 Edges: 2\na b\n#a c\nb c\n#end\n",
        "% sym unweighted\n% 2 3 3\na b\nb c\n",
        "a b {'w': 1, 'x': 2}\nb c {'w': 1, 'x': 2}\n",
        "a b 0\nb c 0\n",
        "source target\na b\nb c\n",
        "# FromNodeId\tToNodeId\na\tb\nb\tc\n",
        "label\t\tfrom\tto\nx\t\ta\tb\ny\t\tb\tc\n",
        "\ufeffa,b\nb,c\n",
        "a, b\nb, c\n",
        "a , b , 1\nb , c , 2\n",
        "Source;Target\na;b\nb;c\n;\n",
        "My links\nweight,from,to\n1,a,b\n2,b,c\n",
        "kind of tie\tfrom\tto\nold friend\ta\tb\nkin\tb\tc\n",
    ],
)
def test_read_links_accepts_format_variants(read_name_pairs, text):
    assert read_name_pairs(text) == [["a", "b"], ["b", "c"]]


@pytest.mark.parametrize("name", ["{}", "sp|P{}|X", "({},0)", "Doe,{}", "a;{}", "#{}", "é{}"])
@pytest.mark.parametrize(
    "line", ["{} {}", "{} {}\t1.0", "{}\t{} 1,5", "{} {} {{}}", " {}\t \t{}\t"]
)
def test_read_links_takes_first_two_whitespace_separated_tokens(read_name_pairs, name, line):
    links = [[name.format(a), name.format(b)] for a, b in KARATE]
    assert read_name_pairs("".join(line.format(*link) + "\n" for link in links)) == links


@given(st.data())
def test_read_links_matches_str_split_on_ragged_lines(read_name_pairs, data):
    whitespace = st.text(" \t", min_size=1, max_size=3)
    trailing_fields = st.sampled_from(["", "1", "0.5 x", "{'w': 1, 'x': 2}", "a;b"])
    lines = [
        f"{a}{data.draw(whitespace)}{b}{data.draw(whitespace)}{data.draw(trailing_fields)}"
        for a, b in KARATE[:20]
    ]
    assert read_name_pairs("\n".join(lines)) == [line.split()[:2] for line in lines]


def test_read_links_tells_mixed_whitespace_from_names_with_spaces_in_tsv(read_name_pairs):
    assert read_name_pairs("1\t2 5\n2\t3 6\n", "g.tsv") == [["1", "2"], ["2", "3"]]
    assert read_name_pairs("Ann Lee\tBo\t\t1\n", "g.tsv") == [["Ann Lee", "Bo"]]


def test_read_links_accepts_name_starting_with_hash(read_name_pairs):
    assert read_name_pairs("#tag a\na b\n") == [["#tag", "a"], ["a", "b"]]


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_read_links_accepts_spaces_in_names_unless_ambiguous(read_name_pairs, delimiter):
    links = [["Ann Lee", "Bo Li"], ["Bo Li", "Cy Ng"]]
    assert read_name_pairs("\n".join(map(delimiter.join, links))) == links

    ambiguous_links = [["Ann Lee", "Bo Li"], ["Cy Ng", "Di Wu"]]
    text = "\n".join(map(delimiter.join, ambiguous_links))
    with pytest.raises(ValueError, match="could be separated by whitespace or by"):
        read_name_pairs(text)
    assert (
        read_name_pairs(text, separator=delimiter)
        == read_name_pairs(text, name="g.csv")
        == ambiguous_links
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a b\n\nc\nd e\n", "line 3: expected two names"),
        ("(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}\n", "line 1: a name contains a space"),
        ('"New York" "Boston"\n', "line 1: a name contains a space"),
        ("from to weight\na b 1\nb c many\n", "line 3: the weight"),
        ("2020-01-01 a b\n2020-01-02 c d\n", "column 1 holds dates"),
        ("a,\nb,c\n", "line 1: a node's name is missing"),
        ("from,to,value\na,b,True\nb,c,False\n", "line 2: the weight 'True'"),
        ("0 1 0 0 0 1\n" * 6, "adjacency matrix"),
    ],
)
def test_read_links_rejects_invalid_edge_lists(read_name_pairs, text, message):
    with pytest.raises(ValueError, match=message):
        read_name_pairs(text)


@pytest.mark.parametrize("separator", "\t,")
def test_read_links_requires_columns_for_contact_list(read_name_pairs, separator):
    rows = [(20 * t, a + 1400, b + 1400, "C1", "C2") for t, (a, b) in enumerate(KARATE)]
    rows += [(t + 5000, b, a, *classes) for t, a, b, *classes in rows]
    text = "\n".join(separator.join(map(str, row)) for row in rows)
    with pytest.raises(ValueError, match="columns 2 and 3 share their values.*--columns"):
        read_name_pairs(text)
    assert read_name_pairs(text, columns="2,3") == [[str(a), str(b)] for _, a, b, *_ in rows]


@pytest.mark.parametrize("separator", " ,")
def test_read_links_filters_by_weight(read_name_pairs, separator):
    rows = "a b 0\nb c 1\nc b 2\nc d 2\n".replace(" ", separator)
    text = "from to weight\n".replace(" ", separator) + rows
    assert (
        read_name_pairs(text)
        == read_name_pairs(rows, weight=3)
        == [["b", "c"], ["c", "b"], ["c", "d"]]
    )
    assert len(read_name_pairs(text, weight="none")) == 4
    assert {frozenset(link) for link in read_name_pairs(text, min_weight=3)} == {frozenset("bc")}


def test_read_links_agrees_across_dataframe_parquet_and_gzip(tmp_path):
    frame = pd.DataFrame(KARATE, columns=["from", "to"]).rename_axis("row")
    frame.assign(weight=1.5).iloc[:, ::-1].to_parquet(tmp_path / "g.parquet")
    (tmp_path / "g.gz").write_bytes(gzip.compress(frame.to_csv(sep=" ", index=False).encode()))
    sources = [frame, frame.set_axis(["x", "y"], axis=1), frame.set_index("from")]
    for source in [*sources, tmp_path / "g.parquet", tmp_path / "g.gz"]:
        edge_list = read_links(source, TableOptions())
        np.testing.assert_array_equal(edge_list.names.astype(int), range(34))
        np.testing.assert_array_equal(edge_list.links, KARATE)


def test_read_links_adds_caution_when_times_are_merged():
    frame = pd.DataFrame({"date": ["2020-01-01", "2020-01-02"], "x": ["a", "b"], "y": ["b", "c"]})
    edge_list = read_links(frame, TableOptions())
    assert edge_list.columns == "source=x, target=y"
    assert "the links of all times make one graph" in edge_list.cautions[0]


@pytest.mark.parametrize("separator", " ,")
@pytest.mark.parametrize(
    ("values", "expected_count"),
    [
        ([1_700_000_000, 1_700_086_400], 1),
        (["2024-01-01", "2024-01-02"], 1),
        ([20240101, 20240102], 1),
        ([1, 2], 1),
        ([3, 3], 0),
    ],
)
def test_read_links_adds_caution_for_times_without_header(
    tmp_path, separator, values, expected_count
):
    text = "".join(f"{u} {v} {value}\n" for value in values for u, v in KARATE)
    (tmp_path / "g.txt").write_text(text.replace(" ", separator))
    cautions = read_links(tmp_path / "g.txt", TableOptions()).cautions
    assert ["has times, in the column '3'" in caution for caution in cautions] == [
        True
    ] * expected_count


@pytest.mark.parametrize("text", ["é b\n", "1 2 1700000000\n", "from to weight\na b 2.5\n"])
def test_read_links_imports_neither_pandas_nor_arrow_for_plain_text(tmp_path, text):
    (tmp_path / "g.edge").write_text(text, encoding="utf-8")
    code = (
        "import sys; from hypertraj.io.edge_lists import *; "
        "read_links(sys.argv[1], TableOptions()); print(*sys.modules)"
    )
    loaded_modules = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "g.edge"], text=True
    )
    assert not {"pandas", "pyarrow", "networkx"} & set(loaded_modules.split())
