"""Tests whether systems differ, on the same trials and the same draws of people.

A gap must also outlast refitting with other seeds, where a fit draws random numbers.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from samehand.core.arrays import Floats
from samehand.metrics.summary import Summary, metric

# Two fits of a model that sometimes fails agree too often to show how much it varies.
FEWEST_FITS, MOST_FITS = 3, 8
NO_GAP = 1e-12
Pair = tuple[Summary, Summary]


@dataclass(frozen=True)
class Test:
    p: float | None  # of being worse than the rival; None without a test, or while it is unsettled
    fits_needed: int = 0  # of each random system, before it can be settled
    rival: int = 0
    metric: str = ""
    doubt: Literal["", "refit failed", "seed noise"] = ""  # why a gap over people earns no star
    better: bool = False  # significantly, than the reference
    bounds: tuple[float, float] | None = None  # of its value less the rival's


@dataclass(frozen=True)
class _Gap:
    """A difference under Welch's test, with Satterthwaite's degrees of freedom."""

    estimates: tuple[float, ...]  # the test takes the least, and the interval holds them all
    sources: tuple[tuple[float, int], ...]  # variance and degrees of freedom; people come first

    @cached_property
    def _spread(self) -> tuple[float, float]:
        variance = sum(part for part, _ in self.sources)
        if variance < NO_GAP**2:
            return 0, 1
        return math.sqrt(variance), variance**2 / sum(v**2 / free for v, free in self.sources)

    @cached_property
    def p(self) -> float:
        from scipy import special  # slow to import

        if (size := max(min(self.estimates), -max(self.estimates))) < NO_GAP:
            return 1.0
        error, freedom = self._spread
        if not error:  # everyone differs by the same amount: only the sign test is left
            return 0.5 ** self.sources[0][1]
        return 2 * float(special.stdtr(freedom, -size / error))

    def bounds(self, level: float) -> tuple[float, float]:
        from scipy import special

        error, freedom = self._spread
        margin = error * float(special.stdtrit(freedom, 1 - level / 2))
        low, high = min(self.estimates) - margin, max(self.estimates) + margin
        return (low, high) if self.p < level else (min(low, 0), max(high, 0))

    def adding(self, *sources: tuple[float, int]) -> "_Gap":
        return replace(self, sources=self.sources + sources)


def beaten(
    summaries: Sequence[Summary], name: str, level: float = 0.05, reference: int | None = None
) -> list[Test]:
    """Each system's test against the `reference`, or else the best; the better of two has p = 1.

    Any system could have come first, so for the best Bonferroni's correction counts every pair.
    """
    sign = 1 if metric(name).lower_is_better else -1
    losses = {i: sign * v for i, s in enumerate(summaries) if (v := s.values.get(name)) is not None}
    if not losses or reference not in (None, *losses):
        return [Test(None)] * len(summaries)
    rival = min(losses, key=losses.__getitem__) if reference is None else reference
    pairs = max(math.comb(len(losses), 2), 1) if reference is None else 1
    tests = []
    for index, summary in enumerate(summaries):
        test = _tested((summary, summaries[rival]), name, level / pairs)
        p, better = None if test.p is None else min(test.p * pairs, 1.0), False
        if losses.get(index, math.inf) <= losses[rival]:
            better = p is not None and p < level
            p = 1.0 if name in summary.replicates else None
        tests.append(Test(p, test.fits_needed, rival, name, test.doubt, better, test.bounds))
    return tests


def _tested(both: Pair, name: str, level: float) -> Test:
    """The two-sided test of a difference."""
    if not (gap := _over_people(both, name)):
        return Test(None)
    if all(name in summary.by_seed for summary in both):
        # A seed deals the same people to both systems, so seeds are paired too.
        gaps = np.subtract(both[0].by_seed[name], both[1].by_seed[name])
        whole = gap.adding((float(gaps.var(ddof=1)) / len(gaps), len(gaps) - 1))
        if len(gaps) < FEWEST_FITS and whole.p < level and any(s.seed_noise for s in both):
            return Test(None, fits_needed=FEWEST_FITS)
        return _settled(gap, whole, level)
    if gap.p >= level or not any(summary.seed_noise for summary in both):
        return _settled(gap, gap, level)
    if all(math.isfinite(summary.seed_noise) for summary in both):
        noisy = [s for s in both if s.seed_noise]
        noise = sum(s.seed_noise**2 * float(np.nanvar(s.replicates[name][2:])) for s in noisy)
        [(variance, freedom)] = gap.sources
        if (bounded := replace(gap, sources=((variance + noise, freedom),))).p < level:
            return _settled(gap, bounded, level)
    return _over_refits(both, name, gap, level)


def _settled(people: _Gap, whole: _Gap, level: float) -> Test:
    """Both must find the gap: the test over people, and the one that adds seeds."""
    if whole is people:
        return Test(people.p, bounds=people.bounds(level))
    lows, highs = zip(people.bounds(level), whole.bounds(level), strict=True)
    lost = people.p < level <= whole.p
    bounds = min(lows), max(highs)
    return Test(max(people.p, whole.p), doubt="seed noise" if lost else "", bounds=bounds)


def _over_people(both: Pair, name: str) -> _Gap | None:
    """For a paired t-test; None if the metric has no replicates."""
    first, second = both
    ours, theirs = first.values.get(name), second.values.get(name)
    if ours is None or theirs is None or not (people := _people([first], [second], name)):
        return None
    # Curves are redrawn in bins. A gap too fine for those to see has no known spread.
    binned = first.replicates[name][1] - second.replicates[name][1]
    return _Gap((ours - theirs, float(binned)), (people,))


def _over_refits(both: Pair, name: str, first_fits: _Gap, level: float) -> Test:
    """Tests the means of ever more fits, until it succeeds or no longer can."""
    for count in range(FEWEST_FITS, MOST_FITS + 1):
        if any(s.seed_noise and len(s.refits) < count - 1 for s in both):
            return Test(None, fits_needed=count)
        ours, theirs = ([s, *s.refits][:count] for s in both)
        if not (people := _people(ours, theirs, name)):  # a refit had no value
            return Test(None, doubt="refit failed")
        values = [np.array([fit.values[name] for fit in fits], float) for fits in (ours, theirs)]
        mean = float(values[0].mean() - values[1].mean())
        # Refits that reverse the gap do not support it.
        gap = _Gap((mean,) if mean * first_fits.estimates[0] > 0 else (mean, 0), (people,))
        variances = [float(own.var(ddof=1)) for own in values if len(own) > 1]
        now, at_most = (
            gap.adding(*((variance / n, n - 1) for variance in variances))
            for n in (count, MOST_FITS)
        )
        if now.p < level or at_most.p >= level:
            break
    return _settled(first_fits, now, level)


def _people(
    first: Sequence[Summary], second: Sequence[Summary], name: str
) -> tuple[float, int] | None:
    """The variance of the gap between two systems' mean fits, and its degrees of freedom."""
    from samehand.metrics.intervals import standard_error  # imports SciPy

    if not all(name in fit.replicates for fit in (*first, *second)):
        return None
    units = int(min(fit.replicates[name][0] for fit in (*first, *second)))
    ours, theirs = (_mean([fit.replicates[name][1:] for fit in s]) for s in (first, second))
    error = standard_error(ours - theirs, units)
    return None if error is None else (error**2, units - 1)


def _mean(fits: list[Floats]) -> Floats:
    return fits[0] if len(fits) == 1 else np.mean(fits, axis=0)
