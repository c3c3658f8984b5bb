"""The chapters in JupyterLab: executed in a persistent kernel, with links that resolve to files."""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from jupyter_server.serverapp import list_running_servers

from browsing import DESKTOP_VIEWPORT
from chapters import ENVIRONMENT, ROOT, chapter_names
from recorded import extract_prose


def read_cells(chapter):
    return nbformat.read(ROOT / f"notebooks/{chapter}.ipynb", 4).cells


def read_parameter_cells(chapter):
    return [cell.source for cell in read_cells(chapter) if cell.cell_type == "code"][:2]


@pytest.fixture(scope="module")
def run_cell(tmp_path_factory):
    """Yield a function that runs a cell in a persistent kernel and returns its error message, if any."""
    manager, client = start_new_kernel(cwd=tmp_path_factory.mktemp("lab"), env=ENVIRONMENT)

    def execute_cell(source):
        reply = client.execute_interactive(source, timeout=300, output_hook=lambda _: None)
        return reply["content"].get("evalue")

    yield execute_cell
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_check_parameters_rejects_a_typo_on_rerun_until_it_is_fixed(run_cell):
    parameter_cell, check_cell = read_parameter_cells("own-network")
    assert run_cell(parameter_cell) is None and run_cell(check_cell) is None
    run_cell(re.sub(r"(?m)^source = .*", 'sorce = "mine.csv"', parameter_cell))
    assert "No parameter is called sorce. Did you mean source?" in run_cell(check_cell)
    assert "sorce" in run_cell(check_cell)
    assert run_cell(parameter_cell) is None and run_cell(check_cell) is None


@pytest.mark.parametrize("chapter", chapter_names())
def test_chapter_rejects_a_mistyped_parameter(run_cell, chapter):
    parameter_cell, check_cell = read_parameter_cells(chapter)
    name = re.search(r"(?m)^(\w+) = ", parameter_cell)[1]
    run_cell(re.sub(rf"(?m)^{name} = ", f"{name}x = ", parameter_cell))
    assert f"No parameter is called {name}x." in run_cell(check_cell)


@pytest.mark.parametrize("chapter", chapter_names())
def test_chapter_has_valid_file_links_and_no_myst_syntax(chapter):
    prose = "\n".join(map(extract_prose, read_cells(chapter)))
    assert not re.findall(r"\{[a-z:]+\}`|^:::", prose, re.MULTILINE)
    for path in re.findall(r"\]\(([\w./-]+)(?:#[^)]*)?\)", prose):
        assert (ROOT / "notebooks" / path).is_file(), path


@pytest.fixture
def lab_server(tmp_path):
    """JupyterLab as ``make lab`` starts it, on a copy of the book. Yields its base URL and token."""
    for directory in ("book", "notebooks"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    shutil.copy(ROOT / "tools/lab-overrides.json", tmp_path / "overrides.json")
    isolated_directories = ("RUNTIME_DIR", "CONFIG_DIR", "DATA_DIR")
    environment = ENVIRONMENT | {
        f"JUPYTER_{name}": str(tmp_path / name) for name in isolated_directories
    }
    command = [
        Path(sys.executable).with_name("jupyter-lab"),
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--LabApp.app_settings_dir={tmp_path}",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        try:
            while not (servers := list(list_running_servers(tmp_path / "RUNTIME_DIR"))):
                assert server.poll() is None, "JupyterLab did not start"
                time.sleep(0.2)
            yield servers[0]["url"], servers[0]["token"]
        finally:
            server.terminate()


def test_manual_link_opens_in_the_markdown_viewer(browser, lab_server):
    base_url, token = lab_server
    page = browser.new_page(viewport=DESKTOP_VIEWPORT)
    page.set_default_timeout(90_000)
    page.route(lambda url: not url.startswith(base_url), lambda route: route.abort())
    page.goto(f"{base_url}lab/tree/notebooks/own-network.ipynb?token={token}")
    page.locator(".jp-Notebook a[href*='book/data.md']").first.click()
    page.locator(".jp-MarkdownViewer h1", has_text="Reading your data").wait_for()
    page.close()
