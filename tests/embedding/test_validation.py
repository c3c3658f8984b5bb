import networkx as nx
import numpy as np
import pytest

import hypertraj as ht
from hypertraj.embedding.validation import pairs, routing
from hypertraj.graphs import largest_component
from scoring import compute_fit_scores


@pytest.fixture(scope="module")
def graph():
    return nx.Graph(nx.les_miserables_graph().edges)


@pytest.fixture(scope="module")
def fitted_embedding(graph):
    return ht.embed(graph)


@pytest.fixture(scope="module")
def validation(graph, fitted_embedding):
    return ht.validate(graph, fitted_embedding)


def test_log_likelihood_matches_independent_scorer(graph, fitted_embedding, validation):
    link_indices = np.searchsorted(fitted_embedding.nodes, np.array(graph.edges, object))
    expected, _ = compute_fit_scores(
        link_indices,
        fitted_embedding.kappa,
        fitted_embedding.theta,
        fitted_embedding.beta,
        fitted_embedding.mu,
    )
    assert validation.log_likelihood == pytest.approx(expected, rel=1e-8)
    assert (validation.log_likelihood_error, validation.greedy_success_error, validation.notes) == (
        0,
        0,
        (),
    )


def test_connection_bins_cover_all_pairs_and_links(graph, fitted_embedding, validation):
    bins = validation.connection
    assert bins.pairs.sum() == 77 * 76 / 2
    assert bins.pairs @ bins.observed == pytest.approx(graph.size())
    expected = (
        fitted_embedding.probability(fitted_embedding.nodes[:, None], fitted_embedding.nodes).sum()
        / 2
    )
    assert bins.pairs @ bins.expected == pytest.approx(expected)


def test_observed_measures_match_networkx(graph, validation):
    expected = {
        "degree": dict(graph.degree),
        "triangles": nx.triangles(graph),
        "clustering": nx.clustering(graph),
        "neighbour_degree": nx.average_neighbor_degree(graph),
    }
    for name, values in expected.items():
        assert validation.nodes[name].to_dict() == pytest.approx(values)
    by_degree = validation.degrees.neighbour_degree.dropna().to_dict()
    assert by_degree == pytest.approx(nx.average_degree_connectivity(graph))
    nodes_with_wedges = [node for node, degree in graph.degree if degree > 1]
    assert validation.clustering == pytest.approx(nx.average_clustering(graph, nodes_with_wedges))


def test_sampled_degrees_match_model_mean_and_variance(fitted_embedding, validation):
    p = fitted_embedding.probability(fitted_embedding.nodes[:, None], fitted_embedding.nodes)
    variance = (p * (1 - p)).sum(axis=1)
    error = np.sqrt(variance / validation.samples) + 1 / validation.samples
    assert (abs(validation.nodes.degree_sampled - p.sum(axis=1)) < 4.5 * error).all()
    assert (validation.nodes.degree_std**2).sum() == pytest.approx(variance.sum(), rel=0.1)


def test_greedy_routing_matches_reference_implementation(graph, fitted_embedding, validation):
    distance = fitted_embedding.distance(fitted_embedding.nodes[:, None], fitted_embedding.nodes)
    indexed_graph = nx.convert_node_labels_to_integers(graph, ordering="sorted")
    stretches = []
    for source, lengths in nx.all_pairs_shortest_path_length(indexed_graph):
        for target in set(indexed_graph) - {source}:
            path = [source]
            while path[-1] != target and path[-1] not in path[:-1]:
                neighbours = sorted(indexed_graph[path[-1]])
                path.append(neighbours[distance[neighbours, target].argmin()])
            if path[-1] == target:
                stretches.append((len(path) - 1) / lengths[target])
    assert validation.greedy_success == pytest.approx(len(stretches) / (77 * 76))
    assert validation.greedy_stretch == pytest.approx(np.mean(stretches))


def test_validate_reports_sampling_with_calibrated_standard_errors(monkeypatch):
    links = largest_component(ht.models.s1_graph(1000, temperature=0.5).links)
    embedding = ht.embed(links)
    exact = ht.validate(links, embedding, samples=2)
    monkeypatch.setattr(pairs, "_MAX_PAIRS", 0)
    monkeypatch.setattr(routing, "_MAX_LINK_VISITS", 0)
    runs = [ht.validate(links, embedding, samples=2, seed=seed) for seed in range(20)]
    assert all("sample of" in note for note in runs[0].notes) and len(runs[0].notes) == 2
    for name in ("log_likelihood", "greedy_success"):
        z_scores = [
            (getattr(run, name) - getattr(exact, name)) / getattr(run, f"{name}_error")
            for run in runs
        ]
        # The root mean square of 20 z-scores has a standard deviation of 0.16.
        assert np.sqrt(np.mean(np.square(z_scores))) == pytest.approx(1, abs=0.55)


def test_validate_scores_worse_with_shuffled_angles(graph, fitted_embedding, validation):
    shuffled = np.random.default_rng(0).permutation(fitted_embedding.theta)
    shuffled_coordinates = ht.Coordinates.on_disc(
        fitted_embedding.nodes,
        fitted_embedding.kappa,
        shuffled,
        fitted_embedding.beta,
        fitted_embedding.mu,
    )
    actual = ht.validate(graph, shuffled_coordinates)
    assert actual.log_likelihood < 3 * validation.log_likelihood
    assert actual.greedy_success < validation.greedy_success - 0.2
    assert abs(actual.nodes.degree_sampled - actual.nodes.degree).mean() > 1


def test_validate_omits_nodes_without_coordinates(graph, fitted_embedding):
    modified_graph = nx.Graph([*graph.edges, ("Valjean", "stranger")])
    modified_graph.remove_edge("Myriel", "Napoleon")
    validation = ht.validate(modified_graph, fitted_embedding)
    assert validation.notes == ("1 links to nodes without coordinates are left out.",)
    assert validation.nodes.degree["Napoleon"] == 0
    assert validation.routing.pairs.sum() == 76 * 75
    with pytest.raises(ValueError, match="do the names match"):
        ht.validate(nx.karate_club_graph(), fitted_embedding)


@pytest.mark.parametrize(
    "small_graph", [nx.path_graph(2), nx.star_graph(5), nx.complete_graph(4)], ids=str
)
@pytest.mark.filterwarnings("ignore::hypertraj.EmbeddingWarning")
def test_validate_and_plot_handle_minimal_graphs(small_graph):
    validation = ht.validate(small_graph, ht.embed(small_graph))
    assert validation.greedy_success == validation.greedy_stretch == 1
    assert "nan" not in str(validation)
    assert len(ht.plot.validation(validation).axes) == 4


def test_validation_plot_matches_connection_table(validation):
    connection = ht.plot.validation(validation).axes[0]
    observed, model = connection.lines
    np.testing.assert_array_equal(model.get_ydata(), validation.connection.expected)
    np.testing.assert_array_equal(
        observed.get_ydata(), validation.connection.query("observed > 0").observed
    )
