import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import hypertraj as ht

ROWS = [
    ("2024-01-12", "NA", "007"),
    ("2024-01-12", "7", "Zürich"),
    ("2024-01-13", "007", "7"),
    ("2024-01-15", "#tag", "NA"),
    ("2024-01-15", "=1+1", "null"),
]
FRAME = pd.DataFrame(ROWS, columns=["time", "source", "target"])
CLEAN_CSV = FRAME.to_csv(index=False, lineterminator="\n")
BODY = CLEAN_CSV.partition("\n")[2]
DAYS = pd.to_datetime(FRAME.time)
EXPECTED = [
    [("007", "NA"), ("7", "Zürich")],
    [("007", "7")],
    [],
    [("#tag", "NA"), ("=1+1", "null")],
]


def get_sorted_links(net):
    return [sorted(tuple(sorted(link)) for link in graph.edges) for graph in net]


def make_csv_with_times(times):
    return FRAME.assign(time=list(times)).to_csv(index=False)


SECONDS = (DAYS - pd.Timestamp(0)) // pd.Timedelta("1s") + np.array([5, 86_399, 70, 0, 40_000])
CSV_VARIANTS = {
    "clean": CLEAN_CSV,
    "byte-order mark": "\ufeff" + CLEAN_CSV,
    "CRLF": CLEAN_CSV.replace("\n", "\r\n"),
    "CR": CLEAN_CSV.replace("\n", "\r"),
    "no last newline": CLEAN_CSV.strip(),
    "semicolons": CLEAN_CSV.replace(",", ";"),
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "bars": CLEAN_CSV.replace(",", "|"),
    "spaces": CLEAN_CSV.replace(",", "   "),
    "tab, then space": "".join(f"{u}\t{v} {time}\n" for time, u, v in ROWS),
    "tabs or spaces by line": BODY.replace(",", "\t", 6).replace(",", " "),
    "one double space": CLEAN_CSV.replace(",", " ").replace("13 ", "13  "),
    "long comment": "# a line of a licence\n" * 2000 + CLEAN_CSV,
    "padded": CLEAN_CSV.replace(",", " , "),
    "quoted": FRAME.to_csv(index=False, quoting=1),
    "trailing commas": CLEAN_CSV.replace("\n", ",\n"),
    "title": "Calls, January 2024\n\n" + CLEAN_CSV,
    "padded title": "Calls,,\n,,\n" + CLEAN_CSV,
    "title over spaces": "Calls of 2024\n" + CLEAN_CSV.replace(",", " "),
    "Excel's hint": "sep=;\n" + CLEAN_CSV.replace(",", ";"),
    "comments": "# made by hand, mostly, I think\n" + CLEAN_CSV + "# the end\n# a, b, c\n",
    "commented header": "# source target time\n"
    + FRAME[["source", "target", "time"]].to_csv(sep=" ", index=False, header=False),
    "decomposed accents": CLEAN_CSV.replace("ü", "u\u0308"),
    "blank rows": CLEAN_CSV.replace("\n", "\n\n,,\n  \n"),
    "shuffled": FRAME[::-1].to_csv(index=False),
    "no header": BODY,
    "no header, time last": FRAME[["source", "target", "time"]].to_csv(index=False, header=False),
    "capitals": "TIME,Source,TARGET\n" + BODY,
    "from and to": "date,from,to\n" + BODY,
    "src and dst": "Timestamp,src_id,dst_id\n" + BODY,
    "origin and dest": "day,origin,dest\n" + BODY,
    "unknown names": "Tag,Anrufer,Angerufener\n" + BODY,
    "index and weights": FRAME.assign(weight=2.5)[["weight", "target", "time", "source"]].to_csv(),
    "day first": make_csv_with_times(DAYS.dt.strftime("%d.%m.%Y")),
    "month first": make_csv_with_times(DAYS.dt.strftime("%m/%d/%y %I:%M %p")),
    "slashes": make_csv_with_times(DAYS.dt.strftime("%Y/%m/%d")),
    "compact": make_csv_with_times(DAYS.dt.strftime("%Y%m%d")),
    "month names": make_csv_with_times(DAYS.dt.strftime("%B %d, %Y")),
    "Excel's months": make_csv_with_times(DAYS.dt.strftime("%d-%b-%y")),
    "email": make_csv_with_times(DAYS.dt.strftime("%a, %d %b %Y 23:00:00 GMT")),
    "mixed": make_csv_with_times(
        ["2024-01-12", "12 Jan 2024", "13/01/2024", "2024-01-14T23:30-05:00", "2024-01-15 01:00"]
    ),
    "zones": make_csv_with_times(
        (DAYS.dt.tz_localize("UTC").dt.tz_convert("America/New_York")).map(pd.Timestamp.isoformat)
    ),
    "Unix": make_csv_with_times(SECONDS),
    "Unix fractions": make_csv_with_times(SECONDS + 0.25),
    "Unix milliseconds": make_csv_with_times(SECONDS * 1000),
    "Unix nanoseconds": make_csv_with_times(SECONDS * 10**9),
    "date and clock": FRAME.rename(columns={"time": "date"})
    .assign(time="13:05")
    .to_csv(index=False),
    "year, month, day": FRAME.drop(columns="time")
    .assign(year=2024, month=1, day=DAYS.dt.day)
    .to_csv(index=False),
}


