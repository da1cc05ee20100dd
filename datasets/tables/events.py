"""Sorts a table of events into key and pointer events, and checks that times are human."""

import re
from collections import Counter
from collections.abc import Callable
from typing import cast

import polars as pl

from samehand.core.corpus import BUTTONS, POINTER_EVENTS
from samehand.errors import InputError

_ACTIONS = {
    "move": "move moved movement motion drag dragged",
    "down": "down press pressed start",
    "up": "up release released end",
    "click": "click",
    "double": "double dblclick doubleclick",
    "wheel": "wheel scroll",
    "over": "over",
}
_ACTION = {word: action for action, words in _ACTIONS.items() for word in words.split()}
_EVENT = re.compile(r"(?:on)?(key|mouse|pointer|touch)?(?:button)?(left|middle|right)?(.*)")
_DEVICES = pl.Enum(["key", "pointer"])

# The medians, in milliseconds, that a person can produce with any recorder.
HUMAN = {
    "keys": ("key is held for", 2, 5_000),
    "pointer": ("time between pointer events is", 0.4, 900_000),
    "visits": ("time between visits is", 0.9, 1e10),
}


def split(events: pl.DataFrame, counts: Counter[str]) -> dict[str, pl.DataFrame]:
    """Rows for `pair_keys` and `clean_pointer`. Events of other types are counted and dropped."""
    absent = {"event": "move", "key": None, "button": None, "x": None, "y": None}
    events = events.with_columns(
        pl.lit(value, pl.Float32 if name in "xy" else pl.Categorical).alias(name)
        for name, value in absent.items()
        if name not in events
    )
    bare = (
        pl.when(pl.col("key").is_not_null())
        .then(pl.lit("key", _DEVICES))
        .otherwise(pl.lit("pointer", _DEVICES))
    )
    names, actions = events["event"], pl.Enum(list(_ACTIONS))
    events = events.with_columns(
        action=_mapped(names, lambda name: _meaning(name)[2], actions),
        device=pl.lit(_mapped(names, lambda name: _meaning(name)[0], _DEVICES)).fill_null(bare),
    )
    action, is_key = pl.col("action"), pl.col("device") == "key"
    keys = events.lazy().filter(is_key, action.is_in(["down", "up"]))
    keyed = keys.select("sample", "time", "key", down=action == "down").collect()
    pointer = events.drop("key").filter(~is_key, action.is_not_null())
    if (pointer["action"] == "click").any():  # browsers log a click besides its press and release
        pointer = pointer.filter((action != "click") | ~(action == "down").any().over("sample"))
    if not keyed.height + pointer.height:
        seen = ", ".join(map(repr, names.unique().cast(pl.String).str.head(20).sort().head(5)))
        raise InputError(f"no event is one like keydown, keyup or mousemove. It has: {seen}.")
    counts["Events of other types, ignored"] += events.height - keyed.height - pointer.height
    if (
        pointer.height
        and pointer["x"].null_count() + pointer["y"].null_count() >= 2 * pointer.height
        and not keyed.height
        and (pointer["action"] == "move").all()
    ):
        raise InputError(
            "its pointer events have no position. Use --column x=NAME --column y=NAME."
        )
    event = _mapped(pointer["action"], lambda name: name.replace("click", "down"), POINTER_EVENTS)
    position = pl.col("x", "y").cast(pl.Float32)
    pointer = pointer.select(
        "sample", "time", position, event=event, button=_buttons(pointer, event)
    )
    return {"key events": keyed, "pointer": pointer}


def _meaning(name: str) -> tuple[str | None, str | None, str | None]:
    """The device, the button and the action, as far as the name gives them."""
    parts = _EVENT.fullmatch(re.sub(r"[^a-z]", "", name.lower()))
    assert parts
    device = "key" if parts[1] == "key" else "pointer" if parts[1] or parts[2] else None
    # In a browser, `keypress` is the character that follows a `keydown`.
    return device, parts[2], None if name.strip().lower() == "keypress" else _ACTION.get(parts[3])


def _buttons(pointer: pl.DataFrame, event: pl.Series) -> pl.Series:
    """Numbers count from 0 as in browsers, or from 1 if presses have a 1 and no 0."""
    clicked = event.is_in(["down", "up", "double"])
    used = {str(name).strip() for name in pointer["button"].filter(clicked).unique()}
    first = int("1" in used and "0" not in used)
    numbered = {str(first + n): name for n, name in enumerate(["left", "middle", "right"])}

    def worded(name: str) -> str | None:
        return next((word for word in BUTTONS.categories if word in name.lower()), None)

    named = _mapped(pointer["button"], worded, BUTTONS)
    named = named.fill_null(_mapped(pointer["event"], lambda name: _meaning(name)[1], BUTTONS))
    number = _mapped(pointer["button"], lambda name: numbered.get(name.strip(), "none"), BUTTONS)
    return named.fill_null(number.fill_null("left").set(~clicked, "none"))


def _mapped(names: pl.Series, meaning: Callable[[str], str | None], kind: pl.Enum) -> pl.Series:
    distinct = names.unique().drop_nulls()
    meanings = pl.Series([meaning(name) for name in distinct], dtype=kind)
    if distinct.is_empty():
        return pl.repeat(None, len(names), dtype=kind, eager=True)
    return names.to_physical().replace_strict(
        distinct.to_physical(), meanings, default=None, return_dtype=kind
    )


def check_times(name: str, table: pl.DataFrame) -> None:
    """Refuses times that cannot be milliseconds of a person's work."""
    time, advice = (
        pl.col("press" if name == "keys" else "time"),
        "Give the unit, as in FILE:unit=s (s, ms, us or ns).",
    )
    first, last = table.select(first=time.min(), last=time.max()).row(0)
    if last > 1e13:
        raise InputError(f"the time {last:.0f} cannot be milliseconds. {advice}")
    if name == "visits" and 9e8 < first <= last < 3e9:
        raise InputError(f"times such as {last:.0f} look like seconds since 1970. {advice}")
    step = time.diff().filter(pl.col("sample") == pl.col("sample").shift())
    spans = table.select(pl.col("release") - time if name == "keys" else step).to_series()
    what, least, most = HUMAN[name]
    if name == "pointer" and (table["event"] == "move").sum() > 0.9 * table.height:
        most = 5_000
    median = cast(float, spans.filter(spans > 0).median() or 0)
    if len(spans) > (0 if name == "keys" else 20) and not least <= median <= most:
        raise InputError(f"the median {what} {median:.3g} ms, which makes no human sense. {advice}")
