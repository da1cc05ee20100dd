"""A task is systems on one dataset under one protocol. A suite is a TOML file of tasks."""

import tomllib
from collections import Counter
from dataclasses import dataclass, field
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

from samehand.errors import InputError, unknown
from samehand.evaluation import sources
from samehand.metrics.summary import metric
from samehand.plugins import registry, specs, systems
from samehand.plugins.interfaces import Dataset, Protocol
from samehand.plugins.systems import System

DETAILS = ("profiles", "levels", "accepting", "pool")
_SUITE_KEYS = {"description": str, "format": int, "tasks": list}
_TASK_KEYS: dict[str, Any] = {
    "name": str,
    "description": str,
    "data": str | list,
    "protocol": str | list,
    "columns": list,
    "systems": list,
    "metrics": list,
    "details": list,
    "far": float | int,
    "significance": float,
    "reference": str,
    "published": list,
    "limits": dict,
    "tolerances": dict,
}
_SYSTEM_KEYS = {"label": str, "use": str, "members": list}
_PUBLISHED_KEYS = {"system": str, "metric": str, "value": float | int, "source": str, "note": str}
FORMAT = 1


@dataclass(frozen=True)
class Task:
    name: str
    data: sources.Data
    protocol: Protocol
    protocol_spec: str
    systems: list[System]
    suite: str = ""
    order: int = 0  # its place in the suite
    description: str = ""
    metrics: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    far: float | None = None
    significance: float = 0.05
    reference: str | None = None  # the system that others are tested against, instead of the best
    published: list[dict[str, Any]] = field(default_factory=list)
    limits: dict[str, Any] = field(default_factory=dict)
    tolerances: dict[str, Any] = field(default_factory=dict)
    afresh: bool = False  # whether outside code runs again even if its result is stored
    data_as_written: str = ""
    protocol_as_written: str = ""

    def limits_of(self, label: str) -> dict[str, float]:
        """Limits are by metric for every system, or in a table under one system's label."""
        shared = {name: v for name, v in self.limits.items() if not isinstance(v, dict)}
        own = [self.limits.get(name) for name in (label.partition(":")[0], label)]
        return shared | {k: v for table in own if isinstance(table, dict) for k, v in table.items()}

    @property
    def shown(self) -> tuple[str, ...]:
        return self.metrics or self.protocol.metrics

    @property
    def measured(self) -> tuple[str, ...]:
        """The metrics that it shows or gates."""
        gated = [name for system in self.systems for name in self.limits_of(system.label)]
        return tuple(dict.fromkeys([*self.shown, *gated, *self.tolerances]))

    def __post_init__(self) -> None:
        for name in self.measured:
            metric(name)
        for bounds in (self.tolerances, *(self.limits_of(s.label) for s in self.systems)):
            for name, bound in bounds.items():
                fraction = metric(name).is_rate
                if not isinstance(bound, int | float) or not 0 <= bound <= (1 if fraction else 1e9):
                    expected = "a fraction, such as 0.05" if fraction else "a number"
                    raise InputError(f"The bound on {name} must be {expected}, not {bound!r}.")
        for name in set(self.details) - set(DETAILS):
            raise unknown("detail table", name, DETAILS)
        if self.far is not None and not 0 <= self.far <= 1:
            raise InputError(f"A FAR is a fraction from 0 to 1, such as 0.01, not {self.far}.")
        if not 0 < self.significance < 1:
            raise InputError(f"`significance` must be between 0 and 1, not {self.significance}.")
        labels = [system.label for system in self.systems]
        for label in {label for label in labels if labels.count(label) > 1}:
            raise InputError(f"The system '{label}' is named twice in {self.name}.")


def protocols(protocol: str | Protocol) -> list[tuple[Protocol, str]]:
    if isinstance(protocol, Protocol):
        return [(registry.checked(protocol), str(registry.spec_of(protocol)))]
    return [(registry.create(Protocol, spec), str(spec)) for spec in specs.expand(protocol)]


