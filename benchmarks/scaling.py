"""Run time of ``read_temporal`` on a large CSV file, against ``pandas.read_csv``."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import hypertraj as ht
from timing import measure_min_time, print_table

ROW_COUNT = 10_000_000


def benchmark_read(kind: str, path: Path) -> dict[str, object]:
    rng = np.random.default_rng(0)
    timestamps = 1_600_000_000 + rng.integers(365 * 86_400, size=ROW_COUNT)
    endpoints = [pa.array(column) for column in rng.integers(20_000, size=(2, ROW_COUNT))]
    if kind != "Unix times, numbered nodes":
        names = pa.array([f"user{number}" for number in range(20_000)])
        endpoints = [names.take(column) for column in endpoints]
        timestamps = timestamps.astype("datetime64[s]")
        timestamps = timestamps if "times" in kind else timestamps.astype("datetime64[D]")
    table = pa.table([timestamps, *endpoints], names=["time", "source", "target"])
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    pandas_seconds = measure_min_time(lambda: pd.read_csv(path))
    pandas_text_seconds = measure_min_time(
        lambda: pd.read_csv(path, dtype=str, na_filter=False), 2, 20
    )
    hypertraj_seconds = measure_min_time(lambda: ht.read_temporal(path, every="1D").sizes())
    return {
        "file": kind,
        f"pandas {pd.__version__}, s": pandas_seconds,
        "ours, s": hypertraj_seconds,
        "ratio": hypertraj_seconds / pandas_seconds,
        "met": hypertraj_seconds <= 2 * pandas_seconds,
        "pandas keeping names as text, s": pandas_text_seconds,
    }


def main() -> None:
    kinds = ["Unix times, numbered nodes", "ISO times, named nodes", "ISO dates, named nodes"]
    with tempfile.TemporaryDirectory() as directory:
        rows = [benchmark_read(kind, Path(directory, "rows.csv")) for kind in kinds]
    print_table("Ten million shuffled rows into 366 daily snapshots", rows)


if __name__ == "__main__":
    main()
