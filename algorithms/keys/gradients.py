"""Backpropagation through the predictor. `at_x` is the gradient of the loss with respect to x."""

import numpy as np
from numba import njit

from samehand.algorithms.keys import mixture
from samehand.algorithms.keys.episodes import Episode
from samehand.algorithms.keys.keystrokes import CONTEXTS, NEIGHBOURS, PREDICTED, TIMINGS
from samehand.algorithms.keys.predictor import (
    CONTEXT_PRIOR,
    CONTEXT_SIZE,
    DECODER_UNITS,
    ENTRY,
    GATES,
    OVERALL,
    PERSON_PRIOR,
    Predictor,
    sums,
)
from samehand.core.arrays import Floats, Ints

# The columns of the decoder's input that the gates weigh: the mean residuals.
MEANS = np.add.outer([0, *(OVERALL + 1 + ENTRY * np.arange(CONTEXTS))], range(PREDICTED)).ravel()
TIMING_OF_GATE = np.tile(np.eye(PREDICTED, dtype=np.float32), 1 + CONTEXTS)


def gradients(predictor: Predictor, episode: Episode) -> tuple[Floats, ...]:
    """Of the mean negative log density, in the shapes of the predictor's parameters."""
    keys, offsets, who = episode
    trunk, encoder, for_person, for_contexts = predictor.encode(keys)
    count, sizes = len(for_person), np.diff(offsets)
    own = np.eye(len(who), dtype=np.float32).repeat(sizes, axis=0)
    support = (who[:, None] == who) - np.eye(len(who), dtype=np.float32)
    support /= (support @ sizes + PERSON_PRIOR)[:, None]
    unknown = len(predictor.effects) - 1
    totals = _others(for_contexts, keys.context, offsets, who, unknown)
    shrinkage = (1 / (totals[..., 0] + CONTEXT_PRIOR)).repeat(ENTRY, axis=1)
    overall = (support @ (own.T @ for_person)).repeat(sizes, axis=0)
    embedded = np.hstack([overall, totals.reshape(count, -1) * shrinkage])
    decoder = predictor.decoder.activations(embedded, trunk[-1][:, GATES : GATES + DECODER_UNITS])
    means = embedded[:, MEANS]
    errors = keys.residual.T[:PREDICTED] - TIMING_OF_GATE @ (trunk[-1][:, :GATES] * means).T

    at_outputs, at_errors = mixture.gradients(decoder[-1].T.copy(), errors)
    at_decoder, at_decoder_sums = predictor.decoder.backward(decoder, at_outputs.T / count)
    # Back through the means, whose residuals and counts are not learnt.
    of_overall, of_entries = np.split(predictor.decoder.weights[0], [OVERALL])
    at_overall = support.T @ (own.T @ at_decoder_sums) @ of_overall[TIMINGS:].T
    at_totals = (at_decoder_sums @ of_entries.T * shrinkage).reshape(totals.shape)
    at_terms = _others(at_totals, keys.context, offsets, who, unknown)[..., -CONTEXT_SIZE:]
    at_encoded = np.hstack([at_overall.repeat(sizes, axis=0), at_terms.reshape(count, -1)])
    at_encoder, at_encoder_sums = predictor.encoder.backward(encoder, at_encoded)
    at_gates = at_errors.T @ (TIMING_OF_GATE / -count) * means
    at_shared = np.hstack([at_gates, at_decoder_sums, at_encoder_sums])
    at_trunk, at_trunk_sums = predictor.trunk.backward(trunk, at_shared)
    at_embedded = (
        at_trunk_sums @ predictor.trunk.weights[0][: NEIGHBOURS * predictor.symbols.shape[1]].T
    )
    rows = predictor.symbol.take(keys.context[:, :NEIGHBOURS]).ravel()
    at_symbols = sums(at_embedded.reshape(len(rows), -1), rows, len(predictor.symbols))
    return at_symbols, *at_trunk.parameters, *at_encoder.parameters, *at_decoder.parameters


@njit(cache=True, nogil=True)
def _others(terms: Floats, context: Ints, offsets: Ints, who: Ints, unknown: int) -> Floats:
    """For each context of each keystroke, the sum of its terms in the typist's other passages.

    The operator is symmetric, so it also carries gradients back.
    """
    found = np.zeros(terms.shape, terms.dtype)
    # The passages before each, and then those after it.
    for order in (np.arange(len(who)), np.arange(len(who) - 1, -1, -1)):
        totals, person = np.empty((0, ENTRY), terms.dtype), -1
        for passage in order:
            if who[passage] != person:
                totals, person = np.zeros((unknown + 1, ENTRY), terms.dtype), who[passage]
            for k in range(offsets[passage], offsets[passage + 1]):
                for c in range(CONTEXTS):
                    row = context[k, c]
                    for e in range(ENTRY):
                        found[k, c, e] += totals[row, e]
            for k in range(offsets[passage], offsets[passage + 1]):
                for c in range(CONTEXTS):
                    row = context[k, c]
                    if row != unknown:
                        for e in range(ENTRY):
                            totals[row, e] += terms[k, c, e]
    return found
