"""The report: one HTML page of stored results, which needs nothing from outside itself."""

import html
import shlex
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from rich.cells import cell_len

from samehand.core.arrays import groups
from samehand.errors import InputError
from samehand.evaluation.commands import NO_COMMAND
from samehand.evaluation.results import Result, shown_metrics
from samehand.evaluation.sources import Folder
from samehand.evaluation.stars import starred
from samehand.evaluation.store import Store
from samehand.files import write_whole
from samehand.plugins.source import package_digest
from samehand.reports.comparisons import verdict
from samehand.reports.details import detail_tables
from samehand.reports.figures.svg import svg
from samehand.reports.figures.tasks import charts
from samehand.reports.folders import Hider
from samehand.reports.key import column_key
from samehand.reports.participants import are_people, unnamed, unnamed_note
from samehand.reports.ranking import Names, Suite, chosen, overall, ranked_table, standings
from samehand.reports.results import pool_tables, tables_of, task_groups
from samehand.reports.settings import conditions, factor, labels
from samehand.reports.tables import Table, alike, mark, printable, task_name
from samehand.reports.writers.layout import JOINTS, LABEL_ROOM, layout
from samehand.reports.writers.markup import html_grid

PRINTED_LINE, SMALL = 102, 0.85  # digits across A4 in the page's style, and an interval's size
SHORT_HEADING = 9  # letters, which stay on one line
LONG_WORD = 44  # letters, more than a phone's line holds


def report(
    suite: Suite = None,
    *,
    task: Names = None,
    system: Names = None,
    output: Folder = None,
    results: Folder = None,
    unredacted: bool = False,
) -> Path:
    """Writes the page, by default as report.html in the results folder. Nothing is run.

    Args:
        suite, task, results: As for `leaderboard`.
        system: Only these systems, by label.
        output: The .html file to write, which is returned.
        unredacted: Keep folders and the participants' names, in a page for your own use.
    """
    store = Store(results)
    path = Path(output or store.folder.parent / "report.html")
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"The report is an .html file, not {path.name}. For a figure, add --figure."
        )
    every, unranked = standings(suite, task, store)
    rows = chosen(every, "system", system)
    hide, tasks = Hider([*every, *unranked], idle=unredacted), task_groups(rows)
    if hide.numbered and (suite or task):  # a number means one file, on any page and in --task
        whole, absent = standings(None, None, store)
        hide = Hider([*whole, *absent])
    grouped = _group_rows(every)  # tested among all systems, as whole rows are
    sections = [
        _section(f"task-{index}", same, grouped, store, hide) for index, same in enumerate(tasks, 1)
    ]
    parts: list[dict[str, Any]] = [
        {
            "synthetic": part[0]["synthetic"],
            "sections": part,
            "overall": hide(overall([s["rows"] for s in part])),
        }
        for part in groups(sections, lambda section: section["synthetic"])
    ]
    tables = [table for section in sections for table in section["tables"]]
    tables += [table for part in parts for table in part["overall"]]
    pages = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    page = pages.from_string((files(__package__) / "page.html").read_text("utf-8")).render(
        parts=parts,
        suites=list(dict.fromkeys(row.suite for row in rows)),
        rows=len(rows),
        tasks=len(tasks),
        date=max(row.finished or "" for row in rows)[:10],
        kinds={kind for section in sections for kind, *_ in section["figures"]},
        unranked=hide(
            sorted(unranked.values() if unredacted else map(unnamed_note, unranked.values()))
        ),
        unredacted=unredacted,
        key=[hide(entry) for entry in column_key(tables, tasks).items()],
        grids=_grids,
        prose=_prose,
        labels=max(table.labels for table in tables),
    )
    write_whole(path, page.encode("utf-8", "replace"))
    return path


def _group_rows(rows: list[Result]) -> list[Result]:
    """They follow their task's newest reference, as their wholes do."""
    parts = (
        replace(part, reference=row.reference, significance=row.significance)
        for row in rows
        for part in row.groups
    )
    return [part for same in alike(parts, "metrics") for part in starred(same)]


