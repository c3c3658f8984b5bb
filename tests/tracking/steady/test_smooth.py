import numpy as np
import pytest

import hypertraj as ht
from hypertraj._utils.errors import InsufficientDataError, SizeLimitError
from hypertraj.tracking.steady import frames, pairs

STATIC = {"angle_step": 0, "degree_spread": 0, "temperature": 0.5}


def compute_angular_errors(tracks, hidden):
    """Return the angular errors, after one global alignment of all snapshots."""
    theta = tracks.theta.reindex(node=hidden.node).values
    aligned = ht.align(theta.ravel(), hidden.theta.values.ravel()).theta.reshape(theta.shape)
    return ht.angular_distance(aligned, hidden.theta.values)


@pytest.fixture(scope="module")
def static_fit():
    net = ht.models.moving(0.5, n=150, steps=48, rng=11, **STATIC)
    return net, ht.smooth(net)


def test_smooth_is_more_accurate_than_track_for_static_nodes(static_fit):
    net, steady = static_fit
    independent = ht.track(net[:8], jobs=1, progress=False)
    true_start = net.hidden.isel(time=slice(8))
    assert (
        np.nanmean(compute_angular_errors(steady, net.hidden))
        < np.nanmean(compute_angular_errors(independent, true_start)) / 2
    )
    assert steady.mean_move.mean() < 0.002
    log_ratio = np.log(steady.kappa / net.hidden.kappa)
    # A node of degree 3 has 150 links in all, which fix its κ to 8%.
    assert abs(log_ratio - log_ratio.mean()).mean() < 0.12
    assert steady.beta[0] == pytest.approx(2, abs=0.1)


def test_smooth_positions_reproduce_link_count_under_s1_model(static_fit):
    net, steady = static_fit
    snapshot = steady.isel(time=20).dropna("node", subset=["theta"])
    delta_theta = ht.angular_distance(snapshot.theta.values[:, None], snapshot.theta.values)
    constants = snapshot.n_nodes.item(), snapshot.beta.item(), snapshot.mu.item()
    probability = ht.link_probability(
        delta_theta, np.outer(snapshot.kappa, snapshot.kappa), *constants
    )
    assert np.triu(probability, 1).sum() == pytest.approx(len(net.links(20)), rel=0.02)


def compute_z_scores(seed):
    """Return |actual error| / standard error of every position in one static network."""
    net = ht.models.moving(0.5, n=150, steps=48, rng=seed, **STATIC)
    steady = ht.smooth(net).reindex(node=net.hidden.node)
    log_ratio = np.log(steady.kappa / net.hidden.kappa)
    z_scores = {
        "theta": compute_angular_errors(steady, net.hidden) / steady.theta_error.values,
        "log_kappa": (abs(log_ratio - log_ratio.mean()) / steady.log_kappa_error).values,
    }
    has_position = steady.theta.notnull().values
    return {name: values[has_position] for name, values in z_scores.items()}


@pytest.fixture(scope="module")
def z_scores_by_seed():
    # A few Fourier modes dominate one network's error in θ, so the test needs many networks. Seeds 1
    # to 16 were used to calibrate the errors.
    return [compute_z_scores(seed) for seed in range(17, 33)]


# Per-network mean ± standard deviation over seeds 17 to 80:
#
#           RMS z-score    coverage
#   θ       0.89 ± 0.50    0.953 ± 0.111
#   ln κ    1.03 ± 0.20    0.952 ± 0.031
#
# Each bound is the mean ± 3 standard errors of an average over 16 networks (3/4 of the standard
# deviation). Doubling or halving the standard errors moves the RMS z-score outside its bounds.
@pytest.mark.parametrize(
    ("coordinate", "rms_bounds", "coverage_bounds"),
    [("theta", (0.51, 1.27), (0.87, 1.0)), ("log_kappa", (0.88, 1.18), (0.929, 0.975))],
)
def test_smooth_standard_errors_are_calibrated(
    z_scores_by_seed, coordinate, rms_bounds, coverage_bounds
):
    samples = [z_scores[coordinate] for z_scores in z_scores_by_seed]
    rms_z_score = np.mean([np.sqrt(np.mean(sample**2)) for sample in samples])
    coverage = np.mean([np.mean(sample < 1.96) for sample in samples])
    assert rms_bounds[0] <= rms_z_score <= rms_bounds[1]
    assert coverage_bounds[0] <= coverage <= coverage_bounds[1]


