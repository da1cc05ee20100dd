"""Keeps typed text and addresses out of a profile folder, unless it was asked to keep them.

A folder is masked if it has a secret, under which it digests the digests of `DATA:keys=masked`.
"""

import logging
import secrets
from dataclasses import replace

import polars as pl

from samehand.core.corpus import Corpus
from samehand.core.digests import DIGEST, keyed
from samehand.core.frames import with_changed
from samehand.errors import InputError
from samehand.evaluation.sources import is_masked
from samehand.modalities.feature_names import unnumbered
from samehand.modalities.features import Features
from samehand.modalities.keys import LEFT, LETTER, NUMBER, Keys
from samehand.plugins import modalities
from samehand.profiles.session_names import relabelled
from samehand.profiles.settings import Settings

log = logging.getLogger("samehand")


def settled(
    settings: Settings, enrolled: Corpus | None, added: Corpus | None, keys: str | None
) -> tuple[Settings, Corpus | None, Corpus | None]:
    """The settings, the enrolled and the added, all masked or all real as `keys` asks."""
    if settings.secret and keys == "real":
        raise InputError(
            "These profiles are masked, which cannot be undone. For real keys, enrol the "
            "recordings in a new folder with --keys real."
        )
    if not settings.secret and (is_masked(keys) or (keys is None and enrolled is None)):
        settings = settings.holding(enrolled) if enrolled else settings
        settings = replace(settings, secret=secrets.token_hex(16), real_keys=False)
        enrolled = enrolled and _masked(relabelled(enrolled), settings.secret)
    if keys == "real":
        settings = replace(settings, real_keys=True)
    if added and not (settings.secret or settings.real_keys):
        log.warning(
            "These profiles were made before keys were masked, so typed text and addresses can be "
            "read from them. Mask them with --keys masked, or keep them so with --keys real."
        )
    added = relabelled(added) if added and settings.secret else added
    return settings, enrolled, added and as_held(added, enrolled, settings.secret)


def as_held(new: Corpus, enrolled: Corpus | None, secret: str) -> Corpus:
    """New recordings in the form of the enrolled ones."""
    if not secret:
        if _has_masks(new) and not (enrolled and _has_masks(enrolled)):
            raise InputError("This data is masked, but the profiles keep real keys and pages.")
        return new
    at_hand = enrolled.modalities if enrolled else ()
    held = _masked(replace(new, modalities=at_hand + new.modalities), secret)
    own, known = (c.tables.get(Features.table) if c else None for c in (new, enrolled))
    if own is None or known is None or own.is_empty():
        return held
    if set(own.columns) <= set(known.columns):  # out of order, `hold_2, hold_1` would pass for keys
        return replace(held, tables={**held.tables, Features.table: own})
    now, before = (
        [name for name in table.columns if unnumbered(name) != name]
        for table in (held.tables[Features.table], known)
    )
    if now and before and now != before:
        raise InputError(
            "Masked profiles know features that name keys by their order alone. Give the same "
            "columns in the same order as at enrolment."
        )
    return held


def _masked(corpus: Corpus, secret: str) -> Corpus:
    masked = modalities.masked(corpus)
    for note in masked.notes[len(corpus.notes) :]:
        log.warning(note)
    tables = {
        name: with_changed(table, [keyed(c, secret) for c in table if c.dtype == pl.String])
        for name, table in masked.tables.items()
    }
    return replace(masked, tables=tables)


def _has_masks(corpus: Corpus) -> bool:
    """`symbol` is no sign of that, since some keyboards have such a key."""
    return any(
        (c.is_in([LEFT, LETTER, NUMBER]) if name == Keys.table else c.str.contains(DIGEST)).any()
        for name, table in corpus.tables.items()
        for c in table
        if c.dtype == pl.String
    )
