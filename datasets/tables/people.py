"""Checks who the people are, where tables have no user column and their paths must say."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from shlex import quote

import polars as pl

from samehand.datasets.tables.columns import FILE, FOLDER, LABELS, NONE, SIDE_TABLES, Vocabulary
from samehand.datasets.tables.recognising import HEAD_FILES, HEAD_ROWS, Found, head_of
from samehand.errors import InputError
from samehand.io import values
from samehand.io.tables import split_name

PERSON = re.compile(r"(?i)(user|u|subject|subj|sub|participant|person|volunteer)[ _-]?\d+")
_OCCASION = re.compile(
    r"(?i)((session|sess|day|week|visit|recording|rec|run|round|trial|attempt|sample)[ _-]?\d"
    r"|\d{4}-\d\d-\d\d).*"
)
_PIECE = re.compile(
    r"(?i)(?<![a-z])(train(ing)?|test(ing)?|dev|val(idation)?|enroll?(ment)?|probes?|genuine|impost[oe]r"
    r"|part|chunk|shard|export|log|month|morning|evening|before|after|pre|post|\d{4}-?[01]\d)(?![a-z])"
)
_WHO = re.compile(
    "(typist|student|visitor|client|player|worker|member|employee|operator|author|writer|patient"
    "|respondent|volunteer|tester|login|email|uid|user|subject|subj|participant|person)"
    "[ _.-]?(id|name|no|nr|num|number|code|hash)?"
)
_VAGUE = ("id", "name", "pid")  # these also number strokes and name keys
_IDENTIFYING = re.compile(
    r"(.*[ _.-])?(g?u?u?id|ip|token|cookie|hash|fingerprint|pseudonym|alias|nickname)"
    r"([ _.-]?addr(ess)?)?|(device|machine|browser|anonymous)id"
)
# An IP or e-mail address, a digest or UUID, or a participant's number.
_IDENTIFIER = re.compile(rf"{PERSON.pattern}|[ps]\d\d+|(\d+\.){{3}}\d+|\S+@\S+|[0-9a-f:-]{{24,}}")
_NO_PERSON = re.compile(
    r"(.*[ _.-])?(event|action|stroke|swipe|gesture|finger|touch|pointer|tracking|key|button|sensor"
    r"|phrase|text|sentence|word|password|task|question|item|condition|game|level|activity"
    r"|page|url|screen|view|window|tab|app|form|field|target|element|node|request|row|record"
    r"|session|visit|day|run|round|block|trial|attempt|sample|section)([ _.-]?(id|uuid|name|type))?"
)
LEAST_ROWS = 3  # of a person, on average


def named_by_paths(batches: list[list[Found]], root: Path) -> list[list[Found]]:
    """A folder whose entries are all called sessions, days or the like is one person's."""
    unnamed = _unnamed(batches)
    if not unnamed or not all(_OCCASION.fullmatch(t.labels.get("user", "")) for t in unnamed):
        return batches
    if root.name == unnamed[0].place.file or not unnamed[0].place.file:
        return batches  # a lone file or a data frame
    for name in (t.labels.get("session", "0") for t in unnamed):
        if not name.isdigit() and not _OCCASION.fullmatch(name):
            raise InputError(
                f"by their paths, {unnamed[0].labels['user']} would be a person, and {name} one "
                f"of their sessions.\nIf it is the other way round, add --column user={FILE} "
                f"--column session={FOLDER}\nIf that is right, add --column user={FOLDER} "
                f"--column session={FILE}"
            )
    person = root.resolve().name if root.is_dir() else split_name(root)[0]

    def shifted(table: Found) -> Found:
        if "user" in table.ours or not _OCCASION.fullmatch(table.labels.get("user", "")):
            return table
        session, *rest = table.labels.values()
        labels = zip(LABELS, (person, session, "/".join(rest)), strict=True)
        return replace(table, labels={label: name for label, name in labels if name})

    return [list(map(shifted, batch)) for batch in batches]


