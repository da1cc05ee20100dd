"""Mouse and touchpad events."""

from collections import Counter

import numpy as np
import polars as pl

from samehand.core.frames import numbered
from samehand.core.modality import Modality, Pace

POINTER_EVENTS = pl.Enum(["move", "down", "up", "double", "wheel", "over"])
BUTTONS = pl.Enum(["none", "left", "middle", "right"])
OFF_SCREEN = 65_535  # pixels; remote desktops log it for a pointer that has left


class Pointer(Modality):
    """One row per move, button or wheel event, with its position in pixels."""

    table = "pointer"
    columns = {
        "time": pl.Float64,
        "event": POINTER_EVENTS,
        "button": BUTTONS,
        "x": pl.Float32,
        "y": pl.Float32,
    }
    other_names = {
        "event": "eventtype type action state eventname actiontype keyevent mouseevent keyaction"
        " keystate presstype direction",
        "x": "clientx pagex screenx mousex cursorx xpos posx xposition positionx xcoordinate",
        "y": "clienty pagey screeny mousey cursory ypos posy yposition positiony ycoordinate",
    }
    systems = ("pointer-llr",)
    rows, file = "pointer events", "events"
    pace = Pace("time between pointer moves", 0.4, 5_000, coarse=100)
    clock, polled = "pointer", True

    def clean(self, table: pl.DataFrame, counts: Counter[str]) -> pl.DataFrame:
        """A move with no position on the screen is dropped. Any other event without one happens
        where the pointer last was. Unpaired button presses still mark a place and a time."""
        if not all((np.abs(table[name].to_numpy()) < OFF_SCREEN).all() for name in "xy"):
            position, event = pl.col("x", "y"), pl.col("event")
            placed = pl.all_horizontal(position.abs() < OFF_SCREEN).fill_null(False)
            kept = table.filter(placed | (event != "move"))
            counts["Pointer moves with no position, dropped"] += table.height - kept.height
            counts["Pointer events with no position, placed"] += kept.select((~placed).sum()).item()
            known = pl.when(placed).then(position).forward_fill().backward_fill()
            table = kept.with_columns(known.over("sample").fill_null(0))
        counts["Button presses with no release, kept"] += _unreleased(table)
        return table

    def steps(self, table: pl.DataFrame) -> pl.DataFrame:
        sample, time = table["sample"], table["time"]
        kept = (sample[1:] == sample[:-1]) & (table["event"][1:] == "move")
        steps = sample[1:], (time[1:] - time[:-1]).alias("step")
        return pl.DataFrame([column.filter(kept) for column in steps])


def _unreleased(table: pl.DataFrame) -> int:
    """How many presses are not followed by a release of their button, in their sample."""
    down = table["event"] == "down"
    clicks = down | (table["event"] == "up")
    sample, button, down = (c.filter(clicks) for c in (table["sample"], table["button"], down))
    own = sample.to_numpy().astype(int) * len(BUTTONS.categories) + numbered(button)
    order = np.argsort(own, kind="stable")
    own, pressed = own[order], down.to_numpy()[order]
    return int(pressed.sum() - (pressed[:-1] & ~pressed[1:] & (own[:-1] == own[1:])).sum())