def test_smooth_widens_errors_for_persistent_links(static_fit):
    persistent = ht.smooth(ht.models.moving(0.5, n=150, steps=48, renewal=0.02, rng=11, **STATIC))
    # The effective sample size is below 2, so the errors should be five times as wide.
    assert persistent.log_kappa_error.median() > 3 * static_fit[1].log_kappa_error.median()
    assert persistent.mean_move.mean() < 0.02


def test_smooth_estimates_step_size():
    settings = STATIC | {"angle_step": 0.03}
    steady = ht.smooth(ht.models.moving(0.5, n=150, steps=32, rng=12, **settings))
    true_mean_step = 0.03 * np.sqrt(2 / np.pi)
    assert true_mean_step / 2 < steady.mean_move.mean() < true_mean_step * 1.5


def test_smooth_preserves_jumps_and_movers_lists_their_nodes(static_fit):
    net, _ = static_fit
    jumping_nodes = np.argsort(net.hidden.theta.values[0])[::10]
    permutation = np.arange(150)
    permutation[jumping_nodes] = np.roll(jumping_nodes, 5)  # each moves by a third of the circle
    snapshots = [*net[:24].snapshots(), *(permutation[links] for links in net[24:].snapshots())]
    steady = ht.smooth(ht.TemporalNetwork.from_snapshots(range(150), snapshots))

    theta = steady.theta.sel(node=jumping_nodes).values
    steps = ht.angular_distance(theta[1:], theta[:-1])
    assert np.median(steps[23]) > 1.5
    assert np.median(np.nansum(steps, axis=0) - steps[23]) < 0.1

    moved = ht.movers(steady, 21, 26)
    assert moved.index.isin(jumping_nodes).mean() >= 0.9
    assert len(moved) >= 13
    assert moved.score.is_monotonic_decreasing
    assert ht.movers(steady, 2, 20).empty
    reversed_moves = ht.movers(steady, 26, 21)
    np.testing.assert_allclose(reversed_moves.theta_move, -moved.theta_move)


def test_movers_ignores_jump_caused_by_one_persistent_link():
    net = ht.models.moving(0.5, n=150, steps=48, renewal=0.005, rng=11, **STATIC)
    degree = np.bincount(net.links(24).ravel(), minlength=150)
    leaf = np.flatnonzero(degree == 1)[0]
    is_distant = (
        ht.angular_distance(net.hidden.theta.values[0], net.hidden.theta.values[0, leaf]) > 2
    )
    new_neighbour = np.flatnonzero(is_distant & (degree == 6))[0]
    later_snapshots = [
        np.vstack([links[(links != leaf).all(axis=1)], [leaf, new_neighbour]])
        for links in net[24:].snapshots()
    ]
    steady = ht.smooth(
        ht.TemporalNetwork.from_snapshots(range(150), [*net[:24].snapshots(), *later_snapshots])
    )
    move = ht.movers(steady, 20, 28, everyone=True).loc[leaf]
    assert abs(move.theta_move) > 1
    assert not move.moved


def test_smooth_with_sampled_pairs_matches_exhaustive_pairs(static_fit, monkeypatch):
    monkeypatch.setattr(pairs, "MAX_EXHAUSTIVE_NODES", 10)
    net, exact = static_fit
    frame_layout = frames.Frames(net)
    theta = np.random.default_rng(0).uniform(0, 2 * np.pi, frame_layout.active.shape)
    selected = pairs.select_pairs(frame_layout, theta, np.random.default_rng(1))
    assert sum(partition.weight.sum() for partition in selected.partitions) == pytest.approx(
        3 * 150 * 149 / 2, rel=0.03
    )
    assert np.nanmean(compute_angular_errors(ht.smooth(net), exact)) < 0.15


def test_smooth_is_independent_of_jobs(monkeypatch):
    monkeypatch.setattr(pairs, "MAX_EXHAUSTIVE_NODES", 10)
    monkeypatch.setattr(pairs, "_MIN_PARTITION_PAIRS", 1)
    net = ht.models.moving(0.5, n=60, steps=40)
    assert ht.smooth(net, jobs=1).identical(ht.smooth(net, jobs=3))


def test_smooth_separates_unlinked_leaves_of_one_hub():
    net = ht.datasets.load("usair-2001")[:16]
    snapshot = ht.smooth(net).isel(time=8).reindex(node=net.nodes)
    leaves = snapshot.isel(node=np.flatnonzero(np.bincount(net.links(8).ravel()) == 1))
    delta_theta = ht.angular_distance(leaves.theta.values[:, None], leaves.theta.values)
    constants = snapshot.n_nodes.item(), snapshot.beta.item(), snapshot.mu.item()
    probability = ht.link_probability(delta_theta, np.outer(leaves.kappa, leaves.kappa), *constants)
    assert np.triu(probability, 1).max() < 0.5


