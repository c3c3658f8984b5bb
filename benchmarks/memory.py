"""Run time of the activity model, and the accuracy of ``estimate_alpha`` on simulations."""

from functools import partial

import numpy as np

from hypertraj.models import ActivityModel, compare_kernels, estimate_alpha, memory_weights
from timing import measure_min_time, print_table


def simulate_naively(model, steps, rng):
    """Simulate by summing every node's full history at every step, in O(steps²)."""
    weights = memory_weights(steps, model.alpha)[::-1].copy()
    endpoint_counts, pairs = np.zeros((steps, model.n)), np.empty((steps, model.m, 2), int)
    for step in range(steps):
        activity = model.k0 + weights[steps - step :] @ endpoint_counts[:step]
        pairs[step, :, 0] = rng.integers(model.n, size=model.m)
        pairs[step, :, 1] = rng.choice(model.n, model.m, p=activity / activity.sum())
        endpoint_counts[step] = np.bincount(pairs[step].ravel(), minlength=model.n)
    return pairs


def benchmark_speed():
    ActivityModel().simulate(1).activity()  # xarray imports its back ends on first use
    rows = []
    for n, steps in [(1000, 1000), (10_000, 1000), (10_000, 10_000)]:
        model = ActivityModel(n, alpha=0.5)
        simulation = model.simulate(steps)
        tasks = {
            "simulate": partial(model.simulate, steps),
            "network": simulation.network,
            "weights": simulation.weights,
            "every node's activity": simulation.activity,
            "estimate α": partial(estimate_alpha, simulation.events),
            "compare kernels": partial(compare_kernels, simulation.events),
        }
        if steps <= 1000:
            tasks["simulate by definition"] = partial(
                simulate_naively, model, steps, np.random.default_rng(0)
            )
        rows.append(
            {"nodes": n, "steps": steps}
            | {name: measure_min_time(task, max_seconds=1) for name, task in tasks.items()}
        )
    print_table("Agents with α = 0.5 and 10 events a step, in seconds", rows)


def benchmark_alpha_recovery(run_count=8):
    rows = []
    for alpha in (0.1, 0.3, 0.5, 0.7, 0.9, 1.0):
        model = ActivityModel(10_000, m=100, alpha=alpha, k0=0.5)
        fits = [estimate_alpha(model.simulate(1000, seed).events) for seed in range(run_count)]
        errors = np.array([fit.alpha for fit in fits]) - alpha
        row = {"α": alpha, "bias": errors.mean(), "largest error": abs(errors).max()}
        row["intervals that cover"] = (
            f"{sum(fit.low <= alpha <= fit.high for fit in fits)} of {run_count}"
        )
        rows.append(row | {"target": 0.05, "met": abs(errors).max() <= 0.05})
    print_table("Recovery of α from 100,000 events among 10,000 nodes", rows)


def main():
    benchmark_speed()
    benchmark_alpha_recovery()


if __name__ == "__main__":
    main()
