"""Digests of the code behind a result, so that it is reused only while that is unchanged."""

import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from samehand.errors import InputError
from samehand.plugins.files import LATE_HELPERS, MODULE_PREFIX, imports

_LIBRARIES = ("numba", "numpy", "polars", "scikit-learn", "scipy")
_COVERED = {"samehand", "numba", "numpy", "polars", "sklearn", "scipy", *sys.stdlib_module_names}
_INSTALLED = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("purelib")]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@cache
def package_digest() -> str:
    """All of samehand's source, and the versions of the libraries that compute for it."""
    packages = ("samehand", "samehand.algorithms", "samehand.datasets")
    folders = [Path(import_module(name).__path__[0]) for name in packages]
    files = {file for folder in folders for file in folder.rglob("*.py")}
    return digest(sorted(map(_file_digest, files)), [version(name) for name in _LIBRARIES])


def code_digest(module_names: Iterable[str]) -> str | None:
    """The package's digest joined with that of outside plugins' modules and all that they import.

    None if some code has no file, as in a notebook: such a result is never reused.
    """
    own, libraries = outside_modules(module_names)
    if not all(own.values()):
        return None
    owners = packages_distributions() if libraries else {}
    versions = sorted({(dist, version(dist)) for top in libraries for dist in owners.get(top, ())})
    sources = sorted(_as_imported(name, file) for name, file in own.items() if file)
    return digest(package_digest(), sources, versions)


def outside_modules(module_names: Iterable[str]) -> tuple[dict[str, Path | None], set[str]]:
    """The user's own modules that these reach through imports, and the installed libraries."""
    pending = [name for name in module_names if name.partition(".")[0] not in _COVERED]
    homes = {name.partition(".")[0] for name in pending}
    own: dict[str, Path | None] = {}
    libraries: set[str] = set()
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if name in own or top in _COVERED or top in libraries:
            continue
        if top not in homes and (home := _file(top)) and is_installed(home):
            libraries.add(top)
        elif (file := _file(name)) or name in homes:
            own[name] = file
            pending += imports(name, file) if file and file.suffix == ".py" else []
    return own, libraries


def is_installed(file: Path) -> bool:
    return any(file.is_relative_to(folder) for folder in _INSTALLED)


def _file(name: str) -> Path | None:
    origin = getattr(sys.modules.get(name), "__file__", None)
    with suppress(ImportError, ValueError, AttributeError):
        origin = origin or getattr(find_spec(name), "origin", None)
    return Path(origin) if origin and Path(origin).is_file() else None


def _as_imported(name: str, file: Path) -> str:
    """A module edited after its import still runs its old code, so it keeps that digest."""
    module: ModuleType | None = sys.modules.get(name)
    if module is None:
        return _file_digest(file)
    if name.startswith(MODULE_PREFIX):
        for helper, imported in vars(module)[LATE_HELPERS].items():
            if sys.modules.get(helper) is not imported:
                raise InputError(
                    f"Two plugins have a {helper}.py. Import it at the top of {file.name}."
                )
        return name
    # A reload makes a new __spec__.
    seen = vars(module).get("__samehand_digest__")
    if seen is None or seen[0] is not module.__spec__:
        seen = vars(module)["__samehand_digest__"] = module.__spec__, _file_digest(file)
    return str(seen[1])


def _file_digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
