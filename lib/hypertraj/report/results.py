"""The output files of an analysis."""

from importlib import import_module

import pandas as pd
import xarray as xr

from hypertraj._utils.files import FileSet, write_csv
from hypertraj.report.templates import compile_templates
from hypertraj.trajectories.storage import write_trajectories

REPORT_FILE = "report.html"
FILES = (
    "trajectories.nc",
    "hurst.csv",
    "motion.csv",
    "steady.nc",
    "changes.csv",
    "movers.csv",
    REPORT_FILE,
)


def _flatten_motion_table(motion: pd.DataFrame) -> pd.DataFrame:
    """Return ``motion`` for CSV: the index as a column, and ``cycles`` as space-separated text."""
    cycles = [" ".join(map(str, periods)) for periods in motion["cycles"]]
    return motion.assign(cycles=cycles).reset_index()


def preload_writers() -> None:
    """Import the netCDF backend and compile the templates, so that a later save is faster."""
    import_module("h5netcdf")
    compile_templates()


def write_results(
    files: FileSet,
    *,
    trajectories: xr.Dataset,
    nodes: pd.DataFrame,
    motion: pd.DataFrame | None,
    steady: xr.Dataset | None,
    changes: pd.DataFrame | None,
    movers: pd.DataFrame | None,
    report_html: str,
) -> None:
    """Write one result file for each argument that is not None: all of them, or none on failure."""
    with files.stage_files() as staging_directory:
        write_trajectories(trajectories, staging_directory / "trajectories.nc")
        write_csv(nodes.reset_index(), staging_directory / "hurst.csv")
        if motion is not None:
            write_csv(_flatten_motion_table(motion), staging_directory / "motion.csv")
        if steady is not None:
            write_trajectories(steady, staging_directory / "steady.nc")
        if changes is not None:
            write_csv(
                changes.reset_index(), staging_directory / "changes.csv", exact_columns=["time"]
            )
        if movers is not None:
            write_csv(movers, staging_directory / "movers.csv", exact_columns=["start", "end"])
        (staging_directory / REPORT_FILE).write_text(report_html, encoding="utf-8")
