"""Arranges the rows of a task into its table."""

import re
from collections.abc import Sequence

import polars as pl

from samehand.evaluation.results import Published, Result, from_frame, shown_metrics
from samehand.metrics.summary import metric
from samehand.reports import comparisons, uses
from samehand.reports.comparisons import Column
from samehand.reports.culprits import culprit_tables
from samehand.reports.settings import conditions, factor, labels
from samehand.reports.tables import Cell, Table, alike, heading, metric_cell, number, title

LONG_LABEL = 24  # past this, what all the systems share moves out of their column
MOST_ABREAST = 4
PAGE = 20  # rows


def task_groups(rows: Sequence[Result]) -> list[list[Result]]:
    return alike(rows, "suite", "task", "synthetic", "metrics", "by", "published")


def result_tables(frame: pl.DataFrame) -> list[Table]:
    """One table per task, with a column for whatever else varies in it."""
    tasks = task_groups(from_frame(frame))
    return [table for rows in tasks for table in tables_of(rows)]


def tables_of(rows: Sequence[Result]) -> list[Table]:
    if rows[0].by:  # they come by system; in any other order, they were sorted on purpose
        by_system = [row for same in alike(rows, "result") for row in same] == list(rows)
        by_group = [row for same in alike(rows, "same_trials") for row in same]
        return [task_table(by_group if by_system else rows)]
    return [task_table(rows), *pool_tables(rows), *culprit_tables(rows)]


def task_table(rows: Sequence[Result], timed: bool = False) -> Table:
    figures = () if rows[0].synthetic else rows[0].published
    shown = shown_metrics(rows)
    metrics = shown + [m for m in dict.fromkeys(f.metric for f in figures) if m not in shown]
    settings, names = conditions(rows), [row.system for row in rows]
    keys = [tuple(values[i] for values in settings.values()) for i in range(len(rows))]
    shared, systems = factor(names, "system")
    alone = settings and not systems and len(set(keys)) == len(rows)
    if not (alone or (len(set(names)) > MOST_ABREAST and max(map(len, names)) > LONG_LABEL)):
        shared, systems = "", {"system": names}
    subtitle = " ".join(filter(None, [rows[0].description, shared and f"System {shared}."]))
    remarks = _remarks(rows)
    best = _best(rows, metrics)

    # A reference, seeds and groups each bring columns, for which a sweep has no room.
    further = timed or figures or rows[0].reference or rows[0].repeats > 1 or rows[0].by
    notes = _notes(rows, metrics, bool(settings))
    if len(metrics) == 1 and not further and (sweep := _sweep(rows, keys, best)):
        subtitle = f"{subtitle} Values: {heading(metrics[0])}.".strip()
        headers = [*settings, *dict.fromkeys(names)]
        notes += uses.notes(rows)
        return Table(title(rows), headers, sweep, notes, subtitle, len(settings), remarks)

    # Rows of one setting form a group, which names it once unless it may outrun a page.
    starts = {i for i, key in enumerate(keys) if i == 0 or key != keys[i - 1]}
    leading: list[Column] = [
        (name, [Cell(v if i in starts or len(rows) > PAGE else "") for i, v in enumerate(values)])
        for name, values in settings.items()
    ]
    leading += [(name, list(map(Cell, values))) for name, values in systems.items()]
    last = leading[-1][1]
    last[:] = [Cell(c.text + _flag(r), strong=b) for c, r, b in zip(last, rows, best, strict=True)]
    if uses.differ(rows):
        leading.append(("uses", [Cell(uses.text(row)) for row in rows]))
    else:
        notes += uses.notes(rows)

    sources = enumerate(alike(figures, "source", "note"), 1)
    marks = {figure: f"[{index}]" for index, same in sources for figure in same}
    placed = [figure for figure in figures if names.count(figure.system) == 1]
    columns = list(leading)
    for name in metrics:
        strong = [b and name == metrics[0] for b in best]
        cells = [metric_cell(row, name, b) for row, b in zip(rows, strong, strict=True)]
        columns += [
            (heading(name), cells),
            *_beside([f for f in placed if f.metric == name], marks, names),
        ]
        if name == metrics[0]:
            columns += comparisons.spread(rows, name)
    for name in metrics[:1]:
        columns += comparisons.differences(rows, name)
        notes += comparisons.notes(rows, name)
    if rows[0].by and any(row.people for row in rows):
        columns.append(("people", [Cell(f"{row.people or 0:,}") for row in rows]))
    if timed and all(row.seconds is not None for row in rows):  # score files have no time
        columns.append(("seconds", [Cell(f"{row.seconds:.1f}") for row in rows]))
    headers = [name for name, _ in columns]
    body = [list(row) for row in zip(*(cells for _, cells in columns), strict=True)]
    for same in alike((f for f in figures if f not in placed), "system", "source", "note"):
        values_at = {headers.index(heading(f.metric)): _published(f) for f in same}
        name = ", ".join(filter(None, [same[0].system, f"published {marks[same[0]]}"]))
        body.append([Cell(({0: name} | values_at).get(c, "")) for c in range(len(headers))])
    breaks = (starts - {0} if len(starts) < len(rows) else set()) | {len(rows)} - {len(body)}
    for same in alike(figures, "note"):
        cited = " ".join(dict.fromkeys(f"{marks[f]} {f.source}." for f in same))
        notes.append(f"{cited} {same[0].note}".strip())
    return Table(
        title(rows), headers, body, notes, subtitle, len(leading), remarks, frozenset(breaks)
    )


