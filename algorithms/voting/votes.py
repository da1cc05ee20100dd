"""Voters that count the members' yes and no."""

from dataclasses import dataclass

import numpy as np

from samehand.core.arrays import Bools, Floats, Rng
from samehand.plugins.interfaces import Ballots, Voter


@dataclass(frozen=True, eq=False)
class Tally:
    """What each member's yes and no add to the score. An abstention adds nothing."""

    yes: Floats
    no: Floats
    threshold: float

    def combine(self, ballots: Ballots) -> Floats:
        points = np.where(ballots.votes == 1, self.yes, np.where(ballots.votes == 0, self.no, 0))
        return np.asarray(points.sum(axis=1))


@dataclass(frozen=True)
class Majority(Voter):
    """Accepts when more members say yes than no."""

    def fit(self, ballots: Ballots, genuine: Bools, rng: Rng) -> Tally:
        one = np.ones(ballots.votes.shape[1])
        return Tally(one, -one, threshold=1)


@dataclass(frozen=True)
class Weighted(Voter):
    """Weighs each vote by how much likelier it is for the genuine user than for an impostor."""

    def fit(self, ballots: Ballots, genuine: Bools, rng: Rng) -> Tally:
        def accepted(votes: Floats) -> Floats:
            return np.asarray((np.nansum(votes, 0) + 0.5) / (np.isfinite(votes).sum(0) + 1))

        hit, false_alarm = accepted(ballots.votes[genuine]), accepted(ballots.votes[~genuine])
        hit = np.maximum(hit, false_alarm)  # a member that is worse than chance gets no say
        yes, no = np.log(hit / false_alarm), np.log((1 - hit) / (1 - false_alarm))
        return Tally(yes, no, threshold=1e-9)  # a tie is not an acceptance
