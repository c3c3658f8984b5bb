import numpy as np
import pytest

import hypertraj as ht


@pytest.mark.parametrize("std", [0.0, 0.3, 0.6, 4.0])
@pytest.mark.parametrize("options", [{}, {"period": 5.0}, {"positive": True}])
def test_crps_and_interval_match_monte_carlo(std, options):
    prediction, sample_count = ht.Forecast(np.array([2.0]), np.array([std]), **options), 200_000
    z, log_std = (
        np.random.default_rng(0).normal(size=(2, sample_count)),
        np.sqrt(np.log1p(std**2 / 4)),
    )
    x, independent_x = (
        2 * np.exp(log_std * z - log_std**2 / 2) if prediction.positive else 2 + std * z
    )

    def compute_distance(difference):
        return abs((difference + 2.5) % 5 - 2.5) if prediction.period else abs(difference)

    terms = compute_distance(x - 4.4) - compute_distance(x - independent_x) / 2
    assert prediction.crps([4.4])[0] == pytest.approx(
        terms.mean(), abs=4 * terms.std() / sample_count**0.5 + 1e-9
    )
    if 0 < std < 1:
        low, high = prediction.interval(0.8)
        assert np.mean((low < x) & (x < high)) == pytest.approx(
            0.8, abs=4 * 0.4 / sample_count**0.5
        )
