"""Detect which columns of a table hold the time, the two nodes, and the optional fields.

The same rules serve timestamped links and single graphs. An ambiguous table raises ValueError,
naming the option that resolves the ambiguity.
"""

import shlex
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, NoReturn

from hypertraj.io.options import TableOptions
from hypertraj.io.tables import event_logs
from hypertraj.io.tables.headings import (
    DATE_PATTERN,
    NUMBER_PATTERN,
    RATING_HEADINGS,
    TIME_OF_DAY_PATTERN,
    check_konect_format,
    check_one_mode,
    get_node_kind,
    has_time_hint,
    has_two_mode_headings,
    normalize_heading,
)
from hypertraj.io.tables.layout import USE_EMBED_HINT
from hypertraj.io.tables.sample import TableSample

NO_WEIGHT = "none"
_DATE_PART_HEADINGS = (("year", "month", "dayofmonth"), ("year", "month", "day"), ("year", "month"))
_KONECT_WEIGHT_COLUMN = 2
_KONECT_TIME_COLUMN = 3
_TEMPORAL_SYNTAX = (
    "the time and the two node columns, by name or 1-based number, as in columns='3,1,2' "
    "(--columns TIME,SOURCE,TARGET[,END])"
)
_GRAPH_SYNTAX = (
    "the two node columns, by name or 1-based number, as in columns='2,3' (--columns SOURCE,TARGET)"
)
# Column counts from which a square table is an adjacency matrix, and from which any table is, as
# the sample may not hold all its rows. Heuristics; exercised by tests/io/test_edge_lists.py.
_MIN_MATRIX_SIZE = 6
_MAX_EDGE_LIST_COLUMNS = 400
# The Jaccard index above which two columns hold one set of nodes. A heuristic; exercised by
# tests/io/test_two_mode.py.
_MIN_NODE_OVERLAP = 0.5


class ColumnRoles(NamedTuple):
    """Column indices. ``time`` is one column, a date and a time of day, or a year, month and day."""

    time: tuple[int, ...]
    source: int
    target: int
    end: int | None = None
    duration: int | None = None
    weight: int | None = None
    change: int | None = None  # whether the row adds or removes its link

    def to_dict(self) -> dict[str, tuple[int, ...]]:
        """Return the column indices of each assigned role."""
        fields = self._asdict()
        time = fields.pop("time")
        return ({"time": time} if time else {}) | {
            role: (index,) for role, index in fields.items() if index is not None
        }

    def get_column_indices(self) -> list[int]:
        return [index for indices in self.to_dict().values() for index in indices]


def describe_roles(sample: TableSample, roles: ColumnRoles) -> str:
    def format_role(role: str, indices: tuple[int, ...]) -> str:
        headings = "+".join(sample.get_heading(index) for index in indices)
        return role if headings == role else f"{role}={headings}"

    return ", ".join(format_role(role, indices) for role, indices in roles.to_dict().items())


def _raise_column_error(
    sample: TableSample, cause: str, syntax: str = _TEMPORAL_SYNTAX
) -> NoReturn:
    raise ValueError(f"{sample.name}: {cause}. {sample.describe_columns()}. Specify {syntax}")


def _raise_no_time_column(sample: TableSample) -> NoReturn:
    _raise_column_error(
        sample, f"there is no time column, judging by headings and values. {USE_EMBED_HINT}"
    )


def _find_requested_columns(
    sample: TableSample, options: TableOptions, counts: Sequence[int], syntax: str
) -> list[int]:
    indices = []
    for column in options.list_columns():
        if (index := sample.find_column(column)) is None:
            _raise_column_error(sample, f"there is no column {column!r}", syntax)
        indices.append(index)
    if len(set(indices)) != len(indices) or len(indices) not in counts:
        expected = " or ".join(map(str, counts))
        _raise_column_error(
            sample,
            f"columns must name {expected} distinct columns, got {options.columns!r}",
            syntax,
        )
    return indices


