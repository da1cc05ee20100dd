"""Rank the stored results, per task and overall. Nothing is run."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import samehand
from samehand.cli import options
from samehand.cli.output import quietly, show
from samehand.files import write_whole


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "suite", nargs="?", metavar="SUITE", help="only this suite's results, or this task's"
    )
    parser.add_argument("--output", type=Path, metavar="FILE", help="write to this file instead")
    options.add(parser, "task", "format", *options.WORDING, "results")


def main(arguments: Namespace) -> int:
    from samehand.evaluation.results import to_frame
    from samehand.evaluation.store import Store
    from samehand.reports.ranking import leaderboard_tables, ranked

    rows = quietly(ranked, arguments.suite, arguments.task, Store(arguments.results))
    flat = arguments.format in ("json", "csv")
    frame, tables = (to_frame(rows), []) if flat else (None, quietly(leaderboard_tables, rows))
    wording = options.keywords(arguments, *options.WORDING)
    if arguments.output:
        text = samehand.render(frame, arguments.format, tables, **wording)
        write_whole(arguments.output, text.encode())
    else:
        show(frame, arguments.format, tables, **wording)
    return 0
