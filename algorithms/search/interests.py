"""`query-llr`: is a query nearer to what a person rightly asks or to what they should not?"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
from scipy import sparse

from samehand.algorithms.evidence.calibration import Calibration, Prior, calibrate, calibrated
from samehand.algorithms.evidence.held_out import Scored
from samehand.algorithms.evidence.ridge import leave_one_out
from samehand.algorithms.search.index import Sparse, paired
from samehand.algorithms.search.meaning import Space, found_by
from samehand.core.arrays import Bools, Floats, Ints, Rng, placed
from samehand.errors import InputError
from samehand.plugins.interfaces import Algorithm, Model
from samehand.plugins.samples import Enrolment, Graded, Samples

# Chosen on NFCorpus's profiles 14 to 21, and on Cranfield.
RIDGE = 1.0
# Past these sizes scores grow as a logarithm, so that one near repeat is not taken for certainty.
HISTORY_KNEE, REGRESSION_KNEE = 0.03, 0.3
COVERAGE_GAIN = 5  # on a document's share of what a history finds, over the mean share

# Set by hand.
MOST_EXAMPLES = 1000  # of history and of ratings for each profile, as regression is cubic in them
HISTORY_PRIOR, RATED_PRIOR = Prior((1.0, 0.25), (0, 0.3)), Prior((0.5, 0.5, 0.5), (0, 0.3, 0))


@dataclass(frozen=True)
class QueryLlr(Algorithm):
    """Likelihood ratios from a query's closeness to a profile's past and rated queries.

    The mean cosine with the history after pseudo-relevance feedback, how far the history has found
    the same documents, and kernel ridge regression of the ratings (Saunders, Gammerman and Vovk
    1998), fused by logistic regression.

    without: features to leave out: the `words` that a query finds, its `letters`, or the `ratings`.
    """

    without: tuple[Literal["words", "letters", "ratings"], ...] = ()

    def __post_init__(self) -> None:
        if {"words", "letters"} <= set(self.without):
            raise InputError("query-llr needs words or letters.")

    def fit(self, enrolment: Enrolment, rng: Rng) -> Model:
        graded, fit = enrolment.graded, partial(History.fit, self.without)
        side = np.sign(2 * graded.grades - (graded.levels - 1)) if graded else np.empty(0)
        if graded is None or "ratings" in self.without or not {-1, 1} <= set(side):
            return calibrated(enrolment, fit, HISTORY_PRIOR, discriminative=False)
        history = fit(enrolment)
        regression, left_out = _regression(history.space, enrolment, graded)
        scores = np.column_stack([paired(history.score, graded.probes, graded.claims), left_out])
        scores, genuine = scores[side != 0], side[side != 0] > 0
        return Ratios(
            history,
            regression,
            rated=np.isin(np.arange(enrolment.profiles), graded.claims),
            both=calibrate([Scored(scores, genuine)], RATED_PRIOR),
            history_only=calibrate([Scored(scores[:, :2], genuine)], HISTORY_PRIOR),
        )


@dataclass(frozen=True, eq=False)
class History:
    """Two scores: the mean cosine with a profile's queries, and its coverage of what is found."""

    space: Space
    means: Sparse  # of each profile's queries
    coverage: Sparse  # profiles by documents: the logarithm of how often its queries find each

    @classmethod
    def fit(cls, without: tuple[str, ...], enrolment: Enrolment) -> "History":
        return cls.of(Space.of(enrolment, without), enrolment)

    @classmethod
    def of(cls, space: Space, people: Enrolment) -> "History":
        means = _means(space.sides(people.samples)[1], people)
        shares = _means(found_by(people.samples, space.view.index), people)
        return cls(space, means, (COVERAGE_GAIN * shares.shape[1] * shares).log1p())

    def updated(self, enrolment: Enrolment, changed: Ints) -> "History":
        people, known = enrolment.only(changed), self.means.shape[0]
        new = History.of(self.space, replace(people, samples=people.samples.apart()))
        rows = placed(np.arange(known), changed, known + np.arange(len(changed)))
        pairs = (self.means, new.means), (self.coverage, new.coverage)
        return History(self.space, *(sparse.vstack(pair, format="csr")[rows] for pair in pairs))

    def score(self, probes: Samples, claims: Ints) -> Floats:
        cosines = _products(self.space.sides(probes)[0], self.means[claims])
        covered = np.nan * cosines
        if "words" not in self.space.without:
            own = self.coverage[claims]  # less its mean, as a longer history covers more by chance
            covered = _products(found_by(probes, self.space.view.index), own) - own.mean(axis=1)
        return np.dstack([np.arcsinh(cosines / HISTORY_KNEE), covered])


@dataclass(frozen=True, eq=False)
class Ratios:
    history: History
    regression: Sparse  # of each profile: a weighted sum of its past and rated queries
    rated: Bools  # the profiles that have a regression
    both: Calibration
    history_only: Calibration

    def score(self, probes: Samples, claims: Ints) -> Floats:
        past = self.history.score(probes, claims)
        fitted = _products(self.history.space.sides(probes)[0], self.regression[claims])
        both = self.both(np.dstack([past, np.arcsinh(fitted / REGRESSION_KNEE)]))
        return np.where(self.rated[claims], both, self.history_only(past))


def _products(probes: Sparse, profiles: Sparse) -> Floats:
    """NaN where either row is empty."""
    answered = np.outer(np.diff(probes.indptr) > 0, np.diff(profiles.indptr) > 0)
    return np.where(answered, (probes @ profiles.T).toarray(), np.nan)


def _means(rows: Sparse, people: Enrolment) -> Sparse:
    """Of each profile's rows that are not empty."""
    asked = np.maximum(np.bincount(people.users, np.diff(rows.indptr) > 0), 1)
    return _by_profile(1 / asked[people.users], people.users, people.profiles) @ rows


def _regression(space: Space, enrolment: Enrolment, graded: Graded) -> tuple[Sparse, Floats]:
    """Of each profile's grades, with its history as the top grade.

    Also gives each rated query's leave-one-out score.
    """
    sides = zip(space.sides(enrolment.samples), space.sides(graded.probes), strict=True)
    left, right = (sparse.vstack(side, format="csr") for side in sides)
    past, owners = len(enrolment.users), np.concatenate([enrolment.users, graded.claims])
    target = np.concatenate([np.ones(past), 2 * graded.grades / (graded.levels - 1) - 1])
    weights, left_out = np.zeros(len(target)), np.full(len(target), np.nan)
    for profile in np.unique(graded.claims):
        own = np.flatnonzero((owners == profile) & (np.diff(left.indptr) > 0))
        own = np.concatenate([own[own < past][-MOST_EXAMPLES:], own[own >= past][-MOST_EXAMPLES:]])
        if len(own):
            kernel = (left[own] @ right[own].T).toarray()
            weights[own], left_out[own] = leave_one_out(kernel, target[own], RIDGE)
    sums = _by_profile(weights, owners, enrolment.profiles) @ right
    return sums, np.arcsinh(left_out[past:] / REGRESSION_KNEE)


def _by_profile(weights: Floats, owners: Ints, profiles: int) -> Sparse:
    return sparse.csr_array((weights, (owners, np.arange(len(owners)))), (profiles, len(owners)))
