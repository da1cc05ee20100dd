"""The shape of each stream's distribution, as a short cosine series over its quantiles.

The terms are the components of a smooth test of fit (Neyman 1937) against the population.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from samehand.algorithms.pointer.codes import STREAMS
from samehand.algorithms.pointer.measures import LEVELS
from samehand.core.arrays import Bools, Floats, Ints
from samehand.errors import NotApplicable

# Chosen on the development splits of SapiMouse, Balabit and KMT.
BINS = 32
ORDERS = np.arange(1, 9)
WAVES = np.cos(np.pi * np.outer(ORDERS, np.arange(BINS) + 0.5) / BINS).astype(np.float32)
WAVES_AND_ONE = np.vstack([WAVES, np.ones(BINS, np.float32)])  # the last row counts the codes
SMOOTH_WAVES = 4  # so many are also kept as sums
# People differ most in the smoothest waves. The last term is the stream's share of all codes.
TERM_WEIGHTS = np.append(ORDERS, 2) ** -0.4
PRIOR_COUNT = 4  # usual codes added to each stream of a chunk
SEPARATION_POWER = 1.1  # at one chunk a person; it fades as the covariance becomes known
FADING = 1 / 3  # as this power of the chunks a person
LEAST_NOISE = 0.05  # as a share of a term's spread: a rare stream must not pass for a steady one
LEAST_SEPARATION = 0.02  # the variance between people over that within one
# Set by hand.
UNSEEN_COUNT, LEAST_SPREAD, BLOCK_CHUNKS = 1e-9, 1e-6, 64


@dataclass(frozen=True, eq=False)
class Statistics:
    """Of some items, each of which is a chunk, a probe or all of a person's chunks."""

    terms: Floats  # by item and term: the mean over its chunks, or NaN if it has none
    sums: Floats  # by item, smooth wave and stream, less what is usual
    counts: Floats  # of codes, by item and stream, with an axis of 1 between


@dataclass(frozen=True, eq=False)
class Quantiles:
    """Bins of equal weight for each stream."""

    bins: Ints  # of each code
    usual: Floats  # by wave and stream: the mean

    @classmethod
    def fit(cls, chunks: Sequence[Ints]) -> "Quantiles":
        seen = np.full(STREAMS * LEVELS, UNSEEN_COUNT)
        for start in range(0, len(chunks), BLOCK_CHUNKS):
            block = np.concatenate(chunks[start : start + BLOCK_CHUNKS])
            seen += np.bincount(block, minlength=len(seen))
        levels = seen.reshape(STREAMS, LEVELS)
        total = levels.sum(axis=1, keepdims=True)
        quantile = ((levels.cumsum(axis=1) - levels / 2) / total * BINS).astype(int)
        bins = (quantile.clip(0, BINS - 1) * STREAMS + np.arange(STREAMS)[:, None]).ravel()
        counts = np.bincount(bins, seen, BINS * STREAMS).reshape(BINS, STREAMS)
        return cls(bins.astype(np.uint16), (WAVES @ counts / total.T).astype(np.float32))

    def statistics(self, items: Iterable[Sequence[Ints]], count: int) -> Statistics:
        """From the chunks of each of `count` items."""
        terms = np.zeros((count, len(TERM_WEIGHTS), STREAMS), np.float32)
        sums = np.zeros((count, SMOOTH_WAVES, STREAMS), np.float32)
        counts = np.zeros((count, 1, STREAMS), np.float32)
        for item, chunks in enumerate(items):
            for codes in chunks:
                histogram = np.bincount(self.bins.take(codes), minlength=BINS * STREAMS)
                found = WAVES_AND_ONE @ histogram.astype(np.float32).reshape(BINS, STREAMS)
                waves, total = found[:-1], found[-1]
                waves -= total * self.usual
                sums[item] += waves[:SMOOTH_WAVES]
                counts[item] += total
                waves /= total + PRIOR_COUNT
                found[-1] = np.sqrt(total / len(codes))
                terms[item] += found
            if len(chunks) != 1:
                terms[item] /= len(chunks) or np.nan
        return Statistics(terms.reshape(count, len(TERM_WEIGHTS) * STREAMS), sums, counts)


@dataclass(frozen=True, eq=False)
class Shapes:
    """Terms in units of a person's own noise, with more weight on those that tell people apart."""

    varies: Bools
    centre: Floats
    scale: Floats

    @classmethod
    def fit(cls, terms: Floats, people: Ints) -> "Shapes":
        spread = terms.std(axis=0)
        varies = spread > LEAST_SPREAD
        if not varies.any():
            raise NotApplicable("needs pointer events that differ from one person to another")
        terms = terms.compress(varies, axis=1)
        means, position = person_means(terms, people)
        noise = (terms - means[position]).std(axis=0) + LEAST_NOISE * spread[varies]
        power = SEPARATION_POWER * (len(means) / len(terms)) ** FADING
        weight = (means.var(axis=0) / noise**2 + LEAST_SEPARATION) ** power
        weight *= np.repeat(TERM_WEIGHTS, STREAMS)[varies]
        return cls(varies, means.mean(axis=0), weight / np.sqrt(np.mean(weight**2)) / noise)

    def vectors(self, terms: Floats) -> Floats:
        return np.asarray((terms.compress(self.varies, axis=1) - self.centre) * self.scale)


def person_means(rows: Floats, people: Ints) -> tuple[Floats, Ints]:
    """The mean of each person who has rows, and each row's position among those means."""
    _, starts, position = np.unique(people, return_index=True, return_inverse=True)
    return np.array([own.mean(axis=0) for own in np.split(rows, starts[1:])]), position
