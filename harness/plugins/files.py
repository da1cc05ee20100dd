"""Loads a plugin from a plain .py file."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib import import_module, invalidate_caches
from importlib.util import cache_from_source, resolve_name
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import TypeVar

from samehand.crashes import at_work
from samehand.errors import InputError
from samehand.plugins.syntax import parsed

T = TypeVar("T")
MODULE_PREFIX = "samehand_file_"
# Since `forget`, by the name of each plugin file's module: the helpers that it imports.
_loaded: dict[str, list[str]] = {}
_late: dict[str, dict[str, ModuleType]] = {}  # those that it imports inside functions
_contested: set[str] = set()  # the names that helpers in two folders have
_folders: list[Path] = []
LOCK = RLock()  # jobs on threads may name a view at once


class BrokenPlugin(Exception):
    """A plugin's own code raised an error while it was being imported, or its files are absent."""

    @classmethod
    def of(cls, name: str, error: BaseException) -> "BrokenPlugin":
        return cls(f"{name}: {type(error).__name__}: {error}")


def forget() -> None:
    """Each command runs plugin files anew, since they may read weights as they are imported."""
    _loaded.clear()
    _late.clear()
    _contested.clear()
    _folders.clear()


def look_in(folder: Path) -> None:
    """Until `forget`, import paths are looked for here first."""
    _folders.append(folder.resolve())


def folders() -> list[Path]:
    return [*_folders, Path.cwd()]


def loaded() -> set[str]:
    """The modules that were run since `forget`."""
    return {*_loaded, *(helper for each in _loaded.values() for helper in each)}


def check_helpers(modules: Iterable[str]) -> None:
    """Refuses a plugin whose late import would get another plugin's file of that name."""
    for name in modules:
        for helper, module in _late.get(name, {}).items():
            if sys.modules.get(helper) is not module:
                file = Path(str(sys.modules[name].__file__)).name
                raise InputError(f"Two plugins have a {helper}.py. Import it at the top of {file}.")


def load_module(path: Path) -> ModuleType:
    """The module's name is a digest of its source and of the files beside it that it imports."""
    if not path.is_file():
        raise InputError(f"There is no plugin file {path}.")
    source, path = path.read_bytes(), path.resolve()
    beside = helpers(path.parent, "", path)
    content = [bytes(path), source, *(file.read_bytes() for file in beside.values())]
    name = MODULE_PREFIX + hashlib.sha256(repr(content).encode()).hexdigest()[:16]
    with LOCK:
        if name not in _loaded:
            drop(beside)
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = str(path)
            with running(path, path.parent):
                drop_old_bytecode(beside.values())
                exec(compile(source, path, "exec"), vars(module))
                pin(name, beside)
            remember(name, beside)
        return sys.modules[name]


def drop(beside: Mapping[str, Path]) -> None:
    """Unloads an earlier version of each helper, or another folder's file of that name."""
    current = loaded()
    for name, file in beside.items():
        held = getattr(sys.modules.pop(name, None), "__file__", None)
        if held and name in current and Path(held) != file:
            _contested.add(name)


def contested(modules: Iterable[str]) -> bool:
    """Whether their names no longer tell which files a plugin was made from."""
    return not _contested.isdisjoint(modules)


@contextmanager
def running(file: Path, folder: Path | None) -> Iterator[None]:
    """For a block that runs a plugin's file, whose imports are first looked for in `folder`."""
    added = [str(folder)] if folder else []
    sys.path[:0] = added
    caching, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        invalidate_caches()
        with at_work(file.name):
            yield
    except (Exception, SystemExit) as error:
        raise BrokenPlugin.of(file.name, error) from error
    finally:
        sys.dont_write_bytecode = caching
        for entry in added:
            sys.path.remove(entry)


def drop_old_bytecode(sources: Iterable[Path | None]) -> None:
    """Python's own check misses an edit of the same size within one second."""
    for file in filter(None, sources):
        with suppress(OSError):
            if (cache := Path(cache_from_source(file))).stat().st_mtime <= file.stat().st_mtime:
                cache.unlink()


def pin(name: str, beside: Iterable[str]) -> None:
    """Imports helpers now, since by the time that a function asks, they may have been edited."""
    late = [helper for helper in beside if helper not in sys.modules]
    _late[name] = {helper: import_module(helper) for helper in late}


def remember(name: str, others: Iterable[str]) -> None:
    _loaded[name] = list(others)


def imports(name: str, file: Path) -> list[str]:
    """Every module that a source file may import. One that does not parse fails when it is run."""
    package, found = name if file.name == "__init__.py" else name.rpartition(".")[0], []
    with suppress(SyntaxError, ValueError, ImportError):
        for node in ast.walk(parsed(file.read_bytes())):
            if isinstance(node, ast.Import):
                found += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and (package or not node.level):
                base = resolve_name("." * node.level + (node.module or ""), package)
                found += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return found


def dots(file: Path) -> int:
    """The most that one of its relative imports starts with."""
    with suppress(SyntaxError, ValueError):
        nodes = ast.walk(parsed(file.read_bytes()))
        return max((node.level for node in nodes if isinstance(node, ast.ImportFrom)), default=0)
    return 0


def find(folder: Path, module: str) -> Path | None:
    place = folder.joinpath(*module.split("."))
    return next(filter(Path.is_file, (place / "__init__.py", place.with_suffix(".py"))), None)


def helpers(folder: Path, module: str, path: Path) -> dict[str, Path]:
    """The other modules under `folder` that this one reaches by imports."""
    found: dict[str, Path] = {}
    pending = [module, *imports(module, path)]
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if name and name not in found and top not in (*sys.stdlib_module_names, "samehand"):
            pending += [name.rpartition(".")[0]]
            if file := find(folder, name):
                found[name] = file
                pending += imports(name, file)
    return {name: file for name, file in sorted(found.items()) if file != path}


def only_plugin(module: ModuleType, path: str, kinds: tuple[type[T], ...]) -> type[T]:
    """The one plugin class that a file defines, apart from its base classes."""
    defined = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, kinds)
        if value.__module__ == module.__name__
    }
    leaves = defined - {base for plugin in defined for base in plugin.__mro__[1:]}
    if len(leaves) != 1:
        wanted = " or ".join(f"samehand.{kind.__name__}" for kind in kinds)
        advice = f" Name one: {path}:{min(leaf.__name__ for leaf in leaves)}" if leaves else ""
        raise InputError(
            f"{Path(path)} must define one subclass of {wanted}; it has {len(leaves)}.{advice}"
        )
    return leaves.pop()
