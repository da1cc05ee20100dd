"""Episodic training: predict each passage from an embedding of its typist's other passages."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from samehand.algorithms.keys.episodes import Episode, Episodes
from samehand.algorithms.keys.gradients import gradients
from samehand.algorithms.keys.keystrokes import (
    CONTEXTS,
    KINDS,
    NEIGHBOURS,
    PREDICTED,
    TIMINGS,
    Strokes,
    common_contexts,
    numbers,
    timings,
    used_timings,
)
from samehand.algorithms.keys.mixture import OUTPUTS
from samehand.algorithms.keys.network import Network
from samehand.algorithms.keys.optimiser import Optimiser
from samehand.algorithms.keys.predictor import (
    CONTEXT_SIZE,
    COVARIATES,
    DECODER_UNITS,
    ENTRY,
    GATES,
    OVERALL,
    OVERALL_SIZE,
    Predictor,
    sums,
)
from samehand.core.arrays import Floats, Ints, Rng, Rows
from samehand.plugins import cores, progress


class Size(NamedTuple):
    trunk: tuple[int, ...]  # hidden units
    encoder: int
    episodes: int  # in a step, each on its own core if there is one


# Chosen on Aalto's first 1,000 people; adaptation on BB-MAS's and KMT's development samples.
SMALL, LARGE = Size((48,), 32, 1), Size((128, 96), 64, 2)
LARGE_FROM = 150_000  # keystrokes
SYMBOL_SIZE = 8  # dimensions of the embedding of a key or a move
POPULATION_PRIOR = 200  # keystrokes of no effect added to a context's mean
CONTEXT_WEIGHT = 0.2  # at first, of each context's mean residual in the guess
EPOCHS, KEPT_EPOCHS = (12, 24), 30  # a model that is stored is worth more time
AMPLE_PASSAGES = 800  # beyond which the epochs fall with the square root
EPOCHS_PER_PASSAGE = 3  # that a person has, plus one: little typing is soon learnt by heart
LEARNING_RATE, WARM_UP_STEPS, FEWEST_STEPS = 6e-3, 20, 50
DECAY_STEPS = 480  # weight decay is this over the steps, within a range
LEAST_DECAY, MOST_DECAY = 0.15, 0.6
ADAPTING_RATE, ADAPTING_STEPS = 1e-3, 100
# Masked keys leave little to learn by heart, and more for the small networks to find in the timing.
MASKED_STEPS, MASKED_RATE, MASKED_DECAY = 1.35, 5e-3, 0.2  # the first is a factor
# Set by hand.
SYMBOL_SPREAD, GATE_GAIN, SUM_GAIN, DECODER_GAIN = 0.3, 0.05, 0.8, 0.1  # of initial weights
LEAST_SPREAD = 0.3  # of a timing, on the scale of `timings`
MASKED_FROM = 1 / 3  # the share of the commonest key
SHOWN_STEPS = 1500  # from which a training has a progress bar


def trained(
    people: Rows, most_steps: int, rng: Rng, without: Sequence[str] = (), kept: bool = False
) -> Predictor:
    """From each training user's keystrokes."""
    size = LARGE if len(people.values) >= LARGE_FROM else SMALL
    predictor = initial(people.values, size, rng, without)
    episodes = Episodes.of(predictor, people)
    passages, drawn = len(episodes.passages), episodes.usual_passages * size.episodes
    bearable = EPOCHS_PER_PASSAGE * (1 + passages / len(episodes.owned))
    epochs = np.clip(EPOCHS[1] * (AMPLE_PASSAGES / passages) ** 0.5, *EPOCHS)
    wanted = min(KEPT_EPOCHS if kept else epochs, bearable) * passages / drawn
    keys = np.unique_counts(people.values["context"][:, 0]).counts
    is_masked = size is SMALL and keys.max() > MASKED_FROM * keys.sum()
    steps = min(max(int(wanted * (MASKED_STEPS if is_masked else 1)), FEWEST_STEPS), most_steps)
    usual = LEARNING_RATE, float(np.clip(DECAY_STEPS / steps, LEAST_DECAY, MOST_DECAY))
    rate, decay = (MASKED_RATE, MASKED_DECAY) if is_masked else usual
    _descend(predictor, episodes.drawn(rng), size, steps, rate, decay)
    return predictor


