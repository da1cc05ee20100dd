"""Predicts each keystroke's timing from the keys around it and from notes on its typist.

One network writes notes on a person's enrolment keystrokes. They are averaged over everything, and
apart for each context. A second network reads the notes filed under a new keystroke's contexts.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from samehand.algorithms.keys.keystrokes import CONTEXTS, NEIGHBOURS, Strokes, earlier, timings
from samehand.algorithms.keys.network import COMPONENTS, EMBEDDING, Network, mixture, sums
from samehand.core.arrays import Floats, Ints, Rng

TIMINGS, PREDICTED = 3, 2  # the down-down time follows from the other two
SITUATION = 17
OVERALL_NOTES, CONTEXT_NOTES = 40, 5  # learnt, beside the mean surprises and a count
ENTRY = 1 + TIMINGS + CONTEXT_NOTES
WRITER, READER = [96, 96], [128, 96]
# Means are shrunk as if they included this many more keystrokes of no surprise.
POPULATION_PRIOR, PERSON_PRIOR, CONTEXT_PRIOR = 20, 5, 2
FIRST_TRUST = 0.2  # in each context's mean surprise, before the reader corrects it


@dataclass(frozen=True, eq=False)
class Typed:
    """Keystrokes as the networks see them."""

    context: Ints
    situation: Floats  # what is known before the key goes down
    surprise: Floats  # its timings less those usual in its contexts; NaN if unknown

    def take(self, rows: Ints) -> "Typed":
        return Typed(*(part.take(rows, axis=0) for part in vars(self).values()))


@dataclass(frozen=True, eq=False)
class Notes:
    overall: Floats  # one row per person
    entries: Floats  # row 0 is blank
    index: Ints  # the entry of each person and context

    @classmethod
    def join(cls, parts: list["Notes"]) -> "Notes":
        starts = np.cumsum([0, *(len(part.entries) for part in parts[:-1])], dtype=np.int32)
        return cls(
            np.vstack([part.overall for part in parts]),
            np.vstack([part.entries for part in parts]),
            np.vstack([part.index + start for part, start in zip(parts, starts, strict=True)]),
        )


class Predictor:
    """Works on numbered keystrokes. The last of the `contexts` stands for all unknown ones."""

    def __init__(self, strokes: Strokes, contexts: int, rng: Rng) -> None:
        values = np.ma.masked_invalid(timings(strokes))
        self._centre = values.mean(axis=0).filled(0).astype(np.float32)
        self._spread = values.std(axis=0).filled(0).clip(0.3).astype(np.float32)
        rest = ((values - self._centre) / self._spread).filled(0)
        self._usual = np.zeros((contexts, TIMINGS), np.float32)
        for context in strokes["context"].T:
            counts = np.bincount(context, minlength=contexts)[:, None]
            effect = sums(rest, context, contexts) / (counts + POPULATION_PRIOR)
            effect[-1] = 0
            self._usual += effect
            rest -= effect[context]
        shared = NEIGHBOURS * EMBEDDING + SITUATION
        written = OVERALL_NOTES + CONTEXTS * CONTEXT_NOTES
        read = TIMINGS + OVERALL_NOTES + CONTEXTS * ENTRY
        self._writer = Network(contexts, [shared + TIMINGS + 1, *WRITER, written], 1, rng)
        densities = 3 * PREDICTED * COMPONENTS
        self._reader = Network(contexts, [shared + read, *READER, densities], 0.1, rng)

    def describe(self, strokes: Strokes) -> Typed:
        context, place = np.ascontiguousarray(strokes["context"]), strokes["place"]
        usual = self._usual.take(context.T, axis=0).sum(axis=0)
        surprise = (timings(strokes) - self._centre) / self._spread - usual
        filled = np.nan_to_num(surprise).clip(-3, 3)
        total = np.cumsum(filled, axis=0, dtype=np.float64) - filled
        so_far = (total - total[np.arange(len(place)) - place]) / (place[:, None] + 3)
        past = earlier(np.hstack([filled, usual]), place), earlier(filled, place, 2), so_far
        situation = np.column_stack([usual, *past, place == 0, np.minimum(place, 10) / 5])
        return Typed(context, situation.astype(np.float32), surprise)

    def write(
        self, typed: Typed, who: Ints, people: int
    ) -> tuple[Notes, Callable[[Floats, Floats, float], Floats]]:
        """Notes on each person, and a function that learns from the gradients at them."""
        surprise = np.nan_to_num(typed.surprise).clip(-3, 3)
        following = np.roll(surprise[:, 1:2], -1)
        written, learn = self._writer(
            typed.context[:, :NEIGHBOURS], typed.situation, surprise, following
        )
        count = np.bincount(who, minlength=people)[:, None].astype(np.float32) + PERSON_PRIOR
        overall = sums(np.hstack([surprise, written[:, :OVERALL_NOTES]]), who, people) / count
        filed = np.ones((len(who), CONTEXTS, ENTRY), np.float32)
        filed[..., 1:-CONTEXT_NOTES] = (surprise - overall[who, :TIMINGS])[:, None]
        filed[..., -CONTEXT_NOTES:] = written[:, OVERALL_NOTES:].reshape(
            -1, CONTEXTS, CONTEXT_NOTES
        )
        used = np.zeros((people, len(self._usual)), bool)
        used[who[:, None], typed.context] = True
        index = np.cumsum(used, dtype=np.int32).reshape(used.shape) * used
        entry = index[who[:, None], typed.context].ravel()
        entries = sums(filed.reshape(-1, ENTRY), entry, int(index.max()) + 1)
        size = entries[:, :1] + CONTEXT_PRIOR
        index[:, -1] = 0

        def learn_from(at_overall: Floats, at_entries: Floats, rate: float) -> Floats:
            by_context = (at_entries / size)[:, -CONTEXT_NOTES:].take(entry, axis=0)
            parts = [(at_overall / count)[who, TIMINGS:], by_context.reshape(len(who), -1)]
            return learn(np.hstack(parts), rate)

        return Notes(overall, entries / size, index), learn_from

    def read(
        self, typed: Typed, who: Ints, notes: Notes
    ) -> tuple[Floats, Callable[[float], tuple[Floats, Floats]]]:
        """Each keystroke's log density if `who` typed it, and a function that learns from them."""
        entry = notes.index.take(who[:, None] * notes.index.shape[1] + typed.context)
        overall, entries = notes.overall.take(who, axis=0), notes.entries.take(entry, axis=0)
        outputs, learn = self._reader(
            typed.context[:, :NEIGHBOURS], typed.situation, overall, entries.reshape(len(who), -1)
        )
        guess = (
            overall[:, :PREDICTED]
            + FIRST_TRUST * np.einsum("kcn->kn", entries)[:, 1:][:, :PREDICTED]
        )
        densities, gradient = mixture(outputs, typed.surprise[:, :PREDICTED] - guess)

        def learn_from(rate: float) -> tuple[Floats, Floats]:
            at_notes = learn(gradient() / len(who), rate)[:, SITUATION:]
            at_overall, at_entries = np.hsplit(at_notes, [overall.shape[1]])
            return (
                sums(at_overall, who, len(notes.overall)),
                sums(at_entries.reshape(-1, ENTRY), entry.ravel(), len(notes.entries)),
            )

        return densities, learn_from
