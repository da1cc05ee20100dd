"""The bins of the histogram of scores, which outliers must not squash."""

import numpy as np

from samehand.core.arrays import Floats
from samehand.metrics.curves import Curve

BINS = 40
TAIL, BULK = 0.002, 0.05  # of each class, left off either end
HUGE = 1e300  # scores past this are drawn as if infinite


def _span(curve: Curve, tail: float) -> list[float]:
    """The lowest and highest score without this share at either end of each class, if any."""
    sides = (s[slice(*s.searchsorted([-HUGE, HUGE]))] for s in (curve.genuine, curve.impostor))
    ends = [s[at] for s in sides if len(s) for at in (int(tail * len(s)), ~int(tail * len(s)))]
    return [min(ends), max(ends)] if ends else []


def bin_edges(curve: Curve) -> Floats:
    """Empty if no score is finite."""
    if not (span := _span(curve, TAIL)):
        return np.empty(0)
    (low, high), (start, end) = span, _span(curve, BULK)
    if start < end:  # a long tail must not squash the bulk either
        low, high = max(low, 2 * start - end), min(high, 2 * end - start)
    margin = max((high - low) / BINS / 2, 1e-9 * abs(high)) if high > low else max(abs(high), 1)
    return np.linspace(low - margin, high + margin, BINS + 2)


def landmarks(curve: Curve) -> Floats:
    """The histogram depends only on these values, and on which scores lie between them."""
    return np.array([-HUGE, HUGE, *_span(curve, TAIL), *_span(curve, BULK), *bin_edges(curve)])