def widened(predictor: Predictor, strokes: Strokes, without: Sequence[str] = ()) -> Predictor:
    """With these keystrokes' contexts in its vocabulary too, so that profiles can learn them."""
    contexts = np.union1d(predictor.contexts, common_contexts(strokes, without))
    rows = np.append(numbers(predictor.contexts, contexts), len(predictor.contexts))
    effects, symbol = predictor.effects[rows], predictor.symbol[rows]
    return replace(predictor, contexts=contexts, effects=effects, symbol=symbol)


def adapted(predictor: Predictor, people: Rows, most_steps: int, rng: Rng) -> Predictor:
    """A copy, fine-tuned on other people."""
    predictor, steps = deepcopy(predictor), min(ADAPTING_STEPS, most_steps)
    episodes = Episodes.of(predictor, people).drawn(rng)
    _descend(predictor, episodes, SMALL, steps, ADAPTING_RATE, MOST_DECAY)
    return predictor


def initial(strokes: Strokes, size: Size, rng: Rng, without: Sequence[str] = ()) -> Predictor:
    """Random networks, and the population's usual timings."""
    contexts, used = common_contexts(strokes, without), used_timings(without)
    values = np.ma.masked_invalid(timings(strokes))
    values[:, ~used] = np.ma.masked
    centre = values.mean(axis=0).filled(0).astype(np.float32)
    spread = values.std(axis=0).filled(0).clip(LEAST_SPREAD).astype(np.float32)
    standard = ((values - centre) / spread).filled(0)
    effects = _effects(standard, numbers(contexts, strokes["context"]), len(contexts) + 1)

    is_symbol = np.append(contexts % KINDS < NEIGHBOURS, False)
    symbol = np.cumsum(is_symbol) * is_symbol
    symbols = rng.normal(0, SYMBOL_SPREAD, (symbol.max() + 1, SYMBOL_SIZE)).astype(np.float32)
    gains = np.repeat([GATE_GAIN, SUM_GAIN], [GATES, DECODER_UNITS + size.encoder])
    inputs, embedded = NEIGHBOURS * SYMBOL_SIZE + COVARIATES, OVERALL + CONTEXTS * ENTRY
    trunk = Network.random([inputs, *size.trunk, len(gains)], gains, rng)
    trunk.biases[-1][:GATES] = np.repeat([1, CONTEXT_WEIGHT], [PREDICTED, GATES - PREDICTED])
    encoded = OVERALL_SIZE + CONTEXTS * CONTEXT_SIZE
    encoder = Network.random([TIMINGS + 1, size.encoder, encoded], 1, rng)
    decoder = Network.random([embedded, DECODER_UNITS, OUTPUTS], DECODER_GAIN, rng)
    networks = trunk, encoder, decoder
    return Predictor(contexts, used, centre, spread, effects, symbol, symbols, *networks)


def _effects(residual: Floats, contexts: Ints, count: int) -> Floats:
    """What each context adds to a timing, fitted one kind of context at a time."""
    found = np.zeros((count, TIMINGS), np.float32)
    for context in contexts.T:
        counts = np.bincount(context, minlength=count)[:, None]
        effect = sums(residual, context, count) / (counts + POPULATION_PRIOR)
        effect[-1] = 0
        found += effect
        residual = residual - effect.take(context, axis=0)
    return found


def _descend(
    predictor: Predictor,
    episodes: Iterator[Episode],
    size: Size,
    steps: int,
    rate: float,
    decay: float,
) -> None:
    optimisers = [
        Optimiser(value, value.ndim == 2 and value is not predictor.symbols, decay)
        for value in predictor.parameters
    ]

    def update(slopes: list[tuple[Floats, ...]], now: float, first: int) -> None:
        for at in range(first, len(optimisers), size.episodes):
            optimisers[at].step(sum((each[at] for each in slopes[1:]), slopes[0][at]), now)

    with (
        cores.side_by_side(size.episodes) as mapped,
        progress.bar(steps, steps >= SHOWN_STEPS) as report,
    ):
        for step in range(1, steps + 1):
            slopes = mapped(partial(gradients, predictor), list(islice(episodes, size.episodes)))
            now = rate * min(step / WARM_UP_STEPS, 1 - step / (steps + 1))
            mapped(partial(update, slopes, now), range(size.episodes))
            report("training free-text", 1)
