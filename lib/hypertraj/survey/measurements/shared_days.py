"""The exponents of the flights, on those of our days that are also among P1's."""

import pandas as pd

from hypertraj.controls.exponents import COORDINATES, exponents
from hypertraj.survey.subject import Subject

NETWORKS = ("usair-2013",)
LAST_DAY = "2015-05-20"  # P1, Fig. 6


def measure(subject: Subject) -> pd.DataFrame:
    overlap = subject.trajectories.sel(time=slice(LAST_DAY))
    nodes = exponents(overlap, min_points="paper", keep_partial=True, seed=subject.seed)
    return nodes[[f"h_{name}" for name in COORDINATES]].dropna(how="all")
