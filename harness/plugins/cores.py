"""Lets one long fit work on more than one core, within what the run may use."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

ALLOWED: ContextVar[int] = ContextVar("the cores of the run that this thread works for")


def available() -> int:
    own = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return ALLOWED.get(own or 1)


@contextmanager
def side_by_side(most: int) -> Iterator[Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]]:
    """A `map` over up to `most` items at once. Its results do not depend on the cores."""
    if (others := min(most, available()) - 1) < 1:
        yield lambda work, items: list(map(work, items))
        return

    def mapped(work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        rest = pool.map(work, items[1:])
        return [work(items[0]), *rest]

    with ThreadPoolExecutor(others) as pool:
        yield mapped
