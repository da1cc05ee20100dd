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

# Chosen on the development splits of SapiMouse, Balabit and KMT.
REST_MS, SHORTEST_PAIR_MS = 800, 8  # the latter is of two steps
SHORTEST_REACH_PX, REACHES_PX = 40, (200, 500)
DEPARTED_PX = 6
LEAVING_PX, ARRIVING_PX = (3, 10, 30, 100), (1.5, 4, 10, 30, 100)  # radii round the two ends
APPROACH_MS = 100, 200, 350, 600  # before the button
ONSETS = (0.02, 0.1), (0.1, 0.5)  # from and to, as shares of the chord
TARGET_PX = 10  # the width in Fitts's index of difficulty, as the true one is unknown
PEAK_POWER = 0.7  # peak speed grows as this power of the reach
SLOW_SHARE, FAST_SHARE = 0.15, 0.5  # of the peak speed
# Set by hand, to spread each measure over the levels.
TIME_GAIN, COUNT_GAIN, DETOUR_GAIN, PEAK_GAIN, BOW_UNIT = 2, 5, 300, 1000, 0.03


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
    yield "stroke_reach", amount(np.abs(gone[last])), purpose
    yield "stroke_last_length", amount(length[last]), purpose
    yield "stroke_last_interval", amount(interval[last]), purpose
    yield "stroke_first_length", amount(after(length)[first]), ALL
    yield "stroke_first_interval", amount(after(interval)[first]), from_click
    for radius in LEAVING_PX:
        leaving = least(only(np.abs(gone) > radius, since))
        yield "stroke_leaving", amount(leaving), from_click
        yield "stroke_reaction", amount(only(opener == UP, leaving + (time[first] - opened))), ALL
    for reached in ARRIVING_PX:
        yield "stroke_arriving", amount(least(only(remaining > reached, until))), purpose

    chord = only(np.abs(gone[last]) > SHORTEST_REACH_PX, gone[last])
    reach, reaches = np.abs(chord), np.isfinite(chord)
    duration, difficulty = only(reaches, since[last]), np.log2(reach / TARGET_PX)
    progress = gone / chord[stroke]  # from 0 to 1 along the chord; sideways is imaginary
    yield "stroke_time_per_bit", amount(duration / difficulty * TIME_GAIN), purpose
    yield "stroke_duration", amount(only(aims, duration)), by_size(reach, *REACHES_PX)
    yield "stroke_moves_per_bit", amount(count / difficulty * COUNT_GAIN), aiming
    yield "stroke_detour", amount((total(length) / reach - 1).clip(0) * DETOUR_GAIN), purpose
    yield "stroke_overshoot", amount((most(progress.real) - 1).clip(0) * reach), purpose
    bow = most(progress.imag) + least(progress.imag)
    yield "stroke_bow", signed(bow, BOW_UNIT), by_heading(chord, 8)
    for span in APPROACH_MS:
        distance = only(reaches & (aims | drags), most(only(until <= span, remaining)))
        yield "stroke_approach", amount(distance), aiming
    for shares in ONSETS:
        passed = [least(only(progress.real > share, since)) for share in shares]
        yield "stroke_onset", amount(passed[1] - passed[0]), ALL
    departure = least(only(np.abs(gone) > DEPARTED_PX, since))
    yield "stroke_first_heading", least(only(since == departure[stroke], heading(gone))), ALL

    speed = (length + before(length)) / np.maximum(interval + before(interval), SHORTEST_PAIR_MS)
    peak = only(reaches, most(speed))
    rise = least(only(speed == peak[stroke], since))
    slowed = least(only((since > rise[stroke]) & (speed < peak[stroke] * SLOW_SHARE), since))
    for classes in (purpose, by_heading(chord, 4)):
        yield "stroke_peak_speed", amount(peak / reach**PEAK_POWER * PEAK_GAIN), classes
    yield "stroke_rise_time", amount(rise), purpose
    yield "stroke_fall_time", amount(slowed - rise), aiming
    yield "stroke_homing_time", amount(duration - slowed), aiming
    fast = total(only(speed > peak[stroke] * FAST_SHARE, interval))
    yield "stroke_fast_time", amount(only(reaches, fast)), aiming