@pytest.mark.parametrize("variant", CSV_VARIANTS)
def test_read_temporal_accepts_csv_variants(read_content, variant):
    net = read_content(CSV_VARIANTS[variant])
    assert get_sorted_links(net) == EXPECTED
    assert list(net.times) == list(pd.date_range("2024-01-12", "2024-01-15"))


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_read_temporal_decompresses_files_and_rejects_truncated_ones(read_content, suffix, module):
    compressed = module.compress(CLEAN_CSV.encode())
    assert get_sorted_links(read_content(compressed, f"links.csv.{suffix}")) == EXPECTED
    with pytest.raises(ValueError, match="corrupt, truncated"):
        read_content(compressed[:-20], f"links.csv.{suffix}")


def test_read_temporal_concatenates_tables_in_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "links.zip", "w") as archive:
        archive.writestr("a.csv", FRAME[:2].to_csv(index=False))
        archive.writestr("b.csv", FRAME[2:].to_csv(index=False, sep=";"))
        archive.writestr("__MACOSX/._a.csv", b"\0\1")
    assert get_sorted_links(ht.read_temporal(tmp_path / "links.zip")) == EXPECTED


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.assign(time=DAYS),
        FRAME.assign(time=DAYS.dt.date),
        FRAME.assign(time=DAYS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        FRAME.assign(time=DAYS).set_index("time"),
        FRAME.astype("category"),
        FRAME.assign(time=SECONDS),
    ],
)
def test_read_temporal_accepts_dataframes_and_parquet(frame, tmp_path):
    frame.to_parquet(tmp_path / "links.parquet")
    for source in (frame, tmp_path / "links.parquet"):
        assert get_sorted_links(ht.read_temporal(source)) == EXPECTED


def test_read_temporal_normalizes_no_break_spaces(read_content):
    assert list(read_content("t,u,v\n1,Di Li,a\n2,Di\u00a0Li,a\n").nodes) == ["Di Li", "a"]


def test_read_temporal_preserves_integer_names_in_dataframe():
    net = ht.read_temporal(pd.DataFrame({"u": [10, 2], "v": [2, 3], "t": [0, 1]}))
    assert list(net.nodes) == [2, 3, 10]


def test_read_temporal_requires_encoding_for_non_utf8(read_content):
    for encoding, location in [("cp1252", "line 3"), ("utf-16", "links.csv")]:
        with pytest.raises(ValueError, match=f"{location}.*not UTF-8.*--encoding"):
            read_content(CLEAN_CSV.encode(encoding))
        assert (
            get_sorted_links(read_content(CLEAN_CSV.encode(encoding), encoding=encoding))
            == EXPECTED
        )


def test_read_temporal_requires_day_first_for_ambiguous_dates(read_content):
    text = "date,from,to\n01/01/2024,a,b\n01/02/2024,b,c\n"
    with pytest.raises(ValueError, match=r"line 3: '01/02/2024' could be day-first.*--day-first"):
        read_content(text)
    assert len(read_content(text, day_first=True, every="1D")) == 32
    assert len(read_content(text, day_first=False, every="1D")) == 2


