"""The scatter plot of nodes on the disc, with colours, legend and labels. Also used in animations."""

import re
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from matplotlib.text import Annotation
from numpy.typing import ArrayLike

from hypertraj.io.node_tables import MAX_SHORT_LABEL_LENGTH, get_short_labels, load_node_attributes
from hypertraj.plot.colouring import (
    ColourGroups,
    assign_colour_groups,
    check_column,
    is_continuous_attribute,
)
from hypertraj.plot.style import GREY, truncate_label
from hypertraj.trajectories.selection import find_node_indices

_COLORMAP = colormaps["viridis"].with_extremes(bad=GREY)
# Minimum distance between labelled nodes, as a fraction of the disc radius. A display heuristic
# that trades the number of labels against overlap.
_MIN_LABEL_DISTANCE = 0.17
_LABEL_BOX = {"boxstyle": "square,pad=0.05", "color": "white", "alpha": 0.7, "linewidth": 0}
_LEGEND_COLUMNS = 4


def polar_to_cartesian(r: np.ndarray | float, theta: np.ndarray) -> np.ndarray:
    """Return a row of (x, y) for each polar position."""
    return np.column_stack([r * np.cos(theta), r * np.sin(theta)])


def draw_disc_boundary(ax: Axes, radius: float) -> None:
    ax.add_patch(Circle((0, 0), radius, fill=False, color=GREY, linewidth=0.6))
    limits = (-1.03 * radius, 1.03 * radius)
    ax.set(xlim=limits, ylim=limits, aspect=1)
    ax.set_axis_off()


def select_labelled_nodes(
    labels: int | Sequence[Hashable],
    names: pd.Index,
    points: np.ndarray,
    kappa: np.ndarray,
    radius: float,
) -> list[int]:
    """Return the indices of the nodes to label.

    ``labels`` is either the nodes' names, or a maximum count. For a count, nodes are chosen
    greedily by decreasing κ, skipping any that is too close to one already chosen.
    """
    if not isinstance(labels, int | np.integer):
        return find_node_indices(names, labels)
    selected_indices: list[int] = []
    kappa_order = np.argsort(-kappa)
    for hub in kappa_order[~np.isnan(points[kappa_order, 0])][: 10 * labels]:
        distances = np.linalg.norm(points[selected_indices] - points[hub], axis=1)
        if (distances > _MIN_LABEL_DISTANCE * radius).all():
            selected_indices.append(hub)
    return selected_indices[:labels]


def _align_colour_values(colour: ArrayLike | pd.Series, nodes: pd.Index) -> pd.Series:
    if isinstance(colour, pd.Series) and not isinstance(colour.index, pd.RangeIndex):
        by_name = colour[~colour.index.duplicated()].rename_axis("node")
        return load_node_attributes(nodes, by_name).iloc[:, 0].rename(colour.name)
    values = np.asarray(colour)
    if values.shape != (len(nodes),):
        raise ValueError(
            f"colour must have one value for each of the {len(nodes):,} nodes, or be a Series "
            f"indexed by name, got shape {values.shape}"
        )
    return pd.Series(values)


class NodeScatter:
    """The scatter plot of the nodes on one axes. Nodes with NaN coordinates are not drawn."""

    def __init__(
        self,
        ax: Axes,
        points: np.ndarray,
        kappa: np.ndarray,
        attributes: pd.DataFrame,
        colour: str | ArrayLike | pd.Series,
    ) -> None:
        self._ax = ax
        self._points = points
        self._tags = get_short_labels(attributes)
        self._annotations: dict[int, Annotation] = {}
        area_scale = min(1, 25 / np.sqrt(np.count_nonzero(~np.isnan(points[:, 0]))))
        areas = area_scale * (4 + 70 * np.sqrt(np.nan_to_num(kappa / np.nanmax(kappa))))
        # Create all markers at the origin and then move them: scatter drops NaN points permanently.
        zeros = np.zeros(len(points))
        self._collection = ax.scatter(zeros, zeros, areas, linewidths=0, zorder=3, rasterized=True)
        self._collection.set_offsets(points)
        self._apply_colour(colour, attributes)

    def _apply_colour(self, colour: str | ArrayLike | pd.Series, attributes: pd.DataFrame) -> None:
        if isinstance(colour, str):
            if colour not in attributes and is_color_like(colour):
                self._collection.set_color(colour)
                return
            check_column(attributes, colour)
            values = attributes[colour]
            is_numeric = is_continuous_attribute(values)
        else:
            values = _align_colour_values(colour, attributes.index)
            is_numeric = values.dtype.kind in "iuf"
        title = "" if values.name is None else truncate_label(values.name)
        if is_numeric:
            self._collection.set_array(values.to_numpy(float, na_value=np.nan))
            self._collection.set_cmap(_COLORMAP)
            if isinstance(colour, str):
                self._add_colour_bar(title)
        elif not isinstance(colour, str) and all(_is_explicit_colour(value) for value in values):
            self._collection.set_color(values.tolist())
        else:
            groups = assign_colour_groups(values)
            self._collection.set_color([groups.colours[group] for group in groups.group_indices])
            self._add_legend(groups, title)

    def _add_colour_bar(self, title: str) -> None:
        colour_bar = self._ax.figure.colorbar(
            self._collection, ax=self._ax, location="bottom", shrink=0.5, fraction=0.03, pad=0.01
        )
        colour_bar.set_label(title, fontsize=9, parse_math=False)
        colour_bar.ax.tick_params(labelsize=8)

    def _add_legend(self, groups: ColourGroups, title: str) -> None:
        handles = [
            Line2D([], [], marker="o", linestyle="", color=colour) for colour in groups.colours
        ]
        legend = self._ax.legend(
            handles,
            [""] * len(handles),  # set below, since Matplotlib may hide a label that starts with _
            title=title,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            ncols=_LEGEND_COLUMNS,
            frameon=False,
            fontsize=8,
            title_fontsize=9,
            handletextpad=0,
            columnspacing=0.8,
        )
        legend.get_title().set_parse_math(False)
        for text, name in zip(legend.get_texts(), groups.names, strict=True):
            text.set(text=truncate_label(name, 14), parse_math=False)

    def add_labels(self, node_indices: list[int]) -> None:
        for node_index in node_indices:
            self._annotations[node_index] = self._ax.annotate(
                truncate_label(self._tags[node_index], MAX_SHORT_LABEL_LENGTH),
                self._points[node_index],
                (3, 3),
                textcoords="offset points",
                fontsize=8,
                parse_math=False,
                zorder=4,
                bbox=_LABEL_BOX,
            )

    def set_positions(self, points: np.ndarray) -> None:
        self._collection.set_offsets(points)
        for node_index, annotation in self._annotations.items():
            annotation.xy = points[node_index]


def _is_explicit_colour(value: object) -> bool:
    """Accept "red" or "#ff0000", but not a category such as "b", "1.0" or "C2".

    Matplotlib would interpret those as colours too.
    """
    is_name_or_hex = isinstance(value, str) and re.match(r"#|[a-z]{3}", value)
    return bool(is_name_or_hex) and is_color_like(value)
