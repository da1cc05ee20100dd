"""Finds samples that were recorded once and appear twice, under one person or under several.

Equal samples count as copies only if chance cannot explain them. That is weighed for each sample,
so odd rows and odd people do not turn the check off for the others.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from samehand.core.arrays import Bools, Floats, Ints, offsets_of, once_each
from samehand.core.corpus import NOBODY, Corpus
from samehand.core.modality import Modality
from samehand.plugins import modalities
from samehand.protocols.likeness import chance_of_match, discoveries
from samehand.protocols.near_copies import earliest_alike

COMPARED_EVENTS = 32
MIN_EVENTS = 5  # shorter samples, such as single pages, may recur in the same order by habit
RUN, VARIED = 10, 8  # so many samples, of so many kinds, do not recur in order by chance
MOST_RUNS = 3  # a run that comes more often is a script in a loop
REFERENCE = 20_000  # samples enough to tell how common a value is


@dataclass(frozen=True, eq=False)
class Copies:
    """The samples to leave out, by reason. None has two reasons."""

    repeated: Bools  # equal to an earlier one of the same person, but for when it began
    second_account: Bools  # of someone most of whose samples a larger or earlier account holds
    disputed: Bools  # under two people, and nothing says whose it is

    @property
    def any(self) -> Bools:
        return self.repeated | self.second_account | self.disputed


@once_each
def copies_of(corpus: Corpus) -> Copies:
    """Among people's own samples and then the probes of genuine listed trials, never impostors'."""
    probes, claims = corpus.listed.last_samples, corpus.listed.claims
    genuine = corpus.grades(probes, claims) >= corpus.levels / 2
    makers = corpus.users.copy()
    makers[probes[genuine]] = claims[genuine]
    order = np.append(corpus.by_person.values, np.unique(probes[genuine]))
    return _find(_measuring(corpus), makers, order[np.argsort(makers[order], kind="stable")])


def first_alike(corpus: Corpus, among: Ints) -> Ints:
    """For every sample, the first of `among` that it copies, whoever made them, or itself."""
    first, users, among = np.arange(corpus.samples.height), corpus.users + 1, np.unique(among)
    frame = _judged(_measuring(corpus), users, among[np.argsort(users[among], kind="stable")])
    alike = frame.filter((pl.col("repeated") | pl.col("shared")).any().over("hash"))
    first[alike["sample"]] = alike.select(pl.min("sample").over("hash")).to_series()
    return first


def _measuring(corpus: Corpus) -> dict[Modality, pl.DataFrame]:
    every = {m: corpus.tables[name] for name, m in modalities.of(corpus).items() if m.table}
    return {modality: table for modality, table in every.items() if modality.measures(table)}


def held_by_both(corpus: Corpus, others: Corpus) -> Ints:
    """The people of `others` with a copy of any sample of the corpus, in any of their tables."""
    size, first = corpus.samples.height, len(corpus.people) + 1
    users = np.append(corpus.users + 1, others.users + first + 1)  # the unnamed count as one
    tables, found = corpus.recordings.followed_by(others.recordings), [np.empty(0, int)]
    for name, modality in modalities.of(others).items():
        if modality.table and modality.measures(tables[name]):
            frame = _judged({modality: tables[name]}, users, np.argsort(users, kind="stable"))
            theirs = pl.col("sample") >= size
            # As one person's, so that a run of coarse samples shows on the other side too.
            in_run = pl.Series(_in_runs(frame.with_columns(user=0, again=True)))
            copies = frame.filter(pl.col("shared") | in_run, theirs, ~theirs.all().over("hash"))
            found.append(copies["user"].to_numpy() - first - 1)
    return np.setdiff1d(np.concatenate(found), NOBODY)


def _find(tables: Mapping[Modality, pl.DataFrame], users: Ints, order: Ints) -> Copies:
    """Among the samples in `order`, where each person's stand together, the earliest first."""
    found = Copies(*np.zeros((3, len(users)), bool))
    frame = _judged(tables, users, order)
    if frame["shared"].any():
        frame = _settled(frame)
        found.second_account[frame["sample"]] = frame["second"]
        found.disputed[frame["sample"]] = frame["disputed"]
    found.repeated[frame["sample"]] = frame["repeated"]
    return found


