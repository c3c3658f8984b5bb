import numpy as np
import pytest

import hypertraj as ht
from hypertraj import series


@pytest.mark.parametrize("h", [0.1, 0.5, 0.7])
def test_autocorrelation_and_variance_time_match_equations_1_and_2_for_fbm(h):
    paths, blocks = ht.fbm(4000, h, size=200, rng=0), np.array([1, 2, 5, 10])
    # Removing each path's mean lowers both by n ** (2H - 2), which is 0.007 at most.
    rho = series.autocorrelation(paths, 4).mean(axis=0)
    np.testing.assert_allclose(rho, series.fgn_autocorrelation(range(5), h), atol=0.007 + 0.005)
    variance = series.variance_time(paths, blocks).mean(axis=0)
    np.testing.assert_allclose(variance / variance[0], blocks ** (2 * h - 2.0), rtol=0.05)
