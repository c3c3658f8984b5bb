"""The common figure style: Okabe and Ito's colour-blind-safe palette, with one colour per role."""

import io
import warnings
from base64 import b64encode
from collections.abc import Sequence
from string import ascii_lowercase
from typing import Any, Literal, TypedDict, Unpack, cast

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cbook import normalize_kwargs
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.typing import ColorType, DrawStyleType, LineStyleType, MarkerType

REAL = "#0072B2"
RANDOM = "#E69F00"
THEORY = "#D55E00"
OTHER = "#009E73"
GREY = "#777777"
COLOURS = (REAL, THEORY, OTHER, RANDOM, "#CC79A7", "#56B4E9", "#000000")
SYMBOLS = {"kappa": "κ", "theta": "θ", "r": "r"}
# Figure width in inches. At the book's column width, figure text then matches the caption size.
FIGURE_WIDTH = 8.4

CoordinateName = Literal["kappa", "theta", "r"]
_AxisSharing = bool | Literal["none", "all", "row", "col"]
_RC_PARAMS = {
    "axes.prop_cycle": plt.cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
}


class LineOptions(TypedDict, total=False):
    """Properties of a Matplotlib line, with their short names."""

    alpha: float
    color: ColorType
    c: ColorType
    drawstyle: DrawStyleType
    label: str | None
    linestyle: LineStyleType
    ls: LineStyleType
    linewidth: float
    lw: float
    marker: MarkerType
    markeredgecolor: ColorType
    markerfacecolor: ColorType
    markersize: float
    ms: float
    rasterized: bool
    zorder: float


class SubplotOptions(TypedDict, total=False):
    sharex: _AxisSharing
    sharey: _AxisSharing
    squeeze: bool
    width_ratios: Sequence[float]
    height_ratios: Sequence[float]
    subplot_kw: dict[str, Any]
    gridspec_kw: dict[str, Any]
    dpi: float


class LegendOptions(TypedDict, total=False):
    loc: str | tuple[float, float]
    bbox_to_anchor: tuple[float, float] | tuple[float, float, float, float]
    ncols: int
    title: str
    fontsize: float
    frameon: bool
    borderaxespad: float
    columnspacing: float
    handlelength: float
    handletextpad: float


def figure(
    rows: int = 1,
    columns: int = 1,
    *,
    height: float | None = None,
    **options: Unpack[SubplotOptions],
) -> tuple[Figure, Any]:
    """Make a figure as wide as the book's page, with a letter on each panel if there are several.

    Parameters
    ----------
    rows, columns : int
        The grid of panels.
    height : float, optional
        In inches. By default it follows the number of rows.
    **options
        As for Matplotlib's ``subplots``, such as ``sharey=True``.

    Returns
    -------
    fig : Figure
        The figure.
    axes : Axes or ndarray of Axes
        Its panels, in the shape that ``subplots`` returns.

    Examples
    --------
    >>> fig, (left, right) = ht.plot.figure(1, 2, sharey=True)
    >>> right.get_title("left")
    '(b)'
    """
    panel_count = rows * columns
    if height is None:
        height = 3.4 if panel_count == 1 else 0.4 + 2.4 * rows
    with plt.rc_context(_RC_PARAMS):  # type: ignore[arg-type]
        fig, axes = plt.subplots(
            rows, columns, figsize=(FIGURE_WIDTH, height), layout="constrained", **options
        )
    if 1 < panel_count <= len(ascii_lowercase):
        for letter, ax in zip(ascii_lowercase, np.ravel(axes), strict=False):
            ax.set_title(f"({letter})", loc="left", fontsize=10)
    return fig, axes


def with_fixed_margins(fig: Figure) -> Figure:
    """Set fixed margins that fit any labels of a grid. Automatic layout doubles the drawing time."""
    height = fig.get_figheight()
    fig.set_layout_engine(None)
    fig.subplots_adjust(
        left=0.1, right=0.98, bottom=0.55 / height, top=1 - 0.3 / height, wspace=0.45, hspace=0.65
    )
    return fig


def get_or_create_axes(ax: Axes | None) -> Axes:
    if ax is None:
        _, ax = figure()
    return ax


def get_root_figure(drawing: Figure | Axes) -> Figure:
    """Return the top-level figure, even for axes in a subfigure."""
    return cast(Figure, drawing.figure.figure)


def merge_line_style(defaults: LineOptions, overrides: LineOptions) -> dict[str, Any]:
    """Merge ``overrides`` into ``defaults``, normalising aliases such as ``lw`` and ``linewidth``."""
    return normalize_kwargs(dict(defaults), Line2D) | normalize_kwargs(dict(overrides), Line2D)


def title(ax: Axes, text: str) -> None:
    """Set a panel's title, after its letter.

    Parameters
    ----------
    ax : Axes
        The panel.
    text : str
        The title, which is never parsed as mathtext.

    Examples
    --------
    >>> fig, (left, right) = ht.plot.figure(1, 2)
    >>> ht.plot.title(left, "flights")
    >>> left.get_title("left")
    '(a) flights'
    """
    full_title = f"{ax.get_title('left')} {text}".strip()
    ax.set_title(full_title, loc="left", fontsize=10, parse_math=False)


def legend(ax: Axes, **options: Unpack[LegendOptions]) -> None:
    """Add a small legend without a frame.

    Parameters
    ----------
    ax : Axes
        A panel with labelled lines.
    **options
        As for Matplotlib's ``legend``, such as ``loc="upper left"``.

    Examples
    --------
    >>> fig, ax = ht.plot.figure()
    >>> lines = ax.plot(ht.fbm(100, 0.3, size=1)[0], label="H = 0.3")
    >>> ht.plot.legend(ax, loc="upper left")
    """
    defaults: dict[str, Any] = {"frameon": False, "fontsize": 8, "handlelength": 1.4}
    ax.legend(**{**defaults, **options})


def set_angle_ticks(axis: Axis) -> None:
    axis.set_ticks([0, np.pi, 2 * np.pi], ["0", "π", "2π"])


def truncate_label(name: object, max_length: int = 24) -> str:
    """Truncate a user-supplied name to ``max_length``. Draw the result with ``parse_math=False``."""
    text = "".join(character if character.isprintable() else " " for character in str(name))
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def render_data_url(fig: Figure, vector: bool = False, dpi: int = 130) -> str:
    """Render ``fig`` as a data URL and close it.

    With ``vector``, the result is an SVG whose text is rendered by the browser, which has fonts for
    every writing system.
    """
    buffer = io.BytesIO()
    if vector:
        mime_subtype = "svg+xml"
        _save_svg(fig, buffer)
    else:
        mime_subtype = "png"
        fig.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    plt.close(fig)
    return f"data:image/{mime_subtype};base64,{b64encode(buffer.getvalue()).decode()}"


def _save_svg(fig: Figure, buffer: io.BytesIO) -> None:
    # With a fixed salt and no metadata, the same figure gives the same bytes.
    no_metadata = dict.fromkeys(("Date", "Creator", "Type", "Format"))
    with (
        plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "hypertraj"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        fig.savefig(buffer, format="svg", dpi=150, metadata=no_metadata)