def _published(figure: Published) -> str:
    """Without a last zero that its authors did not print."""
    return re.sub(r"(?<=\.\d)0$|(?<=\.\d\d)0$", "", number(figure.metric, figure.value))


def _beside(
    figures: list[Published], marks: dict[Published, str], systems: list[str]
) -> list[Column]:
    """A column of the published figures that rows reproduce."""
    used = {marks[figure] for figure in figures}
    if len(used) == 1:
        header, texts = f"published {min(used)}", {f.system: _published(f) for f in figures}
    else:
        header, texts = "published", {f.system: f"{_published(f)} {marks[f]}" for f in figures}
    return [(header, [Cell(texts.get(system, "")) for system in systems])] if figures else []


def _sweep(
    rows: Sequence[Result], keys: list[tuple[str, ...]], best: list[bool]
) -> list[list[Cell]]:
    """One metric of a few systems: a row per setting and a column per system, as papers have it."""
    systems, lines = dict.fromkeys(row.system for row in rows), dict.fromkeys(keys)
    filled = {(key, r.system) for key, r in zip(keys, rows, strict=True) if r.status == "ok"}
    whole = len(rows) == len(filled) == len(systems) * len(lines)
    if not (whole and 1 < len(systems) <= MOST_ABREAST and len(lines) > 1):
        return []
    cells, name = {}, shown_metrics(rows)[0]
    for row, key, strong in zip(rows, keys, best, strict=True):
        cell = metric_cell(row, name)
        cells[key, row.system] = Cell(cell.text + _flag(row).strip(), cell.interval, strong)
    return [[*map(Cell, key), *(cells[key, system] for system in systems)] for key in lines]


def _flag(row: Result) -> str:
    if row.status != "ok":
        return f" ({row.status})"
    return (
        f" {comparisons.BEATEN}" if row.beaten else f" {comparisons.BETTER}" if row.better else ""
    )


def _best(rows: Sequence[Result], metrics: list[str]) -> list[bool]:
    """Whether each was tested, and has the best value on its trials."""
    found: set[Result] = set()
    for same in alike(rows, "same_trials"):
        if tested := [row for row in same if row.p_beaten == 1]:
            values = [value for row in same if (value := row.values.get(metrics[0])) is not None]
            best = min(values) if metric(metrics[0]).lower_is_better else max(values)
            found |= {row for row in tested if row.values[metrics[0]] == best}
    return [row in found for row in rows]


