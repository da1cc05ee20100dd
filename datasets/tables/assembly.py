"""Puts a user's clean tables together into a corpus."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from samehand.core.corpus import UNUSABLE, Corpus
from samehand.core.frames import distinct, mapped, with_changed
from samehand.core.modality import Modality
from samehand.datasets.events import cleaning
from samehand.datasets.events.cleaning import ABSOLUTE_MS
from samehand.datasets.tables import features, marks, metadata, optional, samples, streams, units
from samehand.datasets.tables.account import MARK, some
from samehand.datasets.tables.columns import EXTRA, LABELS, LOG
from samehand.datasets.tables.intake import UNNAMED, Intake
from samehand.datasets.tables.parsing import takes_order
from samehand.errors import InputError
from samehand.modalities.timers import Timers
from samehand.modalities.web import Browser
from samehand.plugins import channels, modalities


def assemble(
    intake: Intake, window: float | None, kept: Collection[str], given: tuple[Modality, ...]
) -> tuple[Corpus, dict[str, str]]:
    """The corpus, and the use of the headers that mark fraud."""
    intake.check()
    idle, markers = intake.idle, marks.Markers(intake.vocabulary.mapped)
    tables, sessions, trials = intake.timed(), intake.take("sessions"), intake.take("trials")
    if "features" in intake.parts:
        rows = _distinct(intake, intake.take("features"))
        if not tables or (_names_samples(rows) and intake.groups.labels()["sample"].count()):
            tables["features"] = _one_each(
                intake, features.measurements(rows, intake.notes, kept, markers.may_mark)
            )
        else:
            for name in (
                n for n in metadata.extras(rows) if markers.is_named(n.removeprefix(EXTRA))
            ):
                raise InputError(
                    f"'{name.removeprefix(EXTRA)}' marks fraud, but no `sample` column "
                    "ties it to the events."
                )
            intake.notes.append("Features left out: no `sample` column ties them to the events.")
    if not tables and "user" in sessions:
        rows, sessions = _distinct(intake, sessions), sessions.clear()
        tables["browser"] = _one_each(intake, rows)
    if metadata.extras(sessions):
        keys = [name for name in LABELS if name in sessions and not sessions[name].has_nulls()]
        intake.metadata.tables.append(
            ("sessions", sessions.select(*keys, *metadata.extras(sessions)))
        )
        sessions = sessions.drop(metadata.extras(sessions))
    if not tables:
        raise InputError(" ".join(["it has no rows to use.", *cleaning.notes(intake.counts)]))
    groups = intake.groups.labels()
    timed = {name: modality for name, modality in intake.modalities.items() if name in tables}
    excused: dict[str, str] = {}
    for name, modality in timed.items():
        excused = units.check(tables[name], modality, groups, intake.excusing) | excused
    motion = streams.taken(tables, groups)
    window = window or min(timed.get(name, Modality).window for name in tables)
    clocks = {name: timed.get(name, Modality).times[0] for name in tables}
    stamps = {n: pl.DataFrame([t["sample"], t[clocks[n]].alias("time")]) for n, t in tables.items()}
    pieces = samples.cut(groups, stamps, 1000 * idle, 1000 * window)
    order, pieces = _indexed(pieces, sessions, intake.notation.dates)
    for name in tables:
        index, sizes = (pieces[n].filter(pieces["table"] == name) for n in ("index", "rows"))
        tables[name] = _renumbered(tables[name], index, sizes, clocks[name])
    cut = groups
    if motion is not None:
        tables["motion"] = streams.joined(motion, groups, pieces, intake.counts)
        cut = groups[pieces["group"].unique()]
    if "features" in tables:
        tables["features"] = tables["features"].drop("time")
    labels = order[list(LABELS)]
    if sessions.height:
        tables["browser"] = optional.browser(labels, sessions, intake.counts)
    intake.used |= _decided(cut, order, intake.notation.dates, timed)
    described = intake.metadata.by_sample(order, pieces, groups, markers, intake.counts)
    marked = markers.read(described)
    intake.used |= {"fraud", "genuine"} if markers.hides(described) else set()
    frauds = pl.Series("probe", [], pl.UInt32)
    if marked:
        named = pieces["index"].filter(groups["sample"].is_not_null()[pieces["group"]])
        frauds = marks.frauds(order, named, marked, intake.notes)
    uses = dict.fromkeys([*marked, *filter(markers.is_named, trials.columns)], MARK)
    trials = optional.trials(labels, trials, frauds, markers, intake.counts)
    levels = max(2, int(trials["grade"].to_numpy().max(initial=0)) + 1)
    if len(frauds) or (labels["user"] == UNNAMED).any():
        labels = labels.with_columns(labels["user"].replace(UNNAMED, None).scatter(frauds, None))
    for header in intake.metadata.personal - marked.keys():  # a fraudster is someone else
        described[header] = described[header].filter(~pl.col("index").is_in(frauds.implode()))
    columns = metadata.columns(described, labels.height, intake.notes)
    if excused:
        columns.append(mapped(order["user"], excused.get).alias(UNUSABLE))
    notes = [*intake.notes]
    if intake.advising:
        notes += _choices(cut, order, idle, window)
        notes += _back_to_back(pieces, idle)
        if (lost := _lost(groups, order)) and not intake.excusing:
            notes.append(f"Left out, with no usable rows: {', '.join(lost)}.")
    notes += cleaning.notes(intake.counts)
    for name, modality in timed.items() if intake.advising else ():
        notes += Timers(modality, tables[name], labels["user"]).cautions()
    corpus = Corpus(
        labels,
        tables,
        intake.synthetic,
        levels,
        (*dict.fromkeys(notes),),
        trials,
        given,
        digested=("user", "session"),
    )
    corpus = _described(channels.measured(modalities.typed(corpus)), columns)
    return _with_lost(corpus, groups, order) if intake.excusing else corpus, uses


def _with_lost(corpus: Corpus, groups: pl.DataFrame, order: pl.DataFrame) -> Corpus:
    """With empty samples for people who have no usable rows, since each must get an answer."""
    if not (lost := set(_lost(groups, order)) - {UNNAMED}):
        return corpus
    rows = groups.filter(pl.col("user").is_in(lost)).select(LABELS).unique(maintain_order=True)
    rows = rows.with_columns(pl.lit("no usable rows").alias(UNUSABLE))
    return replace(corpus, samples=pl.concat([corpus.samples, rows], how="diagonal"))


def _described(corpus: Corpus, columns: list[pl.Series]) -> Corpus:
    """With its metadata, which takes in all of a table of sessions but the browser's variables."""
    samples, table = (
        with_changed(corpus.samples, columns),
        corpus.tables.get(Browser.table, pl.DataFrame()),
    )
    if not (others := [name for name in table.columns if name not in ("sample", *Browser.columns)]):
        return replace(corpus, samples=samples)
    rest = table.drop(others) if table.width - len(others) > 1 else table.clear()
    tables = {**corpus.tables, Browser.table: rest}
    apart = replace(corpus, samples=samples.with_columns(table[others]), tables=tables)
    vars(apart)["fingerprint"] = corpus.fingerprint  # baselines hold that of the whole table
    return apart


