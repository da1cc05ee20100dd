"""Finds plugins by name: built in, installed through an entry point, or in the user's code."""

import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields
from functools import cache
from importlib import import_module
from inspect import get_annotations
from typing import Any, TypeVar, cast

from samehand.core.plugin import Plugin
from samehand.errors import InputError, unknown
from samehand.plugins import clock, files, packages, specs
from samehand.plugins.declared import declared_paths
from samehand.plugins.interfaces import Algorithm, View, Voter

P = TypeVar("P", bound=Plugin)
_VIEWS: ContextVar[dict[str, Any]] = ContextVar("the views of the innermost `keeping`")


@cache
def _built_in() -> dict[str, dict[str, str]]:
    """Reads each package's PLUGINS table, which names modules without importing them."""
    homes = ["samehand.protocols", "samehand.metrics", "samehand.modalities"]
    homes += ["samehand.evaluation.outside"]
    for parent in ("samehand.algorithms", "samehand.datasets"):
        found = pkgutil.iter_modules(import_module(parent).__path__, f"{parent}.")
        homes += [module.name for module in found if module.ispkg]
    index: dict[str, dict[str, str]] = {}
    for package in homes:
        for kind, plugins in getattr(import_module(package), "PLUGINS", {}).items():
            targets = {name: f"{package}.{target}" for name, target in plugins.items()}
            index.setdefault(kind, {}).update(targets)
    return index


def plural(kind: str) -> str:
    return f"{kind[:-1]}ies" if kind.endswith("y") else f"{kind}s"


@cache
def installed(kind: str) -> dict[str, str]:
    from importlib.metadata import entry_points  # slow, and most commands need only built-ins

    return {point.name: point.value for point in entry_points(group=f"samehand.{plural(kind)}")}


def names(kind: type[Plugin]) -> list[str]:
    return list(dict.fromkeys([*_built_in().get(kind.kind, {}), *installed(kind.kind)]))


def exists(kind: type[Plugin], name: str) -> bool:
    return name in _built_in().get(kind.kind, {}) or name in installed(kind.kind)


def find(kind: type[P], name: str) -> type[P]:
    if specs.code_in(name):
        if not issubclass(found := _named_class(name, (kind,)), kind):
            raise InputError(f"{name} is no subclass of samehand.{kind.__name__}.")
        return found
    target = _built_in().get(kind.kind, {}).get(name) or installed(kind.kind).get(name)
    if target is None:
        raise unknown(kind.kind, name, names(kind))
    try:
        with clock.paused():
            return cast(type[P], pkgutil.resolve_name(target))
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"The {kind.kind} '{name}' cannot be loaded from {target}: {error}"
        ) from error


def _named_class(name: str, kinds: tuple[type[Plugin], ...]) -> type:
    place, attribute = specs.code_in(name) or (name, "")
    module = packages.module_of(place)
    if not attribute:
        return files.only_plugin(module, place, kinds)
    if not isinstance(found := getattr(module, attribute, None), type):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise unknown(f"class of {place}", attribute, classes)
    return found


@contextmanager
def keeping(views: dict[str, Any]) -> Iterator[None]:
    """Within the block, views that are named by text are taken from `views`, or added to it."""
    outer = _VIEWS.set(views)
    try:
        yield
    finally:
        _VIEWS.reset(outer)


def create(kind: type[P], spec: str | specs.Spec) -> P:
    if kind is View and isinstance(spec, str):
        if spec not in (views := _VIEWS.get({})):
            views[spec] = create(kind, specs.parse(spec))
        return cast(P, views[spec])
    parsed = specs.parse(spec) if isinstance(spec, str) else spec
    if kind is Algorithm:
        parsed = _in_full(parsed)
    plugin = find(kind, parsed.name)
    _check_parameters_are_fields(plugin)
    made = plugin(**specs.arguments(plugin, parsed, create))
    declared_paths(made)  # refuses a path that does not exist
    return made


