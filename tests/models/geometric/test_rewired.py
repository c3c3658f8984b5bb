import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hypertraj as ht
from hypertraj.coordinates import angular_distance, density_constant, link_probability
from hypertraj.models.geometric.rewiring import (
    MODELS,
    RULES,
    compute_rewiring_weights,
    rewire_links,
)


def compute_link_probabilities(hidden, model="rhg", temperature=0.1):
    kappa, n = hidden.kappa.values, hidden.sizes["node"]
    if model == "rg":
        return np.full((n, n), 1 / (1 + n / 8))
    if model == "cm":
        return 1 / (1 + n * 8 / np.outer(kappa, kappa))
    delta_theta, beta = (
        angular_distance(hidden.theta.values[:, None], hidden.theta.values),
        1 / temperature,
    )
    return link_probability(delta_theta, np.outer(kappa, kappa), n, beta, density_constant(beta, 8))


def assert_links_match_probabilities(links, p):
    pair_probabilities, bin_edges = (
        p[np.triu_indices(len(p), 1)],
        [0, 0.003, 0.02, 0.1, 0.5, 0.9, 1],
    )
    expected = np.histogram(pair_probabilities, bin_edges, weights=pair_probabilities)[0]
    actual = np.histogram(p[*links.T], bin_edges)[0]
    assert (abs(actual - expected) <= 4 * np.sqrt(expected) + 1).all()


def compute_mean_clustering(graph):
    return np.mean([c for node, c in nx.clustering(graph).items() if graph.degree[node] > 1])


@pytest.mark.parametrize("model", MODELS)
def test_rewired_first_and_last_snapshots_follow_eqs_31_to_33(model):
    net = ht.models.rewired(model, steps=500)
    assert ("theta" in net.hidden) == (model == "rhg")
    for step in (0, -1):
        assert_links_match_probabilities(
            net.links(step), compute_link_probabilities(net.hidden, model)
        )


@pytest.mark.parametrize(
    ("model", "rule"), [*((model, "balanced") for model in MODELS), ("rhg", "odds")]
)
def test_rewired_degrees_and_clustering_are_stationary(model, rule):
    nets = [ht.models.rewired(model, rule=rule, rng=seed) for seed in range(6)]
    first_and_last = [(net[0], net[-1]) for net in nets]
    change = [
        compute_mean_clustering(last) - compute_mean_clustering(first)
        for first, last in first_and_last
    ]
    assert stats.ttest_1samp(change, 0).pvalue > 1e-3 and abs(np.mean(change)) < 0.03
    degrees = [[k for pair in first_and_last for _, k in pair[end].degree] for end in (0, 1)]
    assert stats.ks_2samp(*degrees, method="asymp").pvalue > 1e-3


def test_rewired_loses_clustering_with_uniform_rule():
    net = ht.models.rewired("rhg", rule="uniform")
    assert compute_mean_clustering(net[-1]) < compute_mean_clustering(net[0]) - 0.05


@pytest.mark.parametrize("rule", RULES)
def test_rewire_links_satisfies_detailed_balance_for_single_swaps(rule):
    delete_weights, add_weights = compute_rewiring_weights(rule, np.array([0.2, 0.5, 1, 2, 6]))
    steps = 200_000
    uniform = np.random.default_rng(0).random((steps, 2, 1))
    pair, first, last = rewire_links(np.array([0, 1]), delete_weights, add_weights, uniform)
    change = np.zeros(steps + 2, int)
    np.add.at(change, first, 2**pair)
    np.add.at(change, last + 1, -(2**pair))
    visits = np.bincount(change.cumsum()[:-1:20], minlength=32)
    graphs = np.array(list(itertools.combinations(range(5), 2)))
    weight = (add_weights / delete_weights)[graphs].prod(axis=1) * delete_weights[graphs].sum(
        axis=1
    )
    actual = visits[(2**graphs).sum(axis=1)]
    assert stats.chisquare(actual, weight / weight.sum() * visits.sum()).pvalue > 1e-3


