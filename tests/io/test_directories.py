import shutil

import numpy as np
import pandas as pd
import pytest

import hypertraj as ht
from hypertraj.io.edge_lists import read_links
from hypertraj.io.node_tables import load_network_attributes
from hypertraj.io.options import TableOptions


@pytest.mark.parametrize("archive_format", [None, "zip", "gztar", "tar"])
def test_read_temporal_sorts_edge_lists_in_natural_order(
    small_network, tmp_path, archive_format, write_snapshots, get_link_sets
):
    source = write_snapshots(tmp_path / "snapshots", small_network, range(1, 13))
    (source / "README.txt").write_text("Twelve snapshots of a network")
    (source / ".DS_Store").write_bytes(b"\0\1")
    if archive_format:
        source = shutil.make_archive(tmp_path / "packed", archive_format, source)
    net = ht.read_temporal(source)
    assert get_link_sets(net) == get_link_sets(small_network)
    assert list(net.times) == list(range(1, 13))


def write_files(directory, names):
    """Write an edge list with n links to the nth of ``names``."""
    for count, name in enumerate(names, 1):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text("".join(f"hub n{leaf}\n" for leaf in range(count)))
    return directory


@pytest.mark.parametrize(
    "names",
    [
        ["net_1.edge", "net_2.edge", "net_3.edge", "net_5.edge"],
        ["net.10", "net.20", "net.30", "net.50"],
        ["d_1_v2.txt", "c_2_v2.txt", "b_3_v2.txt", "a_5_v2.txt"],
        ["1/links.txt", "2/links.txt", "3/links.txt", "5/links.txt"],
        ["as20010130.txt", "as20010131.txt", "as20010201.txt", "as20010203.txt"],
        ["2001-11.txt", "2001-12.txt", "2002-01.txt", "2002-03.txt"],
        ["20010130.0800", "20010130.0830", "20010130.0900", "20010130.1000"],
    ],
)
def test_read_temporal_inserts_empty_snapshot_for_gap_in_file_names(names, tmp_path):
    write_files(tmp_path, names)
    assert list(ht.read_temporal(tmp_path).sizes()) == [1, 2, 3, 0, 4]
    assert list(ht.read_temporal(tmp_path, every="file").sizes()) == [1, 2, 3, 4]


def test_read_temporal_parses_times_from_file_paths(tmp_path):
    net = ht.read_temporal(write_files(tmp_path, ["2001/01/31.txt", "2001/02/01.txt"]))
    assert net.times.equals(pd.date_range("2001-01-31", periods=2))


@pytest.mark.parametrize(
    "suffix",
    [
        ".inf_pconn",
        ".inf_theta_density",
        ".inf_vprop",
        ".inf_vstat",
        ".obs_vstat",
        ".inf_log",
        ".inf_coord_raw",
        ".gen_coord",
        "_GC.edge",
        "_GC.inf_vstat",
    ],
)
def test_read_temporal_ignores_mercator_side_files(suffix, tmp_path):
    write_files(
        tmp_path, [f"net_{n}{extension}" for extension in (".txt", suffix) for n in (1, 2, 3)]
    )
    assert list(ht.read_temporal(tmp_path).sizes()) == [1, 2, 3]


def test_read_temporal_uses_component_file_when_edge_list_is_missing(tmp_path):
    write_files(tmp_path, ["net_1.edge", "net_2_GC.edge", "net_3.edge", "net_3_GC.edge"])
    assert list(ht.read_temporal(tmp_path).sizes()) == [1, 2, 3]


@pytest.mark.parametrize(
    "duplicate_name",
    [
        "net_1.txt",
        "net_01.edge",
        "net_1.edge.bak",
        "net_1 (2).edge",
        "nodes_1.txt",
        "old/net_1.edge",
    ],
)
def test_read_temporal_rejects_duplicate_snapshot_numbers(duplicate_name, tmp_path):
    write_files(tmp_path, ["net_1.edge", "net_2.edge", "net_10.edge", duplicate_name])
    with pytest.raises(ValueError, match="two files for one snapshot"):
        ht.read_temporal(tmp_path)


def test_read_temporal_splits_snapshot_files_on_whitespace(tmp_path):
    (tmp_path / "1.edge").write_text("a b\t1.0\nb c\t1.0\n")
    (tmp_path / "2.edge").write_text("a\tc {'w': 1, 'x': 2}\n")
    net = ht.read_temporal(tmp_path)
    assert list(net.nodes) == ["a", "b", "c"]
    assert list(net.sizes()) == [2, 1]


def test_track_skips_embedding_when_coordinates_are_read(
    small_network, tmp_path, monkeypatch, write_snapshots
):
    expected = ht.track(small_network, cache=False).dropna("node", how="all", subset=["theta"])
    write_snapshots(tmp_path, small_network, range(12), coordinates=True)
    monkeypatch.setattr("hypertraj.tracking.independent.embed_snapshot", None)
    actual = ht.track(ht.read_temporal(tmp_path))
    for name in ("kappa", "theta", "r", "beta", "radius"):
        np.testing.assert_allclose(actual[name], expected[name], atol=1e-7)
    with pytest.raises(ValueError, match="no recipe"):
        ht.read_temporal(tmp_path, cumulative=True)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["1.txt", "2.txt", "nodes.txt"], "nodes.txt has no number"),
        (["a.txt", "a.csv", "b.txt"], "two files for one snapshot"),
        (["jan.txt", "february.txt"], "do not sort by date"),
        (["31-01-2001.txt", "01-02-2001.txt"], "do not sort by date"),
    ],
)
def test_read_temporal_rejects_ambiguous_file_order(names, message, tmp_path):
    for name in names:
        (tmp_path / name).write_text("a b\n")
    with pytest.raises(ValueError, match=message):
        ht.read_temporal(tmp_path)


@pytest.mark.parametrize("archive_format", ["zip", "bztar"])
@pytest.mark.parametrize(
    "members",
    [
        {"out.x": "% sym positive\n0 1 1 1\n1 2 1 2\n", "meta.x": "name: X\n", "ent.x.name": "a\n"},
        {
            "edges.csv": "# source, target, time\n0,1,1\n1,2,2\n",
            "nodes.csv": '# index, name, _pos\n0,Ann,"array([1, 2])"\n1,Bo,\n2,Cy,\n',
            "gprops.csv": "# prop_name, value\nname,x\n",
        },
    ],
)
def test_archive_metadata_is_not_read_as_links(tmp_path, archive_format, members):
    (tmp_path / "x").mkdir()
    for name, text in members.items():
        (tmp_path / "x" / name).write_text(text)
    archive = shutil.make_archive(tmp_path / "packed", archive_format, tmp_path, "x")
    net = ht.read_temporal(archive)
    assert list(net.sizes()) == [1, 1]
    assert len(read_links(archive, TableOptions()).links) == 2
    expected = {"name": ["Ann", "Bo", "Cy"]} if "nodes.csv" in members else {}
    assert load_network_attributes(net[1:], None).to_dict("list") == expected


def test_dense_snapshot_files_name_their_unused_numeric_column(tmp_path):
    for number in (1, 2):
        rows = "".join(f"{u},{v},{u + v}\n" for u in range(12) for v in range(u))
        (tmp_path / f"{number}.csv").write_text(f"from,to,agreement\n{rows}")
    with pytest.warns(ht.ReadingWarning, match="weight='agreement'"):
        ht.read_temporal(tmp_path)
