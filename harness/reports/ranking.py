"""Leaderboards over stored results."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import polars as pl

from samehand.errors import InputError, unknown
from samehand.evaluation.rows import SAME_TRIALS, Result, shown_metrics, to_frame
from samehand.evaluation.sources import Folder
from samehand.evaluation.store import Record, Store
from samehand.metrics.summary import metric
from samehand.plugins import reads
from samehand.plugins.source import package_digest
from samehand.reports.results import task_groups, task_table
from samehand.reports.settings import natural
from samehand.reports.tables import Cell, Row, Table, groups

Suite = str | Path | None
Names = str | Sequence[str] | None
_OF_THE_TASK = ("metrics", "reference", "significance", "published", "description", "order")


def leaderboard(suite: Suite = None, *, task: Names = None, results: Folder = None) -> pl.DataFrame:
    """Stored rows, each with its `rank` among those on the same trials. Real data comes first."""
    store = Store(results)
    records = {record.path.stem: record for record in store.rows()}
    rows = _ranking_rows(list(records.values()))
    if not rows:
        raise InputError(f"No results are stored in {store.folder}. Start with: samehand run")
    if suite and Path(suite).suffix == ".toml":
        suite = Path(suite).stem
    rows = chosen(chosen(rows, "suite", str(suite) if suite else None), "task", task)
    for same in groups(rows, *SAME_TRIALS):
        _agree(same)
    rows.sort(key=lambda r: (r["synthetic"], r["suite"], r["order"], r["task"], _setting(r)))
    frame = to_frame([Result.stored(records[row["result"]]) for row in rows])
    ranked = [row for same in groups(frame.to_dicts(), *SAME_TRIALS) for row in _ranked(same)]
    return pl.from_dicts(ranked, schema={**frame.schema, "rank": pl.Int64})


def _ranking_rows(records: list[Record]) -> list[Row]:
    """The rows that have figures, with notes on failed rivals and on plugins edited since."""
    failed: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in (record.meta["row"] for record in records):
        if row["status"] == "failed":
            failed[row["suite"], row["task"]].append(f"Not ranked, as it failed: {row['system']}.")
    rows = []
    for record in (record for record in records if record.meta["row"]["status"] == "ok"):
        row, edited = record.meta["row"], not reads.unchanged(record.meta["reads"])
        stale = [f"{row['system']} has changed since this was stored; run it again."] * edited
        notes = [row["notes"], *stale, *failed[row["suite"], row["task"]]]
        row["notes"] = "\n".join(filter(None, notes))
        rows.append(row)
    return rows


def chosen(rows: list[Row], column: str, names: Names) -> list[Row]:
    wanted = [names] if isinstance(names, str) else list(names or ())
    known = {row[column] for row in rows}
    for name in set(wanted) - known:
        raise unknown(f"stored {column}", name, filter(None, known))
    return [row for row in rows if not wanted or row[column] in wanted]


def leaderboard_tables(frame: pl.DataFrame) -> list[Table]:
    tables = []
    for kind in groups(frame.to_dicts(), "synthetic"):
        tasks = task_groups(kind)
        tables += [*map(ranked_table, tasks), *overall(tasks)]
    return tables


def ranked_table(rows: list[Row]) -> Table:
    table = task_table(rows, timed=True)
    if older := [row["system"] for row in rows if row["code"] != package_digest()]:
        which = "" if len(older) == len(rows) else f": {', '.join(dict.fromkeys(older))}"
        table.notes.append(f"Stored by another version of samehand{which}.")
    return table


def overall(tasks: list[list[Row]]) -> list[Table]:
    """A task is worth one point, however many settings and rivals it has."""
    points: dict[str, list[float]] = defaultdict(list)
    firsts: dict[str, int] = defaultdict(int)
    contested = [found for rows in tasks if (found := _shares(rows))]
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
    kind = "SYNTHETIC data" if tasks[0][0]["synthetic"] else "real data"
    headers = ["system", "points", "tasks entered", "first", "rivals beaten %"]
    return [Table(f"Overall · {kind}", headers, body, notes)]


def _shares(rows: list[Row]) -> dict[str, float]:
    """Per system, the share of rivals beaten over the task's settings. A tie counts half."""
    shares: dict[str, float] = defaultdict(float)
    contests = [c for c in groups(rows, *SAME_TRIALS) if len({row["system"] for row in c}) > 1]
    for contest in contests:
        for same in groups(contest, "system"):
            rivals = [row["rank"] for row in contest if row["system"] != same[0]["system"]]
            wins = [(r > own["rank"]) + (r == own["rank"]) / 2 for r in rivals for own in same]
            shares[same[0]["system"]] += fmean(wins) / len(contests)
    return shares


def _setting(row: Row) -> list[object]:
    return natural(f"{row['data']} {row['split']} {row['seed']} {row['far_target']}")


def _agree(rows: list[Row]) -> None:
    """Rows stored at different times follow the newest whose ranking metric they all have."""

    def fitness(row: Row) -> tuple[bool, str]:
        ranking = row["metrics"].split()[:1]
        return all(name in other for name in ranking for other in rows), row["finished"]

    newest = max(rows, key=fitness)
    settings = {column: newest[column] for column in _OF_THE_TASK}
    for row in rows:
        row.update(settings)


def _ranked(rows: list[Row]) -> list[Row]:
    ranking = shown_metrics(rows)[:1]
    sign = 1 if not ranking or metric(ranking[0]).lower_is_better else -1
    values = [row.get(ranking[0]) if ranking else None for row in rows]
    losses = [float("inf") if value is None else sign * value for value in values]
    ranks = [1 + sum(other < own for other in losses) for own in losses]
    ranked = [{**row, "rank": rank} for row, rank in zip(rows, ranks, strict=True)]
    return sorted(ranked, key=lambda row: (row["rank"], natural(row["system"])))
