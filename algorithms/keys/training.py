"""Episodic training: predict each passage from an embedding of its typist's other passages."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from samehand.algorithms.keys.gradients import Episode, gradients
from samehand.algorithms.keys.keystrokes import (
    CONTEXTS,
    KINDS,
    NEIGHBOURS,
    PREDICTED,
    TIMINGS,
    Strokes,
    augmented,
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
from samehand.core.arrays import Floats, Ints, Rng, Rows, positions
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
EPISODE_PEOPLE, EPISODE_PASSAGES = 3, 10  # the passages at most, of each person
EPOCHS, KEPT_EPOCHS = (12, 24), 30  # a model that is stored is worth more time
AMPLE_PASSAGES = 800  # beyond which the epochs fall with the square root
EPOCHS_PER_PASSAGE = 3  # that a person has, plus one: little typing is soon learnt by heart
FEWEST_PARTS = 5  # of a person's typing in an episode
LEARNING_RATE, WARM_UP_STEPS, FEWEST_STEPS = 6e-3, 20, 50
DECAY_STEPS = 480  # weight decay is this over the steps, within a range
LEAST_DECAY, MOST_DECAY = 0.15, 0.6
ADAPTING_RATE, ADAPTING_STEPS = 1e-3, 100
AUGMENTED_PEOPLE = 100  # with this many training users, half of them are augmented
# Set by hand.
SYMBOL_SPREAD, GATE_GAIN, SUM_GAIN, DECODER_GAIN = 0.3, 0.05, 0.8, 0.1  # of initial weights
LEAST_SPREAD = 0.3  # of a timing, on the scale of `timings`
EPISODES_AT_ONCE = 16
SHOWN_STEPS = 1500  # from which a training has a progress bar


def trained(
    people: Rows, most_steps: int, rng: Rng, without: Sequence[str] = (), kept: bool = False
) -> Predictor:
    """From each training user's keystrokes."""
    size = LARGE if len(people.values) >= LARGE_FROM else SMALL
    predictor = initial(people.values, size, rng, without)
    passages, owned = _passages(predictor, people)
    drawn = np.mean([np.mean(_drawn_range(own)) for own in owned]) * EPISODE_PEOPLE * size.episodes
    bearable = EPOCHS_PER_PASSAGE * (1 + len(passages) / len(owned))
    epochs = np.clip(EPOCHS[1] * (AMPLE_PASSAGES / len(passages)) ** 0.5, *EPOCHS)
    wanted = int(min(KEPT_EPOCHS if kept else epochs, bearable) * len(passages) / drawn)
    steps = min(max(wanted, FEWEST_STEPS), most_steps)
    _descend(predictor, _episodes(predictor, passages, owned, rng), size, steps, LEARNING_RATE)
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
    episodes = _episodes(predictor, *_passages(predictor, people), rng)
    _descend(predictor, episodes, SMALL, steps, ADAPTING_RATE)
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
    predictor: Predictor, episodes: Iterator[Episode], size: Size, steps: int, rate: float
) -> None:
    decay = float(np.clip(DECAY_STEPS / steps, LEAST_DECAY, MOST_DECAY))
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


def _passages(predictor: Predictor, people: Rows) -> tuple[Rows, list[Ints]]:
    """Numbered, and which of them each training user typed."""
    starts = np.flatnonzero(people.values["place"] == 0)
    passages = Rows(predictor.numbered(people.values), np.append(starts, len(people.values)))
    changes = np.flatnonzero(np.diff(people.group[starts])) + 1
    return passages, np.split(np.arange(len(starts)), changes)


def _drawn_range(own: Ints) -> tuple[int, int]:
    """The fewest and the most of a person's passages in an episode."""
    most = min(len(own), EPISODE_PASSAGES)
    return min(max(most // 2, 2), most), most


def _episodes(
    predictor: Predictor, passages: Rows, owned: Sequence[Ints], rng: Rng
) -> Iterator[Episode]:
    """Without end."""
    groups = EPISODE_PEOPLE + 1
    while True:
        chosen = []
        for at, person in enumerate(rng.integers(len(owned), size=EPISODES_AT_ONCE * groups)):
            # One passage has no support, so that a blank profile comes to mean the population.
            count = rng.integers(*_drawn_range(owned[person]), endpoint=True) if at % groups else 1
            chosen.append(rng.permutation(owned[person])[:count])
        people = Rows.of(chosen)
        batch, who = passages.take(people.values), people.group
        typist = who.repeat(batch.sizes)
        strokes = batch.values
        is_new = rng.random(len(people)) * (AUGMENTED_PEOPLE + len(owned)) < AUGMENTED_PEOPLE
        rows = np.flatnonzero(is_new[typist])
        strokes["ms"][rows] = augmented(strokes.take(rows), typist[rows], rng)["ms"]
        keys = predictor.inputs(strokes)
        # Those with few passages have them cut, so that each part has the others for support.
        cuts = np.where(who % groups, -(-FEWEST_PARTS // people.sizes[who]), 1)
        part = np.arange(len(who)).repeat(cuts)
        starts = batch.offsets[part] + batch.sizes[part] * positions(part) // cuts[part]
        starts, who = np.append(starts, len(strokes)), who[part]
        for first, last in pairwise(who.searchsorted(np.arange(0, len(people) + 1, groups))):
            offsets = starts[first : last + 1]
            own = keys.take(slice(offsets[0], offsets[-1]))
            yield Episode(own, offsets - offsets[0], who[first:last])
