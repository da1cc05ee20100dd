"""A system's result on a task, and its flat row in frames, files and the store."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal

import numpy as np
import polars as pl

from samehand.core.arrays import Floats
from samehand.core.outcome import Outcome
from samehand.metrics.summary import Summary

DEFAULT_METRICS = ("eer", "far", "frr", "origin", "auc", "rank1", "precision", "recall")


@dataclass(frozen=True)
class Published:
    """A figure from the literature, to show beside a task's rows."""

    metric: str
    value: float
    source: str
    system: str = ""  # the row that reproduces it, if any
    note: str = ""


@dataclass(frozen=True, eq=False)
class Result:
    """One row. The manual's page on suites describes the columns."""

    task: str
    system: str
    protocol: str
    synthetic: bool = False
    values: Mapping[str, float | None] = field(default_factory=dict)  # as in Summary
    p_beaten: float | None = None
    beaten: bool | None = None
    better: bool | None = None  # significantly, than the reference
    against: str | None = None  # the best system on its trials, or the reference
    difference: float | None = None  # its value less that system's, in the first metric
    difference_low: float | None = None
    difference_high: float | None = None
    by: str | None = None
    group: str | None = None  # None for all trials
    people: int | None = None
    trials: int | None = None
    trials_behind: Mapping[str, int] = field(default_factory=dict)  # by metric
    seconds: float | None = None
    chosen: str | None = None  # by `tuned`
    uses: tuple[str, ...] = ()  # the kinds of data that it read
    unused: tuple[str, ...] = ()  # the others that the data holds
    resampled: str | None = None
    status: Literal["ok", "failed", "refused", "skipped"] = "ok"
    reused: bool = False
    error: str | None = None
    notes: tuple[str, ...] = ()
    stand_in: str | None = None
    suite: str = ""
    order: int = 0  # the task's place in its suite
    description: str = ""
    data: str = ""
    fingerprint: str | None = None
    background: str | None = None
    background_fingerprint: str | None = None
    split: str = ""  # the protocol as asked for, less the parameters that keep its trials
    seed: int = 0
    repeats: int = 1
    far_target: float | None = None
    significance: float = 0.05
    reference: str | None = None
    metrics: tuple[str, ...] = ()
    attack_metrics: tuple[str, ...] = ()
    details: tuple[str, ...] = ()
    published: tuple[Published, ...] = ()
    command: str | None = None
    code: str | None = None
    finished: str | None = None
    result: str | None = None  # its name in the store
    rank: int | None = None  # on a leaderboard
    worst: str | None = None  # as JSON, the top of its table of errors, if that is asked for

    # For paired tests. These are no columns.
    replicates: Mapping[str, Floats] = field(default_factory=dict, repr=False)
    seed_noise: float = 0.0
    refits: tuple[Summary, ...] = ()
    choices: tuple[str, ...] = ()  # as Outcome.chosen
    by_seed: Mapping[str, list[float]] = field(default_factory=dict, repr=False)
    groups: "tuple[Result, ...]" = ()

    @property
    def same_trials(self) -> tuple[object, ...]:
        """Equal for results that were measured on the same trials."""
        data = self.data, self.fingerprint, self.split, self.synthetic
        # Left out at its default, since names in the store are made from this.
        more = (self.repeats, self.by, self.group) if self.repeats > 1 or self.by else ()
        return self.suite, self.task, *data, self.seed, self.far_target, *more

    @property
    def summary(self) -> Summary:
        figures = dict(self.replicates), dict(self.trials_behind), self.seed_noise, self.refits
        return Summary(dict(self.values), self.resampled or "", [], *figures, dict(self.by_seed))

    def but(self, **changes: Any) -> "Result":
        """As `dataclasses.replace`, which is ten times slower with so many fields."""
        if not changes.keys() <= vars(self).keys():
            raise TypeError(f"a Result has no {min(changes.keys() - vars(self).keys())}")
        changed = object.__new__(Result)
        object.__setattr__(changed, "__dict__", vars(self) | changes)
        return changed

    def having(self, summary: Summary, outcome: Outcome | None = None) -> "Result":
        """With these figures, and the size of the outcome behind them."""
        sizes: dict[str, Any] = {}
        if outcome:
            people = np.union1d(np.flatnonzero(np.bincount(outcome.claim)), outcome.ranked_owner)
            sizes = {"people": len(people), "trials": outcome.trials}
        return self.but(
            values=summary.values,
            trials_behind=summary.trials,
            resampled=summary.resampled or None,
            notes=tuple(dict.fromkeys([*self.notes, *summary.notes])),
            replicates=summary.replicates,
            by_seed=summary.by_seed,
            **sizes,
        )

    def row(self) -> dict[str, Any]:
        columns = {name: getattr(self, name) for name in COLUMNS}
        joined = {name: mark.join(columns[name]) for name, mark in _SEPARATORS.items()}
        figures = json.dumps(list(map(vars, self.published))) if self.published else None
        packed = {"published": figures, "trials_behind": json.dumps(self.trials_behind)}
        return {**columns, **self.values, **joined, **packed}

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "Result":
        """From a flat row, which may lack columns."""
        columns = {name: cell for name, cell in row.items() if name in COLUMNS and cell is not None}
        for name, mark in _SEPARATORS.items():
            columns[name] = tuple(filter(None, columns.get(name, "").split(mark)))
        columns["trials_behind"] = json.loads(columns.get("trials_behind", "{}"))
        figures = json.loads(columns["published"]) if "published" in columns else ()
        columns["published"] = tuple(Published(**figure) for figure in figures)
        return cls(**columns, values={name: row[name] for name in row if name not in COLUMNS})


