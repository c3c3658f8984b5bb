"""Extract the claims and the link targets that an executed chapter records."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from docutils.nodes import make_id
from nbformat import NotebookNode

from hypertraj.chapter.claims import ClaimRow
from hypertraj.chapter.papers import parse_citation

_HEADING_OR_COVERS = re.compile(
    r"^#+ +(?P<heading>.+)$|<!-- *covers: *(?P<covers>.+?) *-->", re.MULTILINE
)


@dataclass
class LinkTarget:
    """A figure, table or section, and the parts of the papers that it covers."""

    anchor: str
    kind: str
    section: str
    covers: list[str]


def _iter_output_metadata(cell: NotebookNode) -> Iterator[dict]:
    for output in cell.get("outputs", []):
        yield output.get("metadata", {}).get("text/html", {})


def extract_claims(notebook: NotebookNode) -> list[ClaimRow]:
    records = (record for cell in notebook.cells for record in _iter_output_metadata(cell))
    return [claim for record in records for claim in record.get("claims", [])]


def extract_prose(cell: NotebookNode) -> str:
    """Return a Markdown cell's source without its code blocks, or "" for any other cell."""
    if cell.cell_type != "markdown":
        return ""
    return re.sub("```.*?```", "", cell.source, flags=re.DOTALL)


def extract_link_targets(notebook: NotebookNode) -> list[LinkTarget]:
    targets = []
    for cell in notebook.cells:
        for match in _HEADING_OR_COVERS.finditer(extract_prose(cell)):
            if heading := match["heading"]:
                section = LinkTarget(make_id(heading), "section", heading.strip(), [])
                targets.append(section)
            else:
                section.covers += parse_citation(match["covers"])
        for record in _iter_output_metadata(cell):
            if name := record.get("name"):
                targets.append(LinkTarget(name, record["kind"], section.section, record["covers"]))
    return targets


def extract_title(notebook: NotebookNode) -> str:
    return extract_link_targets(notebook)[0].section
