"""Serve a study that records typing and pointing, in a folder that `compare` and `enrol` read."""

from argparse import SUPPRESS, ArgumentParser, Namespace

import samehand


def configure(parser: ArgumentParser) -> None:
    parser.argument_default = SUPPRESS  # the function's own defaults apply
    add = parser.add_argument
    add("folder", metavar="FOLDER", help="where recordings go, made if it is new")
    add("--host", metavar="ADDRESS", help="default: 127.0.0.1, this machine only")
    add("--port", type=int, metavar="N", help="default: 8000; 0 takes any free port")
    add("--rounds", type=int, metavar="N", help="rounds in a visit (default: 10)")
    add("--consent", metavar="FILE", help="your consent wording, as plain text")
    add("--texts", metavar="FILE", help="your texts to copy, one a line")
    add("--pictures", metavar="DIR", help="your pictures, in one subfolder for each category")
    add("--erase", metavar="CODE", help="erase this participant's recordings, and exit")


def main(arguments: Namespace) -> int:
    samehand.collect(**vars(arguments))
    return 0
