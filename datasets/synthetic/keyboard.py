"""Key presses and releases."""

from collections.abc import Mapping
from dataclasses import dataclass
from string import ascii_lowercase, digits

import numpy as np
import polars as pl

from samehand.core.arrays import Bools, Ints, Rows, positions
from samehand.datasets.synthetic.traits import Cast, on_clock

KEYS = (*digits, *ascii_lowercase, ".", "space", "enter", "shift", "capslock", "backspace")
SPACE, ENTER, SHIFT, CAPSLOCK, BACKSPACE = range(len(KEYS) - 5, len(KEYS))
LETTER, DIGIT = -1, -2
SIGNS = {" ": SPACE, "\n": ENTER, "^": SHIFT, "?": LETTER, "#": DIGIT}
WORDS = (
    "the and to of a in is it you that for on with this have are we be not at will can from "
    "there about what when time here more other they think meeting going thing her next request "
    "information morning send please question answer change people work just like very good"
)


@dataclass(frozen=True)
class Keyboard:
    """Types `keys` keys of free text, or else `form`.

    In a form, `^` makes a capital, and `?` and `#` are a letter and a digit of the account's own.
    """

    ticks: Mapping[float, float]  # the timer's, with the share of people that have it
    keys: int = 0
    form: str = ""
    capslock: float = 0  # the share of people who make capitals with it

    @property
    def events(self) -> int:
        return self.keys or len(self.form)

    def record(self, cast: Cast) -> pl.DataFrame:
        sample = cast.repeat(self.events)
        key = self._form(cast) if self.form else _prose(cast, len(cast), self.keys).ravel()
        locking = cast.hardware("capslock", {1: self.capslock, 0: 1 - self.capslock})[sample] > 0
        sample, key = _with_capslock(sample, key, locking & (key == SHIFT))
        if "key.typo" in cast.traits:
            sample, key = _with_typos(cast, sample, key)
        count = len(KEYS)
        digrams, keys = (np.asarray(np.roll(key, 1) * count + key), count**2), (key, count)
        if self.form and "key.typo" not in cast.traits:
            digrams = keys = positions(sample), len(self.form)
        latency = cast.draw("key.latency", sample, *digrams)
        if "key.digit" in cast.traits:
            digit = key < len(digits)
            place = positions(sample[digit]) % len(self.form)
            latency[digit] = cast.draw("key.digit", sample[digit], place, len(self.form))
        tick = cast.hardware("keyboard", self.ticks)[sample]
        press = on_clock(latency.clip(2 * tick), tick, sample)
        hold = np.maximum(np.rint(cast.draw("key.hold", sample, *keys) / tick), 1) * tick
        release = press + np.rint(hold)
        # A key comes up before it goes down again.
        order = np.argsort(sample * count + key, kind="stable")
        again = np.diff((sample * count + key)[order]) == 0
        first, second = order[:-1][again], order[1:][again]
        release[first] = np.minimum(release[first], press[second] - 1)
        names = pl.Series(KEYS).gather(key)
        return pl.DataFrame({"sample": sample, "key": names, "press": press, "release": release})

    def _form(self, cast: Cast) -> Ints:
        signs = np.array([SIGNS[sign] if sign in SIGNS else KEYS.index(sign) for sign in self.form])
        letters = _prose(cast, cast.people, len(signs), spaced=False)
        numbers = cast.rng("digits").integers(len(digits), size=letters.shape)
        texts = np.select([signs == LETTER, signs == DIGIT], [letters, numbers], signs)
        return np.asarray(texts[cast.account].ravel())


def _prose(cast: Cast, texts: int, keys: int, spaced: bool = True) -> Ints:
    words = Rows.of(np.array([*map(KEYS.index, w), *[SPACE] * spaced]) for w in WORDS.split())
    zipf = 1 / np.arange(3, len(words) + 3)
    stream = words.take(cast.rng("text").choice(len(words), texts * keys, p=zipf / zipf.sum()))
    return np.asarray(stream.values[stream.offsets[:-1:keys, None] + np.arange(keys)])


def _with_capslock(sample: Ints, key: Ints, locks: Bools) -> tuple[Ints, Ints]:
    after = np.flatnonzero(locks) + 2
    locked = np.insert(np.where(locks, CAPSLOCK, key), after, CAPSLOCK)
    return np.insert(sample, after, sample[after - 1]), locked


def _with_typos(cast: Cast, sample: Ints, key: Ints) -> tuple[Ints, Ints]:
    before = np.flatnonzero(cast.happens("key.typo", sample))
    wrong = cast.rng("typos").integers(len(digits), SPACE, len(before))
    added, at = np.column_stack([wrong, np.full_like(wrong, BACKSPACE)]), np.repeat(before, 2)
    return np.insert(sample, at, sample[at]), np.insert(key, at, added.ravel())
