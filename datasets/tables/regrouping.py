"""Refuses labels that would put separate recordings, or separate people, together."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from shlex import quote

import numpy as np
import polars as pl

from samehand.datasets.events.cleaning import DAY_MS
from samehand.datasets.tables.account import some
from samehand.datasets.tables.columns import EXTRA, FILE, FOLDER, LABELS, NONE, Vocabulary
from samehand.datasets.tables.metadata import extras
from samehand.datasets.tables.paths import Place
from samehand.datasets.tables.people import PERSON, are_occasions
from samehand.datasets.tables.recognising import Found
from samehand.datasets.tables.samples import GROUP, Groups, run_starts
from samehand.errors import InputError

BLOCK_ROWS = 3  # a recording has at least so many on average
PAUSE_MS = 5_000
SHARE = 0.2  # of the samples; fewer are accidents, which get a note
_PAGE = re.compile(r"url|page|path|href|screen|view")  # one sample may well span several


def one_event(rows: pl.DataFrame) -> pl.DataFrame:
    """The commonest type only, since a log may list its types apart."""
    if "event" not in rows:
        return rows
    types = Counter(rows["event"].gather_every(rows.height // 997 + 1).to_list())
    if not (named := sorted(types.keys() - {None})):
        return rows
    return rows.filter(rows["event"] == max(named, key=types.__getitem__))


def joined_samples(
    rows: pl.DataFrame, groups: pl.DataFrame, header: str, idle: float, notes: list[str]
) -> str | None:
    """The fault, if many samples join recordings. A pause over `idle` ms parts them anyway.

    `rows` are in the file's order, with a named group in `sample`, `time`, and extra columns.
    """
    samples = rows["sample"].n_unique()
    parted = {
        name.removeprefix(EXTRA): _parted_by(rows, name, idle)
        for name in extras(rows)
        if not _PAGE.search(name)
    }
    cause = max(parted, key=lambda name: len(parted[name]), default="")
    joined = _recurring(rows, groups, idle)
    if (
        2 * len(parted.get(cause, ())) >= max(len(joined), 1)
        and len(parted[cause]) >= SHARE * samples
    ):
        joined = parted[cause]
        what = f"with another '{cause}' each"
        advice = f"To part them, add --column {quote(f'sample={cause}+{header}')}"
    else:
        what = f"as '{header}' comes round again"
        advice = f"To cut sessions into windows instead, add --column sample={NONE}"
    if joined.is_empty():
        return None
    first = "/".join(filter(None, groups.select(LABELS).row(joined.sort()[0])))
    fault = f"{len(joined):,} of {samples:,} samples, such as {first}, join separate recordings"
    if len(joined) >= max(SHARE * samples, 2):
        return f"{fault}, {what}. {advice}"
    notes.append(f"{fault}, {what}.")
    return None


def _parted_by(rows: pl.DataFrame, name: str, idle: float) -> pl.Series:
    """Samples in which the column changes across a long pause, or as the clock starts anew."""
    starts = run_starts(rows["sample"], rows[name].to_physical())
    runs = rows["sample", name][starts].drop_nulls()
    varied = runs.unique().filter(pl.col("sample").is_duplicated())["sample"]
    if varied.is_empty():
        return varied
    rows = rows.filter(pl.col("sample").is_in(varied.implode())).drop_nulls(name)
    blocks = rows.group_by("sample", name).agg(
        start=pl.min("time"), end=pl.max("time"), rows=pl.len()
    )
    blocks = blocks.join(runs.group_by("sample", name).len("runs"), ["sample", name])
    blocks = blocks.sort("sample", "start")
    gap = pl.col("start") - pl.col("end").shift()
    is_apart = gap.is_between((pl.col("end") - pl.col("start")).clip(PAUSE_MS), idle)
    is_anew = (gap < 0) & (pl.col("runs") == 1) & (pl.col("runs").shift() == 1)
    each = blocks.group_by("sample").agg(parted=(is_apart | is_anew).all(), rows=pl.mean("rows"))
    return each.filter("parted", pl.col("rows") >= BLOCK_ROWS)["sample"]


def _recurring(rows: pl.DataFrame, groups: pl.DataFrame, idle: float) -> pl.Series:
    """Samples whose label comes back in the file after another of its session."""
    starts = run_starts(rows["sample"])
    blocks = rows["sample"][starts].to_frame()
    if blocks["sample"].n_unique() == len(starts) or BLOCK_ROWS * len(starts) > rows.height:
        return blocks["sample"].clear()  # shuffled rows tell nothing
    time = rows["time"].to_numpy()
    blocks = blocks.with_columns(
        start=np.fmin.reduceat(time, starts), end=np.fmax.reduceat(time, starts)
    )
    blocks = blocks.unique(maintain_order=True)  # rows that were exported twice
    blocks = blocks.hstack(groups["user", "session"][blocks["sample"]])
    turn = pl.col("sample").rle_id().over("user", "session")
    turns = blocks.group_by("sample", turn=turn).agg(pl.min("start"), pl.max("end")).sort("start")
    gap = pl.col("start") - pl.col("end").shift()
    each = turns.group_by("sample").agg(joined=((gap < 0) | gap.is_between(PAUSE_MS, idle)).any())
    return each.filter("joined")["sample"]


@dataclass
class Sources:
    """Which file each row is from, where several have a user column and are of one kind."""

    vocabulary: Vocabulary
    places: list[Place] = field(default_factory=list)
    layouts: list[frozenset[str]] = field(default_factory=list)  # headers that tell loggers apart
    labels: list[list[str]] = field(default_factory=list)  # those that a file has as columns
    rows: dict[tuple[str, str | None], list[pl.DataFrame]] = field(default_factory=dict)
    of_features: Groups = field(default_factory=Groups)

    def add(self, batch: Sequence[Found], rows: pl.DataFrame) -> None:
        """`rows` have a group in `sample`, a position in the batch in `File`, and `time`."""
        firsts: dict[object, int] = {}
        numbers = [
            firsts.setdefault(table.place.folders if table.place.is_part else n, n)
            for n, table in enumerate(batch, len(self.places))
        ]
        self.places += [table.place for table in batch]
        first = batch[0]
        names = [first.ours.get(name, "") for name in ("user", first.times[0])]
        self.layouts += [frozenset(names if first.is_timed else first.schema)] * len(batch)
        self.labels += [[name for name in LABELS if name in first.ours]] * len(batch)
        file = pl.Series(numbers, dtype=pl.UInt32)[rows["File"]]
        kind = batch[0].kind, rows["event"][0] if "event" in rows and rows.height else None
        self.rows.setdefault(kind, []).append(rows.select("sample", "time", file=file))

    def add_features(self, batch: Sequence[Found], rows: pl.DataFrame) -> None:
        """Their labels are still columns, and `time` is any number that tells rows apart."""
        labels = rows.select(name for name in (*GROUP, "time", "File") if name in rows)
        self.add(batch, self.of_features.number(labels))

    def check(self, timed: pl.DataFrame, notes: list[str]) -> None:
        """`timed` has the labels of the groups that were passed to `add`."""
        for kind in list(self.rows):
            groups = self.of_features.labels() if kind[0] == "features" else timed
            rows = pl.concat(self.rows.pop(kind))
            met = rows["sample", "file"][run_starts(rows["sample"], rows["file"])].unique()
            users = met.select("file", user=groups["user"][met["sample"]]).unique()
            if (shared := users.filter(pl.col("user").is_duplicated())).is_empty():
                continue
            places = [self.places[file] for file in shared["file"].unique().sort()]
            twice = met.filter(pl.col("sample").is_duplicated())["sample"]
            rows = rows.filter(pl.col("sample").is_in(twice.implode()))
            signs = self._foreign(shared, places), _clashes(rows, groups, kind[0])
            fault = next(chain(*signs, self._numbered_apart(users)), None)
            people = shared["user"].n_unique()
            who = f"the user {shared['user'][0]} is" if people == 1 else f"{people:,} users are"
            files = f"in several files ({some([place.path for place in places], 2)})"
            advice = self._advice(shared, users["user"].n_unique() == 1)
            if fault:
                session = quote(f"session={self._part(shared)}" + self._own("session", groups))
                raise InputError(
                    f"{who} {files}, but {fault}.\n{advice}\n"
                    f"If they are separate recordings of the same, add --column {session}"
                )
            if (
                users["user"].n_unique() == 1
                or users["file"].is_duplicated().any()
                or self._part(shared) == FOLDER
            ) and not self._filed_by_label(met, groups):
                notes.append(f"{who[0].upper()}{who[1:]} {files}, and not told apart. {advice}")

    def _filed_by_label(self, met: pl.DataFrame, groups: pl.DataFrame) -> bool:
        """Whether each file's own columns name all its folders, so that none hides a person."""
        labels = groups[met["sample"]].iter_rows(named=True)
        return all(
            (folders := {*self.places[file].folders})
            and folders <= {row.get(name) for name in self.labels[file]}
            for file, row in zip(met["file"], labels, strict=True)
        )

    def _foreign(self, shared: pl.DataFrame, places: list[Place]) -> Iterator[str]:
        stems = [place.says(self.vocabulary).get(FILE, "") for place in places]
        if shared["user"].n_unique() == 1 and len({s for s in stems if PERSON.fullmatch(s)}) > 1:
            yield "the files are named like different people"
        if (
            len({self.layouts[file] for file in shared["file"]}) > 1
            and shared["user"].str.contains(r"\d$").all()
        ):
            yield "their columns are named differently, as in separate corpora"

    def _numbered_apart(self, users: pl.DataFrame) -> Iterator[str]:
        """Two sources that count their people from the start share numbers, whoever they are."""
        paths = [self.places[file].path.split("/") for file in users["file"]]
        depth = next(
            (n for n, names in enumerate(zip(*paths, strict=False)) if len({*names}) > 1), 0
        )
        number = pl.col("user").str.extract(r"^\D*(\d{1,4})$").cast(pl.Int32)
        sources = users.with_columns(source=pl.Series(["".join(p[depth:][:1]) for p in paths]))
        counted = sources.group_by("source").agg(
            first=pl.col("user").filter(number <= 1).min(), people=number.drop_nulls().n_unique()
        )
        counted = counted.drop_nulls().filter(pl.col("people") > 1)
        counted = counted.filter(pl.col("first").is_duplicated()).sort("source")
        if not are_occasions(names := counted["source"].to_list()):
            yield f"each of {some(names, 3)} numbers its people from {counted['first'][0]}"

    def _advice(self, shared: pl.DataFrame, alone: bool) -> str:
        own = "" if alone else "+" + self.vocabulary.mapped.get("user", "user")
        return (
            f"If they are different people, add --column {quote(f'user={self._part(shared)}{own}')}"
        )

    def _part(self, shared: pl.DataFrame) -> str:
        """The least of the path that tells each user's files apart."""
        said = [self.places[file].says(self.vocabulary) for file in shared["file"]]
        for part in (FOLDER, FILE):
            if len({*zip(shared["user"], (s.get(part) for s in said), strict=True)}) == len(said):
                return part
        return f"{FOLDER}+{FILE}"

    def _own(self, label: str, groups: pl.DataFrame) -> str:
        return "" if groups[label].has_nulls() else "+" + self.vocabulary.mapped.get(label, label)


