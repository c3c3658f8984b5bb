"""Saving and loading of trajectories as NetCDF, with a format version."""

import functools
import importlib.metadata
import platform
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr

from hypertraj import __version__
from hypertraj._utils.files import stage_output_file
from hypertraj.trajectories.netcdf import read_netcdf, write_netcdf
from hypertraj.trajectories.schema import mark_signs

FORMAT_VERSION = 1
# The distributions that parse the input, compute or store the results.
_RECORDED_LIBRARIES = (
    *("numpy", "scipy", "numba", "llvmlite", "pandas", "pyarrow"),
    *("python-calamine", "networkx", "xarray", "h5netcdf"),
)


@functools.cache
def _format_library_versions() -> str:
    versions = []
    for name in _RECORDED_LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions.append(f"{name} {importlib.metadata.version(name)}")
    return ", ".join(versions)


def record_settings(trajectories: xr.Dataset, settings: dict[str, Any]) -> None:
    """Store ``settings`` and the version numbers in ``attrs``, as types that NetCDF supports."""
    versions = {
        "hypertraj_version": __version__,
        "python_version": platform.python_version(),
        "library_versions": _format_library_versions(),
        "format_version": FORMAT_VERSION,
    }
    for name, value in (settings | versions).items():
        # NetCDF has no booleans.
        trajectories.attrs[name] = int(value) if isinstance(value, bool) else value


def write_trajectories(trajectories: xr.Dataset, path: Path) -> None:
    write_netcdf(trajectories.assign_attrs(format_version=FORMAT_VERSION).drop_encoding(), path)


def save(trajectories: xr.Dataset, path: str | PathLike[str], *, overwrite: bool = False) -> None:
    """Write trajectories atomically, as NetCDF with a checksum.

    Parameters
    ----------
    trajectories : xarray.Dataset
        The result of :func:`track`, or a part of it.
    path : str or path
        The file to write, which by convention ends in ``.nc``.
    overwrite : bool
        Replace that file if it exists.

    Raises
    ------
    FileExistsError
        If the file exists and ``overwrite`` is not set.
    OSError
        If the disk is full. An earlier file is then left as it was.

    Examples
    --------
    >>> tr = ht.track(ht.datasets.load("usair-2001")[:7])
    >>> ht.save(tr, "week.nc")
    >>> ht.load("week.nc").identical(tr)
    True
    """
    with stage_output_file(path, overwrite=overwrite) as file:
        write_trajectories(trajectories, file)


def _format_missing_file_message(path: str | PathLike[str]) -> str:
    """Return the error message for a missing file, with a hint if ``path`` names a data set."""
    from hypertraj.datasets import CATALOGUE

    if str(path) in CATALOGUE:
        return (
            f'ht.load opens saved trajectories; for the data set, call ht.datasets.load("{path}")'
        )
    return f"there is no file {path}"


def load(path: str | PathLike[str]) -> xr.Dataset:
    """Read trajectories that :func:`save` or ``hypertraj analyze`` wrote.

    Files of every earlier version open. For a network, see :func:`read_temporal` and
    :func:`hypertraj.datasets.load`.

    Parameters
    ----------
    path : str or path
        A NetCDF file, such as ``out/trajectories.nc``.

    Returns
    -------
    xarray.Dataset
        What :func:`track` returned, read into memory.

    Raises
    ------
    ValueError
        If the file is damaged, or holds something else.

    Examples
    --------
    >>> ht.save(ht.track(ht.datasets.load("usair-2001")[:7]), "flights.nc")
    >>> ht.load("flights.nc").sizes["time"]
    7
    """
    file = Path(path).expanduser()
    if not file.is_file():
        raise FileNotFoundError(_format_missing_file_message(path))
    trajectories = read_netcdf(file)
    version = trajectories.attrs.get("format_version")
    if version is None:
        raise ValueError(f"{path} holds no hypertraj trajectories: it has no format_version")
    if version > FORMAT_VERSION:
        raise ValueError(f"{path} has format {version}, which needs a newer hypertraj")
    mark_signs(trajectories)
    return trajectories
