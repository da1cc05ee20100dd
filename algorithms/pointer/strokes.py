"""Measures of whole strokes: the moves between two button events or rests."""

from collections.abc import Iterator

import numpy as np

from samehand.algorithms.pointer.measures import (
    ALL,
    DOWN,
    UP,
    Array,
    Classes,
    Events,
    Measure,
    after,
    amount,
    before,
    by_heading,
    by_size,
    change,
    heading,
    only,
    signed,
)
from samehand.core.arrays import Floats, Ints

REST_MS = 800
SHORTEST_REACH = 40


def stroke_starts(events: Events, moves: Ints) -> Ints:
    """Positions in `moves`."""
    soon = change(events.time[moves], events.sample[moves]) <= REST_MS
    return np.flatnonzero(~soon | (np.diff(moves, prepend=-2) > 1))


def of_strokes(events: Events, moves: Ints, first: Ints) -> Iterator[Measure]:
    def least(values: Floats) -> Floats:
        return np.fmin.reduceat(values, first)

    def most(values: Floats) -> Floats:
        return np.fmax.reduceat(values, first)

    def total(values: Floats) -> Floats:
        return np.add.reduceat(np.nan_to_num(values), first)

    def neighbour(move: Ints, offset: int) -> tuple[Array, Floats]:
        event = (move + offset).clip(0, len(events.kind) - 1)
        same = events.sample[event] == events.sample[move]
        return only(same, events.kind[event]), events.time[event]

    time, place = events.time[moves], events.place[moves]
    count = np.diff(first, append=len(moves))
    last, stroke = first + count - 1, np.repeat(np.arange(len(first)), count)
    opener, opened = neighbour(moves[first], -1)
    closer, closed = neighbour(moves[last], 1)
    aims, drags = closer == DOWN, closer == UP
    purpose = Classes(np.select([aims, drags], [0, 1], 2), 3)
    aiming, from_click = Classes(aims, 2), Classes(opener == UP, 2)

    interval, length = change(time, stroke), np.abs(change(place, stroke))
    since = time - time[first][stroke]
    until = np.where(aims | drags, closed, time[last])[stroke] - time
    gone, remaining = place - place[first][stroke], np.abs(place - place[last][stroke])
    yield amount(np.abs(gone[last])), purpose
    yield amount(length[last]), purpose
    yield amount(interval[last]), purpose
    yield amount(after(length)[first]), ALL
    yield amount(after(interval)[first]), from_click
    for radius in (3, 10, 30, 100):
        leaving = least(only(np.abs(gone) > radius, since))
        yield amount(leaving), from_click
        yield amount(only(opener == UP, leaving + (time[first] - opened))), ALL
    for reached in (1.5, 4, 10, 30, 100):
        yield amount(least(only(remaining > reached, until))), purpose

    chord = only(np.abs(gone[last]) > SHORTEST_REACH, gone[last])
    reach, reaches = np.abs(chord), np.isfinite(chord)
    duration, difficulty = only(reaches, since[last]), np.log2(reach / 10)
    progress = gone / chord[stroke]  # from 0 to 1 along the chord; sideways is imaginary
    yield amount(duration / difficulty * 2), purpose
    yield amount(only(aims, duration)), by_size(reach, 200, 500)
    yield amount(count / difficulty * 5), aiming
    yield amount((total(length) / reach - 1).clip(0) * 300), purpose
    yield amount((most(progress.real) - 1).clip(0) * reach), purpose
    yield signed(most(progress.imag) + least(progress.imag), 0.03), by_heading(chord, 8)
    for span in (100, 200, 350, 600):
        yield amount(only(reaches & (aims | drags), most(only(until <= span, remaining)))), aiming
    for share in (0.1, 0.5):
        passed = [least(only(progress.real > part, since)) for part in (share / 5, share)]
        yield amount(passed[1] - passed[0]), ALL
    departure = least(only(np.abs(gone) > 6, since))
    yield least(only(since == departure[stroke], heading(gone))), ALL

    speed = (length + before(length)) / np.maximum(interval + before(interval), 8)
    peak = only(reaches, most(speed))
    rise = least(only(speed == peak[stroke], since))
    slowed = least(only((since > rise[stroke]) & (speed < peak[stroke] * 0.15), since))
    yield amount(peak / reach**0.7 * 1000), purpose
    yield amount(peak / reach**0.7 * 1000), by_heading(chord, 4)
    yield amount(rise), purpose
    yield amount(slowed - rise), aiming
    yield amount(duration - slowed), aiming
    yield amount(only(reaches, total(only(speed > peak[stroke] / 2, interval)))), aiming
