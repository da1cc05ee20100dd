"""Keystrokes."""

from collections import Counter

import numpy as np
import polars as pl

from samehand.core.arrays import Ints, evenly
from samehand.core.frames import mapped, only, with_changed, without
from samehand.core.modality import FOLLOWS, Modality, Pace
from samehand.modalities.motion import AXES
from samehand.modalities.slips import intended

PRESS, RELEASE = pl.col("press"), pl.col("release")
HOLD = RELEASE - PRESS
UNKNOWN, META = "unknown", "meta"
# Masked keys. Readers strip `digit` from a name, and `left` is an arrow.
CLASSES = LEFT, LETTER, NUMBER, SYMBOL = "lefthand", "letter", "number", "symbol"
LEFT_HAND = set("qwertasdfgzxcvb")
PROSE_WORDS = 4
# Shift changes what a key prints, even between its press and its release. The layout is US.
UNSHIFTED = dict(zip('~!@#$%^&*()_+{}|:"<>?', "`1234567890-=[]\\;',./", strict=True))
SEARCHED = 200  # samples, for a shared text that most of them mistype
# These tell how someone edits and not what they write, so they keep their names.
KEPT = {UNKNOWN, META, "shift", "capslock", "ctrl", "alt", "escape", "insert", "space", "tab"}
KEPT |= {"enter", "backspace", "delete", "left", "right", "up", "down", "home", "end"}
DELAY_MS, REPEAT_MS = 180, 1_100  # the least and most that systems wait before a held key repeats
PERIOD_MS = 100  # after that, repeats come more quickly than this
INSTANT_MS = 10  # no finger leaves a key so soon
REPEATS = "Auto-repeats of a held key, dropped"
UNRELEASED = "Key presses with no release, dropped"
UNNAMED = "Keys with no name (hidden by a soft keyboard, an input method or the logger), kept"
SOFT = (
    "Keys are released as they are pressed for {}, as a soft keyboard reports them. "
    "Those holds tell the device and not the person; only the times between presses are real."
)


