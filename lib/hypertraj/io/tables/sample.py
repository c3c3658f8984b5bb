"""A table's header and first rows, and the tests on them from which column roles are inferred.

Nothing here reads a whole file, so a table is refused in a time that is independent of its size.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from hypertraj.io.tables.headings import NUMBER_PATTERN, KonectDeclaration, get_heading_role

# Such as 2.5, 1 250,00, ($1,250) or CHF 1'250.
_AMOUNT = re.compile(
    r"\W{0,3}([A-Z]{3} |[A-Z]{1,2}\$ ?)?\d[\d.,'’\s]*([eE][-+]?\d+)?\W{0,3}(\s\w{2,3})?$"
)
_DIGIT_DATE = re.compile(r"(19|20|21)\d{4,12}(\.0*)?$")
_RECENT_UNIX_RANGE = (6.3e8, 2.2e9)  # seconds, 1990 to 2039; narrow, to exclude most amounts

# Heuristic sample sizes and thresholds. They trade misidentifying a column against requiring the
# user to name it; exercised by tests/io/tables/test_columns.py and test_tables.py.
SAMPLE_ROWS = 1000
LARGE_SAMPLE_ROWS = 200_000  # enough to span several snapshots, even large ones
_PATTERN_SAMPLE_ROWS = 200
_MIN_UNIX_FRACTION = 0.8
_MIN_MONOTONIC_STEPS = 5
_MIN_MONOTONIC_FRACTION = 0.9
_MIN_EXPECTED_SELF_LOOPS = 10
_MAX_SELF_LOOP_FRACTION = 0.01
_MIN_ZERO_FRACTION = 0.1


def _parse_numbers(texts: list[str]) -> np.ndarray:
    numbers = {text: float(text) for text in set(texts) if NUMBER_PATTERN.match(text)}
    return np.array([numbers.get(text, np.nan) for text in texts])


@dataclass
class TableSample:
    """``read_column(index, row_count)`` returns a column's first cells, with "" for a blank."""

    name: str
    header: list[str] | None
    column_count: int
    read_column: Callable[[int, int], list[str]] = field(repr=False)
    declaration: KonectDeclaration | None = None
    large_row_count: int = LARGE_SAMPLE_ROWS

    def get_heading(self, index: int) -> str:
        """Return a column's heading, or its 1-based number if it has none."""
        return self.header[index] if self.header and self.header[index] else str(index + 1)

    def get_role(self, index: int) -> str | None:
        return get_heading_role(self.header[index]) if self.header else None

    def find_columns_by_role(self, *roles: str) -> list[int]:
        return [index for index in range(self.column_count) if self.get_role(index) in roles]

    def find_column(self, column: str | int) -> int | None:
        """Return the index of ``column``, a heading or a 1-based number, or None if there is no match."""
        headings = [heading.lower() for heading in self.header or []]
        text = str(column).strip().lower()
        if isinstance(column, str) and text in headings:
            return headings.index(text)
        return int(text) - 1 if text.isdecimal() and 1 <= int(text) <= self.column_count else None

    def describe_columns(self) -> str:
        if self.header:
            return f"The columns are {', '.join(self.header[:12])}"
        return f"The columns are 1 to {self.column_count}, with no header"

    def get_values(self, index: int) -> list[str]:
        """Return the non-blank values among a column's first ``SAMPLE_ROWS``."""
        return list(filter(None, self.read_column(index, SAMPLE_ROWS)))

    def read_large_column(self, index: int) -> list[str]:
        return self.read_column(index, self.large_row_count)

    def get_match_fraction(self, index: int, pattern: re.Pattern[str]) -> float:
        values = self.get_values(index)[:_PATTERN_SAMPLE_ROWS]
        return sum(bool(pattern.match(value)) for value in values) / max(len(values), 1)

    def is_majority_match(self, index: int, pattern: re.Pattern[str]) -> bool:
        return self.get_match_fraction(index, pattern) > 0.5

    def has_amounts(self, index: int) -> bool:
        return self.get_match_fraction(index, _AMOUNT) >= 0.5

    def has_numeric_dates(self, index: int) -> bool:
        """Return whether the column holds recent Unix timestamps, or digit dates such as 20240131."""
        if not self.is_majority_match(index, NUMBER_PATTERN):
            return False
        numbers = _parse_numbers(self.get_values(index))
        numbers = numbers[~np.isnan(numbers)].clip(-9e18, 9e18)
        min_seconds, max_seconds = _RECENT_UNIX_RANGE
        for ticks_per_second in (1, 1e3, 1e6, 1e9):
            seconds = numbers / ticks_per_second
            if np.mean((min_seconds <= seconds) & (seconds < max_seconds)) >= _MIN_UNIX_FRACTION:
                return True
        if not self.is_majority_match(index, _DIGIT_DATE):
            return False
        from hypertraj.io.tables.dates import count_date_digits  # lazy: it imports pandas

        return count_date_digits(numbers.astype(np.int64)) is not None

    def has_shared_names(self, first: int, second: int) -> bool:
        """Return whether the first column has repeats, unlike a row ID, and overlaps the second."""
        names = self.get_values(first)
        return len(set(names)) < len(names) and not set(names).isdisjoint(self.get_values(second))

    def compute_overlap(self, first: int, second: int) -> float:
        """Return the Jaccard index of two columns' values."""
        first_values, second_values = (
            set(self.read_large_column(i)) - {""} for i in (first, second)
        )
        return len(first_values & second_values) / max(len(first_values | second_values), 1)

    def is_node_column_pair(self, first: int, second: int, other: tuple[int, int]) -> bool:
        """Return whether both columns are non-numeric, or have far fewer self-loops than if independent.

        Sparse data has too few rows for that test, and must overlap twice as much as the ``other`` pair.
        """
        if not any(self.is_majority_match(index, NUMBER_PATTERN) for index in (first, second)):
            return True
        sources, targets = self.read_large_column(first), self.read_large_column(second)
        target_counts = Counter(targets)
        expected_self_loops = sum(target_counts[name] for name in sources) / max(len(sources), 1)
        self_loop_count = sum(map(str.__eq__, sources, targets, strict=True))
        if expected_self_loops > _MIN_EXPECTED_SELF_LOOPS:
            return self_loop_count < expected_self_loops / 20
        if self_loop_count > _MAX_SELF_LOOP_FRACTION * len(sources):
            return False
        return self.compute_overlap(first, second) > 2 * self.compute_overlap(*other)

    def is_monotonic_per_pair(self, index: int, source: int, target: int) -> bool:
        """Return whether the column is nearly monotonic within repeated node pairs, unlike a weight."""
        numbers = _parse_numbers(self.read_large_column(index)).clip(-9e18, 9e18)
        if (np.diff(numbers) == 1).all():
            return False  # a row counter
        pairs = zip(self.read_large_column(source), self.read_large_column(target), strict=True)
        keys = np.fromiter(map(hash, pairs), np.int64)
        order = keys.argsort(kind="stable")
        differences = np.diff(numbers[order])[np.diff(keys[order]) == 0]
        counts = (differences > 0).sum(), (differences < 0).sum()
        return bool(max(counts) >= max(_MIN_MONOTONIC_STEPS, _MIN_MONOTONIC_FRACTION * sum(counts)))

    def has_significant_zeros(self, index: int, source: int, target: int) -> bool:
        """Return whether the column has enough zeros that they may denote absent links.

        A binary column qualifies only if the table lists at least half of all node pairs.
        """
        values = _parse_numbers(self.get_values(index))
        values = values[~np.isnan(values)]
        if np.count_nonzero(values == 0) < max(_MIN_ZERO_FRACTION * len(values), 3):
            return False
        if not np.isin(values, (0, 1)).all():
            return True
        sources, targets = self.get_values(source), self.get_values(target)
        pairs = set(zip(sources, targets, strict=False))
        return 2 * len(pairs) >= len(set(sources)) * len(set(targets))
