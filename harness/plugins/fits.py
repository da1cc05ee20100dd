"""Fits an algorithm, and notes its time and whether another seed could change it."""

import math
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from samehand.core.arrays import Rng
from samehand.plugins import clock, seeds, uses
from samehand.plugins.generators import Watch
from samehand.plugins.interfaces import Algorithm, Model

if TYPE_CHECKING:
    from samehand.plugins.samples import Enrolment

_PARTS: ContextVar[list[float]] = ContextVar("the seed noise of each fit inside the current one")
_INNER: ContextVar[list[tuple["Fit", float]]] = ContextVar("those fits, and the wait for each")


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    costs: Mapping[object, float]  # its own seconds, and once each those of the fits inside it
    seed_noise: float  # as Algorithm's, and at least its parts'; 0 if none drew random numbers

    @classmethod
    def of(cls, algorithm: Algorithm, enrolment: "Enrolment") -> "Fit":
        rng, start = seeds.generator(enrolment.seed, algorithm), clock.now()
        parts: list[float] = []
        inner: list[tuple[Fit, float]] = []
        own, others = _state(rng), Watch(algorithm)
        outer = _PARTS.set(parts), _INNER.set(inner)
        try:
            model = algorithm.fit(enrolment, rng)
        finally:
            _PARTS.reset(outer[0])
            _INNER.reset(outer[1])
        if not hasattr(model, "score"):
            raise TypeError(f"fit() must return an object with a score() method, not {model!r}")
        uses.note(algorithm.also_uses)
        drew = _state(rng) != own or others.drew()
        # An algorithm's bound says nothing of a random view.
        seeded = [getattr(part, "seed_noise", math.inf) for part in seeds.self_seeded(algorithm)]
        noise = max([*parts, *seeded, algorithm.seed_noise if drew else 0])
        costs = {key: cost for fit, _ in inner for key, cost in fit.costs.items()}
        costs[object()] = clock.now() - start - sum(waited for _, waited in inner)
        return cls(model, costs, noise)

    @property
    def seconds(self) -> float:
        """With its members' fits, even those that another system had made already."""
        return sum(self.costs.values())

    @property
    def chosen(self) -> str:
        """What it chose, if it is one that does: see Algorithm.settled."""
        chosen = getattr(self.model, "chosen", "")
        return chosen if isinstance(chosen, str) else ""

    def counted(self, waited: float) -> "Fit":
        """Counts it as a part of the fit that is under way, if one is."""
        note_seed_noise(self.seed_noise)
        _INNER.get([]).append((self, waited))
        return self


def note_seed_noise(noise: float) -> None:
    """The fit that is under way has at least this much."""
    _PARTS.get([]).append(noise)


def _state(rng: Rng) -> tuple[object, ...]:
    sequence: Any = rng.bit_generator.seed_seq
    return rng.bit_generator.state, sequence.n_children_spawned
