from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import hypertraj as ht
from hypertraj.trajectories.export import tables

SPECIAL_LABELS = {"ORD": '<a href="x">&', "DFW": "=1+1", "ATL": "007"}


@pytest.fixture(scope="module")
def net(usair):
    names = [SPECIAL_LABELS.get(name, name) for name in usair.nodes]
    week = ht.TemporalNetwork.from_snapshots(names, list(usair[:7].snapshots()), usair.times[:7])
    return week.without([3])


@pytest.fixture(scope="module")
def tracks(net):
    return ht.track(net)


NODE_ATTRIBUTES = pd.DataFrame({"label": ["Bos\x01ton"], "r": [3.5], "=kind": ["@hub"]}, ["BOS"])


def test_to_frame_has_one_row_per_position(tracks):
    expected = tracks[["kappa", "theta", "r"]].to_dataframe().dropna()
    actual = ht.to_frame(tracks, nodes=NODE_ATTRIBUTES).set_index(["time", "node"])
    np.testing.assert_array_equal(actual.loc[expected.index, expected.columns], expected)
    assert len(actual) == len(expected) and actual.node_r.dropna().tolist() == [3.5] * 6
    assert len(ht.to_frame(tracks.sel(node="BOS"))) == 6


def test_export_csv_matches_to_frame_and_escapes_formulas(tracks, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_BLOCK_POSITIONS", 500)
    ht.export(tracks, tmp_path / "a.csv", nodes=NODE_ATTRIBUTES)
    table = pd.read_csv(tmp_path / "a.csv", dtype={"node": str})
    np.testing.assert_allclose(table.theta, ht.to_frame(tracks).theta, rtol=1e-5)
    assert {"'=1+1", "007"} <= set(table.node) and set(table["'=kind"].dropna()) == {"'@hub"}
    with pytest.raises(FileExistsError):
        ht.export(tracks, tmp_path / "a.csv")


def test_to_networkx_has_snapshot_links_and_coordinates(tracks, net):
    day = tracks.sel(time="2001-01-03")
    graph = ht.to_networkx(day, net, nodes=NODE_ATTRIBUTES)
    assert nx.utils.edges_equal(graph.edges, net[2].edges) and graph.graph["time"] == "2001-01-03"
    boston = graph.nodes["BOS"]
    expected = day.sel(node="BOS")
    assert boston["x"] + 1j * boston["y"] == pytest.approx(
        complex(expected.r * np.exp(1j * expected.theta))
    )
    assert boston["=kind"] == "@hub" and "label" not in graph.nodes["SEA"]


def test_export_gexf_round_trips_through_networkx(tracks, net, tmp_path):
    ht.export(tracks, tmp_path / "a.gexf", net, nodes=NODE_ATTRIBUTES)
    graph = nx.read_gexf(tmp_path / "a.gexf")
    for step, day in enumerate(net.times.astype(str)):
        present = [
            (a, b)
            for a, b, spells in graph.edges(data="spells")
            if any(start <= day < end for start, end in spells)
        ]
        assert nx.utils.edges_equal(present, net[step].edges)
    boston = graph.nodes["BOS"]
    assert boston["spells"] == [("2001-01-01", "2001-01-04"), ("2001-01-05", "2001-01-08")]
    kappa = tracks.kappa.sel(node="BOS").dropna("time")
    np.testing.assert_allclose([value for value, *_ in boston["kappa"]], kappa, rtol=1e-5)
    assert (boston["label"], boston["node_r"]) == ("Bos\ufffdton", 3.5)


def test_export_gexf_positions_single_snapshot_on_disc(tracks, net, tmp_path):
    ht.export(tracks.isel(time=0), tmp_path / "a.gexf", net)
    boston = nx.read_gexf(tmp_path / "a.gexf").nodes["BOS"]
    position = boston["viz"]["position"]
    assert ht.angular_distance(np.arctan2(position["y"], position["x"]), boston["theta"]) < 1e-3


@pytest.mark.parametrize(
    ("times", "expected_format", "expected_start"),
    [
        (pd.date_range("2020-01-01 06:00", periods=7, freq="h"), "dateTime", "2020-01-01T06:00:00"),
        (pd.RangeIndex(10, 17), "double", "10"),
        (pd.Index(list("abcdefg")), "double", "0"),
    ],
)
def test_export_gexf_declares_time_format(
    tracks, net, tmp_path, times, expected_format, expected_start
):
    ht.export(tracks.assign_coords(time=times), tmp_path / "a.gexf", replace(net, times=times))
    root = ElementTree.parse(tmp_path / "a.gexf")
    assert root.find("{*}graph").get("timeformat") == expected_format
    assert root.find(".//{*}spell").get("start") == expected_start


def test_export_rejects_invalid_arguments_without_writing_files(tracks, net, usair, tmp_path):
    with pytest.raises(ValueError, match=".csv or .gexf"):
        ht.export(tracks, tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="the network lacks"):
        ht.export(tracks, tmp_path / "a.gexf", usair)
    with pytest.raises(ValueError, match="7 snapshots; choose one"):
        ht.to_networkx(tracks, net)
    with pytest.raises(TypeError, match="not this TemporalNetwork"):
        ht.to_frame(net)
    assert not list(tmp_path.iterdir())


def test_export_csv_preserves_precision_of_attributes_and_times(tracks, tmp_path):
    (tmp_path / "nodes.csv").write_text(
        "node,=pay,staff,account\nBOS,-1419988.25,12345678,1234567890123456789\n"
    )
    years = 2020 + np.arange(7) / 8
    ht.export(tracks.assign_coords(time=years), tmp_path / "a.csv", nodes=tmp_path / "nodes.csv")
    table = pd.read_csv(tmp_path / "a.csv", dtype=str).set_index("node")
    assert table.loc["BOS"].iloc[1, -3:].tolist() == [
        "-1419988.25",
        "12345678",
        "1234567890123456789",
    ]
    assert table.loc["BOS", "time"].iloc[1] == "2020.125"
    assert table.loc["SEA"].iloc[0, -3:].isna().all()


def test_export_gexf_preserves_attribute_types_with_missing_values(tracks, tmp_path):
    nodes = pd.DataFrame({"runways": [6], "hub": [False], "area": [9.5]}, ["BOS"])
    ht.export(tracks, tmp_path / "a.gexf", nodes=nodes)
    boston = nx.read_gexf(tmp_path / "a.gexf").nodes["BOS"]
    assert [repr(boston[name]) for name in nodes] == ["6", "False", "9.5"]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (pd.date_range("2020-01-01", periods=3, freq="MS"), ("2020-03-01", "2020-04-01")),
        (
            pd.date_range("2020-01-01", periods=3, freq="D", tz="Asia/Tokyo"),
            ("2020-01-03", "2020-01-04"),
        ),
        (pd.Index([10, 15, 20]), ("20", "25")),
        (pd.Index(list("abc")), ("2", "3")),
    ],
)
def test_export_gexf_gives_last_snapshot_a_full_period(tracks, net, tmp_path, times, expected):
    selection = tracks.isel(time=slice(3)).assign_coords(time=times)
    ht.export(selection, tmp_path / "a.gexf", replace(net[:3], times=times))
    spells = ElementTree.parse(tmp_path / "a.gexf").iterfind(".//{*}edge//{*}spell")
    intervals = {(spell.get("start"), spell.get("end")) for spell in spells}
    assert expected in intervals and all(start != end for start, end in intervals)


