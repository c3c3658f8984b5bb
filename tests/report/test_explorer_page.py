"""The explorer's embedded data. tests/book/pages/test_explorer.py drives it in a browser."""

import base64
import json
import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import hypertraj as ht
from hypertraj._utils.errors import InsufficientDataError, SizeLimitError


def parse_explorer_data(page):
    return json.loads(re.search(r'id="explorer-data">(.*?)</script>', page.html())[1])


def decode_uint16(text):
    return np.frombuffer(base64.b64decode(text), "<u2")


def test_explore_includes_all_flight_data_under_five_megabytes(usair, usair_trajectories):
    page = ht.explore(usair_trajectories, usair, nodes=ht.datasets.airports(), changes=[])
    assert page.notes == [] and len(page.html().encode()) < 5e6
    data = parse_explorer_data(page)
    levels = decode_uint16(data["theta"]["levels"]).reshape(181, -1)
    theta = np.where(levels == 65535, np.nan, data["theta"]["low"] + data["theta"]["step"] * levels)
    np.testing.assert_allclose(theta, usair_trajectories.theta.sel(node=data["names"]), atol=5e-5)
    spells = decode_uint16(data["spells"]).reshape(-1, 4).tolist()
    links_at_frame = [(a, b) for a, b, first, last in spells if first <= 100 <= last]
    actual = {frozenset(data["names"][end] for end in link) for link in links_at_frame}
    assert actual == set(map(frozenset, usair[100].edges))


def test_explore_subsamples_large_network_and_keeps_requested_items():
    rng = np.random.default_rng(0)
    names = [f"{number:04} 東京" * 9 for number in range(3000)]
    net = ht.TemporalNetwork.from_snapshots(names, rng.integers(0, 3000, (200, 2500, 2)))
    values = (("time", "node"), rng.random((200, 3000)) + np.arange(3000))
    variables = dict.fromkeys(["kappa", "theta", "r", "theta_error", "log_kappa_error"], values)
    tracks = xr.Dataset(variables, {"time": net.times, "node": names})
    nodes = pd.DataFrame(dict.fromkeys("abcdefghijkl", names), names)
    page = ht.explore(tracks, net, nodes=nodes, select=names[0], changes=[101])
    data = parse_explorer_data(page)
    assert len(page.html().encode()) < 5e6
    assert data["names"][data["selected"]].startswith("0000") and data["names"][0][:4] == "2999"
    assert [data["times"][frame] for frame in data["changes"]] == ["101"]
    for expected_text in (
        "of 3,000 nodes",
        "of 200 snapshots",
        "% of the links",
        "of 12 attributes",
    ):
        assert expected_text in " ".join(page.notes) and expected_text in page.html()


def test_explore_starts_at_first_snapshot_of_selected_node(usair_trajectories):
    present = usair_trajectories.theta.notnull()
    late_node = present.node[present.any("time") & ~present[0]][0].item()
    data = parse_explorer_data(ht.explore(usair_trajectories, select=late_node))
    assert data["start"] == present.sel(node=late_node).argmax("time") > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"select": "XYZ"}, "no node is called 'XYZ'"),
        ({"start": "1999-01-01"}, "they run from 2001-01-01 to 2001-06-30"),
        ({"colour": "state"}, "no column 'state'"),
    ],
)
def test_explore_rejects_invalid_options(usair_trajectories, options, message):
    with pytest.raises(ValueError, match=message):
        ht.explore(usair_trajectories, **options)


def patch_change_points_to_raise(monkeypatch, error):
    def raise_error(_):
        raise error

    monkeypatch.setattr("hypertraj.report.explorer.api.change_points", raise_error)


@pytest.mark.parametrize("error_type", [InsufficientDataError, SizeLimitError])
def test_explore_omits_changes_that_cannot_be_computed(small_network, monkeypatch, error_type):
    patch_change_points_to_raise(monkeypatch, error_type("no change points"))
    page = ht.explore(ht.track(small_network), small_network)
    assert parse_explorer_data(page)["changes"] is None


def test_explore_propagates_other_value_errors(small_network, monkeypatch):
    patch_change_points_to_raise(monkeypatch, ValueError("unexpected shape"))
    tracks = ht.track(small_network)
    with pytest.raises(ValueError, match="unexpected shape"):
        ht.explore(tracks, small_network)


def test_explore_formats_large_numbers_without_exponent(small_network):
    tracks = ht.track(small_network)
    pay = pd.Series([2432615.25, 40.65236278], tracks.indexes["node"][:2], name="pay")
    page = ht.explore(tracks, nodes=pay, colour="pay").html()
    assert '"2432615"' in page and '"40.6524"' in page
