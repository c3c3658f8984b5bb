"""The API reference: one page per subject, which Sphinx's autodoc fills from the docstrings."""

import inspect
import re
from dataclasses import dataclass

from public import collect_public_names, get_public_methods, get_public_properties


@dataclass(frozen=True)
class ReferenceSubject:
    page: str
    title: str
    description: str
    packages: tuple[str, ...]


# A public name goes on the page of the innermost package, or module, that defines it.
SUBJECTS = [
    ReferenceSubject(
        "networks",
        "Temporal networks",
        "From files, tables and graphs to snapshots, and the real networks that the book uses.",
        ("temporal", "io", "datasets"),
    ),
    ReferenceSubject(
        "embedding",
        "Embedding a snapshot",
        "From one graph to coordinates on the hyperbolic disc.",
        ("embedding", "coordinates"),
    ),
    ReferenceSubject(
        "tracking",
        "Tracking and analysis",
        "From snapshots to trajectories, the whole analysis in one call, and results on disk.",
        ("tracking", "trajectories", "analysis", "report", "_utils.errors"),
    ),
    ReferenceSubject(
        "paths",
        "Paths",
        "Velocities and angles of any series, and fractional Brownian motion to compare it with.",
        ("series",),
    ),
    ReferenceSubject(
        "hurst",
        "Hurst exponents",
        "How much memory a series has, and which model explains it.",
        ("series.estimators",),
    ),
    ReferenceSubject(
        "controls",
        "Controls",
        "Whether the network, the embedder's noise or the recipe made what was measured.",
        ("motion", "controls"),
    ),
    ReferenceSubject(
        "forecasts",
        "Forecasting paths",
        "Where a series goes next, and how well that can be told.",
        ("series.forecasting",),
    ),
    ReferenceSubject(
        "links",
        "Forecasting links",
        "Which links appear and vanish next, and how well that can be told.",
        ("links",),
    ),
    ReferenceSubject(
        "geometric",
        "Synthetic networks",
        "Networks whose hidden geometry and motion are known.",
        ("models.geometric",),
    ),
    ReferenceSubject(
        "memory",
        "Memory in link formation",
        "P2's model of activity, and the solver for its fractional equations.",
        ("models.memory", "models.caputo"),
    ),
    ReferenceSubject(
        "figures",
        "Figures",
        "A function draws on the panel that it is given and returns it, or returns a figure. The "
        "constants are the book's colours, one for each role, and the coordinates' symbols.",
        ("plot",),
    ),
]
EXAMPLE_IMPORTS = "import hypertraj as ht\nimport numpy as np"


def _qualify_name(name: str) -> str:
    return "hypertraj" + name.removeprefix("ht")


def _find_subject(name: str, value: object) -> ReferenceSubject:
    by_package = {
        f"hypertraj.{package}": subject for subject in SUBJECTS for package in subject.packages
    }
    module = value.__module__ if callable(value) else _qualify_name(name)
    while module not in by_package:
        if "." not in module:
            raise LookupError(f"{name} is on no page: add its package to SUBJECTS in {__file__}")
        module = module.rpartition(".")[0]
    return by_package[module]


def _get_sort_rank(value: object) -> int:
    """Put functions first, then classes, warnings and constants."""
    if inspect.isclass(value):
        return 2 if issubclass(value, Exception) else 1
    return 0 if callable(value) else 3


def collect_page_names(subject: ReferenceSubject) -> dict[str, object]:
    """Return the public names on the page of ``subject``, in page order."""
    names = collect_public_names()
    page_names = [name for name, value in names.items() if _find_subject(name, value) is subject]
    page_names.sort(key=lambda name: (_get_sort_rank(names[name]), name.count(".")))
    return {name: names[name] for name in page_names}


def _render_class_directive(name: str, cls: type) -> str:
    if issubclass(cls, Exception):
        return f".. autoexception:: {name}"
    # A class that takes private arguments is not for users to call, so its signature is left out.
    is_internal = any(parameter.startswith("_") for parameter in inspect.signature(cls).parameters)
    lines = [f".. autoclass:: {name}()" if is_internal else f".. autoclass:: {name}"]
    properties = [
        member_name for member_name, member in get_public_properties(cls).items() if member.__doc__
    ]
    if members := [*properties, *get_public_methods(cls)]:
        lines.append(f"   :members: {', '.join(members)}")
    return "\n".join(lines)


def _render_entry(name: str, value: object) -> str:
    module, _, short_name = _qualify_name(name).rpartition(".")
    if inspect.isclass(value):
        directive = _render_class_directive(short_name, value)
    elif callable(value):
        directive = f".. autofunction:: {short_name}"
    else:
        directive = f".. py:data:: {short_name}\n   :value: {value!r}"
    return f".. currentmodule:: {module}\n\n{directive}"


def _render_summary(name: str, value: object) -> str:
    """Render a list item with a link and the docstring's first line, without Sphinx roles."""
    first_line = (inspect.getdoc(value) or "").partition("\n")[0]
    plain = re.sub(r":\w+:`~?(?:\w+\.)*", "`", first_line)
    return f"- {{py:obj}}`{name} <{_qualify_name(name)}>`: {plain}"


def render_page(subject: ReferenceSubject) -> str:
    """Render the page of ``subject`` as MyST."""
    names = collect_page_names(subject)
    summaries = [_render_summary(name, value) for name, value in names.items() if callable(value)]
    entries = [_render_entry(name, value) for name, value in names.items()]
    parts = [
        f"# {subject.title}",
        subject.description,
        "\n".join(summaries),
        "The examples assume these imports:",
        f"```python\n{EXAMPLE_IMPORTS}\n```",
        "```{eval-rst}",
        *entries,
        "```",
    ]
    return "\n\n".join(parts) + "\n"


def render_index() -> str:
    """List every public name under its subject. A link to a name may point here or to its page."""
    parts = []
    for subject in SUBJECTS:
        links = [
            f'<a id="{_qualify_name(name)}" href="library/{subject.page}.html#{_qualify_name(name)}">'
            f"<code>{name}</code></a>"
            for name in collect_page_names(subject)
        ]
        parts += [
            f"## [{subject.title}](library/{subject.page}.md)",
            subject.description,
            f'<p class="names">{" ".join(links)}</p>',
        ]
    return "\n\n".join(parts) + "\n"
