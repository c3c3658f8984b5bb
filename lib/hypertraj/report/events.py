"""Sentences that describe a network's change points and movers."""

import pandas as pd

from hypertraj.trajectories.selection import format_time_labels

# A heuristic: more names make the sentence hard to read. See tests/report/test_events.py.
_MAX_NAMES_LISTED = 5


def rank_change_scores(changes: pd.DataFrame) -> pd.Series:
    """Return the scores of the change points in descending order, indexed by time label."""
    scores = changes["score"].set_axis(format_time_labels(changes.index))
    return scores[changes["changed"].to_numpy()].sort_values(ascending=False)


def _join_names(names: list[str]) -> str:
    """Format ``names`` as "a, b and c", replacing the tail of a long list with its count."""
    if len(names) > _MAX_NAMES_LISTED + 1:  # "1 more" would be no shorter than the name
        names = [*names[:_MAX_NAMES_LISTED], f"{len(names) - _MAX_NAMES_LISTED:,} more"]
    *leading_names, last_name = names
    return f"{', '.join(leading_names)} and {last_name}" if leading_names else last_name


def _describe_movers(names: list[str]) -> str:
    if not names:
        return "no single node clearly moved"
    if len(names) == 1:
        return f"one node clearly moved: {names[0]}"
    return f"{len(names):,} nodes clearly moved: {_join_names(names)}"


def describe_events(
    changes: pd.DataFrame | None, movers: pd.DataFrame | None, labels: pd.Series
) -> list[str]:
    """Return one paragraph on ``changes`` and ``movers``, or an empty list if both are None."""
    times = [] if changes is None else rank_change_scores(changes).index.tolist()
    sentences = []
    if times:
        order = ", the clearest first" if len(times) > 1 else ""
        sentences.append(
            f"The structure changed by more than its usual turnover at {_join_names(times)}{order}."
        )
    elif changes is not None:
        sentences.append("No change of structure stands out from the usual turnover and cycles.")
    if movers is not None:
        overall_movers = movers.loc[movers["change"] == "", "node"].tolist()
        overall_clause = _describe_movers(labels[overall_movers].tolist())
        if times:
            change_movers = movers.loc[movers["change"] == times[0], "node"].tolist()
            sentences.append(
                f"Across {times[0]}, {_describe_movers(labels[change_movers].tolist())}."
            )
            if len(change_movers) > 1 and set(change_movers) == set(overall_movers):
                overall_clause = "the same nodes moved"
        sentences.append(f"From the first snapshot to the last, {overall_clause}.")
    return [" ".join(sentences)] if sentences else []