def _judged(tables: Mapping[Modality, pl.DataFrame], users: Ints, order: Ints) -> pl.DataFrame:
    """Whether each sample is `repeated` by its maker or `shared` with another, beyond chance."""
    frame = _compared(tables, users, order)
    if not (frame["again"] | frame["shared"]).any():
        return frame.with_columns(repeated=False)
    frame = frame.with_columns(in_run=_in_runs(frame))
    frame = frame.with_columns(chance=_chances(tables, frame, len(users)))
    own = frame.select(pl.when("again").then(pl.col("chance") * pl.len().over("user")))
    others = frame.select(pl.when("shared").then(pl.col("chance") * len(frame)))
    repeated = discoveries(own.to_series()) | (frame["again"] & frame["in_run"]).to_numpy()
    shared = pl.col("hash").is_in(frame["hash"].filter(discoveries(others.to_series())).implode())
    return frame.with_columns(repeated=repeated, shared=shared)


def _compared(tables: Mapping[Modality, pl.DataFrame], users: Ints, order: Ints) -> pl.DataFrame:
    """Each sample's hash, and whether its maker had it before (`again`), or else another has it."""
    hashes = np.zeros(len(order), np.uint64)
    recorded, long, new = np.zeros((3, len(order)), bool)
    makers = users[order].astype(np.uint64)
    for modality, table in tables.items():
        offsets = _offsets(table, len(users))
        counts, part = np.diff(offsets)[order], _hashes(table, modality.times, offsets)[order]
        if modality.wide or _has_fractions(table):
            x = _numbers(table, offsets[order], counts)
            part = _unified(part, x, users[order], counts > 0, modality.wide)
        new |= (counts > 0) & pl.Series(part + makers).is_first_distinct().to_numpy()
        long |= counts >= (MIN_EVENTS if modality.times else 1)
        recorded |= counts > 0
        hashes += part
    columns = {"sample": order, "user": users[order], "hash": hashes, "long": long, "again": ~new}
    frame = pl.DataFrame(columns).filter(recorded)
    shared = np.zeros(len(frame), bool)
    shared[new[recorded]] = _recurring(hashes[new])
    return frame.with_columns(shared=shared)


def _unified(hashes: Ints, x: Floats, makers: Ints, recorded: Bools, wide: bool) -> Ints:
    """The hashes, where a sample that nearly copies an earlier one has that one's."""
    first = pl.Series(hashes + makers.astype(np.uint64)).is_first_distinct().to_numpy()
    at = np.flatnonzero(first & recorded)
    # Neighbouring events are too much alike for most of them to speak for the rest.
    earliest = at[earliest_alike(x.T.take(at, axis=1).T, makers[at], partly=wide)]
    moved = pl.DataFrame({"old": hashes[at], "new": hashes[earliest]}).filter(at != earliest)
    return pl.Series(hashes).replace(*moved.unique("old", keep="first")).to_numpy()


def _has_fractions(table: pl.DataFrame) -> bool:
    return any((column != column.floor()).any() for column in table if column.dtype.is_float())


def _numbers(table: pl.DataFrame, first: Ints, counts: Ints) -> Floats:
    """Samples by the numbers of their first rows, with NaN where they have none."""
    room = -(-4 * len(table) // max(len(counts), 1))  # one long sample must not inflate all
    places = np.arange(min(COMPARED_EVENTS, counts.max(initial=0), room))[:, None]
    rows, beyond = np.minimum(first + places, len(table) - 1), places >= counts
    columns = table.drop("sample").select(pl.selectors.numeric().cast(pl.Float64))
    x = np.empty((columns.width, *rows.shape))
    for values, column in zip(x, columns, strict=True):
        values[:] = column.to_numpy()[rows]
    x[beyond | np.isinf(x)] = np.nan
    return x.reshape(columns.width * len(places), len(first)).T


def _recurring(hashes: Ints) -> Bools:
    """As is_duplicated, but several times quicker where few are."""
    ordered = np.sort(hashes)
    twice = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).unique()
    return pl.Series(hashes).is_in(twice.implode()).to_numpy()


def _offsets(table: pl.DataFrame, size: int) -> Ints:
    return np.searchsorted(table["sample"].to_numpy(), np.arange(size + 1, dtype=np.uint32))


