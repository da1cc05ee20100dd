"""Draws the episodes of a training: a few people at a time, with some passages of each."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from samehand.algorithms.keys.keystrokes import augmented
from samehand.algorithms.keys.predictor import Inputs, Predictor
from samehand.core.arrays import Ints, Rng, Rows, positions

# Chosen on Aalto's first 1,000 people.
EPISODE_PEOPLE, EPISODE_PASSAGES = 3, 10  # the passages at most, of each person
FEWEST_PARTS = 5  # of a person's typing in an episode
AUGMENTED_PEOPLE = 100  # with this many training users, half of them are augmented
EPISODES_AT_ONCE = 16  # set by hand


class Episode(NamedTuple):
    """Passages of a few people. Each is a query, whose support is its typist's other passages."""

    keys: Inputs
    offsets: Ints  # where each passage starts, and the last ends
    who: Ints  # of each passage, ascending


@dataclass(frozen=True, eq=False)
class Episodes:
    predictor: Predictor
    passages: Rows  # numbered
    owned: list[Ints]  # which of them each training user typed

    @classmethod
    def of(cls, predictor: Predictor, people: Rows) -> "Episodes":
        starts = np.flatnonzero(people.values["place"] == 0)
        passages = Rows(predictor.numbered(people.values), np.append(starts, len(people.values)))
        changes = np.flatnonzero(np.diff(people.group[starts])) + 1
        return cls(predictor, passages, np.split(np.arange(len(starts)), changes))

    @property
    def usual_passages(self) -> float:
        """In one episode."""
        return float(np.mean([np.mean(_drawn_range(own)) for own in self.owned])) * EPISODE_PEOPLE

    def drawn(self, rng: Rng) -> Iterator[Episode]:
        """Without end."""
        predictor, passages, owned = self.predictor, self.passages, self.owned
        groups = EPISODE_PEOPLE + 1
        while True:
            chosen = []
            for at, person in enumerate(rng.integers(len(owned), size=EPISODES_AT_ONCE * groups)):
                # One passage has no support, so that a blank profile comes to mean the population.
                fewest, most = _drawn_range(owned[person])
                count = rng.integers(fewest, most, endpoint=True) if at % groups else 1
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


def _drawn_range(own: Ints) -> tuple[int, int]:
    """The fewest and the most of a person's passages in an episode."""
    most = min(len(own), EPISODE_PASSAGES)
    return min(max(most // 2, 2), most), most
