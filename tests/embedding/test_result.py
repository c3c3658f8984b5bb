import networkx as nx
import numpy as np
import pytest

import hypertraj as ht
from scoring import compute_log_odds


@pytest.fixture(scope="module")
def fitted_embedding():
    return ht.embed(nx.les_miserables_graph())


def test_distance_matches_hyperbolic_law_of_cosines(fitted_embedding):
    r, theta = fitted_embedding.r[:, None], fitted_embedding.theta[:, None]
    expected_cosh = np.cosh(r) * np.cosh(r.T) - np.sinh(r) * np.sinh(r.T) * np.cos(theta - theta.T)
    distance = fitted_embedding.distance(fitted_embedding.nodes[:, None], fitted_embedding.nodes)
    tolerance = 1e-15 * np.cosh(r.max()) ** 2
    np.testing.assert_allclose(np.cosh(distance), expected_cosh, rtol=1e-9, atol=tolerance)
    assert fitted_embedding.distance("Valjean", "Valjean") == 0


def test_probability_matches_model_and_broadcasts(fitted_embedding):
    i, j = np.triu_indices(len(fitted_embedding.nodes), 1)
    odds = np.exp(
        compute_log_odds(
            fitted_embedding.kappa,
            fitted_embedding.theta,
            fitted_embedding.beta,
            fitted_embedding.mu,
            i,
            j,
        )
    )
    matrix = fitted_embedding.probability(
        fitted_embedding.nodes[:, None], list(fitted_embedding.nodes)
    )
    np.testing.assert_allclose(matrix[i, j], odds / (1 + odds))
    assert not matrix.diagonal().any()
    assert isinstance(fitted_embedding.probability("Valjean", "Javert"), float)


def test_sample_link_frequencies_match_probabilities(fitted_embedding):
    sample_count = 300
    rng = np.random.default_rng(0)
    frequency = np.mean(
        [
            nx.to_numpy_array(fitted_embedding.sample(rng), fitted_embedding.nodes)
            for _ in range(sample_count)
        ],
        0,
    )
    p = fitted_embedding.probability(fitted_embedding.nodes[:, None], fitted_embedding.nodes)
    assert (abs(frequency - p) <= 5 * np.sqrt(p * (1 - p) / sample_count) + 2 / sample_count).all()
    assert nx.utils.graphs_equal(fitted_embedding.sample(3), fitted_embedding.sample(3))


def test_embedding_treats_tuples_as_names_when_nodes_are_tuples():
    embedding = ht.embed(nx.triangular_lattice_graph(6, 12))
    actual = embedding.distance([(0, 0), (1, 1)], (2, 2))
    assert actual.tolist() == [
        embedding.distance((0, 0), (2, 2)),
        embedding.distance((1, 1), (2, 2)),
    ]
    assert (
        embedding.to_frame().index.tolist() == list(embedding.sample()) == embedding.nodes.tolist()
    )


def test_distance_accepts_integers_for_string_node_names():
    embedding = ht.embed(nx.relabel_nodes(nx.karate_club_graph(), str))
    assert embedding.distance(0, [1, 33]).tolist() == embedding.distance("0", ("1", "33")).tolist()


def test_lookup_raises_key_error_for_omitted_or_unknown_node():
    with pytest.warns(ht.EmbeddingWarning):
        embedding = ht.embed([*nx.karate_club_graph().edges, ("a", "b")])
    with pytest.raises(KeyError, match="outside the largest component"):
        embedding.distance(0, "a")
    with pytest.raises(KeyError, match="no node is called 'c'"):
        embedding.probability([0, "c"], 1)


def test_to_frame_indexes_coordinates_by_node_name(fitted_embedding):
    table = fitted_embedding.to_frame()
    index = fitted_embedding.nodes.tolist().index("Javert")
    expected = {name: getattr(fitted_embedding, name)[index] for name in ("kappa", "theta", "r")}
    assert table.loc["Javert"].to_dict() == expected
    assert table.attrs["beta"] == fitted_embedding.beta
