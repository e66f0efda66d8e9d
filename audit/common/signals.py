"""Lets a run that is told to stop clean up first: its copy of the rows, its drafts, its query on a server."""

import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_TERMINATING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_GRACE = 2  # seconds. `timeout` signals twice, and the second must not cut the cleaning up short


@contextmanager
def orderly_stop(ctrl_c: bool = False) -> Iterator[list[int]]:
    """A signal that would end the process at once unwinds the block as Ctrl-C does, and ends it then.
    A handler of the caller's own is left alone. Gives the signals that were received."""
    received: list[int] = []
    last = -float("inf")

    def stop(number: int, _frame: object) -> None:
        nonlocal last
        received.append(number)
        if time.monotonic() - last > _GRACE:
            last = time.monotonic()
            raise KeyboardInterrupt  # on which DuckDB and psycopg cancel their query

    numbers = [*_TERMINATING, signal.SIGINT] if ctrl_c else _TERMINATING
    before = {
        number: signal.signal(number, stop)
        for number in numbers
        if _may_handle() and signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler)
    }
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for caught in received:
            if caught != signal.SIGINT:
                signal.raise_signal(caught)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds Ctrl-C and a scheduler's signals back until the block ends."""
    held: list[int] = []
    before = {
        number: signal.signal(number, lambda caught, _frame: held.append(caught))
        for number in (signal.SIGINT, *_TERMINATING)
        if _may_handle() and signal.getsignal(number) is not None
    }
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for caught in held:
            signal.raise_signal(caught)


def _may_handle() -> bool:
    return threading.current_thread() is threading.main_thread()


def interrupted() -> int:
    """Says so, and gives the exit code."""
    with suppress(OSError):
        print("Stopped: interrupted.", file=sys.stderr)
    return 130  # as a shell reports SIGINT
