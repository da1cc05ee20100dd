"""Leaderboards over stored results."""

import logging
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Sequence
from operator import attrgetter
from pathlib import Path
from statistics import fmean

import polars as pl

from samehand.core.arrays import groups
from samehand.errors import InputError, unknown
from samehand.evaluation.loading import as_background, current_fingerprints
from samehand.evaluation.options import as_list
from samehand.evaluation.records import Record
from samehand.evaluation.results import Result, ranking_metric, to_frame
from samehand.evaluation.sources import Folder
from samehand.evaluation.stars import starred
from samehand.evaluation.store import Store
from samehand.metrics.summary import metric
from samehand.plugins.provenance import rewritten, unchanged
from samehand.plugins.source import package_digest
from samehand.reports.captions import captioned
from samehand.reports.folders import in_full
from samehand.reports.results import task_groups, task_table
from samehand.reports.settings import natural
from samehand.reports.tables import Cell, Table, alike, task_name

Suite = str | Path | None
Names = str | Sequence[str] | None
_OF_THE_TASK = ("metrics", "reference", "significance", "published", "description", "order")
_RUN = attrgetter("suite", "task", "system", "data", "background", "split", "seed", "far_target")
log = logging.getLogger("samehand")


def leaderboard(suite: Suite = None, *, task: Names = None, results: Folder = None) -> pl.DataFrame:
    """Stored rows, each with its `rank` among those on the same trials. Real data comes first.

    Args:
        suite: Only this suite's rows, by name or file; or else this task's.
        task: Only these tasks' rows.
        results: The results folder; by default ./results.
    """
    return to_frame(ranked(suite, task, Store(results)))


def ranked(suite: Suite, task: Names, store: Store) -> list[Result]:
    rows, unranked = standings(suite, task, store)
    for row, note in unranked.items():
        if task and row.status != "ok":  # it was asked for, and has no table to say so
            log.warning(note)
    return rows


def standings(suite: Suite, task: Names, store: Store) -> tuple[list[Result], dict[Result, str]]:
    """The ranked rows, and a note for each row of the tasks that have none."""
    stored = store.listing()
    rows, unranked = _current(stored, store)
    if not rows and any(row.status == "ok" for row in stored):
        raise InputError(f"The results in {store.folder} are out of date. Run them again.")
    if not rows and not unranked:
        raise InputError(f"No results are stored in {store.folder}. Start with: samehand run")
    if suite and Path(suite).suffix == ".toml":
        suite = Path(suite).stem
    name, every = str(suite) if suite else None, [*rows, *unranked]
    task = in_full(as_list(task), every)
    if name and "…" in name and not task:  # a task, as a report shortens it
        task, name = in_full([name], every), None
    tasks = {each for row in every for each in _called(row, "task")}
    column = "task" if name in tasks - {row.suite for row in every} else "suite"
    asked = chosen(chosen(every, column, name), "task", task)
    lacking = {row: unranked[row] for row in asked if row in unranked}
    rows = [row for row in asked if row not in lacking]
    if not rows:
        raise InputError("\n".join(["There is no row to rank.", *lacking.values()]))
    rows = [row for same in alike(rows, "same_trials") for row in _agreed(same, store)]
    rows.sort(key=lambda row: (row.synthetic, row.suite, row.order, row.task, _setting(row)))
    rows = [row for same in alike(starred(rows), "same_trials") for row in _with_ranks(same)]
    return rows, lacking


