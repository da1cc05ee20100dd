"""The one policy by which dev trials set a threshold."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from samehand.core.arrays import Bools, Floats, Ints
from samehand.core.outcome import Outcome
from samehand.metrics import curves

# Doddington's rule: with 30 errors, a rate is known to within about 30%.
ERRORS_TO_RESOLVE = 30

# Set by hand.
BUNCHED = 0.1  # of the gap between the medians: genuine scores that close together are at a bound
NEIGHBOURS = 2.5  # profiles whose sizes differ by less than this factor share their trials
TAIL_SHARE = 0.25  # the most trials that count as the tail
TREND, FEWEST_TO_POOL = 1.64, 10  # standard errors that show one (p = 0.1); profiles to test it
# Chosen on development people of CMU, KMT and SapiMouse.
TAIL_PEOPLE_SHARE, TAIL_PEOPLE = 1 / 3, (1.3, 8)  # impostors in a tail to trust, and its limits
FREEDOM = 1.5  # degrees of it for each of them
LOOK_ALIKES = 2  # the most easily matched profiles of a size, which cannot raise it alone
CLEAR = 0.25  # of the gap between the medians: a space this wide sets the genuine scores apart


def threshold(genuine: Floats, impostor: Floats, far: float | None = None) -> float:
    """At the EER point of the scores, or else the lowest that keeps to `far`.

    Where the trials are too few to allow even one false acceptance, just above the best impostor
    would be far too lenient, so it is at least the EER point.
    """
    if far is None:
        return curves.eer_threshold(genuine, impostor)
    lowest = curves.far_threshold(impostor, far)
    if len(genuine) and len(impostor) * far < 1:
        return max(lowest, curves.eer_threshold(genuine, impostor))
    return lowest


def answered(tried: Outcome) -> Bools:
    """The impostor trials that have a score."""
    return tried.impostor & ~np.isnan(tried.score)


def by_size(sizes: Ints, rule: Callable[[float], float | Floats]) -> Floats:
    """For each profile, the rule's answer for the median size in its half octave."""
    classes, member = np.unique(_class_of(sizes), return_inverse=True)
    medians = (float(np.median(sizes[member == each])) for each in range(len(classes)))
    return np.array([rule(size) for size in medians])[member]