def _parse_column_selection(sample: TableSample, options: TableOptions) -> ColumnRoles:
    indices = _find_requested_columns(sample, options, (3, 4), _TEMPORAL_SYNTAX)
    time, source, target, *extra_indices = indices
    roles = ColumnRoles((time,), source, target)
    if not extra_indices:
        return roles
    if extra_indices[0] in sample.find_columns_by_role("duration"):
        return roles._replace(duration=extra_indices[0])
    return roles._replace(end=extra_indices[0])


def _find_time_by_heading(sample: TableSample) -> tuple[int, ...] | None:
    headings = [normalize_heading(heading) for heading in sample.header or []]
    candidates = sample.find_columns_by_role("time", "start")
    if not candidates:
        return None
    if len(candidates) == 1:
        return (candidates[0],)
    if not sample.find_columns_by_role("start"):
        # A complete date takes precedence over year, month and day columns.
        date_columns = [
            index for index in candidates if sample.is_majority_match(index, DATE_PATTERN)
        ]
        time_of_day_columns = [
            index for index in candidates if sample.is_majority_match(index, TIME_OF_DAY_PATTERN)
        ]
        if len(date_columns) == 1 and len(time_of_day_columns) <= 1:
            return (*date_columns, *time_of_day_columns)
        for part_headings in _DATE_PART_HEADINGS:
            if not date_columns and set(part_headings) <= set(headings):
                part_columns = tuple(map(headings.index, part_headings))
                if set(candidates) <= {*part_columns, *time_of_day_columns}:
                    return part_columns
    _raise_column_error(sample, "several columns could be the time")


def _find_time_by_values(sample: TableSample) -> tuple[int, ...] | None:
    """Find the only unassigned column of date strings or, failing that, of numeric dates."""
    unassigned = [index for index in range(sample.column_count) if not sample.get_role(index)]
    candidates = [index for index in unassigned if sample.is_majority_match(index, DATE_PATTERN)]
    candidates = candidates or [index for index in unassigned if sample.has_numeric_dates(index)]
    if len(candidates) > 1:
        _raise_column_error(sample, "several columns could be the time")
    if not candidates:
        return None
    next_index = candidates[0] + 1
    if next_index in unassigned and sample.is_majority_match(next_index, TIME_OF_DAY_PATTERN):
        return (candidates[0], next_index)
    return (candidates[0],)


def _is_row_index(sample: TableSample, index: int) -> bool:
    """Return whether the heading denotes a row index, as pandas and R write one."""
    return sample.header is not None and normalize_heading(sample.header[index]) in (
        "",
        "unnamed0",
        "index",
        "id",
    )


def _find_named_nodes(sample: TableSample) -> tuple[int, int] | None:
    """Return the columns headed as a source and a target, or adjacent ones such as user and item."""
    sources, targets = sample.find_columns_by_role("source"), sample.find_columns_by_role("target")
    if len(sources) == len(targets) == 1:
        return sources[0], targets[0]
    kinds = {
        index: get_node_kind(heading)
        for index, heading in enumerate(sample.header or [])
        if sample.get_role(index) in (None, "source", "target")
        and normalize_heading(heading) not in RATING_HEADINGS
    }
    for first, second in pairwise(kinds):
        if {kinds[first], kinds[second]} == {"source", "target"} and not any(
            event_logs.has_change_values(sample, index) for index in (first, second)
        ):
            # In person_a,person_b,country,group the last two are attributes of a one-mode link.
            leading_pair = next(pairwise(kinds))
            if (
                leading_pair != (first, second)
                and sample.compute_overlap(*leading_pair) > _MIN_NODE_OVERLAP
                and sample.is_node_column_pair(*leading_pair, (first, second))
            ):
                return None
            return (first, second) if kinds[first] == "source" else (second, first)
    return None


def _find_nodes_by_heading(sample: TableSample) -> tuple[int, int] | None:
    if nodes := _find_named_nodes(sample):
        return nodes
    # A single-letter heading is too weak a match to justify an error.
    if any(
        len(normalize_heading(sample.get_heading(index))) > 1
        for index in sample.find_columns_by_role("source", "target")
    ):
        _raise_column_error(sample, "there is not exactly one source column and one target column")
    return None


