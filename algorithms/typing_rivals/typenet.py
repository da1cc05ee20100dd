"""Acien, Morales, Monaco, Vera-Rodriguez and Fierrez (2022), "TypeNet: deep learning keystroke
biometrics". Only `lstm.py` imports PyTorch, so this is listed without it."""

import math
from dataclasses import dataclass, fields
from functools import partial
from importlib.util import find_spec
from types import ModuleType
from typing import Annotated

import numpy as np
from msgspec import Meta
from scipy.spatial.distance import cdist

from samehand.algorithms.evidence.cohort import SMALLEST_COHORT
from samehand.algorithms.keys.keystrokes import Keystrokes, commonest
from samehand.algorithms.typing_rivals.graphs import MOST_KEYS, graphs
from samehand.algorithms.typing_rivals.passages import Passages
from samehand.algorithms.typing_rivals.rival import Rival
from samehand.core.arrays import Floats, Ints, Rng, Rows
from samehand.core.ranges import Count, Positive
from samehand.errors import ExtraAbsent, NotApplicable
from samehand.plugins import clock, population
from samehand.plugins.fits import note_seed_noise
from samehand.plugins.samples import Enrolment, Samples

DISTANCES_AT_ONCE = 1 << 22
MEASURED_PEOPLE = 800  # that it was trained on when its seed noise was measured


@dataclass(frozen=True)
class TypeNet(Rival):
    """Any text: distances between the embeddings of two LSTM layers. Needs the extra [torch].

    steps: of training, each on a batch of 64 passages.
    units: in each layer.
    length: the most keys in a passage. Longer samples are cut evenly.
    rate: Adam's highest learning rate.
    margin: of the triplet loss.
    dropout: between the layers.
    augment: how strongly a person's times are rescaled in each batch; 0 for not at all.
    merge: whether a profile is its mean embedding. If not, the distance is the mean to its samples.
    """

    steps: Count = 6000
    units: Annotated[int, Meta(ge=1, le=1024)] = 64
    length: Annotated[int, Meta(ge=2, le=1000)] = 50
    rate: Positive = 0.007
    margin: Positive = 0.15
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    augment: Annotated[float, Meta(ge=0, le=3)] = 0.5
    merge: bool = True

    @property
    def seed_noise(self) -> float:
        """Measured for the default training on Aalto's background: about 0.6 at most, on the dev
        trials of aalto and bbmas."""
        scoring = {field.name: getattr(self, field.name) for field in fields(Rival)}
        return 1.0 if self == TypeNet(**scoring) else math.inf

    def enrol(self, enrolment: Enrolment, rng: Rng) -> "Gallery":
        others = enrolment.background
        teachers = others if others and others.profiles >= SMALLEST_COHORT else enrolment
        seed, strokes = int(rng.integers(2**63)), teachers.samples.rows(Keystrokes())
        train = partial(self._trained, strokes, teachers, seed)
        if teachers is others:
            settings = self, seed, _lstm().torch.__version__
            data = strokes.values, strokes.offsets, teachers.users
            code = "algorithms.keys", "algorithms.typing_rivals"
            network = population.model(teachers, train, data, settings, code)
        else:
            network = train()
        if teachers.profiles < MEASURED_PEOPLE:
            note_seed_noise(math.inf)
        embeddings = network(enrolment.samples)
        typed = ~np.isnan(embeddings[:, 0])
        own = Rows.by(embeddings[typed], enrolment.users[typed], enrolment.profiles)
        if self.merge:
            own = Rows.by(_means(own)[own.sizes > 0], np.flatnonzero(own.sizes), len(own))
        return Gallery(network, own)

    def _trained(self, strokes: Rows, people: Enrolment, seed: int) -> "Network":
        lstm = _lstm()
        keys = commonest(graphs(strokes.values, 1)[0], MOST_KEYS)
        passages = Passages.of(strokes, keys, self.length)
        makers = people.users[passages.item]
        own = Rows.by(np.arange(len(makers)), makers, people.profiles)
        own = own.take(np.flatnonzero(own.sizes > 1))
        if len(own) < 2:
            raise NotApplicable("needs two people to train on, each with two samples of typing")
        rng = np.random.default_rng(seed)
        return Network(keys, self.length, lstm.trained(self, passages, own, len(keys) + 1, rng))


def _lstm() -> ModuleType:
    if not find_spec("torch"):
        raise ExtraAbsent("TypeNet needs PyTorch: install samehand with the extra [torch].")
    with clock.paused():  # slow to import
        from samehand.algorithms.typing_rivals import lstm

    return lstm


def _means(rows: Rows) -> Floats:
    """NaN for a group with no rows."""
    means, filled = np.full((len(rows), rows.values.shape[1]), np.nan), rows.sizes > 0
    means[filled] = np.add.reduceat(rows.values, rows.offsets[:-1][filled])
    return np.asarray(means / rows.sizes[:, None])


@dataclass(frozen=True, eq=False)
class Network:
    keys: Ints  # ascending hashes
    length: int
    weights: dict[str, Floats]

    def __call__(self, samples: Samples) -> Floats:
        """Each item's embedding: the mean of its passages'."""
        passages = Passages.of(samples.rows(Keystrokes()), self.keys, self.length)
        embeddings = _lstm().embedded(self.weights, passages)
        return _means(Rows.by(embeddings, passages.item, len(samples)))


@dataclass(frozen=True, eq=False)
class Gallery:
    network: Network
    embeddings: Rows  # of each profile

    def score(self, probes: Samples, claims: Ints) -> Floats:
        """Minus the mean Euclidean distance to the profile's embeddings."""
        asked, own = self.network(probes), self.embeddings.take(claims)
        blocks = np.array_split(asked, 1 + len(asked) * len(own.values) // DISTANCES_AT_ONCE)
        return -np.vstack([_means(Rows(cdist(own.values, b), own.offsets)).T for b in blocks])
