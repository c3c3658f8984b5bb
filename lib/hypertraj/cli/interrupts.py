"""Ctrl-C in a command: remove temporary files, stop the workers, print one line and exit.

The handler exits directly. A KeyboardInterrupt would wait for running threads as it unwinds, and
prints a traceback if it is raised in a callback from LLVM or HDF5.
"""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import active_children
from typing import NoReturn

from hypertraj._utils.files import remove_temporary_paths

_EXIT_STATUS = 128 + signal.SIGINT
_STDERR_DESCRIPTOR = 2


def _exit_immediately(*_: object) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        for worker in active_children():
            worker.terminate()
        remove_temporary_paths()
        # On a terminal, first end the line that holds "^C" or a progress bar.
        prefix = b"\n" if os.isatty(_STDERR_DESCRIPTOR) else b""
        os.write(_STDERR_DESCRIPTOR, prefix + b"interrupted\n")
    finally:
        os._exit(_EXIT_STATUS)


@contextmanager
def exit_on_interrupt() -> Iterator[None]:
    """Handle SIGINT within the block, unless it is ignored, as in a script's background job."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    # joblib's resource tracker, a subprocess, would warn as it releases the workers' semaphores.
    warning_filters = [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"]
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, warning_filters))
    signal.signal(signal.SIGINT, _exit_immediately)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
