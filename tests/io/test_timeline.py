import numpy as np
import pandas as pd
import pytest

import hypertraj as ht

MONDAY = pd.Timestamp("2020-01-06")
DAYS = pd.date_range(MONDAY, periods=60)
UNIX_SECONDS = (DAYS - pd.Timestamp(0)) // pd.Timedelta("1s")


def append_row(rows, time):
    return pd.concat([rows, pd.DataFrame({"time": [time], "source": [1], "target": [2]})])


@pytest.mark.parametrize(
    ("frequency", "offset"), [("h", "10h7min"), ("D", "50h"), ("7D", "3D"), ("MS", "40D")]
)
def test_off_grid_row_warns_and_keeps_period(read_content, make_rows, frequency, offset):
    times = pd.date_range("2020-01-01", periods=40, freq=frequency)
    rows = append_row(make_rows(times), times[0] + pd.Timedelta(offset))
    if frequency == "D":  # a time of day is not off the grid of daily data
        assert list(read_content(rows).times) == list(times)
        return
    with pytest.warns(ht.ReadingWarning, match="line 1202: .* off the grid"):
        assert list(read_content(rows).times) == list(times)


@pytest.mark.parametrize(
    ("times", "outlier"),
    [
        (DAYS, pd.Timestamp("1970-01-01")),
        (DAYS, DAYS[-1] + pd.Timedelta("365D")),
        (DAYS, DAYS[-1] + pd.Timedelta("20D")),
        (UNIX_SECONDS, UNIX_SECONDS[5] * 1000),
        (UNIX_SECONDS * 1000, UNIX_SECONDS[5]),
        (UNIX_SECONDS, 0),
        (range(60), 9999),
    ],
)
def test_time_outlier_raises_unless_dropped(read_content, make_rows, times, outlier):
    rows = append_row(make_rows(times), outlier)
    with pytest.raises(ValueError, match="line 1802: .*far outside.*--outliers"):
        read_content(rows)
    net = read_content(rows, outliers="drop")
    assert len(net) == 60
    assert "1 row far outside" in net.cautions[0]


def test_epoch_outliers_raise_in_block_and_in_small_table(make_rows):
    epoch = pd.Timestamp(0)
    for rows in (make_rows([*DAYS, *[epoch] * 6]), make_rows([*DAYS[:6], epoch], rows_per_time=1)):
        with pytest.raises(ValueError, match="1970-01-01 is far outside"):
            ht.read_temporal(rows)


def test_incomplete_first_period_warns(make_rows):
    with pytest.warns(ht.ReadingWarning, match="first period is not whole.*2019-12-25"):
        assert (
            len(ht.read_temporal(make_rows(pd.date_range("2019-12-25", "2020-03-31")), every="1M"))
            == 4
        )


def test_time_outlier_is_kept_when_requested(read_content, make_rows):
    assert len(read_content(append_row(make_rows(range(60)), 999), outliers="keep")) == 1000


def test_read_temporal_rejects_mixed_time_units(read_content, make_rows):
    with pytest.raises(ValueError, match="line 1202: .*another unit"):
        read_content(make_rows([*UNIX_SECONDS[:40], *UNIX_SECONDS[40:] * 1000]))


def test_outlier_detection_accepts_sparse_start_and_long_gap(make_rows):
    log_spaced_times = np.log(np.arange(1, 3000)) * 100
    assert len(ht.read_temporal(make_rows(log_spaced_times.astype(int), rows_per_time=1))) == 801
    assert len(ht.read_temporal(make_rows([*DAYS[:10], *DAYS[50:]]))) == 60


def test_digit_dates_are_parsed_and_validated(read_content, make_rows):
    months = pd.date_range("1995-01", periods=40, freq="MS")
    assert list(read_content(make_rows(months.strftime("%Y%m"))).times) == list(months)
    with pytest.raises(ValueError, match="line 1802: the time 20200231 is not a date"):
        read_content(append_row(make_rows(DAYS.strftime("%Y%m%d")), "20200231"))
    with pytest.raises(ValueError, match="202013 is not a date"):
        read_content(make_rows(range(202001, 202053)))  # weeks
    assert len(read_content(make_rows(range(202001, 202053)), time_unit="steps")) == 52


