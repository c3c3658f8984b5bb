"""Convert pages written for JupyterLab into Sphinx sources for the site."""

import hashlib
import re
from base64 import b64decode
from copy import deepcopy
from pathlib import Path
from urllib.parse import unquote

from docutils.nodes import make_id
from nbformat import NotebookNode

NUMBERED_EQUATION = re.compile(
    r"\$\$((?:(?!\$\$).)*?)\\tag\{(\d+)\}((?:(?!\$\$).)*?)\$\$", re.DOTALL
)
_CODE = r"(?P<code>```.*?```|`[^`\n]*`)"
_LINK = r"\[(?P<text>[^][]+)\]\((?:(?P<chapter>[\w./-]+)\.ipynb)?#(?P<anchor>[^)\s]+)\)"
_INCLUDE_PLACEHOLDER = re.compile(
    r"^(?:\[.*\]\((measured/.+)\)|.*<!-- (generated/.+) -->)$", re.MULTILINE
)
_IMAGE = re.compile(r"data:image/png;base64,([\w+/=]+)")


def rewrite_chapter_links(markdown: str, *, within_page: bool) -> str:
    """Rewrite links into chapters as HTML links. MyST cannot resolve anchors in cell outputs."""

    def rewrite_link(match: re.Match[str]) -> str:
        if match["code"] or not (match["chapter"] or within_page):
            return match[0]
        page = f"{match['chapter']}.html" if match["chapter"] else ""
        return f'<a href="{page}#{make_id(unquote(match["anchor"]))}">{match["text"]}</a>'

    return re.sub(f"{_CODE}|{_LINK}", rewrite_link, markdown, flags=re.DOTALL)


def expand_include_placeholders(markdown: str) -> str:
    """Replace the placeholder lines of tables and generated sections with ``include`` directives."""
    return _INCLUDE_PLACEHOLDER.sub(
        lambda match: f"```{{include}} {match[1] or match[2]}\n```", markdown
    )


def _label_equations(markdown: str, chapter: str) -> str:
    """Replace equation tags with Sphinx labels.

    MathJax reserves a tag's width on both sides of the formula, which overflows a phone's viewport.
    """

    def label_equation(match: re.Match[str]) -> str:
        formula = f"{match[1].rstrip()} {match[3].strip()}".strip()
        return f"\n\n$$\n{formula}\n$$ ({chapter}-{match[2]})\n\n"

    return NUMBERED_EQUATION.sub(label_equation, markdown)


def _extract_images(markup: str, directory: Path) -> str:
    """Move inline images to files in ``directory``, so a browser fetches only those for its width."""

    def save_image(match: re.Match[str]) -> str:
        image = b64decode(match[1])
        name = f"{hashlib.sha256(image).hexdigest()[:16]}.png"
        directory.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(image)
        return f"{directory.name}/{name}"

    return _IMAGE.sub(save_image, markup)


def stage_notebook(name: str, executed: NotebookNode, figure_directory: Path) -> NotebookNode:
    """Return a copy of ``executed`` for Sphinx, and write its images to ``figure_directory``."""
    notebook = deepcopy(executed)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            linked = rewrite_chapter_links(cell.source, within_page=True)
            cell.source = _label_equations(linked, name)
        for output in cell.get("outputs", []):
            if "<picture>" in (markup := output.get("data", {}).get("text/html", "")):
                output.data["text/html"] = _extract_images(markup, figure_directory)
    return notebook
