import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, signal

import hypertraj as ht
from hypertraj.series.estimators import motion_models
from hypertraj.series.fbm.covariance import compute_step_autocovariance

PATH_COUNT, N_POINTS = 200, 1000
tally = ht.controls.tally


def sample_white_noise(n=N_POINTS, seed=1):
    return np.random.default_rng(seed).normal(size=(PATH_COUNT, n))


def sample_ar1(phi):
    return signal.lfilter([1], [1, -phi], sample_white_noise(N_POINTS + 200, 2))[:, 200:]


def wrap_as_angles(values):
    return xr.DataArray(values % (2 * np.pi), dims=("node", "time"), attrs={"period": 2 * np.pi})


def test_noise_corrected_hurst_is_close_to_exact_likelihood_estimate():
    rows = ht.fbm(300, 0.4, 40) + sample_white_noise(300)[:40]
    grid = compute_step_autocovariance(
        300, motion_models.HURST_GRID[:, None], motion_models.NOISE_GRID[:20]
    )
    negative_log_likelihoods = []
    for model in np.vstack(grid):
        factor = linalg.cholesky(linalg.toeplitz(model[:299]), lower=True, check_finite=False)
        squares = (linalg.solve_triangular(factor, np.diff(rows).T, lower=True) ** 2).sum(axis=0)
        negative_log_likelihoods.append(299 / 2 * np.log(squares) + np.log(factor.diagonal()).sum())
    expected = motion_models.HURST_GRID[np.argmin(negative_log_likelihoods, axis=0) // 20]
    assert np.abs(ht.series.compare_models(rows).h - expected).mean() < 0.2 * expected.std()


@pytest.mark.parametrize(
    ("make_paths", "verdict"),
    [
        (sample_white_noise, "fixed point + noise"),
        (
            lambda: np.random.default_rng(0).standard_t(3, (PATH_COUNT, N_POINTS)),
            "fixed point + noise",
        ),
        (lambda: ht.fbm(N_POINTS, 0.5, PATH_COUNT), "walk"),
        (lambda: ht.fbm(N_POINTS, 0.5, PATH_COUNT) + 3 * sample_white_noise(), "walk + noise"),
        (lambda: sample_ar1(0.7), "AR(1)"),
        (lambda: sample_ar1(0.9) + sample_white_noise(), "AR(1) + noise"),
        (lambda: ht.fbm(N_POINTS, 0.1, PATH_COUNT), "fBm"),
        (lambda: ht.fbm(N_POINTS, 0.8, PATH_COUNT) + sample_white_noise(), "fBm + noise"),
    ],
)
def test_compare_models_identifies_each_model_with_few_errors(make_paths, verdict):
    paths, family = make_paths(), tally([verdict]).idxmax()
    actual = ht.series.compare_models(paths).verdict
    assert (actual == verdict).mean() > 0.7
    for verdicts, limit in (
        (actual, 0.05),
        (ht.series.compare_models(paths[:, :120]).verdict, 0.2),
    ):
        assert tally(verdicts).drop([family, "cannot tell"]).sum() < limit


@pytest.mark.parametrize("noise", [1, 1.1, 3])
def test_grid_resolution_suffices_for_long_paths(noise):
    actual = ht.series.compare_models(
        ht.fbm(20_000, 0.5, 40) + noise * sample_white_noise(20_000)[:40]
    )
    assert (actual.verdict == "walk + noise").mean() > 0.8 and abs(actual.h - 0.5).mean() < 0.02


@pytest.mark.parametrize("hurst", [0.1, 0.3, 0.5, 0.7, 0.9])
def test_hurst_and_error_are_accurate_under_noise(hurst):
    actual = ht.series.compare_models(ht.fbm(N_POINTS, hurst, PATH_COUNT) + sample_white_noise())
    assert abs(np.median(actual.h) - hurst) < 0.03
    assert (abs(actual.h - hurst) < 2 * actual.h_error).mean() > 0.88


@pytest.mark.parametrize(
    "make_paths",
    [
        sample_white_noise,
        lambda: sample_ar1(0.9) + sample_white_noise(),
        lambda: ht.fbm(N_POINTS, 0.1, PATH_COUNT),
    ],
)
@pytest.mark.parametrize("padding", [95, 96])  # either side of a length quantization boundary
def test_length_quantization_changes_only_few_marginal_verdicts(make_paths, padding):
    paths = make_paths()
    unquantized = ht.series.compare_models(paths).verdict
    padded = np.pad(paths, ((0, 0), (padding, 0)), constant_values=np.nan)
    longest = np.arange(N_POINTS + padding)
    quantized = ht.series.compare_models(np.vstack([padded, longest])).verdict[:-1]
    assert (unquantized == quantized).mean() > 0.9
    for first, second in zip(
        unquantized[unquantized != quantized], quantized[unquantized != quantized], strict=True
    ):
        assert "cannot tell" in (first, second) or tally([first]).equals(tally([second]))


def test_gaps_do_not_cause_fbm_verdict_for_noise_or_walk():
    gaps = np.where(sample_white_noise(seed=5) > 0.5, np.nan, 0)
    for paths, family in (
        (sample_white_noise(), "fixed point"),
        (ht.fbm(N_POINTS, 0.5, PATH_COUNT) + sample_white_noise(), "walk"),
    ):
        fractions = tally(ht.series.compare_models(paths + gaps).verdict)
        assert fractions[family] > 0.7 and fractions["fBm"] < 0.04


def test_angle_outliers_are_classified_as_noise_unless_unwrapped_first():
    theta = wrap_as_angles(
        np.where(
            sample_white_noise(seed=3) > 1.3,
            10 * sample_white_noise(seed=4),
            0.05 * sample_white_noise(),
        )
    )
    assert tally(ht.series.compare_models(theta).verdict)["fixed point"] > 0.85
    assert tally(ht.series.compare_models(ht.series.unwrap(theta)).verdict)["fixed point"] < 0.1


@pytest.mark.parametrize(("hurst", "step"), [(0.5, 0.1), (0.9, 0.25)])
def test_winding_angles_give_same_hurst_as_unwrapped_paths(hurst, step):
    paths = step * ht.fbm(300, hurst, 50)
    wrapped, unwrapped = (
        ht.series.compare_models(batch).h for batch in (wrap_as_angles(paths), paths)
    )
    assert (wrapped == unwrapped).mean() >= 0.8


def test_compare_models_cannot_tell_for_short_or_constant_paths():
    paths = np.array([np.ones(200), np.full(200, np.nan), sample_white_noise(200)[0].cumsum()])
    paths[2, 99:] = np.nan
    actual = ht.series.compare_models(paths)
    assert set(actual.verdict) == {"cannot tell"} and np.isnan([actual.h, actual.h_error]).all()
    assert ht.series.compare_models(np.empty((0, 0))).scores.shape == (0, 7)


@given(st.integers(100, 400), st.integers(-200, 200), st.integers(0, 99))
def test_scores_are_invariant_to_scale_time_reversal_and_batch(n, power, seed):
    paths = ht.fbm(n, 0.3, 3, seed)
    single_result = ht.series.compare_models(-(10.0**power) * (paths[1, ::-1] + 7))
    np.testing.assert_allclose(
        single_result.scores, ht.series.compare_models(paths).scores[1], atol=1e-6
    )
