"""Steady tracks: error against the ground truth, coverage of their bands, and held-out likelihood.

None of these seeds was used to tune the method's parameters. Both flight data sets were.
"""

import numpy as np
import xarray as xr

import hypertraj as ht
from held_out import build_dense_adjacency, compute_link_probabilities, select_held_out_steps
from timing import print_table, report_target

SEEDS = range(201, 211)
STATIC = {"angle_step": 0, "degree_spread": 0}
MOVING = {"angle_step": 0.02, "degree_spread": 0.4}
NETWORKS = {
    "still": STATIC,
    "moving": MOVING,
    "still, lasting links": STATIC | {"renewal": 0.03},
    "moving, lasting links": MOVING | {"renewal": 0.03},
}
MAX_THETA_ERROR_RATIO = {"still": 1 / 5, "moving": 1 / 2}


def compute_track_errors(tracks: xr.Dataset, hidden: xr.Dataset) -> dict[str, float]:
    """Return mean errors and band coverage against ``hidden``, after aligning each snapshot to it."""
    tracks = tracks.reindex(node=hidden.node)
    pairs = zip(tracks.theta.values, hidden.theta.values, strict=True)
    aligned_theta = np.array([ht.align(theta, truth).theta for theta, truth in pairs])
    log_ratio = np.log(tracks.kappa / hidden.kappa)
    absolute_errors = {
        "theta": ht.angular_distance(aligned_theta, hidden.theta.values),
        "log_kappa": abs(log_ratio - log_ratio.mean("node")).values,
    }
    metrics = {}
    for name, error in absolute_errors.items():
        is_embedded = np.isfinite(error)
        metrics[name] = error[is_embedded].mean()
        if f"{name}_error" in tracks:
            metrics[f"{name}_covered"] = (error < 1.96 * tracks[f"{name}_error"].values)[
                is_embedded
            ].mean()
    return metrics


def benchmark_accuracy() -> None:
    error_rows = []
    coverage_rows = []
    for name, settings in NETWORKS.items():
        steady, independent = [], []
        for seed in SEEDS:
            net = ht.models.moving(0.5, steps=100, temperature=0.5, rng=seed, **settings)
            steady.append(compute_track_errors(ht.smooth(net, progress=False), net.hidden))
            independent.append(
                compute_track_errors(ht.track(net, jobs=1, progress=False), net.hidden)
            )
        steady_metrics = {key: np.array([metrics[key] for metrics in steady]) for key in steady[0]}
        independent_metrics = {
            key: np.array([metrics[key] for metrics in independent]) for key in independent[0]
        }
        ratio = {
            key: steady_metrics[key].mean() / independent_metrics[key].mean()
            for key in independent_metrics
        }
        error_rows.append(
            {
                "network": name,
                "θ, smooth": steady_metrics["theta"].mean(),
                "θ, track": independent_metrics["theta"].mean(),
                "ln κ, smooth": steady_metrics["log_kappa"].mean(),
                "ln κ, track": independent_metrics["log_kappa"].mean(),
            }
        )
        if name in MAX_THETA_ERROR_RATIO:
            met = ratio["theta"] <= MAX_THETA_ERROR_RATIO[name]
            report_target(f"{name}: error in θ over track's", ratio["theta"], met)
            met = ratio["log_kappa"] <= 1 / 3
            report_target(f"{name}: error in ln κ over track's", ratio["log_kappa"], met)
        coverages = (
            steady_metrics["theta_covered"].mean(),
            steady_metrics["log_kappa_covered"].mean(),
        )
        coverage_rows.append(
            {
                "network": name,
                "θ": coverages[0],
                "θ, worst seed": steady_metrics["theta_covered"].min(),
                "ln κ": coverages[1],
                "ln κ, worst seed": steady_metrics["log_kappa_covered"].min(),
                "met": all(0.90 <= coverage <= 0.98 for coverage in coverages),
            }
        )
    print_table(
        f"Mean error, over {len(SEEDS)} networks of 300 nodes and 100 snapshots", error_rows
    )
    print_table("Share of the true positions inside the 95% bands", coverage_rows)


def evaluate_on_flights(name: str) -> dict[str, object]:
    net = ht.datasets.load(name)
    held_out_steps = select_held_out_steps(net, stride=10, start=8)
    independent = ht.track(net, jobs=1, progress=False)
    steady = ht.smooth(net.without(held_out_steps), progress=False)
    log_likelihoods: dict[str, list[float]] = {"smooth": [], "track": []}
    for step in held_out_steps:
        adjacency = build_dense_adjacency(net, step)
        track_probabilities = compute_link_probabilities(independent, net, step - 1)
        pair_mask = np.triu(np.isfinite(track_probabilities), 1)
        for method, probability in (
            ("smooth", compute_link_probabilities(steady, net, step - 1)),
            ("track", track_probabilities),
        ):
            outcome_probability = np.where(adjacency, probability, 1 - probability)[pair_mask]
            log_likelihoods[method].append(np.log(outcome_probability.clip(1e-9)).sum())
    gain = np.subtract(log_likelihoods["smooth"], log_likelihoods["track"])
    step_size = float(steady.mean_move.mean())
    return {
        "flights": name,
        "step, smooth": step_size,
        "step, track": float(independent.mean_move.mean()),
        "ln L, smooth": np.mean(log_likelihoods["smooth"]),
        "ln L, track": np.mean(log_likelihoods["track"]),
        "gain": f"{gain.mean():.0f} ± {gain.std() / np.sqrt(len(gain)):.0f}",
        "met": step_size < 0.05 and gain.mean() >= 0,
    }


if __name__ == "__main__":
    benchmark_accuracy()
    flight_datasets = [
        name for name in ("usair-2001", "usair-2013") if name in ht.datasets.available()
    ]
    print_table(
        "Mean daily step, and a held-out day's log-likelihood",
        [*map(evaluate_on_flights, flight_datasets)],
    )
