"""Measures a score against those that the same probe gets from other people's profiles."""

from dataclasses import dataclass

import numpy as np

from samehand.algorithms.evidence.people import evenly, joined, only
from samehand.core.arrays import Bools, Floats, Ints, Rng
from samehand.core.samples import Enrolment, Samples
from samehand.plugins.interfaces import Algorithm, Model

FEWEST_RIVALS = 3


@dataclass(frozen=True)
class AgainstCohort(Algorithm):
    """Standard scores among at most `size` background people, or else other enrolled people."""

    algorithm: Algorithm
    size: int = 100

    def fit(self, enrolment: Enrolment, rng: Rng) -> Model:
        cohort, background = evenly(enrolment.profiles, self.size), enrolment.background
        if background and background.profiles > FEWEST_RIVALS:
            rivals = only(background, evenly(background.profiles, self.size))
            cohort = enrolment.profiles + np.arange(rivals.profiles)
            enrolment = joined(enrolment, rivals)
        model = enrolment.fit(self.algorithm)
        return Normalised(model, cohort) if len(cohort) > FEWEST_RIVALS else model


@dataclass(frozen=True, eq=False)
class Normalised:
    model: Model
    cohort: Ints

    def score(self, probes: Samples, claims: Ints) -> Floats:
        asked, column = np.unique(np.concatenate([claims, self.cohort]), return_inverse=True)
        scores = self.model.score(probes, asked)
        claimed, rivals = scores[:, column[: len(claims)]], scores[:, column[len(claims) :]]
        return standard_scores(claimed, rivals, np.isin(claims, self.cohort))


def standard_scores(scores: Floats, rivals: Floats, among_rivals: Bools) -> Floats:
    """Each probe's scores in standard deviations of its rivals' scores, without the claim's own."""
    known = ~np.isnan(rivals)
    filled, own = np.where(known, rivals, 0), np.where(among_rivals, scores, 0)
    count = known.sum(axis=1, keepdims=True) - among_rivals
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = (filled.sum(axis=1, keepdims=True) - own) / count
        variance = ((filled**2).sum(axis=1, keepdims=True) - own**2) / count - mean**2
        return np.asarray((scores - mean) / np.sqrt(np.maximum(variance, 1e-12)))
