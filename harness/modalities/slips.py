"""Finds a given text among the keys that were typed, despite slips and their corrections."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from samehand.core.arrays import Ints

BACKSPACE = "backspace"
LONGEST_ENTRY = 2  # lengths of the text; later keys are not searched, which bounds the cost
# Both set by hand. Masked sentences are all much alike, so likeness alone proves nothing.
FLAWLESS_SHARE = 0.2  # of the entries, which must end up as the very same text
LIKENESS = 0.9  # the share of keys that most entries must have in common with it


def intended(entries: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """The text that most entries are attempts at, if there is one."""
    corrected = Counter(tuple(typed[at] for at in unerased(typed)) for typed in entries)
    [(text, flawless)] = corrected.most_common(1)
    if not text or flawless < max(FLAWLESS_SHARE * len(entries), 2):
        return ()
    alike = sum(
        count
        for keys, count in corrected.items()
        if (aligned(text, keys) >= 0).sum() >= LIKENESS * max(len(text), len(keys))
    )
    return text if 2 * alike > len(entries) else ()


def aligned(text: Sequence[str], typed: Sequence[str]) -> Ints:
    """Each typed key's position in the text, or -1, by the fewest edits (Wagner and Fischer 1974).

    Of equal alignments, it takes the one that keeps keys in their places longest.
    """
    kept = list(range(len(typed))) if BACKSPACE in text else unerased(typed)
    keys = [typed[at] for at in kept[: LONGEST_ENTRY * len(text)]]
    same = [wanted == key for wanted, key in zip(text, keys, strict=False)]
    start, position = [*same, False].index(False), np.full(len(typed), -1)
    position[kept[:start]] = range(start)
    text, keys = text[start:], keys[start:]
    if not (text and keys):
        return position
    edits, place, at = _edits(text[::-1], keys[::-1])[::-1, ::-1], 0, 0
    while place < len(text) and at < len(keys):
        if text[place] == keys[at]:
            position[kept[start + at]] = start + place
            place, at = place + 1, at + 1
        else:
            moves = (place + 1, at + 1), (place, at + 1), (place + 1, at)
            place, at = min(moves, key=edits.__getitem__)
    return position


def _edits(text: Sequence[str], keys: Sequence[str]) -> Ints:
    """The edit distance between every two beginnings."""
    typed, steps = np.array(keys), np.arange(len(keys) + 1)
    edits = np.add.outer(np.arange(len(text) + 1), steps, dtype=np.int32)
    for before, row, wanted in zip(edits, edits[1:], text, strict=False):
        row[1:] = np.minimum(before[1:] + 1, before[:-1] + (typed != wanted))
        row[:] = np.minimum.accumulate(row - steps) + steps
    return edits


def unerased(typed: Sequence[str]) -> list[int]:
    """The numbers of the keys that no backspace took back."""
    kept: list[int] = []
    for at, key in enumerate(typed):
        if key == BACKSPACE:
            del kept[-1:]
        else:
            kept.append(at)
    return kept
