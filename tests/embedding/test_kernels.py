import numpy as np
import pytest
from numba import njit

import hypertraj as ht
from hypertraj._utils import simd
from hypertraj.embedding.arcs import _enumerate_moves, find_best_move, optimise_arc_order
from hypertraj.embedding.degree_classes import DEGREE_POWER, DegreeClasses
from hypertraj.embedding.initial_angles import compute_initial_weights
from hypertraj.embedding.layout import COARSE_TOLERANCE, FINE_TOLERANCE
from hypertraj.embedding.likelihood import sum_link_probabilities
from hypertraj.embedding.sampling import sample_s1_links
from hypertraj.embedding.spectral import (
    _build_finest_level,
    _solve_dense,
    compute_lowest_eigenpairs,
)
from hypertraj.embedding.sweeps import (
    create_sweep_state,
    evaluate_trial_angles,
    mask_neighbourhood,
    unmask_neighbourhood,
)
from hypertraj.embedding.temperature import match_clustering
from hypertraj.embedding.tree import collect_sources, insert_nodes, update_cell_summaries
from hypertraj.embedding.units import (
    MASKED_LOG2_KAPPA,
    TICKS_PER_TURN,
    rank_angles,
    to_log2_kappa,
    to_ticks,
)
from hypertraj.graphs import Graph, largest_component
from scoring import compute_log_odds


@njit
def compute_log2_and_exp2(x):
    logs, powers = np.empty_like(x), np.empty_like(x)
    for offset in range(0, len(x), simd.WIDTH):
        simd.store(logs, offset, simd.log2(simd.absolute(simd.load(x, offset))))
        simd.store(powers, offset, simd.exp2(simd.load(x, offset)))
    return logs, powers


def test_simd_log2_and_exp2_meet_documented_error_bounds():
    x = np.random.default_rng(0).uniform(-60, 60, 1600).astype(np.float32)
    logs, powers = compute_log2_and_exp2(x)
    assert np.abs(logs - np.log2(np.abs(x), dtype=float)).max() < 2e-4
    assert np.abs(powers / np.exp2(x, dtype=float) - 1).max() < 1 / 9000


def create_state_at_true_coordinates(n, temperature):
    truth = ht.models.s1_graph(n, temperature=temperature, rng=n)
    graph = Graph(truth.links)
    order = graph.nodes[np.argsort(graph.number)]
    kappa, theta = truth.kappa[order], truth.theta[order]
    return (
        graph,
        create_sweep_state(graph, to_ticks(theta), to_log2_kappa(kappa, truth.mu)),
        kappa,
        theta,
        truth,
    )


@pytest.mark.parametrize("temperature", [0.1, 0.5, 0.95])
@pytest.mark.parametrize(
    ("n", "tolerance"), [(300, 1e-12), (20_000, FINE_TOLERANCE), (20_000, COARSE_TOLERANCE)]
)
def test_tree_costs_and_degrees_match_float64_within_error_bound(n, tolerance, temperature):
    graph, state, kappa, theta, truth = create_state_at_true_coordinates(n, temperature)
    beta, rng = np.float32(truth.beta), np.random.default_rng(0)
    insert_nodes(state.tree, rank_angles(state.nodes.angle), state.nodes)
    update_cell_summaries(state.tree, truth.beta, tolerance)
    for node in [0, 5, *rng.integers(graph.n, size=6)]:
        other_nodes = np.delete(np.arange(graph.n), node)
        is_linked = np.isin(other_nodes, graph.neighbour[graph.start[node] : graph.start[node + 1]])
        state.trial_angles[:] = state.nodes.angle[node] + np.arange(16, dtype=np.int32) * 123_457
        far_count = evaluate_node_angles(state, node, beta)
        for lane in (0, 15):
            trial_theta = theta.copy()
            trial_theta[node] += lane * 123_457 * 2 * np.pi / TICKS_PER_TURN
            z = compute_log_odds(kappa, trial_theta, truth.beta, truth.mu, node, other_nodes)
            expected_cost = np.logaddexp(0, np.where(is_linked, -z, z)).sum()
            # Each merged cell has two error terms; the polynomial approximations add a relative
            # error.
            bound = 2 * tolerance * far_count + 2e-4 * (1 + truth.beta) * (
                expected_cost + is_linked.sum()
            )
            assert abs(state.trial_costs[lane] * np.log(2) - expected_cost) < bound

        z = compute_log_odds(kappa, theta, truth.beta, truth.mu, node, other_nodes)
        expected = np.exp(-np.logaddexp(0, -z)).sum()
        actual, far_count = compute_expected_degree(state, node, beta)
        assert (
            abs(actual - expected) < 2 * tolerance * far_count + 2e-4 * (1 + truth.beta) * expected
        )


@njit
def evaluate_node_angles(state, node, beta):
    angle, log2_kappa = state.nodes.angle[node], state.nodes.log2_kappa[node]
    evaluation = evaluate_trial_angles(state, log2_kappa, mask_neighbourhood(state, node), beta)
    unmask_neighbourhood(state, node, angle, log2_kappa)
    return evaluation.far_count


