"""Turns a suite's entries into tasks."""

from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from samehand.errors import InputError, unknown
from samehand.evaluation import sources
from samehand.evaluation.suite_files import read_suite
from samehand.evaluation.tasks import Task, protocols
from samehand.plugins import registry, specs, systems
from samehand.plugins.interfaces import Dataset
from samehand.plugins.systems import System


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
        located = _beside(data_text, path.parent, is_data=True)
        [data] = sources.resolve(located, data_dir, columns, in_suite=True)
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
    return [replace(system, label=label) for label, system in zip(written, found, strict=True)]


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