def test_exports_carry_link_weights(usair, tmp_path):
    week = usair[:7]
    tracks = ht.track(week)
    ht.export(tracks, tmp_path / "week.gexf", week)
    ht.export(tracks.isel(time=2), tmp_path / "day.gexf", week)
    dynamic = nx.read_gexf(tmp_path / "week.gexf")
    pairs = week.nodes[week.links(2)].tolist()
    expected = week.get_weights(2).tolist()
    for graph in (ht.to_networkx(tracks.isel(time=2), week), nx.read_gexf(tmp_path / "day.gexf")):
        assert [graph.edges[pair]["weight"] for pair in pairs] == expected
    actual = [
        weight
        for pair in pairs
        for weight, start, end in dynamic.edges[pair]["snapshot_weight"]
        if start <= "2001-01-03" < end
    ]
    assert actual == expected and len(set(expected)) > 10
    daily = [
        ht.to_networkx(tracks.isel(time=day), week).edges["BOS", "ORD"]["weight"]
        for day in range(7)
    ]
    assert dynamic.edges["BOS", "ORD"]["weight"] == pytest.approx(np.mean(daily))


def test_exports_have_no_weights_for_unweighted_network(tracks, net, tmp_path):
    ht.export(tracks, tmp_path / "a.gexf", net)
    assert "weight" not in (tmp_path / "a.gexf").read_text(encoding="utf-8")
    assert not nx.get_edge_attributes(ht.to_networkx(tracks.isel(time=0), net), "weight")
