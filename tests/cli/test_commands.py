import re
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import hypertraj as ht

SPECIAL_NAMES = [
    "<b>x</b>",
    "$a_b$^",
    "=1+1",
    "@sum",
    "NA",
    "007",
    "東京",
    "<script>alert(1)</script>",
]


@pytest.fixture
def edge_list(tmp_path):
    graph = nx.relabel_nodes(nx.karate_club_graph(), {33: "#tag", 5: "Zürich" * 9})
    nx.write_edgelist(graph, tmp_path / "club.edge", data=False)
    return tmp_path / "club.edge", graph


def test_embed_writes_mercator_format(run, edge_list, tmp_path):
    path, graph = edge_list
    assert run("embed", "-q", "-s", 3, "-b", 2.5, "-c", path) == (0, "")
    text = (tmp_path / "club.inf_coord").read_text(encoding="utf-8")
    rows = [line.split() for line in text.splitlines() if line[0] != "#"]
    expected = ht.embed(graph, beta=2.5, seed=3)
    assert [row[0] for row in rows] == list(map(str, expected.nodes))
    np.testing.assert_allclose(
        np.array(rows)[:, 1:].astype(float).T, [expected.kappa, expected.theta, expected.r]
    )
    np.testing.assert_allclose(
        np.loadtxt(tmp_path / "club.inf_coord_raw").T, [expected.kappa, expected.theta, expected.r]
    )
    # Scripts find the parameters by name or by line number, so both are Mercator's.
    header = dict(re.findall(r"#   - (.+): +(\S+)", "\n".join(text.splitlines()[7:13])))
    assert list(header) == ["nb. vertices", "beta", "mu", "radius_S1", "radius_H2", "kappa_min"]
    assert float(header["mu"]) == pytest.approx(expected.mu)


def test_embed_accepts_file_or_root_name_and_reports_excluded_nodes(run, edge_list, tmp_path):
    path = edge_list[0]
    path.write_bytes(path.read_bytes() + b"far away\n")
    for output in ("a.inf_coord", "a.b"):
        assert "left out: away, far" in run("embed", path, "-o", tmp_path / output)[1]
    assert (tmp_path / "a.inf_coord").read_bytes() == (tmp_path / "a.b.inf_coord").read_bytes()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        ("", "no link"),
        ("a b\nc\nd e\n", "line 2"),
        ("\0\1\2", "not UTF-8"),
        ("a,New York\nb,a\n", "has a space"),
    ],
)
def test_embed_rejects_invalid_input_without_traceback(run, tmp_path, content, message):
    if content is not None:
        (tmp_path / "g.edge").write_text(content)
    exit_code, output = run("embed", tmp_path / "g.edge")
    assert exit_code == 1 and re.search(f"^error: .*{message}", output, re.MULTILINE)
    assert not list(tmp_path.glob("*.inf_coord"))


@pytest.fixture
def links_file(usair, tmp_path):
    names = dict(
        zip(["ORD", "DFW", "ATL", "MSP", "STL", "LAX", "DEN", "DTW"], SPECIAL_NAMES, strict=True)
    )
    rows = [
        (t, names.get(a, a), names.get(b, b))
        for t in range(40)
        for a, b in usair[t].edges
        if t != 7
    ]
    pd.DataFrame(rows, columns=["step", "from", "to"]).to_csv(tmp_path / "<i>.csv", index=False)
    return tmp_path / "<i>.csv"


def test_analyze_escapes_node_names_in_output_files(run, links_file, tmp_path):
    exit_code, output = run(
        "analyze", links_file, "-o", tmp_path / "out", "--seed", 2, "--no-steady"
    )
    assert (
        exit_code == 0
        and "minimum of 32 points" in output
        and "1 of 40 snapshots (7) have no links" in output
    )
    trajectories = ht.load(tmp_path / "out/trajectories.nc")
    assert set(SPECIAL_NAMES) <= set(trajectories.node.values) and trajectories.seed == 2

    table = pd.read_csv(
        tmp_path / "out/hurst.csv", dtype={"node": str}, keep_default_na=False, na_values=""
    )
    assert list(table.columns[:5]) == ["node", "n_points", "h_kappa", "h_theta", "h_r"]
    assert {"'=1+1", "'@sum", "007", "NA", "東京"} <= set(table.node)
    np.testing.assert_allclose(table.h_theta, ht.exponents(trajectories).h_theta, rtol=1e-5)

    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "\\u003cb\\u003ex\\u003c/b\\u003e" in page and "&lt;i&gt;" in page
    assert not re.search(r"<b>|<i>|<script>alert", page)
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page)
    )


def test_analyze_keeps_existing_results_unless_overwrite_succeeds(run, links_file, tmp_path):
    (tmp_path / "hurst.csv").write_text("existing")
    exit_code, output = run("analyze", links_file, "-o", tmp_path)
    assert exit_code == 1 and "--overwrite" in output
    assert run("analyze", links_file, "-o", tmp_path, "--overwrite", "--min-degree", 999)[0] == 1
    assert (tmp_path / "hurst.csv").read_text() == "existing"
    assert run("analyze", links_file, "-o", tmp_path, "--overwrite", "--every", 20, "-q") == (0, "")
    assert "no verdict" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_cache_command_counts_and_clears_entries(run, small_network, tmp_path, monkeypatch):
    monkeypatch.setenv("HYPERTRAJ_CACHE", str(tmp_path))
    ht.track(small_network)
    (tmp_path / "embeddings/notes.txt").touch()
    assert "12 embeddings" in run("cache", "--clear")[1]
    assert " 0 embeddings" in run("cache")[1]
    assert (tmp_path / "embeddings/notes.txt").exists()


def test_commands_skip_unneeded_imports(edge_list, links_file):
    script = "import atexit, sys; from hypertraj.cli import main; atexit.register(lambda: print(*sys.modules)); main()"
    for arguments, forbidden_modules in [
        (["--help"], {"numpy"}),
        (["embed", edge_list[0]], {"pandas", "matplotlib"}),
        (["forecast", links_file, "--horizon", "1", "-q"], {"matplotlib"}),
    ]:
        imported_modules = subprocess.check_output(
            [sys.executable, "-c", script, *arguments], text=True
        ).split()
        assert "typer" in imported_modules and not forbidden_modules & set(imported_modules)
