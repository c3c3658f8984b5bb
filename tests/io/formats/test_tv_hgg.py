import shutil

import networkx as nx
import numpy as np
import pytest

import hypertraj as ht
from hypertraj.io.storage import File


@pytest.fixture
def clone(small_network, tmp_path, write_snapshots):
    """A fake TV-HGG clone: IPv6 in multi-volume zips, with snapshots around its range's start, 150."""
    network_directory = tmp_path / "TV-HGG" / "DATA" / "IPv6"
    network_directory.mkdir(parents=True)
    for stem in ("EdgeLists", "InferredCoordinates"):
        write_snapshots(
            tmp_path / stem, small_network, [148, 149, 150, 151, 153, 451], stem != "EdgeLists"
        )
        archive_path = shutil.make_archive(tmp_path / stem, "zip", tmp_path, stem)
        content = File.from_path(tmp_path / archive_path).read()
        for volume, start in enumerate(range(0, len(content), 900), 1):
            (network_directory / f"{stem}.zip.{volume:03}").write_bytes(
                content[start : start + 900]
            )
    return tmp_path / "TV-HGG"


def test_tv_hgg_archives_are_read_with_paper_settings(clone, small_network, get_link_sets):
    net = ht.read_temporal(clone / "DATA" / "IPv6")
    assert list(net.times) == [150, 151, 152, 153]
    assert get_link_sets(net) == get_link_sets(
        [small_network[2], small_network[3], nx.Graph(), small_network[4]]
    )
    stored_tracks = ht.track(ht.read_temporal(clone / "DATA" / "IPv6", coordinates=True))
    np.testing.assert_allclose(stored_tracks.beta, ht.track(net).beta)
    assert ht.exponents(stored_tracks).attrs["gaps"] == "close"
    (clone / "DATA/IPv6/EdgeLists.zip.002").unlink()
    with pytest.raises(ValueError, match=r"zip\.002 is missing"):
        ht.read_temporal(clone / "DATA" / "IPv6")


@pytest.mark.parametrize("options", [[], ["--coordinates"]])
def test_analyze_command_accepts_tv_hgg_clone(clone, run, tmp_path, options):
    assert run("analyze", clone, "-o", tmp_path / "out", *options)[0] == 0
    assert ht.load(tmp_path / "out/IPv6/trajectories.nc").sizes["time"] == 4
