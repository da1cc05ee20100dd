"""Progress bars on a terminal: one for a run, and below it one for each long fit."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_lock = Lock()


@contextmanager
def bar(total: float, shown: bool = True) -> Iterator[Callable[[str, float], None]]:
    """Gives a function to call with what is being done, and how much more of `total` is."""
    if not (shown and sys.stderr and sys.stderr.isatty()):
        yield lambda label, advance: None
        return
    with _lock:
        display = _display()
        task = display.add_task("", total=total)
        is_first = len(display.task_ids) == 1
        display.start()
    try:
        yield lambda label, advance: display.update(task, description=label, advance=advance)
    finally:
        with _lock:
            display.update(task, visible=False)
            if is_first:  # a fit that outlives an interrupted run is shown no longer
                display.stop()
                _display.cache_clear()


@cache
def _display() -> "Progress":
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(30),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description:.34}", markup=False),
    )
    return progress.Progress(*columns, console=Console(stderr=True), transient=True)