def test_read_temporal_requires_columns_when_ambiguous(read_content):
    for text in (
        "1 2 3\n2 3 4\n",
        "time,a1,a2,a3\n1,x,y,z\n",
        "date,target,weight\n1,x,2\n",
        "date,timestamp,from,to\n1,2,x,y\n",
    ):
        with pytest.raises(ValueError, match="--columns"):
            read_content(text)
    assert get_sorted_links(read_content("1 2 3\n2 3 4\n", columns="3,1,2")) == [
        [("1", "2")],
        [("2", "3")],
    ]
    assert get_sorted_links(
        read_content("time,a1,a2,a3\n1,x,y,z\n", columns=["Time", "a1", 4])
    ) == [[("x", "z")]]


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]])
def test_time_detection_requires_monotonic_column_without_header(read_content, order):
    rows = np.random.default_rng(0).integers(30, size=(2000, 3))
    rows = rows[rows[:, 0] != rows[:, 1]]
    with pytest.raises(ValueError, match="there is no time.*embed"):
        read_content(pd.DataFrame(rows[:, order]).to_csv(index=False, header=False, sep=" "))
    rows = rows[rows[:, 2].argsort()]
    net = read_content(pd.DataFrame(rows[:, order]).to_csv(index=False, header=False, sep=" "))
    assert set(map(frozenset, net[4].edges)) == set(
        map(frozenset, rows[rows[:, 2] == 4, :2].astype(str))
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2024-01-13,a", "expected 3 fields"),
        ("2024-01-13,a,b,c", "expected 3 fields"),
        ("2024-01-13,a,", "name is missing"),
        ("2024-01-13, ,b", "name is missing"),
        (",a,b", "time is missing"),
        ("soon,a,b", "not a date"),
        ("2024-02-30,a,b", "not a date"),
        ("2024-13-01,a,b", "not a date"),
        ("Jan 13,a,b", "not a date"),
        ("17,a,b", "not a date"),
        ("time,source,target", "not a date"),
    ],
)
def test_invalid_row_error_reports_line_number(read_content, row, message):
    with pytest.raises(ValueError, match=f"links.csv, line 10: .*{message}"):
        read_content(f"A title\n\n{CLEAN_CSV}\n{row}\n{BODY}")


def test_read_temporal_reports_invalid_rows_and_empty_tables(read_content):
    with pytest.raises(ValueError, match="line 1: the time 'soon'"):
        read_content("soon,NA,007\n" + BODY)
    with pytest.raises(ValueError, match="line 2: .* out of range"):
        read_content("a b 1\nb c 1e30\n", columns="3,1,2")
    with pytest.raises(ValueError, match="line 1: expected 3 fields"):
        read_content("2024-01-12,a\n" + BODY)
    with pytest.raises(ValueError, match="line 3: expected 3 fields"):
        read_content("a b 1\nb c 2\nNew York c 3\nc d 4\n", columns="3,1,2")
    with pytest.raises(ValueError, match="line 2: the time 'nan' is not a number"):
        read_content("a b 1\nb c nan\nc d 4\n", columns="3,1,2")
    with pytest.raises(ValueError, match="row 2: a node's name is missing"):
        ht.read_temporal(FRAME.assign(target=["a", None, "b", "c", "d"]))
    with pytest.raises(ValueError, match="row 3: the time is missing"):
        ht.read_temporal(FRAME.assign(time=[1, 2, np.nan, 3, 4]))
    for empty_content in ("", "time,source,target\n", "# only a comment\n"):
        with pytest.raises(ValueError, match="holds no links"):
            read_content(empty_content)


def test_links_persist_from_start_to_end(read_content):
    text = "source,target,start,end\na,b,1,2\nb,c,2,\nc,d,4,4\n"
    ab, bc, cd = ("a", "b"), ("b", "c"), ("c", "d")
    assert get_sorted_links(read_content(text)) == [[ab], [ab, bc], [bc], [bc, cd]]
    with pytest.raises(ValueError, match="line 5: the link ends before it starts"):
        read_content(text + "d,e,3,1\n")


