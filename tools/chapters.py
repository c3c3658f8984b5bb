"""Execute chapters with papermill, and reuse the last run if none of its inputs has changed."""

import hashlib
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distributions
from pathlib import Path

import nbformat
import yaml

from hypertraj.chapter.display import SITE_BUILD_ENV_VAR

ROOT = Path(__file__).parents[1]
RUNS = ROOT / "_build" / "runs"
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",  # this Python's kernel
    "OPENBLAS_NUM_THREADS": "1",  # chapters run in parallel, where idle BLAS threads would spin
    "PYTHONUTF8": "1",  # subprocess output is decoded as UTF-8 in every locale
}
# Appended as the last cell: prints the library files that the chapter imported.
MODULE_PROBE_SOURCE = """
import json, sys
files = [m.__file__ for n, m in list(sys.modules.items()) if n.split(".")[0] == "hypertraj"]
print(json.dumps({"modules": sorted(files)}))
"""


def compute_fingerprint(source: Path, modules: list[str]) -> str:
    """Hash the notebook ``source``, ``modules``, the data files and the installed package versions."""
    digest = hashlib.sha256()
    bundled_files = sorted(ROOT.glob("lib/**/data/*"))
    for path in [source, Path(__file__), *map(Path, modules), *bundled_files]:
        digest.update(path.read_bytes() if path.is_file() else b"missing")
    for package in sorted(
        f"{distribution.name} {distribution.version}" for distribution in distributions()
    ):
        digest.update(package.encode())
    if data_directory := os.environ.get("HYPERTRAJ_DATA"):  # too large to hash, so use mtimes
        for path in sorted(Path(data_directory).rglob("*")):
            digest.update(f"{path} {path.stat().st_mtime_ns}".encode())
    return digest.hexdigest()


def _is_unchanged(source: Path, record_path: Path) -> bool:
    if not record_path.exists():
        return False
    last_run = json.loads(record_path.read_text())
    return last_run["fingerprint"] == compute_fingerprint(source, last_run["modules"])


def run_papermill(source: Path, result: Path, *options: str) -> None:
    """Execute ``source`` into ``result``, with ``MODULE_PROBE_SOURCE`` appended as the last cell."""
    notebook = nbformat.read(source, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(MODULE_PROBE_SOURCE))
    nbformat.write(notebook, result)
    command = [sys.executable, "-m", "papermill", result, result, "--cwd", source.parent, *options]
    environment = ENVIRONMENT | {SITE_BUILD_ENV_VAR: "1"}
    completed = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
    if completed.returncode:
        raise SystemExit(f"{source.name} failed:\n{completed.stderr[-4000:]}")


def _is_progress_bar(output: nbformat.NotebookNode) -> bool:
    if output.get("name") != "stderr":
        return False
    return output.text.startswith("\r") or not output.text.strip()


def execute(source: Path) -> nbformat.NotebookNode:
    """Return the notebook ``source`` with its outputs, from the last run if that is up to date."""
    result_path = RUNS / source.name
    record_path = result_path.with_suffix(".json")
    if result_path.exists() and _is_unchanged(source, record_path):
        print(f"{source.stem}: unchanged", flush=True)
        return nbformat.read(result_path, 4)

    RUNS.mkdir(parents=True, exist_ok=True)
    record_path.unlink(missing_ok=True)
    started = time.perf_counter()
    run_papermill(source, result_path)
    seconds = time.perf_counter() - started

    notebook = nbformat.read(result_path, 4)
    probe_cell = notebook.cells.pop()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not _is_progress_bar(output)]
    nbformat.write(notebook, result_path)

    run_record = json.loads(probe_cell.outputs[0].text)
    run_record["seconds"] = seconds
    run_record["fingerprint"] = compute_fingerprint(source, run_record["modules"])
    record_path.write_text(json.dumps(run_record))
    print(f"{source.stem}: {seconds:.0f} s", flush=True)
    return notebook


def chapter_names() -> list[str]:
    """List the chapters in the book's order."""
    parts = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))["parts"]
    files = [Path(chapter["file"]) for part in parts for chapter in part["chapters"]]
    return [file.name for file in files if file.parent.name == "notebooks"]


def execute_all(names: list[str]) -> dict[str, nbformat.NotebookNode]:
    """Execute the chapters in ``names``, or all if it is empty, two at a time."""
    names = names or chapter_names()
    with ThreadPoolExecutor(2) as pool:
        executed = pool.map(execute, [ROOT / "notebooks" / f"{name}.ipynb" for name in names])
        return dict(zip(names, executed, strict=True))


if __name__ == "__main__":
    execute_all(sys.argv[1:])
