"""Read P1's networks from a clone of github.com/cosior/TV-HGG, with the paper's settings."""

import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from hypertraj.io.directories import read_snapshots
from hypertraj.io.options import TableOptions
from hypertraj.io.storage import File, open_data_files
from hypertraj.io.timeline import SnapshotAssignment
from hypertraj.temporal.network import TemporalNetwork
from hypertraj.temporal.recipe import Recipe


class PaperPreset(NamedTuple):
    """The snapshots that P1 used, and the largest lag of its estimator."""

    first: int
    last: int
    max_lag: int = 10  # App. D


PRESETS = {
    "USAir": PaperPreset(1, 10_000),
    "Bitcoin": PaperPreset(200, 1492),
    "PGP": PaperPreset(1, 1500),
    "IPv6": PaperPreset(150, 450),
    "arXiv": PaperPreset(2800, 6776, max_lag=20),
}


def _find_data_path(directory: Path, stem: str) -> Path | None:
    """Return the archive for ``stem``, or else its directory, which may be partly extracted."""
    paths = (directory / name for name in (f"{stem}.zip", f"{stem}.zip.001", stem))
    return next((path for path in paths if path.exists()), None)


def is_paper_network(path: Path) -> bool:
    stems = ("EdgeLists", "InferredCoordinates")
    return path.resolve().name in PRESETS and any(_find_data_path(path, stem) for stem in stems)


def list_paper_networks(clone: Path) -> list[Path]:
    """List the network directories under ``clone`` or its DATA directory."""
    directories = (parent / name for parent in (clone / "DATA", clone) for name in PRESETS)
    return [directory for directory in directories if is_paper_network(directory)]


def _index_by_snapshot_number(files: list[File]) -> dict[int, File]:
    file_by_number = {}
    for file in files:
        digits = re.findall(r"[0-9]+", file.base_name.name)
        if not digits or int(digits[-1]) in file_by_number:
            raise ValueError(
                f"{file.name} must have a unique snapshot number at the end of its name"
            )
        file_by_number[int(digits[-1])] = file
    return file_by_number


def read_paper_network(
    directory: Path, recipe: Recipe, coordinates: bool | None
) -> TemporalNetwork:
    name = directory.resolve().name
    preset = PRESETS[name]
    if coordinates is None:
        coordinates = _find_data_path(directory, "EdgeLists") is None
    stem = "InferredCoordinates" if coordinates else "EdgeLists"
    path = _find_data_path(directory, stem)
    if path is None:
        raise FileNotFoundError(f"{directory} has no {stem}.zip")
    with open_data_files(path) as files:
        file_by_number = _index_by_snapshot_number(
            [file for file in files if coordinates == (file.extension == ".inf_coord")]
        )
        snapshot_numbers = sorted(
            number for number in file_by_number if preset.first <= number <= preset.last
        )
        if not snapshot_numbers:
            raise ValueError(f"{path} has none of the snapshots {preset.first} to {preset.last}")
        times = pd.RangeIndex(snapshot_numbers[0], snapshot_numbers[-1] + 1)
        assignment = SnapshotAssignment(
            np.array(snapshot_numbers) - snapshot_numbers[0], times, {"every": "1"}
        )
        ordered_files = [file_by_number[number] for number in snapshot_numbers]
        net = read_snapshots(ordered_files, assignment, recipe, name, TableOptions())
    return replace(net, attrs=net.attrs | {"max_lag": preset.max_lag, "gaps": "close"})
