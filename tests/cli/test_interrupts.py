import os
import signal
import subprocess
import sys

import pytest

from hypertraj._utils import files

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs process groups")

# Runs a command whose `function` announces itself, and then blocks for ever after its setup.
SCRIPT = """
import signal, sys, threading
from hypertraj.analysis import pipeline
from hypertraj.cli import main
from hypertraj.report import results
from hypertraj.tracking import cache, executors

def block(*_, **__):
    print("ready", flush=True)
    threading.Event().wait()

{setup}
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""
SETUPS = {
    "thread": "pipeline.study_motion = block",
    "processes": "executors._MULTIPROCESSING_MIN_LINKS = 0; cache.EmbeddingCache.write = block",
    "saving": "results.write_csv = block",
}


@pytest.mark.parametrize("stage", SETUPS)
def test_interrupt_prints_one_line_and_leaves_no_files(tmp_path, stage):
    output_directory = tmp_path / "out"
    output_directory.mkdir()
    arguments = ["analyze", "usair-2001", "--every", "1M", "--no-steady", "-j", "2", "-q"]
    script = SCRIPT.format(setup=SETUPS[stage])
    with subprocess.Popen(
        [sys.executable, "-c", script, *arguments, "-o", output_directory],
        env=os.environ | {"HYPERTRAJ_CACHE": str(tmp_path / "cache")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            os.killpg(process.pid, signal.SIGINT)  # as a terminal does
            # The pipes close only when every worker has exited too.
            _, errors = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == 130
    assert errors.splitlines() == ["interrupted"]
    assert list(output_directory.iterdir()) == []


def test_interrupt_during_commit_is_delivered_after_it(tmp_path, monkeypatch):
    rename_with_rollback = files._rename_with_rollback

    def interrupt_then_rename(renames):
        signal.raise_signal(signal.SIGINT)
        rename_with_rollback(renames)

    monkeypatch.setattr(files, "_rename_with_rollback", interrupt_then_rename)
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with (
            pytest.raises(KeyboardInterrupt),
            files.stage_output_file(tmp_path / "a.txt", overwrite=False) as path,
        ):
            path.write_text("new")
    finally:
        signal.signal(signal.SIGINT, previous_handler)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]
