"""Takes in parsed tables, batch by batch, and cleans them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import polars as pl

from samehand.datasets.events import cleaning
from samehand.datasets.events.cleaning import ABSOLUTE_MS
from samehand.datasets.events.names import key_names
from samehand.datasets.tables import events
from samehand.datasets.tables.columns import LABELS, LOG
from samehand.datasets.tables.finding import Found
from samehand.datasets.tables.parsing import Notation, parse
from samehand.datasets.tables.samples import Groups, times
from samehand.errors import InputError
from samehand.io import values
from samehand.io.tables import reading

TIMED = ("events", "keystrokes", "visits")
UNNAMED = "?"  # the user of a listed trial whose maker is not known
_TOTALS = ("total", "totals", "grand total", "sum", "average", "mean")


@dataclass
class Intake:
    notation: Notation
    lists_trials: bool
    notes: list[str]
    counts: Counter[str] = field(default_factory=Counter)
    groups: Groups = field(default_factory=Groups)
    parts: dict[str, list[pl.DataFrame]] = field(default_factory=lambda: defaultdict(list))
    synthetic: bool = False

    def add(self, batch: list[Found]) -> None:
        """Empties the batch, which frees its files' bytes."""
        name, kind, ours = batch[0].name, batch[0].kind, batch[0].ours
        frame = parse(batch, self.notation)
        batch.clear()
        if frame.is_empty():
            return
        if "synthetic" in frame:
            marks = values.present(frame["synthetic"].unique()).str.to_lowercase()
            self.synthetic |= marks.is_in(["true", "1", "yes"]).any()
        with reading(name):
            if kind not in ("sessions", "trials") and "user" not in ours:
                frame = self._named_by_path(frame)
            frame = self._labelled(frame.drop("synthetic", strict=False))
            if "session" in frame or (kind in TIMED and (times(frame) >= ABSOLUTE_MS).any()):
                frame = frame.drop(LOG, strict=False)
            if kind not in TIMED:
                self.parts[kind].append(frame.cast({pl.Categorical: pl.String}))
                return
            frame = self.groups.number(frame)
            split = events.split(frame, self.counts) if kind == "events" else {kind: frame}
        codes = ours.get("key", "").replace("_", "") == "keycode" or None
        for table, rows in split.items():
            if rows.height:
                named = [key_names(rows["key"], codes)] if "key" in rows else []
                self.parts[table].append(rows.with_columns(named))

    def take(self, table: str) -> pl.DataFrame:
        return pl.concat(self.parts.pop(table, [pl.DataFrame()]), how="diagonal_relaxed")

    def timed(self) -> dict[str, pl.DataFrame]:
        """The clean tables of keys, pointer events and visits, with a group in `sample`."""
        found = {}
        if "key events" in self.parts:
            found["keys"] = self._counted(cleaning.pair_keys(self.take("key events")))
        if "keystrokes" in self.parts:
            rows = pl.concat([self.take("keystrokes"), *found.values()], how="diagonal")
            if (rows["release"] < rows["press"]).sum() > rows.height / 2:
                raise InputError("most keys are released before their press. Is it a duration?")
            found["keys"] = self._counted(cleaning.clean_keystrokes(rows))
        if "pointer" in self.parts:
            found["pointer"] = self._counted(cleaning.clean_pointer(self.take("pointer")))
        if "visits" in self.parts:
            page = pl.col("page").cast(pl.String).str.strip_chars().fill_null("")
            rows = self.take("visits").select("sample", "time", page)
            self.counts["Visits with no page, kept"] += int((rows["page"] == "").sum())
            found["visits"] = self._counted(cleaning.distinct(rows, "time"))
        return {name: table for name, table in found.items() if table.height}

    def _counted(self, cleaned: cleaning.Cleaned) -> pl.DataFrame:
        self.counts.update(cleaned[1])
        return cleaned[0]

    def _named_by_path(self, frame: pl.DataFrame) -> pl.DataFrame:
        self.notes.append("With no user column (--column user=NAME), paths name the people.")
        unnamed = pl.lit("unnamed", pl.Categorical)
        return frame.with_columns(user=pl.coalesce("user", unnamed) if "user" in frame else unnamed)

    def _labelled(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Trims the labels, and drops the odd row that lacks one."""
        last = frame["user"][-1] if "user" in frame else None
        if last and last.strip().lower() in _TOTALS and (frame["user"] == last).sum() == 1:
            frame = frame.head(-1)
            self.counts["Rows of totals, dropped"] += 1
        for name in (name for name in (*LABELS, "claim") if name in frame):
            written = frame[name].unique().cast(pl.String)
            # NA and None can be somebody's name, but not a session's.
            meant = values.present(written) if name in LABELS[1:] else written.str.strip_chars()
            meant = meant.str.replace_many(list("０１２３４５６７８９"), list("0123456789"))
            meant = meant.str.replace(r"^(\d+)\.0$", "$1").replace("", None)
            if meant.ne_missing(written).any():
                text = frame[name].cast(pl.String).replace(written, meant)
                frame = frame.with_columns(text.cast(pl.Categorical))
            blank = frame[name].null_count()
            if name == "user" and self.lists_trials:
                frame = frame.with_columns(pl.col(name).fill_null(UNNAMED))
            elif blank == frame.height and name in LABELS[1:]:
                frame = frame.drop(name)
            elif 2 * blank >= frame.height and name != "claim":
                raise InputError(f"{blank:,} of {frame.height:,} rows have no {name}.")
            elif blank:
                self.counts[f"Rows with no {name}, dropped"] += blank
                frame = frame.drop_nulls(name)
        return frame
