"""Notes the files that outside plugins read, such as weights: a result depends on those too."""

import os
import site
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from types import FrameType
from typing import Any

_FOLDERS = (sys.prefix, sys.base_prefix, site.getusersitepackages(), "/dev", "/proc", "/sys")
_SYSTEM = tuple(f"{folder}{os.sep}" for folder in _FOLDERS)
_NOT_DATA = (".pyc", ".nbi", ".nbc")
_WRITING = os.O_WRONLY | os.O_RDWR
_read: dict[str, dict[str, list[int] | None]] = {}  # by module: each file's stamp when it was read
_written: set[str] = set()  # a plugin's own log or cache is no input


def watch(module: str, *sources: os.PathLike[str]) -> None:
    """Starts afresh for a module that is about to be imported."""
    if not _read:
        sys.addaudithook(_note)
    _read[module] = {os.fspath(path): stamp_of(path) for path in sources}


def read_by(modules: Iterable[str]) -> dict[str, list[int] | None]:
    stamps = [dict(_read.get(module, {})) for module in modules]
    return {path: stamp for own in stamps for path, stamp in own.items() if path not in _written}


def unchanged(stamps: Mapping[str, list[int] | None]) -> bool:
    return all(stamp_of(path) == stamp for path, stamp in stamps.items())


def stamp_of(path: str | os.PathLike[str]) -> list[int] | None:
    with suppress(OSError):
        status = os.stat(path)  # noqa: PTH116
        return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
    return None


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not isinstance(arguments[0], str | os.PathLike):
        return
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__") not in _read:
        frame = frame.f_back
    if frame is None:
        return
    path = os.path.abspath(arguments[0])  # noqa: PTH100
    if arguments[2] & _WRITING:
        _written.add(path)
    elif not path.endswith(_NOT_DATA) and not path.startswith(_SYSTEM):
        _read[frame.f_globals["__name__"]][path] = stamp_of(path)
