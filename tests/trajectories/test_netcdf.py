import subprocess
import sys

import pytest
import xarray as xr

import hypertraj as ht


@pytest.fixture
def saved_path(small_network, tmp_path):
    ht.save(ht.track(small_network), tmp_path / "tr.nc")
    return tmp_path / "tr.nc"


def test_load_rejects_file_with_any_block_zeroed(saved_path):
    content = saved_path.read_bytes()
    for start in [*range(0, len(content), 512), len(content) - 512]:
        block = content[start : start + 512]
        if any(block):
            saved_path.write_bytes(content[:start] + bytes(len(block)) + content[start + 512 :])
            with pytest.raises(ValueError, match="damaged"):
                ht.load(saved_path)


def test_load_rejects_truncated_and_non_netcdf_files(saved_path):
    content = saved_path.read_bytes()
    for invalid_content, message in [
        (content[:5000], "missing"),
        (b"", "not a NetCDF"),
        (b"a,b\n", "not a"),
    ]:
        saved_path.write_bytes(invalid_content)
        with pytest.raises(ValueError, match=message):
            ht.load(saved_path)


def test_load_accepts_files_rewritten_by_xarray(saved_path, tmp_path):
    xarray_dataset = xr.load_dataset(saved_path)
    xr.testing.assert_identical(xarray_dataset, ht.load(saved_path))
    xarray_dataset.isel(time=[0, 1]).to_netcdf(tmp_path / "part.nc", engine="h5netcdf")
    assert ht.load(tmp_path / "part.nc").sizes["time"] == 2
    xr.Dataset({"note": 1}).to_netcdf(saved_path, mode="a", engine="h5netcdf")
    assert ht.load(saved_path).note == 1


FILE_SIZE_LIMIT_SCRIPT = """
import errno, os, resource, sys
import hypertraj as ht

path = sys.argv[1]
trajectories = ht.load(path)
size = os.path.getsize(path)
for limit in [*range(0, size, size // 12), size - 1]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    try:
        ht.save(trajectories, path, overwrite=True)
    except OSError as error:
        assert error.errno == errno.EFBIG, error
    else:
        sys.exit(f"saved within {limit} bytes")
"""


def test_save_raises_and_preserves_existing_file_when_disk_is_full(saved_path):
    pytest.importorskip("resource")
    content = saved_path.read_bytes()
    process = subprocess.run(
        [sys.executable, "-B", "-c", FILE_SIZE_LIMIT_SCRIPT, saved_path], capture_output=True
    )
    assert (process.returncode, process.stderr) == (0, b"")
    assert saved_path.read_bytes() == content
    assert list(saved_path.parent.iterdir()) == [saved_path]
