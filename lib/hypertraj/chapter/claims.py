"""The papers' claims, the verdicts on them, and numbers that compare at their displayed precision."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from decimal import Decimal
from html import escape
from typing import Any

from hypertraj.chapter.display import Html

_UNKNOWN_TEXT = "unknown"


def _parse_formatted_number(text: str) -> Decimal:
    number = Decimal(text.replace(",", "").removesuffix("%"))
    return number.scaleb(-2) if text.endswith("%") else number


class Shown:
    """A result that is rounded once, so that the displayed and the tested value are equal.

    ``style`` is its format specification, and comparisons use the rounded value. A comparison with
    NaN gives None, which :func:`judge` reads as "not testable". The book's tests compare the
    unrounded value with the committed one, within its sampling error over seeds. ``tolerance`` is a
    lower bound on that margin, for a result that depends on floating-point rounding but not on the
    seed.

    >>> from hypertraj.chapter import Shown
    >>> fraction = Shown(0.7996, ".0%")
    >>> f"{fraction}", fraction >= 0.8
    ('80%', True)
    """

    def __init__(self, value: Any, style: str = ".2f", *, tolerance: float | None = None) -> None:
        self.text = _UNKNOWN_TEXT
        self.value = self.unrounded = float(value)
        self.tolerance = tolerance or 0.0
        if not math.isfinite(self.value):
            self.value = math.nan
            return
        formatted = format(self.value, style)
        rounded = _parse_formatted_number(formatted)
        self.text = (formatted.lstrip("-") if rounded == 0 else formatted).replace("-", "−")
        self.value = float(rounded)

    def __repr__(self) -> str:
        return self.text

    def __float__(self) -> float:
        return self.value

    def _compare_rounded(
        self, comparison: Callable[[float, float], bool], other: Any
    ) -> bool | None:
        if math.isnan(self.value) or math.isnan(other):
            return None
        return comparison(self.value, float(other))

    def __lt__(self, other: Any) -> bool | None:
        return self._compare_rounded(operator.lt, other)

    def __le__(self, other: Any) -> bool | None:
        return self._compare_rounded(operator.le, other)

    def __gt__(self, other: Any) -> bool | None:
        return self._compare_rounded(operator.gt, other)

    def __ge__(self, other: Any) -> bool | None:
        return self._compare_rounded(operator.ge, other)

    __array_ufunc__ = None  # makes a NumPy left operand defer to the reflected comparison


REPRODUCED = "reproduced"
PARTLY = "partly"
NOT_REPRODUCED = "not reproduced"
NOT_TESTABLE = "not testable"
VERDICTS = (REPRODUCED, PARTLY, NOT_REPRODUCED, NOT_TESTABLE)
# Verdict labels for claims that no paper makes, to which "reproduced" does not apply.
_NON_PAPER_VERDICT_LABELS = {
    REPRODUCED: "holds here",
    PARTLY: "partly holds here",
    NOT_REPRODUCED: "does not hold here",
    NOT_TESTABLE: NOT_TESTABLE,
}
_COLUMNS = ("claim", "paper", "ours", "verdict")

ClaimRow = dict[str, Any]


@dataclass(frozen=True)
class Claim:
    """One row of the scorecard.

    ``source`` reads like "P1 Fig. 3" or "P2 Eq. 2". ``at`` is the name of the figure or table that
    holds the evidence. ``rule`` states the pass criterion, and ``note`` what the verdict depends
    on. ``figures`` are the headline results, which are committed with the verdict under the
    identifier ``key``. ``papers_case`` is false if the paper did not study this node or network.
    ``close_call`` marks a verdict that another seed, or another processor's rounding, could change.
    """

    source: str
    claim: str
    paper: str
    ours: str
    verdict: str
    _: KW_ONLY
    key: str = ""
    at: str = "verdict"
    rule: str = ""
    note: str = ""
    figures: Mapping[str, Shown] = field(default_factory=dict)
    papers_case: bool = True
    close_call: bool = False

    def __post_init__(self) -> None:
        if self.verdict not in VERDICTS:
            raise ValueError(f"verdict must be one of {VERDICTS}, got {self.verdict!r}")


def _is_unknown(condition: object) -> bool:
    return condition is None or (isinstance(condition, float) and math.isnan(condition))


def judge(*conditions: object) -> str:
    """Return "reproduced" if every condition holds, "partly" if some do, or "not reproduced".

    The claim is "not testable" if there is no condition, or if one is unknown: NaN, or the None
    that a :class:`Shown` NaN gives when it is compared.
    """
    if not conditions or any(map(_is_unknown, conditions)):
        return NOT_TESTABLE
    if all(conditions):
        return REPRODUCED
    return PARTLY if any(conditions) else NOT_REPRODUCED


def _claim_to_row(claim: Claim, papers_case: bool) -> ClaimRow:
    row: ClaimRow = vars(claim) | {"link": f"#{claim.at}", "papers_case": papers_case}
    row["figures"] = {
        name: {
            "value": None if math.isnan(figure.value) else figure.unrounded,
            "tolerance": figure.tolerance,
        }
        for name, figure in claim.figures.items()
    }
    if claim.close_call:
        row["note"] = f"{claim.note} A close call, which another run could turn.".strip()
    # A plain NaN fails every comparison, which is no evidence against a claim.
    if re.search(r"\bnan\b", claim.ours):
        row["verdict"] = NOT_TESTABLE
    row["wording"] = row["verdict"]
    if not claim.source.startswith(("P1 ", "P2 ")):
        row["paper"] = claim.paper or "–"
        row["wording"] = _NON_PAPER_VERDICT_LABELS[row["verdict"]]
    elif not papers_case:
        row["source"] = f"After {claim.source}"
        row["paper"] = "makes no claim about this case"
        row["wording"] = _NON_PAPER_VERDICT_LABELS[row["verdict"]]
    return row


def _render_annotation(text: str, label: str = "") -> str:
    return f"<br><small>{label}{escape(text)}</small>" if text else ""


def _render_row(row: ClaimRow) -> str:
    link = f'<a href="{escape(row["link"])}">{escape(row["claim"])}</a>'
    content = {
        "claim": link + _render_annotation(row["source"]),
        "paper": escape(row["paper"]),
        "ours": escape(row["ours"])
        + _render_annotation(row["rule"], "To pass: ")
        + _render_annotation(row["note"]),
        "verdict": escape(row["wording"]),
    }
    cells = "".join(f'<td data-label="{name}">{content[name]}</td>' for name in _COLUMNS)
    return f'<tr data-verdict="{row["verdict"]}">{cells}</tr>\n'


def render_verdict_table(rows: list[ClaimRow]) -> str:
    """Render recorded claims as an HTML table."""
    header = "".join(f"<th>{name.capitalize()}</th>" for name in _COLUMNS)
    body = "".join(map(_render_row, rows))
    return (
        f'<table class="verdicts"><thead><tr>{header}</tr></thead><tbody>\n{body}</tbody></table>'
    )


def verdicts(*claims: Claim, papers_case: bool = True) -> Html:
    """Display the paper's values beside ours, and record them for the book's scorecard.

    With ``papers_case=False``, as on a reader's own network, no row is attributed to the paper.
    """
    rows = [_claim_to_row(claim, bool(papers_case and claim.papers_case)) for claim in claims]
    text_columns = ("source", "claim", "paper", "ours", "wording")
    text = "\n".join(" | ".join(row[name] for name in text_columns) for row in rows)
    return Html(render_verdict_table(rows), text, {"claims": rows})
