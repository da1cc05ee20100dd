"""One name for each key, whichever recorder logged it."""

import codecs
import re
import string
from collections import Counter

import polars as pl

from samehand.core.frames import distinct, mapped
from samehand.modalities.keys import UNSHIFTED

# Each key's JavaScript key codes and its other names.
_KEYS = {
    "backspace": "8 back bksp",
    "tab": "9",
    "enter": "13 return",
    "shift": "16 160 161",
    "ctrl": "17 162 163 control",
    "alt": "18 164 165 225 altgr altgraph option",
    "pause": "19",
    "capslock": "20 capital",
    "escape": "27 esc",
    "space": "32 spacebar",
    "pageup": "33 prior",
    "pagedown": "34 next",
    "end": "35",
    "home": "36",
    "left": "37 arrowleft",
    "up": "38 arrowup",
    "right": "39 arrowright",
    "down": "40 arrowdown",
    "insert": "45",
    "delete": "46 del",
    "meta": "91 92 93 224 os win windows cmd command super",
    "numlock": "144",
    "unknown": "0 229 unidentified none process",
    ";": "59 186 semicolon",
    "=": "61 107 187 equal add",
    ",": "188 comma",
    "-": "109 173 189 minus subtract substract",
    ".": "110 190 period decimal",
    "/": "111 191 slash divide",
    "`": "192 backquote",
    "[": "219 bracketleft",
    "\\": "220 backslash",
    "]": "221 bracketright",
    "'": "222 quote",
    "8": "106 multiply",
}
_NAMES = (
    {alias: key for key, aliases in _KEYS.items() for alias in [key, *aliases.split()]}
    | {str(ord(key)): key.lower() for key in string.digits + string.ascii_uppercase}
    | {str(96 + digit): str(digit) for digit in range(10)}
    | {str(111 + number): f"f{number}" for number in range(1, 13)}
    | {"8": "backspace", " ": "space", "\r": "enter", "": "unknown"}
)
# Ctrl turns a key into a control character, perhaps only for its press or only for its release.
_CONTROLLED = dict(zip(map(chr, range(32)), f"2{string.ascii_lowercase}[\\]6-", strict=True))
_OWN_KEYS = {"\b": "backspace", "\t": "tab", "\n": "enter", "\r": "enter", "\x1b": "escape"}
_ESCAPED = re.compile(r"""(['"]?)(\\x[01][0-9a-f]|\\[tnr](?=['"])|[\0-\x1f])\1""")
_VIRTUAL = re.compile(r"<(4[89]|5[0-7]|6[5-9]|[78]\d|90|18[6-9]|19[0-2]|219|22[0-2])>")
_TELLING = {ord(letter) for letter in "lpqrstuvwxyz"}
TELLING_SHARE = 0.05  # of the small letters; in English they are a third
_PRINTED = range(32, 0xFE00)  # above it lie X11's codes for Shift and the like
_CODE = re.compile(r"(\d{1,9})(?:\.0*)?")
_MODIFIER = re.compile(
    r"(?:left|right|l|r)?(shift|ctrl|control|alt|meta|os|cmd|win)(?:left|right|l|r)?"
)


def key_names(keys: pl.Series, codes: bool | None = None) -> pl.Series:
    """A lower-case, unshifted character or a name such as `shift` for each key.

    Numbers are JavaScript key codes if `codes` says so, or else if the column holds nothing but
    numbers and one is above 9. Otherwise a digit is the character.
    """
    text = keys if keys.dtype == pl.Categorical else keys.cast(pl.String).cast(pl.Categorical)
    used = distinct(text)
    if codes is None:
        numbers = [_CODE.fullmatch(key.strip()) for key in used if key]
        codes = all(numbers) and any(int(number[1]) > 9 for number in numbers if number)
    spelt = any(key.startswith("Key.") for key in used)
    named = mapped(text, lambda key: _under_ctrl(key, spelt) or _name(key, codes), pl.Categorical())
    named = named.fill_null("unknown") if named.has_nulls() else named
    return named if keys.dtype == pl.Categorical else named.cast(pl.String)


def as_characters(keys: pl.Series) -> pl.Series | None:
    """The characters, if the column holds their codes and not those of keys.

    Small letters have the codes of the keypad and the function keys. Text is told by its `l` and
    `p` to `z`, which would be the rare ones of those, beside 96, which would be the keypad's 0.
    Up to half of a log may be capitals, as a browser's `keyup` has those after any `keypress`.
    """
    numbers = {key: _CODE.fullmatch(key.strip()) for key in distinct(keys) if key}
    codes = {key: int(number[1]) for key, number in numbers.items() if number}
    if len(codes) < len(numbers) or not _TELLING & {*codes.values()}:
        return None
    counts = Counter[int]()
    for key, count in keys.drop_nulls().alias("key").value_counts().rows():
        counts[codes.get(key, 0)] += count
    small, capital, telling = (
        sum(counts[code] for code in some) for some in (range(97, 123), range(65, 91), _TELLING)
    )
    if 2 * small <= capital or telling <= max(counts[96], TELLING_SHARE * small):
        return None
    return mapped(keys, lambda key: _character(codes.get(key, 0)), pl.Categorical())


def _character(code: int) -> str:
    """Keys that print nothing, such as Shift, keep their key codes."""
    if code in _PRINTED and chr(code).isprintable():
        return chr(code)
    return "delete" if code == 127 else _name(str(code), codes=True)


def _under_ctrl(key: str, spelt: bool) -> str | None:
    """`c` for Ctrl+C, logged as \\x03. Where Tab and the like are `spelt` out, \\t is Ctrl+I."""
    if code := _VIRTUAL.fullmatch(key):  # as pynput prints a key that Ctrl left no character
        return _NAMES[code[1]]
    if not (escaped := _ESCAPED.fullmatch(key)):
        return None
    character = codecs.decode(escaped[2], "unicode_escape")
    own = _OWN_KEYS.get(character) if not spelt else None
    return own or ("unknown" if character == "\0" and not spelt else _CONTROLLED[character])


def _name(key: str, codes: bool) -> str:
    key = key.strip().lower() or key[:1]
    if number := _CODE.fullmatch(key):
        key = str(int(number[1]))
        return _NAMES.get(key, f"code{key}") if codes or len(key) > 1 else key
    if len(key) == 3 and key[0] == key[2] and key[0] in "'\"":  # as pynput prints characters
        key = key[1]
    if len(key) > 1:
        key = {"keycode_del": "backspace", "keycode_forward_del": "delete"}.get(key, key)  # Android
        key = re.sub(
            r"^(key[._]|keycode_|vk_|key(?=\w$)|digit|numpad(?=.))|(?<=\w)[_ ](?=\w)", "", key
        )
        key = modifier[1] if (modifier := _MODIFIER.fullmatch(key)) else key
    return key if key.isdecimal() else _NAMES.get(key, UNSHIFTED.get(key, key))
