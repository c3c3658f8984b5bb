import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

import hypertraj as ht
from hypertraj.graphs import largest_component
from scoring import compute_angular_error, compute_fit_scores, compute_log_likelihood


def sample_s1_component(n=300, temperature=0.4, rng=0):
    truth = ht.models.s1_graph(n, temperature=temperature, rng=rng)
    return largest_component(truth.links), truth


def embed_without_warnings(*arguments, **options):
    with warnings.catch_warnings(action="ignore", category=ht.EmbeddingWarning):
        return ht.embed(*arguments, **options)


def assert_same_coordinates(actual, expected):
    for name in ("kappa", "theta", "r", "beta"):
        np.testing.assert_array_equal(getattr(actual, name), getattr(expected, name))


def assert_valid_coordinates(embedding):
    assert np.isfinite(
        [
            *embedding.kappa,
            *embedding.theta,
            *embedding.r,
            embedding.beta,
            embedding.mu,
            embedding.radius,
        ]
    ).all()
    assert (
        (embedding.kappa > 0).all()
        and (embedding.r >= 0).all()
        and ((embedding.theta >= 0) & (embedding.theta < 2 * np.pi)).all()
    )


@pytest.mark.parametrize("temperature", [0.25, 0.4, 0.55, 0.7])
def test_embed_recovers_true_coordinates(temperature):
    links, truth = sample_s1_component(2000, temperature)
    embedding = ht.embed(links)
    link_indices = np.searchsorted(embedding.nodes, links)
    likelihood, degree_residual = compute_fit_scores(
        link_indices, embedding.kappa, embedding.theta, embedding.beta, embedding.mu
    )
    true_likelihood = compute_fit_scores(
        link_indices,
        truth.kappa[embedding.nodes],
        truth.theta[embedding.nodes],
        truth.beta,
        truth.mu,
    )[0]
    assert embedding.beta == pytest.approx(truth.beta, rel=0.15)
    assert degree_residual < 0.02
    assert likelihood > 1.1 * true_likelihood
    assert (
        compute_angular_error(embedding.theta, truth.theta[embedding.nodes]) < 0.2
    )  # random angles give π/2


def test_embed_derives_radii_from_kappa():
    embedding = ht.embed(sample_s1_component()[0], beta=2.5)
    min_kappa = embedding.kappa.min()
    assert embedding.beta == 2.5
    assert embedding.radius == pytest.approx(
        2 * np.log(len(embedding.nodes) / (np.pi * embedding.mu * min_kappa**2))
    )
    np.testing.assert_allclose(
        embedding.r, embedding.radius - 2 * np.log(embedding.kappa / min_kappa)
    )


def test_embed_is_invariant_to_input_format_and_link_order():
    links, rng = sample_s1_component()[0], np.random.default_rng(0)
    expected = ht.embed(links)
    unnormalised = rng.permutation(np.vstack([links[:, ::-1], links[:50], links[:9, [0, 0]]]))
    weighted = nx.MultiDiGraph((a, b, {"weight": rng.random()}) for a, b in unnormalised.tolist())
    matrix = scipy.sparse.coo_array((rng.random(len(unnormalised)) + 1, unnormalised.T), (300, 300))
    for graph in (
        unnormalised,
        unnormalised.astype(np.uint16),
        unnormalised.astype(str),
        unnormalised.tolist(),
        weighted,
        matrix,
    ):
        actual = embed_without_warnings(graph)
        assert_same_coordinates(actual, expected)
        assert [int(node) for node in actual.nodes] == expected.nodes.tolist()


def test_embed_depends_on_seed():
    links = sample_s1_component()[0]
    assert (ht.embed(links, seed=1).theta != ht.embed(links, seed=2).theta).any()


def test_embed_preserves_hashable_node_names():
    names = ["x" * 5000, "Zürich", "東京", ("a", 1), 1, "1", 2.5, frozenset([3]), "", "a b"]
    graph = nx.relabel_nodes(
        nx.karate_club_graph(), dict(enumerate(names)) | {i: -i for i in range(10, 34)}
    )
    embedding = ht.embed(graph)
    assert set(embedding.nodes) == set(graph)
    assert embedding.kappa[list(embedding.nodes).index(names[0])] > np.median(embedding.kappa)
    assert_same_coordinates(embedding, ht.embed(nx.Graph(list(graph.edges)[::-1])))


def test_embed_warns_of_nodes_outside_largest_component():
    graph = nx.karate_club_graph()
    graph.add_edge("a", "b")
    graph.add_node("alone")
    with pytest.warns(ht.EmbeddingWarning, match="3 nodes .* left out: a, alone, b"):
        embedding = ht.embed(graph)
    assert list(embedding.left_out) == ["a", "alone", "b"]
    assert_same_coordinates(embedding, ht.embed(nx.karate_club_graph()))


@pytest.mark.parametrize(
    "graph",
    [
        nx.path_graph(2),
        nx.path_graph(500),
        nx.star_graph(2000),
        nx.balanced_tree(3, 5),
        nx.cycle_graph(100),
        nx.grid_2d_graph(15, 15),
        nx.complete_bipartite_graph(2, 300),
        nx.gnm_random_graph(500, 2000, seed=0),
    ],
    ids=str,
)
@pytest.mark.parametrize("beta", [None, 25])
def test_embed_warns_and_stays_finite_without_clustering(graph, beta):
    with pytest.warns(ht.EmbeddingWarning, match="too little clustering"):
        embedding = ht.embed(graph, beta)
    assert not embedding.geometric
    assert_valid_coordinates(embedding)


@pytest.mark.parametrize(
    "graph",
    [
        nx.complete_graph(3),
        nx.complete_graph(200),
        nx.barbell_graph(40, 5),
        nx.windmill_graph(200, 3),
    ],
    ids=str,
)
def test_embed_is_finite_for_cliques(graph):
    assert_valid_coordinates(embed_without_warnings(graph))


