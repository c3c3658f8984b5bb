"""``measure_motion``: the test for motion and its Hurst exponent, as tables."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hypertraj._utils.checks import check_integer
from hypertraj._utils.errors import InsufficientDataError
from hypertraj.motion import inference
from hypertraj.motion.curves import LagCurves, measure_curves
from hypertraj.temporal.density import describe_excess_density, is_too_dense
from hypertraj.temporal.link_histories import build_link_histories
from hypertraj.temporal.network import TemporalNetwork, check_network

MOVES, STILL, CANNOT_TELL = "moves", "still", "cannot tell"
_COORDINATES = pd.Index(["kappa", "theta"], name="coordinate")
# Heuristics for when to ask for more data, which trade decisiveness against overstatement.
# tests/motion/test_measure_motion.py exercises both.
_MAX_INTERVAL_WIDTH = 0.3
# The verdict is "cannot tell" if motion this large, relative to all other change, could be missed.
_MAX_RESOLUTION = 0.75
_UNDECIDED_ROW = {
    "moves": False,
    "verdict": CANNOT_TELL,
    **dict.fromkeys(["h", "h_low", "h_high", "lag_low", "lag_high"], np.nan),
    **dict.fromkeys(["flicker", "cycle", "drift"], np.nan),
    "cycles": (),
    **dict.fromkeys(["excess", "null_excess", "null_error"], np.nan),
    **dict.fromkeys(["score", "p_value", "resolution"], np.nan),
    "nodes": 0,
    "growing": False,
    "needs": "",
}
_LAG_COLUMNS = ["alone", "together", "error", "null", "null_error", "jitter", "fitted"]
_NODE_COLUMNS = ["moves", "p_value", "h", "h_low", "h_high", "flicker", "cycle", "drift"]


@dataclass(frozen=True, eq=False)
class MotionStudy:
    """The result of the motion test, with its curves by lag and its results for each node.

    Attributes
    ----------
    summary : pandas.DataFrame
        What :func:`hypertraj.measure_motion` returns.
    by_lag : pandas.DataFrame
        A row for each coordinate and lag. ``alone`` is the mean square change of a node's links one
        by one, and ``together`` the sum of the products of different links, with its standard
        ``error``. Both are means over nodes, in units of each node's ``alone`` at the four shortest
        lags. ``null`` is the mean of ``together`` over 31 surrogates, and ``null_error`` their standard
        deviation.
        ``jitter`` is what ``together`` would be if all of it at the shortest lag were jitter, or
        bursts. Motion rises above that. ``fitted`` is the fBm model, at the lags that it fits.
    by_node : pandas.DataFrame
        A row for each coordinate and each node that could be measured. ``moves`` is set at a
        false discovery rate of 5% (Benjamini–Hochberg), and ``p_value`` is unadjusted. Nodes that
        move have ``h`` and its 95% interval. ``flicker``, ``cycle`` and ``drift`` are fractions of
        the variance of a step.

    Examples
    --------
    >>> study = ht.controls.study_motion(ht.models.moving(0.3, n=100, steps=100))
    >>> study.by_lag.loc["kappa"].index.tolist()
    [1, 2, 3, 4, 6, 8]
    """

    summary: pd.DataFrame
    by_lag: pd.DataFrame
    by_node: pd.DataFrame


def _split_step_variance(
    recurring_fraction: np.ndarray | float, drift: np.ndarray | float
) -> dict[str, np.ndarray]:
    """Split the variance of a step into cycle, drift and the remainder, which is flicker."""
    cycle = np.clip(recurring_fraction, 0, 1)
    clipped_drift = np.clip(drift, 0, 1 - cycle)
    return {"flicker": 1 - cycle - clipped_drift, "cycle": cycle, "drift": clipped_drift}


def _describe_data_needed(factor: float) -> str:
    return f"about {max(round(factor), 2):,} times as many snapshots or nodes"


def _summarise_coordinate(
    curves: LagCurves, leak_source: LagCurves | None, rng: np.random.Generator
) -> tuple[dict[str, object], pd.DataFrame]:
    """Return one coordinate's row of the summary, and its table by lag."""
    node_count = len(curves.nodes)
    self_terms = curves.self_terms.mean(axis=0)
    cross_terms = curves.cross_terms.mean(axis=1)
    by_lag = pd.DataFrame(
        {
            "alone": self_terms,
            "together": cross_terms[0],
            "error": curves.cross_terms[0].std(axis=0, ddof=1) / np.sqrt(node_count),
            "null": cross_terms[1:].mean(axis=0),
            "null_error": np.sqrt((curves.cross_terms[1:] ** 2).mean(axis=(0, 1)) / node_count),
            "jitter": max(cross_terms[0, 0], 0) * curves.model.jitter / curves.model.jitter[0],
            "fitted": np.nan,
        },
        pd.Index(curves.lags, name="lag"),
    )
    test_result = inference.run_motion_test(curves, leak_source)
    excess = cross_terms[0, -1] / self_terms[-1]
    row = test_result._asdict() | {
        "excess": excess,
        "null_excess": by_lag["null"].iloc[-1] / self_terms[-1],
        "null_error": by_lag["null_error"].iloc[-1] / self_terms[-1],
        "nodes": node_count,
    }
    resolution_ratio = test_result.resolution / _MAX_RESOLUTION / (1 + max(excess, 0))
    lags, drift = curves.lags, 0.0
    if test_result.moves:
        exponent = inference.estimate_exponent(curves, rng)
        lags, drift = lags[exponent.lags], exponent.drift_fraction
        by_lag.loc[lags, "fitted"] = exponent.curve
        row |= {
            "verdict": MOVES,
            "h": exponent.h,
            "h_low": exponent.h_low,
            "h_high": exponent.h_high,
        }
        width_ratio = (exponent.h_high - exponent.h_low) / _MAX_INTERVAL_WIDTH
        if not exponent.is_good_fit:
            row["needs"] = "another model than fBm, since no single H fits four lags in a row"
        elif width_ratio > 1:
            row["needs"] = f"{_describe_data_needed(width_ratio**2)} to narrow H to ±0.15"
    elif resolution_ratio > 1:
        row["needs"] = f"{_describe_data_needed(resolution_ratio**2)} to decide"
    else:
        row["verdict"] = STILL
    row |= {"lag_low": lags[0], "lag_high": lags[-1]}
    return row | _split_step_variance(curves.recurring_fraction.mean(), drift), by_lag


