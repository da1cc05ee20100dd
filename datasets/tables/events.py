"""Sorts a table of events into those of keys, a pointer, fingers and sensors."""

import re
from collections import Counter
from shlex import quote

import polars as pl

from samehand.core.frames import blank, distinct, mapped, only, with_changed, without
from samehand.datasets.events import sensors
from samehand.datasets.events.words import ACTIONS, OTHER, Words, listed, meaning
from samehand.datasets.tables import touches
from samehand.errors import InputError
from samehand.modalities.keys import Keys
from samehand.modalities.motion import Motion
from samehand.modalities.pointer import BUTTONS, POINTER_EVENTS

UNREAD = 0.2  # the share of rows that may have a key or a position, and a name that we do not know
REPEATED = 0.6  # of presses and releases; with more that are like the one before, they are states
# Browsers follow a `keydown` with a `keypress`, and a pointer event with a mouse or touch event.
_ECHOES = [("keypress", "key.?down"), ("mouse|touch", "pointer")]
_PRESSED = dict.fromkeys(["true", "1", "1.0"], "down") | dict.fromkeys(["false", "0", "0.0"], "up")
_STATE = (
    "If the column of events is 1 while a button is held, name it with --column pressed=NAME "
    "instead.\nTo read every row as a move, add --column event=none"
)
_OPTIONAL = pl.Schema(
    {"key": pl.Categorical(), "button": pl.Categorical(), "x": pl.Float32(), "y": pl.Float32()}
)
_DEVICES, _ACTIONS = touches.DEVICES, pl.Enum([*ACTIONS, OTHER])


def split(
    events: pl.DataFrame, counts: Counter[str], words: Words, signs: touches.Signs
) -> dict[str, pl.DataFrame]:
    """Rows for `pair_keys` and for each other table. Other types are counted and dropped."""
    events, readings = sensors.apart(events, counts)
    found = _split(events, counts, words, signs) if events.height else {}
    if readings := readings + ([found["motion"]] if "motion" in found else []):
        found["motion"] = pl.concat(readings, how="diagonal_relaxed")
    return found


def _split(
    events: pl.DataFrame, counts: Counter[str], words: Words, signs: touches.Signs
) -> dict[str, pl.DataFrame]:
    is_placed, is_keyed = "x" in events and "y" in events, "key" in events
    ours = words.translate(distinct(events["event"])) if "event" in events else {}
    if all(name == word for name, word in ours.items()):
        ours |= touches.decoded(events, signs, counts)
    is_translated = any(name != word for name, word in ours.items())
    if "pressed" in events and "event" not in events:
        events = _changes(events)
    if is_translated:
        renamed = mapped(events["event"], ours.get, pl.Enum(sorted({*ours.values()})))
        events = events.with_columns(event=renamed)
    if "event" not in events:
        events = events.with_columns(event=pl.lit("move", pl.Categorical))
    absent = (name for name in _OPTIONAL if name not in events)
    events = events.hstack([blank(name, _OPTIONAL[name], events.height) for name in absent])
    events, action = _understood(events, is_keyed, is_placed), pl.col("action")
    if "pressed" in events:  # as pynput logs both halves of a click
        half = mapped(events["pressed"], _half, _ACTIONS)
        events = events.with_columns(
            action=pl.coalesce(pl.when(action == "click").then(half), action)
        )
    events, used = touches.marked(events, signs, counts), sorted({*ours.values()})
    for starts in _ECHOES:
        kinds = [[n for n in used if re.match(rf"(?i)\s*(on)?({start})", n)] for start in starts]
        if all(kinds):
            echo, first = (
                pl.col("event").is_in(kind).fill_null(False) & (pl.col("device") != "touch")
                for kind in kinds
            )
            echoed = (
                echo & (action != OTHER).fill_null(False) & first.any().over("sample", "action")
            )
            counts["Events that repeat another type, dropped"] += events.select(echoed.sum()).item()
            events = events.filter(~echoed)
    is_key, is_pointer, is_touch = (events["device"] == name for name in _DEVICES.categories)
    is_stroke = is_key & ((events["action"] == "down") | (events["action"] == "up"))
    is_read = is_stroke | (~is_key & (events["action"] != OTHER))
    if is_read.sum() < events.height:
        _account_for(events, events.filter(~is_read.fill_null(False)), counts)
    # Beside a mouse, a key's position is the cursor's.
    is_typed = is_placed and signs.phone is not False and not is_pointer.any()
    channels = [name for name in Keys.recorded(events) if is_typed or name not in "xy"]
    keyed = only(events[["sample", "time", "key", *channels, "action"]], is_stroke)
    down = keyed.drop_in_place("action") == "down"
    keyed = without(keyed, *(name for name in channels if not keyed[name].count()))
    keyed = keyed.hstack([down.alias("down")])
    counts["Key events with no key (--column key=NAME), kept"] += keyed.height * (not is_keyed)
    pointer = only(without(events, "key"), is_pointer & is_read)
    if (pointer["action"] == "click").any():  # browsers log a click besides its press and release
        pointer = pointer.filter((action != "click") | ~(action == "down").any().over("sample"))
    if not is_placed and (pointer["action"] == "move").any():
        raise InputError("its pointer events have no x and y. Name them with --column x=NAME.")
    kinds_of = {name: name for name in ACTIONS} | {"click": "down"}
    event = mapped(pointer["action"], kinds_of.get, POINTER_EVENTS)
    position = [pointer[name].cast(pl.Float32) for name in "xy"]
    pointer = pointer["sample", "time"].hstack(
        [*position, event.alias("event"), _buttons(pointer, event).alias("button")]
    )
    if is_translated and is_placed and _are_moves(pointer):
        raise InputError(
            "with these --value options it has no moves, and presses or releases in long runs. "
            f"Leave them out. {_STATE}"
        )
    found = {"key events": keyed, "pointer": pointer}
    if (touched := only(events, is_touch & is_read)).height:
        found["touch"] = touches.table(touched, counts)
        found |= {"motion": sensors.readings(touched, counts)} if Motion.recorded(touched) else {}
    return found


