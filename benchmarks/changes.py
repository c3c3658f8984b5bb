"""Change points and movers on planted changes, against Laplacian anomaly detection (LAD).

None of these seeds was used to tune the methods' parameters.
"""

import time

import numpy as np
import pandas as pd

import hypertraj as ht
from held_out import build_dense_adjacency
from hypertraj.coordinates import effective_distance
from timing import print_table

SEEDS = range(211, 217)
NODE_COUNT = 300
SNAPSHOT_COUNT = 60
CHANGES = {
    "a tenth move": {},
    "the same, lasting links": {"renewal": 0.03},
    "the same, all wander": {"angle_step": 0.02},
    "a tenth triple their κ": {"jump_scale": 0, "kappa_factor": 3},
}
NEW_YEARS = ["2014-01-01", "2016-01-01"]


def simulate_planted_change(
    seed: int,
    steps: int,
    change_step: int,
    renewal: float = 1,
    angle_step: float = 0,
    jump_scale: float = 1,
    kappa_factor: float = 1,
) -> tuple[ht.TemporalNetwork, np.ndarray]:
    """Return S1 snapshots with a change at ``change_step``, and the 10% of nodes that it affects.

    Their θ jumps by ``jump_scale`` times 0.5 to π rad, and their κ is multiplied by
    ``kappa_factor``.
    """
    rng = np.random.default_rng(seed)
    truth = ht.models.s1_graph(NODE_COUNT, temperature=0.5, rng=rng)
    theta, kappa = truth.theta.copy(), truth.kappa.copy()
    changed_nodes = rng.choice(NODE_COUNT, NODE_COUNT // 10, replace=False)
    sources, targets = np.triu_indices(NODE_COUNT, 1)
    uniforms = rng.random(len(sources))
    snapshots = []
    for step in range(steps):
        theta += rng.normal(0, angle_step, NODE_COUNT)
        if step == change_step:
            jump = rng.uniform(0.5, np.pi, len(changed_nodes)) * rng.choice(
                [-1, 1], len(changed_nodes)
            )
            theta[changed_nodes] += jump_scale * jump
            kappa[changed_nodes] *= kappa_factor
        is_resampled = rng.random(len(uniforms)) < renewal
        uniforms[is_resampled] = rng.random(is_resampled.sum())
        distance = ht.angular_distance(theta[sources], theta[targets])
        chi = effective_distance(distance, kappa[sources] * kappa[targets], NODE_COUNT, truth.mu)
        snapshots.append(np.column_stack([sources, targets])[uniforms < 1 / (1 + chi**truth.beta)])
    return ht.TemporalNetwork.from_snapshots(range(NODE_COUNT), snapshots), changed_nodes


def compute_lad_scores(net: ht.TemporalNetwork, windows: tuple[int, int]) -> pd.Series:
    """Score each snapshot by the increase in its Laplacian spectrum's distance from recent spectra."""
    spectra = []
    for step in range(len(net)):
        adjacency = build_dense_adjacency(net, step)
        spectrum = np.linalg.eigvalsh(np.diag(adjacency.sum(axis=1)) - adjacency)
        spectra.append(spectrum / np.linalg.norm(spectrum))
    scores = np.zeros((len(windows), len(net)))
    for row, window in enumerate(windows):
        for step in range(max(windows), len(net)):
            principal_spectrum = np.linalg.svd(spectra[step - window : step], full_matrices=False)[
                2
            ][0]
            scores[row, step] = 1 - abs(principal_spectrum @ spectra[step])
    score_increase = np.diff(scores, prepend=0).max(axis=0)
    score_increase[: max(windows) + 1] = 0  # the first score has no predecessor
    return pd.Series(score_increase, net.times)


def evaluate_planted_change(name: str, settings: dict[str, float]) -> dict[str, object]:
    detected_count = lad_detected_count = reported_count = true_positive_count = 0
    for seed in SEEDS:
        change_step = 20 + seed % 20
        net, changed_nodes = simulate_planted_change(seed, SNAPSHOT_COUNT, change_step, **settings)
        change_table = ht.change_points(net)
        peak_step = change_table.score.idxmax()
        if change_table.changed[peak_step] and abs(peak_step - change_step) <= 1:
            detected_count += 1
        if abs(compute_lad_scores(net, (5, 10)).idxmax() - change_step) <= 1:
            lad_detected_count += 1
        reported_nodes = ht.movers(
            ht.smooth(net, progress=False), peak_step - 2, peak_step + 1
        ).index
        reported_count += len(reported_nodes)
        true_positive_count += np.count_nonzero(reported_nodes.isin(changed_nodes))
    return {
        "change": name,
        "dated": detected_count,
        "dated by LAD": lad_detected_count,
        "listed are right": true_positive_count / reported_count,
        "movers are listed": true_positive_count / (len(SEEDS) * len(changed_nodes)),
        "met": detected_count == len(SEEDS) and true_positive_count >= 0.9 * reported_count,
    }


def count_false_alarms(renewal: float) -> dict[str, object]:
    static_networks = (
        simulate_planted_change(seed, 300, change_step=-1, renewal=renewal)[0] for seed in SEEDS
    )
    change_table = pd.concat(map(ht.change_points, static_networks))
    false_alarm_count = int(change_table.changed.sum())
    return {
        "share of pairs renewed a step": renewal,
        "snapshots": len(change_table),
        "false alarms": false_alarm_count,
        "highest score": change_table.score.max(),
        "met": false_alarm_count <= len(change_table) / 300,
    }


def evaluate_on_flights(name: str) -> list[dict[str, object]]:
    net = ht.datasets.load(name)
    methods = {
        "change_points": lambda: ht.change_points(net).score,
        "LAD": lambda: compute_lad_scores(net, (7, 14)),
    }
    rows = []
    for method, compute_scores in methods.items():
        started = time.perf_counter()
        scores = compute_scores()
        seconds = time.perf_counter() - started
        saturday_count = int(np.count_nonzero(scores.nlargest(10).index.day_name() == "Saturday"))
        row = {
            "flights": name,
            "method": method,
            "s": seconds,
            "Saturdays in top ten": saturday_count,
        }
        if name == "usair-2013":
            ranks = scores.rank(ascending=False)[NEW_YEARS]
            row["ranks of the New Years"] = ", ".join(f"{rank:.0f}" for rank in ranks)
        rows.append(row)
    return rows


if __name__ == "__main__":
    print_table(
        f"Planted changes, in {len(SEEDS)} networks of {NODE_COUNT} nodes and {SNAPSHOT_COUNT} snapshots",
        [evaluate_planted_change(name, settings) for name, settings in CHANGES.items()],
    )
    print_table("Still networks", [count_false_alarms(renewal) for renewal in (1.0, 0.1, 0.01)])
    flight_datasets = [
        name for name in ("usair-2001", "usair-2013") if name in ht.datasets.available()
    ]
    print_table("Flights", [row for name in flight_datasets for row in evaluate_on_flights(name)])
