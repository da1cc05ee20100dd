"""Write the stored results as one HTML page, or draw one figure. Nothing is run."""

from argparse import ArgumentParser, Namespace

import samehand
from samehand.cli import options
from samehand.cli.output import show_figure

_SHARED = ("task", "system", "results")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("suite", nargs="?", metavar="SUITE", help="only this suite's results, or this task's")
    add(
        "--output",
        metavar="FILE",
        help="the page (default: results/report.html), or the figure as .svg, .pdf or .png",
    )
    add(
        "--unredacted", action="store_true", help="keep folders and participants' names in the page"
    )
    options.add(parser, *options.DRAWING, *_SHARED)


def main(arguments: Namespace) -> int:
    chosen = options.keywords(arguments, "suite", *_SHARED)
    if not arguments.figure:
        print(samehand.report(**chosen, output=arguments.output, unredacted=arguments.unredacted))
        return 0
    show_figure(arguments, **chosen)
    if arguments.output:
        print(arguments.output)
    return 0