def _section(
    name: str, rows: list[Result], parts: list[Result], store: Store, hide: Hider
) -> dict[str, Any]:
    """A task has all its notes, since a reader may come to it first."""
    table_of_all, stored = ranked_table(rows), {row.result for row in rows}
    main = _explained(table_of_all, rows)
    further = [table for _, details in detail_tables(rows, store) for table in details]
    further = [*pool_tables(rows), *further]
    if any(table.title != main.title for table in further):  # the protocol varies
        further = [replace(t, subtitle=f"{t.subtitle} · {t.title}") for t in further]
    figures = list(charts(rows, store).items())
    for same in alike((part for part in parts if part.result in stored), "by", "metrics"):
        by = (same[0].by or "").partition(":")[0]
        if are_people(same) and not hide.idle:
            main.notes.append(f"The table by {by} is left out, as it names the participants.")
            continue
        table = tables_of(same)[0]
        own = [remark for remark in table.remarks if remark not in table_of_all.remarks]
        further.append(_explained(replace(table, subtitle=f"By {by}", remarks=own), same))
        figures += charts(same, store).items()
    names, task = labels([row.system for row in rows], conditions(rows)), task_name(rows[0])
    tables = [main, *further]
    return {
        "id": name,
        "rows": rows,
        "name": hide(task),
        "protocol": hide(factor([row.protocol for row in rows], "protocol")[0]),
        "synthetic": rows[0].synthetic,
        "mark": mark(rows[0]),
        "tables": hide(tables if hide.idle else list(map(unnamed, tables))),
        "commands": [
            (printable(hide(label)), _command(row, hide))
            for label, row in zip(names, rows, strict=True)
        ],
        "figures": [  # named as their section is, since print may part them from it
            (kind, hide(chart.title), svg(hide(replace(chart, subject=task)), f"{name}-{n}"))
            for n, (kind, chart) in enumerate(figures)
        ],
    }


def _explained(table: Table, rows: list[Result]) -> Table:
    tests = [note for name in shown_metrics(rows)[:1] for note in verdict(rows, name)]
    return replace(table, notes=[*tests, *table.notes, *table.remarks], remarks=[])


def _command(row: Result, hide: Hider) -> str:
    """One that gives the row as it stands, or else comments that say why there is none."""
    if not row.command:
        return f"{NO_COMMAND}it was measured from score files."
    if row.command.startswith(NO_COMMAND):
        return row.command
    if row.code != package_digest():
        return f"{NO_COMMAND}another version of samehand stored it, and this one may differ."
    if (shown := hide(words := shlex.split(row.command))) == words:
        return row.command
    reason = "it would show folders. `samehand report --unredacted` has it in full:"
    return f"{NO_COMMAND}{reason}\n#   {printable(shlex.join(shown))}"


def _grids(table: Table) -> list[dict[str, Any]]:
    """Columns that would run off a printed page go to further grids, which repeat the labels."""
    names = [c for c in range(table.labels) if table.headers[c] != "uses"][-1:] or [0]
    room = max((cell_len(row[names[0]].text) for row in table.rows), default=0)
    found = []
    joined = [h.replace(" ", "_") if _is_short(h) else h for h in table.headers]
    for columns in layout(replace(table, headers=joined), PRINTED_LINE, SMALL).grids:
        body = [[row[c] for c in columns] for row in table.rows]
        part = replace(table, headers=[table.headers[c] for c in columns], rows=body)
        grid = html_grid(part, _breakable)
        found.append({"html": grid, "name": names[0] + 1, "room": min(room, LABEL_ROOM)})
    return found


def _is_short(heading: str) -> bool:
    return heading.endswith(" %") and len(heading) <= SHORT_HEADING


def _breakable(text: str) -> str:
    """As HTML that folds a long name at its joints, and never a short heading before its unit."""
    if len(text) > LABEL_ROOM:
        return "<wbr>".join(map(html.escape, JOINTS.split(text)))
    return f"<span>{html.escape(text)}</span>" if _is_short(text) else html.escape(text)


def _prose(text: str) -> str:
    words = text.split(" ")
    return " ".join(_breakable(w) if len(w) > LONG_WORD else html.escape(w) for w in words)
