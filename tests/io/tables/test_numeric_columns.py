import pytest

import hypertraj as ht
from hypertraj.io.edge_lists import read_links
from hypertraj.io.options import TableOptions


def format_table(cells, separator="\t"):
    rows = [
        ("time", "from", "to", "weight"),
        *(("1", "a", f"n{i}", cell) for i, cell in enumerate(cells)),
    ]
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1\u00a0250,50", "980,00"], [1250.5, 980]),
        (["1 250", "2\u202f000\u202f000"], [1250, 2e6]),
        (["1'250.50", "2’000"], [1250.5, 2000]),
        (["1,250", "2.5"], [1250, 2.5]),
        (["1,250", "2,5"], [1.25, 2.5]),
        (["1.250", "1.000.000"], [1250, 1e6]),
        (["1,250", "980"], [1250, 980]),
        (["1.250", "2.125"], [1.25, 2.125]),
        (["12,34,567", "5"], [1234567, 5]),
        (["$1,250", "($2,001)"], [1250, -2001]),
        (["1.250 €", "2.001 €"], [1250, 2001]),
        (["CHF 1'250", "CHF −3"], [1250, -3]),
        (["12.5%", "50 %"], [0.125, 0.5]),
    ],
)
def test_formatted_weights_have_their_true_values(read_content, tmp_path, cells, expected):
    assert read_content(format_table(cells)).get_weights(0).tolist() == expected
    assert read_links(tmp_path / "links.csv", TableOptions()).weights.tolist() == expected


@pytest.mark.parametrize(
    "cells",
    [["1,250", "2,125"], ["1.250", "2.125"], ["$5", "€7"], ["1,250", "2,5", "2.5"], ["2k", "3"]],
)
def test_uncertain_weights_are_dropped_unless_required(read_content, cells):
    text = format_table([*cells, "0"], ";")
    with pytest.warns(ht.ReadingWarning, match="weights are not used"):
        net = read_content(text)
    assert (list(net.sizes()), net.get_weights(0)) == ([len(cells)], None)
    for options in ({"min_weight": 2}, {"backbone": "top-k"}):
        with pytest.raises(ValueError, match="line 2: the weight .*plain numbers"):
            read_content(text, **options)


@pytest.mark.parametrize(("separator", "expected"), [(";", [1250, 980]), (",", [1.25, 980])])
def test_separator_decides_whether_a_point_groups_thousands(read_content, separator, expected):
    assert (
        read_content(format_table(["1.250", "980"], separator)).get_weights(0).tolist() == expected
    )


def test_uncertain_weights_in_one_snapshot_file_drop_all_weights(tmp_path):
    (tmp_path / "1.txt").write_text("from to weight\na b 5\n")
    (tmp_path / "2.txt").write_text("from to weight\na b 1,250\n")
    with pytest.warns(ht.ReadingWarning, match="'1,250' could have a decimal mark"):
        assert ht.read_temporal(tmp_path).get_weights(0) is None
