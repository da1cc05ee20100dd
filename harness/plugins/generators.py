"""Sees whether outside code draws random numbers from any generator but its `rng`."""

import ast
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from samehand.core.plugin import Plugin
from samehand.plugins.provenance import modules_of, parts
from samehand.plugins.source import is_outside, outside_modules
from samehand.plugins.syntax import parsed

_SEEDABLE = {"default_rng", "RandomState", "SeedSequence", "Random", "seed"}
_SEEDABLE |= {"PCG64", "PCG64DXSM", "MT19937", "Philox", "SFC64"}
_UNSEEDABLE = {"SystemRandom", "urandom"}
_UNWATCHED = {"tensorflow"}  # its global generator has no state to read


class Watch:
    """Made before a fit, and asked after it."""

    def __init__(self, plugin: Plugin) -> None:
        names = sorted(filter(is_outside, modules_of(plugin)))
        self._own, self._is_unseeded = _reached(*filter(None, map(sys.modules.get, names)))
        self._holders = [*map(sys.modules.get, self._own), *parts(plugin)] if names else []
        self._before = self._states()

    def drew(self) -> bool:
        """Or may have drawn, where it makes a generator with no seed."""
        unread = [sys.modules.get(name) for name, file in self._own.items() if not file]
        return (
            self._is_unseeded or any(map(_may_make_one, unread)) or self._states() != self._before
        )

    def _states(self) -> list[object]:
        """Of the global generators, and those that its modules and its parts keep."""
        if not self._holders:
            return []
        found = [_state(np.random), random.getstate()]
        if state := getattr(sys.modules.get("torch"), "get_rng_state", None):
            found.append(state().numpy().tobytes())
        kinds = np.random.Generator, np.random.RandomState, random.Random
        kept = [value for holder in self._holders for value in _held(holder)]
        return found + [_state(value) for value in kept if type(value) in kinds]


def _state(generator: Any) -> object:
    if isinstance(generator, random.Random):
        return generator.getstate()
    if isinstance(generator, np.random.Generator):
        return repr(generator.bit_generator.state)
    legacy = generator.get_state()
    return legacy[1].tobytes(), legacy[2]


def _held(holder: object) -> list[Any]:
    """Its attributes, and those of the classes among them."""
    values = list(getattr(holder, "__dict__", {}).values())
    return values + [v for each in values if isinstance(each, type) for v in [*vars(each).values()]]


@lru_cache(64)
def _reached(*modules: ModuleType) -> tuple[dict[str, Path | None], bool]:
    """The user's own modules, and whether their source makes a generator with no seed."""
    own, libraries = outside_modules(module.__name__ for module in modules)
    files = [file for file in own.values() if file and file.suffix == ".py"]
    return own, bool(_UNWATCHED & {*libraries}) or any(map(_makes_unseeded, files))


def _makes_unseeded(file: Path) -> bool:
    with suppress(OSError, SyntaxError, ValueError):
        for call in ast.walk(parsed(file.read_bytes())):
            if isinstance(call, ast.Call):
                name = getattr(call.func, "attr", getattr(call.func, "id", ""))
                given = [*call.args, *(keyword.value for keyword in call.keywords)]
                is_bare = all(isinstance(g, ast.Constant) and g.value is None for g in given)
                if name in _UNSEEDABLE or (name in _SEEDABLE and is_bare):
                    return True
    return False


def _may_make_one(module: ModuleType | None) -> bool:
    """A notebook has no source to show the seed, so any generator in its functions counts."""
    functions = [each for each in _held(module) if isinstance(each, FunctionType)]
    own = [each.__code__ for each in functions if each.__globals__ is vars(module)]
    return any((_SEEDABLE - {"seed"} | _UNSEEDABLE) & {*_names(code)} for code in own)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()