@njit
def compute_expected_degree(state, node, beta):
    tree, angle, log2_kappa = state.tree, state.nodes.angle[node], state.nodes.log2_kappa[node]
    tree.members.log2_kappa[tree.slot[node]] = MASKED_LOG2_KAPPA
    near_count, far_count = collect_sources(
        tree, state.buffers, simd.splat(angle), log2_kappa, beta
    )
    tree.members.log2_kappa[tree.slot[node]] = log2_kappa
    far_degree = sum_link_probabilities(angle, log2_kappa, state.buffers.far, far_count, beta).odds
    return sum_link_probabilities(
        angle, log2_kappa, state.buffers.near, near_count, beta
    ).expected_degree + far_degree, far_count


@pytest.mark.parametrize("beta", [1.3, 2.0, 5.0])
def test_quadrature_clustering_matches_sampled_graph(beta):
    # With equal, large κ, degrees barely vary, so the model of one degree class is nearly exact.
    rng, n = np.random.default_rng(0), 2000
    mu = beta * np.sin(np.pi / beta) / (2 * np.pi * 40)
    graph = Graph(sample_s1_links(np.full(n, 40.0), rng.uniform(0, 2 * np.pi, n), beta, mu, rng))
    actual = DegreeClasses(np.full(n, graph.degree.mean())).compute_clustering(beta)
    # The sampling error is about 0.003, and the quadrature error of two 64-point lattices 0.01.
    assert actual == pytest.approx(graph.mean_clustering(DEGREE_POWER), abs=0.025)


def test_multilevel_eigenvectors_span_dense_eigenspace():
    graph = Graph(largest_component(ht.models.s1_graph(400, temperature=0.4, gamma=3, rng=0).links))
    weight = compute_initial_weights(graph)
    level = _build_finest_level(graph, weight)
    actual = compute_lowest_eigenpairs(graph, weight, np.random.default_rng(0)).vectors
    expected = _solve_dense(level).vectors
    overlap = actual[:, 1:3].T * level.mass @ expected[:, 1:3]
    assert np.linalg.svd(overlap, compute_uv=False).min() > 0.98


def test_optimise_arc_order_restores_reversed_arc():
    n = 240
    # Twelve dense groups in a ring, with one link from each group's last node to the next's first.
    pairs = [
        (i, (i + d) % n) for i in range(n) for d in (1, 2, 3) if d == 1 or i // 20 == (i + d) // 20
    ]
    graph = Graph(np.array(pairs))
    position = np.arange(n)
    position[60:120] = position[60:120][::-1]
    angle = np.empty(n, np.int32)
    angle[graph.number] = (position * TICKS_PER_TURN / n).astype(np.int64)
    optimise_arc_order(graph, angle)
    steps = np.diff(angle[graph.number])
    assert (steps > 0).all() or (steps < 0).all()


@pytest.mark.parametrize("seed", range(6))
def test_find_best_move_matches_brute_force(seed):
    rng = np.random.default_rng(seed)
    truth = ht.models.s1_graph(120, temperature=0.3, rng=seed)
    graph = Graph(truth.links)
    rank = rank_angles(to_ticks(truth.theta[graph.nodes[np.argsort(graph.number)]]))
    cuts = np.sort(rng.choice(graph.n, 16, replace=False))
    moves = _enumerate_moves().reversed_arcs

    def apply_move(rank, move):
        new_rank = rank.copy()
        for first, last in move:
            start, stop = cuts[first], cuts[last % 16]
            is_inside = (rank - start) % graph.n < (stop - start) % graph.n
            new_rank[is_inside] = (start + stop - 1 - rank[is_inside]) % graph.n
        return new_rank

    def compute_log_lengths(rank):
        difference = abs(rank[graph.links[:, 0]] - rank[graph.links[:, 1]])
        length_offset = 1 + 0.3 * graph.degree[graph.links].prod(axis=1) / graph.degree.mean()
        return np.log2(np.minimum(difference, graph.n - difference) + length_offset)

    rank = apply_move(rank, moves[rng.integers(len(moves))])
    gains = compute_log_lengths(rank) - [
        compute_log_lengths(apply_move(rank, move)) for move in moves
    ]
    net_gain = gains.sum(axis=1)
    qualifying_gain = np.where(net_gain > 0.2 * abs(gains).sum(axis=1), net_gain, 0)
    segment = ((cuts.searchsorted(rank, side="right") - 1) % 16).astype(np.uint8)
    move_index = moves.index(find_best_move(graph, rank, cuts, segment))
    assert qualifying_gain[move_index] == pytest.approx(
        qualifying_gain.max(), abs=2e-4 * len(graph.links)
    )


def test_rank_angles_matches_stable_sort():
    rng = np.random.default_rng(0)
    angle = rng.choice([-(2**31), 2**31 - 1, 0, *rng.integers(-(2**31), 2**31, 600)], 2000)
    assert np.array_equal(
        rank_angles(angle.astype(np.int32))[angle.argsort(kind="stable")], range(2000)
    )


def test_match_clustering_inverts_model_clustering_down_to_min_beta():
    class GraphStub:
        def mean_clustering(self, _):
            return self.clustering

    classes, graph = DegreeClasses(Graph(ht.models.s1_graph(1500, rng=0).links).degree), GraphStub()
    for beta in 1.01 + np.geomspace(0.002, 3, 150):
        graph.clustering = classes.compute_clustering(beta)
        # The quadrature error is 0.003, and d(clustering) / d(ln β) is at least 0.1.
        assert match_clustering(graph, classes).beta == pytest.approx(beta, rel=0.03)
