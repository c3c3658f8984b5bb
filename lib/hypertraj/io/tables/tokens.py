"""Parse edge lists as Mercator does: split on any whitespace, into integer arrays of tokens."""

import re
from collections import defaultdict
from itertools import count
from typing import NamedTuple, NoReturn, Self

import numpy as np

from hypertraj.io.names import get_name_error, normalize_name
from hypertraj.io.storage import iter_blocks
from hypertraj.io.tables.headings import has_endpoint_headings
from hypertraj.io.tables.layout import TextLayout

_LINE_END = b"\xff"  # a sentinel: this byte never occurs in UTF-8
_COMMENT_MARKERS = "#%"
_NAME_FRAGMENT = re.compile(r'\([^)]*,|\[[^\]]*,|"[^"]*')  # the first token of (0, 1) or "New York"


class TokenizedLines(NamedTuple):
    """The data lines of a file, as token IDs."""

    name: str
    vocabulary: list[str]
    token_ids: np.ndarray  # the entire text, as indices into vocabulary
    offsets: np.ndarray  # the start of each line in token_ids
    token_counts: np.ndarray
    line_numbers: np.ndarray  # in the file, from 1

    @classmethod
    def from_layout(cls, layout: TextLayout) -> Self:
        """Split UTF-8 text on ASCII whitespace, as C++ streams do."""
        id_by_token = defaultdict(count(1).__next__, {_LINE_END: 0})
        parts = []
        for block in iter_blocks(layout.file.read_utf8(layout.encoding), layout.offset):
            tokens = block.replace(b"\n", b" " + _LINE_END + b" ").split()
            parts.append(np.fromiter(map(id_by_token.__getitem__, tokens), np.int32, len(tokens)))
        token_ids = np.concatenate(parts)
        line_ends = np.flatnonzero(token_ids == 0)
        line_starts = np.append(0, line_ends[:-1] + 1)
        nonblank = np.flatnonzero(line_ends > line_starts)
        vocabulary = [token.decode(errors="replace") for token in id_by_token]
        vocabulary[0] = ""
        lines = cls(
            layout.file.name,
            vocabulary,
            token_ids,
            line_starts[nonblank],
            (line_ends - line_starts)[nonblank],
            nonblank + layout.line_number,
        )
        return lines.select_rows(~_find_comment_lines(lines))

    def select_rows(self, rows: np.ndarray) -> Self:
        return self._replace(
            offsets=self.offsets[rows],
            token_counts=self.token_counts[rows],
            line_numbers=self.line_numbers[rows],
        )

    def get_column(self, column_index: int) -> np.ndarray:
        """Return each line's token ID at ``column_index``, or 0 (the empty token) if it has none."""
        return self.token_ids[self.offsets + np.minimum(self.token_counts, column_index)]

    def get_tokens(self, row: int) -> list[str]:
        token_ids = self.token_ids[self.offsets[row] : self.offsets[row] + self.token_counts[row]]
        return [self.vocabulary[token_id] for token_id in token_ids]

    def factorize_columns(self, *column_indices: int) -> tuple[list[str], np.ndarray]:
        """Return the distinct tokens of these columns, and each cell's index among them."""
        token_ids = np.column_stack([self.get_column(index) for index in column_indices])
        is_used = np.bincount(token_ids.ravel()) > 0
        tokens = [self.vocabulary[token_id] for token_id in np.flatnonzero(is_used).tolist()]
        return tokens, (np.cumsum(is_used, dtype=np.int32) - 1)[token_ids]

    def raise_row_error(self, row: int, reason: str) -> NoReturn:
        text = " ".join(self.get_tokens(row))
        raise ValueError(f"{self.name}, line {self.line_numbers[row]}: {reason}: {text[:80]!r}")

    def read_links(self, source: int, target: int) -> tuple[list, np.ndarray]:
        """Return the node names, and one pair of indices into them per line."""
        names, links = self.factorize_columns(source, target)
        for node_index, name in enumerate(names):
            if not name:
                reason = "expected two names"
            elif name[0] in '(["' and _NAME_FRAGMENT.fullmatch(name):
                reason = (
                    "a name contains a space, which is a separator here; separate the names by tabs"
                )
            else:
                reason = "" if name.isascii() else get_name_error(name)
            if reason:
                self.raise_row_error(int((links == node_index).any(axis=1).argmax()), reason)
        return [name if name.isascii() else normalize_name(name) for name in names], links


def _find_comment_lines(lines: TokenizedLines) -> np.ndarray:
    """Return a mask of the comment lines.

    In Mercator's source only a standalone # starts a comment, so ``#tag`` is a node; its manual
    says that any # does. Such a line is read as a link if it resembles the other links.
    """
    vocabulary = lines.vocabulary
    first_tokens, second_tokens = lines.get_column(0), lines.get_column(1)
    has_marker = np.array([token[:1] in _COMMENT_MARKERS for token in vocabulary])
    has_marker[0] = False
    is_comment = has_marker[first_tokens]
    marked_rows = np.flatnonzero(is_comment).tolist()
    ambiguous_rows = [
        row for row in marked_rows if vocabulary[first_tokens[row]].strip(_COMMENT_MARKERS)
    ]
    if not ambiguous_rows:
        return is_comment
    unmarked_lines = lines.select_rows(~is_comment)
    names = {
        vocabulary[token]
        for token in np.union1d(unmarked_lines.get_column(0), unmarked_lines.get_column(1))
    }
    names_have_markers = not names or any(
        name.startswith(tuple(_COMMENT_MARKERS)) for name in names
    )
    token_counts = set(np.unique(unmarked_lines.token_counts).tolist())
    for row in ambiguous_rows:
        tokens = lines.get_tokens(row)
        if len(tokens) < 2 or has_endpoint_headings(tokens):
            continue
        is_commented_out = tokens[0].lstrip(_COMMENT_MARKERS) in names
        resembles_link = (
            len(tokens) in token_counts
            and vocabulary[second_tokens[row]] in names
            and not is_commented_out
        )
        is_comment[row] = not (names_have_markers or resembles_link)
    return is_comment
