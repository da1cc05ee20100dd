"""Tests whether systems differ, on the same trials and the same draws of people."""

import math
from collections.abc import Sequence

from samehand.metrics.summary import Summary, metric


def difference(first: Summary, second: Summary, name: str) -> float | None:
    """The two-sided p-value of a difference in one metric; None if it has no replicates."""
    from scipy import special  # slow to import

    from samehand.metrics.intervals import standard_error

    ours, theirs = first.values.get(name), second.values.get(name)
    if ours is None or theirs is None or not all(name in s.replicates for s in (first, second)):
        return None
    units = int(min(first.replicates[name][0], second.replicates[name][0]))
    gaps = (first.replicates[name] - second.replicates[name])[1:]
    error = standard_error(gaps, units)
    if error is None:
        return None
    # Curves are redrawn in bins. A gap too fine for those to see has no known spread.
    gap = min(abs(ours - theirs), abs(float(gaps[0])))
    if gap < 1e-12:
        return 1.0
    if error < 1e-12:  # everyone differs by the same amount, which leaves only the sign test
        return 0.5 ** (units - 1)
    return 2 * float(special.stdtr(units - 1, -gap / error))


def beaten(summaries: Sequence[Summary], name: str) -> list[float | None]:
    """Per system, the p-value of being worse than the best: 1 for the best, None without a test.

    Any system could have come first, so Bonferroni's correction counts every pair.
    """
    sign = 1 if metric(name).lower_is_better else -1
    losses = {each: sign * v for each in summaries if (v := each.values.get(name)) is not None}
    if not losses:
        return [None] * len(summaries)
    best, pairs = min(losses, key=losses.__getitem__), max(math.comb(len(losses), 2), 1)
    chances = [difference(each, best, name) for each in summaries]
    return [None if chance is None else min(chance * pairs, 1.0) for chance in chances]
