"""Arranges the rows of a task into its table."""

import json
import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from samehand.evaluation.rows import SAME_TRIALS, shown_metrics
from samehand.metrics.summary import metric
from samehand.reports.settings import conditions, factor
from samehand.reports.tables import Cell, Row, Table, groups, heading, metric_cell, number, title

BEATEN = "*"
LONG_LABEL = 24  # past this, what all the systems share moves out of their column
MOST_ABREAST = 4
PAGE = 20  # rows
Column = tuple[str, list[Cell]]


def task_groups(rows: Sequence[Row]) -> list[list[Row]]:
    return groups(rows, "suite", "task", "synthetic", "metrics")


def result_tables(frame: pl.DataFrame) -> list[Table]:
    """One table per task, with a column for whatever else varies in it."""
    tasks = task_groups(frame.to_dicts())
    return [t for rows in tasks for t in (task_table(rows), *_pool_tables(rows))]


def task_table(rows: Sequence[Row], timed: bool = False) -> Table:
    figures = json.loads(rows[0].get("published") or "[]") if not rows[0]["synthetic"] else []
    shown = shown_metrics(rows)
    metrics = shown + [m for m in dict.fromkeys(f["metric"] for f in figures) if m not in shown]
    settings, names = conditions(rows), [row["system"] for row in rows]
    keys = [tuple(values[i] for values in settings.values()) for i in range(len(rows))]
    shared, systems = factor(names, "system")
    alone = settings and not systems and len(set(keys)) == len(rows)
    if not (alone or (len(set(names)) > MOST_ABREAST and max(map(len, names)) > LONG_LABEL)):
        shared, systems = "", {"system": names}
    subtitle = " ".join(filter(None, [rows[0].get("description"), shared and f"System {shared}."]))
    notes, remarks = _notes(rows, metrics, bool(settings)), _remarks(rows)
    best = [_is_best(row, rows, metrics) for row in rows]

    if len(metrics) == 1 and not (timed or figures) and (sweep := _sweep(rows, keys, best)):
        subtitle = f"{subtitle} Values: {heading(metrics[0])}.".strip()
        headers = [*settings, *dict.fromkeys(names)]
        return Table(title(rows), headers, sweep, notes, subtitle, len(settings), remarks)

    # Rows of one setting form a group, which names it once unless it may outrun a page.
    starts = {i for i, key in enumerate(keys) if i == 0 or key != keys[i - 1]}
    labels: list[Column] = [
        (name, [Cell(v * (i in starts or len(rows) > PAGE)) for i, v in enumerate(values)])
        for name, values in settings.items()
    ]
    labels += [(name, list(map(Cell, values))) for name, values in systems.items()]
    last = labels[-1][1]
    last[:] = [Cell(c.text + _flag(r), strong=b) for c, r, b in zip(last, rows, best, strict=True)]

    sources = list(dict.fromkeys((f["source"], f.get("note", "")) for f in figures))
    for figure in figures:
        figure["mark"] = f"[{sources.index((figure['source'], figure.get('note', ''))) + 1}]"
    columns = list(labels)
    for name in metrics:
        strong = [b and name == metrics[0] for b in best]
        cells = [metric_cell(row, name, b) for row, b in zip(rows, strong, strict=True)]
        columns += [(heading(name), cells), *_beside(figures, names, name)]
    if timed:
        columns.append(("seconds", [Cell(f"{row['seconds']:.1f}") for row in rows]))
    headers = [name for name, _ in columns]
    body = [list(row) for row in zip(*(cells for _, cells in columns), strict=True)]
    for same in groups((f for f in figures if not f.get("placed")), "system", "mark"):
        values_at = {headers.index(heading(f["metric"])): _published(f) for f in same}
        name = ", ".join(filter(None, [same[0].get("system"), f"published {same[0]['mark']}"]))
        body.append([Cell(({0: name} | values_at).get(c, "")) for c in range(len(headers))])
    breaks = (starts - {0} if len(starts) < len(rows) else set()) | {len(rows)} - {len(body)}
    for same in groups(figures, "note"):
        cited = " ".join(dict.fromkeys(f"{f['mark']} {f['source']}." for f in same))
        notes.append(f"{cited} {same[0].get('note', '')}".strip())
    return Table(
        title(rows), headers, body, notes, subtitle, len(labels), remarks, frozenset(breaks)
    )


def _published(figure: dict[str, Any]) -> str:
    """Without a last zero that its authors did not print."""
    return re.sub(r"(?<=\.\d)0$|(?<=\.\d\d)0$", "", number(figure["metric"], figure["value"]))


def _beside(figures: list[dict[str, Any]], systems: list[str], name: str) -> list[Column]:
    """A column of the published figures that exactly one row reproduces."""
    own = {f["system"]: f for f in figures if f["metric"] == name and f.get("system") in systems}
    own = {system: figure for system, figure in own.items() if systems.count(system) == 1}
    for figure in own.values():
        figure["placed"] = True
    marks = {figure["mark"] for figure in own.values()}
    texts = {s: _published(f) + f" {f['mark']}" * (len(marks) > 1) for s, f in own.items()}
    header = f"published {min(marks)}" if len(marks) == 1 else "published"
    return [(header, [Cell(texts.get(system, "")) for system in systems])] if own else []