def check(batches: Sequence[Sequence[Found]], vocabulary: Vocabulary) -> set[str]:
    """Refuses paths and columns that tell of other people. Returns what `user=none` settled."""
    unnamed = _unnamed(batches)
    _check_folders(unnamed)
    users = {table.labels.get("user", "") for table in unnamed}
    is_one = len(users) == 1 or all(map(_OCCASION.fullmatch, users))  # by the paths
    for table in unnamed[:HEAD_FILES]:
        for header in _naming_people(table, vocabulary, is_one):
            if "user" in vocabulary.dismissed:
                return {"user"}
            raise InputError(
                f"it has no user column, but '{header}' may name several people.\n"
                f"If so, add --column {quote(f'user={header}')}\n"
                f"If each file is one person's, add --column user={NONE}"
            )
    return set()


def _unnamed(batches: Sequence[Sequence[Found]]) -> list[Found]:
    return [t for b in batches for t in b if t.kind not in SIDE_TABLES and "user" not in t.ours]


def _naming_people(table: Found, vocabulary: Vocabulary, is_one: bool) -> Iterator[str]:
    """Headers of columns whose few values may be people.

    A word for a person is sign enough. Weaker ones count where all would else be one person's.
    """
    settled = {*table.ours.values(), *vocabulary.metadata, "synthetic"}
    settled |= {*vocabulary.label_parts(list(table.schema))}
    others = [h for h, dtype in table.schema.items() if h not in settled and not dtype.is_nested()]
    yield from (h for h in others if _WHO.fullmatch(h) and _parts(table, h))
    others = [h for h in others if not (table.schema[h].is_float() or _NO_PERSON.fullmatch(h))]
    if not is_one or not others:
        return
    head, session = head_of([table]), table.ours.get("session")
    for header in others:
        if head.height < HEAD_ROWS and head[header].n_unique() < 2:
            continue
        if header in _VAGUE:
            is_likely = _parts(table, header, in_blocks=True)
        elif _IDENTIFYING.fullmatch(header) or _IDENTIFIER.fullmatch(str(head[header][0])):
            is_likely = _parts(table, header)
        else:
            is_steady = head[header].head(LEAST_ROWS).n_unique() == 1
            is_likely = is_steady and bool(session) and _parts(table, header, session)
        if is_likely:
            yield header


def _parts(table: Found, header: str, session: str | None = None, in_blocks: bool = False) -> bool:
    """Whether the column has several values that recur.

    With `session`, each must have blocks of rows under sessions' labels that the others use too.
    """
    headers = [header, session] if session else [header]
    cells = table.frame.select(values.as_text(h, table.schema[h]) for h in headers).drop_nulls()
    both = pl.struct(pl.all()) if session else pl.first()
    counts = cells.select(
        names=pl.first().n_unique(),
        sessions=pl.last().n_unique(),
        pairs=both.n_unique(),
        runs=both.rle_id().n_unique(),
        rows=pl.len(),
    )
    names, sessions, pairs, runs, rows = counts.collect(engine="streaming").row(0)
    if session and not (runs == pairs > sessions > 1):
        return False
    return bool(names > 1 and LEAST_ROWS * pairs <= rows and (runs == pairs or not in_blocks))


def are_occasions(names: Sequence[str]) -> bool:
    """Whether files or folders are named like the days or the pieces of one study."""
    return all(_OCCASION.search(name) or _PIECE.search(name) for name in names)


def _check_folders(tables: Sequence[Found]) -> None:
    """A folder above the people must not be taken for one."""
    sessions: dict[str, set[str]] = {}
    for table in tables:
        if PERSON.fullmatch(table.labels.get("session", "")):
            sessions.setdefault(table.labels["user"], set()).add(table.labels["session"])
    for user, names in sessions.items():
        if len(names) > 1:
            part = FOLDER if any("sample" in table.labels for table in tables) else FILE
            own = "+session" * any("session" in table.ours for table in tables)
            both = f"\nIf each folder has people of its own, add --column user={FOLDER}+{FILE}"
            raise InputError(
                f"by their paths, {', '.join(sorted(names)[:3])} would be sessions of one person, "
                f"{user}. If they are people, add --column user={part}"
                + both * (len(sessions) > 1 and part == FILE)
                + f"\nIf they are sessions, add --column session={part}{own}"
            )
