import numpy as np
import xarray as xr

import hypertraj as ht
from hypertraj.series.estimators.moments import estimate_generalized_exponents


def test_hurst_by_order_matches_moments_and_hurst_over_time_labels_windows():
    paths = ht.fbm(200, 0.3, 2)
    paths[0, 50:60] = np.nan
    np.testing.assert_allclose(
        ht.series.hurst_by_order(paths, [1, 2, 3]), estimate_generalized_exponents(paths, 10)
    )
    windowed = ht.series.hurst_over_time(xr.DataArray(paths, dims=["node", "time"]), 80, 60)
    assert windowed.start.values.tolist() == [0, 60, 120]
    np.testing.assert_allclose(windowed.sel(start=60), ht.hurst_fit(paths[:, 60:140]).raw)