def _distinct(intake: Intake, table: pl.DataFrame) -> pl.DataFrame:
    rows = table.unique(pl.exclude(LOG, *metadata.extras(table)), keep="first", maintain_order=True)
    intake.counts["Duplicate rows, dropped"] += table.height - rows.height
    return rows


def _names_samples(rows: pl.DataFrame) -> bool:
    labels = rows.select(name for name in samples.GROUP if name in rows)
    return "sample" in rows and not rows["sample"].has_nulls() and labels.is_unique().all()


def _one_each(intake: Intake, rows: pl.DataFrame) -> pl.DataFrame:
    """A table in which each row is a sample, named by its position if its labels repeat."""
    if "time" not in rows:
        rows = rows.with_columns(time=pl.lit(None, pl.Float64))
    if not _names_samples(rows):
        position = pl.int_range(1, pl.len() + 1).over("user").cast(pl.String)
        rows = rows.sort("time", maintain_order=True).with_columns(sample=position)
    rows = rows.with_columns(
        pl.when(pl.col("time") >= ABSOLUTE_MS).then("time"),
        pl.col(pl.String).cast(pl.Categorical),
    )
    rows = intake.groups.number(rows)
    intake.metadata.add(rows)
    return rows.drop(metadata.extras(rows)).cast({pl.Categorical: pl.String}).sort("sample")


