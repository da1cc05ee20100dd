"""Parses the command line and turns errors into exit codes. A verb's module loads on demand."""

import argparse
import atexit
import gc
import logging
import os
import sys
from functools import cache
from importlib import import_module
from typing import NoReturn

from samehand import __version__, crashes
from samehand.errors import InputError, unknown

# Each verb's module has `configure(parser)` and `main(arguments) -> exit code`.
VERBS = {
    "run": "run a suite (default: quick)",
    "compare": "compare systems on a dataset, file or folder",
    "score": "compute metrics from another system's score files",
    "check": "gate a suite against its baseline and limits",
    "leaderboard": "rank the stored results",
    "report": "write an HTML report or a figure of the stored results",
    "list": "show the plugins and suites, with their parameters",
    "conform": "check that a plugin keeps the rules",
    "data": "describe, fetch or generate data",
    "collect": "serve a study that records keyboard and mouse",
    "enrol": "keep profiles of people, with a threshold",
    "verify": "judge whether recordings are of the claimed person",
    "identify": "name the enrolled person behind recordings",
}
_EXITS = "exit codes: 0 done; 1 a plugin failed or the answer is no; 2 bad input"
log = logging.getLogger("samehand")


def main() -> NoReturn:
    # Jobs use the cores; the libraries under them must not start threads of their own.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Imports make many objects and little garbage; looking through them costs a tenth of a second.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    words = sys.argv[1:]
    _open_standard_files()
    os.dup2(_standard_output(), 1)  # an earlier call has left it turned to standard error
    if words and words[0] in VERBS and not {"collect", "-h", "--help"} & {words[0], words[-1]}:
        from samehand.cli.supervisor import supervise

        supervise()
    try:
        from samehand.cli.output import own_streams

        with own_streams():
            code = execute(words)
    except SystemExit as stop:  # from argparse
        code = int(stop.code or 0)
    except KeyboardInterrupt:
        print("samehand: interrupted; what had finished is kept.", file=sys.stderr, flush=True)
        crashes.finish(130)
        os._exit(130)  # without waiting for the jobs that are still running
    crashes.finish(code)
    sys.exit(code)


def _open_standard_files() -> None:
    """If one is closed, the next file to be opened would take its number, and what is printed."""
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)


@cache
def _standard_output() -> int:
    return os.dup(1)


def execute(words: list[str]) -> int:
    """Runs a command in this process and returns its exit code."""
    from samehand.cli.output import notes_on_stderr

    if not words or words[0] == "help":
        words = [*words[1:], "--help"]
    if words[0].startswith("-"):
        overview = _overview()
        overview.parse_known_args(words)  # exits on --help and --version
        overview.error(f"the command comes first, then options such as {words[0]}")
    arguments = None
    with notes_on_stderr():
        try:
            if words[0] not in VERBS:
                raise unknown("command", words[0], VERBS)
            verb = import_module(f"samehand.cli.{words[0]}")
            parser = argparse.ArgumentParser(f"samehand {words[0]}", description=verb.__doc__)
            verb.configure(parser)
            parse = parser.parse_args if words[0] == "data" else parser.parse_intermixed_args
            arguments = parse(words[1:])
            return int(verb.main(arguments))
        except InputError as error:
            log.error(error)
            return 2
        except OSError as error:
            path = error.filename2 or error.filename  # the second is where a draft was to go
            log.error(f"{path}: {error.strerror}." if path else error)
            return 2
        except (Exception, SystemExit) as error:  # a plugin may call sys.exit
            if isinstance(error, SystemExit) and arguments is None:
                raise
            from samehand.plugins.faults import explain

            log.debug("Traceback:", exc_info=error)
            log.error(explain(error))
            return 1


def _overview() -> argparse.ArgumentParser:
    verbs = "\n".join(f"  {name:<13}{summary}" for name, summary in VERBS.items())
    parser = argparse.ArgumentParser(
        "samehand",
        usage="samehand COMMAND [--help] ...",
        description=f"A benchmark and evaluation harness for behavioural biometrics.\n\n{verbs}",
        epilog=_EXITS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"samehand {__version__}")
    return parser
