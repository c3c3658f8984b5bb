from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import hypertraj as ht


def test_hurst_finds_time_axis_in_labelled_data():
    paths = np.random.default_rng(0).normal(size=(3, 400)).cumsum(axis=1)
    labelled = xr.DataArray(paths.T, {"node": list("abc")}, ("time", "node"))
    assert ht.hurst(labelled).sel(node="b") == ht.hurst(paths[1])
    np.testing.assert_array_equal(ht.hurst(labelled.to_pandas()), ht.hurst(paths))
    np.testing.assert_array_equal(ht.hurst(pd.DataFrame(paths)), ht.hurst(paths))
    with pytest.raises(ValueError, match="'time' dimension"):
        ht.hurst(labelled.rename(time="day"))


WALK = ht.fbm(600, 0.5, 1, rng=2)[0] + np.random.default_rng(0).normal(size=600)
IS_OBSERVED = np.r_[True, np.random.default_rng(1).random(598) < 0.8, True]
DAYS = pd.date_range("2020-01-01", periods=600)
PATH_FUNCTIONS = {
    "hurst": ht.hurst,
    "hurst_fit": lambda paths, **period: ht.hurst_fit(paths, "whittle", **period).raw,
    "hurst_interval": lambda paths, **period: ht.hurst_interval(paths, "likelihood", **period),
    "hurst_by_order": ht.series.hurst_by_order,
    "hurst_over_time": partial(ht.series.hurst_over_time, window=200),
    "hurst_by_lag": ht.controls.hurst_by_lag,
    "structure_function": ht.series.structure_function,
    "autocorrelation": ht.series.autocorrelation,
    "variance_time": partial(ht.series.variance_time, blocks=[1, 3]),
    "velocity": lambda paths, **period: np.nansum(abs(ht.series.velocity(paths, **period))),
    "randomize": lambda paths, **period: np.nanmax(ht.series.randomize(paths, **period)),
    "close_gaps": lambda paths, **period: np.ravel(ht.series.close_gaps(paths, **period))[:99],
    "compare_models": lambda paths, **period: ht.series.compare_models(paths, **period).h,
    "fit": lambda paths, **period: ht.series.RiemannLiouville.fit(paths, **period).trend,
    "forecast": lambda paths, **period: ht.forecast(paths, 3, **period).std,
    "backtest": lambda paths, **period: ht.backtest(paths, 3, methods=["last"], **period).rmse,
}


@pytest.mark.parametrize("name", PATH_FUNCTIONS)
def test_functions_treat_missing_dates_as_gaps_and_column_as_one_path(name):
    function, with_nan = PATH_FUNCTIONS[name], np.where(IS_OBSERVED, WALK, np.nan)
    equivalent_inputs = [with_nan[:, None], pd.DataFrame({"x": with_nan})]
    if name != "randomize":  # it draws a sign for every column, including gaps
        dated = pd.Series(WALK, DAYS)[IS_OBSERVED]
        equivalent_inputs += [dated, xr.DataArray(dated.rename_axis("time"))]
    expected = function(with_nan)
    for paths in equivalent_inputs:
        actual = function(paths)
        assert np.shape(actual) == np.shape(expected)
        np.testing.assert_allclose(actual, expected)


@pytest.mark.parametrize("name", PATH_FUNCTIONS)
def test_functions_unwrap_angles_given_period(name):
    degrees = 359 + 2 * (WALK - WALK[0])
    actual = PATH_FUNCTIONS[name](pd.Series(degrees % 360), period=360)
    np.testing.assert_allclose(actual, PATH_FUNCTIONS[name](degrees), atol=1e-6)


@pytest.mark.parametrize(
    "times",
    [
        DAYS.tz_localize("Europe/Berlin"),
        DAYS.date,
        DAYS.strftime("%Y-%m-%d"),
        DAYS - DAYS[0],
        pd.date_range("1970-01-31", periods=600, freq="ME"),
        pd.period_range("1900Q1", periods=600, freq="Q"),
        pd.Index(np.arange(600) / 10, name="time"),
        pd.Index(np.random.default_rng(0).integers(9, 12, 600).cumsum(), name="time"),
    ],
    ids=["clock change", "date", "text", "elapsed", "months", "quarters", "tenths", "9 to 11"],
)
def test_hurst_uses_true_lags_for_each_time_type(times):
    # Keep gaps short, so that their length is unambiguous with uneven times.
    is_observed = IS_OBSERVED | ~np.roll(IS_OBSERVED, 1)
    dated, expected = (
        pd.Series(WALK, times)[is_observed],
        ht.hurst(np.where(is_observed, WALK, np.nan)),
    )
    for paths in (dated, dated[::-1], dated.to_frame(), dated.to_frame().T):
        assert ht.hurst(paths) == pytest.approx(expected)


