"""The predictor's densities of many keystrokes for many people.

The decoder's first layer is a sum of parts for the keystroke, the person and each context.
Keystrokes are sorted by their contexts, so that each reuses most of the sum of the one before.
The innermost loops run over people, whom the processor takes several at a time.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit

from samehand.algorithms.keys.keystrokes import CONTEXT_NAMES, CONTEXTS, PREDICTED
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

SORTED_BY = ("key", "previous_key", "fingers", "digram", "trigram", "next_key", "next_digram")
KINDS = tuple(map(CONTEXT_NAMES.index, SORTED_BY))
BLOCK = 64  # keystrokes. A matrix product rounds by its shape, so all have the same
KEYS_AT_ONCE, PEOPLE_AT_ONCE = 1024, 64  # few enough for the processor's cache
VECTOR = 16  # people; any left over would be taken one at a time


@dataclass(frozen=True, eq=False)
class Decoding:
    """What some keystrokes need, whoever is claimed to have typed them."""

    predictor: Predictor
    contexts: Ints  # those that they have
    order: Ints  # of the keystrokes, in which the rest is
    local: Ints  # keystrokes by KINDS: positions in `contexts`
    trunk: Floats
    residual: Floats

    @classmethod
    def of(cls, predictor: Predictor, keys: Inputs) -> "Decoding":
        is_had = np.bincount(keys.context.ravel()) > 0
        local = (is_had.cumsum() - 1).astype(np.uint16).take(keys.context.take(KINDS, axis=1))
        order = np.lexsort(local.T[::-1])
        rows = np.resize(order, len(order) + -len(order) % BLOCK)
        trunk = np.empty((len(rows), GATES + DECODER_UNITS), np.float32)
        for some in _slices(len(rows), KEYS_AT_ONCE):
            inputs = predictor.trunk_inputs(keys.take(rows[some]))
            outputs = predictor.trunk.activations(inputs.reshape(-1, BLOCK, inputs.shape[1]))[-1]
            trunk[some] = outputs.reshape(len(inputs), -1)[:, : trunk.shape[1]]
        residual = keys.residual.take(order, axis=0)
        return cls(predictor, np.flatnonzero(is_had), order, local[order], trunk, residual)

    def for_each(
        self, people: Ints, embeddings: Embeddings
    ) -> Iterator[tuple[Ints, slice, Floats, Floats]]:
        """Some keystrokes, some of the people, and their densities by timing, keystroke and person.

        Last come the population's, as a blank profile gives them.
        """
        first, last = self.predictor.decoder.weights
        first_bias, last_bias = self.predictor.decoder.biases
        # The kernel checks no bounds, and a model may come from a file: hence each reshape.
        of_contexts = first[OVERALL:].reshape(CONTEXTS, ENTRY, DECODER_UNITS)
        layers = of_contexts, last.reshape(DECODER_UNITS, OUTPUTS), last_bias.reshape(OUTPUTS)
        for some in _slices(len(people), PEOPLE_AT_ONCE - 1):
            count = len(people[some])
            overall = np.zeros((count + VECTOR - count % VECTOR, OVERALL), np.float32)
            rows = np.zeros((len(self.contexts), len(overall)), np.int32)
            overall[:count] = embeddings.overall[people[some]]
            rows[:, :count] = embeddings.index[people[some], self.contexts[:, None]]
            entries = embeddings.entries.take(rows, axis=0).reshape(*rows.shape, ENTRY)
            by_person = np.einsum("pi,ih->ph", overall, first[:OVERALL]) + first_bias
            theirs = overall.T.copy(), by_person.T.copy(), entries.swapaxes(1, 2).copy()
            for keys in _slices(len(self.order), KEYS_AT_ONCE):
                own = self.local[keys], self.trunk[keys], self.residual[keys]
                found = _decoded(*own, *theirs, *layers)
                yield self.order[keys], some, found[..., :count], found[..., count, None]


def _slices(count: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, count, step)]


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
def _decoded(
    local: Ints,
    trunk: Floats,
    residual: Floats,
    overall: Floats,
    by_person: Floats,
    entries: Floats,
    of_contexts: Floats,
    last: Floats,
    bias: Floats,
) -> Floats:
    """The last axis of `overall`, `by_person` and `entries` is the people's."""
    people = entries.shape[2]
    found = np.empty((PREDICTED, len(local), people), np.float32)
    # With rows of a constant length, the compiler can tell at little cost that none overlap.
    own = np.empty((CONTEXTS, ENTRY, PEOPLE_AT_ONCE), np.float32)
    sums = np.empty((1 + CONTEXTS, DECODER_UNITS, PEOPLE_AT_ONCE), np.float32)  # cumulative
    hidden = np.empty((DECODER_UNITS, PEOPLE_AT_ONCE), np.float32)
    outputs = np.empty((OUTPUTS, PEOPLE_AT_ONCE), np.float32)
    errors = np.empty((PREDICTED, PEOPLE_AT_ONCE), np.float32)
    for h in range(DECODER_UNITS):
        for p in range(people):
            sums[0, h, p] = by_person[h, p]
    for k in range(len(local)):
        shared = 0
        while k and shared < CONTEXTS and local[k, shared] == local[k - 1, shared]:
            shared += 1
        for c in range(shared, CONTEXTS):
            context, kind = local[k, c], KINDS[c]
            for i in range(ENTRY):
                for p in range(people):
                    own[kind, i, p] = entries[context, i, p]
            for h in range(DECODER_UNITS):
                for p in range(people):
                    total = sums[c, h, p]
                    for i in range(ENTRY):
                        total += own[kind, i, p] * of_contexts[kind, i, h]
                    sums[c + 1, h, p] = total
        for h in range(DECODER_UNITS):
            of_key = trunk[k, GATES + h]
            for p in range(people):
                total = sums[CONTEXTS, h, p] + of_key
                hidden[h, p] = total if total > 0 else ZERO
        for o in range(OUTPUTS):
            for p in range(people):
                total = bias[o]
                for h in range(DECODER_UNITS):
                    total += hidden[h, p] * last[h, o]
                outputs[o, p] = total
        for t in range(PREDICTED):
            for p in range(people):
                guess = trunk[k, t] * overall[t, p]
                for c in range(CONTEXTS):
                    guess += trunk[k, PREDICTED * (1 + c) + t] * own[c, 1 + t, p]
                errors[t, p] = residual[k, t] - guess
        densities(outputs, errors, found, k)
    return found
