"""One vector per sample, for people who all type the same text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import polars as pl

from samehand.core.arrays import Floats, Vectors, positions
from samehand.core.corpus import Recordings
from samehand.errors import NotApplicable
from samehand.modalities.keys import Keys
from samehand.modalities.slips import aligned
from samehand.plugins.interfaces import View

DECIMALS = 6  # of a millisecond: equal timings must stay equal, whatever the clock read


@dataclass(frozen=True)
class Timings(View):
    """Fixed text: hold, down-down and up-down times at each position of the shared text."""

    text: tuple[str, ...] = ()  # its keys; by default, those that most samples have

    def compute(self, recordings: Recordings) -> Vectors:
        text = self.text or shared_text(recordings)
        return _timings(recordings.table("keys"), recordings.size, text)


def shared_text(recordings: Recordings) -> tuple[str, ...]:
    if not (text := Keys().text(recordings.table("keys"))):
        raise NotApplicable("needs samples that mostly share one text")
    return text


def by_position(
    keys: pl.DataFrame, samples: int, text: Sequence[str], columns: Sequence[str]
) -> Floats:
    """By column, sample and position in the text; NaN where a sample lacks that key.

    A sample with a slip is aligned to the text. The key after a slip is left out, so that no
    interval spans one.
    """
    sample = keys["sample"].to_numpy()
    position, sizes = positions(sample), np.bincount(sample)
    expected = pl.Series(text).gather(np.minimum(position, len(text) - 1))
    same = (position < len(text)) & keys["key"].eq_missing(expected).to_numpy()
    slipped = np.isin(sample, sample[~same])
    typed = keys["key"].filter(slipped).to_list()
    sizes = sizes[np.unique(sample[slipped])]
    align = cache(partial(aligned, text))
    if len(sizes):
        entries = (typed[end - size : end] for size, end in zip(sizes, sizes.cumsum(), strict=True))
        position[slipped] = np.concatenate([align(tuple(entry)) for entry in entries])
    # A key is left out if its neighbour in the text was typed, but not just before it.
    rows = np.full((samples, len(text) + 1), -1)
    kept = np.flatnonzero(position >= 0)
    rows[sample[kept], position[kept] + 1] = kept
    before = rows[sample[kept], position[kept]]
    kept = kept[(before < 0) | (before == kept - 1)]
    values = np.full((len(columns), samples, len(text)), np.nan)
    values[:, sample[kept], position[kept]] = keys.select(columns).to_numpy()[kept].T
    return values


def _timings(keys: pl.DataFrame, samples: int, text: Sequence[str]) -> Vectors:
    times = by_position(keys, samples, text, ("press", "release"))
    press, release = np.pad(times, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)
    spans = [(release - press)[:, :-1], np.diff(press), press[:, 1:] - release[:, :-1]]
    names = []
    for number, (key, following) in enumerate(zip(text, [*text[1:], ""], strict=True), 1):
        pair = f"[{number} {key} {following}]"
        names += [f"hold[{number} {key}]", f"down_down{pair}", f"up_down{pair}"]
    values = np.stack(spans, axis=2).reshape(samples, -1).round(DECIMALS)
    return Vectors(values[:, :-2], tuple(names[:-2]))
