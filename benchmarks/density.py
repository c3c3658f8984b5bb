"""The density at which presence stops locating nodes, and the tests' error rates on a backbone."""

import warnings

import numpy as np
from scipy import optimize

import hypertraj as ht
from scoring import compute_angular_error
from timing import print_table, report_target

DENSITIES = (0.2, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97)
GRAPH_COUNT = 20
RUN_COUNT = 40
FIRST_SEED = 1000  # the limit was chosen on seeds 0 to 7


def sample_counts(theta, density, beta, rng):
    """Return a symmetric matrix of Poisson counts for each row of angles in ``theta``."""
    node_count = theta.shape[1]
    i, j = np.triu_indices(node_count, 1)
    kappa = rng.lognormal(0, 0.7, node_count)
    distance = ht.angular_distance(theta[:, i], theta[:, j]) + 0.02  # keeps the rates finite
    rates = (kappa[i] * kappa[j] / distance) ** beta * rng.lognormal(0, 0.5, len(i))
    log_scale = optimize.brentq(
        lambda value: 1 - np.exp(-np.exp(value) * rates[0]).mean() - density, -30, 30
    )
    counts = np.zeros((len(theta), node_count, node_count))
    counts[:, i, j] = counts[:, j, i] = rng.poisson(np.exp(log_scale) * rates)
    return counts


def measure_errors(node_count, density, beta, seed):
    """Return the angular errors of embedding all links, and of embedding the top-k backbone."""
    rng = np.random.default_rng(seed)
    theta = rng.uniform(0, 2 * np.pi, (1, node_count))
    net = ht.read_temporal(sample_counts(theta, density, beta, rng), backbone="top-k")
    embeddings = [ht.embed(view.links(0)) for view in (net.without_backbone(), net)]
    return [compute_angular_error(each.theta, theta[0, each.nodes]) for each in embeddings]


def benchmark_threshold():
    rows = []
    ratios = {density: [] for density in DENSITIES}
    seeds = range(FIRST_SEED, FIRST_SEED + GRAPH_COUNT)
    for node_count in (40, 150, 400):
        for beta in (1.3, 2.5):
            row = {"nodes": node_count, "β": beta}
            for density in DENSITIES:
                errors = [measure_errors(node_count, density, beta, seed) for seed in seeds]
                presence, backbone = np.median(errors, axis=0)
                row[f"{density:.0%}"] = f"{presence:.2f} / {backbone:.2f}"
                ratios[density].append(presence / backbone)
            rows.append(row)
    print_table("Angular error by density: presence / top-k backbone", rows)
    below, above = (float(np.median(ratios[density])) for density in (0.7, 0.8))
    report_target("Error ratio at 70% and at 80%", f"{below:.2f}, {above:.2f}", below < 2 < above)


def benchmark_error_rates():
    rows = []
    for label, step in (("still", 0.0), ("random walk, 0.03 rad a step", 0.03)):
        motion_count = change_count = 0
        for seed in range(FIRST_SEED, FIRST_SEED + RUN_COUNT):
            rng = np.random.default_rng(seed)
            theta = rng.uniform(0, 2 * np.pi, 100) + rng.normal(0, step, (60, 100)).cumsum(axis=0)
            net = ht.read_temporal(sample_counts(theta % (2 * np.pi), 0.97, 2.0, rng))
            motion_count += bool((ht.measure_motion(net)["verdict"] == "moves").any())
            change_count += bool(ht.change_points(net)["changed"].any())
        rows.append(
            {
                "nodes": label,
                "runs": RUN_COUNT,
                "motion found": motion_count,
                "a change found": change_count,
            }
        )
    print_table("The tests on the default backbone", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ht.ReadingWarning)
    warnings.simplefilter("ignore", ht.EmbeddingWarning)
    benchmark_threshold()
    benchmark_error_rates()
