"""The embedder's hardest inputs: graphs with many hubs, with few hubs, and at very low temperature.

Nothing here is timed. The flights of 2013 to 2016 are scored if HYPERTRAJ_DATA contains them.
"""

import os
import warnings
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar

import hypertraj as ht
from hypertraj.embedding.fit import build_connected_graph
from hypertraj.embedding.geometry import has_geometry, shuffle_links
from hypertraj.graphs import largest_component, simplify_links
from scoring import (
    compute_angular_error,
    compute_log_likelihood,
    compute_log_odds,
)
from timing import print_table, report_target

FIRST_HELD_OUT_SEED = 9000  # no parameter was tuned on seeds of this value or above
FOLD_ERROR_THRESHOLD = 0.5  # rad; heuristic: a larger mean angular error counts as a folded ring


def fit_log_likelihood(links: np.ndarray, beta: float | None) -> float:
    return compute_log_likelihood(ht.embed(links, beta), links)


def measure_kappa_changes(net: ht.TemporalNetwork, days: range) -> np.ndarray:
    """Return |Δ ln κ| between consecutive days, for nodes whose neighbours are unchanged."""
    changes = []
    for day in days:
        graphs = net[day], net[day + 1]
        unchanged_nodes = [node for node in graphs[0] if graphs[0][node] == graphs[1].adj.get(node)]
        before, after = (ht.embed(graph).to_frame().kappa[unchanged_nodes] for graph in graphs)
        changes.extend(abs(np.log(after / before)))
    return np.array(changes)


