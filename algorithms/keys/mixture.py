"""The density that a mixture density network (Bishop 1994) sets: Student's t for each timing.

Outputs are OUTPUTS by keystrokes, or by people: each component's weight, centre and width, and
last the slope of the hold on the up-down time before it. Errors are the timings less their guess.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from samehand.algorithms.keys.keystrokes import PREDICTED
from samehand.core.arrays import Floats

# Chosen on Aalto's first 1,000 people. Centres and widths are in standard deviations of a timing.
COMPONENTS, DEGREES_OF_FREEDOM = 2, np.float32(7)
OFFSETS = np.linspace(-0.3, 0.3, COMPONENTS, dtype=np.float32)  # start the centres apart
FIRST_WIDTH = np.float32(0.3)
NARROWEST = np.float32(0.06)  # wide enough not to lock on to the ticks of one machine's timer
# Set by hand.
LARGEST_REGRESSOR = np.float32(2)
LEAST = np.float32(1e-12)  # of a density or weight, to keep float32 finite

OUTPUTS = 3 * PREDICTED * COMPONENTS + 1
# A Python number would make the kernel double precision.
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


@register_jitable(inline="always")
def _positive(x: Any) -> tuple[Any, Any]:
    """The square of squareplus (Barron 2021), and one over its logarithm's slope.

    It stands in for exp, which numba does not vectorise.
    """
    root = np.sqrt(ONE + HALF * x * HALF * x)
    return (HALF * x + root) * (HALF * x + root) + LEAST, root


@register_jitable(inline="always")
def _student(gap: Any, width: Any) -> tuple[Any, Any]:
    """The density, up to a constant, and the kernel 1 / (1 + z² / DEGREES_OF_FREEDOM)."""
    spread = DEGREES_OF_FREEDOM * width * width
    bell = spread / (spread + gap * gap)
    return bell * bell * bell * bell / width, bell  # the power is (DEGREES_OF_FREEDOM + 1) / 2


@register_jitable(inline="always")
def _regressor(up_down: Any) -> Any:
    """Bounded; 0 for NaN."""
    above, below = np.fmax(up_down, ZERO), np.fmin(up_down, ZERO)
    return np.fmin(above, LARGEST_REGRESSOR) + np.fmax(below, -LARGEST_REGRESSOR)


@register_jitable(inline="always")
def _mixture(outputs: Floats, error: Any, timing: int, i: int) -> tuple[Any, Any]:
    """The sum of the components' weights, and of their weighted densities."""
    mass = total = ZERO
    for c in range(COMPONENTS):
        at = 3 * (timing * COMPONENTS + c)
        weight = _positive(outputs[at, i])[0]
        width = FIRST_WIDTH * _positive(outputs[at + 2, i])[0] + NARROWEST
        mass += weight
        total += weight * _student(error - outputs[at + 1, i] - OFFSETS[c], width)[0]
    return mass, total


@register_jitable(inline="always")
def _regress(outputs: Floats, errors: Floats, count: int) -> None:
    """Takes from the holds' errors what the up-down time explains."""
    for i in range(count):
        errors[0, i] -= outputs[OUTPUTS - 1, i] * _regressor(errors[1, i])


@register_jitable(inline="always")
def densities(outputs: Floats, errors: Floats, found: Floats, row: int) -> None:
    """Fills a row of `found` for each timing, with 1 where the error is NaN. Changes the errors."""
    _regress(outputs, errors, found.shape[2])
    for t in range(PREDICTED):
        for i in range(found.shape[2]):
            mass, total = _mixture(outputs, errors[t, i], t, i)
            found[t, row, i] = ONE if np.isnan(errors[t, i]) else total / mass + LEAST


@njit(cache=True, nogil=True, error_model="numpy")
def gradients(outputs: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """Of the negative log density, at the outputs and at the errors, which it changes."""
    count = errors.shape[1]
    at_outputs = np.empty(outputs.shape, outputs.dtype)
    at_errors = np.zeros(errors.shape, errors.dtype)
    mass, total = np.empty(count, errors.dtype), np.empty(count, errors.dtype)
    _regress(outputs, errors, count)
    for t in range(PREDICTED):
        for i in range(count):
            mass[i], total[i] = _mixture(outputs, errors[t, i], t, i)
        for c in range(COMPONENTS):
            at = 3 * (t * COMPONENTS + c)
            for i in range(count):
                weight, weight_root = _positive(outputs[at, i])
                excess, width_root = _positive(outputs[at + 2, i])
                width = FIRST_WIDTH * excess + NARROWEST
                gap = errors[t, i] - outputs[at + 1, i] - OFFSETS[c]
                density, bell = _student(gap, width)
                share = weight * density / (total[i] + LEAST * mass[i])
                pull = share * (ONE + ONE / DEGREES_OF_FREEDOM) * bell * gap / (width * width)
                at_weight = (weight / mass[i] - share) / weight_root
                at_width = (share - pull * gap) * FIRST_WIDTH * excess / (width * width_root)
                known = not np.isnan(gap)
                at_outputs[at, i] = at_weight if known else ZERO
                at_outputs[at + 1, i] = -pull if known else ZERO
                at_outputs[at + 2, i] = at_width if known else ZERO
                at_errors[t, i] += pull if known else ZERO
    for i in range(count):
        regressor = _regressor(errors[1, i])
        at_outputs[OUTPUTS - 1, i] = -at_errors[0, i] * regressor
        if regressor == errors[1, i]:
            at_errors[1, i] -= at_errors[0, i] * outputs[OUTPUTS - 1, i]
    return at_outputs, at_errors
