"""The columns of a result's flat row, and how rows become a frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from samehand.evaluation.store import Record
from samehand.metrics.paired import beaten
from samehand.metrics.summary import Summary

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
SAME_TRIALS = ("suite", "task", "data", "fingerprint", "split", "synthetic", "seed", "far_target")
DEFAULT_METRICS = ("eer", "far", "frr", "origin", "auc", "rank1", "precision", "recall")


@dataclass(frozen=True)
class Result:
    row: dict[str, Any]
    replicates: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def stored(cls, record: Record) -> "Result":
        return cls(record.meta["row"], record.arrays("replicates"))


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
