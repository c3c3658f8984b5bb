import gzip
import hashlib
import lzma
import shutil
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import hypertraj as ht
from hypertraj.datasets import CATALOGUE


def test_load_gives_expected_shape_for_bundled_networks(usair):
    flight_summary = usair.summary()
    assert len(flight_summary) == 181 and list(flight_summary.nodes.iloc[[0, -1]]) == [220, 219]
    assert flight_summary.links["2001-04-01"] == 1561
    assert set(usair[0]) <= set(ht.datasets.airports().index)
    pgp_summary = ht.datasets.load("pgp-debian").summary()
    assert len(pgp_summary) == 4431 and list(pgp_summary.nodes.iloc[[0, -1]]) == [100, 433]
    assert (pgp_summary.new_links == 0).sum() == 3776


def test_load_is_unchanged_by_equivalent_recipe_options():
    net = ht.datasets.load("pgp-debian", every="24h", window=1, min_degree=6, timezone=None)
    assert len(net) == 4431
    assert len(ht.datasets.load("pgp-debian", every="1D", min_degree=1)) == 6353


def test_load_raises_for_missing_data_without_download(tmp_path):
    assert ht.datasets.available(tmp_path) == ["usair-2001", "pgp-debian"]
    with pytest.raises(FileNotFoundError, match="download=True"):
        ht.datasets.load("as-733", folder=tmp_path)
    with pytest.raises(FileNotFoundError, match="the data sets are usair-2001"):
        ht.datasets.load("usair")


def write_flights(site_directory):
    """Only the first day has a flight in both directions."""
    header = '"YEAR","MONTH","DAY_OF_MONTH","ORIGIN_AIRPORT_ID","DEST_AIRPORT_ID",\n'
    round_trips = "2013,11,1,10,11,\n2013,11,1,10,11,\n2013,11,1,11,10,\n2013,11,2,10,12,\n"
    for url in CATALOGUE["usair-2013"].published:
        name = url.rpartition("/")[2]
        rows = round_trips if name == "2013-11.zip" else "2013,11,2,10,11,\n"
        with zipfile.ZipFile(site_directory / name, "w") as archive:
            archive.writestr("T_ONTIME.csv", header + rows)


def write_papers(site_directory):
    """Every category lists the same papers, in which two authors have two spellings each."""
    papers = (
        "\tarxiv_id\tauthor_text\tcreated\n"
        "7\t1107.1\tJ. Groß, Zoé Roy\t2011-07-30\n"
        "8\t1108.1\tAl One\t2011-08-01\n"
        "9\t1108.2\tZoe Roy, J Gross, Al One, .\t2011-08-02\n"
    )
    for url in CATALOGUE["arxiv-qfin"].published:
        (site_directory / url.rpartition("/")[2]).write_bytes(lzma.compress(papers.encode()))


@pytest.fixture
def mock_publisher(tmp_path, monkeypatch):
    """Serve synthetic files in the publishers' layouts from loopback, and point the catalogue there."""
    site_directory, table_directory = tmp_path / "site", tmp_path / "tables"
    site_directory.mkdir()
    table_directory.mkdir()
    ratings = "".join(
        f"{a},{b},1,{1289241912 + a * 50_000}.5\n" for a in range(6) for b in range(6) if a != b
    )
    (site_directory / "soc-sign-bitcoinotc.csv.gz").write_bytes(gzip.compress(ratings.encode()))
    for day in ("19971108", "19971109", "19971120"):
        (table_directory / f"as{day}.txt").write_text(
            "# Nodes:3\tEdges: 2\n# FromNodeId\tToNodeId\n1\t2\n2\t1\n2\t3\n3\t3\n"
        )
    shutil.make_archive(site_directory / "as-733", "gztar", table_directory)
    (site_directory / "papers.csv").write_text(
        'paper,year,month,title\nw1,1973,6,"A, B"\nw2,1973,8,C\n'
    )
    (site_directory / "paper_authors.csv").write_text(
        "paper,author\nw1,x\nw1,y\nw1,z\nw2,z\nw2,w\n"
    )
    write_flights(site_directory)
    write_papers(site_directory)

    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site_directory)
    ) as server:
        for name, entry in CATALOGUE.items():
            files = [site_directory / url.rpartition("/")[2] for url in entry.published]
            base_url = f"http://127.0.0.1:{server.server_port}"
            checksums = {
                f"{base_url}/{file.name}": hashlib.sha256(file.read_bytes()).hexdigest()
                for file in files
            }
            monkeypatch.setitem(CATALOGUE, name, replace(entry, published=checksums))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield site_directory
        server.shutdown()


@pytest.mark.parametrize(
    ("name", "expected_sizes"),
    [
        ("usair-2013", [1, 0]),
        ("bitcoin-otc", [0, 0, 0, 15]),
        ("as-733", [2, 2, 2]),
        ("arxiv-qfin", [1, 3]),
        ("nber-coauthors", [3, 3, 4]),
    ],
)
def test_load_reads_and_caches_downloads(mock_publisher, tmp_path, name, expected_sizes):
    assert (
        list(ht.datasets.load(name, folder=tmp_path / "data", download=True).sizes())
        == expected_sizes
    )
    shutil.rmtree(mock_publisher)
    assert name in ht.datasets.available(tmp_path / "data")
    assert (
        list(ht.datasets.load(name, folder=tmp_path / "data", download=True).sizes())
        == expected_sizes
    )


def test_load_rejects_download_with_wrong_hash(mock_publisher, tmp_path):
    (mock_publisher / "paper_authors.csv").write_text("paper,author\n")
    with pytest.raises(ValueError, match="hash"):
        ht.datasets.load("nber-coauthors", folder=tmp_path / "data", download=True)
    assert "nber-coauthors" not in ht.datasets.available(tmp_path / "data")


def test_load_sets_arxiv_max_lag_only_under_default_recipe(mock_publisher, tmp_path):
    load = partial(ht.datasets.load, "arxiv-qfin", folder=tmp_path / "data", download=True)
    assert load().attrs["max_lag"] == 20
    assert "max_lag" not in load(cumulative=False).attrs
