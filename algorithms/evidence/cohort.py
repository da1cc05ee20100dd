"""Cohort normalisation: a score against those that the same probe gets from other profiles."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from samehand.algorithms.evidence.calibration import compressed
from samehand.core.arrays import Floats, Ints, Rng, evenly, positions
from samehand.core.corpus import NOBODY
from samehand.core.ranges import Count
from samehand.errors import NotApplicable
from samehand.plugins.interfaces import Algorithm, Model
from samehand.plugins.samples import Enrolment, Samples

SMALLEST_COHORT = 4  # people; set by hand
# The nearest scores lie close together, so beyond this many of their standard deviations a score
# grows only as a logarithm. Chosen on Aalto's first 1,000 people.
KNEE = 3.0
ENOUGH_ORIGINALS = 10  # from which a claim's copies leave its cohort too; chosen likewise
ROUNDING = 1e-12  # a variance
EXPONENTS = -50, 600  # whose sums stay finite


@dataclass(frozen=True, eq=False)
class TNorm:
    """T-norm (Auckenthaler, Carey and Lloyd-Thomas 2000), which is adaptive if only the probe's
    `nearest` best cohort scores count (Matějka et al. 2017). A claim is never its own cohort."""

    cohort: Ints  # profiles
    nearest: int | None = None
    originals: Ints | None = None  # if some members are augmented copies, whose each member is

    def __call__(
        self, scores: Floats, claims: Ints, others: Floats, makers: Ints | None = None
    ) -> Floats:
        """From probes by claims, and the `others`, probes by cohort.

        Held-out trials give each probe's maker, who attacks other profiles as if never enrolled,
        and so leaves the cohort with their copies.
        """
        usual = self._normalised(scores, claims, others)
        if makers is None:
            return usual
        originals = self.cohort if self.originals is None else self.originals
        unseen = np.where(makers[:, None] == originals, np.nan, others)
        return np.where(makers[:, None] == claims, usual, self._normalised(scores, claims, unseen))

    @cached_property
    def _owners(self) -> Ints:
        """Among a few people, a claim's copies are needed as the others who are most like it."""
        if self.originals is None or len(np.setdiff1d(self.originals, NOBODY)) < ENOUGH_ORIGINALS:
            return self.cohort
        return self.originals

    def _normalised(self, scores: Floats, claims: Ints, others: Floats) -> Floats:
        if not len(self.cohort):
            return np.full(scores.shape, np.nan)
        nearest = self.nearest or len(self.cohort)
        people, (count, total, squares) = _sums(others, self._owners, nearest)
        column = np.where(np.isin(claims, people), people.searchsorted(claims), -1)
        with np.errstate(invalid="ignore", divide="ignore"):
            mean = total / count
            spread = np.sqrt(np.maximum(squares / count - mean**2, ROUNDING))
            z = (scores - mean[:, column]) / spread[:, column]
        return compressed(z, KNEE) if self.nearest else np.asarray(z)


def _sums(scores: Floats, owners: Ints, nearest: int) -> tuple[Ints, Floats]:
    """The people in a cohort, and the count, sum and sum of squares of each probe's best scores.

    There is a column for each person, without their own scores, and a last one with everyone's.
    """
    order = np.argsort(-scores, axis=1)
    ranked = np.take_along_axis(scores, order, axis=1)
    known = ~np.isnan(ranked)
    ranked = np.where(known, ranked, 0)
    people, starts, person = np.unique(np.sort(owners), return_index=True, return_inverse=True)
    # Each of a person's own scores among the best gives its place to the next in rank.
    ranks = np.argsort(owners[order], axis=1, kind="stable")
    is_replaced = ranks - positions(person) < nearest
    further = np.pad(np.add.reduceat(is_replaced, starts, axis=1), ((0, 0), (0, 1)))
    last, sums = np.minimum(nearest + further, len(owners)) - 1, []
    for terms in (known, ranked, ranked**2):
        sums.append(np.take_along_axis(terms.cumsum(axis=1), last, axis=1))
        own = np.where(is_replaced, np.take_along_axis(terms, ranks, axis=1), 0)
        sums[-1][:, :-1] -= np.add.reduceat(own, starts, axis=1)
    return people, np.array(sums, float)


def soft_maximum(
    claims: Ints, cohort: Ints, others: Floats, sharpness: float, makers: Ints | None = None
) -> Floats:
    """Probes by claims: log-sum-exp of the cohort's scores but the claim's, and a score of 0.

    Subtracting it is cohort normalisation (Rosenberg et al. 1992). It needs Z-normed scores, and
    then works with a cohort of any size. The cohort ascends; the rest is as for TNorm.
    """
    terms = np.exp((sharpness * others).clip(*EXPONENTS))
    if makers is not None:
        terms[makers[:, None] == cohort] = 0
    # Sums from both ends leave each claim out without subtracting a term that dwarfs the rest.
    earlier = np.pad(terms.cumsum(axis=1), ((0, 0), (1, 0)))
    later = np.pad(terms[:, ::-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))
    low, high = (np.searchsorted(cohort, claims, side) for side in ("left", "right"))
    return np.asarray(np.log(1 + earlier[:, low] + later[:, high]) / sharpness)


@dataclass(frozen=True, eq=False)
class Normalised:
    """A model's scores, after T-norm against some of its own profiles."""

    model: Model
    norm: TNorm
    is_closed: bool = False  # if the cohort has the numbers that newcomers would get

    @property
    def rough(self) -> Any:
        return getattr(self.model, "rough", None)

    def updated(self, enrolment: Enrolment, changed: Ints) -> "Normalised":
        if self.is_closed:
            raise NotApplicable("numbers its background after the enrolled")
        return Normalised(enrolment.update(self.model, changed), self.norm)

    def score(self, probes: Samples, claims: Ints, makers: Ints | None = None) -> Floats:
        asked, column = np.unique(np.concatenate([claims, self.norm.cohort]), return_inverse=True)
        scores, others = np.hsplit(self.model.score(probes, asked)[:, column], [len(claims)])
        return self.norm(scores, claims, others, makers)


@dataclass(frozen=True)
class AgainstCohort(Algorithm):
    """T-norm against at most `size` background people, or else other enrolled people."""

    algorithm: Algorithm
    size: Count = 100
    nearest: Count | None = None  # as in TNorm

    def fit(self, enrolment: Enrolment, rng: Rng) -> Model:
        cohort, background = evenly(enrolment.profiles, self.size), enrolment.background
        if background and min(background.profiles, self.size) >= SMALLEST_COHORT:
            first, enrolment = enrolment.profiles, enrolment.filled(enrolment.profiles + self.size)
            norm = TNorm(np.arange(first, enrolment.profiles), self.nearest)
            return Normalised(enrolment.fit(self.algorithm), norm, is_closed=True)
        return t_normed(enrolment.fit(self.algorithm), cohort, self.nearest)


def t_normed(model: Model, cohort: Ints, nearest: int | None) -> Model:
    """The model itself if the cohort is too small."""
    return Normalised(model, TNorm(cohort, nearest)) if len(cohort) >= SMALLEST_COHORT else model