def _find_remaining_nodes(sample: TableSample, assigned: Sequence[int]) -> tuple[int, int]:
    """Return the only two unassigned columns or, without a header, the first two if they overlap."""
    unassigned = [
        index
        for index in range(sample.column_count)
        if index not in assigned and sample.get_values(index)
    ]
    if len(unassigned) > 2:
        unassigned = [
            index
            for index in unassigned
            if index not in sample.find_columns_by_role("weight")
            and not _is_row_index(sample, index)
            and not event_logs.has_change_values(sample, index)
        ]
    if len(unassigned) == 2:
        for index in sample.find_columns_by_role("weight"):
            heading = sample.get_heading(index)
            # A single-letter heading, as in t,m,n, is too weak a match to justify an error.
            if index in unassigned and len(heading) > 1 and not sample.compute_overlap(*unassigned):
                _raise_column_error(sample, f"column {heading} holds weights, not nodes")
    if len(unassigned) == 2 or (
        len(unassigned) > 2
        and sample.header is None
        and sample.has_shared_names(unassigned[0], unassigned[1])
    ):
        return unassigned[0], unassigned[1]
    _raise_column_error(sample, "the two node columns cannot be identified")


def _list_step_candidates(sample: TableSample) -> list[int]:
    """Return the numeric columns that have no heading, or one that only hints at time."""
    return [
        index
        for index in range(sample.column_count)
        if not sample.get_role(index)
        and (sample.header is None or has_time_hint(sample.header[index]))
        and sample.is_majority_match(index, NUMBER_PATTERN)
    ]


def _infer_roles_with_numeric_time(
    sample: TableSample, nodes: tuple[int, int] | None
) -> ColumnRoles:
    """Take as the time the only numeric column that is monotonic within repeated node pairs."""
    candidates = _list_step_candidates(sample)
    if not candidates or sample.column_count < 3:
        _raise_no_time_column(sample)
    alternatives = (((0, 1), (1, 2)), ((1, 2), (0, 1)))
    pairs = (
        [nodes]
        if nodes
        else [pair for pair, other in alternatives if sample.is_node_column_pair(*pair, other)]
    )
    matching_roles = [
        ColumnRoles((index,), *pair)
        for pair in pairs
        for index in candidates
        if index not in pair and sample.is_monotonic_per_pair(index, *pair)
    ]
    if not matching_roles:
        _raise_no_time_column(sample)
    if len(matching_roles) > 1:
        _raise_column_error(sample, "several columns could be the time")
    return matching_roles[0]


def _infer_roles(sample: TableSample) -> ColumnRoles:
    if sample.declaration:
        if sample.column_count <= _KONECT_TIME_COLUMN:
            _raise_no_time_column(sample)
        return ColumnRoles((_KONECT_TIME_COLUMN,), source=0, target=1)
    time = _find_time_by_heading(sample) or _find_time_by_values(sample)
    nodes = _find_nodes_by_heading(sample)
    if time is None:
        return _infer_roles_with_numeric_time(sample, nodes)
    end_columns = sample.find_columns_by_role("end")
    duration_columns = sample.find_columns_by_role("duration")
    if len(end_columns or duration_columns) > 1:
        _raise_column_error(sample, "several columns could be the end")
    roles = ColumnRoles(
        time, *(nodes or _find_remaining_nodes(sample, [*time, *end_columns, *duration_columns]))
    )
    if end_columns:
        return roles._replace(end=end_columns[0])
    return roles._replace(duration=duration_columns[0]) if duration_columns else roles


def has_time_column(sample: TableSample) -> bool:
    """Distinguish a table of timestamped links from an edge list."""
    if sample.find_columns_by_role("time", "start"):
        return True
    try:
        _infer_roles(sample)
    except ValueError:
        return False
    return True


def _find_unassigned_amounts(
    sample: TableSample, roles: ColumnRoles, indices: Iterable[int]
) -> list[int]:
    """Return those of ``indices`` that have no role yet and hold amounts."""
    unassigned = [
        index
        for index in indices
        if index not in roles.get_column_indices() and not _is_row_index(sample, index)
    ]
    return [index for index in unassigned if sample.has_amounts(index)]


def list_unused_numeric_columns(sample: TableSample, roles: ColumnRoles) -> list[str]:
    """Return the headings of the columns that ``weight`` could name."""
    indices = _find_unassigned_amounts(sample, roles, range(sample.column_count))
    return [sample.get_heading(index) for index in indices]


