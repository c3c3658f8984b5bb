"""A backtest of link forecasts, from origins so far apart that their horizons do not overlap."""

import pandas as pd

from hypertraj.links.backtest import backtest_links
from hypertraj.survey.subject import Subject
from hypertraj.temporal.network import TemporalNetwork

# Every pair is scored, and the other two of the book's networks have over ten million each.
NETWORKS = ("usair-2013", "bitcoin-otc", "pgp-debian")
ORIGINS = 24  # a heuristic: more origins give narrower intervals, but shorter horizons


def horizon_of(net: TemporalNetwork, origins: int = ORIGINS) -> int:
    """Return the longest horizon that fits ``origins`` times into the last third of the snapshots."""
    return max(len(net) // (3 * origins), 1)


def measure(subject: Subject) -> dict[str, pd.DataFrame]:
    horizon = horizon_of(subject.net)
    scores = backtest_links(
        subject.net, horizon, subject.trajectories, origins=ORIGINS, seed=subject.seed
    )
    return {"ranking": scores.ranking.assign(horizon=horizon), "calibration": scores.calibration}
