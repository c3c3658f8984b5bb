"""A row per snapshot: its size, its fit, and the counts of links gained and lost."""

import pandas as pd

from hypertraj.survey.subject import Subject

_COLUMNS = ["n_nodes", "n_links", "clustering", "beta", "radius", "geometric", "repeat", "partial"]


def measure(subject: Subject) -> pd.DataFrame:
    turnover = subject.net.summary()[["new_links", "gone_links"]]
    return subject.trajectories[_COLUMNS].to_dataframe().join(turnover)
