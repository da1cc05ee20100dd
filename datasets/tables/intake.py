"""Takes in parsed tables, batch by batch, and cleans them."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

import polars as pl

from samehand.core.frames import all_match, with_changed, without
from samehand.datasets.events import cleaning, sensors
from samehand.datasets.events.cleaning import ABSOLUTE_MS
from samehand.datasets.events.names import as_characters, key_names
from samehand.datasets.events.pairing import pair_keys
from samehand.datasets.events.words import Words
from samehand.datasets.tables import events, pages, phones, regrouping, touches
from samehand.datasets.tables.columns import (
    EXTRA,
    FILE,
    FOLDER,
    LABELS,
    LOG,
    SIDE_TABLES,
    Vocabulary,
)
from samehand.datasets.tables.metadata import Metadata, extras
from samehand.datasets.tables.parsing import Notation, parse
from samehand.datasets.tables.recognising import Found
from samehand.datasets.tables.samples import GROUP, Groups
from samehand.errors import InputError
from samehand.io import limits, values
from samehand.io.tables import reading
from samehand.modalities.web import Browser

UNNAMED = "?"  # the user of a listed trial whose maker is not known
_FREED = pl.LazyFrame()
_SHEET_ERROR = r"^#(DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!)$"
_PLAIN = r"[A-Za-z_-]{0,40}[0-9][0-9A-Za-z_-]{0,80}"  # labels that no rule respells
_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")


@dataclass
class Intake:
    notation: Notation
    vocabulary: Vocabulary
    kinds: Counter[str]  # how many tables there are of each
    idle: float  # seconds
    notes: list[str]
    words: Words
    advising: bool = True  # whether to look for what only a note would say
    excusing: bool = False  # whether to mark a person's samples as UNUSABLE, and not refuse all
    counts: Counter[str] = field(default_factory=Counter)
    groups: Groups = field(default_factory=Groups)
    parts: dict[str, list[pl.DataFrame]] = field(default_factory=lambda: defaultdict(list))
    metadata: Metadata = field(default_factory=Metadata)
    used: set[str] = field(default_factory=set)  # the options that had a say
    faults: list[str] = field(default_factory=list)  # of labels, if no deeper cause is found
    synthetic: bool = False

    def __post_init__(self) -> None:
        self.modalities = self.vocabulary.timed
        self._sources = regrouping.Sources(self.vocabulary)

    def add(self, batch: list[Found]) -> bool:
        """Whether it has rows. Empties the batch, which frees its files' bytes."""
        name, kind, ours = batch[0].name, batch[0].kind, batch[0].ours
        is_timed, clock = batch[0].is_timed, batch[0].times[0]
        frame = parse(batch, self.notation, self.used)
        tables = [replace(table, frame=_FREED) for table in batch]
        batch.clear()
        if frame.is_empty():
            self.notes.append(f"Skipped: {name} (no rows).")
            return False
        if "synthetic" in frame:
            marks = values.present(frame["synthetic"].unique()).str.to_lowercase()
            self.synthetic |= marks.is_in(["true", "1", "yes"]).any()
        with reading(name):
            if kind not in SIDE_TABLES and "user" not in ours:
                frame = self._named_by_path(frame, len(tables))
            frame = self._labelled(without(frame, "synthetic"))
            if "session" in frame or (is_timed and (frame[clock] >= ABSOLUTE_MS).any()):
                frame = without(frame, LOG)
            if not is_timed:
                self._add_untimed(tables, frame)
                return True
            frame = self._grouped(tables, frame)
            split = self._split(tables[0], frame)
        codes = ours.get("key", "").replace("_", "") == "keycode" or None
        for table, rows in split.items():
            if rows.height:
                named = (
                    [self._key_names(rows["key"], codes)] if table in ("keys", "key events") else []
                )
                self.parts[table].append(with_changed(rows, named))
        return True

    def _key_names(self, keys: pl.Series, codes: bool | None) -> pl.Series:
        if (characters := as_characters(keys)) is None:
            return key_names(keys, codes)
        self.notes.append("Keys are read as the codes of characters, so 97 is `a`.")
        return key_names(characters, codes=False)

    def _split(self, table: Found, frame: pl.DataFrame) -> dict[str, pl.DataFrame]:
        if table.kind == "motion":
            kind = phones.acceleration_in(table.ours)
            return {"motion": sensors.readings(frame, self.counts, kind)}
        if table.kind != "events":
            return {table.kind: frame}
        signs = touches.Signs(self.vocabulary.phone, table.says_touch, table.ours.get("tool", ""))
        return events.split(frame, self.counts, self.words, signs)

    def check(self) -> None:
        """Once all is added: that the labels put nothing together that is separate."""
        self.words.check()
        self._sources.check(self.groups.labels(), self.notes)
        if self.faults:
            raise InputError(self.faults[0])

    def _grouped(self, tables: list[Found], frame: pl.DataFrame) -> pl.DataFrame:
        """Our columns, with a group in `sample`. The others go to the metadata."""
        ours, clock = tables[0].ours, tables[0].times[0]
        is_named, idle = "sample" in frame, math.inf if "session" in frame else 1000 * self.idle
        frame = self.groups.number(frame)
        # Each sensor's readings cover the same time, in a block or a file of their own.
        may_join = "sample" in ours and (self.groups.labels().height > 1 or extras(frame))
        if tables[0].kind != "motion" and (may_join or self._may_collide(tables[0])):
            kept = [name for name in ("sample", "File", "event", *extras(frame)) if name in frame]
            rows = regrouping.one_event(frame[kept].hstack([frame[clock].alias("time")]))
            if self._may_collide(tables[0]):
                self._sources.add(tables, rows)
            if may_join and is_named:
                labels = self.groups.labels()
                fault = regrouping.joined_samples(rows, labels, ours["sample"], idle, self.notes)
                self.faults += filter(None, [fault])
        if tables[0].kind != "visits":
            frame = pages.end_to_end(frame, tables[0].times, self.counts)
        self.metadata.add(frame, None if is_named else clock)
        return without(frame, "File", *extras(frame))

    def _add_untimed(self, tables: list[Found], frame: pl.DataFrame) -> None:
        first = tables[0]
        if first.kind == "features" and self._may_collide(first):
            hashes = frame.drop("File", LOG, strict=False).hash_rows().cast(pl.Float64)
            self._sources.add_features(tables, frame.with_columns(time=hashes))
        frame = frame.drop("File").cast({pl.Categorical: pl.String})
        if first.kind == "metadata":
            self.metadata.tables.append((first.place.file or first.name, frame))
            return
        if first.kind == "sessions":
            others = [name for name in frame.columns if name not in (*GROUP, *Browser.columns)]
            frame = frame.with_columns(pl.col(name).alias(EXTRA + name) for name in others)
        self.parts[first.kind].append(frame)

    def _may_collide(self, table: Found) -> bool:
        """With a label from the path, the user has said which files belong together."""
        parts = {part for label in LABELS for part in self.vocabulary.parts(label)}
        return self.kinds[table.kind] > 1 and "user" in table.ours and not parts & {FILE, FOLDER}

    def take(self, table: str) -> pl.DataFrame:
        return pl.concat(self.parts.pop(table, [pl.DataFrame()]), how="diagonal_relaxed")

    def timed(self) -> dict[str, pl.DataFrame]:
        """The clean table of each modality that has times, with a group in `sample`."""
        found = {}
        if "key events" in self.parts:
            found["keys"] = self._counted(pair_keys(self.take("key events")))
        for name in (name for name in self.modalities if name in self.parts):
            modality = self.modalities[name]
            rows = self.take(name)
            rows = with_changed(rows, (c.cast(str) for c in rows if c.dtype == pl.Categorical))
            rows = sensors.of_one_kind(rows, self.counts) if name == "motion" else rows
            rows = rows[["sample", *modality.columns, *modality.recorded(rows)]]
            rows = with_changed(rows, (rows[n].cast(kind) for n, kind in modality.schema().items()))
            start, end = modality.times[0], modality.times[-1]
            if (rows[end] < rows[start]).sum() > rows.height / 2:
                raise InputError(f"in most rows, {end} comes before {start}. Is it a duration?")
            rows = self._counted(cleaning.distinct(rows, *modality.times))
            rows = modality.clean(rows, self.counts)
            if name in found:
                both = pl.concat([rows, found[name]], how="diagonal_relaxed")
                rows = self._counted(cleaning.distinct(both, start))
            found[name] = rows
        return {name: table for name, table in found.items() if table.height}

    def _counted(self, cleaned: cleaning.Cleaned) -> pl.DataFrame:
        self.counts.update(cleaned[1])
        return cleaned[0]

    def _named_by_path(self, frame: pl.DataFrame, files: int) -> pl.DataFrame:
        self.notes.append("With no user column (--column user=NAME), paths name the people.")
        if "user" in frame and frame["user"].n_unique() == 1:
            advice = " If each file is another person, add --column user=@file" * (files > 1)
            self.notes.append(f"All is read as one person's, {frame['user'][0]}'s.{advice}")
        unnamed = pl.lit("unnamed", pl.Categorical)
        return frame.with_columns(user=pl.coalesce("user", unnamed) if "user" in frame else unnamed)

    def _labelled(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Trims the labels, and drops the odd row that lacks one."""
        last = frame["user"][-1] if "user" in frame else None
        if last and last.strip().lower() in _TOTALS and (frame["user"] == last).sum() == 1:
            frame = frame.head(-1)
            self.counts["Rows of totals, dropped"] += 1
        for name in (name for name in (*LABELS, "claim") if name in frame):
            frame = _respelt(frame, name)
            blank = frame[name].null_count()
            if name == "user" and self.kinds["trials"]:
                frame = frame.with_columns(pl.col(name).fill_null(UNNAMED))
            elif blank == frame.height and name in LABELS[1:]:
                frame = frame.drop(name)
            elif 2 * blank >= frame.height and name != "claim":
                raise InputError(f"{blank:,} of {frame.height:,} rows have no {name}.")
            elif blank:
                self.counts[f"Rows with no {name}, dropped"] += blank
                frame = frame.drop_nulls(name)
        return frame


def _respelt(frame: pl.DataFrame, name: str) -> pl.DataFrame:
    if all_match(frame[name], _PLAIN):
        return frame
    written = frame[name].unique().cast(pl.String)
    limits.check_names(written)
    # NA and None can be somebody's name, but not a session's.
    meant = values.present(written) if name in LABELS[1:] else written.str.strip_chars()
    meant = meant.str.replace_many(list("０１２３４５６７８９"), list("0123456789"))
    meant = meant.str.replace(r"^(\d+)\.0$", "$1").replace("", None)
    meant = _one_spelling(_without_exponents(meant))
    if len(errors := meant.filter(meant.str.contains(_SHEET_ERROR))):
        raise InputError(f"the {name} {errors[0]!r} is a spreadsheet's error, not a name.")
    if not meant.ne_missing(written).any():
        return frame
    text = frame[name].cast(pl.String).replace(written, meant)
    return frame.with_columns(text.cast(pl.Categorical))


def _without_exponents(labels: pl.Series) -> pl.Series:
    """NumPy writes 12 as 1.200000e+01. A large one may have lost digits, and stays as it is."""
    number = labels.cast(pl.Float64, strict=False)
    is_exact = labels.str.contains(r"^\d(\.\d+)?[eE]\+0[0-5]$") & (number % 1 == 0)
    whole = number.cast(pl.Int64, strict=False).cast(pl.String)
    return whole.zip_with(is_exact.fill_null(False), labels)


def _one_spelling(labels: pl.Series) -> pl.Series:
    """An accent may be stored with its letter or after it. Where both occur, they are one name."""
    composed = labels.str.normalize("NFC")
    return composed.zip_with(composed.is_duplicated(), labels)
