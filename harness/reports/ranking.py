"""Leaderboards over stored results."""

from typing import Any

import polars as pl

from samehand.errors import InputError, unknown
from samehand.evaluation.rows import SAME_TRIALS, Result, shown_metrics, to_frame
from samehand.evaluation.sources import Folder
from samehand.evaluation.store import Store
from samehand.metrics.summary import metric
from samehand.plugins.source import package_digest
from samehand.reports.tables import Cell, Row, Table, groups, task_table


def leaderboard(
    suite: str | None = None, *, task: str | None = None, results: Folder = None
) -> pl.DataFrame:
    """Stored rows, each with its `rank` among those on the same trials. Real data comes first."""
    store = Store(results)
    found = [Result.stored(record) for record in store.rows()]
    if not found:
        raise InputError(f"No results are stored in {store.folder}. Start with: samehand run")
    for column, wanted in (("suite", suite), ("task", task)):
        known = {result.row[column] for result in found}
        if wanted is not None and wanted not in known:
            raise unknown(f"stored {column}", wanted, filter(None, known))
        found = [result for result in found if wanted in (None, result.row[column])]
    found.sort(key=lambda r: (r.row["synthetic"], r.row["suite"], r.row["order"], r.row["task"]))
    frame = to_frame(found)
    ranked = [row for rows in groups(frame.to_dicts(), *SAME_TRIALS) for row in _ranked(rows)]
    return pl.from_dicts(ranked, schema={**frame.schema, "rank": pl.Int64})


def leaderboard_tables(frame: pl.DataFrame) -> list[Table]:
    tables = []
    for kind in groups(frame.to_dicts(), "synthetic"):
        contests = groups(kind, *SAME_TRIALS)
        for rows in contests:
            table = task_table(rows, timed=True)
            if sum(other[0]["task"] == rows[0]["task"] for other in contests) > 1:
                table.notes.append(
                    f"Data {rows[0]['data']} ({rows[0]['fingerprint']}), seed {rows[0]['seed']}."
                )
            if older := [row["system"] for row in rows if row["code"] != package_digest()]:
                table.notes.append(f"Stored by another version of samehand: {', '.join(older)}.")
            tables.append(table)
        tables += [_overall(contests)] if sum(len(rows) > 1 for rows in contests) > 1 else []
    return tables


def _ranked(rows: list[Row]) -> list[Row]:
    ranking = shown_metrics(rows)[:1]

    def loss(row: Row) -> float:
        if not ranking or row.get(ranking[0]) is None:
            return float("inf")
        return float(row[ranking[0]] * (1 if metric(ranking[0]).lower_is_better else -1))

    losses = [loss(row) for row in rows]
    ranks = [1 + sum(other < own for other in losses) for own in losses]
    ranked = [{**row, "rank": rank} for row, rank in zip(rows, ranks, strict=True)]
    return sorted(ranked, key=lambda row: (row["rank"], row["system"]))


def _overall(contests: list[list[Row]]) -> Table:
    """Systems enter different tasks, so they are ordered by the rivals that they met and beat."""
    totals: dict[str, dict[str, Any]] = {}
    for rows in (rows for rows in contests if len(rows) > 1):
        for row in rows:
            total = totals.setdefault(row["system"], {"tasks": 0, "first": 0, "won": 0.0})
            beats = sum((r["rank"] > row["rank"]) + (r["rank"] == row["rank"]) / 2 for r in rows)
            total["tasks"] += 1
            total["first"] += row["rank"] == 1
            total["won"] += (beats - 0.5) / (len(rows) - 1)
    order = sorted(
        totals.items(), key=lambda t: (-t[1]["won"] / t[1]["tasks"], -t[1]["tasks"], t[0])
    )
    body = [
        [
            Cell(name),
            Cell(str(t["tasks"])),
            Cell(str(t["first"])),
            Cell(f"{100 * t['won'] / t['tasks']:.0f}"),
        ]
        for name, t in order
    ]
    kind = "SYNTHETIC data" if contests[0][0]["synthetic"] else "real data"
    note = "The share of rivals beaten, averaged over the tasks that a system entered."
    return Table(f"Overall · {kind}", ["system", "tasks", "first", "rivals beaten %"], body, [note])
