"""Measures of clicks and of the stillness around them, and of the wheel."""

from collections.abc import Iterator

import numpy as np

from samehand.algorithms.pointer.measures import (
    ALL,
    DOWN,
    LEVELS,
    MOVE,
    RIGHT_BUTTON,
    UP,
    Classes,
    Events,
    Measure,
    after,
    amount,
    before,
    change,
    heading,
    only,
    signed,
)
from samehand.core.arrays import Floats, Ints

# Chosen on the development splits of SapiMouse, Balabit and KMT.
DOUBLE_CLICK_MS, DOUBLE_CLICK_PX, DRAG_PX, SHORT_HOLD_MS = 400, 6, 12, 300
POLLING_MS = 8  # most mice report their buttons 125 times a second
# Set by hand, to spread each measure over the levels.
SLIP_GAIN, STEP_GAIN, GAP_UNIT_MS, HOLD_UNIT_MS = 5, 3, 4, 5


def paired_buttons(events: Events) -> tuple[Ints, Ints]:
    """The press and the release of each click."""
    buttons = np.flatnonzero((events.kind == DOWN) | (events.kind == UP))
    down, up = buttons[:-1], buttons[1:]
    paired = (events.kind[down] == DOWN) & (events.kind[up] == UP)
    paired &= events.sample[down] == events.sample[up]
    return down[paired], up[paired]


def of_clicks(events: Events, down: Ints, up: Ints) -> Iterator[Measure]:
    time, place, sample = events.time, events.place, events.sample[down]
    index, moved = np.arange(len(time)), events.kind == MOVE
    latest = np.maximum.accumulate(np.where(moved, index, 0))
    coming = np.minimum.accumulate(np.where(moved, index, len(time) - 1)[::-1])[::-1]

    def wait(event: Ints, move: Ints) -> Floats:
        return only(moved[move] & (events.sample[move] == sample), np.abs(time[move] - time[event]))

    hold, slip = time[up] - time[down], place[up] - place[down]
    gap = change(time[down], sample) - before(hold)
    repeats = np.abs(place[down] - before(place[up])) < DOUBLE_CLICK_PX
    second = repeats & (gap < DOUBLE_CLICK_MS) & (change(events.button[down], sample) == 0)
    leads, drags = after(second) == 1, np.abs(slip) > DRAG_PX
    cases = [drags, events.button[down] == RIGHT_BUTTON, second, leads]
    kind = Classes(np.select(cases, [4, 3, 2, 1]), 5)

    yield "click_hold", amount(hold), kind
    yield "click_hold", amount(only(~drags, hold)), ALL
    hold_change = change(only(~drags, hold), sample)
    yield "click_hold_change", signed(hold_change, HOLD_UNIT_MS), Classes(second, 2)
    phase = hold % POLLING_MS * (LEVELS // POLLING_MS)
    yield "click_polling", only(hold < SHORT_HOLD_MS, phase), ALL
    yield "click_double_gap", amount(only(second, gap)), ALL
    yield "click_double_interval", amount(only(second, gap + before(hold))), ALL
    yield "click_gap", amount(only(~second, gap) / GAP_UNIT_MS), ALL
    yield "click_slip", amount(only(~drags, np.abs(slip)) * SLIP_GAIN), ALL
    yield "click_slip_heading", heading(only(~drags & (slip != 0), slip)), ALL
    yield "click_stillness", amount(wait(down, coming[down])), Classes(drags, 2)

    settling, resuming = only(~second, wait(down, latest[down])), only(~leads, wait(up, coming[up]))
    for name, pause in (("click_pause_before", settling), ("click_pause_after", resuming)):
        yield name, amount(pause), kind
        yield name, amount(pause), ALL
    next_step = only(resuming >= 0, place[coming[up]] - place[up])
    yield "click_next_heading", heading(next_step), ALL
    yield "click_next_length", amount(np.abs(next_step) * STEP_GAIN), ALL


def of_wheel(events: Events, notches: Ints) -> Iterator[Measure]:
    yield "wheel_interval", amount(change(events.time[notches], events.sample[notches])), ALL
