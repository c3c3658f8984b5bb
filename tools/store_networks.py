"""Measure the book's networks, and store the tables that its chapters read.

The data is read from $HYPERTRAJ_DATA, or else from the cache. What is missing is downloaded.
"""

import argparse
import time

from hypertraj import datasets
from hypertraj.chapter.data import Data
from hypertraj.embedding import ALGORITHM_VERSION
from hypertraj.survey import Subject, measurements, storage


def store_measurements(name: str, keys: list[str], jobs: int) -> None:
    if name not in datasets.available():
        datasets.load(name, download=True)
    subject = Subject(Data(name, {}), storage.STORED_SEED, jobs)
    provenance = {"seed": subject.seed, "algorithm": str(ALGORITHM_VERSION)}
    for key in keys:
        start = time.perf_counter()
        tables = measurements.import_measurement(key).measure(subject)
        storage.write_tables(tables, key, storage.STORAGE_DIRECTORY / name, provenance)
        byte_count = sum(
            file.stat().st_size
            for file in storage.list_table_files(key, storage.STORAGE_DIRECTORY / name)
        )
        print(
            f"{name} {key}: {byte_count / 1000:.0f} kB, {time.perf_counter() - start:.0f} s",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="measurements and networks; by default all")
    parser.add_argument("--jobs", type=int, default=-1, help="cores to use; by default all")
    arguments = parser.parse_args()

    valid_names = [*measurements.list_measurement_keys(), *datasets.CATALOGUE]
    if unknown_names := [name for name in arguments.names if name not in valid_names]:
        parser.error(f"names must be among {', '.join(valid_names)}; got {unknown_names[0]!r}")
    all_keys = measurements.list_measurement_keys()
    keys = [key for key in all_keys if key in arguments.names] or all_keys
    requested_networks = [name for name in datasets.CATALOGUE if name in arguments.names]
    for name in requested_networks or datasets.CATALOGUE:
        if network_keys := [key for key in keys if name in measurements.get_measured_networks(key)]:
            store_measurements(name, network_keys, arguments.jobs)


if __name__ == "__main__":
    main()
