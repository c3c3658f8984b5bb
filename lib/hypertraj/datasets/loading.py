"""Locating, downloading and reading the data sets of the catalogue."""

import os
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from hypertraj._utils.files import get_cache_directory
from hypertraj.datasets.catalogue import BUNDLED_DIRECTORY, CATALOGUE, DataSet
from hypertraj.io.options import ReadOptions
from hypertraj.io.provenance import Input, InputFiles, record_input
from hypertraj.io.read import read_temporal
from hypertraj.io.storage import is_archive
from hypertraj.temporal.network import DEFAULT_RECIPE, TemporalNetwork
from hypertraj.temporal.periods import PER_FILE

# A heuristic that skips the earliest snapshots of a growing network, which are too small to embed
# reliably. tests/datasets/test_loading.py exercises it.
MIN_NODES_AT_START = 100


def _get_dataset_directory(name: str, directory: str | PathLike[str] | None) -> Path:
    data_directory = directory or os.environ.get("HYPERTRAJ_DATA") or get_cache_directory() / "data"
    return Path(data_directory).expanduser() / name


def _get_file_name(url: str) -> str:
    return url.rpartition("/")[2]


def _find_local_files(name: str, directory: str | PathLike[str] | None) -> list[Path] | None:
    entry = CATALOGUE[name]
    if not entry.published:
        return [BUNDLED_DIRECTORY / entry.local_file]
    dataset_directory = _get_dataset_directory(name, directory)
    preprocessed_files = [dataset_directory / entry.local_file]
    published_files = [dataset_directory / _get_file_name(url) for url in entry.published]
    for files in (preprocessed_files, published_files):
        if all(file.is_file() for file in files):
            return files
    return None


def _download_files(name: str, directory: str | PathLike[str] | None) -> list[Path]:
    import pooch

    return [
        Path(
            pooch.retrieve(
                url, digest, _get_file_name(url), _get_dataset_directory(name, directory)
            )
        )
        for url, digest in CATALOGUE[name].published.items()
    ]


def _matches_recipe(net: TemporalNetwork, recipe: ReadOptions) -> bool:
    """Return whether the normalised options in ``net.attrs`` equal ``recipe``."""
    expected = asdict(DEFAULT_RECIPE) | dict(recipe)
    return all(net.attrs.get(option) == value for option, value in expected.items())


def _find_first_snapshot(net: TemporalNetwork, entry: DataSet) -> int:
    if entry.start:
        return int(net.times.searchsorted(pd.Timestamp(entry.start)))
    for step, links in enumerate(net.snapshots()):
        if np.count_nonzero(np.bincount(links.ravel())) >= MIN_NODES_AT_START:
            return step
    return 0


def available(folder: str | PathLike[str] | None = None) -> list[str]:
    """List the data sets that :func:`load` can read without a download.

    Parameters
    ----------
    folder : path, optional
        The data directory, as for :func:`load`.

    Returns
    -------
    list of str
        The two data sets that come with the library, and those that ``folder`` holds.

    Examples
    --------
    >>> ht.datasets.available("an-empty-directory")
    ['usair-2001', 'pgp-debian']
    """
    return [name for name in CATALOGUE if _find_local_files(name, folder)]


def load(
    name: str | PathLike[str],
    *,
    folder: str | PathLike[str] | None = None,
    download: bool = False,
    **options: Unpack[ReadOptions],
) -> TemporalNetwork:
    """Load a data set by name, with the recipe that P1 used for its kind, or else read a path.

    Under its own recipe, a data set starts at its first snapshot with 100 nodes. The exception is
    ``"arxiv-qfin"``, which starts on P1's first day and sets ``max_lag`` to P1's value, 20.

    Parameters
    ----------
    name : str or path
        ``"usair-2001"`` or ``"pgp-debian"``, which come with the library; ``"usair-2013"``,
        ``"bitcoin-otc"``, ``"as-733"``, ``"arxiv-qfin"`` or ``"nber-coauthors"``, which do not; or
        a path for :func:`~hypertraj.read_temporal`.
    folder : path, optional
        The directory with the other five, each in a subdirectory of its name. The default is
        ``$HYPERTRAJ_DATA``, or else the cache.
    download : bool
        Fetch missing files from their publishers into ``folder``. The files of ``"usair-2013"``
        (56 MB) name airports by the Bureau's numbers, not by their three letters.
    **options
        Options of :func:`~hypertraj.read_temporal`, which override the recipe.

    Returns
    -------
    TemporalNetwork
        For a data set, ``attrs["credit"]`` says whom to cite.

    Examples
    --------
    >>> ht.datasets.load("usair-2001")
    TemporalNetwork('usair-2001', 181 snapshots, 229 nodes)
    >>> len(ht.datasets.load("usair-2001", every="1M"))
    6
    """
    if not isinstance(name, str) or name not in CATALOGUE:
        if not Path(name).expanduser().exists():
            raise FileNotFoundError(
                f"{name} is no file, folder or data set; the data sets are {', '.join(CATALOGUE)}"
            )
        return read_temporal(name, **options)

    files = _find_local_files(name, folder)
    if files is None and not download:
        raise FileNotFoundError(
            f"{name} does not come with hypertraj and is not in "
            f"{_get_dataset_directory(name, folder)}; pass download=True (--download) to fetch it "
            "from its publisher, or set folder (--data or HYPERTRAJ_DATA)"
        )
    files = files or _download_files(name, folder)
    origin = Input("data set", name, InputFiles(files[0].parent, files))
    entry = CATALOGUE[name]
    is_preprocessed = files[0].name == entry.local_file
    source = entry.to_links(files) if entry.to_links and not is_preprocessed else files[0]
    defaults: ReadOptions = {"largest_component": True, **entry.recipe}
    if isinstance(source, Path) and is_archive(source):
        defaults["every"] = PER_FILE  # as-733 counts by routing table, though some days have none
    requested: ReadOptions = {**defaults, **options}
    net = read_temporal(source, **requested)
    metadata: dict[str, str | int] = {"name": name, "credit": entry.credit}
    if _matches_recipe(net, defaults):
        net = net[_find_first_snapshot(net, entry) :]
        if entry.max_lag:
            metadata["max_lag"] = entry.max_lag
    return record_input(replace(net, attrs=net.attrs | metadata), origin, options, defaults)


def airports() -> pd.DataFrame:
    """List the airports of ``usair-2001``, with their locations.

    Returns
    -------
    pandas.DataFrame
        Indexed by IATA code, with columns ``name``, ``city``, ``state``, ``latitude`` and
        ``longitude``.

    Examples
    --------
    >>> ht.datasets.airports().loc["ORD", "city"]
    'Chicago'
    """
    return pd.read_csv(BUNDLED_DIRECTORY / "airports.csv", index_col="iata")
