"""Loads a plugin from a plain .py file."""

import hashlib
import sys
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from samehand.errors import InputError

T = TypeVar("T")
MODULE_PREFIX = "samehand_file_"


class BrokenPlugin(Exception):
    """A plugin's own code raised an error while it was being imported."""


def load_module(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"There is no plugin file {path}.")
    source = path.read_bytes()
    path = path.resolve()
    name = MODULE_PREFIX + hashlib.sha256(bytes(path) + source).hexdigest()[:16]
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # so that it can import the files beside it
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            # Compiled from source: bytecode caches miss a same-size edit within one second.
            exec(compile(source, path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise BrokenPlugin(f"{path.name}: {type(error).__name__}: {error}") from error
    return sys.modules[name]


def plugin_in_file(path: Path, kinds: tuple[type[T], ...]) -> type[T]:
    """The one plugin class that the file defines, apart from its base classes."""
    module = load_module(path)
    defined = {
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, kinds)
        if value.__module__ == module.__name__
    }
    leaves = defined - {base for plugin in defined for base in plugin.__mro__[1:]}
    if len(leaves) != 1:
        wanted = " or ".join(f"samehand.{kind.__name__}" for kind in kinds)
        raise InputError(f"{path} must define one subclass of {wanted}; it has {len(leaves)}.")
    return leaves.pop()
