import numpy as np
import pytest

import hypertraj as ht
from hypertraj.series.estimators.hurst import ESTIMATORS


@pytest.mark.parametrize("method", ESTIMATORS)
@pytest.mark.parametrize("hurst", [0.1, 0.6])
def test_hurst_interval_has_nominal_coverage(method, hurst):
    low, high = ht.hurst_interval(ht.fbm(300, hurst, 1000, rng=1), method, level=0.9)
    # The error is that of 1,000 trials, and of the 400 simulations behind the interval.
    assert np.mean((low < hurst) & (hurst < high)) == pytest.approx(0.9, abs=3 * 0.015)


def test_hurst_interval_is_nan_when_every_h_is_rejected():
    assert np.isnan(ht.hurst_interval(np.sin(2.8 * np.arange(1000)))).all()
