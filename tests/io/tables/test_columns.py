import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import hypertraj as ht

DAYS = pd.date_range("2024-01-30", periods=4)


def format_snapshots(net):
    return [" ".join(sorted("".join(sorted(link)) for link in graph.edges)) for graph in net]


@pytest.mark.parametrize("heading", ["weight", "km", "score", None])
def test_time_detection_rejects_weight_column(read_content, heading):
    rng = np.random.default_rng(0)
    links = np.argwhere(np.triu(rng.random((40, 40)) < 0.3, 1))
    rows = pd.DataFrame(links).assign(weight=rng.integers(1, 6, len(links)))
    header = ["source", "target", heading] if heading else False
    with pytest.raises(ValueError, match="there is no time.*hypertraj embed"):
        read_content(rows.to_csv(index=False, header=header))


def test_time_detection_rejects_unrelated_numeric_columns(read_content, make_rows):
    rows = make_rows(range(10), rows_per_time=300)
    links = rows[["source", "target"]]
    sizes = np.random.default_rng(0).integers(10**8, 4 * 10**9, len(rows))
    for extra_column in ({"bytes": sizes}, {"number": rows.index}, {"layer": rows.time}):
        with pytest.raises(ValueError, match="there is no time"):
            read_content(links.assign(**extra_column))
    with pytest.raises(ValueError, match="there is no time"):
        read_content(links.assign(number=rows.index).to_csv(index=False, header=False))
    assert len(read_content(links.assign(game_round=rows.time))) == 10


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]])
def test_time_detection_accepts_sparse_integer_columns(read_content, order):
    rng = np.random.default_rng(0)
    pairs = np.column_stack([np.arange(400), (np.arange(400) + rng.integers(1, 400, 400)) % 400])
    rows = np.vstack([np.column_stack([pairs, np.full(400, step)]) for step in range(3)])
    text = pd.DataFrame(rows[:, order]).to_csv(index=False, header=False, sep=" ")
    net = read_content(text, "links.txt")
    assert list(net.times) == [0, 1, 2]
    assert set(map(frozenset, net[1].edges)) == set(map(frozenset, pairs.astype(str)))


def test_time_detection_accepts_sparse_integer_columns_with_a_self_loop(read_content):
    pairs = [(7, 7), *((node, (node + 9) % 400) for node in range(400))]
    text = "".join(f"{u} {v} {step}\n" for step in range(3) for u, v in pairs)
    assert list(read_content(text, "links.txt").sizes()) == [400, 400, 400]


def test_end_time_is_open_in_year_9999(read_content):
    text = "from,to,start,end\na,b,2024-01-01,9999-12-31\nb,c,2024-01-02,2024-01-03\n"
    assert format_snapshots(read_content(text)) == ["ab", "ab bc", "ab bc"]


WEIGHTED_TEMPLATE = (
    "time,source,target,{}\n1,a,b,2\n1,b,a,1\n1,b,c,0\n2,a,b,1\n2,b,c,0.0\n2,a,c,3\n2,c,d,0\n"
)


@pytest.mark.parametrize("heading", ["weight", "Flights", "count"])
def test_read_temporal_drops_zero_weight_rows(read_content, heading):
    net = read_content(WEIGHTED_TEMPLATE.format(heading))
    assert format_snapshots(net) == ["ab", "ab ac"]
    assert list(net.nodes) == ["a", "b", "c"]
    assert format_snapshots(read_content(WEIGHTED_TEMPLATE.format(heading), weight="none")) == [
        "ab bc",
        "ab ac bc cd",
    ]


def test_unknown_column_with_zeros_requires_weight_option(read_content):
    with pytest.raises(ValueError, match="column Pendler could be a weight.*--weight Pendler"):
        read_content(WEIGHTED_TEMPLATE.format("Pendler"))
    assert format_snapshots(
        read_content(WEIGHTED_TEMPLATE.format("Pendler"), weight="Pendler")
    ) == ["ab", "ab ac"]


def test_min_weight_sums_rows_per_period(read_content):
    text = WEIGHTED_TEMPLATE.format("weight")
    assert format_snapshots(read_content(text, min_weight=3)) == ["ab", "ac"]
    assert format_snapshots(read_content(text, min_weight=4, every=2)) == ["ab"]
    assert format_snapshots(read_content(text, min_weight=2, reciprocal=True)) == ["", ""]
    assert format_snapshots(read_content("time,from,to\n1,a,b\n1,b,a\n1,b,c\n", min_weight=2)) == [
        "ab"
    ]
    with pytest.raises(ValueError, match="line 9: the weight is missing"):
        read_content(text + "2,d,e,\n")


