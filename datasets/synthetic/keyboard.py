"""Key presses and releases."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from samehand.core.arrays import Ints, Rows
from samehand.datasets.synthetic.traits import Cast, Trait, on_clock

WORDS = (
    "the and to of a in is it you that for on with this have are we be not at will can from "
    "there about what when time here more other they think meeting going thing her next request "
    "information morning send please question answer change people work just like very good"
)


@dataclass(frozen=True)
class Keyboard:
    """`text` says who types the same keys: everyone, all who use one account, or no two samples."""

    hold: Trait
    latency: Trait  # from press to press
    keys: int
    text: Literal["fixed", "account", "free"] = "free"
    password: tuple[str, ...] = ()
    ticks: tuple[float, ...] = (1,)

    def record(self, cast: Cast) -> pl.DataFrame:
        sample = cast.repeat(self.keys)
        names, key = self._typed(cast, sample)
        digram = np.unique(np.roll(key, 1) * len(names) + key, return_inverse=True)[1]
        tick = cast.hardware("keyboard", self.ticks)[sample]
        press = on_clock(self.latency.draw("latency", cast, sample, digram), tick, sample)
        hold = np.maximum(np.rint(self.hold.draw("hold", cast, sample, key) / tick), 1) * tick
        table = {"sample": sample, "key": key, "press": press, "release": press + np.rint(hold)}
        # A key comes up before it goes down again.
        again = pl.col("press").shift(-1).over("sample", "key")
        release = pl.min_horizontal(
            "release", pl.max_horizontal(again - 1, again * 0 + pl.col("press") + 1)
        )
        return pl.DataFrame(table).with_columns(release, key=pl.Series(names).gather(key))

    def _typed(self, cast: Cast, sample: Ints) -> tuple[list[str], Ints]:
        position = np.arange(len(sample)) - np.searchsorted(sample, np.arange(len(cast)))[sample]
        if self.text == "fixed":
            return list(self.password), position % len(self.password)
        words = [[*word, "space"] for word in WORDS.split()]
        names = sorted({key for word in words for key in word})
        spelt = Rows.of(np.searchsorted(names, word) for word in words)
        text = cast.account if self.text == "account" else np.arange(len(cast))
        longest = int(position.max()) + 1
        zipf = 1 / np.arange(3, len(words) + 3)
        count = (int(text.max()) + 1) * longest // 2 + 1  # a word has at least two keys
        stream = spelt.take(cast.rng("text").choice(len(words), count, p=zipf / zipf.sum()))
        return names, stream.values[stream.offsets[text * longest // 2][sample] + position]
