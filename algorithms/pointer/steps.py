"""Measures of each move against the few before it: the fine grain of hand and device."""

from collections.abc import Iterator

import numpy as np

from samehand.algorithms.pointer.measures import (
    ALL,
    HESITATION_MS,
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

LONGEST_STEP_MS = 400
LENGTHS = 1.5, 4, 10, 25, 70


def of_steps(events: Events, moves: Ints) -> Iterator[Measure]:
    sample = events.sample[moves]
    interval = change(events.time[moves], sample).astype(np.float32)
    step = only(interval < LONGEST_STEP_MS, change(events.place[moves], sample))
    length = np.abs(step)
    step = only(length > 0, step)
    size, rough_size = by_size(length, *LENGTHS), by_size(length, 4, 25)
    quadrant, speed = by_heading(step, 4), length / np.maximum(interval, 4)

    yield amount(interval), rough_size
    yield amount(only(interval > HESITATION_MS, interval)), by_size(before(length), 1.5, 4)
    yield signed(interval - before(interval), 1), rough_size
    yield amount(interval + before(interval) + before(interval, 2)), by_size(length, 10)

    yield amount(length), quadrant
    yield amount(speed * 50), ALL
    yield heading(step), size
    yield np.arctan2(np.abs(step.imag), np.abs(step.real)) * 160, size
    yield amount(only(before(interval) > HESITATION_MS, length)), ALL
    yield amount(only(after(interval) > HESITATION_MS, length)), ALL
    yield amount(only((length > before(length)) & (length >= after(length)), length)), ALL
    yield amount(only((length < before(length)) & (length <= after(length)), length)), ALL

    ratio, pair_size = step / before(step), by_size((length + before(length)) / 2, *LENGTHS)
    turn, growth, speeding = np.angle(ratio), np.log(np.abs(ratio)), np.log(speed / before(speed))
    yield amount(np.abs(turn) * 200), pair_size
    yield amount(np.abs(only(length > 4, turn)) * 200), by_size(growth, -0.3, 0, 0.3)
    yield signed(only(length > 8, turn), 0.03), by_heading(step, 8)
    yield amount(np.abs(turn - before(turn)) * 200), pair_size
    yield signed(growth, 0.05), pair_size
    yield signed(only(length > 8, growth), 0.05), quadrant
    yield signed(growth - before(growth), 0.05), pair_size
    yield signed(speeding, 0.05), pair_size
    yield amount(np.abs(speeding - before(speeding)) * 100), rough_size

    stride = step + before(step) + before(step, 2)
    ratio = stride / before(stride, 3)
    growth = np.log(np.abs(ratio))
    stride_size = by_size(np.abs(stride) + np.abs(before(stride, 3)), 12, 40, 120, 300)
    yield amount(np.abs(np.angle(ratio)) * 200), stride_size
    yield signed(growth, 0.05), stride_size
    yield signed(growth - before(growth, 3), 0.05), stride_size
