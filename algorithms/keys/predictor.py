"""A conditional neural process (Garnelo et al. 2018) over the timing of keystrokes.

A trunk reads what is known before a key goes down, whoever types it. The encoder adds the timings,
and its outputs are averaged into a person's embeddings: one overall, and one for each context. The
decoder adds those, and gives the density of the timings. It runs for each claim, so it is small.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from samehand.algorithms.keys.keystrokes import (
    CONTEXTS,
    NEIGHBOURS,
    PREDICTED,
    TIMINGS,
    Strokes,
    earlier,
    numbers,
    timings,
)
from samehand.algorithms.keys.network import Network
from samehand.core.arrays import Bools, Floats, Ints

# Chosen on Aalto's first 1,000 people.
OVERALL_SIZE, CONTEXT_SIZE = 16, 4  # learnt dimensions of an embedding, beside the mean residuals
DECODER_UNITS = 32
PERSON_PRIOR, CONTEXT_PRIOR, PASSAGE_PRIOR = 5, 2, 3  # keystrokes of no residual added to a mean
# Set by hand, to keep the networks' inputs small.
LARGEST_RESIDUAL = 3  # standard deviations
LAST_PLACE, PLACE_UNIT = 10, 5  # keys into a passage

COVARIATES = 5 * TIMINGS + 2  # the columns that `inputs` makes
OVERALL = TIMINGS + OVERALL_SIZE
ENTRY = 1 + TIMINGS + CONTEXT_SIZE  # a context's embedding: its shrunk count, residuals, the rest
GATES = (1 + CONTEXTS) * PREDICTED  # the weights of the embeddings' mean residuals in a first guess


class Inputs(NamedTuple):
    """Keystrokes as the networks see them, one a row."""

    context: Ints
    covariates: Floats  # what is known before the key goes down
    residual: Floats  # its standardised timings less those usual in its contexts; NaN if unknown
    observed: Floats  # those, bounded, and the next key's up-down
    relative: Floats  # 1, and those less their passage's mean, which drifts from day to day

    def take(self, rows: Ints | slice) -> "Inputs":
        parts: list[Any] = [part[rows] for part in self]
        return Inputs(*parts)


@dataclass(frozen=True, eq=False)
class Embeddings:
    """Of some people: one overall, and one for each context in which they have typed."""

    overall: Floats  # people by OVERALL
    entries: Floats  # entries by ENTRY; row 0 is blank
    index: Ints  # people by contexts: the row of `entries`

    @classmethod
    def join(cls, parts: list["Embeddings"]) -> "Embeddings":
        starts = np.cumsum([0, *(len(part.entries) for part in parts[:-1])], dtype=np.int32)
        return cls(
            np.vstack([part.overall for part in parts]),
            np.vstack([part.entries for part in parts]),
            np.vstack([part.index + start for part, start in zip(parts, starts, strict=True)]),
        )

    def take(self, people: Ints) -> "Embeddings":
        return Embeddings(self.overall[people], self.entries, self.index[people])


class Encoded(NamedTuple):
    """The forward pass of the trunk and the encoder."""

    trunk: list[Floats]
    encoder: list[Floats]
    for_person: Floats  # what each keystroke adds to the overall embedding
    for_contexts: Floats  # and to those of its contexts


@dataclass(frozen=True, eq=False)
class Predictor:
    contexts: Ints  # the vocabulary, ascending; one further number stands for all unknown ones
    used: Bools  # of each timing
    centre: Floats
    spread: Floats
    effects: Floats  # contexts by timings: what each adds for the population
    symbol: Ints  # each context's row of `symbols`
    symbols: Floats  # the embeddings of keys and of moves between fingers
    trunk: Network  # its outputs are the gates, and sums for the decoder and for the encoder
    encoder: Network
    decoder: Network

    @property
    def parameters(self) -> tuple[Floats, ...]:
        networks = self.trunk, self.encoder, self.decoder
        return self.symbols, *(value for network in networks for value in network.parameters)

    def numbered(self, strokes: Strokes) -> Strokes:
        """With each context's position in the vocabulary."""
        result = strokes.copy()
        result["context"] = numbers(self.contexts, strokes["context"])
        return result

    def inputs(self, strokes: Strokes) -> Inputs:
        """From numbered keystrokes."""
        context, place = np.ascontiguousarray(strokes["context"]), strokes["place"]
        usual = self.effects.take(context.T, axis=0).sum(axis=0)
        residual = (timings(strokes) - self.centre) / self.spread - usual
        residual[:, ~self.used] = np.nan
        filled = np.where(np.isnan(residual), 0, residual).clip(-LARGEST_RESIDUAL, LARGEST_RESIDUAL)
        total = np.cumsum(filled, axis=0, dtype=np.float64) - filled
        starts, is_first = np.flatnonzero(place == 0), place == 0
        sizes = np.diff(starts, append=len(place))
        so_far = (total - total[starts].repeat(sizes, axis=0)) / (place[:, None] + PASSAGE_PRIOR)
        past = earlier(np.hstack([filled, usual]), place), earlier(filled, place, 2), so_far
        progress = np.minimum(place, LAST_PLACE) / PLACE_UNIT
        pace = np.add.reduceat(filled, starts) / (sizes[:, None] + PASSAGE_PRIOR)
        parts = (
            [usual, *past, is_first[:, None], progress[:, None]],
            [filled, np.roll(filled[:, 1:2], -1)],
            [np.ones((len(place), 1)), filled - pace.repeat(sizes, axis=0)],
        )
        covariates, observed, relative = (np.hstack(part, dtype=np.float32) for part in parts)
        return Inputs(context, covariates, residual, observed, relative)

    def trunk_inputs(self, keys: Inputs) -> Floats:
        embedded = self.symbols.take(self.symbol.take(keys.context[:, :NEIGHBOURS]), axis=0)
        width = NEIGHBOURS * self.symbols.shape[1]
        return np.hstack([embedded.reshape(-1, width), keys.covariates])

    def encode(self, keys: Inputs) -> Encoded:
        trunk = self.trunk.activations(self.trunk_inputs(keys))
        encoder = self.encoder.activations(keys.observed, trunk[-1][:, GATES + DECODER_UNITS :])
        learnt = encoder[-1][:, OVERALL_SIZE:].reshape(-1, CONTEXTS, CONTEXT_SIZE)
        for_person = np.hstack([keys.observed[:, :TIMINGS], encoder[-1][:, :OVERALL_SIZE]])
        for_contexts = np.empty((len(learnt), CONTEXTS, ENTRY), learnt.dtype)
        for_contexts[..., :-CONTEXT_SIZE] = keys.relative[:, None]
        for_contexts[..., -CONTEXT_SIZE:] = learnt
        return Encoded(trunk, encoder, for_person, for_contexts)

    def embed(self, keys: Inputs, who: Ints, people: int) -> Embeddings:
        """Of each of `people`; `who` typed each keystroke."""
        *_, for_person, for_contexts = self.encode(keys)
        counts = np.bincount(who, minlength=people)[:, None].astype(np.float32)
        seen = np.zeros((people, len(self.effects)), bool)
        seen[who[:, None], keys.context] = True
        index = np.zeros(seen.shape, np.int32)
        index[seen] = 1 + np.arange(np.count_nonzero(seen))
        entry = index[who[:, None], keys.context].ravel()
        totals = sums(for_contexts.reshape(-1, ENTRY), entry, int(index.max()) + 1)
        index[:, -1] = 0  # unknown contexts have nothing in common
        overall = sums(for_person, who, people) / (counts + PERSON_PRIOR)
        return Embeddings(overall, totals / (totals[:, :1] + CONTEXT_PRIOR), index)


def sums(values: Floats, group: Ints, groups: int) -> Floats:
    """The sum of the rows in each group."""
    totals = np.zeros((groups, values.shape[1]), values.dtype)
    add_rows(totals, group, values, 0)
    return totals


@njit(cache=True, nogil=True)
def add_rows(totals: Floats, rows: Ints, values: Floats, first: int) -> None:
    """As np.add.at, from the column `first` on, but many times quicker."""
    for at in range(len(rows)):
        total = totals[rows[at], first:]
        for column in range(values.shape[1]):
            total[column] += values[at, column]
