import networkx as nx
import numpy as np
import pytest

import hypertraj as ht

# The first lines of Mercator's files.
HEADINGS = {
    "inf_pconn": "RescaledDist InfConnProb ThConnProb",
    "inf_theta_density": "Theta InfDensity ThDensity",
    "inf_vprop": "Vertex Degree Avg.Degree Std.Degree Sum.Deg.N Avg.Sum.Deg.N Std.Sum.Deg.N "
    "Avg.Deg.N Avg.Avg.Deg.N Std.Avg.Deg.N NbTriang Avg.NbTriang Std.NbTriang Clustering "
    "Avg.Clustering Std.Clustering",
    "inf_vstat": "Degree DegDistEns DegDistEnsStd CDegDistEns CDegDistEnsStd SumDegNEns "
    "SumDegNEnsStd AvgDegNEns AvgDegNEnsStd NbTriangEns NbTriangEnsStd ClustEns ClustEnsStd",
    "obs_vstat": "Degree DegDist CDegDist SumDegN AvgDegN NbTriang Clust",
}


@pytest.fixture
def edge_file(tmp_path):
    nx.write_edgelist(nx.karate_club_graph(), tmp_path / "club.edge", data=False)
    return tmp_path / "club.edge"


def test_embed_validate_writes_mercator_tables_and_prints_summary(run, edge_file):
    exit_code, output = run("embed", "-v", edge_file)
    validation = ht.validate(edge_file, ht.embed(edge_file))
    assert exit_code == 0 and str(validation) in output
    assert "Read club.edge: source=1, target=2; 78 rows, 34 nodes" in output
    for suffix, headings in HEADINGS.items():
        path = edge_file.with_suffix(f".{suffix}")
        assert path.read_text().splitlines()[0].split() == ["#", *headings.split()]
        assert np.isfinite(np.loadtxt(path)).all()
    nodes = np.loadtxt(edge_file.with_suffix(".inf_vprop"))
    np.testing.assert_allclose(nodes[:, 2], validation.nodes.degree_sampled, rtol=1e-6)
    degrees = np.loadtxt(edge_file.with_suffix(".obs_vstat"))
    histogram = np.array(nx.degree_histogram(nx.karate_club_graph()))
    np.testing.assert_allclose(degrees[:, 1], histogram[histogram > 0] / 34, rtol=1e-6)
    assert edge_file.with_suffix(".validation.png").read_bytes().startswith(b"\x89PNG")


def test_embed_refine_starts_from_file_and_does_not_overwrite_it_by_default(
    run, edge_file, tmp_path
):
    run("embed", "-b", 2.5, edge_file)
    start_file = tmp_path / "club.inf_coord"
    original_bytes = start_file.read_bytes()
    exit_code, output = run("embed", "-r", start_file, edge_file)
    assert (
        exit_code == 1 and "would replace" in output and start_file.read_bytes() == original_bytes
    )

    exit_code, output = run("embed", "-r", start_file, "-o", tmp_path / "again", edge_file)
    assert exit_code == 0 and "beta = 2.500" in output
    expected = ht.embed(edge_file, start=ht.embed(edge_file, 2.5))
    theta = np.loadtxt(tmp_path / "again.inf_coord")[:, 2]
    assert np.median(ht.angular_distance(theta, expected.theta)) < 1e-3


def test_embed_applies_reading_options(run, tmp_path):
    rows = nx.les_miserables_graph().edges(data="weight")
    (tmp_path / "g.txt").write_text("".join(f"{weight} {a} {b}\n" for a, b, weight in rows))
    options = ["--columns", "2,3", "--weight", 1, "--min-weight", 2]
    exit_code, output = run("embed", tmp_path / "g.txt", *options)
    expected_row_count = sum(weight >= 2 for *_, weight in rows)
    assert exit_code == 0 and f"source=2, target=3, weight=1; {expected_row_count} rows" in output


def test_embed_requires_project_for_two_mode_file(run, tmp_path):
    # Each link of the club is an item with two users.
    links = nx.karate_club_graph().edges
    rows = "".join(f"{user},{item}\n" for item, link in enumerate(links) for user in link)
    path = tmp_path / "ratings.csv"
    path.write_text(f"user,item\n{rows}")
    exit_code, output = run("embed", path)
    assert exit_code != 0 and "--project" in output
    exit_code, output = run("embed", path, "--project", "source")
    assert exit_code == 0 and "78 rows, 34 nodes" in output
    embedding = ht.embed(path, project="source")
    assert len(ht.validate(path, embedding, samples=3, project="source").nodes) == 34