def _understood(events: pl.DataFrame, is_keyed: bool, is_placed: bool) -> pl.DataFrame:
    """With each one's `action` and `device`. A bare `down` is a key's if it has a key."""
    names, usual = events["event"], None if is_keyed else "pointer"
    actions = mapped(names, lambda name: meaning(name).action, _ACTIONS).alias("action")
    devices = mapped(names, lambda name: meaning(name).device or usual, _DEVICES).alias("device")
    events = with_changed(events, [actions, devices])
    if not devices.has_nulls():
        return events
    is_stroke = pl.col("action").is_in(["down", "up"])
    has_key = pl.col("key").is_not_null() | (is_keyed and not is_placed) & is_stroke
    bare = pl.when(has_key).then(pl.lit("key", _DEVICES)).otherwise(pl.lit("pointer", _DEVICES))
    return events.with_columns(pl.col("device").fill_null(bare))


def _changes(events: pl.DataFrame) -> pl.DataFrame:
    """Where each row has the button's state, its changes are the presses and releases."""
    half = mapped(events["pressed"], _half, _ACTIONS)
    if len(odd := events["pressed"].filter(half.is_null()).drop_nulls()):
        raise InputError(f"`pressed` must be 1 or 0, or true or false, not {odd[0][:40]!r}.")
    state = pl.col("pressed").forward_fill().fill_null("up")
    change = pl.when(state != state.shift(fill_value="up")).then(state)
    event = change.over(pl.col("^(sample|finger)$"), order_by="time").fill_null("move")
    events = events.with_columns(pressed=half)
    return events.with_columns(event=event.cast(pl.String).cast(pl.Categorical)).drop("pressed")


def _repeats(events: pl.DataFrame) -> bool:
    """Whether two kinds of event come in runs, where presses and releases would take turns."""
    names = events.sort("sample", "time", maintain_order=True)["event"]
    return names.n_unique() == 2 and (names[1:] == names[:-1]).sum() > REPEATED * len(names)


def _are_moves(pointer: pl.DataFrame) -> bool:
    """Whether what passes for clicks is a trail. People's clicks are slower or farther apart."""
    if pointer.height < 3 or not pointer["event"].is_in(["down", "up"]).all():
        return False
    if pointer["event"].n_unique() == 2:
        return _repeats(pointer)
    steps = pointer.sort("sample", "time").select(pl.col("time", "x", "y").diff().abs())
    near = (pl.col("x") + pl.col("y")).is_between(1, 50) & pl.col("time").is_between(1, 50)
    return bool(steps.select(near.sum() > REPEATED * pl.len()).item())


