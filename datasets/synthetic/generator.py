"""Turns the design of a study into a corpus."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from samehand.core.arrays import Floats, Ints, named_rng
from samehand.core.corpus import SCHEMAS, Corpus
from samehand.datasets.synthetic.traits import Cast

BATCH = 500  # people at a time, which bounds the memory beside the result
HOUR = 3_600_000
FIRST_DAY = 1_704_067_200_000  # 1 January 2024
TIMES = ("time", "press", "release")


class Recorder(Protocol):
    def record(self, cast: Cast) -> pl.DataFrame:
        """A table with events for every sample, timed from the start of their sample."""


@dataclass(frozen=True)
class Design:
    users: int
    sessions: int
    samples: int  # in each session
    recorders: Mapping[str, Recorder]  # by table
    spread: float = 0.0  # of the logarithm of a person's number of samples


def generate(design: Design, seed: int) -> Corpus:
    samples: list[pl.DataFrame] = []
    tables: dict[str, list[pl.DataFrame]] = {name: [] for name in design.recorders}
    done = 0
    for first in range(0, design.users, BATCH):
        cast, labels = _plan(design, seed, first)
        recorded = {name: recorder.record(cast) for name, recorder in design.recorders.items()}
        starts = pl.Series(_starts(cast, list(recorded.values())))
        for name, table in recorded.items():
            start = starts.gather(table["sample"])
            times = [pl.col(column) + start for column in TIMES if column in table.columns]
            placed = table.with_columns(pl.col("sample") + done, *times)
            tables[name].append(placed.cast(pl.Schema(SCHEMAS[name])))
        samples.append(labels)
        done += len(cast)
    joined = {name: pl.concat(parts, rechunk=False) for name, parts in tables.items()}
    return Corpus(pl.concat(samples), joined, synthetic=True)


def _plan(design: Design, seed: int, first: int) -> tuple[Cast, pl.DataFrame]:
    rng, people = named_rng(seed, f"plan {first}"), min(BATCH, design.users - first)
    sizes = np.ceil(design.samples * rng.lognormal(0, design.spread, people)).astype(int)
    session = np.repeat(np.arange(people * design.sessions), np.repeat(sizes, design.sessions))
    account, number = np.divmod(session, design.sessions)
    practice = np.arange(len(session)) - np.searchsorted(account, account)
    cast = Cast(account, account, session, practice, np.ones(len(session)), people, seed, first)
    labels = pl.DataFrame({"user": first + account + 1, "session": number + 1})
    return cast, labels.select(
        user=pl.format("user{}", "user"), session=pl.col("session").cast(pl.String)
    )


def _starts(cast: Cast, tables: list[pl.DataFrame]) -> Floats:
    """When each sample begins: sessions on days of their own, near the person's usual hour."""
    spans = np.zeros(len(cast))
    for table in tables:
        last = table["release" if "release" in table.columns else "time"].to_numpy()
        np.maximum.at(spans, table["sample"].to_numpy(), last)
    elapsed = np.cumsum(spans + 1000) - spans - 1000
    opens = np.flatnonzero(np.diff(cast.session, prepend=-1))
    rng, account = cast.rng("calendar"), cast.account[opens]
    hour = rng.normal(14, 3, cast.people)[account] + rng.normal(0, 2, len(opens))
    within = elapsed - elapsed[opens][cast.session]
    days_apart = 1 + np.ceil((within + spans).max() / (24 * HOUR))
    day: Ints = np.arange(len(opens)) - np.searchsorted(account, account)
    opening = FIRST_DAY + np.rint((24 * days_apart * day + hour % 24) * HOUR)
    return np.asarray(opening[cast.session] + within)
