"""Finds the Modality of each table."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import polars as pl

from samehand.core.corpus import Corpus
from samehand.core.modality import Modality
from samehand.errors import InputError
from samehand.plugins import registry


def named(table: str, given: Iterable[Modality] = ()) -> Modality:
    """One of those `given`, else the registered one. Any other table gets the plain base."""
    if own := [modality for modality in given if modality.table == table]:
        return own[0]
    if not registry.exists(Modality, table):
        return Modality()
    return _registered(table)


@cache
def _registered(table: str) -> Modality:
    if (found := registry.find(Modality, table)()).table != table:
        raise InputError(
            f"The entry point '{table}' of samehand.modalities must be named as its table, "
            f"'{found.table}'."
        )
    return found


def created(given: Iterable[Modality | str]) -> tuple[Modality, ...]:
    each = [given] if isinstance(given, str) else given
    return tuple(registry.create(Modality, m) if isinstance(m, str) else m for m in each)


def of(corpus: Corpus) -> dict[str, Modality]:
    return {name: named(name, corpus.modalities) for name in corpus.recordings.tables}


def known(given: Sequence[Modality] = ()) -> dict[str, Modality]:
    """Every registered one, and those `given`."""
    for modality in given:
        if not modality.times or not {*modality.times} <= {*modality.columns}:
            raise InputError(
                f"The `times` of {type(modality).__name__} must name one or more of its `columns`. "
                "Data with one row a sample is read as features."
            )
    return {name: named(name) for name in registry.names(Modality)} | {m.table: m for m in given}


def typed(corpus: Corpus) -> Corpus:
    """With the column types that its modalities declare."""
    tables = dict(corpus.tables)
    for name, modality in of(corpus).items():
        declared = {"sample": pl.UInt32, **modality.columns} if modality.table else {}
        declared |= dict.fromkeys(modality.channels, pl.Float32)
        wanted = {c.name: declared.get(c.name) or c.dtype for c in tables[name]}
        if list(wanted.values()) != tables[name].dtypes:
            tables[name] = tables[name].cast(pl.Schema(wanted))
    changed = any(tables[name] is not table for name, table in corpus.tables.items())
    return replace(corpus, tables=tables) if changed else corpus


def masked(corpus: Corpus) -> Corpus:
    """With each table as its Modality masks it. One of which nothing is left is left out."""
    kinds = of(corpus)
    tables = {name: kind.mask(corpus.tables[name]) for name, kind in kinds.items()}
    notes = corpus.notes
    for name in (name for name, kind in kinds.items() if kind.wide):
        if tables[name].width < corpus.tables[name].width:
            columns = ", ".join(kinds[name].withheld(corpus.tables[name]))
            notes += (f"Columns of {name} left out, as they may hold what was typed: {columns}.",)
    if lost := " and ".join(name for name, table in tables.items() if table.is_empty()):
        tables = {name: table for name, table in tables.items() if table.height}
        if not tables:
            raise InputError(
                f"This data holds only {lost}, which cannot be masked. To use it as it is, "
                "leave out :keys=masked, or enrol it in a new folder with --keys real."
            )
        notes += (f"Left out, as they cannot be masked: {lost}.",)
    return replace(corpus, tables=tables, notes=notes)
