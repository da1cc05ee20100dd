"""Who is in a profile folder: joining, removing and de-duplicating people's samples."""

import logging
from collections.abc import Collection, Sequence
from itertools import count

import numpy as np
import polars as pl

from samehand.core.corpus import Corpus
from samehand.errors import InputError, unknown
from samehand.evaluation.options import Names, as_list
from samehand.profiles import devices
from samehand.protocols import splits
from samehand.protocols.copies import copies_of

log = logging.getLogger("samehand")


def without(corpus: Corpus, names: Sequence[str], sessions: Sequence[str] = ()) -> Corpus:
    """Without these people, or only without these sessions of one of them."""
    for name in set(names) - set(corpus.people):
        raise unknown("person", name, corpus.people.head(1000))
    gone = corpus.samples["user"].is_in(names)
    if sessions:
        known = corpus.samples["session"].filter(gone).drop_nulls().unique()
        for session in set(sessions) - set(known):
            raise unknown(f"session of {names[0]}", session, known.head(1000))
        if set(sessions) == set(known):
            log.warning(f"Removed {names[0]}, who had no other session.")
        gone &= corpus.samples["session"].is_in(sessions).fill_null(False)
    return corpus.take(np.flatnonzero(~gone.to_numpy()))


def without_erased(corpus: Corpus, erased: Collection[str]) -> Corpus:
    """The same corpus if it has none of these people."""
    if not (names := [name for name in corpus.people if name in erased]):
        return corpus
    log.warning(f"Dropped, as they were erased from the study: {', '.join(names)}.")
    return without(corpus, names)


def sessions_to_remove(remove: Names, session: Names | int) -> list[str]:
    if session is None:
        return []
    sessions = [str(each) for each in ([session] if isinstance(session, str | int) else session)]
    if len(as_list(remove)) != 1 or not sessions:
        raise InputError("To remove a session, name one person: --remove PERSON --session NAME.")
    return sessions


def listed(corpus: Corpus, by_session: bool = False) -> pl.DataFrame:
    """A row for each person, or for each of their sessions in the order of enrolment."""
    keys = ["user", "session"] if by_session else ["user"]
    sessions = [] if by_session else [pl.col("session").n_unique().alias("sessions")]
    counts = corpus.samples.group_by(keys, maintain_order=True).agg(*sessions, samples=pl.len())
    return corpus.people.to_frame().join(counts, "user", maintain_order="left_right")


def joined(old: Corpus | None, new: Corpus) -> Corpus:
    if not new.samples.height:
        raise InputError("The data has no samples of named people to enrol.")
    samples, used = new.samples.select("user", "session"), devices.labels(new.samples)
    if old is None or not old.samples.height:
        samples = samples.hstack(used)
        return Corpus(samples, new.recordings.tables, new.synthetic, modalities=new.modalities)
    before = old.samples.select("user", "session")
    start, tables = old.samples.height, dict(old.tables)
    for name, table in new.recordings.tables.items():
        own = table.with_columns(pl.col("sample") + start) if "sample" in table else table
        both = pl.concat([tables.get(name, own.clear()), own], how="diagonal_relaxed")
        tables[name] = both if "sample" in table else both.unique(maintain_order=True)
    samples = _renamed(samples, before).hstack(used)
    before = before.hstack(devices.columns(old.samples))
    everyone = pl.concat([before, samples], how="diagonal")
    return Corpus(everyone, tables, old.synthetic or new.synthetic, modalities=new.modalities)


def _renamed(new: pl.DataFrame, old: pl.DataFrame) -> pl.DataFrame:
    """A session whose name its person has already used becomes `NAME+2`, `NAME+3` and so on."""
    arriving, enrolled = new.unique(maintain_order=True), set(old.unique().iter_rows())
    taken, names = enrolled | set(arriving.iter_rows()), []
    for user, session in arriving.iter_rows():
        if (user, session) in enrolled:
            session = next(s for n in count(2) if (user, s := f"{session}+{n}") not in taken)
            taken.add((user, session))
        names.append(session)
    arriving = arriving.with_columns(name=pl.Series(names, dtype=pl.String))
    named = new.join(arriving, ["user", "session"], nulls_equal=True, maintain_order="left")
    return named.select("user", session="name")


def without_copies(corpus: Corpus, added: int) -> Corpus:
    """Copies would leak into the held-out trials that set the threshold."""
    copies = copies_of(corpus)
    if repeated := copies.repeated.sum():
        log.info(f"Skipped, as copies of samples that are enrolled: {repeated:,}.")
    shared, skipped = copies.second_account | copies.disputed, copies.any
    if shared.any():
        skipped[:-added] &= ~shared[:-added]  # another's data must not erase what is enrolled
        who = splits.naming(corpus, np.unique(corpus.users[shared]))
        log.warning(
            f"Samples of {who} are also filed under someone else. "
            f"Skipped for that: {(skipped & shared).sum():,}."
        )
    return corpus.take(np.flatnonzero(~skipped))
