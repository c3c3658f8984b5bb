import numpy as np
import pandas as pd
import pytest
import xarray as xr

import hypertraj as ht
import store_networks
from hypertraj.embedding import ALGORITHM_VERSION
from hypertraj.survey import measurements, storage, survey
from hypertraj.survey.measurements import examples


@pytest.fixture
def storage_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "STORAGE_DIRECTORY", tmp_path)
    return tmp_path


def test_stored_tables_match_live_measurements(storage_directory):
    live = survey("usair-2001")
    store_networks.store_measurements("usair-2001", ["snapshots", "nodes", "examples"], jobs=1)
    stored = survey("usair-2001")
    assert (live.label, stored.label) == ("usair-2001", "usair-2001 (stored)")
    for key in ("snapshots", "nodes"):
        tables = stored.measured(key), live.measured(key)
        pd.testing.assert_frame_equal(*tables, rtol=1e-6, check_index_type=False)
    assert stored.nodes.attrs["max_lag"] == 10
    assert list(stored.examples.node) == ["LAX", "BOS", "SAN", "LGA", "CLT"]
    live_theta = live.trajectories.theta.sel(node="SAN")
    stored_theta = stored.examples.theta.sel(node="SAN")
    assert ht.hurst(stored_theta).item() == pytest.approx(ht.hurst(live_theta).item(), rel=1e-4)


def test_write_tables_replaces_all_earlier_parts(tmp_path):
    table = pd.DataFrame({"x": [0.5]})
    storage.write_tables({"a": table, "b": table}, "key", tmp_path, {})
    storage.write_tables({"a": table + 1}, "key", tmp_path, {"seed": 0})
    (name, actual), *other_parts = storage.read_tables("key", tmp_path).items()
    assert (name, actual.x.item(), actual.attrs, other_parts) == ("a", 1.5, {"seed": 0}, [])


def test_survey_uses_stored_tables_only_for_matching_recipe_and_seed(storage_directory):
    for name in ("pgp-debian", "as-733"):
        (storage_directory / name).mkdir()
    assert survey("pgp-debian").stored and survey("pgp-debian", min_degree=6).stored
    assert not survey("pgp-debian", min_degree=2).stored
    assert not survey("pgp-debian", live=True).stored
    assert not survey("pgp-debian", seed=1).stored
    assert survey("as-733", seed=1).stored  # its data is not available locally


def test_survey_uses_published_settings_per_network():
    assert [survey(name).max_lag for name in ("as-733", "arxiv-qfin")] == [10, 20]
    assert [survey("as-733").alpha(name) for name in ("r", "theta")] == [0.01, 0.1]
    assert survey("arxiv-qfin").alpha("theta") == 0.01


def test_examples_select_long_tracks_by_degree_rank():
    kappa = np.tile(np.arange(21.0), (10, 1))
    kappa[:2, 20] = np.nan  # the largest hub, but there for only eight tenths of the time
    tracks = xr.Dataset({"kappa": (("time", "node"), kappa)}, {"node": np.arange(21)})
    assert list(examples._select_by_degree_rank(tracks)) == ["19", "17", "14", "9"]


def test_import_measurement_rejects_unknown_key():
    with pytest.raises(ValueError, match="key must be one of .*nodes.*got 'node'"):
        measurements.import_measurement("node")


def test_stored_tables_have_current_algorithm_version():
    files = list(storage.STORAGE_DIRECTORY.glob("*/*.parquet"))
    versions = {file: pd.read_parquet(file).attrs["algorithm"] for file in files}
    stale = [file for file, version in versions.items() if version != str(ALGORITHM_VERSION)]
    assert files and stale == [], "run make stored"
