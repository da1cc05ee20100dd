"""The detectors of Goharian and Ma 2005, and the baseline that their metrics call for."""

from dataclasses import dataclass
from itertools import combinations
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.special import expit

from samehand.algorithms.search.index import paired
from samehand.algorithms.search.overlap import FEATURES, Profiles
from samehand.core.arrays import Floats, Ints, Rng
from samehand.core.ranges import Count, Fraction
from samehand.errors import NotApplicable, unknown
from samehand.plugins import clock
from samehand.plugins.interfaces import Algorithm
from samehand.plugins.samples import Enrolment, Samples

DOCUMENTS, TERMS = 10, 20  # of relevance feedback; set by hand
LEVELS, L4_GRADE = 5, 1  # grades count from 0 for L5
WITHIN_GRADE = 0.99  # the most that margins add, so that they never reach the next grade


@dataclass(frozen=True)
class Rf2(Algorithm):
    """Warns by the share of a query and its feedback that the profile lacks."""

    compared_by_default = True
    documents: Count = DOCUMENTS
    terms: Count = TERMS
    alpha: Fraction = 0.5  # the query's weight against its feedback's
    beta: Fraction = 0.5  # how much a word that is only in the profile's feedback counts as absent

    def fit(self, enrolment: Enrolment, rng: Rng) -> "Warnings":
        weights = np.kron([self.alpha, 1 - self.alpha], [1, 0, self.beta])
        return Warnings(Profiles.of(enrolment, self.documents, self.terms), weights)


@dataclass(frozen=True, eq=False)
class Warnings:
    profiles: Profiles
    weights: Floats

    def score(self, probes: Samples, claims: Ints) -> Floats:
        return np.asarray(1 - (self.profiles.features(probes, claims) * self.weights).sum(axis=-1))


@dataclass(frozen=True)
class Smo(Algorithm):
    """Predicts a query's level from RF2's features, by a linear SVM for each pair of levels."""

    compared_by_default = True
    documents: Count = DOCUMENTS
    terms: Count = TERMS
    features: tuple[str, ...] = FEATURES
    c: Annotated[float, Meta(gt=0, le=1000)] = 1.0

    def __post_init__(self) -> None:
        for feature in self.features or [""]:
            if feature not in FEATURES:
                raise unknown("smo feature", feature, FEATURES)

    def fit(self, enrolment: Enrolment, rng: Rng) -> "Votes":
        profiles, graded = Profiles.of(enrolment, self.documents, self.terms), enrolment.graded
        if graded is None:
            raise NotApplicable("needs rated queries to learn from")
        columns = [FEATURES.index(feature) for feature in self.features]
        x = paired(profiles.features, graded.probes, graded.claims)[:, columns]
        known = ~np.isnan(x).any(axis=1)
        if len(np.unique(graded.grades[known])) < 2:
            raise NotApplicable("needs queries rated on two different levels")
        with clock.paused():  # slow to import
            from sklearn.svm import SVC

        svm = SVC(C=self.c, kernel="linear").fit(x[known], graded.grades[known])
        # Turned so that a positive margin is for the higher grade; SVC does that for one pair only.
        sign = 1 if len(svm.classes_) == 2 else -1
        weights = np.zeros((len(svm.intercept_), len(FEATURES)))
        np.add.at(weights.T, columns, sign * svm.coef_.T)
        pairs = np.array(list(combinations(svm.classes_, 2)))
        return Votes(profiles, pairs, weights, sign * svm.intercept_, _between(graded.levels))


@dataclass(frozen=True, eq=False)
class Votes:
    """The score's whole part is the grade with most votes. The margins order a grade's trials."""

    profiles: Profiles
    pairs: Ints
    weights: Floats
    biases: Floats
    threshold: tuple[float, ...]

    def score(self, probes: Samples, claims: Ints) -> Floats:
        x = self.profiles.features(probes, claims)
        margins = (x[..., None, :] * self.weights).sum(axis=-1) + self.biases
        winners = np.where(margins >= 0, self.pairs[:, 1], self.pairs[:, 0])
        votes = (winners[..., None] == np.arange(len(self.threshold) + 1)).sum(axis=-2)
        return np.asarray(votes.argmax(axis=-1) + WITHIN_GRADE * expit(margins.mean(axis=-1)))


@dataclass(frozen=True)
class AlwaysL4(Algorithm):
    """Calls every query misuse, which the off-topic paper's recall scores at 100%."""

    compared_by_default = True

    def fit(self, enrolment: Enrolment, rng: Rng) -> "Constant":
        if enrolment.graded is None or enrolment.graded.levels != LEVELS:
            raise NotApplicable("needs queries rated on five levels")
        return Constant(L4_GRADE, _between(enrolment.graded.levels))


@dataclass(frozen=True)
class Constant:
    grade: int
    threshold: tuple[float, ...]

    def score(self, probes: Samples, claims: Ints) -> Floats:
        return np.full((len(probes), len(claims)), float(self.grade))


def _between(levels: int) -> tuple[float, ...]:
    return tuple(map(float, range(1, levels)))
