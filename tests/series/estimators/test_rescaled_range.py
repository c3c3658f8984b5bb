import numpy as np
import pytest

import hypertraj as ht


def test_rescaled_range_matches_nolds():
    nolds = pytest.importorskip("nolds")
    path, windows = ht.fbm(1001, 0.3, 1)[0], np.geomspace(8, 500, 10).round().astype(int)
    expected = nolds.hurst_rs(np.diff(path), windows, fit="poly", corrected=False, unbiased=False)
    assert ht.hurst(path, "rs") == pytest.approx(expected)
