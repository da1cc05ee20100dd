"""Runs a command in a child process, since no handler outlives a plugin's crash or native exit."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from os import _exit as leave  # before the journal traces it
from pathlib import Path
from typing import NoReturn

from samehand import crashes

FORKS = sys.platform == "linux" and hasattr(os, "memfd_create")  # elsewhere forking is unsafe
_FOLDER = "SAMEHAND_SUPERVISOR"  # tells a spawned child where its journal is
_PR_SET_PDEATHSIG = 1


def supervise() -> None:
    """Returns in the child. The parent exits as the child does, or with 1 if that was cut short."""
    if folder := os.environ.pop(_FOLDER, None):
        threading.Thread(target=_die_with_parent, args=[folder], daemon=True).start()
        journal = os.open(Path(folder, "journal"), os.O_WRONLY | os.O_APPEND)
    else:
        # A fork keeps only this thread, and polars would wait for its others for ever.
        is_fresh = "polars" not in sys.modules and threading.active_count() == 1
        journal = _fork() if FORKS and is_fresh else _spawn()
    crashes.keep_journal(journal)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _once_per_press())


def _fork() -> int:
    import fcntl

    journal, parent = os.memfd_create("journal"), os.getpid()
    fcntl.fcntl(journal, fcntl.F_SETFL, os.O_APPEND)
    if child := os.fork():
        status = _wait(child, lambda: os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        leave(_exit_code(os.pread(journal, os.fstat(journal).st_size, 0), status))
    import ctypes

    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        leave(1)
    return journal


def _spawn() -> NoReturn:
    import subprocess
    import tempfile

    from filelock import FileLock

    with tempfile.TemporaryDirectory() as folder, FileLock(Path(folder, "alive")):
        (journal := Path(folder, "journal")).touch()
        same = {_FOLDER: folder, "PYTHONPATH": os.pathsep.join(sys.path)}
        line = [sys.executable, "-P", "-m", "samehand", *sys.argv[1:]]
        child = subprocess.Popen(line, env=os.environ | same, close_fds=False)
        status = _wait(child.pid, child.wait)
        sys.exit(_exit_code(journal.read_bytes(), status))


def _die_with_parent(folder: str) -> None:
    from filelock import FileLock

    with FileLock(Path(folder, "alive")):  # the system frees it however the parent ends
        leave(1)


def _wait(child: int, status: Callable[[], int]) -> int:
    def pass_on(*_: object) -> None:
        if os.name == "posix":  # a Windows console tells every process
            with suppress(ProcessLookupError):
                os.kill(child, signal.SIGINT)

    before = signal.signal(signal.SIGINT, pass_on)
    try:
        return status()
    finally:
        signal.signal(signal.SIGINT, before or signal.SIG_DFL)


def _once_per_press() -> Callable[..., None]:
    """Ctrl-C comes twice: from the terminal and from the parent."""
    last = -1.0

    def interrupt(*_: object) -> None:
        nonlocal last
        if time.monotonic() > last + 0.5:
            last = time.monotonic()
            raise KeyboardInterrupt

    return interrupt


def _exit_code(journal: bytes, status: int) -> int:
    text = journal.decode(errors="replace").replace("\r", "")
    code = crashes.finished_with(text)
    if code or code == status == 0:
        return code
    if status == -signal.SIGINT:  # before the child was ready for it
        return 130
    from samehand.cli.output import note

    note(crashes.explain(text, status))
    return 1
