import nolds
import numpy as np
import pytest

import hypertraj as ht


def test_moments_estimator_matches_nolds():
    for path in ht.fbm(500, 0.3, size=3, rng=0):
        expected = nolds.mfhurst_b(path, qvals=[1, 2, 3], dists=np.arange(1, 11)).mean()
        assert ht.hurst(path) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("h", [0.1, 0.3, 0.5, 0.7])
@pytest.mark.parametrize("missing_fraction", [0, 0.4])
def test_moments_estimator_is_unbiased_with_and_without_gaps(h, missing_fraction):
    paths = ht.fbm(2000, h, size=200, rng=1)
    paths[np.random.default_rng(0).random(paths.shape) < missing_fraction] = np.nan
    actual = ht.hurst(paths)
    # The bias is of order 1/n.
    assert abs(actual.mean() - h) < 4 * actual.std() / np.sqrt(200) + 0.002


@pytest.mark.parametrize(
    ("spacings", "has_exponent"),
    [
        ([9, 10, 11], False),
        ([3, 4], False),
        ([6, 7, 8, 9, 10], False),
        ([2], True),
        ([1, 1, 3], True),
    ],
)
def test_hurst_and_interval_are_nan_for_few_or_narrowly_spaced_lags(spacings, has_exponent):
    times = np.resize(spacings, 400).cumsum()
    path = np.full(times[-1] + 1, np.nan)
    path[times] = ht.fbm(len(path), 0.3, 1)[0, times]
    actual = [ht.hurst(path), *ht.hurst_interval(path), ht.controls.hurst_by_lag(path, [10])[0]]
    assert np.isfinite(actual).tolist() == [has_exponent] * 4
