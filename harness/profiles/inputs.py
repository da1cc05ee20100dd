"""Reads the recordings that are to be enrolled or judged."""

import logging
from contextlib import suppress
from dataclasses import replace
from typing import Any, Unpack

from samehand.core.corpus import Corpus
from samehand.core.modality import Modality
from samehand.errors import InputError
from samehand.evaluation import sources
from samehand.modalities.feature_names import unnumbered
from samehand.plugins import channels
from samehand.profiles import members

log = logging.getLogger("samehand")


def modalities_named(data: Any, data_dir: sources.Folder = None) -> tuple[Modality, ...]:
    """Those that come with the data, as in `today/:modality=./gaze.py`."""
    if isinstance(data, Corpus):
        return data.modalities
    with suppress(InputError):  # reading the data reports it, once the profiles are found
        return tuple(getattr(sources.resolve(data, data_dir)[0].dataset, "modality", ()))
    return ()


def recordings(
    data: Any,
    data_dir: sources.Folder = None,
    seed: int = 0,
    *,
    enrolled: Corpus | None = None,
    phones: bool = True,
    **reading: Unpack[sources.Reading],
) -> Corpus:
    """Those to decide on. One person's unusable times mark their samples, and stop no others."""
    return _read(sources.one(data, data_dir, reading), seed, enrolled, phones, excusing=True)


def _read(
    source: sources.Data, seed: int, enrolled: Corpus | None, phones: bool, excusing: bool = False
) -> Corpus:
    """Feature columns that are `enrolled` stay features, whatever their values are this time."""
    source = source.knowing(enrolled.modalities if enrolled else ())
    wanted: dict[str, Any] = {"advising": log.isEnabledFor(logging.INFO), "excusing": excusing}
    if enrolled and "features" in enrolled.tables:
        wanted["enrolled"] = tuple(map(unnumbered, enrolled.tables["features"].columns))
    if not phones:
        wanted["phone"] = False
    if taken := {name: value for name, value in wanted.items() if hasattr(source.dataset, name)}:
        source = replace(source, dataset=replace(source.dataset, **taken))
    corpus = source.load(seed) if phones else channels.as_desktop(source.load(seed))
    for note in corpus.notes:
        log.info(note)
    return corpus


def arrivals(
    data: Any,
    data_dir: sources.Folder,
    seed: int,
    enrolled: Corpus,
    reading: sources.Reading,
    phones: bool,
) -> tuple[Corpus | None, frozenset[str]]:
    """What to enrol, and who was erased from the studies in it. Those may have nobody left."""
    source = sources.one(data, data_dir, reading)
    marked = source.erased()
    erased = marked | (data.erased if isinstance(data, Corpus) else frozenset())
    may_be_empty = erased and enrolled.samples.width
    if may_be_empty and marked and not source.files():
        return None, erased
    corpus = _read(source, seed, enrolled, phones)
    corpus = members.without_erased(corpus, erased)  # a copy of the study may lie beside it
    return None if may_be_empty and corpus.samples.is_empty() else corpus, erased