def test_smooth_positions_sparse_communities_in_stable_order():
    rng = np.random.default_rng(3)
    group = np.arange(100) // 20
    candidates = np.column_stack(np.triu_indices(100, 1))
    probability = np.where(np.diff(group[candidates]).ravel() == 0, 0.04, 0.001)
    snapshots = [candidates[rng.random(len(probability)) < probability] for _ in range(60)]
    steady = ht.smooth(ht.TemporalNetwork.from_snapshots(range(100), snapshots))
    for step, links in enumerate(snapshots):
        assert np.isfinite(steady.theta.values[step, links]).all()
    centres = np.angle(np.nansum(np.exp(1j * steady.theta.values).reshape(60, 5, 20), axis=2))
    order = np.argsort((centres - centres[:, :1]) % (2 * np.pi), axis=1)
    assert (order[5:-5] == order[30]).all()


@pytest.mark.parametrize(
    "snapshots",
    [[[(0, 1)]], [[(0, 1), (2, 3)], [], [(4, 5)]], [[(0, 1), (1, 2), (0, 2)]] * 3],
    ids=["one link", "disjoint nodes", "repeats"],
)
def test_smooth_returns_finite_positions_for_tiny_networks(snapshots):
    links = [np.array(pairs, int).reshape(-1, 2) for pairs in snapshots]
    steady = ht.smooth(ht.TemporalNetwork.from_snapshots(range(6), links))
    for step, endpoints in enumerate(links):
        snapshot = steady.isel(time=step).sel(node=np.unique(endpoints))
        for name in ("theta", "kappa", "r", "theta_error", "log_kappa_error"):
            assert np.isfinite(snapshot[name]).all()


def test_smooth_is_deterministic_and_honours_beta_and_omitted_snapshots():
    net = ht.models.moving(0.5, n=60, steps=10).without(3)
    steady = ht.smooth(net, beta=3)
    assert steady.identical(ht.smooth(net, beta=3))
    assert steady.status[3] == "left out"
    assert steady.beta[0] == pytest.approx(3)


@pytest.mark.parametrize(("start", "end"), [(3, 5), (1, 3)])
def test_movers_raises_insufficient_data_at_empty_snapshot(start, end):
    steady = ht.smooth(ht.models.moving(0.5, n=60, steps=10).without(3))
    with pytest.raises(InsufficientDataError, match="no node has a position at 3"):
        ht.movers(steady, start, end)


def test_movers_rejects_tracks_without_standard_errors(static_fit):
    with pytest.raises(TypeError, match=r"ht\.smooth"):
        ht.movers(static_fit[1][["theta", "kappa"]], 1, 5)


@pytest.mark.parametrize("snapshot_count", [1, 3])
def test_smooth_raises_insufficient_data_without_links(static_fit, snapshot_count):
    net = static_fit[0][:snapshot_count].without(slice(None))
    with pytest.raises(InsufficientDataError, match="has none"):
        ht.smooth(net)


def test_smooth_raises_size_limit_above_max_positions(static_fit, monkeypatch):
    monkeypatch.setattr(frames, "MAX_POSITIONS", 1000)
    with pytest.raises(SizeLimitError, match="exceed the limit"):
        ht.smooth(static_fit[0])


@pytest.mark.parametrize("option", [{"beta": 1}, {"beta": 26}, {"seed": -1}, {"jobs": 0}])
def test_smooth_raises_plain_value_error_for_invalid_arguments(static_fit, option):
    with pytest.raises(ValueError, match=next(iter(option))) as raised:
        ht.smooth(static_fit[0], **option)
    assert raised.type is ValueError


def test_movers_raises_plain_value_error_for_unknown_time(static_fit):
    with pytest.raises(ValueError, match="no snapshot is at 99") as raised:
        ht.movers(static_fit[1], 0, 99)
    assert raised.type is ValueError


def test_smooth_clips_fitted_beta_but_not_given_beta():
    ring = np.array([(node, (node + offset) % 40) for node in range(40) for offset in (1, 2)])
    net = ht.TemporalNetwork.from_snapshots(range(40), [ring])
    assert ht.smooth(net).beta[0] == pytest.approx(10)
    assert ht.smooth(net, beta=25).beta[0] == pytest.approx(25)
