"""Verifies people whose samples all have the same columns, as entries of one password do."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from samehand.algorithms.evidence.calibration import Calibrated, Prior, calibrated
from samehand.algorithms.keys.columns import Columns
from samehand.algorithms.keys.densities import Densities
from samehand.algorithms.keys.regression import GROUP_PEOPLE, OneVsRest
from samehand.algorithms.keys.rhythms import Rhythms
from samehand.algorithms.keys.timings import Timings, shared_text
from samehand.core.arrays import Floats, Ints, Rng, Rows
from samehand.errors import NotApplicable
from samehand.plugins.interfaces import Algorithm
from samehand.plugins.samples import Enrolment, Samples

# Chosen on the development data of CMU and MOBIKEY, and on simulated features.
HALF_LIFE_SHARE = 0.18  # of a person's samples: older ones weigh less
SHORTEST_HALF_LIFE = 10  # samples
# The weights of ColumnScores' scores. All but the first need other people.
TIMINGS, TIMINGS_ALONE = Prior((0.6, 2.5)), Prior((0.85,))
FEATURES, FEATURES_ALONE = Prior((0.3, 0.15, 2.0)), Prior((1.0,))

VALUES_PER_BLOCK = 1 << 20


@dataclass(frozen=True)
class FixedText(Algorithm):
    """One shared text, or any vector view: per-column likelihood ratios and a kernel classifier.

    Naive Bayes on kernel density estimates (John and Langley 1995) and one-vs-rest kernel ridge
    regression, fused by logistic regression.

    view: `timings`, or any view with one vector per sample.
    features: the view's columns to use, by name, number or range. By default, all but down-down
        times.
    """

    view: str = "timings"
    features: tuple[str, ...] = ()

    def fit(self, enrolment: Enrolment, rng: Rng) -> Calibrated:
        recordings = enrolment.samples.recordings
        view = Timings(shared_text(recordings)) if self.view == "timings" else self.view
        columns = Columns.fit(enrolment.samples, view, self.features)
        alone = enrolment.profiles == 1 and not enrolment.background
        fit = partial(ColumnScores.fit, columns, alone)
        return calibrated(enrolment, fit, _prior(columns, alone))


@dataclass(frozen=True, eq=False)
class ColumnScores:
    """The likelihood ratios of Rhythms or Densities, and the regression's evidence.

    Alone, only the first ratio.
    """

    columns: Columns
    alone: bool
    position: Ints  # each profile's number in training, or -1 if it had no values
    ratios: Rhythms | Densities | None = None  # None if nobody had values
    regression: OneVsRest | None = None

    @classmethod
    def fit(cls, columns: Columns, alone: bool, enrolment: Enrolment) -> "ColumnScores":
        everyone = enrolment.filled(GROUP_PEOPLE)
        x = columns(everyone.samples)
        present = ~np.isnan(x).all(axis=1)
        trained, users = np.unique(everyone.users[present], return_inverse=True)
        position = np.full(everyone.profiles, -1)
        position[trained] = np.arange(len(trained))
        if not len(trained):
            return cls(columns, alone, position)
        people, weights = _weighted(x[present], users)
        regression = None if alone else OneVsRest.fit(people, weights)
        if isinstance(columns.view, Timings):
            rhythms = Rhythms.fit(people, weights, columns.names)
            return cls(columns, alone, position, rhythms, regression)
        densities = Densities.fit(people, weights, columns.families)
        densities = replace(densities, cohort=None) if alone else densities
        return cls(columns, alone, position, densities, regression)

    def updated(self, enrolment: Enrolment, changed: Ints) -> "ColumnScores":
        if not (self.ratios and self.regression):
            raise NotApplicable("has nobody to compare with")
        x = self.columns(enrolment.samples)
        present = ~np.isnan(x).all(axis=1)
        position = np.append(self.position, np.full(enrolment.profiles - len(self.position), -1))
        changed = np.intersect1d(changed, enrolment.users[present])
        joining = changed[position[changed] < 0]
        position[joining] = position.max() + 1 + np.arange(len(joining))
        users = position[enrolment.users[present]]
        order = np.argsort(users, kind="stable")
        people, weights = _weighted(x[present][order], users[order])
        if not len(changed):
            return replace(self, position=position)
        ratios = self.ratios.updated(people, weights, position[changed])
        regression = self.regression.updated(people, weights, position[changed])
        return replace(self, position=position, ratios=ratios, regression=regression)

    def score(self, probes: Samples, claims: Ints) -> Floats:
        """Probes by claims by kinds of score."""
        x, trained = self.columns(probes), np.flatnonzero(self.position[claims] >= 0)
        kinds = len(_prior(self.columns, self.alone).weights)
        scores = np.full((len(probes), len(claims), kinds), np.nan)
        if not (self.ratios and len(trained)):
            return scores
        present, people = np.flatnonzero(~np.isnan(x).all(axis=1)), self.position[claims[trained]]
        step = max(VALUES_PER_BLOCK // (max(len(claims), GROUP_PEOPLE) * x.shape[1]), 1)
        for start in range(0, len(present), step):
            rows = present[start : start + step]
            parts = [self.ratios.score(x[rows], people)]
            if self.regression:
                parts.append(self.regression.evidence(x[rows], people))
            scores[np.ix_(rows, trained)] = np.dstack(parts)
        return scores


def _prior(columns: Columns, alone: bool) -> Prior:
    if isinstance(columns.view, Timings):
        return TIMINGS_ALONE if alone else TIMINGS
    return FEATURES_ALONE if alone else FEATURES


def _weighted(x: Floats, users: Ints) -> tuple[Rows, Rows]:
    """Each person's samples, and their weights."""
    people = Rows.by(x, users, users[-1] + 1)
    age = people.offsets[users + 1] - np.arange(len(users))
    half_life = np.maximum(HALF_LIFE_SHARE * people.sizes, SHORTEST_HALF_LIFE)[users]
    return people, Rows(0.5 ** (age / half_life), people.offsets)
