"""Helpers for the benchmarks of steady tracks: held-out snapshots and link probabilities."""

import numpy as np
import xarray as xr

import hypertraj as ht


def select_held_out_steps(net: ht.TemporalNetwork, stride: int, start: int) -> np.ndarray:
    return np.arange(start, len(net), stride)


def build_dense_adjacency(net: ht.TemporalNetwork, step: int) -> np.ndarray:
    adjacency = np.zeros((len(net.nodes),) * 2, bool)
    adjacency[tuple(net.links(step).T)] = True
    return adjacency | adjacency.T


def compute_link_probabilities(
    tracks: xr.Dataset, net: ht.TemporalNetwork, step: int
) -> np.ndarray:
    """Return the S1 link probability of each pair at ``step``, or NaN if a node has no position."""
    snapshot = tracks.isel(time=step).reindex(node=net.nodes)
    theta = snapshot.theta.values
    return ht.link_probability(
        ht.angular_distance(theta[:, None], theta),
        np.outer(snapshot.kappa, snapshot.kappa),
        float(snapshot.n_nodes),
        float(snapshot.beta),
        float(snapshot.mu),
    )
