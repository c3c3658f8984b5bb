"""Whether hyperbolic distance predicts first-time links better than degrees alone, by AUC."""

from itertools import pairwise

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj.coordinates import angular_distance
from hypertraj.graphs import encode_links
from hypertraj.models import link_events
from hypertraj.survey.subject import Subject
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.tracking.independent import track

WINDOW_COUNT = 8  # a heuristic: each window costs one embedding
_REFERENCE_PAIRS = 400_000  # the standard error of a rank is at most 0.5 / sqrt(400,000) < 0.001


def window_ends(net: TemporalNetwork) -> np.ndarray:
    """Cut the last two thirds of the snapshots that have links into windows that do not overlap."""
    nonempty_steps = np.flatnonzero(net.sizes())
    indices = np.linspace(
        len(nonempty_steps) // 3, len(nonempty_steps) - 1, WINDOW_COUNT + 1
    ).astype(int)
    return np.unique(nonempty_steps[indices])


def _score_pairs(
    positions: xr.Dataset, degree: np.ndarray, pairs: np.ndarray
) -> dict[str, np.ndarray]:
    i, j = pairs.T
    kappa, theta = positions["kappa"].values, positions["theta"].values
    separation = angular_distance(theta[i], theta[j])
    return {
        "distance": -separation / (kappa[i] * kappa[j]),
        "degrees": degree[i] * degree[j],
        "angle": -separation,
    }


def _compute_percentile_ranks(scores: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Return the fraction of ``reference`` below each score. A tie counts half."""
    reference = np.sort(reference)
    doubled_ranks = reference.searchsorted(scores, "left") + reference.searchsorted(scores, "right")
    return doubled_ranks / (2 * len(reference))


def rank_new_links(net: TemporalNetwork, seed: int = 0, jobs: int = -1) -> pd.DataFrame:
    """Rank each window's first-time links among the pairs never linked by the window's start.

    There is a row for each such link between embedded nodes, with its ends and its rank by each score.
    """
    rng = np.random.default_rng(seed)
    events = link_events(net, new_links=True)
    keys, first = np.unique(encode_links(events[:, 1:]), return_index=True)
    first_step, links = events[first, 0], events[first, 1:]
    ends = window_ends(net)
    tracks = track(net[ends[:-1]], seed=seed, jobs=jobs, progress=False)
    tracks = tracks.reindex(node=list(net.nodes))

    rows = []
    for window, (start, end) in enumerate(pairwise(ends)):
        positions = tracks.isel(time=window)
        embedded = np.flatnonzero(positions["kappa"].notnull())
        new_links = links[
            (start < first_step) & (first_step <= end) & np.isin(links, embedded).all(axis=1)
        ]
        if not len(new_links):
            continue
        sampled_pairs = np.sort(rng.choice(embedded, (_REFERENCE_PAIRS, 2)))
        seen = np.isin(encode_links(sampled_pairs), keys[first_step <= start])
        unseen = sampled_pairs[~seen & (sampled_pairs[:, 0] != sampled_pairs[:, 1])]
        degree = np.bincount(net.links(start).ravel(), minlength=len(net.nodes))
        reference = _score_pairs(positions, degree, unseen)
        ranks = {
            name: _compute_percentile_ranks(scores, reference[name])
            for name, scores in _score_pairs(positions, degree, new_links).items()
        }
        rows.append(pd.DataFrame({"i": new_links[:, 0], "j": new_links[:, 1]} | ranks))
    if not rows:
        return pd.DataFrame(columns=["i", "j", "distance", "degrees", "angle"], dtype=int)
    return pd.concat(rows, ignore_index=True)


def compute_dyadic_standard_error(values: np.ndarray, endpoints: np.ndarray) -> float:
    """Return the dyadic-robust standard error of the mean: links with a common node may be correlated."""
    if len(values) < 2:
        return np.nan
    residuals = values - values.mean()
    node_sums = np.bincount(endpoints.ravel(), residuals.repeat(2))
    independent_variance = residuals @ residuals
    # Squaring a node's sum pairs up its links, and counts each link's own square at both of its ends.
    variance = max(node_sums @ node_sums - independent_variance, independent_variance)
    return float(np.sqrt(variance)) / len(values)


def summarise(ranks: pd.DataFrame) -> pd.DataFrame:
    """Return one row: each score's AUC, and the standard error of distance's lead over degrees."""
    advantage = (ranks["distance"] - ranks["degrees"]).to_numpy()
    auc = ranks[["distance", "degrees", "angle"]].mean().to_dict()
    error = compute_dyadic_standard_error(advantage, ranks[["i", "j"]].to_numpy())
    return pd.DataFrame([{"links": len(ranks)} | auc | {"error": error}])


def measure(subject: Subject) -> pd.DataFrame:
    net = subject.net.without_partial_dumps()
    return summarise(rank_new_links(net, subject.seed, subject.jobs))
