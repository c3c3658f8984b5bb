"""Format options as the caller would write them: in Python, in a command, or in a chapter."""

import json
import shlex
from collections.abc import Mapping
from typing import Literal

type Syntax = Literal["python", "command", "notebook"]

# Options whose flags do not follow from their names.
_SPECIAL_FLAGS = {
    ("day_first", False): "--month-first",
    ("gaps", "close"): "--close-gaps",
    ("gaps", "lag"): "--true-lags",
}
# Not a ContextVar: it must hold in worker threads, and across the cells of a notebook.
_caller_syntax: Syntax = "python"


def get_caller_syntax() -> Syntax:
    return _caller_syntax


def set_caller_syntax(syntax: Syntax) -> None:
    global _caller_syntax
    _caller_syntax = syntax


def format_flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def build_arguments(options: Mapping[str, str | float]) -> list[str]:
    """Convert keyword arguments to the equivalent command-line arguments."""
    arguments = []
    for name, value in options.items():
        if special_flag := _SPECIAL_FLAGS.get((name, value)):
            arguments.append(special_flag)
        elif isinstance(value, bool):
            arguments.append(format_flag(name if value else f"no_{name}"))
        else:
            arguments += [format_flag(name), str(value)]
    return arguments


def format_option_name(name: str) -> str:
    return format_flag(name) if _caller_syntax == "command" else name


def format_options(**options: str | float) -> str:
    """Format ``options`` in the caller's syntax."""
    if _caller_syntax == "command":
        return shlex.join(build_arguments(options))
    literals = {
        name: json.dumps(value) if isinstance(value, str) else str(value)
        for name, value in options.items()
    }
    if _caller_syntax == "notebook":
        return " and ".join(f"{name} = {literal}" for name, literal in literals.items())
    return ", ".join(f"{name}={literal}" for name, literal in literals.items())
