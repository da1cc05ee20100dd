"""The clock behind a row's `seconds`. It stands still while a thread imports, compiles or waits."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

T = TypeVar("T")


class _Clock(threading.local):
    pauses = 0  # that are open
    stood = 0.0  # seconds in those that have ended
    shown = 0.0  # during a pause

    def read(self) -> float:
        return self.shown if self.pauses else time.perf_counter() - self.stood

    def stop(self, *_: object) -> None:
        self.shown = self.read()
        self.pauses += 1

    def resume(self, *_: object) -> None:
        if self.pauses:  # numba may have begun before anyone listened
            self.stood = time.perf_counter() - self.shown
            self.pauses -= 1


_CLOCK = _Clock()


def now() -> float:
    """Seconds, to set against another reading in the same thread."""
    _heed_numba()
    return _CLOCK.read()


@contextmanager
def paused() -> Iterator[None]:
    """For what is no part of a system's work, such as a slow import."""
    _CLOCK.stop()
    try:
        yield
    finally:
        _CLOCK.resume()
    _heed_numba()


def running(work: Callable[[], T]) -> T:
    """Counts the work although the innermost pause is around it."""
    _CLOCK.resume()
    try:
        return work()
    finally:
        _CLOCK.stop()


def _heed_numba() -> None:
    if "numba.core.dispatcher" in sys.modules:  # it is slow to import, and many systems need none
        _listen()


@cache
def _listen() -> None:
    """Numba takes one lock to compile a kernel or to load it from its cache."""
    from numba.core import event

    hooks = {"on_start": _CLOCK.stop, "on_end": _CLOCK.resume}
    event.register("numba:compiler_lock", type("Pauses", (event.Listener,), hooks)())