def evaluate_on_flights(name: str) -> dict[str, object]:
    net = ht.datasets.load(name)
    graphs = [build_connected_graph(net.links(day)) for day in range(len(net))]
    rng = np.random.default_rng(FIRST_HELD_OUT_SEED)
    shuffled_graphs = [
        build_connected_graph(simplify_links(shuffle_links(graph, rng))) for graph in graphs
    ]
    days = range(3, len(net) - 1, len(net) // 60)
    inferred_likelihood, *fixed_likelihoods = (
        np.mean([fit_log_likelihood(net.links(day), beta) for day in days])
        for beta in (None, 1.01, 1.3, 1.5, 1.7, 2.0)
    )
    detection_rate = np.mean([has_geometry(graph, 0) for graph in graphs])
    false_alarm_rate = np.mean([has_geometry(graph, 0) for graph in shuffled_graphs])
    kappa_factors = np.exp(np.quantile(measure_kappa_changes(net, days), [0.5, 0.99]))
    report_target(
        f"{name}: ln L within 1% of the best",
        inferred_likelihood,
        inferred_likelihood > 1.01 * max(fixed_likelihoods),
    )
    report_target(f"{name}: geometric on 99% of days", detection_rate, detection_rate >= 0.99)
    report_target(
        f"{name}: geometric on 10% of shuffles at most", false_alarm_rate, false_alarm_rate <= 0.1
    )
    return {
        "network": name,
        "ln L": inferred_likelihood,
        "at the best fixed β": max(fixed_likelihoods),
        "at β = 1.01": fixed_likelihoods[0],
        "days geometric": f"{detection_rate:.1%}",
        "shuffles geometric": f"{false_alarm_rate:.1%}",
        "κ factor, median": kappa_factors[0],
        "99th percentile": kappa_factors[1],
    }


def count_within_15_percent(ratios: np.ndarray) -> int:
    return int(np.count_nonzero(abs(ratios - 1) <= 0.15))


def format_ratio_summary(ratios: np.ndarray) -> str:
    return f"{np.median(ratios):.2f} ({count_within_15_percent(ratios)})"


def evaluate_beta_recovery(n: int, mean_degree: int, gamma: float) -> dict[str, object]:
    row: dict[str, object] = {"nodes, mean degree, γ": f"{n:,}, {mean_degree}, {gamma}"}
    for temperature in (0.1, 0.25, 0.4, 0.55, 0.7, 0.85):
        parameters = {"mean_degree": mean_degree, "gamma": gamma, "temperature": temperature}
        graphs = (
            ht.models.s1_graph(n, **parameters, rng=FIRST_HELD_OUT_SEED + replicate)
            for replicate in range(20)
        )
        ratios = np.array([ht.embed(graph.links).beta * temperature for graph in graphs])
        accurate_count = count_within_15_percent(ratios)
        row[f"T = {temperature}"] = format_ratio_summary(ratios)
        report_target(
            f"β within 15% on 18 of 20 at {n}, {parameters}", accurate_count, accurate_count >= 18
        )
    return row


def estimate_beta_mle(links: np.ndarray, embedding: ht.Embedding) -> float:
    """Return the maximum-likelihood β, with the other parameters fixed at those of ``embedding``."""
    n = len(embedding.nodes)
    sign = np.full((n, n), -1)
    sign[*np.searchsorted(embedding.nodes, links).T] = 1
    pairs = np.triu_indices(n, 1)
    margin = sign[pairs] * compute_log_odds(
        embedding.kappa, embedding.theta, 1, embedding.mu, *pairs
    )
    margin = margin[margin < 5]  # the other pairs contribute negligibly to the likelihood
    return minimize_scalar(lambda beta: np.logaddexp(0, -beta * margin).sum(), bounds=(2, 100)).x


def evaluate_low_temperature_beta(n: int, mean_degree: int, gamma: float) -> dict[str, object]:
    """Measure how much of the error in β at T = 0.1 is due to the unknown positions."""
    ratios, beta_increases = [], []
    for replicate in range(20):
        parameters = {
            "mean_degree": mean_degree,
            "gamma": gamma,
            "rng": FIRST_HELD_OUT_SEED + replicate,
        }
        truth = ht.models.s1_graph(n, **parameters, temperature=0.1)
        links = largest_component(truth.links)
        embedding = ht.embed(links)
        kappa, theta, mu = (
            truth.kappa[embedding.nodes],
            truth.theta[embedding.nodes],
            truth.mu * len(embedding.nodes) / n,
        )
        true_embedding = replace(embedding, kappa=kappa, theta=theta, beta=truth.beta, mu=mu)
        refined_embedding = ht.embed(links, start=true_embedding)
        ratios.append(
            [
                estimate_beta_mle(links, positions) / truth.beta
                for positions in (true_embedding, refined_embedding)
            ]
        )
        beta_increases.append(
            embedding.beta
            / ht.embed(ht.models.s1_graph(n, **parameters, temperature=0.15).links).beta
        )
    true_ratios, refined_ratios = np.transpose(ratios)
    return {
        "nodes, mean degree, γ": f"{n:,}, {mean_degree}, {gamma}",
        "at the true positions": format_ratio_summary(true_ratios),
        "at those, refined": format_ratio_summary(refined_ratios),
        "rise from T = 0.15": np.median(beta_increases),
    }


def count_folded_embeddings(n: int, temperature: float, replicate_count: int) -> dict[str, object]:
    errors = []
    for replicate in range(replicate_count):
        parameters = {"mean_degree": 12, "gamma": 3.5, "temperature": temperature}
        truth = ht.models.s1_graph(n, **parameters, rng=FIRST_HELD_OUT_SEED + replicate)
        embedding = ht.embed(truth.links)
        errors.append(compute_angular_error(embedding.theta, truth.theta[embedding.nodes]))
    folded_count = int(np.count_nonzero(np.array(errors) >= FOLD_ERROR_THRESHOLD))
    return {
        "nodes": n,
        "T": temperature,
        "draws": replicate_count,
        "median error": np.median(errors),
        "error over 0.1": int(np.count_nonzero(np.array(errors) > 0.1)),
        f"over {FOLD_ERROR_THRESHOLD}": folded_count,
        "met": folded_count <= replicate_count / 20,
    }


def main() -> None:
    warnings.simplefilter("ignore", ht.EmbeddingWarning)
    names = ["usair-2001", "usair-2013"] if os.environ.get("HYPERTRAJ_DATA") else ["usair-2001"]
    print_table("Flights", [evaluate_on_flights(name) for name in names])
    configurations = [
        (300, 8, 2.5),
        (1000, 8, 2.5),
        (1000, 12, 3.5),
        (300, 30, 2.1),
        (1000, 40, 2.1),
    ]
    print_table(
        "Inferred β over the true one",
        [evaluate_beta_recovery(*configuration) for configuration in configurations],
    )
    print_table(
        "The likeliest β over the true one, at T = 0.1",
        [evaluate_low_temperature_beta(*configuration) for configuration in configurations],
    )
    fold_cases = [(10_000, 0.1, 60), (10_000, 0.4, 40), (100_000, 0.1, 20), (100_000, 0.4, 20)]
    print_table("Folds", [count_folded_embeddings(*case) for case in fold_cases])


if __name__ == "__main__":
    main()
