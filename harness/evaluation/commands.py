"""The command that gives a row again, in the same task; or the reason that there is none."""

import shlex
from collections.abc import Callable
from pathlib import Path

from samehand.errors import InputError
from samehand.evaluation import attacks, sources
from samehand.evaluation.tasks import Task, protocols
from samehand.plugins import systems
from samehand.plugins.systems import System

NO_COMMAND = "# No command: "  # a comment, so that a shell passes over it


class _Unnamed(Exception):
    """Says which part of the task no word of a command stands for."""

    def __init__(self, part: str, why: str = "was given from Python") -> None:
        super().__init__(f"{NO_COMMAND}its {part} {why}, and no command can name it.")


def command_of(task: Task, system: System, seed: int) -> str:
    try:
        words = _run(task, system) if task.suite else _compare(task, system)
        return shlex.join(["samehand", *words, "--seed", str(seed), *_options(task)])
    except _Unnamed as reason:
        return str(reason)


def _run(task: Task, system: System) -> list[str]:
    """Only the suite holds its labels, descriptions and published figures."""
    named = [*_option("task", task.name), *_option("system", system.label)]
    reference = _option("reference", task.reference) if "reference" in task.overridden else []
    return ["run", task.suite_as_written, *named, *reference]


def _compare(task: Task, system: System) -> list[str]:
    words = ["compare", _data(task.data, "data")]
    if not _is_named(system):
        raise _Unnamed("system")
    if not _gives(lambda: protocols(task.protocol_spec)[0][0], task.protocol):
        raise _Unnamed("protocol")
    # Without its reference, the new row would have the whole table tested against the best.
    reference = [s.spec for s in task.systems if s.label == task.reference and _is_named(s)]
    words += [*dict.fromkeys([system.spec, *reference]), *_option("reference", *reference)]
    words += _option("name", task.name) if task.name != task.data.label else []
    words += [*_option("protocol", task.protocol_spec), *_option("far", task.far)]
    return words + _option("metric", *task.metrics)


def _options(task: Task) -> list[str]:
    """Those that both verbs take. A suite supplies its own."""
    asked = task.overridden if task.suite else {"by", "background", "different_people", "attack"}
    words = _option("data", _data_folder(task))
    words += _option("by", *task.by) if "by" in asked else []
    if "repeats" in asked or (task.repeats > 1 and not task.suite):
        words += _option("repeats", task.repeats)
    if task.background and "background" in asked:
        words += _option("background", _data(task.background, "background"))
    words += ["--different-people"] if task.different_people and "different_people" in asked else []
    if "attack" in asked:
        words += _option("attack", *map(_attack, task.attacks))
    return words


def _option(name: str, *values: object) -> list[str]:
    texts = [str(value) for value in values if value is not None]
    pairs = ([f"--{name}={t}"] if t.startswith("-") else [f"--{name}", t] for t in texts)
    return [word for pair in pairs for word in pair]


def _data_folder(task: Task) -> Path | None:
    """If it is not the usual one, and the task may read from it."""
    root, used = task.data.root, filter(None, (task.data, task.background))
    if root == sources.data_folder(None) or not any(data.is_public for data in used):
        return None
    return root.relative_to(Path.cwd()) if root.is_relative_to(Path.cwd()) else root


def _data(data: sources.Data, part: str) -> str:
    if text := sources.spelling(data):
        return text
    path = getattr(data.dataset, "path", None)
    if isinstance(path, str) and data.label.startswith(f"{path}:") and set(path) & set(":()"):
        raise _Unnamed(part, "has options and a path with a colon or an odd bracket")
    raise _Unnamed(part)


def _attack(attack: attacks.NamedAttack) -> str:
    if attack.from_python and not _gives(
        lambda: attacks.resolve(attack.spec)[0].plugin, attack.plugin
    ):
        raise _Unnamed("attack")
    return attack.spec


def _is_named(system: System) -> bool:
    return not system.from_python or _gives(
        lambda: systems.resolve(system.spec)[0].algorithm, system.algorithm
    )


def _gives(made: Callable[[], object], plugin: object) -> bool:
    """Whether a spec makes the very plugin that it was written from."""
    try:
        return made() == plugin
    except InputError:
        return False