def _sweep(rows: Sequence[Row], keys: list[tuple[str, ...]], best: list[bool]) -> list[list[Cell]]:
    """One metric of a few systems: a row per setting and a column per system, as papers have it."""
    systems, lines = dict.fromkeys(row["system"] for row in rows), dict.fromkeys(keys)
    filled = {(key, r["system"]) for key, r in zip(keys, rows, strict=True) if r["status"] == "ok"}
    whole = len(rows) == len(filled) == len(systems) * len(lines)
    if not (whole and 1 < len(systems) <= MOST_ABREAST and len(lines) > 1):
        return []
    cells = {}
    for row, key, strong in zip(rows, keys, best, strict=True):
        cell = metric_cell(row, shown_metrics(rows)[0])
        cells[key, row["system"]] = Cell(cell.text + _flag(row).strip(), cell.interval, strong)
    return [[*map(Cell, key), *(cells[key, system] for system in systems)] for key in lines]


def _flag(row: Row) -> str:
    status = row.get("status", "ok")
    return f" ({status})" if status != "ok" else f" {BEATEN}" * bool(row.get("beaten"))


def _is_best(row: Row, rows: Sequence[Row], metrics: list[str]) -> bool:
    if row.get("p_beaten") != 1:
        return False
    same = [r for r in rows if all(r.get(c) == row.get(c) for c in SAME_TRIALS)]
    values = [r[metrics[0]] for r in same if r.get(metrics[0]) is not None]
    return bool(row[metrics[0]] == (min if metric(metrics[0]).lower_is_better else max)(values))


def _notes(rows: Sequence[Row], metrics: list[str], varied: bool) -> list[str]:
    first, notes = rows[0], []
    data = factor([row.get("data") or "" for row in rows], "data")[0]
    people = sorted({row["people"] for row in rows if row.get("people")})
    counted = "–".join(dict.fromkeys(f"{n:,}" for n in (*people[:1], *people[-1:])))
    facts = [f"Data {data}."] * (data not in ("", first["task"]))
    facts += [f"{counted} {'person' if counted == '1' else 'people'}."] * bool(people)
    if units := " or ".join(dict.fromkeys(r["resampled"] for r in rows if r.get("resampled"))):
        notes.append(" ".join([*facts, f"95% intervals resample {units}."]))
    if any(row.get("beaten") for row in rows):
        grouped = len(groups(rows, *SAME_TRIALS)) > 1
        ranking = heading(metrics[0]).removesuffix(" %")
        rival, how = (
            first["reference"] or "the best" + " at its setting" * grouped,
            "un" * bool(first["reference"]),
        )
        test = f"paired, {how}corrected, p < {first['significance']}"
        notes.append(f"{BEATEN} Worse than {rival} in {ranking} ({test}).")
    silent = [row for row in rows if row.get("abstained") and "abstained" not in metrics]
    shares = [f"{row['system']} {number('abstained', row['abstained'])}%" for row in silent]
    if len(silent) > MOST_ABREAST or (silent and varied):
        worst = max(range(len(silent)), key=lambda index: silent[index]["abstained"])
        shares = [f"in {len(silent)} of {len(rows)} rows, most of all {shares[worst]}"]
    if shares:
        notes.append(f"Abstentions, counted as rejections: {', '.join(shares)}.")
    return notes


def _remarks(rows: Sequence[Row]) -> list[str]:
    absent = [f"Synthetic data stands in. {row['stand_in']}" for row in rows if row.get("stand_in")]
    notes = [note for row in rows for note in (row.get("notes") or "").splitlines()]
    return list(dict.fromkeys([*absent, *notes]))


def pool_sizes(row: Row) -> list[int]:
    names = [name for name, value in row.items() if name.startswith("pool_") and value is not None]
    return sorted(int(name[5:]) for name in names if name[5:].isdigit())


def _pool_tables(rows: Sequence[Row], most: int = 6) -> list[Table]:
    found = []
    wanted = [row for row in rows if "pool" in (row.get("details") or "").split()]
    for same in groups(wanted, "data", "protocol"):
        ranked = [row for row in same if pool_sizes(row)]
        sizes = sorted({size for row in ranked for size in pool_sizes(row)})
        while len(sizes) > most:  # thin from the small end; the whole gallery stays
            sizes = sizes[::-2][::-1] if len(sizes) > most + 2 else sizes[1:]
        body = [[Cell(r["system"]), *(metric_cell(r, f"pool_{n}") for n in sizes)] for r in ranked]
        if body:
            headers = ["system", *(f"{size:,}" for size in sizes)]
            found.append(Table(title(same), headers, body, subtitle="Rank 1 (%) by pool size"))
    return found
