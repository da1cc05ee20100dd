"""Open-set identification: a probe names its top candidate, if that one is accepted at all."""

from dataclasses import dataclass

import numpy as np

from samehand.core.arrays import Bools, Floats, Ints
from samehand.core.outcome import Outcome
from samehand.errors import InputError
from samehand.metrics.bootstrap import Bootstrap, Replicates
from samehand.metrics.curves import comparable, highest_rejected, once_per_outcome
from samehand.metrics.separation import FrrAtFar, unresolved
from samehand.plugins.interfaces import Metric


@dataclass(frozen=True, eq=False)
class Searches:
    """One entry per probe. A probe is mated if its maker is among its candidates."""

    owner: Ints
    mated: Bools
    top: Floats
    accepted: Bools
    credit: Floats  # the share of the top score that is the true profile's


@once_per_outcome
def searches_of(outcome: Outcome) -> Searches | None:
    """None unless some probes were ranked and some are strangers'."""
    if not len(outcome.rivals) or outcome.thinning > 1:
        return None
    size, scores = int(outcome.probe.max(initial=0)) + 1, comparable(outcome.score)
    top, owner = np.full(size, -np.inf), np.full(size, -1)
    np.maximum.at(top, outcome.probe, scores)
    owner[outcome.probe] = outcome.owner
    at_top = scores == top[outcome.probe]
    tried, mates, accepted, tops, right = (
        np.bincount(outcome.probe[among], minlength=size)
        for among in (
            slice(None),
            outcome.genuine,
            outcome.accepted,
            at_top,
            at_top & outcome.genuine,
        )
    )
    kept = tried > 1  # a probe with one claim was verified, not searched for
    if mates[kept].all():
        return None
    return Searches(
        owner[kept], mates[kept] > 0, top[kept], accepted[kept] > 0, right[kept] / tops[kept]
    )


class Fnir(Metric):
    """The share of enrolled people's probes whose true profile is not both first and accepted."""

    def errors(self, searches: Searches, outcome: Outcome) -> tuple[Floats, Bools] | None:
        """Each probe's error, and which probes count."""
        missed = 1 - searches.credit * searches.accepted
        return (missed, searches.mated) if outcome.counts.any() else None

    def _counted(self, outcome: Outcome) -> tuple[Floats, Ints] | None:
        searches = searches_of(outcome)
        if not searches or not (found := self.errors(searches, outcome)) or not found[1].any():
            return None
        errors, among = found
        return errors[among], searches.owner[among]

    def measure(self, outcome: Outcome) -> float | None:
        counted = self._counted(outcome)
        return float(counted[0].mean()) if counted else None

    def resample(self, bootstrap: Bootstrap) -> Replicates | None:
        counted = self._counted(bootstrap.outcome)
        return bootstrap.mean(*counted) if counted else None


class Fpir(Fnir):
    """The share of strangers' probes that are accepted as somebody."""

    def errors(self, searches: Searches, outcome: Outcome) -> tuple[Floats, Bools] | None:
        return (searches.accepted * 1.0, ~searches.mated) if outcome.counts.any() else None


@dataclass(frozen=True)
class FnirAtFpir(Fnir):
    """FNIR at the lowest threshold whose FPIR is at or under a target, as in fnir_at_fpir_0.1."""

    fpir: float = 0.1

    def __post_init__(self) -> None:
        if not 0 <= self.fpir <= 1:
            raise InputError(f"An FPIR target is a fraction from 0 to 1, not {self.fpir:g}.")

    def errors(self, searches: Searches, outcome: Outcome) -> tuple[Floats, Bools] | None:
        rejected = highest_rejected(np.sort(searches.top[~searches.mated]), self.fpir)
        return 1 - searches.credit * (searches.top > rejected), searches.mated

    def resample(self, bootstrap: Bootstrap) -> Replicates | None:
        searches = searches_of(bootstrap.outcome)
        assert searches is not None
        # On each draw the threshold moves, so this is FRR at a FAR, with probes as trials and
        # with a miss as the lowest of scores.
        scores = np.where(searches.mated & (searches.credit < 1), np.nan, searches.top)
        grade, owner = searches.mated.astype(np.int8), searches.owner
        counts = np.zeros((bootstrap.outcome.people, 2, 2), int)
        probes = Outcome(counts, scores, owner, owner, grade=grade)
        return FrrAtFar(self.fpir).resample(Bootstrap(probes, bootstrap.seed))

    def caveats(self, outcome: Outcome) -> list[str]:
        searches = searches_of(outcome)
        strangers = int((~searches.mated).sum()) if searches else 0
        return unresolved("FPIR", self.fpir, strangers, "strangers' probes")
