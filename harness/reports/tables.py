"""Arranges rows of results into tables, whatever format they will be written in."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from samehand.evaluation.rows import SAME_TRIALS, shown_metrics
from samehand.metrics.summary import metric

Row = dict[str, Any]
BEATEN = "*"
_HEADINGS = {
    "cllr": "Cllr",
    "min_cllr": "min Cllr",
    "d_prime": "d'",
    "time_to_alarm": "seconds to alarm",
}
_PLAIN_NUMBERS = ("auc", "gini")


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""
    strong: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[Cell]]
    notes: list[str] = field(default_factory=list)
    subtitle: str = ""
    labels: int = 1  # the leading columns that hold text; the rest hold numbers


def heading(name: str) -> str:
    if at := re.fullmatch(r"(\w+)_at_(\w+?)_([\d.e-]+)", name):
        return f"{at[1].upper()} % at {at[2].upper()} {100 * float(at[3]):g}%"
    spaced = re.sub(r"^rank(?=\d)", "rank ", name).replace("_", " ")
    capitals = re.sub(r"\b(far|frr|eer|auc|hter|fnir|fpir|fvc)\b", lambda m: m[0].upper(), spaced)
    return _HEADINGS.get(name, capitals) + " %" * is_percentage(name)


def is_percentage(name: str) -> bool:
    return name not in _PLAIN_NUMBERS and not name.endswith(".py") and metric(name).is_rate


def number(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    if not is_percentage(name):
        return f"{value:.{3 if abs(value) < 10 else 1}f}"
    # A rate that is not exactly 0 or 100 is never rounded to look like it.
    percent = 100 * value
    if 0 < min(percent, 100 - percent) < 0.005:
        return "<0.01" if percent < 1 else ">99.99"
    return f"{percent:.{2 if 0 < percent < 9.995 or 99.95 <= percent < 100 else 1}f}"


def metric_cell(row: Row, name: str, strong: bool = False) -> Cell:
    low, high = row.get(f"{name}_low"), row.get(f"{name}_high")
    if low is None:
        return Cell(number(name, row.get(name)), strong=strong)
    bounds = [number(name, bound) for bound in (low, high)]
    shortened = [bound.removeprefix("0") for bound in bounds] if name == "auc" else bounds
    return Cell(number(name, row[name]), (" to " if low < 0 else "–").join(shortened), strong)


def groups(rows: Iterable[Row], *columns: str) -> list[list[Row]]:
    found: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        found.setdefault(tuple(row.get(column) for column in columns), []).append(row)
    return list(found.values())


def title(rows: Sequence[Row]) -> str:
    first = rows[0]
    protocols = {row["protocol"] for row in rows}
    stand_in = "SYNTHETIC STAND-IN" if first.get("stand_in") else "SYNTHETIC"
    parts = [
        first["task"],
        len(protocols) == 1 and first["protocol"] and f"protocol {first['protocol']}",
    ]
    return " · ".join(part for part in [*parts, first["synthetic"] and stand_in] if part)


def result_tables(frame: pl.DataFrame) -> list[Table]:
    """One table per task, with a column for whatever else varies in it."""
    tasks = groups(frame.to_dicts(), "suite", "task", "synthetic", "metrics")
    return [table for rows in tasks for table in (task_table(rows), *_pool_tables(rows))]


def task_table(rows: Sequence[Row], timed: bool = False) -> Table:
    metrics = shown_metrics(rows)
    varying = [c for c in ("data", "protocol") if len({row.get(c) for row in rows}) > 1]
    figures = json.loads(rows[0].get("published") or "[]") if not rows[0]["synthetic"] else []
    body = []
    for row in rows:
        best = row.get("p_beaten") == 1 and _is_best(row, rows, metrics[0])
        name = Cell(row["system"] + f" {BEATEN}" * bool(row.get("beaten")), strong=best)
        cells = [metric_cell(row, m, best and m == metrics[0]) for m in metrics]
        if row.get("status", "ok") != "ok":
            name = Cell(f"{row['system']} ({row['status']})")
        timing = [Cell(f"{row['seconds']:.1f}")] if timed else []
        body.append([name, *(Cell(row[c]) for c in varying), *cells, *timing])
    sources = list(dict.fromkeys((f["source"], f.get("note", "")) for f in figures))
    for figure in figures:
        mark = sources.index((figure["source"], figure.get("note", ""))) + 1
        name = Cell(f"{figure.get('system', 'best')}, published [{mark}]")
        cells = [Cell(number(m, figure["value"]) if m == figure["metric"] else "") for m in metrics]
        body.append([name, *[Cell("")] * len(varying), *cells, *[Cell("")] * timed])
    notes = [f"[{i}] {source}. {note}".strip() for i, (source, note) in enumerate(sources, 1)]
    headers = ["system", *varying, *map(heading, metrics), *["seconds"] * timed]
    subtitle = rows[0].get("description") or ""
    return Table(
        title(rows), headers, body, _notes(rows, metrics) + notes, subtitle, 1 + len(varying)
    )


def _is_best(row: Row, rows: Sequence[Row], name: str) -> bool:
    same = [r for r in rows if all(r.get(c) == row.get(c) for c in SAME_TRIALS)]
    values = [r[name] for r in same if r.get(name) is not None]
    return bool(row[name] == (min if metric(name).lower_is_better else max)(values))


def _notes(rows: Sequence[Row], metrics: list[str]) -> list[str]:
    notes = []
    if rows[0].get("stand_in"):
        notes.append(f"Synthetic data stands in. {rows[0]['stand_in']}")
    people = sorted({row["people"] for row in rows if row.get("people")})
    counted = "–".join(dict.fromkeys(f"{n:,}" for n in (*people[:1], *people[-1:])))
    if units := " or ".join(dict.fromkeys(r["resampled"] for r in rows if r.get("resampled"))):
        notes.append(f"{counted} people. " * bool(people) + f"95% intervals resample {units}.")
    if any(row.get("beaten") for row in rows):
        ranking, level = heading(metrics[0]).removesuffix(" %"), rows[0]["significance"]
        rival, how = rows[0]["reference"] or "the best", "un" * bool(rows[0]["reference"])
        notes.append(
            f"{BEATEN} Worse than {rival} in {ranking} (paired, {how}corrected, p < {level})."
        )
    notes += [note for row in rows for note in (row.get("notes") or "").splitlines()]
    silent = [row for row in rows if row.get("abstained") and "abstained" not in metrics]
    if shares := {row["system"]: number("abstained", row["abstained"]) for row in silent}:
        listed = ", ".join(f"{system} {share}%" for system, share in shares.items())
        notes.append(f"Abstentions, counted as rejections: {listed}.")
    return list(dict.fromkeys(notes))


def _pool_tables(rows: Sequence[Row], most: int = 6) -> list[Table]:
    found = []
    wanted = [row for row in rows if "pool" in (row.get("details") or "").split()]
    for same in groups(wanted, "data", "protocol"):
        names = {n for r in same for n, v in r.items() if n[5:].isdigit() and v is not None}
        sizes = sorted(int(name[5:]) for name in names if name.startswith("pool_"))
        while len(sizes) > most:  # thin from the small end; the whole gallery stays
            sizes = sizes[::-2][::-1] if len(sizes) > most + 2 else sizes[1:]
        ranked = [row for row in same if sizes and row.get(f"pool_{sizes[0]}") is not None]
        body = [[Cell(r["system"]), *(metric_cell(r, f"pool_{n}") for n in sizes)] for r in ranked]
        if body:
            headers = ["system", *(f"{size:,}" for size in sizes)]
            found.append(Table(title(same), headers, body, subtitle="Rank 1 (%) by pool size"))
    return found
