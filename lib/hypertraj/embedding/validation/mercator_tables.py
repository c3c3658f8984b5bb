"""The output files of Mercator's validation mode, with its suffixes and column headings."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from hypertraj.coordinates import Coordinates
from hypertraj.embedding.validation.validate import Validation
from hypertraj.io.formats.mercator import format_node_names

_ANGLE_BIN_COUNT = 25
_NODE_HEADINGS = {
    "degree": "Degree",
    "neighbour_degree_sum": "Sum.Deg.N",
    "neighbour_degree": "Avg.Deg.N",
    "triangles": "NbTriang",
    "clustering": "Clustering",
}
_DEGREE_HEADINGS = {
    "share": "DegDist",
    "share_at_least": "CDegDist",
    "neighbour_degree_sum": "SumDegN",
    "neighbour_degree": "AvgDegN",
    "triangles": "NbTriang",
    "clustering": "Clust",
}


def _build_connection_table(validation: Validation) -> pd.DataFrame:
    headings = {"chi": "RescaledDist", "observed": "InfConnProb", "expected": "ThConnProb"}
    return validation.connection[list(headings)].rename(columns=headings)


def _build_angle_density_table(theta: np.ndarray) -> pd.DataFrame:
    """Tabulate the fraction of nodes in each angle bin, which Mercator calls the density."""
    count, edges = np.histogram(theta, _ANGLE_BIN_COUNT, (0, 2 * np.pi))
    fraction = count / len(theta)
    centres = (edges[1:] + edges[:-1]) / 2
    return pd.DataFrame(
        {"Theta": centres, "InfDensity": fraction, "ThDensity": 1 / _ANGLE_BIN_COUNT}
    )


def _build_node_table(validation: Validation, coordinates: Coordinates) -> pd.DataFrame:
    table = {"Vertex": np.array(format_node_names(coordinates.nodes), object)}
    for name, heading in _NODE_HEADINGS.items():
        table[heading] = validation.nodes[name].to_numpy()
        table[f"Avg.{heading}"] = validation.nodes[f"{name}_sampled"].to_numpy()
        table[f"Std.{heading}"] = validation.nodes[f"{name}_std"].to_numpy()
    return pd.DataFrame(table)


def _build_sampled_degree_table(validation: Validation) -> pd.DataFrame:
    rows = validation.degrees[validation.degrees["share_sampled"] > 0]
    table = {"Degree": rows.index}
    for name, heading in _DEGREE_HEADINGS.items():
        table[f"{heading}Ens"] = rows[f"{name}_sampled"]
        table[f"{heading}EnsStd"] = rows[f"{name}_std"].fillna(0)
    return pd.DataFrame(table)


def _build_observed_degree_table(validation: Validation) -> pd.DataFrame:
    rows = validation.degrees.loc[validation.degrees["share"] > 0, list(_DEGREE_HEADINGS)]
    return rows.rename(columns=_DEGREE_HEADINGS).reset_index(names="Degree")


def _write_table(table: pd.DataFrame, path: Path) -> None:
    formats = [" %15s" if dtype.kind == "O" else " %15.7g" for dtype in table.dtypes]
    header = "".join(f" {heading:>15}" for heading in table.columns)
    row_format = "".join(formats)
    lines = [row_format % row for row in table.itertuples(index=False, name=None)]
    path.write_text("\n".join([f"#{header[1:]}", *lines, ""]), encoding="utf-8")


TABLE_BUILDERS_BY_SUFFIX: dict[str, Callable[[Validation, Coordinates], pd.DataFrame]] = {
    ".inf_pconn": lambda validation, _: _build_connection_table(validation),
    ".inf_theta_density": lambda _, coordinates: _build_angle_density_table(coordinates.theta),
    ".inf_vprop": _build_node_table,
    ".inf_vstat": lambda validation, _: _build_sampled_degree_table(validation),
    ".obs_vstat": lambda validation, _: _build_observed_degree_table(validation),
}


def write_validation_tables(
    path_prefix: Path, validation: Validation, coordinates: Coordinates
) -> None:
    """Write each validation table to ``path_prefix`` plus its suffix."""
    for suffix, build_table in TABLE_BUILDERS_BY_SUFFIX.items():
        _write_table(build_table(validation, coordinates), Path(f"{path_prefix}{suffix}"))
