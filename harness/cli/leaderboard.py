"""Rank the stored results, per task and overall. Nothing is run."""

from argparse import ArgumentParser, Namespace

import samehand
from samehand.cli import options
from samehand.cli.output import show


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("suite", nargs="?", metavar="SUITE", help="only this suite's results")
    options.add(parser, "task", "format", "results")


def main(arguments: Namespace) -> int:
    from samehand.reports.ranking import leaderboard_tables

    frame = samehand.leaderboard(arguments.suite, task=arguments.task, results=arguments.results)
    show(frame, arguments.format, leaderboard_tables(frame))
    return 0
