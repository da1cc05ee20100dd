"""Reads the recordings that are to be enrolled or judged."""

import logging
from dataclasses import replace
from typing import Any

from samehand.core.corpus import Corpus
from samehand.errors import InputError
from samehand.evaluation import sources
from samehand.evaluation.verbs import column_pairs

log = logging.getLogger("samehand")


def recordings(
    data: Any,
    column: Any = None,
    data_dir: sources.Folder = None,
    seed: int = 0,
    *,
    enrolled: Corpus | None = None,
) -> Corpus:
    """Feature columns that are `enrolled` stay features, whatever their values are this time."""
    if isinstance(data, Corpus):
        return data
    source, *others = sources.resolve(data, data_dir, column_pairs(column))
    if others or source.absent:
        raise InputError(source.absent or f"{data} is a grid; name one dataset.")
    if enrolled and "features" in enrolled.tables and hasattr(source.dataset, "keep"):
        columns: dict[str, Any] = {"keep": tuple(enrolled.tables["features"].columns)}
        source = replace(source, dataset=replace(source.dataset, **columns))
    corpus = source.load(seed)
    for note in corpus.notes:
        log.info(note)
    return corpus
