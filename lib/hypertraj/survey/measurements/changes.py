"""The change points of three years of flights, and who moved when the reporting carriers changed."""

import pandas as pd

from hypertraj.motion.changes import change_points
from hypertraj.survey.subject import Subject
from hypertraj.tracking.steady.api import smooth
from hypertraj.tracking.steady.movers import movers

NETWORKS = ("usair-2013",)
NEW_YEARS = ("2014-01-01", "2016-01-01")
_FIT_DAYS = 56  # on either side: twice _COMPARISON_DAYS, a heuristic margin for the smoother
_COMPARISON_DAYS = 28  # on either side: four weeks, which avoids the Christmas timetable


def _find_movers_across(subject: Subject, day: str) -> pd.DataFrame:
    times = subject.net.times
    step = int(times.get_indexer([day])[0])
    steady = smooth(
        subject.net[step - _FIT_DAYS : step + _FIT_DAYS], seed=subject.seed, progress=False
    )
    return movers(
        steady, times[step - _COMPARISON_DAYS], times[step + _COMPARISON_DAYS], everyone=True
    )


def measure(subject: Subject) -> dict[str, pd.DataFrame]:
    moves = {day: _find_movers_across(subject, day) for day in NEW_YEARS}
    return {"scores": change_points(subject.net), "movers": pd.concat(moves, names=["change"])}
