"""What a paper prints around a table: its caption, its label and the notes that a reader needs."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from samehand.errors import InputError
from samehand.evaluation.results import Result
from samehand.evaluation.sources import Reading
from samehand.plugins.source import digest
from samehand.reports.folders import FOLDERS
from samehand.reports.settings import factor, spec_of
from samehand.reports.tables import Table, mark

# Notes are stored as plain text, so their words tell which are which.
_FOR_READERS = re.compile(
    r"optimistic|flatter|reads low|too few to resolve|(train|trained) against|on the test trials"
    r"|are grouped by|set against all|ratio of groups|has no intervals"
    r"|was trained on|^Background: ",
    re.IGNORECASE,
)
_BOLD = "Bold marks the best on the same trials."
_OF_THE_RUN = re.compile(r"Reused from an earlier run|Stored by another version")
_DATA = re.compile(r"^Data .*\. (?=[\d,–]+ (people|person)\.)|^Data .*\. (?=95%)")
_NAMES_AND_ADVICE = re.compile(
    r"(?<=people|person) \(.*?\)|(?<=optimistically biased\.)(?:(?! \(Protocol ).)*"
)


def in_words(spec: str) -> str:
    """`halves:size=5` is `halves (size 5)`. A file goes by its stem, however it was read."""
    parsed = spec_of(spec)
    path = PureWindowsPath(parsed.name)  # which takes either slash
    reading = ("columns", *Reading.__annotations__)
    settings = [f"{k} {v}" for k, v in parsed.parameters.items() if k not in reading]
    name = path.stem or parsed.name
    return f"{name} ({FOLDERS.sub('', ', '.join(settings))})" if settings else name


def subject(row: Result) -> str:
    """The task as a paper would call it. A name that was given stays as it is."""
    return in_words(row.task) if row.task == row.data and not row.suite else row.task


def captioned(tables: Sequence[Table], rows: Sequence[Result], main: bool = True) -> list[Table]:
    """The tables of one task. `main` says that the first is its table of results."""
    task, protocol = subject(rows[0]), in_words(factor([r.protocol for r in rows], "protocol")[0])
    by = rows[0].by and f"by {rows[0].by.partition(':')[0]}"
    parts = f"Results on {task}", protocol and f"protocol {protocol}", by
    opening = ", ".join(filter(None, parts)) + "."
    found = []
    for place, table in enumerate(tables):
        caption = f"{opening} {FOLDERS.sub('', table.subtitle)}".strip().removesuffix(".")
        bounded = rows[0].resampled and any(cell.interval for row in table.rows for cell in row)
        caption += ", with 95% intervals." if bounded and not table.notes else "."
        own = "" if main and not place else FOLDERS.sub("", table.subtitle)
        label = _slug(rows[0].suite, task, protocol, by or "", own)
        found.append(replace(table, caption=caption, label=label, bold=_BOLD, mark=mark(rows[0])))
    return found


def worded(tables: Sequence[Table], caption: str | None, label: str | None) -> list[Table]:
    """The user's caption is that of the only task's main table, or else leads every caption."""
    if label is not None and not re.fullmatch(r"[A-Za-z0-9:._/+-]+", label):
        raise InputError(f"A label holds only letters, digits and : . _ / + -, unlike '{label}'.")
    found, several = [], len({table.title.split(" · ")[0] for table in tables}) > 1
    for place, table in enumerate(tables):
        own = table.caption or ". ".join(
            filter(None, [table.title.removesuffix(table.mark), table.subtitle])
        )
        name = label or "tab:" + (table.label or _slug(own or " ".join(table.headers)))
        table = replace(table, caption=own, label=name)
        if caption and several:
            title = f"{caption} · {table.title}"
            table = replace(table, title=title, caption=f"{caption.removesuffix('.')}. {own}")
        elif caption and not place:
            title = " · ".join(filter(None, [caption, table.mark]))
            # The subtitle may alone say what the values are.
            caption = " ".join(filter(None, [caption, FOLDERS.sub("", table.subtitle)]))
            table = replace(table, title=title, caption=caption)
        found.append(table)
    return found


def for_print(table: Table) -> Table:
    """Its notes are then those that a reader needs, and its remarks those for the author."""
    asides = [note for note in table.notes if _OF_THE_RUN.match(note)]
    asides += [data[0] for note in table.notes if (data := _DATA.match(note))]
    notes = [_DATA.sub("", note) for note in table.notes if note not in asides]
    if table.bold and any(cell.strong for row in table.rows for cell in row):
        notes.append(table.bold)
    needed = filter(_FOR_READERS.search, table.remarks)
    notes += [FOLDERS.sub("", _NAMES_AND_ADVICE.sub("", remark)) for remark in needed]
    caption = table.caption or "Results."
    if table.mark:
        caption = f"{caption.removesuffix('.')}. {table.mark} data."
    remarks = [note for note in [*asides, *table.remarks] if note not in notes]
    return replace(table, caption=caption, notes=list(dict.fromkeys(notes)), remarks=remarks)


def _slug(*parts: str) -> str:
    """Other scripts leave a digest, so that their names stay apart."""
    text = unicodedata.normalize("NFKD", " ".join(parts)).lower()
    words = re.findall(r"[a-z0-9]+", "".join(c for c in text if not unicodedata.combining(c)))
    foreign = any(letter.isalpha() and not letter.isascii() for letter in text)
    return "-".join([*words[:12], *[digest(text)[:6]] * foreign]) or "results"