def _notes(rows: Sequence[Result], metrics: list[str], varied: bool) -> list[str]:
    first, notes = rows[0], []
    data = factor([row.data for row in rows], "data")[0]
    people = sorted({row.people for row in rows if row.people})
    counted = "–".join(dict.fromkeys(f"{n:,}" for n in (*people[:1], *people[-1:])))
    facts = (
        [] if data in ("", first.task) or data.endswith(f" '{first.task}'") else [f"Data {data}."]
    )
    if people and not first.by:
        facts.append(f"{counted} {'person' if counted == '1' else 'people'}.")
    if units := " or ".join(dict.fromkeys(r.resampled for r in rows if r.resampled)):
        seeds = " and cover the seeds" if all(row.repeats > 1 for row in rows) else ""
        notes.append(" ".join([*facts, f"95% intervals resample {units}{seeds}."]))
    notes += comparisons.marks(rows, metrics[0]) if metrics else []
    silent = [row for row in rows if row.values.get("abstained") and "abstained" not in metrics]
    shares = [f"{row.system} {number('abstained', row.values.get('abstained'))}%" for row in silent]
    if len(silent) > MOST_ABREAST or (silent and varied):
        worst = max(range(len(silent)), key=lambda index: silent[index].values["abstained"] or 0)
        shares = [f"in {len(silent)} of {len(rows)} rows, most of all {shares[worst]}"]
    if shares:
        notes.append(f"Abstentions, counted as rejections: {', '.join(shares)}.")
    if any(row.chosen for row in rows) and not first.by:
        named = zip(labels([row.system for row in rows], conditions(rows)), rows, strict=True)
        notes += [f"{name} chose {row.chosen}." for name, row in named if row.chosen]
    if reused := [row for row in rows if row.reused]:
        names = labels([row.system for row in rows], conditions(rows))
        which = "; ".join(name for name, row in zip(names, rows, strict=True) if row.reused)
        notes.append(f"Reused from an earlier run: {'all rows' if reused == rows else which}.")
    return notes


def _remarks(rows: Sequence[Result]) -> list[str]:
    """A note that holds for only some of the table's protocols names them."""
    absent = [f"Synthetic data stands in. {row.stand_in}" for row in rows if row.stand_in]
    said = {
        same[0].protocol: {note for row in same for note in row.notes}
        for same in alike(rows, "protocol")
    }
    remarks = list(dict.fromkeys(absent))
    for note in dict.fromkeys(note for row in rows for note in row.notes):
        whose = [protocol for protocol, notes in said.items() if note in notes]
        only = f" (Protocol {'; '.join(whose)} only.)" if len(whose) < len(said) else ""
        remarks.append(note + only)
    return remarks


def pool_sizes(row: Result) -> list[int]:
    names = [
        name for name, value in row.values.items() if name.startswith("pool_") and value is not None
    ]
    return sorted(int(name[5:]) for name in names if name[5:].isdigit())


def pool_tables(rows: Sequence[Result], most: int = 6) -> list[Table]:
    found = []
    wanted = [row for row in rows if "pool" in row.details]
    for same in alike(wanted, "data", "protocol"):
        ranked = [row for row in same if pool_sizes(row)]
        sizes = sorted({size for row in ranked for size in pool_sizes(row)})
        while len(sizes) > most:  # thin from the small end; the whole gallery stays
            sizes = sizes[::-2][::-1] if len(sizes) > most + 2 else sizes[1:]
        if ranked:
            named = zip(labels([r.system for r in ranked], conditions(ranked)), ranked, strict=True)
            body = [[Cell(s), *(metric_cell(r, f"pool_{n}") for n in sizes)] for s, r in named]
            headers = ["system", *(f"{size:,}" for size in sizes)]
            found.append(Table(title(same), headers, body, subtitle="Rank 1 (%) by pool size"))
    return found
