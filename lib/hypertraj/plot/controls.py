"""Plots of the motion test and of the model comparison's verdicts."""

import pandas as pd
from matplotlib.axes import Axes

from hypertraj.plot.style import (
    COLOURS,
    GREY,
    OTHER,
    RANDOM,
    REAL,
    THEORY,
    get_or_create_axes,
    truncate_label,
)

_MAX_TICKS = 5  # display heuristic that keeps the lag labels from overlapping
# One colour per model family, then one for "cannot tell".
_VERDICT_COLOURS = (COLOURS[5], RANDOM, OTHER, THEORY, "#DDDDDD")


def motion_curve(by_lag: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw how much more a node's links change together than one by one, beside the null.

    Motion lies above the null, and rises above the dashed line, which jitter would follow.
    Bars and the null's band extend two standard errors to either side.

    Parameters
    ----------
    by_lag : DataFrame
        One coordinate of :class:`hypertraj.controls.MotionStudy`'s ``by_lag``.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The panel drawn on. Its lines are labelled for a legend.

    Examples
    --------
    >>> study = ht.controls.study_motion(ht.models.moving(0.3, n=100, steps=100))
    >>> ax = ht.plot.motion_curve(study.by_lag.loc["kappa"])
    """
    ax = get_or_create_axes(ax)
    lags = by_lag.index.to_numpy()
    percent = 100 * by_lag.div(by_lag["alone"], axis=0)
    null = percent["null"]
    half_width = 2 * percent["null_error"]
    ax.fill_between(
        lags, null - half_width, null + half_width, color=RANDOM, alpha=0.4, lw=0, label="null"
    )
    ax.errorbar(
        lags, percent["together"], 2 * percent["error"], fmt="o", ms=3, color=REAL, label="network"
    )
    ax.plot(lags, percent["jitter"], "--", color=GREY, linewidth=1, label="jitter only")
    if percent["fitted"].notna().any():
        ax.plot(lags, percent["fitted"], color=THEORY, label="fit")
    ax.set(xscale="log", xlabel="lag (snapshots)", ylabel="excess change (%)")
    ticks = lags[:: -(-len(lags) // _MAX_TICKS)]
    ax.set_xticks(ticks, map(str, ticks))
    ax.minorticks_off()
    return ax


def verdict_shares(shares: pd.DataFrame, *, key: bool = True, ax: Axes | None = None) -> Axes:
    """Draw, as stacked bars, the fraction of trajectories that each family of models explains.

    Parameters
    ----------
    shares : DataFrame
        One row per bar, each from :func:`hypertraj.controls.tally`. The index names the bars.
    key : bool
        Whether to put a legend above the figure.
    ax : Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    Axes
        The panel drawn on.

    Examples
    --------
    >>> import pandas as pd
    >>> shares = ht.controls.tally(["walk", "fBm", "fBm", "cannot tell"])
    >>> ax = ht.plot.verdict_shares(pd.DataFrame([shares], index=["four nodes"]))
    """
    ax = get_or_create_axes(ax)
    rows = range(len(shares))
    widths = 100 * shares
    starts = widths.cumsum(axis=1) - widths
    for family, colour in zip(shares, _VERDICT_COLOURS, strict=True):
        ax.barh(rows, widths[family], left=starts[family], color=colour, label=family)
    ax.set_yticks(
        rows, [truncate_label(name, 30) for name in shares.index], parse_math=False, fontsize=9
    )
    ax.set(xlim=(0, 100), ylim=(len(shares) - 0.5, -0.5), xlabel="share of trajectories (%)")
    if key:
        ax.figure.legend(
            handles=ax.containers,
            loc="outside upper right",
            ncols=len(_VERDICT_COLOURS),
            frameon=False,
            fontsize=9,
        )
    return ax
