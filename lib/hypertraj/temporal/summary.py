"""Human-readable descriptions of a network's snapshots, with "1 day" for "1D"."""

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from hypertraj.temporal.periods import PER_FILE

_UNIT_NAMES = {"": "step", "s": "second", "min": "minute", "h": "hour", "D": "day", "M": "month"}
_PERIOD_PATTERN = re.compile(r"(?P<count>[\d.e+-]+)(?P<unit>s|min|h|D|M|)")


def format_noun_count(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _format_period(period: str) -> str:
    """Expand a period string from ``attrs``, such as "7D" to "7 days". Return other text unchanged."""
    match = _PERIOD_PATTERN.fullmatch(period)
    if not match:
        return period
    plural = "" if match["count"] == "1" else "s"
    return f"{match['count']} {_UNIT_NAMES[match['unit']]}{plural}"


def describe_snapshots(times: pd.Index, attrs: Mapping[str, Any]) -> str:
    """Describe the number of snapshots, their period and their time range."""
    text = format_noun_count(len(times), "snapshot")
    every = attrs.get("every")
    if every == PER_FILE:
        text += " of one file"
    elif every:
        text += f" of {_format_period(str(every))}"
    elif spacing := attrs.get("spacing"):
        text += f", {' to '.join(map(_format_period, spacing.split(' to ')))} apart"
    if len(times) == 0:
        return text
    first, last = times[[0, -1]].to_flat_index().astype(str)
    if len(times) == 1:
        return f"{text}, at {first}"
    suffix = " each" if every else ""
    return f"{text}{suffix}, from {first} to {last}"
