"""Status notices on stderr for long steps, printed without corrupting the progress bar."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

from hypertraj.compiled import COMPILATION_NOTICE, on_first_compile

_is_listening = ContextVar("is_listening", default=False)


def print_notice(notice: str) -> None:
    tqdm.write(notice, file=sys.stderr)


@contextmanager
def report_compilation(enabled: bool) -> Iterator[None]:
    """If ``enabled``, print a notice when the block first compiles a kernel. Nested uses print once."""
    if not enabled or _is_listening.get():
        yield
        return
    token = _is_listening.set(True)
    try:
        with on_first_compile(lambda: print_notice(COMPILATION_NOTICE)):
            yield
    finally:
        _is_listening.reset(token)
