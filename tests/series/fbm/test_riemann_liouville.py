import numpy as np
import pandas as pd
import pytest
from scipy.special import gamma

import hypertraj as ht
from hypertraj.series.fbm.riemann_liouville import RiemannLiouville, compute_sigma_h


def simulate_reference_path(path, h, noise):
    """Evaluate Eqs. 23 to 29 term by term, with the paper's time step."""
    n, v = len(path), np.diff(path, prepend=path[0])
    dt, mu = 1 / (n - 1), pd.Series(v).ewm(alpha=0.01, adjust=False).mean().to_numpy()
    speed = np.array([abs(v[max(t - 4, 0) : t + 5]).mean() for t in range(n)])
    sigma_h = 1 if h == 0.5 else np.sqrt(gamma(1 - 2 * h) * np.cos(h * np.pi) / (h * np.pi))
    sigma, t = gamma(0.5) / (np.sqrt(2) * sigma_h) * speed * dt**-h, np.arange(n) * dt
    w = np.sqrt(np.diff(t ** (2 * h)) / (2 * h * dt)) / gamma(h + 0.5)
    terms = [
        [mu[i] + sigma[i] * noise[i] * w[j - 1 - i] * dt**0.5 for i in range(j)] for j in range(n)
    ]
    return path[0] + np.array([sum(term) for term in terms])


@pytest.mark.parametrize("h", [0.001, 0.2, 0.5, 0.8, 0.999])
def test_simulate_matches_equations_23_to_29(h):
    path = 5 + ht.fbm(60, 0.3, 1)[0]
    expected = simulate_reference_path(path, h, np.random.default_rng(3).standard_normal(60))
    np.testing.assert_allclose(RiemannLiouville.fit(path, hurst=h).simulate(rng=3)[0], expected)


def test_sigma_h_is_continuous_at_one_half():
    np.testing.assert_allclose(compute_sigma_h(np.array([0.5 - 1e-9, 0.5, 0.5 + 1e-9])), 1)


@pytest.mark.parametrize("h", [0.05, 0.5, 0.9])
def test_variance_matches_equation_19(h):
    model = RiemannLiouville(0, h, np.zeros(50), np.ones(50))
    expected = np.arange(50) ** h / (np.sqrt(2 * h) * gamma(h + 0.5))
    np.testing.assert_allclose(model.std(), expected)
    np.testing.assert_allclose(
        model.simulate(20_000).std(axis=0), expected, rtol=5 / np.sqrt(40_000)
    )


def test_paper_forecast_matches_mean_of_simulated_floored_paths():
    path = abs(ht.fbm(100, 0.3, 1)[0]) + 0.01
    prediction = ht.forecast(path, 20, "paper", positive=True)
    model = RiemannLiouville.fit(path, hurst=prediction.hurst).extended(20)
    paths = model.simulate(40_000)[:, 100:].clip(0)
    assert (paths == 0).mean() > 0.1
    tolerance = 5 * prediction.std.max() / np.sqrt(40_000)
    np.testing.assert_allclose(
        [paths.mean(axis=0), paths.std(axis=0)], [prediction.mean, prediction.std], atol=tolerance
    )


@pytest.mark.parametrize(
    ("path", "options", "message"),
    [
        (np.ones(50), {}, "no Hurst exponent"),
        (np.ones((2, 50)), {"hurst": 0.3}, "must be a single series"),
        (np.arange(50), {"window": 3}, "window must be even"),
        (np.arange(50), {"alpha": 2}, "alpha must"),
        (np.arange(50), {"hurst": 1}, "hurst must"),
    ],
)
def test_fit_rejects_invalid_arguments(path, options, message):
    with pytest.raises(ValueError, match=message):
        RiemannLiouville.fit(path, **options)


def test_extended_averages_trend_over_recent_points():
    model = ht.series.RiemannLiouville(0.0, 0.3, np.array([0.0, 9, 1, 2]), np.ones(4))
    assert model.extended(1).trend[-1] == 4
    assert model.extended(1, recent=2).trend[-1] == 1.5
