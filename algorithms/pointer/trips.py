"""Measures of trips: all that the pointer does from one press of a button to the next."""

from collections.abc import Iterator

import numpy as np

from samehand.algorithms.pointer.clicks import DOUBLE_CLICK_PX, GAP_UNIT_MS
from samehand.algorithms.pointer.measures import (
    ALL,
    Array,
    Events,
    Measure,
    amount,
    by_size,
    change,
    heading,
    only,
    signed,
)
from samehand.core.arrays import Floats, Ints

# Chosen on the development splits of SapiMouse, Balabit and KMT.
FAR_PX, HALT_MS, MOVING_MS = 120, 60, 100  # the latter two are times between moves
LEAVING_MS = 250, 700  # after the press
# Set by hand, to spread each measure over the levels.
HALT_GAIN, DRIFT_GAIN, SPAN_UNIT_PX = 10, 3, 10


def of_trips(events: Events, moves: Ints, presses: Ints) -> Iterator[Measure]:
    sample, time, place = events.sample[presses], events.time[presses], events.place[presses]
    interval, done = change(events.time[moves], events.sample[moves]), moves.searchsorted(presses)
    span = change(place, sample)
    span = only(np.abs(span) > DOUBLE_CLICK_PX, span)
    made, far = np.isfinite(span), by_size(np.abs(span), FAR_PX)

    def total(of_moves: Array) -> Floats:
        return only(made, np.diff(np.append(0, of_moves.cumsum())[done], prepend=0))

    yield "trip_reach", amount(np.abs(span)), ALL
    yield "trip_heading", heading(span), far
    for along in (span.real, only(made, span.imag)):
        yield "trip_axis_reach", signed(along, SPAN_UNIT_PX), far
    yield "trip_duration", amount(only(made, change(time, sample)) / GAP_UNIT_MS), far
    yield "trip_moving_time", amount(total(np.where(interval < MOVING_MS, interval, 0))), far
    yield "trip_halts", amount(total(interval > HALT_MS) * HALT_GAIN), far

    clock = events.sample + 1j * events.time  # complex numbers sort by sample, then by time
    for delay in LEAVING_MS:
        drift = events.place[clock.searchsorted(clock[presses] + 1j * delay, "right") - 1] - place
        yield "trip_drift", amount(np.abs(drift) * DRIFT_GAIN), ALL
        yield "trip_drift_heading", heading(only(drift != 0, drift)), ALL
