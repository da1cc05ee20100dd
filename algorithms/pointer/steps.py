"""Measures of each move against the few before it: the fine grain of hand and device."""

from collections.abc import Iterator

import numpy as np

from samehand.algorithms.pointer.measures import (
    ALL,
    DOWN,
    Events,
    Measure,
    after,
    amount,
    before,
    by_heading,
    by_size,
    change,
    heading,
    latest,
    only,
    signed,
)
from samehand.core.arrays import Ints

# Chosen on the development splits of SapiMouse, Balabit and KMT. Tuples are the edges of classes.
HESITATION_MS, LONGEST_STEP_MS = 45, 400
LENGTHS_PX, ROUGH_LENGTHS_PX = (1.5, 4, 10, 25, 70), (4, 25)
SHORT_LENGTHS_PX, LONG_PX = (1.5, 4), 10
STRIDES_PX = 12, 40, 120, 300  # two strides of three steps, together
SWEEPS_PX = 4, 12, 40, 120  # three steps together, along one axis
TRAVELLED_PX = 6, 25, 100, 300  # from the start of the stroke
SINCE_PRESS_MS = 200, 400, 800, 1600
SMOOTH_PX, ARCS_PX = 8, (20, 60)  # the pixel grid hides the turns of shorter steps
SHORTEST_PAIR_MS = 8  # of two steps
# Set by hand, to spread each measure over the levels.
SPEED_GAIN, TURN_GAIN, RUN_GAIN = 100, 200, 3
JITTER_UNIT_MS, TURN_UNIT, GROWTH_UNIT, BEND_UNIT = 1, 0.03, 0.05, 0.3


def of_steps(events: Events, moves: Ints, first: Ints) -> Iterator[Measure]:
    """`first` gives each stroke's start, as a position in `moves`."""
    sample, time, place = events.sample[moves], events.time[moves], events.place[moves]
    interval = change(time, sample).astype(np.float32)
    move = only(interval < LONGEST_STEP_MS, change(place, sample))
    length = np.abs(move)
    step, rough_size = only(length > 0, move), by_size(length, *ROUGH_LENGTHS_PX)
    previous, pair_time = before(length), interval + before(interval)

    yield "step_interval", amount(interval), rough_size
    hesitation = only(interval > HESITATION_MS, interval)
    yield "step_hesitation", amount(hesitation), by_size(previous, *SHORT_LENGTHS_PX)
    yield "step_jitter", signed(interval - before(interval), JITTER_UNIT_MS), rough_size
    yield "stride_time", amount(pair_time + before(interval, 2)), by_size(length, LONG_PX)

    yield "step_length", amount(length), by_heading(step, 4)
    yield "step_heading", heading(step), by_size(length, *LENGTHS_PX)
    yield "step_resuming_length", amount(only(before(interval) > HESITATION_MS, length)), ALL
    speed = (length + previous) / np.maximum(pair_time, SHORTEST_PAIR_MS)
    travelled = np.abs(place - np.repeat(place[first], np.diff(first, append=len(moves))))
    yield "step_speed", amount(speed * SPEED_GAIN), by_size(travelled, *TRAVELLED_PX)
    press = latest(events.kind == DOWN)[moves]
    pressed = (events.kind[press] == DOWN) & (events.sample[press] == sample)
    away = place - events.place[press]
    since = by_size(time - events.time[press], *SINCE_PRESS_MS)
    yield "step_bearing", heading(only(pressed & (away != 0), away)), since

    ratio, pair_size = step / before(step), by_size((length + previous) / 2, *LENGTHS_PX)
    turn, growth = np.angle(ratio), np.log(np.abs(ratio))
    yield "step_turn", amount(np.abs(turn) * TURN_GAIN), pair_size
    yield "step_signed_turn", signed(only(length > SMOOTH_PX, turn), TURN_UNIT), by_heading(step, 8)
    yield "step_growth", signed(growth, GROWTH_UNIT), pair_size
    yield "step_growth_change", signed(growth - before(growth), GROWTH_UNIT), pair_size

    for along in (np.abs(move.real), np.abs(only(length >= 0, move.imag))):
        sweep, still = before(along) + along + after(along), along == 0
        bend = (sweep - 3 * along) / np.sqrt(1 + along)
        yield "step_axis_change", signed(bend, BEND_UNIT), by_size(sweep, *SWEEPS_PX)
        run = np.abs(place - place[latest(~still)])
        yield "step_straight_run", amount(only(still & (after(along) != 0), run) * RUN_GAIN), ALL

    stride = move + before(move) + before(move, 2)
    earlier, reach = before(stride, 3), np.abs(stride)
    shorter = np.minimum(reach, before(reach, 3))
    ratio = only(shorter > 0, stride / earlier)
    turn, growth = np.angle(ratio), np.log(np.abs(ratio))
    onward = only(shorter > SMOOTH_PX, turn * np.sign(before(turn, 3)))
    yield "stride_turn", signed(onward, TURN_UNIT), by_size(shorter, *ARCS_PX)
    clear_growth = only(shorter > LONG_PX, growth)
    yield "stride_growth", signed(clear_growth, GROWTH_UNIT), by_heading(stride + earlier, 8)
    stride_size = by_size(reach + before(reach, 3), *STRIDES_PX)
    yield "stride_growth_change", signed(growth - before(growth, 3), GROWTH_UNIT), stride_size
