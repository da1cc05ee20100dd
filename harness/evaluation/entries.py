"""A row in the making: what it says before it is measured, and after."""

import json
import shlex
import time
import uuid
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from samehand.core.arrays import Ints
from samehand.core.corpus import Corpus
from samehand.core.outcome import Outcome
from samehand.core.trials import Fold
from samehand.evaluation.rows import SAME_TRIALS, Result
from samehand.evaluation.tasks import Task
from samehand.metrics.summary import ALWAYS, Summary, metric
from samehand.plugins import registry, specs
from samehand.plugins.faults import FAULTS
from samehand.plugins.interfaces import Protocol
from samehand.plugins.source import code_digest, digest, outside_modules, package_digest
from samehand.plugins.systems import System, modules_of


@dataclass
class Entry:
    task: Task
    system: System
    row: dict[str, Any]
    name: str = ""  # of its file in the store
    key: str = ""  # a digest of all that the result depends on
    outside: list[str] = field(default_factory=list)  # the modules of outside code behind it
    fault: BaseException | None = None
    people: list[str] = field(default_factory=list)
    counts: Ints | int = 0
    parts: list[Outcome | None] = field(default_factory=list)
    result: Result | None = None

    @classmethod
    def of(cls, task: Task, system: System, seed: int) -> "Entry":
        entry = cls(task, system, _identity(task, system, seed))
        try:
            plugins = (system.algorithm, task.protocol, [metric(name) for name in task.measured])
            modules = modules_of(plugins)
            entry.outside = list(outside_modules(modules)[0])
            afresh = entry.outside and (system.from_python or task.afresh)
            code = None if afresh else code_digest(modules)
            entry.key = digest(repr(plugins), code or uuid.uuid4())  # a random key matches nothing
        except FAULTS as error:
            entry.fault = error
        return entry

    def meet_data(self, facts: dict[str, Any]) -> None:
        self.row |= {**facts, "notes": list(facts["notes"])}
        self.name, self.key = name_of(self.row), digest(self.key, self.row)

    def part_name(self, index: int) -> str:
        return f"{self.name}-{index}"


def _identity(task: Task, system: System, seed: int) -> dict[str, Any]:
    """What a row says before anything is measured."""
    command = ["samehand", "compare", task.data.label, system.spec]
    command += ["--protocol", task.protocol_spec, "--seed", str(seed)]
    command += ["--far", str(task.far)] if task.far is not None else []
    command += [word for name in task.metrics for word in ("--metric", name)]
    return {
        "task": task.name,
        "system": system.label,
        "protocol": task.protocol_spec,
        "synthetic": bool(task.data.absent),
        "notes": [],
        "stand_in": task.data.absent or None,
        "suite": task.suite,
        "order": task.order,
        "description": task.description,
        "data": task.data.label,
        "split": _split(task),
        "seed": seed,
        "far_target": task.far,
        "significance": task.significance,
        "reference": task.reference,
        "metrics": " ".join(task.shown),
        "details": " ".join(task.details),
        "published": json.dumps(task.published) if task.published else None,
        "command": shlex.join(command),
    }


def name_of(row: dict[str, Any]) -> str:
    """A newer result of the same system on the same trials replaces the older."""
    return digest(row["system"], row["protocol"], *(row[column] for column in SAME_TRIALS))


def protocol_name(task: Task, resolved: Protocol) -> str:
    return task.protocol_spec if resolved is task.protocol else str(registry.spec_of(resolved))


def far_notes(task: Task, corpus: Corpus, folds: list[Fold]) -> list[str]:
    sizes = [fold.dev.size(corpus) for fold in folds if fold.dev and fold.rates]
    if task.far is None:
        return []
    if not sizes:
        return ["This protocol has no dev trials here, so no threshold can be set for a FAR."]
    note = f"Thresholds are set for a FAR of {100 * task.far:g}% on dev trials."
    if min(sizes) * task.far < 3:
        note += f" {min(sizes):,} are too few to resolve it."
    return [note]


def measured(row: dict[str, Any], outcome: Outcome, summary: Summary) -> dict[str, Any]:
    return {
        **row,
        **summary.values,
        "people": len(np.union1d(np.unique(outcome.claim), outcome.ranked_owner)),
        "trials": outcome.trials,
        "seconds": round(outcome.seconds, 3),
        "resampled": summary.resampled,
        "status": "ok",
        "notes": "\n".join([*row["notes"], *summary.notes]),
        "code": package_digest(),
        "finished": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    }


def failed(row: dict[str, Any], status: str, error: str) -> dict[str, Any]:
    return {
        **dict.fromkeys(ALWAYS),
        **row,
        "notes": "\n".join(row["notes"]),
        "status": status,
        "error": error,
    }


def _split(task: Task) -> str:
    """The protocol, without the parameters that leave its trials as they are."""
    spec, ignored = specs.parse(task.protocol_spec), task.protocol.same_trials_across
    kept = {key: text for key, text in spec.parameters.items() if key not in ignored}
    return str(specs.Spec(spec.name, kept))
