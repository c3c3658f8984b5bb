"""The effect of the method of choosing β on the fit, and on the Hurst exponents."""

import numpy as np
import pandas as pd

from hypertraj.coordinates import Coordinates, density_constant
from hypertraj.embedding.degree_classes import DegreeClasses
from hypertraj.embedding.fit import build_connected_graph, fit_coordinates
from hypertraj.embedding.temperature import match_clustering
from hypertraj.series.estimators.hurst import hurst_fit
from hypertraj.survey.subject import Subject
from hypertraj.tracking.procrustes import align_sequentially

NETWORKS = ("usair-2013", "arxiv-qfin")
_COORDINATES = ("kappa", "theta", "r")


def _embed_as_in_paper(links: np.ndarray, seed: int) -> Coordinates:
    """Take β from clustering alone, and μ from an infinite graph, as Mercator does."""
    graph = build_connected_graph(links)
    beta = match_clustering(graph, DegreeClasses(graph.degree)).beta
    coordinates = fit_coordinates(graph, beta, seed)
    mu = density_constant(beta, float(graph.degree.mean()))
    kappa = coordinates.kappa * np.sqrt(coordinates.mu / mu)
    return Coordinates.on_disc(coordinates.nodes, kappa, coordinates.theta, beta, mu)


def _track_as_in_paper(subject: Subject) -> dict[str, np.ndarray]:
    net, default_tracks = subject.net, subject.trajectories
    shape = (len(net), len(net.nodes))
    tracks: dict[str, np.ndarray] = {name: np.full(shape, np.nan) for name in _COORDINATES}
    tracks["beta"] = np.full(len(net), np.nan)
    repeats = default_tracks["repeat"].values
    for step in np.flatnonzero(default_tracks["n_nodes"]).tolist():
        if not repeats[step]:
            coordinates = _embed_as_in_paper(net.links(step), subject.seed)
        tracks["beta"][step] = coordinates.beta
        for name in _COORDINATES:
            tracks[name][step, coordinates.nodes] = getattr(coordinates, name)
    align_sequentially(tracks["theta"], repeats)
    return tracks


def _summarise_tracks(tracks: dict[str, np.ndarray], max_lag: int) -> dict[str, float]:
    """Average over the nodes that are in nine snapshots out of ten."""
    is_long = np.isfinite(tracks["kappa"]).mean(axis=0) >= 0.9
    row = {"beta": np.nanmedian(tracks["beta"])}
    for name in _COORDINATES:
        period = 2 * np.pi if name == "theta" else None
        exponents = hurst_fit(tracks[name][:, is_long].T, max_lag=max_lag, period=period).h
        row[f"h_{name}"] = np.nanmean(exponents)
    steps = np.abs(np.diff(np.log(tracks["kappa"][:, is_long]), axis=0))
    return row | {"kappa_step": np.nanmean(steps)}


def measure(subject: Subject) -> pd.DataFrame:
    """A row for our β, and one for that of P1's App. B."""
    default_tracks = {name: subject.trajectories[name].values for name in (*_COORDINATES, "beta")}
    rows = {
        "ours": _summarise_tracks(default_tracks, subject.max_lag),
        "paper": _summarise_tracks(_track_as_in_paper(subject), subject.max_lag),
    }
    return pd.DataFrame.from_dict(rows, orient="index")
