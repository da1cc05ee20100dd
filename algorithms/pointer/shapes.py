"""Describes a stretch of codes by how each stream's distribution departs from the usual one.

The terms are cosine coefficients of its histogram over the population's quantiles, as in a smooth
test of goodness of fit (Neyman 1937).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from samehand.algorithms.pointer.codes import STREAMS
from samehand.algorithms.pointer.measures import LEVELS
from samehand.core.arrays import Bools, Floats, Ints
from samehand.errors import NotApplicable

# Chosen on the development splits of SapiMouse, Balabit and KMT.
BINS = 32
ORDERS = np.arange(1, 9)
WAVES = np.cos(np.pi * np.outer(np.arange(BINS) + 0.5, ORDERS) / BINS)
# People differ most in the smoothest waves. The last term is the stream's share of all codes.
TERM_WEIGHTS = np.append(ORDERS, 2) ** -0.4
PRIOR_COUNT = 2  # usual codes added to each stream of a chunk
SEPARATION_POWER = 1.1  # at one chunk a person; it fades as the covariance becomes known
FADING = 1 / 3  # as this power of the chunks a person
LEAST_NOISE = 0.05  # as a share of a term's spread: a rare stream must not pass for a steady one
LEAST_SEPARATION = 0.02  # the variance between people over that within one
# Set by hand.
UNSEEN_COUNT, LEAST_SPREAD, BLOCK_CHUNKS = 1e-9, 1e-6, 64


@dataclass(frozen=True, eq=False)
class Quantiles:
    """Bins of equal weight for each stream."""

    bins: Ints  # of each code
    counts: Floats  # by stream and bin
    usual: Floats  # each stream's mean of each wave

    @classmethod
    def fit(cls, chunks: Sequence[Ints]) -> "Quantiles":
        seen = np.full(STREAMS * LEVELS, UNSEEN_COUNT)
        for start in range(0, len(chunks), BLOCK_CHUNKS):
            block = np.concatenate(chunks[start : start + BLOCK_CHUNKS])
            seen += np.bincount(block, minlength=len(seen))
        levels = seen.reshape(STREAMS, LEVELS)
        total = levels.sum(axis=1, keepdims=True)
        quantile = ((levels.cumsum(axis=1) - levels / 2) / total * BINS).astype(int)
        bins = (np.arange(STREAMS)[:, None] * BINS + quantile.clip(0, BINS - 1)).ravel()
        counts = np.bincount(bins, seen, STREAMS * BINS).reshape(STREAMS, BINS).astype(float)
        return cls(bins.astype(np.uint16), counts, counts @ WAVES / total)

    def departures(self, codes: Ints) -> tuple[Floats, Ints]:
        """Each stream's sums of the waves, less what is usual, and its number of codes."""
        counts = np.bincount(self.bins.take(codes), minlength=STREAMS * BINS).reshape(STREAMS, BINS)
        total = counts.sum(axis=1, keepdims=True)
        return counts @ WAVES - total * self.usual, total

    def terms(self, chunks: Sequence[Ints]) -> Floats:
        terms = np.empty((len(chunks), STREAMS, len(TERM_WEIGHTS)), np.float32)
        for row, codes in zip(terms, chunks, strict=True):
            sums, total = self.departures(codes)
            row[:, :-1], row[:, -1:] = sums / (total + PRIOR_COUNT), np.sqrt(total / len(codes))
        return terms.reshape(len(chunks), -1)


@dataclass(frozen=True, eq=False)
class Shapes:
    """Terms in units of a person's own noise, with more weight on those that tell people apart."""

    quantiles: Quantiles
    varies: Bools
    centre: Floats
    scale: Floats

    @classmethod
    def fit(cls, chunks: Sequence[Ints], people: Ints) -> "tuple[Shapes, Floats]":
        """Also gives the chunks' vectors."""
        quantiles = Quantiles.fit(chunks)
        terms = quantiles.terms(chunks)
        varies = terms.std(axis=0) > LEAST_SPREAD
        if not varies.any():
            raise NotApplicable("needs pointer events that differ from one person to another")
        terms = terms.compress(varies, axis=1)
        means, position = person_means(terms, people)
        noise = (terms - means[position]).std(axis=0) + LEAST_NOISE * terms.std(axis=0)
        power = SEPARATION_POWER * (len(means) / len(terms)) ** FADING
        weight = (means.var(axis=0) / noise**2 + LEAST_SEPARATION) ** power
        weight *= np.tile(TERM_WEIGHTS, STREAMS)[varies]
        centre, scale = means.mean(axis=0), weight / np.sqrt(np.mean(weight**2)) / noise
        return cls(quantiles, varies, centre, scale), (terms - centre) * scale

    def of(self, chunks: Sequence[Ints]) -> Floats:
        """The mean vector of the chunks; NaN if there are none."""
        if not chunks:
            return np.full(len(self.centre), np.nan)
        mean = self.quantiles.terms(chunks).mean(axis=0)
        return np.asarray((mean[self.varies] - self.centre) * self.scale)


def person_means(vectors: Floats, people: Ints) -> tuple[Floats, Ints]:
    """The mean of each person who has rows, and each row's position among those means."""
    _, starts, position, counts = np.unique(
        people, return_index=True, return_inverse=True, return_counts=True
    )
    return (np.add.reduceat(vectors, starts).T / counts.astype(np.float32)).T, position