def _in_full(spec: specs.Spec) -> specs.Spec:
    """A voter's name is short for the algorithm `fusion`, and any other class for `estimator`."""
    name = spec.name
    if own := specs.code_in(name) and _named_class(name, (Algorithm, Voter)):
        if not issubclass(own, Plugin):
            return _as_estimator(spec, f"{own.__module__}.{own.__qualname__}")
        is_voter = issubclass(own, Voter)
    else:
        is_voter = not exists(Algorithm, name) and exists(Voter, name)
    if is_voter:
        outer, inner = _parted(spec, set(specs.defaults(find(Algorithm, "fusion"))) - {"voter"})
        if "members" in outer and (strays := set(inner) - set(specs.defaults(find(Voter, name)))):
            raise InputError(
                f"{name} has no parameter '{min(strays)}'. If it is a member's, "
                "put that member in parentheses: members=(knn:k=3)+ann"
            )
        return specs.Spec("fusion", outer | {"voter": f"({specs.Spec(name, inner)})"})
    if own or exists(Algorithm, name):
        return spec
    if "=" in name or "," in name:
        raise InputError(
            f"Unknown system '{name}'. Colons join parameters to a system, and spaces part "
            "systems: knn:k=3 ann"
        )
    if "." not in name:
        raise unknown("system", name, names(Algorithm) + names(Voter))
    return _as_estimator(spec, name)


def _as_estimator(spec: specs.Spec, path: str) -> specs.Spec:
    outer, inner = _parted(spec, {"view", "features", "standardise"})
    settings = "+".join(f"({key}={text})" for key, text in inner.items())
    return specs.Spec("estimator", outer | {"path": path, "settings": settings})


def _parted(spec: specs.Spec, outer: set[str]) -> tuple[dict[str, str], dict[str, str]]:
    named = {key: text for key, text in spec.parameters.items() if key.replace("-", "_") in outer}
    return named, {key: text for key, text in spec.parameters.items() if key not in named}


def checked(plugin: P) -> P:
    """An object from Python, whose fields must tell it from every other."""
    _check_parameters_are_fields(type(plugin))
    try:
        hash(plugin)
    except TypeError:
        raise InputError(f"Give {type(plugin).__name__} tuples, not lists or arrays.") from None
    declared_paths(plugin)
    return plugin


def _check_parameters_are_fields(plugin: type) -> None:
    for own in (base for base in plugin.__mro__ if issubclass(base, Plugin)):
        declares = get_annotations(own) or "__init__" in vars(own)
        if declares and "__dataclass_fields__" not in vars(own):
            raise InputError(
                f"Declare {own.__name__}'s parameters as annotated fields, with no __init__, "
                "and add @dataclass(frozen=True) above it."
            )


def name_of(plugin: type[Plugin]) -> str | None:
    """The name that a class is registered under, if any."""
    target = f"{plugin.__module__}:{plugin.__qualname__}"
    if plugin.__module__.startswith("samehand."):
        return {path: name for name, path in _built_in()[plugin.kind].items()}.get(target)
    package = plugin.__module__.partition(".")[0]
    for name, path in installed(plugin.kind).items():  # it may name a module that re-exports it
        module, _, attribute = path.partition(":")
        if module.partition(".")[0] == package and attribute == plugin.__qualname__:
            return name
    return None


def spec_of(plugin: Any) -> specs.Spec:
    """How a plugin object would be written, leaving out parameters at their defaults."""
    changed = {
        field.name: as_text(getattr(plugin, field.name))
        for field in fields(plugin)
        if field.repr and getattr(plugin, field.name) != field.default
    }
    return specs.Spec(name_of(type(plugin)) or type(plugin).__name__, changed)


def as_text(value: Any) -> str:
    """A parameter's value as it is written in a spec."""
    parts = value if isinstance(value, tuple) else (value,)
    return specs.as_text([str(spec_of(p)) if isinstance(p, Plugin) else p for p in parts])
