"""The S1 likelihood and the angular error in plain float64, sharing no code with the embedder."""

import numpy as np


def compute_log_odds(kappa, theta, beta, mu, i, j):
    """Return the S1 log-odds of a link between nodes ``i`` and ``j``."""
    distance = np.abs(np.angle(np.exp(1j * (theta[i] - theta[j]))))
    chi = len(kappa) * np.maximum(distance, 1e-12) / (2 * np.pi * mu * kappa[i] * kappa[j])
    return -beta * np.log(chi)


def compute_fit_scores(links, kappa, theta, beta, mu):
    """Return the log-likelihood of ``links`` (node indices) and the mean absolute degree residual."""
    n = len(kappa)
    log_likelihood, expected_degree = (
        compute_log_odds(kappa, theta, beta, mu, *links.T).sum(),
        np.zeros(n),
    )
    for i in range(n - 1):
        z = compute_log_odds(kappa, theta, beta, mu, i, slice(i + 1, n))
        normaliser = np.logaddexp(0, z)
        log_likelihood -= normaliser.sum()
        p = np.exp(z - normaliser)
        expected_degree[i] += p.sum()
        expected_degree[i + 1 :] += p
    return log_likelihood, np.abs(expected_degree - np.bincount(links.ravel(), minlength=n)).mean()


def compute_log_likelihood(embedding, links):
    """Return the log-likelihood of ``links`` (integer node names) under ``embedding``."""
    indices = np.searchsorted(embedding.nodes, links)
    return compute_fit_scores(
        indices, embedding.kappa, embedding.theta, embedding.beta, embedding.mu
    )[0]


def compute_angular_error(theta, true_theta):
    """Return the mean angular distance after the best rotation and reflection."""
    phase_differences = [np.exp(1j * (sign * theta - true_theta)) for sign in (1, -1)]
    return min(np.abs(np.angle(phases / phases.sum())).mean() for phases in phase_differences)
