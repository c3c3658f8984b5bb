"""The scorecard and the command reference, which are generated during the build."""

import re
from collections import Counter
from typing import Any

import typer.main
from nbformat import NotebookNode

from hypertraj.chapter.claims import VERDICTS, ClaimRow, render_verdict_table
from hypertraj.cli import app
from recorded import extract_claims, extract_title

SECTIONS = {  # keyed by the prefix of a claim's source
    "P1 ": "The first paper: trajectories",
    "P2 ": "The second paper: memory",
    "": "Questions of our own",
}


def _summarize_verdicts(claims: list[ClaimRow]) -> str:
    sorted_claims = sorted(claims, key=lambda claim: VERDICTS.index(claim["verdict"]))
    counts = Counter(claim["wording"] for claim in sorted_claims)
    summary = "; ".join(f"{wording}: {claim_count}" for wording, claim_count in counts.items())
    return f"{summary.capitalize()}."


def render_scorecard(chapters: dict[str, NotebookNode]) -> str:
    """Render the claims as Markdown, grouped by paper and then by chapter."""
    by_paper: dict[str, dict[str, list[ClaimRow]]] = {paper: {} for paper in SECTIONS}
    for name, notebook in chapters.items():
        for claim in extract_claims(notebook):
            paper = next(prefix for prefix in SECTIONS if claim["source"].startswith(prefix))
            row = claim | {"link": f"../notebooks/{name}.html#{claim['at']}"}
            by_paper[paper].setdefault(extract_title(notebook), []).append(row)
    blocks = []
    for paper, by_chapter in by_paper.items():
        blocks += [
            f"## {SECTIONS[paper]}",
            _summarize_verdicts([row for rows in by_chapter.values() for row in rows]),
        ]
        for title, rows in by_chapter.items():
            blocks += [f"### {title}", render_verdict_table(rows)]
    return "\n\n".join(blocks) + "\n"


def _escape_help_text(help_text: str) -> str:
    """Escape Markdown's special characters in ``help_text``, and format option names as code."""
    escaped = re.sub(r"[][<>*_$\\]", r"\\\g<0>", help_text)
    return re.sub(r"--[a-z][a-z-]*", r"`\g<0>`", escaped)


def _render_command(name: str, command: Any) -> list[str]:
    context = typer.Context(command, info_name=f"hypertraj {name}")
    usage = command.get_usage(context).removeprefix("Usage: ")
    parts = [
        f"## hypertraj {name}",
        f"```{{program}} hypertraj {name}\n```",
        f"```text\n{usage}\n```",
        _escape_help_text(command.help),
    ]
    arguments_first = sorted(
        command.params, key=lambda parameter: parameter.param_type_name != "argument"
    )
    for parameter in arguments_first:
        if record := parameter.get_help_record(context):
            signature, description = record
            signature = signature.replace(" / ", ", ")
            parts.append(f"```{{option}} {signature}\n\n{_escape_help_text(description)}\n```")
    return parts


def render_command_reference() -> str:
    by_name = typer.main.get_command(app).commands
    parts = [part for name, command in by_name.items() for part in _render_command(name, command)]
    return "\n\n".join(parts) + "\n"
