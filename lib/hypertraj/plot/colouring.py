"""Map a node attribute to colours, for figures and the explorer, without importing Matplotlib."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hypertraj.io.node_tables import find_label_column, format_column_values

# Okabe and Ito's colours, and then some of Paul Tol's.
PALETTE = (
    *("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288", "#44AA99", "#661100"),
)
MISSING_COLOUR = "#BBBBBB"
_OVERFLOW_COLOUR = "#777777"


class ColourGroups(NamedTuple):
    """The entries of a legend, and the index of each node's entry."""

    names: list[str]
    colours: list[str]
    group_indices: np.ndarray


def is_continuous_attribute(values: pd.Series) -> bool:
    """Return whether ``values`` are continuous, as opposed to categories or a few integer codes."""
    if values.dtype.kind not in "iuf":
        return False
    unique_values = values.dropna().unique()
    return len(unique_values) > len(PALETTE) or not all(
        float(value).is_integer() for value in unique_values
    )


def assign_colour_groups(values: pd.Series) -> ColourGroups:
    """Assign a colour to each of the most frequent values, and one grey to all the others."""
    text = pd.Series(format_column_values(values))
    counts = (
        text[text != ""].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    )
    names = sorted(counts.index[: len(PALETTE)], key=float if values.dtype.kind in "iuf" else str)
    colours = list(PALETTE[: len(names)])
    group_indices = pd.Index(names).get_indexer(text)
    is_blank = (text == "").to_numpy()
    for mask, name, colour in [
        ((group_indices < 0) & ~is_blank, f"{len(counts) - len(names):,} more", _OVERFLOW_COLOUR),
        (is_blank, "not given", MISSING_COLOUR),
    ]:
        if mask.any():
            group_indices[mask] = len(names)
            names.append(name)
            colours.append(colour)
    return ColourGroups(names, colours, group_indices)


def list_colourable_columns(attributes: pd.DataFrame) -> list[str]:
    """List the non-constant columns other than the labels, with those that fit a legend first."""
    columns = [name for name in attributes if name != find_label_column(attributes)]
    unique_counts = attributes[columns].astype(str).nunique()
    varying_columns = [name for name in columns if unique_counts[name] > 1]

    def get_priority(name: str) -> int:
        if is_continuous_attribute(attributes[name]):
            return 1
        return 0 if unique_counts[name] <= len(PALETTE) and _is_balanced(attributes[name]) else 2

    return sorted(varying_columns, key=get_priority)


def _is_balanced(values: pd.Series) -> bool:
    """Return whether the most frequent value covers under 90% of the nodes (a display heuristic)."""
    return bool(values.astype(str).value_counts(normalize=True).max() < 0.9)


def check_column(attributes: pd.DataFrame, column: str) -> None:
    if column not in attributes:
        choices = ", ".join(map(repr, attributes.columns)) or "none, without a table of nodes"
        raise ValueError(f"colour: nodes has no column {column!r}; the choices are {choices}")
