"""Measures of each move against the few before it: the fine grain of hand and device."""

from collections.abc import Iterator

import numpy as np

from samehand.algorithms.pointer.measures import (
    ALL,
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
from samehand.core.arrays import Ints

# Chosen on the development splits of SapiMouse, Balabit and KMT. Tuples are the edges of classes.
HESITATION_MS, LONGEST_STEP_MS = 45, 400
LENGTHS_PX, ROUGH_LENGTHS_PX = (1.5, 4, 10, 25, 70), (4, 25)
SHORT_LENGTHS_PX, LONG_PX = (1.5, 4), 10
STRIDES_PX = 12, 40, 120, 300  # two strides of three steps, together
GROWTHS = -0.3, 0, 0.3  # log ratios of two steps' lengths
TURNING_PX, SMOOTH_PX = 4, 8  # the pixel grid hides the turns of shorter steps
SHORTEST_STEP_MS = 4
# Set by hand, to spread each measure over the levels.
SPEED_GAIN, TURN_GAIN, JERK_GAIN, SLOPE_GAIN = 50, 200, 100, 160
JITTER_UNIT_MS, TURN_UNIT, GROWTH_UNIT = 1, 0.03, 0.05


def of_steps(events: Events, moves: Ints) -> Iterator[Measure]:
    sample = events.sample[moves]
    interval = change(events.time[moves], sample).astype(np.float32)
    step = only(interval < LONGEST_STEP_MS, change(events.place[moves], sample))
    length = np.abs(step)
    step = only(length > 0, step)
    size, rough_size = by_size(length, *LENGTHS_PX), by_size(length, *ROUGH_LENGTHS_PX)
    quadrant, speed = by_heading(step, 4), length / np.maximum(interval, SHORTEST_STEP_MS)

    yield "step_interval", amount(interval), rough_size
    hesitation = only(interval > HESITATION_MS, interval)
    yield "step_hesitation", amount(hesitation), by_size(before(length), *SHORT_LENGTHS_PX)
    yield "step_jitter", signed(interval - before(interval), JITTER_UNIT_MS), rough_size
    three_intervals = interval + before(interval) + before(interval, 2)
    yield "stride_time", amount(three_intervals), by_size(length, LONG_PX)

    yield "step_length", amount(length), quadrant
    yield "step_speed", amount(speed * SPEED_GAIN), ALL
    yield "step_heading", heading(step), size
    yield "step_slope", np.arctan2(np.abs(step.imag), np.abs(step.real)) * SLOPE_GAIN, size
    yield "step_resuming_length", amount(only(before(interval) > HESITATION_MS, length)), ALL
    yield "step_halting_length", amount(only(after(interval) > HESITATION_MS, length)), ALL
    previous, following = before(length), after(length)
    peak = (length > previous) & (length >= following)
    trough = (length < previous) & (length <= following)
    yield "step_peak_length", amount(only(peak, length)), ALL
    yield "step_trough_length", amount(only(trough, length)), ALL

    ratio, pair_size = step / before(step), by_size((length + previous) / 2, *LENGTHS_PX)
    turn, growth, speeding = np.angle(ratio), np.log(np.abs(ratio)), np.log(speed / before(speed))
    yield "step_turn", amount(np.abs(turn) * TURN_GAIN), pair_size
    clear_turn = np.abs(only(length > TURNING_PX, turn))
    yield "step_turn", amount(clear_turn * TURN_GAIN), by_size(growth, *GROWTHS)
    yield "step_signed_turn", signed(only(length > SMOOTH_PX, turn), TURN_UNIT), by_heading(step, 8)
    yield "step_turn_change", amount(np.abs(turn - before(turn)) * TURN_GAIN), pair_size
    yield "step_growth", signed(growth, GROWTH_UNIT), pair_size
    yield "step_growth", signed(only(length > SMOOTH_PX, growth), GROWTH_UNIT), quadrant
    yield "step_growth_change", signed(growth - before(growth), GROWTH_UNIT), pair_size
    yield "step_acceleration", signed(speeding, GROWTH_UNIT), pair_size
    yield "step_jerk", amount(np.abs(speeding - before(speeding)) * JERK_GAIN), rough_size

    stride = step + before(step) + before(step, 2)
    ratio = stride / before(stride, 3)
    growth = np.log(np.abs(ratio))
    stride_size = by_size(np.abs(stride) + np.abs(before(stride, 3)), *STRIDES_PX)
    yield "stride_turn", amount(np.abs(np.angle(ratio)) * TURN_GAIN), stride_size
    yield "stride_growth", signed(growth, GROWTH_UNIT), stride_size
    yield "stride_growth_change", signed(growth - before(growth, 3), GROWTH_UNIT), stride_size
