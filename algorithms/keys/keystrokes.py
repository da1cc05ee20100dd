"""Keystrokes of any text, each with the contexts in which it can recur."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from samehand.core.arrays import Bools, Floats, Ints, Rng, Rows, positions, stable_hash
from samehand.core.corpus import Recordings
from samehand.core.frames import mapped
from samehand.errors import InputError, unknown
from samehand.plugins.interfaces import View
from samehand.plugins.samples import Enrolment

Strokes = NDArray[Any]

CONTEXT_NAMES = ("key", "previous_key", "next_key", "fingers", "digram", "next_digram", "trigram")
CONTEXTS, NEIGHBOURS = len(CONTEXT_NAMES), 4  # the networks embed the first few
TIMING_NAMES = ("hold", "up_down")  # then comes the down-down time, which follows from these
TIMINGS, PREDICTED = len(TIMING_NAMES) + 1, len(TIMING_NAMES)
STROKE = np.dtype([("context", "i4", CONTEXTS), ("ms", "f4", 2), ("place", "i4")])
# A context is a polynomial hash of its keys, with its kind in the three lowest of 30 bits.
HASH_BASE, HASHES, KINDS = 31, 2**27, 8

# Touch typing on QWERTY. Four fingers make a hand; space, backspace and the rest count as hands.
FINGERS = ("`1qaz", "2wsx", "3edc", "45rtfgvb", "67yuhjnm", "8ik,", "9ol.", "0p;/'-=[]")
FINGER_OF = {key: finger for finger, keys in enumerate(FINGERS) for key in keys}
FINGER_OF |= {"space": 8, "backspace": 12}
OTHER_FINGER, HAND, HANDS = 16, 4, 5

# Chosen on Aalto's first 1,000 people.
LINEAR_MS = 40  # timings much longer than this count by their logarithm
PROFILE_KEYS = 2000  # a profile keeps the latest
# Standard deviations of log hold and log latency in augmentation: overall, and in each context.
PERSON_SPREAD, CONTEXT_SPREAD = (0.2, 0.3), (0.07, 0.12)
# Set by hand.
PASSAGE = 64  # longer samples are read in passages of this many keys
MOST_CONTEXTS = 4096
TIMING_RANGE_MS = -2000, 5000
SLOTS = 16  # of a hash table, for each name
QUIRKS = 509  # random effects that the contexts share in an augmentation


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
        typed = keys["key"].fill_null("") if keys["key"].has_nulls() else keys["key"]
        key = mapped(typed, stable_hash, pl.Int64).to_numpy()
        finger = mapped(typed, lambda name: FINGER_OF.get(name, OTHER_FINGER), pl.Int64).to_numpy()
        place = positions(sample)
        previous, last_finger = earlier(key, place), earlier(finger, place, missing=OTHER_FINGER)
        following = np.where(np.roll(place, -1) > 0, np.roll(key, -1), 0)
        hands = last_finger // HAND * HANDS + finger // HAND
        repeats = np.count_nonzero([last_finger == finger, previous == key], axis=0)  # 0, 1 or 2
        contexts = {
            "key": key,
            "previous_key": previous,
            "next_key": following,
            "fingers": 3 * hands + repeats,
            "digram": HASH_BASE * previous + key,
            "next_digram": HASH_BASE * key + following,
            "trigram": HASH_BASE * (HASH_BASE * earlier(key, place, 2) + previous) + key,
        }
        strokes = np.empty(len(sample), STROKE)
        for kind, name in enumerate(CONTEXT_NAMES):
            strokes["context"][:, kind] = contexts[name] % HASHES * KINDS + kind
        strokes["ms"] = np.column_stack([release - press, press - earlier(press, place, 1, np.nan)])
        strokes["place"] = place % PASSAGE
        return Rows.by(strokes, sample, recordings.size)


def latest(enrolment: Enrolment, most: int = PROFILE_KEYS) -> Rows:
    """Each person's latest passages, with at most `most` keys."""
    rows = enrolment.samples.pooled(enrolment.users, enrolment.profiles).rows(Keystrokes())
    if rows.sizes.max(initial=0) <= most:
        return rows
    who, passage_start = rows.group, np.arange(len(rows.values)) - rows.values["place"]
    kept = rows.offsets[who + 1] - passage_start <= most
    return Rows.by(rows.values[kept], who[kept], len(rows))


def check_left_out(without: Sequence[str]) -> None:
    for name in without:
        if name not in CONTEXT_NAMES + TIMING_NAMES:
            raise unknown("free-text context or timing", name, CONTEXT_NAMES + TIMING_NAMES)
    if not used_timings(without).any():
        raise InputError(f"free-text needs one of its timings: {' or '.join(TIMING_NAMES)}.")


def used_timings(without: Sequence[str]) -> Bools:
    """The down-down time goes with either of the others, which it would give away."""
    used = [name not in without for name in TIMING_NAMES]
    return np.array([*used, all(used)])


def common_contexts(strokes: Strokes, without: Sequence[str] = ()) -> Ints:
    """The vocabulary, ascending. It lacks the kinds of context that are left out."""
    kinds = [name not in without for name in CONTEXT_NAMES]
    return commonest(strokes["context"][:, kinds], MOST_CONTEXTS)


def commonest(names: Ints, most: int) -> Ints:
    """A vocabulary, ascending."""
    found, counts = np.unique(names, return_counts=True)
    return np.sort(found[np.argsort(-counts, kind="stable")[:most]])


def numbers(vocabulary: Ints, names: Ints) -> Ints:
    """Each name's position in the ascending vocabulary, or the position past its end."""
    # Most names are found in a hash table, which is several times quicker than a search.
    padded, slots = np.append(vocabulary, -1), np.zeros(SLOTS * len(vocabulary) + 1, int)
    slots[vocabulary % len(slots)] = np.arange(len(vocabulary))
    found = slots.take(names % len(slots))
    missed = padded.take(found) != names
    at = np.searchsorted(vocabulary, rest := names[missed])
    found[missed] = np.where(padded.take(at) == rest, at, len(vocabulary))
    return found


def timings(strokes: Strokes) -> Floats:
    """Hold, up-down and down-down times on a scale that is linear near 0 and then logarithmic."""
    hold, down_down = strokes["ms"].T
    up_down = down_down - earlier(hold, strokes["place"], missing=np.nan)
    ms = np.column_stack([hold, up_down, down_down]).clip(*TIMING_RANGE_MS)
    return np.asarray(np.arcsinh(ms / LINEAR_MS))


def augmented(strokes: Strokes, who: Ints, rng: Rng) -> Strokes:
    """Numbered keystrokes, rescaled at random so that each number in `who` is a new typist."""
    people = int(who.max(initial=0)) + 1
    quirks = rng.normal(0, CONTEXT_SPREAD, (QUIRKS, 2))
    drawn = (strokes["context"].T + rng.integers(QUIRKS, size=people)[who]) % QUIRKS
    own, counts = quirks.take(drawn, axis=0).sum(axis=0), np.bincount(who, minlength=people)
    # Masked keys have few contexts, whose quirks would add up to a further change of pace.
    means = np.column_stack([np.bincount(who, each, people) / counts.clip(1) for each in own.T])
    shifts = (rng.normal(0, PERSON_SPREAD, (people, 2)) - means).take(who, axis=0)
    result = strokes.copy()
    result["ms"] *= np.exp(shifts + own, dtype=np.float32)
    return result
