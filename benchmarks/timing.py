"""Helpers for the benchmarks: timing, Markdown tables, and checks of performance targets."""

import compileall
import platform
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import hypertraj

CLI_PATH = Path(sys.executable).with_name("hypertraj")
# Binder and most laptops have AVX2 but not AVX-512. These restrict numba, NumPy and BLAS to it.
AVX2_ENVIRONMENT = {
    "NUMBA_CPU_NAME": "x86-64-v3",
    "NUMBA_CPU_FEATURES": "",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
}
IS_X86 = platform.machine() in ("x86_64", "AMD64")
MET_PREFIX = "Target met. "
MISSED_PREFIX = "Target MISSED. "


def compile_bytecode() -> None:
    """Compile as pip does; otherwise, under PYTHONDONTWRITEBYTECODE, each command parses the source."""
    compileall.compile_dir(Path(hypertraj.__file__).parent, quiet=1)


def measure_min_time(
    function: Callable[[], object], repeats: int = 5, max_seconds: float = 5.0
) -> float:
    """Return the minimum wall time of up to ``repeats`` calls; start none after ``max_seconds``."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < max_seconds:
        started = time.perf_counter()
        function()
        times.append(time.perf_counter() - started)
    return min(times)


def _format_cell(value: object) -> str:
    if pd.isna(value):
        return "–"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    if isinstance(value, int):
        return f"{value:,}"
    return str(value)


def report_target(description: str, actual: object, is_met: object) -> None:
    """Print whether a performance target was met. run.py keeps these lines out of the manual."""
    print(
        f"{MET_PREFIX if is_met else MISSED_PREFIX}{description}: {_format_cell(actual)}",
        flush=True,
    )


def _report_row_target(title: str, row: dict[str, object]) -> None:
    fields = [f"{name} {_format_cell(value)}" for name, value in row.items() if name != "met"]
    report_target(title, "; ".join(fields), row["met"])


def print_table(title: str, rows: list[dict[str, object]]) -> None:
    """Print ``rows`` as a Markdown table. The keys "target" and "met" go to ``report_target`` instead."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [name for name in names if name not in ("target", "met")]
    separator = ["---"] * len(columns)
    body = [[_format_cell(row.get(name)) for name in columns] for row in rows]
    if title != "Targets":
        print(f"\n### {title}\n")
        for cells in [columns, separator, *body]:
            print(f"| {' | '.join(cells)} |", flush=True)
    for row in rows:
        if not pd.isna(row.get("met")):
            _report_row_target(title, row)
