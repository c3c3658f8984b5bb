"""Build the book into _build/html. With chapter names as arguments, run only those."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import nbformat
import yaml

import coverage_page
import front_explorer
import generated
import reference
from chapters import ENVIRONMENT, ROOT, execute_all
from staging import expand_include_placeholders, rewrite_chapter_links, stage_notebook

BUILD_DIRECTORY = ROOT / "_build"
SITE_DIRECTORY = BUILD_DIRECTORY / "html"

Chapters = dict[str, nbformat.NotebookNode]


def build_config(repository_url: str | None) -> dict:
    """Return _config.yml plus the static scripts and, given ``repository_url``, the launch buttons."""
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    scripts = sorted(path.name for path in ROOT.glob("book/_static/*.js"))
    config["sphinx"]["config"]["html_js_files"] = scripts
    if repository_url:
        config["repository"] = {"url": repository_url, "branch": "main"}
        config["html"]["use_repository_button"] = True
        config["launch_buttons"]["binderhub_url"] = "https://mybinder.org"
    return config


def build_table_of_contents() -> dict:
    """Return _toc.yml with the reference pages added under their index."""
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
    pages = {page["file"]: page for part in toc["parts"] for page in part["chapters"]}
    sections = [{"file": f"book/library/{subject.page}"} for subject in reference.SUBJECTS]
    pages["book/library"]["sections"] = sections
    return toc


def _render_reference_pages() -> dict[str, str]:
    pages = {
        f"book/library/{subject.page}.md": reference.render_page(subject)
        for subject in reference.SUBJECTS
    }
    return pages | {"book/generated/library.md": reference.render_index()}


def stage_sources(source_directory: Path, chapters: Chapters, files: dict[str, str]) -> None:
    """Write Sphinx's sources in the repository's layout, so that the Binder links resolve."""
    shutil.rmtree(source_directory, ignore_errors=True)
    shutil.copytree(ROOT / "book", source_directory / "book")
    files = files | {
        "_config.yml": yaml.safe_dump(build_config(os.environ.get("REPOSITORY_URL"))),
        "book/generated/scorecard.md": generated.render_scorecard(chapters),
        "book/generated/coverage.md": coverage_page.render_page(chapters),
        "book/generated/commands.md": generated.render_command_reference(),
    }
    for page in ROOT.glob("book/*.md"):
        text = expand_include_placeholders(page.read_text(encoding="utf-8"))
        files[f"book/{page.name}"] = rewrite_chapter_links(text, within_page=False)
    for name, notebook in chapters.items():
        staged = stage_notebook(name, notebook, source_directory / "extra/notebooks/figures")
        files[f"notebooks/{name}.ipynb"] = nbformat.writes(staged)
    (source_directory / "extra").mkdir(exist_ok=True)
    for name, text in files.items():
        (source_directory / name).parent.mkdir(exist_ok=True)
        (source_directory / name).write_text(text, encoding="utf-8")


def _run_sphinx(
    source_directory: Path, output_directory: Path, *flags: str
) -> subprocess.CompletedProcess[str]:
    shutil.rmtree(output_directory / "_build/html", ignore_errors=True)
    builder = Path(sysconfig.get_path("scripts"), "jupyter-book")
    command = [
        builder,
        "build",
        source_directory,
        "-q",
        "--all",
        "--path-output",
        output_directory,
        *flags,
    ]
    environment = ENVIRONMENT | {"PYTHONPATH": str(ROOT / "tools")}  # for name_links
    return subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")


def build_site(chapters: Chapters) -> int:
    """Build the site from executed chapters, and return the exit code. Any warning fails the build."""
    toc = {"_toc.yml": yaml.safe_dump(build_table_of_contents())}
    stage_sources(BUILD_DIRECTORY / "source", chapters, toc | _render_reference_pages())
    completed = _run_sphinx(BUILD_DIRECTORY / "source", ROOT, "-W", "-n", "--keep-going")
    if completed.returncode:
        print(completed.stderr, file=sys.stderr)
        return completed.returncode
    front_explorer.write_explorer(SITE_DIRECTORY / "book/explorer.html")
    # The download button must serve the original notebook, not the copy staged for Sphinx.
    for name in chapters:
        shutil.copy(ROOT / f"notebooks/{name}.ipynb", SITE_DIRECTORY / "_sources/notebooks")
    print(f"The book is in {SITE_DIRECTORY}. To read it: make serve")
    return 0


def build_partial_site(chapters: Chapters, pages: list[str]) -> Path:
    """Build a site of ``pages`` only, and return its directory. Links to other pages are broken."""
    output_directory = BUILD_DIRECTORY / "part"
    toc = {"format": "jb-book", "root": "front", "chapters": [{"file": page} for page in pages]}
    stage_sources(
        output_directory / "source",
        chapters,
        {"_toc.yml": yaml.safe_dump(toc), "front.md": "# Preview"},
    )
    completed = _run_sphinx(output_directory / "source", output_directory)
    if completed.returncode:
        raise SystemExit(completed.stderr)
    if "book/index" in pages:
        front_explorer.write_explorer(output_directory / "_build/html/book/explorer.html")
    return output_directory / "_build/html"


if __name__ == "__main__":
    names = sys.argv[1:]
    executed = execute_all(names)
    if not names:
        sys.exit(build_site(executed))
