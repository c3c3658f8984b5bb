"""One network's measurements, read from stored tables if they exist, and otherwise computed."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from hypertraj import datasets
from hypertraj.chapter.data import Data
from hypertraj.io.options import ReadOptions
from hypertraj.survey import measurements, storage
from hypertraj.survey.subject import Subject
from hypertraj.trajectories.schema import DESCRIPTIONS, mark_signs


@dataclass(frozen=True)
class Survey(Subject):
    """A network with its measurements, each of which is read or computed on first access."""

    folder: Path | None = None  # directory of the stored tables; None if all are computed
    _cache: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)

    @property
    def name(self) -> str:
        return self.data.name

    @property
    def stands_for(self) -> str | None:
        """The name of P1's network of this kind; None for a user's file or another recipe."""
        return self.data.stands_for

    @property
    def stored(self) -> bool:
        return self.folder is not None

    @property
    def label(self) -> str:
        return f"{self.name} (stored)" if self.stored else self.name

    def measured(self, key: str) -> Any:
        """Return what the module ``measurements.KEY`` gives: a table, or a dict of tables."""
        if key not in self._cache:
            if self.folder and storage.list_table_files(key, self.folder):
                self._cache[key] = storage.read_tables(key, self.folder)
            else:
                self._cache[key] = measurements.import_measurement(key).measure(self)
        return self._cache[key]

    @property
    def snapshots(self) -> pd.DataFrame:
        return self.measured("snapshots")

    @property
    def nodes(self) -> pd.DataFrame:
        return self.measured("nodes")

    @cached_property
    def examples(self) -> xr.Dataset:
        """The tracks of a few nodes, in order of selection, in the layout of :func:`hypertraj.track`."""
        table = self.measured("examples")
        order = table.index.unique("node")
        tracks = table.to_xarray().sel(node=order).transpose("time", "node")
        for name in tracks:
            tracks[name].attrs["long_name"] = DESCRIPTIONS[name]
        tracks["theta"].attrs |= {"units": "rad", "period": 2 * np.pi}
        mark_signs(tracks)
        return tracks


def survey(
    source: str | Data, seed: int = 0, *, live: bool = False, **options: Unpack[ReadOptions]
) -> Survey:
    """Survey a data set or a file.

    Stored tables are used for a data set under its default recipe, unless ``live`` is set, or
    ``seed`` differs from the stored seed and the data is available locally.
    """
    data = source if isinstance(source, Data) else Data(source, options)
    if live or data.source not in datasets.CATALOGUE or not data.stands_for:
        return Survey(data, seed)
    directory = storage.STORAGE_DIRECTORY / data.source
    needs_other_seed = seed != storage.STORED_SEED and data.source in datasets.available()
    if needs_other_seed or not directory.is_dir():
        return Survey(data, seed)
    return Survey(data, seed, folder=directory)
