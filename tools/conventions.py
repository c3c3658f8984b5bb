"""Check an executed chapter against the conventions in book/contributing.md."""

import re
from collections import Counter
from collections.abc import Iterator

from nbformat import NotebookNode

from hypertraj.chapter import NOT_TESTABLE
from recorded import extract_claims, extract_link_targets, extract_prose
from staging import NUMBERED_EQUATION

_IDENTIFIER = re.compile(r"[a-z0-9_.-]+")  # with hyphens, as in the names of data sets


def _find_duplicates(values: list[str]) -> list[str]:
    return [value for value, count in Counter(values).items() if count > 1]


def _iter_claim_violations(notebook: NotebookNode) -> Iterator[str]:
    link_targets, claims = extract_link_targets(notebook), extract_claims(notebook)
    anchors = [target.anchor for target in link_targets]
    for anchor in _find_duplicates(anchors):
        yield f"Duplicate anchor {anchor!r} among the figures, tables and headings."
    for text in _find_duplicates([claim["claim"] for claim in claims]):
        yield f"Duplicate claim text: {text}"
    for key in _find_duplicates([claim["key"] for claim in claims]):
        yield f"Duplicate claim key {key!r}."
    for claim in claims:
        for name in [claim["key"], *claim["figures"]]:
            if not _IDENTIFIER.fullmatch(name):
                yield f"The key or figure name {name!r} is not an identifier: {claim['claim']}"
        if claim["at"] == "verdict" or claim["at"] not in anchors:
            yield f"at must name its own figure, table or section, got {claim['at']!r}: {claim['claim']}"
        if not claim["rule"] and claim["verdict"] != NOT_TESTABLE:
            yield f"A testable claim must have a rule: {claim['claim']}"
    if claims and not any(claim["figures"] for claim in claims):
        yield "No claim has headline figures."


def _iter_prose_violations(notebook: NotebookNode) -> Iterator[str]:
    prose = "\n\n".join(map(extract_prose, notebook.cells))
    numbers = [int(match[2]) for match in NUMBERED_EQUATION.finditer(prose)]
    if numbers != list(range(1, len(numbers) + 1)):
        yield f"The equations are numbered {numbers}, not 1, 2, 3, …"
    for cited_number in set(re.findall(r"[Ee]quations?\s\((\d+)\)", prose)):
        if int(cited_number) not in numbers:
            yield f"Equation ({cited_number}) is cited but not defined."
    for heading in re.findall(r"^#+ +((?:P[12]'?s? )?(?:Fig|App|Eq)s?\..*)", prose, re.MULTILINE):
        yield f"A heading names no subject: {heading}"


def find_convention_violations(notebook: NotebookNode) -> list[str]:
    return [*_iter_claim_violations(notebook), *_iter_prose_violations(notebook)]