@given(
    st.sampled_from(MODELS),
    st.sampled_from(RULES),
    st.integers(0, 8),
    st.sampled_from([0.001, 0.1, 0.9]),
    st.integers(0, 99),
)
def test_rewired_preserves_link_count_and_bounds_changes_per_step(
    model, rule, count, temperature, seed
):
    options = {"rule": rule, "rewirings": count, "temperature": temperature, "rng": seed}
    net = ht.models.rewired(model, 30, 8, **options)
    summary = net.summary()
    assert summary.links.nunique() == 1 and summary.new_links[1:].max() <= count
    assert np.array_equal(net.links(7), ht.models.rewired(model, 30, 8, **options).links(7))


def test_rewired_communities_concentrate_links_and_preserve_link_count():
    community = (5 * ht.models.rewired("rhg", 1000, 1).hidden.theta.values / (2 * np.pi)).astype(
        int
    )
    baseline_links, community_links = (
        ht.models.rewired("rg", 1000, 1, communities=k).links(0) for k in (1, 5)
    )
    assert len(community_links) == pytest.approx(
        len(baseline_links), abs=4 * np.sqrt(2 * len(baseline_links))
    )
    # A fifth of the pairs have 30 times the odds of the other four fifths.
    assert np.equal(*community[community_links].T).mean() == pytest.approx(30 / 34, abs=0.025)


def test_rewired_angles_are_more_antipersistent_with_geometry():
    def compute_mean_hurst(model, seed):
        net = ht.models.rewired(model, 150, 60, rewirings=15, rng=seed)
        return ht.exponents(ht.track(net, cache=False, progress=False)).h_theta.mean()

    geometric, random = (
        np.array([compute_mean_hurst(model, seed) for seed in range(4)]) for model in ("rhg", "rg")
    )
    error = np.sqrt((geometric.var(ddof=1) + random.var(ddof=1)) / 4)
    assert random.mean() - geometric.mean() > 3 * error


@pytest.mark.parametrize("renewal", [0, 0.1, 1])
def test_moving_links_follow_current_hidden_variables(renewal):
    net = ht.models.moving(0.7, steps=30, renewal=renewal, temperature=0.5)
    hidden = net[-1:].hidden.squeeze("time")
    assert_links_match_probabilities(
        net.links(-1), compute_link_probabilities(hidden, temperature=0.5)
    )


def test_moving_link_turnover_is_proportional_to_renewal():
    def count_new_links(renewal):
        static_options = {"angle_step": 0, "degree_spread": 0, "temperature": 0.5}
        return (
            ht.models.moving(0.5, 100, 50, renewal=renewal, **static_options)
            .summary()
            .new_links[1:]
            .sum()
        )

    assert count_new_links(0) == 0
    assert count_new_links(0.2) == pytest.approx(
        0.2 * count_new_links(1), rel=4 / np.sqrt(count_new_links(0.2))
    )


@pytest.mark.parametrize("hurst", [0.1, 0.8])
def test_moving_hidden_variables_match_requested_parameters(hurst):
    hidden = ht.models.moving(hurst, 100, 200, angle_step=0.2, degree_spread=0.4).hidden
    log_kappa = np.log(hidden.kappa)
    for paths in (hidden.theta, log_kappa):
        assert ht.hurst_fit(paths, "whittle").h.mean() == pytest.approx(hurst, abs=0.025)
    assert (ht.series.velocity(hidden.theta) ** 2).mean() == pytest.approx(0.04, rel=0.1)
    assert log_kappa.var("time").mean() == pytest.approx(0.16)


@pytest.mark.parametrize(
    ("function_name", "first_argument", "invalid_options", "message"),
    [
        ("rewired", "ba", {}, "model must be one of"),
        ("rewired", "rg", {"rule": "x"}, "rule must be one of"),
        ("rewired", "rg", {"n": 10**6}, "to 5,000"),
        ("rewired", "rg", {"steps": 0}, "steps"),
        ("rewired", "rg", {"rewirings": 5000}, "the graph's link count"),
        ("moving", 1.0, {}, "hurst"),
        ("moving", 0.5, {"renewal": 2}, "renewal"),
        ("moving", 0.5, {"n": 5000, "steps": 1000}, "must not exceed"),
    ],
)
def test_generators_reject_invalid_arguments(
    function_name, first_argument, invalid_options, message
):
    with pytest.raises(ValueError, match=message):
        getattr(ht.models, function_name)(first_argument, **invalid_options)
