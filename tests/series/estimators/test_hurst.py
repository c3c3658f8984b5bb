import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hypertraj as ht
from hypertraj.series.estimators.hurst import ESTIMATORS, ClippedWarning

WALK = np.random.default_rng(0).integers(-1, 2, 1000).cumsum()


@pytest.mark.parametrize("method", ["whittle", "likelihood"])
@pytest.mark.parametrize("hurst", [0.05, 0.5, 0.8])
@pytest.mark.parametrize("missing_fraction", [0, 0.05])
def test_likelihood_estimators_are_unbiased_with_drift_and_gaps(method, hurst, missing_fraction):
    paths = ht.fbm(600, hurst, 200) + 3 * np.arange(600)
    paths[:, np.random.default_rng(0).random(600) < missing_fraction] = np.nan
    actual = ht.hurst_fit(paths, method).raw
    assert abs(actual.mean() - hurst) < 4 * stats.sem(actual) + 1 / 600
    assert actual.std() < 0.035


@pytest.mark.parametrize("method", ESTIMATORS)
def test_every_estimator_handles_extreme_and_degenerate_paths(method):
    valid_path = ht.fbm(100, 0.4, 1)[0]
    short_path = np.where(np.arange(100) < 29, valid_path, np.nan)
    paths = np.array(
        [valid_path, 1e300 * valid_path, np.ones(100), short_path, np.full(100, np.nan)]
    )
    actual = ht.hurst_fit(paths, method)
    assert actual.h[1] == pytest.approx(actual.h[0])
    for values in (actual.h, *ht.hurst_interval(paths, method)):
        assert np.isnan(values).tolist() == [False, False, True, True, True]
    padded = np.r_[np.nan, valid_path, np.nan, np.nan]
    assert ht.hurst(padded, method) == pytest.approx(actual.h[0], abs=1e-6)
    assert ht.hurst_fit(np.empty((0, 50)), method).h.shape == (0,)


@pytest.mark.parametrize("method", ["whittle", "likelihood"])
def test_likelihood_estimators_flag_clipping_and_return_nan_for_line(method):
    rng = np.random.default_rng(0)
    paths = np.diff(rng.normal(size=301)), rng.normal(size=300).cumsum().cumsum().cumsum()
    actual = ht.hurst_fit([*paths, 0.1 * np.arange(300)], method)
    np.testing.assert_array_equal(actual.h, [0.001, 0.999, np.nan])
    assert actual.clipped.tolist() == [True, True, False]


@given(st.integers(0, 999), st.floats(0, 0.9), st.sampled_from(ESTIMATORS))
def test_hurst_is_valid_or_nan_and_batch_independent_with_random_gaps(
    seed, missing_fraction, method
):
    rng = np.random.default_rng(seed)
    paths = np.where(
        rng.random((3, 120)) < missing_fraction, np.nan, rng.integers(3, size=(3, 120))
    )
    batch_estimates = ht.hurst_fit(paths, method).h
    assert not ((batch_estimates <= 0) | (batch_estimates >= 1)).any()
    np.testing.assert_allclose(
        batch_estimates, [ht.hurst_fit(path, method).h for path in paths], atol=1e-6
    )


def test_closing_gaps_equals_dropping_nan():
    with_gaps = np.where(np.arange(1000) % 7 < 3, np.nan, WALK)
    assert ht.hurst(with_gaps, gaps="close") == pytest.approx(
        ht.hurst(with_gaps[~np.isnan(with_gaps)])
    )
    assert (
        ht.hurst(np.ma.masked_invalid(with_gaps))
        == ht.hurst(with_gaps)
        != ht.hurst(with_gaps, gaps="close")
    )


@pytest.mark.parametrize(
    "path",
    [
        WALK * 1e-300,
        WALK * 1e306,
        WALK + 1e12,
        WALK + 2**62,
        (WALK + 100).astype(np.uint8),
        WALK.astype(np.float32),
        WALK.tolist(),
    ],
    ids=["tiny", "huge", "offset", "int64", "uint8", "float32", "list"],
)
def test_hurst_is_invariant_to_dtype_scale_and_offset(path):
    assert ht.hurst(path) == pytest.approx(ht.hurst(WALK.astype(float)), abs=1e-9)


@pytest.mark.parametrize(
    "path",
    [
        np.ones(500),
        np.zeros(500),
        np.where(WALK % 2, 0.1 + 0.2, 0.3),
        np.full(500, np.nan),
        WALK[:29],
        [],
        np.where(np.arange(1000) % 20, np.nan, WALK),
    ],
    ids=["constant", "zero", "rounding", "missing", "short", "empty", "no pairs"],
)
def test_hurst_returns_nan_for_degenerate_path(path):
    assert np.isnan(ht.hurst(path))


def test_hurst_clips_and_flags_out_of_range_estimates():
    paths = np.stack([np.arange(1000), np.sin(np.arange(1000) * 2.8), WALK])
    with pytest.warns(ClippedWarning, match="2 estimates"):
        assert list(ht.hurst(paths)[:2]) == [0.999, 0.001]
    fit = ht.hurst_fit(paths)
    assert list(fit.clipped) == [True, True, False] and fit.raw[1] < 0


def test_hurst_unwraps_angles_with_period_attribute():
    theta = xr.DataArray(WALK % (2 * np.pi), dims="time", attrs={"period": 2 * np.pi})
    assert ht.hurst(theta).item() == pytest.approx(ht.hurst(WALK))


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        ([1, np.inf], {}, "not be infinite"),
        (WALK * 1j, {}, "not complex"),
        (3.0, {}, "not a single number"),
        (WALK, {"max_lag": 1}, "max_lag must"),
        (WALK, {"gaps": "x"}, "gaps must"),
        (WALK, {"method": "x"}, "method must"),
    ],
)
def test_hurst_rejects_invalid_input(path, options, message):
    with pytest.raises(ValueError, match=message):
        ht.hurst(path, **options)
