"""Takes the participants' names out of what is sent to others."""

import re
from collections.abc import Sequence
from dataclasses import replace

from samehand.evaluation.results import Result
from samehand.reports.tables import Cell, Table

# Notes are stored as plain text, so their words tell where the names stand. The files within a
# folder of data are often called after people too.
_NAMING = {
    r"(?<=\d people|\d person) \((?:(?:[^()]|\([^()]*\))*|.*)\)": "",
    r"(?<=one person's), .*'s(?=\.)": "",
    r", such as .*(?=, join separate recordings)": "",
    r"^The user .* is(?= in several files)": "One user is",
    r"(?<= in several files) \(.*": ", and not told apart.",
    r"^(Left out, with no usable rows): .*": r"\1: some people.",
    r"^(Kept apart, though their names are much alike): .*": r"\1: some people.",
    r"^Sessions of .*(?= are under \S+ minutes apart)": "Some people's sessions",
    r"^(People with more than one .*), such as .*(?=: [\d,]+\.$)": r"\1",
    r"^Skipped: .*": "Some files were skipped.",
}
_FOLDS = re.compile(r" \((?!\d+ of \d+ folds\)).*?\)(?=; |\.$)")  # each may be one person's


def unnamed_note(note: str) -> str:
    system, chose, choices = note.partition(" chose ")
    note = system + chose + _FOLDS.sub(" in some folds", choices)
    for names, words in _NAMING.items():
        note = re.sub(names, words, note)
    return note


def unnamed(table: Table) -> Table:
    """Profiles are numbered, and notes count people without naming them."""
    if table.headers[0] != "profile":
        return replace(table, notes=list(dict.fromkeys(map(unnamed_note, table.notes))))
    body = [[Cell(str(number)), *row[1:]] for number, row in enumerate(table.rows, 1)]
    return replace(table, rows=body, notes=["Numbers stand for the participants' names."])


def are_people(groups: Sequence[Result]) -> bool:
    """Whether the rows are by user, or by a column that is as telling, such as an address."""
    column = (groups[0].by or "").partition(":")[0]
    return column.lower() == "user" or all(row.people == 1 for row in groups)
