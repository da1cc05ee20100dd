"""Kernel ridge regression on the channels that a probe and a profile both have."""

from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from samehand.algorithms.keys.regression import GROUP_PEOPLE
from samehand.algorithms.phone.cells import EVENTS, Cells
from samehand.algorithms.phone.summaries import Events
from samehand.algorithms.phone.whitened import Whitened
from samehand.core.arrays import Floats, Ints, Rows, placed

SHARES = (np.arange(33) + 0.5) / 33  # of a column's values, at which its ranks are kept
NORMAL_SCORES = np.array([NormalDist().inv_cdf(share) for share in SHARES])
Key = tuple[int, int]  # a group of people, and a set of channels
Regression = Whitened | Cells


@dataclass(frozen=True, eq=False)
class Regressions:
    """One for each group of people and set of channels, among those of them who have that set.

    So a trial is judged as if nobody had recorded what either side lacks. A set has a bit for
    each channel. Sets that no profile has are fitted when a probe first needs them.
    """

    learner: ClassVar[type[Regression]] = Whitened
    run: ClassVar[int] = 1  # of neighbouring columns that hold one measure

    knots: Floats  # measures by quantiles, which turn values into normal scores
    channels: Ints  # each column's bit
    emphasis: Floats  # of each column
    people: Rows  # each person's samples, as normal scores
    groups: int  # person i is in group i % groups
    fitted: dict[Key, Regression]

    @classmethod
    def fit(cls, people: Rows, channels: Ints, emphasis: Floats) -> "Regressions":
        x, groups = people.values, -(-len(people) // GROUP_PEOPLE)
        measures = x.T.reshape(x.shape[1] // cls.run, cls.run * len(x))
        knots = Events(np.zeros(measures.shape[1], int), 1).quantiles(measures, SHARES)[:, 0]
        nobody = Rows(np.empty((0, x.shape[1]), np.float32), np.zeros(1, int))
        unfitted = cls(knots, channels, emphasis, nobody, groups, {})
        return unfitted.updated(people, np.arange(len(people)))

    def updated(self, people: Rows, changed: Ints) -> "Regressions":
        """From the samples of those who have changed. Only their groups are fitted again."""
        both = self.people + Rows(self._normal(people.values), people.offsets)
        order = placed(np.arange(len(self.people)), changed, np.arange(len(self.people), len(both)))
        stale = set((changed % self.groups).tolist())
        kept = {key: own for key, own in self.fitted.items() if key[0] not in stale}
        new = replace(self, people=both.take(order), fitted=kept)
        for person, own in enumerate(new._usable.tolist()):
            key = person % self.groups, own
            if key not in kept and (regression := new._regression(key)):
                kept[key] = regression
        return new

    def score(self, x: Floats, claims: Ints) -> Floats:
        """Rows of x by claims: about 1 for the claimed person and 0 for anybody."""
        x, scores = self._normal(x), np.full((len(x), len(claims)), np.nan)
        of_probe, group = self._sets(x), claims % self.groups
        for has in np.unique(of_probe):
            rows, shared = np.flatnonzero(of_probe == has), self._usable[claims] & has
            for key in set(zip(group.tolist(), shared.tolist(), strict=True)):
                if regression := self._regression(key):
                    asked, members = (group == key[0]) & (shared == key[1]), self._members(key)
                    own = x[rows][:, self.channels & key[1] > 0]
                    fitted = regression.score(own, members.searchsorted(claims[asked]))
                    scores[np.ix_(rows, asked)] = fitted - 1 / len(members)
        return scores

    def _normal(self, x: Floats) -> Floats:
        scores = np.full(x.shape, np.nan, np.float32)
        for measure in np.flatnonzero(~np.isnan(self.knots[:, 0])):
            knots, tie = np.unique(self.knots[measure], return_inverse=True)
            levels = np.bincount(tie, NORMAL_SCORES) / np.bincount(tie)
            own = slice(measure * self.run, (measure + 1) * self.run)
            scores[:, own] = np.interp(x[:, own].astype(np.float32), knots, levels)
        return np.where(np.isnan(x), np.float32("nan"), scores)

    def _sets(self, x: Floats) -> Ints:
        return np.asarray(np.bitwise_or.reduce(~np.isnan(x) * self.channels, axis=1))

    @cached_property
    def _recorded(self) -> Ints:
        """Each person's set."""
        sets = np.zeros(len(self.people), int)
        np.bitwise_or.at(sets, self.people.group, self._sets(self.people.values))
        return sets

    @cached_property
    def _usable(self) -> Ints:
        """The most of each person's set that someone else in their group has too."""
        sets = np.zeros(len(self.people), int)
        for group in range(self.groups):
            own = self._recorded[group :: self.groups]
            shared = own[:, None] & own * ~np.eye(len(own), dtype=bool)
            sets[group :: self.groups] = [
                max(set(row), key=int.bit_count) for row in shared.tolist()
            ]
        return sets

    @cached_property
    def _asked(self) -> dict[Key, Regression]:
        return dict(self.fitted)

    def _members(self, key: Key) -> Ints:
        people = np.arange(key[0], len(self.people), self.groups)
        return people.compress(self._recorded[people] & key[1] == key[1])

    def _regression(self, key: Key) -> Regression | None:
        if key[1] and key not in self._asked:
            people, columns = self.people.take(self._members(key)), self.channels & key[1] > 0
            own = Rows(people.values[:, columns], people.offsets)
            self._asked[key] = self.learner.fit(own, self.emphasis[columns])
        return self._asked.get(key)


@dataclass(frozen=True, eq=False)
class CellRegressions(Regressions):
    """Of the view Touches."""

    learner = Cells
    run = EVENTS
