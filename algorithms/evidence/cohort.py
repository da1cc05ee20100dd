"""Cohort normalisation: a score against those that the same probe gets from other profiles."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from samehand.core.arrays import Floats, Ints, Rng, evenly
from samehand.core.ranges import Count
from samehand.errors import NotApplicable
from samehand.plugins.interfaces import Algorithm, Model
from samehand.plugins.samples import Enrolment, Samples

SMALLEST_COHORT = 4  # people; set by hand
# The nearest scores lie close together, so beyond this many of their standard deviations a score
# grows only as a logarithm. Chosen on Aalto's first 1,000 people.
KNEE = 3.0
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

    def _normalised(self, scores: Floats, claims: Ints, others: Floats) -> Floats:
        # All claims share one sum, and each takes from it the score that must not count.
        surplus = np.where(np.isin(claims, self.cohort), scores, np.nan)
        if self.nearest and self.nearest < len(self.cohort):
            others = -np.sort(-others, axis=1)[:, : self.nearest + 1]
            surplus = np.fmax(surplus, others[:, -1:])
        count = (~np.isnan(others)).sum(axis=1, keepdims=True) - ~np.isnan(surplus)
        surplus = np.nan_to_num(surplus)
        with np.errstate(invalid="ignore", divide="ignore"):
            mean = (np.nansum(others, axis=1, keepdims=True) - surplus) / count
            variance = (np.nansum(others**2, axis=1, keepdims=True) - surplus**2) / count - mean**2
            z = (scores - mean) / np.sqrt(np.maximum(variance, ROUNDING))
        return np.asarray(KNEE * np.arcsinh(z / KNEE) if self.nearest else z)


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
