"""The dataset behind `samehand compare FILE_OR_FOLDER`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from msgspec import Meta

from samehand.core import exported
from samehand.core.corpus import Corpus
from samehand.core.modality import Modality
from samehand.datasets.events.words import Words
from samehand.datasets.tables import account, finding, options, people
from samehand.datasets.tables.assembly import assemble
from samehand.datasets.tables.choosing import Choice
from samehand.datasets.tables.columns import Vocabulary
from samehand.datasets.tables.intake import Intake
from samehand.datasets.tables.parsing import BUNDLE_BYTES, DAY, Notation
from samehand.datasets.tables.paths import Place
from samehand.datasets.tables.recognising import Found, recognise
from samehand.errors import InputError
from samehand.io import tables
from samehand.io.headers import header, named
from samehand.plugins import channels, modalities, registry
from samehand.plugins.interfaces import Dataset

Seconds = Annotated[float, Meta(ge=0.001, le=10**12)]
FRAME = "The data frame"
IDLE = 1800  # seconds


@dataclass(frozen=True)
class Files(Dataset, Notation):
    """Your own tables of events, keystrokes, visits or features: a file, folder or archive."""

    path: str = field(kw_only=True)
    columns: tuple[str, ...] = ()  # OURS=THEIRS
    header: tuple[str, ...] = ()  # for files that have none
    value: tuple[str, ...] = ()  # OURS=THEIRS
    idle: Seconds | None = None  # seconds without events that end a session
    window: Seconds | None = None  # seconds in a sample
    encoding: str = ""
    phone: bool | None = None  # true: all pointer events are touch; false: none, and no channels
    keep: tuple[str, ...] = ()  # feature columns to use even if they look like identifiers
    modality: tuple[Modality, ...] = ()  # kinds of recording that are not installed, by file
    enrolled: tuple[str, ...] = field(default=(), repr=False)  # the features that profiles hold
    held: tuple[Modality, ...] = field(default=(), repr=False)  # as `modality`, but may be absent
    advising: bool = field(
        default=True, repr=False
    )  # if not, notes on choices and timers are spared
    excusing: bool = field(default=False, repr=False)  # whether some people's times may be unusable

    @classmethod
    def of(
        cls, data: Any, columns: tuple[str, ...] | Mapping[str, str] = (), **settings: Any
    ) -> "Files":
        """From a polars or pandas frame, or from a dict of them by kind of table."""
        if isinstance(columns, Mapping):
            columns = tuple(f"{ours}={theirs}" for ours, theirs in columns.items())
        if settings.get("header"):
            raise InputError("`header` is for files that have none, and a data frame has one.")
        frames = []
        for name, frame in data.items() if isinstance(data, Mapping) else [("", data)]:
            with tables.reading(name or FRAME):
                table = _polars(frame)
                size = table.estimated_size() if isinstance(table, pl.DataFrame) else BUNDLE_BYTES
                frames.append(_Frame(str(name), named(table.lazy()), max(int(size), 1)))
        return _Frames(path=FRAME, columns=tuple(columns), frames=tuple(frames), **settings)

    def files(self, root: Path) -> list[Path] | None:
        return finding.listing(Path(self.path))

    def erased(self) -> set[str]:
        return finding.erased(Path(self.path))

    def load(self, root: Path, seed: int) -> Corpus:
        if exported.is_at(Path(self.path)):
            options.refuse_others(self, "exported data")
            read = replace(exported.read(Path(self.path)), modalities=self.modality + self.held)
            return channels.as_desktop(read) if self.phone is False else read
        if exported.is_at(within := Path(self.path, "data")):
            raise InputError(f"{self.path} holds an export. Name its data: {within}")
        if {"documents", "queries"} <= {
            tables.split_name(f)[0].lower() for f in self.files(root) or ()
        }:
            options.refuse_others(self, "a search log", "columns", "encoding", "dates")
            search_log: Any = registry.find(Dataset, "search-log")
            dataset: Dataset = search_log(
                path=self.path, column=self.columns, encoding=self.encoding, dates=self.dates
            )
            return dataset.load(root, seed)
        vocabulary, skipped = self._vocabulary, list[str]()
        found = self._find(skipped)
        options.check_columns(self.path, vocabulary, found)
        choice = Choice(vocabulary, self.path, bool(self.enrolled), skipped)
        batches = choice.batches(found)
        with tables.reading(self.path):
            used = people.check(batches, vocabulary) | choice.dismissed
            batches = people.named_by_paths(batches, Path(self.path))
        used |= options.used_by(found, batches, vocabulary)
        del found  # so that each file's bytes are freed once it is parsed
        kinds = Counter(table.kind for batch in batches for table in batch)
        notes = [f"Skipped: {account.some(skipped, 10)}."] if skipped else []
        idle, words = self.idle or IDLE, Words(self.value)
        intake = Intake(self, vocabulary, kinds, idle, notes, words, self.advising, self.excusing)
        plan = []
        for batch in batches:
            planned = account.planned(batch[0], vocabulary)
            plan += planned if intake.add(batch) else []
        with tables.reading(self.path):
            kept = {*map(header, self.keep), *self.enrolled}
            corpus, uses = assemble(intake, self.window, kept, self.modality + self.held)
            uses |= {DAY: "part of time"} if DAY in intake.used else {}
            corpus = account.accounted(corpus, plan, uses)
            options.check_used(self, vocabulary, used | intake.used, corpus)
        return corpus

    def _find(self, skipped: list[str]) -> list[Found]:
        return finding.find(Path(self.path), self._vocabulary, self.encoding, self.header, skipped)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        known = modalities.known(self.modality + self.held)
        return _shared_vocabulary(tuple(known.items()), tuple(self.columns), self.phone)


@lru_cache(maxsize=8)
def _shared_vocabulary(
    known: tuple[tuple[str, Modality], ...], columns: tuple[str, ...], phone: bool | None
) -> Vocabulary:
    """A verifier reads one small table after another with the same."""
    return Vocabulary(dict(known), columns, phone)


@dataclass(frozen=True, eq=False)
class _Frame:
    name: str  # its key, if it came in a dict
    table: pl.LazyFrame
    size: int  # in bytes; a lazy one is taken to be large


@dataclass(frozen=True)
class _Frames(Files):
    frames: tuple[_Frame, ...] = field(default=(), repr=False)

    def files(self, root: Path) -> None:
        return None

    def erased(self) -> set[str]:
        return set()

    def _find(self, skipped: list[str]) -> list[Found]:
        found = []
        for frame in self.frames:
            place = Place(names=(frame.name,))
            with tables.reading(name := frame.name or FRAME):
                found.append(recognise(name, frame.table, self._vocabulary, place, frame.size))
        return found


def _polars(frame: Any) -> pl.DataFrame | pl.LazyFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame
    if not hasattr(frame, "reset_index"):
        raise InputError(f"it is a {type(frame).__name__}, not a polars or pandas frame.")
    # Column by column, since polars' own conversion would need pyarrow.
    frame = frame.reset_index(drop=not any(frame.index.names))
    columns = []
    for name, column in frame.items():
        cells = column.to_numpy()
        if cells.dtype.kind in "mM":  # polars takes no times in whole seconds
            cells = cells.astype(f"{cells.dtype.kind}8[us]")
        elif cells.dtype.kind == "O":
            cells = column.to_numpy(object, na_value=None).tolist()
        columns.append(pl.Series(str(name), cells, strict=False, nan_to_null=True))
    return pl.DataFrame(columns)
