"""Takes the keys out of the names of features: `H.t`, `DD.t.i` and the like spell a password."""

import re
from collections import Counter
from collections.abc import Sequence

from samehand.modalities.keys import KEPT, LETTER, NUMBER, SYMBOL

_MEASURE = re.compile(
    r"(hold|dwell|flight|press|release|down|up|key|[du]{2}|[pr]{2})*(time)?|[dhf]t|k[du]|iki|keycode"
    r"|pressure|latency|duration|interval|timing|delay|gap|seek|area|size|touch|(di|bi|tri)gra(m|ph)"
)
_UNIT = re.compile(r"[mun]s|sec|sd|std|var|avg|min|max|med|sum|iqr|mad|per|all|to|of")
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_NUMBER = re.compile("|".join([r"(key|digit|numpad|code|vk)?\d+", *_DIGITS]))
_SYMBOL = re.compile(
    r"\W|period|dot|comma|(back)?slash|minus|dash|hyphen|plus|equals?|(semi)?colon|(back)?quote"
    r"|apostrophe|underscore|exclam(ation)?|question|hash|dollar|percent|caret|ampersand|asterisk"
    r"|star|tilde|grave|(left|right)?(bracket|paren|brace)(left|right)?"
)
_LETTERS = re.compile(r"(key)?[^\W\d]|[^\W\d]{2,3}")
_WORD = re.compile(r"[^\W_]+|[^\w\s.\[\]()>:-]")
# Readers lower the case, so holdZ and flightZQ arrive as one word.
_JOINED = re.compile(r"(hold|dwell|flight|latency|duration)(time)?+(?=..?$)|h(?=.$)", re.I)
_NUMBERED = re.compile(r"#\d+of\d+$")


def masked_names(names: Sequence[str]) -> list[str]:
    """`H.t, H.i` become `H.letter#1of2, H.letter#2of2`.

    Only the columns' order tells them apart, since a key's digest is undone by trying every key.
    """
    words = list(dict.fromkeys(key[0].lower() for name in names for key in _keys_in(name)))
    numbers = [word for word in words if word.isdecimal()]
    others = "".join(word for word in words if not word.isdecimal())
    start = int(numbers[0]) if numbers else 0
    counts_up = start <= 1 and [*map(int, numbers)] == [*range(start, start + len(numbers))]
    if counts_up and others in ("", "xy", "xyz"):  # places and axes, as in `hold_1`
        return list(names)
    masked, seen, numbered = [unspelt(name) for name in names], Counter[str](), []
    total = Counter(masked)
    for name, new in zip(names, masked, strict=True):
        seen[new] += 1
        numbered.append(name if new == name else f"{new}#{seen[new]}of{total[new]}")
    return numbered


def spelt(names: Sequence[str]) -> set[str]:
    """The letters and digits that `masked_names` takes out of these names."""
    if masked_names(names) == list(names):
        return set()
    words = (key[0].lower() for name in names for key in _keys_in(name))
    return {character for word in words for character in _characters(word)}


def _characters(word: str) -> str:
    if _class_of(word) == SYMBOL:
        return ""
    if word in _DIGITS:
        return str(_DIGITS.index(word))
    word = re.sub("^(key|digit|numpad|code|vk)(?=.)", "", word)
    is_code = word.isdecimal() and len(word) <= 3 and chr(int(word)).isalnum()
    return chr(int(word)).lower() if is_code else word


def unspelt(name: str) -> str:
    """With a class for each key that it mentions."""
    for key in reversed(_keys_in(name)):
        name = f"{name[: key.start()]}{_class_of(key[0].lower())}{name[key.end() :]}"
    return name


def unnumbered(name: str) -> str:
    return _NUMBERED.sub("", name)


def _keys_in(name: str) -> list[re.Match[str]]:
    """The words that may be keys, in a name that has a measure of keys or has nothing else."""
    words = [] if _NUMBERED.search(name) else list(_WORD.finditer(name))
    measures = [word for word in words if _MEASURE.fullmatch(word[0].lower())]
    if not measures and words and (stem := _JOINED.match(name)):
        return [word for word in _WORD.finditer(name, stem.end()) if _class_of(word[0].lower())]
    if not measures and len(words) > 1 and words[0][0] in "Hh":
        measures = words[:1]
    if not measures:
        is_bare = all(len(word[0]) == 1 for word in words)
        return words if is_bare and len({word[0].isdecimal() for word in words}) == 1 else []
    measure = max(measures, key=lambda word: len(word[0]))
    return [word for word in words if word is not measure and _class_of(word[0].lower())]


def _class_of(word: str) -> str | None:
    if word in KEPT or word == "key" or _UNIT.fullmatch(word):
        return None
    kinds = (NUMBER, _NUMBER), (SYMBOL, _SYMBOL), (LETTER, _LETTERS)
    return next((name for name, pattern in kinds if pattern.fullmatch(word)), None)
