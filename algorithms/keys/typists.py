"""Profiles of free text, scored by how well each predicts a probe's keystrokes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from samehand.algorithms.keys.decoding import Decoding
from samehand.algorithms.keys.keystrokes import (
    CONTEXT_NAMES,
    PREDICTED,
    Keystrokes,
    Strokes,
    latest,
)
from samehand.algorithms.keys.predictor import Embeddings, Predictor, add_rows
from samehand.core.arrays import Floats, Ints, Rows, evenly, placed
from samehand.errors import NotApplicable
from samehand.plugins.samples import Enrolment, Samples

# Chosen on Aalto's first 1,000 people and on BB-MAS's development samples.
ROUGH_CONTEXTS = [CONTEXT_NAMES.index(name) for name in ("key", "digram")]
ROUGH_WEIGHT, ROUGH_WIDTH = 0.4, 0.4  # of a context's mean residual; of a Cauchy density around it
STRAY_HOLDS = np.float32(0.1)  # the population's weight in a hold's density, beside the person's
RARE_KEY = 0.1, 0.5  # a key that profiles have n times on average weighs (n + first) / (n + second)
FEWEST_TO_UPDATE = 50  # typists; set by hand
# Set by hand, to bound the cost.
KEYS_PER_BLOCK, PEOPLE_PER_BLOCK, ROUGH_KEYS = 65_536, 32, 512


def _embedded(people: list[Strokes], predictor: Predictor) -> Embeddings:
    blocks = []
    for start in range(0, len(people), PEOPLE_PER_BLOCK):
        rows = Rows.of(people[start : start + PEOPLE_PER_BLOCK])
        blocks.append(predictor.embed(predictor.inputs(rows.values), rows.group, len(rows)))
    return Embeddings.join(blocks)


@dataclass(frozen=True, eq=False)
class Typists:
    predictor: Predictor
    embeddings: Embeddings
    enrolled: int  # any further embeddings only make up the cohort, and are claimed from -1 down
    weights: Floats  # of each context, as a keystroke's key

    @classmethod
    def of(cls, predictor: Predictor, own: list[Strokes], others: list[Strokes]) -> "Typists":
        """From each person's numbered keystrokes."""
        keys = np.concatenate([strokes["context"][:, 0] for strokes in own])
        seen = np.bincount(keys, minlength=len(predictor.effects)) / len(own)
        weights = (seen + RARE_KEY[0]) / (seen + RARE_KEY[1])
        return cls(predictor, _embedded(own + others, predictor), len(own), weights)

    def updated(self, enrolment: Enrolment, changed: Ints) -> "Typists":
        if self.embeddings.overall[: self.enrolled].any(axis=1).sum() < FEWEST_TO_UPDATE:
            raise NotApplicable("has too few typists for a cohort")
        people = [self.predictor.numbered(own) for own in latest(enrolment.only(changed))]
        both = Embeddings.join([self.embeddings, _embedded(people, self.predictor)])
        held = len(self.embeddings.overall)
        rows = placed(np.arange(self.enrolled), changed, held + np.arange(len(changed)))
        rows = np.append(rows, np.arange(self.enrolled, held))
        return replace(self, embeddings=both.take(rows), enrolled=enrolment.profiles)

    def rough(self, probes: Samples, claims: Ints) -> Floats:
        """With no network: how near the timings are to each profile's usual ones."""
        rows, embeddings = probes.rows(Keystrokes()), self.embeddings
        usual = embeddings.overall[claims, :PREDICTED].T[..., None]
        scores = np.full((len(probes), len(claims)), np.nan)
        for probe in np.flatnonzero(rows.sizes).tolist():
            query = self.predictor.inputs(self.predictor.numbered(rows[probe]))
            query = query.take(evenly(len(query.context), ROUGH_KEYS))
            entries = embeddings.index.take(query.context[:, ROUGH_CONTEXTS].T, axis=1)[claims]
            shifts = self._shifts.take(entries, axis=1).sum(axis=2)
            gaps = query.residual.T[:PREDICTED, None] - usual - ROUGH_WEIGHT * shifts
            scores[probe] = -np.nansum(np.log1p(np.square(gaps / ROUGH_WIDTH)), axis=(0, 2))
        scores[:, ~embeddings.overall[claims].any(axis=1)] = np.nan
        return scores

    @cached_property
    def _shifts(self) -> Floats:
        """Timings by entries: the mean residual in each."""
        return self.embeddings.entries[:, 1 : 1 + PREDICTED].T.copy()

    def score(self, probes: Samples, claims: Ints) -> Floats:
        """The mean log density of a probe's keystrokes, in which seldom enrolled keys weigh less.

        People change their grip, and hold some keys on purpose. So a hold may be the population's,
        which bounds the evidence that one gives against a claim.
        """
        rows, predictor = probes.rows(Keystrokes()), self.predictor
        keys, probe = predictor.inputs(predictor.numbered(rows.values)), rows.group
        totals, weights = np.zeros((len(probes), len(claims))), self.weights[keys.context[:, 0]]
        for start in range(0, len(probe), KEYS_PER_BLOCK):
            decoding = Decoding.of(predictor, keys.take(slice(start, start + KEYS_PER_BLOCK)))
            for at, some, (hold, up_down), usual in decoding.for_each(claims, self.embeddings):
                logs = np.log((hold + STRAY_HOLDS * usual[0]) * up_down)
                logs *= weights[start + at, None].astype(np.float32)
                add_rows(totals, probe[start + at], logs, some.start)
        totals[:, ~self.embeddings.overall[claims].any(axis=1)] = np.nan
        mass = np.where(rows.sizes, np.bincount(probe, weights, len(probes)), np.nan)
        return totals / mass[:, None]
