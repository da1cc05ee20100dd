"""The predictor's densities of many keystrokes for many people.

The decoder's first layer is a sum of parts for the keystroke, the person and each context.
Each part is computed once, which leaves a few additions and one small layer for each pair.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit

from samehand.algorithms.keys.keystrokes import CONTEXTS, PREDICTED
from samehand.algorithms.keys.mixture import OUTPUTS, ZERO, densities
from samehand.algorithms.keys.predictor import (
    DECODER_UNITS,
    ENTRY,
    GATES,
    OVERALL,
    Embeddings,
    Inputs,
    Predictor,
)
from samehand.core.arrays import Floats, Ints

BLOCK = 64  # keystrokes. A matrix product rounds by its shape, so all have the same
PAIRS_AT_ONCE = 4096  # of a keystroke and a person; few enough for the processor's cache


@dataclass(frozen=True, eq=False)
class Decoding:
    """What some keystrokes need, whoever is claimed to have typed them."""

    predictor: Predictor
    count: int
    contexts: Ints  # those that they have
    kinds: Ints  # of each of those
    local: Ints  # keystrokes by CONTEXTS: positions in `contexts`
    trunk: Floats
    residual: Floats

    @classmethod
    def of(cls, predictor: Predictor, keys: Inputs) -> "Decoding":
        count = len(keys.context)
        keys = keys.take(np.arange(count + -count % BLOCK) % count)
        inputs = predictor.trunk_inputs(keys)
        trunk = predictor.trunk.activations(inputs.reshape(-1, BLOCK, inputs.shape[1]))[-1]
        contexts, first, local = np.unique(keys.context, return_index=True, return_inverse=True)
        needed = trunk[..., : GATES + DECODER_UNITS].reshape(len(inputs), GATES + DECODER_UNITS)
        local = local.reshape(keys.context.shape).astype(np.uint32)
        kinds = first % CONTEXTS
        return cls(predictor, count, contexts, kinds, local, needed.copy(), keys.residual)

    def for_nobody(self) -> Floats:
        """Timings by keystrokes: the population's densities, as a blank profile gives them."""
        blank = np.zeros((1, OVERALL), "f4"), np.zeros((1, len(self.contexts), ENTRY), "f4")
        return np.asarray(self._densities(*blank)[:, 0])

    def for_each(self, people: Ints, embeddings: Embeddings) -> Iterator[tuple[slice, Floats]]:
        """For a few of the people at a time: timings by people by keystrokes."""
        step = max(PAIRS_AT_ONCE // len(self.local), 1)
        for start in range(0, len(people), step):
            some = people[start : start + step]
            rows = embeddings.index.take(some[:, None] * embeddings.index.shape[1] + self.contexts)
            found = self._densities(embeddings.overall[some], embeddings.entries.take(rows, axis=0))
            yield slice(start, start + step), found

    def _densities(self, overall: Floats, entries: Floats) -> Floats:
        first, last = self.predictor.decoder.weights
        first_bias, last_bias = self.predictor.decoder.biases
        # The kernels check no bounds, and a model may come from a file: hence each reshape.
        overall = overall.reshape(len(overall), OVERALL)
        by_person = np.einsum("pi,ih->ph", overall, first[:OVERALL]) + first_bias
        hidden, errors = _first_layer(
            self.trunk,
            self.residual,
            self.local,
            self.kinds,
            overall,
            by_person,
            entries.reshape(len(overall), len(self.contexts), ENTRY),
            first[OVERALL:].reshape(CONTEXTS, ENTRY, DECODER_UNITS),
        )
        outputs = last.reshape(DECODER_UNITS, OUTPUTS).T @ hidden.transpose(0, 2, 1)
        found = densities(outputs, last_bias.reshape(OUTPUTS), errors).transpose(1, 0, 2)
        return found.reshape(PREDICTED, len(overall), -1)[..., : self.count]


@njit(cache=True, nogil=True, fastmath={"contract", "nsz", "reassoc"})
def _first_layer(
    trunk: Floats,
    residual: Floats,
    local: Ints,
    kinds: Ints,
    overall: Floats,
    by_person: Floats,
    entries: Floats,
    weights: Floats,
) -> tuple[Floats, Floats]:
    """The hidden units of each pair, and the errors of its first guess, in blocks."""
    blocks, units = len(local) // BLOCK, weights.shape[2]  # a constant would be unrolled instead
    hidden = np.empty((len(entries) * blocks, BLOCK, units), np.float32)
    errors = np.empty((len(hidden), PREDICTED, BLOCK), np.float32)
    part = np.empty((len(kinds), units), np.float32)  # of each context
    for p in range(len(entries)):
        for u, kind in enumerate(kinds):
            if entries[p, u, 0] == 0:
                for h in range(DECODER_UNITS):
                    part[u, h] = ZERO
                continue
            for h in range(units):
                total = ZERO
                for i in range(ENTRY):
                    total += entries[p, u, i] * weights[kind, i, h]
                part[u, h] = total
        for k in range(len(local)):
            block, at = p * blocks + k // BLOCK, k % BLOCK
            a, b, c, d, e, f, g = local[k]  # a loop over them would not be vectorised
            for h in range(units):
                total = trunk[k, GATES + h] + by_person[p, h] + part[a, h] + part[b, h]
                total += part[c, h] + part[d, h] + part[e, h] + part[f, h] + part[g, h]
                hidden[block, at, h] = total if total > 0 else ZERO
            for t in range(PREDICTED):
                guess = trunk[k, t] * overall[p, t]
                for i in range(CONTEXTS):
                    guess += trunk[k, PREDICTED * (1 + i) + t] * entries[p, local[k, i], 1 + t]
                errors[block, t, at] = residual[k, t] - guess
    return hidden, errors