def _find_weights_by_heading(sample: TableSample, roles: ColumnRoles) -> list[int]:
    candidates = _find_unassigned_amounts(sample, roles, sample.find_columns_by_role("weight"))
    return [
        index for index in candidates if normalize_heading(sample.get_heading(index)) == "weight"
    ] or candidates


def find_weight_column(
    sample: TableSample, roles: ColumnRoles, weight: str | int | None
) -> int | None:
    """Return the column named by ``weight``, or else the only column with a weight heading."""
    if weight is None:
        candidates = _find_weights_by_heading(sample, roles)
        return candidates[0] if len(candidates) == 1 else None
    index = sample.find_column(weight)
    if index is None and weight != NO_WEIGHT:
        raise ValueError(
            f"{sample.name}: weight must name a column, got {weight!r}. {sample.describe_columns()}"
        )
    return index


def _check_ambiguous_weight(sample: TableSample, roles: ColumnRoles, sum_weights: bool) -> None:
    """Raise ValueError if a column could be a weight and treating it as one would change the links."""
    candidates = _find_weights_by_heading(sample, roles)
    if not candidates:
        amount_columns = _find_unassigned_amounts(sample, roles, range(sample.column_count))
        candidates = amount_columns if len(amount_columns) == 1 else []
    for index in candidates:
        if sum_weights or sample.has_significant_zeros(index, roles.source, roles.target):
            name = sample.get_heading(index)
            consequence = (
                "which min_weight would sum" if sum_weights else "whose zeros would mean no link"
            )
            raise ValueError(
                f"{sample.name}: column {name} could be a weight, {consequence}. Pass weight={name!r} "
                f"(--weight {shlex.quote(name)}) if it is, or weight='none' if every row is one link"
            )


def _check_node_kinds(sample: TableSample, roles: ColumnRoles, project: str | None) -> None:
    """Raise ValueError for two-mode data without ``project``, and for undirected data with it."""
    source, target = sample.get_heading(roles.source), sample.get_heading(roles.target)
    check_konect_format(sample.declaration, sample.name, project)
    if has_two_mode_headings([source, target]):
        sides = (
            f"; the source is {source}. If both hold one kind, rename them to source and target. "
            "If other columns hold the nodes, pass columns (--columns)"
        )
        check_one_mode(project, sample.name, f"{source} and {target} are different kinds", sides)


def _find_change_column(
    sample: TableSample, roles: ColumnRoles, weight: str | int | None
) -> int | None:
    """Return the column that says whether a row adds or removes its link, if there is one."""
    if sample.declaration:
        is_log = sample.declaration.is_dynamic and sample.column_count > _KONECT_WEIGHT_COLUMN
        return _KONECT_WEIGHT_COLUMN if is_log else None
    assigned = [*roles.get_column_indices(), None if weight is None else sample.find_column(weight)]
    for index in range(sample.column_count):
        if (
            index not in assigned
            and event_logs.has_change_values(sample, index)
            and (
                event_logs.is_declared_change(sample, index)
                or (
                    weight != NO_WEIGHT
                    and event_logs.is_alternating(sample, index, roles.source, roles.target)
                )
            )
        ):
            return index
    return None


def find_roles(sample: TableSample, options: TableOptions) -> ColumnRoles:
    """Return the roles in a table of timestamped links: those in ``options``, and the rest inferred."""
    roles = (
        _infer_roles(sample)
        if options.columns is None
        else _parse_column_selection(sample, options)
    )
    _check_node_kinds(sample, roles, options.project)
    weight, declaration = options.weight, sample.declaration
    if roles.end is None and roles.duration is None:
        roles = roles._replace(change=_find_change_column(sample, roles, weight))
    if declaration and roles.change is not None:
        return roles
    if weight is None and declaration and _KONECT_WEIGHT_COLUMN not in roles.get_column_indices():
        return roles._replace(weight=_KONECT_WEIGHT_COLUMN) if declaration.has_weights else roles
    index = find_weight_column(sample, roles, weight)
    if index is None and weight is None:
        _check_ambiguous_weight(
            sample, roles, options.min_weight is not None and not options.project
        )
    return roles._replace(weight=index)