def _half(pressed: str) -> str | None:
    action = _PRESSED.get(pressed.strip().lower()) or meaning(pressed).action
    return action if action in ("down", "up") else None


def _account_for(events: pl.DataFrame, unread: pl.DataFrame, counts: Counter[str]) -> None:
    """Counts the rows that are left out, or refuses to lose many that look like a person's work."""
    seen = listed(unread["event"].drop_nulls().unique().cast(pl.String).sort().to_list())
    has_content = pl.col("key").is_not_null() | pl.col("x").is_not_null()
    doubted = unread.filter(pl.col("action").is_null(), has_content)
    if doubted.height < UNREAD * events.height and unread.height < events.height:
        hint = "; --value can name them" * bool(doubted.height)
        counts[f"Events of other types ({seen or 'no name'}{hint}), ignored"] += unread.height
        return
    is_pointer = events["key"].is_null().all() and events["x"].is_not_null().any()
    if is_pointer and events["action"].is_null().all() and _repeats(events):
        raise InputError(
            f"its events ({seen}) come in long runs, so they are no presses and releases. "
            f"If one is a move and one a click, say so with --value. {_STATE}"
        )
    options = _proposed(events, doubted.drop_nulls("event"))
    raise InputError(
        f"{unread.height:,} of {events.height:,} events are none like keydown, keyup or mousemove. "
        f"They are: {seen or 'nameless'}. If another column says what happened, name it with "
        "--column event=NAME."
        + f"\nElse say what they are, or `{OTHER}` to leave them out, as in {options}"
        * bool(options)
    )


def _proposed(events: pl.DataFrame, doubted: pl.DataFrame) -> str:
    """Likely --value options: moves are the commonest, and a press comes before its release."""
    name = pl.col("event").cast(pl.String)
    found = doubted.group_by(name).agg(pl.len(), keyed=pl.col("key").is_not_null().mean() > 0.5)
    found = found.sort("len", "event", descending=True).head(8)
    ours = dict.fromkeys(found["event"], OTHER)
    for device, prefix in (("key", "key"), ("pointer", "mouse")):
        names = found.filter(keyed=device == "key")["event"].to_list()
        known = set(events.filter(device=device)["action"].unique())
        if device == "pointer" and names and len(names) != 2 and "move" not in known:
            ours[names.pop(0)] = "mousemove"
        if len(names) == len(lacking := [half for half in ("down", "up") if half not in known]):
            rows = doubted.filter(name.is_in(names))
            firsts = rows.group_by("sample", "key").agg(name.sort_by("time").first())["event"]
            names.sort(key=firsts.to_list().count, reverse=True)
            ours |= {word: prefix + half for word, half in zip(names, lacking, strict=True)}
    pairs = sorted(f"{word}={theirs.strip()}" for theirs, word in ours.items() if theirs.strip())
    return " ".join(f"--value {quote(pair)}" for pair in pairs if len(pair) < 100)


def _buttons(pointer: pl.DataFrame, event: pl.Series) -> pl.Series:
    """Numbers count from 0 as in browsers, or from 1 if presses have a 1 and no 0."""
    words = BUTTONS.categories.to_list()

    def worded(name: str) -> str | None:
        return next((word for word in words if word in name.lower()), None)

    def digit(name: object) -> str:
        return str(name).strip().removesuffix(".0")  # pandas writes 2.0 in a column with gaps

    if not (named := mapped(pointer["button"], worded, BUTTONS)).has_nulls():
        return named
    clicked = event.is_in(["down", "up", "double"])
    used = set(map(digit, distinct(pointer["button"].filter(clicked))))
    first = int("1" in used and "0" not in used)
    numbered = {str(first + n): name for n, name in enumerate(["left", "middle", "right"])}
    named = named.fill_null(mapped(pointer["event"], lambda name: meaning(name).button, BUTTONS))
    number = mapped(pointer["button"], lambda name: numbered.get(digit(name), "none"), BUTTONS)
    return named.fill_null(number.fill_null("left").set(~clicked, "none"))
