"""Measures of clicks and of the stillness around them."""

from collections.abc import Iterator

import numpy as np

from samehand.algorithms.pointer.measures import (
    ALL,
    DOWN,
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

DOUBLE_CLICK_MS, DOUBLE_CLICK_PIXELS, DRAG_PIXELS = 400, 6, 12
POLLING_MS = 8  # most mice report their buttons 125 times a second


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
    repeats = np.abs(place[down] - before(place[up])) < DOUBLE_CLICK_PIXELS
    second = repeats & (gap < DOUBLE_CLICK_MS) & (change(events.button[down], sample) == 0)
    leads, drags = after(second) == 1, np.abs(slip) > DRAG_PIXELS
    cases = [drags, events.button[down] == RIGHT_BUTTON, second, leads]
    kind = Classes(np.select(cases, [4, 3, 2, 1]), 5)

    yield amount(hold), kind
    yield amount(only(~drags, hold)), ALL
    yield signed(change(only(~drags, hold), sample), 5), Classes(second, 2)
    yield only(hold < 300, hold % POLLING_MS * 32), ALL
    yield amount(only(second, gap)), ALL
    yield amount(only(second, gap + before(hold))), ALL
    yield amount(only(~second, gap) / 4), ALL
    yield amount(only(~drags, np.abs(slip)) * 5), ALL
    yield heading(only(~drags & (slip != 0), slip)), ALL
    yield amount(wait(down, coming[down])), Classes(drags, 2)

    settling, resuming = only(~second, wait(down, latest[down])), only(~leads, wait(up, coming[up]))
    for pause in (settling, resuming):
        yield amount(pause), kind
        yield amount(pause), ALL
    first_step = only(resuming >= 0, place[coming[up]] - place[up])
    yield heading(first_step), ALL
    yield amount(np.abs(first_step) * 3), ALL
