import numpy as np
import pandas as pd
import pytest

from hypertraj.io.node_tables import get_node_labels, load_node_attributes

NODES = pd.Index(["007", "NA", "Zürich", "absent"])
CLEAN_CSV = "node,label,age,code\n007,Bond,37,01\nNA,,4.5,02\nZürich,City,NA,03\nstranger,x,1,04\n"


def read_attributes(tmp_path, content, nodes=NODES, name="nodes.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_node_attributes(nodes, tmp_path / name)


def test_node_table_parses_numbers_and_keeps_codes_as_text(tmp_path):
    table = read_attributes(tmp_path, CLEAN_CSV)
    assert get_node_labels(table) == ["Bond", "NA", "City", "absent"]
    np.testing.assert_array_equal(table.age, [37, 4.5, np.nan, np.nan])
    assert table.code.tolist()[:3] == ["01", "02", "03"]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN_CSV.replace("\n", "\r\n"),
        "sep=;\n" + CLEAN_CSV.replace(",", ";").replace("4.5", "4,5"),
        CLEAN_CSV.replace(",", "\t") + "\n\n",
        CLEAN_CSV.replace(",", ", ").replace("Zürich", "Zu\u0308rich"),
        CLEAN_CSV + "007,Bond,37,01\n",
        "Staff list 2024,,,\n,,,\n" + CLEAN_CSV,
        "Staff, 2024\n\n" + CLEAN_CSV.replace(",", ";"),
        "# exported by hand\n" + CLEAN_CSV + "# the end\n",
        "# " + CLEAN_CSV,
    ],
)
def test_node_table_reads_csv_variants_identically(tmp_path, content):
    pd.testing.assert_frame_equal(
        read_attributes(tmp_path, content), read_attributes(tmp_path, CLEAN_CSV)
    )


@pytest.mark.parametrize(
    "content",
    [
        "Staff list 2024,\n,\nperson,team\n1,A\n2,B b\n",
        "Staff list\nperson;team\n1;A\n2;B b\n",
        ",team\n1,A\n2,B b\n",
        'Staff list 2024\nnode team\n1 A\n2\t"B b"\n',
        'node,team,note\n1,A\n2,B b,"two\nlines"\n',
    ],
)
def test_node_table_finds_header_below_title(tmp_path, content):
    table = read_attributes(tmp_path, content, pd.Index(["1", "2"]), "nodes.txt")
    assert table.team.tolist() == ["A", "B b"]


@pytest.mark.parametrize("cell", ["1 250,5", "$1,250.50", "１２５０．５"])
@pytest.mark.parametrize("missing", ["n/a", "#DIV/0!"])
def test_node_table_parses_formatted_numbers(tmp_path, cell, missing):
    table = read_attributes(
        tmp_path, f"node;pay;course\n007;{cell};ECO 101\nNA;{missing};ECO 102\n"
    )
    np.testing.assert_array_equal(table.pay[:2], [1250.5, np.nan])
    assert table.course.iloc[0] == "ECO 101"


def test_node_table_finds_id_column_in_workbook(tmp_path):
    pd.DataFrame({"class": ["2B", "1A"], "ID": [12, 7]}).to_excel(tmp_path / "a.xlsx", index=False)
    for nodes in (["7", "12"], [7, 12]):
        assert load_node_attributes(pd.Index(nodes), tmp_path / "a.xlsx")["class"].tolist() == [
            "1A",
            "2B",
        ]


@pytest.mark.parametrize("first_row", ["", "99 3C F\n"])
def test_node_table_keeps_first_row_without_header(tmp_path, first_row):
    table = read_attributes(
        tmp_path, first_row + "1 1A F\n2 2B M\n", pd.Index(["1", "2"]), "metadata.txt"
    )
    assert table.to_dict("list") == {"column 2": ["1A", "2B"], "column 3": ["F", "M"]}


def test_node_table_matches_nodes_by_index_or_column():
    nodes = pd.Index([0, 1, 2])
    groups = pd.DataFrame({"group": [1, 1, 0]})
    shuffled = pd.DataFrame({"person": [2, 0, 1], "group": [0, 1, 1]})
    for table in (groups, groups.group, shuffled, shuffled.set_index("person")):
        assert load_node_attributes(nodes, table).group.tolist() == [1, 1, 0]
    ages = pd.Series([2, 30, 41], name="age")
    assert load_node_attributes(nodes, ages).age.tolist() == [2, 30, 41]
    assert load_node_attributes(nodes, ages.to_frame()).age.tolist() == [2, 30, 41]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("node,age\n", "is empty"),
        ("node,age\nnobody,1\n", "names no node"),
        ("node,age\n007,1\n007,2\n", "two different rows for the node '007'"),
        ("node,age,age\n007,1,2\n", "two columns called 'age'"),
        ("node,age\n007,1,2,3\n", "line 2"),
        (CLEAN_CSV.encode("cp1252"), "not UTF-8"),
    ],
)
def test_node_table_rejects_invalid_content(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read_attributes(tmp_path, content)
