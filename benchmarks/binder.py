"""Memory of each chapter's kernel, and of the three largest open together under JupyterLab."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil
from nbclient import NotebookClient

from timing import print_table

NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
BINDER_LIMIT_MB = 2000
SAMPLING_SECONDS = 0.05


def measure_child_memory() -> float:
    """Return the proportional set size of all child processes in MB: shared pages count once."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):  # it has exited since it was listed
            total += child.memory_full_info().pss
    return total / 1e6


def measure_open_chapters(paths: list[Path], pool: ThreadPoolExecutor) -> tuple[float, float]:
    """Run chapters concurrently, and return the peak memory and that held by their idle kernels."""
    clients = [NotebookClient(nbformat.read(path, 4), timeout=None) for path in paths]
    futures = [pool.submit(client.execute, cleanup_kc=False, cwd=NOTEBOOKS) for client in clients]
    peak_mb = 0.0
    while wait(futures, timeout=SAMPLING_SECONDS).not_done:
        peak_mb = max(peak_mb, measure_child_memory())
    idle_mb = measure_child_memory()
    for future, client in zip(futures, clients, strict=True):
        future.result()
        psutil.Process(client.km.provisioner.pid).kill()
    return max(peak_mb, idle_mb), idle_mb


def main() -> None:
    with ThreadPoolExecutor(3) as pool:
        usage_by_chapter = {
            path: measure_open_chapters([path], pool) for path in sorted(NOTEBOOKS.glob("*.ipynb"))
        }
        largest_chapters = sorted(usage_by_chapter, key=usage_by_chapter.get)[-3:]
        command = [
            sys.executable,
            "-m",
            "jupyterlab",
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
        ]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as server:
            try:
                peak_mb, idle_mb = measure_open_chapters(largest_chapters, pool)
            finally:
                server.terminate()
    rows = [
        {"chapter": path.stem, "peak MB": usage[0], "idle MB": usage[1]}
        for path, usage in usage_by_chapter.items()
    ]
    print_table("One chapter", rows)
    names = ", ".join(path.stem for path in largest_chapters)
    row = {
        "chapters": names,
        "peak MB": peak_mb,
        "idle MB": idle_mb,
        "met": peak_mb < BINDER_LIMIT_MB,
    }
    print_table("The three largest, run at once, with the JupyterLab server", [row])


if __name__ == "__main__":
    main()
