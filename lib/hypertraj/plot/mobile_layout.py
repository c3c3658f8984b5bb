"""Rearrange a finished figure for a phone screen, keeping the size of its text."""

import math
import textwrap
from collections import defaultdict

from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter, DateLocator
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.legend import Legend

# Figure width in inches: on a 390 px screen, 8-point text is then about 10 px high.
MOBILE_WIDTH = 3.9
# Layout heuristics for that width, which trade legibility for page length. They are exercised by
# tests/chapter/test_display.py.
_MAX_PANEL_HEIGHT = 2.8  # inches
_MAX_DISC_HEIGHT = 3.4  # inches
_PANEL_GAP = 0.2  # inches
_SMALL_FONT_SIZE = 8  # points
_MAX_DATE_TICKS = 6
_MAX_LINE_LENGTH = 44


def _group_axes_by_cell(fig: Figure) -> dict[SubplotSpec, list[Axes]]:
    """Group the axes by grid cell, in row-major order. Twin axes have the same cell."""
    axes_by_cell = defaultdict(list)
    for ax in fig.axes:
        if cell := ax.get_subplotspec():
            axes_by_cell[cell].append(ax)
    return dict(sorted(axes_by_cell.items(), key=lambda item: item[0].num1))


def _restore_shared_labels(panels: dict[SubplotSpec, list[Axes]]) -> None:
    """Give each panel the labels that it omitted because a neighbour has the same scale."""
    for cell, (ax, *_) in panels.items():
        row = [axes[0] for other_cell, axes in panels.items() if other_cell.rowspan == cell.rowspan]
        column = [
            axes[0] for other_cell, axes in panels.items() if other_cell.colspan == cell.colspan
        ]
        if ax.get_shared_x_axes().joined(ax, column[-1]):
            ax.tick_params(labelbottom=True)
        if ax.get_shared_y_axes().joined(ax, row[0]):
            ax.tick_params(labelleft=True)
        if not ax.get_xlabel() and ax.get_xlim() == column[-1].get_xlim():
            ax.set_xlabel(column[-1].get_xlabel(), parse_math=False)
        if not ax.get_ylabel() and ax.get_ylim() == row[0].get_ylim():
            ax.set_ylabel(row[0].get_ylabel(), parse_math=False)


def _wrap_titles(ax: Axes, line_length: int) -> None:
    for side in ("left", "center"):
        if len(text := ax.get_title(side)) > line_length:
            ax.set_title(textwrap.fill(text, line_length), loc=side, fontsize=10, parse_math=False)


def _move_legend_to_top(fig: Figure, legend: Legend) -> None:
    """Move a figure-level legend to the top, in as many columns as fit."""
    labels = [text.get_text() for text in legend.get_texts()]
    handles = [handle for handle in legend.legend_handles if handle]
    legend.remove()
    columns = max(1, _MAX_LINE_LENGTH // (max(map(len, labels)) + 4))
    new_legend = fig.legend(
        handles,
        labels,
        loc="outside upper center",
        ncols=columns,
        title=legend.get_title().get_text(),
        frameon=False,
        fontsize=_SMALL_FONT_SIZE,
    )
    for text in new_legend.get_texts():
        text.set_parse_math(False)


def _shrink_labels(ax: Axes, line_length: int) -> None:
    """Shrink and wrap the labels of a panel in a multi-column layout."""
    ax.tick_params(labelsize=_SMALL_FONT_SIZE)
    for label in (ax.xaxis.label, ax.yaxis.label):
        label.set(text=textwrap.fill(label.get_text(), line_length + 3), fontsize=_SMALL_FONT_SIZE)


def _limit_date_ticks(ax: Axes, max_ticks: int) -> None:
    if isinstance(ax.xaxis.get_major_locator(), DateLocator):
        x_min, x_max = ax.get_xlim()
        ticks = [tick for tick in ax.get_xticks() if x_min <= tick <= x_max]
        ax.set_xticks(ticks[:: math.ceil(len(ticks) / max_ticks) or 1])
        formatter = ConciseDateFormatter(ax.xaxis.get_major_locator(), show_offset=False)
        ax.xaxis.set_major_formatter(formatter)


def _compute_panel_height(
    fig: Figure, panels: dict[SubplotSpec, list[Axes]], columns: int
) -> float:
    rows, *_ = next(iter(panels)).get_geometry()
    # With a fixed aspect ratio, reducing the height also reduces the width.
    has_fixed_aspect = any(axes[0].get_aspect() != "auto" for axes in panels.values())
    height = fig.get_figheight() / rows
    if has_fixed_aspect:
        return min(height, _MAX_DISC_HEIGHT / columns + 0.2)
    return height if len(panels) == 1 else min(height, _MAX_PANEL_HEIGHT)


def apply_mobile_layout(fig: Figure, columns: int = 1) -> None:
    """Rearrange the panels of ``fig`` in place into ``columns`` columns, at ``MOBILE_WIDTH``."""
    panels = _group_axes_by_cell(fig)
    _, old_columns, *_ = next(iter(panels)).get_geometry()
    if columns != old_columns:
        _restore_shared_labels(panels)
    rows = math.ceil(len(panels) / columns)
    height = rows * _compute_panel_height(fig, panels, columns) + (rows - 1) * _PANEL_GAP
    line_length = (_MAX_LINE_LENGTH - 6) // columns

    grid = fig.add_gridspec(rows, columns)
    for index, axes in enumerate(panels.values()):
        for ax in axes:
            ax.set_subplotspec(grid[index])
            _wrap_titles(ax, line_length)
            _limit_date_ticks(ax, _MAX_DATE_TICKS // columns)
            if columns > 1:
                _shrink_labels(ax, line_length)
    for legend in list(fig.legends):
        _move_legend_to_top(fig, legend)
    fig.set_size_inches(MOBILE_WIDTH, height + 0.4 * len(fig.legends))
    # The gap keeps the label under one panel from being read as part of the next one's title.
    fig.set_layout_engine("constrained", hspace=_PANEL_GAP * rows / height)
