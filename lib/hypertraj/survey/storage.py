"""Measurements on disk: ``NETWORK/KEY.parquet``, or ``NETWORK/KEY.PART.parquet`` for each part."""

from pathlib import Path

import pandas as pd

STORAGE_DIRECTORY = Path(__file__).parent / "data"
STORED_SEED = 0

type Tables = pd.DataFrame | dict[str, pd.DataFrame]


def _cast_floats(table: pd.DataFrame, source_dtype: str, target_dtype: str) -> pd.DataFrame:
    return table.astype(dict.fromkeys(table.select_dtypes(source_dtype).columns, target_dtype))


def _read_table(file: Path) -> pd.DataFrame:
    return _cast_floats(pd.read_parquet(file), "float32", "float64")


def list_table_files(key: str, directory: Path) -> list[Path]:
    return sorted([*directory.glob(f"{key}.parquet"), *directory.glob(f"{key}.*.parquet")])


def write_tables(
    tables: Tables, key: str, directory: Path, provenance: dict[str, str | int]
) -> None:
    """Replace a stored measurement. Single precision is ample, and halves the size."""
    if isinstance(tables, pd.DataFrame):
        by_stem = {key: tables}
    else:
        by_stem = {f"{key}.{part}": table for part, table in tables.items()}
    contents = {}
    for stem, table in by_stem.items():
        single_precision = _cast_floats(table, "float64", "float32")
        single_precision.attrs = table.attrs | provenance
        contents[directory / f"{stem}.parquet"] = single_precision.to_parquet(compression="zstd")
    directory.mkdir(parents=True, exist_ok=True)
    for file in list_table_files(key, directory):
        file.unlink()
    for file, content in contents.items():
        file.write_bytes(content)


def read_tables(key: str, directory: Path) -> Tables:
    single_file = directory / f"{key}.parquet"
    if single_file.exists():
        return _read_table(single_file)
    return {
        file.stem.removeprefix(f"{key}."): _read_table(file)
        for file in list_table_files(key, directory)
    }
