"""Read and write Mercator's ``.inf_coord`` files."""

import math
import re
from pathlib import Path

import numpy as np

from hypertraj import __version__
from hypertraj.coordinates import Coordinates, wrap_angle
from hypertraj.io.names import NameRegistry
from hypertraj.io.storage import REPLACEMENT_CHARACTER, WRONG_ENCODING_MESSAGE, File

_SEPARATOR_LINE = "# " + "=~" * 48 + "="


def _parse_header_parameter(file: File, text: str, key: str) -> float:
    match = re.search(rf"^#\s*-\s*{key}:\s*([-+.\deE]+)\s*$", text, re.MULTILINE)
    if not match:
        raise ValueError(f"{file.name} is not an .inf_coord file: its header has no {key}")
    return float(match[1])


def _parse_coordinate_line(line: str) -> tuple[str, list[float]] | None:
    """Return a line's name and its κ, θ and r, or None if they are missing or invalid."""
    try:
        name, kappa, theta, r = line.strip().rsplit(None, 3)
        values = [float(kappa), float(theta), float(r)]
    except ValueError:
        return None
    return (name, values) if values[0] > 0 and math.isfinite(sum(values)) else None


def read_inf_coord(file: File, registry: NameRegistry, encoding: str | None = None) -> Coordinates:
    """Read coordinates, whose ``nodes`` are indices assigned by ``registry``."""
    text = file.read_text(encoding)
    beta = _parse_header_parameter(file, text, "beta")
    mu = _parse_header_parameter(file, text, "mu")
    radius = _parse_header_parameter(file, text, "radius_H2")
    rows: dict[str, list[float]] = {}
    for line_number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        position = _parse_coordinate_line(line)
        if position is None or position[0] in rows:
            raise ValueError(
                f"{file.name}, line {line_number}: expected a unique name, a positive κ, θ and r, got "
                f"{line[:80]!r}"
            )
        name, values = position
        if REPLACEMENT_CHARACTER in name:
            raise ValueError(f"{file.name}, line {line_number}: {WRONG_ENCODING_MESSAGE}")
        rows[name] = values
    declared_count = re.search(r"nb\. vertices:\s*(\d+)", text)
    if not rows or (declared_count and int(declared_count[1]) != len(rows)):
        raise ValueError(
            f"{file.name} lists {len(rows)} nodes; the count must be positive and match 'nb. "
            "vertices' in its header"
        )
    kappa, theta, r = np.array(list(rows.values())).T
    return Coordinates(registry.encode_names(rows), kappa, wrap_angle(theta), r, beta, mu, radius)


def _format_header(coordinates: Coordinates, graph_name: str, seed: int) -> list[str]:
    """Return Mercator's header. Scripts find parameters by name or line number, so both match it."""
    parameters = {
        "nb. vertices": len(coordinates.nodes),
        "beta": coordinates.beta,
        "mu": coordinates.mu,
        "radius_S1": len(coordinates.nodes) / (2 * np.pi),
        "radius_H2": coordinates.radius,
        "kappa_min": coordinates.kappa.min(),
    }
    return [
        _SEPARATOR_LINE,
        f"# Embedded by:           hypertraj {__version__}",
        f"# Seed:                  {seed}",
        "# Format:                Mercator's",
        f"# Edgelist file:         {' '.join(graph_name.split())}",
        "#",
        "# Parameters",
        *(f"#   - {key + ':':<18} {value:.11g}" for key, value in parameters.items()),
        _SEPARATOR_LINE,
        f"# {'Vertex':>13} {'Inf.Kappa':>17} {'Inf.Theta':>17} {'Inf.Hyp.Rad.':>17}",
    ]


def format_node_names(nodes: np.ndarray) -> list[str]:
    """Return the names as strings. Raise ValueError if one contains whitespace, the separator."""
    names = [str(name) for name in nodes]
    for name in names:
        if re.search(r"[ \t\r\n]", name):
            raise ValueError(
                f"the .inf_coord format cannot hold the name {name!r}, which has a space"
            )
    return names


def write_inf_coord(
    path: Path, coordinates: Coordinates, *, graph: str, seed: int, raw: bool = False
) -> None:
    """Write Mercator's output or, if ``raw``, only its three columns of numbers."""
    names = format_node_names(coordinates.nodes)
    columns = zip(
        coordinates.kappa.tolist(), coordinates.theta.tolist(), coordinates.r.tolist(), strict=True
    )
    lines = [f"{kappa:17.11g} {theta:17.11g} {r:17.11g}" for kappa, theta, r in columns]
    if not raw:
        # The leading space prevents a name that starts with # from being read as a comment.
        named_lines = [f" {name:>14} {line}" for name, line in zip(names, lines, strict=True)]
        lines = _format_header(coordinates, graph, seed) + named_lines
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
