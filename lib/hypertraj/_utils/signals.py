"""Protection of short critical sections from SIGINT."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def _replace_interrupt_handler(handler: signal._HANDLER) -> Iterator[None]:
    """Install ``handler`` for the block, where Python allows that and can restore the previous one."""
    previous_handler = signal.getsignal(signal.SIGINT)
    if previous_handler is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous_handler)


@contextmanager
def defer_interrupt() -> Iterator[None]:
    """Deliver a SIGINT that arrives during the block after it."""
    received_signals = []
    try:
        with _replace_interrupt_handler(lambda number, _: received_signals.append(number)):
            yield
    finally:
        if received_signals:
            signal.raise_signal(signal.SIGINT)


@contextmanager
def ignore_interrupt() -> Iterator[None]:
    """Ignore SIGINT during the block. Subprocesses that start in it go on ignoring it."""
    with _replace_interrupt_handler(signal.SIG_IGN):
        yield
