"""Rewrite the committed verdicts and headline figures of all chapters, or of those named."""

import json
import statistics
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import nbformat

from chapters import ROOT, execute_all, run_papermill
from recorded import extract_claims

EXPECTED = ROOT / "tests" / "book" / "expected"
_OTHER_SEEDS = (1, 2, 3, 4)  # the book itself is built with seed 0
_STANDARD_DEVIATIONS = 3
_MIN_RELATIVE_TOLERANCE = 1e-3  # for rounding, in figures that no seed affects

type Results = dict[str, dict]  # by a claim's key: its verdict and its figures


def extract_results(notebook: nbformat.NotebookNode) -> Results:
    results = {}
    for claim in extract_claims(notebook):
        results[claim["key"]] = {"verdict": claim["verdict"], "figures": claim["figures"]}
        if claim["close_call"]:
            results[claim["key"]]["close_call"] = True
    return results


def read_expected(chapter: str) -> Results:
    path = EXPECTED / f"{chapter}.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def _is_close(expected: dict, actual: dict) -> bool:
    if expected["value"] is None or actual["value"] is None:
        return expected["value"] == actual["value"]
    return round(abs(actual["value"] - expected["value"]), 12) <= expected["tolerance"]


def describe_changes(expected: Results, actual: Results) -> Iterator[str]:
    """Describe each claim that was added or removed, and each verdict or figure that changed."""
    for key in sorted(expected.keys() ^ actual.keys()):
        yield f"{key}: {'added' if key in actual else 'removed'}"
    for key in sorted(expected.keys() & actual.keys()):
        old, new = expected[key], actual[key]
        if old["verdict"] != new["verdict"] and not old.get("close_call"):
            yield f"{key}: was {old['verdict']}, is {new['verdict']}"
        for name in sorted(old["figures"].keys() | new["figures"].keys()):
            old_figure, new_figure = old["figures"].get(name), new["figures"].get(name)
            if not (old_figure and new_figure):
                yield f"{key}: figure {name} was {'added' if new_figure else 'removed'}"
            elif not _is_close(old_figure, new_figure):
                yield f"{key}: {name} was {old_figure['value']}, is {new_figure['value']}"


def _run_with_seed(chapter: str, seed: int) -> Results:
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory, f"{chapter}.ipynb")
        run_papermill(ROOT / "notebooks" / output.name, output, "-p", "seed", str(seed))
        return extract_results(nbformat.read(output, 4))


def set_tolerances(results: Results, replicates: list[Results]) -> None:
    """Set each figure's tolerance from its standard deviation over ``results`` and ``replicates``."""
    for key, claim in results.items():
        for name, figure in claim["figures"].items():
            if figure["value"] is None:
                continue
            samples = [
                run.get(key, {}).get("figures", {}).get(name, {}).get("value")
                for run in [results, *replicates]
            ]
            values = [value for value in samples if value is not None]
            tolerance = max(
                _STANDARD_DEVIATIONS * statistics.stdev(values) if len(values) > 1 else 0,
                _MIN_RELATIVE_TOLERANCE * abs(figure["value"]),
                figure["tolerance"],
            )
            figure["value"] = float(f"{figure['value']:.5g}")
            figure["tolerance"] = float(f"{tolerance:.2g}")


def write_expected(chapter: str, results: Results) -> None:
    for change in describe_changes(read_expected(chapter), results):
        print(f"{chapter}: {change}")
    path = EXPECTED / f"{chapter}.json"
    if not results:
        path.unlink(missing_ok=True)
        return
    path.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def main(chapters: list[str]) -> None:
    for chapter, notebook in execute_all(chapters).items():
        if results := extract_results(notebook):
            with ThreadPoolExecutor(2) as pool:
                replicates = list(pool.map(partial(_run_with_seed, chapter), _OTHER_SEEDS))
            set_tolerances(results, replicates)
        write_expected(chapter, results)


if __name__ == "__main__":
    main(sys.argv[1:])
