"""The figures, tables and appendices of the two papers, and a parser for citations of them."""

import re

_APPENDICES = "ABCDEFGHIJ"
PAPER_PARTS = (
    *(f"P1 Fig. {number}" for number in range(1, 49)),
    "P1 Table 1",
    *(f"P1 App. {letter}" for letter in _APPENDICES),
    *(f"P2 Fig. {number}" for number in range(1, 6)),
)
_CITATION_PATTERN = re.compile(r"(?:(?P<paper>P[12]) )?(?P<kind>Fig|Table|App)s?\.? (?P<items>.+)")
_NUMBER_RANGE_PATTERN = re.compile(r"(?P<first>\d+)(?:[–-](?P<last>\d+)|[a-z](?:[–-][a-z])?)?")


def _expand_item(item: str) -> list[str]:
    """Expand "13–15" into three numbers, and drop the panel of "4c" or the section of "J.2"."""
    if range_match := _NUMBER_RANGE_PATTERN.fullmatch(item):
        last = range_match["last"] or range_match["first"]
        return [str(number) for number in range(int(range_match["first"]), int(last) + 1)]
    return [item.split(".")[0]]


def parse_citation(citation: str) -> list[str]:
    """List the parts that are named in a citation such as "P1 Figs. 4c, 13–16; App. H"."""
    parts, paper = [], None
    for clause in filter(None, map(str.strip, citation.split(";"))):
        citation_match = _CITATION_PATTERN.fullmatch(clause)
        if not citation_match:
            raise ValueError(
                f'covers must have the form "P1 Figs. 4c, 13–16; App. H", got {clause!r}'
            )
        paper = citation_match["paper"] or paper
        kind = "Table" if citation_match["kind"] == "Table" else f"{citation_match['kind']}."
        for item in citation_match["items"].split(","):
            parts += [f"{paper} {kind} {name}" for name in _expand_item(item.strip())]
    if unknown_parts := [part for part in parts if part not in PAPER_PARTS]:
        raise ValueError(f"covers must cite a part of P1 or P2, got {unknown_parts[0]!r}")
    return parts