def _apply_benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """Return a mask of the rejected hypotheses, with the false discovery rate controlled."""
    sorted_p_values = np.sort(p_values)
    is_rejected = sorted_p_values <= inference.SIGNIFICANCE_LEVEL * np.arange(
        1, len(sorted_p_values) + 1
    ) / len(sorted_p_values)
    return p_values <= sorted_p_values[is_rejected].max(initial=0)


def _build_node_table(curves: LagCurves, names: np.ndarray) -> pd.DataFrame:
    p_values = inference.compute_node_p_values(curves)
    moves = _apply_benjamini_hochberg(p_values)
    table = pd.DataFrame({"moves": moves, "p_value": p_values}, pd.Index(names, name="node"))
    estimates = np.full((4, len(moves)), np.nan)
    estimates[:, moves] = inference.estimate_node_exponents(curves, moves)
    h, low, high, drift = estimates
    fractions = _split_step_variance(curves.recurring_fraction, np.nan_to_num(drift))
    return table.assign(h=h, h_low=low, h_high=high, **fractions)


def _build_empty_table(level: str, columns: list[str]) -> pd.DataFrame:
    index = pd.MultiIndex.from_arrays([[], []], names=[_COORDINATES.name, level])
    return pd.DataFrame(index=index, columns=columns, dtype=float)


def _build_undecided_study(needs: str) -> MotionStudy:
    summary = pd.DataFrame([_UNDECIDED_ROW | {"needs": needs}] * 2, _COORDINATES)
    return MotionStudy(
        summary,
        _build_empty_table("lag", _LAG_COLUMNS),
        _build_empty_table("node", _NODE_COLUMNS).astype({"moves": bool}),
    )