def _indexed(
    pieces: pl.DataFrame, sessions: pl.DataFrame, dates: str | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The samples in order, and the pieces, both with a sample's position as `index`."""
    labels = pieces[list(LABELS)]
    if all(c.count() == len(c) > 0 and (c == c[0]).all() for c in labels):  # nothing to order
        zeros = pl.Series("index", np.zeros(pieces.height, np.uint32))
        lone = pieces[:1][[*LABELS, "start"]].hstack([zeros[:1], pl.Series("timed", [True])])
        return lone, pieces.hstack([zeros])
    starts = optional.dated(pieces.group_by(LABELS).agg(pl.min("start")), sessions)
    order = samples.ordered(starts, dates).with_row_index()
    return order, pieces.join(order, LABELS, maintain_order="left")


def _renumbered(table: pl.DataFrame, index: pl.Series, rows: pl.Series, clock: str) -> pl.DataFrame:
    table = with_changed(table, [pl.Series("sample", index.to_numpy().repeat(rows.to_numpy()))])
    if len(index) == 1 or index.n_unique() == len(index):
        return table if index.is_sorted() else table.sort("sample", maintain_order=True)
    return cleaning.in_order(table, clock)[0]


def _decided(
    groups: pl.DataFrame, order: pl.DataFrame, dates: str | None, timed: Collection[str]
) -> set[str]:
    """The options that had a say in cutting and ordering."""
    said = {
        "idle": timed and groups["session"].has_nulls(),
        "window": groups["sample"].has_nulls(),
        "dates": dates and takes_order(order["session"].unique(), dates),
    }
    return {option for option in said if said[option]}


def _choices(
    groups: pl.DataFrame, order: pl.DataFrame, idle: float, window: float
) -> Iterator[str]:
    """Notes on what was decided for the user."""
    if groups["session"].has_nulls() and order["start"].is_not_null().any():
        yield f"With no session column, a session ends after {idle:g} s without events (:idle=)."
    if groups["sample"].null_count() == groups.height:
        yield f"With no sample column, a sample is a window of {window:g} s (:window=)."
    worded = order.filter(~pl.col("timed"), ~pl.col("session").str.contains(r"\d"))
    names = worded.filter(pl.col("session").n_unique().over("user") > 1)["session"]
    if shown := ", ".join(names.unique(maintain_order=True)[:5]):
        yield f"Sessions have no dates, so they are in the order of their names: {shown}."
    people = groups["user"].unique().sort()
    plain = people.str.normalize("NFKC").str.to_lowercase().str.strip_chars(".,;")
    if len(alike := people.filter(plain.is_duplicated())):
        yield f"Kept apart, though their names are much alike: {some(alike.to_list())}."


def _back_to_back(pieces: pl.DataFrame, idle: float) -> Iterator[str]:
    """Sessions that are named apart, though no pause between them would end one."""
    if pieces["session"].n_unique() == 1:
        return
    spans = pieces.group_by("user", "session").agg(pl.min("start"), pl.max("end"))
    spans = spans.filter(pl.col("start") >= cleaning.ABSOLUTE_MS).sort("user", "start")
    pause = (pl.col("start") - pl.col("end").shift()).over("user")
    if people := spans.filter(pause.is_between(0, 1000 * idle))["user"].unique().sort().to_list():
        yield (
            f"Sessions of {some(people)} are under {idle / 60:g} minutes apart. One sitting then "
            "counts as two, so results across sessions are optimistically biased."
        )


def _lost(groups: pl.DataFrame, order: pl.DataFrame) -> list[str]:
    return sorted({*distinct(groups["user"])} - {*distinct(order["user"])})