def _find_graph_nodes(sample: TableSample, weight_column: int | None) -> Sequence[int]:
    """Return the named node columns, or else the first two unless they are evidently not nodes."""
    if nodes := _find_named_nodes(sample):
        return nodes
    if sample.column_count == 2:
        return 0, 1
    candidates = [
        index
        for index in range(sample.column_count)
        if sample.get_role(index) in (None, "source", "target") and index != weight_column
    ]
    if len(candidates) < 2:
        _raise_column_error(
            sample, f"expected 2 node columns, got {len(candidates)}", _GRAPH_SYNTAX
        )
    first, second, *others = candidates
    if sample.column_count >= _MIN_MATRIX_SIZE:
        excess_rows = len(sample.read_large_column(first)) - sample.column_count
        if abs(excess_rows) <= 1 or (
            excess_rows < 0 and sample.column_count > _MAX_EDGE_LIST_COLUMNS
        ):
            cause = "the table is square, like an adjacency matrix; expected one link per row"
            _raise_column_error(sample, cause, _GRAPH_SYNTAX)
    if not others:
        return first, second
    overlap = sample.compute_overlap(first, second)
    for index in (first, second):
        if not overlap and sample.get_match_fraction(index, DATE_PATTERN) == 1:
            _raise_column_error(sample, f"column {index + 1} holds dates, not nodes", _GRAPH_SYNTAX)
    # Source and target draw on the same names. A column without repeats is a link ID instead.
    third_values = sample.read_large_column(others[0])
    if len(set(third_values)) < len(third_values) and sample.compute_overlap(
        second, others[0]
    ) > max(_MIN_NODE_OVERLAP, 2 * overlap):
        cause = (
            f"columns {second + 1} and {others[0] + 1} share their values, so they are more likely "
            f"the nodes than {first + 1} and {second + 1}"
        )
        _raise_column_error(sample, cause, _GRAPH_SYNTAX)
    return first, second


def _find_ignored_times(sample: TableSample, roles: ColumnRoles) -> tuple[int, ...]:
    """Return the columns of a single graph's table that hold times, by heading or by value."""
    if sample.declaration:
        return (_KONECT_TIME_COLUMN,) if sample.column_count > _KONECT_TIME_COLUMN else ()
    unassigned = [
        index for index in range(sample.column_count) if index not in roles.get_column_indices()
    ]
    step_candidates = _list_step_candidates(sample) if unassigned else []
    return tuple(
        index
        for index in unassigned
        if sample.get_role(index) in ("time", "start")
        or (
            not sample.get_role(index)
            and (sample.is_majority_match(index, DATE_PATTERN) or sample.has_numeric_dates(index))
        )
        or (
            index in step_candidates
            and sample.is_monotonic_per_pair(index, roles.source, roles.target)
        )
    )


def find_graph_roles(sample: TableSample, options: TableOptions) -> ColumnRoles:
    """Return the roles in the table of one graph. ``time`` lists the times that reading it ignores."""
    weight = options.weight
    weight_column = None if weight is None else sample.find_column(weight)
    if options.columns is None:
        source, target = _find_graph_nodes(sample, weight_column)
    else:
        source, target = _find_requested_columns(sample, options, (2,), _GRAPH_SYNTAX)
    roles = ColumnRoles((), source, target)
    _check_node_kinds(sample, roles, options.project)
    if (change := _find_change_column(sample, roles, weight)) is not None:
        raise ValueError(
            f"{sample.name} is an event log, not one graph: column {sample.get_heading(change)} adds "
            "and removes links. Read it with read_temporal (hypertraj analyze), and embed a snapshot"
        )
    if weight is None:
        candidates = _find_weights_by_heading(sample, roles) or sample.find_columns_by_role(
            "weight"
        )
        weight_column = next(iter(candidates), None)
    else:
        weight_column = find_weight_column(sample, roles, weight)
    roles = roles._replace(weight=None if weight_column in (source, target) else weight_column)
    return roles._replace(time=_find_ignored_times(sample, roles))
