"""How a quantity varies between people, between their sessions and from one event to the next."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from samehand.core.arrays import Bools, Floats, Ints, Rng, named_rng

FARTHEST = 5  # in e-folds from a sample's level, so that heavy tails stay human
FEW = 5  # fewer draws than this are not brought to their exact spread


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
    change: float = 0  # the spread of that fall between people
    lean: float = 0  # the g of the distribution of `person`
    first: float = 0  # the loadings of `person` on two factors that all traits share
    second: float = 0


@dataclass(frozen=True, eq=False)
class Cast:
    """Who makes each sample of a batch of people, and the draws that depend on it."""

    traits: Mapping[str, Trait]
    maker: Ints
    account: Ints  # the maker, except on impostors' samples
    session: Ints  # counted through the batch
    practice: Ints  # how many samples the maker has made before
    people: int
    seed: int
    batch: int
    setting: float = 0  # the share of a person's variance that all who use their account have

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
        factors = [
            self._personal(self.rng(source)) for source in ("first", "second", f"own {name}")
        ]
        alone = np.sqrt(max(1 - trait.first**2 - trait.second**2, 0))
        person = trait.first * factors[0] + trait.second * factors[1] + alone * factors[2]
        usual = trait.context * _standard(self.shared_rng(name), contexts)
        habits = rng.normal(usual, trait.habit, cells)
        practice = np.log1p(self.practice)
        person = _skewed(person, trait.lean)
        level = trait.person * person / (person.std() if self.people >= FEW else 1)
        level += rng.normal(0, trait.session, self.sessions)[self.session]
        learning = rng.normal(trait.learning, trait.change, self.people)[self.maker]
        level += rng.normal(learning * (practice.mean() - practice), trait.sample)
        cell = self.maker[sample] * contexts + context
        logs = habits.ravel()[cell] + level[sample]
        if trait.drift:
            days = rng.normal(0, trait.drift, (self.sessions, contexts))
            logs += days[self.session[sample], context]
        if trait.noise:
            steady = trait.steady * _standard(rng, self.people)[:, None]
            scale = trait.noise * rng.lognormal(steady, trait.uneven, cells).ravel()[cell]
            normal = rng.standard_normal(len(sample))
            noise = scale * _skewed(normal, trait.skew) * np.exp(trait.tail * normal**2 / 2)
            logs += np.clip(noise, -FARTHEST, FARTHEST)
        return np.asarray(trait.median * np.exp(logs))

    def happens(self, name: str, sample: Ints) -> Bools:
        """Whether something happens at each event, when the trait gives its odds."""
        odds = self.draw(name, np.arange(len(self)))
        return self.rng(f"{name} chance").random(len(sample)) < (odds / (1 + odds))[sample]

    def _personal(self, rng: Rng) -> Floats:
        own, shared = _standard(rng, self.people), _standard(rng, self.people)
        weights = np.sqrt([1 - self.setting, self.setting])
        return np.asarray(weights[0] * own[self.maker] + weights[1] * shared[self.account])


def _skewed(normal: Floats, g: float) -> Floats:
    return np.asarray(np.expm1(g * normal) / g) if g else normal


def _standard(rng: Rng, count: int) -> Floats:
    """Normal draws with the exact mean and spread, so a small study is as hard on every seed."""
    normal = rng.standard_normal(count)
    return normal if count < FEW else np.asarray((normal - normal.mean()) / normal.std())


def on_clock(gaps: Floats, tick: Floats | float, sample: Ints) -> Floats:
    """Whole, rising milliseconds since each sample began, as a timer with this tick reads them."""
    index = np.arange(len(gaps))
    read = np.rint(np.cumsum(np.rint(gaps.clip(0) / tick) * tick))
    elapsed = np.maximum.accumulate(read - index) + index
    before = np.concatenate([[0], elapsed])[np.flatnonzero(np.diff(sample, prepend=-1))]
    return np.asarray(elapsed - before[sample])