def study_motion(
    net: TemporalNetwork, *, cycles: Sequence[int] = (), beyond_cycles: bool = True, seed: int = 0
) -> MotionStudy:
    """Measure motion as :func:`hypertraj.measure_motion` does, and keep the curves and single nodes.

    Parameters
    ----------
    net : TemporalNetwork
        The network, with its recipe.
    cycles : sequence of int
        Periods, in snapshots, to allow for besides those that are found.
    beyond_cycles : bool
        If False, cycles are reported but left in, to show what they do to H.
    seed : int
        Seeds the surrogates, the bootstrap and the one embedding.

    Returns
    -------
    MotionStudy
        The tables ``summary``, ``by_lag`` and ``by_node``.

    Raises
    ------
    SizeLimitError
        If the graph of the most frequent links exceeds the limits of :func:`hypertraj.embed`.
        Too few snapshots or nodes raise no ``InsufficientDataError``: the verdict is "cannot tell".

    Examples
    --------
    >>> study = ht.controls.study_motion(ht.models.moving(0.3, n=100, steps=100))
    >>> bool(study.by_node.loc["kappa", "moves"].any())
    True
    """
    check_network(net)
    check_integer("seed", seed, 0, 2**63 - 1)
    for period in cycles:
        check_integer("each period in cycles", period, 2, max(len(net) // 2, 2))
    if net.coordinates is not None:
        return _build_undecided_study("the links of each snapshot; there are only coordinates")
    if is_too_dense(net):
        return _build_undecided_study(
            f"weights or sparser snapshots: {describe_excess_density(net)}"
        )
    histories = build_link_histories(net)
    try:
        curves, periods = measure_curves(histories, net.recipe.window, cycles, beyond_cycles, seed)
    except InsufficientDataError as error:
        return _build_undecided_study(str(error))

    rng = np.random.default_rng(seed)
    default_row = _UNDECIDED_ROW | {"cycles": periods, "growing": histories.is_growing}
    rows, by_lag, by_node = [], {}, {}
    for coordinate, coordinate_curves in curves.items():
        leak_source = curves["kappa"] if coordinate == "theta" else None
        row, by_lag[coordinate] = _summarise_coordinate(coordinate_curves, leak_source, rng)
        rows.append(default_row | row)
        by_node[coordinate] = _build_node_table(
            coordinate_curves, net.nodes[coordinate_curves.nodes]
        )
    names = [_COORDINATES.name]
    return MotionStudy(
        pd.DataFrame(rows, _COORDINATES),
        pd.concat(by_lag, names=names),
        pd.concat(by_node, names=names),
    )


def measure_motion(
    net: TemporalNetwork, *, by_node: bool = False, cycles: Sequence[int] = (), seed: int = 0
) -> pd.DataFrame:
    """Tell from the links whether nodes move in popularity and similarity, and estimate H.

    A link that flickers by chance does so alone, while a node that moves changes many links
    together. For each node, this adds up the products of the changes of different links, and asks
    whether they last as the lag grows. For popularity (κ) all links weigh the same. For similarity (θ)
    they are weighted by the side of the node on which they lie.

    This is a sign-flip test: the null multiplies each link's changes by a random sign. It keeps each
    link's own history, with the effects of a window or of accumulation, and the overall activity.
    The type I error rate, over both coordinates, is at most 5%.

    These are not motion: changes in overall activity; a node's absence; cycles, which are reported;
    and jitter that is uncorrelated between snapshots, such as the links of one meeting. In a growing
    network, whose links stay for ever, a node is still if it gains a constant fraction of the new links,
    singly or in bursts, and H is that of its running total beyond the bursts.

    Each node may follow the overall activity in its own way, so motion that keeps exactly in step
    with that is missed. Partial dumps are left out. Links are taken before ``min_degree`` and
    ``largest_component``, among the nodes that these keep.

    Parameters
    ----------
    net : TemporalNetwork
        The network, with its recipe. It needs 24 snapshots, or 24 windows, and 20 nodes.
    by_node : bool
        Return the answer for single nodes instead: ``by_node`` of
        :class:`hypertraj.controls.MotionStudy`.
    cycles : sequence of int
        Periods, in snapshots, to allow for besides those that are found. Give a cycle that repeats
        only a few times, such as 365 in three years of days; otherwise it is taken for motion.
    seed : int
        Seeds the surrogates, the bootstrap and the one embedding.

    Returns
    -------
    pandas.DataFrame
        The rows "kappa" and "theta", with these columns.

        - ``moves``: True if motion was found. ``verdict`` is "moves", "still" or "cannot tell".
        - ``h``, ``h_low``, ``h_high``: the Hurst exponent of the motion and its 95% interval, or
          NaN if none was found. It holds from ``lag_low`` to ``lag_high`` snapshots.
        - ``flicker``, ``cycle``, ``drift``: the fractions of the variance of a one-snapshot step
          that are transient, that recur, and that are motion.
        - ``cycles``: their periods in snapshots, as a tuple.
        - ``excess``: how much more a node's links change, at the longest lag measured, than they
          would one by one; 0.2 is 20% more. ``null_excess`` is the same on the null, with its
          standard deviation ``null_error``.
        - ``score``, ``p_value``: the t statistic for an excess beyond jitter,
          and its one-sided p-value. A coordinate moves if that is below 0.025.
        - ``resolution``: the minimum ``excess`` that would be detected with 90% power.
        - ``nodes``: how many were measured. ``growing``: whether the network only grows.
        - ``needs``: what more it would take to decide, or to narrow H. Otherwise it is empty.

    Raises
    ------
    SizeLimitError
        If the graph of the most frequent links exceeds the limits of :func:`hypertraj.embed`.
        Too few snapshots or nodes raise no ``InsufficientDataError``: the verdict is "cannot tell".

    Examples
    --------
    >>> net = ht.models.moving(0.3, n=200, steps=200, angle_step=0, temperature=0.4)
    >>> motion = ht.measure_motion(net)
    >>> motion.verdict.tolist(), round(float(motion.h["kappa"]), 1)
    (['moves', 'still'], 0.3)
    """
    study = study_motion(net, cycles=cycles, seed=seed)
    return study.by_node if by_node else study.summary
