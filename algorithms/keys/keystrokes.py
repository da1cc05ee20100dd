"""Keystrokes of any text, each with the contexts in which it can recur."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samehand.core.arrays import Floats, Ints, Rng, Rows, positions, stable_hash
from samehand.core.corpus import Recordings
from samehand.plugins.interfaces import View

Strokes = NDArray[Any]

PASSAGE = 64  # longer samples are read in passages of this many keys
CONTEXTS = 7
NEIGHBOURS = 4  # the first contexts: the key, the keys before and after it, the fingers' move
STROKE = np.dtype([("context", "i4", CONTEXTS), ("ms", "f4", 2), ("place", "i4")])
FINGERS = ("`1qaz", "2wsx", "3edc", "45rtfgvb", "67yuhjnm", "8ik,", "9ol.", "0p;/'-=[]")
FINGER_OF = {key: finger for finger, keys in enumerate(FINGERS) for key in keys}
FINGER_OF |= {"space": 8, "backspace": 12}  # four fingers make a hand
OTHER_FINGER = 16
MOST_CONTEXTS = 4096
# How people differ in log hold and log latency: overall, and in each context.
PERSON_SPREAD, CONTEXT_SPREAD = (0.2, 0.3), (0.05, 0.09)


def earlier(values: NDArray[Any], place: Ints, by: int = 1, missing: float = 0) -> NDArray[Any]:
    """Each keystroke's value from `by` keys before."""
    shifted = np.roll(values, by, axis=0)
    shifted[place < by] = missing
    return shifted


@dataclass(frozen=True)
class Keystrokes(View):
    """Per key press: hashes of its contexts, its hold and down-down time, and its place."""

    def compute(self, recordings: Recordings) -> Rows:
        keys = recordings.table("keys")
        sample, press, release = (keys[name].to_numpy() for name in ("sample", "press", "release"))
        names = keys["key"].fill_null("").unique().sort()
        code = names.search_sorted(keys["key"].fill_null("")).to_numpy()
        key = np.array([stable_hash(name) for name in names], np.int64)[code]
        finger = np.array([FINGER_OF.get(name, OTHER_FINGER) for name in names], np.int64)[code]
        place = positions(sample)
        before, previous = earlier(key, place), earlier(finger, place, missing=OTHER_FINGER)
        after = np.where(np.roll(place, -1) > 0, np.roll(key, -1), 0)
        move = previous // 4 * 15 + finger // 4 * 3 + (previous == finger) + (before == key)
        pair = 31 * before + key
        contexts = (
            key,
            before,
            after,
            move,
            pair,
            31 * key + after,
            961 * earlier(key, place, 2) + pair,
        )
        strokes = np.empty(len(sample), STROKE)
        for kind, context in enumerate(contexts):
            strokes["context"][:, kind] = context % 2**27 * 8 + kind
        strokes["ms"] = np.column_stack([release - press, press - earlier(press, place, 1, np.nan)])
        strokes["place"] = place % PASSAGE
        return Rows.by(strokes, sample, recordings.size)


def common_contexts(strokes: Strokes) -> Ints:
    found, counts = np.unique(strokes["context"], return_counts=True)
    return np.sort(found[np.argsort(-counts, kind="stable")[:MOST_CONTEXTS]])


def numbered(strokes: Strokes, contexts: Ints) -> Strokes:
    """With each context's position in `contexts`, or the position past their end."""
    at = np.searchsorted(contexts, strokes["context"])
    known = contexts.take(at, mode="clip") == strokes["context"]
    result = strokes.copy()
    result["context"] = np.where(known, at, len(contexts))
    return result


def timings(strokes: Strokes) -> Floats:
    """Hold, up-down and down-down times on a scale that is linear near 0 and then logarithmic."""
    hold, latency = strokes["ms"].T
    flight = latency - earlier(hold, strokes["place"], missing=np.nan)
    return np.asarray(np.arcsinh(np.column_stack([hold, flight, latency]).clip(-2000, 5000) / 40))


def disguised(strokes: Strokes, who: Ints, rng: Rng) -> Strokes:
    """Numbered keystrokes as invented people, one for each number in `who`, might type them."""
    people = int(who.max(initial=0)) + 1
    quirks = rng.normal(0, CONTEXT_SPREAD, (509, 2))
    drawn = (strokes["context"] + rng.integers(len(quirks), size=people)[who, None]) % len(quirks)
    result = strokes.copy()
    result["ms"] *= np.exp(rng.normal(0, PERSON_SPREAD, (people, 2))[who] + quirks[drawn].sum(1))
    return result
