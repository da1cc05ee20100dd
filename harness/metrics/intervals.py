"""Turns the spread of a metric's replicates into a 95% interval."""

import math

import numpy as np
from scipy import special

from samehand.core.arrays import Floats
from samehand.metrics.bootstrap import Replicates

TAIL = 0.025


def standard_error(values: Floats, units: int) -> float | None:
    """Of replicates, the first of which is the data itself. None if they cannot tell."""
    drawn = values[1:][np.isfinite(values[1:])]
    if units < 2 or len(drawn) < 2:
        return None
    return float(drawn.std()) * math.sqrt(units / (units - 1))


def interval(value: float, replicates: Replicates, is_rate: bool) -> tuple[float, float] | None:
    """Percentiles of the replicates would run narrow for low rates and few people."""
    units, trials = replicates.units, replicates.trials
    error = standard_error(replicates.values, units)
    if error is None:
        return None
    student = float(special.stdtrit(units - 1, 1 - TAIL))
    if not (is_rate and 0 <= value <= 1):
        floor = 0.0 if np.nanmin(replicates.values) >= 0 else -math.inf
        margin = student * error
        return (max(value - margin, floor), value + margin) if error > 1e-12 else None
    # `step` is what one independent error adds to the rate. Few errors say little about how they
    # bunch in people, so one more bunch is assumed, of the root of a person's trials.
    step = 1 / math.sqrt(units * trials)
    if 1e-12 < value < 1 - 1e-12:
        # A mean of two rates can vary a quarter as much as a plain count; less than that is luck.
        seen = max(error**2 / (value * (1 - value)), 1 / (4 * trials))
        bunches = min(value, 1 - value) / seen
        step = max(seen, (bunches * seen + step) / (bunches + 1))
    # Clopper and Pearson's bounds at the effective number of trials, after Korn and Graubard.
    effective = (float(special.ndtri(1 - TAIL)) / student) ** 2 / step
    hits, misses = value * effective, (1 - value) * effective
    low = special.betaincinv(hits, misses + 1, TAIL) if hits else 0.0
    high = special.betaincinv(hits + 1, misses, 1 - TAIL) if misses else 1.0
    return min(float(low), value), max(float(high), value)
