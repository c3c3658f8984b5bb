import numpy as np
import pytest
from scipy import linalg, stats

import hypertraj as ht


@pytest.mark.parametrize("hurst", [0.001, 0.3, 0.5, 0.99])
@pytest.mark.parametrize("n", [2, 12])
def test_fbm_has_exact_covariance(hurst, n):
    size, t = 100_000, np.arange(1, n)
    paths = ht.fbm(n, hurst, size)
    power = t ** (2 * hurst)
    expected_covariance = (power + power[:, None] - abs(t - t[:, None]) ** (2 * hurst)) / 2
    whitened = linalg.solve_triangular(
        np.linalg.cholesky(expected_covariance), paths[:, 1:].T, lower=True
    )
    assert not paths[:, 0].any()
    assert abs(whitened @ whitened.T / size - np.eye(n - 1)).max() < 4.5 * np.sqrt(2 / size)
    assert stats.kstest(whitened[-1], "norm").pvalue > 1e-4


def test_fbm_is_reproducible_and_accepts_minimum_sizes():
    np.testing.assert_array_equal(ht.fbm(50, 0.2, 3, rng=4), ht.fbm(50, 0.2, 9, rng=4)[:3])
    assert ht.fbm(1, 0.2, 2).tolist() == [[0], [0]]
    assert ht.fbm(5, 0.2, 0).shape == (0, 5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, 0.5), "n must be"),
        ((2.5, 0.5), "n must be"),
        ((9, 0), "hurst must"),
        ((9, 1), "hurst must"),
        ((9, np.nan), "hurst must"),
        ((9, 0.5, -1), "size must"),
        ((10**9, 0.5), "past the limit"),
    ],
)
def test_fbm_rejects_invalid_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        ht.fbm(*arguments)
