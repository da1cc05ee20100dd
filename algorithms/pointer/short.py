"""A second scorer, for short enrolments of few people: they teach WCCN too little."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from samehand.algorithms.pointer.chunks import Chunks
from samehand.algorithms.pointer.codes import PointerCodes
from samehand.algorithms.pointer.shapes import Quantiles
from samehand.algorithms.pointer.two_covariance import Statistics, TwoCovariance
from samehand.core.arrays import Floats, Ints
from samehand.plugins.samples import Enrolment

# Chosen on the development splits of SapiMouse, Balabit and KMT, cut to several lengths.
MOST_CODES, MOST_PEOPLE = 50_000, 40  # beyond either, it adds nothing to WCCN
WEIGHT = 4  # it weighs as much as this many of the people


def is_short(enrolment: Enrolment, view: PointerCodes) -> bool:
    """Whether there are few people, and the usual one has few codes, in the background too."""
    whole = enrolment.whole or enrolment
    everyone = whole.filled()
    members = everyone.samples.members
    sizes = everyone.samples.recordings.view(view).sizes[members.values]
    totals = np.bincount(everyone.users[members.group], sizes)
    groups = [group[group > 0] for group in np.split(totals, [whole.profiles])]
    usual = max(np.median(group) for group in groups if len(group))
    return bool(usual <= MOST_CODES and np.count_nonzero(totals) <= MOST_PEOPLE)


@dataclass(frozen=True, eq=False)
class Short:
    quantiles: Quantiles
    model: TwoCovariance
    share: float  # of the fused ratio
    excess: Floats  # by person: the best ratio of another's enrolment on their profile, if above 0

    @classmethod
    def fit(cls, chunks: Chunks, quantiles: Quantiles) -> "Short":
        found = Statistics.of(chunks.codes, quantiles)
        model = TwoCovariance.fit(found, chunks.users, chunks.people)
        people, starts = np.unique(chunks.users, return_index=True)
        # People who share a recorder that the rest do not would pass for each other.
        wholes = Statistics(*(np.add.reduceat(each, starts) for each in (found.sums, found.counts)))
        ratios, excess = model.log_ratios(wholes, people), np.zeros(chunks.people)
        excess[people] = ratios.max(axis=0, initial=0, where=people[:, None] != people)
        return cls(quantiles, model, WEIGHT / (WEIGHT + len(people)), excess)

    def updated(self, people: Iterable[Ints], changed: Ints) -> "Short":
        model = self.model.updated(Statistics.of(people, self.quantiles), changed)
        excess = np.pad(self.excess, (0, len(model.profiles) - len(self.excess)))
        return replace(self, model=model, excess=excess)

    def log_ratios(self, probes: Iterable[Ints], claims: Ints) -> Floats:
        ratios = self.model.log_ratios(Statistics.of(probes, self.quantiles), claims)
        return np.asarray(ratios - self.excess[claims])
