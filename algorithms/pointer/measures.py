"""What measures of pointer events are made of. Positions are complex numbers, in pixels."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samehand.core.arrays import Bools, Floats, Ints

MOVE, DOWN, UP, WHEEL, RIGHT_BUTTON = 0, 1, 2, 4, 3  # positions in POINTER_EVENTS and BUTTONS
LEVELS = 256
AMOUNT_LEVELS, SIGNED_LEVELS = 28, 24  # to a factor of e; set by hand, to fill the levels
Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Events:
    sample: Ints
    time: Floats
    place: Array
    kind: Ints
    button: Ints


class Classes(NamedTuple):
    """Which of `number` cases each value belongs to. Each case gets a stream of its own."""

    which: Array | int
    number: int


# A name, and values from 0 to LEVELS that are NaN where undefined. One quantity keeps its name
# when it is taken at several scales or divided into other classes.
Measure = tuple[str, Floats, Classes]
ALL = Classes(0, 1)


def by_size(values: Floats, *edges: float) -> Classes:
    return Classes(sum((values >= edge).view(np.uint8) for edge in edges), len(edges) + 1)


def by_heading(vectors: Array, sectors: int) -> Classes:
    turns = np.nan_to_num(np.angle(vectors)) / (2 * np.pi) + 1
    return Classes((turns * sectors + 0.5).astype(np.uint8) % sectors, sectors)


def amount(values: Floats) -> Floats:
    """Levels 4% apart, up to 9,000."""
    return AMOUNT_LEVELS * np.log1p(values)


def signed(values: Floats, unit: float) -> Floats:
    """Levels that are even within about one `unit` of 0, and logarithmic beyond."""
    return np.asarray(LEVELS // 2 + SIGNED_LEVELS * np.arcsinh(values / unit))


def heading(vectors: Array) -> Floats:
    return LEVELS // 2 + np.angle(vectors) * ((LEVELS // 2 - 1) / np.pi)


def only(condition: Bools, values: Array) -> Array:
    return np.where(condition, values, np.nan)


def before(values: Array, steps: int = 1) -> Array:
    shifted = np.full(len(values), np.nan, np.result_type(values, np.float32))
    shifted[steps:] = values[:-steps]
    return shifted


def after(values: Array) -> Array:
    return before(values[::-1])[::-1]


def change(values: Array, groups: Ints) -> Array:
    """The difference from the previous value of the same group."""
    return only(groups == before(groups), values - before(values))
