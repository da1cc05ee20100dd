"""The other people whom a profile folder's models learn from. It keeps them without their names."""

import logging
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from samehand.core import archive
from samehand.core.corpus import Corpus
from samehand.errors import InputError
from samehand.evaluation import sources
from samehand.profiles import folder, masks
from samehand.profiles.inputs import arrivals
from samehand.profiles.settings import Settings
from samehand.protocols.background import comparable, refuse_namesakes, with_background

log = logging.getLogger("samehand")
LABEL = "of these profiles"


@dataclass(frozen=True, eq=False)
class Background:
    corpus: Corpus  # whose people and sessions are numbered in their order
    names: frozenset[str]  # salted digests, by which to notice a namesake
    salt: str
    population: str | None  # as Dataset.population

    @classmethod
    def read(
        cls,
        data: Any,
        data_dir: sources.Folder,
        settings: Settings,
        enrolled: Corpus,
        reading: sources.Reading,
    ) -> "Background":
        """From data as the user names it. It is not masked yet."""
        reading = reading if sources.is_plain(data) else {}
        try:
            others, _ = arrivals(data, data_dir, settings.seed, enrolled, reading, settings.phones)
            if not others or not len(own := np.sort(others.by_person.values)):
                raise InputError("there are no samples of named people.")
        except InputError as error:
            raise InputError(f"in the background: {error}") from None
        others, salt = others.take(own), secrets.token_hex(16)
        numbers = pl.DataFrame({"user": others.users + 1, "session": others.sessions + 1})
        samples = numbers.select(pl.format("#{}", pl.col(c)).alias(c) for c in numbers.columns)
        tables = {name: t for name, t in others.recordings.tables.items() if "sample" in t}
        unnamed = Corpus(samples, tables, others.synthetic, modalities=others.modalities)
        names = frozenset(_digests(others.people, salt))
        return cls(unnamed, names, salt, population(data, data_dir))

    @cached_property
    def digest(self) -> str:
        return self.corpus.fingerprint

    def packed(self) -> bytes:
        about = {"names": sorted(self.names), "salt": self.salt, "population": self.population}
        return archive.packed(self.corpus, about | {"digest": self.digest})

    def held_as(self, enrolled: Corpus, secret: str) -> "Background":
        """Masked exactly as the enrolled are."""
        try:
            return replace(self, corpus=masks.as_held(self.corpus, enrolled, secret))
        except InputError as error:
            raise InputError(f"in the background: {error}") from None

    def namesakes(self, names: pl.Series) -> pl.Series:
        shared = [each in self.names for each in _digests(names, self.salt)]
        return names.filter(pl.Series(shared, dtype=pl.Boolean))


@dataclass(frozen=True, eq=False)
class Source:
    """Where a folder's fits get their background, which is read when the first one asks."""

    path: Path
    digest: str  # empty if there is none
    unstored: Background | None = None
    is_new: bool = False  # whether the enrolled have yet to be checked against it

    @cached_property
    def background(self) -> Background:
        if self.unstored:
            return self.unstored
        try:
            corpus, about = archive.unpacked(folder.read_background(self.path))
            if about["digest"] != self.digest:
                raise ValueError("it has just been replaced")
            return Background(corpus, frozenset(about["names"]), about["salt"], about["population"])
        except Exception as error:  # damage takes many forms
            raise InputError(
                f"The background in {self.path / folder.ARCHIVE} cannot be read: {error}. Give it "
                "to `enrol` again with --background, or drop it with --no-background."
            ) from None

    def refuse_namesakes(self, people: pl.Series, known: list[str], population: str | None) -> None:
        """Those who are not `known` have just arrived, from this population."""
        is_known = people.is_in(known)
        unchecked = is_known & self.is_new
        if not is_known.all() and len({population, self.background.population} - {None}) < 2:
            unchecked |= ~is_known
        if unchecked.any():
            refuse_namesakes(self.background.namesakes(people.filter(unchecked)), LABEL)

    def behind(self, enrolled: Corpus) -> Corpus:
        """The enrolled, with as much of the background as is like them, and no copy of theirs.

        They may come to differ from a kept background, which must not stop the folder. Nor does
        one person show what a folder will hold.
        """
        if not self.digest:
            return enrolled
        others = replace(self.background.corpus, modalities=enrolled.modalities)
        alike, reasons = comparable(enrolled, others)
        if not alike and not (self.is_new and len(enrolled.people) > 1):
            log.warning(f"The background is not used, as {'; '.join(reasons)}.")
            return enrolled
        both = with_background(enrolled, others, LABEL, names_identify=False)
        log.info(f"The background has {len(others.people):,} people.")
        for reason in reasons:
            log.info(f"Not learnt from the background, as {reason}.")
        return both


def population(data: Any, data_dir: sources.Folder) -> str | None:
    """Frames and files have none, so they are not read again."""
    return None if sources.is_plain(data) else sources.one(data, data_dir).dataset.population()


def _digests(names: Iterable[str], salt: str) -> list[str]:
    key = salt.encode()
    return [blake2b(name.lower().encode(), digest_size=8, key=key).hexdigest() for name in names]
