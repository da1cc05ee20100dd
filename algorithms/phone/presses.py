"""One vector per sample, from the pressure, size and place of presses on a soft keyboard."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from samehand.algorithms.features.summaries import hashes
from samehand.algorithms.keys.keystrokes import LINEAR_MS
from samehand.algorithms.keys.timings import by_position
from samehand.algorithms.phone.summaries import Events, as_vectors, numbers
from samehand.core.arrays import Floats, Vectors
from samehand.core.corpus import Recordings
from samehand.plugins.interfaces import View
from samehand.plugins.samples import Samples

CONTACT, PLACE = ("pressure", "size"), ("x", "y")
# Set by hand.
SHARES = 0.1, 0.3, 0.5, 0.7, 0.9
COMMON_KEYS, KNOWN_KEYS = 16, 100  # that have columns of their own; that have usual values


@dataclass(frozen=True)
class SharedPresses(View):
    """The timings and channels at each position of a shared text, with their means and spreads."""

    text: tuple[str, ...]

    def compute(self, recordings: Recordings) -> Vectors:
        keys = recordings.table("keys")
        names = ["press", "release", *(name for name in CONTACT + PLACE if name in keys)]
        found = dict(zip(names, by_position(keys, recordings.size, self.text, names), strict=True))
        press, release = found.pop("press"), found.pop("release")
        spans = {"hold": release - press, "up_down": press[:, 1:] - release[:, :-1]}
        found |= {name: np.arcsinh(ms.round(3) / LINEAR_MS) for name, ms in spans.items()}
        for name in found.keys() & CONTACT:  # which are skewed, and vary in proportion
            found[name] = np.log(np.where(found[name] > 0, found[name], np.nan))
        families = {}
        if found.keys() >= {*CONTACT}:
            families["firmness.at"] = found["pressure"] - found["size"]
        for name, values in found.items():
            events = Events(np.arange(len(values)).repeat(values.shape[1]), len(values))
            families[f"{name}.at"] = values
            families[f"{name}.mean"] = events.mean(values.ravel())
            if name not in PLACE:  # whose spread is the keyboard's
                families[f"{name}.spread"] = events.spread(values.ravel())
        return as_vectors(families)


@dataclass(frozen=True)
class FreePresses(View):
    """The channels of any text, each as its difference from what is usual for the key."""

    keys: tuple[int, ...]  # hashes, the commonest first
    usual: tuple[tuple[str, tuple[float | None, ...]], ...]  # each channel's median for each key

    @classmethod
    def fit(cls, samples: Samples, channels: list[str]) -> "FreePresses":
        table = samples.recordings.table("keys")
        table = table.filter(pl.col("sample").is_in(samples.members.values)).drop_nulls("key")
        usual = table.group_by("key").agg(pl.len(), pl.col(channels).fill_nan(None).median())
        usual = usual.sort("len", "key", descending=True).head(KNOWN_KEYS)
        return cls(tuple(hashes(usual["key"])), tuple((c, tuple(usual[c])) for c in channels))

    def compute(self, recordings: Recordings) -> Vectors:
        table, families = recordings.table("keys"), dict[str, Floats]()
        events = Events(table["sample"].to_numpy().astype(int), recordings.size)
        key = hashes(table["key"]).replace_strict(self.keys, range(len(self.keys)), default=-1)
        known = key.to_numpy()
        classes = min(COMMON_KEYS, len(self.keys))
        common = np.where(known < classes, known, -1)
        for name, usual in self.usual:
            values = numbers(table, name) if name in table else np.full(table.height, np.nan)
            values -= np.array([*usual, None], float)[known]
            families[f"{name}.keys"] = events.by_class(values, common, classes)
            families[f"{name}.quantiles"] = events.quantiles([values], SHARES)[0]
            families[f"{name}.mean"] = events.mean(values)
            families[f"{name}.spread"] = events.spread(values)
        return as_vectors(families)
