"""Describes a stretch of codes by how each stream's distribution departs from everyone's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from samehand.algorithms.pointer.codes import STREAMS
from samehand.algorithms.pointer.measures import LEVELS
from samehand.core.arrays import Floats, Ints
from samehand.errors import NotApplicable

BINS = 32
COSINES = 8
PRIOR_COUNT = 2
# Smoother waves are measured with less noise. The last term is the stream's share of all codes.
TERM_WEIGHTS = np.append(np.arange(1, COSINES + 1), 2) ** -0.4
SEPARATION_POWER = 1.1  # for one chunk a person; it fades as the covariance becomes known
WAVES = np.cos(np.pi * np.outer(np.arange(BINS) + 0.5, np.arange(1, COSINES + 1)) / BINS)


def person_means(vectors: Floats, people: Ints) -> tuple[Floats, Ints]:
    """The mean of each person who has rows, and each row's position among those means."""
    _, starts, position, counts = np.unique(people, True, True, True)
    return np.add.reduceat(vectors, starts) / counts[:, None].astype(np.float32), position


@dataclass(frozen=True, eq=False)
class Shapes:
    """The first cosine coefficients of each stream's histogram over the population's quantiles."""

    bins: Ints  # of each code
    usual: Floats  # each stream's coefficients in the population
    centre: Floats
    scale: Floats  # 0 for a coefficient that never varies

    @classmethod
    def fit(cls, chunks: Sequence[Ints], people: Ints) -> "tuple[Shapes, Floats]":
        """Also gives the chunks' vectors. Coefficients that tell people apart weigh more."""
        counts = np.full(STREAMS * LEVELS, 1e-9)
        for start in range(0, len(chunks), 64):
            counts += np.bincount(np.concatenate(chunks[start : start + 64]), None, len(counts))
        shares = counts.reshape(STREAMS, LEVELS)
        shares = shares / shares.sum(axis=1, keepdims=True)
        quantile = ((shares.cumsum(axis=1) - shares / 2) * BINS).astype(int).clip(0, BINS - 1)
        bins = (np.arange(STREAMS)[:, None] * BINS + quantile).ravel().astype(np.uint16)
        usual = np.bincount(bins, shares.ravel(), STREAMS * BINS).reshape(STREAMS, BINS) @ WAVES
        unscaled = cls(bins, usual.astype(float), *np.empty((2, 0)))

        terms = unscaled._terms(chunks)
        means, position = person_means(terms, people)
        noise = (terms - means[position]).std(axis=0)
        varies = terms.std(axis=0) > 1e-6
        if not varies.any():
            raise NotApplicable("needs pointer events that differ from one another")
        # A stream that was seldom seen must not pass for a steady one.
        noise = np.where(varies, noise + 0.05 * terms.std(axis=0), np.inf)
        separation = means.var(axis=0) / noise**2
        power = SEPARATION_POWER * (len(means) / len(terms)) ** (1 / 3)
        weight = (separation + 0.02) ** power * np.tile(TERM_WEIGHTS, STREAMS)
        weight /= np.sqrt(np.mean(weight[varies] ** 2))
        scale = (weight / noise).astype(np.float32)
        shapes = replace(unscaled, centre=means.mean(axis=0), scale=scale)
        return shapes, shapes._scaled(terms)

    def of(self, chunks: Sequence[Ints]) -> Floats:
        return self._scaled(self._terms(chunks))

    def _terms(self, chunks: Sequence[Ints]) -> Floats:
        terms = np.empty((len(chunks), STREAMS, COSINES + 1), np.float32)
        for row, codes in zip(terms, chunks, strict=True):
            counts = np.bincount(self.bins.take(codes), None, STREAMS * BINS).reshape(STREAMS, BINS)
            total = counts.sum(axis=1, keepdims=True)
            row[:, :-1] = (counts @ WAVES - total * self.usual) / (total + PRIOR_COUNT)
            row[:, -1:] = np.sqrt(total / len(codes))
        return terms.reshape(len(chunks), -1)

    def _scaled(self, terms: Floats) -> Floats:
        return np.compress(self.scale > 0, (terms - self.centre) * self.scale, axis=1)
