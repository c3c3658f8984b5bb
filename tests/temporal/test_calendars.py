import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hypertraj as ht
from hypertraj.links.history import record_history
from hypertraj.temporal.calendars import find_calendar

PAIRS = np.transpose(np.triu_indices(30, 1))
DAYS = pd.date_range("2024-01-01", periods=320)  # from a Monday to a Friday
HOURS = pd.date_range("2024-01-01", "2024-01-19 16:00", freq="h")  # to the third Friday's last hour
WEEKDAYS = DAYS.day_of_week < 5
OFFICE_HOURS = (HOURS.day_of_week < 5) & (HOURS.hour >= 9) & (HOURS.hour < 17)


def make_markov_snapshots(count):
    """Return snapshots in which links last with probability 0.8, and form with 0.05."""
    rng = np.random.default_rng(0)
    linked = [np.arange(len(PAIRS)) % 5 == 0]
    for _ in range(count - 1):
        linked.append(rng.random(len(PAIRS)) < np.where(linked[-1], 0.8, 0.05))
    return [PAIRS[row] for row in linked]


def make_network(is_open, times=None):
    snapshots = iter(make_markov_snapshots(np.count_nonzero(is_open)))
    padded_snapshots = [next(snapshots) if has_links else PAIRS[:0] for has_links in is_open]
    return ht.TemporalNetwork.from_snapshots(range(30), padded_snapshots, times)


def fit_calendar(has_links, times=None):
    times = pd.RangeIndex(len(has_links)) if times is None else times
    return find_calendar(has_links, np.ones(len(has_links), bool), times)


@pytest.mark.parametrize(
    ("is_open", "times", "reopening_horizon", "date", "period"),
    [
        (WEEKDAYS, DAYS, 3, pd.Timestamp("2024-11-18"), 7),
        (WEEKDAYS, None, 3, 322, 7),
        (np.isin(DAYS.day_of_week, [1, 4]), DAYS, 4, pd.Timestamp("2024-11-19"), 7),
        (OFFICE_HOURS, HOURS, 65, pd.Timestamp("2024-01-22 09:00"), 168),
    ],
)
def test_forecast_links_skips_closed_phases(is_open, times, reopening_horizon, date, period):
    net = make_network(is_open, times)
    for horizon in (1, reopening_horizon - 1):
        closed = ht.forecast_links(net, horizon, geometry=False)
        assert closed.closed and not closed.matrix().any() and closed.appearing().empty
    forecast = ht.forecast_links(net, reopening_horizon, geometry=False)
    assert (forecast.time, forecast.closed, forecast.cycle) == (date, False, period)
    without_closures = ht.forecast_links(
        make_network(np.ones(is_open.sum(), bool)), 1, geometry=False
    )
    np.testing.assert_allclose(forecast.matrix(), without_closures.matrix(), atol=1e-6)


def test_find_calendar_detects_weekend_despite_holidays_and_gaps():
    has_links = WEEKDAYS.copy()
    has_links[[30, 59, 301]] = False
    has_links[100:220] = False
    has_links[12] = True
    calendar = fit_calendar(has_links, DAYS)
    assert np.flatnonzero(calendar.closed).tolist() == [5, 6]
    np.testing.assert_allclose(calendar.nonempty_probability, 5 * [0.98] + [1 / 28, 0], atol=0.003)


def test_find_calendar_accepts_two_weekends_only_with_dates():
    assert fit_calendar(WEEKDAYS[:15], DAYS).period == 7
    assert fit_calendar(WEEKDAYS[:15]).period == 1


def test_find_calendar_ignores_random_empty_snapshots_and_gaps():
    rng = np.random.default_rng(0)
    for nonempty_fraction in np.repeat([0.2, 0.5, 0.9], 10):
        assert not fit_calendar(rng.random(100) < nonempty_fraction, DAYS).closed.any()
    for gaps in (np.r_[10:310], np.r_[40:45, 180:185], np.r_[150:271]):
        assert not fit_calendar(~np.isin(np.arange(320), gaps), DAYS).closed.any()


@pytest.mark.parametrize("kind", ["scattered", "gap"])
def test_forecast_links_scales_by_nonempty_fraction_outside_gaps(kind):
    has_links = np.random.default_rng(0).random(300) < 0.7
    if kind == "gap":
        has_links = ~np.isin(np.arange(300), np.r_[180:270])
    forecast = ht.forecast_links(make_network(has_links), 1, geometry=False)
    nonempty_fraction = has_links.mean() if kind == "scattered" else 1
    # A fifth of the pairs are linked in the long run. In one snapshot, that is ± 0.02.
    assert forecast.matrix()[*PAIRS.T].mean() == pytest.approx(0.2 * nonempty_fraction, abs=0.04)


@given(st.lists(st.booleans(), min_size=12, max_size=12).filter(any))
def test_history_subset_equals_history_of_network_subset(step_mask):
    net, steps = make_network(np.ones(12, bool)), np.flatnonzero(step_mask)
    subset, direct = record_history(net).select_steps(steps), record_history(net[steps])
    for actual, expected in zip(
        subset.get_spells_until(subset.last_time),
        direct.get_spells_until(direct.last_time),
        strict=True,
    ):
        np.testing.assert_array_equal(actual, expected)