_SEPARATORS = {
    "notes": "\n",
    "metrics": " ",
    "attack_metrics": " ",
    "details": " ",
    "uses": ", ",
    "unused": ", ",
}
_LEADING = {"task": str, "system": str, "protocol": str, "synthetic": bool}
# Metrics stand between these two.
_TRAILING = {
    "p_beaten": float,
    "beaten": bool,
    "better": bool,
    "against": str,
    **dict.fromkeys(("difference", "difference_low", "difference_high"), float),
    "by": str,
    "group": str,
    "people": int,
    "trials": int,
    "trials_behind": str,
    "seconds": float,
    **dict.fromkeys(("chosen", "uses", "unused", "resampled"), str),
    "status": str,
    "reused": bool,
    **dict.fromkeys(("error", "notes", "stand_in", "suite"), str),
    "order": int,
    **dict.fromkeys(("description", "data", "fingerprint", "split"), str),
    **dict.fromkeys(("background", "background_fingerprint"), str),
    "seed": int,
    "repeats": int,
    "far_target": float,
    "significance": float,
    **dict.fromkeys(("reference", "metrics", "details", "published", "command", "code"), str),
    "attack_metrics": str,
    "finished": str,
    "result": str,
    "rank": int,
    "worst": str,
}
COLUMNS = _LEADING | _TRAILING


def to_frame(results: Sequence[Result]) -> pl.DataFrame:
    metrics = {name: float for result in results for name in result.values}
    schema = pl.Schema({**_LEADING, **metrics, **_TRAILING})
    frame = pl.from_dicts([result.row() for result in results], schema=schema)
    return frame.drop(name for name in ("rank", "worst") if not frame[name].count())


def from_frame(frame: pl.DataFrame) -> list[Result]:
    return [Result.of(row) for row in frame.iter_rows(named=True)]


def shown_metrics(results: Sequence[Result]) -> list[str]:
    """A table's metrics, of which the first ranks: the task's own, else the usual that exist."""
    return list(dict.fromkeys(_shown(results)))


def ranking_metric(results: Sequence[Result]) -> list[str]:
    """The first of `shown_metrics`, if there is any."""
    return list(islice(_shown(results), 1))


def _shown(results: Sequence[Result]) -> Iterator[str]:
    usual = (m for m in DEFAULT_METRICS if any(r.values.get(m) is not None for r in results))
    yield from results[0].metrics or usual
    yield from (name for result in results for name in result.attack_metrics)
