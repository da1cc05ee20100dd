"""Summaries of each sample's events. All scale with their input, so no unit is built in."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from samehand.algorithms.features.summaries import ratio, tally, whole_samples
from samehand.algorithms.pointer.measures import change
from samehand.core.arrays import Floats, Ints, Vectors

BLOCK_EVENTS = 50_000  # few enough for the processor's cache


@dataclass(frozen=True, eq=False)
class Events:
    """Groups of events. A summary has a row for each sample, and is NaN without values."""

    sample: Ints  # of each event, ascending
    samples: int

    @cached_property
    def offsets(self) -> Ints:
        return np.searchsorted(self.sample, np.arange(self.samples + 1))

    def sum(self, values: Floats) -> Floats:
        filled, sums = np.diff(self.offsets) > 0, np.zeros(self.samples)
        sums[filled] = np.add.reduceat(values, self.offsets[:-1][filled], dtype=float)
        return sums

    def mean(self, values: Floats) -> Floats:
        known = np.isfinite(values)
        return ratio(self.sum(np.where(known, values, 0)), self.sum(known))

    def centred(self, values: Floats) -> Floats:
        return values - self.mean(values)[self.sample]

    def spread(self, values: Floats) -> Floats:
        """The root of the mean absolute deviation, which is less skewed than that."""
        return np.sqrt(self.mean(np.abs(self.centred(values))))

    def steps(self, values: Floats) -> Floats:
        """For each event, the change since the one before in its sample."""
        return change(values, self.sample)

    def by_class(self, values: Floats, which: Ints, classes: int) -> Floats:
        """Each class's mean, as if it had one more event at the mean of all. -1 is no class."""
        known, shape = np.isfinite(values) & (which >= 0), (self.samples, classes)
        sums = tally(self.sample[known], which[known], shape, values[known])
        counts = tally(self.sample[known], which[known], shape)
        return (sums + self.mean(values)[:, None]) / (counts + 1)

    def quantiles(self, measures: Iterable[Floats], shares: Sequence[float] | Floats) -> Floats:
        """By measure, sample and share."""
        x = np.array([np.append(values, np.nan) for values in measures], np.float32)
        x[np.isinf(x)] = np.nan
        for start, stop in pairwise(self.offsets.tolist()):
            x[:, start:stop].sort()
        counts = np.array([self.sum(~np.isnan(values[:-1])) for values in x])[..., None]
        at = np.where(counts, self.offsets[:-1, None] + (counts - 1) * np.array(shares), -1)
        rows = np.arange(len(x))[:, None, None]
        low, high = (x[rows, edge(at).astype(int)] for edge in (np.floor, np.ceil))
        return np.asarray(low + (high - low) * (at % 1))


def numbers(table: pl.DataFrame, name: str) -> Floats:
    """A column, with NaN for what is null or infinite."""
    values = table[name].to_numpy().astype(float)
    return np.where(np.isfinite(values), values, np.nan)


def as_vectors(families: Mapping[str, Floats]) -> Vectors:
    """From arrays with a row for each sample, under names of the form `channel.measure`."""
    blocks = {name: values.reshape(len(values), -1) for name, values in families.items()}
    names = [f"{name}[{at}]" for name, block in blocks.items() for at in range(block.shape[1])]
    values = np.hstack(list(blocks.values()))
    return Vectors(np.where(np.isfinite(values), values, np.nan), tuple(names))


def in_blocks(
    table: pl.DataFrame, samples: int, families: Callable[[pl.DataFrame, int], dict[str, Floats]]
) -> Vectors:
    """`families(table, samples)`, of a few whole samples at a time."""
    parts = [as_vectors(families(*block)) for block in whole_samples(table, samples, BLOCK_EVENTS)]
    return Vectors(np.vstack([part.values for part in parts]), parts[0].names)