def test_forecast_starts_from_latest_date_in_descending_index():
    dated = pd.Series(WALK, DAYS)
    assert ht.forecast(dated[::-1], 1, "last").mean == WALK[-1]


def test_hurst_uses_gcd_step_for_unevenly_spaced_times():
    times = np.random.default_rng(0).choice([2, 3], 600).cumsum()
    on_regular_grid = np.full(times[-1] + 1, np.nan)
    on_regular_grid[times] = WALK
    assert ht.hurst(pd.Series(WALK, pd.Index(times, name="time"))) == ht.hurst(on_regular_grid)


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (DAYS[np.arange(600) // 2], "repeat or are out of order"),
        (np.roll(DAYS, 5), "repeat or are out of order"),
        (DAYS.where(IS_OBSERVED), "must not contain NaT"),
        (pd.Index(np.random.default_rng(0).random(600).cumsum(), name="time"), "no regular step"),
    ],
)
def test_hurst_rejects_irregular_times_unless_gaps_are_closed(times, message):
    with pytest.raises(ValueError, match=message):
        ht.hurst(pd.Series(WALK, times))
    assert ht.hurst(pd.Series(WALK, times), gaps="close") == ht.hurst(WALK)


@pytest.mark.parametrize(
    "name", ["hurst", "hurst_interval", "hurst_by_lag", "compare_models", "forecast", "backtest"]
)
def test_functions_reject_transposed_input(name):
    with pytest.raises(ValueError, match="200 paths of 3 points.*transpose"):
        PATH_FUNCTIONS[name](WALK.reshape(200, 3))


def test_integer_column_is_one_path_and_keeps_shape():
    column = (10 * WALK).astype(np.int64)[:, None]
    assert ht.hurst(column) == ht.hurst(column[:, 0])
    assert ht.series.velocity(column).shape == column.shape


def test_hurst_rejects_stale_period_attribute():
    theta = xr.DataArray(WALK / 5 % (2 * np.pi), dims="time", attrs={"period": 2 * np.pi})
    degrees = theta.copy(data=np.degrees(theta.values))
    with pytest.raises(ValueError, match="pass the new period"):
        ht.hurst(degrees)
    assert ht.hurst(degrees, period=360).item() == pytest.approx(ht.hurst(theta).item())


@pytest.mark.parametrize(
    "name", sorted(PATH_FUNCTIONS.keys() - {"velocity", "randomize", "close_gaps"})
)
def test_estimators_reject_smoothed_tracks(name):
    smoothed = xr.DataArray(WALK, dims="time", attrs={"smoothed": 1})
    for paths in (smoothed, np.exp(smoothed / 9), ht.series.unwrap(smoothed)):
        with pytest.raises(ValueError, match="the smoother's memory"):
            PATH_FUNCTIONS[name](paths)


HOURS = pd.date_range("2020-01-01 13:00", periods=4000, freq="h")


@pytest.mark.parametrize(
    "times",
    [
        pd.bdate_range("2020-01-01", periods=600),
        pd.bdate_range("2020-01-01", periods=600, tz="Europe/London"),
        pd.bdate_range("2020-01-01", periods=600, freq="C", weekmask="Sun Mon Tue Wed Thu"),
        pd.bdate_range("2020-01-01", periods=600, freq="C", weekmask="Mon Wed Fri"),
        pd.date_range("2020-01-01", periods=600, freq="bh"),
        HOURS[HOURS.hour >= 8][:600],
    ],
    ids=["business days", "time zone", "other weekend", "three days", "business hours", "nights"],
)
def test_times_that_never_occur_are_not_gaps(times):
    walk = np.random.default_rng(0).normal(size=600).cumsum()
    path = pd.Series(walk, times)
    assert ht.hurst(path) == ht.hurst(walk)
    assert ht.hurst(path[::-1]) == ht.hurst(walk)
    np.testing.assert_array_equal(ht.series.velocity(path), ht.series.velocity(walk))
    np.testing.assert_array_equal(ht.forecast(path, 3).mean, ht.forecast(walk, 3).mean)


def test_holiday_among_business_days_is_a_gap():
    walk = np.random.default_rng(0).normal(size=600).cumsum()
    walk[[17, 200, 201]] = np.nan
    path = pd.Series(walk, pd.bdate_range("2020-01-01", periods=600))
    assert ht.hurst(path.dropna()) == ht.hurst(walk)


def test_hours_missing_at_random_from_a_short_path_are_gaps():
    rng = np.random.default_rng(0)
    walk = rng.normal(size=500).cumsum()
    walk[1:-1][rng.random(498) < 0.4] = np.nan
    assert ht.hurst(pd.Series(walk, HOURS[:500]).dropna()) == ht.hurst(walk)