@given(st.integers(2, 150), st.floats(0.005, 1), st.integers(0, 99))
def test_embed_is_finite_for_random_graphs(n, density, seed):
    graph = nx.fast_gnp_random_graph(n, density, seed)
    graph.add_edge(0, 1)
    embedding = embed_without_warnings(graph, seed=seed)
    assert (
        len(embedding.nodes)
        == len(max(nx.connected_components(graph), key=len))
        == n - len(embedding.left_out)
    )
    assert_valid_coordinates(embedding)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (nx.empty_graph(5), {}, "no link"),
        ([], {}, "no link"),
        ([(1, 1)], {}, "no link"),
        (np.ones((5, 5)), {}, r"shape \(links, 2\)"),
        (7, {}, r"shape \(links, 2\)"),
        ([(1, 2)], {"separator": ";"}, "only to a file"),
        ([(1, 2)], {"jobs": 0}, "jobs"),
        (scipy.sparse.csr_array((3, 4)), {}, "square"),
        (np.array([[1, np.nan]]), {}, "missing"),
        ([(1, 2)], {"beta": 1}, "beta must be above 1"),
        ([(1, 2)], {"beta": np.nan}, "beta must be above 1"),
        ([(1, 2)], {"seed": -1}, "seed must be"),
    ],
)
def test_embed_rejects_invalid_input(graph, options, message):
    with pytest.raises(ValueError, match=message):
        ht.embed(graph, **options)


def test_embed_rejects_graph_above_node_limit(monkeypatch):
    monkeypatch.setattr("hypertraj.embedding.fit.MAX_NODES", 20)
    with pytest.raises(ValueError, match="34 nodes; the limit is 20"):
        ht.embed(nx.karate_club_graph())


@pytest.mark.parametrize("hub_count", [1, 2])
def test_embed_detects_geometry_with_fully_connected_hubs(hub_count):
    links = ht.models.s1_graph(400, gamma=3.5, temperature=0.3, rng=0).links
    hub_links = [(node, 400 + hub) for hub in range(hub_count) for node in range(400 + hub)]
    embedding = ht.embed(np.vstack([links, hub_links]))
    assert embedding.geometric and embedding.beta > 2.5
    assert_valid_coordinates(embedding)


def test_embed_gives_same_result_for_table_file_and_graph(tmp_path):
    graph = nx.les_miserables_graph()
    table = nx.to_pandas_edgelist(graph)[["weight", "target", "source"]]
    table.loc[len(table)] = [0, "Napoleon", "Valjean"]
    table.to_csv(tmp_path / "links.csv", sep=";", index=False)
    nx.write_edgelist(graph, tmp_path / "links.edge")
    for source in (table, tmp_path / "links.csv", str(tmp_path / "links.edge")):
        assert_same_coordinates(ht.embed(source), ht.embed(graph))
    filtered_graph = nx.Graph((a, b) for a, b, weight in graph.edges(data="weight") if weight >= 2)
    assert_same_coordinates(
        embed_without_warnings(table, min_weight=2), embed_without_warnings(filtered_graph)
    )


def test_embed_keeps_integer_names_from_table():
    links = sample_s1_component()[0]
    assert ht.embed(pd.DataFrame(links)).nodes.tolist() == np.unique(links).tolist()


def test_embed_warns_when_table_has_time_column():
    table = nx.to_pandas_edgelist(nx.karate_club_graph()).assign(time=range(78))
    with pytest.warns(ht.EmbeddingWarning, match="all times make one graph"):
        ht.embed(table)


def test_partitioned_sweeps_are_independent_of_jobs_and_preserve_fit(monkeypatch):
    links, _ = sample_s1_component(2000)
    unpartitioned = ht.embed(links)
    monkeypatch.setattr("hypertraj.embedding.layout.MIN_NODES_TO_PARTITION", 1000)
    partitioned = ht.embed(links, jobs=2)
    assert_same_coordinates(partitioned, ht.embed(links, jobs=1))
    assert (partitioned.theta != unpartitioned.theta).any()
    assert compute_log_likelihood(partitioned, links) == pytest.approx(
        compute_log_likelihood(unpartitioned, links), rel=0.02
    )


def test_embed_with_start_keeps_beta_mu_and_orientation_and_improves_fit():
    links, truth = sample_s1_component()
    noisy_theta = (truth.theta + np.random.default_rng(0).normal(0, 0.03, 300)) % (2 * np.pi)
    start = ht.Coordinates.on_disc(np.arange(300), truth.kappa, noisy_theta, truth.beta, truth.mu)
    embedding = ht.embed(links, start=start)
    assert embedding.beta == truth.beta
    assert embedding.mu / len(embedding.nodes) == pytest.approx(truth.mu / 300)
    assert np.median(ht.angular_distance(embedding.theta, truth.theta[embedding.nodes])) < 0.1
    link_indices = np.searchsorted(embedding.nodes, links)
    initial_likelihood, _ = compute_fit_scores(
        link_indices,
        truth.kappa[embedding.nodes],
        noisy_theta[embedding.nodes],
        embedding.beta,
        embedding.mu,
    )
    assert compute_log_likelihood(embedding, links) > initial_likelihood


def test_embed_with_start_rejects_missing_nodes_and_explicit_beta():
    embedding = ht.embed(nx.karate_club_graph())
    with pytest.raises(ValueError, match="lack 1 of the graph's nodes, such as 'new'"):
        ht.embed([*nx.karate_club_graph().edges, (0, "new")], start=embedding)
    with pytest.raises(ValueError, match="beta cannot be set"):
        ht.embed(nx.karate_club_graph(), 2, start=embedding)