def built_in_suites() -> dict[str, Path]:
    folder = Path(str(files("samehand.suites")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def read_suite(suite: str | Path) -> tuple[Path, dict[str, Any]]:
    path = built_in_suites().get(str(suite), Path(suite))
    if not path.is_file():
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"There is no suite file {path}.")
        raise unknown("suite", str(suite), built_in_suites())
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    _check(content, _SUITE_KEYS, ["tasks"], str(path))
    if content.get("format", FORMAT) > FORMAT:
        raise InputError(f"{path} is written for a later samehand. Upgrade to read it.")
    for entry in content["tasks"]:
        _check(entry, _TASK_KEYS, ["name", "data", "systems"], f"a task of {path}")
        for system in entry["systems"]:
            if not isinstance(system, str):
                _check(system, _SYSTEM_KEYS, ["use"], f"a system of {path}")
        for figure in entry.get("published", []):
            _check(figure, _PUBLISHED_KEYS, ["metric", "value", "source"], f"a figure of {path}")
    return path, content


def load_suite(
    suite: str | Path, tasks: list[str], labels: list[str], data_dir: sources.Folder
) -> list[Task]:
    """The suite's tasks and systems, or only those named."""
    path, content = read_suite(suite)
    names = [entry["name"] for entry in content["tasks"]]
    for name in set(tasks) - set(names):
        raise unknown("task", name, names)
    found, known = [], set()
    for order, entry in enumerate(content["tasks"]):
        if tasks and entry["name"] not in tasks:
            continue
        every = [s for system in entry["systems"] for s in _systems(system, path.parent)]
        labelled = {name for system in every for name in _names(system)}
        limited = [key for key, bound in entry.get("limits", {}).items() if isinstance(bound, dict)]
        for label in {*limited, entry.get("reference")} - labelled - {None}:
            raise unknown(f"system in the task {entry['name']}", label, labelled)
        known |= labelled
        if chosen := [s for s in every if not labels or _names(s) & set(labels)]:
            found += _tasks({**entry, "order": order}, chosen, path, data_dir)
    rows = Counter(
        (t.name, t.data.label, t.protocol_spec, s.label) for t in found for s in t.systems
    )
    for name, *_, label in (row for row, count in rows.items() if count > 1):
        raise InputError(f"The system '{label}' is named twice in {name}.")
    for label in set(labels) - known:
        raise unknown("system", label, known)
    return found


def _tasks(
    entry: dict[str, Any], chosen: list[System], path: Path, data_dir: sources.Folder
) -> list[Task]:
    def each(key: str) -> list[str]:
        value = entry.get(key, "default")
        grids = value if isinstance(value, list) else [value]
        return [str(point) for grid in grids for point in specs.expand(str(grid))]

    apart = ("name", "data", "protocol", "columns", "systems")
    settings = {key: value for key, value in entry.items() if key not in apart}
    settings |= {key: tuple(map(str, entry.get(key, ()))) for key in ("metrics", "details")}
    columns, found = tuple(map(str, entry.get("columns", ()))), []
    for data_text, protocol_text in product(each("data"), each("protocol")):
        [data] = sources.resolve(
            _beside(data_text, path.parent, True), data_dir, columns, in_suite=True
        )
        [(protocol, spec)] = protocols(_beside(protocol_text, path.parent))
        settings |= {"data_as_written": data_text, "protocol_as_written": protocol_text}
        found.append(Task(entry["name"], data, protocol, spec, chosen, path.stem, **settings))
    return found


def _systems(entry: str | dict[str, Any], folder: Path) -> list[System]:
    table: dict[str, Any] = {"use": entry} if isinstance(entry, str) else entry
    members = [_beside(str(member), folder) for member in table.get("members", [])]
    spec = _beside(table["use"], folder) + (f":members={specs.as_text(members)}" if members else "")
    found = systems.resolve(spec, table.get("label"))
    if "label" in table:
        return found
    # Labels stay as written, so that a baseline holds from any working folder.
    written = [str(point) for point in specs.expand(table["use"])]
    return [System(w, s.spec, s.algorithm, s.broken) for w, s in zip(written, found, strict=True)]


def _beside(spec: str, folder: Path, is_data: bool = False) -> str:
    """Files that a suite names are found from the suite's own folder."""
    name = specs.parse(spec).name
    is_data = is_data and not registry.exists(Dataset, name)
    is_path = name.endswith(".py") or "/" in name or (is_data and (folder / name).exists())
    if folder == Path() or not is_path:
        return spec
    return str(folder / name) + spec.strip().removeprefix(name)


def _names(system: System) -> set[str]:
    return {system.label, system.label.partition(":")[0]}


def _check(table: Any, keys: dict[str, Any], required: list[str], where: str) -> None:
    if not isinstance(table, dict):
        raise InputError(f"In {where}, expected a table with `{required[0]}`, not {table!r}.")
    for key, value in table.items():
        if key not in keys:
            raise InputError(f"In {where}: {unknown('key', key, keys)}")
        if not isinstance(value, keys[key]):
            expected = getattr(keys[key], "__name__", keys[key])
            raise InputError(f"In {where}, `{key}` must be {expected}, not {value!r}.")
    for key in required:
        if table.get(key) in (None, "", []):
            raise InputError(f"In {where}, `{key}` is missing.")
