"""Puts a user's tables together into a corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from samehand.core.corpus import Corpus
from samehand.datasets.events import cleaning
from samehand.datasets.events.names import key_names
from samehand.datasets.tables import events, features, optional, samples
from samehand.datasets.tables.columns import LABELS, lacks
from samehand.datasets.tables.finding import Found
from samehand.datasets.tables.parsing import ABSOLUTE_MS, UNNAMED, Notation, labelled, parse
from samehand.errors import InputError
from samehand.io.tables import reading

TIMED = ("events", "keystrokes", "visits")
WINDOW_SECONDS, VISITS_WINDOW_SECONDS = 30, 600


@dataclass
class Assembly:
    """Takes tables in, batch by batch, and then makes the corpus."""

    notation: Notation
    lists_trials: bool
    notes: list[str]
    counts: Counter[str] = field(default_factory=Counter)
    groups: samples.Groups = field(default_factory=samples.Groups)
    parts: dict[str, list[pl.DataFrame]] = field(default_factory=lambda: defaultdict(list))
    synthetic: bool = False

    def add(self, batch: list[Found]) -> None:
        """Empties the batch, which frees its files' bytes."""
        name, kind, ours = batch[0].name, batch[0].kind, batch[0].ours
        headers, frame = batch[0].frame.collect_schema().names(), parse(batch, self.notation)
        batch.clear()
        if frame.is_empty():
            return
        if "synthetic" in frame:
            marks = frame["synthetic"].unique().cast(pl.String).str.strip_chars().str.to_lowercase()
            self.synthetic |= marks.is_in(["true", "1", "yes"]).any()
            frame = frame.drop("synthetic")
        if kind not in ("sessions", "trials") and "user" not in ours:
            self.notes.append("With no user column, people are named after files and folders.")
            if "user" not in frame or frame["user"].has_nulls():
                frame = frame.with_columns(user=pl.lit("unnamed", pl.Categorical))
        with reading(name):
            if (
                kind == "features"
                and "user" not in ours
                and any(c.null_count() == len(c) for c in frame)
            ):
                raise InputError(f"it lacks the column {lacks('user', headers)}")
            frame = labelled(frame, self.counts, self.lists_trials)
            time = "press" if "press" in frame else "time"
            if "session" in frame or (time in frame and (frame[time] >= ABSOLUTE_MS).any()):
                frame = frame.drop("log", strict=False)
            if kind not in TIMED:
                self.parts[kind].append(frame.cast({pl.Categorical: pl.String}))
                return
            frame = self.groups.number(frame)
            split = events.split(frame, self.counts) if kind == "events" else {kind: frame}
        for table, rows in split.items():
            if rows.height and "key" in rows:
                codes = True if "code" in ours.get("key", "") and ours["key"] != "code" else None
                rows = rows.with_columns(key_names(rows["key"], codes))
            self.parts[table] += [rows] * (rows.height > 0)

    def corpus(self, idle: float, window: float | None) -> Corpus:
        tables = {name: table for name, table in self._cleaned() if table.height}
        for name, table in tables.items():
            events.check_times(name, table)
        sessions, trials = self._take("sessions"), self._take("trials")
        if (measured := self._take("features")) is not None:
            tables["features"] = self._one_each(features.measurements(measured, self.notes), tables)
        if not tables and sessions is not None and "user" in sessions:
            tables["browser"], sessions = self._one_each(sessions, tables), None
        if not tables:
            dropped = " ".join(cleaning.notes(self.counts))
            raise InputError(f"it has no rows that can be used. {dropped}".strip())
        window = window or (VISITS_WINDOW_SECONDS if list(tables) == ["visits"] else WINDOW_SECONDS)
        groups = self.groups.labels()
        pieces = samples.cut(groups, tables, 1000 * idle, 1000 * window)
        starts = pieces.group_by(LABELS).agg(pl.min("start"))
        if sessions is not None:
            starts = optional.dated(starts, sessions)
        order = samples.ordered(starts, self.notation.dates).with_row_index()
        pieces = pieces.join(order, LABELS, maintain_order="left")
        for name, table in tables.items():
            own = pieces.filter(table=name)
            table = table.with_columns(sample=np.repeat(own["index"].to_numpy(), own["rows"]))
            if name == "features":
                table = table.drop("time")
            time = [column for column in ("press", "time") if column in table]
            is_sorted = own["index"].is_sorted() and own["index"].is_unique().all()
            tables[name] = (
                table
                if is_sorted
                else cleaning.in_order(table, *time)[0]
                if name in events.HUMAN
                else table.sort("sample")
            )
        labels, levels = order.select(LABELS), 2
        if sessions is not None:
            tables["browser"] = optional.browser(labels, sessions, self.counts)
        if trials is not None:
            labels, levels = optional.with_trials(labels, trials, self.counts)
        self._explain(groups, order, idle, window)
        labels = labels.drop("sample").with_columns(pl.col("user").replace(UNNAMED, None))
        notes = (*dict.fromkeys(self.notes), *cleaning.notes(self.counts))
        return Corpus(labels, tables, self.synthetic, levels, notes)

    def _take(self, table: str) -> pl.DataFrame | None:
        parts = self.parts.pop(table, None)
        return pl.concat(parts, how="diagonal_relaxed") if parts else None

    def _cleaned(self) -> Iterator[tuple[str, pl.DataFrame]]:
        keys = []
        for table, clean in [
            ("key events", cleaning.pair_keys),
            ("keystrokes", cleaning.clean_keystrokes),
        ]:
            if (rows := self._take(table)) is not None:
                if (
                    table == "keystrokes"
                    and (rows["release"] < rows["press"]).sum() > rows.height / 2
                ):
                    raise InputError(
                        "most keys are released before their press. Is `release` a duration?"
                    )
                keys.append(self._counted(clean(rows)))
        if keys:
            yield (
                "keys",
                keys[0]
                if len(keys) == 1
                else self._counted(cleaning.clean_keystrokes(pl.concat(keys))),
            )
        if self.parts.get("pointer"):
            yield (
                "pointer",
                self._counted(cleaning.clean_pointer(pl.concat(self.parts.pop("pointer")))),
            )
        if (rows := self._take("visits")) is not None:
            page = pl.col("page").cast(pl.String).str.strip_chars().fill_null("")
            yield (
                "visits",
                self._counted(cleaning.distinct(rows.select("sample", "time", page), "time")),
            )

    def _counted(self, cleaned: cleaning.Cleaned) -> pl.DataFrame:
        self.counts.update(cleaned[1])
        return cleaned[0]

    def _one_each(self, table: pl.DataFrame, others: dict[str, pl.DataFrame]) -> pl.DataFrame:
        """A table in which each row is a sample, named by its position if its labels repeat."""
        rows = table.drop("log", strict=False).unique(maintain_order=True)
        self.counts["Duplicate rows, dropped"] += table.height - rows.height
        if "time" not in rows:
            rows = rows.with_columns(time=pl.lit(None, pl.Float64))
        given = [name for name in LABELS if name in rows]
        if (
            "sample" not in rows
            or rows["sample"].has_nulls()
            or rows.select(given).is_duplicated().any()
        ):
            if others:
                raise InputError("features beside other tables need one row for each `sample`.")
            position = pl.int_range(1, pl.len() + 1).over("user").cast(pl.String)
            rows = rows.sort("time", maintain_order=True).with_columns(sample=position)
        rows = rows.with_columns(pl.when(pl.col("time") >= ABSOLUTE_MS).then("time"))
        return self.groups.number(
            rows.cast(dict.fromkeys({*given, "sample"}, pl.Categorical))
        ).sort("sample")

    def _explain(
        self, groups: pl.DataFrame, order: pl.DataFrame, idle: float, window: float
    ) -> None:
        if groups["session"].has_nulls():
            self.notes.append(
                f"With no session column, a session ends after {idle:g} s without events (:idle=)."
            )
        if groups["sample"].null_count() == groups.height:
            self.notes.append(
                f"With no sample column, a sample is a window of {window:g} s (:window=)."
            )
        worded = order.filter(
            ~pl.col("timed"), pl.col("dated").is_null(), ~pl.col("session").str.contains(r"\d")
        )
        if worded.select(pl.col("session").n_unique().over("user").max()).item() not in (None, 1):
            names = ", ".join(
                worded.filter(user=worded["user"][0])["session"].unique(maintain_order=True)[:5]
            )
            self.notes.append(
                f"Sessions have no dates, so they are in the order of their names: {names}."
            )
        if lost := sorted(set(groups["user"].unique()) - set(order["user"].unique())):
            self.notes.append(f"Left out, with no usable rows: {', '.join(lost)}.")