def _clashes(rows: pl.DataFrame, groups: pl.DataFrame, kind: str) -> Iterator[str]:
    """How rows from several files, under the same labels, fail to make one recording."""
    rows = rows.drop_nulls("time").unique().sort("sample", "time", "file")
    sample, time, file = pl.col("sample"), pl.col("time"), pl.col("file")
    tied = (sample == sample.shift()) & (time == time.shift())
    rows = rows.filter(~(tied | tied.shift(-1)).fill_null(False))  # these were exported twice
    turn = file != file.shift()
    each = rows.group_by("sample").agg(
        pl.len(), files=file.n_unique(), turns=turn.sum(), pause=time.diff().filter(turn).max()
    )
    each = each.filter(pl.col("files") > 1)
    each = each.hstack(groups.select("session", label="sample")[each["sample"]])
    named, pause = each.drop_nulls("label"), pl.col("pause")
    if kind == "features":
        yield from ["their rows for one sample differ"] * (named.height > 0)
        return
    if each.filter(
        pl.col("turns") >= pl.max_horizontal(pl.col("len") / 10, pl.col("files") + 2)
    ).height:
        yield "their rows overlap in time"
    if each.drop_nulls("session").filter(pause > DAY_MS).height:
        yield "one session's rows are days apart"
    if (
        named.drop_nulls("session").filter(pause > PAUSE_MS).height
        > SHARE * rows["sample"].n_unique() + 1
    ):
        yield "its samples' labels repeat from file to file"
