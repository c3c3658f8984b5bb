import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hypertraj as ht
from forecasts import forecast_with_known_hurst
from hypertraj.series.forecasting.forecast import METHODS

TWO_PI = 2 * np.pi


def assert_calibrated(prediction, future):
    covered = prediction.covers(future).mean(axis=1)
    assert abs(covered.mean() - 0.95) < 0.02 + 2 * stats.sem(covered)


@pytest.mark.parametrize("hurst", [0.02, 0.1, 0.3, 0.5, 0.8])
def test_forecast_is_calibrated_and_close_to_oracle(hurst):
    past, future = np.split(ht.fbm(400, hurst, 800), [320], axis=1)
    prediction = ht.forecast(past, 80)
    assert_calibrated(prediction, future)
    oracle_mse = np.mean((forecast_with_known_hurst(past, 80, hurst) - future) ** 2)
    assert np.mean(prediction.error(future) ** 2) < 1.05**2 * oracle_mse
    if hurst >= 0.3:  # for lower H, a smoother path plus noise fits equally well
        assert prediction.hurst.mean() == pytest.approx(hurst, abs=0.05)


def test_forecast_is_calibrated_with_noise_drift_and_gaps():
    rng = np.random.default_rng(0)
    paths = ht.fbm(330, 0.4, 300) + 5 * rng.normal(size=(300, 330)) + np.arange(330)
    past, future = np.split(paths, [300], axis=1)
    past[:, rng.random(300) < 0.3] = past[:100, -20:] = past[50:150, :70] = np.nan
    prediction = ht.forecast(past, 30)
    assert_calibrated(prediction, future)
    assert (
        abs(prediction.error(future).mean())
        < 4 * stats.sem(prediction.error(future).mean(axis=1)) + 1
    )
    assert prediction.std[:100].mean() > prediction.std[150:].mean() > 5


@pytest.mark.parametrize("method", METHODS)
def test_angle_forecast_is_rotation_equivariant(method):
    theta = 0.2 * ht.fbm(200, 0.1, 20)
    at_wraparound, rotated = (
        ht.forecast((theta + t) % TWO_PI, 5, method, period=TWO_PI) for t in (0, 2)
    )
    assert ((at_wraparound.mean >= 0) & (at_wraparound.mean < TWO_PI)).all()
    np.testing.assert_allclose(at_wraparound.error(rotated.mean), 2, atol=1e-6)
    np.testing.assert_allclose(at_wraparound.std, rotated.std, rtol=1e-6)


def test_angle_forecast_handles_winding_and_outliers():
    rng = np.random.default_rng(0)
    jitter = rng.normal(0, 0.05, (20, 300))
    winding = ht.forecast((0.3 * np.arange(300) + jitter) % TWO_PI, 10, period=TWO_PI)
    assert abs(winding.error(np.tile(0.3 * np.arange(300, 310), (20, 1)))).max() < 0.1
    with_outliers = np.where(rng.random((20, 300)) < 0.1, rng.uniform(0, TWO_PI, (20, 300)), jitter)
    assert np.median(ht.forecast(with_outliers, 100, period=TWO_PI).std) < 0.7


def test_kappa_forecast_is_positive_and_keeps_labels():
    decreasing = np.linspace(50, 1, 100) + np.random.default_rng(0).uniform(size=(2, 100))
    kappa = xr.DataArray(decreasing.T, {"node": ["a", "b"]}, ["time", "node"])
    kappa.encoding["sign"] = "positive"
    prediction = ht.forecast(kappa, 50)
    assert prediction.mean.dims == ("node", "lead") and prediction.hurst.node.values.tolist() == [
        "a",
        "b",
    ]
    assert (prediction.interval(0.999)[0] > 0).all()
    assert ht.forecast(decreasing, 50).mean.min() < 0


@pytest.mark.parametrize("method", ["fbm", "paper"])
def test_forecast_infers_positivity_only_for_untransformed_coordinates(usair_trajectories, method):
    trajectories = usair_trajectories.isel(node=slice(8))
    assert ht.forecast(trajectories.kappa.rename("other"), 5, method).positive
    for transformed in (
        np.log(trajectories.kappa),
        trajectories.kappa - 3,
        trajectories.r - trajectories.r.mean(),
    ):
        actual, expected = (
            ht.forecast(paths, 5, method) for paths in (transformed, transformed.values.T)
        )
        assert not actual.positive
        np.testing.assert_array_equal(actual.mean, expected.mean)


@given(st.integers(0, 999), st.floats(0, 1), st.sampled_from(METHODS))
def test_forecast_is_batch_independent_and_affine_equivariant(seed, missing_fraction, method):
    rng = np.random.default_rng(seed)
    paths = ht.fbm(60, 0.3, 4, rng)
    paths[0], paths[1, : seed % 40] = 7, np.nan
    paths[2:][rng.random((2, 60)) < missing_fraction] = np.nan
    prediction = ht.forecast(paths, 3, method)
    assert (np.isnan(prediction.mean[:, 0]) == (np.isfinite(paths).sum(axis=1) < 12)).all()
    assert (prediction.mean[0] == 7).all() and not prediction.std[0].any()
    for path, mean, std in zip(paths, prediction.mean, prediction.std, strict=True):
        single_forecast = ht.forecast(3 - 1000 * path, 3, method)
        np.testing.assert_allclose(
            [(3 - single_forecast.mean) / 1000, single_forecast.std / 1000], [mean, std], atol=1e-6
        )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ht.forecast(x, 0), "horizon must be an integer from 1 to 10,000, got 0"),
        (lambda x: ht.forecast(x, 2.0), "horizon must be an integer .* got 2.0"),
        (lambda x: ht.forecast(x, 10_001), "horizon must be .* got 10001"),
        (lambda x: ht.forecast(x, 2, "arima"), "method must be one of fbm, .* got 'arima'"),
        (lambda x: ht.forecast(x, 2, period=-1), "period must be a positive number, got -1"),
        (lambda x: ht.forecast(x, 2, positive=True), "positive=True requires paths above 0"),
        (lambda x: ht.forecast(x, 2).interval(95), "level must lie between 0 and 1, got 95"),
        (lambda x: ht.forecast(x, 2).crps([1.0]), r"must have shape \(2, 2\), got \(1,\)"),
        (lambda x: ht.backtest(x, 40), "at least 30 time steps plus horizon=40, got 50"),
        (lambda x: ht.backtest(x * np.nan, 5), "no path has 30 points before an origin"),
    ],
)
def test_forecast_and_backtest_reject_invalid_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(ht.fbm(50, 0.3, 2))


def test_paper_forecast_uses_alpha_and_max_lag():
    path = ht.fbm(300, 0.3, 1)[0]
    hurst = ht.hurst(path, max_lag=20)
    model = ht.series.RiemannLiouville.fit(path, alpha=0.1, hurst=hurst).extended(5)
    prediction = ht.forecast(path, 5, "paper", alpha=0.1, max_lag=20)
    np.testing.assert_allclose(
        [prediction.mean, prediction.std], [model.mean()[-5:], model.std()[-5:]]
    )
