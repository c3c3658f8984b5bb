"""Detection of periodically empty snapshots, such as weekends and night hours."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from hypertraj.graphs import mark_run_starts

_MAX_PERIOD = 2016  # a week, in steps of five minutes
# The remaining thresholds are heuristics that trade missed calendars against spurious ones.
# tests/temporal/test_calendars.py exercises them.
_MIN_OBSERVATIONS = 3  # of a phase, before it can be marked closed
_MIN_OBSERVATIONS_DAILY_OR_WEEKLY = 2
_MAX_CLOSED_ACTIVITY = 0.1  # relative to the most active phase: one Saturday in ten
_MAX_EMPTY_RUN = 7  # a longer run of empty open snapshots is treated as missing data


class Calendar(NamedTuple):
    """For each phase of a period: whether it is closed, and the probability that it has links."""

    closed: np.ndarray
    nonempty_probability: np.ndarray

    @property
    def period(self) -> int:
        return len(self.closed)

    def is_open(self, steps: np.ndarray) -> np.ndarray:
        return ~self.closed[steps % self.period]


def _compute_empty_run_lengths(has_links: np.ndarray) -> np.ndarray:
    """Return the length of the run of empty snapshots that contains each snapshot, or 0."""
    run_index = mark_run_starts(has_links).cumsum()
    return np.where(has_links, 0, np.bincount(run_index)[run_index])


def _compute_bernoulli_entropy(nonempty_count: np.integer, observed_count: np.integer) -> float:
    """Return the entropy, in nats, of ``observed_count`` i.i.d. Bernoulli trials at the observed rate."""
    nonempty_fraction = nonempty_count / observed_count
    return observed_count * (special.entr(nonempty_fraction) + special.entr(1 - nonempty_fraction))


def _score_period(
    period: int, steps: np.ndarray, has_links: np.ndarray, min_observations: int
) -> tuple[float, Calendar] | None:
    """Return the gain in description length from a calendar of ``period``, and that calendar.

    Return None if no phase, or every phase, is closed.
    """
    phase = steps % period
    observed_count = np.bincount(phase, minlength=period)
    nonempty_count = np.bincount(phase[has_links], minlength=period)
    nonempty_fraction = nonempty_count / np.maximum(observed_count, 1)
    closed = (observed_count >= min_observations) & (
        nonempty_fraction <= _MAX_CLOSED_ACTIVITY * nonempty_fraction.max()
    )
    if not closed.any() or closed.all():
        return None
    entropy_reduction = (
        _compute_bernoulli_entropy(nonempty_count.sum(), observed_count.sum())
        - _compute_bernoulli_entropy(nonempty_count[closed].sum(), observed_count[closed].sum())
        - _compute_bernoulli_entropy(nonempty_count[~closed].sum(), observed_count[~closed].sum())
    )
    # Model cost: log(period) for the period, and for each phase at which it opens or closes.
    transition_count = np.count_nonzero(closed != np.roll(closed, 1))
    return entropy_reduction - (1 + transition_count) * np.log(period), Calendar(
        closed, nonempty_fraction
    )


def _is_day_or_week(times: pd.Index, period: int) -> bool:
    if not isinstance(times, pd.DatetimeIndex):
        return False
    return times[period] - times[0] in (pd.Timedelta(days=1), pd.Timedelta(weeks=1))


def _find_closed_phases(has_links: np.ndarray, recorded: np.ndarray, times: pd.Index) -> Calendar:
    """Select the calendar with the minimum description length (MDL) of the empty snapshots."""
    best = Calendar(closed=np.zeros(1, bool), nonempty_probability=np.zeros(1))
    best_gain = 0.0
    recent_steps = np.flatnonzero(recorded)[-_MIN_OBSERVATIONS * _MAX_PERIOD :]
    if has_links[recent_steps].all():
        return best
    empty_run_length = _compute_empty_run_lengths(has_links)[recent_steps]
    for period in range(2, min(len(has_links) // 2, _MAX_PERIOD) + 1):
        steps = recent_steps[
            empty_run_length < period
        ]  # longer empty runs carry no phase information
        is_day_or_week = _is_day_or_week(times, period)
        min_observations = (
            _MIN_OBSERVATIONS_DAILY_OR_WEEKLY if is_day_or_week else _MIN_OBSERVATIONS
        )
        if scored := _score_period(period, steps, has_links[steps], min_observations):
            gain, calendar = scored
            if gain > best_gain:
                best = calendar
                best_gain = gain
    return best


def find_calendar(has_links: np.ndarray, recorded: np.ndarray, times: pd.Index) -> Calendar:
    """Fit a calendar to the empty snapshots. Those that are not ``recorded`` were skipped deliberately.

    If there is no periodic pattern, the calendar has one phase, which is open.
    """
    calendar = _find_closed_phases(has_links, recorded, times)
    is_open = calendar.is_open(np.arange(len(has_links)))
    has_links_when_open = has_links[recorded & is_open]
    outside_gaps = has_links_when_open[
        _compute_empty_run_lengths(has_links_when_open) <= _MAX_EMPTY_RUN
    ]
    nonempty_probability = np.where(
        calendar.closed, calendar.nonempty_probability, outside_gaps.mean()
    )
    return Calendar(calendar.closed, nonempty_probability)
