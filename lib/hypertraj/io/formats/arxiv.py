"""arXiv metadata: JSON Lines with one paper per line, streamed because of its size."""

import json
import math
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from itertools import combinations
from typing import NamedTuple

import numpy as np

from hypertraj.io.events import EventLog
from hypertraj.io.storage import File

MAX_COAUTHOR_LINKS = 100_000_000  # the limit documented in book/data.md


class ArxivPaper(NamedTuple):
    submitted: np.datetime64
    authors: list[str]


def is_arxiv(file: File) -> bool:
    return file.extension in (".json", ".jsonl", ".ndjson")


def _format_author_name(parts: list[str]) -> str:
    """Join the last name, first names and suffix, ignoring any affiliations that follow."""
    return ", ".join(part.strip() for part in parts[:3] if part.strip())


def _parse_paper(line: bytes, category: str) -> ArxivPaper | None:
    """Parse a record. Return None unless it is in ``category``: ``q-fin.pm``, or all of ``q-fin``."""
    record = json.loads(line)
    categories = record["categories"].lower().split()
    archives = [name.partition(".")[0] for name in categories]
    if category not in categories + archives:
        return None
    seconds = parsedate_to_datetime(record["versions"][0]["created"]).timestamp()
    authors = [_format_author_name(parts) for parts in record["authors_parsed"]]
    return ArxivPaper(np.datetime64(int(seconds * 1e6), "us"), authors)


def _iter_papers(file: File, category: str) -> Iterator[ArxivPaper]:
    category_bytes = category.encode()
    with file.open() as stream:
        for line_number, line in enumerate(stream, 1):
            # JSON parsing dominates the run time, so skip complete lines that cannot match.
            is_complete = line.rstrip().endswith(b"}")
            if line.isspace() or (is_complete and category_bytes not in line.lower()):
                continue
            try:
                paper = _parse_paper(line, category)
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise ValueError(
                    f"{file.name}, line {line_number}: not an arXiv record ({error!r})"
                ) from None
            if paper:
                yield paper


def add_coauthors(events: EventLog, file: File, category: str | None) -> None:
    """Add a link for each pair of a paper's authors, at the time of its first submission."""
    if not category:
        raise ValueError(
            f"{file.name} is read as arXiv metadata, which needs a category, such as category='q-fin' "
            "(--category); all of arXiv is too large"
        )
    link_count = 0
    for paper in _iter_papers(file, category.lower()):
        if len(paper.authors) < 2:
            continue
        link_count += math.comb(len(paper.authors), 2)
        if link_count > MAX_COAUTHOR_LINKS:
            raise ValueError(
                f"category {category!r} has more pairs of authors than the limit of "
                f"{MAX_COAUTHOR_LINKS:,}"
            )
        authors = events.registry.encode_names(paper.authors)
        pairs = np.array(list(combinations(authors, 2)), np.int32)
        events.add_links(pairs, np.full(len(pairs), paper.submitted))
