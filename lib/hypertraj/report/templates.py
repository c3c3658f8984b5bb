"""Self-contained HTML pages, rendered from the templates, styles and scripts in ``web``."""

import functools
import hashlib
from base64 import b64encode
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

EXPLORER_ASSETS = (
    "page.css",
    "explorer.css",
    "dom.js",
    "chart.js",
    "tracks.js",
    "colours.js",
    "disc.js",
    "details.js",
    "explorer.js",
)
REPORT_ASSETS = (*EXPLORER_ASSETS, "report.css", "node-table.js", "report.js")


@functools.cache
def _get_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hypertraj.report", "web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {
        "ensure_ascii": False,
        "allow_nan": False,
        "separators": (",", ":"),
    }
    return environment


def compile_templates() -> None:
    for name in _get_environment().list_templates(["html"]):
        _get_environment().get_template(name)


def _concatenate_assets(assets: tuple[str, ...], suffix: str) -> str:
    directory = files("hypertraj.report") / "web"
    return "\n".join(
        (directory / name).read_text("utf-8") for name in assets if name.endswith(suffix)
    )


def render_page(template: str, assets: tuple[str, ...], **context: Any) -> str:
    """Render ``template`` with the styles and scripts in ``assets`` inlined.

    The Content Security Policy holds the script's SHA-256 digest, so no other script can run.
    """
    script = '"use strict";\n' + _concatenate_assets(assets, ".js")
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        _get_environment()
        .get_template(template)
        .render(
            style=Markup(_concatenate_assets(assets, ".css")),
            script=Markup(script),
            digest=digest,
            **context,
        )
    )