def test_links_persist_for_their_duration(read_content):
    step_csv = "source,target,start,duration\na,b,1,3\nb,c,2,5\nc,d,4,1\n"
    assert format_snapshots(read_content(step_csv)) == ["ab", "ab bc", "ab bc", "bc cd", "bc", "bc"]
    dated_template = "from,to,start,{}\na,b,2024-01-01,{}\nb,c,2024-01-02,{}\nc,d,2024-01-03,{}\n"
    expected = ["ab", "ab bc", "cd"]
    assert (
        format_snapshots(read_content(dated_template.format("duration (h)", 48, 1, 0))) == expected
    )
    assert (
        format_snapshots(read_content(dated_template.format("duration", "2 days", "1:00:00", "0s")))
        == expected
    )
    assert (
        format_snapshots(
            read_content(dated_template.format("duration", 2, 1, 1), duration_unit="D")
        )
        == expected
    )
    with pytest.raises(ValueError, match="no unit.*--duration-unit"):
        read_content(dated_template.format("duration", 2, 1, 1))


def test_konect_applies_additions_and_removals(read_content):
    changes = "a b +1 1\nb c +1 2\nb a -1 3\nc d +1 4\na b +1 5\n"
    expected = ["ab", "ab bc", "bc", "bc cd", "ab bc cd"]
    assert format_snapshots(read_content(f"% sym dynamic\n{changes}", "out.net")) == expected
    with pytest.raises(ValueError, match="bipartite"):
        read_content(f"% bip dynamic\n{changes}", "out.net")
    with pytest.raises(ValueError, match="there is no time"):
        read_content("% sym positive\n1 2 5\n1 2 6\n", "out.net")


def test_read_temporal_joins_year_month_and_day_columns(read_content):
    rows = pd.DataFrame(
        {"Day": DAYS.day, "from": "a", "to": "b", "Month": DAYS.month, "Year": 2024}
    )
    assert list(read_content(rows).times) == list(DAYS)
    assert list(read_content(rows.assign(Month=DAYS.month_name())).times) == list(DAYS)
    months = pd.DataFrame({"year": [2023, 2024, 2024], "month": [12, 1, 2], "u": "a", "v": "b"})
    assert list(read_content(months).times) == list(pd.date_range("2023-12", periods=3, freq="MS"))


def make_workbook(**sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


@pytest.mark.parametrize("times", [DAYS.to_pydatetime(), range(45_321, 45_325)])
def test_workbook_reader_selects_sheet_and_parses_dates(read_content, times):
    links = [["Calls"], [], ["Date", "From", "To"], *([time, 7, "x"] for time in times)]
    net = read_content(make_workbook(notes=[["Made in 2024"]], links=links), "links.xlsx")
    assert list(net.times) == list(DAYS)
    assert list(net.nodes) == ["7", "x"]
    two_sheet_workbook = make_workbook(first=links, second=links[:-1])
    with pytest.raises(ValueError, match="first, second.*--sheet"):
        read_content(two_sheet_workbook, "links.xlsx")
    assert len(read_content(two_sheet_workbook, "links.xlsx", sheet="second")) == 3
    by_year = make_workbook(**{"2023": links, "2024": links[:-1]})
    assert len(read_content(by_year, "links.xlsx", sheet=2024)) == 3
    with pytest.raises(ValueError, match="cannot be read as a workbook"):
        read_content(two_sheet_workbook[:200], "links.xlsx")


def test_excel_serial_dates_require_date_heading_or_time_unit(read_content):
    assert read_content("date,from,to\n45321.5,a,b\n45322.25,a,b\n", every="1D").times[0] == DAYS[0]
    assert read_content("t,from,to\n45321,a,b\n").times[0] == 45_321
    assert read_content("t,from,to\n45321,a,b\n", time_unit="excel").times[0] == DAYS[0]


@pytest.mark.parametrize("undated", ["a.csv", "z.csv"])
def test_read_temporal_rejects_mixed_dated_and_undated_tables(tmp_path, undated):
    (tmp_path / "m.csv").write_text("time,source,target\n1,a,b\n")
    (tmp_path / undated).write_text("source,target\na,b\n")
    with pytest.raises(
        ValueError, match=f"m.csv holds timestamped links, but .*{undated} has no time"
    ):
        ht.read_temporal(tmp_path)


def test_min_weight_sums_snapshot_files_per_period(tmp_path):
    for number in (1, 2, 3, 4):
        (tmp_path / f"{number}.csv").write_text(f"to,from,weight\na,b,{number}\nb,c,0\n")
    assert format_snapshots(ht.read_temporal(tmp_path)) == ["ab"] * 4
    assert format_snapshots(ht.read_temporal(tmp_path, every=2, min_weight=5)) == ["", "ab"]
