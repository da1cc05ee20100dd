"""Write the stored results as one HTML page, or draw one figure. Nothing is run."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import samehand
from samehand.cli import options
from samehand.cli.output import screen
from samehand.errors import InputError
from samehand.files import write_whole
from samehand.reports import FIGURES

_SHARED = ("task", "system", "results")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("suite", nargs="?", metavar="SUITE", help="only this suite's results")
    add("--figure", choices=FIGURES, help="only this figure; without --output, in the terminal")
    add(
        "--output",
        type=Path,
        metavar="FILE",
        help="the page (default: results/report.html), or the figure as .svg, .pdf or .png",
    )
    options.add(parser, *_SHARED)


def main(arguments: Namespace) -> int:
    chosen, path = options.keywords(arguments, "suite", *_SHARED), arguments.output
    if not arguments.figure:
        print(samehand.report(**chosen, output=path))
    elif path:
        from samehand.reports.figures.drawing import FILES, encoded

        if (suffix := path.suffix.lower()[1:]) not in FILES:
            raise InputError(f"A figure is an .svg, .pdf or .png file, not {path.name}.")
        write_whole(path, encoded(samehand.figure(arguments.figure, **chosen), suffix))
        print(path)
    else:
        from samehand.reports.figures.tasks import stored_charts
        from samehand.reports.figures.terminal import sketch

        width, colour = screen()
        charts = stored_charts(arguments.figure, **chosen)
        sys.stdout.write("\n".join(sketch(chart, width, colour) for chart in charts))
    return 0