def _current(stored: dict[Result, Record], store: Store) -> tuple[list[Result], dict[Result, str]]:
    """The rows whose data and declared files are current, with notes on the rest; and the rows of
    tasks that have none such, each with its note."""
    stored = dict(sorted(stored.items(), key=lambda pair: pair[1].path.stat().st_mtime_ns))
    # Format 1 kept no note of which version is current, so there the newest row tells.
    newest = sorted(stored, key=lambda row: row.finished or "")
    current = {(row.seed, row.data): {row.fingerprint} for row in newest}
    known: dict[tuple[int, str], Container[object]] = {**current, **current_fingerprints(store)}
    # The rows of `score` have no data; their files are declared.
    fresh = {r: None for r in stored if not r.data or r.fingerprint in known[r.seed, r.data]}
    run_again = set(map(_RUN, fresh))
    reasons = {}
    for row, record in stored.items():
        declared = {path: record.meta["reads"][path] for path in record.meta.get("declared", ())}
        if row not in fresh:
            if row.status == "ok" and _RUN(row) not in run_again:
                reasons[row] = "the data has changed"
        elif row.background and row.background_fingerprint not in known.get(
            (row.seed, as_background(row.background)), [row.background_fingerprint]
        ):
            reasons[row] = "its background has changed"
        elif row.status == "failed":
            reasons[row] = "it failed"
        elif row.status == "refused":
            reasons[row] = f"it was refused ({(row.error or '').removesuffix('.')})"
        elif changed := declared and rewritten(declared):
            reasons[row] = f"{Path(changed[0]).name} has changed"
    kept = [row for row in fresh if row.status == "ok" and row not in reasons]
    absent, tasks = _not_ranked(reasons, kept), {(row.suite, row.task) for row in kept}
    unranked = {
        row: f"{task_name(row)}: {note}"
        for row, note in absent.items()
        if (row.suite, row.task) not in tasks
    }
    for row in (row for row in unranked if row.status == "ok"):  # no table would say so
        log.warning(unranked[row])
    of_task = defaultdict(list)
    for row, note in absent.items():
        of_task[row.suite, row.task].append(note)
    rows = []
    for row in kept:
        notes = [*row.notes, *of_task[row.suite, row.task]]
        if (reads := stored[row].meta["reads"]) and not unchanged(reads):
            notes.append(f"{row.system} has changed since this was stored; run it again.")
        rows.append(row.but(notes=tuple(notes)))
    return sorted(rows, key=lambda row: row.result or ""), unranked


def _not_ranked(reasons: dict[Result, str], kept: list[Result]) -> dict[Result, str]:
    """A note for each. A system that is still ranked in its task is named with its setting."""
    systems, notes = {(r.suite, r.task, r.system) for r in kept}, {}
    for row in sorted(reasons, key=lambda row: (natural(row.system), _setting(row))):
        name = row.system
        if (row.suite, row.task, row.system) in systems:
            data = f"{row.data}, " if row.data != row.task else ""
            far = f", FAR {row.far_target}" if row.far_target else ""
            name += f" ({data}protocol {row.protocol}, seed {row.seed}{far})"
        notes[row] = f"Not ranked, as {reasons[row]}: {name}."
    return notes


def chosen(rows: list[Result], column: str, names: Names) -> list[Result]:
    known = {name for row in rows for name in _called(row, column)}
    wanted = set(as_list(names))
    for name in wanted - known:
        raise unknown(f"stored {column}", name, filter(None, known))
    return [row for row in rows if not wanted or wanted & _called(row, column)]


def _called(row: Result, column: str) -> set[str]:
    """A task also goes by the name that its table has."""
    return {row.task, task_name(row)} if column == "task" else {getattr(row, column)}


def leaderboard_tables(ranked_rows: list[Result]) -> list[Table]:
    tables = []
    for kind in alike(ranked_rows, "synthetic"):
        tasks = task_groups(kind)
        tables += [table for rows in tasks for table in captioned([ranked_table(rows)], rows)]
        tables += overall(tasks)
    return tables


def ranked_table(rows: list[Result]) -> Table:
    table = task_table(rows, timed=True)
    if older := [row.system for row in rows if row.code != package_digest()]:
        which = "" if len(older) == len(rows) else f": {', '.join(dict.fromkeys(older))}"
        table.notes.append(f"Stored by another version of samehand{which}.")
    return table