def test_snapshots_are_consecutive_when_nearly_evenly_spaced(read_content, make_rows):
    gaps = np.random.default_rng(0).integers(9, 12, 40)
    times = MONDAY + pd.to_timedelta(gaps.cumsum(), "D")
    net = read_content(make_rows(times))
    assert list(net.times) == list(times)
    assert "40 snapshots, 9 days to 11 days apart, from" in net.describe()
    assert list(np.flatnonzero(read_content(make_rows(times.delete(20))).sizes() == 0)) == [20]


def test_read_temporal_rejects_uneven_spacing(read_content, make_rows):
    times = MONDAY + pd.to_timedelta(np.cumsum([3, 40, 11, 90, 7, 25, 60]), "D")
    with pytest.raises(ValueError, match="7D to 90D apart.*--every"):
        read_content(make_rows(times))


def test_business_days_produce_empty_weekend_snapshots(make_rows):
    net = ht.read_temporal(make_rows(pd.bdate_range(MONDAY, periods=10)))
    assert list(np.flatnonzero(net.sizes() == 0)) == [5, 6]


def test_incomplete_last_period_is_dropped_by_default(make_rows):
    rows = make_rows(DAYS)  # eight weeks and four days
    with pytest.warns(ht.ReadingWarning, match="from 2020-03-02, is not over"):
        net = ht.read_temporal(rows, every="1W")
    assert len(net) == len(net.before_recipe()) == 8
    assert len(ht.read_temporal(rows, every="1W", keep_unfinished=True)) == 9
    assert len(ht.read_temporal(rows, every="1W", cumulative=True)) == 9


@pytest.mark.parametrize(
    ("times", "every", "expected_count"),
    [
        (DAYS[:56], "1W", 8),
        (pd.bdate_range(MONDAY, periods=40), "1W", 8),
        (pd.date_range("2019-11-01", "2020-02-29"), "1M", 4),
        (range(60), 10, 6),
    ],
)
def test_complete_last_period_is_kept(make_rows, times, every, expected_count):
    net = ht.read_temporal(make_rows(times), every=every, backbone="none")
    assert (len(net), net.cautions) == (expected_count, [])


@pytest.mark.parametrize("start", [0, 31_220, 1_385_982_020])
def test_period_selection_gives_cohesive_snapshots_for_contact_list(read_content, start):
    rng = np.random.default_rng(0)
    sources = rng.integers(150, size=6000)
    targets = (sources + rng.integers(1, 30, 6000)) % 150
    times = start + 20 * (np.arange(6000) // 2)
    lines = zip(times, sources, targets, strict=True)
    text = "".join(f"{t}\t{a + 1400}\t{b + 1400}\tC{a // 30}\tC{b // 30}\n" for t, a, b in lines)
    with pytest.warns(ht.ReadingWarning, match="snapshots hold together"):
        net = read_content(text, "contacts.dat", keep_unfinished=True)
    # A mean degree of 3 takes 225 links. Half an hour has 180 contacts, and an hour 360.
    assert net.attrs["every"] in ("3600", "1h")
    assert len(net.nodes) == 150
    assert (net.times.dtype.kind == "M") == (start > 1e9)


def test_times_stay_numeric_when_counted_from_zero(make_rows):
    net = ht.read_temporal(make_rows(range(0, 7200, 20), rows_per_time=1), every="30min")
    assert list(net.times) == [0, 1800, 3600, 5400]
    hours = ht.read_temporal(make_rows(range(72)), every="1D", time_unit="h")
    assert list(hours.times) == [0, 24, 48]


def test_event_stream_is_binned_by_day_when_spanning_weeks(make_rows):
    seconds = np.random.default_rng(0).integers(30 * 86_400, size=5000)
    net = ht.read_temporal(make_rows(MONDAY + pd.to_timedelta(seconds, "s"), rows_per_time=1))
    assert list(net.times) == list(DAYS[:30])


@pytest.mark.parametrize(
    "options",
    [{"time_unit": "moons"}, {"duration_unit": "M"}, {"outliers": "yes"}, {"min_weight": "3"}],
)
def test_read_temporal_validates_options_before_reading(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        ht.read_temporal("not-read.csv", **options)
