"""Refuses the reading options that have no effect on this data, each with the reason."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from samehand.core.corpus import Corpus
from samehand.datasets.tables.account import FEATURE, MARK
from samehand.datasets.tables.columns import FILE, FOLDER, LABELS, METADATA, Vocabulary, lacks
from samehand.datasets.tables.marks import Markers
from samehand.datasets.tables.recognising import Found
from samehand.errors import InputError
from samehand.io.headers import header
from samehand.io.tables import split_name
from samehand.plugins import specs

_REASONS = {
    "value": "no table has a column of event types",
    "unit": "its times are dates, have their unit in the header, or are absent",
    "idle": "its sessions are named, or its rows are samples already",
    "window": "its samples are named, or its rows are samples already",
    "decimal": "no number in it is text with that mark",
    "dates": "no date in it starts with a day or a month that could be read so",
    "phone": "no table has events with a position",
    "encoding": "it holds no text file",
}
_OF_THE_VERIFIER = ("enrolled", "held", "advising", "excusing")
_BINARY = ("", ".parquet", ".xlsx")


def refuse_others(files: Any, what: str, *allowed: str) -> None:
    for name, default in specs.defaults(type(files)).items():
        if (
            name not in ("path", "modality", *_OF_THE_VERIFIER, *allowed)
            and getattr(files, name) != default
            and (name != "phone" or files.phone)
        ):
            raise InputError(f"{files.path}: {_spelt(name)} has no effect on {what}.")


def check_columns(path: str, vocabulary: Vocabulary, found: Sequence[Found]) -> None:
    """Each header that --column names must be in some table."""
    for ours, theirs in [*vocabulary.mapped.items(), *((METADATA, h) for h in vocabulary.metadata)]:
        if ours not in vocabulary.dismissed and not any(theirs in table.schema for table in found):
            headers = list(max(found, key=lambda table: table.is_timed).schema)
            known = {*headers, *vocabulary.guess(headers), FILE, FOLDER}
            absent = next((part for part in vocabulary.parts(ours) if part not in known), theirs)
            raise InputError(f"{path} has no column '{absent}' to be {lacks(ours, headers)}")


def used_by(
    found: Sequence[Found], batches: Sequence[Sequence[Found]], vocabulary: Vocabulary
) -> set[str]:
    """The options that the headers give a say, and our columns that --column rightly names."""
    used, markers = set(), Markers({})
    for table in (batch[0] for batch in batches):
        used |= {
            ours for ours, theirs in table.ours.items() if vocabulary.mapped.get(ours) == theirs
        }
        if vocabulary.dismissed:
            guessed = {*vocabulary.guess(list(table.schema)), *table.labels}
            guessed |= {"event"} if table.kind == "events" else set()
            guessed |= {"fraud", "genuine"} if any(map(markers.may_mark, table.schema)) else set()
            used |= guessed & vocabulary.dismissed
        used |= {"phone"} if table.kind == "events" and "x" in table.ours else set()
        used |= {"value"} if table.kind == "events" and "event" in table.ours else set()
    if any(split_name(PurePath(table.place.file))[1] not in _BINARY for table in found):
        used.add("encoding")
    return used


def check_used(files: Any, vocabulary: Vocabulary, used: set[str], corpus: Corpus) -> None:
    for option, reason in _REASONS.items():
        if getattr(files, option) and option not in used:
            raise InputError(f"{_spelt(option)} has no effect, as {reason}. Leave it out.")
    for modality in (each for each in files.modality if each.table not in corpus.tables):
        raise InputError(
            f":modality= has no effect, as no table has the columns of {modality.table}: "
            f"{', '.join(modality.columns)}. Name them with --column."
        )
    uses = {(each.column, each.use) for each in corpus.columns}
    for ours, theirs in vocabulary.mapped.items():
        if ours not in used and (theirs, MARK) not in uses:
            kinds = " or ".join(dict.fromkeys(each.table for each in corpus.columns))
            raise InputError(
                f"--column {ours}={theirs} has no effect, as a table of {kinds} uses no {ours}."
            )
    for name in (name for name in vocabulary.metadata if name not in corpus.samples):
        raise InputError(f"'{name}' cannot be metadata, as it has no single value in each sample.")
    for name in map(header, files.keep):
        found = [use for column, use in uses if column == name]
        if not {FEATURE, *LABELS} & set(found) or "features" not in corpus.tables:
            raise InputError(
                f":keep={name} has no effect, as no table of features has that column."
            )
        if FEATURE in found and corpus.tables["features"][name].is_null().all():
            raise InputError(f":keep={name} has no effect, as that column holds no numbers.")


def _spelt(option: str) -> str:
    return f"--{option}" if option in ("header", "value") else f":{option}="
