"""How a quantity varies between people, between their sessions and from one event to the next."""

from dataclasses import dataclass

import numpy as np

from samehand.core.arrays import Floats, Ints, Rng, named_rng


@dataclass(frozen=True, eq=False)
class Cast:
    """Who makes each sample of a batch of people, and when."""

    maker: Ints
    account: Ints  # the maker, except on impostors' samples
    session: Ints  # counted through the batch
    practice: Ints  # how many samples the maker has made before
    length: Floats  # relative to the usual sample
    people: int
    seed: int
    batch: int

    def __len__(self) -> int:
        return len(self.maker)

    def rng(self, name: str) -> Rng:
        return named_rng(self.seed, f"{name} {self.batch}")

    def shared_rng(self, name: str) -> Rng:
        """For what all batches have in common."""
        return named_rng(self.seed, name)

    def repeat(self, count: float) -> Ints:
        """The sample of each event, when the usual sample has `count` of them."""
        return np.repeat(
            np.arange(len(self)), np.maximum(1, np.rint(count * self.length)).astype(int)
        )

    def hardware(self, name: str, choices: tuple[float, ...]) -> Floats:
        """One of the choices for each sample, the same for all of a maker's."""
        return np.asarray(self.rng(name).choice(choices, self.people)[self.maker])


@dataclass(frozen=True)
class Trait:
    """A positive quantity whose logarithm is a sum of effects with these standard deviations.

    A context is what the quantity depends on for everyone, such as the key that is held.
    """

    median: float
    person: float
    session: float
    noise: float
    context: float = 0.0
    habit: float = 0.0  # of a person in a context
    drift: float = 0.0  # of a habit in a session
    sample: float = 0.0
    steadiness: float = 0.25  # of the logarithm of a person's noise
    lapses: float = 0.0  # the share of events that are held up
    lapse: float = 0.0  # their mean delay, on the same logarithmic scale
    learning: float = 0.0  # the fall with each e-fold of practice

    def draw(self, name: str, cast: Cast, sample: Ints, context: Ints | int = 0) -> Floats:
        """A value for each event, given its sample and its context."""
        rng, contexts = cast.rng(name), int(np.max(context)) + 1
        normal = rng.standard_normal
        habits = self.person * normal((cast.people, 1)) + self.habit * normal(
            (cast.people, contexts)
        )
        habits += self.context * cast.shared_rng(name).standard_normal(contexts)
        noise = self.noise * np.exp(self.steadiness * normal(cast.people))
        sessions = int(cast.session[-1]) + 1
        days = self.session * normal((sessions, 1)) + self.drift * normal((sessions, contexts))
        practice = np.log1p(cast.practice)
        level = self.sample * normal(len(cast)) - self.learning * (practice - practice.mean())
        maker = cast.maker[sample]
        logs = habits[maker, context] + days[cast.session[sample], context] + level[sample]
        logs += noise[maker] * normal(len(sample))
        late = np.flatnonzero(rng.random(len(sample)) < self.lapses)
        logs[late] += rng.exponential(self.lapse, len(late))
        return np.asarray(self.median * np.exp(logs))


def on_clock(gaps: Floats, tick: Floats, sample: Ints) -> Floats:
    """Whole milliseconds since each sample began, as a timer with this tick reads them."""
    elapsed = np.cumsum(np.maximum(np.rint(gaps / tick), 1))
    starts = np.flatnonzero(np.diff(sample, prepend=-1))
    before = np.concatenate([[0], elapsed])[starts]
    return np.asarray(np.rint((elapsed - before[sample]) * tick))
