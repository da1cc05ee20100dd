"""Results go to standard output; notes and errors go to standard error."""

from __future__ import annotations

import errno
import io
import logging
import os
import re
import shutil
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from samehand.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from samehand.reports.tables import Table

T = TypeVar("T")


class _Stream(io.TextIOWrapper):
    """Drops what is written once its reader has gone, so the command ends as it would have."""

    def write(self, text: str) -> int:
        try:
            super().write(text)
            self.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows's
                raise OSError(error.errno, error.strerror, "Standard output") from None
        return len(text)


@contextmanager
def own_streams() -> Iterator[None]:
    """Leaves `sys.stdout`, within this block, as the only way to standard output.

    What native code or a subprocess prints, even as the process ends, goes to standard error.
    """
    results, notes = os.fdopen(os.dup(1), "wb"), os.fdopen(2, "wb", closefd=False)
    os.dup2(2, 1)
    encoding = getattr(sys.stderr, "encoding", None)
    sys.stdout = sys.stderr = _Stream(notes, encoding, "backslashreplace")
    with _Stream(results, "utf-8", "surrogateescape") as stream, redirect_stdout(stream):
        yield


def note(text: str) -> None:
    # The stream is looked up each time, since a progress bar replaces it while it is shown.
    with suppress(OSError):
        print("samehand:", re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text), file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(self.format(record))


@contextmanager
def notes_on_stderr() -> Iterator[None]:
    log, handler = logging.getLogger("samehand"), _Notes()
    log.setLevel(logging.DEBUG if os.environ.get("SAMEHAND_DEBUG") else logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


def screen() -> tuple[int, bool]:
    """Standard output's width, and whether it takes colour."""
    width, terminal = 80, sys.stdout.isatty()
    if terminal:
        with suppress(OSError):
            width = shutil.get_terminal_size(os.get_terminal_size(sys.stdout.fileno()))[0] or width
    return width, terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def quietly(verb: Callable[..., T], *arguments: Any, **keywords: Any) -> T:
    """Calls a verb with what plugins print sent to standard error, where it spoils no table."""
    with redirect_stdout(sys.stderr):
        return verb(*arguments, **keywords)


def show(
    frame: pl.DataFrame | None, format: str, tables: Sequence[Table] | None = None, **wording: Any
) -> None:
    from samehand.reports.formats import render

    width, colour = screen()
    sys.stdout.write(quietly(render, frame, format, tables, width, colour, **wording))


def check_drawing(arguments: Namespace) -> None:
    """Before a run, which may be long."""
    if arguments.output and not arguments.figure:
        raise InputError("--output is the file of a --figure. For the table, redirect with >.")
    if arguments.figure and not arguments.output and arguments.format != "table":
        raise InputError(f"A --figure beside --format {arguments.format} needs an --output file.")


def show_figure(
    arguments: Namespace, suite: Any, results: str | None, task: Any = None, system: Any = None
) -> None:
    """Saves it in --output, or else sketches it. `suite` may be a frame."""
    from samehand.reports.figures.drawing import figure
    from samehand.reports.figures.tasks import stored_charts
    from samehand.reports.figures.terminal import sketch

    if arguments.output:
        style = {name: getattr(arguments, name) for name in ("title", "width", "output")}
        figure(arguments.figure, suite, task=task, system=system, results=results, **style)
    else:
        charts = stored_charts(arguments.figure, suite, task, system, results)
        sys.stdout.write("\n".join(sketch(chart, *screen()) for chart in charts))


def show_results(frame: pl.DataFrame, arguments: Namespace) -> int:
    """Prints the rows of a run, draws them if asked, and returns its exit code."""
    from samehand.evaluation.store import Store
    from samehand.reports.details import tables_with_details

    flat = arguments.format in ("json", "csv")
    tables = [] if flat else quietly(tables_with_details, frame, Store(arguments.results))
    show(frame, arguments.format, tables, caption=arguments.caption, label=arguments.label)
    statuses = set(frame["status"])
    if arguments.figure and "ok" in statuses:
        show_figure(arguments, frame, arguments.results)
    return 1 if "failed" in statuses else 2 if "refused" in statuses else 0


def show_plain(frame: pl.DataFrame, format: str, title: str) -> None:
    """Prints a frame whose columns are not metrics."""
    from samehand.reports.tables import Cell, Table

    def text(value: object) -> str:
        return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)

    rows = [[Cell(text(value)) for value in row] for row in frame.iter_rows()]
    labels = max(i + 1 for i, kind in enumerate(frame.dtypes) if not kind.is_numeric())
    show(frame, format, [Table(title, frame.columns, rows, labels=labels)])
