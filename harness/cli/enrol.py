"""Add people to a folder of profiles, or remove them, and set its threshold for a chosen FAR."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace

import samehand
from samehand.cli import options
from samehand.cli.output import quietly, show_plain

_OWN: tuple[str, ...] = ("profiles", "data", "system", "far", "probe", "seed", "modality", "keys")
_OWN += ("remove", "session", "list_sessions", "refit", "checks")
_BACKGROUND = ("background", "different_people")
_SHARED = (*options.READING, "data_dir")


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "Defaults are for a new folder; an existing one keeps its settings."
    add = parser.add_argument
    add("profiles", metavar="PROFILES", help="the folder of profiles, made if it is new")
    add("data", nargs="?", metavar="DATA", help="recordings of the people to add")
    add("--system", metavar="S", help="the system that scores (default: recommended)")
    add("--far", type=float, metavar="RATE", help="the share of impostors let in (default: 0.01)")
    add("--probe", type=int, metavar="N", help="samples per decision (default: 1)")
    add("--seed", type=int, metavar="N", help="for random numbers (default: 0)")
    add("--remove", action="append", metavar="PERSON", help="erase this person's data")
    add("--session", action="append", metavar="NAME", help="with --remove: only this session")
    add("--list-sessions", action="store_true", help="show a row for each session")
    add("--keys", choices=("masked", "real"), help="real keeps what was typed (default: masked)")
    add("--checks", action=BooleanOptionalAction, help="reject replays and machines (default: on)")
    add("--refit", action="store_true", help="fit everyone again, not only those added")
    add("--modality", action="append", metavar="FILE", help="a kind of recording that they hold")
    options.add(parser, *_BACKGROUND)
    add("--no-background", dest="background", action="store_false", help="drop the folder's own")
    options.add(parser, *_SHARED, "format")


def main(arguments: Namespace) -> int:
    people = quietly(samehand.enrol, **options.keywords(arguments, *_OWN, *_BACKGROUND, *_SHARED))
    show_plain(people, arguments.format, f"Enrolled in {arguments.profiles}")
    return 0
