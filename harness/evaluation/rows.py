"""A result's flat row: what it records, and how rows become a frame."""

import json
import shlex
import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from samehand.core.corpus import Corpus
from samehand.core.outcome import Outcome
from samehand.core.trials import Fold
from samehand.errors import InputError, NotApplicable
from samehand.evaluation.store import Record
from samehand.evaluation.tasks import Task
from samehand.metrics.paired import beaten
from samehand.metrics.summary import ALWAYS, Summary
from samehand.plugins import registry, specs
from samehand.plugins.files import BrokenPlugin
from samehand.plugins.interfaces import Protocol
from samehand.plugins.source import digest, is_installed, package_digest
from samehand.plugins.systems import System

LEADING: dict[str, Any] = {
    "task": pl.String,
    "system": pl.String,
    "protocol": pl.String,
    "synthetic": pl.Boolean,
}
# Metrics stand between these two.
TRAILING: dict[str, Any] = {
    "p_beaten": pl.Float64,
    "beaten": pl.Boolean,
    "people": pl.Int64,
    "trials": pl.Int64,
    "seconds": pl.Float64,
    "resampled": pl.String,
    "status": pl.String,
    "error": pl.String,
    "notes": pl.String,
    "stand_in": pl.String,
    "suite": pl.String,
    "order": pl.Int64,
    "description": pl.String,
    "data": pl.String,
    "fingerprint": pl.String,
    "split": pl.String,
    "seed": pl.Int64,
    "far_target": pl.Float64,
    "significance": pl.Float64,
    "reference": pl.String,
    "metrics": pl.String,
    "details": pl.String,
    "published": pl.String,
    "command": pl.String,
    "code": pl.String,
    "finished": pl.String,
    "result": pl.String,
}
# Rows that agree on these were measured on the same trials.
SAME_TRIALS = (
    "suite",
    "task",
    "data",
    "fingerprint",
    "split",
    "synthetic",
    "seed",
    "far_target",
)
DEFAULT_METRICS = ("eer", "far", "frr", "origin", "auc", "rank1", "precision", "recall")


@dataclass(frozen=True)
class Result:
    row: dict[str, Any]
    replicates: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def stored(cls, record: Record) -> "Result":
        return cls(record.meta["row"], record.arrays("replicates"))


def identity(task: Task, system: System, seed: int) -> dict[str, Any]:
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
    return [note + f" {min(sizes):,} are too few to resolve it." * (min(sizes) * task.far < 3)]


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


def explain(error: BaseException, skippable: bool) -> tuple[str, str]:
    """The status and the message for an error, with the line of the user's code that raised it."""
    if isinstance(error, InputError):
        return "skipped" if skippable and isinstance(error, NotApplicable) else "refused", str(
            error
        )
    if isinstance(error, BrokenPlugin):
        return "failed", str(error)
    frames = traceback.extract_tb(error.__traceback__)
    own = [f for f in frames if f.name != "__call__" and not is_installed(Path(f.filename))]
    where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    return "failed", f"{type(error).__name__}: {error}{where}"


def shown_metrics(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    """A table's metrics, of which the first ranks: the task's own, else the usual that exist."""
    asked: list[str] = (rows[0].get("metrics") or "").split()
    return asked or [m for m in DEFAULT_METRICS if any(row.get(m) is not None for row in rows)]


def to_frame(results: Sequence[Result]) -> pl.DataFrame:
    """Adds the paired test of each system against the best one on the same trials."""
    rows = [dict(result.row) for result in results]
    groups: dict[tuple[Any, ...], list[int]] = {}
    for index, row in enumerate(rows):
        if row["status"] == "ok":
            groups.setdefault(tuple(row[column] for column in SAME_TRIALS), []).append(index)
    for members in groups.values():
        for index, p in zip(members, _tests([results[index] for index in members]), strict=True):
            significant = p is not None and p < rows[index]["significance"]
            rows[index] |= {"p_beaten": p, "beaten": significant}
    metrics = {name: pl.Float64 for row in rows for name in row if name not in LEADING | TRAILING}
    return pl.from_dicts(rows, schema=LEADING | metrics | TRAILING)


def _split(task: Task) -> str:
    """The protocol, without the parameters that leave its trials as they are."""
    spec, ignored = specs.parse(task.protocol_spec), task.protocol.same_trials_across
    return str(
        specs.Spec(spec.name, {k: v for k, v in spec.parameters.items() if k not in ignored})
    )


def _tests(results: list[Result]) -> list[float | None]:
    """Each system's p-value of being worse than the task's reference, or else than the best."""
    rows = [result.row for result in results]
    summaries = [Summary(r.row, r.row["resampled"], [], dict(r.replicates)) for r in results]
    ranking, reference = shown_metrics(rows)[:1], rows[0]["reference"]
    chosen = [s for s, row in zip(summaries, rows, strict=True) if row["system"] == reference]
    if not ranking or len(rows) < 2 or (reference and not chosen):
        return [None] * len(rows)
    if chosen:
        return [beaten([each, chosen[0]], ranking[0])[0] for each in summaries]
    return beaten(summaries, ranking[0])