@pytest.mark.parametrize(
    ("times", "options", "expected_starts"),
    [
        (
            ["2024-01-01", "2024-02-01", "2024-04-01"],
            {},
            pd.date_range("2024-01", "2024-04", freq="MS"),
        ),
        (
            ["2024-01-03", "2024-01-10", "2024-01-24"],
            {},
            pd.date_range("2024-01-03", periods=4, freq="7D"),
        ),
        (
            ["2024-01-31", "2024-03-01"],
            {"every": "1M"},
            pd.date_range("2024-01", "2024-03", freq="MS"),
        ),
        (
            ["2024-01-01 07:10", "2024-01-01 12:00"],
            {"every": "6h"},
            pd.date_range("2024-01-01 06:00", periods=2, freq="6h"),
        ),
        (
            ["2024-01-02T03:00Z", "2024-01-02T06:00Z"],
            {"timezone": "America/New_York", "every": "1D"},
            pd.date_range("2024-01-01", periods=2),
        ),
        ([20, 40, 100], {}, [20, 40, 60, 80, 100]),
        ([1, 2, 5], {"every": 2}, [1, 3, 5]),
        ([0.0, 0.3], {"every": 0.1}, np.arange(4) * 0.1),
    ],
)
def test_read_temporal_bins_by_inferred_or_given_period(times, options, expected_starts):
    net = ht.read_temporal(pd.DataFrame({"time": times, "source": "a", "target": "b"}), **options)
    assert list(net.times) == list(expected_starts)
    assert len(net.links(0)) == len(net.links(-1)) == 1


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (
            ["2000-01-01", "2020-01-01"],
            {"every": "1s"},
            "631,152,001 snapshots, and the limit is 200,000",
        ),
        (["2000-01-01", "2020-01-01"], {"every": 7}, "needs a unit"),
        (["2000-01-01", "2020-01-01"], {"every": "1m"}, "length of time"),
        (["2000-01-01", "2020-01-01"], {"every": "0D"}, "length of time"),
        (["2000-01-01", "2020-01-01"], {"timezone": "Mars"}, "timezone must be an IANA name"),
        ([1, 50], {"every": "1D"}, "plain numbers"),
        ([0.5, 0.7], {}, "not integers"),
    ],
)
def test_read_temporal_rejects_invalid_binning_options(times, options, message):
    with pytest.raises(ValueError, match=message):
        ht.read_temporal(pd.DataFrame({"time": times, "source": "a", "target": "b"}), **options)


CELLS = [
    "a",
    "b",
    "",
    " ",
    "1",
    "2",
    "-3",
    "1.5",
    "1e30",
    "9" * 30,
    "inf",
    "20240112",
    "1700000000",
    '"',
    '"x,y"',
    "#",
    "# c",
    "ü",
    "\0",
    "\x1f",
    "2024-01-12",
    "0001-01-01",
    "13/01/2024",
    "1/2/03",
    "Jan 5",
    "10:30",
    "2024-01-12T10:00+25:00",
    "time",
    "source",
    "target",
    "end",
]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["", "time,source,target", "from,to,start,end", "date,time,u,v"]),
    st.integers(2, 5).flatmap(
        lambda width: st.lists(
            st.lists(st.sampled_from(CELLS), min_size=width, max_size=width + 1), max_size=4
        )
    ),
    st.sampled_from(",; \t"),
    st.sampled_from([None, "1D", "1M", 2]),
)
def test_read_temporal_succeeds_or_names_cause_for_arbitrary_text(
    read_content, header, rows, separator, every
):
    lines = [header.replace(",", separator), *map(separator.join, rows)]
    try:
        assert len(read_content("\n".join(lines), every=every)) > 0
    except ValueError as error:
        assert "links.csv" in str(error) or "every" in str(error)


@pytest.mark.parametrize("separator", [",", " ", " \t"])
def test_ragged_row_is_located_past_the_first_block(read_content, separator):
    text = (CLEAN_CSV + BODY * 20_000 + "a,b\n").replace(",", separator).replace("\n", "\r\n")
    with pytest.raises(ValueError, match="line 100007: expected 3 fields"):
        read_content(text, "links.txt")


@pytest.mark.parametrize(
    ("header", "message"),
    [("user,item,time", "two-mode"), ("from,to,km", "no time"), ("a1,a2,a3", "no time")],
)
def test_header_is_rejected_without_reading_the_whole_file(read_content, header, message):
    truncated = gzip.compress(f"{header}\n".encode() + b"1,2,3\n" * 3_000_000)[:-20]
    with pytest.raises(ValueError, match=message):
        read_content(truncated, "links.csv.gz")


def test_read_temporal_handles_file_above_mmap_threshold(read_content):
    net = read_content(CSV_VARIANTS["title"].replace("ü", "u") + BODY.replace("ü", "u") * 120_000)
    assert get_sorted_links(net)[1:] == EXPECTED[1:]
    with pytest.raises(ValueError, match="line 600007: the time 'soon'"):
        read_content((CLEAN_CSV + BODY * 120_000).replace("ü", "u") + "soon,a,b")


def test_weight_column_is_not_read_as_nodes(read_content):
    content = "date,importer,amount\n2024-01-01,Bo,12.5\n2024-01-02,Cy,980\n"
    with pytest.raises(ValueError, match="column amount holds weights, not nodes"):
        read_content(content)
    net = read_content("date,user,contacts\n2024-01-01,1,2\n2024-01-02,2,3\n")
    assert list(net.nodes) == ["1", "2", "3"]
