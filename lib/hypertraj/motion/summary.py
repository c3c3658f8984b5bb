"""``describe_motion``: the result of ``measure_motion`` as text."""

from typing import Any

import pandas as pd

from hypertraj.motion.study import CANNOT_TELL, MOVES, STILL
from hypertraj.temporal.network import TemporalNetwork

_NAMES = {"kappa": "popularity", "theta": "similarity"}
_SYMBOLS = {"kappa": "κ", "theta": "θ"}
# Heuristics that select the wording only. tests/motion/test_summary.py exercises the text.
_MAX_INTERVAL_WIDTH_FOR_ESTIMATE = 0.6
_WEAK_P_VALUE = 0.005  # a p-value
_MIN_EXCESS_Z_SCORE = 3  # standard deviations


def _format_percent(fraction: float) -> str:
    """Format as an integer percentage, or with one decimal below 9.5%."""
    digits = 0 if abs(fraction) >= 0.095 else 1
    rounded = round(100 * fraction, digits) + 0.0  # adding zero turns −0 into 0
    return f"{rounded:,.{digits}f}%".replace("-", "−")


def _build_headline(motion: pd.DataFrame) -> str:
    def join_names_with_verdict(verdict: str) -> str:
        return " and in ".join(_NAMES[name] for name in motion.index[motion.verdict == verdict])

    if (motion.verdict == STILL).all():
        return "Nothing moves, as far as these links show."
    if (motion.verdict == CANNOT_TELL).all():
        return "These data cannot tell whether the nodes move."
    is_slight = (motion.p_value[motion.verdict == MOVES] > _WEAK_P_VALUE).all()
    caveat = ", on slight evidence" if is_slight else ""
    sentences = {
        MOVES: f"The nodes move in {join_names_with_verdict(MOVES)}{caveat}.",
        STILL: f"No motion is found in {join_names_with_verdict(STILL)}.",
        CANNOT_TELL: f"The data cannot tell whether nodes move in {join_names_with_verdict(CANNOT_TELL)}.",
    }
    return " ".join(text for verdict, text in sentences.items() if join_names_with_verdict(verdict))


def _describe_excess(row: Any) -> str:
    return (
        f"At the longest lag, a node's links change {_format_percent(abs(row.excess))} "
        f"{'more' if row.excess >= 0 else 'less'} than they would one by one; "
        f"on the null that is {_format_percent(row.null_excess)} ± {_format_percent(row.null_error)}."
    )


def _describe_exponent(row: Any) -> str:
    interval = f"{row.h_low:.2f} to {row.h_high:.2f}"
    lags = f"lags of {row.lag_low:,.0f} to {row.lag_high:,.0f} snapshots"
    if row.h_high - row.h_low > _MAX_INTERVAL_WIDTH_FOR_ESTIMATE:
        return f"Its memory is out of reach: over {lags}, the 95% interval of H is {interval}."
    if row.h_high < 0.5:
        meaning = "Moves tend to be undone (anti-persistent)"
    elif row.h_low > 0.5:
        meaning = "Moves tend to continue (persistent)"
    else:
        meaning = "That cannot be told from a random walk's 0.5"
    qualifier = ", for the running total of links," if row.growing else ""
    return f"H{qualifier} is {row.h:.2f} (95% interval {interval}) over {lags}. {meaning}."


def _describe_step(row: Any) -> str:
    cycle = f", {_format_percent(row.cycle)} cycle" if len(row.cycles) else ""
    drift = "under 0.1%" if row.drift < 0.001 else _format_percent(row.drift)
    return (
        f"A step from one snapshot to the next is {_format_percent(row.flicker)} flicker{cycle} "
        f"and {drift} drift."
    )


def _describe_nondetection(row: Any) -> list[str]:
    sentences = [_describe_excess(row)]
    if row.excess > _MIN_EXCESS_Z_SCORE * row.null_error:
        sentences.append(
            "But that is no more than links that come in bursts would give, with no motion."
        )
    if row.verdict == STILL:
        sentences.append(
            f"Motion that added {_format_percent(row.resolution)} would be found nine times in ten, and "
            "smaller motion may be missed."
        )
    return sentences


def _describe_coordinate(row: Any) -> str:
    name = f"{_NAMES[row.Index].capitalize()} ({_SYMBOLS[row.Index]})"
    node_count_text = f"{row.nodes:,} nodes"
    if row.verdict == MOVES:
        p_value_text = "p < 0.001" if row.p_value < 0.001 else f"p = {row.p_value:.3f}"
        caveat = ", on slight evidence" if row.p_value > _WEAK_P_VALUE else ""
        sentences = [
            f"{name} moves{caveat} ({node_count_text}, {p_value_text}).",
            _describe_excess(row),
        ]
        sentences += [_describe_exponent(row), _describe_step(row)]
    else:
        finding = "shows no motion" if row.verdict == STILL else "is undecided"
        sentences = [
            f"{name} {finding} over lags of {row.lag_low:,.0f} to {row.lag_high:,.0f} snapshots "
            f"({node_count_text}, p = {row.p_value:.2f}).",
            *_describe_nondetection(row),
        ]
    if row.needs:
        sentences.append(f"It would take {row.needs}.")
    return " ".join(sentences)


def _describe_method(row: Any, window: int) -> str:
    sentences = []
    if len(row.cycles):
        periods = " and one of ".join(f"{period:,}" for period in row.cycles)
        sentences.append(
            f"The links have a cycle of {periods} snapshots. A cycle does not count as "
            "motion, and these figures are measured beyond it."
        )
    sentences.append(
        "The null keeps each link's own history and the overall activity, and takes away only the "
        "agreement between links. A change that keeps in step with the overall activity is not "
        "counted as motion."
    )
    if window > 1:
        sentences.append(f"It has the same window of {window}, so that cannot pass for motion.")
    if row.growing:
        sentences.append(
            "This network only grows, so a node counts as still if it gains a steady share of the "
            "new links, singly or in bursts."
        )
    return " ".join(sentences)


def describe_motion(motion: pd.DataFrame, net: TemporalNetwork | None = None) -> list[str]:
    """Say in plain sentences whether the nodes move, beside the same measurement on the null.

    Parameters
    ----------
    motion : pandas.DataFrame
        What :func:`hypertraj.measure_motion` returned for the whole network.
    net : TemporalNetwork, optional
        The network that was measured. If it has a window, that is mentioned.

    Returns
    -------
    list of str
        Paragraphs of plain text. The first is the answer in one line. Then comes one for
        popularity, one for similarity, and one on cycles and the null. If nothing could be
        measured, the second says what would be needed, and is the last.

    Examples
    --------
    >>> net = ht.models.moving(0.3, n=200, steps=200, angle_step=0, temperature=0.4)
    >>> ht.describe_motion(ht.measure_motion(net))[0]
    'The nodes move in popularity. No motion is found in similarity.'
    """
    if not isinstance(motion, pd.DataFrame) or list(motion.index) != list(_NAMES):
        raise ValueError(
            "motion must be the table that measure_motion returns without by_node, with the rows "
            f"kappa and theta, got a {type(motion).__name__} without that index"
        )
    rows: list[Any] = list(motion.itertuples())
    if not motion.nodes.any():
        return [_build_headline(motion), f"It would take {rows[0].needs}."]
    window = 1 if net is None else net.recipe.window
    return [
        _build_headline(motion),
        *map(_describe_coordinate, rows),
        _describe_method(rows[0], window),
    ]
