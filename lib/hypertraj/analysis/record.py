"""Record the options of an analysis, and the command that reproduces it."""

import json
import re
import shlex
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr

from hypertraj._utils.syntax import build_arguments
from hypertraj.datasets.catalogue import CATALOGUE
from hypertraj.io.node_tables import NodeTable
from hypertraj.io.options import ReadOptions
from hypertraj.io.provenance import encode_options

# The key in a node table's attrs under which a caller that has loaded it names its file.
NODE_FILE_KEY = "hypertraj_file_name"
# Left out of the command. The seed is always given.
_DEFAULT_OPTIONS = {
    "steady": True,
    "keep_partial": False,
    "drop_partial": False,
    "coordinates": False,
}
_BOOLEAN_READ_OPTIONS = [
    name
    for name, annotation in ReadOptions.__annotations__.items()
    if annotation in (bool, bool | None)
]
_OUTPUT_DIRECTORY = "results"


def get_node_file_name(nodes: NodeTable | None) -> str | None:
    if isinstance(nodes, str | PathLike):
        return Path(nodes).name
    return getattr(nodes, "attrs", {}).get(NODE_FILE_KEY)


def _has_flag_equivalents(read_options: Mapping[str, Any], columns_used: str) -> bool:
    """Return whether command-line text can express ``read_options`` with the same meaning."""
    if None in read_options.values():  # it cancels an option of a data set's recipe
        return False
    if not all(isinstance(read_options.get(name, False), bool) for name in _BOOLEAN_READ_OPTIONS):
        return False
    columns = read_options.get("columns", [])
    columns = [] if isinstance(columns, str) else columns
    if any("," in str(column) for column in columns):
        return False
    # As text, a column number would select a column that has that number as its heading.
    has_numbers = any(isinstance(column, int) for column in [*columns, read_options.get("weight")])
    return not (has_numbers and re.search(r"=\d+(,|$)", columns_used))


def _find_obstacle(attrs: Mapping[str, Any]) -> str | None:
    """Return the reason that no command reproduces a result with ``attrs``, if there is one."""
    if attrs.get("input_kind", "object") == "object":
        return "the input was an object in memory"
    if attrs["modified_after_reading"]:
        return "the network was modified in Python after it was read"
    if "input_sha256" not in attrs:
        return "the input was a stream, or changed after it was read"
    if not _has_flag_equivalents(json.loads(attrs["read_options"]), attrs.get("columns", "")):
        return "a reading option has no command-line equivalent"
    return None


def _build_command(attrs: Mapping[str, Any], analysis_options: Mapping[str, Any]) -> str:
    source = attrs["input_name"]
    is_ambiguous = source in CATALOGUE or source.startswith(("-", "~"))
    if attrs["input_kind"] != "data set" and is_ambiguous:
        source = f"./{source}"
    options = json.loads(attrs["read_options"])
    options |= {"drop_partial": bool(attrs["drop_partial"]), **analysis_options}
    if isinstance(options.get("columns"), list):
        options["columns"] = ",".join(map(str, options["columns"]))
    if options["nodes"] is None:
        del options["colour"]  # which affects only the report
    options = {
        name: value
        for name, value in options.items()
        if value is not None and value != _DEFAULT_OPTIONS.get(name)
    }
    output_directory = f"{source}-results" if source == _OUTPUT_DIRECTORY else _OUTPUT_DIRECTORY
    return shlex.join(
        ["hypertraj", "analyze", source, *build_arguments(options), "-o", output_directory]
    )


def record_analysis(tracks: xr.Dataset, analysis_options: Mapping[str, Any]) -> None:
    """Add ``analysis_options`` to ``tracks.attrs``, with ``command`` or ``no_command_reason``."""
    # Separate attributes named max_lag and gaps would change the defaults of `exponents`.
    tracks.attrs["analysis_options"] = encoded_options = encode_options(analysis_options)
    if obstacle := _find_obstacle(tracks.attrs):
        tracks.attrs["no_command_reason"] = obstacle
    else:
        tracks.attrs["command"] = _build_command(tracks.attrs, json.loads(encoded_options))
