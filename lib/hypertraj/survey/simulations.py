"""Simulations that take too long for a chapter, stored as small tables by the commands that run them."""

from pathlib import Path

import pandas as pd

_SIMULATION_DIRECTORY = Path(__file__).parent / "simulated"


def stored_simulation(name: str) -> pd.DataFrame:
    return pd.read_csv(_SIMULATION_DIRECTORY / f"{name}.csv")


def store_simulation(name: str, table: pd.DataFrame) -> None:
    _SIMULATION_DIRECTORY.mkdir(exist_ok=True)
    table.to_csv(_SIMULATION_DIRECTORY / f"{name}.csv", index=False, float_format="%.4g")
