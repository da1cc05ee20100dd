"""How a quantity varies between people, between their sessions and from one event to the next."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from samehand.core.arrays import Bools, Floats, Ints, Rng, named_rng

FARTHEST = 5  # in e-folds from a sample's level, so that heavy tails stay human


@dataclass(frozen=True)
class Trait:
    """A positive quantity whose logarithm is a sum of effects with these standard deviations.

    A context is what the quantity depends on for everyone, such as the key that is held.
    """

    median: float
    person: float = 0
    session: float = 0
    sample: float = 0
    noise: float = 0  # from event to event
    context: float = 0
    habit: float = 0  # of a person in a context
    drift: float = 0  # of a habit in a session
    steady: float = 0  # of the logarithm of the noise, between people
    uneven: float = 0  # and between one person's contexts
    skew: float = 0  # the g of Tukey's g-and-h distribution, which the noise follows
    tail: float = 0  # and its h
    learning: float = 0  # the fall with each e-fold of practice
    tempo: float = 0  # the correlation of `person` with how slow the person is in general


@dataclass(frozen=True, eq=False)
class Cast:
    """Who makes each sample of a batch of people, and the draws that depend on it."""

    traits: Mapping[str, Trait]
    maker: Ints
    account: Ints  # the maker, except on impostors' samples
    session: Ints  # counted through the batch
    practice: Ints  # how many samples the maker has made before on this account
    people: int
    seed: int
    batch: int

    def __len__(self) -> int:
        return len(self.maker)

    @property
    def sessions(self) -> int:
        return int(self.session[-1]) + 1

    def rng(self, name: str) -> Rng:
        return named_rng(self.seed, f"{name} {self.batch}")

    def shared_rng(self, name: str) -> Rng:
        """For what all batches have in common."""
        return named_rng(self.seed, name)

    def repeat(self, counts: Ints | int) -> Ints:
        """The sample of each event, given how many each sample has."""
        return np.repeat(np.arange(len(self)), counts)

    def hardware(self, name: str, shares: Mapping[float, float]) -> Floats:
        """A setting for each sample, the same for all of a maker's."""
        chosen = self.rng(name).choice(list(shares), self.people, p=list(shares.values()))
        return np.asarray(chosen[self.maker])

    def draw(self, name: str, sample: Ints, context: Ints | int = 0, contexts: int = 1) -> Floats:
        """The trait's value for each event, given its sample and its context."""
        trait, rng, cells = self.traits[name], self.rng(name), (self.people, contexts)
        slow = _standard(self.rng(f"tempo {name.split('.')[0]}"), self.people)
        person = trait.tempo * slow + np.sqrt(1 - trait.tempo**2) * _standard(rng, self.people)
        usual = _standard(self.shared_rng(name), contexts)
        habits = trait.person * person[:, None] + rng.normal(
            trait.context * usual, trait.habit, cells
        )
        practice = np.log1p(self.practice)
        level = rng.normal(0, trait.session, self.sessions)[self.session]
        level += rng.normal(trait.learning * (practice.mean() - practice), trait.sample)
        cell = self.maker[sample] * contexts + context
        logs = habits.ravel()[cell] + level[sample]
        if trait.drift:
            days = rng.normal(0, trait.drift, (self.sessions, contexts))
            logs += days[self.session[sample], context]
        if trait.noise:
            steady = trait.steady * _standard(rng, self.people)[:, None]
            scale = trait.noise * rng.lognormal(steady, trait.uneven, cells).ravel()[cell]
            normal = rng.standard_normal(len(sample))
            skewed = np.expm1(trait.skew * normal) / trait.skew if trait.skew else normal
            noise = scale * skewed * np.exp(trait.tail * normal**2 / 2)
            logs += np.clip(noise, -FARTHEST, FARTHEST)
        return np.asarray(trait.median * np.exp(logs))

    def happens(self, name: str, sample: Ints) -> Bools:
        """Whether something happens at each event, when the trait gives its odds."""
        odds = self.draw(name, np.arange(len(self)))
        return self.rng(f"{name} chance").random(len(sample)) < (odds / (1 + odds))[sample]


def _standard(rng: Rng, count: int) -> Floats:
    """Normal draws with the exact mean and spread, so a small study is as hard on every seed."""
    normal = rng.standard_normal(count)
    return normal if count < 5 else np.asarray((normal - normal.mean()) / normal.std())


def positions(group: Ints) -> Ints:
    """Each item's place within its run of equal, ascending group numbers."""
    sizes = np.bincount(group)
    return np.asarray(np.arange(len(group)) - (np.cumsum(sizes) - sizes)[group])


def on_clock(gaps: Floats, tick: Floats | float, sample: Ints) -> Floats:
    """Whole, rising milliseconds since each sample began, as a timer with this tick reads them."""
    index = np.arange(len(gaps))
    read = np.rint(np.cumsum(np.rint(gaps.clip(0) / tick) * tick))
    elapsed = np.maximum.accumulate(read - index) + index
    before = np.concatenate([[0], elapsed])[np.flatnonzero(np.diff(sample, prepend=-1))]
    return np.asarray(elapsed - before[sample])
