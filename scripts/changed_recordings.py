"""How often `verify` accepts enrolled recordings that were changed, with no attack plugin.

    python scripts/changed_recordings.py cmu

Prints a column of the table in docs/attacks.md. Needs the real corpus.
"""

import argparse
import logging
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

import samehand
from samehand.core.arrays import evenly
from samehand.core.corpus import Corpus

# The last people of each corpus, on whom the checks were not tuned, and their samples to enrol.
ENROLLED = {"cmu": (26, 200), "kmt": (44, 6), "sapimouse": (48, 0)}  # 0: the first session
FORGED, GENUINE = 4, 50  # of each person, at most
TIMES = ("press", "release", "time")
rng = np.random.default_rng(0)


def played(
    table: pl.DataFrame, slower: float = 0, ms: float = 0, px: float = 0, tick: float = 0
) -> pl.DataFrame:
    """From another start, with uniform noise. Events keep their order."""
    first, *others = (name for name in TIMES if name in table)
    times, start = [first, *others], pl.col(first).min().over("sample")

    def noise(most: float) -> pl.Series:
        return pl.Series(rng.uniform(-most, most, table.height))

    table = table.with_columns((pl.col(t) - start) * (1 + slower) + noise(ms) for t in times)
    table = table.with_columns(pl.col(first).cum_max().over("sample"))
    table = table.with_columns(pl.max_horizontal(t, first).alias(t) + 5000 for t in times)
    if tick:
        table = table.with_columns(pl.col(times) // tick * tick)
    axes = (axis for axis in "xy" if axis in table)
    return table.with_columns(pl.col(a) + noise(px).round().cast(pl.Float32) for a in axes)


def opening(table: pl.DataFrame) -> pl.DataFrame:
    early = pl.int_range(pl.len()) < 0.65 * pl.len()
    return played(table.filter(early.over("sample")), slower=0.03, ms=3, px=1)


def averaged(enrolled: Corpus, average: Callable[[str], pl.Expr]) -> Corpus:
    """Each entry of a shared text, with its typist's average hold and latency at each key."""
    keys = enrolled.tables["keys"]
    keys = keys.with_columns(
        user=enrolled.users[keys["sample"].to_numpy()],
        place=pl.int_range(pl.len()).over("sample"),
        hold=pl.col("release") - pl.col("press"),
        latency=pl.col("press").diff().fill_null(0).over("sample"),
    ).with_columns(average(name).over("user", "place") for name in ("hold", "latency"))
    press = pl.col("latency").cum_sum().over("sample")
    keys = keys.with_columns(press=press, release=press + pl.col("hold"))
    return replace(enrolled, tables={"keys": keys.select(enrolled.tables["keys"].columns)})


CHANGES = {
    "A copy, shifted in time": played,
    "3% slower, with noise of 3 ms and 1 px": partial(played, slower=0.03, ms=3, px=1),
    "The first 65% of that": opening,
    "10% slower": partial(played, slower=0.1),
    "20% slower": partial(played, slower=0.2),
    "Noise of 10 ms and 3 px": partial(played, ms=10, px=3),
    "Rounded to a 16 ms timer": partial(played, tick=16),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=ENROLLED)
    name = parser.parse_args().corpus
    logging.getLogger("samehand").setLevel(logging.ERROR)
    corpus, (people, size) = samehand.data.load(name), ENROLLED[name]
    corpus = replace(corpus, trials=corpus.trials.clear())
    everyone = list(corpus.by_person)[-people:]
    parts = [np.split(own, [size or np.sum(corpus.sessions[own] == 0)]) for own in everyone]
    enrolled = corpus.take(np.sort(np.concatenate([first for first, _ in parts])))
    genuine = corpus.take(np.sort(np.concatenate([later[:GENUINE] for _, later in parts])))
    some = np.sort(np.concatenate([own[evenly(len(own), FORGED)] for own in enrolled.by_person]))
    copies = enrolled.take(some)

    probes = {
        label: replace(copies, tables={n: change(t) for n, t in copies.tables.items()})
        for label, change in CHANGES.items()
    }
    if name == "cmu":  # the others have no text in common
        for label, average in (("Medians", pl.median), ("Means", pl.mean)):
            even = averaged(enrolled, average).take(some)
            probes[label] = even
            noisy = {"keys": played(even.tables["keys"], ms=3)}
            probes[f"{label}, with noise of 3 ms"] = replace(even, tables=noisy)
    with tempfile.TemporaryDirectory() as folder:
        samehand.enrol(folder, enrolled)
        profiles = samehand.Profiles(folder)
        for label, forged in probes.items():
            accepted = profiles.verify(forged)["decision"] == "accept"
            print(f"{label} | {100 * accepted.mean():.1f} of {len(accepted)}")
        rows = profiles.verify(genuine)
    failed = rows["reason"].str.contains("too close|too regular").sum()
    print(f"Genuine samples | {100 * (rows['decision'] == 'accept').mean():.1f}")
    print(f"Genuine samples that fail a check | {failed} of {rows.height:,}")


if __name__ == "__main__":
    main()