def overall(tasks: list[list[Result]]) -> list[Table]:
    """A task is worth one point, however many settings and rivals it has."""
    points: dict[str, list[float]] = defaultdict(list)
    firsts: dict[str, int] = defaultdict(int)
    contested = [found for rows in _each_once(tasks) if (found := _shares(rows))]
    for shares in contested:
        for system, share in shares.items():
            points[system].append(share)
            firsts[system] += share == max(shares.values())
    listed = [system for system in points if len(points[system]) > 1]
    if not listed:
        return []
    body = [
        [
            Cell(system),
            Cell(f"{sum(points[system]):.2f}"),
            Cell(f"{len(points[system])} of {len(contested)}"),
            Cell(str(firsts[system])),
            Cell(f"{100 * fmean(points[system]):.0f}"),
        ]
        for system in sorted(listed, key=lambda system: (-sum(points[system]), system))
    ]
    notes = [
        "A task's points are the share of its rivals that a system beat, so a task that it did "
        "not enter earns none. The last column counts only the tasks entered. Systems are "
        "matched by label."
    ]
    if single := len(points) - len(listed):
        notes.append(f"Left out, for entering only one task: {single} of {len(points)} systems.")
    kind = "SYNTHETIC data" if tasks[0][0].synthetic else "real data"
    headers = ["system", "points", "tasks entered", "first", "rivals beaten %"]
    return [Table(f"Overall · {kind}", headers, body, notes)]


def _each_once(tasks: list[list[Result]]) -> list[list[Result]]:
    """The same data and protocol under several names is one contest, of the newest rows."""

    def trials(rows: list[Result]) -> tuple[object, ...]:
        first, protocols = rows[0], frozenset(row.protocol for row in rows)
        return first.fingerprint, protocols, first.seed, first.far_target, *ranking_metric(rows)

    merged = []
    for copies in groups((same for rows in tasks for same in alike(rows, "same_trials")), trials):
        every = sorted((row for rows in copies for row in rows), key=lambda row: row.finished or "")
        newest = {(r.system, r.protocol, r.repeats, r.background_fingerprint): r for r in every}
        home = {c: getattr(copies[0][0], c) for c in ("suite", "task", "data", "split", "metrics")}
        merged += _with_ranks([row.but(**home) for row in newest.values()])
    return task_groups(merged)


def _shares(rows: list[Result]) -> dict[str, float]:
    """Per system, the share of rivals beaten over the task's settings. A tie counts half."""
    shares: dict[str, float] = defaultdict(float)
    contests = [c for c in alike(rows, "same_trials") if len({row.system for row in c}) > 1]
    for contest in contests:
        ranks = sorted(row.rank or 0 for row in contest)
        for same in alike(contest, "system"):
            own = sorted(row.rank or 0 for row in same)
            wins = sum(_behind(ranks, rank) - _behind(own, rank) for rank in own)
            shares[same[0].system] += wins / (len(own) * (len(ranks) - len(own))) / len(contests)
    return shares


def _behind(ranks: list[int], rank: int) -> float:
    """How many of these ordered ranks come after it, with half of its equals."""
    return len(ranks) - (bisect_left(ranks, rank) + bisect_right(ranks, rank)) / 2


def _setting(row: Result) -> tuple[object, ...]:
    return natural(f"{row.data} {row.split} {row.seed} {row.far_target}")


def _agreed(rows: list[Result], store: Store) -> list[Result]:
    """Rows stored at different times follow the newest whose ranking metric they all have."""

    rankings = {row.metrics[:1] for row in rows}
    shared = {first: all(name in r.values for name in first for r in rows) for first in rankings}
    newest = max(rows, key=lambda row: (shared[row.metrics[:1]], row.finished or ""))
    settings = {column: getattr(newest, column) for column in _OF_THE_TASK}
    rows = [row.but(**settings) for row in rows]
    return [_testable(row, name, store) for name in ranking_metric(rows) for row in rows] or rows


def _testable(row: Result, name: str, store: Store) -> Result:
    """With the replicates of this metric, which the listing lacks if it was not the row's first."""
    lacking = name not in row.replicates and row.values.get(f"{name}_low") is not None
    record = store.read("rows", str(row.result)) if lacking else None
    return row.but(replicates=record.arrays("replicates")) if record else row


def _with_ranks(rows: list[Result]) -> list[Result]:
    ranking = ranking_metric(rows)
    sign = 1 if not ranking or metric(ranking[0]).lower_is_better else -1
    values = [row.values.get(ranking[0]) if ranking else None for row in rows]
    losses = [float("inf") if value is None else sign * value for value in values]
    ordered = sorted(losses)
    ranks = [1 + bisect_left(ordered, own) for own in losses]
    placed = [row.but(rank=rank) for row, rank in zip(rows, ranks, strict=True)]
    return sorted(placed, key=lambda row: (row.rank, natural(row.system)))