def _hashes(table: pl.DataFrame, times: tuple[str, ...], offsets: Ints) -> Ints:
    """One hash per sample, of its length and its first events."""
    counts = np.diff(offsets)
    hashes = counts.astype(np.uint64)
    for block in np.array_split(np.arange(len(counts)), 1 + len(counts) // 50_000):
        lengths = np.minimum(counts[block], COMPARED_EVENTS)
        first = np.repeat(offsets[block], lengths)
        rows = table[first + np.arange(len(first)) - np.repeat(offsets_of(lengths)[:-1], lengths)]
        if times:
            rows = rows.with_columns((pl.col(times) - table[times[0]].gather(first)).round(1))
        np.add.at(hashes, np.repeat(block, lengths), rows.drop("sample").hash_rows().to_numpy())
    return hashes


def _in_runs(frame: pl.DataFrame) -> Bools:
    """Marks runs that repeat an earlier run of the person's, which shows in coarse data too."""
    marked = np.zeros(len(frame), bool)
    if frame["again"].sum() < RUN:
        return marked
    hashes, users = frame["hash"].to_numpy(), frame["user"].to_numpy()
    starts = np.flatnonzero(users[RUN - 1 :] == users[: 1 - RUN])
    keys = users.astype(np.uint64)[: 1 - RUN]
    for step in range(RUN):
        keys = keys * np.uint64(1_000_003) + hashes[step : step + len(keys)]
    again = ~pl.col("key").is_first_distinct() & (pl.len().over("key") <= MOST_RUNS)
    alike = pl.DataFrame({"key": keys[starts], "at": starts}).filter(_recurring(keys[starts]))
    starts = alike.filter(again)["at"].to_numpy()
    telling = hashes * frame["long"].to_numpy()
    for block in np.array_split(starts, 1 + len(starts) // 100_000):
        runs = block[:, None] + np.arange(RUN)
        kinds = 1 + np.count_nonzero(np.diff(np.sort(telling[runs])), axis=1)
        marked[runs[kinds >= VARIED]] = True
    return marked


def _chances(tables: Mapping[Modality, pl.DataFrame], frame: pl.DataFrame, size: int) -> pl.Series:
    """For each sample in doubt, the chance that another recording comes out the same."""
    doubt = (pl.col("again") | pl.col("shared")) & ~pl.col("in_run")
    wanted = doubt | (pl.int_range(pl.len()) < REFERENCE)
    people = frame.filter(wanted)["user"].unique()
    distinct = frame.filter(pl.col("user").is_in(people.implode()))
    distinct = distinct.unique(["user", "hash"], keep="first", maintain_order=True)
    samples = distinct["sample"].to_numpy()
    values = [v for m, t in tables.items() for v in _measured(m, t, samples, size)]
    asked = distinct.select(pl.col("hash").is_in(frame.filter(doubt)["hash"].implode())).to_series()
    chance = chance_of_match(distinct["user"], values, asked.to_numpy(), len(frame))
    known = distinct.select("user", "hash", chance=chance)
    return frame.join(known, ["user", "hash"], "left", maintain_order="left")["chance"]


def _measured(modality: Modality, table: pl.DataFrame, samples: Ints, size: int) -> list[pl.Series]:
    """Columns with a value for each of the samples: features, or the measures of each event."""
    offsets = _offsets(table, size)
    first, counts = offsets[samples], np.diff(offsets)[samples]

    def event(rows: pl.DataFrame, place: int) -> list[pl.Series]:
        at = pl.Series(first + place).set(pl.Series(counts <= place), None)
        return [column.gather(at).cast(pl.Float64, strict=False).fill_nan(None) for column in rows]

    measures = modality.measures(table)
    if not modality.times:
        return event(table.select(measures), 0)
    rows = table.select(value.round(1).alias(str(at)) for at, value in enumerate(measures))
    places = range(1, min(COMPARED_EVENTS, counts.max(initial=0)))
    return [column for place in places for column in event(rows, place)]


def _settled(frame: pl.DataFrame) -> pl.DataFrame:
    """Tells second accounts from stray samples, among those that several people hold."""
    distinct = ~pl.col("again")
    people = frame.group_by("user").agg(size=distinct.sum(), first=pl.min("sample"))
    people = people.sort("size", "first", descending=[True, False]).with_row_index("rank")
    held = frame.filter("shared", distinct).join(people, "user")
    outranked = held.filter(pl.col("rank") > pl.min("rank").over("hash"))
    second = outranked.filter(2 * pl.len().over("user") > pl.col("size"))["user"].unique()
    is_second = pl.col("user").is_in(second.implode())
    disputed = held.filter(~is_second).filter(pl.col("hash").is_duplicated())["hash"]
    is_disputed = pl.col("hash").is_in(disputed.implode())
    return frame.with_columns(
        second=is_second,
        disputed=is_disputed & ~is_second,
        repeated=pl.col("repeated") & ~is_second & ~is_disputed,
    )
