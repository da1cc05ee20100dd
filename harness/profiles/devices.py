"""Who shares a device with whom. Impostors on another one are far easier to reject."""

import numpy as np
import polars as pl

from samehand.core.arrays import Bools, Ints
from samehand.core.corpus import DEVICE, Corpus
from samehand.core.digests import digested
from samehand.core.outcome import Outcome
from samehand.protocols.matching import strata_of

# Of a digest: enough to tell devices apart, and too few to find a serial or phone number from.
DIGITS = 4


def columns(samples: pl.DataFrame) -> list[pl.Series]:
    """Those that name a device."""
    found = (samples[name] for name in sorted(samples.columns) if DEVICE.fullmatch(name))
    return [column for column in found if not column.dtype.is_nested()]


def labels(samples: pl.DataFrame) -> list[pl.Series]:
    """What a folder keeps of them."""
    texts = {column.name.lower(): column.cast(pl.String) for column in columns(samples)}
    plain = (text.str.strip_chars().str.to_lowercase().alias(name) for name, text in texts.items())
    return [digested(text).str.tail(DIGITS).replace("", None) for text in plain]


def shared(corpus: Corpus) -> int:
    """How many devices have two people or more."""
    pairs = (corpus.samples.select("user", device=c).unique() for c in columns(corpus.samples))
    return sum(int((each["device"].drop_nulls().unique_counts() > 1).sum()) for each in pairs)


def groups(corpus: Corpus) -> Ints:
    """Each sample's group, by its kinds of data and then its device.

    Samples whose maker shares these with nobody stay together in the wider group.
    """
    strata = pl.Series(strata_of(corpus, np.arange(len(corpus.people)))[corpus.users])
    frame = corpus.samples.select("user", group=pl.lit(0))
    for values in (strata, *columns(corpus.samples)):
        kept = pl.when(pl.col("user").n_unique().over("group", "value") > 1).then("value")
        frame = frame.with_columns(value=values).with_columns(value=kept)
        frame = frame.with_columns(group=pl.struct("group", "value").rank("dense"))
    return frame["group"].to_numpy().astype(np.int64)


def between_peers(corpus: Corpus, group: Ints, trials: Outcome) -> Bools:
    """The trials whose claimed person has enrolled in the probe's group."""
    people = len(corpus.people)
    return np.isin(group[trials.probe] * people + trials.claim, group * people + corpus.users)


def caveats(corpus: Corpus, group: Ints) -> list[str]:
    """A note on the people whom no impostor with their device has tried."""
    frame = corpus.samples.select("user", *columns(corpus.samples), group=group)
    others = (pl.col("user").n_unique().over(name) > 1 for name in frame.columns[1:])
    if not (alone := len(corpus.people) - frame.filter(*others)["user"].n_unique()):
        return []
    return [
        f"{alone:,} of the {len(corpus.people):,} people share their device or kinds of data with "
        "nobody, so the FAR may not hold for an impostor who uses theirs."
    ]
