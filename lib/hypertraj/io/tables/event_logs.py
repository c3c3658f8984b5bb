"""Event logs, whose rows add and remove links: find the column of changes, and pair them into spells."""

from collections.abc import Iterable

import numpy as np

from hypertraj.graphs import encode_directed_links, mark_run_starts
from hypertraj.io.tables.headings import RATING_HEADINGS, normalize_heading
from hypertraj.io.tables.sample import TableSample

_ADDITION_WORDS = "add added addition insert inserted create created connect connected link follow"
_REMOVAL_WORDS = (
    "remove removed removal delete deleted deletion del disconnect disconnected unlink unfollow"
)
_IS_ADDITION_BY_WORD = dict.fromkeys(_ADDITION_WORDS.split(), True) | dict.fromkeys(
    _REMOVAL_WORDS.split(), False
)
# These others may be signs or votes instead, so they need a heading or alternation to count.
IS_ADDITION_BY_VALUE = (
    _IS_ADDITION_BY_WORD
    | dict.fromkeys(("+", "+1", "1", "1.0", "up", "on", "start", "begin"), True)
    | dict.fromkeys(("-", "−", "-1", "−1", "-1.0", "down", "off", "end", "stop"), False)
)
_CHANGE_HEADINGS = ("op", "operation", "change", "changetype", "event", "eventtype", "action")
# Heuristics that exclude free text, and tolerate some unmatched rows; exercised by
# tests/io/tables/test_event_logs.py.
_MAX_EVENT_TYPES = 5
_MIN_ALTERNATING_FRACTION = 0.95


def _collect_words(values: list[str]) -> set[str]:
    return {value.lower() for value in set(values)} - {""}


def has_change_values(sample: TableSample, index: int) -> bool:
    """Return whether the column holds only additions and removals, or words for both among others."""
    words = _collect_words(sample.get_values(index))
    if words <= IS_ADDITION_BY_VALUE.keys():
        return bool(words - {"1", "1.0"})
    return len(words) <= _MAX_EVENT_TYPES and {True, False} <= set(
        map(_IS_ADDITION_BY_WORD.get, words)
    )


def is_declared_change(sample: TableSample, index: int) -> bool:
    """Return whether a word such as "remove", or else the heading, shows that the column holds changes."""
    words = _collect_words(sample.read_large_column(index))
    return False in map(_IS_ADDITION_BY_WORD.get, words) or (
        normalize_heading(sample.get_heading(index)) in _CHANGE_HEADINGS
        and words <= IS_ADDITION_BY_VALUE.keys()
        # A column of only "follow" or "start" names a type of event.
        and (False in map(IS_ADDITION_BY_VALUE.get, words) or words <= {"add", "insert", "+", "+1"})
    )


def _has_alternating_rows(rows: Iterable[tuple[str, ...]]) -> bool:
    """Test ``rows`` of a value and two names, in the order given."""
    is_present: dict[frozenset[str], bool] = {}
    is_valid: dict[bool, list[bool]] = {True: [], False: []}
    for value, *names in rows:
        pair, is_addition = frozenset(names), IS_ADDITION_BY_VALUE.get(value.lower(), True)
        is_valid[is_addition].append(is_present.get(pair, False) != is_addition)
        is_present[pair] = is_addition
    return all(flags and np.mean(flags) >= _MIN_ALTERNATING_FRACTION for flags in is_valid.values())


def is_alternating(sample: TableSample, index: int, source: int, target: int) -> bool:
    """Return whether each pair's values alternate from an addition, as a signed network's do not.

    The rows may be in chronological or reverse chronological order.
    """
    if sample.get_role(index) or normalize_heading(sample.get_heading(index)) in RATING_HEADINGS:
        return False
    rows = list(zip(*map(sample.read_large_column, (index, source, target)), strict=True))
    return _has_alternating_rows(rows) or _has_alternating_rows(reversed(rows))


def _sort_changes(links: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the order by link and time, and in that order a mask of each link's first row."""
    keys = encode_directed_links(links)
    order = np.lexsort((times, keys))
    return order, mark_run_starts(keys[order])


def count_unmatched_removals(links: np.ndarray, added: np.ndarray, times: np.ndarray) -> int:
    """Count the removals that do not follow an addition of the same directed link."""
    order, is_first = _sort_changes(links, times)
    return int(np.count_nonzero(~added[order] & (is_first | ~np.roll(added[order], 1))))


def find_addition_spans(
    links: np.ndarray,
    added: np.ndarray,
    times: np.ndarray,
    snapshot_indices: np.ndarray,
    snapshot_count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that add a link, and the last snapshot of each before the link's next change.

    A link is absent from the snapshot of its removal, unless it was added in the same snapshot.
    """
    order, is_first = _sort_changes(links, times)
    first = snapshot_indices[order]
    stop = np.where(np.roll(is_first, -1), snapshot_count, np.roll(first, -1))
    return order[added[order]], np.maximum(first, stop - 1)[added[order]]
