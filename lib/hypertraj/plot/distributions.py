"""Distributions of Hurst exponents over nodes (P1, Figs. 3, 4 and 12)."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from hypertraj.plot.style import RANDOM, REAL, SYMBOLS, get_or_create_axes, legend

# Display heuristics: the number of bins over [0, 1], and the y limit as a multiple of the tallest
# bar, which keeps the legend clear of it.
_BIN_COUNT = 40
_Y_LIMIT_FACTOR = 1.9


def _add_corner_legend(ax: Axes) -> None:
    legend(ax, loc="upper right", handlelength=0.8, borderaxespad=0)


def hurst_density(h: ArrayLike, label: str, colour: ColorType, *, ax: Axes | None = None) -> Axes:
    """Add one histogram of exponents, with its mean in the legend.

    Parameters
    ----------
    h : array_like
        Hurst exponents. NaN is left out.
    label : str
        Their name in the legend.
    colour : colour
        Of the bars, in any form that Matplotlib takes.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The panel drawn on.

    Examples
    --------
    >>> h = ht.hurst(ht.fbm(300, 0.3, size=200))
    >>> ax = ht.plot.hurst_density(h, "fBm", ht.plot.REAL)
    """
    ax = get_or_create_axes(ax)
    exponents = np.asarray(h, dtype=float)
    valid_exponents = exponents[~np.isnan(exponents)]
    if len(valid_exponents):
        label = f"{label}, mean {valid_exponents.mean():.2f}"
        density, edges = np.histogram(valid_exponents, _BIN_COUNT, range=(0, 1), density=True)
        # A translucent fill keeps the outlines of overlapping histograms visible.
        fill_colour = to_rgba(colour, 0.45)
        ax.stairs(
            density, edges, fill=True, facecolor=fill_colour, edgecolor=colour, lw=1, label=label
        )
        ax.set_ylim(0, _Y_LIMIT_FACTOR * ax.dataLim.ymax)
        _add_corner_legend(ax)
    ax.set(xlim=(0, 1), ylabel="density")
    return ax


def hurst_histogram(
    table: pd.DataFrame,
    coordinate: str,
    *,
    paper: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the nodes' exponents beside those of their randomised counterparts (P1, Fig. 3).

    Parameters
    ----------
    table : DataFrame
        The result of :func:`hypertraj.exponents`.
    coordinate : {"kappa", "theta", "r"}
        Whose exponents to draw.
    paper : float, optional
        P1's mean exponent, to mark with a line.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The panel drawn on.

    Examples
    --------
    >>> tr = ht.track(ht.models.moving(0.3, n=60, steps=60))
    >>> ax = ht.plot.hurst_histogram(ht.exponents(tr), "theta")
    """
    ax = get_or_create_axes(ax)
    hurst_density(table[f"h_{coordinate}"], "real", REAL, ax=ax)
    hurst_density(table[f"h_{coordinate}_random"], "randomised", RANDOM, ax=ax)
    if paper is not None:
        ax.axvline(paper, ymax=0.55, color="black", ls="--", lw=1, label=f"P1's mean {paper:g}")
        _add_corner_legend(ax)
    ax.set_xlabel(f"H of {SYMBOLS[coordinate]}")
    return ax