def pooled(tried: Outcome, sizes: Ints) -> Ints:
    """The sizes to go by: the median for all that are near it, unless the trials show a trend.

    Profiles are the units of that test, since some people are far more easily matched than others.
    """
    bad = np.flatnonzero(answered(tried))
    if not len(bad) or not np.ptp(sizes[tried.claim[bad]]):
        return sizes
    bad = bad[np.lexsort((tried.score[bad], tried.claim[bad]))]
    claims, first, count = np.unique(tried.claim[bad], return_index=True, return_counts=True)
    usual = np.sort(sizes[claims])[len(claims) // 2]
    close = near(sizes[claims], usual)
    high, size = tried.score[bad[first + count * 9 // 10]][close], np.log(sizes[claims][close])
    rank = np.sort(high).searchsorted(high)
    if close.sum() < FEWEST_TO_POOL or not np.ptp(size) or not np.ptp(rank):
        return sizes
    if abs(np.corrcoef(size, rank)[0, 1]) * math.sqrt(len(rank) - 1) > TREND:
        return sizes
    return np.where(near(np.maximum(sizes, 1), usual, 0), usual, sizes)


def _class_of(sizes: Ints | float) -> Floats:
    return np.asarray(np.floor(2 * np.log2(sizes)))


def near(sizes: Ints, size: float, fewest: int = 1) -> Bools:
    """The neighbours of a size, widened to the `fewest` nearest."""
    apart = np.maximum(sizes / size, size / sizes)
    # One sample shows no spread, which puts some systems' scores on quite another scale.
    found: Bools = (apart < NEIGHBOURS) & ((sizes == 1) == (size == 1))
    if found.sum() >= (fewest := min(fewest, len(sizes))):
        return found
    return np.asarray(apart <= np.partition(apart, fewest - 1)[fewest - 1])


@dataclass(frozen=True, eq=False)
class Tail:
    """Predicts the FAR of new impostors on profiles of one size, from a sample of impostors.

    People are the independent units. The sample's own quantile is too lenient: a new score exceeds
    the (k + 1)th highest of n with probability (k + 1) / (n + 1), and k counts people, not trials.
    """

    score: Floats  # of the impostor trials, descending
    maker: Ints
    weight: Floats  # adds up to 1
    is_alike: Bools  # whether the claimed profile is of the size's own class, and no look-alike's
    genuine: Floats  # ascending; may be empty
    best: float  # genuine score on a profile of any size
    peers: float  # impostors who were strangers to the model, each counted by their practice

    @classmethod
    def of(
        cls, tried: Outcome, own: Outcome, sizes: Ints, size: float, unseen: bool = True
    ) -> "Tail":
        """From the impostor trials of `tried` and the genuine ones of `own`, near this size.

        sizes: everyone's number of samples, impostors' too.
        """
        bad, claimed = np.flatnonzero(answered(tried)), sizes[own.claim]
        # Holding out one of two samples leaves a profile of one.
        good = own.genuine & ~np.isnan(own.score) & (claimed > 2)
        best, good = float(own.score[good].max(initial=-np.inf)), good & near(claimed, size, 0)
        bad = bad[near(sizes[tried.claim[bad]], size)]
        bad = bad[np.argsort(-tried.score[bad], kind="stable")]
        people, maker, trials = np.unique(tried.owner[bad], return_inverse=True, return_counts=True)
        # Each person counts once. But newcomers are easily told from the practised, so those with
        # fewer samples than the profile must not dilute those with as many.
        share = np.sqrt(np.minimum(sizes[people] / size, 1))
        weight = (share / share.sum() / trials)[maker]
        is_alike = _class_of(sizes[tried.claim[bad]]) == _class_of(size)
        for _ in range(LOOK_ALIKES):  # they show whom their owners resemble, not what size does
            is_alike &= ~np.isin(tried.claim[bad], tried.claim[bad[is_alike][:1]])
        genuine, peers = np.sort(own.score[good]), float(share @ share) * unseen
        return cls(tried.score[bad], maker, weight, is_alike, genuine, best, peers)

    def threshold(self, far: float, candidates: float = 1) -> float:
        """For a probe's best score on so many profiles, by Bonferroni's bound."""
        rate = far / candidates
        seen = curves.far_threshold(self.score[self._holding(rate) :][:1], 0)
        if self.is_alike.any():  # many neighbours must not hide a few profiles that score higher
            seen = np.maximum(seen, curves.far_threshold(self.score[self.is_alike], far))
        predicted = np.minimum(self._extrapolated(rate), self._ceiling(far))
        if candidates == 1:
            predicted = np.minimum(predicted, self._between())
        return float(np.maximum(seen, np.fmax.reduce([seen, predicted, self.floor(far)])))

    def _extrapolated(self, rate: float) -> float:
        """From the highest score that enough people exceed, along Student's t for their number."""
        from scipy.special import ndtri, stdtrit  # slow to import, and tables only name metrics

        enough = self._people >= np.clip(TAIL_PEOPLE_SHARE * self._people[-1], *TAIL_PEOPLE)
        count = 1 + max(self._holding(rate), min(int(enough.argmax()), self._holding(TAIL_SHARE)))
        if count >= len(self.score) or not np.isfinite(self.score[[0, count]]).all():
            return math.nan
        start, mass, people = self.score[count], self._mass[count - 1], self._people[count - 1]
        excess = self.weight[:count] @ (self.score[:count] - start) / mass
        z = -ndtri(mass)
        spread = excess / (math.exp(-z * z / 2) / math.sqrt(math.tau) / mass - z)  # as if normal
        here, there = -stdtrit(FREEDOM * people, [mass, rate * people / (people + 1)])
        return float(start + spread * (there - here))

    def floor(self, far: float) -> float:
        """A few impostors may all happen to be far off, so close in on the genuine scores.

        One stranger in n + 1 comes nearer than all n, and in a plane the share of them within a
        distance grows as its square.
        """
        left = math.sqrt(far * (self.peers + 1))
        if left >= 1 or not len(self.genuine):
            return math.nan
        own, other = self._medians
        return own - left * (own - other)

    def _ceiling(self, far: float) -> float:
        """Extrapolation must not run past all that a person can score, where that is safe.

        One stranger in n + 1 comes nearer than all n, and even a twin beats the best of g genuine
        scores only once in g + 1.
        """
        if far * (self.peers + 1) * (len(self.genuine) + 1) < 1 or not len(self.genuine):
            return math.inf
        own, other = self._medians
        is_bunched = self.genuine[-1] - own < BUNCHED * (own - other)  # as probabilities are
        found = own if is_bunched else self.best
        return found if found > self.score[0] else math.inf

    def _between(self) -> float:
        """Nor past the middle of a clear space between the impostors and most genuine scores."""
        if not len(self.genuine):
            return math.inf
        low, top = float(self.genuine[len(self.genuine) // 4]), float(self.score[0])
        own, other = self._medians
        is_clear = low - top > CLEAR * abs(own - other)
        return (low + top) / 2 if is_clear else math.inf

    @property
    def _medians(self) -> tuple[float, float]:
        return float(self.genuine[len(self.genuine) // 2]), float(self.score[self._holding(0.5)])

    def _holding(self, mass: float) -> int:
        """The position of the trial that takes the weight from the top past this."""
        return int(self._mass[:-1].searchsorted(mass * (1 + 1e-9), "right"))

    @cached_property
    def _mass(self) -> Floats:
        return np.cumsum(self.weight)

    @cached_property
    def _people(self) -> Floats:
        """Kish's effective number of people behind the trials down to each."""
        order, earlier = np.argsort(self.maker, kind="stable"), np.empty(len(self.maker))
        makers = self.maker[order]
        earlier[order] = np.arange(len(order)) - makers.searchsorted(makers)
        return self._mass**2 / np.cumsum(self.weight**2 * (2 * earlier + 1))


def unresolved(rate: str, target: float, count: int, things: str) -> list[str]:
    """A note if there are too few trials to tell whether a rate meets its target."""
    needed = math.ceil(ERRORS_TO_RESOLVE / target - 1e-9) if target else math.inf
    if count >= needed:
        return []
    advice = f"; that takes {needed:,}" if target else ""
    return [f"{count:,} {things} are too few to resolve {rate} = {100 * target:g}%{advice}."]
