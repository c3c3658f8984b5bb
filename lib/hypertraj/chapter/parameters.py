"""Validation of a chapter's parameters, before any computation uses them.

The names that a reader or papermill has set as parameters are found in IPython's input history.
"""

import ast
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any, NoReturn

import xarray as xr

from hypertraj._utils.syntax import set_caller_syntax
from hypertraj.chapter.data import READING_OPTIONS
from hypertraj.io.options import parse_boolean

_PAPERMILL_CELL_PREFIX = "# Parameters\n"
# Minimum difflib similarity ratio for a typo: "nod" scores 0.86 against "node", and "ndoe" 0.75.
_TYPO_CUTOFF = 0.75


def _list_assigned_names(cell: str) -> list[str]:
    """List the names that the top-level statements of ``cell`` assign to."""
    try:
        statements = ast.parse(cell).body
    except SyntaxError:  # the history also holds cells that failed
        return []
    assignments = [statement for statement in statements if isinstance(statement, ast.Assign)]
    targets = [target for statement in assignments for target in statement.targets]
    return [target.id for target in targets if isinstance(target, ast.Name)]


def _is_similar(name: str, valid_names: Collection[str]) -> bool:
    return bool(get_close_matches(name.lower(), valid_names, n=1, cutoff=_TYPO_CUTOFF))


def _is_parameters_cell(cell: str, parameters: Collection[str]) -> bool:
    """Return whether ``cell`` is the parameters cell: it sets most parameters, allowing for typos."""
    similar_names = {name for name in _list_assigned_names(cell) if _is_similar(name, parameters)}
    return 2 * len(similar_names) > len(parameters) and not cell.startswith(_PAPERMILL_CELL_PREFIX)


def _has_only_constants(cell: str) -> bool:
    non_constant_types = (ast.Call, ast.Attribute, ast.Subscript)
    return not any(isinstance(node, non_constant_types) for node in ast.walk(ast.parse(cell)))


def find_assigned_parameters(
    history: Sequence[str], parameters: Collection[str], options: Collection[str]
) -> list[str]:
    """List the names that were set as parameters. The last cell of ``history`` is the check.

    They are all the names in the latest run of the parameters cell and in papermill's cell after
    it. A reader may also have added a cell just above the check. It can contain anything, so its
    names count only if they are similar to a parameter or an option.
    """
    *earlier_cells, check_cell = history or [""]
    names: list[str] = []
    for cell in reversed(earlier_cells):
        if cell.startswith(_PAPERMILL_CELL_PREFIX):
            names += _list_assigned_names(cell)
        elif cell != check_cell and _is_parameters_cell(cell, parameters):
            names += _list_assigned_names(cell)
            break
    previous_cell = next((cell for cell in reversed(earlier_cells) if cell != check_cell), "")
    if _list_assigned_names(previous_cell) and _has_only_constants(previous_cell):
        names += [
            name
            for name in _list_assigned_names(previous_cell)
            if _is_similar(name, [*parameters, *options])
        ]
    return names


@dataclass(frozen=True)
class Between:
    """A :func:`check_parameters` rule: a number in [low, high], an integer if both bounds are."""

    low: float
    high: float

    def __contains__(self, value: Any) -> bool:
        number_type = Integral if self._has_integer_bounds else Real
        if isinstance(value, bool) or not isinstance(value, number_type):
            return False
        return self.low <= float(value) <= self.high

    def __str__(self) -> str:
        description = "a whole number" if self._has_integer_bounds else "a number"
        return f"{description} from {self.low} to {self.high}"

    @property
    def _has_integer_bounds(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)


SEED = Between(0, 2**32 - 1)
NAME = (str, int)  # papermill turns a name such as 42 into a number

ParameterRule = Between | list[Any] | type | tuple[type, ...]


def _satisfies_rule(value: object, rule: ParameterRule) -> bool:
    if isinstance(rule, type | tuple):
        return isinstance(value, rule)
    return value in rule


def _describe_rule(rule: ParameterRule) -> str:
    if isinstance(rule, type):
        return rule.__name__
    if isinstance(rule, tuple):
        return " or ".join(kind.__name__ for kind in rule)
    if isinstance(rule, Between):
        return str(rule)
    return f"one of {rule}"


def _raise_unknown_parameter(
    name: str, valid_names: list[str], options: tuple[str, ...]
) -> NoReturn:
    matches = get_close_matches(name.lower(), [*valid_names, *options], n=1)
    suggestion = f" Did you mean {matches[0]}?" if matches else ""
    options_text = f", and the reading options {', '.join(options)}" if options else ""
    raise ValueError(
        f"No parameter is called {name}.{suggestion} "
        f"Valid parameters: {', '.join(valid_names)}{options_text}."
    )


def check_parameters(namespace: dict[str, Any], /, **rules: ParameterRule) -> None:
    """Raise ValueError for an unknown parameter, or for a value that violates its rule.

    A rule is a :class:`Between`, a list of choices, a type, or a tuple of types. papermill only
    warns about a mistyped name, and JupyterLab would continue with the value of an earlier run. If
    the chapter has the parameter ``reading``, a reading option that is set as a separate variable
    is merged into it, and the library's advice is from then on given as parameters.
    """
    if "reading" in rules and "get_ipython" in namespace:
        set_caller_syntax("notebook")
    options = tuple(name for name in READING_OPTIONS if "reading" in rules and name not in rules)
    assigned_names = find_assigned_parameters(namespace.get("In", []), rules, options)
    for name in assigned_names:
        if name not in rules and name not in options:
            _raise_unknown_parameter(name, list(rules), options)
    for name in rules:
        if name not in namespace:
            raise ValueError(f"Parameter {name} is not set. Run the parameters cell first.")
    for name, rule in rules.items():
        if rule is bool:
            namespace[name] = parse_boolean(name, namespace[name])
        value = namespace[name]
        if not _satisfies_rule(value, rule):
            raise ValueError(f"Parameter {name} must be {_describe_rule(rule)}, got {value!r}.")
    if reading_overrides := {name: namespace[name] for name in assigned_names if name in options}:
        namespace["reading"] = namespace["reading"] | reading_overrides


def _find_long_lived_hub(trajectories: xr.Dataset) -> Hashable:
    # A node at the very centre has no radial motion to show.
    kappa = trajectories["kappa"].where(trajectories["r"] > 0)
    # The small exponent, a heuristic, weights the number of snapshots present above the size of κ.
    return (kappa**0.1).sum("time").idxmax("node").item()


def _find_similar_names(name: str, names: list[str], count: int = 5) -> list[str]:
    """List up to ``count`` of ``names`` that are most similar to ``name``, ignoring case."""
    names_by_casefold = {candidate.casefold(): candidate for candidate in names}
    matches = get_close_matches(name.strip().casefold(), names_by_casefold, n=count, cutoff=0.3)
    return [names_by_casefold[key] for key in matches] or names[:count]


def choose_node(trajectories: xr.Dataset, name: str | int, default: str = "CLT") -> Hashable:
    """Return the node called ``name``; for "", ``default`` or else a long-lived hub."""
    nodes = {str(node): node for node in trajectories["node"].values.tolist()}
    if name == "":
        return nodes[default] if default in nodes else _find_long_lived_hub(trajectories)
    if str(name) not in nodes:
        suggestions = ", ".join(_find_similar_names(str(name), list(nodes)))
        raise ValueError(f"Parameter node: the network has no node {name}. It has {suggestions}, …")
    return nodes[str(name)]