class Keys(Modality):
    """One row per key press. A key is a lower-case character or a name such as `shift`.

    A phone adds what it measured at the press. `x` and `y` are on the key or on the screen.
    """

    table = "keys"
    columns = {"key": pl.String, "press": pl.Float64, "release": pl.Float64}
    channels = ("pressure", "size", "x", "y", *AXES)
    other_names = {
        "key": "keycode code char keyname keychar keyvalue keypressed pressedkey character letter"
        " vkcode vk virtualkey keysym",
        "press": "presstime keydown downtime down keydowntime keypresstime pressedtime pressedat"
        " presstimestamp downtimestamp timedown timepressed",
        "release": "releasetime keyup uptime up keyuptime keyreleasetime releasedtime releasedat"
        " releasetimestamp uptimestamp timeup timereleased",
    }
    times = ("press", "release")
    systems = ("soft-keys", "fixed-text", "free-text")
    rows = file = "keystrokes"
    pace = Pace("key hold", 0.9, 5_000, coarse=50)
    clock = "key"

    def clean(self, table: pl.DataFrame, counts: Counter[str]) -> pl.DataFrame:
        table = _lost_under_meta(_without_repeats(table, counts))
        press, release = table["press"].to_numpy(), table["release"].to_numpy()
        released = np.isfinite(release)
        kept = only(table, pl.Series(released & (release >= press)))
        counts[UNRELEASED] += table.height - int(released.sum())
        counts["Keys released before their press, dropped"] += int(released.sum()) - kept.height
        counts[UNNAMED] += int((kept["key"] == UNKNOWN).sum())
        return kept

    def steps(self, table: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([table["sample"], (table["release"] - table["press"]).alias("step")])

    def text(self, table: pl.DataFrame) -> tuple[str, ...]:
        texts = table.group_by("sample", maintain_order=True).agg(pl.col("key").str.join("\0"))
        text, count = texts["key"].value_counts(sort=True).row(0)
        if 2 * count > len(texts):
            return tuple(text.split("\0"))
        some = texts["key"].gather(evenly(len(texts), SEARCHED))
        return intended([text.split("\0") for text in some])

    def untimed(self, table: pl.DataFrame, users: Ints) -> dict[str, Ints]:
        if not (table["release"] - table["press"] < INSTANT_MS).any():
            return {}
        # Times in seconds or rounded ones also make short holds, but not at a typist's pace.
        instant = (HOLD < INSTANT_MS) & FOLLOWS & (PRESS.diff() >= 2 * INSTANT_MS)
        shares = table.select(
            user=users[table["sample"].to_numpy()],
            brief=instant & (HOLD > 0),
            unnamed=instant & (pl.col("key") == UNKNOWN),
        )
        shares = shares.group_by("user").agg(pl.mean("brief", "unnamed"), count=pl.len())
        soft = (pl.col("brief") > 0.2) | (pl.col("unnamed") > 0.7)
        return {SOFT: shares.filter(soft, pl.col("count") >= 5)["user"].to_numpy()}

    def measures(self, table: pl.DataFrame) -> list[pl.Expr]:
        return [PRESS.diff(), HOLD]

    def mask(self, table: pl.DataFrame) -> pl.DataFrame:
        """Places spell the keys, and one recording is too short to show each key's usual place."""
        table = without(self.declared(table), "x", "y")
        if "key" not in table:
            return table
        classes = _without_hands_in_prose(mapped(table["key"], _class_of), table["sample"])
        return with_changed(table, [classes])


def _without_hands_in_prose(classes: pl.Series, samples: pl.Series) -> pl.Series:
    """A language model reads sentences back from the hands, though not a name or a password."""
    known = classes.fill_null(SYMBOL) if classes.has_nulls() else classes
    left, letter, space = ((known == c).to_numpy() for c in (LEFT, LETTER, "space"))
    sample = samples.to_numpy()
    ends = sample[1:][(left | letter)[:-1] & space[1:]]
    prose = np.flatnonzero(np.bincount(ends) >= PROSE_WORDS - 1)
    if not len(prose):
        return classes
    letters = pl.Series(classes.name, [LETTER]).new_from_index(0, len(classes))
    return letters.zip_with(pl.Series(left & np.isin(sample, prose)), classes)


def _class_of(key: str) -> str:
    """Any unforeseen name is a symbol, since it may be a key's code or a composed word."""
    if (key := key.lower()) in KEPT or key in CLASSES:
        return key
    if len(key) == 1 and key.isalnum():
        return LEFT if key in LEFT_HAND else LETTER if key.isalpha() else NUMBER
    return SYMBOL


def _without_repeats(table: pl.DataFrame, counts: Counter[str]) -> pl.DataFrame:
    """Joins the rows of a held key into one.

    X11 releases the key and presses it again at one instant. Other loggers give each repeat the
    same release, or none. A coarse timer or a shared name feigns all that, but not the rhythm.
    """
    now, last, row, wait = table[1:], table[:-1], pl.col("row"), pl.col("wait")
    gap = now["press"] - last["release"]
    touches = ((gap >= 0) & (gap <= 2)) | (last["release"] == now["release"])
    touches = touches.fill_null(True) if touches.has_nulls() else touches
    linked = touches & (now["sample"] == last["sample"]) & (now["key"] == last["key"])
    if not linked.any():
        return table
    links = now.with_row_index("row", 1).with_columns(wait=PRESS - last["press"], gap=gap)
    links = links.filter(linked)
    chain = ((row.diff() != 1) | ~wait.is_between(0, PERIOD_MS, "none")).fill_null(True).cum_sum()
    brief = HOLD.first().is_between(0, PERIOD_MS / 2, "right")
    evident = (pl.len() >= 3) | (brief & ((pl.len() == 2) | (pl.col("gap").first() == 0)))
    is_held = wait.first().is_between(DELAY_MS, REPEAT_MS) & evident
    repeats = links.with_columns(chain=chain).filter(is_held.over("chain"))
    counts[REPEATS] += repeats.height
    if repeats.is_empty():
        return table
    held = repeats.group_by(run=row - pl.int_range(pl.len())).agg(row.min() - 1, RELEASE.max())
    held = held.drop_nulls().sort("row")
    release = table["release"].clone().scatter(held["row"], held["release"])
    kept = pl.repeat(True, table.height, eager=True).scatter(repeats["row"], False)
    return table.with_columns(release).filter(kept)


def _lost_under_meta(table: pl.DataFrame) -> pl.DataFrame:
    """A press under Meta gets no release on macOS, so a logger may lend it the next press's."""
    key = pl.col("key")
    if not (table["key"] == META).any():
        return table
    ends, sample = (pl.when(key == META).then(c).forward_fill() for c in ("release", "sample"))
    outlasts = (pl.col("sample") == sample) & (ends > PRESS) & (ends < RELEASE)
    rows = table.with_row_index().with_columns(outlasts=outlasts)
    doubted = rows.filter("outlasts")
    rows = rows.filter(pl.col("sample").is_in(doubted["sample"].implode()))
    lost = rows.filter(pl.col("outlasts") & (PRESS.shift(-1).over("sample", key) < RELEASE))
    return table.with_columns(table["release"].clone().scatter(lost["index"], None))
