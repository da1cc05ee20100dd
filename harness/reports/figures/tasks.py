"""Chooses the rows of a task to draw, and gathers the charts that it has data for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from samehand.errors import InputError, unknown
from samehand.evaluation.groups import flattened
from samehand.evaluation.results import Result
from samehand.evaluation.sources import Folder
from samehand.evaluation.store import Store
from samehand.reports import FIGURES
from samehand.reports.captions import subject
from samehand.reports.figures.chart import COLOURS, Axis, Chart
from samehand.reports.figures.frames import rows_to_draw
from samehand.reports.figures.rows import OF_ROWS
from samehand.reports.figures.trials import OF_ONE_SYSTEM, OF_TRIALS, Entry
from samehand.reports.ranking import Names, chosen, ranked
from samehand.reports.results import MOST_ABREAST
from samehand.reports.settings import conditions, labels
from samehand.reports.tables import alike, joint_mark, mark, number, task_name

_NO_GROUPS = "The results have no data for the figure 'groups'. Run them with --by COLUMN."
_ONLY_GROUPS = (
    "These rows are of groups, whose trials are not stored apart. Draw the figure 'groups', "
    "or keep the rows of all trials too."
)
_FIRST_SEED = "The trials drawn are the first seed's; a row's rates are means over the seeds."


def stored_charts(
    kind: str, suite: Any, task: Names, system: Names, results: Folder
) -> list[Chart]:
    """One chart for each stored task that has the data for it; or one of a frame."""
    if kind not in FIGURES:
        raise unknown("figure", kind, FIGURES)
    store = Store(results)
    stored = suite is None or isinstance(suite, str | Path)
    if stored:
        rows = flattened(ranked(suite, task, store))
    else:
        rows = rows_to_draw(suite, store, kind in OF_TRIALS)
    rows = chosen(chosen(rows, "task", task), "system", system)
    failed = dict.fromkeys(row.system for row in rows if row.status != "ok")
    rows = [row for row in rows if row.status == "ok" and bool(row.by) == (kind == "groups")]
    if not rows and not failed:
        raise InputError(_NO_GROUPS if kind == "groups" else _ONLY_GROUPS)
    tasks = alike(rows, "suite", "task", "synthetic", "metrics") if stored else [rows]
    found = [chart for same in tasks if same for chart in charts(same, store, [kind]).values()]
    if not found:
        raise InputError(f"The results have no data for the figure '{kind}'.")
    notes = [f"Not drawn, having no result: {', '.join(failed)}."] if failed else []
    return [replace(chart, notes=[*chart.notes, *notes]) for chart in found]


def charts(rows: list[Result], store: Store, kinds: Sequence[str] = FIGURES) -> dict[str, Chart]:
    """The rows are all of groups, or none is."""
    grouped = alike(rows, "result") if rows[0].by else []
    entries = _entries([replace(same[0], by=None) for same in grouped] or rows)
    drawn = [entry for entry in entries if entry.colour is not None]
    left_out = []
    if len(drawn) < len(entries):
        which = f"{len(drawn)} best-ranked" if rows[0].rank else f"first {len(drawn)}"
        left_out = [f"The {which} of {len(entries)} {'systems' if grouped else 'rows'} are drawn."]
    if grouped:
        kinds = [kind for kind in kinds if kind == "groups"]
        entries = [
            replace(e, row=r) for e, same in zip(entries, grouped, strict=True) for r in same
        ]
    parts: dict[str, list[Chart]] = {kind: [] for kind in kinds if kind in OF_TRIALS}
    for entry in sorted(drawn, key=lambda entry: entry.colour or 0):
        wanted = [kind for kind, found in parts.items() if not (found and kind in OF_ONE_SYSTEM)]
        # One at a time: each may hold 20 million scores.
        if outcome := wanted and store.outcome(str(entry.row.result)):
            for kind in wanted:
                parts[kind] += filter(None, [OF_TRIALS[kind](entry, outcome)])
    found, source, repeated = {}, _source(rows), any(entry.row.repeats > 1 for entry in drawn)
    for kind in kinds:
        if chart := _overlaid(parts[kind]) if kind in parts else OF_ROWS[kind](entries):
            notes = [
                *([] if kind in (*OF_ONE_SYSTEM, "plane", "evidence") else left_out),
                *chart.notes,
            ]
            notes += _off_the_axes(chart, drawn) if kind == "det" else []
            notes += [_FIRST_SEED] if repeated and kind in parts else []
            found[kind] = replace(chart, notes=notes, **source)
    return found


def _off_the_axes(chart: Chart, drawn: list[Entry]) -> list[str]:
    """Probit axes hold no rate of 0 or 100%, nor any near them."""
    dots = {each.colour for each in chart.series if each.style == "dots"}
    lines = {each.colour: each for each in chart.series if each.style == "line"}
    lost = [
        f"The curve of {e.label} lies off the axes."
        for e in drawn
        if (line := lines.get(e.colour)) and not _on_axes(chart, line.x, line.y)
    ]
    off = [
        f"{e.label} (FAR\xa0{number('far', far / 100)}%, FRR\xa0{number('frr', frr / 100)}%)"
        for e in drawn
        for far, frr in [e.rates]
        if e.colour in dots and not _on_axes(chart, far, frr)
    ]
    if len(off) > MOST_ABREAST:
        return [
            *lost,
            f"The thresholds of {len(off)} rows lie off the axes; see their FAR and FRR.",
        ]
    return [*lost, *(f"The threshold of {each} lies off the axes." for each in off)]


def _on_axes(chart: Chart, x: Any, y: Any) -> bool:
    """Whether any of these points is."""
    across, up = chart.x, chart.y
    return bool(((across.low <= x) & (x <= across.high) & (up.low <= y) & (y <= up.high)).any())


def _source(rows: list[Result]) -> dict[str, Any]:
    firsts = [same[0] for same in alike(rows, "suite", "task", "data")]
    task, about = (", ".join(dict.fromkeys(map(name, firsts))) for name in (task_name, subject))
    return {"task": task, "subject": about, "mark": joint_mark(map(mark, rows))}


def _entries(rows: list[Result]) -> list[Entry]:
    """Each setting's best rows get the colours. A row keeps its colour in every figure."""
    names: dict[Result, str] = {}
    tasks = alike(rows, "suite", "task", "synthetic")
    for same in tasks:
        where = " ".join(filter(None, [subject(same[0]), mark(same[0])])) + ": "
        own = labels([row.system for row in same], conditions(same))
        names |= {row: where * (len(tasks) > 1) + name for row, name in zip(same, own, strict=True)}
    best = sorted(range(len(rows)), key=lambda index: rows[index].rank or 0)[: len(COLOURS)]
    colours = {index: colour for colour, index in enumerate(best)}
    return [Entry(row, names[row], colours.get(index)) for index, row in enumerate(rows)]


def _overlaid(parts: list[Chart]) -> Chart | None:
    def widest(axes: list[Axis]) -> Axis:
        return replace(axes[0], low=min(a.low for a in axes), high=max(a.high for a in axes))

    if len(parts) < 2:
        return parts[0] if parts else None
    series = [s for part in parts for s in part.series if part is parts[0] or s.style != "guide"]
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    x, y = widest([part.x for part in parts]), widest([part.y for part in parts])
    return replace(parts[0], x=x, y=y, series=series, notes=notes)
